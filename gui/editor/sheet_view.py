"""The view of one of the model's tables, and its headers."""

from collections.abc import Callable
from itertools import islice, product

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from ...engine.base import Limit, Message, Refusal
from ...engine.editing.draft import Draft
from ...engine.editing.pasting import paste
from ...engine.editing.sheet import Sheet
from ...engine.editing.varying import SheetCell
from ...engine.explain.nodes import Source, TableCell
from ...engine.model import Cell
from ..language import tr
from ..state import Workspace
from ..state.dragging import PIXELS_A_STEP
from ..theme import Theme
from ..views.painter import RIGHT, enlarged, text_width
from ..widgets.tables import Header, Hint, Index
from .cell_view import CellView
from .sheet_model import SheetDelegate, SheetModel, look_of

LINE_HEIGHT = 12
_SELECTED_CELLS = Limit(1_000_000, Message("selected cells"))
_MOST_ROWS_SHOWN = 12
_MOST_PASTED_AT_ONCE = 20_000  # letters
_SUM_WIDTH = 32
_WIDEST = 140
_ALT = Qt.KeyboardModifier.AltModifier
_NUDGES = {Qt.Key.Key_Up: 1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: -1, Qt.Key.Key_Left: -1}


class SheetHeader(Header):
    dragged = Signal(int, int)

    def __init__(self, orientation: Qt.Orientation, model: SheetModel) -> None:
        super().__init__(orientation)
        self._sheet_model = model
        self.setSectionsMovable(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.sectionMoved.connect(self._report_move)

    def section_box(self, section: int) -> QRect:
        start, size = self.sectionViewportPosition(section), self.sectionSize(section)
        if self.orientation() is Qt.Orientation.Horizontal:
            return QRect(start, 0, size, self.height())
        return QRect(0, start, self.width(), size)

    def paintSection(self, qt: QPainter, rect: QRect, section: int) -> None:
        is_horizontal = self.orientation() is Qt.Orientation.Horizontal
        size = 12 if self.defaultSectionSize() / Theme.scale > (38 if is_horizontal else 22) else 10
        with enlarged(qt, rect) as (painter, box):
            if is_horizontal:
                for number, line in enumerate(self._sheet_model.heading_lines(section)):
                    x, y = box.center().x(), box.top() + 10 + LINE_HEIGHT * number
                    painter.caption(x, y, line, 10 if number else size, room=box.width() - 1)
            else:
                name, x = self._sheet_model.heading(self.orientation(), section), box.right() - 6
                painter.caption(x, box.center().y(), name, size, align=RIGHT, room=box.width() - 6)

    def _report_move(self, section: int, old: int, new: int) -> None:
        """Report a drag and undo it, because the model's own order is what changes."""
        if section == old:
            self.moveSection(new, old)
            self.dragged.emit(old, new)


class SheetView(CellView):
    """A table of the model. With Alt held, the mouse and the arrow keys change a cell."""

    table_wanted = Signal(str)

    def __init__(self, model: SheetModel, workspace: Workspace) -> None:
        super().__init__(workspace.session)
        self.sheet_model = model
        self._workspace = workspace
        self.delegate = SheetDelegate(self, model)
        self.column_header = SheetHeader(Qt.Orientation.Horizontal, model)
        self.row_header = SheetHeader(Qt.Orientation.Vertical, model)
        self.whole_width = 0  # The least that shows every column, before the theme's scale.
        self._sum_column = 0
        self._dragged_to: float | None = None
        self._sizes: tuple[int, ...] = ()
        self._typed: Cell | None = None
        self.setHorizontalHeader(self.column_header)
        self.setVerticalHeader(self.row_header)
        self.setModel(model)
        self.setItemDelegate(self.delegate)

    @property
    def extent(self) -> tuple[int, int]:
        return self.sheet_model.height, self.sheet_model.width

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if self.hasFocus():
            self._choose(current)
        self._note_unfinished_row()

    def focusNextPrevChild(self, forward: bool) -> bool:
        """After the last cell, Tab goes on to the next action's or sensor's table."""
        sheet, current = self.sheet_model.sheet, self.currentIndex()
        parts = list(sheet.draft.model.tables_of(sheet.kind))
        is_at_the_end = self.hasFocus() and (current.row() + 1, current.column() + 1) == self.extent
        if not (forward and is_at_the_end and sheet.part != parts[-1]):
            return super().focusNextPrevChild(forward)
        self.table_wanted.emit(parts[parts.index(sheet.part) + 1])
        self.go_to(0, 0, arrows=True)
        return True

    def commitData(self, editor: QWidget) -> None:
        self._typed = self.currentIndex().row(), self.currentIndex().column()
        super().commitData(editor)
        self._note_unfinished_row()

    def closeEditor(self, editor: QWidget, hint: Hint) -> None:
        """Tab and Enter go on from the last of the cells that were typed."""
        row, column = self.currentIndex().row(), self.currentIndex().column()
        cells = self.sheet_model.cells_typed(
            row, column, editor.text() if isinstance(editor, QLineEdit) else ""
        )
        last = column + len(cells) - 1
        ends_column = hint is Hint.SubmitModelCache and row + 1 == self.extent[0]
        is_tabbed_row = hint is Hint.EditNextItem and last > column
        super().closeEditor(editor, Hint.NoHint if ends_column or is_tabbed_row else hint)
        if ends_column:
            self._typed = None
            self._go_past_column(last)
        elif is_tabbed_row:
            self.go_to(row, last, arrows=True)
            self.focusNextPrevChild(True)

    def _go_past_column(self, column: int) -> None:
        """To the top of the next column or table. Observations come next only while there are none."""
        if column + 1 < self.extent[1]:
            self.go_to(0, column + 1, arrows=False)
            return
        self.go_to(*self.extent, arrows=False)
        self.focusNextPrevChild(True)
        if isinstance(following := self.window().focusWidget(), SheetView):
            following.has_arrows = False
        elif self.session.sequence:
            self.setFocus()
        self._note_unfinished_row()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if not self.is_editing:
            self._typed = None
            self._note_unfinished_row()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps, dragging = _NUDGES.get(Qt.Key(event.key())), self._workspace.dragging
        if not (steps and event.modifiers() & _ALT and not self.is_editing):
            super().keyPressEvent(event)
        elif cell := self._cell_at(self.currentIndex()):
            if cell != dragging.chosen:
                dragging.choose(cell)
            dragging.nudge(steps * (10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        is_on_a_cell = self._choose(self.indexAt(event.position().toPoint()))
        self._dragged_to = event.position().x() if is_on_a_cell and event.modifiers() & _ALT else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_to is None or not event.buttons():
            super().mouseMoveEvent(event)
        else:
            start, self._dragged_to = self._dragged_to, event.position().x()
            self._workspace.dragging.move_by((self._dragged_to - start) / PIXELS_A_STEP)

    def copy(self) -> None:
        try:
            self._selected_cells()
        except Refusal as refusal:
            self.refused.emit(refusal.message)
        else:
            QApplication.clipboard().setText(self.sheet_model.sheet.as_text(*self.selected_block()))

    def paste(self) -> None:
        text = QApplication.clipboard().text()
        if len(text) <= _MOST_PASTED_AT_ONCE:
            self.apply(tr("Paste"), lambda sheet: paste(sheet, text, self._selected_cells()))
        else:
            rows, columns = self.selected_block()
            corner = rows.start, columns.start
            self.apply_in_background(tr("Paste"), lambda sheet: paste(sheet, text, [corner]))

    def clear_cells(self) -> None:
        self.apply(
            tr("Clear Cells"), lambda sheet: sheet.with_cells(dict.fromkeys(self._selected_cells(), 0.0))
        )

    def apply(self, name: str, change: Callable[[Sheet], Draft]) -> None:
        if refusal := self.session.try_edit(name, lambda _: change(self.sheet_model.sheet)):
            self.refused.emit(refusal)

    def apply_in_background(self, name: str, change: Callable[[Sheet], Draft]) -> None:
        part = self.sheet_model.sheet.part
        self._workspace.edit_in_background(name, lambda draft: change(Sheet(draft, part)), self.refused.emit)

    def highlight(self, used: frozenset[Source], hovered: frozenset[Source]) -> None:
        delegate, (now_used, now_hovered) = self.delegate, map(self._cells, (used, hovered))
        changed = (now_used ^ delegate.used) | (now_hovered ^ delegate.hovered)
        delegate.used, delegate.hovered = now_used, now_hovered
        for cell in changed:
            self.update(self.sheet_model.index(*cell))
        if changed and (target := now_hovered or now_used) and not self.hasFocus():
            self.scrollTo(self.sheet_model.index(*min(target)))

    def follow(self, part: str) -> None:
        """Show the draft's table `part`. Only cells that look different are repainted, for sliders' sake."""
        model = self.sheet_model
        old, marked = model.sheet, model.problems.keys()
        model.refresh(part)
        new = model.sheet
        before, after = (
            (each.part, each.row_names, each.column_names, each.table.shape, each.table.is_sparse)
            for each in (old, new)
        )
        if before != after or marked != model.problems.keys():
            self.fit()
            self.repaint_all()
        elif old.table is not new.table:
            if not self._workspace.dragging.is_moving:  # The columns keep their widths under a drag.
                self.fit()
            for cell in product(self.row_header.sections_in_view(), self.column_header.sections_in_view()):
                if look_of(old, *cell) != look_of(new, *cell):
                    self.update(model.index(*cell))

    def fit(self) -> None:
        """Size the cells from their count and a few names, because measuring each would be slow."""
        model, names = self.sheet_model, self.sheet_model.sheet.draft.model.states
        gutter = min(86, 12 + int(max(text_width(name, 12) for name in names[:40])))
        sum_width = _SUM_WIDTH + 12 * model.sheet.draft.model.partial
        margins = gutter + sum_width * model.has_sums + 8 * (model.height > _MOST_ROWS_SHOWN)
        room = int(self.width() / Theme.scale) - margins
        headings = (model.heading(Qt.Orientation.Horizontal, at) for at in range(min(model.width, 40)))
        wanted = max(64, min(96, 8 + int(max((text_width(name, 12) for name in headings), default=0))))
        fitting = room // max(1, model.width)
        least = 21 if model.has_sums and model.sheet.is_brief else 46 if model.has_sums else 40
        formulas = islice(model.sheet.table.formulas, 40)
        if longest := min(
            _WIDEST, int(max((8 + text_width(text, 11, True) for text in formulas), default=0))
        ):
            least, wanted = max(least, longest), max(wanted, longest + 8)
        width = min(wanted, fitting) if fitting >= least else max(least, 52)
        self.whole_width = margins + least * model.width
        height = 27 if len(names) <= 5 else 20
        lines = max((len(model.heading_lines(column)) for column in range(model.width)[-2:]), default=1)
        header = 8 + LINE_HEIGHT * lines
        # With actions or sensors, the choosers and the table of ticks need some of the room.
        few = 7 if {"transition", "emission"} <= model.sheet.draft.model.tables.keys() else 4
        rows = model.height if model.height <= _MOST_ROWS_SHOWN else few
        gutter, header, height, width, sum_width = (
            int(size * Theme.scale) for size in (gutter, header, height, width, sum_width)
        )
        self.setFixedHeight(header + height * rows + 8 * (fitting < least))
        sizes = gutter, header, height, width, sum_width, model.width
        if sizes == self._sizes and self.columnWidth(model.width) in (0, sum_width):
            return
        self._sizes = sizes
        self.row_header.set_thickness(gutter)
        self.column_header.set_thickness(header)
        self.row_header.setDefaultSectionSize(height)
        self.column_header.setDefaultSectionSize(width)
        self.column_header.resizeSection(self._sum_column, width)
        self._sum_column = model.width
        self.column_header.resizeSection(self._sum_column, sum_width)

    def _note_unfinished_row(self) -> None:
        """A row is unfinished while the current cell is further along it than the last one typed."""
        current, session, part = self.currentIndex(), self.session, self.sheet_model.sheet.part
        is_unfinished = self._typed and current.row() == self._typed[0] and current.column() > self._typed[1]
        if (row := (part, current.row()) if is_unfinished else None) != session.unfinished_row:
            session.unfinished_row = row
            if session.draft.problems:
                session.changed.emit()

    def _cell_at(self, index: Index) -> SheetCell | None:
        is_a_cell = index.isValid() and index.column() < self.sheet_model.width
        return SheetCell(self.sheet_model.sheet.part, index.row(), index.column()) if is_a_cell else None

    def _choose(self, index: Index) -> bool:
        if cell := self._cell_at(index):
            self._workspace.dragging.choose(cell)
        return cell is not None

    def _selected_cells(self) -> list[Cell]:
        rows, columns = self.selected_block()
        _SELECTED_CELLS.check(len(rows) * len(columns))
        return [(row, column) for row in rows for column in columns]

    def _cells(self, sources: frozenset[Source]) -> set[Cell]:
        cells = (each for each in sources if isinstance(each, TableCell))
        found = (self.sheet_model.sheet.locate(each.part, each.row, each.column) for each in cells)
        return {cell for cell in found if cell}
