"""Places a pasted table, path or number among an exercise's cells."""

import re
import unicodedata
from collections.abc import Iterator

from ..base.number_style import Form, NumberStyle
from ..base.typed_number import read_number
from ..files.block import Block, padded, trimmed
from ..files.delimited import find_separator, split_rows, with_plain_newlines
from ..files.observation_text import Vocabulary, read_names
from ..files.pasted import read_block
from ..model.answers import AnswerCell
from .exercise import Exercise
from .marking import Verdict, mark, recognise
from .part import PATH, TOTAL, AnswerTable, tick_of
from .written import read_written

_ARROWS = re.compile(r"\s*(?:-+>|[→⇒])\s*")
# Such as "P(O) = 0.153 + 0.042 = 0.195", under a table.
_BOTTOM_LINE = re.compile(r"^[^\n\d]{0,12}P\([^\n)]{0,60}\)([^\n]{0,200}\d[^\n]{0,20})\s*\Z", re.MULTILINE)
_BEFORE_A_VALUE = re.compile(r"[=≈:：|;\t]")
_TICK = re.compile(r"\D{0,12}(\d{1,6})(?:\D.*)?")


def pasted_answers(
    exercise: Exercise, text: str, at: AnswerCell, style: NumberStyle
) -> dict[AnswerCell, str]:
    """The answers that pasted text gives.

    Labels decide where their cells go, and a whole table may be transposed. Any other block starts at `at`.
    """
    if not (table := exercise.only_table):
        return _in_place(exercise, next(each for each in exercise.tables if at in each.cells()), text, at)
    if line := _BOTTOM_LINE.search(text):
        rest = text[: line.start()]
        total = {TOTAL: _last_value(line[1])} if table.total else {}
        return (pasted_answers(exercise, rest, at, style) if rest.strip() else {}) | total
    states, length = exercise.run.model.states, len(exercise.ticks)
    if table.has_path:
        path = read_names(_ARROWS.sub(" ", text), states)
        is_wanted = at[1] == PATH or (len(path) == length and not any(read_number(n or "") for n in path))
        if path and is_wanted and all(name in states for name in path):
            first = 1 if len(path) == length else tick_of(at)
            if first + len(path) - 1 <= length:
                return {(tick, PATH): name or "" for tick, name in enumerate(path, first)}
    if (len(text.split()) == 1 and at == TOTAL) or _is_one_answer(exercise, text):
        return {at: text.strip()}
    if listed := _listed(exercise, text):
        return listed
    blocks = _blocks(exercise, text)
    placings = [
        placing
        for block in blocks
        for turned in (block, block.transposed())
        for placing in _placings(exercise, turned, at, is_turned=turned is not block)
    ]
    if not placings:
        raise blocks[0].misfit(length, len(states))

    def plausibility(placing: tuple[int, dict[AnswerCell, str]]) -> tuple[int, int]:
        """Of the two ways to read an unlabelled square table, prefer the one with more explained cells."""
        convention = recognise(exercise, placing[1], style)
        marks = mark(exercise, placing[1], convention.style, convention.scalings).values()
        return placing[0], sum(
            each.verdict.is_right + (each.verdict is Verdict.CARRIED) + bool(each.diagnosis) for each in marks
        )

    return max(placings, key=plausibility)[1]


def _in_place(exercise: Exercise, table: AnswerTable, text: str, at: AnswerCell) -> dict[AnswerCell, str]:
    """Paste into one of several tables. A block of the table's size fills it; any other starts at `at`."""
    rows = [[entry for entry in row.entries if not isinstance(entry, str)] for row in table.rows]
    if _is_one_answer(exercise, text) or len(text.split()) == 1:
        return {at: text.strip()}
    if any(cell[1] == PATH for cell in rows[0]):  # The names of states would be taken for labels.
        block = Block(padded(_rows(text) or [[""]]))
    else:
        block = _blocks(exercise, text)[0]
    shape = len(rows), len(rows[0])
    top, left = next(((top, row.index(at)) for top, row in enumerate(rows) if at in row), shape)
    if block.shape == shape:
        top = left = 0
    states, names = exercise.run.model.states, block.column_names or ()
    if (
        block.shape[1] == shape[1]
        and list(table.headings) == list(states)
        and sorted(names) == sorted(states)
    ):
        block = Block([[row[names.index(state)] for state in states] for row in block.cells])
    for turned in (block, block.transposed()) if 1 in block.shape else (block,):
        if top + turned.shape[0] <= shape[0] and left + turned.shape[1] <= shape[1]:
            lines = zip(rows[top:], turned.cells, strict=False)
            return {cell: word for row, line in lines for cell, word in zip(row[left:], line, strict=False)}
    raise block.misfit(*shape)


def _is_one_answer(exercise: Exercise, text: str) -> bool:
    """Whether the text is one number or formula. "-2.8 -1.1" is a row of logs, and not a subtraction."""
    if re.search(r"[\t\n]|\s[-−]\S", text.strip()):
        return False
    return read_written(text, NumberStyle(Form.LOG), exercise.run.model.parameter_values) is not None


def _blocks(exercise: Exercise, text: str) -> list[Block]:
    """The table as it is read without the exercise's ticks and states, and then with them as its labels."""
    states, ticks = exercise.run.model.states, list(map(str, exercise.ticks))

    def is_arithmetic(cell: str) -> bool:
        is_plain = read_number(cell) is not None or cell in states or "=" in cell
        return not is_plain and _is_one_answer(exercise, cell)

    return [read_block(text, None, None, is_arithmetic), read_block(text, ticks, states, is_arithmetic)]


def _rows(text: str) -> list[list[str]]:
    text = with_plain_newlines(text)
    return trimmed(split_rows(text, find_separator(text)))


def _last_value(working: str) -> str:
    """The number that ends a line of working. A comma inside it is a decimal mark; others are separators."""
    fields = [field.strip(' \r,"。').rstrip(".") for field in _BEFORE_A_VALUE.split(working)]
    last = next(field for field in reversed(fields) if field)
    return last if read_written(last, NumberStyle(Form.LOG)) else re.split(r"[,\s]+", last)[-1]


def _listed(exercise: Exercise, text: str) -> dict[AnswerCell, str]:
    """Read a list with a line for each cell: its tick, its state, perhaps some working, and its value."""
    states = exercise.run.model.states
    vocabulary, cells = Vocabulary(states), dict[AnswerCell, str]()
    rows = [row for row in _rows(text) if len(row) > 2]
    for row in rows:
        tick, name = _TICK.fullmatch(row[0]), vocabulary.meaning(row[1])
        if tick and int(tick[1]) in exercise.ticks and name in states:
            cells[int(tick[1]), states.index(name)] = row[-1]
    # In a table with a row for each tick, no tick comes twice.
    return cells if len(cells) >= len(rows) - 1 and len({tick for tick, _ in cells}) < len(cells) else {}


def _placings(
    exercise: Exercise, block: Block, at: AnswerCell, *, is_turned: bool
) -> Iterator[tuple[int, dict[AnswerCell, str]]]:
    """The ways to read `block` with a row for each tick, each with a score for how sure it is."""
    states, length = exercise.run.model.states, len(exercise.ticks)
    height, width = block.shape
    vocabulary = Vocabulary(states)
    named = {
        column: states.index(name)
        for column, label in enumerate(block.column_names or ())
        if (name := vocabulary.meaning(label)) in states
    }
    ticks, top = _ticks(block, exercise), 1 if height == length else max(tick_of(at), 1)
    if len(set(named.values())) == len(named) > 0:
        confidence, columns = 3 + (len(named) == width), named
        if (
            exercise.path_cells
            and width - 1 > max(named)
            and any(vocabulary.knows(row[-1]) for row in block.cells)
        ):
            columns[width - 1] = PATH
    elif width == len(states) and (height == length or ticks):
        confidence, columns = 2, dict(enumerate(range(width)))
    elif not is_turned and 0 <= at[1] <= len(states) - width:
        confidence, columns, top = 0, dict(enumerate(range(at[1], at[1] + width))), tick_of(at)
    elif width == len(states) and height < length:
        confidence, columns, top = -1, dict(enumerate(range(width))), 1
    else:
        return
    rows = ticks or range(top, top + height)
    if max(rows) <= length:
        cells = {
            (tick, state): row[column]
            for tick, row in zip(rows, block.cells, strict=True)
            for column, state in columns.items()
        }
        yield 2 * confidence + bool(ticks), {cell: text for cell, text in cells.items() if cell[0]}


def _ticks(block: Block, exercise: Exercise) -> list[int] | None:
    """The ticks that the rows are labelled with, as in 2, t=2 or α₂."""
    found = [_TICK.fullmatch(unicodedata.normalize("NFKC", label)) for label in block.row_names or ()]
    ticks = [int(match[1]) for match in found if match]
    is_usable = ticks and len(set(ticks)) == len(found) and max(ticks) <= len(exercise.ticks)
    return ticks if is_usable else None
