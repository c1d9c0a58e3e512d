"""The tables of prediction: the states after the last observation, and what will be seen next."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice

import numpy as np

from ..algorithms.semiring import LOG
from ..base import Floats, Message
from ..base.messages import listed
from ..explain.chain import explain_observation_ahead, explain_state_ahead
from ..explain.explainer import explain
from ..explain.explanation import Explanation
from ..explain.nodes import Node, NodeKind
from ..explain.view_options import ViewOptions
from ..model import Document, Sequence
from ..model.answers import TOTAL_COLUMN, AnswerCell, Row
from ..runtime.scaling import Scaling
from ..stepping.run import Run
from .part import AnswerRow, AnswerTable, Part, Slipped, Step, item_of, tick_of
from .recursion import RecursionTable

_TICKS_AHEAD = 2
_MOST_SYMBOLS = 20


def prediction_parts(belief: RecursionTable) -> list[Part]:
    """The belief, the states ahead, and the next reading of each sensor that has only a few symbols.

    A model with actions takes each of them in turn.
    """
    model, sequence = belief.run.model, belief.run.sequence
    taken = (*(sequence.actions or (None,)), *islice(cycle(model.actions), _TICKS_AHEAD))
    longer = Sequence((*sequence, *[None] * _TICKS_AHEAD), actions=taken if model.actions else None)
    ahead = StatesAhead(Run(Document(model, (longer,))), belief.kind, belief.notation)
    sensors = (
        name for name, each in model.emission.sensors.items() if 0 < len(each.symbols) <= _MOST_SYMBOLS
    )
    return [belief, ahead, *(SymbolsAhead(ahead, name) for name in sensors)] if ahead.ticks else [belief]


class StatesAhead(RecursionTable):
    """The belief at the last few ticks of a run, at which nothing is seen."""

    @property
    def now(self) -> int:
        return self.run.length - _TICKS_AHEAD

    @cached_property
    def ticks(self) -> range:
        return range(self.now + 1, self.run.trellis.possible_until(self.run.length) + 1)

    @cached_property
    def size(self) -> int:
        return _TICKS_AHEAD * self.run.model.size

    @property
    def scalings(self) -> tuple[Scaling, ...]:
        return (Scaling.EACH,)

    def table(self, ticks: range | None = None) -> AnswerTable:
        task = Message("Predict the state, from the observations up to t = {tick}", tick=self.now)
        if self.run.model.actions:
            actions = listed(map(self.run.action, self.ticks))
            task = Message("{task}, if the next actions are {actions}", task=task, actions=actions)
        return super().table(ticks)._replace(title=Message("Prediction"), task=task)

    def arithmetic(self, cell: AnswerCell, options: ViewOptions) -> Explanation:
        node = Node(NodeKind.STATE_AHEAD, tick_of(cell), cell[1])
        return explain(self.run, options, self.run.length, explain_state_ahead, node, self.now)

    def _slipped(self, tick: int) -> Iterator[Slipped]:
        step, [last] = self._right(tick), self.run.trellis.likelihoods(np.array([self.now]))
        yield Message("the belief is not moved through A"), replace(step, transition=None)
        slip = Message(
            "the last observation is weighed again, though nothing is seen at t = {tick}", tick=tick
        )
        yield slip, replace(step, likelihoods=last)
        yield from super()._slipped(tick)


@dataclass(frozen=True, eq=False)
class SymbolsAhead(Part):
    """The probability of each of one sensor's symbols, at the first tick ahead."""

    states: StatesAhead
    sensor: str

    def table(self) -> AnswerTable:
        tick, owner = self._tick, self.states.run.model.owner_of(self.sensor)
        task = Message("Predict the observation at t = {tick}", tick=tick)
        if owner:
            task = Message("Predict the reading of “{name}” at t = {tick}", name=owner, tick=tick)
        row = AnswerRow(f"t = {tick}", [str(tick)], self._cells)
        return AnswerTable(owner or Message("seen"), task, ["t"], self._symbols, [row])

    def name(self, cell: AnswerCell) -> Message:
        return Message(
            "the chance of “{seen}” at t = {tick}", seen=self._symbols[item_of(cell)], tick=self._tick
        )

    def arithmetic(self, cell: AnswerCell, options: ViewOptions) -> Explanation:
        run, sensors = self.states.run, self.states.run.model.emission.sensors
        earlier = list(sensors.values())[: list(sensors).index(self.sensor)]
        index = sum(each.means.shape[1] for each in earlier) + item_of(cell)
        node = Node(NodeKind.OBSERVATION_AHEAD, self._tick, index)
        return explain(run, options, run.length, explain_observation_ahead, node, self.states.now)

    def steps(self) -> Iterator[Step]:
        states, size = self.states, self.states.run.model.size
        sensor = states.run.model.emission.sensors[self.sensor]
        likelihoods = sensor.likelihoods(np.arange(len(sensor.symbols)), LOG)

        def emitted(belief: Floats) -> Floats:
            return np.asarray(LOG.sum(belief[:size] + likelihoods))

        def slips() -> Iterator[Slipped]:
            yield Message("the belief is not moved through A"), lambda own: emitted(own[size:])
            slip = Message("only the likeliest state is taken, where every state counts")
            yield slip, lambda own: likelihoods[:, own[:size].argmax()]

        needs = states.cells_at(self._tick) + states.cells_at(states.now)
        yield Step(self._cells, needs, emitted(states.answer(self._tick)), emitted, slips, normalises=True)

    @property
    def _tick(self) -> int:
        return self.states.ticks[0]

    @property
    def _symbols(self) -> tuple[str, ...]:
        return self.states.run.model.emission.sensors[self.sensor].symbols

    @property
    def _cells(self) -> list[AnswerCell]:
        return [(Row(self.sensor, self._tick, item=at), TOTAL_COLUMN) for at in range(len(self._symbols))]
