"""Cuts a sheet into the tables that are stacked on it. Blank rows mean nothing: headings part the tables."""

import re
from dataclasses import dataclass, field
from itertools import islice, zip_longest

from ...base import Message, Refusal
from ...base.typed_number import is_number, read_number
from ..block import fitted, is_word, without_empty_end
from ..listing import COMMENT, END, OBSERVATIONS, Listing, Usage
from ..source import Worksheet
from .long_table import is_long_heading
from .part_names import (
    EMISSIONS,
    PROBABILITIES,
    REMARKS,
    TOTALS,
    part_in_title,
    part_named,
    plain,
    setting_named,
)

SEQUENCE = "sequence"
DATA = "data"
CORNERS = ("state", "states", "from\\to", "状态")
DATA_NAMES = ("observations", "sequences", "data", "obs", "观测序列", "观测", "数据")
_START_TAG = "<s>"
_CELLS_LOOKED_AT = 50
_ROUNDING_OF_A_TOTAL = 0.02
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{2,4}|\d\d?月\d\d?日|\d\d?-[A-Z][a-z]{2}")


@dataclass
class Section:
    """One table, or a setting, a sequence or data, as `kind` says; None if nothing names it.

    It begins on `line`. `lines` are those of its title, heading and rows.
    """

    kind: str | None
    line: int
    heading: list[str] | None = None
    rows: list[list[str]] = field(default_factory=list)
    name: str = ""
    ticks: list[str] = field(default_factory=list)  # A sequence's rows, end to end.
    lines: list[int] = field(default_factory=list)
    labels: set[str] = field(default_factory=set)  # The first cells of the rows that were added.

    def add(self, row: list[str], line: int) -> None:
        self.rows.append(row)
        self.labels.add(row[0])
        self.lines.append(line)


class Stack:
    """The sections of a file, sheet after sheet."""

    def __init__(self) -> None:
        self.sections: list[Section] = []
        self._states: set[str] = set()

    def add_sheet(self, sheet: Worksheet) -> None:
        margin = min(next(at for at, cell in enumerate(row) if cell) for row in sheet.head.values())
        remarks, listing, line, ticks_from = remarks_column(sheet), sheet.listing, 0, 0
        is_whole = sheet.rows is listing.rows  # A strip's blank row may hold another table's cells.
        if remarks is not None and is_whole:
            name = next(row[remarks] for row in sheet.head.values() if "".join(row[remarks:]))
            listing.columns[remarks] = name, Usage(COMMENT, is_skipped=True)
        self.sections.append(Section(part_in_title(sheet.name), 1))
        for line, raw in enumerate(sheet.rows(), 1):
            current = self.sections[-1]
            if current.kind == DATA:
                return
            if current.kind == SEQUENCE and current.heading and raw and raw[0].isdecimal():
                width, ticks_from = len(current.heading), ticks_from or line
                current.ticks += raw if len(raw) == width else fitted(raw, width, line)
                continue
            listing.use(range(ticks_from or line, line), OBSERVATIONS)
            ticks_from = 0
            if not (row := _tidied(raw, margin, remarks)):
                listing.use([line] if is_whole and not any(raw) else [], None)
            elif current.kind == SEQUENCE and row[0] == "tick":
                current.heading = row
                current.lines.append(line)
            elif not row[0].startswith("#") or row[0].casefold() in self._states or _has_numbers(row):
                self._check_no_dates(row, line, current)
                self._add(row, line, current, listing)
            elif (part := part_named(" ".join(row))) and part != "end" and not self._lacks_rows(current):
                self.sections.append(Section(part, line, lines=[line]))  # A comment as a title.
        listing.use(range(ticks_from or line + 1, line + 1), OBSERVATIONS)
        listing.use(range(line + 1, END), None)

    def _add(self, row: list[str], line: int, current: Section, listing: Listing) -> None:
        first = row[0]
        if self._continues(row, current):
            current.add(row, line)
        elif first == SEQUENCE and len(row) <= 2:
            self.sections.append(Section(SEQUENCE, line, name="".join(row[1:]), lines=[line]))
        elif len(row) == 2 and (setting := setting_named(first)):
            self.sections += [Section(setting, line, name=row[1], lines=[line]), Section(None, line)]
        elif plain(first) in DATA_NAMES and self._has(*EMISSIONS):
            self.sections.append(Section(DATA, line, rows=[row[1:]] if row[1:] else [], lines=[line]))
            self.sections += [Section(None, line)] if row[1:] else []
        elif len(cells := [cell for cell in row if cell]) == 1 and is_word(cells[0]):
            self._add_title(row, line, current)
        elif _is_totals(row, current):
            listing.skip([line], Message("totals"), " ".join(row))
        elif self._is_heading(row, current):
            self._add_heading(row, line, current)
        elif (part := part_named(first)) and _is_a_tables_name(first, current):
            # "pi, 0.6, 0.4": a table of one row, which lies under the last heading of states.
            is_headed = current.heading and not current.rows and current.kind in (None, part)
            heading = current.heading if is_headed or current.kind == "transition" else None
            lines = [*current.lines, line] if is_headed else [line]
            section = Section(part, line, heading, [["", *row[1:]]], lines=lines)
            goes_on = part in ("transition", "emission") and not heading  # The name is beside its first row.
            self.sections.insert(len(self.sections) if goes_on else -1, section)
        else:
            current.add(row, line)

    def _continues(self, row: list[str], current: Section) -> bool:
        """Whether it is a state's own row, even if the state is called A, start or title."""
        first = row[0]
        if first.casefold() not in self._states or len(row) < 2 or current.kind == SEQUENCE:
            return False
        if _is_long_row(row, current):
            return True
        is_full = current.kind == "initial" and any(len(above) > 2 for above in current.rows)
        is_new = first not in current.labels or current.kind == "covariances"
        return is_new and not is_full and _has_numbers(row)

    def _lacks_rows(self, current: Section) -> bool:
        expected = 1 if current.kind == "initial" else len(self._states)
        return bool(current.heading) and current.kind != SEQUENCE and len(current.rows) < expected

    def _check_no_dates(self, row: list[str], line: int, current: Section) -> None:
        """Refuse a date among probabilities. A state, a symbol, a sequence or a title may well be one."""
        first, heading = row[0], current.heading
        if current.kind not in PROBABILITIES or not heading or part_in_title(first):
            return
        is_a_pair = len(row) == 2 and first and first.casefold() not in self._states
        if is_a_pair or first == SEQUENCE or plain(first) in DATA_NAMES:
            return
        cells = row[2 if is_long_heading(heading) else 1 : _CELLS_LOOKED_AT]
        date = next(filter(_DATE.fullmatch, cells), None)
        if date and not any(map(_DATE.fullmatch, heading)):
            template = 'line {line}: "{cell}" is a date; a spreadsheet makes one of 1/2, so type =1/2 there'
            raise Refusal(Message(template, line=line, cell=date))

    def _is_heading(self, row: list[str], current: Section) -> bool:
        if not _has_numbers(row) or (
            row[0].casefold() in CORNERS and not current.rows and not current.heading
        ):
            return True
        names = row[1:]
        if len(set(names)) < len(names) or not all(names):
            return False
        is_fresh = not current.heading and not current.rows
        if current.heading and not current.rows:
            return False
        if _is_long_row(row, current):
            return False
        if part_named(row[0]) in ("means", "sds", "variances", "rates"):
            return False
        are_states = {name.casefold() for name in names} == self._states
        are_names = are_states or all(name.isdecimal() or is_word(name) for name in names)
        if not row[0] or part_named(row[0]):
            return len(names) > 1 and are_names and (not any(map(is_word, names)) or is_fresh or bool(row[0]))
        return is_fresh and are_names and sum(int(name[:9]) for name in row if name.isdecimal()) > 1

    def _add_title(self, row: list[str], line: int, current: Section) -> None:
        title = row[-1]
        is_column_heading = current.kind and not current.heading and not current.rows
        if part := part_in_title(title):
            self.sections.append(Section(part, line, lines=[line]))
        elif is_column_heading:
            current.lines.append(line)
        elif current.rows or not current.heading:
            self.sections.append(Section(None, line))

    def _add_heading(self, row: list[str], line: int, current: Section) -> None:
        part = None if row[0].lower() == _START_TAG else part_in_title(row[0])
        # In "A B" above rows of two numbers, A is a state; that shows only later, from the width.
        is_short_name = len(plain(row[0])) == 1 and row[0] != "π"
        announced = None if current.rows else current.kind
        kind = announced if announced and (is_short_name or not part) else part
        self.sections.append(
            Section(kind, line, row, lines=[*(current.lines if kind and kind == announced else []), line])
        )
        if kind in ("initial", "transition") and not self._states:
            self._states = {name.casefold() for name in row[1:]}
            is_corner = not row[0] or row[0].casefold() in CORNERS or (part and kind == part)
            self._states |= set() if is_corner else {row[0].casefold()}

    def _has(self, *kinds: str) -> bool:
        return any(section.kind in kinds and section.rows for section in self.sections)


def _is_a_tables_name(name: str, current: Section) -> bool:
    """Whether a table's usual name means that table here. Under a heading, A or <s> may be a state."""
    if name.lower() == _START_TAG:
        return name not in (current.heading or ()) and not (current.kind == "emission" and current.heading)
    return name == "π" or len(plain(name)) > 1 or not current.heading


def _is_totals(row: list[str], current: Section) -> bool:
    """Whether a row is called a total and is one. A state or a symbol may have that name too."""
    is_named = plain(row[0]) in TOTALS and row[0] not in (current.heading or ()) and not part_named(row[0])
    if not is_named or len(current.rows) < 2 or current.kind not in (None, *PROBABILITIES):
        return False
    columns = islice(zip_longest(row, *current.rows, fillvalue=""), 1, _CELLS_LOOKED_AT)
    return _has_numbers(row) and all(_is_sum(total, cells) for total, *cells in columns if total)


def _is_sum(total: str, cells: list[str]) -> bool:
    value = read_number(total)
    above = sum(read_number(cell) or 0 for cell in cells)
    return value is not None and abs(value - above) <= _ROUNDING_OF_A_TOTAL


def remarks_column(sheet: Worksheet) -> int | None:
    """A last column headed "Notes" or the like, with no number below it."""
    rows = list(sheet.head.values())
    for row in (_tidied(row, 0, None) for row in rows[:3]):
        if len(row) > 2 and plain(row[-1]) in REMARKS:
            at = len(row) - 1
            return None if any(len(each) > at and _has_numbers(each[at : at + 1]) for each in rows) else at
    return None


def _tidied(row: list[str], margin: int, remarks: int | None) -> list[str]:
    cells = without_empty_end(["" if at == remarks else cell.strip() for at, cell in enumerate(row)])
    if cells[1:] == ["="] and part_named(cells[0]):  # MATLAB prints "A =" above a matrix.
        cells.pop()
    return cells if any(cells[:margin]) else cells[margin:]


def _has_numbers(row: list[str]) -> bool:
    return any(cell and (is_number(cell) or not is_word(cell)) for cell in row[1:] or row)


def _is_long_row(row: list[str], current: Section) -> bool:
    is_triple = len(row) == 3 and bool(row[0]) and not is_word(row[2])
    return is_triple and current.heading is not None and (is_long_heading(current.heading) or is_word(row[1]))
