"""The open document: its draft, its file, and the edits that can be undone."""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from ...engine.base import Message, Refusal
from ...engine.editing.draft import Draft
from ...engine.editing.generators import blank
from ...engine.editing.varying import SheetCell
from ...engine.model import Model, Sequence
from ..language import tr

Edit = Callable[[Draft], Draft]

# Each edit of a large table or sequence keeps a copy of it, which would soon fill the memory.
_MOST_BYTES_TO_UNDO = 2**30
_FEWEST_EDITS_TO_UNDO = 5


class _State(NamedTuple):
    draft: Draft
    sequence_index: int


class Session(QObject):
    changed = Signal()
    opened = Signal()
    refused = Signal(object)
    typed = Signal()
    started_blank = Signal()  # The tables are waiting to be typed.
    started_from_data = Signal()  # The tables are only placeholders for what is to be learnt.
    observations_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.undo_stack = QUndoStack(self)
        self.path: Path | None = None
        self.stamp: str | None = None
        self.imported_from: Path | None = None
        self.typing: Edit | None = None
        self.unfinished_row: tuple[str, int] | None = None  # Of the table that is being typed in.
        self._state = _State(Draft.of(blank(1, 1)), 0)
        self.typed_values: dict[SheetCell, float] = {}  # The last that was typed into each cell.
        self._bytes_pushed = 0  # At least what the undo stack holds.

    @property
    def draft(self) -> Draft:
        return self._state.draft

    @property
    def sequence_index(self) -> int:
        return self._state.sequence_index

    @property
    def sequence(self) -> Sequence:
        return self.draft.sequence(self.sequence_index)

    @property
    def name(self) -> str:
        file = self.path or self.imported_from
        return self.draft.title or (file.name if file else tr("Untitled"))

    @property
    def is_labelled(self) -> bool:
        """Whether every true state of every sequence is known."""
        return all(each.states and all(each.states) for each in self.draft.sequences)

    @property
    def is_modified(self) -> bool:
        return not self.undo_stack.isClean()

    def open(
        self,
        draft: Draft,
        path: Path | None = None,
        stamp: str | None = None,
        imported_from: Path | None = None,
    ) -> None:
        """Show a new document. Save writes to `path`, whose contents have `stamp`; imports lack both."""
        self.path, self.stamp, self.imported_from, self.typing = path, stamp, imported_from, None
        self.typed_values = {}
        self.undo_stack.clear()
        self.undo_stack.setClean()  # Clearing leaves a stack of recovered work unclean.
        self.restore(_State(draft, 0))
        self.opened.emit()

    def mark_saved(self, draft: Draft, path: Path, stamp: str | None) -> None:
        """Record that `draft` was saved. Edits that were made while it was written stay unsaved."""
        self.path, self.stamp = path, stamp
        if draft is self.draft:
            self.undo_stack.setClean()
        else:
            self.undo_stack.resetClean()
        self.changed.emit()

    def note_typing(self, typing: Edit | None = None) -> None:
        """Record, for autosave, the edit that a half-typed cell or field would make; None clears it."""
        self.typing = typing
        self.typed.emit()

    def choose_sequence(self, index: int) -> None:
        self.restore(_State(self.draft, index))

    def edit(
        self, name: str, change: Edit, *, undo_group: object = None, sequence: int | None = None
    ) -> None:
        """Apply an undoable edit, or announce why not. Consecutive edits of one `undo_group` merge."""
        if refusal := self.try_edit(name, change, undo_group=undo_group, sequence=sequence):
            self.refused.emit(refusal)

    def try_edit(
        self, name: str, change: Edit, *, undo_group: object = None, sequence: int | None = None
    ) -> Message | None:
        """Like `edit`, for a caller that shows the refusal beside its cause."""
        try:
            draft = change(self.draft)
            _ = draft.problems  # Refuses a draft that is past a limit.
        except Refusal as refusal:
            return refusal.message
        if draft != self.draft:
            wanted = self.sequence_index if sequence is None else sequence
            index = min(wanted, max(0, len(draft.sequences) - 1))
            edit = _EditCommand(name, self, self._state, _State(draft, index), undo_group)
            self._bytes_pushed += edit.size
            self.undo_stack.push(edit)
            if self._bytes_pushed > _MOST_BYTES_TO_UNDO and self.undo_stack.canUndo():  # Not within a macro.
                self._forget_oldest_edits()
        return None

    def _forget_oldest_edits(self) -> None:
        """Qt cannot drop the bottom of a stack, so the latest edits are pushed again."""
        stack = self.undo_stack
        commands = map(stack.command, reversed(range(stack.count())))
        edits: list[Any] = list(takewhile(lambda each: isinstance(each, _EditCommand), commands))
        sizes = list(accumulate(edit.size for edit in edits))
        count = max(_FEWEST_EDITS_TO_UNDO, bisect_right(sizes, _MOST_BYTES_TO_UNDO))
        self._bytes_pushed = sum(edit.size for edit in edits[:count])
        if count >= len(edits):
            return
        # Only the latest may still merge with what follows.
        kept = [edit.copy(self, merges=edit is edits[0]) for edit in reversed(edits[:count])]
        clean = stack.cleanIndex() - (stack.count() - count)
        with QSignalBlocker(self):
            stack.clear()
            stack.resetClean()
            for number, edit in enumerate(kept):
                if number == clean:
                    stack.setClean()
                stack.push(edit)

    def restore(self, state: _State) -> None:
        self._state = state
        self.changed.emit()


class _EditCommand(QUndoCommand):
    """An undoable edit, kept as the drafts before and after it, which share most of their data."""

    def __init__(
        self, name: str, session: Session, before: _State, after: _State, undo_group: object
    ) -> None:
        super().__init__(name)
        self._restore = session.restore
        self._before = before
        self._after = after
        self._undo_group = undo_group

    @property
    def size(self) -> int:
        """The bytes that forgetting it would free."""
        return self._before.draft.bytes_beyond(self._after.draft)

    def copy(self, session: Session, *, merges: bool) -> "_EditCommand":
        return _EditCommand(
            self.text(), session, self._before, self._after, self._undo_group if merges else None
        )

    def redo(self) -> None:
        self._restore(self._after)

    def undo(self) -> None:
        self._restore(self._before)

    def id(self) -> int:
        return -1 if self._undo_group is None else 0

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _EditCommand) or other._undo_group is not self._undo_group:
            return False
        self._after = other._after
        return True


class GeneratingModel:
    """Remembers the model that the document had when its sequences arrived with their true paths."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._sequences: tuple[Sequence, ...] = ()
        self._models: list[Model | None] = []
        session.changed.connect(self._follow)
        session.started_from_data.connect(self._forget)

    @property
    def model(self) -> Model | None:
        """The model that made every sequence, or None if there is none or a true state is unknown."""
        sequences = self._session.draft.sequences
        if not sequences or not self._session.is_labelled:
            return None
        first, *others = self._models
        return first if all(other == first for other in others) else None

    def _forget(self) -> None:
        self._models = [None] * len(self._models)

    def _follow(self) -> None:
        draft = self._session.draft
        if draft.sequences is self._sequences:
            return
        known = dict(zip(map(_identity, self._sequences), self._models, strict=True))
        model = draft.document.model if draft.document else None
        self._models = [known.get(_identity(each), model) for each in draft.sequences]
        self._sequences = draft.sequences


def _identity(sequence: Sequence) -> tuple[int, int]:
    """It stays the same through edits that leave the observations and the actions alone."""
    return id(sequence.observations), id(sequence.actions)
