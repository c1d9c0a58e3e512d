"""A model and one sequence, as the arrays that the algorithms take."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from ..algorithms.forward import predict
from ..algorithms.semiring import LOG, Semiring, Transition
from ..base import Array, Ints, progress
from .model import Model
from .sequence import actions_in, encoded, observed
from .table import Table

Belief: TypeAlias = Literal["predicted", "filtered", "smoothed"]


class Inputs:
    """Only this class knows which table leads into which tick. Ticks count from 1.

    `encoded` are the ticks as `sequence.encoded` gives them, and `ring` is LOG or FRACTION.
    """

    repeats = 1  # How many such jobs are being done in a row, which decides whether to compile.

    def __init__(self, model: Model, encoded: Array, ring: Semiring = LOG) -> None:
        self.model = model
        self.encoded = encoded
        self.observed = observed(encoded)
        self.ring = ring
        self.length = len(encoded)

    @classmethod
    def of(cls, model: Model, observations: Any, ring: Semiring = LOG) -> Self:
        """From observations as a caller gives them. Raises RoundedRows if rounding would decide an answer."""
        values = encoded(model, observations)
        model.check_rounding(len(values))
        return cls(model, values, ring)

    def __reduce__(self) -> tuple[Any, ...]:
        """What has been worked out stays behind, as it may hold compiled code."""
        return type(self), (self.model, self.encoded, self.ring)

    @cached_property
    def initial(self) -> Array:
        """π."""
        table = self.model.initial
        return table.exact_row(0) if self.ring.is_exact else self.ring.of(table.row(0))

    @cached_property
    def first(self) -> Array:
        """P(x₁). A state at time 0 is summed out, even for Viterbi."""
        return predict(self.initial, self.transition(1), self.ring)

    @cached_property
    def end(self) -> Array:
        """The probability of stopping in each state; 1 for a model with no stop probabilities."""
        if (end := self.model.end) is None:
            return np.full(self.model.size, self.ring.one)
        return end.cells(states := np.arange(self.model.size), 0 * states, self.ring)

    def table_name(self, tick: int) -> str:
        """The name of the transition table that leads into `tick`. Past the end, the last one is taken."""
        if len(self._names) == 1:
            return self._names[0]
        actions = actions_in(self.encoded[min(tick, self.length) - 1 :][:1])
        return self._names[actions[0] if len(actions) else 0]

    def table_into(self, tick: int) -> Table | None:
        """The transition table that leads into `tick`; None if π already describes that tick."""
        return self.model.transitions[self.table_name(tick)] if tick > self.model.initial_time else None

    def transition(self, tick: int) -> Transition | None:
        """The same table, in the semiring."""
        return table.as_transition(self.ring) if (table := self.table_into(tick)) else None

    def transitions(self, start: int = 0, stop: int | None = None) -> list[Transition | None]:
        """Those that lead into the ticks after `start`, up to `stop`. Going through them reports progress."""
        actions = actions_in(self.encoded[start:stop]).tolist()
        tables = {
            action: self.model.transitions[self._names[action]].as_transition(self.ring)
            for action in set(actions)
        }
        later = map(tables.__getitem__, actions[1:])
        return progress.Reporting([self.transition(start + 1), *later][: len(actions)])

    def by_table(self, ticks: Ints) -> Iterator[tuple[Table, Ints]]:
        """Each transition table that leads into any of `ticks`, and the places in `ticks` where it does."""
        places = np.flatnonzero(ticks > self.model.initial_time)
        actions = actions_in(self.encoded[ticks[places] - 1])
        for action in np.flatnonzero(np.bincount(actions)).tolist():
            yield self.model.transitions[self._names[action]], places[actions == action]

    def leaks_into(self, tick: int) -> bool:
        """Whether mass is lost, or gained by rounding, in the rows that lead to `tick`."""
        tables = [self.model.initial] * (tick == 1) + [self.table_into(tick)]
        return not all(table.rows_sum_to_1 for table in tables if table)

    @cached_property
    def _names(self) -> list[str]:
        return list(self.model.transitions)

    def likelihoods(self, ticks: Ints) -> Array:
        """bⱼ(oₜ), with a row for each of `ticks`."""
        return self.model.emission.likelihoods(self.observed[ticks - 1], self.ring)

    def relative_likelihoods(self, ticks: Ints | None = None) -> tuple[Array, Array]:
        """Each tick's likelihoods over the largest of them, and those largest.

        An outlier's logs are so large that they would otherwise swallow whatever is added to them.
        """
        values = self.observed if ticks is None else self.observed[ticks - 1]
        return self.ring.max.normalise(self.model.emission.likelihoods(values, self.ring))
