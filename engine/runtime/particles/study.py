"""How the particles' error falls with their number, over many seeds, and what it costs."""

import csv
import io
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from ...algorithms.resampling import SCHEMES
from ...base import Floats, Ints, Limit, Message, Refusal, limits
from ...base.arguments import check_whole
from ...base.progress import as_step, on_all_cores
from ...base.summary import Summarised
from ...model import Model
from ...model import Sequence as Observations
from ...model.inputs import Inputs
from ...model.particle_settings import UNIFORM_START, ParticleSettings
from ..backend import expect_timing
from ..inference import Beliefs
from ..trellis import Trellis
from .results import run_each
from .ticks import ParticleFilter

# An exact belief this large is worth a particle.
BELIEVED = 0.05
SEEDS = Limit(100_000, Message("seeds"))
USUAL_SEEDS = 20
USUAL_TARGET = 0.01
_BAND = (0.1, 0.9)


def total_variation(exact: Floats, particles: Floats) -> Floats:
    """Half the sum of the differences, for each row: the most that the two can disagree on any event."""
    return np.asarray(np.abs(exact - particles).sum(axis=-1) / 2)


def missed_states(exact: Floats, particles: Floats) -> Ints:
    return np.flatnonzero((exact >= BELIEVED) & (particles == 0))


def kidnappings(inputs: Inputs, path: Ints | None) -> Ints:
    """The ticks at which the true `path`, with −1 where it is unknown, makes a move that the model cannot."""
    if path is None:
        return np.empty(0, np.intp)
    ticks = np.flatnonzero(np.minimum(path[:-1], path[1:]) >= 0) + 2
    is_jump = np.zeros(len(ticks), bool)
    for table, at in inputs.by_table(ticks):
        is_jump[at] = table.values[path[ticks[at] - 2], path[ticks[at] - 1]] == 0
    return ticks[is_jump]


class Kidnapping(NamedTuple):
    """Its `tick`, and the exact `belief` in the true `state` at `judged_at`, the last tick that has one."""

    tick: int
    judged_at: int
    state: int
    belief: float

    @property
    def rule(self) -> Message:
        if self.belief < BELIEVED:
            return Message("The exact filter itself is still lost, so drive on to see who recovers")
        template = (
            "A run recovers from the kidnapping at t = {tick:,} if it reaches half of the exact belief in "
            "the true state, which is {belief:.2g} at t = {judged_at:,}"
        )
        return Message(template, **self._asdict())

    def is_survived_by(self, particles: Floats) -> bool:
        """Whether a run's beliefs give the true state at least half of what the exact filter does."""
        share = particles[self.judged_at - 1, self.state]
        return bool(share > 0 and share >= self.belief / 2)


def counts_up_to(most: int) -> tuple[int, ...]:
    """10, 30, 100, 300, …: evenly spaced on a log axis, or nearly."""
    return tuple(count for power in range(1, 8) for count in (10**power, 3 * 10**power) if count <= most)


USUAL_COUNTS = counts_up_to(10_000)


@dataclass(frozen=True, eq=False, repr=False)
class StudyPoint(Summarised):
    """`errors` has each seed's total variation distance from the exact belief, averaged over the ticks.

    `worst` is the distance at a run's worst tick, averaged over the seeds. `recovered` counts the seeds that
    survive the study's kidnapping, if it has one.
    """

    scheme: str
    count: int
    errors: Floats
    seconds: float
    worst: float
    recovered: int = 0

    @property
    def mean(self) -> float:
        return float(self.errors.mean())

    @property
    def band(self) -> tuple[float, float]:
        """The 10th and 90th percentiles over the seeds."""
        low, high = np.quantile(self.errors, _BAND)
        return float(low), float(high)


@dataclass(frozen=True, eq=False, repr=False)
class Study(Summarised):
    points: tuple[StudyPoint, ...]
    exact_seconds: float
    kidnapping: Kidnapping | None = None

    @property
    def schemes(self) -> list[str]:
        return list(dict.fromkeys(point.scheme for point in self.points))

    @property
    def counts_recoveries(self) -> bool:
        """While the exact filter is lost too, a run could only find the true state by luck."""
        return self.kidnapping is not None and self.kidnapping.belief >= BELIEVED

    def of_scheme(self, scheme: str) -> list[StudyPoint]:
        return [point for point in self.points if point.scheme == scheme]

    def expected_error(self, scheme: str, count: float) -> float:
        """The 1/√n line through the scheme's largest count."""
        last = self.of_scheme(scheme)[-1]
        return last.mean * math.sqrt(last.count / count)

    def count_needed(self, scheme: str, error: float, *, at_every_tick: bool = False) -> int:
        """The particles that bring the mean error, or the worst tick's, down to `error`, to two digits.

        It is read off the measured curve; only beyond the curve's ends does 1/√n stand in.
        """
        points = self.of_scheme(scheme)
        if not points:
            raise Refusal(Message('the study has no runs with resampling "{scheme}"', scheme=scheme))
        if not error > 0:
            raise Refusal(Message("the error is {error}, and must be above 0", error=error))
        counts = [point.count for point in points]
        errors = [point.worst if at_every_tick else point.mean for point in points]
        last = max((index for index, each in enumerate(errors) if each > error), default=0)
        power = 2.0
        if errors[last] > error and last + 1 < len(points):
            gain = errors[last] / max(errors[last + 1], 1e-12)
            power = math.log(counts[last + 1] / counts[last]) / math.log(gain)
        return max(1, math.ceil(float(f"{counts[last] * (errors[last] / error) ** power:.2g}")))

    def verdict(self, scheme: str, error: float = USUAL_TARGET) -> Message:
        """How many particles `error` takes or, after a kidnapping, how many it takes to recover."""
        if self.counts_recoveries:
            return self._recoveries(self.of_scheme(scheme))
        mean, worst = (self.count_needed(scheme, error, at_every_tick=each) for each in (False, True))
        template = (
            "A distance of {error} takes about {mean:,} particles on average, and {worst:,} at the worst tick"
        )
        verdict = Message(template, error=error, mean=mean, worst=worst)
        if max(mean, worst) <= (most := self.of_scheme(scheme)[-1].count):
            return verdict
        return Message("{verdict}; beyond {most:,} that is a guess by 1/√n", verdict=verdict, most=most)

    @staticmethod
    def _recoveries(points: list[StudyPoint]) -> Message:
        seeds = len(points[0].errors)
        enough = list(takewhile(lambda point: 2 * point.recovered > seeds, reversed(points)))
        point = (enough or points)[-1]
        template = "To recover in most runs takes {count:,} particles, with which {runs} of {seeds} do"
        if not enough:
            template = "Try more particles: with {count:,}, only {runs} of {seeds} runs recover"
        return Message(template, count=point.count, runs=point.recovered, seeds=seeds)

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "resampling": point.scheme,
                "particles": point.count,
                "seeds": len(point.errors),
                "mean_error": point.mean,
                "error_p10": point.band[0],
                "error_p90": point.band[1],
                "seconds": point.seconds,
                "exact_seconds": self.exact_seconds,
                **({"recovered": point.recovered} if self.counts_recoveries else {}),
                "worst_tick_error": point.worst,
            }
            for point in self.points
        ]

    def to_csv(self) -> str:
        rows, text = self.rows(), io.StringIO()
        writer = csv.DictWriter(text, rows[0])
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()


def compare(
    model: Model,
    observations: Any,
    *,
    counts: Sequence[int] = USUAL_COUNTS,
    schemes: Sequence[str] = tuple(SCHEMES),
    seeds: int = USUAL_SEEDS,
    settings: ParticleSettings | None = None,
) -> Study:
    """Measure the particle filter against the exact one, at several counts and over many seeds.

    Args:
        model, observations: as for `forward`.
        counts: the numbers of particles to try.
        schemes: the names of the resampling schemes to try.
        seeds: how many runs to make at each count.
        settings: gives the first seed, the threshold and `draw_over`; not the start or given numbers.

    Returns:
        A Study, with a point for each count and scheme. Errors are total variation distances. If the
        true states make a move that the model cannot, each point also counts the runs that have `recovered`.

    >>> import hmmlab
    >>> model = hmmlab.Model.categorical([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.8, 0.2]])
    >>> few, many = hmmlab.compare(model, [0, 1], counts=[10, 1000], schemes=["systematic"]).points
    >>> few.mean > many.mean
    True
    """
    *_, whole = study_steps(model, observations, counts, schemes, seeds, settings)
    return whole


def study_steps(
    model: Model,
    observations: Any,
    counts: Sequence[int],
    schemes: Sequence[str],
    seeds: int,
    settings: ParticleSettings | None,
) -> Iterator[Study]:
    """The study as it fills in, from the smallest count up. It takes what `compare` does."""
    base = settings or ParticleSettings()
    base = replace(base, start=base.start if base.start == UNIFORM_START else None, random_numbers=())
    plans = [
        replace(base, count=count, resampling=scheme)
        for count in sorted(set(counts))
        for scheme in dict.fromkeys([schemes] if isinstance(schemes, str) else schemes)
    ]
    _check(model, plans, seeds)
    inputs = Inputs.of(model, observations)
    values = inputs.encoded
    expect_timing(model)

    def filter_exactly() -> Floats:
        return Beliefs(Trellis(model, values)).filtered

    exact = filter_exactly()
    if not len(exact):
        raise Refusal(Message("there are no possible observations to compare on"))
    possible, kidnapping = values[: len(exact)], _last_kidnapping(inputs, observations, exact)

    def filter_with(stepper: ParticleFilter) -> Floats:
        return next(run_each(stepper, [possible])).belief

    def error(plan: ParticleSettings) -> tuple[float, float, bool]:
        particles = filter_with(ParticleFilter(model, plan))
        distances, survives = (
            total_variation(exact, particles),
            kidnapping and kidnapping.is_survived_by(particles),
        )
        return float(distances.mean()), float(distances.max()), bool(survives)

    points: list[StudyPoint] = []
    for done, plan in enumerate(plans):
        with as_step(done, len(plans)):
            runs = [replace(plan, seed=(plan.seed + k) % 2**64) for k in range(seeds)]
            means, worsts, survivals = np.transpose(on_all_cores(error, runs))
            seconds = _seconds(partial(filter_with, ParticleFilter(model, plan)))
            worst, recovered = float(worsts.mean()), int(survivals.sum())
            points.append(StudyPoint(plan.resampling, plan.count, means, seconds, worst, recovered))
            exact_seconds = _seconds(filter_exactly)
        yield Study(tuple(points), exact_seconds, kidnapping)


def _last_kidnapping(inputs: Inputs, observations: Any, exact: Floats) -> Kidnapping | None:
    path = observations.true_path(inputs.model.states) if isinstance(observations, Observations) else None
    if path is None or not len(ticks := kidnappings(inputs, path := path[: len(exact)])):
        return None
    last = int(np.flatnonzero(path >= 0)[-1])
    return Kidnapping(int(ticks[-1]), last + 1, int(path[last]), float(exact[last, path[last]]))


def _check(model: Model, plans: Sequence[ParticleSettings], seeds: int) -> None:
    check_whole("seeds", seeds, 0)
    if not plans or not seeds:
        raise Refusal(Message("a study needs at least one count, one scheme and one seed"))
    SEEDS.check(seeds)
    if problem := next((problem for plan in plans for problem in plan.problems(model.states)), None):
        raise Refusal(problem)
    limits.check_memory(160 * plans[-1].count)


def _seconds(work: Callable[[], object]) -> float:
    """Timed alone, since runs side by side slow each other; the best of a few, unless it is long."""
    times: list[float] = []
    while len(times) < 9 and sum(times) < (0.5 if len(times) < 3 else 0.03):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)
