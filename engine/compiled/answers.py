"""Beliefs, Viterbi's path and expected counts for long sequences, and stretches between checkpoints."""

import math
import operator
from functools import cache

import numpy as np

from ..algorithms.viterbi import ViterbiPath
from ..base import Array, Bools, Floats, Ints, limits
from ..base.arrays import Joined
from ..model import Model, Table
from ..model.inputs import Belief
from .kernels import Steps
from .likelihoods import converted
from .llvm.semirings import BlockSemiring, MaxPlus, Scaled
from .packing import unpacked
from .passes import ForwardSweep, backward_sweep, forward_sweep, is_worth_keeping
from .speculation import Guess, run_in_order
from .sweeper import DEEPEST, NO_TABLE, Sweeper, Underflow, scaled_or_extended


class SweptBeliefs:
    """The likelihood and the tables of beliefs, for a sequence that is not empty."""

    def __init__(self, model: Model, encoded: Array, *, smoothing: bool) -> None:
        # Filtering alone keeps no columns, so unless its table is huge, it is filled in on the way.
        fills, self._smoothing = not smoothing and is_worth_keeping(len(encoded) * model.size), smoothing
        self._on_the_way = np.empty((len(encoded), model.size)) if fills else NO_TABLE
        self._forward = forward_sweep(model, encoded, reversible=smoothing, filtered=self._on_the_way)
        self.log_likelihood = self._forward.log_likelihood
        self.impossible_at = self._forward.possible + 1 if self.log_likelihood == -math.inf else None

    def table(self, belief: Belief) -> Floats:
        forward, sweeper = self._forward, self._forward.sweeper
        if belief == "filtered" and len(self._on_the_way):
            return self._on_the_way[: forward.possible]
        limits.check_memory(8 * forward.possible * sweeper.states)
        table = np.empty((forward.possible, sweeper.states))
        if belief == "smoothed":
            backward_sweep(forward, table)
        elif belief == "predicted" or self._smoothing:
            fill = sweeper.predict if belief == "predicted" else sweeper.filter
            forward.visit(lambda chunk: fill(chunk.steps, table[chunk.ticks]))
        elif forward.possible:
            ForwardSweep(sweeper, forward.encoded[: forward.possible], reversible=False, filtered=table)
        return table


def best_path(model: Model, encoded: Array) -> ViterbiPath:
    """Viterbi's path through a sequence that is not empty."""
    sweeper, length = Sweeper.of(model, MaxPlus), len(encoded)
    forward = ForwardSweep(sweeper, encoded, reversible=True)
    path, ties = np.empty(length, np.intp), np.empty(length, bool)
    if forward.log_likelihood == -math.inf:
        return ViterbiPath(path[:0], -math.inf, False, forward.possible)

    def run(number: int, state: int) -> int:
        ticks, steps = forward.chunk(forward.count - 1 - number)
        return sweeper.trace_back(steps, state, path[ticks], ties[ticks])

    # Paths merge as they go back, so the first half can set out from its best last state.
    guess = Guess(int(forward.halfway().argmax()), operator.eq) if forward.is_shared else None
    run_in_order(forward.count, run, 0, guess)
    return ViterbiPath(path, forward.log_likelihood, bool(ties.any()), length)


def expected_transitions(model: Model, sequences: Joined, gamma: Floats) -> tuple[float, list[Table]] | None:
    """Fills in `gamma`, and gives the log-likelihood and each table's Σ ξ; None if P(O) is 0."""
    forward = forward_sweep(model, sequences.values, sequences.ends, reversible=True)
    if forward.log_likelihood == -math.inf:
        return None
    sweeper, uses = forward.sweeper, backward_sweep(forward, gamma, counting=True)
    tables = enumerate(sweeper.transitions)
    counts = [unpacked(sweeper.variant, sweeper.slots, uses, table, action) for action, table in tables]
    return forward.log_likelihood, counts


def log_likelihood(model: Model, sequences: Joined) -> float:
    return forward_sweep(model, sequences.values, sequences.ends, reversible=False).log_likelihood


class Stretches:
    """Runs one recursion on from a checkpoint. Logs go in and come out, so tiny values keep their digits."""

    def __init__(self, model: Model, maximises: bool, backward: bool) -> None:
        self._maximises = maximises
        self._sweeper = cache(lambda ring: Sweeper(model, ring, backward))

    def sweep(self, predicted: Floats, encoded: Array, steps: int) -> tuple[Floats, Floats]:
        """The columns before and after each of the first `steps` ticks, and the scale between each two."""
        if self._maximises:
            return self._sweep(MaxPlus, predicted, encoded, steps)
        return scaled_or_extended(lambda ring: self._sweep(ring, predicted, encoded, steps))

    def walk_back(self, predicted: Floats, encoded: Array, states: Ints, ties: Bools) -> None:
        """Fill in a best path from its last state, given the `predicted` columns of the ticks before it."""
        sweeper, length = self._sweeper(MaxPlus), len(predicted)
        rows, likelihoods = converted(sweeper.variant, predicted)[0], sweeper.likelihoods(encoded, 0, length)
        steps = Steps(likelihoods, np.zeros(length, bool), rows, np.empty(0))
        sweeper.trace_back(steps, int(states[-1]), states, ties[1:])

    def _sweep(
        self, ring: type[BlockSemiring], predicted: Floats, encoded: Array, most: int
    ) -> tuple[Floats, Floats]:
        sweeper = self._sweeper(ring)
        column, shift, depth = sweeper.column(predicted)
        if ring is Scaled and depth > DEEPEST:
            raise Underflow
        likelihoods = sweeper.likelihoods(encoded, 0, most)
        steps, totals, *_ = sweeper.sweep(column, likelihoods, np.zeros(most, bool))
        levels = np.append(-shift, sweeper.levels(totals))
        columns = sweeper.variant.logs(steps.rows, sweeper.states) - levels[:, None]
        columns[0] = predicted
        shifts = likelihoods.shifts[likelihoods.codes[: len(totals)] + 1]
        return columns, np.diff(levels) + (shifts - ring.log_unit * steps.lifts)
