"""What the window is showing, which widgets observe, and the bookmark that saves it with a file."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from ...engine.base import Message
from ...engine.base.number_style import Form
from ...engine.checking.exercise import Subject, usual_subject
from ...engine.editing.draft import Draft
from ...engine.explain.nodes import NodeKind
from ...engine.explain.notation import NOTATIONS, Notation
from ...engine.explain.view_options import Selection
from ...engine.model.scenes import Bookmark
from ...engine.stepping.timelines import Cursor, StepSize
from .dragging import Dragging
from .lesson import Lesson
from .playhead import Playhead
from .session import Edit, GeneratingModel, Session
from .tasks import Tasks
from .view_state import Highlight, ViewState, tab_and_page

_BASES = {"e": math.e, "2": 2, "10": 10}
# With no bookmark, a document opens a few ticks in, where there is something to see.
_OPENING_TICK = 5


@dataclass(frozen=True, eq=False)
class Workspace:
    session: Session = field(default_factory=Session)
    playhead: Playhead = field(default_factory=Playhead)
    view_state: ViewState = field(default_factory=ViewState)
    highlight: Highlight = field(default_factory=Highlight)
    tasks: Tasks = field(default_factory=Tasks)
    generating: GeneratingModel = field(init=False)
    lesson: Lesson = field(init=False)
    dragging: Dragging = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "generating", GeneratingModel(self.session))
        object.__setattr__(self, "dragging", Dragging(self.session))
        self.session.opened.connect(self.highlight.show_sources)
        object.__setattr__(self, "lesson", Lesson(self.session))
        self.lesson.moved.connect(lambda: _go_to_scene(self))
        self.session.opened.connect(self.view_state.forget_subject)
        self.playhead.moved.connect(self.view_state.follow_cursor)

    def learn_from_data(self) -> None:
        """Open the Learn tab, to replace the placeholder tables by a fit to the data."""
        self.view_state.tab_wanted.emit("learn")
        self.session.started_from_data.emit()

    def edit_in_background(
        self,
        name: str,
        change: Edit,
        refused: Callable[[Message], object] | None = None,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """Make a slow edit in a task. If the draft changes meanwhile, the edit is made again."""
        before = self.session.draft

        def work() -> Draft:
            after = change(before)
            _ = after.problems  # This checks it here, and not on the GUI thread.
            return after

        def done(after: Draft) -> None:
            if self.session.draft is before:
                self.session.edit(name, lambda _: after)
                then()
            else:
                self.edit_in_background(name, change, refused, then)

        self.tasks.start(name, work, done, refused)

    @property
    def subject(self) -> Subject:
        """The table to fill in: the one chosen, or else the last one answered, or else the notation's own."""
        answers, view_state = self.session.draft.answers, self.view_state
        return view_state.subject or (
            Subject(answers[-1].table) if answers else usual_subject(view_state.notation)
        )


def notation_key(notation: Notation) -> str:
    return next(key for key, each in NOTATIONS.items() if each is notation)


def take_bookmark(workspace: Workspace) -> Bookmark:
    view_state, cursor = workspace.view_state, workspace.playhead.cursor
    node = view_state.selection
    place = {
        **vars(cursor),
        "tab": view_state.tab,
        "page": view_state.page,
        "sequence": workspace.session.sequence_index,
        "notation": notation_key(view_state.notation),
        "numbers": view_state.style.form.value,
        "log_base": next(key for key, base in _BASES.items() if base == view_state.style.base),
        "digits": view_state.style.digits,
        "hides_states": not view_state.shows_truth,
        "selection": node.kind and {**vars(node), "kind": node.kind.name.lower()},
    }
    return msgspec.convert(place, Bookmark)


def go_to_bookmark(workspace: Workspace, bookmark: Bookmark | None) -> None:
    view_state, session, playhead = workspace.view_state, workspace.session, workspace.playhead
    place = bookmark or Bookmark()
    playhead.pause()
    view_state.select(Selection())
    session.choose_sequence(min(place.sequence, max(0, len(session.draft.sequences) - 1)))
    style = {
        "form": place.numbers and Form(place.numbers),
        "base": place.log_base and _BASES[place.log_base],
        "digits": place.digits,
    }
    notation = NOTATIONS[place.notation] if place.notation else None
    view_state.borrow(notation, **{key: value for key, value in style.items() if value})
    playhead.move_to(Cursor(_OPENING_TICK))
    tab, page = tab_and_page(place.tab or view_state.tab, place.page)
    view_state.tab_wanted.emit(tab)
    view_state.show_truth(not place.hides_states)  # Only now, since leaving the map shows it.
    if page is not None:
        view_state.page_wanted.emit(page)
    if place.tick is not None:
        playhead.move_to(Cursor(place.tick, place.back, place.phase, place.cell) if place.tick else Cursor())
    if place.phase is not None:
        playhead.set_step_size(StepSize.PHASE if place.cell is None else StepSize.CELL)
    if node := place.selection:
        view_state.select(Selection(NodeKind[node.kind.upper()], node.index, node.tick))


def _go_to_scene(workspace: Workspace) -> None:
    """While its question is open, a scene stands one step short of the answer, with nothing selected."""
    lesson, playhead = workspace.lesson, workspace.playhead
    assert lesson.scene
    view = lesson.scene.view
    playhead.set_step_size(StepSize.TICK)
    go_to_bookmark(workspace, msgspec.structs.replace(view, selection=None) if lesson.is_asking else view)
    if lesson.is_asking:
        if (node := view.selection) and node.tick and node.tick != view.tick:  # The cursor has passed it.
            playhead.move_to(Cursor(node.tick, NodeKind[node.kind.upper()].is_backward))
        playhead.step_back()
