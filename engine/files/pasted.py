"""One table, from whatever was on the clipboard."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from .block import Block, Names, are_among, is_word, labelled, padded, trimmed
from .delimited import find_separator, split_rows, with_plain_newlines, without_fences
from .tables.literals import check_is_read, parse_literal
from .tables.long_table import read_long_table

_ASSIGNMENT = re.compile(r"\A\s*\w+ *=[ \t]*\n")
_CELL, _WORD = re.compile(r"[^\t|\n]+"), re.compile(r"""[^\s,;|\[\]"']+""")
_TALL_BRACKET = re.compile("[⎛-⎮]")  # The pieces that a PDF prints around a matrix.
_STAND_IN = re.compile(r"0\.\d{9}73737")


def read_block(
    text: str,
    row_names: Names = None,
    column_names: Names = None,
    is_formula: Callable[[str], object] | None = None,
) -> Block:
    """Read spreadsheet cells, a literal, Markdown or a long table. It refuses only if there is no table.

    The target's names settle whether 1 2 3 is a heading, and turn a table that lies the other way.
    A cell that `is_formula` would be taken for a label, so a number stands in for it while the table is read.
    """
    text = _ASSIGNMENT.sub("", without_fences(with_plain_newlines(text).lstrip("\ufeff")))
    text = _TALL_BRACKET.sub("", text)
    formulas: dict[str, str] = {}

    @cache
    def masked(cell: str) -> str:
        if not (is_formula and is_formula(cell.strip())):
            return cell
        formulas[number := f"0.{len(formulas):09}73737"] = cell.strip()
        return number

    def restored(cell: str) -> str:
        return _STAND_IN.sub(lambda found: formulas.get(found[0], found[0]), cell)

    for pattern in (_CELL, _WORD) if is_formula else ():
        text = pattern.sub(lambda found: masked(found[0]), text)
    check_is_read(text)
    block = _read_literal(text) or _read_rows(split_rows(text, find_separator(text)), row_names, column_names)
    if formulas:
        block = replace(block, cells=[list(map(restored, row)) for row in block.cells])
    return upright(block, row_names, column_names)


def upright(block: Block, row_names: Names, column_names: Names) -> Block:
    """The block, transposed if its labels or its shape show that it lies the other way from its target."""
    return block.transposed() if _lies_the_other_way(block, row_names, column_names) else block


def _read_literal(text: str) -> Block | None:
    """Read a list or a dictionary. Its outer brackets may be missing, which leaves a list on each line."""
    if not (literal := parse_literal(text)):
        return None
    value, rest = literal
    if more := [
        row[0] for line in rest.split("\n") if line.lstrip()[:1] == "[" and (row := parse_literal(line))
    ]:
        value = [value, *more]
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict | list):
        value = value[0]
    rows = [row for row in _items(value) if isinstance(row, list | dict) and row]
    names = list(value) if isinstance(value, dict) and len(rows) == len(value) else None
    if not (rows := rows or ([value] if value else [])):
        return None
    if not all(isinstance(row, dict) for row in rows):
        return Block(padded([list(map(_text, _items(row))) for row in rows]), names)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return Block([[_text(dict(row).get(key, "0")) for key in columns] for row in rows], names, columns)


def _items(value: Any) -> list[Any]:
    return list(value.values() if isinstance(value, dict) else value)


def _text(cell: Any) -> str:
    return cell if isinstance(cell, str) else "[…]"


def _read_rows(lines: Iterable[list[str]], row_names: Names, column_names: Names) -> Block:
    rows = trimmed(lines)
    while len(rows) > 1 and _is_title(rows[0], rows[1]):
        rows = rows[1:]
    rows = trimmed(rows)
    return read_long_table(rows, row_names, column_names) or labelled(rows, row_names, column_names)


def _is_title(row: list[str], below: list[str]) -> bool:
    is_alone = len(row) == 1 and is_word(row[0]) and len(below) > 1
    is_above_heading = len(below) > 1 and all(is_word(cell) for cell in below[1:]) and is_word(row[-1])
    return is_alone or (is_above_heading and len(row) != len(below) and len(below) > 2)


def _lies_the_other_way(block: Block, row_names: Names, column_names: Names) -> bool:
    if not column_names:
        return False
    if block.row_names and row_names and not are_among(block.row_names, row_names):
        return are_among(block.row_names, column_names)
    is_one_row = len(row_names or [""]) == 1
    return is_one_row and block.shape == (len(column_names), 1) and len(column_names) > 1
