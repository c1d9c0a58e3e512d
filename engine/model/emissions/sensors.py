"""Several sensors, each of any family, whose readings are independent given the state."""

import math
import operator
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import msgspec
import numpy as np

from ...base import Array, Bools, Floats, Ints, Limit, Message, Problem, Refusal
from ...base.messages import table_name
from ...base.names import as_name
from .. import checks
from ..table import Table
from .categorical import Categorical
from .family import Emission, EmissionSpec, Observation, UnreadableObservation, is_missing
from .gaussian import Gaussian
from .poisson import Poisson
from .unobserved import Tableless

# The families that have one table. An emission is of one of these, or has sensors that are.
FAMILIES: tuple[type[Emission], ...] = (Categorical, Gaussian, Poisson)
SENSORS = Limit(200, Message("sensors"))

_NAMED_SPECS = {
    family: msgspec.defstruct(
        f"{family.__name__}Sensor", [("name", str | int | float)], bases=(family.spec,), kw_only=True
    )
    for family in FAMILIES
}
if TYPE_CHECKING:
    SensorSpec: TypeAlias = Any
else:
    SensorSpec = reduce(operator.or_, _NAMED_SPECS.values())


class SensorsSpec(EmissionSpec, tag="sensors"):
    sensors: list[SensorSpec]


@dataclass(frozen=True, repr=False)
class Sensors(Tableless):
    """An observation is a tuple, with a reading for each sensor, and its likelihood is their product.

    Encoded observations are floats: the sensors' own, side by side.
    """

    names: tuple[str, ...] = ()
    parts: tuple[Emission, ...] = ()

    spec = SensorsSpec

    @classmethod
    def of(cls, sensors: Mapping[str, Emission]) -> Self:
        size = next((sensor.table.shape[0] for sensor in sensors.values()), 0)
        return cls(Table(np.zeros((size, 0))), tuple(sensors), tuple(sensors.values()))

    @classmethod
    def from_spec(cls, spec: SensorsSpec, states: Sequence[str]) -> Self:
        SENSORS.check(len(spec.sensors))
        names, parts = tuple(as_name(each.name) for each in spec.sensors), []
        for name, each in zip(names, spec.sensors, strict=True):
            family = next(family for family in FAMILIES if isinstance(each, family.spec))
            try:
                parts.append(family.from_spec(each, states))
            except Refusal as refusal:
                raise refusal.at(_called(name)) from None
        return cls(Table(np.zeros((len(states), 0))), names, tuple(parts))

    @classmethod
    def default(cls, size: int, names: Sequence[str] = (), /) -> Self:
        return cls.of(dict.fromkeys(names or ("first", "second"), Categorical.default(size)))

    def resized(self, size: int) -> Self:
        return self._with_parts([part.resized(size) for part in self.parts])

    def to_spec(self) -> SensorsSpec:
        return SensorsSpec(
            [
                _NAMED_SPECS[type(part)](
                    name=name, **msgspec.structs.asdict(part.to_spec() or EmissionSpec())
                )
                for name, part in zip(self.names, self.parts, strict=True)
            ]
        )

    @cached_property
    def sensors(self) -> dict[str, Emission]:
        return {table_name("emission", name): part for name, part in zip(self.names, self.parts, strict=True)}

    def with_sensors(self, sensors: Mapping[str, Emission]) -> Emission:
        return self._with_parts([sensors.get(name, part) for name, part in self.sensors.items()])

    @property
    def reading_names(self) -> tuple[str, ...]:
        return self.names

    def readings(self, observation: Observation) -> tuple[Observation, ...]:
        return tuple(self._readings(observation))

    def split(self, encoded: Array) -> list[Array]:
        return [
            encoded[:, at].astype(np.intp) if part.symbols else encoded[:, at : at + len(part.features)]
            for at, part in zip(self._first_columns, self.parts, strict=False)
        ]

    @property
    def is_density(self) -> bool:
        return any(part.is_density for part in self.parts)

    @property
    def has_fractions(self) -> bool:
        return all(part.has_fractions for part in self.parts)

    def only(self, is_wanted: Callable[[Emission], bool]) -> tuple[Emission, Ints] | None:
        if not (wanted := [number for number, part in enumerate(self.parts) if is_wanted(part)]):
            return None
        columns = np.concatenate([np.arange(*self._first_columns[number : number + 2]) for number in wanted])
        return self.of({self.names[number]: self.parts[number] for number in wanted}), columns

    @property
    def means(self) -> Floats:
        return np.hstack([part.means for part in self.parts])

    @property
    def sds(self) -> Floats:
        return np.hstack([part.sds for part in self.parts])

    @property
    def layout(self) -> Hashable:
        return self.names, tuple(part.layout for part in self.parts)

    @cached_property
    def alphabet(self) -> Hashable:
        return self.names, tuple(part.alphabet for part in self.parts)

    def problems(self, states: Sequence[str], partial: bool) -> Iterator[Problem]:
        SENSORS.check(len(self.names))
        yield from checks.name_problems("sensors", self.names)
        for name, part in zip(self.names, self.parts, strict=True):
            for problem in part.problems(states, partial):
                message = Message("{place}: {cause}", place=_called(name), cause=problem.message)
                yield replace(problem, message=message, part=table_name(problem.part, name))

    def encode(self, observations: Sequence[Any] | Array) -> Floats:
        encoded, unreadable = np.empty((len(observations), self._first_columns[-1])), []
        columns = zip(
            self._first_columns, self.names, self.parts, self._by_sensor(observations), strict=False
        )
        for at, name, part, readings in columns:
            try:
                encoded[:, at : at + _width(part)] = part.encode(readings).reshape(-1, _width(part))
            except UnreadableObservation as error:
                cause = Message("{place}: {cause}", place=_called(name), cause=error.cause)
                unreadable.append(UnreadableObservation(error.tick, cause, table_name("emission", name)))
        if unreadable:
            raise min(unreadable, key=lambda error: error.tick)
        return encoded

    def decode(self, encoded: Array) -> tuple[Observation, ...]:
        rows = zip(*(part.decode(own) for part, own in self._paired(encoded)), strict=True)
        return tuple(
            row if seen else None for row, seen in zip(rows, self.seen(encoded).tolist(), strict=True)
        )

    def log_likelihoods(self, encoded: Array) -> Floats:
        return reduce(np.add, (part.log_likelihoods(own) for part, own in self._paired(encoded)))

    def exact_likelihoods(self, encoded: Array) -> Array:
        return reduce(np.multiply, (part.exact_likelihoods(own) for part, own in self._paired(encoded)))

    def sample(self, path: Ints, random: "np.random.Generator") -> Floats:
        return np.column_stack([part.sample(path, random) for part in self.parts]).astype(float)

    def seen(self, encoded: Array) -> Bools:
        return reduce(np.logical_or, (part.seen(own) for part, own in self._paired(encoded)))

    def groups(self, encoded: Array, size: int, random: "np.random.Generator") -> Floats:
        """The groups that one sensor, picked at random, makes of its own readings."""
        part, own = self._paired(encoded)[random.integers(len(self.parts))]
        return part.groups(own, size, random)

    @cached_property
    def outcomes(self) -> int:
        return math.prod(part.outcomes for part in self.parts)

    def every_outcome(self) -> Array:
        return np.indices([part.outcomes for part in self.parts]).reshape(len(self.parts), -1).T - 1.0

    def numbered(self, encoded: Array) -> Ints:
        """The readings are the digits of one number."""
        counts = [part.outcomes for part in self.parts]
        place_values = self.outcomes / np.cumprod(counts)
        return np.asarray(encoded @ place_values + (place_values.sum() - 1), np.intp)

    @cached_property
    def _first_columns(self) -> list[int]:
        """Where each sensor's columns begin in the encoded observations, and where the last ones end."""
        return list(map(int, np.cumsum([0, *map(_width, self.parts)])))

    def _paired(self, encoded: Array) -> list[tuple[Emission, Array]]:
        return list(zip(self.parts, self.split(encoded), strict=True))

    def _with_parts(self, parts: Sequence[Emission]) -> Self:
        return self.of(dict(zip(self.names, parts, strict=True)))

    def _readings(self, observation: Any) -> Sequence[Any]:
        if isinstance(observation, list | tuple | np.ndarray) and (
            len(self.parts) > 1 or len(observation) == 1
        ):
            return list(observation)
        return [None] * len(self.parts) if is_missing(observation) else [observation]

    def _by_sensor(self, observations: Sequence[Any] | Array) -> Sequence[Any]:
        count = len(self.parts)
        if isinstance(observations, np.ndarray) and observations.shape[1:] == (count,):
            return list(observations.T)
        rows = list(map(self._readings, observations))
        if set(map(len, rows)) - {count}:
            tick, row = next((tick, row) for tick, row in enumerate(rows, 1) if len(row) != count)
            template = "it has {count} readings and needs {needed}, one for each sensor ({names})"
            raise UnreadableObservation(
                tick, Message(template, count=len(row), needed=count, names=", ".join(self.names))
            )
        return list(zip(*rows, strict=True)) or [()] * count


def _width(part: Emission) -> int:
    return len(part.features) or 1


def _called(name: str) -> Message:
    return Message('sensor "{name}"', name=name)
