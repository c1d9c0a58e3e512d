"""Giving one cell or parameter another value, while the model stays valid."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from ..base import Floats, Message, Refusal
from ..base.formula import evaluate, names_in
from ..base.typed_number import as_written, plain
from ..model import Cell
from ..model.table import Entry, tidy
from .draft import Draft
from .parameters import round_above, slider_range, slider_value
from .sheet import Sheet

STEPS = 100  # From one end of a slider, or of a curve, to the other.
_LEAST_DECIMALS, _MOST_DECIMALS = 3, 14


class SheetCell(NamedTuple):
    """A cell of the sheet of the table called `part`."""

    part: str
    row: int
    column: int


Variable: TypeAlias = SheetCell | str  # A parameter goes by its name.


class Variation:
    """The drafts that differ from `draft` in one variable. A formula stands for its parameter.

    `value` is the variable's present value, `ends` its range, and `direction` is −1 for a formula that falls
    as its parameter rises. What cannot be varied is refused.
    """

    def __init__(self, draft: Draft, variable: Variable) -> None:
        self.draft, self.direction = draft, 1
        self.variable = variable if isinstance(variable, str) else self._behind(variable)
        if isinstance(self.variable, str):
            value = slider_value(draft.model.parameter_values.get(self.variable))
            if value is None:
                raise Refusal(Message('"{name}" is not a parameter', name=self.variable))
            self.value, self.ends, self.name = value, slider_range(value), self.variable
            return
        part, row, column = self.variable
        self._sheet = sheet = Sheet(draft, part)
        self.value, self._rests = sheet.table.value(row, column), []
        heading = sheet.column_names[column] if column < len(sheet.column_names) else "∎"
        self.name = f"{sheet.row_names[row]} → {heading}" if sheet.kind != "initial" else f"π({heading})"
        if not np.isfinite(sheet.table.row(row)).all():
            raise Refusal(Message("first mend the cells of this row"))
        if sheet.holds_probabilities:
            is_stop = column == len(sheet.column_names)  # Every action shares it.
            parts = draft.model.transitions if is_stop else [part]
            self._rests = [_RestOfRow(Sheet(draft, each), row, column) for each in parts]
            self.ends = 0, float(min(rest.room for rest in self._rests))
        else:
            self.name, alike = f"{heading} ({sheet.row_names[row]})", sheet.table.dense()[:, column]
            end = round_above(1.5 * min(float(np.nanmax(abs(alike))), 1e300) or 1)
            self.ends = -end if np.nanmin(alike) <= 0 else 0, end

    def at_step(self, step: float) -> float:
        low, high = self.ends
        return min(high, float(f"{low + (high - low) * min(max(step, 0), STEPS) / STEPS:.6g}"))

    def step_of(self, value: float) -> float:
        low, high = self.ends
        return STEPS * (value - low) / (high - low)

    def at(self, value: float, *, rounds: bool = True) -> Draft:
        """The rest of a row of probabilities keeps its proportions; if it `rounds`, in short decimals."""
        draft = self.draft
        if value == self.value:
            return draft
        if isinstance(self.variable, str):
            return draft.with_model(parameters={**draft.model.parameters, self.variable: value})
        if not self._rests:
            return self._sheet.with_cells({(self.variable.row, self.variable.column): value})
        for rest in self._rests:
            draft = Sheet(draft, rest.part).with_cells(rest.cells(value, rounds))
        return draft

    def _behind(self, cell: SheetCell) -> Variable:
        table, values = Sheet(self.draft, cell.part).table, self.draft.model.parameter_values
        if cell.row >= table.shape[0] or cell.column >= table.shape[1]:
            raise Refusal(Message("choose a cell or a parameter on the left"))
        if (text := table.text(cell.row, cell.column)) not in table.formulas:
            return cell
        if cause := table.why_unreadable(cell.row, cell.column):
            raise Refusal(cause)
        names = [name for name in values if plain(name) in names_in(text)]
        if len(names) != 1:
            template = "{formula} has no single parameter to move, so type over it or move a parameter"
            raise Refusal(Message(template, formula=text))
        above = evaluate(text, values | {names[0]: values[names[0]] + Fraction(1, 10**9)})
        self.direction = -1 if above < evaluate(text, values) else 1
        return names[0]


def rest_of_row(sheet: Sheet, row: int, kept: Sequence[int]) -> dict[Cell, Entry]:
    """What a row's other cells must be for it to sum to 1, in their proportions. Empty if they cannot."""
    with suppress(Refusal):
        rest = _RestOfRow(sheet, row, kept[0], kept)
        return rest.sharing(rest.room, rounds=True)
    return {}


class _RestOfRow:
    """The cells that make way for one probability. Formulas stay, as do stops that actions share."""

    def __init__(self, sheet: Sheet, row: int, column: int, kept: Sequence[int] = ()) -> None:
        table, model, values = sheet.table, sheet.draft.model, sheet.table.row(row)
        fixed = {j for rows, columns in table.formulas.values() for j in columns[rows == row].tolist()}
        fixed |= set(kept)
        fixed |= set(range(len(sheet.column_names), len(values))) - {column} if model.actions else set()
        self.part, self._cell = sheet.part, (row, column)
        self.room = 1 - sum((table.exact(row, j) for j in fixed), Fraction(0))
        is_free = np.ones(len(values), bool)
        is_free[[column, *fixed]] = False
        # What a partial row leaves out keeps its proportion too.
        self._left_out = max(0.0, round(1 - values.sum(), 12)) if model.partial else 0.0
        if not (values[is_free].any() or self._left_out or table.is_sparse):
            values = np.ones(len(values))  # Zeros have no proportions, so they share alike.
        self._columns = np.flatnonzero(is_free & (values > 0))
        self._weights = values[self._columns]
        if self.room < 0 or not (self.room or kept) or not (len(self._columns) or self._left_out):
            raise Refusal(Message("no plain number in this row can make way, and it must sum to 1"))

    def cells(self, value: float, rounds: bool) -> dict[Cell, Entry]:
        own = self.room if value >= float(self.room) else as_written(value)
        return {self._cell: tidy(own), **self.sharing(self.room - own, rounds)}

    def sharing(self, rest: Fraction, rounds: bool) -> dict[Cell, Entry]:
        shares = float(rest) * self._weights / (self._weights.sum() + self._left_out)
        entries: list[Entry] = shares.tolist()
        if rounds and shares.any():
            entries = _in_short_decimals(shares, None if self._left_out else rest)
        return {(self._cell[0], j): entry for j, entry in zip(self._columns.tolist(), entries, strict=True)}


def _in_short_decimals(shares: Floats, total: Fraction | None) -> list[Entry]:
    """Round by largest remainders, to enough decimals that the least share keeps two digits.

    >>> _in_short_decimals(np.full(3, 0.7 / 3), Fraction(7, 10))
    [0.234, 0.233, 0.233]
    """
    decimals = 1 - math.floor(math.log10(shares[shares > 0].min()))
    whole = 10 ** min(max(decimals, _LEAST_DECIMALS), _MOST_DECIMALS)
    units, remainders = np.divmod(shares * whole, 1)
    units[np.argsort(-remainders, kind="stable")[: round(remainders.sum())]] += 1
    entries: list[Entry] = np.where(units > 0, units / whole, shares).tolist()  # None becomes impossible.
    if total is not None:  # Beside a formula, the total itself may not be a decimal.
        largest = int(units.argmax())
        left = total - Fraction(int(units.sum() - units[largest]), whole)
        entries[largest] = float(left) if whole % left.denominator == 0 else tidy(left)
    return entries
