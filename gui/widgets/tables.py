"""What the window's Qt tables share, and a read-only table of text."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemDelegate, QAbstractItemView, QHeaderView, QTableView

from ..theme import Theme
from .controls import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()
Hint = QAbstractItemDelegate.EndEditHint
_Trigger = QAbstractItemView.EditTrigger
ARROW_KEYS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home, Qt.Key.Key_End)
_DISPLAY, _TOOLTIP, _ALIGNMENT = (
    role.value for role in (Role.DisplayRole, Role.ToolTipRole, Role.TextAlignmentRole)
)


class _TextModel(QAbstractTableModel):
    def __init__(self, wide_column: int | None) -> None:
        super().__init__()
        self.headings: Sequence[str] = ()
        self.rows = 0
        self.cell: Callable[[int, int], str] = lambda row, column: ""
        self.wide_column = wide_column

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return self.cell(index.row(), index.column())
        if role == _ALIGNMENT:
            return self._alignment(index.column())
        return tooltip(self.cell(index.row(), index.column())) if role == _TOOLTIP else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation is Qt.Orientation.Vertical:
            return None
        if role == _DISPLAY:
            return self.headings[section]
        return self._alignment(section) if role == _ALIGNMENT else None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        if column < (self.wide_column or 0):  # Or it would run into the text beside it.
            return Qt.AlignmentFlag.AlignCenter
        side = Qt.AlignmentFlag.AlignLeft if column == self.wide_column else Qt.AlignmentFlag.AlignRight
        return side | Qt.AlignmentFlag.AlignVCenter


class TextTable(QTableView):
    """A read-only table whose cells are written on demand. `wide_column` takes the spare width."""

    def __init__(self, name: str, wide_column: int | None = None) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.cells = _TextModel(wide_column)
        self.setModel(self.cells)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setMinimumSize(60, 60)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(16)
        self.horizontalHeader().setHighlightSections(False)

    def fill(
        self, headings: Sequence[str], rows: int, cell: Callable[[int, int], str], widths: Sequence[int]
    ) -> None:
        """Show new contents. The last of `widths` also serves the columns after it."""
        cells, header = self.cells, self.horizontalHeader()
        if (headings, rows) != (cells.headings, cells.rows):
            cells.beginResetModel()
            cells.headings, cells.rows, cells.cell = headings, rows, cell
            cells.endResetModel()
        cells.cell = cell
        widths = [round(width * Theme.scale) for width in widths]
        self.verticalHeader().setDefaultSectionSize(round(22 * Theme.scale))
        if header.defaultSectionSize() != widths[-1]:
            header.setDefaultSectionSize(widths[-1])
        for column, width in enumerate(widths[:-1]):
            header.resizeSection(column, width)
        if cells.wide_column is not None:
            header.setSectionResizeMode(cells.wide_column, QHeaderView.ResizeMode.Stretch)
        self.viewport().update()


class Header(QHeaderView):
    """A header that paints its own sections, and whose thickness its table fixes."""

    def __init__(self, orientation: Qt.Orientation) -> None:
        super().__init__(orientation)
        self.setMinimumSectionSize(8)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setSectionsClickable(True)

    def set_thickness(self, pixels: int) -> None:
        is_horizontal = self.orientation() is Qt.Orientation.Horizontal
        if pixels != (self.maximumHeight() if is_horizontal else self.maximumWidth()):
            (self.setFixedHeight if is_horizontal else self.setFixedWidth)(pixels)
            self.geometriesChanged.emit()  # Or the cells would stay where they were, partly under it.

    def sections_in_view(self) -> range:
        extent = self.width() if self.orientation() is Qt.Orientation.Horizontal else self.height()
        last = self.logicalIndexAt(extent - 1)
        return range(max(0, self.logicalIndexAt(0)), self.count() if last < 0 else last + 1)

    def sizeHint(self) -> QSize:
        """Qt would measure up to 2,000 sections, whenever one is added."""
        return self.minimumSize()


class SpreadsheetView(QTableView):
    """A table that is edited by typing over a cell. Esc gives the keys back to the timeline."""

    def __init__(self) -> None:
        super().__init__(showGrid=False, cornerButtonEnabled=False)
        self.has_arrows = True  # Whether the arrow keys move between cells, instead of stepping the run.
        self.setTabKeyNavigation(False)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        self.setEditTriggers(_Trigger.DoubleClicked | _Trigger.EditKeyPressed | _Trigger.AnyKeyPressed)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)

    @property
    def is_editing(self) -> bool:
        return self.state() is QAbstractItemView.State.EditingState

    def fit(self) -> None:
        """Size the rows and columns for the present width."""
        raise NotImplementedError

    def clear_cells(self) -> None:
        raise NotImplementedError

    def event(self, event: QEvent) -> bool:
        is_override = event.type() is QEvent.Type.ShortcutOverride and self.has_arrows
        if is_override and isinstance(event, QKeyEvent) and event.key() in ARROW_KEYS:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.clear_cells()
        elif event.key() == Qt.Key.Key_Escape:
            self.window().setFocus()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit()
