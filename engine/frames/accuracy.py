"""The particle filter against the exact one: over time, and state by state at the cursor."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base import Bools, Floats, Ints, Message
from ..base.progress import as_step
from ..explain.view_options import Span, ViewOptions
from ..model.document import Grid
from ..runtime.particles.study import kidnappings, missed_states, total_variation
from ..runtime.trellis import Quantity
from ..stepping.run import Run
from ..stepping.timelines import MOVE, RESAMPLE, TOTAL
from .axis import FEW_STATES, Axis, pooled, time_axis


class Measurements(NamedTuple):
    """Each has a row for each possible tick of the axis. With many states, tables are pooled and scaled."""

    exact: Floats
    particles: Floats
    difference: Floats
    distance: Floats
    effective_size: Floats
    exact_log_likelihood: Floats
    log_likelihood: Floats
    restarted: Bools
    missed: Ints


@dataclass(frozen=True, eq=False)
class AccuracyFrame:
    """`log_error` is the particles' log-likelihood less the exact one; `now` is the series at the cursor."""

    axis: Axis
    states: tuple[str, ...]
    count: int
    series: Measurements
    log_error: Floats
    truth: Ints | None
    now: Measurements | None
    kidnapped_at: Ints

    @property
    def mean_distance(self) -> float:
        return float(self.series.distance.mean())

    @property
    def distance_limit(self) -> float:
        return _rounded_up(self.series.distance)

    @property
    def error_limit(self) -> float:
        return _rounded_up(self.log_error)


def accuracy_frame(run: Run, options: ViewOptions, span: Span) -> AccuracyFrame | Message:
    axis = time_axis(run, span, options.cursor.tick)
    ticks = axis.ticks[axis.ticks <= run.trellis.possible_until(int(axis.ticks.max(initial=0)))]
    if not len(ticks):
        return Message("There are no possible observations here to compare on.")
    series = run.latest("accuracy", ticks.tobytes(), lambda: _series(run, ticks))
    tick = options.cursor.tick
    now = _at(run, tick) if 0 < tick == run.trellis.possible_until(tick) else None
    estimate, count = series.log_likelihood, run.document.particles.count
    log_error = np.where(np.isfinite(estimate), estimate - series.exact_log_likelihood, np.nan)
    truth = run.true_states(ticks)
    return AccuracyFrame(axis, run.model.states, count, series, log_error, truth, now, kidnapped_at(run))


def kidnapped_at(run: Run) -> Ints:
    return run.remembered(
        "kidnappings", lambda: kidnappings(run.trellis, run.sequence.true_path(run.model.states))
    )


def _rounded_up(values: Floats) -> float:
    """The largest in size, to one significant digit, for the end of an axis."""
    largest = max(float(np.nanmax(np.abs(values), initial=0)), 1e-6)
    unit = 10 ** np.floor(np.log10(largest))
    return float(np.ceil(largest / unit) * unit)


def _series(run: Run, ticks: Ints) -> Measurements:
    columns = []
    for done, tick in enumerate(ticks.tolist()):
        with as_step(done, len(ticks)):
            columns.append(_at(run, tick))
    return Measurements(*map(np.array, zip(*columns, strict=True)))


def _at(run: Run, tick: int) -> Measurements:
    def measure() -> Measurements:
        step = run.particles.at(tick)
        exact, particles = np.exp(run.trellis.column(Quantity.FILTERED, tick)), step.belief
        peak = 1 if run.model.size <= FEW_STATES else max(exact.max(), particles.max())
        error = particles - exact
        over, under, *beliefs = pooled(np.stack([error, -error, exact, particles]) / peak)
        numbers = (
            total_variation(exact, particles),
            step.effective_size,
            run.trellis.likelihood_until(tick),
            step.after.log_evidence,
            step.restarted,
            len(missed_states(exact, particles)),
        )
        difference = np.where(over >= under, over, -under)
        return Measurements._make([*beliefs, difference, *map(np.asarray, numbers)])

    return run.remembered(("accuracy", tick), measure)


@dataclass(frozen=True, eq=False)
class BeliefsFrame:
    """`missed` are the states that the exact filter believes in and no particle occupies."""

    states: tuple[str, ...]
    exact: Floats
    particles: Floats
    legend: Message
    distance: float
    missed: Ints
    truth: int | None = None
    grid: Grid | None = None
    count: int = 0
    restarted: bool = False
    effective_size: float | None = None

    @property
    def outlines(self) -> Floats:
        """The particles' belief and the exact one, in few enough points to draw as curves."""
        return pooled(np.stack([self.particles, self.exact]))

    @property
    def remark(self) -> Message | None:
        if self.restarted:
            return Message("Every weight was 0, so the particles started again from uniform totals.")
        if not len(self.missed):
            return None
        state = int(self.missed[self.exact[self.missed].argmax()])
        template = (
            "No particle is in {state}, whose exact belief is {belief:.2f}: there are too few to cover it."
        )
        return Message(template, state=self.states[state], belief=self.exact[state])


def beliefs_frame(
    run: Run, tick: int, phase: int = RESAMPLE, last_done: int | None = None
) -> BeliefsFrame | Message:
    """The beliefs after `phase`, or before it if `last_done` is not yet the last particle."""
    model, count = run.model, run.document.particles.count
    if phase != TOTAL and last_done is not None and last_done < count - 1:
        tick, phase = (tick - 1, RESAMPLE) if phase == MOVE else (tick, phase - 1)
    if run.trellis.possible_until(tick) < tick:
        return Message("The evidence is impossible, so there is no belief to compare.")
    legend = Message("{count:,} particles", count=count)
    restarted, effective_size = False, None
    if not tick:
        exact = model.initial.row(0) / (model.initial.sums[0] or 1)
        particles = np.bincount(run.particles.start.states, minlength=model.size) / count
    else:
        step = run.particles.at(tick)
        exact = np.exp(run.trellis.column(Quantity.PREDICTED if phase == MOVE else Quantity.FILTERED, tick))
        if phase == MOVE:
            legend, particles = (Message("{count:,} moved particles", count=count), step.moved_belief)
        elif phase < RESAMPLE:
            legend = Message("{count:,} weighted particles", count=count)
            particles = step.totals.astype(float)
        else:
            particles = step.belief
        if phase > MOVE:
            restarted, effective_size = step.restarted, step.effective_size
    known = run.true_states(np.array([tick]))
    truth = None if known is None or known[0] < 0 else int(known[0])
    return BeliefsFrame(
        model.states,
        exact,
        particles,
        legend,
        float(total_variation(exact, particles)),
        missed_states(exact, particles),
        truth,
        run.document.grid,
        count,
        restarted,
        effective_size,
    )
