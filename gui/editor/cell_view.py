"""The keys, the selection and the cell editor that the model's tables share with the table of ticks."""

from functools import partial

from PySide6.QtCore import QEvent, QItemSelectionModel, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from ..state.session import Session
from ..theme import Theme
from ..views.painter import Painter
from ..widgets.controls import ENTER_KEYS
from ..widgets.tables import Hint, Index, SpreadsheetView

EDITABLE = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable
_SIDEWAYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class CellView(SpreadsheetView):
    """It keeps the arrow keys from a click or Tab until Enter or Esc."""

    refused = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.has_arrows = False
        self._typed_over: QLineEdit | None = None
        self._tabbed_from: int | None = None  # Enter goes back to this column, as in a spreadsheet.
        self.setSelectionMode(QAbstractItemView.SelectionMode.ContiguousSelection)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    @property
    def extent(self) -> tuple[int, int]:
        """How many rows and columns can be edited."""
        raise NotImplementedError

    @property
    def tabbed_columns(self) -> int:
        """How many columns Tab goes through before it starts the next row."""
        return self.extent[1]

    def repaint_all(self) -> None:
        for part in (self, self.verticalHeader(), self.horizontalHeader()):
            part.viewport().update()

    def finish_typing(self) -> None:
        """Before other cells are shown, so that what is half typed goes where it was typed."""
        if self.is_editing:
            self.setFocus()

    def selected_block(self) -> tuple[range, range]:
        """The rows and columns of the selection, within the `extent`."""
        selection = self.selectionModel().selection()
        ranges = [selection.at(number) for number in range(selection.count())]
        if not ranges:
            return range(0), range(0)
        rows = range(min(part.top() for part in ranges), max(part.bottom() for part in ranges) + 1)
        right = min(max(part.right() for part in ranges) + 1, self.extent[1])
        return rows, range(min(part.left() for part in ranges), right)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab goes from cell to cell, and leaves the table after the last."""
        height, width, current = self.extent[0], self.tabbed_columns, self.currentIndex()
        step = 1 if forward else -1
        position = current.row() * width + min(current.column(), width - forward) + step
        if not (self.hasFocus() and current.isValid() and 0 <= position < height * width):
            return super().focusNextPrevChild(forward)
        row, column = divmod(position, width)
        start = current.column() if self._tabbed_from is None else self._tabbed_from
        self.go_to(row, column, arrows=True)
        self._tabbed_from = start if forward and row == current.row() else None
        return True

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self._tabbed_from = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if self.is_editing:
            return  # The cell's editor has passed on a key that it has already acted on.
        if key in ENTER_KEYS:
            self.edit(self.currentIndex())
        else:
            self.has_arrows |= key in (Qt.Key.Key_Up, Qt.Key.Key_Down)
            super().keyPressEvent(event)
            if event.text() and isinstance(editor := self.focusWidget(), QLineEdit):
                self._typed_over = editor
                editor.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """While a cell is being typed over, Left and Right finish it and move on, as in a spreadsheet."""
        is_key = watched is self._typed_over and event.type() is QEvent.Type.KeyPress
        if is_key and isinstance(event, QKeyEvent) and self._typed_over and Qt.Key(event.key()) in _SIDEWAYS:
            editor, current = self._typed_over, self.currentIndex()
            self.commitData(editor)
            self.closeEditor(editor, Hint.NoHint)
            self.go_to(current.row(), current.column() + _SIDEWAYS[Qt.Key(event.key())], arrows=True)
            return True
        return super().eventFilter(watched, event)

    def closeEditor(self, editor: QWidget, hint: Hint) -> None:
        self._typed_over = None
        super().closeEditor(editor, Hint.NoHint)
        if hint is Hint.SubmitModelCache:
            row, column = self.currentIndex().row() + 1, self.currentIndex().column()
            is_tabbed = self._tabbed_from is not None and row < self.extent[0]
            self.go_to(row, (self._tabbed_from or 0) if is_tabbed else column, arrows=False)
        elif hint in (Hint.EditNextItem, Hint.EditPreviousItem):
            self.focusNextPrevChild(hint is Hint.EditNextItem)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.has_arrows = True
        super().mousePressEvent(event)
        self._repaint_selection()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._repaint_selection()

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Qt would repaint every cell, each time that one has been typed over."""
        if not self.currentIndex().isValid():
            super().focusInEvent(event)
        self._repaint_selection()
        if event.reason() is Qt.FocusReason.TabFocusReason:
            self.go_to(0, 0, arrows=True)
        elif event.reason() is Qt.FocusReason.BacktabFocusReason:
            self.go_to(*self.extent, arrows=True)

    def go_to(self, row: int, column: int, arrows: bool) -> None:
        height, width = self.extent
        self.has_arrows = arrows
        index = self.model().index(min(max(row, 0), height - 1), min(max(column, 0), width - 1))
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.update(index)

    def _repaint_selection(self) -> None:
        self.viewport().update(self.visualRegionForSelection(self.selectionModel().selection()))


class CellDelegate(QStyledItemDelegate):
    def __init__(self, view: CellView) -> None:
        super().__init__(view)
        self.view = view

    def note_typing(self, row: int, column: int, text: str) -> None:
        """Tell the session what edit a half-typed cell would make."""
        raise NotImplementedError

    def paint_selection(self, painter: Painter, box: QRectF, option: QStyleOptionViewItem) -> None:
        if option.state & QStyle.StateFlag.State_Selected and self.view.hasFocus():
            is_current = option.state & QStyle.StateFlag.State_HasFocus and self.view.has_arrows
            colours = Theme.colours
            painter.box(
                box, None, colours.text if is_current else colours.muted, 2 if is_current else 1, radius=4
            )

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QLineEdit:
        editor = QLineEdit(parent, alignment=Qt.AlignmentFlag.AlignCenter)
        editor.setMinimumWidth(52)
        editor.textEdited.connect(partial(self.note_typing, index.row(), index.column()))
        return editor

    def destroyEditor(self, editor: QWidget, index: Index) -> None:
        self.view.session.note_typing()
        super().destroyEditor(editor, index)
