"""What the sheets of a CSV file or a workbook hold: a model, a lone matrix or data."""

import re
from collections.abc import Iterator
from functools import partial

from ...base import Message, Refusal, limits
from ...base.messages import part_name
from ...base.typed_number import read_cells
from ...model import Sequence, Table
from ...model.sequence import write_observations
from ..block import Block, is_word, labelled, sums_to_one
from ..listing import END, NOT_USED, OBSERVATIONS, Listing, Usage
from ..observation_text import is_missing
from ..reading import Reading
from ..source import Found, Source, Variable, Words, Worksheet
from .detection import goes_with_tables, has_tables, is_surely_a_model, rearranged
from .labelled import Labelled
from .long_table import read_long_table
from .part_names import PROBABILITIES, SETTINGS, TOTALS, part_in_title, part_named, plain
from .stacked import CORNERS, DATA, DATA_NAMES, SEQUENCE, Section, Stack
from .variables import name_after_file, names_in_file, part_of_file

SPARSE_HEADING = ["from", "to", "probability"]

_AT_TIME_ZERO = re.compile(r"P\(\w_?\{?[0₀]\}?\)")
_PARAMETERS = {"means", "sds", "variances", "rates"}


def read_sheets(sheets: list[Worksheet], source: Source, found: Found, reading: Reading) -> None:
    """Add the tables on the sheets of one file to `found`, or else the sheets themselves as data."""
    wanted, sheets = reading.corrections.content, _chosen(sheets, reading)
    if part := names_in_file(source):
        names = [cell.strip() for row in sheets[0].rows() for cell in row if cell.strip()]
        found.variables.append(Variable(source.path.name, names, sheets[0].listing, range(1, END), part))
        return
    if wanted == "observations" and not any(map(is_surely_a_model, sheets)):
        found.sheets.append(sheets)
        return
    for sheet in sheets:
        sheet.listing.rows = sheet.rows
    pieces = [piece for sheet in sheets for piece in rearranged(sheet)]
    tabled = list(filter(has_tables, pieces))
    is_announced = part_of_file(source) not in (None, "emission") or (
        wanted == "model" and not source.is_one_of_several
    )
    if not (tabled or is_announced or (source.is_one_of_several and _is_one_distribution(sheets[0]))):
        found.sheets.append(sheets)
        return
    tabled = [piece for piece in pieces if piece in tabled or goes_with_tables(piece)] or pieces
    variables = _read_tables(tabled, found, reading)
    if len(variables) == 1:
        name_after_file(variables[0], source)
    found.variables += variables
    if data := [piece for piece in pieces if piece not in tabled and plain(piece.name) in DATA_NAMES]:
        found.sheets.append(data)


def _chosen(sheets: list[Worksheet], reading: Reading) -> list[Worksheet]:
    """The sheets that hold anything, or the one that the user named."""
    name, names = reading.corrections.sheet, tuple(sheet.name for sheet in sheets if sheet.name)
    reading.sheets += names
    sheets = [sheet for sheet in sheets if sheet.head]
    if name is not None and names:
        for sheet in (sheet for sheet in sheets if sheet.name.casefold() != name.casefold()):
            sheet.listing.skip(range(1, END), NOT_USED)
        if not (sheets := [sheet for sheet in sheets if sheet.name.casefold() == name.casefold()]):
            template = 'no sheet called "{name}" holds anything; the sheets are: {sheets}'
            raise Refusal(Message(template, name=name, sheets=", ".join(names)))
    if not sheets:
        raise Refusal(Message("the file is empty"))
    return sheets


def _is_one_distribution(sheet: Worksheet) -> bool:
    numbers = [cell for row in sheet.head.values() for cell in row if cell and not is_word(cell)]
    return sums_to_one(numbers) and not all(map(str.isdecimal, numbers))


def _read_tables(sheets: list[Worksheet], found: Found, reading: Reading) -> list[Variable]:
    """A variable for each table. Settings and observations go straight to `found`."""
    stack = Stack()
    variables: list[Variable] = []
    for sheet in sheets:
        done, listing = len(stack.sections), sheet.listing
        stack.add_sheet(sheet)
        for section in stack.sections[done:]:
            kind, heading = section.kind, section.heading or []
            if kind in (SEQUENCE, DATA):
                _add_observations(section, sheet, found)
                continue
            if kind in SETTINGS:
                variables.append(Variable(kind, _setting(section), listing, section.lines, kind))
                continue
            table: Block | Labelled
            if heading == SPARSE_HEADING and kind == "transition" and (states := _states_of(variables)):
                table = _sparse(section, states)
            elif kind == "initial" and not section.rows and sums_to_one(heading[1:]):
                table = Block([heading[1:]])  # "pi, 1, 0" was no heading.
            elif section.rows:
                table = _block(section, listing, reading)
            elif (
                heading
                and kind in PROBABILITIES[1:]
                and kind not in (each.kind for each in stack.sections if each.rows)
            ):
                raise Refusal(Message("{part} is empty", part=part_name(kind))).at(
                    Message("line {line}", line=section.line)
                )
            else:
                continue
            if any(map(_AT_TIME_ZERO.fullmatch, heading)):
                found.settings.setdefault("initial_time", 0)
            for part, value in _by_parameter(kind, table):
                variables.append(
                    Variable(part or "table", value, listing, section.lines, part, is_unnamed=not part)
                )
    return variables


def _states_of(variables: list[Variable]) -> list[str] | None:
    return next((each.value.column_names for each in variables if each.part == "initial"), None)


def _by_parameter(kind: str | None, table: Block | Labelled) -> list[tuple[str | None, Block | Labelled]]:
    """An emission table with the columns mean and sd is a table of each."""
    parts = [part_named(name) for name in table.column_names or ()] if isinstance(table, Block) else []
    if not (isinstance(table, Block) and kind in (None, "emission") and parts and set(parts) <= _PARAMETERS):
        return [(kind, table)]
    return [
        (part, Block([[row[at]] for row in table.cells], table.row_names)) for at, part in enumerate(parts)
    ]


def _add_observations(section: Section, sheet: Worksheet, found: Found) -> None:
    sheet.listing.use(section.lines, OBSERVATIONS)
    if section.kind == SEQUENCE:
        found.sequences.append(_sequence(section))
    elif section.rows:
        text = write_observations(None if is_missing(cell) else cell for cell in section.rows[0])
        found.words.append(Words(text, line=section.line))
    else:
        found.sheets.append([Worksheet(partial(_rows_below, sheet, section.line), sheet.listing, sheet.name)])


def _block(section: Section, listing: Listing, reading: Reading) -> Block:
    heading, rows = section.heading, section.rows
    whole = [heading, *rows] if heading else rows
    may_be_long = section.kind in (None, "transition", "emission")
    if may_be_long and (block := read_long_table(whole, None, None, reading.notes)):
        return block
    if heading and _has_corner(heading, section):
        whole[0] = ["", *heading[1:]]
    elif section.kind == "initial" and heading and _is_all_values(heading, rows):
        return Block(rows, None, heading)
    block = labelled(whole, has_heading=bool(heading) or None)
    names = block.column_names or []
    has_totals = section.kind in (None, *PROBABILITIES) and len(names) > 2 and plain(names[-1]) in TOTALS
    if has_totals and all(sums_to_one(row[-1:]) and sums_to_one(row[:-1]) for row in block.cells):
        listing.columns[len(whole[0]) - 1] = names[-1], Usage(Message("totals"), is_skipped=True)
        return Block([row[:-1] for row in block.cells], block.row_names, names[:-1])
    return block


def _is_all_values(heading: list[str], rows: list[list[str]]) -> bool:
    """Whether a single row has no label, even if its first cell is mistyped and so looks like one."""
    is_one_row = list(map(len, rows)) == [len(heading)]
    return is_one_row and bool(heading[0]) and not part_in_title(heading[0]) and not sums_to_one(rows[0][1:])


def _has_corner(heading: list[str], section: Section) -> bool:
    """Whether the first heading stands over the states' names, even if those are numbers."""
    if len(heading) < max(map(len, section.rows)):
        return False
    is_named = section.kind is not None and part_named(heading[0]) == section.kind
    has_codes = all(row[0].isdecimal() for row in section.rows) and len(section.rows) > 1
    return heading[0].casefold() in CORNERS or (is_named and has_codes)


def _sparse(section: Section, states: list[str]) -> Labelled:
    limits.SPARSE_STATES.check(len(states))
    index = {name: state for state, name in enumerate(states)}
    for row in section.rows:
        if len(row) != 3 or row[0] not in index or row[1] not in index:
            template = 'transition: "{row}" is not two states and a probability'
            raise Refusal(Message(template, row=", ".join(row[:4])))
    places = [(index[source], index[target]) for source, target, _ in section.rows]
    if len(set(places)) < len(places):
        raise Refusal(Message("transition: a pair of states is listed twice"))
    cells = dict(zip(places, read_cells([row[2] for row in section.rows]), strict=True))
    table = Table.sparse((len(states), len(states)), cells)
    return Labelled(table, states, states)


def _setting(section: Section) -> str:
    """The setting as text or JSON. A spreadsheet writes TRUE in capitals."""
    is_plain = section.kind in ("title", "notes") or section.name[0] == "{"
    return section.name if is_plain else section.name.lower()


def _sequence(section: Section) -> Sequence:
    """Read a sequence as we write it: a heading, then each tick's number, values, state and label."""
    heading = section.heading
    if heading is None or section.rows:
        template = 'line {line}: a sequence needs a first column "tick" of numbers'
        raise Refusal(Message(template, line=section.line))
    columns = [section.ticks[at :: len(heading)] for at in range(len(heading))]
    extra = {name: columns[at] for at, name in enumerate(heading) if name in ("true state", "tick label")}
    values = [column for name, column in zip(heading[1:], columns[1:], strict=True) if name not in extra]
    states, labels = extra.get("true state"), extra.get("tick label")
    return Sequence(
        tuple(values[0] if len(values) == 1 else zip(*values, strict=True)),
        section.name,
        None if states is None else tuple(state or None for state in states),
        None if labels is None else tuple(labels),
    )


def _rows_below(sheet: Worksheet, line: int) -> Iterator[list[str]]:
    return (row if number > line else [] for number, row in enumerate(sheet.rows(), 1))
