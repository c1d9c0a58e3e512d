"""The sequence: typed as text or in a table, pasted, appended by a click, or sampled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

from PySide6.QtCore import QMimeData, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QWidget

from ...engine.base import Refusal, limits
from ...engine.base.number_style import LogFloat, Number
from ...engine.editing.draft import appended, retyped, with_path
from ...engine.files.observation_text import read_names, read_observations
from ...engine.files.pasted_observations import as_typed
from ...engine.model import Sequence
from ...engine.model.emissions import Sensors, Unobserved
from ...engine.model.sequence import write_observations
from ...engine.runtime.chain import sample
from ...engine.runtime.paths import path_probability
from ..language import tr
from ..state import Workspace
from ..state.session import Edit
from ..widgets.controls import (
    ENTER_KEYS,
    LARGEST_SEED,
    STRETCH,
    Choice,
    Count,
    ElidedLabel,
    Flow,
    add_checkable,
    button,
    column,
    label,
    menu_button,
    row,
    set_state,
)
from ..widgets.dialogs import FormDialog
from ..widgets.field import TextBox
from ..widgets.notice import Notice
from .tick_table import TickTable

# A text box slows down with length, so a longer sequence shows only its beginning.
_MOST_TYPED = 3_000
_MOST_PASTED_LETTERS = 10_000
_MOST_BUTTONS = 16
# A path is multiplied out as it is typed, so there are limits on its ticks × states, and on exact ticks.
_MOST_NODES = 2_000_000
_MOST_EXACT = 200


class _ObservationBox(TextBox):
    def __init__(self, typed: Callable[[str, object], object], pasted: Callable[[str], object]) -> None:
        super().__init__(tr("Observations"), typed, range(2, 4))
        self._pasted = pasted

    def insertFromMimeData(self, source: QMimeData) -> None:
        self._pasted(source.text())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.window().setFocus()
        else:
            super().keyPressEvent(event)


class ObservationsSection(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._session = session = workspace.session
        self._shown: object = None
        self._listed: list[str] = []
        self._offered: tuple[str, ...] | None = None
        self._prefers_table: bool | None = None
        self._seed = 0
        self.chooser = Choice[int](tr("Sequence"), {}, self._choose)
        # Or Qt would measure the name of every sequence.
        self.chooser.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.open_button = button(tr("Open…"), session.observations_wanted.emit, tip=tr("Open Observations"))
        self.sample_button = button(tr("Sample…"), self._ask_sample)
        self.box = _ObservationBox(self._typed, self._pasted)
        self.table = TickTable(workspace, self._edit_in_table)
        self.notice = Notice()
        self.append_buttons = Flow()
        self.probability = ElidedLabel("", "title")
        self.menu_button = menu_button(tr("Sequence options"), self._fill)
        buttons = self.open_button, self.sample_button, self.menu_button
        heading = row(label(tr("Observations"), "title"), STRETCH, *buttons, spacing=4)
        self.setLayout(
            column(
                heading,
                self.chooser,
                self.box,
                self.table,
                self.probability,
                self.notice,
                self.append_buttons,
                spacing=5,
            )
        )
        self.table.refused.connect(self.notice.show_refusal)
        session.changed.connect(self._refresh)
        session.opened.connect(self._prefer_table)
        workspace.view_state.changed.connect(self._show_probability)

    @property
    def _needs_table(self) -> bool:
        model = self._session.draft.model
        return bool(model.actions or self._session.sequence.actions) or isinstance(model.emission, Sensors)

    @property
    def _is_chain(self) -> bool:
        """Whether nothing can be observed, so that the text is a path of states."""
        return isinstance(self._session.draft.model.emission, Unobserved)

    @property
    def _is_table(self) -> bool:
        if self._prefers_table is None and not self._is_chain:
            return self._needs_table or bool(self._session.sequence.states)
        return self._needs_table or bool(self._prefers_table)

    def _prefer_table(self, prefers: bool | None = None) -> None:
        """None leaves the choice to what the sequence holds."""
        self.table.finish_typing()
        self._prefers_table = prefers
        self._refresh()

    def _choose(self, index: int) -> None:
        self.table.finish_typing()
        self._session.choose_sequence(index)

    def _refresh(self) -> None:
        session = self._session
        draft = session.draft
        self.box.setVisible(not self._is_table)
        self.table.setVisible(self._is_table)
        if self._is_table:
            self.table.refresh()
        else:
            self._show_text()
        if (names := [each.name for each in draft.sequences]) != self._listed:
            self._listed = names
            numbered = {i: name or tr("Sequence {number}", number=i + 1) for i, name in enumerate(names)}
            self.chooser.set_choices(numbered)
        self.chooser.setVisible(len(names) > 1)
        if names:
            self.chooser.set_value(session.sequence_index)
        problems = [problem for problem in draft.problems if problem.part == "sequences"]
        set_state(self.box, "invalid", any(problem.row == session.sequence_index for problem in problems))
        self.notice.show_problems(session, problems)
        self.sample_button.setEnabled(next(draft.model.problems(), None) is None if draft.problems else True)
        self._offer_names()
        self._show_probability()

    def _show_probability(self) -> None:
        """A plain chain's path has its probability beside it, once every state is known."""
        document, sequence, text = self._session.draft.document, self._session.sequence, ""
        style = self._workspace.view_state.style
        if self._is_chain and document and len(sequence) * document.model.size <= _MOST_NODES:
            with suppress(Refusal):
                number: Number = LogFloat(path_probability(document.model, sequence).log_probability)
                if style.needs_exact(number) and len(sequence) <= _MOST_EXACT:
                    number = Fraction(path_probability(document.model, sequence, exact=True).probability)
                text = tr("P(path) = {value}", value=style.labelled(number))
        self.probability.setText(text)
        self.probability.setVisible(bool(text))

    def _show_text(self) -> None:
        sequence = self._session.sequence
        is_path = self._is_chain and sequence.states and sequence.observations.count(None) == len(sequence)
        values, is_long = sequence.states if is_path else sequence.observations, len(sequence) > _MOST_TYPED
        if values is not self._shown:
            self._shown = values
            self.box.setReadOnly(is_long)
            shown = write_observations((values or ())[: 200 if is_long else None])
            self.box.show_text(f"{shown} …" if is_long else shown)

    def _offer_names(self) -> None:
        """The buttons append an action if the model has any, or else a symbol, or a plain chain's state."""
        model = self._session.draft.model
        names = (model.actions or (model.states if self._is_chain else model.emission.symbols))[
            :_MOST_BUTTONS
        ]
        examples = " ".join(names[:2]) or ("1.5 2 ?" if model.emission.is_density else "3 0 ?")
        self.box.setPlaceholderText(tr("Type or paste, such as: {examples}", examples=examples))
        missing = () if model.actions else (tr("? unknown") if self._is_chain else tr("? missing"),)
        if names + missing != self._offered:
            self._offered = names + missing
            buttons = [button(name[:20], partial(self._append, name)) for name in names]
            buttons += (button(text, partial(self._append, None)) for text in missing)
            self.append_buttons.set_widgets([label(tr("Append"), "muted"), *buttons])

    def _edit_in_table(self, name: str, change: Edit) -> None:
        self._prefers_table = True  # Or it would vanish from under the keys with its last true state.
        with self._following():
            if refusal := self._session.try_edit(name, change):
                self.notice.show_refusal(refusal)

    @contextmanager
    def _following(self) -> Iterator[None]:
        """A cursor at the last tick moves on to those that are appended, as a live filter would."""
        playhead, length = self._workspace.playhead, len(self._session.sequence)
        follows = playhead.cursor.tick >= length and not playhead.cursor.back
        yield
        if follows and len(self._session.sequence) > length:
            playhead.move_to_place(len(self._session.sequence))

    def _put(
        self, name: str, make: Callable[[], Sequence], undo_group: object = None, index: int | None = None
    ) -> None:
        at = self._session.sequence_index if index is None else index
        refusal = self._session.try_edit(
            name, lambda draft: draft.with_sequence(at, make()), undo_group=undo_group, sequence=at
        )
        if refusal:
            self.notice.show_refusal(refusal)

    def _text_reader(self) -> Callable[[str], Sequence]:
        model, sequence = self._session.draft.model, self._session.sequence
        if self._is_chain:
            return lambda text: with_path(sequence, read_names(text, model.states))
        return lambda text: retyped(sequence, read_observations(text, model.emission))

    def _typed(self, text: str, undo_group: object) -> None:
        self._put(tr("Type Observations"), partial(self._text_reader(), text), undo_group)
        if self.box.isReadOnly():
            self._shown = None
            QTimer.singleShot(0, self, self._refresh)

    def _pasted(self, text: str) -> None:
        emission, old = self._session.draft.model.emission, self.box.toPlainText()
        if len(text) > _MOST_PASTED_LETTERS:
            cursor, read = self.box.textCursor(), self._text_reader()
            before, after = old[: cursor.selectionStart()], old[cursor.selectionEnd() :]
            self._make_in_background(tr("Paste"), lambda: read(before + as_typed(text, emission) + after))
            return
        try:
            self.box.insertPlainText(as_typed(text, emission))
        except Refusal as refusal:
            self.notice.show_refusal(refusal.message)

    def _make_in_background(self, name: str, make: Callable[[], Sequence]) -> None:
        index = self._session.sequence_index
        self._workspace.tasks.start(
            name, make, lambda made: self._put(name, lambda: made, index=index), self.notice.show_refusal
        )

    def _append(self, name: str | None) -> None:
        self.table.finish_typing()
        model, sequence = self._session.draft.model, self._session.sequence
        if model.actions:
            longer = partial(appended, sequence, None, name if len(sequence) >= model.initial_time else None)
        else:
            longer = (
                partial(appended, sequence, None, state=name)
                if self._is_chain
                else partial(appended, sequence, name)
            )
        with self._following():
            self._put(tr("Append"), longer)

    def _ask_sample(self) -> None:
        length = Count(tr("Ticks"), 1, limits.TICKS.most, len(self._session.sequence) or 20)
        seed = Count(tr("Seed"), 0, LARGEST_SEED, self._seed)

        fields: dict[str, QWidget] = {tr("Ticks"): length, tr("Seed"): seed}
        choices, given = {False: tr("Random")}, self._session.sequence.actions
        choices = {True: tr("Those of this sequence")} | choices if given else choices
        actions = Choice(tr("Actions"), choices, length.setDisabled)
        length.setDisabled(actions.value)
        if self._session.draft.model.actions:
            fields[tr("Actions")] = actions

        def draw() -> None:
            taken = given if actions.value else None
            draft, ticks, name = (
                self._session.draft,
                len(taken) if taken else length.value(),
                self._session.sequence.name,
            )
            others, chosen = draft.without_sequence(self._session.sequence_index), seed.value()
            self._seed = (chosen + 1) % LARGEST_SEED

            def sampled() -> Sequence:
                from ...engine.files.output import check_size

                model = draft.model.checked()
                check_size(others, sampled=ticks)  # What could not be saved is not made.
                return replace(sample(model, ticks, chosen, actions=taken), name=name)

            self._make_in_background(tr("Sample"), sampled)

        about = tr(
            "Simulates a true path and what it emits, in place of this sequence. One seed gives one sample."
        )
        FormDialog(self, tr("Sample"), about, fields, draw)

    def _fill(self, menu: QMenu) -> None:
        session = self._session
        count, index, sequence = len(session.draft.sequences), session.sequence_index, session.sequence
        if not self._needs_table:
            toggle = partial(self._prefer_table, not self._is_table)
            add_checkable(menu, tr("As a Table, with True States"), toggle, self._is_table)
        menu.addAction(tr("Clear"), lambda: self._put(tr("Clear"), lambda: Sequence(name=sequence.name)))
        forget = tr("Forget the True Path")
        action = menu.addAction(forget, lambda: self._put(forget, lambda: replace(sequence, states=None)))
        action.setEnabled(bool(sequence.states))
        menu.addSeparator()
        menu.addAction(tr("New Sequence"), lambda: self._put(tr("New Sequence"), Sequence, index=count))
        remove = tr("Remove Sequence")
        action = menu.addAction(remove, lambda: session.edit(remove, lambda old: old.without_sequence(index)))
        action.setEnabled(count > 1)
