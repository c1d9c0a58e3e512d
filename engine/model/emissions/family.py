"""What every emission family provides. No algorithm knows which family it has."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias

import msgspec
import numpy as np

from ...algorithms.semiring import Semiring
from ...base import Array, Bools, Floats, Ints, Message, Problem, Refusal
from ...base.names import FLOATS
from ...base.summary import Summarised
from ..estimate import Estimate, Rules
from ..table import Table

# A symbol's name, a number, a value for each feature or each sensor, or None when it is missing.
Observation: TypeAlias = str | float | tuple[Any, ...] | None

_BISECTIONS = 52


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, FLOATS) and math.isnan(value))


class UnreadableObservation(Refusal):
    """`sensor` names the table of the sensor whose reading is at fault."""

    def __init__(self, tick: int, cause: Message, sensor: str = "emission") -> None:
        super().__init__(Message("observation {tick}: {cause}", tick=tick, cause=cause))
        self.tick = tick
        self.cause = cause
        self.sensor = sensor


class EmissionSpec(msgspec.Struct, tag_field="family", forbid_unknown_fields=True, omit_defaults=True):
    """The `emission` object of a model file."""


class Average(NamedTuple):
    """How a parameter is re-estimated from its count, Σ `term`, and the time spent in its state, Σ γ."""

    formula: Message
    term: str = "γ × x"
    gives: Literal["itself", "root", "reciprocal"] = "itself"  # What the parameter is, of count / Σ γ.


class NamedArray(NamedTuple):
    """One parameter, such as the means. `columns` of the table hold a state's vector or matrix of it."""

    headings: tuple[str, ...]
    columns: Ints


@dataclass(frozen=True, repr=False)
class Emission(Summarised, ABC):
    """A family's parameters, as one table with a row for each state.

    Algorithms work on *encoded* observations: an array with one entry for each tick.
    """

    table: Table
    symbols: tuple[str, ...] = field(default=(), init=False, repr=False)  # Empty unless it emits symbols.
    # For each feature, what is done to data as it is read: see `transforms.py`. Empty if nothing is.
    transforms: tuple[str, ...] = field(default=(), init=False, repr=False)

    spec: ClassVar[type[EmissionSpec]]
    title: ClassVar[Message]  # As the window lists it.

    @property
    def is_density(self) -> bool:
        return False

    @property
    def has_fractions(self) -> bool:
        return False

    @classmethod
    @abstractmethod
    def from_spec(cls, spec: Any, states: Sequence[str]) -> Self: ...

    @classmethod
    @abstractmethod
    def default(cls, size: int, names: Sequence[str] = (), /) -> Self:
        """Valid parameters that tell `size` states apart. `names` are the features, or the symbols."""

    @classmethod
    def suited_to(cls, observations: Sequence[Any], size: int, features: Sequence[str] = ()) -> Self:
        """A default that has the features or symbols of `observations`."""
        return cls.default(size, features)

    @classmethod
    def could_emit(cls, observations: Sequence[Any]) -> bool:
        """False if `suited_to` should not be tried, as for symbols when every observation differs."""
        return True

    def spread_over(self, observations: Sequence[Observation]) -> Self:
        """With round starting values on the scale of the data, for the families that have a scale."""
        return self

    @abstractmethod
    def to_spec(self) -> EmissionSpec | None: ...

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]:
        """The headings of the table."""

    def heading_lines(self, column: int) -> tuple[str, ...]:
        """A column's heading in short lines: the parameter, then the features that it is about."""
        return (self.columns[column],)

    @property
    def named_arrays(self) -> dict[str, NamedArray]:
        """The parameters under the names that workbooks give them. A family with none is not exported."""
        return {}

    def renamed(self, names: Mapping[str, str]) -> Self:
        """With each symbol or feature that `names` lists under its new name."""
        return self

    def with_symbols(self, order: Sequence[int | None], symbols: tuple[str, ...]) -> Self:
        """With the old symbols in `order`, and named `symbols`. None adds one that is never emitted."""
        return self

    def with_features(self, order: Sequence[int | None], features: tuple[str, ...]) -> Self:
        """With the old features in `order`, and named `features`. None adds one."""
        raise Refusal(Message("only a Gaussian model has features to change"))

    def with_covariances(self, full: bool) -> Self:
        """With full covariances or with independent features, for the families that have that choice."""
        return self

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the numbers that make up one observation; none if observations are symbols."""
        return ()

    @property
    def sensors(self) -> dict[str, "Emission"]:
        """The emissions of one table each that make this one up, by the names of their tables."""
        return {"emission": self}

    def with_sensors(self, sensors: Mapping[str, "Emission"]) -> "Emission":
        """The same emission, with some of its `sensors` replaced."""
        return sensors.get("emission", self)

    def readings(self, observation: Observation) -> tuple[Observation, ...]:
        """What each of the `sensors` has read."""
        return (observation,)

    def split(self, encoded: Array) -> list[Array]:
        """What each of the `sensors` has read, as that sensor encodes it."""
        return [encoded]

    def only(self, is_wanted: Callable[["Emission"], bool]) -> tuple["Emission", Ints] | None:
        """The wanted `sensors` as one emission, with their columns in encoded observations, or None."""
        return (self, np.arange(len(self.features))) if is_wanted(self) else None

    @property
    def reading_names(self) -> tuple[str, ...]:
        """The names of the values in one observation: its features, or its sensors."""
        return self.features

    @property
    def outcomes(self) -> int:
        """How many observations there can be, a missing one included; 0 if there is no end to them."""
        return len(self.symbols) + bool(self.symbols)

    def every_outcome(self) -> Array:
        """All of the `outcomes`, encoded, with the missing one first."""
        return np.arange(-1, len(self.symbols))

    def numbered(self, encoded: Array) -> Ints:
        """Where each observation is in `every_outcome`, counted from −1."""
        return encoded

    @property
    def means(self) -> Floats:
        """The expected observation, states × features; for symbols, their probabilities."""
        return self.table.dense()

    @property
    def sds(self) -> Floats:
        """The standard deviation of an observation, states × features."""
        return np.empty((self.table.shape[0], 0))

    @property
    def is_independent_normal(self) -> bool:
        """Whether `means` and `sds` alone give the likelihoods, which can then be compiled."""
        return False

    @property
    def forms(self) -> dict[str, Self]:
        """This emission in each form of covariance that it can take, by name; none if there is no choice."""
        return {}

    @property
    def form(self) -> str | None:
        """The name of the one of its `forms` that it has."""
        return next((name for name, each in self.forms.items() if each is self), None)

    @property
    def layout(self) -> Hashable:
        """Equal for two emissions whose tables can be compared cell by cell."""
        return type(self), self.columns

    @property
    def alphabet(self) -> Hashable:
        """Equal for two emissions that encode observations alike."""
        return self.layout

    @abstractmethod
    def problems(self, states: Sequence[str], partial: bool) -> Iterator[Problem]: ...

    @abstractmethod
    def new_row(self) -> list[str]:
        """The parameters that a state starts with when it is added."""

    @abstractmethod
    def encode(self, observations: Sequence[Any] | Array) -> Array:
        """Raises UnreadableObservation at the first one that this emission could never produce."""

    @abstractmethod
    def decode(self, encoded: Array) -> tuple[Observation, ...]: ...

    @abstractmethod
    def columns_used(self, observation: Observation) -> Sequence[int]:
        """The columns of the table that the likelihood of `observation` depends on."""

    def formula(self, observation: Observation) -> Message | None:
        """How the likelihood follows from the columns used; None if it is simply read from the table."""
        return None

    @abstractmethod
    def log_likelihoods(self, encoded: Array) -> Floats:
        """ln P(observation | state), ticks × states; 0 where the observation is missing."""

    def likelihoods(self, encoded: Array, ring: Semiring) -> Array:
        """P(observation | state), ticks × states, as logs or as fractions."""
        return self.exact_likelihoods(encoded) if ring.is_exact else self.log_likelihoods(encoded)

    def exact_likelihoods(self, encoded: Array) -> Array:
        """P(observation | state) as fractions, for the families that have them."""
        raise Refusal(Message("these emissions have no exact fractions"))

    def with_transforms(self, transforms: Sequence[str]) -> Self:
        """The same parameters, for data that is transformed as it is read: a transform for each feature."""
        if set(transforms) - {"none"}:
            raise Refusal(Message("only Gaussian emissions can take differences or log returns"))
        return self

    def log_tails(self, values: Floats) -> tuple[Floats, Floats]:
        """ln P(feature ≤ value | state) and ln P(feature > value | state), as ticks × states × features.

        `values` are ticks × features, and need not be ones that could be observed.
        """
        raise Refusal(Message("these emissions have no distribution function"))

    def quantiles(self, beliefs: Floats, shares: Sequence[float]) -> Floats:
        """Shares × ticks × features: the least value that a feature is at or below with each probability.

        `beliefs` are ticks × states, so each distribution is a mixture, and is inverted by bisection.
        """
        wanted, weights = np.repeat(shares, len(beliefs))[:, None], np.tile(beliefs, (len(shares), 1))
        reach = self.sds.max(axis=0) / np.sqrt(np.minimum(wanted, 1 - wanted))  # By Chebyshev's inequality.
        low, high = self.means.min(axis=0) - reach, self.means.max(axis=0) + reach
        for _ in range(_BISECTIONS if len(beliefs) else 0):
            middle = (low + high) / 2
            is_above = np.einsum("ts,tsf->tf", weights, np.exp(self.log_tails(middle)[0])) >= wanted
            low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
        return np.reshape(
            high if self.is_density else np.floor(high), (len(shares), len(beliefs), high.shape[1])
        )

    @abstractmethod
    def sample(self, path: Ints, random: "np.random.Generator") -> Array:
        """Encoded observations, one from each state of `path`."""

    def resized(self, size: int) -> Self:
        """A default for `size` states that reads the same observations."""
        return self.default(size, self.features or self.columns)

    @abstractmethod
    def seen(self, encoded: Array) -> Bools:
        """Which ticks have an observation."""

    @abstractmethod
    def prepare(self, encoded: Array) -> Any:
        """What `reestimate` needs from the observations, worked out once for every iteration."""

    @abstractmethod
    def reestimate(self, prepared: Any, beliefs: Floats, rules: Rules) -> Estimate:
        """The M step: the table that fits the observations best when `beliefs` is γ, ticks × states."""

    @abstractmethod
    def counted(self, encoded: Array, row: int, column: int, learnt: Table) -> Floats:
        """What γ is multiplied by at each tick in the count for a cell of `learnt`; NaN if it is unused."""

    def average(self, column: int) -> Average | None:
        """How a column is re-estimated; None if it holds probabilities, which are normalised counts."""
        return None

    @abstractmethod
    def groups(self, encoded: Array, size: int, random: "np.random.Generator") -> Floats:
        """A random γ, ticks × states, that gives similar observations to one state. Learning starts here."""


def feature_names(table: str, sensor: Emission) -> tuple[str, ...]:
    """The names of a sensor's numbers, which tell them from those of the other sensors."""
    if not (owner := table.partition(".")[2]):
        return sensor.features
    return tuple(f"{owner} {feature}" if len(sensor.features) > 1 else owner for feature in sensor.features)
