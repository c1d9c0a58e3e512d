"""A hidden Markov model: its states and its tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from ..base import Bools, Floats, Message, Problem, Refusal, limits
from ..base.formula import evaluate
from ..base.messages import table_name
from ..base.names import names_or_numbers
from ..base.summary import Summarised
from ..base.typed_number import plain
from . import checks
from .emissions import Categorical, Emission, Gaussian, Poisson, Unobserved
from .labelled import (
    StateNames,
    aligned,
    given_parameters,
    given_row,
    given_sensors,
    given_table,
    given_transitions,
    labels,
    named_and_ordered,
)
from .table import Entry, Table, normalised_rows

RowRule: TypeAlias = Literal["normalise", "as-typed"]

# A row that misses 1 by less than this was rounded by a computer, and is never asked about.
_NOTICEABLE_MISS = 1e-4


class RoundedRows(Refusal):
    """A row does not quite sum to 1, and the job is so long that this would decide its answer."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message)
        self.problem = problem

    def __str__(self) -> str:
        return f'{self.message}. Make or load the model with rows="normalise" or rows="as-typed"'

    def at(self, place: object) -> "RoundedRows":
        return RoundedRows(replace(self.problem, message=super().at(place).message))


@dataclass(frozen=True)
class ModelParts:
    """A model's parts, which may be half typed. See Model for what they mean."""

    states: tuple[str, ...]
    initial: Table
    transition: Table | Mapping[str, Table]
    emission: Emission
    initial_time: int = 1
    end: Table | None = None
    partial: bool = False
    rows_as_typed: bool = False
    parameters: Mapping[str, float | str] = field(default_factory=dict)
    # A field, because equal models must number their actions alike, and mappings compare in any order.
    actions: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        """Works the formulas out, so that every table always holds the values that the parameters give."""
        vars(self)["actions"] = () if isinstance(self.transition, Table) else tuple(self.transition)
        if with_formulas := {
            name: table for name, table in self.tables.items() if table.spelt and table.formulas
        }:
            values = self.parameter_values
            worked_out = {name: table.with_parameters(values) for name, table in with_formulas.items()}
            vars(self).update(self._parts_holding(worked_out))
            del vars(self)["tables"], vars(self)["transitions"]

    @property
    def size(self) -> int:
        return len(self.states)

    @cached_property
    def transitions(self) -> Mapping[str, Table]:
        """The transition tables by their names, in the order of the actions."""
        if isinstance(self.transition, Table):
            return {"transition": self.transition}
        return {table_name("transition", action): table for action, table in self.transition.items()}

    @property
    def only_transition(self) -> Table:
        """For work that needs one table to lead into every tick. A model with actions is refused."""
        if isinstance(self.transition, Table):
            return self.transition
        raise Refusal(Message("this needs one transition table, and the model has one for each action"))

    @property
    def is_sparse(self) -> bool:
        return all(table.is_sparse for table in self.transitions.values())

    @cached_property
    def edges(self) -> int:
        """How many transitions are not 0, in the table that has most."""
        return max(table.count for table in self.transitions.values())

    @cached_property
    def tables(self) -> Mapping[str, Table]:
        """Every table by its name: its key in the model file, then a dot and its action or sensor, if any.

        `initial` is one row, and `end` one column.
        """
        stopping = {} if self.end is None else {"end": self.end}
        emitting = {name: sensor.table for name, sensor in self.emission.sensors.items()}
        return {"initial": self.initial, **self.transitions, **stopping, **emitting}

    @staticmethod
    def kind_of(name: str) -> str:
        """What one of `tables` holds: "initial", "transition", "end" or "emission"."""
        return name.partition(".")[0]

    @staticmethod
    def owner_of(name: str) -> str:
        """The action or the sensor that one of `tables` belongs to, or ""."""
        return name.partition(".")[2]

    def tables_of(self, kind: str) -> dict[str, Table]:
        """Those of `tables` that are of one kind."""
        return {name: table for name, table in self.tables.items() if self.kind_of(name) == kind}

    def with_tables(self, tables: Mapping[str, Table]) -> Self:
        """The same model, with some of its tables replaced."""
        return replace(self, **self._parts_holding(tables))

    def _parts_holding(self, tables: Mapping[str, Table]) -> dict[str, Any]:
        parts: dict[str, Any] = {name: tables[name] for name in ("initial", "end") if name in tables}
        moves = [tables.get(name, table) for name, table in self.transitions.items()]
        is_one = isinstance(self.transition, Table)
        parts["transition"] = moves[0] if is_one else dict(zip(self.actions, moves, strict=True))
        sensors = {
            name: replace(sensor, table=tables[name])
            for name, sensor in self.emission.sensors.items()
            if tables.get(name, sensor.table) is not sensor.table
        }
        return parts | {"emission": self.emission.with_sensors(sensors) if sensors else self.emission}

    @property
    def has_formulas(self) -> bool:
        return any(table.formulas for table in self.tables.values())

    @property
    def parameter_values(self) -> dict[str, Fraction]:
        """Each parameter that has a value, exactly."""
        values = {}
        for name, written in self.parameters.items():
            with suppress(Refusal):
                values[name] = evaluate(str(written))
        return values

    def with_parameters(self, values: Mapping[str, Entry]) -> Self:
        """The same model, with other values for some of its parameters.

        >>> model = Model.of(["p", "1-p"], [[1, 0], [0, 1]], parameters={"p": 0.5})
        >>> model.with_parameters({"p": 0.1}).initial.row(0)
        array([0.1, 0.9])
        """
        spelt = {plain(name): name for name in self.parameters}  # As in a formula, ϵ is ε.
        values = {spelt.get(plain(name), name): value for name, value in values.items()}
        if unknown := [name for name in values if name not in self.parameters]:
            template = '"{name}" is not a parameter; the parameters are: {names}'
            raise Refusal(Message(template, name=unknown[0], names=", ".join(self.parameters) or "–"))
        return replace(self, parameters={**self.parameters, **given_parameters(values)})

    def without_formulas(self) -> Self:
        """The same model, with a plain number in place of each formula, and so with no parameters."""
        numbers = {name: table.without_formulas() for name, table in self.tables.items() if table.formulas}
        return replace(self, **self._parts_holding(numbers), parameters={})

    def headings(self, name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The names of a table's rows and of its columns. A lone row or column is called ""."""
        if self.kind_of(name) == "emission":
            return self.states, self.emission.sensors[name].columns
        return ("",) if name == "initial" else self.states, ("",) if name == "end" else self.states

    def summed_with(self, name: str) -> tuple[str, ...]:
        """The tables whose rows, side by side with this one's, sum to 1; none if it is no distribution."""
        if self.kind_of(name) == "emission":
            return (name,) if self.emission.sensors[name].symbols else ()
        if self.end is None or name == "initial":
            return (name,)
        return (next(iter(self.transitions), name) if name == "end" else name), "end"

    @cached_property
    def distributions(self) -> list[tuple[str, ...]]:
        """Each set of tables whose rows sum to 1."""
        return list(dict.fromkeys(filter(None, map(self.summed_with, self.tables))))

    def row_sums(self, name: str) -> Floats:
        """What each row of a table of probabilities sums to, with its stop probability if it has one."""
        tables = self.tables
        return np.asarray(sum(tables[each].sums for each in self.summed_with(name)))

    def normalised(self, name: str, rows: Sequence[int]) -> Self:
        """The same model, with some rows of one table divided by their sums.

        Stop probabilities that several actions share stay as they are.
        """
        names, tables = self.summed_with(name), self.tables
        shared = self.end if self.actions and "end" in names else None
        scaled = normalised_rows([tables[each] for each in names[: 1 if shared else 2]], rows, shared)
        return self.with_tables(dict(zip(names, scaled, strict=False)))

    def reordered(self, order: Sequence[int | None], states: tuple[str, ...]) -> "ModelParts":
        """The same model with the old states in `order`, and named `states`. None adds one, of zeros."""
        tables = {}
        for name, table in self.tables.items():
            table = table if name == "initial" else table.with_rows(order)
            tables[name] = table if self.kind_of(name) in ("end", "emission") else table.with_columns(order)
        return replace(self.unchecked().with_tables(tables), states=states)

    def with_row_rule(self, rows: RowRule | None) -> Self:
        """The same model, with its rounded rows normalised, or marked to be used as typed.

        The rows of a partial model are excerpts, and are left as they are.
        """
        if rows not in (None, "normalise", "as-typed"):
            raise Refusal(Message('rows is "{value}", not "normalise" or "as-typed"', value=rows))
        if rows is None or self.partial or any(self._shape_problems()):
            return self
        model = self.unchecked()
        for name, *_ in self.distributions if rows == "normalise" else ():
            model = model.normalised(name, np.flatnonzero(abs(self.row_sums(name) - 1) > 1e-12).tolist())
        return replace(self.with_tables(model.tables), rows_as_typed=rows == "as-typed")

    def check_rounding(
        self, ticks: int, sequences: int = 1, counts: Callable[[str], Bools | bool] = lambda _: True
    ) -> None:
        """Raise RoundedRows if a row's miss of 1, times how often it may be used, is more than 1.

        π is used once for each sequence. `counts` says which rows of a table to look at.
        """
        for name, miss in self._largest_misses:
            uses = sequences if name == "initial" else ticks
            if miss * uses > 1 + 1e-9:
                sums = self.row_sums(name)
                misses = abs(sums - 1) * counts(name)
                if misses[row := int(misses.argmax())] > max(_NOTICEABLE_MISS, 1 / uses) * (1 + 1e-9):
                    message = Message(
                        "{place} sums to {sum:.8g}; over {ticks:,} ticks, that rounding decides the answer",
                        place=checks.place(name, self.headings(name)[0][row]),
                        sum=sums[row],
                        ticks=ticks,
                    )
                    raise RoundedRows(Problem(message, name, row))

    @cached_property
    def _largest_misses(self) -> list[tuple[str, float]]:
        if self.partial or self.rows_as_typed:
            return []
        return [(name, float(abs(self.row_sums(name) - 1).max())) for name, *_ in self.distributions]

    def problems(self) -> Iterator[Problem]:
        if "_checked" in vars(self):
            return
        states = self.states
        limits.check_states(self.size, is_sparse=self.is_sparse)
        yield from checks.name_problems("states", states)
        if not isinstance(self.transition, Table):
            limits.ACTIONS.check(len(self.actions))
            yield from checks.name_problems("actions", self.actions)
        yield from checks.parameter_problems(self.parameters)
        if self.initial_time not in (0, 1):
            yield Problem(
                Message("initial_time is {time}, not 0 or 1", time=self.initial_time), "initial_time"
            )
        if misshapen := list(self._shape_problems()):
            yield from misshapen
            return
        unchecked = dict(self.tables)  # Every action shares `end`.
        for names in self.distributions:
            for name in filter(unchecked.__contains__, names):
                yield from checks.cell_problems(name, unchecked.pop(name), *self.headings(name))
            first = names[0]
            yield from checks.sum_problems(first, self.row_sums(first), self.headings(first)[0], self.partial)
        yield from self.emission.problems(states, self.partial)

    def checked(self) -> "Model":
        """These parts as a Model. It is made once, so an edit that keeps them checks no table again."""
        return self._checked

    def unchecked(self) -> "ModelParts":
        parts = ModelParts(**self._parts())
        if isinstance(self, Model):
            vars(parts)["_checked"] = self
        return parts

    @cached_property
    def _checked(self) -> "Model":
        return Model(**self._parts())

    def _parts(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self) if part.init}

    def _shape_problems(self) -> Iterator[Problem]:
        for name, table in self.tables.items():
            yield from checks.shape_problems(name, table, *map(len, self.headings(name)))


@dataclass(frozen=True, repr=False)
class Model(Summarised, ModelParts):
    """A hidden Markov model. It is frozen, and valid by construction.

    Make one with `Model.categorical`, `Model.gaussian`, `Model.poisson` or `Model.of`.

    Args:
        states: the names of the N states.
        initial: π, as a 1 × N table.
        transition: A, as an N × N table, from the row's state to the column's; or a table for each action.
        emission: the family of the observations, with its table B; or several sensors, each with its own.
        initial_time: the time that π describes: 1, or 0 if one move comes before the first observation.
        end: the probability of stopping after each state, as an N × 1 table; None if it cannot stop.
        partial: whether rows may sum to less than 1, as those of an excerpt do.
        rows_as_typed: whether rounded rows such as 0.33, 0.33, 0.33 are used as they are in long jobs too.
        parameters: the value of each name that the formulas in cells use.

    >>> Model.of([1, 0], [["1/3", "2/3"], [0.5, 0.5]]).transition.exact(0, 1)
    Fraction(2, 3)
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if problem := next(self.problems(), None):
            raise Refusal(problem.message)

    @staticmethod
    def of(
        initial: Any,
        transition: Any,
        emission: Emission | Mapping[str, Any] | None = None,
        *,
        states: Iterable[object] | None = None,
        initial_time: int = 1,
        end: Any = None,
        partial: bool = False,
        rows: RowRule | None = None,
        parameters: Mapping[str, Entry] | None = None,
    ) -> "Model":
        """Make a plain Markov chain, a model with several sensors, or one with the emission of another.

        A table may be nested lists, an array, a data frame or a dictionary. Labels and keys are matched to
        the states by name. A cell may be a number, a Fraction, or text such as "1/3" or "1-ε".

        Args:
            initial: N probabilities.
            transition: N × N probabilities, from row to column. It may be a SciPy sparse matrix. A
                dictionary of such tables gives one for each action.
            emission: another model's `emission`, or a dictionary that gives each sensor by its name, as such
                an emission or with the keys that it has in a model file.
            states: the states' names; by default the tables' labels, or else "0", "1", ….
            initial_time: the time that `initial` describes, 1 or 0.
            end: N probabilities of stopping.
            partial: whether rows may sum to less than 1.
            rows: "normalise" or "as-typed", for rows that do not quite sum to 1.
            parameters: the value of each name that formulas use.

        >>> Model.of({"sun": 1}, {"sun": {"sun": 0.6, "rain": 0.4}, "rain": {"rain": 1}}).states
        ('sun', 'rain')
        >>> actions = {"wait": [[1, 0], [0, 1]], "push": [[1, 0], ["1-slip", "slip"]]}
        >>> sensors = {"range": {"family": "gaussian", "means": [2.5, 0.4], "sds": [0.5, 0.1]}}
        >>> list(Model.of([0.5, 0.5], actions, sensors, parameters={"slip": 0.1}).tables)
        ['initial', 'transition.wait', 'transition.push', 'emission.range']
        """
        names = StateNames(states, transition, initial)
        emission = given_sensors(emission, names.names) if isinstance(emission, Mapping) else emission
        return _build(names, initial, transition, emission, initial_time, end, partial, rows, parameters)

    @staticmethod
    def categorical(
        initial: Any,
        transition: Any,
        emission: Any,
        *,
        symbols: Iterable[object] | None = None,
        states: Iterable[object] | None = None,
        initial_time: int = 1,
        end: Any = None,
        partial: bool = False,
        rows: RowRule | None = None,
        parameters: Mapping[str, Entry] | None = None,
    ) -> "Model":
        """Make a model that emits symbols.

        Args:
            emission: N × M probabilities, with a row for each state and a column for each symbol.
            symbols: the symbols' names; by default the table's labels, or else "0", "1", ….
            initial, transition, states, initial_time, end, partial, rows, parameters: as for `Model.of`.

        >>> Model.categorical([1], [[1]], [{"heads": 0.5, "tails": 0.5}]).emission.symbols
        ('heads', 'tails')
        """
        names = StateNames(states, transition, initial, emission)
        named, order = named_and_ordered(symbols, labels(emission, 1))
        table = given_table("emission", aligned("emission", emission, names.order, order, blank=0))
        family = Categorical(table, names_or_numbers(named, table.shape[1]))
        return _build(names, initial, transition, family, initial_time, end, partial, rows, parameters)

    @staticmethod
    def gaussian(
        initial: Any,
        transition: Any,
        means: Any,
        sds: Any = None,
        *,
        covariances: Any = None,
        features: Iterable[object] | None = None,
        states: Iterable[object] | None = None,
        initial_time: int = 1,
        end: Any = None,
        partial: bool = False,
        rows: RowRule | None = None,
        parameters: Mapping[str, Entry] | None = None,
    ) -> "Model":
        """Make a model that emits numbers, with either `sds` or `covariances`.

        Args:
            means: N numbers for one feature, or N × F for several.
            sds: the standard deviations of independent features, laid out as `means` is.
            covariances: an F × F matrix for each state.
            features: the features' names; by default the labels of the columns of `means`.
            initial, transition, states, initial_time, end, partial, rows, parameters: as for `Model.of`.

        >>> Model.gaussian([1], [[1]], [[20, 0.5]], sds=[[3, 0.1]], features=["heat", "damp"]).emission.sds
        array([[3. , 0.1]])
        """
        names = StateNames(states, transition, initial, means)
        named, order = named_and_ordered(
            [features] if isinstance(features, str) else features, labels(means, 1)
        )
        given = {"means": means, "sds": sds, "covariances": covariances}
        means, sds, covariances = (aligned(*each, names.order, order, order) for each in given.items())
        family = Gaussian.of(names.names, means, sds, covariances, named)
        return _build(names, initial, transition, family, initial_time, end, partial, rows, parameters)

    @staticmethod
    def poisson(
        initial: Any,
        transition: Any,
        rates: Any,
        *,
        states: Iterable[object] | None = None,
        initial_time: int = 1,
        end: Any = None,
        partial: bool = False,
        rows: RowRule | None = None,
        parameters: Mapping[str, Entry] | None = None,
    ) -> "Model":
        """Make a model that emits counts.

        Args:
            rates: the mean count in each of the N states.
            initial, transition, states, initial_time, end, partial, rows, parameters: as for `Model.of`.

        >>> Model.poisson([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], rates=[15, 26]).emission.rates
        array([15., 26.])
        """
        names = StateNames(states, transition, initial, rates)
        family = Poisson(given_row("rates", rates, names.order).transposed())
        return _build(names, initial, transition, family, initial_time, end, partial, rows, parameters)


def _build(
    states: StateNames,
    initial: Any,
    transition: Any,
    emission: Emission | None,
    initial_time: int,
    end: Any,
    partial: bool,
    rows: RowRule | None,
    parameters: Mapping[str, Entry] | None,
) -> Model:
    order = states.order
    parts = ModelParts(
        states.names,
        given_row("initial", initial, order, blank=0),
        given_transitions(transition, order),
        emission or Unobserved.default(len(states.names)),
        initial_time,
        None if end is None else given_row("end", end, order, blank=0).transposed(),
        partial,
        parameters=given_parameters(parameters or {}),
    )
    return parts.with_row_rule(rows).checked()
