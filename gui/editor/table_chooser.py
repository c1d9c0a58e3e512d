"""Chooses which action's or sensor's table is on show, and adds, renames, moves and removes them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from ...engine.base import Message
from ...engine.editing import naming, sensors
from ...engine.explain.nodes import TableCell
from ..language import tr
from ..state import Workspace
from ..widgets.controls import Choice, Flow, button, literal, pop_up, set_state
from ..widgets.field import Field

_MOST_BUTTONS = 10


class TableChooser(Flow):
    """A button for each table of a `kind`, or a list if they are many. With only one, it is hidden."""

    def __init__(self, workspace: Workspace, kind: str, chosen: Callable[[str], object]) -> None:
        super().__init__()
        self.part = kind
        self.buttons: dict[str, QPushButton] = {}
        self._list: Choice[str] | None = None
        self._workspace, self._session = workspace, workspace.session
        self._kind, self._chosen = kind, chosen
        self._are_actions = kind == "transition"
        self._parts: list[str] = []
        self._faulty: list[str] = []
        self._followed: object = None
        workspace.session.opened.connect(self._start_afresh)

    def refresh(self) -> None:
        """Follow the draft. A table that has just been added, renamed or spoilt comes into view."""
        draft = self._session.draft
        parts = list(draft.model.tables_of(self._kind))
        faulty = list(dict.fromkeys(each.part for each in draft.problems if each.part in parts))
        if parts != self._parts:
            # A lone table gains a name when a second joins it, and is not new for that.
            known = parts[:1] if self._parts == [self._kind] else self._parts
            new = [part for part in parts if part not in known]
            self.part = new[0] if len(new) == 1 else self.part if self.part in parts else parts[0]
            self._parts = parts
            self._build()
        if self.part not in faulty:
            self.part = next((part for part in faulty if part not in self._faulty), self.part)
        self._faulty = faulty
        for part, each in self.buttons.items():
            each.setChecked(part == self.part)
            set_state(each, "invalid", part in faulty)
        if self._list:
            self._list.set_value(self.part)

    def highlighted(self) -> str | None:
        """Another table that holds the highlighted cells. An edit alone leaves the user's choice as it is."""
        highlight = self._workspace.highlight
        hovered, used = (
            {each.part for each in sources if isinstance(each, TableCell)}.intersection(self._parts)
            for sources in (highlight.hovered, highlight.used)
        )
        parts = hovered or used
        followed = highlight.node, set(map(self._parts.index, parts))  # By place, since an edit may rename.
        if not parts or followed == self._followed:
            return None
        self._followed = followed
        return None if self.part in parts else min(parts, key=self._parts.index)

    def fill(self, menu: QMenu, part: str) -> None:
        index, size = self._parts.index(part), len(self._parts)
        menu.addAction(
            tr("Add Action") if self._are_actions else tr("Add Sensor"), partial(self._add, index + 1)
        )
        if name := literal(self._name(part)[:30]):
            menu.addAction(tr("Rename “{name}”", name=name), partial(self._rename, part))
        if size > 1:
            earlier, later = (naming.moved(size, index, index + step) for step in (-1, 1))
            menu.addAction(
                tr("Move “{name}” Earlier", name=name), partial(self._reorder, tr("Reorder"), earlier)
            )
            menu.addAction(tr("Move “{name}” Later", name=name), partial(self._reorder, tr("Reorder"), later))
            without = naming.removed(size, index)
            menu.addAction(tr("Remove “{name}”", name=name), partial(self._reorder, tr("Remove"), without))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_double_click = event.type() is QEvent.Type.MouseButtonDblClick
        if is_double_click:
            self._rename(self.part)
        return is_double_click

    def _start_afresh(self) -> None:
        self._faulty, self._followed = [], None
        self._chosen(self._parts[0])

    def _name(self, part: str) -> str:
        return self._session.draft.model.owner_of(part)

    def _build(self) -> None:
        names = {part: self._name(part) for part in self._parts if self._name(part)}
        self.buttons, self._list = {}, None
        if len(names) > _MOST_BUTTONS:
            self._list = Choice(tr("Action") if self._are_actions else tr("Sensor"), names, self._chosen)
        else:
            self.buttons = {part: self._button(part, name) for part, name in names.items()}
        adding = tr("+ action") if self._are_actions else tr("+ sensor")
        choices: list[QWidget] = [self._list] if self._list else [*self.buttons.values()]
        self.set_widgets([*choices, button(adding, partial(self._add, len(names)), "quiet")] if names else [])

    def _button(self, part: str, name: str) -> QPushButton:
        made = button(name[:20], partial(self._chosen, part), self._kind, name, toggles=True)
        made.installEventFilter(self)
        made.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        made.customContextMenuRequested.connect(
            lambda point: pop_up(self, made.mapToParent(point), partial(self.fill, part=part))
        )
        return made

    def _add(self, index: int) -> None:
        self._reorder(tr("Add"), naming.inserted(len(self._parts), index))

    def _reorder(self, name: str, order: naming.Order) -> None:
        if self._are_actions:
            self._session.edit(name, partial(naming.with_action_order, order=order))
        else:  # Every observation changes too.
            self._workspace.edit_in_background(name, partial(sensors.with_sensor_order, order=order))

    def _rename(self, part: str) -> None:
        index = self._parts.index(part)
        with_names = naming.with_action_names if self._are_actions else sensors.with_sensor_names

        def commit(text: str) -> Message | None:
            return self._session.try_edit(tr("Rename"), lambda draft: with_names(draft, {index: text}))

        box = self.buttons.get(part, self.widgets[0]).geometry()
        width = max(box.width(), 110)
        place = QRect(min(box.left(), self.width() - width), box.top(), width, box.height())
        field = Field(tr("Name"), commit)
        field.setProperty("kind", "small")
        field.open_over(self, place, self._name(part))
