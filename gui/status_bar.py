"""The size of the model, and the progress of whatever is taking a while."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from ..engine.base.names import abridged
from ..engine.runtime import backend
from .language import say, tr
from .state import Workspace
from .tab_area import TabArea
from .widgets.controls import ElidedLabel, button, holding, label, row

_SECONDS_BEFORE_PROGRESS = 0.4
_STEPS = 1000


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace, tab_area: TabArea) -> None:
        super().__init__()
        self._workspace = workspace
        self._tab_area = tab_area
        self._tasks_since = 0.0
        self._failure = backend.failure
        self.summary = ElidedLabel("", "muted")
        self._doing = label("", "muted")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(160)
        self.cancel_button = button(tr("Cancel"), self._cancel, "quiet")
        self.progress = holding(row(self._doing, self._bar, self.cancel_button))
        self.setSizeGripEnabled(False)
        self.setFixedHeight(26)
        self.addWidget(holding(row(self.summary, margins=(8, 0, 0, 0))), 1)
        self.addPermanentWidget(self.progress)
        self.progress.hide()
        workspace.session.changed.connect(self._summarise)
        timer = QTimer(self, interval=100)
        timer.timeout.connect(self._show_progress)
        timer.start()

    def _summarise(self) -> None:
        draft = self._workspace.session.draft
        emission, particles = draft.model.emission, draft.particles
        parts = [tr("1 state") if draft.model.size == 1 else tr("{count:,} states", count=draft.model.size)]
        if actions := len(draft.model.actions):
            parts.append(tr("1 action") if actions == 1 else tr("{count:,} actions", count=actions))
        if emission.reading_names:
            parts.append(tr("observing {features}", features=abridged(emission.reading_names, 5)))
        elif len(emission.symbols) > 1:
            parts.append(tr("{count:,} symbols", count=len(emission.symbols)))
        else:
            parts.append(tr("1 symbol") if emission.symbols else tr("no emissions"))
        if particles.random_numbers:
            parts.append(tr("replaying given random numbers"))
        if draft.model.partial:
            parts.append(tr("partial tables"))
        if backend.failure:
            parts.append(say(backend.failure))
        self.summary.setText(" · ".join(parts))

    def _show_progress(self) -> None:
        if backend.failure is not self._failure:
            self._failure = backend.failure
            self._summarise()
        now, running = time.monotonic(), self._workspace.tasks.running
        if not running:
            self._tasks_since = now
        if now - self._tasks_since > _SECONDS_BEFORE_PROGRESS:
            name, (done, total) = running[-1].name, running[-1].progress
        elif now - (self._tab_area.busy_since or now) > _SECONDS_BEFORE_PROGRESS:
            name, (done, total) = tr("Computing"), self._tab_area.worker.progress
        else:
            self.progress.hide()
            return
        self._doing.setText(name)
        self._bar.setRange(0, _STEPS if total else 0)
        self._bar.setValue(_STEPS * done // max(total, 1))
        self.progress.show()

    def _cancel(self) -> None:
        tasks = self._workspace.tasks
        if tasks.running:
            tasks.cancel(tasks.running[-1])
        else:
            self._tab_area.cancel()
