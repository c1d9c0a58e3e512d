"""The exact belief and the particles on two maps of the grid, with the paths, and their distance."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent

from ...engine.base import Floats, Ints
from ...engine.explain.nodes import NodeKind
from ...engine.explain.view_options import Selection
from ...engine.frames.accuracy import BeliefsFrame
from ...engine.frames.map import DistanceFrame, MapFrame
from ...engine.model import Cell
from ...engine.model.document import MARKS, PLAIN, WALL, Grid
from ..language import say, tr
from ..state import Workspace
from ..theme import Theme
from .canvas import Canvas, HitRegion
from .painter import LEFT, RIGHT, Painter, square, text_width
from .time_view import TimeView

_GAP, _HEADING, _FOOTER = 18, 22, 20
# The least side of a place, in pixels, for it to be a tile of its own, and to hold a number.
_TILES, _NUMBERS = 15, 24
_MOST_DOTS = 1000
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_UNSEEN = 0.002  # A smaller share of the peak is left unpainted, so that the floor shows.


def mark_names() -> dict[str, str]:
    return {WALL: tr("wall"), PLAIN: tr("plain"), "r": tr("red"), "g": tr("green"), "b": tr("blue")}


def _mark_colours(wall: float) -> dict[str, str]:
    """`wall` is the strength of the walls, which must not outweigh a belief on a crowded map."""
    colours = Theme.colours
    strong = {WALL: colours.states[4], "r": colours.error, "g": colours.emission, "b": colours.transition}
    return {PLAIN: colours.tint(colours.faint, 0.08)} | {
        mark: colours.tint(colour, wall if mark == WALL else 0.24) for mark, colour in strong.items()
    }


@dataclass(frozen=True)
class GridMap:
    """One map of a grid, with its top left `corner`, and the `side` of each place."""

    grid: Grid
    corner: QPointF
    side: float

    @property
    def box(self) -> QRectF:
        return QRectF(
            self.corner.x(), self.corner.y(), self.side * self.grid.columns, self.side * self.grid.rows
        )

    def centre(self, place: Cell) -> QPointF:
        return self.corner + QPointF(place[1] + 0.5, place[0] + 0.5) * self.side

    def tile(self, place: Cell) -> QRectF:
        return square(self.centre(place), self.side / 2 - 0.5 * (self.side >= _TILES))

    def place_at(self, point: QPointF) -> Cell | None:
        offset = (point - self.corner) / self.side
        row, column = math.floor(offset.y()), math.floor(offset.x())
        return (row, column) if 0 <= row < self.grid.rows and 0 <= column < self.grid.columns else None

    def paint_floor(self, painter: Painter) -> None:
        colours, marks = _mark_colours(0.36 if self.side >= _TILES else 0.2), self.grid.marks
        painter.cells(self.box, marks + 1, [0, *(QColor(colours[mark]).rgb() for mark in MARKS)])
        if self.side < _TILES:
            return
        box, hatches, half = self.box, [], self.side / 2 - 4
        xs, ys = (np.arange(1, count) * self.side for count in (self.grid.columns, self.grid.rows))
        seams = [QLineF(box.left() + x, box.top(), box.left() + x, box.bottom()) for x in xs.tolist()]
        seams += [QLineF(box.left(), box.top() + y, box.right(), box.top() + y) for y in ys.tolist()]
        for row, column in np.argwhere(marks == MARKS.index(WALL)).tolist():
            for shift in (-0.5 * half, 0.5 * half):
                middle, slant = self.centre((row, column)) + QPointF(shift, 0), QPointF(half / 2, -half)
                hatches.append(QLineF(middle - slant, middle + slant))
        painter.lines(seams, Theme.colours.card)
        painter.lines(hatches, Theme.colours.tint(Theme.colours.states[4], 0.6))
        if self.side >= 2 * _NUMBERS:  # Colour is not the only cue.
            names = mark_names()
            for row, column in np.argwhere(marks > MARKS.index(PLAIN)).tolist():
                tile = self.tile((row, column))
                name = names[MARKS[marks[row, column]]]
                painter.caption(tile.left() + 4, tile.top() + 7, name, 10, align=LEFT, room=self.side - 6)

    def paint_shades(self, painter: Painter, shares: Floats, colour: str) -> dict[int, str]:
        """Shade each place by its share of the peak. Gives the fill of each one that is a tile."""
        seen, places = np.flatnonzero(shares >= _UNSEEN), self.grid.places
        if self.side < _TILES:
            values = np.full((self.grid.rows, self.grid.columns), np.nan)
            values[tuple(self.grid.coordinates[seen].T)] = shares[seen]
            painter.heat(self.box, values, colour)
            return {}
        fills = {at: Theme.colours.tint(colour, 0.06 + 0.86 * shares[at] ** 0.7) for at in seen.tolist()}
        # On a coloured floor a border of it stays in view.
        inset = min(self.side / 5, max(2, self.side / 2 - 15)) * bool(
            self.grid.marks.max() > MARKS.index(PLAIN)
        )
        for state, fill in fills.items():
            painter.box(self.tile(places[state]).adjusted(inset, inset, -inset, -inset), fill, radius=2)
        return fills

    def paint_particles(self, painter: Painter, shares: Floats, count: int) -> None:
        """A dot for each particle or, if they are many or weighted, a disc whose area is their share."""
        colour, counts, reach = Theme.colours.particles, shares * count, 0.42 * self.side
        if count > _MOST_DOTS or abs(counts - counts.round()).max() > 1e-6:
            for state in np.flatnonzero(shares).tolist():
                radius = max(1.0, reach * math.sqrt(shares[state] / shares.max()))
                painter.dot(self.centre(self.grid.places[state]), radius, colour)
            return
        states = np.repeat(np.arange(len(counts)), counts.round().astype(np.intp))
        ranks = np.arange(len(states)) - np.searchsorted(states, states)
        spacing = min(self.side / 11, reach / math.sqrt(counts.max()))
        offsets = spacing * np.sqrt(ranks + 0.3) * np.exp(1j * _GOLDEN_ANGLE * ranks)
        rows, columns = (self.grid.coordinates[states].T + 0.5) * self.side
        xs, ys = self.corner.x() + columns + offsets.real, self.corner.y() + rows + offsets.imag
        painter.dots(xs, ys, max(1.2, 0.7 * spacing), colour)

    def paint_path(
        self,
        painter: Painter,
        states: Ints,
        colour: str,
        shift: float,
        dashed: bool,
        jumps: Sequence[int] = (),
    ) -> None:
        """A step round the edge leaves by one side and comes in by the other. A jump is a thin arrow."""
        grid, offset = self.grid, QPointF(shift, shift) * self.side
        wraps = grid.world is None or grid.world.wraps
        steps: dict[frozenset[int], list[QLineF]] = {}  # Each once, or dashes would fill each other's gaps.
        for at, (before, after) in enumerate(pairwise(states.tolist()), 1):
            if min(before, after) < 0 or before == after:
                continue
            source, target = grid.places[before], grid.places[after]
            start, end = self.centre(source) + offset, self.centre(target) + offset
            down, right = target[0] - source[0], target[1] - source[1]
            around = (down + 1) % grid.rows - 1, (right + 1) % grid.columns - 1
            if at in jumps or (max(abs(down), abs(right)) > 1 and not (wraps and max(around) <= 1)):
                painter.line(start, end, colour, 1, dashed=True)
                painter.arrow_head(QLineF(start, end), colour)
                continue
            way = QPointF(around[1], around[0]) * self.side * 0.4
            is_inside = max(abs(down), abs(right)) == 1
            lines = (
                [QLineF(start, end)] if is_inside else [QLineF(start, start + way), QLineF(end - way, end)]
            )
            steps.setdefault(frozenset((before, after)), lines)
        painter.lines(list(chain(*steps.values())), colour, 2 if self.side >= _TILES else 1.5, dashed)
        if len(states) > 1 and states[0] >= 0:
            painter.dot(self.centre(grid.places[states[0]]) + offset, min(3.5, self.side / 3), colour)

    def outline(self, painter: Painter, place: Cell, colour: str, width: float, dashed: bool = False) -> None:
        box = square(self.centre(place), max(self.side / 2, 6))
        painter.box(box, None, colour, width, 5, dashed)


def paint_maps(
    painter: Painter,
    area: QRectF,
    frame: BeliefsFrame,
    shows_truth: bool,
    paint_paths: Callable[[GridMap, GridMap], object] = lambda *_: None,
) -> tuple[GridMap, GridMap]:
    """The two maps side by side, or one above the other if that makes them larger."""
    assert frame.grid
    colours, grid, truth = Theme.colours, frame.grid, frame.truth if shows_truth else None
    halves = max(_halves(area, grid), key=lambda pair: pair[0].side)
    exact, particles = halves
    peak = max(frame.exact.max(), frame.particles.max(), 1e-300)
    beliefs = (
        (exact, frame.exact, colours.exact, tr("Exact belief")),
        (particles, frame.particles, colours.particles, say(frame.legend)),
    )
    for each, belief, colour, title in beliefs:
        room = max(each.box.width(), min(area.width() / 2 - _GAP, 240))
        left, y = each.box.center().x() - room / 2, each.box.top() - _HEADING / 2
        painter.box(QRectF(left, y - 5, 10, 10), colour, radius=2)
        used = 28 + painter.text(left + 16, y, title, colours.text, 12, True, align=LEFT, room=room - 16)
        share = "" if truth is None else tr("{share} on the true place", share=_share(belief[truth]))
        if belief.any() and text_width(share, 11) < room - used:
            painter.caption(left + room, y, share, align=RIGHT)
        each.paint_floor(painter)
    fills = exact.paint_shades(painter, frame.exact / peak, colours.exact)
    if particles.side < _TILES:
        particles.paint_shades(painter, frame.particles / peak, colours.particles)
    else:
        particles.paint_particles(painter, frame.particles, frame.count)
    paint_paths(exact, particles)
    for state, fill in fills.items() if exact.side >= _NUMBERS else ():
        if (value := frame.exact[state]) >= 0.005:
            text, size = f"{value:.2f}".removeprefix("0")[:3], 11 + 2 * (exact.side >= 2 * _NUMBERS)
            centre, width = exact.centre(grid.places[state]), text_width(text, size, True)
            painter.box(QRectF(centre.x() - width / 2, centre.y() - 6, width, 12), fill, radius=2)
            painter.text_at(centre, text, colours.card if value > 0.5 * peak else colours.text, size, True)
    for each in halves if truth is not None else ():
        assert truth is not None
        each.outline(painter, grid.places[truth], colours.truth, 2.5)
    return halves


def _halves(area: QRectF, grid: Grid) -> Iterator[tuple[GridMap, GridMap]]:
    for across, down in ((2, 1), (1, 2)):
        width, height = (area.width() - 4 - _GAP * (across - 1)) / across, area.height() / down
        side = max(0.01, min(width / grid.columns, (height - _HEADING - 3) / grid.rows))
        side = math.floor(side) if side >= _TILES else side
        slack = QPointF(width - side * grid.columns, height - _HEADING - 3 - side * grid.rows) / 2
        first = QPointF((area.topLeft() + QPointF(2, _HEADING) + slack).toPoint())
        apart = QPointF(round(width + _GAP) * (across - 1), round(height) * (down - 1))
        yield GridMap(grid, first, side), GridMap(grid, first + apart, side)


def _share(value: float) -> str:
    """A tiny belief is not shown as 0, since only one that is not 0 can recover."""
    return f"{value:.2f}" if value >= 0.005 else f"{value:.1g}"


class MapView(Canvas[MapFrame]):
    """A click explains a place. While there is a `pen`, clicks and drags go to `stroked` instead."""

    def __init__(self, workspace: Workspace, stroked: Callable[[Sequence[Cell]], object]) -> None:
        super().__init__(tr("Map"))
        self.maps: tuple[GridMap, ...] = ()
        self.pen: Cell | None = None
        self._workspace = workspace
        self._stroked = stroked
        self._stroke: dict[Cell, None] = {}
        self._guess: int | None = None
        workspace.playhead.moved.connect(self._forget_guess)
        workspace.session.changed.connect(self._forget_guess)

    def picture(self, painter: Painter, frame: MapFrame) -> None:
        colours, beliefs, view_state = Theme.colours, frame.beliefs, self._workspace.view_state
        area, places = self.area.adjusted(0, 0, 0, -_FOOTER), beliefs.grid.places if beliefs.grid else ()
        truth = frame.truth if view_state.shows_truth else frame.truth[:0]

        def paint_paths(exact: GridMap, particles: GridMap) -> None:
            exact.paint_path(painter, frame.best, colours.path, 0.14, dashed=True)
            for each in (exact, particles):
                each.paint_path(painter, truth, colours.truth, 0, dashed=False, jumps=frame.jumps)

        self.maps = paint_maps(painter, area, beliefs, view_state.shows_truth, paint_paths)
        chosen = view_state.selection.index if view_state.selection.kind is NodeKind.FORWARD else None
        for each in self.maps:
            for place in self._stroke:
                painter.box(each.tile(place), colours.faint)
            if self.pen:
                each.outline(painter, self.pen, colours.transition, 1.5, dashed=True)
            elif chosen is not None and 0 <= chosen < len(places):
                each.outline(painter, places[chosen], colours.transition, 1.5)
        if not beliefs.exact.any() and frame.remark:
            middle = self.maps[0].box.center()
            width = min(300.0, area.width() / 2 - 4)
            box = QRectF(middle.x() - width / 2, middle.y() - 62, width, 124)
            painter.box(box, colours.error_fill, radius=6)
            painter.paragraph(box.adjusted(8, 0, -8, 0), say(frame.remark), colours.error)
        self._paint_footer(painter, frame, truth)

    def _paint_footer(self, painter: Painter, frame: MapFrame, truth: Ints) -> None:
        colours, x, y = Theme.colours, 2.0, self.area.bottom() - _FOOTER / 2 + 2
        paths = (
            (truth, colours.truth, tr("true path"), False),
            (frame.best, colours.path, tr("best path"), True),
        )
        for states, colour, name, dashed in paths:
            if len(states):
                painter.line(QPointF(x, y), QPointF(x + 20, y), colour, 2, dashed)
                x += 39 + painter.caption(x + 25, y, name, align=LEFT)
        remark, colour, right = self._advice(frame), colours.muted, self.area.right() - 2
        if not remark and frame.remark and frame.beliefs.exact.any():
            remark, colour = say(frame.remark), colours.error
        right -= 12 + painter.text(right, y, remark, colour, 11, align=RIGHT, room=max(0, right - x))
        for name, reading in () if self.pen else frame.readings.items():
            name = name or tr("seen")
            if x + text_width(name, 11) + text_width(reading, 11, True) + 4 > right:
                break
            x += 4 + painter.caption(x, y, name, align=LEFT)
            x += 12 + painter.text(x, y, reading, colours.emission, 11, True, align=LEFT)

    def _advice(self, frame: MapFrame) -> str:
        states, truth = frame.beliefs.states, frame.beliefs.truth
        if self.pen:
            return tr("Click or drag to draw or rub out, or move the pen with W A S D and press Enter.")
        if truth is None:
            return ""
        if not self._workspace.view_state.shows_truth:
            if self._guess is None:
                return tr("Where is the robot? Click your guess.")
            return tr("Your guess is {guess}. Show the truth to find out.", guess=states[self._guess])
        if self._guess is None:
            return ""
        if self._guess == truth:
            return tr("You guessed right: the robot is at {truth}.", truth=states[truth])
        template = "You guessed {guess}, and the robot is at {truth}."
        return tr(template, guess=states[self._guess], truth=states[truth])

    def region_at(self, point: QPointF) -> HitRegion | None:
        if not (place := self._place_at(point)) or not isinstance(self.frame, MapFrame):
            return None
        beliefs, grid = self.frame.beliefs, self.maps[0].grid
        if beliefs.grid is not grid or place not in grid.places:
            return None
        state = grid.places.index(place)
        both = tr(
            "{exact:.3f} exact, {particles:.3f} particles",
            exact=beliefs.exact[state],
            particles=beliefs.particles[state],
        )
        mark = MARKS[grid.marks[place]]
        name = beliefs.states[state] + f" ({mark_names()[mark]})" * (mark != PLAIN)
        return HitRegion(
            QRectF(), state, None if self.pen else partial(self._choose, state), f"{name}: {both}"
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if event.button() is Qt.MouseButton.LeftButton:
            point = event.position() / self.magnification
            self.drag(point, point)

    def drag(self, start: QPointF, end: QPointF) -> None:
        if self.pen and self.maps:
            # A quick drag skips places between its events.
            line = QLineF(start, end)
            shares = np.linspace(0, 1, 2 + int(2 * line.length() / max(self.maps[0].side, 1))).tolist()
            self._stroke |= dict.fromkeys(filter(None, (self._place_at(line.pointAt(at)) for at in shares)))
            self.repaint_soon()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        stroke, self._stroke = list(self._stroke), {}
        if stroke and self.pen:
            self.pen = stroke[-1]
            self._stroked(stroke)
            self.repaint_soon()

    def _place_at(self, point: QPointF) -> Cell | None:
        return next(filter(None, (each.place_at(point) for each in self.maps)), None)

    def _choose(self, state: int) -> None:
        view_state = self._workspace.view_state
        self._guess = None if view_state.shows_truth else state
        view_state.select(Selection(NodeKind.FORWARD, state))

    def _forget_guess(self) -> None:
        self._guess = None


def mark_kidnappings(
    painter: Painter, view: TimeView[Any], ticks: Ints, band: QRectF, is_named: bool = True
) -> None:
    """A line before each of `ticks` that is in view, since the jump leads into it. The last is named."""
    xs, colour, name = view.x_of(ticks - 0.5), Theme.colours.truth, tr("kidnapped")
    xs = np.unique(xs[(band.left() <= xs) & (xs <= band.right())].round()).tolist()
    painter.lines([QLineF(x, band.top(), x, band.bottom()) for x in xs], colour, 1.5, dashed=True)
    if xs and is_named:
        fits = xs[-1] + 4 + text_width(name, 11) < band.right()
        x, align = (xs[-1] + 4, LEFT) if fits else (xs[-1] - 4, RIGHT)
        painter.text(x, band.bottom() - 8, name, colour, 11, align=align)


class DistanceView(TimeView[DistanceFrame]):
    def natural_ticks(self) -> int:
        return 40

    def row_names(self) -> Sequence[str]:
        return ()

    def _evidence_names(self) -> list[str]:
        return []  # A name beside the plot would pass for its axis's title.

    def picture(self, painter: Painter, frame: DistanceFrame) -> None:
        plot = self.paint_axis(painter, frame.axis).adjusted(0, 4, 0, -4)
        top = max(1, math.ceil(10 * frame.distances.max(initial=0) - 1e-9)) / 10
        self.levels(painter, plot, [(0, "0"), (1, f"{top:g}")])
        mark_kidnappings(painter, self, frame.kidnapped_at, plot)
        xs = self.x_of(frame.axis.ticks[: len(frame.distances)])
        ys = plot.bottom() - frame.distances / top * plot.height()
        with self.clipped(painter):
            painter.curve(xs, ys, Theme.colours.particles)
            if self.pitch > 12:
                painter.dots(xs, ys, 3, Theme.colours.particles)
