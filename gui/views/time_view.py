"""A canvas with time along it: tick headings, the cursor's band, and panning and zooming."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtGui import QResizeEvent, QWheelEvent

from ...engine.base import Floats, Ints
from ...engine.explain.view_options import Detail, Span
from ...engine.frames.axis import Axis
from ...engine.model.emissions import Sensors
from ..language import tr
from ..state import Workspace
from ..theme import Theme
from ..widgets.controls import Part
from .canvas import Canvas, CanvasCard, HitRegion
from .painter import LEFT, RIGHT, Painter, spaced, text_width

_LEAST_TICKS = 3
_MOST_WHOLE_TICKS = 24
Frame = TypeVar("Frame")
HEADER = 24
_LINE = 14  # The height of the line for the action, or for a sensor.


class TimeWindow(QObject):
    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._left = 0.5
        self.ticks: float = _LEAST_TICKS
        self._chosen_ticks: float | None = None
        self._everything: float = _LEAST_TICKS
        self._followed: int | None = None

    def span(self, detail: Detail = Detail.HEAT) -> Span:
        """The ticks on show. If they are few, the span is aligned so that no node is cut in half."""
        left = math.floor(self._left) + 0.5 if self.ticks <= _MOST_WHOLE_TICKS else self._left
        return Span(left, left + self.ticks, detail)

    def fit(self, first: int, last: int, natural: int, cursor: int) -> None:
        """Unless the user has zoomed, show `natural` ticks. A cursor that has moved is brought into view."""
        self._everything = max(_LEAST_TICKS, last - first + 1)
        ticks = min(round(self._chosen_ticks or max(_LEAST_TICKS, natural)), self._everything)
        if cursor != self._followed or (ticks != self.ticks and not self._chosen_ticks):
            margin = 0.5 + int(ticks / 5)
            self._left = min(max(self._left, cursor + margin - ticks), cursor - margin - (ticks >= 3))
        self._followed, self.ticks = cursor, ticks
        self._left = min(max(self._left, first - 0.5), first - 0.5 + self._everything - ticks)

    def pan(self, ticks: float) -> None:
        self._left += ticks
        self.changed.emit()

    def zoom(self, factor: float, about: float | None = None) -> None:
        """Show `factor` times as many ticks, keeping the tick `about`, or the cursor, where it is."""
        pivot = (self._followed or 0) if about is None else about
        ticks = min(max((self._chosen_ticks or self.ticks) * factor, _LEAST_TICKS), self._everything)
        self._left = pivot - (pivot - self._left) * ticks / self.ticks
        self.ticks = self._chosen_ticks = ticks
        self.changed.emit()

    def reset(self) -> None:
        self._chosen_ticks = self._followed = None
        self.changed.emit()


class TimeView(Canvas[Frame]):
    shows_readings = True

    def __init__(self, name: str, workspace: Workspace, window: TimeWindow) -> None:
        super().__init__(name)
        self.workspace = workspace
        self.time_window = window
        self._origin = 0.0
        self.pitch = 1.0

    def natural_ticks(self) -> int:
        """How many ticks to show before the user zooms."""
        return 10**9

    def row_names(self) -> Sequence[str]:
        return self.workspace.session.draft.model.states

    def gutter(self) -> float:
        widths = [
            *map(text_width, self.row_names()[:40]),
            *(text_width(n, 11) for n in self._evidence_names()),
        ]
        return min(110, max(44, 16 + max(widths, default=0)))

    @property
    def header(self) -> float:
        return HEADER + _LINE * len(self._evidence_names())

    @property
    def plot(self) -> QRectF:
        return self.area.adjusted(self.gutter(), self.header, -4, -4)

    def x_of(self, ticks: Any) -> Any:
        """Where a tick, or an array of them, lies."""
        return self._origin + ticks * self.pitch

    def tick_at(self, x: float) -> float:
        return (x - self._origin) / self.pitch

    def paint_axis(self, painter: Painter, axis: Axis) -> QRectF:
        """Paint the headings and the cursor's band, and give the box to plot in."""
        plot, span, colours = self.plot, axis.span, Theme.colours
        self.pitch = max(plot.width(), 1) / (span.right - span.left)
        self._origin = plot.left() - span.left * self.pitch
        with self.clipped(painter):
            for tick, fill in ((axis.cursor, colours.band), (axis.impossible_at, colours.error_fill)):
                if tick is not None and tick in axis.ticks and self.pitch > 6:
                    width = min(self.pitch - 2, 150)
                    box = QRectF(self.x_of(tick) - width / 2, 0, width, self.area.height())
                    painter.box(box, fill, radius=6)
            self._headings(painter, axis)
        self._evidence(painter, axis)
        return plot

    def clipped(self, painter: Painter) -> AbstractContextManager[None]:
        """Keeps what is painted out of the gutter."""
        return painter.clipped(self.area.adjusted(self.gutter() - 2, 0, 0, 0))

    def mark_cursor(self, painter: Painter, axis: Axis, within: QRectF | None = None) -> None:
        """Mark the cursor with a line, down the whole plot or only `within` one part of it."""
        colours, box = Theme.colours, within or self.plot.adjusted(0, -4, 0, 0)
        for tick, colour in ((axis.cursor, colours.transition), (axis.impossible_at, colours.error)):
            if tick is not None and axis.span.left <= tick <= axis.span.right:
                x = self.x_of(tick)
                painter.vertical(x, box.top(), box.bottom(), colour, 1.5)

    def heat_box(self, axis: Axis, band: QRectF, count: int | None = None) -> QRectF:
        """The box that the first `count` of the axis's ticks cover, within the height of `band`."""
        ticks = axis.ticks[:count]
        if not len(ticks):
            return QRectF()
        width = len(ticks) * axis.stride * self.pitch
        return QRectF(self.x_of(ticks[0] - 0.5), band.top(), width, band.height())

    def name_rows(self, painter: Painter, band: QRectF, names: Sequence[str]) -> None:
        """Label as many of the rows as there is room for."""
        pitch = band.height() / len(names)
        size = min(13, max(9, int(pitch - 3)))
        every = math.ceil(10 / pitch) if pitch >= 10 else math.ceil(18 / pitch)
        for row in spaced(len(names), every):
            x, y = band.left() - 10, band.top() + (row + 0.5) * pitch
            painter.text(x, y, names[row], Theme.colours.text, size, align=RIGHT, room=x)

    def row_ys(self, band: QRectF, rows: int, states: Ints) -> Floats:
        """The y of each state's row, or NaN where the state is unknown."""
        return np.where(states >= 0, band.top() + (states + 0.5) * band.height() / rows, np.nan)

    def levels(self, painter: Painter, band: QRectF, marks: Sequence[tuple[float, str]]) -> None:
        """Level lines, each a share of the way up `band`, with their labels."""
        for share, text in marks:
            y = band.bottom() - share * band.height()
            painter.horizontal(band.left(), band.right(), y, Theme.colours.border)
            painter.caption(band.left() - 6, y, text, 10, align=RIGHT, room=band.left() - 6)

    def region_at(self, point: QPointF) -> HitRegion | None:
        """The hit region at a point. Anywhere else in a tick's column moves the cursor there."""
        if (region := super().region_at(point)) or point.x() < self.gutter() or self.frame is None:
            return region
        tick = round(self.tick_at(point.x()))
        move = partial(self.workspace.playhead.move_to_tick, tick)
        return HitRegion(QRectF(), tick, move, tr("t = {tick:,}", tick=tick))

    def drag(self, start: QPointF, end: QPointF) -> None:
        self.time_window.pan((start.x() - end.x()) / self.pitch)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        if abs(turn.x()) > abs(turn.y()):
            self.time_window.pan(-turn.x() / 1200 * self.time_window.ticks)
        else:
            under_mouse = self.tick_at(event.position().x() / self.magnification)
            self.time_window.zoom(0.8 ** (turn.y() / 120), under_mouse)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:
            self.time_window.changed.emit()

    def _headings(self, painter: Painter, axis: Axis) -> None:
        colours, y = Theme.colours, HEADER / 2
        ticks = axis.ticks.tolist() if axis.is_headed else []
        names, seen = [self._name(axis, tick) for tick in ticks], [""] * len(ticks)
        if not self._evidence_names() and len(self.workspace.session.draft.model.emission.features) < 2:
            seen = [
                ", ".join(axis.evidence[tick].readings) if tick in axis.evidence else "" for tick in ticks
            ]
        both = [f"{name} · {word}" if word else name for name, word in zip(names, seen, strict=True)]
        for texts, size in ((both, 12), (both, 10), (seen * (not axis.labels), 11)):
            if any(texts) and max(text_width(text, size) for text in texts) + 6 <= self.pitch:
                for tick, text in zip(axis.ticks.tolist(), texts, strict=True):
                    colour = colours.emission if tick == axis.cursor or texts is not both else colours.muted
                    colour = colours.error if tick == axis.impossible_at else colour
                    painter.text(self.x_of(tick), y, text, colour, size, tick == axis.cursor)
                return
        span = axis.span
        widest = max(text_width(self._name(axis, int(tick)), 11) for tick in (span.left + 1, span.right))
        last = min(math.floor(span.right), int(axis.ticks.max(initial=-1)) + axis.stride - 1)
        every = _round_step((widest + 24) / self.pitch)
        for tick in range(every * math.ceil(span.left / every), last + 1, every):
            if self.gutter() + widest / 2 - 4 <= self.x_of(tick) <= self.area.right() - widest / 2:
                painter.caption(self.x_of(tick), y, self._name(axis, tick))

    def _evidence_names(self) -> list[str]:
        """The lines under the ticks' headings: for the action, and for each sensor if there is room."""
        model = self.workspace.session.draft.model
        action = [tr("action")] * bool(model.actions)
        if not self.shows_readings:
            return action
        if not isinstance(model.emission, Sensors):
            return action + [tr("seen")] * bool(action and model.emission.columns)
        lines = [*action, *model.emission.names]
        return lines if _LINE * len(lines) <= 0.27 * self.area.height() else [*action, tr("seen")]

    def _evidence(self, painter: Painter, axis: Axis) -> None:
        colours, names = Theme.colours, self._evidence_names()
        acts = bool(self.workspace.session.draft.model.actions)
        for line, name in enumerate(names):
            y, x = HEADER + (line + 0.3) * _LINE, self.gutter() - 10
            if x > 30:
                painter.caption(x, y, name, align=RIGHT, room=x)
            own = slice(line - acts, None if line == len(names) - 1 else line - acts + 1)
            words = {
                tick: action if line < acts else ", ".join(readings[own])
                for tick, (action, readings) in axis.evidence.items()
            }
            self._words_at_ticks(
                painter, axis, words, y, colours.transition if line < acts else colours.emission
            )

    def _words_at_ticks(
        self, painter: Painter, axis: Axis, words: dict[int, str], y: float, colour: str
    ) -> None:
        """Where the words are too long for their ticks, only those at the cursor are shown."""
        for size in (11, 10, 9):
            if all(text_width(word, size, t == axis.cursor) <= self.pitch - 5 for t, word in words.items()):
                with self.clipped(painter):
                    for tick, word in words.items():
                        painter.text(self.x_of(tick), y, word, colour, size, tick == axis.cursor)
                return
        if (word := words.get(axis.cursor, "")) and axis.span.left <= axis.cursor <= axis.span.right:
            plot, width = self.plot, text_width(word, 11, True)
            x = max(plot.left(), min(self.x_of(axis.cursor) - width / 2, plot.right() - width))
            painter.text(x, y, word, colour, 11, True, align=LEFT, room=plot.width())

    @staticmethod
    def _name(axis: Axis, tick: int) -> str:
        label = axis.labels[tick - 1] if axis.labels and 1 <= tick <= len(axis.labels) else ""
        return label[:16] or f"{tick:,}"


def _round_step(least: float) -> int:
    """The first of 1, 2, 5, 10, 20, … that is at least `least`."""
    power = 10 ** max(0, math.floor(math.log10(max(least, 1))))
    return int(next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= least))


def time_card(title: str, view: TimeView[Any], make_frame: Callable[..., Any], *controls: Part) -> CanvasCard:
    """A card whose frame is `make_frame(run, options, span)`, for the span of ticks on show."""
    span = view.time_window.span
    return CanvasCard(
        title, view, lambda options: partial(make_frame, options=options, span=span()), *controls
    )
