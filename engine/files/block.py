"""A rectangle of cells, with its labels told apart from its numbers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..base import Message, Refusal, limits
from ..base.typed_number import read_number
from ..model.checks import ROW_SUM_TOLERANCE

Names = Sequence[str] | None

_WHOLE = re.compile(r"\d+")


@dataclass(frozen=True)
class Block:
    """A table with any labels. Its `cells` are equally long rows of text as typed, readable or not."""

    cells: list[list[str]]
    row_names: list[str] | None = None
    column_names: list[str] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cells), len(self.cells[0])

    def transposed(self) -> "Block":
        cells = [list(column) for column in zip(*self.cells, strict=True)]
        return Block(cells, self.column_names, self.row_names)

    def misfit(self, rows: int, columns: int) -> Refusal:
        """The refusal to paste this block into a table of that size."""
        template = "a block of {height} × {width} does not fit there; the table is {rows} × {columns}"
        return Refusal(
            Message(template, height=self.shape[0], width=self.shape[1], rows=rows, columns=columns)
        )


def is_word(cell: str) -> bool:
    return bool(cell) and read_number(cell) is None


def sums_to_one(cells: Iterable[float | str]) -> bool:
    """Whether the cells are a distribution. A blank counts as 0."""
    total = 0.0
    for cell in cells:
        value = cell if isinstance(cell, float) else read_number(cell or "0")
        if value is None or not 0 <= value <= 1:
            return False
        total += value
    return abs(total - 1) <= ROW_SUM_TOLERANCE


def are_among(labels: Iterable[str], names: Names) -> bool:
    return bool(names) and {label.casefold() for label in labels} <= {n.casefold() for n in names or ()}


def trimmed(rows: Iterable[Sequence[str]]) -> list[list[str]]:
    """The rows without blank ones, the margin on their left, or the empty cells at their ends."""
    kept = [cells for row in rows if (cells := without_empty_end([cell.strip() for cell in row]))]
    margin = min((next(i for i, cell in enumerate(row) if cell) for row in kept), default=0)
    return [row[margin:] for row in kept] if margin else kept


def without_empty_end(cells: list[str]) -> list[str]:
    """The same list, from which the empty cells at its end have been removed."""
    while cells and not cells[-1]:
        cells.pop()
    return cells


def fitted(row: list[str], width: int, line: int) -> list[str]:
    """The row with exactly `width` cells. It is refused if it has anything beyond them."""
    if "".join(row[width:]).strip():
        template = "line {line} has {count} cells, and the lines above it have {width}"
        raise Refusal(Message(template, line=line, count=len(row), width=width))
    return row[:width] + [""] * (width - len(row))


def padded(rows: list[list[str]]) -> list[list[str]]:
    width = max(map(len, rows))
    limits.check_memory(100 * width * len(rows))
    return [row + [""] * (width - len(row)) for row in rows]


def labelled(
    rows: list[list[str]],
    row_names: Names = None,
    column_names: Names = None,
    *,
    has_heading: bool | None = None,
) -> Block:
    """Finds the labels of trimmed rows. The names that are expected settle whether 1 2 3 is a heading."""
    if not rows:
        raise Refusal(Message("there is no table here"))
    if has_heading is None:
        has_heading = len(rows) > 1 and _is_heading(rows[0], rows[1:], row_names, column_names)
    heading, body = (rows[0], padded(rows[1:])) if has_heading else (None, padded(rows))
    width = len(body[0])
    if heading and len(heading) == width - 1 and heading[0]:
        heading = ["", *heading]  # Text that is parted by spaces has no empty corner.
    elif heading:
        heading, *body = padded([heading, *body])
    first = [row[0] for row in body]
    if len(body[0]) == 1 or not _are_labels(first, heading, len(body[0]), row_names, column_names):
        return Block(body, None, heading)
    return Block([row[1:] for row in body], first if any(first) else None, heading and heading[1:])


def _is_heading(top: list[str], body: list[list[str]], row_names: Names, column_names: Names) -> bool:
    names, first = top[1:] or top, [row[0] for row in body]
    if all(map(is_word, names)) and (len(top) > 2 or not top[0] or is_word(top[0])):
        return True
    if len(set(names)) < len(names) or not all(is_word(n) or _WHOLE.fullmatch(n) for n in names):
        return False
    if not top[0] or (first == top and len(body[0]) > len(top)):
        return True
    if is_word(top[0]) and not any(map(is_word, first)):
        return True
    if row_names and is_word(top[0]):
        return are_among(first, row_names) and not are_among(top[:1], row_names)
    if len(top) == len(body[0]) - 1 and all(map(is_word, first)):
        return True
    if column_names:
        # 0 1 is a row of probabilities too, so it is a heading only above a whole table.
        is_extra = len(body) == len(row_names or ()) or _exceeds_one(top)
        return is_extra and len(top) > 1 and are_among(top, column_names)
    return _exceeds_one(names) and not any(_exceeds_one(row[1:]) for row in body) and len(top) > 1


def _are_labels(
    first: list[str], heading: list[str] | None, width: int, row_names: Names, column_names: Names
) -> bool:
    words = sum(map(is_word, first))
    if not any(first) or (words == len(first) and (words > 1 or heading)):
        return True
    if heading:
        if are_among(heading, column_names):
            return False
        is_corner = not heading[0] or (is_word(heading[0]) and not any(map(is_word, heading[1:])))
        return is_corner or are_among(first, heading[1:]) or are_among(first, row_names)
    if column_names and width <= len(column_names):
        return bool(words) and are_among(first, row_names)
    return 2 * words > len(first) or (width == len(column_names or ()) + 1 and are_among(first, row_names))


def _exceeds_one(cells: list[str]) -> bool:
    return any((read_number(cell) or 0) > 1 for cell in cells)
