"""Puts a pasted block of cells into a sheet."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

from ..base import Message, Refusal
from ..base.formula import names_in
from ..files.block import Block
from ..files.pasted import read_block, upright
from ..model import Cell
from . import naming
from .draft import Draft
from .parameters import is_formula
from .sensors import for_sensor
from .sheet import Sheet

# Text such as 1-q shows that q is meant as a parameter, even if the model lacks it so far.
_COMPLEMENT = re.compile(r"(?<![\w.])1 ?[-−] ?[^\W\d]\w*")


def paste(sheet: Sheet, text: str, selected: Sequence[Cell]) -> Draft:
    """Labels that the sheet knows place their cells; otherwise the block starts at the selection.

    One value fills the selection. A whole table that is larger than the model grows the model, and its
    labels become the names.
    """
    return _place(sheet, _oriented(sheet, _read(sheet, text)), selected)


def fill(sheet: Sheet, block: Block) -> Draft:
    """Paste a block that has to fill the whole table."""
    block = _oriented(sheet, upright(block, sheet.row_names, sheet.column_names))
    (height, width), rows, columns = block.shape, sheet.table.shape[0], len(sheet.column_names)
    if height < rows or width < columns:
        template = "a block of {height} × {width} does not fill the table, which is {rows} × {columns}"
        raise Refusal(Message(template, height=height, width=width, rows=rows, columns=columns))
    return _place(sheet, block, [(0, 0)])


def _read(sheet: Sheet, text: str) -> Block:
    labels = {*sheet.row_names, *sheet.column_names}
    names = {name for start in set(_COMPLEMENT.findall(text)) for name in names_in(start)}
    values = dict.fromkeys([*names, *sheet.draft.model.parameters], Fraction(1, 7))

    def holds_formula(cell: str) -> bool:
        has_signs = "*" in cell or "^" in cell or bool(names_in(cell))
        return has_signs and cell not in labels and is_formula(cell, values)

    may_have_formulas = values or "*" in text or "^" in text
    return read_block(text, sheet.row_names, sheet.column_names, holds_formula if may_have_formulas else None)


def _place(sheet: Sheet, block: Block, selected: Sequence[Cell]) -> Draft:
    height, width = block.shape
    if (height, width) == (1, 1) and not (block.row_names or block.column_names):
        return sheet.with_cells(dict.fromkeys(selected, block.cells[0][0]))
    top, left = min(selected, default=(0, 0))
    if height >= sheet.table.shape[0] and width >= len(sheet.column_names):
        top, left = 0, 0
        sheet = _fitted(sheet, block, height, width)
    rows = _places(block.row_names, sheet.row_names) or range(top, top + height)
    columns = _places(block.column_names, sheet.column_names) or range(left, left + width)
    if max(rows) >= sheet.table.shape[0] or max(columns) >= sheet.table.shape[1]:
        raise block.misfit(*sheet.table.shape)
    cells = {(rows[i], columns[j]): cell for i, row in enumerate(block.cells) for j, cell in enumerate(row)}
    return sheet.with_cells(cells)


def _oriented(sheet: Sheet, block: Block) -> Block:
    """Turn a column of initial probabilities into a row."""
    if sheet.kind != "initial":
        return block
    row = block.transposed() if block.shape[0] > block.shape[1] == 1 else block
    return Block(row.cells, None, row.column_names)


def _fitted(sheet: Sheet, block: Block, height: int, width: int) -> Sheet:
    draft, model = sheet.draft, sheet.draft.model
    states = width if sheet.kind == "initial" else height
    state_names = block.column_names if sheet.kind == "initial" else block.row_names
    if sheet.kind == "transition" and not state_names:
        state_names = block.column_names and block.column_names[:states]
    if states > model.size:
        draft = naming.with_state_order(draft, naming.inserted(model.size, model.size, states - model.size))
    if state_names and not _places(state_names, draft.model.states):
        draft = naming.with_state_names(draft, _new_names(state_names, draft.model.states))
    if sheet.kind == "emission" and sheet.holds_probabilities:
        draft = for_sensor(draft, sheet.part, partial(_with_symbols_of, block, width))
    return Sheet(draft, sheet.part)


def _with_symbols_of(block: Block, width: int, draft: Draft) -> Draft:
    known = len(draft.model.emission.symbols)
    draft = naming.with_symbol_order(draft, naming.inserted(known, known, width - known))
    symbols = draft.model.emission.symbols
    if block.column_names and not _places(block.column_names, symbols):
        return naming.with_symbol_names(draft, _new_names(block.column_names, symbols))
    return draft


def _new_names(labels: Sequence[str], names: Sequence[str]) -> dict[int, str]:
    """Names that the labels share keep their places; the other labels take the places that are left."""
    free = [index for index, name in enumerate(names) if name not in labels]
    return dict(zip(free, (label for label in labels if label not in names), strict=False))


def _places(labels: Sequence[str] | None, names: Sequence[str]) -> list[int] | None:
    """Where each label is among the names, or None unless they are all there."""
    index = {name.casefold(): i for i, name in enumerate(names)} | {name: i for i, name in enumerate(names)}
    places = [index.get(label, index.get(label.casefold(), -1)) for label in labels or ()]
    return places if places and min(places) >= 0 else None
