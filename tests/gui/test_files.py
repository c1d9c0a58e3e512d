import os
import subprocess
import sys

import pytest
from answers import choosing, clicking
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMessageBox

import hmmlab
from hmmlab.gui.exception_guard import CrashReporter


def test_edit_step_rewind_save_and_reopen(lab, open_window, answer, tmp_path):
    lab.set_cell("initial", 0, 0, "1/3")
    lab.set_cell("initial", 0, 2, "11/30")
    assert lab.cursor.tick == 5 and lab.window.isWindowModified()
    lab.press("Right")
    beliefs, particles = lab.column(lab.tab.forward, 6), lab.tab.beliefs.view.frame.particles.tolist()
    lab.press("Left", "Left", "Home")
    assert lab.column(lab.tab.forward, 1) == ["", "", ""]
    lab.press(*["Right"] * 6)
    assert lab.tab.beliefs.view.frame.particles.tolist() == particles

    answer(choosing(tmp_path / "mine"))
    lab.press("Ctrl+S")
    assert not lab.window.isWindowModified()
    assert '"initial": ["1/3", 0.3, "11/30"]' in (tmp_path / "mine.hmm.json").read_text(encoding="utf-8")

    again = open_window()
    answer(choosing(tmp_path / "mine.hmm.json"))
    again.press("Ctrl+O")
    again.come_back()
    again.press("Home", *["Right"] * 6)
    assert again.column(again.tab.forward, 6) == beliefs
    assert again.tab.beliefs.view.frame.particles.tolist() == particles
    assert again.window.files.recent == [tmp_path / "mine.hmm.json"]


def test_saving_takes_the_cell_that_is_being_typed(lab, answer, tmp_path):
    lab.click_cell("initial", 0, 0)
    lab.type("1/2")
    answer(choosing(tmp_path / "m.hmm.json"))
    lab.press("Ctrl+S")
    assert hmmlab.load(tmp_path / "m.hmm.json").model.initial.text(0, 0) == "1/2"


def test_a_bad_file_is_refused_and_the_open_model_stays(lab, tmp_path):
    (tmp_path / "bad.hmm.json").write_text('{"hmmlab": 1,\n "states": [', encoding="utf-8")
    before = lab.session.draft
    lab.open(tmp_path / "bad.hmm.json")
    assert "bad.hmm.json: line 2" in lab.dialog().text()
    assert lab.session.draft is before


def test_a_failed_save_keeps_the_old_file_and_the_work(lab, tmp_path, monkeypatch):
    path = tmp_path / "m.hmm.json"
    hmmlab.save(lab.session.draft.document, path)
    old = path.read_bytes()
    lab.open(path)
    lab.fill(lab.editor.title, "Changed")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    lab.press("Ctrl+S")
    assert "No space left" in lab.dialog().text()
    assert path.read_bytes() == old and lab.window.isWindowModified()


def test_unsaved_work_is_asked_about(lab, answer):
    lab.fill(lab.editor.title, "Mine")
    assert lab.window.windowTitle() == "Mine[*] — HMM Lab"
    answer(clicking("Cancel"))
    lab.press("Ctrl+Q")
    assert lab.window.isVisible()
    answer(clicking("Discard"))
    lab.menu("Examples", "The Best Path", "Ice cream")
    assert lab.model.states == ("Hot", "Cold")


def test_a_dropped_file_opens(lab, tmp_path):
    hmmlab.save(hmmlab.Model.categorical([1], [[1]], [[1]], states=["only"]), tmp_path / "m.hmm.json")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(tmp_path / "m.hmm.json"))])
    rest = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(lab.window, QDragEnterEvent(QPointF(600, 300).toPoint(), *rest))
    QApplication.sendEvent(lab.window, QDropEvent(QPointF(600, 300), *rest))
    lab.settle()
    assert lab.model.states == ("only",)


def test_closing_during_playback_stops_the_engine_and_keeps_the_geometry(lab):
    lab.open_example("casino")
    lab.window.resize(700, 600)
    size = lab.window.size()
    lab.press("Space")
    assert lab.workspace.playhead.is_playing
    assert lab.window.close()
    reopened = type(lab.window)()
    assert reopened.height() == size.height()
    reopened.close()


def test_an_unexpected_exception_is_shown_once_and_loses_nothing(lab):
    lab.fill(lab.editor.title, "Mine")
    reporter = CrashReporter(lab.window)
    for _ in range(2):
        reporter.report(ZeroDivisionError, ZeroDivisionError("oops"), None)
    lab.settle()
    [box] = lab.window.findChildren(QMessageBox)
    assert "oops" in box.text() and lab.session.draft.title == "Mine"


FAULTY_PAINT = """
import sys
from PySide6.QtWidgets import QWidget
from hmmlab.gui.application import prepare_application

class Faulty(QWidget):
    __module__ = sys.argv[1]

    def event(self, event):
        return super().event(event)

    def paintEvent(self, event):
        1 / 0

application = prepare_application()
sys.excepthook = lambda kind, *_: (print(kind.__name__), application.quit())
(widget := Faulty()).show()
application.exec()
"""


@pytest.mark.parametrize("module", ["hmmlab.faulty", "pyqtgraph.faulty"])
def test_an_error_in_a_nested_event_handler_is_reported_and_does_not_crash(module):
    command = [sys.executable, "-c", FAULTY_PAINT, module]
    done = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert done.returncode == 0 and "ZeroDivisionError" in done.stdout


@pytest.mark.skipif(sys.platform in ("win32", "darwin"), reason="these always have a display")
def test_with_no_display_it_says_what_to_do():
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    done = subprocess.run([sys.executable, "-m", "hmmlab.main"], env=bare, capture_output=True, text=True)
    assert done.returncode == 2 and "no display" in done.stderr and "hmmlab run" in done.stderr
