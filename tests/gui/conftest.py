import gc
import threading

import pytest
from driver import Driver
from PySide6.QtCore import QEvent, QSettings, QTimer
from PySide6.QtWidgets import QApplication

from hmmlab.gui.application import prepare_application
from hmmlab.gui.files import finish_typing
from hmmlab.gui.files.autosave import FOLDER_VARIABLE
from hmmlab.gui.files.commands import INVITED
from hmmlab.gui.language import Locale
from hmmlab.gui.theme import apply_theme
from hmmlab.gui.window import MainWindow

_THREAD_NAMES = ("engine", "task", "recovery_0")


@pytest.fixture(scope="session")
def application(qapp):
    return prepare_application()


@pytest.fixture(autouse=True)
def recovery_folder(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "recovery"))
    return tmp_path / "recovery"


@pytest.fixture
def open_window(application, qtbot, tmp_path):
    """Opens windows with settings of their own, and checks that they leave no thread behind."""
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    QSettings().setValue(INVITED, True)
    apply_theme(application, "light")
    Locale.switch_to("en")
    threads, windows = set(threading.enumerate()), []
    gc.disable()  # As in the program: a collection on the engine thread could free a QObject.

    def make(path=None):
        window = MainWindow()
        windows.append(window)
        window.files.open_at_launch(path)
        window.resize(1280, 720)
        window.show()
        qtbot.waitExposed(window)
        lab = Driver(window)
        lab.come_back()
        return lab

    yield make
    finish_typing()
    for window in windows:
        window.workspace.session.undo_stack.setClean()
        if window.isVisible():
            window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    # Closing does not wait for a thread that is inside a long library call, but it must end afterwards.
    left = [each for each in set(threading.enumerate()) - threads if each.name in _THREAD_NAMES]
    for thread in left:
        thread.join(300)
    gc.collect()
    gc.enable()
    assert not [thread.name for thread in left if thread.is_alive()]


@pytest.fixture
def lab(open_window):
    return open_window()


@pytest.fixture
def answer():
    """Arranges for the next modal dialogs to be answered, each by a function that is given it."""
    timer, answers = QTimer(interval=5), []

    def look():
        if answers and (dialog := QApplication.activeModalWidget()):
            try:
                answers.pop(0)(dialog)
            except Exception:
                dialog.reject()  # So that the test fails instead of waiting for ever.
                raise

    timer.timeout.connect(look)
    timer.start()
    yield lambda *functions: answers.extend(functions)
    timer.stop()
    assert not answers, "a dialog that was expected never opened"
