"""One of the draft's tables as a Qt model with a Σ column, and the delegate that paints its cells."""

import re
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyleOptionViewItem

from ...engine.base import Problem
from ...engine.editing.parameters import is_formula
from ...engine.editing.sheet import Sheet
from ...engine.editing.varying import SheetCell
from ...engine.model import Cell
from ..language import sentence, tr
from ..state.session import Session
from ..theme import Theme
from ..views.painter import Painter, enlarged, text_width
from ..widgets.controls import tooltip
from ..widgets.tables import ROOT, Index, Role
from .cell_view import EDITABLE, CellDelegate, CellView

_NARROW = 38
_PLAIN = 0.1


class SheetModel(QAbstractTableModel):
    """Shows one of the tables of a `kind`, of which there is one for each action or sensor."""

    def __init__(self, session: Session, kind: str) -> None:
        super().__init__()
        self.session = session
        self.sheet = Sheet(session.draft, next(iter(session.draft.model.tables_of(kind))))
        self.problems: dict[Cell, Problem] = {}
        self.height, self.width, self.has_sums = self._outline(self.sheet)

    def refresh(self, part: str) -> None:
        new = Sheet(self.session.draft, part)
        located = ((self._locate(new, problem), problem) for problem in reversed(new.draft.problems))
        problems = {cell: problem for cell, problem in located if cell}
        if self._outline(new) != (self.height, self.width, self.has_sums):
            self.beginResetModel()
            self.sheet, self.problems = new, problems
            self.height, self.width, self.has_sums = self._outline(new)
            self.endResetModel()
        else:
            self.sheet, self.problems = new, problems

    def heading(self, orientation: Qt.Orientation, section: int) -> str:
        if orientation is Qt.Orientation.Vertical:
            return self.sheet.row_names[section]
        names = self.sheet.column_names
        return names[section] if section < len(names) else tr("stop") if section < self.width else "Σ"

    def heading_lines(self, column: int) -> tuple[str, ...]:
        if self.sheet.holds_probabilities:
            return (self.heading(Qt.Orientation.Horizontal, column),)
        return self.sheet.sensor.heading_lines(column)

    def text(self, row: int, column: int) -> str:
        return self.sheet.table.text(row, column) if column < self.width else self.sheet.sum_text(row)

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.height

    def columnCount(self, parent: Index = ROOT) -> int:
        return self.width + self.has_sums

    def flags(self, index: Index) -> Qt.ItemFlag:
        return EDITABLE if index.column() < self.width else Qt.ItemFlag.ItemIsEnabled

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        cell = index.row(), index.column()
        if role in (Role.DisplayRole, Role.EditRole):
            return self.text(*cell)
        if role == Role.ToolTipRole:
            problem = self.problems.get(cell)
            text = self.sheet.table.text_and_value(*cell) if cell[1] < self.width else self.text(*cell)
            return tooltip(sentence(problem.message) if problem else text)
        return None

    def cells_typed(self, row: int, first: int, text: str) -> dict[Cell, str]:
        """Several numbers with spaces between fill the following cells too, if they fit."""
        words, values = text.split(), self.sheet.draft.model.parameter_values
        is_a_row = 1 < len(words) <= self.width - first and all(is_formula(word, values) for word in words)
        texts = words if is_a_row and not is_formula(text, values) else [text]
        return {(row, column): each for column, each in enumerate(texts, first)}

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        cells = self.cells_typed(index.row(), index.column(), str(value))
        self.session.edit(tr("Edit Cell"), lambda _: self.sheet.with_cells(cells))
        for cell in cells:
            self.session.typed_values[SheetCell(self.sheet.part, *cell)] = self.sheet.table.value(*cell)
        if self.problems:  # What has been typed decides which mends are offered.
            self.session.changed.emit()
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role == Role.ToolTipRole:
            return tooltip(self.heading(orientation, section))
        return self.heading(orientation, section) if role == Role.DisplayRole else None

    @staticmethod
    def _outline(sheet: Sheet) -> tuple[int, int, bool]:
        return *sheet.table.shape, sheet.holds_probabilities

    @staticmethod
    def _locate(sheet: Sheet, problem: Problem) -> Cell | None:
        """Find the cell that shows a problem. A problem with a whole row shows in its Σ cell."""
        if problem.row is None:
            return None
        column = sheet.table.shape[1] if problem.column is None else problem.column
        return sheet.locate(problem.part, problem.row, column)


class SheetDelegate(CellDelegate):
    """Outlines the `used` cells, and fills the `hovered` ones."""

    def __init__(self, view: CellView, model: SheetModel) -> None:
        super().__init__(view)
        self.used: set[Cell] = set()
        self.hovered: set[Cell] = set()
        self._model = model

    def paint(self, qt: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        with enlarged(qt, option.rect) as (painter, box):
            self._paint(painter, box.adjusted(1, 1, -1, -1), option, (index.row(), index.column()))

    def _paint(self, painter: Painter, box: QRectF, option: QStyleOptionViewItem, cell: Cell) -> None:
        colours, model = Theme.colours, self._model
        is_wrong = cell in model.problems
        colour = colours.error if is_wrong else colours.of_table(model.sheet.kind)
        if cell[1] == model.width:
            painter.box(box, colours.error_fill if is_wrong else None, radius=4)
            text, total = model.text(*cell), float(model.sheet.table.sums[cell[0]])
            self._write(painter, box, text, colours.error if is_wrong else colours.muted, is_wrong, total)
            return
        value = model.sheet.table.value(*cell)
        is_hovered, is_lit = cell in self.hovered, cell in self.used or is_wrong
        fill = (
            colour if is_hovered else colours.tint(colour, _PLAIN if is_wrong else _shade(model.sheet, value))
        )
        painter.box(box.adjusted(0.5, 0.5, -0.5, -0.5), fill, colour if is_lit else None, 2, radius=4)
        self.paint_selection(painter, box, option)
        text = model.text(*cell)
        has_formula = text in model.sheet.table.formulas
        if model.sheet.table.is_sparse and text == "0":
            text = "·"
        elif box.width() < _NARROW and not (is_wrong or has_formula):
            text = "·" if value == 0 else text.removeprefix("0") if 0 < value < 1 else text
        shade = colours.card if is_hovered else colours.error if is_wrong else colours.text
        self._write(painter, box, text, shade, is_lit, None if is_wrong or has_formula else value)

    def note_typing(self, row: int, column: int, text: str) -> None:
        sheet, cells = self._model.sheet, self._model.cells_typed(row, column, text)
        self._model.session.note_typing(lambda _: sheet.with_cells(cells))

    def _write(
        self, painter: Painter, box: QRectF, text: str, colour: str, bold: bool, value: float | None = None
    ) -> None:
        size = 13 if box.height() > 20 and box.width() >= _NARROW else 11
        is_too_wide = text_width(text, size, bold) > box.width() - 2
        size = 11 if is_too_wide else size
        if value is not None and is_too_wide:
            texts = [text] * (len(text) <= 7) + [f"{value:.0f}"] * (1e4 <= abs(value) < 1e9)
            texts += [_shortened(value, digits, box) for digits in (4, 3, 2, 1)]
            text = next((each for each in texts if text_width(each, size, bold) <= box.width() - 2), text)
        painter.text_at(box.center(), text, colour, size, bold, room=box.width())


def look_of(sheet: Sheet, row: int, column: int) -> object:
    """Equal for two cells that are painted alike, unless one is marked."""
    if column == sheet.table.shape[1]:
        return sheet.sum_text(row)
    value = sheet.table.value(row, column)
    return (
        sheet.table.text(row, column),
        value == 0,
        Theme.colours.tint(Theme.colours.text, _shade(sheet, value)),
    )


def _shade(sheet: Sheet, value: float) -> float:
    return 0.05 + 0.3 * value if sheet.holds_probabilities and 0 <= value <= 1 else _PLAIN


def _shortened(value: float, digits: int, box: QRectF) -> str:
    """Write a number briefly, such as 1e-5 for 1e-05 and, in a narrow cell, .25 for 0.25."""
    text = re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")
    return text.removeprefix("0") if box.width() < _NARROW else text
