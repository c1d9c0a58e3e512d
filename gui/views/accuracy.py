"""Exact and particle belief over time as aligned heat maps, above three measures of their gap."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF

from ...engine.base import Floats
from ...engine.frames.accuracy import AccuracyFrame
from ..language import tr
from ..theme import Theme
from .map import mark_kidnappings
from .painter import LEFT, RIGHT, Painter
from .time_view import TimeView

_CAPTION = 21


class AccuracyView(TimeView[AccuracyFrame]):
    def gutter(self) -> float:
        return max(56, super().gutter())

    def picture(self, painter: Painter, frame: AccuracyFrame) -> None:
        colours, plot, series = Theme.colours, self.paint_axis(painter, frame.axis), frame.series
        unit = (plot.height() - 6 * _CAPTION) / 15
        bands, top = [], plot.top()
        for share in (3, 3, 3, 2, 2, 2):
            bands.append(QRectF(plot.left(), top + _CAPTION, plot.width(), share * unit))
            top = bands[-1].bottom()

        truth = tr("line: the true path") if frame.truth is not None else ""
        surplus = tr("amber: too many particles · slate: too few")
        maps = (
            (tr("Exact belief"), truth, series.exact, colours.exact, None),
            (tr("Particle belief"), self._marks_key(frame), series.particles, colours.particles, None),
            (tr("Difference"), surplus, series.difference, colours.particles, colours.exact),
        )
        errors = -frame.error_limit, frame.error_limit
        lines = (
            (tr("Total variation distance"), series.distance, (0, frame.distance_limit)),
            (tr("Effective sample size"), series.effective_size, (0, frame.count)),
            (tr("Log-likelihood: particles less exact"), frame.log_error, errors),
        )
        for band, (title, detail, values, colour, below) in zip(bands[:3], maps, strict=True):
            self._caption(painter, band, title, detail)
            self._map(painter, frame, band, values, colour, below)
        for band, (title, values, limits), detail in zip(bands[3:], lines, _readings(frame), strict=True):
            self._caption(painter, band, title, detail)
            self._line(painter, frame, band, values, limits)
        self._mark_trouble(painter, frame, bands[1])
        for band in bands:  # One line would strike through the captions.
            self.mark_cursor(painter, frame.axis, band)
            mark_kidnappings(painter, self, frame.kidnapped_at, band, is_named=band is bands[3])

    def _caption(self, painter: Painter, band: QRectF, title: str, detail: str) -> None:
        y = band.top() - _CAPTION / 2 + 1
        used = painter.text(band.left(), y, title, Theme.colours.text, 12, True, align=LEFT)
        painter.caption(band.right(), y, detail, align=RIGHT, room=band.width() - used - 10)

    def _map(
        self,
        painter: Painter,
        frame: AccuracyFrame,
        band: QRectF,
        values: Floats,
        colour: str,
        below: str | None,
    ) -> None:
        self.name_rows(painter, band, frame.states)
        with self.clipped(painter):
            painter.heat(self.heat_box(frame.axis, band, len(values)), values.T, colour, below)
            if frame.truth is not None and below is None:
                xs = self.x_of(frame.axis.ticks[: len(values)])
                ys = self.row_ys(band, len(frame.states), frame.truth)
                painter.curve(xs, ys, Theme.colours.truth, 1)

    def _line(
        self,
        painter: Painter,
        frame: AccuracyFrame,
        band: QRectF,
        values: Floats,
        limits: tuple[float, float],
    ) -> None:
        (low, high), xs = limits, self.x_of(frame.axis.ticks[: len(values)])
        self.levels(painter, band, [(0, f"{low:,.7g}"), (1, f"{high:,.7g}")] + [(0.5, "0")] * (low < 0))
        with self.clipped(painter):
            ys = band.bottom() - (values - low) / (high - low) * band.height()
            painter.curve(xs, ys, Theme.colours.particles_text, 1.5)
            if self.pitch > 18:
                painter.dots(xs, ys, 2.5, Theme.colours.particles_text)

    def _marks_key(self, frame: AccuracyFrame) -> str:
        marks = [tr("✕ restart")] * bool(frame.series.restarted.any())
        marks += [tr("! a believed state has no particle")] * bool(frame.series.missed.any())
        return " · ".join(marks)

    def _mark_trouble(self, painter: Painter, frame: AccuracyFrame, band: QRectF) -> None:
        series, ticks, last_x = frame.series, frame.axis.ticks, -np.inf
        for row in np.flatnonzero(series.restarted | (series.missed > 0)).tolist():
            x = self.x_of(ticks[row])
            if band.left() <= x <= band.right() and x - last_x > 9:
                last_x, restarted = x, series.restarted[row]
                painter.text(x, band.top() + 7, "✕" if restarted else "!", Theme.colours.error, 12, True)
                tip = (
                    tr("Every weight was 0, so the particles started again")
                    if restarted
                    else tr("A state with at least 5% of the exact belief has no particle")
                )
                move = partial(self.workspace.playhead.move_to_tick, int(ticks[row]))
                self.add_region(QRectF(x - 5, band.top(), 10, 14), ("trouble", row), move, tip)


def _readings(frame: AccuracyFrame) -> tuple[str, str, str]:
    """The three measures at the cursor."""
    if not (now := frame.now):
        return "", "", ""
    likelihoods = "particles {estimate:.3f}, exact {exact:.3f}"
    distances = "{value:.3f} now; over the ticks drawn, mean {mean:.3f} and worst {worst:.3f}"
    return (
        tr(distances, value=now.distance, mean=frame.mean_distance, worst=frame.series.distance.max()),
        tr("{value:,.1f} of {count:,}", value=now.effective_size, count=frame.count),
        tr(likelihoods, estimate=now.log_likelihood, exact=now.exact_log_likelihood),
    )
