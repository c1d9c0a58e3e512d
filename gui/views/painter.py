"""The few strokes that every picture is made of, with pens and text layouts cached."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFontMetricsF,
    QImage,
    QPaintEngine,
    QPainter,
    QPen,
    QPixmap,
    QPolygonF,
    QStaticText,
    QTextLayout,
    QTransform,
)

from ...engine.base import Array, Floats, Ints
from ...engine.frames.axis import MOST_COLOURS, Shading
from ..theme import TEXT_SIZE, Theme, font

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0
_NO_PEN = QPen(Qt.PenStyle.NoPen)
_NO_BRUSH = QBrush()
_MOST_SHAPES = 10_000


class Painter:
    """Wraps a QPainter, `qt`. Colours are strings, and None paints nothing. Legends stop at `right`."""

    def __init__(self, qt: QPainter, right: float = math.inf) -> None:
        self._right = right
        self.qt = qt
        self._sides = (-math.inf, math.inf)
        qt.setRenderHint(QPainter.RenderHint.Antialiasing)

    @contextmanager
    def clipped(self, box: QRectF) -> Iterator[None]:
        """Clip to `box`. Text that a side would cut is left out, because half a number misleads."""
        sides, self._sides = self._sides, (box.left(), box.right())
        with self._clip(box):
            yield
        self._sides = sides

    @contextmanager
    def translucent(self, opacity: float) -> Iterator[None]:
        self.qt.setOpacity(opacity)
        yield
        self.qt.setOpacity(1)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        colour: str,
        size: int = TEXT_SIZE,
        bold: bool = False,
        *,
        align: float = CENTRE,
        room: float | None = None,
        italic: bool = False,
    ) -> float:
        """Paint text centred on `y`, elided if it is wider than `room`, and return its width."""
        width = text_width(text, size, bold, italic)
        if room is not None and width > room:
            text = _metrics(size, bold, italic).elidedText(text, Qt.TextElideMode.ElideRight, room)
            width = text_width(text, size, bold, italic)
        left = x - width * align
        if self._sides[0] <= left <= self._sides[1] - width:
            self._write(left, y, text, colour, size, bold, italic)
        return width

    def text_at(
        self,
        centre: QPointF,
        text: str,
        colour: str,
        size: int,
        bold: bool = False,
        room: float | None = None,
    ) -> None:
        self.text(centre.x(), centre.y(), text, colour, size, bold, room=room)

    def caption(
        self,
        x: float,
        y: float,
        text: str,
        size: int = 11,
        *,
        align: float = CENTRE,
        room: float | None = None,
    ) -> float:
        """Paint small text in the muted colour, and return its width."""
        return self.text(x, y, text, Theme.colours.muted, size, align=align, room=room)

    def paragraph(self, box: QRectF, text: str, colour: str) -> None:
        self.qt.setFont(font())
        self.qt.setPen(_pen(colour, 1))
        self.qt.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)

    def box(
        self,
        box: QRectF,
        fill: str | None,
        outline: str | None = None,
        width: float = 1,
        radius: float = 0,
        dashed: bool = False,
    ) -> None:
        self._set(fill, outline, width, dashed)
        self.qt.drawRoundedRect(box, radius, radius)

    def node(self, box: QRectF, fill: str, outline: str | None, width: float) -> None:
        """Paint a trellis node. On screen it comes from a pixmap cache, because there are hundreds."""
        if not self._can_stamp:
            self.box(box, fill, outline, width, box.height() / 2)
            return
        stamp = _stamp(round(box.width()), round(box.height()), fill, outline, width, self._pixel_ratio)
        self.qt.drawPixmap(round(box.left()) - 1, round(box.top()) - 1, stamp)

    def dot(
        self, centre: QPointF, radius: float, fill: str | None, outline: str | None = None, width: float = 1
    ) -> None:
        self._set(fill, outline, width)
        self.qt.drawEllipse(centre, radius, radius)

    def dots(self, xs: Floats, ys: Floats, radius: float, fill: str, outline: str | None = None) -> None:
        for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
            self.dot(QPointF(x, y), radius, fill, outline)

    def polygon(self, corners: Sequence[QPointF], fill: str) -> None:
        self._set(fill, None, 0)
        self.qt.drawPolygon(QPolygonF(list(corners)))

    def diamond(self, centre: QPointF, fill: str) -> None:
        self.polygon([centre + QPointF(x, y) for x, y in ((-5, 0), (0, -5), (5, 0), (0, 5))], fill)

    def line(self, start: QPointF, end: QPointF, colour: str, width: float = 1, dashed: bool = False) -> None:
        self.lines([QLineF(start, end)], colour, width, dashed)

    def horizontal(self, left: float, right: float, y: float, colour: str, dashed: bool = False) -> None:
        self.lines([QLineF(left, y, right, y)], colour, 1, dashed)

    def vertical(
        self, x: float, top: float, end: float, colour: str, width: float = 1, dashed: bool = False
    ) -> None:
        self.lines([QLineF(x, top, x, end)], colour, width, dashed)

    def lines(self, lines: Sequence[QLineF], colour: str, width: float = 1, dashed: bool = False) -> None:
        if lines:
            self.qt.setPen(_pen(colour, width, dashed))
            self.qt.drawLines(list(lines))

    def curve(self, xs: Floats, ys: Floats, colour: str, width: float = 2, dashed: bool = False) -> None:
        """Paint a curve as segments, a hundred times faster than one wide polyline. NaN leaves a gap."""
        points = zip(xs.tolist(), ys.tolist(), strict=True)
        segments = [QLineF(*a, *b) for a, b in pairwise(points) if a[1] == a[1] and b[1] == b[1]]
        crowded = len(segments) > 200
        self.lines(segments, colour, 1 if crowded else width, dashed and not crowded)

    def ribbon(self, start: QPointF, end: QPointF, width: float, colour: str) -> None:
        """A translucent band, level at both ends."""
        half = QPointF(width / 2, 0)
        with self.translucent(0.3):
            self.polygon([start - half, start + half, end + half, end - half], colour)

    def arrow_head(self, shaft: QLineF, colour: str, size: float = 8) -> None:
        """Paint an arrow head at the end of `shaft`."""
        tip, angle = shaft.p2(), shaft.angle()
        barbs = [tip + QLineF.fromPolar(size, angle + turn).p2() for turn in (158, -158)]
        self.polygon([tip, *barbs], colour)

    def heat(self, box: QRectF, values: Floats, colour: str, below_zero: str | None = None) -> None:
        """Rows × columns of values up to 1, stretched over `box`. NaN is left blank."""
        if not values.size:
            return
        # Among many states every share is small, and the root keeps them visible.
        strength = np.sign(values) * np.sqrt(np.abs(values)) if len(values) > 4 else values
        levels = np.nan_to_num(strength * 127 + 128.5, nan=0.0)
        self.cells(box, levels.clip(0, 255), _ramp(Theme.colours.card, colour, below_zero or colour))

    def cells(self, box: QRectF, indices: Array, palette: list[int]) -> None:
        """Rows × columns of indices into `palette`, stretched over `box`. Index 0 is left blank."""
        pixels = np.ascontiguousarray(indices, np.uint8)
        if self._is_raster or not self._as_shapes(box, pixels, palette):
            self.qt.drawImage(box, indexed_image(pixels, palette))

    def legend(
        self, x: float, y: float, entries: Sequence[tuple[str, str]], right: float = math.inf
    ) -> float:
        """A legend of (colour, words) along a row, as far as there is room. Gives the x where it ends."""
        for colour, words in entries:
            if x + 15 + text_width(words, 11) > min(right, self._right):
                break
            self.box(QRectF(x, y - 5, 10, 10), colour, radius=2)
            x += 28 + self.caption(x + 15, y, words, align=LEFT)
        return x

    @contextmanager
    def _clip(self, box: QRectF) -> Iterator[None]:
        self.qt.save()
        self.qt.setClipRect(box, Qt.ClipOperation.IntersectClip)
        yield
        self.qt.restore()

    def _write(
        self, left: float, y: float, text: str, colour: str, size: int, bold: bool, italic: bool
    ) -> None:
        laid_out, rise = _laid_out(text, size, bold, italic)
        self.qt.setFont(font(size, bold, italic))
        self.qt.setPen(_pen(colour, 1))
        self.qt.drawStaticText(QPointF(left, y - rise), laid_out)

    @cached_property
    def _pixel_ratio(self) -> float:
        return self.qt.deviceTransform().m11()

    @cached_property
    def _is_raster(self) -> bool:
        return self.qt.paintEngine().type() is QPaintEngine.Type.Raster

    @cached_property
    def _can_stamp(self) -> bool:
        return self._is_raster and not self.qt.worldTransform().isScaling()

    def _as_shapes(self, box: QRectF, pixels: Array, palette: list[int]) -> bool:
        """For SVG and PDF: a rectangle for each run of one colour down a column, if not too many."""
        height, width = pixels.shape
        starts = np.flatnonzero(np.diff(pixels.T.astype(int), prepend=-1))
        if len(starts) > _MOST_SHAPES:
            return False
        across, down = box.width() / width, box.height() / height
        for start, stop in pairwise([*starts.tolist(), pixels.size]):
            column, row = divmod(start, height)
            if index := pixels[row, column]:
                # They overlap a little, or a viewer would show seams between them.
                run = QRectF(column * across, row * down, across + 0.6, (stop - start) * down + 0.6)
                self.qt.fillRect(run.translated(box.topLeft()), QColor(palette[index]))
        return True

    def _set(self, fill: str | None, outline: str | None, width: float, dashed: bool = False) -> None:
        self.qt.setPen(_pen(outline, width, dashed) if outline else _NO_PEN)
        self.qt.setBrush(_brush(fill) if fill else _NO_BRUSH)


@contextmanager
def enlarged(qt: QPainter, rect: QRect) -> Iterator[tuple[Painter, QRectF]]:
    """For a table's cell: a painter at the theme's scale, and the cell's box in that painter's units."""
    qt.save()
    qt.scale(Theme.scale, Theme.scale)
    yield Painter(qt), QTransform.fromScale(1 / Theme.scale, 1 / Theme.scale).mapRect(QRectF(rect))
    qt.restore()


def indexed_image(pixels: Array, palette: list[int]) -> QImage:
    """`pixels` are contiguous bytes, as rows × columns of indices into `palette`."""
    height, width = pixels.shape
    image = QImage(pixels.data, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable(palette)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def square(centre: QPointF, radius: float) -> QRectF:
    return QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)


@lru_cache(maxsize=8192)
def text_width(text: str, size: int = TEXT_SIZE, bold: bool = False, italic: bool = False) -> float:
    return _metrics(size, bold, italic).horizontalAdvance(text)


def spaced(count: int, every: int) -> range:
    """Which of `count` places to name, if a name takes up `every` of them and must not overhang an end."""
    return range(every // 2, count - every // 2, every)


def wrapped(text: str, size: int, room: float) -> list[str]:
    """The lines that `text` takes at that width."""
    if text_width(text, size) <= room:
        return [text]
    layout = QTextLayout(text, font(size))
    layout.beginLayout()
    lines, units = [], text.encode("utf-16-le")
    while (line := layout.createLine()).isValid():
        line.setLineWidth(room)
        start = 2 * line.textStart()
        lines.append(units[start : start + 2 * line.textLength()].decode("utf-16-le"))
    layout.endLayout()
    return lines


@lru_cache(maxsize=8192)
def _laid_out(text: str, size: int, bold: bool, italic: bool) -> tuple[QStaticText, float]:
    """The text, and the distance from its top to the middle of its capitals."""
    laid_out = QStaticText(text)
    laid_out.setTextFormat(Qt.TextFormat.PlainText)
    laid_out.prepare(QTransform(), font(size, bold, italic))
    metrics = _metrics(size, bold, italic)
    # A fallback font, as for Chinese, makes the line taller and lowers its baseline.
    extra = max(0.0, laid_out.size().height() - math.ceil(metrics.height())) * 0.8
    return laid_out, metrics.ascent() - metrics.capHeight() / 2 + extra


@lru_cache(maxsize=512)
def _stamp(width: int, height: int, fill: str, outline: str | None, line: float, ratio: float) -> QPixmap:
    stamp = QPixmap(math.ceil((width + 2) * ratio), math.ceil((height + 2) * ratio))
    stamp.setDevicePixelRatio(ratio)
    stamp.fill(Qt.GlobalColor.transparent)
    with QPainter(stamp) as qt:
        Painter(qt).box(QRectF(1, 1, width, height), fill, outline, line, height / 2)
    return stamp


@cache
def _metrics(size: int, bold: bool, italic: bool) -> QFontMetricsF:
    return QFontMetricsF(font(size, bold, italic))


@lru_cache(maxsize=1024)
def _pen(colour: str, width: float, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.FlatCap)


@cache
def _brush(colour: str) -> QBrush:
    return QBrush(QColor(colour))


@cache
def _ramp(paper: str, above: str, below: str) -> list[int]:
    """A heat map's palette, from −1 to 1. `paper` only keeps the themes apart in the cache."""

    tints = ((above if step >= 0 else below, 0.04 + 0.96 * abs(step) / 127) for step in range(-127, 128))
    return [0, *(QColor(Theme.colours.tint(*tint)).rgb() for tint in tints)]


def paint_states(painter: Painter, box: QRectF, states: Ints, strength: float) -> None:
    """Rows × columns of states, stretched over `box`. −1 is left blank."""
    if not states.size:
        return
    colours = Theme.colours
    palette = [0, *(QColor(colours.tint(colour, strength)).rgb() for colour in colours.states)]
    painter.cells(box, np.where(states < 0, 0, 1 + states % len(colours.states)), palette)


def paint_beliefs(painter: Painter, box: QRectF, beliefs: Shading) -> None:
    if beliefs.stack is not None:
        paint_states(painter, box, beliefs.stack, 0.8)
    elif beliefs.heat is not None:
        painter.heat(box, beliefs.heat, Theme.colours.exact)


def paint_state_legend(
    painter: Painter, x: float, y: float, states: Sequence[str], room: float = math.inf
) -> float:
    """Paint a legend of as many states as fit, and return the x where it ends."""
    entries = [(Theme.colours.of_state(state), name[:14]) for state, name in enumerate(states[:MOST_COLOURS])]
    return painter.legend(x, y, entries, x + room)
