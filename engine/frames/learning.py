"""One iteration of learning: its counts and tables, the likelihood curve, and the ticks behind a count."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base import Floats, Ints, Message
from ..base.names import abridged
from ..base.number_style import NumberStyle
from ..explain.explanation import Explanation
from ..explain.learning import LearntValue, explain_step
from ..explain.view_options import ViewOptions
from ..model import Model, Table
from ..runtime.diagnostics import Finding
from ..runtime.learning.counting import true_path
from ..runtime.learning.derivation import derive
from ..runtime.learning.matching import match_states
from ..runtime.learning.records import Iteration
from ..stepping.run import Run
from ..stepping.timelines import E_STEP
from ..stepping.training import LearntCell, TrainingHistory, TrainingOptions
from .axis import Shading, shading
from .captions import log_note

MOST_SHOWN = 100
_MOST_OF_A_KIND = 6
# Drawing γ takes an E step for each iteration shown, which must not hold up stepping.
_MOST_WORK_A_STEP = 10_000_000
_MOST_COLUMNS = 400
LETTERS = {"initial": "π", "transition": "A", "end": "end", "emission": "B"}


class TintedCells(NamedTuple):
    """Numbers with a row for each state, and how strongly to tint each, from 0 to 1."""

    numbers: Floats
    strengths: Floats


@dataclass(frozen=True, eq=False)
class LearntTable:
    """One table with a row for each state, so π stands on end.

    `changes` are from the M step just made. `locks` are the cells that are kept: those that the user has
    locked, and those that hold formulas.
    """

    part: str
    headings: list[tuple[str, ...]]
    counts: TintedCells | None
    values: TintedCells
    changes: Floats | None
    locks: list[tuple[int, int]]
    are_probabilities: bool

    def pick(self, state: int, column: int, is_count: bool) -> LearntCell:
        return LearntCell(self.part, *((0, state) if self.part == "initial" else (state, column)), is_count)


@dataclass(frozen=True, eq=False)
class TablesFrame:
    states: tuple[str, ...]
    blocks: list[LearntTable]
    counts_title: Message
    values_title: Message
    is_counting: bool  # the cursor is on the E step
    training: TrainingOptions
    pick: LearntCell | None
    style: NumberStyle
    notices: tuple[Message, ...]
    verdict: tuple[Finding, ...]


@dataclass(frozen=True, eq=False)
class LikelihoodCurveFrame:
    """`heights` run from 0 to 1 between `low` and `high`, at the iterations in `numbers`."""

    numbers: Ints
    heights: Floats
    low: float
    high: float
    now: int
    reading: Message
    ending: Message
    truth_height: float | None
    closeness: Message | None


@dataclass(frozen=True, eq=False)
class TermsFrame:
    """Along all the sequences end to end: the belief in each state or, with a `pick`, its count's terms."""

    title: Message
    states: tuple[str, ...]
    beliefs: Shading | None = None
    pick: LearntCell | None = None
    terms: Ints | None = None  # which of them each bar is
    heights: Floats | None = None  # from −1 to 1
    explained: int | None = None  # the bar that the explanation spells out


def tables_frame(history: TrainingHistory, options: ViewOptions, pick: LearntCell | None) -> TablesFrame:
    iteration = history.current(options.cursor)
    is_counting = options.cursor.phase == E_STEP and iteration.before is not None
    model = iteration.before if iteration.before and is_counting else iteration.model
    parts = [part for kind in LETTERS for part in list(model.tables_of(kind))[:_MOST_OF_A_KIND]]
    blocks = [_learnt_table(iteration, model, part, is_counting, history.training) for part in parts]
    if history.iterations[-1].from_labels:
        counts, values = Message("Count along the true states"), Message("Share out the counts")
    else:
        counts, values = Message("E step: expected counts"), Message("M step: new tables from the counts")
    if any(sensor.features for sensor in model.emission.sensors.values()):
        counts = Message("{title} (under B, sums of the data weighted by γ)", title=counts)
    if is_counting or not iteration.number:
        values = Message("The tables so far") if iteration.number > 1 else Message("The starting tables")
    if max(max(table.shape) for table in model.tables.values()) > MOST_SHOWN:
        values = Message("{title} (the first {count} rows and columns)", title=values, count=MOST_SHOWN)
    if len(parts) < len(model.tables):
        values = Message(
            "{title} (the first {count} actions and sensors)", title=values, count=_MOST_OF_A_KIND
        )
    if note := log_note(options.style):
        values = Message("{title} (for probabilities, {note})", title=values, note=note)
    return TablesFrame(
        model.states[:MOST_SHOWN],
        [block for block in blocks if block.headings],
        counts,
        values,
        is_counting,
        history.training,
        pick,
        options.style,
        iteration.notices,
        history.verdict_at(options.cursor),
    )


def likelihood_curve_frame(history: TrainingHistory, options: ViewOptions) -> LikelihoodCurveFrame:
    curve, shown, truth = history.log_likelihoods, history.finished(options.cursor), history.truth
    spread = np.linspace(0, history.length, min(history.length + 1, _MOST_COLUMNS)).round().astype(np.intp)
    numbers = np.union1d(spread, [shown.number])
    levels = np.append(curve[np.isfinite(curve)], [truth.log_likelihood] if truth else [])
    low, high = (float(levels.min()), float(levels.max())) if len(levels) else (0.0, 0.0)
    low = min(low, high - 0.01)
    reading = Message("{name} = {value}", name="ln P(O)", value=signed(f"{shown.log_likelihood:z,.4f}"))
    if shown.number and math.isfinite(gain := shown.log_likelihood - float(curve[shown.number - 1])):
        reading = Message("{reading} ({gain})", reading=reading, gain=signed(f"{gain:+.3g}"))
    return LikelihoodCurveFrame(
        numbers,
        np.maximum((curve[numbers] - low) / (high - low), 0),
        low,
        high,
        shown.number,
        reading,
        _ending(history),
        (truth.log_likelihood - low) / (high - low) if truth else None,
        _closeness(shown.model, truth.model) if truth else None,
    )


def terms_frame(
    run: Run, history: TrainingHistory, options: ViewOptions, pick: LearntCell | None
) -> TermsFrame:
    iteration = history.current(options.cursor)
    model = iteration.before or iteration.model
    if (value := _learnt_value(run, history, options, pick)) and len(terms := value.derivation.terms) > 1:
        shown = np.union1d(_spread(len(terms)), [value.explained_term])
        heights = terms[shown] / (np.abs(terms).max() or 1)
        bar = int(shown.searchsorted(value.explained_term))
        title = Message("What each tick adds: {name}", name=value.term_name)
        return TermsFrame(title, model.states, None, pick, shown, heights, bar)
    rows = _spread(len(history.data.joined))
    if history.iterations[-1].from_labels:
        known = true_path(model, history.data)[rows, None] == np.arange(model.size)
        return TermsFrame(Message("The true state at each tick"), model.states, shading(known.astype(float)))
    if len(history.data.joined) * (model.edges + 8 * model.size) > _MOST_WORK_A_STEP:
        return TermsFrame(Message("γ is not drawn for so much data"), model.states)
    beliefs = run.latest(
        "learning beliefs", iteration, lambda: shading(history.data.e_step(model).gamma[rows])
    )
    return TermsFrame(Message("γ: the belief at each tick"), model.states, beliefs)


def explain_learning(
    run: Run, options: ViewOptions, history: TrainingHistory, pick: LearntCell | None
) -> Explanation:
    value = _learnt_value(run, history, options, pick)
    return value.explanation(options) if value else explain_step(history, options)


def signed(number: str) -> str:
    return number.replace("-", "−").replace("inf", "∞")


def _learnt_value(
    run: Run, history: TrainingHistory, options: ViewOptions, pick: LearntCell | None
) -> LearntValue | None:
    iteration, data = history.current(options.cursor), history.data
    if pick is None or iteration.before is None:
        return None
    derivation = run.latest("derivation", (iteration, pick.cell), lambda: derive(iteration, data, *pick.cell))
    return LearntValue(iteration, data, pick, derivation)


def _spread(count: int) -> Ints:
    return np.arange(0, count, 1 + count // _MOST_COLUMNS)


def _learnt_table(
    iteration: Iteration, model: Model, part: str, is_counting: bool, training: TrainingOptions
) -> LearntTable:
    kind = model.kind_of(part)

    def corner(table: Table) -> Floats:
        cut = Table(table.values[:MOST_SHOWN, :MOST_SHOWN]).dense()
        return cut.T if kind == "initial" else cut

    values, counts, changes = corner(model.tables[part]), None, None
    are_probabilities = bool(model.summed_with(part))
    plain = np.full(values.shape, 0.15)
    if iteration.before:
        counted = corner(iteration.estimates[part].counts)
        counts = TintedCells(counted, counted / (counted.max(initial=0) or 1) if are_probabilities else plain)
        changes = None if is_counting else values - corner(iteration.before.tables[part])
    headings: list[tuple[str, ...]] = [()]
    if kind == "transition":
        headings = [(name,) for name in model.states[:MOST_SHOWN]]
    elif kind == "emission":
        headings = [model.emission.sensors[part].heading_lines(column) for column in range(values.shape[1])]
    tinted = TintedCells(values, values if are_probabilities else plain)
    locks = [lock[1:] for lock in training.locks if not isinstance(lock, str) and lock[0] == part]
    for rows, columns in model.tables[part].formulas.values():
        is_shown = np.maximum(rows, columns) < MOST_SHOWN
        locks += zip(rows[is_shown].tolist(), columns[is_shown].tolist(), strict=True)
    return LearntTable(part, headings, counts, tinted, changes, locks, are_probabilities)


def _ending(history: TrainingHistory) -> Message:
    last = history.iterations[-1]
    if last.from_labels:
        return Message("counted")
    if history.is_complete and last.converged:
        return Message("converged at {number:,}", number=last.number)
    return Message("not converged at {number:,}", number=last.number)


def _closeness(model: Model, truth: Model) -> Message:
    match = match_states(model, truth)
    largest: dict[str, float] = {}
    for part, gap in match.largest_differences.items():
        letter = LETTERS[model.kind_of(part)]
        largest[letter] = max(gap, largest.get(letter, 0))
    gaps = ", ".join(f"{letter}\u00a0{round(gap, 12):.2g}" for letter, gap in largest.items())
    swaps = [(model.states[i], truth.states[j]) for i, j in match.pairs if model.states[i] != truth.states[j]]
    closeness = Message("Largest gaps from the generating model: {gaps}", gaps=gaps)
    if not swaps:
        return closeness
    pairs = abridged((f"{ours} ↔ {theirs}" for ours, theirs in swaps), 6)
    return Message("{closeness}, matching {pairs}", closeness=closeness, pairs=pairs)
