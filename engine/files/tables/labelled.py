"""A table with the names of its rows and columns, made from cells of text, lists, dictionaries or arrays."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...base import Array, Floats, Message, Refusal, limits
from ...base.messages import part_name
from ...base.typed_number import is_doubtful, read_cells, shown_decimal_mark
from ...model import Table
from ...model.checks import ROW_SUM_TOLERANCE
from ...model.labelled import given_table
from .. import bounds
from ..block import Block, sums_to_one
from .part_names import PROBABILITIES

_BLANKS = frozenset({"", "-", "–", "—"})
_BASES = {"e": math.e, "2": 2, "10": 10}


class Labelled(NamedTuple):
    table: Table
    rows: list[str] | None = None
    columns: list[str] | None = None

    def transposed(self) -> "Labelled":
        return Labelled(self.table.transposed(), self.columns, self.rows)


@dataclass
class Tables:
    """A model's tables by part, and the lists of names that came with them."""

    by_part: dict[str, Labelled] = field(default_factory=dict)
    states: list[str] | None = None
    symbols: list[str] | None = None


def as_labelled(part: str, value: Any) -> Labelled:
    """The table that a variable holds. A flat list becomes a column."""
    if isinstance(value, Labelled):
        return value
    if isinstance(value, Block):
        return Labelled(Table.of(_numbers(value, part)), value.row_names, value.column_names)
    if hasattr(value, "tocsr"):
        (limits.SPARSE_STATES if part == "transition" else limits.SYMBOLS).check(max(value.shape))
        bounds.check_values(0 if part == "transition" else value.shape[0] * value.shape[1])
        return Labelled(given_table(part, value))
    if isinstance(value, dict) and all(isinstance(row, dict) for row in value.values()):
        keys = (key for row in value.values() for key in row)
        columns = list(dict.fromkeys([*value, *keys] if part == "transition" else keys))
        bounds.check_values(len(columns) * len(value))
        rows = [[row.get(key, 0) for key in columns] for row in value.values()]
        return Labelled(given_table(part, rows), list(value), columns)
    if isinstance(value, dict):
        return as_labelled(part, list(value.values()))._replace(rows=list(value))
    array = as_array(part, value)
    if array.dtype.kind not in "biufUO":
        raise Refusal(Message("{part} does not hold plain numbers", part=part_name(part)))
    if array.dtype == np.float32:  # 0.1 as it was typed, not 0.10000000149.
        array = array.astype(str).astype(float)
    return Labelled(given_table(part, array.reshape(-1, 1) if array.ndim < 2 else array))


def as_array(part: str, value: Any) -> Array:
    try:
        return value if isinstance(value, np.ndarray) else np.array(value, dtype=object)
    except ValueError:
        template = "{part} must be a table whose rows are equally long"
        raise Refusal(Message(template, part=part_name(part))) from None


def as_lists(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


def numbers_in(value: Any) -> Floats | None:
    """The values of a table of numbers, with a vector as one row. None for anything else."""
    with suppress(Refusal, OverflowError):
        values = as_labelled("emission", value).table.dense()
        if np.isfinite(values).all():
            return values.T if values.shape[1] == 1 else values
    return None


def rows_sum_to_one(values: Floats) -> bool:
    is_within = ((values >= 0) & (values <= 1)).all()
    return bool(is_within and (abs(values.sum(axis=-1) - 1) <= ROW_SUM_TOLERANCE).all())


def base_of_logs(values: Floats) -> str | None:
    """The base in which each row holds the logarithms of a distribution. NaN stands for the log of 0."""
    if not values.size or (values > 0).any() or not (values < 0).any():
        return None
    logs = np.where(np.isnan(values), -np.inf, values)
    return next((name for name, base in _BASES.items() if rows_sum_to_one(float(base) ** logs)), None)


def _numbers(block: Block, part: str) -> list[list[float | str]]:
    if part not in PROBABILITIES:
        mark = shown_decimal_mark(cell for row in block.cells for cell in row)
        return [_parameters(row, mark) for row in block.cells]
    # No probability has thousands, so a comma is a decimal mark.
    mark = "," if any("," in cell for cell in block.cells[0]) else None
    rows = ([cell.replace(",", ".") for cell in row] if mark else row for row in block.cells)
    return [_with_blanks_as_zeros(read_cells(row)) for row in rows]


def _parameters(row: list[str], mark: str | None) -> list[float | str]:
    values = read_cells(row, mark or ".")
    doubts = (mark is None and "," in cell and is_doubtful(cell) for cell in row)
    return [cell if doubt else value for cell, value, doubt in zip(row, values, doubts, strict=True)]


def _with_blanks_as_zeros(row: list[float | str]) -> list[float | str]:
    """Read blanks and dashes as zeros, but only if the rest of the row sums to 1."""
    if _BLANKS.isdisjoint(row):
        return row
    filled = [0.0 if cell in _BLANKS else cell for cell in row]
    return filled if sums_to_one(filled) else row
