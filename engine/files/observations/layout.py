"""Finds the columns of data on a sheet: below its titles and heading, and above its footnotes."""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise

from ...base import Message, Refusal, limits, progress
from ...base.typed_number import is_amount
from .. import bounds
from ..block import fitted
from ..listing import COMMENT, END, HEADING, OBSERVATIONS
from ..observation_text import Vocabulary, is_gap, is_missing
from ..reading import Reading
from ..source import Worksheet
from .dates import is_date
from .headings import check_is_heading, heading_or_data, is_usual_heading, merged_heading, role_of

_FOOTER = re.compile(
    r"(?:totals?|sum|mean|average|source|notes?)\b|合计|总计|平均|(?:数据|资料)?来源|注|#", re.IGNORECASE
)
_NOT_FINITE = re.compile(r"[+-]?inf(?:inity)?|∞", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_LETTERS = re.compile(r"[^\W\d]+\.?")
_PIECE = re.compile(r"[^\s,;，；|]+")
_MOST_TITLES = 30
_EARLIEST_YEAR = 1500
_CELLS_AT_ONCE = 2**10


@dataclass(frozen=True)
class Columns:
    """The cells of a table of data, column by column.

    `places` are the columns' numbers on the sheet, from 1. `gaps` has the row that follows each blank
    line, comment or repeated heading.
    """

    cells: list[list[str]]
    places: list[int]
    heading: list[str] | None
    sheet: Worksheet
    first_line: int
    gaps: list[int]

    @property
    def names(self) -> list[str]:
        given = self.heading or [""] * len(self.places)
        numbers = (f"#{place}" if str(place) in given else str(place) for place in self.places)
        return [
            name if name and given.count(name) == 1 else number
            for name, number in zip(given, numbers, strict=True)
        ]

    @property
    def breaks(self) -> list[int]:
        """The rows at which the data goes on after a gap."""
        return [row for row in dict.fromkeys(self.gaps) if row < len(self.cells[0])]

    def lacking(self, name: str) -> Refusal:
        template = 'there is no column "{name}"; the columns are: {columns}'
        return Refusal(Message(template, name=name, columns=", ".join(self.names[:30])))

    def line(self, row: int) -> int:
        return self.first_line + row + bisect_right(self.gaps, row)


def find_columns(
    sheet: Worksheet, symbols: Vocabulary | None, reading: Reading, heading_line: int | None = None
) -> Columns:
    """Find a sheet's columns. Titles and units stay unmarked, to be asked about if they hold data."""
    # A comment above the data may be its heading, as NumPy writes it.
    first = next(iter(uncommented := without_comments(sheet, symbols)), 0)
    head = {line: row for line, row in sheet.head.items() if line < first} | uncommented
    lines, rows, listing = list(head), list(head.values()), sheet.listing
    start = (
        lines.index(heading_line) + 1 if heading_line in lines else _first_data_row(rows, symbols, reading)
    )
    if start >= len(rows):
        raise Refusal(Message("it holds no observations"))
    top, heading = (start - 1, rows[start - 1]) if heading_line in lines else _heading(rows, lines, start)
    is_settled = heading_line in lines or reading.corrections.heading is not None
    is_in_doubt = heading and not is_settled and _may_be_data(heading, rows[start], symbols)
    if is_in_doubt and symbols and reading.corrections.unknown:
        raise heading_or_data(heading, reading)
    if is_in_doubt and symbols and len(heading) == 1 and not top:
        check_is_heading(heading[0], symbols.names, reading)
    listing.rows = sheet.rows if sheet.text else listing.rows
    for at in range(top, start):
        if at == top and is_in_doubt:
            listing.skip([lines[at]], HEADING, ", ".join(filter(None, rows[at])))
        elif at == top or set(rows[at]) & set(heading) - {""}:
            listing.use([lines[at]], HEADING)
    listing.use(range(lines[start], END), OBSERVATIONS)
    reading.understand(heading=bool(heading))
    width = max(map(len, rows[top:]))
    bounds.COLUMNS.check(width)
    # A heading may come again on each page, but a lone word that comes again may be an observation.
    may_repeat = not symbols or len(heading) > 1 or any(map(is_usual_heading, heading))
    is_distinctive = may_repeat and not any(map(str.isdecimal, heading[:1]))
    headings = [_row_at(sheet, line) for line in lines[top:start]] if is_distinctive else []
    whole = _columns(sheet, lines[start], width, headings, symbols)
    if not whole.cells[0]:
        raise Refusal(Message("it holds no observations"))
    names = heading + [""] * (width - len(heading))
    used = [at for at in range(width) if names[at] or any(map(str.strip, whole.cells[at]))]
    return replace(
        whole,
        cells=[whole.cells[at] for at in used],
        places=[at + 1 for at in used],
        heading=[names[at] for at in used] if heading else None,
    )


def without_comments(sheet: Worksheet, symbols: Vocabulary | None) -> dict[int, list[str]]:
    """The first rows of the sheet that are no comments, by line."""
    return {line: row for line, row in sheet.head.items() if not _is_comment(row, sheet, symbols)}


def _is_comment(row: list[str], sheet: Worksheet, symbols: Vocabulary | None) -> bool:
    """Whether a row begins with # and a space. A # alone in a cell is a value, or heads the row numbers."""
    is_a_word = row[0] == "#" and sheet.separator is None and bool(sheet.text)
    return (is_a_word or bool(re.match(r"#\s", row[0]))) and not (symbols and symbols.knows(row[0]))


def _heading(rows: list[list[str]], lines: list[int], start: int) -> tuple[int, list[str]]:
    """The row that the heading begins on, and its names. With no heading, `start` and no names."""
    if not start:
        return start, []
    width = Counter(map(len, rows[start:])).most_common(1)[0][0]
    fullest = max(map(_filled, rows[start:]))

    def could_head(row: list[str]) -> bool:
        return _filled(row) >= min(2, fullest) or (len(row) == width and not row[0])

    if width == 1:
        return start - 1, rows[start - 1]
    # Below several rows of names, pandas gives its index's name a row of its own.
    is_index_name = start > 2 and _filled(rows[start - 1]) == 1 and role_of(rows[start - 1][0]) == "label"
    last = first = start - 1 - is_index_name
    if not could_head(rows[last]):
        return start, []
    while first and lines[first - 1] + 1 == lines[first] and fullest > 1 and could_head(rows[first - 1]):
        if _filled(rows[first - 1]) > max(width, fullest):
            break
        first -= 1
    if is_index_name:
        return first, [rows[start - 1][0], *rows[first][1:]]
    below = zip(*rows[start : start + 3], strict=False)
    times = [at for at, cells in enumerate(below) if is_date(cells[0]) or counts_rows(list(cells))]
    best, names = merged_heading(rows[first:start], times)
    return first + best, names


def _may_be_data(heading: list[str], below: list[str], symbols: Vocabulary | None) -> bool:
    """Whether the heading could be an unknown first observation, because it is no usual name of a column."""
    if len(heading) == 1:
        return not is_usual_heading(heading[0])
    return symbols is not None and not any(map(role_of, heading)) and not any(map(_DIGITS.search, below))


def _first_data_row(rows: list[list[str]], symbols: Vocabulary | None, reading: Reading) -> int:
    width = max(map(len, rows))
    bounds.check_values(width * len(rows))
    columns = [[row[at] for row in rows if at < len(row) and row[at]] for at in range(width)]
    shapes = [Counter(map(_shape, column)) for column in columns]
    # Dates, counters and measurements: a word in such a column is its heading.
    has_digits = [
        sum("9" in shape for shape in map(_shape, c[-20:])) * 2 >= len(c[-20:]) > 1 for c in columns
    ]
    is_wide = 2 * sum(_filled(row) > 1 for row in rows) > len(rows)

    def is_data(row: list[str]) -> bool:
        cells = [(at, cell) for at, cell in enumerate(row) if cell]
        if all(is_missing(cell) for _, cell in cells) or (
            symbols and len(cells) == 1 and symbols.resembles(cells[0][1])
        ):
            return True
        if cells[0][1].startswith("#") or cells[0][1].endswith((":", "：")):
            return bool(symbols and symbols.knows(cells[0][1]))
        # The first such column decides: a slip beside a date is a slip, and 2024 beside "year" a heading.
        telling = next((cell for at, cell in cells if has_digits[at] and not is_gap(cell)), "9")
        if "9" not in _shape(telling) and not _NOT_FINITE.fullmatch(telling):
            return bool(symbols) and all(symbols and symbols.knows(cell) for _, cell in cells)
        return any(
            is_amount(cell)
            or cell == "?"
            or _NOT_FINITE.fullmatch(cell)
            or shapes[at][_shape(cell)] > 1
            or (symbols and symbols.resembles(cell))
            for at, cell in cells
        )

    top = next((at for at, row in enumerate(rows) if _filled(row) > 1), 0) if is_wide else 0
    below = next(
        (at + 1 for at in range(min(len(rows) - 1, 8)) if _is_surely_a_heading(rows, at, symbols)), 0
    )
    start = next(
        (at for at, row in enumerate(rows[:_MOST_TITLES]) if at >= below and is_data(row)), max(top, below)
    )
    if reading.corrections.heading is not None:
        return max(start, top + 1) if reading.corrections.heading else top
    if start == top and _may_head_the_columns(rows[start:]):
        raise heading_or_data(rows[start], reading)
    is_plain = symbols is None and not any(has_digits) and start > top
    if is_plain and not any(map(role_of, rows[start - 1])):
        raise heading_or_data(rows[start - 1], reading)
    return start


def _is_surely_a_heading(rows: list[list[str]], at: int, symbols: Vocabulary | None) -> bool:
    """Whether a row says what several columns are for, or is pandas' heading for unnamed ones."""
    row = rows[at]
    index = [other[0] for other in rows[at + 1 :]]
    if not row[0] and (_numbers_the_columns(row[1:]) or (index[0] == "0" and counts_rows(index))):
        return all(index) and not any(is_amount(other[0]) for other in rows[:at])
    if role_of(row[0]) in ("sequence", "label") and len(row[0]) > 1 and counts_rows(row[1:]):
        return True
    roles = {role_of(cell) for cell in row if len(cell) > 1 and not (symbols and symbols.knows(cell))}
    return len(roles - {None}) > 1 and not any(map(is_amount, row))


def _may_head_the_columns(rows: list[list[str]]) -> bool:
    """Whether a first row of numbers may be a heading: weeks, years, or pandas' 0 above decimals."""
    first, *rest = rows
    if not rest or counts_rows([row[0] for row in rows]):
        return False
    are_whole = all(cell.isdecimal() or not cell for row in rest for cell in row)
    is_counted = (counts_rows(first) or counts_rows(first[1:])) and len(set(first)) == len(first)
    return is_counted or (_numbers_the_columns(first) and not are_whole and len(rest) > 1)


def _numbers_the_columns(cells: list[str]) -> bool:
    filled = unicodedata.normalize("NFKC", " ".join(cells)).split()
    return bool(filled) and filled == list(map(str, range(len(filled)))) and all(cells[: len(filled)])


def _row_at(sheet: Worksheet, line: int) -> list[str]:
    return next(islice(sheet.rows(), line - 1, None))


def _columns(
    sheet: Worksheet, first_line: int, width: int, headings: list[list[str]], symbols: Vocabulary | None
) -> Columns:
    """Read the data from `first_line` on. One flat list spares the garbage collector a million small ones."""
    flat: list[str] = []
    gaps: list[int] = []
    short_rows: list[tuple[int, int]] = []  # With the last column that each fills.
    rows = islice(sheet.rows(), first_line - 1, None)
    total = sheet.text.count("\n") if sheet.text else 0
    end, checked = first_line - 1, 0
    while some := list(islice(rows, 1 + _CELLS_AT_ONCE // width)):
        start, end = end + 1, end + len(some)
        # Most stretches of a long file are all data, and need not be looked at row by row.
        if (
            set(map(len, some)) == {width}
            and not any(each in some for each in headings)
            and min(some)[0] > "$"
        ):
            flat += chain.from_iterable(some)
            some.clear()
        for line, row in enumerate(some, start):
            if len(row) == width and row[0] > "$" and row not in headings:
                flat += row
            elif not (text := " ".join(row).strip()) or row in headings or _is_comment(row, sheet, symbols):
                gaps.append(len(flat) // width)
                sheet.listing.skip([line] * bool(text), HEADING if row in headings else COMMENT, text)
            else:
                short_rows += [(len(flat) // width, len(row) - 1)] * (len(row) < width)
                flat += fitted(row, width, line)
        limits.TICKS.check(len(flat) // width)
        if len(flat) > 1.1 * checked:  # Asking how much memory is free takes a while.
            bounds.check_values(checked := len(flat))
        progress.report(end, max(total, end))
    if sheet.text and "\n" in "".join(flat[-width:]) and sheet.text.count('"') % 2:
        raise Refusal(Message("a double quote is never closed")).at(Message("line {line}", line=end))
    columns = Columns([flat[at::width] for at in range(width)], [], None, sheet, first_line, gaps)
    _drop_footers(columns, symbols)
    for at, last in short_rows if sheet.text else ():
        _check_is_one_cell(columns, at, last, symbols)
    return columns


def _check_is_one_cell(columns: Columns, row: int, column: int, symbols: Vocabulary | None) -> None:
    """Refuse a row with a mistyped separator, whose last value would otherwise be read as missing."""
    cells = columns.cells[column]
    if row < len(cells) and len(pieces := _PIECE.findall(cells[row])) > min(
        (len(_PIECE.findall(cell)) for cell in cells[:20] if cell), default=1
    ):
        is_a_value = symbols.knows(pieces[-1]) if symbols else is_amount(pieces[-1])
        if is_a_value and len(pieces) > 1:
            template = 'line {line}: "{cell}" is not parted as the other lines are'
            raise Refusal(Message(template, line=columns.line(row), cell=cells[row].strip()))


def _drop_footers(columns: Columns, symbols: Vocabulary | None) -> None:
    """Skip the totals and notes below the data, which would otherwise be more ticks."""
    cells = columns.cells
    first = next((column for column in cells if any(column[:50])), cells[0])
    usual = Counter(map(_shape, first[:400]))
    top = [cell.strip() for cell in first[:50] if _DIGITS.search(cell)][: max(3, len(first) // 2)]
    is_dated = len(cells) > 1 and len(top) > 1 and all(map(is_date, top))
    is_counted = len(cells) > 1 and counts_rows(top)
    # Under merged cells, a row without its date is no footer.
    is_gapless = all(map(str.strip, first[: min(400, len(first) - 1)]))

    def is_summary(last: str) -> bool:
        """A total or a maximum has a word, or nothing, where its date would be."""
        if symbols and any(symbols.knows(column[-1]) for column in cells):
            return False
        if not last:
            return is_dated and is_gapless
        is_like_the_dates = is_date(last) or _outline(last) in map(_outline, top)  # Such as "Mai 2024".
        return (is_dated or is_counted) and last[0].isalpha() and not (is_gap(last) or is_like_the_dates)

    for _ in range(min(len(first) - 1, _MOST_TITLES)):
        last = first[-1].strip()
        is_alone = len(cells) > 1 and not any(column[-1].strip() for column in cells if column is not first)
        is_odd = usual[_shape(last)] <= 1 and not (symbols and symbols.resembles(last))
        is_undated = "9" in _shape(first[0]) and "9" not in _shape(last)
        is_prose = is_alone and (is_undated or (" " in last and " " not in first[0].strip()))
        is_named = _FOOTER.match(last) and (len(cells) > 1 or is_undated or ":" in last or "：" in last)
        if not (is_summary(last) or (is_odd and (is_named or is_prose))):
            return
        row = [column.pop().strip() for column in cells]
        columns.sheet.listing.skip([columns.line(len(first))], Message("footnote"), " ".join(row))


def counts_rows(cells: list[str]) -> bool:
    """Whether the cells are row numbers, or years in either order. They may start again for each sequence."""
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 19 for cell in cells):
        return False
    first, *_ = numbers = list(map(int, cells))
    step = 1 if numbers[2] - first == 2 else -1 if numbers[2] - first == -2 and first > _EARLIEST_YEAR else 0
    return bool(step) and all(b in (a + step, first) for a, b in pairwise(numbers))


def _shape(cell: str) -> str:
    return _DIGITS.sub("9", cell.strip().casefold())


def _outline(cell: str) -> str:
    return _LETTERS.sub("a", _shape(cell))


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))
