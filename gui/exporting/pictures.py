"""Paints a widget, or a handout's trellis, as a figure: in pixels, or as strokes and text in SVG or PDF."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from PySide6.QtCore import (
    QAbstractAnimation,
    QBuffer,
    QEvent,
    QIODevice,
    QMarginsF,
    QPoint,
    QPointF,
    QRect,
    QSizeF,
)
from PySide6.QtGui import QColor, QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QRegion, QTransform
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QAbstractButton, QApplication, QScrollBar, QSplitterHandle, QWidget
from shiboken6 import delete

from ...engine.editing.draft import Draft
from ...engine.frames.trellis import TrellisFrame
from ...engine.model import Document
from ..state import Workspace
from ..theme import THEMES, Theme
from ..views.canvas import Canvas
from ..views.time_view import TimeWindow
from ..views.trellis import TrellisView

_PIXELS_AN_INCH = 96
_SHARPNESS = 2
_NESTED_LAYOUTS = 4  # A layout that has changed asks the one around it, in an event of its own.
_DRAWING = re.compile(r"</desc>(.*)</svg>", re.DOTALL)
_CLIP_NAME = re.compile(r'(<clipPath id="|<g clip-path="url\(#)')
# Text names only Qt's first choice of font. Without that it inherits the whole list, Chinese included.
_ONE_FONT = re.compile(r'(<text [^>]*?) font-family="[^"]*"')
_TRANSFORMED = re.compile(r'<g [^>]*?transform="matrix\(([^)]*)\)".*?</g>', re.DOTALL)
_UNSCALED_STROKE = re.compile(r'vector-effect="non-scaling-stroke"([^>]*? (?:d|points)=")([^"]*)')
_POINT = re.compile(r"(-?\d[\d.e+-]*),(-?\d[\d.e+-]*)")
_HEAT_SIZE = (860, 320)
_ROW_HEIGHT = 48
_ROOM_FOR_EDGES = 60


class _Layer(NamedTuple):
    """One widget without its children: its place in the figure, and the part that it shows in."""

    widget: QWidget
    corner: QPoint
    clip: QRect

    def paint(self, painter: QPainter) -> None:
        if isinstance(self.widget, Canvas):
            self.widget.paint_on(painter)
        else:  # A chart has a `render` of its own, which takes other arguments.
            QWidget.render(self.widget, painter, QPoint(), QRegion(), QWidget.RenderFlag(0))


def picture_bytes(widget: QWidget, suffix: str) -> bytes:
    """The widget as the contents of a file whose `suffix` is .png, .svg or .pdf."""
    with _prepared(widget):
        return {".png": _png, ".svg": _svg, ".pdf": _pdf}[suffix.lower()](widget)


def picture(widget: QWidget, sharpness: int = _SHARPNESS) -> QImage:
    image = QImage(widget.size() * sharpness, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(sharpness)
    with _prepared(widget):
        _paint_on(image, widget)
    return image


@contextmanager
def _prepared(widget: QWidget) -> Iterator[None]:
    """Prepare a widget for a figure: stop its animations, hide its settings and update its layout."""
    parts = [each for each in widget.findChildren(QWidget) if each.isVisible()]
    settings = [each for each in parts if each.property("is_settings")]
    for each in settings:
        each.hide()
    for motion in widget.findChildren(QAbstractAnimation):
        motion.stop()
    for _ in range(_NESTED_LAYOUTS):
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    try:
        yield
    finally:
        for each in settings:
            each.show()


def _png(widget: QWidget) -> bytes:
    buffer = _buffer()
    picture(widget).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _pdf(widget: QWidget) -> bytes:
    buffer = _buffer()
    writer = QPdfWriter(buffer)
    writer.setCreator("HMM Lab")
    writer.setResolution(_PIXELS_AN_INCH)
    inches = QSizeF(widget.size()) / _PIXELS_AN_INCH
    writer.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    _paint_on(writer, widget)
    return bytes(buffer.data().data())


def _svg(widget: QWidget) -> bytes:
    width, height = widget.width(), widget.height()
    groups = (_svg_group(layer, f"layer{number}") for number, layer in enumerate(_layers(widget)))
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" version="1.1" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}">\n'
        f'<rect width="{width}" height="{height}" fill="{Theme.colours.card}"/>\n{"".join(groups)}</svg>\n'
    ).encode()


def _svg_group(layer: _Layer, name: str) -> str:
    """Draw a layer at the origin and then move it, because Qt misplaces translated clips."""
    buffer = _buffer()
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # SVG Tiny cannot clip.
    generator.setOutputDevice(buffer)
    generator.setResolution(_PIXELS_AN_INCH)
    generator.setSize(layer.widget.size())
    generator.setDescription(name)
    with QPainter(generator) as painter:
        layer.paint(painter)
    [drawing] = _DRAWING.findall(bytes(buffer.data().data()).decode())
    drawing = _TRANSFORMED.sub(_with_strokes_in_pixels, drawing)
    drawing, clip = _CLIP_NAME.sub(rf"\1{name}", _ONE_FONT.sub(r"\1", drawing)), layer.clip
    return (
        f'<clipPath id="{name}">'
        f'<rect x="{clip.x()}" y="{clip.y()}" width="{clip.width()}" height="{clip.height()}"/></clipPath>\n'
        f'<g clip-path="url(#{name})"><g transform="translate({layer.corner.x()} {layer.corner.y()})">'
        f"{drawing}</g></g>\n"
    )


def _with_strokes_in_pixels(group: re.Match[str]) -> str:
    """A chart's lines are in its data's units, and many programs would scale their width by those too."""
    to_pixels = QTransform(*map(float, group[1].split(",")))
    back, _ = to_pixels.inverted()
    undone = (
        f'transform="matrix({back.m11()},{back.m12()},{back.m21()},{back.m22()},{back.dx()},{back.dy()})"'
    )

    def moved(point: re.Match[str]) -> str:
        place = to_pixels.map(QPointF(float(point[1]), float(point[2])))
        return f"{place.x():.2f},{place.y():.2f}"

    return _UNSCALED_STROKE.sub(lambda stroke: undone + stroke[1] + _POINT.sub(moved, stroke[2]), group[0])


def _buffer() -> QBuffer:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    return buffer


def _paint_on(device: QPaintDevice, widget: QWidget) -> None:
    with QPainter(device) as painter:
        painter.fillRect(widget.rect().adjusted(0, 0, 1, 1), QColor(Theme.colours.card))
        for layer in _layers(widget):
            painter.save()
            painter.setClipRect(layer.clip)
            painter.translate(layer.corner)
            layer.paint(painter)
            painter.restore()


def _layers(widget: QWidget, parent: _Layer | None = None) -> Iterator[_Layer]:
    """The widget and its children, back to front, with the clips that a vector device ignores."""
    corner = parent.corner + widget.pos() if parent else QPoint()
    box = QRect(corner, widget.size())
    layer = _Layer(widget, corner, box & parent.clip if parent else box)
    if layer.clip.isEmpty():
        return
    yield layer
    for child in () if isinstance(widget, Canvas) else widget.children():
        if isinstance(child, QWidget) and _belongs_in_a_figure(child):
            yield from _layers(child, layer)


def _belongs_in_a_figure(widget: QWidget) -> bool:
    """Buttons are left out, unless they show a choice or a result."""
    if widget.isHidden() or widget.isWindow() or isinstance(widget, QScrollBar | QSplitterHandle):
        return False
    return not isinstance(widget, QAbstractButton) or widget.isChecked() or bool(widget.property("is_result"))


def draw_figures(document: Document, frames: Sequence[TrellisFrame]) -> dict[TrellisFrame, bytes]:
    """Draw a handout's trellises as SVG for a white page, whatever the window's theme."""
    if not frames:
        return {}
    workspace = Workspace()
    workspace.session.open(Draft.of(document))
    view = TrellisView(workspace, TimeWindow())
    look, (Theme.colours, Theme.scale) = (Theme.colours, Theme.scale), (THEMES["light"], 1.0)
    try:
        return {frame: _drawn(view, frame) for frame in frames}
    finally:
        Theme.colours, Theme.scale = look
        delete(view)


def _drawn(view: TrellisView, frame: TrellisFrame) -> bytes:
    view.resize(*_HEAT_SIZE)  # The header's height depends on the room that there is.
    view.label_width, span = view.measure_labels(frame), frame.axis.span
    width = view.gutter() + (span.right - span.left) * (max(50, view.label_width) + _ROOM_FOR_EDGES)
    view.resize(
        *((round(width), round(view.header) + _ROW_HEIGHT * len(frame.rows)) if frame.labels else _HEAT_SIZE)
    )
    view.draw(frame)
    return picture_bytes(view, ".svg")
