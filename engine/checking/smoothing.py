"""The tables of γ and ξ, which join a student's own α and β."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from ..algorithms.semiring import LOG
from ..base import Floats, Message
from ..explain.backward import explain_smoothed
from ..explain.explainer import explain
from ..explain.explanation import Explanation
from ..explain.nodes import Node, NodeKind
from ..explain.view_options import ViewOptions
from ..model.answers import AnswerCell, Row
from ..runtime.trellis import Quantity
from ..stepping.run import Run
from .part import AnswerTable, Part, Slipped, Step, Work, tick_of
from .recursion import RecursionTable, on_paper, tick_headings, tick_row


class AlphaBeta(NamedTuple):
    """A student's α at one tick, and β at that tick and the next. At either end, the nearest stands in."""

    alpha: Floats
    beta: Floats
    next_beta: Floats


# The terms of γ or ξ, before they are divided by their sum.
Terms: TypeAlias = Callable[[AlphaBeta], Floats]

NO_BETA = Message("β is left out, so the later observations do not count")
_NOT_DIVIDED = Message("the products are not divided by their total")


@dataclass(frozen=True, eq=False)
class Posterior(Part):
    """A table in which each tick's values are products of α and β, over their total."""

    alpha: RecursionTable
    beta: RecursionTable

    @property
    def run(self) -> Run:
        return self.alpha.run

    @abstractmethod
    def _wrong_terms(self, tick: int) -> Iterator[tuple[Message, Terms]]: ...

    def _step(self, tick: int, cells: list[AnswerCell], terms: Terms) -> Step:
        """One tick's step. Books divide by the terms' sum or by P(O), which differ once a cell is rounded."""
        here, following = max(tick, 1), min(tick + 1, self.run.length)
        read = (self.alpha, here), (self.beta, here), (self.beta, following)
        needs = [cell for table, at in read for cell in table.cells_at(at)]
        products = partial(self._of_columns, terms)
        answer, total = LOG.normalise(products(np.concatenate([table.answer(at) for table, at in read])))
        ways: list[Work] = [lambda own: products(own) - total]
        if self.alpha.total:
            needs.append(self.alpha.total)
            ways.append(lambda own: _divided(products(own), total + own[-1] - self.run.trellis.likelihood))

        def slips() -> Iterator[Slipped]:
            yield _NOT_DIVIDED, products
            for slip, wrong in self._wrong_terms(tick):
                yield slip, partial(self._normalised, wrong)
                yield slip, partial(self._of_columns, wrong, divisor=total)

        return Step(cells, needs, answer, partial(self._normalised, terms), slips, ways, normalises=True)

    def _columns(self, own: Floats) -> AlphaBeta:
        return AlphaBeta(*own[: 3 * self.run.model.size].reshape(3, -1))

    def _of_columns(self, terms: Terms, own: Floats, divisor: float = 0) -> Floats:
        return terms(self._columns(own)) - divisor

    def _normalised(self, terms: Terms, own: Floats) -> Floats:
        return LOG.normalise(self._of_columns(terms, own))[0]


class Gamma(Posterior):
    def cells_at(self, tick: int) -> list[AnswerCell]:
        return [(Row("gamma", tick), state) for state in range(self.run.model.size)]

    def table(self) -> AnswerTable:
        rows = [tick_row(self.run, tick, self.cells_at(tick)) for tick in self.alpha.ticks]
        task = Message("Fill in γ, the belief in each state given all of the observations")
        return AnswerTable("γ", task, tick_headings(self.run), self.run.model.states, rows)

    def name(self, cell: AnswerCell) -> Message:
        place = Message("t = {tick}, state {state}", state=self.run.model.states[cell[1]], tick=tick_of(cell))
        return Message("{list}, {item}", list="γ", item=place)

    def arithmetic(self, cell: AnswerCell, options: ViewOptions) -> Explanation:
        node = Node(NodeKind.SMOOTHED, tick_of(cell), cell[1])
        options = replace(options, notation=self.alpha.notation)
        return explain(self.run, options, self.run.length, explain_smoothed, node)

    def steps(self) -> Iterator[Step]:
        def rounding_on_the_way(own: Floats, decimals: int) -> Floats:
            return LOG.normalise(on_paper(*self._columns(own)[:2], decimals))[0]

        for tick in self.alpha.ticks:
            step = self._step(tick, self.cells_at(tick), lambda own: own.alpha + own.beta)
            answer = self.run.trellis.column(Quantity.SMOOTHED, tick)
            yield replace(step, answer=answer, on_paper=rounding_on_the_way)

    def _wrong_terms(self, tick: int) -> Iterator[tuple[Message, Terms]]:
        yield NO_BETA, lambda own: own.alpha
        slip = Message("β is taken at t = {used}, in place of t = {tick}", used=tick + 1, tick=tick)
        yield slip, lambda own: own.alpha + own.next_beta
        [likelihoods] = self.run.trellis.likelihoods(np.array([tick]))
        slip = Message("the tick's observation is weighed again, though the forward value already has it")
        yield slip, lambda own: own.alpha + own.beta + likelihoods


def _divided(logs: Floats, divisor: float) -> Floats:
    """Divide in logs. If the student's P(O) is 0, the result is 0 and not NaN."""
    return logs - divisor if divisor > -np.inf else np.full_like(logs, -np.inf)
