"""New, Open, drop and paste. Saving, exporting and recovery are reached from here too."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QSettings
from PySide6.QtWidgets import QMainWindow

from ... import resources
from ...engine import files
from ...engine.base import Message
from ...engine.editing.draft import Draft
from ...engine.editing.generators import load_example
from ...engine.editing.import_plan import ImportPlan, Reader, plan_import
from ...engine.files import Corrections
from ...engine.model import Document
from ..language import Locale, tr
from ..state import Workspace, go_to_bookmark
from ..state.tasks import Task
from . import new_models, prompts
from .autosave import Autosave
from .exports import Exports
from .saving import Saving

INVITED = "invited"  # The setting that says that the first lesson has been taken or turned down.


class FileCommands:
    def __init__(self, window: QMainWindow, workspace: Workspace) -> None:
        self._window = window
        self._workspace = workspace
        self._session = workspace.session
        self._opening: Task | None = None
        saving = Saving(window, workspace, lambda: self.autosave.set_aside())
        self.save, self.save_as, self.may_drop_work = saving.save, saving.save_as, saving.may_drop_work
        self.exports = Exports(window, workspace)
        self.autosave: Autosave = Autosave(window, workspace, saving.may_drop_work)
        workspace.session.observations_wanted.connect(self.ask_open_observations)

    @property
    def recent(self) -> list[Path]:
        return prompts.recent_files()

    def complain(self, message: Message) -> None:
        prompts.complain(self._window, message)

    def open_at_launch(self, path: Path | None) -> None:
        self._show(Draft.of(load_example(resources.example_files()[0], Locale.language)))
        if path:
            self.open(path)
        elif not QSettings().contains(INVITED):
            self._workspace.lesson.offer(resources.lesson_files()[0])

    def new(self, make: Callable[[], Document], then: Callable[[], object] = lambda: None) -> None:
        """The question about unsaved work comes only once there is something to show instead."""

        def made(document: Document) -> None:
            if self.may_drop_work():
                self._show(Draft.of(document))
                then()

        self._workspace.tasks.cancel(self._opening)
        self._opening = self._workspace.tasks.start(tr("Opening"), make, made, self.complain)

    def ask_new(self) -> None:
        make = partial(self.new, then=self._session.started_blank.emit)
        new_models.ask_blank(self._window, make, self._workspace.view_state.notation)

    def open_example(self, path: Path) -> None:
        self.new(partial(load_example, path, Locale.language))

    def open_lesson(self, path: Path) -> None:
        QSettings().setValue(INVITED, True)
        later = (each for each in resources.lesson_files() if each > path)
        offer_next = partial(self._workspace.lesson.offer, next(later, None))
        self.new(partial(load_example, path, Locale.language), offer_next)

    def open(self, path: Path, corrections: Corrections | None = None) -> None:
        self._read(partial(files.examine, path), corrections or Corrections(), path.absolute())

    def open_together(self, paths: list[Path], corrections: Corrections | None = None) -> None:
        """Files that hold the parts of one model, or several sequences."""
        if paths:
            self.open(paths[0], replace(corrections or Corrections(), with_files=tuple(paths[1:]) or None))

    def ask_open(self) -> None:
        self.open_together(prompts.ask_what_to_open(self._window, tr("Open")))

    def ask_open_observations(self) -> None:
        paths = prompts.ask_what_to_open(self._window, tr("Open Observations"))
        self.open_together(paths, Corrections(content="observations"))

    def receive(self, data: QMimeData) -> None:
        """Files or text that were dropped or pasted."""
        if paths := [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]:
            self.open_together(paths)
        elif data.text().strip():
            self._read(partial(files.examine_text, data.text(), tr("Pasted text")), Corrections(), None)

    def _read(self, read: Reader, corrections: Corrections, path: Path | None) -> None:
        def examined(plan: ImportPlan) -> None:
            reading = plan.reading
            is_meant_as_own = not reading.content and reading.path.name.endswith(files.MODEL_SUFFIX)
            if reading.problem and (reading.is_own or is_meant_as_own or reading.format is None):
                self.complain(reading.problem)
            elif reading.is_own:
                self._take(path, plan)
            else:
                from .preview import Preview

                Preview(self._window, self._workspace, read, plan, partial(self._take, path))

        prompts.finish_typing()
        work = partial(plan_import, read, corrections, None, self._session.draft)
        self._workspace.tasks.cancel(self._opening)
        self._opening = self._workspace.tasks.start(tr("Opening"), work, examined, self.complain)

    def _take(self, path: Path | None, plan: ImportPlan) -> None:
        session, reading = self._session, plan.reading
        if plan.is_edit:
            first_new = {"replace": 0, "add": sum(map(bool, session.draft.sequences))}.get(plan.use)
            session.edit(tr("Import"), plan.applied_to, sequence=first_new)
            return
        stamp = session.stamp
        if not (plan.result and self.may_drop_work()):
            return
        if path and path == session.path and session.stamp != stamp:
            return  # The work has just been saved to this very file, so what was read of it is stale.
        if reading.is_own:
            self._show(plan.result, path, reading.stamp)
        else:
            self._show(plan.result, imported_from=path)
        if path:
            prompts.remember(path)
        if plan.use == "learn":
            self._workspace.learn_from_data()

    def _show(
        self,
        draft: Draft,
        path: Path | None = None,
        stamp: str | None = None,
        imported_from: Path | None = None,
    ) -> None:
        self._workspace.tasks.cancel_all()
        self._session.open(draft, path, stamp, imported_from)
        go_to_bookmark(self._workspace, draft.view)
        self._workspace.lesson.show(0)
