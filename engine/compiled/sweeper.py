"""One recursion of one model, packed for the kernels, with the guard that keeps scaled floats right."""

import math
import sys
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from ..base import Bools, Floats, Ints
from ..model import Model
from ..model.inputs import Inputs
from ..model.sequence import with_actions
from . import kernels
from .kernels import Likelihoods, Slots, Steps
from .likelihoods import LikelihoodPacker, converted
from .llvm.scratch import scratch
from .llvm.semirings import BlockSemiring, ExtendedRange, MaxPlus, Scaled
from .packing import packed, variant_for

Result = TypeVar("Result")

# Scaled floats are trusted down to here. What underflows is below 2⁻¹⁰²², and stays negligible beside this
# even when multiplied by the largest column (2¹²⁸) and by the largest lift.
FLOOR = 2.0**-300
DEEPEST = -math.log(FLOOR)
_DEEPEST_FLOAT = -math.log(sys.float_info.min)
# If a column's total falls below this, a likelihood that underflowed may have mattered to γ.
_LEAST_TOTAL = 2.0**-200
_LARGEST_LIFT = kernels.LIFTED_TO - math.log2(_LEAST_TOTAL)
# What a compiled step costs, roughly.
_SECONDS_A_STEP = 4e-9
_SECONDS_A_WEIGHT = 4e-11
# A second thread takes a while to wake, so sweeps quicker than this do without one.
WORTH_A_THREAD = 0.0007
_MOST_REMEMBERED = 8
_MOST_CELLS_REMEMBERED = 2**19

NO_TABLE = np.empty(0)

_latest: dict[Hashable, "Sweeper"] = {}


class Underflow(Exception):
    """Scaled floats may have lost something that matters."""


def scaled_or_extended(work: Callable[[type[BlockSemiring]], Result]) -> Result:
    try:
        return work(Scaled)
    except Underflow:
        return work(ExtendedRange)


class PackedColumn(NamedTuple):
    """A table of one row, or of one for each action, with a shift and a depth as in Likelihoods."""

    table: Floats
    shift: float
    depth: float


class Swept(NamedTuple):
    """See kernels.sweep. `steps` and `totals` cover the possible steps."""

    steps: Steps
    totals: Floats
    log_likelihoods: Floats  # For each sequence that ended: ln P(O), or for Viterbi that of the best path.
    log_scale: float  # What has been taken out of the sequence that has not ended.


class Sweeper:
    @staticmethod
    def of(model: Model, ring: type[BlockSemiring]) -> "Sweeper":
        """A model's sweeper. The latest few are kept, since packing costs more than a short sweep."""
        key = id(model), ring  # A sweeper keeps its model alive, so the id stays that model's.
        if (sweeper := _latest.get(key)) is None:
            sweeper = Sweeper(model, ring)
            emitted = sum(sensor.table.values.size for sensor in model.emission.sensors.values())
            if sweeper.slots.weights.size + emitted <= _MOST_CELLS_REMEMBERED:
                if len(_latest) >= _MOST_REMEMBERED:
                    _latest.clear()
                _latest[key] = sweeper
        return sweeper

    def __init__(self, model: Model, ring: type[BlockSemiring], backward: bool = False) -> None:
        self.model, self.states = model, model.size
        self.transitions = list(model.transitions.values())
        self.variant = variant_for(self.transitions, ring)
        self.slots = packed(self.variant, self.transitions, backward)
        self.width, self.weights_a_step = (
            self.variant.blocks(self.states) * self.variant.parts * self.variant.lanes,
            self.slots.weights.size // len(self.transitions),
        )
        packer = LikelihoodPacker(self.variant, model.emission, backward)
        self.likelihoods, self._nothing_seen = packer.likelihoods, packer.nothing_seen
        openings = [
            Inputs(model, with_actions(np.zeros(1), action) if self.variant.acts else NO_TABLE)
            for action in range(len(self.transitions))
        ]
        self.end = self.column(openings[0].end)
        # A row for each action that a sequence may begin with.
        self.first = self.end if backward else self.column(np.array([each.first for each in openings]))

    def table(self, rows: int) -> Floats:
        return self.variant.table(rows, self.states)

    def is_worth_a_thread(self, steps: int) -> bool:
        return steps * (_SECONDS_A_STEP + _SECONDS_A_WEIGHT * self.weights_a_step) > WORTH_A_THREAD

    def column(self, logs: Floats) -> PackedColumn:
        """Pack one row of logs, or several, which are converted as one so that they share a shift."""
        variant, rows = self.variant, logs.size // self.states
        if rows > 1:
            beyond = variant.blocks(self.states) * variant.lanes - self.states
            variant, logs = (
                replace(variant, small=False),
                np.pad(logs, [(0, 0), (0, beyond)], constant_values=-np.inf),
            )
        table, shifts, depth = converted(variant, logs.reshape(1, -1))
        return PackedColumn(table.reshape(rows, -1, *table.shape[2:]), float(shifts[0]), depth)

    def sweep(
        self,
        predicted: Floats | None,
        likelihoods: Likelihoods,
        ends: Bools,
        filtered: Floats = NO_TABLE,
        rows: Floats | None = None,
    ) -> Swept:
        """Sweep on from a `predicted` row, or from the start. Raises Underflow if the answer is in doubt."""
        variant, length, sequences = self.variant, len(ends), np.count_nonzero(ends) + 1
        rows = self.table(length + 1) if rows is None else rows[: length + 1]
        opening = self.first.table[likelihoods.actions[0] if variant.acts else 0]
        rows[:1] = opening if predicted is None else predicted
        steps, totals = Steps(likelihoods, ends, rows, scratch(length)), scratch(length)
        stopped, log_scales = np.empty((sequences, variant.parts, 1)), np.zeros(sequences)
        given = self._rebased(self.slots), steps, self.first.table, self.end.table, variant.ring.log_unit
        written = totals, stopped, log_scales, None if variant.ring is MaxPlus else filtered.ravel()
        possible, ended, largest_lift = kernels.sweep(
            variant, self.slots, *given, self.states, *written, self.table(2), self.table(3)
        )
        if variant.ring is Scaled:
            has_plunged = possible < length or largest_lift > _LARGEST_LIFT or (stopped[:ended] < FLOOR).any()
            if has_plunged or not self._is_sound(likelihoods, rows, ends):
                raise Underflow
        found = log_scales[:ended] + variant.ring.logs_of(stopped[:ended])[:, 0]
        steps = Steps(likelihoods, ends, rows[: possible + 1], steps.lifts[:possible])
        return Swept(steps, totals[:possible], found + (self.first.shift + self.end.shift), log_scales[ended])

    def levels(self, totals: Floats) -> Floats:
        """The logs of a sweep's totals."""
        return self.variant.ring.plain().logs_of(totals[None])

    def smooth(
        self,
        steps: Steps,
        beliefs: Floats,
        after: Floats = NO_TABLE,
        counts: Floats | None = None,
        end: Floats | None = None,
    ) -> None:
        """Fill in `beliefs` with γ, going back from γ `after` the last step, unless a sequence ends there.

        The expected uses of each slot are added to any `counts`.
        """
        variant, slots, length = self.variant, self._slots_backward, len(steps.lifts)
        carried = np.zeros((1, variant.blocks(self.states), 1, variant.lanes))
        carried.flat[: len(after)] = after * 2 ** (kernels.RATIO_HEADROOM + kernels.JOINT_HEADROOM)
        counted = 0 if counts is None else length
        leaving, entering = self.table(counted), variant.plain.table(counted, self.states)
        given = self._rebased(slots), steps, self.end.table if end is None else end, self.states
        kernels.smooth(variant, slots, *given, carried, beliefs.ravel(), leaving, entering, self.table(2))
        if counts is not None:
            order = bounds = np.array([0, length])
            if variant.acts:
                actions = steps.likelihoods.actions[1:].astype(np.min_scalar_type(len(self.transitions)))
                order, bounds = actions.argsort(kind="stable"), np.append(0, np.bincount(actions).cumsum())
            rebases = steps.lifts if variant.ring is ExtendedRange else None
            factors = steps.rows, leaving, entering
            kernels.count_transitions(variant, self.slots, rebases, *factors, order, bounds, counts)

    def filter(self, steps: Steps, beliefs: Floats) -> None:
        """Fill in the filtered beliefs, each of which is γ for a sequence that ends there."""
        self.smooth(steps._replace(ends=np.ones(len(beliefs), bool)), beliefs, end=self.ones.table)

    def predict(self, steps: Steps, beliefs: Floats) -> None:
        """Fill in the predicted beliefs. Every step is lifted, to have its mantissas tidied."""
        self.filter(
            steps._replace(likelihoods=self._nothing_seen(len(beliefs)), lifts=np.ones(len(beliefs))), beliefs
        )

    def trace_back(self, steps: Steps, state: int, path: Ints, ties: Bools) -> int:
        """See kernels.trace_back."""
        return kernels.trace_back(
            self.variant, self.slots, steps, self.end.table, state, path, ties, self.table(2)
        )

    def _rebased(self, slots: Slots) -> Floats | None:
        is_extended = self.variant.ring is ExtendedRange
        return self.variant.plain.table(len(slots.sources), self.variant.lanes) if is_extended else None

    def _is_sound(self, likelihoods: Likelihoods, rows: Floats, ends: Bools) -> bool:
        """Whether each predicted value has its full precision: it is large, or nothing has underflowed."""
        if max(self.first.depth, self.end.depth) > _DEEPEST_FLOAT:
            return False
        if self.mixes:
            return True  # Every state receives at least that share of the total.
        padding = rows[0].size - self.states
        restarts = rows[1:][ends]
        expected = (len(ends) - len(restarts)) * padding + np.count_nonzero(restarts < FLOOR)
        if np.count_nonzero(rows[1:] < FLOOR) == expected:
            return True
        # Some states get little or nothing, so every 0 must be a true one.
        fall = self._weight_depth + likelihoods.depth
        if max(fall, self.first.depth) > DEEPEST:
            return False
        return bool(np.count_nonzero(rows < FLOOR * math.exp(fall)) == np.count_nonzero(rows == 0))

    @cached_property
    def _slots_backward(self) -> Slots:
        return packed(self.variant, self.transitions, backward=True)

    @cached_property
    def ones(self) -> PackedColumn:
        return self.column(np.zeros(self.states))

    @cached_property
    def mixes(self) -> bool:
        """Whether every state can follow every other, with a probability that floats can be trusted with."""
        return all(table.values.min() >= FLOOR for table in self.transitions)

    @cached_property
    def _weight_depth(self) -> float:
        return -math.log(min(table.entries[2].min(initial=1) for table in self.transitions))
