"""A sequence as a table with a row for each tick, and a blank row under them that appends one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QRect, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication, QCompleter, QLineEdit, QMenu, QStyleOptionViewItem, QWidget

from ...engine.base import Message
from ...engine.editing.draft import Draft
from ...engine.editing.ticks import TickSheet
from ...engine.stepping.timelines import Timeline
from ..language import say, sentence, tr
from ..state import Workspace
from ..theme import Theme
from ..views.painter import Painter, text_width
from ..widgets.controls import literal, pop_up, tooltip
from ..widgets.tables import ROOT, Header, Hint, Index, Role
from .cell_view import EDITABLE, CellDelegate, CellView

_Change = Callable[[TickSheet], Draft]
_ROW_HEIGHT = 21
_MOST_ROWS_SHOWN = 5
_MOST_NAMES_LISTED = 12
_MOST_NAMES_COMPLETED = 5_000
# Beyond these, the work is done in the background.
_MOST_ROWS_AT_ONCE = 5_000
_MOST_PASTED_AT_ONCE = 20_000  # letters


class TickModel(QAbstractTableModel):
    def __init__(self, sheet: TickSheet, typed: Callable[[_Change], object]) -> None:
        super().__init__()
        self.sheet = sheet
        self.cursor_row = -1
        self._typed = typed

    def show(self, sheet: TickSheet) -> None:
        """Rows come and go at the end, because a reset would lose the selection."""
        old, new = len(self.sheet.sequence), len(sheet.sequence)
        if len(sheet.columns) != len(self.sheet.columns):
            self.beginResetModel()
            self.sheet = sheet
            self.endResetModel()
        elif new > old:
            self.beginInsertRows(ROOT, old + 1, new)
            self.sheet = sheet
            self.endInsertRows()
        elif new < old:
            self.beginRemoveRows(ROOT, new + 1, old)
            self.sheet = sheet
            self.endRemoveRows()
        self.sheet = sheet

    def heading(self, orientation: Qt.Orientation, section: int) -> str:
        if orientation is Qt.Orientation.Vertical:
            return f"{section + 1:,}" if section < len(self.sheet.sequence) else "+"
        title = self.sheet.columns[section].title
        return say(title) if isinstance(title, Message) else title

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.sheet.sequence) + 1

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.sheet.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return EDITABLE

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        cell = index.row(), index.column()
        if role == Role.ToolTipRole:
            cause = self.sheet.why_wrong(*cell)
            return tooltip(sentence(cause) if cause else self.sheet.text(*cell))
        return self.sheet.text(*cell) if role in (Role.DisplayRole, Role.EditRole) else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        row, column = index.row(), index.column()
        if value != self.sheet.text(row, column):
            self._typed(lambda sheet: sheet.typed(row, column, str(value)))
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        labels = (self.sheet.sequence.labels or ()) if orientation is Qt.Orientation.Vertical else ()
        text = self.heading(orientation, section)
        return text if role == Role.DisplayRole else tooltip("".join(labels[section : section + 1]) or text)


class _TickHeader(Header):
    def __init__(self, orientation: Qt.Orientation, model: TickModel) -> None:
        super().__init__(orientation)
        self._ticks = model

    def paintSection(self, qt: QPainter, rect: QRect, section: int) -> None:
        painter, box, colours = Painter(qt), QRectF(rect), Theme.colours
        is_cursor = self.orientation() is Qt.Orientation.Vertical and section == self._ticks.cursor_row
        if is_cursor:
            painter.box(box, colours.band)
        text, colour = (
            self._ticks.heading(self.orientation(), section),
            colours.text if is_cursor else colours.muted,
        )
        painter.text_at(box.center(), text, colour, 11, is_cursor, room=box.width() - 1)


class _TickDelegate(CellDelegate):
    def __init__(self, view: CellView, model: TickModel) -> None:
        super().__init__(view)
        self._model = model

    def paint(self, qt: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, sheet, painter = Theme.colours, self._model.sheet, Painter(qt)
        cell, is_cursor = (index.row(), index.column()), index.row() == self._model.cursor_row
        box, column = QRectF(option.rect).adjusted(1, 1, -1, -1), sheet.columns[index.column()]
        by_part = {"actions": colours.transition, "observations": colours.emission, "states": colours.truth}
        colour = colours.muted if sheet.value(index.row(), column) is None else by_part[column.part]
        if is_cursor:
            painter.box(QRectF(option.rect), colours.band)
        if sheet.why_wrong(*cell):
            colour = colours.error
            painter.box(box.adjusted(0.5, 0.5, -0.5, -0.5), colours.error_fill, colour, 2, radius=4)
        elif index.row() == len(sheet.sequence):
            painter.box(box.adjusted(0.5, 0.5, -0.5, -0.5), None, colours.border, radius=4, dashed=True)
        self.paint_selection(painter, box, option)
        painter.text_at(box.center(), sheet.text(*cell), colour, 12, is_cursor, room=box.width())

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QLineEdit:
        """A name is completed as it is typed. The shortest comes first, so that each can be typed whole."""
        editor = super().createEditor(parent, option, index)
        names = self._model.sheet.columns[index.column()].names
        if 0 < len(names) <= _MOST_NAMES_COMPLETED:
            completer = QCompleter(sorted(names, key=len), editor)
            completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
            if len(set(map(str.casefold, names))) == len(names):
                completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            editor.setCompleter(completer)
        return editor

    def note_typing(self, row: int, column: int, text: str) -> None:
        sheet = self._model.sheet
        self.view.session.note_typing(lambda _: sheet.typed(row, column, text))


class TickTable(CellView):
    """`edit` makes an undoable edit of the sequence, and `refused` says why one could not be made."""

    def __init__(self, workspace: Workspace, edit: Callable[[str, Callable[[Draft], Draft]], object]) -> None:
        super().__init__(workspace.session)
        self._workspace = workspace
        self._edit = edit
        self.ticks = model = TickModel(
            self._sheet_of(self.session.draft), partial(self._apply, tr("Edit Cell"))
        )
        self.setHorizontalHeader(_TickHeader(Qt.Orientation.Horizontal, model))
        self._row_header = _TickHeader(Qt.Orientation.Vertical, model)
        self.setVerticalHeader(self._row_header)
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.horizontalHeader().setFixedHeight(_ROW_HEIGHT)
        self.setModel(model)
        self.setItemDelegate(_TickDelegate(self, model))
        self.setAccessibleName(tr("Observations"))
        self.verticalHeader().sectionClicked.connect(self._step_to)
        self.customContextMenuRequested.connect(lambda point: pop_up(self.viewport(), point, self.fill))
        workspace.playhead.changed.connect(self._mark_cursor)
        workspace.view_state.changed.connect(self.refresh)

    @property
    def extent(self) -> tuple[int, int]:
        return self.ticks.rowCount(), self.ticks.columnCount()

    @property
    def tabbed_columns(self) -> int:
        """True states are seldom given, so Tab passes them by until one has been."""
        sheet = self.ticks.sheet
        has_readings = any(column.part == "observations" for column in sheet.columns)
        return len(sheet.columns) - (has_readings and sheet.shows_states and not sheet.sequence.states)

    def closeEditor(self, editor: QWidget, hint: Hint) -> None:
        """Ticks that were typed in brackets are passed over, or the next would be typed over them."""
        current, text = self.currentIndex(), editor.text() if isinstance(editor, QLineEdit) else ""
        goes_on = hint in (Hint.SubmitModelCache, Hint.EditNextItem)
        left, ticks = self.ticks.sheet.bracketed(text if goes_on else "", current.column())
        super().closeEditor(editor, Hint.NoHint if ticks else hint)
        if ticks:
            self.go_to(current.row() + len(ticks), left, arrows=hint is Hint.EditNextItem)

    def refresh(self) -> None:
        old, new = self.ticks.sheet, self._sheet_of(self.session.draft)
        self.ticks.show(new)
        if new.sequence is old.sequence and (new.columns, new.draft.problems) == (
            old.columns,
            old.draft.problems,
        ):
            return
        self.fit()
        self._mark_cursor()
        if new.problem_row not in (None, old.problem_row):
            self._reveal(new.problem_row or 0)

    def fit(self) -> None:
        """Size the columns from their headings and a few names, because measuring each cell would be slow."""
        model, (rows, count) = self.ticks, self.extent
        gutter = 14 + int(text_width(f"{rows:,}", 11, True))
        room = self.width() - gutter - 8 * (rows > _MOST_ROWS_SHOWN)
        wanted = []
        for at, column in enumerate(model.sheet.columns):
            heading = text_width(model.heading(Qt.Orientation.Horizontal, at), 11)
            names = (
                text_width(name, 12, True) for name in (*column.names[:9], *column.names[-9:]) or ["-00.000"]
            )
            wanted.append(min(110, 6 + int(max(heading, *names))))
        spare = min(40, (room - sum(wanted)) // count)
        for at, width in enumerate(wanted):
            self.setColumnWidth(at, width + max(spare, 0))
        self._row_header.set_thickness(gutter)
        self.setFixedHeight(_ROW_HEIGHT * (1 + min(rows, _MOST_ROWS_SHOWN)) + 8 * (spare < 0))
        self.repaint_all()

    def fill(self, menu: QMenu) -> None:
        rows, columns = self._selected_ticks()
        names = self.ticks.sheet.columns[columns.start].names if len(columns) == 1 else ()
        for name in names if len(names) <= _MOST_NAMES_LISTED else ():
            menu.addAction(
                literal(name[:30]), partial(self._fill_with, tr("Edit Cell"), self.selected_block()[0], name)
            )
        menu.addSeparator()
        menu.addAction(tr("Copy"), self.copy).setEnabled(bool(rows))
        menu.addAction(tr("Paste"), self.paste)
        menu.addSeparator()
        insert = partial(TickSheet.spliced, rows=range(rows.start, rows.start), blank=1)
        menu.addAction(tr("Insert Tick"), partial(self._apply, tr("Insert Tick"), insert))
        menu.addAction(tr("Remove Ticks"), self._remove_ticks).setEnabled(bool(rows))

    def copy(self) -> None:
        rows, columns = self._selected_ticks()
        write, put = partial(self.ticks.sheet.as_text, rows, columns), QApplication.clipboard().setText
        if len(rows) > _MOST_ROWS_AT_ONCE:
            self._workspace.tasks.start(tr("Copy"), write, put, self.refused.emit)
        elif rows:
            put(write())

    def paste(self) -> None:
        text, (rows, columns) = QApplication.clipboard().text(), self.selected_block()
        if not rows:
            rows, columns = range(self.extent[0] - 1, self.extent[0]), range(1)
        elif len(rows) > 1:
            rows = self._selected_ticks()[0]
        is_slow = len(text) > _MOST_PASTED_AT_ONCE or len(rows) > _MOST_ROWS_AT_ONCE
        if text.strip():
            self._apply(tr("Paste"), lambda sheet: sheet.pasted(text, rows, columns), is_slow)

    def clear_cells(self) -> None:
        """Whole rows are removed, and other cells are emptied."""
        rows, columns = self._selected_ticks()
        if len(columns) == self.extent[1]:
            self._remove_ticks()
        elif rows:
            self._fill_with(tr("Clear Cells"), rows, "")

    def _sheet_of(self, draft: Draft) -> TickSheet:
        return TickSheet(draft, self.session.sequence_index, self._workspace.view_state.shows_truth)

    def _selected_ticks(self) -> tuple[range, range]:
        """The selection without the blank row."""
        rows, columns = self.selected_block()
        return range(rows.start, min(rows.stop, len(self.ticks.sheet.sequence))), columns

    def _fill_with(self, name: str, rows: range, text: str) -> None:
        columns, rows = self.selected_block()[1], self._selected_ticks()[0] or rows
        self._apply(name, lambda sheet: sheet.filled(rows, columns, text), len(rows) > _MOST_ROWS_AT_ONCE)

    def _remove_ticks(self) -> None:
        if rows := self._selected_ticks()[0]:
            self._apply(tr("Remove Ticks"), lambda sheet: sheet.spliced(rows))
            self.go_to(rows.start, self.currentIndex().column(), arrows=True)

    def _apply(self, name: str, change: _Change, is_slow: bool = False) -> None:
        sheet = self.ticks.sheet

        def edit(draft: Draft) -> Draft:
            return change(replace(sheet, draft=draft))

        if is_slow:
            self._workspace.edit_in_background(name, edit, self.refused.emit)
        else:
            self._edit(name, edit)

    def _step_to(self, row: int) -> None:
        playhead = self._workspace.playhead
        if playhead.is_enabled and playhead.timeline.unit is Timeline.unit:
            playhead.move_to_tick(row + 1)

    def _mark_cursor(self) -> None:
        playhead = self._workspace.playhead
        row = playhead.cursor.tick - 1 if playhead.timeline.unit is Timeline.unit else -1
        if row != self.ticks.cursor_row:
            self.ticks.cursor_row = row
            self._reveal(max(row, 0))
            self.repaint_all()

    def _reveal(self, row: int) -> None:
        """Scroll to a row and the one after it, unless the user is at work elsewhere in the table."""
        if not (self.is_editing or (self.hasFocus() and self.has_arrows)):
            bar, shown = self.verticalScrollBar(), _MOST_ROWS_SHOWN
            self.updateGeometries()
            bar.setValue(min(row, max(bar.value(), row + 2 - shown)))
