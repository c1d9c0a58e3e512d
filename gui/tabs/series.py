"""The Series tab: the observations over time, shaded by decoded state, above the belief."""

from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF

from ...engine.base import Floats, Message
from ...engine.explain.view_options import ViewOptions
from ...engine.frames.series import MOST_SUBPLOTS, SeriesFrame, Subplot, series_frame, series_names
from ...engine.stepping.timelines import tick_timeline
from ..language import say, tr
from ..state import Workspace
from ..theme import Theme
from ..views.canvas import Job
from ..views.painter import LEFT, RIGHT, Painter, paint_beliefs, paint_state_legend, paint_states
from ..views.time_view import TimeView
from ..widgets.controls import Card, Choice, Segmented
from .base import Tab

_GAP = 10
_STRIP = 14
_KEY = 22
_NAME = 15


class SeriesView(TimeView[SeriesFrame]):
    shows_readings = False

    def gutter(self) -> float:
        return 64

    def picture(self, painter: Painter, frame: SeriesFrame) -> None:
        colours, axis, plot = Theme.colours, frame.axis, self.paint_axis(painter, frame.axis)
        has_colours = frame.beliefs.stack is not None
        strips = _STRIP + _GAP if has_colours and frame.truth is not None else 0
        height = plot.height() / ((4 if len(frame.subplots) < 3 else 5.5) if has_colours else 2.5)
        beliefs = QRectF(plot.left(), plot.bottom() - _KEY - height, plot.width(), height)
        pitch = (beliefs.top() - strips - plot.top()) / len(frame.subplots)
        for number, subplot in enumerate(frame.subplots):
            band = QRectF(plot.left(), plot.top() + number * pitch, plot.width(), pitch - _GAP)
            if subplot.name:
                y, room = band.top() + _NAME / 2 - 2, band.width()
                painter.text(band.left(), y, subplot.name, colours.text, 12, True, align=LEFT, room=room)
                band.setTop(band.top() + _NAME)
            self._subplot(painter, frame, subplot, band)
            self.mark_cursor(painter, axis, band)
        strip = QRectF(plot.left(), beliefs.top() - strips, plot.width(), _STRIP)
        with self.clipped(painter):
            paint_beliefs(painter, self.heat_box(axis, beliefs, len(frame.decoded)), frame.beliefs)
            if strips and frame.truth is not None:
                paint_states(painter, self.heat_box(axis, strip), frame.truth[None], 0.8)
        if strips:
            self._name_band(painter, strip, tr("true state"))
        painter.box(beliefs, None, colours.border)
        if not has_colours:
            self.name_rows(painter, beliefs, frame.states)
        else:
            self._name_band(painter, beliefs, tr("belief"))
            for y, text in ((beliefs.top() + 4, "1"), (beliefs.bottom() - 4, "0")):
                painter.caption(beliefs.left() - 6, y, text, 10, align=RIGHT)
        y, note = plot.bottom() - _KEY / 2 + 3, self._note(frame)
        used = painter.caption(plot.right(), y, note, align=RIGHT, room=plot.width() * 0.6)
        if has_colours:
            paint_state_legend(painter, plot.left(), y, frame.states, plot.width() - used - 16)
        else:
            painter.legend(plot.left(), y, self._paths(painter, frame, beliefs), plot.right() - used - 16)
        self.mark_cursor(painter, axis, QRectF(plot.left(), strip.top(), plot.width(), height + strips))

    def _paths(self, painter: Painter, frame: SeriesFrame, rows: QRectF) -> list[tuple[str, str]]:
        """With more states than colours, paths are lines over the named rows. Gives their legend."""
        colours = Theme.colours
        decoded = tr("best path") if frame.has_hindsight else tr("likeliest state")
        paths = [(colours.path, decoded, frame.decoded, 2.5)]
        if frame.truth is not None:
            paths.append((colours.truth, tr("true state"), frame.truth, 1))
        with self.clipped(painter):
            for colour, _, states, width in paths:
                xs = self.x_of(frame.axis.ticks[: len(states)])
                painter.curve(xs, self.row_ys(rows, len(frame.states), states), colour, width)
        return [(colour, name) for colour, name, *_ in paths]

    def _subplot(self, painter: Painter, frame: SeriesFrame, subplot: Subplot, band: QRectF) -> None:
        colours, axis = Theme.colours, frame.axis
        xs = self.x_of(axis.ticks + (axis.stride - 1) / 2)
        lows, highs = (band.bottom() - heights * band.height() for heights in (subplot.lows, subplot.highs))
        if frame.beliefs.stack is not None:
            with self.clipped(painter):
                box = self.heat_box(axis, band, len(frame.decoded))
                paint_states(painter, box, frame.decoded[None], colours.wash)
        self.levels(painter, band, subplot.marks)
        with self.clipped(painter):
            if subplot.forecast is not None:
                self._forecast(
                    painter, xs[len(frame.decoded) :], band.bottom() - subplot.forecast * band.height()
                )
            if subplot.means is None:
                half = min(5.0, max(0.6, self.pitch * axis.stride * 0.35))
                points = [(x, y) for x, y in zip(xs.tolist(), lows.tolist(), strict=True) if y == y]
                painter.lines([QLineF(x - half, y, x + half, y) for x, y in points], colours.text, 8)
            elif axis.stride > 1:
                spans = zip(xs.tolist(), lows.tolist(), highs.tolist(), strict=True)
                strokes = [QLineF(x, low + 0.5, x, high - 0.5) for x, low, high in spans if low == low]
                painter.lines(strokes, colours.exact)
            else:
                means = np.repeat(band.bottom() - subplot.means * band.height(), 2)
                edges = np.add.outer(xs[: len(subplot.means)], [-self.pitch / 2, self.pitch / 2]).ravel()
                painter.curve(edges, means, colours.emission, 1)
                painter.curve(xs, lows, colours.text, 1.5)
                # A value between two gaps has no line to be seen by.
                gaps = np.isnan(np.pad(lows, 1, constant_values=np.nan))
                dotted = ~gaps[1:-1] & ((self.pitch > 7) | (gaps[:-2] & gaps[2:]))
                painter.dots(xs[dotted], lows[dotted], 2.2, colours.text)

    def _forecast(self, painter: Painter, xs: Floats, ys: Floats) -> None:
        """Bands for the middle 90% and 50%, and the median. `ys` has a row for each of `FORECAST_SHARES`."""
        if not ys.size:
            return
        colour, ys = Theme.colours.transition, np.repeat(ys, 2, axis=1)
        edges = np.add.outer(xs[: ys.shape[1] // 2], [-self.pitch / 2, self.pitch / 2]).ravel()
        for low, high in ((ys[0], ys[4]), (ys[1], ys[3])):
            outline = zip([*edges, *edges[::-1]], [*low, *high[::-1]], strict=True)
            with painter.translucent(0.2):
                painter.polygon([QPointF(x, y) for x, y in outline], colour)
        painter.curve(edges, ys[2], colour, 1)

    def _name_band(self, painter: Painter, band: QRectF, name: str) -> None:
        x = band.left() - 6
        painter.text(x, band.center().y(), name, Theme.colours.text, 11, align=RIGHT, room=x)

    @staticmethod
    def _note(frame: SeriesFrame) -> str:
        if frame.axis.stride > 1:
            return tr("states are shown at one tick in {count:,}; scroll to zoom in", count=frame.axis.stride)
        notes = [
            tr("shading: the Viterbi path, with hindsight")
            if frame.has_hindsight
            else tr("shading: the likeliest state, as known at the time")
        ] * (frame.beliefs.stack is not None)
        if any(subplot.forecast is not None and subplot.forecast.size for subplot in frame.subplots):
            notes.append(tr("bands: 50% and 90% forecasts"))
        elif any(subplot.means is not None for subplot in frame.subplots):
            notes.append(tr("steps: the states' means"))
        return " · ".join(notes)


class _SeriesCard(Card):
    def __init__(self, tab: Tab) -> None:
        super().__init__(tr("Series"))
        self.view = SeriesView(tr("Series"), tab.workspace, tab.time_window)
        self.features = Choice[int](tr("Features"), {}, lambda _: tab.refresh())
        choices = {True: tr("all ticks"), False: tr("ticks so far")}
        self.decode_from = Segmented(choices, lambda _: tab.refresh())
        self.fill(self.view, self.features, tr("decode from"), self.decode_from)

    def job(self, options: ViewOptions) -> Job:
        names = [name for name, *_ in series_names(self.view.workspace.session.draft.model.emission)]
        firsts = range(0, max(1, len(names)), MOST_SUBPLOTS)
        self.features.set_choices(
            {first: ", ".join(names[first : first + MOST_SUBPLOTS])[:30] for first in firsts}
        )
        self.features.setVisible(len(firsts) > 1)
        span, smoothed, first = self.view.time_window.span(), self.decode_from.value, self.features.value
        return partial(series_frame, options=options, span=span, smoothed=smoothed, first_subplot=first)

    def draw(self, frame: SeriesFrame | Message) -> None:
        self.note.setText(say(frame.reading) if isinstance(frame, SeriesFrame) and frame.reading else "")
        self.view.draw(frame)


class SeriesTab(Tab):
    key = "series"
    title = Message("Series")
    timeline = staticmethod(tick_timeline)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.series = _SeriesCard(self)
        self.show_whole(self.series)
