"""The time axis that every view over ticks shares, and beliefs reduced to be drawn along it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..base import Array, Floats, Ints
from ..base.names import abridged
from ..explain.view_options import Span
from ..model import Observation
from ..model.sequence import unquoted
from ..stepping.run import Run

MOST_COLUMNS = 1000
MOST_ROWS = 256
FEW_STATES = 20
_MOST_HEADINGS = 80
_MOST_CELLS = 300_000
MOST_COLOURS = 8
_LEVELS = (np.arange(120)[::-1, None] + 0.5) / 120


@dataclass(frozen=True, eq=False)
class Axis:
    """`ticks` are those in view, or every `stride`-th of them.

    If they are few, each `is_headed` and has its `evidence`. Otherwise only the cursor's tick has.
    """

    span: Span
    ticks: Ints
    stride: int
    cursor: int
    is_headed: bool = False
    labels: tuple[str, ...] | None = None
    impossible_at: int | None = None
    evidence: dict[int, "Evidence"] = field(default_factory=dict)


class Evidence(NamedTuple):
    action: str
    readings: tuple[str, ...]


def time_axis(run: Run, span: Span, cursor: int, first: int = 1, last: int | None = None) -> Axis:
    """Ticks from `first` to `last` that are in view, and one more on each side for the edges to lead to."""
    low = max(first, math.floor(span.left))
    high = min(run.length if last is None else last, math.ceil(span.right))
    most = max(64, min(MOST_COLUMNS, _MOST_CELLS // run.model.size))
    stride = 1 + max(0, high - low) // most
    spacing = run.trellis.forward.spacing
    if stride > 2 and spacing > 1:
        stride = spacing * math.ceil(stride / spacing)  # Kept columns need no recomputing.
    if stride > 1:
        low = max(1, low - (low - 1) % stride)
    ticks = np.arange(low, high + 1, stride)
    is_headed = stride == 1 and len(ticks) <= _MOST_HEADINGS
    listed = (tick for tick in (ticks.tolist() if is_headed else [cursor]) if 1 <= tick <= run.length)
    evidence = {tick: Evidence(run.action(tick), _readings(run, tick)) for tick in listed}
    reached = run.trellis.possible_until(cursor)
    impossible_at = reached + 1 if reached < min(cursor, run.length) else None
    return Axis(span, ticks, stride, cursor, is_headed, run.sequence.labels, impossible_at, evidence)


def pooled(table: Array) -> Floats:
    """At most MOST_ROWS columns, each the largest of its neighbours, so that a lone peak still shows."""
    group = math.ceil(table.shape[1] / MOST_ROWS)
    return table if group == 1 else np.maximum.reduceat(table, np.arange(0, table.shape[1], group), axis=1)


def _readings(run: Run, tick: int) -> tuple[str, ...]:
    """What each sensor has read. A plain chain has no sensor."""
    sensors = run.model.emission.sensors
    return tuple(in_short(reading) for name, reading in run.readings(tick).items() if sensors[name].columns)


def in_short(observation: Observation, digits: int = 4) -> str:
    """With its numbers rounded, and only the first few of them.

    >>> in_short((0.123456, 12345.6, 1.2e30))
    '(0.1235, 12346, 1.2e+30)'
    """
    if isinstance(observation, tuple):
        return "(" + abridged(map(in_short, observation), 6) + ")"
    if not isinstance(observation, float):
        return unquoted(observation)
    is_shorter_whole = 10**digits - 1 < abs(observation) < 1e9
    return f"{observation:.0f}" if is_shorter_whole else f"{observation:.{digits}g}"


class Shading(NamedTuple):
    """With few states, `stack` names the state at each level and tick, or −1. With many, there is `heat`."""

    stack: Ints | None
    heat: Floats | None


def shading(beliefs: Floats) -> Shading:
    """From ticks × states. The first state is on top, as in the tables."""
    size = beliefs.shape[1]
    if size > MOST_COLOURS:
        return Shading(None, pooled(beliefs).T)
    stack = np.full((len(_LEVELS), len(beliefs)), size - 1, np.int8)
    for height in beliefs[:, ::-1].cumsum(axis=1).T:
        stack -= height < _LEVELS
    return Shading(stack.astype(np.intp), None)
