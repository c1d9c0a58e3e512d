"""The forward and backward passes over whole sequences, in chunks that fit in the processor's cache."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..algorithms.semiring import LOG
from ..base import Array, Bools, Floats, limits, log
from ..model import Model, Table
from .kernels import RATIO_HEADROOM, Steps
from .llvm.semirings import BlockSemiring, ExtendedRange
from .speculation import Guess, run_in_order, side_by_side
from .sweeper import NO_TABLE, Sweeper, scaled_or_extended

_KEPT_CELLS = 2**24
_CELLS_AT_ONCE = 2**18
_WEIGHTS_AT_ONCE = 2**27
_LEAST_STEPS_AT_ONCE = 32
_SHORT_CHUNKS_IN_A_FULL_ONE = 8
_AGREEING = 2e-13
_LONG_ENOUGH_TO_UNDERFLOW = 2000


class Chunk(NamedTuple):
    """The possible steps of a stretch of ticks."""

    ticks: slice
    steps: Steps


class Boundary(NamedTuple):
    """The predicted row at the start of a chunk, and the log of the total that it was predicted from."""

    row: Floats | None
    level: float = 0.0


def _agree(mine: Floats, theirs: Floats) -> bool:
    """Columns that agree in every entry's log go on agreeing, as no step can widen the gaps."""
    with np.errstate(invalid="ignore"):  # A state that neither can be in.
        return not (np.abs(mine - theirs) > _AGREEING).any()


def is_worth_keeping(cells: int) -> bool:
    return cells <= _KEPT_CELLS


def steps_at_once(sweeper: Sweeper) -> int:
    fitting = min(
        _CELLS_AT_ONCE * sweeper.variant.parts // sweeper.width, _WEIGHTS_AT_ONCE // sweeper.weights_a_step
    )
    return max(_LEAST_STEPS_AT_ONCE, fitting)


def _chunk_bounds(length: int, at_once: int) -> list[int]:
    """Two equal halves of equal chunks, around a short one: the chunk that speculation runs twice."""
    if length <= at_once:
        return [0, length]
    half = (length - 1 - at_once // _SHORT_CHUNKS_IN_A_FULL_ONE) // 2
    count = -(-half // at_once)
    first_half = [half * number // count for number in range(count + 1)]
    return first_half + [length - bound for bound in reversed(first_half)]


class ForwardSweep:
    """The forward pass, which runs when it is made, as far as is possible, and fills in `filtered`.

    `encoded` is one sequence, or several whose last ticks are marked in `ends`. If it is `reversible`, it
    keeps the chunks if they fit, and otherwise the column that each began with. If not, it keeps no columns.
    """

    def __init__(
        self,
        sweeper: Sweeper,
        encoded: Array,
        ends: Bools | None = None,
        *,
        reversible: bool,
        filtered: Floats = NO_TABLE,
    ) -> None:
        self.sweeper = sweeper
        self.encoded = encoded
        length, width = len(encoded), sweeper.width
        if ends is None:
            ends = np.zeros(length, bool)
            ends[-1] = True
        self.ends = ends
        self._bounds = _chunk_bounds(length, steps_at_once(sweeper))
        self.count = len(self._bounds) - 1
        self.is_shared = self.count > 1 and sweeper.is_worth_a_thread(length)  # Between two threads.
        self._kept: dict[int, Chunk] = {}
        self._checkpoints: dict[int, Boundary] = {}

        keeps = reversible and is_worth_keeping(length * width)
        limits.check_memory(8 * width * self.count * reversible)
        all_rows = sweeper.table(length + self.count if keeps else 0)
        log_scales, stops = [0.0] * self.count, [0] * self.count

        def run(number: int, predicted: Boundary) -> Boundary | None:
            rows = all_rows[self._bounds[number] + number :] if keeps else None
            chunk, log_scales[number], boundary = self._sweep(number, predicted, rows, filtered)
            stops[number] = chunk.ticks.stop
            if keeps:
                self._kept[number] = chunk
            elif reversible:
                self._checkpoints[number] = predicted
            return boundary

        self._run_in_order(run)
        short = (stop for stop, bound in zip(stops, self._bounds[1:], strict=True) if stop < bound)
        self.possible = next(short, length)
        # ln P(O) of all the sequences. For Viterbi it is that of the best path.
        self.log_likelihood = math.fsum(log_scales) if self.possible == length else -math.inf

    def chunk(self, number: int) -> Chunk:
        """One chunk, kept or swept again. The sequence must be possible, and this sweep reversible."""
        return self._kept[number] if self._kept else self._sweep(number, self._checkpoints[number])[0]

    def visit(self, visitor: Callable[[Chunk], None]) -> None:
        """Call `visitor` with each possible chunk, in any order. It may first get a wrong guess at one."""

        def run(number: int, predicted: Boundary) -> Boundary | None:
            chunk, _, boundary = self._sweep(number, predicted)
            if chunk.ticks.start < self.possible:
                visitor(chunk)
            return boundary

        if self._kept:
            count = bisect_left(self._bounds, self.possible)
            side_by_side(count, lambda number: visitor(self._kept[number]), shared=self.is_shared)
        else:
            self._run_in_order(run)

    def halfway(self) -> Floats:
        """The predicted belief where a second thread would start going back, which is a fair guess at γ."""
        rows = self.chunk((self.count - 1) // 2).steps.rows
        return np.exp(LOG.normalise(self.sweeper.variant.logs(rows[-1:], self.sweeper.states)[0])[0])

    def _run_in_order(self, run: Callable[[int, Boundary], Boundary | None]) -> None:
        sweeper = self.sweeper

        def agree(*boundaries: Any) -> bool:
            return _agree(*(sweeper.variant.ring.logs_of(row) - level for row, level in boundaries))

        guess = Guess(Boundary(sweeper.ones.table), agree) if self.is_shared and sweeper.mixes else None
        run_in_order(self.count, run, Boundary(None), guess)

    def _sweep(
        self, number: int, before: Boundary, rows: Floats | None = None, filtered: Floats = NO_TABLE
    ) -> tuple[Chunk, float, Boundary | None]:
        """One chunk, its share of the log-likelihood, and the next chunk's boundary, if any."""
        sweeper, start, stop = self.sweeper, self._bounds[number], self._bounds[number + 1]
        likelihoods, ends = sweeper.likelihoods(self.encoded, start, stop), self.ends[start:stop]
        steps, totals, ended, taken_out = sweeper.sweep(
            before.row, likelihoods, ends, filtered[start:stop], rows
        )
        chunk = Chunk(slice(start, start + len(totals)), steps)
        if chunk.ticks.stop < stop:
            return chunk, -math.inf, None
        level = 0.0 if ends[-1] else sweeper.levels(totals[-1:])[0]
        return (
            chunk,
            ended.sum() + taken_out + (level - before.level),
            Boundary(steps.rows[-1:].copy(), level),
        )


def forward_sweep(
    model: Model, encoded: Array, ends: Bools | None = None, *, reversible: bool, filtered: Floats = NO_TABLE
) -> ForwardSweep:
    """A ForwardSweep in scaled floats if they will do, and otherwise in extended range."""

    def sweep(ring: type[BlockSemiring]) -> ForwardSweep:
        return ForwardSweep(Sweeper.of(model, ring), encoded, ends, reversible=reversible, filtered=filtered)

    # In a left-to-right model, a state that is left behind falls for ever, so floats are not worth trying.
    is_long = len(encoded) > _LONG_ENOUGH_TO_UNDERFLOW * (1 if ends is None else np.count_nonzero(ends))
    if is_long and model.size > 1 and all(map(_never_goes_back, model.transitions.values())):
        return sweep(ExtendedRange)
    return scaled_or_extended(sweep)


def _never_goes_back(table: Table) -> bool:
    return not (table.values[-1, 0] or np.greater(*table.values.nonzero()).any())


def backward_sweep(forward: ForwardSweep, smoothed: Floats, *, counting: bool = False) -> Floats:
    """Fill in `smoothed`. If `counting`, give the expected uses of each lane of each slot."""
    sweeper, tallies = forward.sweeper, dict[int, Floats]()
    shape = len(sweeper.slots.sources) * counting, 1, 1, sweeper.variant.lanes
    # A chunk that was counted from a wrong guess is counted again, so each needs a tally of its own.
    guesses = forward.is_shared and is_worth_keeping(forward.count * math.prod(shape))

    def run(number: int, after: Floats) -> Floats:
        ticks, steps = forward.chunk(forward.count - 1 - number)
        tally = number if guesses else 0
        if number == tally:
            tallies[tally] = np.zeros(shape)
        sweeper.smooth(steps, smoothed[ticks], after, tallies[tally] if counting else None)
        return np.array(smoothed[ticks.start])

    guess = Guess(forward.halfway(), lambda *rows: _agree(*map(log, rows))) if guesses else None
    run_in_order(forward.count, run, NO_TABLE, guess)
    first, *others = (tallies[number][:, 0, 0] for number in sorted(tallies))
    return np.asarray(sum(others, first) / 2**RATIO_HEADROOM)
