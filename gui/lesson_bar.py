"""The bar above the tabs that shows a scene's caption or question, and the form that writes one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, QSize
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QMenu, QPlainTextEdit, QWidget

from ..engine.base import Message
from ..engine.base.number_style import log_of
from ..engine.checking.written import GUESS_DOUBT, Written, read_answer
from ..engine.explain.explanation import Explanation
from ..engine.model.scenes import Asked, Scene
from .files.commands import INVITED
from .language import tr
from .state import Workspace, take_bookmark
from .tab_area import TabArea
from .views.explanation import ExplanationCard
from .widgets.controls import Choice, ElidedLabel, button, column, holding, label, literal, menu_button, row
from .widgets.dialogs import FormDialog
from .widgets.field import Field

_TITLE_LETTERS = 50


class _GuessField(Field):
    def sizeHint(self) -> QSize:
        """Its invitation fits in any language and at any size of type."""
        width = self.fontMetrics().horizontalAdvance(self.placeholderText() + "MMM")
        return super().sizeHint().expandedTo(QSize(width, 0))


class LessonBar(QFrame):
    """With no scene on show, it invites the user to the lesson on offer, or else it is not there."""

    def __init__(
        self, workspace: Workspace, tab_area: TabArea, open_lesson: Callable[[Path], object]
    ) -> None:
        super().__init__(tab_area)  # With no parent yet, showing it would open a window of its own.
        self.setObjectName("lesson")
        self._workspace, self._lesson, self._tab_area = workspace, workspace.lesson, tab_area
        self._guess: str | int | None = None  # A number as typed, or a state, until it has been judged.
        lesson = workspace.lesson
        self.place, self.verdict = ElidedLabel("", "muted"), ElidedLabel("", "title")
        self.caption = label(kind="caption", wraps=True)
        self.number = _GuessField(tr("Your prediction"), self._take_number)
        self.number.setPlaceholderText(tr("Type it, then Enter"))
        self.state = Choice[int | None](tr("Your prediction"), {}, self._take)
        self.back, self.next = button(tr("Back"), lesson.go_back), button("", lesson.go_on, "primary")
        self.start = button("", lambda: lesson.offered and open_lesson(lesson.offered), "primary")
        self.options = menu_button(tr("Scenes"), self.fill_menu)
        self.close_button = button("×", self._close, "quiet", tr("Close the lesson"))
        self._heading = holding(row(self.place, (self.verdict, 1), spacing=12))
        words = column(self._heading, self.caption, spacing=1)
        controls = (self.number, self.state, self.back, self.next, self.start, self.options)
        self.setLayout(row((words, 1), 6, *controls, self.close_button, margins=(12, 5, 6, 6)))
        lesson.changed.connect(self._refresh)
        workspace.session.changed.connect(self._name_states)
        workspace.view_state.changed.connect(self._take_click)
        tab_area.settled.connect(self._judge)
        self._refresh()

    def fill_menu(self, menu: QMenu) -> None:
        """The scenes, to go to, and what can be done to the one on show."""
        lesson, at = self._lesson, self._lesson.index
        menu.addAction(tr("Add This View as a Scene…"), self.ask_for_scene)
        if at is not None:
            menu.addAction(tr("Edit Scene…"), partial(self.ask_for_scene, at))
            for name, to in ((tr("Move Earlier"), at - 1), (tr("Move Later"), at + 1)):
                menu.addAction(name, partial(lesson.move, at, to)).setEnabled(0 <= to < len(lesson.scenes))
            menu.addAction(tr("Remove Scene"), partial(lesson.remove, at))
        menu.addSeparator()
        for index, scene in enumerate(lesson.scenes):
            words = " ".join((scene.question or scene.caption).split())
            name = f"{index + 1}  {words[:_TITLE_LETTERS]}{'…' * (len(words) > _TITLE_LETTERS)}"
            menu.addAction(literal(name), partial(lesson.show, index))

    def ask_for_scene(self, at: int | None = None) -> None:
        """Edit the scene `at`, or add the present view as a new one."""
        lesson, present = self._lesson, take_bookmark(self._workspace)
        self._workspace.playhead.pause()
        old = Scene("", present) if at is None else lesson.scenes[at]
        caption, question = QPlainTextEdit(old.caption, tabChangesFocus=True), QLineEdit(old.question)
        question.setPlaceholderText(tr("Optional"))
        question.setMinimumWidth(380)
        kinds: dict[Asked, str] = {"number": tr("The number that is explained"), "state": tr("Its state")}
        asks, retakes = Choice(tr("The answer is"), kinds), QCheckBox(tr("Replace with the present view"))
        asks.set_value(old.asks)

        def confirmed() -> None:
            view = present if retakes.isChecked() else old.view
            scene = Scene(caption.toPlainText().strip(), view, question.text().strip(), asks.value)
            lesson.add(scene) if at is None else lesson.rewrite(at, scene)

        def check() -> None:
            """A question needs a view that gives its answer. Any guess shows whether this one does."""
            explanation, guess = self._explanation(), "0" if asks.value == "number" else 0
            is_asked = bool(question.text().strip()) and (at is None or retakes.isChecked())
            is_unanswered = is_asked and not (explanation and self._answer(explanation, guess))
            form.rows.setRowVisible(advice, is_unanswered)
            form.ok_button.setEnabled(not is_unanswered)

        advice = label(tr("This view gives no such answer. First click the node to ask about."), wraps=True)
        fields: dict[str, QWidget] = {
            tr("Caption"): caption,
            tr("Question"): question,
            tr("The answer is"): asks,
        }
        about = tr(
            "A scene keeps the tab, the cursor, the selection and the notation. "
            "A question is put first, with the cursor one step earlier."
        )
        form = FormDialog(
            self.window(), tr("Scene"), about, fields | ({} if at is None else {"": retakes}), confirmed
        )
        form.rows.addRow(advice)
        for changed in (question.textChanged, asks.currentIndexChanged, retakes.toggled):
            changed.connect(check)
        check()

    def _refresh(self) -> None:
        lesson, scene, self._guess = self._lesson, self._lesson.scene, None
        asked = scene.asks if scene and lesson.is_asking else None
        is_last = lesson.index == len(lesson.scenes) - 1 and not asked
        if self.isAncestorOf(self.window().focusWidget() or self.window()):
            self._tab_area.setFocus()  # What has the focus may be about to go.
        if scene and lesson.index is not None:
            title, count = self._workspace.session.name, len(lesson.scenes)
            place = tr("{title} · {number} of {count}", title=title, number=lesson.index + 1, count=count)
            self.place.setText(place)
            self.caption.setText(scene.question if asked else scene.caption)
        else:
            self.caption.setText(tr("The weather is hidden. You see only umbrellas, and work out the rest."))
        self.verdict.clear()
        self.number.show_value("")
        self.number.setText("")  # Unlike `clear`, this leaves nothing to undo.
        self._name_states()
        self.next.setText(tr("Show Me") if asked else tr("Next"))
        self.start.setText(tr("Next Lesson") if scene else tr("Take the First Lesson"))
        for each in (self.next, self.start):
            each.setAccessibleName(each.text())
        self.back.setEnabled(bool(lesson.index or (scene and scene.question and not asked)))
        for widget in (self._heading, self.back, self.options):
            widget.setVisible(bool(scene))
        self.number.setVisible(asked == "number")
        self.state.setVisible(asked == "state")
        self.next.setVisible(bool(scene) and not is_last)
        self.start.setVisible(bool(lesson.offered) and (is_last or not scene))
        self.setVisible(bool(scene or (lesson.offered and not lesson.scenes)))
        if asked == "number":
            self.number.setFocus()

    def _name_states(self) -> None:
        if (scene := self._lesson.scene) and scene.asks == "state":
            states = self._workspace.session.draft.model.states
            self.state.set_choices({None: tr("Click a node, or choose"), **dict(enumerate(states))})
            self.state.set_value(None)

    def _close(self) -> None:
        QSettings().setValue(INVITED, True)
        self._lesson.close()

    def _read(self, text: str, may_exceed_1: bool = False) -> Written | None:
        style, model = self._workspace.view_state.style, self._workspace.session.draft.model
        return read_answer(text, style, {}, may_exceed_1 or model.emission.is_density, may_vanish=True)

    def _take_number(self, text: str) -> Message | None:
        if self._read(text) is None:
            return Message("type a number, such as 0.25, 1/4 or 25%")
        if self.number.hasFocus():  # Leaving the field, as for Back, is no answer.
            self._take(text.strip())
        return None

    def _take_click(self) -> None:
        selection, states = self._workspace.view_state.selection, self._workspace.session.draft.model.size
        if self.state.isVisible() and selection.tick is not None and selection.index in range(states):
            self._take(selection.index)

    def _take(self, guess: str | int | None) -> None:
        if self._lesson.is_asking and guess is not None:
            self._lesson.go_on()
            self._guess = guess

    def _judge(self) -> None:
        """Compare the guess with what the scene's view explains, once that has been drawn."""
        if self._guess is None or not self._tab_area.is_settled:
            return
        guess, self._guess = self._guess, None
        explanation = self._explanation()
        states = self._workspace.session.draft.model.states
        said = guess if isinstance(guess, str) else states[guess]
        if explanation is None or (answer := self._answer(explanation, guess)) is None:
            self.verdict.setText(tr("You said {guess}.", guess=said))
        elif answer[1]:
            self.verdict.setText(tr("✓ You said {guess}, and that is right.", guess=said))
        else:
            self.verdict.setText(tr("You said {guess}, and it is {answer}.", guess=said, answer=answer[0]))

    def _explanation(self) -> Explanation | None:
        cards = self._tab_area.tab.findChildren(ExplanationCard)
        return next((card.explanation for card in cards if card.isVisible()), None)

    def _answer(self, explanation: Explanation, guess: str | int) -> tuple[str, bool] | None:
        """The answer as text, and whether the guess agrees; None if the view explains no such thing."""
        node, value = explanation.node, explanation.value
        states = self._workspace.session.draft.model.states
        if isinstance(guess, str) and value is not None:
            written = self._read(guess, may_exceed_1=log_of(value) > 0)
            is_right = written is not None and written.fits(log_of(value), GUESS_DOUBT)
            return self._workspace.view_state.style.labelled(value), is_right
        if isinstance(guess, int) and node and node.index in range(len(states)):
            return states[node.index], node.index == guess
        return None
