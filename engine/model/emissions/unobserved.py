"""No emissions at all: a plain Markov chain, where time passes and nothing is seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from ...base import Array, Bools, Floats, Ints, Message, Problem
from ..estimate import Estimate, Rules
from ..table import Table
from .family import Emission, Observation, UnreadableObservation


@dataclass(frozen=True, repr=False)
class Tableless(Emission):
    """An emission whose own table has no columns, so that there is nothing in it to edit or to learn."""

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    def new_row(self) -> list[str]:
        return []

    def columns_used(self, observation: Observation) -> Sequence[int]:
        return []

    def prepare(self, encoded: Array) -> None:
        return None

    def reestimate(self, prepared: None, beliefs: Floats, rules: Rules) -> Estimate:
        return Estimate(self.table, self.table, self.table.dense(), np.zeros(self.table.shape[0], bool), 0)

    def counted(self, encoded: Array, row: int, column: int, learnt: Table) -> Floats:
        return np.full(len(encoded), np.nan)


@dataclass(frozen=True, repr=False)
class Unobserved(Tableless):
    """Every observation is missing."""

    title = Message("None: a Plain Markov Chain")
    has_fractions = True

    @classmethod
    def from_spec(cls, spec: None, states: Sequence[str]) -> Self:
        return cls.default(len(states))

    @classmethod
    def default(cls, size: int, names: Sequence[str] = (), /) -> Self:
        return cls(Table(np.zeros((size, 0))))

    def to_spec(self) -> None:
        return None

    def problems(self, states: Sequence[str], partial: bool) -> Iterator[Problem]:
        return iter(())

    def encode(self, observations: Sequence[Any] | Array) -> Array:
        for tick, value in enumerate(observations, 1):
            if value is not None:
                cause = Message('the model has no emissions, so "{value}" cannot be seen', value=value)
                raise UnreadableObservation(tick, cause)
        return np.zeros(len(observations), np.intp)

    def decode(self, encoded: Array) -> tuple[Observation, ...]:
        return (None,) * len(encoded)

    def log_likelihoods(self, encoded: Array) -> Floats:
        return np.zeros((len(encoded), self.table.shape[0]))

    def exact_likelihoods(self, encoded: Array) -> Array:
        return np.full((len(encoded), self.table.shape[0]), Fraction(1))

    def sample(self, path: Ints, random: "np.random.Generator") -> Array:
        return np.zeros(len(path), np.intp)

    def seen(self, encoded: Array) -> Bools:
        return np.zeros(len(encoded), bool)

    def groups(self, encoded: Array, size: int, random: "np.random.Generator") -> Floats:
        return np.full((len(encoded), size), 1 / size)
