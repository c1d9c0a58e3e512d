"""The right of the window: the tabs, kept in step with the engine thread."""

import time
from collections.abc import Iterable

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QBoxLayout, QPushButton, QStackedLayout, QTabBar, QWidget
from shiboken6 import delete, isValid

from ..engine.base import Refusal
from ..engine.explain.view_options import Selection, ViewOptions
from ..engine.model import RoundedRows
from ..engine.model.emissions import Unobserved
from ..engine.stepping.timelines import Cursor
from ..engine.stepping.worker import Reply, Request, Worker
from .language import say, tr
from .state import Workspace
from .tabs import NEED_OBSERVATIONS, TABS
from .tabs.base import Tab
from .widgets.controls import STRETCH, column, row, set_state
from .widgets.notice import Overlay

_MILLISECONDS_BEFORE_DIMMING = 200


class TabArea(QWidget):
    """The tabs, each built when first shown. `drawn` follows each frame, and `settled` the last."""

    drawn = Signal()
    settled = Signal()
    _replied = Signal(object)

    def __init__(self, workspace: Workspace, offers_all: bool = False) -> None:
        """With `offers_all`, a plain chain keeps the tabs that are about observations."""
        super().__init__()
        self._offers_all = offers_all
        self.worker = Worker(self._replied.emit)
        self.busy_since: float | None = None
        self._workspace = workspace
        self._tabs: dict[int, Tab] = {}
        self._asked: dict[Request, tuple[Tab, Cursor]] = {}
        self._shown: tuple[Request, Cursor] | None = None
        self._early: Reply | None = None  # To the latest request, if its slow panels are still to come.

        self._strip = TabStrip(say(kind.title) for kind in TABS)
        self.tab_bar = self._strip.bar
        pages = QWidget()
        self._pages = QStackedLayout(pages)
        self._shelf = shelf = QWidget()
        # At once, or a shelved tab would outlive its switcher and still answer the session.
        self.destroyed.connect(lambda: delete(shelf) if isValid(shelf) else None)
        self.overlay = Overlay(pages)
        self._column = column(self._strip, (pages, 1))
        self.setLayout(self._column)

        # Changes that come together make one request.
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._ask)
        self._overdue = QTimer(self, interval=_MILLISECONDS_BEFORE_DIMMING)
        self._overdue.timeout.connect(self._dim_if_stale)
        self._overdue.timeout.connect(self.worker.leave_stuck_job)
        self.drawn.connect(workspace.dragging.catch_up)
        self._replied.connect(self._receive, Qt.ConnectionType.QueuedConnection)
        self.show_tab(workspace.view_state.tab)
        self.tab_bar.currentChanged.connect(self._enter_tab)
        workspace.view_state.tab_wanted.connect(self._arrive_at)
        workspace.view_state.page_wanted.connect(self._show_page)
        workspace.session.changed.connect(self._offer_tabs)
        workspace.session.changed.connect(self._retime)
        workspace.session.opened.connect(self.overlay.hide_plots)
        workspace.playhead.changed.connect(self.refresh)
        workspace.view_state.changed.connect(self.refresh)
        self._enter_tab()
        self._offer_tabs()

    @property
    def tab(self) -> Tab:
        return self._tabs[self.tab_bar.currentIndex()]

    @property
    def keys(self) -> list[str]:
        """The tabs that the document has."""
        draft = self._workspace.session.draft
        is_chain = isinstance(draft.model.emission, Unobserved) and not self._offers_all
        kinds = (kind for kind in TABS if not (is_chain and kind in NEED_OBSERVATIONS))
        return [kind.key for kind in kinds if kind.applies_to(draft)]

    @property
    def is_settled(self) -> bool:
        return not self._asked and not self._soon.isActive()

    def put_above_tabs(self, widget: QWidget) -> None:
        """There it stays in place, however many rows a tab's switcher needs."""
        self._column.insertWidget(0, widget)

    def show_tab(self, key: str) -> None:
        """Show a tab, if this document has it."""
        if key in self.keys:
            self.tab_bar.setCurrentIndex([kind.key for kind in TABS].index(key))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The focus rests here, so that the keys step. Any other key is for the tab."""
        self.tab.keyPressEvent(event)

    def shelve_hidden_tabs(self) -> None:
        """Take hidden tabs out of the window until they are shown, or Qt would restyle them with it."""
        for tab in self._tabs.values():
            if tab is not self.tab:
                tab.setParent(self._shelf)

    def turn_page(self) -> None:
        self._show_page(self._page() + 1)

    def refresh(self) -> None:
        self._workspace.playhead.set_enabled(self.tab.follows_cursor)
        self._workspace.playhead.set_views_ready(False)
        self._soon.start()

    def cancel(self) -> None:
        """Give up on the frame being worked out, and go back to one that is quick to show."""
        playhead, document = self._workspace.playhead, self._workspace.session.draft.document
        playhead.pause()
        if self._shown and self._shown[0].document is document and self._shown[1] != playhead.cursor:
            playhead.move_to(self._shown[1])
        else:
            self.show_tab("overview" if "overview" in self.keys else "forward")
            playhead.first()

    def select_state(self, step: int) -> None:
        """Explain the node above or below."""
        view_state, node = self._workspace.view_state, self._workspace.highlight.node
        if node:
            index = (max(node.index, 0) + step) % node.kind.rows(self._workspace.session.draft)
            view_state.select(Selection(node.kind, index, view_state.selection.tick))

    def select_other_trellis(self) -> None:
        view_state, node, kinds = self._workspace.view_state, self._workspace.highlight.node, self.tab.kinds
        if node and node.kind in kinds:
            other = kinds[(kinds.index(node.kind) + 1) % len(kinds)]
            view_state.select(Selection(other, node.index, view_state.selection.tick))

    def _page(self) -> int:
        return self.tab.switcher.index if self.tab.switcher else 0

    def _show_page(self, page: int) -> None:
        """Show a page of the current tab. The number wraps around."""
        if switcher := self.tab.switcher:
            switcher.choose(list(switcher.buttons)[page % len(switcher.buttons)])

    def _arrive_at(self, key: str) -> None:
        playhead = self._workspace.playhead
        if key == self.tab.key and (entry := self.tab.entered_at(playhead.cursor)) != playhead.cursor:
            playhead.move_to(entry)
        else:
            self.show_tab(key)

    def _enter_tab(self) -> None:
        index = self.tab_bar.currentIndex()
        if index not in self._tabs:
            tab = self._tabs[index] = TABS[index](self._workspace)
            tab.time_window.changed.connect(self.refresh)
        if self._pages.indexOf(self.tab) < 0:
            self._pages.addWidget(self.tab)
        had_focus = self.isAncestorOf(QApplication.focusWidget() or self)
        self._pages.setCurrentWidget(self.tab)
        self.overlay.stay_on_top()
        if had_focus:  # Or Qt would hand it to the new tab's first field, and the keys would not step.
            (self.tab.focusProxy() or self).setFocus()
        self._workspace.view_state.tab = self.tab.key
        self._strip.show_switcher(self.tab.switcher)
        self._workspace.highlight.show_sources()
        self.tab.take_cursor()

    def _offer_tabs(self) -> None:
        keys = self.keys
        if self.tab.key not in keys:
            self.show_tab("overview" if "overview" in keys else keys[0])
        self._strip.offer([kind.key in keys for kind in TABS])

    def _retime(self) -> None:
        session, playhead = self._workspace.session, self._workspace.playhead
        playhead.set_timeline(self.tab.timeline(session.draft, len(session.sequence)))
        self.refresh()

    def _ask(self) -> None:
        session, playhead = self._workspace.session, self._workspace.playhead
        view_state, document = self._workspace.view_state, session.draft.document
        if document is None:
            self.worker.submit(None)
            self._settle()
            playhead.pause()
            self._soon.stop()
            self._workspace.highlight.show_sources()
            self.overlay.notice.show_problems(session, session.draft.problems)
            self.overlay.cover()
            return
        options = ViewOptions(playhead.cursor, view_state.style, view_state.notation, view_state.selection)
        jobs = self.tab.job(options), self.tab.later_job(options)
        request = Request(document, session.sequence_index, *jobs)
        view_state.page = self._page()
        self._asked[request] = (self.tab, options.cursor)
        self.worker.submit(request)
        if self.busy_since is None or self._early:
            self.busy_since = self.busy_since or time.monotonic()
            self._early = None
            self._overdue.start()

    def _dim_if_stale(self) -> None:
        if not self._early:
            self.overlay.dim()

    def _receive(self, reply: Reply) -> None:
        request, session = reply.request, self._workspace.session
        if request not in self._asked:
            return
        tab, cursor = self._asked[request]
        waiting = list(self._asked)
        unanswered = waiting[waiting.index(request) + (not reply.is_early) :]
        self._asked = {each: self._asked[each] for each in unanswered}
        is_current = request.document is session.draft.document and request.sequence == session.sequence_index
        if is_current and tab is self.tab and reply.error is None:
            tab.draw(reply.frame[len(self._early.frame) if self._early else 0 :])
            self._early = reply if reply.is_early and len(self._asked) == 1 else None
            if reply.is_early:
                tab.cover_slow_panels(hides=self.overlay.hides_everything)
            else:
                tab.uncover_slow_panels()
                self._shown, self.busy_since = (request, cursor), time.monotonic()
            self.overlay.dismiss()
            self._overdue.start()
            self.drawn.emit()
        if not self._asked:
            self._settle()
        if is_current and reply.error and (tab is self.tab or not isinstance(reply.error, Refusal)):
            self._workspace.playhead.pause()
            self._explain_failure(reply.error)

    def _settle(self) -> None:
        self._asked = {}
        self.busy_since = self._early = None
        self._overdue.stop()
        self._workspace.playhead.set_views_ready(not self._soon.isActive())
        self.settled.emit()

    def _explain_failure(self, error: Exception) -> None:
        notice = self.overlay.notice
        self._workspace.highlight.show_sources()
        if isinstance(error, RoundedRows):
            notice.ask_about_rounding(self._workspace.session, error.message)
        elif isinstance(error, Refusal):
            notice.show_refusal(error.message)
        else:
            notice.tell(tr("This view could not be worked out."))
        self.overlay.cover()
        if not isinstance(error, Refusal):
            raise error


class TabStrip(QWidget):
    def __init__(self, names: Iterable[str]) -> None:
        super().__init__()
        self.bar = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.bar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.bar.setAccessibleName(tr("Tabs"))
        for name in names:
            self.bar.addTab(name)
        self._switcher: QWidget | None = None
        self._switchers = row(STRETCH)
        self._layout = row(self.bar, self._switchers, spacing=4)
        self.setLayout(self._layout)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def offer(self, are_shown: list[bool]) -> None:
        for index, is_shown in enumerate(are_shown):
            if is_shown != self.bar.isTabVisible(index):
                self.bar.setTabVisible(index, is_shown)
                self.bar.updateGeometry()
                self._fit()

    def show_switcher(self, switcher: QWidget | None) -> None:
        """Show a tab's page switcher beside the names, unless the tab has placed it itself."""
        if self._switcher:
            self._switcher.hide()
        if switcher and not switcher.parent():
            self._switchers.addWidget(switcher)
        self._switcher = switcher if switcher and switcher.parent() is self else None
        if self._switcher:
            self._switcher.show()
        self._fit()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.StyleChange) and self.layout():
            self._fit()
        elif event.type() == QEvent.Type.LayoutRequest:  # The switcher may have gained or lost a page.
            self._place_switcher()
        return super().event(event)

    def _fit(self) -> None:
        """The names are set smaller if they must be, and a switcher with no room goes under them."""
        buttons = self._switcher.findChildren(QPushButton) if self._switcher else []
        for parts in ([self.bar], buttons):
            for is_compact in (False, True):
                for part in parts:
                    set_state(part, "compact", is_compact)
                if sum(part.sizeHint().width() + 2 for part in parts) <= self.width():
                    break
        self.bar.setExpanding(is_spread := bool(self.bar.property("compact")))  # Spare room parts the names.
        self._layout.setStretch(0, is_spread)
        self._place_switcher()

    def _place_switcher(self) -> None:
        beside = self._switcher.sizeHint().width() + 12 if self._switcher else 0
        wanted = self.bar.sizeHint().width() + beside
        direction = QBoxLayout.Direction
        self._layout.setDirection(direction.LeftToRight if wanted <= self.width() else direction.TopToBottom)
