"""The editor: the title, the timing switch, the parameters, the tables, the observations and the notes."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

from PySide6.QtWidgets import QFrame

from ...engine.base import Message
from ..language import tr
from ..state import Workspace
from ..theme import Theme
from ..widgets.controls import STRETCH, Segmented, column, holding, menu_button, row, scroll_area
from ..widgets.field import Field, TextBox
from .model_options import fill_model_options
from .observations import ObservationsSection
from .parameters import ParametersSection
from .sheet_section import SheetSection

USUAL_WIDTH = 352
_MARGINS = 32
# With this many states, the tables are shown whole and would push the observations out of view.
_TALL_TABLES = range(8, 13)


class EditorPanel(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setMinimumWidth(320)
        self._session = session = workspace.session
        self.title = Field(tr("Title"), self._retitle)
        self.title.setObjectName("title")
        self.title.setAcceptDrops(False)
        self.title.textEdited.connect(lambda text: session.note_typing(partial(replace, title=text)))
        self.title.left.connect(session.note_typing)
        self.timing = Segmented({0: tr("t = 0, before a first move"), 1: tr("t = 1")}, self._retime)
        # Stop probabilities have no section, because they are shown as a last column of A.
        self.sections = {
            kind: SheetSection(workspace, kind) for kind in ("initial", "transition", "emission")
        }
        self.parameters = ParametersSection(workspace)
        self.observations = ObservationsSection(workspace)
        self.notes = TextBox(tr("Notes"), self._renote, range(1, 8))
        self.notes.setObjectName("notes")
        self.notes.setPlaceholderText(tr("Notes"))
        self.options_button = menu_button(
            tr("Model options"), partial(fill_model_options, workspace=workspace)
        )

        timing = row(tr("π describes"), self.timing, STRETCH)
        start, *others = self.sections.values()
        self._start = holding(column(timing, start, spacing=7))
        self._content = content = column(
            row(self.title, self.options_button),
            self.parameters,
            self._start,
            *others,
            self.observations,
            self.notes,
            STRETCH,
            spacing=7,
            margins=(8, 4, 6, 2),
        )
        self.scroller = scroll_area(holding(content))
        self.setLayout(column(self.scroller, margins=(3, 4, 3, 4)))
        # Tab runs straight on from table to table, so that a model can be typed in one go.
        views = [each.view for each in self.sections.values()]
        for one, following in pairwise([*views, self.observations.box, self.observations.table]):
            self.setTabOrder(one, following)
        session.changed.connect(self._refresh)
        session.started_blank.connect(self._start_typing)

    def _start_typing(self) -> None:
        self.sections["initial"].view.setFocus()
        self.sections["initial"].view.go_to(0, 0, arrows=True)

    def _refresh(self) -> None:
        draft = self._session.draft
        self.title.show_value(draft.title)
        self.title.setPlaceholderText(self._session.name)
        self.timing.set_value(draft.model.initial_time)
        self.notes.show_text(draft.notes)
        # A robot's moves and readings matter more than where it started, so they get the room in view.
        start, tables = [self._start], [self.sections["transition"], self.sections["emission"]]
        if draft.grid and draft.model.actions:
            order = [*tables, self.observations, *start]
        elif draft.model.size in _TALL_TABLES:
            order = [self.observations, *start, *tables]
        else:
            order = [*start, *tables, self.observations]
        for place, part in enumerate(order, self._content.indexOf(self.notes) - len(order)):
            if self._content.indexOf(part) != place:
                self._content.removeWidget(part)
                self._content.insertWidget(place, part)

    def wanted_width(self, most: int) -> int:
        """The width that shows the controls, and every table that can be shown whole within `most`."""
        for section in self.sections.values():
            section.view.fit()
        widths = (each.view.whole_width + _MARGINS for each in self.sections.values())
        return int(Theme.scale * max([USUAL_WIDTH, *(each for each in widths if each * Theme.scale <= most)]))

    def _retitle(self, title: str) -> Message | None:
        return self._session.try_edit(tr("Change Title"), lambda draft: replace(draft, title=title.strip()))

    def _retime(self, time: int) -> None:
        self._session.edit(tr("Change Timing"), lambda draft: draft.with_model(initial_time=time))

    def _renote(self, notes: str, undo_group: object) -> None:
        self._session.edit(tr("Edit Notes"), lambda draft: replace(draft, notes=notes), undo_group=undo_group)
