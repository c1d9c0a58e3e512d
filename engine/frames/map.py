"""What the Map tab draws: both beliefs on the grid with the latest paths, and their distance over time."""

from dataclasses import dataclass

import numpy as np

from ..base import Floats, Ints, Message
from ..base.progress import as_step
from ..explain.view_options import Span, ViewOptions
from ..runtime.particles.study import total_variation
from ..runtime.trellis import Quantity
from ..stepping.run import Run
from ..stepping.timelines import RESAMPLE
from .accuracy import BeliefsFrame, beliefs_frame, kidnapped_at
from .axis import Axis, in_short, time_axis

# A longer path would cover the map.
_TRAIL = 25


@dataclass(frozen=True, eq=False)
class MapFrame:
    """The paths are states at the last few ticks, with −1 where unknown. `best` is Viterbi's.

    `readings` are the cursor's, by the name of their sensor, which is "" if there is only one. `jumps` are
    the places in `truth` that a kidnapping leads into.
    """

    beliefs: BeliefsFrame
    truth: Ints
    best: Ints
    readings: dict[str, str]
    remark: Message | None
    jumps: list[int]
    is_kidnapped: bool = False


def map_frame(run: Run, tick: int, phase: int) -> MapFrame:
    """`phase` is the particle filter's."""
    ticks, none = np.arange(max(0, tick - _TRAIL), tick) + 1, np.empty(0, np.intp)
    truth = none if (known := run.true_states(ticks)) is None else known
    seen = run.readings(tick) if tick and run.sequence.observations[tick - 1] is not None else {}
    readings = {run.model.owner_of(name): in_short(reading) for name, reading in seen.items()}
    beliefs, kidnappings = beliefs_frame(run, tick, phase), kidnapped_at(run)
    jumps = np.flatnonzero(np.isin(ticks, kidnappings)).tolist()
    if isinstance(beliefs, BeliefsFrame):
        best = run.trellis.best_path(tick if phase == RESAMPLE else max(0, tick - 1)).states[-_TRAIL:]
        restart = beliefs.remark if beliefs.restarted else None
        return MapFrame(beliefs, truth, best, readings, restart, jumps, bool((kidnappings <= tick).any()))
    remark = Message(
        "The model rules out the readings at t = {tick:,}, so the exact filter has no belief from then on. "
        "Particles that all weigh 0 start again, spread evenly. Sensors that may err would let it recover.",
        tick=run.trellis.possible_until(tick) + 1,
    )
    return MapFrame(_particles_alone(run, tick, truth), truth, none, readings, remark, jumps)


def _particles_alone(run: Run, tick: int, truth: Ints) -> BeliefsFrame:
    count = run.document.particles.count
    return BeliefsFrame(
        run.model.states,
        np.zeros(run.model.size),
        run.particles.at(tick).belief,
        Message("{count:,} particles", count=count),
        np.nan,
        truth[:0],
        int(truth[-1]) if len(truth) and truth[-1] >= 0 else None,
        run.document.grid,
        count,
    )


@dataclass(frozen=True, eq=False)
class DistanceFrame:
    """The total variation distance at each of the axis's ticks, as far as the cursor."""

    axis: Axis
    distances: Floats
    kidnapped_at: Ints


def distance_frame(run: Run, options: ViewOptions, span: Span) -> DistanceFrame:
    axis = time_axis(run, span, options.cursor.tick)
    ticks = axis.ticks[axis.ticks <= run.trellis.possible_until(options.cursor.tick)].tolist()
    for done, tick in enumerate(ticks):
        if tick not in run.distances:
            with as_step(done, len(ticks)):
                exact = np.exp(run.trellis.column(Quantity.FILTERED, tick))
                run.distances[tick] = float(total_variation(exact, run.particles.at(tick).belief))
    return DistanceFrame(axis, np.array([run.distances[tick] for tick in ticks]), kidnapped_at(run))
