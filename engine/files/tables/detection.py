"""Tells from the top of a sheet whether it holds a model's tables, and how they are arranged."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import dropwhile, groupby, islice, takewhile

import numpy as np

from ...base.typed_number import is_number, read_cells, read_number
from ..block import is_word, labelled, sums_to_one, trimmed
from ..source import Worksheet
from .labelled import base_of_logs
from .long_table import is_long_heading
from .part_names import SETTINGS, part_in_title, plain
from .stacked import SEQUENCE, remarks_column

_ROWS_LOOKED_AT = 40


def is_surely_a_model(sheet: Worksheet) -> bool:
    firsts = {plain(row[0]) for row in _top_rows(sheet)}
    return "initialtime" in firsts or {"initial", "transition"} <= firsts


def has_tables(sheet: Worksheet) -> bool:
    return is_surely_a_model(sheet) or _names_tables(sheet) or _has_distributions(sheet)


def goes_with_tables(sheet: Worksheet) -> bool:
    first = _top_rows(sheet)[0][0]
    return first == SEQUENCE or first in SETTINGS or part_in_title(sheet.name) is not None


def rearranged(sheet: Worksheet) -> list[Worksheet]:
    """A sheet for each of the tables that lie side by side, or else the one sheet."""
    rows = list(sheet.head.values())
    used = {at for row in rows for at, cell in enumerate(row) if cell}
    runs = groupby(range(max(used) + 1), used.__contains__)
    strips = [list(run) for is_used, run in runs if is_used]
    if len(strips) > 1:
        parts = [
            Worksheet(partial(_strip, sheet, strip[0], strip[-1] + 1), sheet.listing, sheet.name)
            for strip in strips
        ]
        if all(map(has_tables, parts)):
            return parts
    if _has_names_last(rows):
        turned = Worksheet(partial(_with_names_first, sheet, max(used)), sheet.listing, sheet.name)
        return [turned if _names_are_states(turned) else sheet]
    return [sheet]


def _strip(sheet: Worksheet, start: int, stop: int) -> Iterator[list[str]]:
    return (row[start:stop] for row in sheet.rows())


def _has_names_last(rows: list[list[str]]) -> bool:
    """Whether several rows are numbers and then a name, and none is a name and then numbers."""
    above_the_ticks = takewhile(lambda row: row[0] != SEQUENCE, rows[:_ROWS_LOOKED_AT])
    filled = (cells for row in above_the_ticks if len(cells := list(filter(None, row))) > 2)
    ends = [(is_word(cells[0]), is_word(cells[-1])) for cells in filled if not is_word(cells[1])]
    return ends.count((False, True)) > 1 and (True, False) not in ends


def _names_are_states(turned: Worksheet) -> bool:
    """Whether the names head the columns too, as states do and remarks or tags do not."""
    rows = list(turned.head.values())
    headings = {cell for row in rows for cell in row[1:] if is_word(cell)}
    return len(headings & {row[0] for row in rows}) > 1 and has_tables(turned)


def _with_names_first(sheet: Worksheet, last: int) -> Iterator[list[str]]:
    for row in sheet.rows():
        yield [row[last], *dropwhile(lambda cell: not cell.strip(), row[:last])] if len(row) > last else row


def _top_rows(sheet: Worksheet) -> list[list[str]]:
    remarks = remarks_column(sheet)
    return trimmed(row[:remarks] for row in islice(sheet.head.values(), _ROWS_LOOKED_AT))


def _names_tables(sheet: Worksheet) -> bool:
    rows = [[sheet.name], *_top_rows(sheet)]
    parts = [part_in_title(row[0]) for row in rows]
    if {"initial", "transition"} <= set(parts) and any(sum(map(is_number, row[:3])) > 1 for row in rows):
        return True
    if any(is_long_heading(row) and ("|" in row[2] or plain(row[2]).startswith("prob")) for row in rows):
        return True
    return any(part and any(map(_is_distribution, rows[at : at + 3])) for at, part in enumerate(parts))


def _has_distributions(sheet: Worksheet) -> bool:
    """Whether it looks like a table of probabilities, lying either way."""
    rows = _top_rows(sheet)
    numeric = [row for row in rows if not is_word(row[-1])]
    if not numeric or len(sheet.head) > 3 * max(map(len, rows)) + 12:
        return False
    if 2 * sum(map(_is_distribution, numeric)) >= max(len(numeric), 2):
        return True
    block = labelled(rows[max(len(rows) - len(numeric) - 1, 0) :])
    height, width = block.shape
    is_cut_short = len(rows) < len(sheet.head)
    values = {read_number(cell) for row in block.cells for cell in row[:_ROWS_LOOKED_AT]}
    if height < 2 or not (height == width or (is_cut_short and height < width)):
        return False
    if values <= {0, 1}:
        return all(sums_to_one(read_cells(row)) for row in block.cells)
    return all(value is not None and 0 <= value <= 1 for value in values)


def _is_distribution(row: list[str]) -> bool:
    """Whether a row holds probabilities or their logs, perhaps after a label. Zeros and a one may be data."""
    for values in (read_cells(row[1:]), read_cells(row)):
        logs = [-math.inf if value == "-inf" else 1 if isinstance(value, str) else value for value in values]
        if (sums_to_one(values) and 1 not in values) or (0 not in logs and base_of_logs(np.array(logs))):
            return True
    return False
