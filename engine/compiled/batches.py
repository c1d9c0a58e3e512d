"""Many short sequences, swept end to end in runs that each fit in the processor's cache."""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise

import numpy as np

from ..base import Bools, Floats, Ints
from ..base.arrays import Joined
from ..model import Model
from ..model.inputs import Belief
from .llvm.semirings import BlockSemiring, MaxPlus, Scaled
from .passes import steps_at_once
from .speculation import side_by_side
from .sweeper import NO_TABLE, Sweeper, Swept, scaled_or_extended


def sweep_beliefs(
    model: Model, sequences: Joined, belief: Belief, table: Floats, log_likelihoods: Floats
) -> Bools:
    """Fills in the arrays. Gives which sequences it has left out, for being long or impossible."""
    sweeper_of = cache(partial(Sweeper.of, model))

    def sweep(run: Joined, ticks: slice, numbers: Ints, ring: type[BlockSemiring]) -> bool:
        sweeper, filtered = sweeper_of(ring), table[ticks] if belief == "filtered" else NO_TABLE
        swept = sweeper.sweep(None, sweeper.likelihoods(run.values), run.ends, filtered)
        if not _are_possible(run, swept):
            return False
        log_likelihoods[numbers] = swept.log_likelihoods
        if belief != "filtered":
            (sweeper.predict if belief == "predicted" else sweeper.smooth)(swept.steps, table[ticks])
        return True

    return _in_runs(sweeper_of(Scaled), sequences, lambda *run: scaled_or_extended(partial(sweep, *run)))


def sweep_paths(model: Model, sequences: Joined, paths: Ints, scores: Floats, tied: Bools) -> Bools:
    """Fills in Viterbi's arrays. Gives which sequences it has left out, for being long or impossible."""
    sweeper = Sweeper.of(model, MaxPlus)

    def sweep(run: Joined, ticks: slice, numbers: Ints) -> bool:
        swept = sweeper.sweep(None, sweeper.likelihoods(run.values), run.ends)
        if not _are_possible(run, swept):
            return False
        sweeper.trace_back(swept.steps, 0, paths[ticks], ties := np.empty(len(run.values), bool))
        scores[numbers] = swept.log_likelihoods
        tied[numbers] = ties.any() and np.logical_or.reduceat(ties, run.firsts)
        return True

    return _in_runs(sweeper, sequences, sweep)


def _are_possible(run: Joined, swept: Swept) -> bool:
    return len(swept.totals) == len(run.values) and swept.log_likelihoods.min() > -np.inf


def _in_runs(sweeper: Sweeper, sequences: Joined, sweep: Callable[[Joined, slice, Ints], bool]) -> Bools:
    """`sweep` is given a run, its ticks and its filled sequences, and says whether all are possible."""
    at_once, bounds, ticks = steps_at_once(sweeper), sequences.bounds, len(sequences.values)
    left_out = sequences.lengths > at_once
    threads = 2 if sweeper.is_worth_a_thread(ticks) else 1
    count = threads * math.ceil(ticks / at_once / threads)  # Equal runs, and as many for each thread.
    cuts = np.flatnonzero((np.diff(bounds[:-1] * count // ticks) > 0) | left_out[1:] | left_out[:-1]) + 1
    runs = [run for run in pairwise([0, *cuts.tolist(), len(sequences)]) if not left_out[run[0]]]

    def sweep_or_halve(number: int) -> None:
        waiting = [runs[number]]
        while waiting:
            first, stop = waiting.pop()
            run, middle = sequences.part(first, stop), (first + stop) // 2
            if not len(run.values) or sweep(run, slice(bounds[first], bounds[stop]), first + run.filled):
                continue
            if len(run) == 1:
                left_out[first] = True
            else:
                waiting += (first, middle), (middle, stop)

    side_by_side(len(runs), sweep_or_halve, shared=threads > 1)
    return left_out
