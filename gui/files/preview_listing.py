"""The file itself, line by line, with what became of each line and column."""

from itertools import accumulate

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QTableWidget, QTableWidgetItem

from ...engine.files.listing import ListedLine, Listing, Usage
from ...engine.files.tables.part_names import TABLES
from ..language import say, tr
from ..theme import TEXT_SIZE, Theme, font
from ..widgets.controls import tooltip

_NUMBER, _USE, _FIRST_CELL = range(3)
_MOST_CELLS = 30
_LONGEST_CELL = 200
_WIDEST_COLUMN = 130


class PreviewListing(QTableWidget):
    """What was used has its table's colour. What was skipped is grey and italic, and says so."""

    def __init__(self) -> None:
        super().__init__()
        self._widths: list[int] = []
        self._last_used = 0  # Of the columns.
        self.setAccessibleName(tr("The file"))
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(16)
        self.verticalHeader().setDefaultSectionSize(round(22 * Theme.scale))
        self.horizontalHeader().hide()
        self.horizontalHeader().setMinimumSectionSize(16)
        self.horizontalHeader().setStretchLastSection(True)

    def show_excerpts(self, excerpts: list[tuple[Listing, list[ListedLine]]]) -> None:
        width = max((len(line.cells) for _, lines in excerpts for line in lines), default=1)
        self.clearSpans()
        self.setRowCount(0)
        # An empty last column takes up the slack, and lets a line of text run on past the cells.
        self.setColumnCount(_FIRST_CELL + min(width, _MOST_CELLS) + 1)
        self._widths, self._last_used = [0] * self.columnCount(), 0
        for listing, lines in excerpts:
            self._add_listing(listing, lines)
        for column, needed in enumerate(self._widths):
            most = round(_WIDEST_COLUMN * Theme.scale) if column >= _FIRST_CELL else needed
            self.setColumnWidth(column, min(needed, most))
        self._reveal_used_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._reveal_used_columns()

    def _reveal_used_columns(self) -> None:
        """Scroll by whole columns, as few as will show the last one that is used."""
        self.updateGeometries()
        edges = [0, *accumulate(map(self.columnWidth, range(self._last_used + 1)))]
        least = edges[-1] - self.viewport().width()
        self.horizontalScrollBar().setValue(next(edge for edge in edges if edge >= least))

    def _add_listing(self, listing: Listing, lines: list[ListedLine]) -> None:
        if listing.name:
            self._add_row()
            self._put(_NUMBER, listing.name, None, is_bold=True, runs_on=True)
        uses = {at: use for at, (_, use) in listing.columns.items() if at < _MOST_CELLS}
        self._last_used = max(
            [self._last_used, *(_FIRST_CELL + at for at in uses if not uses[at].is_skipped)]
        )
        if uses:
            self._add_row()
            for at, use in uses.items():
                self._put(
                    _FIRST_CELL + at, tr("skipped") if use.is_skipped else say(use.role), use, is_bold=True
                )
        above = ListedLine(0, [], None)
        for line in lines:
            if line.number > above.number + 1:
                self._add_row()
                self._put(_NUMBER, "⋮", None)
            self._add_line(line, listing, uses, is_like_above=str(line.use) == str(above.use))
            above = line

    def _add_line(
        self, line: ListedLine, listing: Listing, uses: dict[int, Usage], *, is_like_above: bool
    ) -> None:
        self._add_row()
        use = line.use
        number = self._put(_NUMBER, str(line.number) * listing.has_line_numbers, None)
        number.setForeground(QColor(Theme.colours.muted))
        number.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        if use:
            role = tr("skipped: {role}", role=say(use.role)) if use.is_skipped else say(use.role)
            self._put(_USE, role if use.is_skipped or not is_like_above else "", use, is_bold=True)
        cells = line.cells[:_MOST_CELLS]
        is_text = bool(cells) and not any(cells[1:]) and (len(cells) == 1 or bool(use and use.is_skipped))
        for at in range(1 if is_text else self.columnCount() - _FIRST_CELL if use else len(cells)):
            own = uses[at] if at in uses and uses[at].is_skipped else use
            self._put(_FIRST_CELL + at, "".join(cells[at : at + 1]), own, runs_on=is_text)

    def _add_row(self) -> None:
        self.insertRow(self.rowCount())

    def _put(
        self, column: int, text: str, use: Usage | None, *, is_bold: bool = False, runs_on: bool = False
    ) -> QTableWidgetItem:
        """Fill a cell of the last row."""
        colours, row, text = Theme.colours, self.rowCount() - 1, text[:_LONGEST_CELL].expandtabs(4)
        item, is_skipped = QTableWidgetItem(text), bool(use and use.is_skipped)
        item.setToolTip(tooltip(text))
        item.setFont(font(round(TEXT_SIZE * Theme.scale), is_bold and not is_skipped, is_skipped))
        if is_skipped:
            item.setForeground(QColor(colours.muted))
        elif use:
            colour = _colour_of(str(use.role))
            item.setBackground(QColor(colours.tint(colour, 0.1)))
            item.setForeground(QColor(colour if is_bold else colours.text))
        self.setItem(row, column, item)
        if runs_on:
            self.setSpan(row, column, 1, self.columnCount() - column)
        else:
            needed = QFontMetrics(item.font()).horizontalAdvance(text) + 14
            self._widths[column] = max(self._widths[column], needed)
        return item


def _colour_of(role: str) -> str:
    """`role` is in English, in which a table goes by its key."""
    if role in TABLES:
        return Theme.colours.of_table(role if role in ("initial", "transition", "end") else "emission")
    return Theme.colours.exact
