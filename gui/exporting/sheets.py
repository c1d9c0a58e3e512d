"""A class's exercise sheets from the window: making the set, and marking what is handed in."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from ...engine.checking.exercise import Exercise
from ...engine.exporting.marks import mark_folder, marks_as_csv, marks_summary
from ...engine.exporting.sheets import free_path, save_sheets
from ...engine.files import disk, save_bytes
from ..files.prompts import complain, mention_export, suggested_path
from ..language import say, tr
from ..state import Workspace
from ..widgets.controls import button, row
from ..widgets.dialogs import FormDialog, message_box
from .printing import pdf_bytes

_LAST_SET = "sheets"


def export_set(
    window: QWidget, workspace: Workspace, like: Exercise, sheets: int, seed: int, length: int
) -> None:
    wanted = suggested_path(workspace.session, f" {tr('sheets')}")
    if parent := _ask_for_folder(window, tr("Where to Put the New Folder of Sheets"), wanted.parent):
        folder = free_path(parent, wanted.name)
        QSettings().setValue(_LAST_SET, str(folder))
        work = partial(save_sheets, like, folder, sheets, seed, length, say, partial(pdf_bytes, say))
        workspace.tasks.start(
            tr("Exporting"), work, lambda _: mention_export(window, folder), partial(complain, window)
        )


class _FolderField(QWidget):
    """A folder that is typed or chosen. It starts as the one last kept under `key`."""

    def __init__(self, name: str, key: str) -> None:
        super().__init__()
        self.text = QLineEdit(str(QSettings().value(key, "")))
        self.text.setMinimumWidth(300)
        self.text.setAccessibleName(name)
        self.setLayout(row(self.text, button(tr("Choose…"), self._choose)))

    @property
    def folder(self) -> Path | None:
        typed = self.text.text().strip().strip('"')  # Windows copies a path in quotes.
        return Path(typed) if typed and disk.exists(Path(typed)) else None

    def _choose(self) -> None:
        near = self.folder or Path(str(QSettings().value(_LAST_SET, ""))).parent
        if folder := _ask_for_folder(self, self.text.accessibleName(), near):
            self.text.setText(str(folder))


def ask_to_mark(window: QWidget, workspace: Workspace) -> None:
    keys = {tr("Sheets that you exported"): _LAST_SET, tr("Files handed in"): "handed_in"}
    fields = {name: _FolderField(name, key) for name, key in keys.items()}

    def mark(sheets: Path, handed_in: Path) -> str:
        rows, path = mark_folder(sheets, handed_in), free_path(sheets, tr("marks"), ".csv")
        save_bytes(marks_as_csv(rows, say), path)
        return f"{say(marks_summary(rows))}\n\n{tr('Exported to {path}', path=path)}"

    def confirmed() -> None:
        folders = [field.folder for field in fields.values() if field.folder]
        for key, folder in zip(keys.values(), folders, strict=True):
            QSettings().setValue(key, str(folder))
        work = partial(mark, *folders)
        workspace.tasks.start(
            tr("Marking"), work, lambda text: message_box(window, text).open(), partial(complain, window)
        )

    def check() -> None:
        form.ok_button.setEnabled(all(field.folder for field in fields.values()))

    about = tr("Give two folders. The marks are written as a new table, in the folder of sheets.")
    form = FormDialog(window, tr("Marking"), about, fields, confirmed)
    for field in fields.values():
        field.text.textChanged.connect(check)
    check()


def _ask_for_folder(window: QWidget, title: str, near: Path) -> Path | None:
    name = QFileDialog.getExistingDirectory(window, title, str(near))
    return Path(name) if name else None
