"""The table of α, β or δ. Each step is redone from a student's own column, rightly and wrongly."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..algorithms.backward import backward_step
from ..algorithms.forward import predict, terminate
from ..algorithms.semiring import LOG, Semiring, Transition
from ..base import Floats, Message, log
from ..explain.backward import explain_agreement, explain_backward
from ..explain.explainer import Explainer, explain
from ..explain.explanation import Explanation
from ..explain.forward import explain_forward, explain_likelihood
from ..explain.nodes import Node, NodeKind
from ..explain.notation import Notation
from ..explain.view_options import ViewOptions
from ..explain.viterbi import explain_back_pointer, explain_best_score, explain_viterbi
from ..model.answers import TOTAL_COLUMN, AnswerCell, Row
from ..runtime.scaling import Scaling, coefficients, scaled_columns
from ..runtime.trellis import Quantity
from ..stepping.run import Run
from ..stepping.timelines import NORMALISE, OBSERVE, SCORE
from .part import PATH, AnswerRow, AnswerTable, Part, Slipped, Step, Text, tick_of
from .slips import NO_EMISSION, wrong_likelihoods, wrong_tables

_TOTAL_TICK = 0
_LONGEST_EVIDENCE = 16
_SCALINGS = {
    Quantity.ALPHA: (Scaling.NONE, Scaling.EACH, Scaling.FIRST),
    Quantity.DELTA: (Scaling.NONE, Scaling.FIRST, Scaling.EACH),
    Quantity.BETA: (Scaling.NONE, Scaling.COEFFICIENTS, Scaling.LATER_COEFFICIENTS, Scaling.EACH),
}
_NO_COEFFICIENT = Message("the coefficient cₜ is left out")
_STILL_SCALED = Message("the table's scaling is not undone to give a probability")


@dataclass(frozen=True, eq=False)
class RecursionStep:
    """Gives a column from the one worked before it, in logs. A slip is a step with one part replaced.

    The first step has a `first` column in place of a transition, and the total has a `closing` one.
    """

    transition: Transition | None
    likelihoods: Floats
    ring: Semiring
    is_backward: bool
    normalises: bool = False
    first: Floats | None = None
    closing: Floats | None = None
    scale: float = 0  # The log of what the result is multiplied by.

    def __call__(self, before: Floats, decimals: int | None = None) -> Floats:
        """With `decimals`, each result on the way is rounded, as on paper."""
        return self._worked(before, decimals) + self.scale

    def _worked(self, before: Floats, decimals: int | None) -> Floats:
        if self.closing is not None:
            return np.atleast_1d(terminate(before + self.likelihoods, self.closing, self.ring))
        if self.is_backward and self.first is None:
            column = backward_step(before, self.transition, self.likelihoods, self.ring)
        else:
            predicted = predict(before, self.transition, self.ring) if self.first is None else self.first
            column = predicted + self.likelihoods
            if decimals is not None:
                column = on_paper(predicted, self.likelihoods, decimals)
        return LOG.normalise(column)[0] if self.normalises else column


@dataclass(frozen=True, eq=False)
class RecursionTable(Part):
    """The table of α, β or δ. For an impossible sequence, it has only the possible ticks and no total.

    `used` is the student's scaling, if it differs from the notation's. `part` names the table in saved
    answers, and is empty if the exercise has only this table.
    """

    run: Run
    kind: NodeKind
    notation: Notation
    used: Scaling | None = None
    part: str = ""

    @property
    def quantity(self) -> Quantity:
        """What its cells hold before any scaling."""
        held = {NodeKind.BACKWARD: Quantity.BETA, NodeKind.VITERBI: Quantity.DELTA}
        return held.get(self.kind, Quantity.ALPHA)

    @property
    def is_belief(self) -> bool:
        return self.kind is NodeKind.FORWARD and self.notation.normalises

    @property
    def is_backward(self) -> bool:
        return self.kind is NodeKind.BACKWARD

    @property
    def scalings(self) -> tuple[Scaling, ...]:
        """The scaling that the notation asks for, followed by the others that books use."""
        asked = Scaling.EACH if self.is_belief else self.notation.scaling(self.kind)
        return tuple(dict.fromkeys((asked, *_SCALINGS[self.quantity])))

    @property
    def scaling(self) -> Scaling:
        return self.used or self.scalings[0]

    @property
    def letter(self) -> str:
        notation = self.notation
        return {Quantity.BETA: notation.beta, Quantity.DELTA: notation.delta}.get(
            self.quantity, notation.alpha
        )

    @property
    def meaning(self) -> Message:
        letter, scaling = self.letter, self.notation.scaling(self.kind)
        if scaling is Scaling.FIRST:
            return Message("{letter}, the best path's score from the normalised first belief", letter=letter)
        if scaling is Scaling.COEFFICIENTS:
            return Message("{letter}, with each tick's values scaled by cₜ", letter=letter)
        if self.is_belief:
            return Message("the belief in each state, given the observations so far")
        if self.is_backward:
            return Message("{letter}, the probability of the observations still to come", letter=letter)
        if self.kind is NodeKind.VITERBI:
            return Message("{letter}, the probability of the best path into each state", letter=letter)
        return Message("α, the probability of the state and the observations so far")

    @cached_property
    def ticks(self) -> range:
        return range(1, self.run.trellis.possible_until(self.run.length) + 1)

    @cached_property
    def size(self) -> int:
        return self.run.length * self.run.model.size

    @property
    def total(self) -> AnswerCell | None:
        """The cell for P(O) or P(best path), if any. Where β follows α, it is not asked for again."""
        has_none = self.is_belief or (self.part and self.is_backward) or self.run.trellis.impossible_at
        return None if has_none else (self._row(_TOTAL_TICK), TOTAL_COLUMN)

    @property
    def total_name(self) -> Message:
        return Message("P(best path)") if self.kind is NodeKind.VITERBI else Message("P(O)")

    @property
    def has_path(self) -> bool:
        return self.kind is NodeKind.VITERBI and self.total is not None

    def cells_at(self, tick: int) -> list[AnswerCell]:
        return [(self._row(tick), state) for state in range(self.run.model.size)]

    def table(self, ticks: range | None = None) -> AnswerTable:
        """The whole table or, if `ticks` are given, only their rows, without the path and the total."""
        has_path, total = self.has_path and not ticks, None if ticks else self.total
        rows = [tick_row(self.run, t, self.cells_at(t) + [(t, PATH)] * has_path) for t in ticks or self.ticks]
        headings: list[Text] = [*self.run.model.states, *[Message("best path")] * has_path]
        task, labels = Message("Fill in {meaning}", meaning=self.meaning), tick_headings(self.run)
        return AnswerTable(self.letter, task, labels, headings, rows, total and (self.total_name, total))

    def name(self, cell: AnswerCell) -> Message:
        tick, state = tick_of(cell), cell[1]
        if state == TOTAL_COLUMN:
            return self.total_name
        if state == PATH:
            return Message("t = {tick}, the path", tick=tick)
        place = Message("t = {tick}, state {state}", state=self.run.model.states[state], tick=tick)
        return Message("{list}, {item}", list=self.letter, item=place) if self.part else place

    def arithmetic(self, cell: AnswerCell, options: ViewOptions) -> Explanation:
        tick, state = tick_of(cell), cell[1]
        reach = tick if state >= 0 and not self.is_backward else self.run.length
        return explain(
            self.run, replace(options, notation=self.notation), reach, self._explained, tick, state
        )

    def answer(self, tick: int) -> Floats:
        """The right column at a tick. Tick 0 stands for the total, which is never scaled."""
        if tick != _TOTAL_TICK:
            return np.asarray(self._answers[tick - self.ticks.start])
        trellis, is_viterbi = self.run.trellis, self.kind is NodeKind.VITERBI
        return np.array([trellis.best_score(trellis.length) if is_viterbi else trellis.likelihood])

    def steps(self) -> Iterator[Step]:
        is_scaled_up = self.scaling in (Scaling.COEFFICIENTS, Scaling.LATER_COEFFICIENTS)
        is_density = self.run.model.emission.is_density
        for tick in self._working_order:
            work, before = self._right(tick), tick + 1 if self.is_backward else tick - 1
            yield Step(
                self.cells_at(tick),
                self.cells_at(before) if work.first is None else (),
                self.answer(tick),
                work,
                partial(self._slipped, tick),
                # Of those who normalise β, some begin with its last column and some leave that as it is.
                other_answer=work.first if self.is_backward and work.normalises else None,
                on_paper=work,
                normalises=work.normalises,
                may_exceed_1=is_scaled_up or (is_density and self.scaling is not Scaling.EACH),
            )
        if self.total:
            last, slips = self.cells_at(self._working_order[-1]), partial(self._slipped, _TOTAL_TICK)
            answer, work = self.answer(_TOTAL_TICK), self._right(_TOTAL_TICK)
            yield Step([self.total], last, answer, work, slips, may_exceed_1=is_density)

    def _row(self, tick: int) -> int | Row:
        return Row(self.part, tick) if self.part else tick

    @property
    def _working_order(self) -> range:
        return self.ticks[::-1] if self.is_backward else self.ticks

    @cached_property
    def _answers(self) -> Floats:
        return scaled_columns(self.run.trellis, self.quantity, np.array(self.ticks), self.scaling)

    def _explained(self, explainer: Explainer, tick: int, state: int) -> Explanation:
        length, node = self.run.length, Node(self.kind, tick, state)
        match self.kind:
            case NodeKind.VITERBI if state == PATH:
                return explain_back_pointer(explainer, tick)
            case NodeKind.VITERBI if state == TOTAL_COLUMN:
                return explain_best_score(explainer, length)
            case NodeKind.VITERBI:
                return explain_viterbi(explainer, node, SCORE)
            case NodeKind.BACKWARD if state == TOTAL_COLUMN:
                return explain_agreement(explainer, 1)
            case NodeKind.BACKWARD:
                return explain_backward(explainer, node)
        if state == TOTAL_COLUMN:
            return explain_likelihood(explainer, length)
        return explain_forward(explainer, node, NORMALISE if self.is_belief else OBSERVE)

    def _right(self, tick: int) -> RecursionStep:
        trellis, observed = self.run.trellis, self._observed_tick(tick)
        likelihoods = trellis.likelihoods(np.array([observed]))[0] if observed else self._nothing
        ring = LOG.max if self.kind is NodeKind.VITERBI else LOG
        step = RecursionStep(trellis.transition(observed or 0), likelihoods, ring, self.is_backward)
        first, closing = (trellis.end, trellis.first) if self.is_backward else (trellis.first, trellis.end)
        if tick == _TOTAL_TICK:
            step, last = replace(step, closing=closing), self.answer(self._working_order[-1])
            is_scaled = self.scaling is not Scaling.NONE
            return replace(step, scale=(self.answer(tick) - step(last)).item()) if is_scaled else step
        is_first = tick == (self.run.length if self.is_backward else 1)
        scaled_at = {Scaling.COEFFICIENTS: tick, Scaling.LATER_COEFFICIENTS: observed}.get(self.scaling)
        return replace(
            step,
            first=first if is_first else None,
            normalises=self.scaling is Scaling.EACH or (self.scaling is Scaling.FIRST and is_first),
            scale=coefficients(trellis, np.array([scaled_at])).item() if scaled_at else 0,
        )

    def _slipped(self, tick: int) -> Iterator[Slipped]:
        step, observed = self._right(tick), self._observed_tick(tick)
        if step.normalises:
            yield Message("the tick's values are not normalised"), replace(step, normalises=False)
        if step.scale:
            yield _STILL_SCALED if tick == _TOTAL_TICK else _NO_COEFFICIENT, replace(step, scale=0)
        if self.kind is NodeKind.VITERBI:
            yield Message("the terms are added up, where Viterbi keeps the largest"), replace(step, ring=LOG)
        else:
            slip = Message("only the largest term is kept, where all are added up")
            yield slip, replace(step, ring=LOG.max)
        yield NO_EMISSION, replace(step, likelihoods=self._nothing)
        for slip, table in wrong_tables(self.run, observed) if observed else ():
            transition = table.as_transition(LOG) if table else None
            if observed != 1:
                yield slip, replace(step, transition=transition)
            else:
                start = predict(self.run.trellis.initial, transition, LOG)
                yield slip, replace(step, first=start) if tick else replace(step, closing=start)
        for slip, likelihoods in wrong_likelihoods(self.run, observed) if observed else ():
            yield slip, replace(step, likelihoods=likelihoods)
        if not self.is_backward and not step.normalises:
            slip = Message("the tick's values are normalised, which in this table they should not be")
            yield slip, replace(step, normalises=True)

    @property
    def _nothing(self) -> Floats:
        return np.zeros(self.run.model.size)

    def _observed_tick(self, tick: int) -> int | None:
        """The tick whose observation the step at `tick` uses."""
        if self.is_backward:
            return tick + 1 if tick < self.run.length else None
        return tick or None


def tick_headings(run: Run) -> list[Text]:
    return ["t", run.evidence_heading]


def tick_row(run: Run, tick: int, cells: list[AnswerCell]) -> AnswerRow:
    seen = run.evidence(tick)
    name = f"t = {tick}" + f" · {seen}" * (len(seen) <= _LONGEST_EVIDENCE)
    return AnswerRow(name, [str(tick), seen], cells)


def on_paper(predicted: Floats, likelihoods: Floats, decimals: int) -> Floats:
    """Multiply as a student would, rounding each result, unless a tiny total would lose one of its terms."""

    def rounded(column: Floats) -> Floats:
        with np.errstate(over="ignore"):
            units = np.floor(np.exp(column) * 10.0**decimals + 0.5 + 1e-9)
        return np.where(np.isfinite(units), log(units / 10.0**decimals), column)

    exact, written = predicted + likelihoods, rounded(rounded(predicted) + likelihoods)
    loses_a_weight = (np.isinf(written) > np.isinf(exact)).any()
    has_two_digits = np.logaddexp.reduce(exact) >= (1 - decimals) * np.log(10)
    return exact if loses_a_weight and not has_two_digits else written
