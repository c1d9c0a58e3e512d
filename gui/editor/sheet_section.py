"""One table with its heading, its menu and what is wrong with it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from ...engine.base import Message
from ...engine.editing.sheet import Sheet
from ...engine.editing.varying import SheetCell, Variation
from ...engine.frames.learning import LETTERS
from ..language import tr
from ..state import Workspace
from ..widgets.controls import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    label,
    menu_button,
    pop_up,
    row,
    set_state,
)
from ..widgets.notice import Notice
from .densities import DensitiesView
from .model_options import fill_emission_options
from .name_actions import NameActions
from .parameters import ValueSlider
from .sheet_model import SheetModel
from .sheet_view import SheetView
from .table_chooser import TableChooser

_SLIDER_WIDTH = 116


class SheetSection(QWidget):
    def __init__(self, workspace: Workspace, kind: str) -> None:
        super().__init__()
        self._workspace = workspace
        self._kind = kind
        self.model = SheetModel(workspace.session, kind)
        self.chooser = TableChooser(workspace, kind, self._choose)
        self.view = SheetView(self.model, workspace)
        self.view.setAccessibleName(tr("Table {letter}", letter=LETTERS[kind]))
        self.notice = Notice()
        self.columns = NameActions(self.view, self.view.column_header, are_symbols=kind == "emission")
        self.rows = NameActions(self.view, self.view.row_header, are_symbols=False)
        self._about = ElidedLabel("", "muted")
        self.add_button = button(tr("+ state"), self.columns.add, "quiet")
        self.menu_button = menu_button(
            tr("Table options"), lambda menu: self._fill(menu, range(self.model.height))
        )
        # It stands in the heading, so that no cell moves from under the mouse when it appears.
        self.slider = ValueSlider(workspace.dragging)
        self.slider.setAccessibleName(tr("Value"))
        # A focus proxy would send Tab back to the table for ever.
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.sliderPressed.connect(self.view.setFocus)
        self.slider.setFixedWidth(_SLIDER_WIDTH)
        self.slider.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self.slider.setObjectName("cell")
        set_state(self.slider, "emission", kind == "emission")
        buttons = self.slider, self.add_button, self.menu_button
        heading = row(label(LETTERS[kind], kind), self._about, STRETCH, *buttons, spacing=4)
        self.densities = DensitiesView(workspace.session) if kind == "emission" else None
        self.setLayout(column(heading, self.chooser, self.view, self.notice, self.densities or 0, spacing=1))

        self.columns.connect()
        if kind != "initial":
            self.rows.connect()
        self.view.table_wanted.connect(self._choose)
        self.view.refused.connect(self.notice.show_refusal)
        self.view.customContextMenuRequested.connect(self._pop_up)
        workspace.session.changed.connect(self._refresh)
        workspace.dragging.changed.connect(self._show_slider)
        workspace.dragging.refused.connect(self._refuse)
        workspace.highlight.changed.connect(self._highlight)
        self._refresh()

    def _refresh(self) -> None:
        self.chooser.refresh()
        self.view.follow(self.chooser.part)
        self._outline_cells()
        sheet = self.model.sheet
        if self.parent():
            self.setVisible(self.model.width > 0)
        self.add_button.setVisible(self._kind != "initial" and bool(self.columns.names))
        if self.densities:
            self.add_button.setText(tr("+ symbol") if sheet.holds_probabilities else tr("+ feature"))
            self.add_button.setAccessibleName(self.add_button.text())
            self.densities.follow(sheet.part)
        self._show_slider()
        problems = [self.model.problems[cell] for cell in sorted(self.model.problems)]
        self.notice.show_problems(self._workspace.session, problems)

    def _show_slider(self) -> None:
        dragging, sheet = self._workspace.dragging, self.model.sheet
        cell, variation = dragging.chosen, dragging.variation
        if isinstance(cell, SheetCell) and cell.part == sheet.part and isinstance(variation, Variation):
            self.slider.variable = cell
            self.slider.setAccessibleName(variation.name)
            self.slider.show_value(dragging.value, variation.ends)
            self.slider.show()
            self._about.setText(variation.name)
        else:
            self.slider.hide()
            self._about.setText(_about(sheet))

    def _refuse(self, cause: Message) -> None:
        cell = self._workspace.dragging.chosen
        if isinstance(cell, SheetCell) and self.model.sheet.draft.model.kind_of(cell.part) == self._kind:
            self.notice.show_refusal(cause)

    def _choose(self, part: str) -> None:
        self.view.finish_typing()
        self.chooser.part = part
        self._refresh()

    def _highlight(self) -> None:
        if (part := self.chooser.highlighted()) and not self.view.is_editing:
            self._choose(part)
        self._outline_cells()

    def _outline_cells(self) -> None:
        self.view.highlight(self._workspace.highlight.used, self._workspace.highlight.hovered)

    def _pop_up(self, point: QPoint) -> None:
        rows, _ = self.view.selected_block()
        pop_up(self.view.viewport(), point, lambda menu: self._fill(menu, rows or range(self.model.height)))

    def _fill(self, menu: QMenu, rows: range) -> None:
        view, sheet = self.view, self.model.sheet
        if sheet.holds_probabilities:
            edits = {
                tr("Normalise"): lambda sheet: sheet.normalised(rows),
                tr("Make Uniform"): lambda sheet: sheet.uniform(rows),
                tr("Make Random"): lambda sheet: sheet.random(rows, np.random.default_rng()),
            }
            if self._kind != "initial":
                edits[tr("Transpose")] = Sheet.transposed
            for name, change in edits.items():
                menu.addAction(name, partial(view.apply, name, change))
            menu.addSeparator()
        menu.addAction(tr("Copy"), view.copy).setEnabled(view.selectionModel().hasSelection())
        menu.addAction(tr("Paste"), view.paste)
        current = view.currentIndex()
        menu.addSeparator()
        if self._kind == "initial":
            self.columns.fill(menu, max(0, current.column()))
            return
        self.rows.fill(menu, max(0, current.row()))
        menu.addSeparator()
        self.chooser.fill(menu, sheet.part)
        if self._kind == "emission":
            menu.addSeparator()
            self.columns.fill(menu, max(0, current.column()))
            fill_emission_options(menu.addMenu(tr("Emissions")), self._workspace, sheet.part)


def _about(sheet: Sheet) -> str:
    if sheet.kind == "initial":
        return tr("start")
    if sheet.kind == "transition":
        return tr("from row to column, sparse") if sheet.table.is_sparse else tr("from row to column")
    if sheet.holds_probabilities:
        return tr("state emits symbol")
    return tr("each state's density") if sheet.sensor.is_density else tr("each state's counts")
