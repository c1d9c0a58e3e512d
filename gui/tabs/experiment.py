"""The card for work that runs on request and can be cancelled."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent

from ...engine.base import Message
from ...engine.model import Document
from ..language import sentence, tr
from ..state import Workspace
from ..state.tasks import Task
from ..widgets.controls import Card, button, label

Result = TypeVar("Result")
MARKERS = ("o", "s", "t1", "d", "star")


class ExperimentCard(Card, Generic[Result]):
    def __init__(self, workspace: Workspace, title: str, verb: str, task: str = "") -> None:
        super().__init__(title)
        self.workspace = workspace
        self.result: Result | None = None
        self.run_button = button(verb, self._run_or_cancel, "primary")
        self.verdict = label("", "muted", wraps=True)
        self.started_for: object = None
        self._verb, self._task_name = verb, task or tr("Comparing")
        self._task: Task | None = None
        self._finished: tuple[object, Result] | None = None  # The last whole result, and its subject.
        workspace.tasks.changed.connect(self._show_state)
        workspace.session.changed.connect(self.forget_if_stale)

    def subject(self) -> object:
        """Everything that the result depends on. It is dropped when this changes."""
        raise NotImplementedError

    def work(self, document: Document) -> Callable[[], Result]:
        """The function to run in a task, for the controls as they stand."""
        raise NotImplementedError

    def present(self, result: Result | None) -> None:
        raise NotImplementedError

    def show_result(self, result: Result | None) -> None:
        self.result = result
        self.present(result)

    def forget_if_stale(self) -> None:
        """The last result comes back if its subject does, as after an undo."""
        if self.started_for is not None and self.started_for != self.subject():
            self.started_for = None
            self.workspace.tasks.cancel(self._task)
            self.show_result(None)
        if self.started_for is None and self._finished and self._finished[0] == self.subject():
            self.started_for, result = self._finished
            self.show_result(result)

    def refuse(self, message: Message) -> None:
        self.verdict.setText(sentence(message))

    def changeEvent(self, event: QEvent) -> None:
        """Charts keep the colours that they were drawn in, so a new theme draws them again."""
        super().changeEvent(event)
        if event.type() is QEvent.Type.StyleChange and self.layout():
            self.present(self.result)

    def _run_or_cancel(self) -> None:
        tasks = self.workspace.tasks
        if self._task in tasks.running or not (document := self.workspace.session.draft.document):
            tasks.cancel(self._task)
            return
        self.window().setFocus()  # A number that is being typed counts.
        self.start(document)

    def start(self, document: Document) -> None:
        tasks = self.workspace.tasks
        self.started_for = self.subject()
        self.show_result(None)
        self._task = tasks.start(self._task_name, self.work(document), self._finish, self.refuse)
        self._show_state()

    def _finish(self, result: Result) -> None:
        self._finished = self.started_for, result
        self.show_result(result)

    def _show_state(self) -> None:
        self.run_button.setText(tr("Cancel") if self._task in self.workspace.tasks.running else self._verb)
