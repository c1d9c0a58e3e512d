"""Where one learnt value came from, tick by tick."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...algorithms.backward import smooth
from ...algorithms.baum_welch import xi
from ...algorithms.semiring import LOG
from ...base import Floats, Ints, Message, Refusal, progress
from ...base.summary import Summarised
from ...model.estimate import NEGLIGIBLE
from ...model.sequence import actions_in
from ..trellis import Quantity, Trellis
from .counting import true_path
from .records import Iteration
from .steps import TrainingData

_CELLS_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False, repr=False)
class Derivation(Summarised):
    """What `derive` gives: the sum behind one learnt value. Each array has an entry for each tick in the sum.

    Attributes:
        sequences: the sequence that each tick is in, counted from 0.
        ticks: counted from 1, or 0 for time 0. For a transition, it is the tick that is left.
        beliefs: γ of the row's state, or for "initial" of the column's.
        terms: ξ for a transition, and otherwise γ × the factor. They add up to `count`.
        factors: for an emission, 1 or 0 for a symbol, or x, (x − μ)² and so on; otherwise None.
        count: the expected count.
        pseudocount: what was added to it.
        total: the counts and pseudocounts of the row's unlocked cells or, for a mean or a spread, Σ γ.
        room: the probability that the row's locked cells leave for the others.
        value: what was learnt. A probability is room × (count + pseudocount) / total.
        formula: how `value` follows from the count and the total.
        note: why the formula was not followed, as for a locked value; otherwise None.
        trellises: the E step's forward and backward passes, by sequence; none if states were counted.
    """

    sequences: Ints
    ticks: Ints
    beliefs: Floats
    terms: Floats
    factors: Floats | None
    count: float
    pseudocount: float
    total: float
    room: float
    value: float
    formula: Message
    note: Message | None
    trellises: Mapping[int, Trellis]


class _Trace(NamedTuple):
    """One state through one sequence, from the time that `initial` describes."""

    ticks: Ints
    beliefs: Floats
    xi: Floats  # ξ from each tick but the last, into one other state


def derive(
    iteration: Iteration, sequences: Iterable[Any] | TrainingData, table: str, row: int, column: int
) -> Derivation:
    """Trace one learnt value back to the γ and ξ of each tick that it was counted from.

    Args:
        iteration: one that `iterate` gave, after number 0.
        sequences: the ones that it learnt from.
        table: its name in `Model.tables`, such as "transition" or "emission.camera".
        row: the state's index, from 0. For "initial" it is 0, and `column` gives the state.
        column: the index of the next state, the symbol or the parameter. For "end" it is 0.

    Returns:
        A `Derivation`.

    >>> import hmmlab
    >>> start = hmmlab.Model.poisson([0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]], rates=[2, 6])
    >>> data = [[1, 0, 9, 11]]
    >>> _, first = hmmlab.iterate(start, data, 1)
    >>> why = hmmlab.derive(first, data, "transition", 0, 1)
    >>> why.terms.round(2).tolist(), round(why.count / why.total, 3), round(why.value, 3)
    ([0.02, 0.98, 0.0], 0.507, 0.507)
    """
    before, part = iteration.before, table
    if before is None:
        raise Refusal(Message("iteration 0 was given, not learnt, so it has no derivation"))
    height, width = before.tables[part].shape if part in before.tables else (0, 0)
    if not (0 <= row < height and 0 <= column < width):
        raise Refusal(Message("{part} has no cell ({row}, {column})", part=part, row=row, column=column))
    data = sequences if isinstance(sequences, TrainingData) else TrainingData(before, sequences)
    estimate, rules = iteration.estimates[part], iteration.rules[part]
    kind = before.kind_of(part)
    state, target = (column if kind == "initial" else row), (column if kind == "transition" else None)
    used, trellises = np.flatnonzero(data.lengths), {}
    if iteration.from_labels:
        paths = np.split(true_path(before, data), data.firsts[1:])
        traces = [_labelled_trace(path, state, target) for path in paths]
    else:
        trellises = {index: Trellis(before, data.encoded[index]) for index in used.tolist()}
        traces = [_expected_trace(trellis, state, target) for trellis in trellises.values()]
    spans = {"initial": np.s_[:1], "transition": np.s_[:-1], "end": np.s_[-1:]}
    span = spans.get(kind, np.s_[int(traces[0].ticks[0] == 0) :])
    ticks = np.concatenate([trace.ticks[span] for trace in traces])
    owners = np.repeat(used, [len(trace.ticks[span]) for trace in traces])
    terms = beliefs = np.concatenate([trace.beliefs[span] for trace in traces])
    factors, average = None, None
    if kind == "transition":  # Only the ticks that this table leads out of count.
        is_its = actions_in(data.joined)[data.encoded.bounds[owners] + ticks] == list(
            before.transitions
        ).index(part)
        terms = np.where(is_its, np.concatenate([trace.xi for trace in traces]), np.nan)
    elif kind == "emission":
        sensor = before.emission.sensors[part]
        factors = sensor.counted(data.readings[part], row, column, estimate.table)
        terms, average = beliefs * factors, sensor.average(column)
    took_part = ~np.isnan(terms)
    room = 1.0 if estimate.rooms is None else float(estimate.rooms[row])
    return Derivation(
        owners[took_part],
        ticks[took_part],
        beliefs[took_part],
        terms[took_part],
        None if factors is None else factors[took_part],
        estimate.counts.value(row, column),
        0.0 if estimate.rooms is None else rules.pseudocount,
        float(np.broadcast_to(estimate.totals, estimate.table.shape)[row, column]),
        room,
        estimate.table.value(row, column),
        average.formula if average else _ratio_formula(rules.pseudocount, room),
        _note(iteration, part, row, column),
        trellises,
    )


def _labelled_trace(path: Ints, state: int, target: int | None) -> _Trace:
    beliefs, arrivals = (np.where(path < 0, np.nan, path == each) for each in (state, target))
    return _Trace(np.arange(1, len(path) + 1), beliefs, beliefs[:-1] * arrivals[1:])


def _expected_trace(trellis: Trellis, state: int, target: int | None) -> _Trace:
    """ξₜ(i, j) is γₜ₊₁(j) times the fraction of the predicted belief in j that comes from i."""
    length, start, size = trellis.length, trellis.model.initial_time, trellis.model.size
    beliefs, xis = np.zeros((2, length + 1))  # By tick, from time 0.
    for first in range(1, length + 1, at_once := 1 + _CELLS_AT_ONCE // size):
        progress.report(first, length)
        ticks = np.arange(first, min(first + at_once, length + 1))
        gamma = np.exp(trellis.columns(Quantity.SMOOTHED, ticks))
        beliefs[ticks] = gamma[:, state]
        for table, places in trellis.by_table(ticks) if target is not None else ():
            leaving, ways = ticks[places] - 1, table.as_transition(LOG).into(target or 0)
            alpha = trellis.columns(Quantity.FILTERED, np.maximum(leaving, 1))
            alpha[leaving == 0] = trellis.initial
            log_fractions = xi(alpha, ways, np.zeros(size), np.zeros(size), LOG)[:, ways.sources == state]
            xis[leaving] = np.exp(log_fractions).sum(axis=1) * gamma[places, target]
    if start == 0:
        beliefs[0] = np.exp(smooth(trellis.initial, trellis.backward.scaled(np.array([length]))[0], LOG))[
            state
        ]
    return _Trace(np.arange(start, length + 1), beliefs[start:], xis[start:-1])


def _ratio_formula(pseudocount: float, room: float) -> Message:
    ratio = Message("(count + ε) / total") if pseudocount else Message("count / total")
    return ratio if room == 1 else Message("{share} × what the locked cells leave", share=ratio)


def _note(iteration: Iteration, part: str, row: int, column: int) -> Message | None:
    estimate, rules = iteration.estimates[part], iteration.rules[part]
    if estimate.table.text(row, column) in estimate.table.formulas:
        return Message("This value is a formula, which learning keeps.")
    if rules.locked or (row, column) in rules.locked_cells:
        return Message("This value is locked.")
    if rules.is_stationary and part == "initial":
        return Message("π is not counted: it is the stationary distribution of A.")
    if rules.is_stationary and part == "transition":
        return Message(
            "This is not simply count / total: A must also fit the start, since π follows from it."
        )
    total = np.broadcast_to(estimate.totals, estimate.table.shape)[row, column]
    if total <= NEGLIGIBLE:
        return Message("Nothing was counted, so this value is kept as it was.")
    if estimate.rooms is not None:
        return None if estimate.rooms[row] else Message("The locked cells leave nothing to share out.")
    if estimate.adjusted is None or not estimate.adjusted[row, column]:
        return None
    if rules.shares_variance and row not in estimate.floored:
        return Message("The states share this spread, so it comes from the counts of them all.")
    if row in estimate.floored or not rules.locked_cells:
        return Message("The spread collapsed, so it is held at a floor.")
    return Message("This value is adjusted to fit best beside the locked ones.")
