"""The Map tab: drive a robot over the grid, watch both filters follow it, and redraw its world."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from ...engine.base import Message, Refusal
from ...engine.base.messages import listed
from ...engine.editing import driving, worlds
from ...engine.editing.draft import Draft
from ...engine.explain.nodes import NodeKind
from ...engine.explain.view_options import Selection, ViewOptions
from ...engine.frames.explanation import explain_selection
from ...engine.frames.map import DistanceFrame, MapFrame, distance_frame, map_frame
from ...engine.model import Cell, Model, ModelParts
from ...engine.model import Sequence as Observations
from ...engine.model.document import WALL, AnyDocument, Grid, World
from ...engine.stepping.timelines import Cursor
from ..files.new_models import ask_about_world
from ..language import Locale, tr
from ..state import Workspace
from ..theme import Theme
from ..views.beliefs import particle_phase
from ..views.canvas import Job
from ..views.explanation import ExplanationCard
from ..views.map import DistanceView, MapView, mark_names
from ..views.time_view import TimeWindow
from ..widgets.controls import (
    ENTER_KEYS,
    Card,
    Flow,
    Segmented,
    button,
    column,
    holding,
    label,
    literal,
    menu_button,
    row,
    tooltip,
)
from ..widgets.notice import Notice
from .base import Tab, above, beside
from .particle_settings import count_field

_KEYS = {"W": (-1, 0), "A": (0, -1), "S": (1, 0), "D": (0, 1)}
_ARROWS = dict(zip(_KEYS.values(), "↑←↓→", strict=True))
_MOST_BUTTONS = 6
_ROOM_FOR_COUNT = 840
_MOST_REDRAWN_AT_ONCE = 500  # states; more are redrawn in the background


class _Driver:
    """The moves that the document's robot can make. Each is an edit that appends a tick."""

    def __init__(self, workspace: Workspace) -> None:
        self.random = np.random.default_rng()
        self.directions: dict[Cell, str] = {}
        self._workspace = workspace
        self._studied: tuple[ModelParts, Grid | None] | None = None

    def study(self, draft: Draft) -> None:
        """Find which way each action leads. A half-typed model keeps the directions that it had."""
        if draft.grid and draft.document:
            if self._studied != (draft.model, draft.grid):
                self.directions = driving.actions_by_direction(draft.model, draft.grid)
            self._studied = draft.model, draft.grid

    def move(self, action: str | None) -> None:
        self._append(tr("Move the Robot"), partial(driving.driven, action=action, random=self.random))

    def kidnap(self) -> None:
        self._append(tr("Kidnap the Robot"), partial(driving.kidnapped, random=self.random))

    def start_again(self) -> None:
        session = self._workspace.session
        if len(session.sequence):
            index = len(session.draft.sequences)
            session.edit(
                tr("New Run"), lambda draft: draft.with_sequence(index, Observations()), sequence=index
            )

    def _append(self, name: str, longer: Callable[[Model, Observations], Observations]) -> None:
        session, playhead = self._workspace.session, self._workspace.playhead
        index, sequence, view_state = session.sequence_index, session.sequence, self._workspace.view_state

        def change(draft: Draft) -> Draft:
            if draft.document is None:
                return draft
            return draft.with_sequence(index, longer(draft.document.model, draft.sequence(index)))

        def follow() -> None:
            playhead.move_to(Cursor(len(session.sequence)))
            if not view_state.shows_truth:  # A guess is for one tick.
                view_state.select(Selection())

        playhead.pause()
        if len(sequence) and not (sequence.states and sequence.states[-1]):  # The filter must find it first.
            self._workspace.edit_in_background(name, change, then=follow)
        else:
            session.edit(name, change)
            follow()


class MapCard(Card):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(tr("Map"))
        self._workspace = workspace
        self.driver = _Driver(workspace)
        self.view = MapView(workspace, self._paint)
        self.mode = Segmented({False: tr("Drive"), True: tr("Draw")}, lambda _: self._change_mode())
        self.controls = Flow()
        count = count_field(workspace.session)
        count.setFixedWidth(62)
        self._count = holding(row(tr("particles"), count))
        tip = tr("Filter this run with many seeds and numbers of particles")
        self.study = button(tr("Who Recovers?"), self._show_study, tip=tip)
        self.study.hide()
        self.hide_truth = button(tr("Hide the Truth"), self._toggle_truth, toggles=True)
        self.notice = Notice()
        self._mark = WALL
        self._laid_out_for: object = None
        self._accepted_losses: set[str] = set()
        bar = holding(row(self.mode, 8, (self.controls, 1), self.study, 4, self._count, 4, self.hide_truth))
        bar.setProperty("is_settings", True)  # Figures leave it out.
        self.setLayout(column(bar, self.notice, (self.view, 1), spacing=4, margins=(12, 7, 10, 4)))
        workspace.session.changed.connect(self._follow_document)
        workspace.session.opened.connect(self._start_driving)
        workspace.view_state.changed.connect(self._follow_view)
        self._follow_document()
        self._follow_view()

    def _start_driving(self) -> None:
        self.mode.choose(False)

    def job(self, options: ViewOptions) -> Job:
        return partial(map_frame, tick=options.cursor.tick, phase=particle_phase(options.cursor))

    def draw(self, frame: MapFrame) -> None:
        self.study.setVisible(frame.is_kidnapped)
        self.view.draw(frame)
        self.view.viewport().repaint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._count.setVisible(self.width() > _ROOM_FOR_COUNT * Theme.scale)

    def hideEvent(self, event: QHideEvent) -> None:
        """Other tabs draw the true path, and have no button to bring it back."""
        if not event.spontaneous() and self.hide_truth.isChecked():
            self._workspace.view_state.show_truth(True)

    def press(self, key: int) -> bool:
        """Act on a key, and say whether it means anything here."""
        letter = chr(key) if key < 128 else ""
        if self.view.pen and letter in _KEYS:
            self._put_pen(np.add(self.view.pen, _KEYS[letter]).tolist())
        elif self.view.pen and key in ENTER_KEYS:
            self._paint([self.view.pen])
        elif not self.view.pen and letter in (moves := self._moves()):
            self.driver.move(moves[letter])
        elif not self.view.pen and letter == "K":
            self.driver.kidnap()
        else:
            return False
        return True

    @property
    def _world(self) -> World | None:
        grid = self._workspace.session.draft.grid
        return grid.world if grid else None

    def _moves(self) -> dict[str, str | None]:
        """The action for each key: a letter if it has a direction, and else a digit while they last."""
        actions, directions = self._workspace.session.draft.model.actions, self.driver.directions
        moves = {key: directions[way] for key, way in _KEYS.items() if directions.get(way) in actions}
        others = [action for action in actions or (None,) if action not in moves.values()]
        return {**moves, **dict(zip("123456789", others, strict=False))}

    def _follow_document(self) -> None:
        draft = self._workspace.session.draft
        self.notice.hide()
        self.driver.study(draft)
        self.mode.setVisible(self._world is not None)
        if not self._world:
            self.mode.set_value(False)
        self._put_pen(self.view.pen or (0, 0))
        if (
            wanted := (self.mode.value, self._moves(), draft.model.actions, self._marks())
        ) != self._laid_out_for:
            self._laid_out_for = wanted
            self.controls.set_widgets(
                self._drawing_controls() if self.mode.value else self._driving_controls()
            )

    def _change_mode(self) -> None:
        self._accepted_losses = set()
        self._follow_document()

    def _follow_view(self) -> None:
        self.hide_truth.setChecked(not self._workspace.view_state.shows_truth)

    def _show_study(self) -> None:
        self._workspace.view_state.tab_wanted.emit("accuracy")
        self._workspace.view_state.page_wanted.emit(1)

    def _toggle_truth(self) -> None:
        self._workspace.view_state.show_truth(not self.hide_truth.isChecked())

    def _driving_controls(self) -> list[QWidget]:
        moves, actions = self._moves(), self._workspace.session.draft.model.actions

        def move_button(key: str, action: str | None) -> QWidget:
            name = tr("Step") if action is None else action
            # Beside an arrow, a name such as W would pass for a key.
            shown = "" if len(name) == 1 and name.isascii() else f" {name[:10]}"
            text = _ARROWS[_KEYS[key]] + shown if key in _KEYS else name[:12]
            return button(
                text, partial(self.driver.move, action), tip=tr("{name}: press {key}", name=name, key=key)
            )

        def fill(menu: QMenu) -> None:
            for action in actions:
                menu.addAction(literal(action), partial(self.driver.move, action))

        buttons = [move_button(*move) for move in list(moves.items())[:_MOST_BUTTONS]]
        kidnap = tr("The filters are told of an ordinary move, but the robot lands elsewhere. Press K.")
        return [
            *[label(tr("keys W A S D"), "muted")] * (moves.keys() >= _KEYS.keys()),
            *buttons,
            *([menu_button(tr("Every action"), fill)] if len(actions) > len(buttons) else []),
            button(tr("Kidnap"), self.driver.kidnap, tip=kidnap),
            button(tr("New Run"), self.driver.start_again, tip=tr("Start again, in another sequence")),
        ]

    def _drawing_controls(self) -> list[QWidget]:
        offered = self._marks()
        marks = Segmented(offered, partial(setattr, self, "_mark"))
        self._mark = self._mark if self._mark in offered else WALL
        marks.set_value(self._mark)
        return [*[marks] * (len(offered) > 1), button(tr("Size and Sensors…"), self._ask_about_world)]

    def _marks(self) -> dict[str, str]:
        """Colours are offered only to a robot that can see them. A wall is rubbed out by drawing on it."""
        names = mark_names()
        return names if self._world and "floor" in self._world.senses else {WALL: names[WALL]}

    def _ask_about_world(self) -> None:
        if self._world:
            ask_about_world(self.window(), self._world, lambda world: self._redraw(lambda _: world))

    def _put_pen(self, place: Sequence[int]) -> None:
        grid, before = self._workspace.session.draft.grid, self.view.pen
        self.view.pen = None
        if grid and self.mode.value:
            self.view.pen = min(max(place[0], 0), grid.rows - 1), min(max(place[1], 0), grid.columns - 1)
        if self.view.pen != before:
            self.view.repaint_soon()

    def _paint(self, places: Sequence[Cell]) -> None:
        self._redraw(partial(worlds.painted, places=places, mark=self._mark))

    def _redraw(self, change: Callable[[World], World]) -> None:
        """If the draft changes while a large world is being made, the change is made again."""
        session, before = self._workspace.session, self._workspace.session.draft
        if not self._world or (world := change(self._world)) == self._world:
            return
        work = partial(worlds.redrawn, before, world, Locale.language)

        def done(redrawing: worlds.Redrawing) -> None:
            if session.draft is before:
                self._offer(*redrawing)
            else:
                self._redraw(change)

        if max(before.model.size, sum(map(len, world.floor))) > _MOST_REDRAWN_AT_ONCE:
            self._workspace.tasks.start(tr("Redraw the World"), work, done, self.notice.show_refusal)
            return
        try:
            done(work())
        except Refusal as refusal:
            self.notice.show_refusal(refusal.message)

    def _offer(self, draft: Draft, losses: list[Message]) -> None:
        """Asks first if anything would be lost, unless the user has agreed to that loss while drawing."""

        def go_ahead() -> None:
            self._accepted_losses.update(map(str, losses))
            self._workspace.session.edit(tr("Redraw the World"), lambda _: draft)

        if self._accepted_losses.issuperset(map(str, losses)):
            go_ahead()
        else:
            question = tr("Redrawing makes the tables anew, and would lose: {losses}.", losses=listed(losses))
            choices = (tr("Redraw Anyway"), go_ahead), (tr("Leave It as It Is"), self.notice.hide)
            self.notice.tell(question, choices, is_question=True)


class DistanceCard(Card):
    def __init__(self, workspace: Workspace, window: TimeWindow) -> None:
        super().__init__(tr("Their distance"))
        self.view = DistanceView(tr("Total variation distance"), workspace, window)
        self.now = label("", "muted")
        self.now.setToolTip(tooltip(tr("Total variation distance: half the sum of the differences")))
        self.fill(self.view, self.now)

    def job(self, options: ViewOptions) -> Job:
        return partial(distance_frame, options=options, span=self.view.time_window.span())

    def draw(self, frame: DistanceFrame) -> None:
        now = frame.distances[frame.axis.ticks[: len(frame.distances)] == frame.axis.cursor]
        self.now.setText(tr("{value:.2f} now", value=now[0]) if len(now) else "")
        self.view.draw(frame)


class MapTab(Tab):
    key = "map"
    title = Message("Map")
    keys = "Ctrl+Shift+M"
    kinds = (NodeKind.FORWARD,)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.map = MapCard(workspace)
        self.distance = DistanceCard(workspace, self.time_window)
        self.explanation = ExplanationCard(workspace, lambda: partial(explain_selection, kinds=self.kinds))
        self.show_whole(above((self.map, 65), (beside((self.distance, 27), (self.explanation, 73)), 35)))

    @staticmethod
    def applies_to(document: AnyDocument) -> bool:
        return document.grid is not None

    def draw(self, frames: list[tuple[int, Any]]) -> None:
        """The maps come first and paint at once, so that a move does not wait for its arithmetic."""
        super().draw(sorted(frames, key=lambda each: not isinstance(each[1], MapFrame)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        is_plain = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        event.setAccepted(is_plain and self.map.press(event.key()))
