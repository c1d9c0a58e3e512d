"""The main window: the transport on top, the model on the left, the tabs on the right."""

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QSplitter
from shiboken6 import delete

from .appearance import Appearance, preferred_language
from .editor.panel import USUAL_WIDTH, EditorPanel
from .files import FileCommands, finish_typing
from .language import Locale
from .lesson_bar import LessonBar
from .menus import build_menus
from .state import Workspace, go_to_bookmark, take_bookmark
from .status_bar import StatusBar
from .tab_area import TabArea
from .theme import Theme
from .transport import Transport
from .widgets.controls import column, holding

_FRAME = QSize(0, 40)  # Room for the title bar, whose height is not known before the window is shown.


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.workspace = workspace = Workspace()
        self.files = FileCommands(self, workspace)
        self.appearance = Appearance(self)
        self.setStyleSheet(Theme.sheet)
        self.setAcceptDrops(True)
        self.setMinimumSize(940, 540)
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(QSize(1366, 800)))
        self._widened = 0  # How much wider the editor is than the user has left it.
        self._build()
        self._restore_geometry()
        workspace.session.opened.connect(self._fit_editor, Qt.ConnectionType.QueuedConnection)
        self.appearance.changed.connect(self._restyle)
        # Later, because the menu that asks for it is among what is rebuilt.
        self.appearance.language_changed.connect(self._rebuild, Qt.ConnectionType.QueuedConnection)
        workspace.session.changed.connect(self._retitle)
        workspace.session.undo_stack.cleanChanged.connect(self._retitle)
        workspace.session.refused.connect(self.files.complain)
        workspace.tasks.refused.connect(self.files.complain)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.source() is None and (event.mimeData().hasUrls() or event.mimeData().hasText()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.files.receive(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def paste(self) -> None:
        """Import the clipboard. Paste comes here when no table or field has the focus."""
        self.files.receive(QApplication.clipboard().mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        self.workspace.playhead.pause()
        if not self.files.may_drop_work():
            event.ignore()
            return
        if self.appearance.is_presenting:
            self.appearance.toggle_presenting()
        self._widen_editor(0)
        settings = QSettings()
        settings.setValue("geometry", self.saveGeometry())
        settings.setValue("splitter", self._splitter.saveState())
        self.hide()
        self.workspace.session.undo_stack.cleanChanged.disconnect(self._retitle)
        self.tab_area.worker.stop()
        self.workspace.tasks.stop()
        self.files.autosave.close()

    def _build(self) -> None:
        workspace = self.workspace
        self.transport = Transport(workspace)
        self.editor = EditorPanel(workspace)
        self.tab_area: TabArea = TabArea(workspace)
        self.lesson_bar = LessonBar(workspace, self.tab_area, self.files.open_lesson)
        self.tab_area.put_above_tabs(self.lesson_bar)
        self.status = StatusBar(workspace, self.tab_area)
        self._splitter: QSplitter = QSplitter(handleWidth=8, childrenCollapsible=False)
        self._splitter.addWidget(self.editor)
        self._splitter.addWidget(self.tab_area)
        self._splitter.setStretchFactor(1, 1)
        self._splitter.setSizes([USUAL_WIDTH, 900])
        self._splitter.splitterMoved.connect(self._keep_width)
        body = column(self._splitter, margins=(10, 8, 10, 8))
        backdrop = holding(column(self.transport, (body, 1), spacing=0))
        backdrop.setObjectName("backdrop")
        self.setCentralWidget(backdrop)
        self.setStatusBar(self.status)
        build_menus(self, workspace, self.tab_area, self.lesson_bar, self.files, self.appearance)
        # The focus starts on the tab area, and goes back there when typing ends, so that the keys step.
        self.tab_area.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.transport.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # So a click on Step ends typing too.
        self.transport.setFocusProxy(self.tab_area)
        self.setFocusProxy(self.tab_area)
        self.setFocus()

    def _rebuild(self) -> None:
        """Build the widgets again in another language. The workspace and its history stay."""
        workspace, widths = self.workspace, self._splitter.saveState()
        finish_typing()
        workspace.tasks.cancel_all()
        self.tab_area.worker.stop()
        bookmark = take_bookmark(workspace)
        workspace.playhead.set_enabled(True)  # As the new controls will start.
        Locale.switch_to(preferred_language())
        for old in filter(None, (self.centralWidget(), self.status)):
            delete(old)
        self._build()
        self._splitter.restoreState(widths)
        self._restyle()
        go_to_bookmark(workspace, bookmark)

    def _restyle(self) -> None:
        self.tab_area.shelve_hidden_tabs()
        self.setStyleSheet(Theme.sheet)
        self.editor.setVisible(self.appearance.shows_model)
        self.status.setHidden(self.appearance.is_presenting)
        self._fit_editor()
        self.tab_area.refresh()

    def _fit_editor(self) -> None:
        """Lend the editor what its tables or the projector need beyond its usual width."""
        self._widen_editor(self.editor.wanted_width(int(0.36 * self.width())) - USUAL_WIDTH)

    def _widen_editor(self, extra: int) -> None:
        self._splitter.refresh()  # Or an editor that has just been shown would have no width yet.
        editor, tabs = self._splitter.sizes()
        if self.editor.isVisible():
            own = editor - self._widened
            self._widened = max(0, min(extra, USUAL_WIDTH + extra - own))
            self._splitter.setSizes([own + self._widened, editor + tabs - own - self._widened])
            self._widened = self._splitter.sizes()[0] - own

    def _keep_width(self) -> None:
        self._widened = 0

    def _restore_geometry(self) -> None:
        settings = QSettings()
        for key, restore in (("geometry", self.restoreGeometry), ("splitter", self._splitter.restoreState)):
            if isinstance(saved := settings.value(key), QByteArray):
                restore(saved)

    def _retitle(self) -> None:
        session = self.workspace.session
        self.setWindowTitle(f"{session.name.replace('[*]', '[*][*]')}[*] — HMM Lab")
        if session.is_modified != self.isWindowModified():  # Or each move of a drag would go to the desktop.
            self.setWindowModified(session.is_modified)
