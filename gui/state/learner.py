"""The training options, and the training history that they give for the open document."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from ...engine.base import Message
from ...engine.model import Model, RoundedRows
from ...engine.runtime.learning.records import Fit, Iteration
from ...engine.stepping.training import LearntCell, Method, TrainingHistory, TrainingOptions, learn
from ..language import tr
from . import Workspace
from .tasks import Task

_MILLISECONDS_BEFORE_CLEARING = 200
_WAITING = Message("Learning is under way.")


Outcome = TrainingHistory | RoundedRows | Message


class Learner(QObject):
    """Runs training in a task. `history` grows meanwhile; a Message in its place says why there is none."""

    changed = Signal()
    _grew = Signal(object)

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.training = TrainingOptions()
        self.pick: LearntCell | None = None
        self.adopted_fits: list[Fit] = []  # From model selection, which may have held some data out.
        self.history: Outcome = _WAITING
        self.is_current = False
        self.workspace = workspace
        self._subject: object = None
        self._layout: object = None
        self._task: Task | None = None
        self._placeholder: Model | None = None  # Tables that were made only to be replaced by the first fit.
        # A quick history replaces the last one without a flicker between them.
        self._overdue = QTimer(self, singleShot=True, interval=_MILLISECONDS_BEFORE_CLEARING)
        self._overdue.timeout.connect(lambda: self._show(_WAITING))
        self._grew.connect(self._grow, Qt.ConnectionType.QueuedConnection)
        workspace.session.opened.connect(self._reset)
        workspace.session.started_from_data.connect(self._start_from_data)
        workspace.tasks.changed.connect(self._notice_cancel)

    @property
    def was_cancelled(self) -> bool:
        return bool(self._task and self._task.cancelled)

    @property
    def awaits_first_fit(self) -> bool:
        """Whether the model is still a placeholder that waits for its first fit."""
        document = self.workspace.session.draft.document
        return document is not None and document.model is self._placeholder

    def is_applied(self, iteration: Iteration) -> bool:
        document = self.workspace.session.draft.document
        return document is not None and document.model == iteration.model

    def apply(self, iteration: Iteration) -> None:
        is_complete = isinstance(self.history, TrainingHistory) and self.history.is_complete
        if is_complete and self.training.method is not Method.FROM_MODEL:
            # From the data alone, this history is just as true of the new tables.
            self._subject = iteration.model, self.workspace.session.draft.sequences, self.training
        self.workspace.session.edit(
            tr("Apply Learning"), lambda draft: replace(draft, model=iteration.model.unchecked())
        )
        if self.training.replaces_formulas:  # Formulas that are typed later have not been asked about.
            self.revise(replaces_formulas=False)

    def revise(self, **changes: Any) -> None:
        self.adopt(replace(self.training, **changes))

    def adopt(self, training: TrainingOptions) -> None:
        self.training = training
        self.changed.emit()

    def choose(self, pick: LearntCell | None) -> None:
        self.pick = pick
        self.changed.emit()

    def catch_up(self) -> None:
        """Start training again if the options, the model or the sequences have changed."""
        document = self.workspace.session.draft.document
        if document is None:
            self.stop()
            self.is_current, self._subject = False, None
            return
        model = document.model
        layout = model.states, model.actions, model.emission.layout, model.end is None
        if layout != self._layout:  # Locks and picks name cells by position.
            self._layout, self.training, self.pick = layout, replace(self.training, locks=frozenset()), None
        if (model, document.sequences, self.training) == self._subject:
            return
        self.stop()
        self._subject = subject = model, document.sequences, self.training
        histories = learn(document, self.training, self.workspace.generating.model)

        def work() -> None:
            try:
                for history in histories:
                    self._grew.emit((subject, history))
            except RoundedRows as question:
                self._grew.emit((subject, question))

        self._task, self.is_current = None, False
        self._overdue.start()
        self._task = self.workspace.tasks.start(tr("Learning"), work, lambda _: None, self._show)

    def restart(self) -> None:
        self._subject = None
        self.changed.emit()

    def stop(self) -> None:
        """Drop unfinished work; `catch_up` will begin it again."""
        if (task := self._task) in self.workspace.tasks.running:
            self._task, self._subject, self.is_current = None, None, False
            self._overdue.stop()
            self.workspace.tasks.cancel(task)

    def _grow(self, news: tuple[object, TrainingHistory | RoundedRows]) -> None:
        if news[0] is self._subject:
            self._show(history := news[1])
            if (
                isinstance(history, TrainingHistory)
                and history.is_complete
                and self.awaits_first_fit
                and self.training.method is not Method.FROM_MODEL
            ):
                self._placeholder = None
                self.apply(history.iterations[-1])

    def _show(self, history: Outcome) -> None:
        self._overdue.stop()
        self.history, self.is_current = history, isinstance(history, TrainingHistory)
        self.changed.emit()

    def _notice_cancel(self) -> None:
        if self.was_cancelled:
            self._show(self.history if self.is_current else Message("Learning was cancelled."))

    def _start_from_data(self) -> None:
        document = self.workspace.session.draft.document
        self._placeholder = document.model if document else None
        self.workspace.playhead.last()
        self.revise(method=Method.COUNTING if self.workspace.session.is_labelled else Method.FROM_DATA)

    def _reset(self) -> None:
        self.pick, self.adopted_fits = None, []
        self.adopt(TrainingOptions())
