"""A table of numbers that remembers how each was typed."""

import math
import sys
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np

from ..algorithms.sampling import RowIntervals
from ..algorithms.semiring import Semiring, Transition
from ..base import Array, Floats, Ints, Message, Refusal, limits
from ..base.formula import evaluate, names_in
from ..base.summary import Summarised
from ..base.typed_number import as_written, plain, read_number, shortest

Cell: TypeAlias = tuple[int, int]
Entry: TypeAlias = float | str | Fraction

# Larger edits are worked out in floats, which nobody will read digit by digit.
MOST_EXACT_CELLS = 2_500
_SHORT_DENOMINATOR = 10**6


@dataclass(frozen=True, eq=False, repr=False)
class Table(Summarised):
    """Immutable. `values` is a 2-D NumPy array or a SciPy CSR array.

    `spelt` holds the text of the cells that a float cannot stand for: fractions such as "1/3", formulas such
    as "1-ε", and unreadable text, whose value is NaN until the user fixes it. `parameters` are the values
    that the formulas were last worked out with.
    """

    values: Any
    spelt: Mapping[Cell, str] = field(default_factory=dict)
    parameters: Mapping[str, Fraction] | None = None

    def __post_init__(self) -> None:
        if not self.is_sparse:
            self.values.setflags(write=False)

    @staticmethod
    def of(rows: Any) -> "Table":
        """A table from equal rows of numbers, fractions or text, an array, or a SciPy sparse matrix."""
        if hasattr(rows, "tocsr"):
            return Table(_sparse(rows))
        if isinstance(rows, np.ndarray) and rows.dtype.kind in "biuf":
            return Table(np.array(rows, dtype=np.float64, order="C"))
        if all(set(map(type, row)) <= {float, int} for row in rows):
            return Table(np.array(rows, dtype=np.float64))
        cells = {(i, j): entry for i, row in enumerate(rows) for j, entry in enumerate(row)}
        return Table(np.zeros((len(rows), len(rows[0])))).with_cells(cells)

    @staticmethod
    def sparse(shape: tuple[int, int], cells: Mapping[Cell, Entry]) -> "Table":
        places, numbers, spellings = _read_cells(cells)
        return Table(_sparse((numbers, places), shape), spellings)

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @property
    def shape(self) -> tuple[int, int]:
        rows, columns = self.values.shape
        return rows, columns

    @cached_property
    def sums(self) -> Floats:
        return np.asarray(self.values.sum(axis=1))

    @cached_property
    def rows_sum_to_1(self) -> bool:
        """To within a float's noise, so not rows of 0.33."""
        return bool((abs(self.sums - 1) <= 1e-12).all())

    @property
    def count(self) -> int:
        """How many cells are not 0."""
        return int(self.values.nnz if self.is_sparse else np.count_nonzero(self.values))

    @cached_property
    def entries(self) -> tuple[Ints, Ints, Floats]:
        """The row, column and value of each cell that is not 0, row by row."""
        if self.is_sparse:
            listed = self.values.tocoo()
            return listed.row.astype(np.intp), listed.col.astype(np.intp), listed.data
        rows, columns = np.nonzero(self.values)
        return rows, columns, self.values[rows, columns]

    @cached_property
    def intervals(self) -> RowIntervals:
        """For drawing from its rows. They refer to a copy, as a cycle would keep all of this in memory."""
        return RowIntervals(self.shape[0], *self.entries, replace(self).exact_cells)

    def cells(self, rows: Ints, columns: Ints, ring: Semiring) -> Array:
        """The cells at (rows[k], columns[k]), in a semiring."""
        if ring.is_exact:
            return self.exact_cells(rows, columns)
        return ring.of(self.values[rows, columns] if len(rows) else np.empty(0))

    def as_transition(self, ring: Semiring) -> Transition:
        """As the algorithms multiply by it. A semiring and its `.max` share one."""
        if (key := (ring.times, ring.is_exact)) not in self._transitions:
            rows, columns, values = self.entries
            weights = self.exact_cells(rows, columns) if ring.is_exact else ring.of(values)
            self._transitions[key] = Transition.of_edges(self.shape[0], rows, columns, weights, ring.zero)
        return self._transitions[key]

    def into(self, state: int, ring: Semiring) -> Transition:
        """The edges into one state. A large dense table is not sorted into edges just for these."""
        if self.is_sparse:
            return self.as_transition(ring).into(state)
        sources = np.flatnonzero(self.values[:, state])
        targets = np.full_like(sources, state)
        weights = self.cells(sources, targets, ring)
        return Transition.of_edges(self.shape[0], sources, targets, weights, ring.zero).into(state)

    @cached_property
    def _transitions(self) -> dict[object, Transition]:
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        """What is remembered stays behind when a table is sent to another process."""
        return Table, (self.values, self.spelt, self.parameters)

    def dense(self) -> Floats:
        return np.asarray(self.values.toarray() if self.is_sparse else self.values)

    def row(self, row: int) -> Floats:
        return np.asarray(self.values[[row]].toarray()[0] if self.is_sparse else self.values[row])

    def value(self, row: int, column: int) -> float:
        if not self.is_sparse:
            return float(self.values[row, column])
        # SciPy's own indexing is ten times slower, and the editor reads every cell that it paints.
        own = slice(self.values.indptr[row], self.values.indptr[row + 1])
        return float(self.values.data[own][self.values.indices[own] == column].sum())

    def text(self, row: int, column: int) -> str:
        spelling = self.spelt.get((row, column))
        return shortest(self.value(row, column)) if spelling is None else spelling

    def exact(self, row: int, column: int) -> Fraction:
        spelling = self.spelt.get((row, column))
        return (spelling and self._worked_out(spelling)) or as_written(self.value(row, column))

    @cached_property
    def formulas(self) -> dict[str, tuple[Ints, Ints]]:
        """Each text that is not just a number, with the rows and the columns where it stands."""
        cells: dict[str, list[Cell]] = {text: [] for text in set(self.spelt.values()) if _is_formula(text)}
        for cell, text in self.spelt.items() if cells else ():
            cells.get(text, []).append(cell)
        return {text: _places(each) for text, each in cells.items()}

    @cached_property
    def _names_used(self) -> set[str]:
        return {name for text in self.formulas for name in names_in(text)}

    def with_parameters(self, parameters: Mapping[str, Fraction]) -> "Table":
        """The same table, with its formulas worked out. One that cannot be is NaN."""
        if not self.formulas or self.parameters == parameters:
            return self
        if parameters and self.parameters:
            changed = {plain(name) for name, _ in parameters.items() ^ self.parameters.items()}
            if changed.isdisjoint(self._names_used):
                return self  # With all that it remembers.
        rows, columns = map(np.concatenate, zip(*self.formulas.values(), strict=True))
        numbers = [_as_float(_exact(text, parameters)) for text in self.formulas]
        each = np.repeat(numbers, [len(places) for places, _ in self.formulas.values()])
        table = Table(self._values_with((rows, columns), each), self.spelt, parameters)
        vars(table).update(formulas=self.formulas, _names_used=self._names_used)
        return table

    def without_formulas(self) -> "Table":
        """The same table, with a plain number in place of each formula."""
        return Table(self.values, {at: text for at, text in self.spelt.items() if text not in self.formulas})

    def why_unreadable(self, row: int, column: int) -> Message | None:
        """Why a cell has no exact value, if it has none."""
        if not (text := self.text(row, column)):
            return Message("the cell is empty")
        try:
            evaluate(text, self.parameters)
        except Refusal as refusal:
            return refusal.message
        return None

    def text_and_value(self, row: int, column: int) -> str:
        """Such as "1-ε = 0.9", or a number alone."""
        text, value = self.text(row, column), self.value(row, column)
        return f"{text} = {value:.8g}" if text in self.formulas and not math.isnan(value) else text

    def _worked_out(self, text: str) -> Fraction | None:
        if text not in self._exact_by_text:
            self._exact_by_text[text] = _exact(text, self.parameters)
        return self._exact_by_text[text]

    @cached_property
    def _exact_by_text(self) -> dict[str, Fraction | None]:
        return {}

    def exact_cells(self, rows: Iterable[int], columns: Iterable[int]) -> Array:
        """Fractions for the cells at (rows[k], columns[k])."""
        cells = zip(rows, columns, strict=True)
        return np.array([self.exact(int(row), int(column)) for row, column in cells], dtype=object)

    def exact_row(self, row: int) -> Array:
        fractions = np.full(self.shape[1], Fraction(0))
        columns = np.flatnonzero(self.row(row))
        fractions[columns] = self.exact_cells([row] * len(columns), columns)
        return fractions

    def written(self, row: int, column: int) -> float | str:
        """A cell as a file holds it: a number, or a fraction or a formula as text."""
        return self.spelt.get((row, column), self.value(row, column))

    def written_rows(self) -> list[list[float | str]]:
        rows: list[list[float | str]] = self.dense().tolist()
        for (row, column), text in self.spelt.items():
            rows[row][column] = text
        return rows

    def with_cells(self, cells: Mapping[Cell, Entry]) -> "Table":
        if not cells:
            return self
        places, numbers, spellings = _read_cells(cells)
        spelt = {cell: text for cell, text in self.spelt.items() if cell not in cells} | spellings
        return Table(self._values_with(places, numbers), spelt)

    def _values_with(self, places: tuple[Ints, Ints], numbers: Any) -> Any:
        values = self.values.copy()
        if not self.is_sparse:
            values[places] = numbers
            return values
        # SciPy warns that adding cells is slow, but it is faster than converting the table and back.
        with warnings.catch_warnings(action="ignore"):
            values[places] = numbers
        return _sparse(values)

    def with_only(self, rows: Ints, columns: Ints, values: Floats) -> "Table":
        """A table of the same shape and layout that holds only these values. Those for one cell add up."""
        if self.is_sparse:
            return Table(_sparse((values, (rows, columns)), self.shape))
        return Table(
            np.bincount(rows * self.shape[1] + columns, values, self.values.size).reshape(self.shape) + 0.0
        )

    def with_values(self, values: Any, changed_rows: Collection[int]) -> "Table":
        """A table of `values`, in which the rows that have not changed are still spelt as they were."""
        spelt = {cell: text for cell, text in self.spelt.items() if cell[0] not in changed_rows}
        return Table(Table.of(values).values, spelt)

    def as_sparse(self) -> "Table":
        return Table(_sparse(self.values), self.spelt)

    def transposed(self) -> "Table":
        spelt = {(column, row): text for (row, column), text in self.spelt.items()}
        return Table(Table.of(self.values.T).values, spelt)

    def with_rows(self, order: Sequence[int | None]) -> "Table":
        """The rows listed in `order`; None stands for a new row of zeros."""
        kept = np.array([old is not None for old in order])
        picked = self.values[[old or 0 for old in order]]
        values = picked * kept[:, None] if self.is_sparse else np.where(kept[:, None], picked, 0.0)
        moved = {old: new for new, old in enumerate(order)}
        spelt = {(moved[row], column): text for (row, column), text in self.spelt.items() if row in moved}
        return Table(Table.of(values).values, spelt)

    def with_columns(self, order: Sequence[int | None]) -> "Table":
        return self.transposed().with_rows(order).transposed()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Table):
            return NotImplemented
        if (self.shape, self.is_sparse, self.spelt) != (other.shape, other.is_sparse, other.spelt):
            return False
        parts = (table.entries if table.is_sparse else [table.values] for table in (self, other))
        # NaN equals NaN here. NumPy's own `equal_nan` would copy both tables, and take ten times as long.
        return all(
            mine.shape == theirs.shape and ((mine == theirs) | (np.isnan(mine) & np.isnan(theirs))).all()
            for mine, theirs in zip(*parts, strict=True)
        )

    def __getitem__(self, key: Any) -> Any:
        """As an array is indexed, by position."""
        picked = self.values[key]
        return picked.toarray() if hasattr(picked, "toarray") else picked

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        limits.check_memory(8 * self.is_sparse * math.prod(self.shape))
        return np.array(self.dense(), dtype=dtype, copy=copy)


def tidy(value: Fraction) -> Entry:
    """As a person would type it: 0.25 if it ends soon, 1/3 if that is short, else a float."""
    is_short_fraction = _SHORT_DENOMINATOR % value.denominator and value.denominator < _SHORT_DENOMINATOR
    return value if is_short_fraction else float(value)


def normalised_rows(tables: Sequence[Table], rows: Sequence[int], beside: Table | None = None) -> list[Table]:
    """Tables that lie side by side, with each of `rows` scaled to sum to 1 across them all.

    `beside` is one more column, which counts in the sums and stays as it is. A row with an unreadable or
    negative cell, or with nothing in it, is left for the user.
    """
    sums = sum((table.sums for table in tables), np.zeros(1))
    spoilt = {row for table in tables for row in table.entries[0][~(table.entries[2] >= 0)].tolist()}
    rooms = 1 - beside.sums if beside else np.ones(len(sums))
    usable = {row for row in rows if sums[row] > 0 and rooms[row] >= 0} - spoilt
    if len(usable) * tables[0].shape[1] <= MOST_EXACT_CELLS:
        exact = {
            row: (1 - beside.exact(row, 0) if beside else 1) / sum(t.exact_row(row).sum() for t in tables)
            for row in usable
        }
        return [
            table.with_cells(
                {(i, j): tidy(cell * exact[i]) for i in usable for j, cell in enumerate(table.exact_row(i))}
            )
            for table in tables
        ]
    factors = np.divide(rooms, sums, np.ones(len(sums)), where=np.isin(np.arange(len(sums)), list(usable)))
    return [table.with_values(table.values * factors[:, None], usable) for table in tables]


def _sparse(source: Any, shape: tuple[int, int] | None = None) -> Any:
    from scipy.sparse import csr_array

    matrix = csr_array(source, shape, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _read_cells(cells: Mapping[Cell, Entry]) -> tuple[tuple[Ints, Ints], list[float], dict[Cell, str]]:
    read = list(map(_read, cells.values()))
    spellings = {cell: text for cell, (_, text) in zip(cells, read, strict=True) if text is not None}
    return _places(cells), [value for value, _ in read], spellings


def _places(cells: Iterable[Cell]) -> tuple[Ints, Ints]:
    rows, columns = np.array(list(cells), np.intp).reshape(-1, 2).T
    return rows, columns


@lru_cache(256)
def _is_formula(text: str) -> bool:
    return read_number(text) is None


def _exact(text: str, parameters: Mapping[str, Fraction] | None) -> Fraction | None:
    try:
        return evaluate(text, parameters)
    except Refusal:
        return None


def _as_float(exact: Fraction | None) -> float:
    """NaN for what a float cannot hold."""
    if exact is None or abs(exact) > sys.float_info.max or (exact and not float(exact)):
        return math.nan
    return float(exact)


def _read(entry: Entry) -> tuple[float, str | None]:
    """An entry's value, and its spelling if the value alone would lose something."""
    if isinstance(entry, float):
        return entry, None
    return _read_text(str(entry).strip())


@lru_cache(256)  # A uniform row is one text many times.
def _read_text(text: str) -> tuple[float, str | None]:
    # A float holds any 15 digits, and its own spelling. That is far quicker to find out than a fraction.
    with suppress(ValueError):
        value = float(text)
        is_ordinary = 1e-300 < abs(value) < 1e300 and text.isascii() and "_" not in text
        if is_ordinary and (len(text) <= 15 or shortest(value) == text):
            return value, None
    exact = read_number(text)
    if exact is None or math.isnan(_as_float(exact)):
        return _as_float(_exact(text, None)), text
    if "/" in text and text.isascii():
        return float(exact), text.replace(" ", "").replace(",", ".")
    return float(exact), None if as_written(float(exact)) == exact else str(exact)
