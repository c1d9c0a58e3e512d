"""The base of every tab, which gathers its visible panels' jobs into one and hands out the frames."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QSplitter, QStackedLayout, QWidget

from ...engine.base import Message
from ...engine.explain.nodes import NodeKind
from ...engine.explain.view_options import ViewOptions
from ...engine.model.document import AnyDocument
from ...engine.stepping.timelines import Cursor, Timeline, forward_timeline
from ..state import Workspace
from ..views.canvas import Job, Panel
from ..views.time_view import TimeView, TimeWindow
from ..widgets.controls import Segmented, column
from ..widgets.notice import Overlay

_SIDE_BY_SIDE = range(8, 21)  # states


class Tab(QWidget):
    key: ClassVar[str]  # Its name in files and commands.
    title: ClassVar[Message]
    keys: ClassVar[str] = ""  # Its shortcut, if not Ctrl and its number.
    kinds: ClassVar[tuple[NodeKind, ...]] = ()  # The trellises that the keys move between.

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.time_window = TimeWindow(self)
        # It turns the tab's pages, and stands beside the tab bar unless the tab has placed it.
        self.switcher: Segmented[Any] | None = None
        self._trellises: list[QSplitter] = []
        self._covers: dict[object, Overlay] = {}
        workspace.session.opened.connect(self.time_window.reset)

    @staticmethod
    def applies_to(document: AnyDocument) -> bool:
        """Whether the tab means anything for a document. If not, it is not there."""
        return True

    @property
    def follows_cursor(self) -> bool:
        """Whether there is anything to step through. If not, the transport is switched off."""
        return True

    def timeline(self, document: AnyDocument, length: int) -> Timeline:
        return forward_timeline(document, length)

    def entered_at(self, cursor: Cursor) -> Cursor:
        """Where the cursor stands on arriving from a tab or page with other phases.

        A backward pass has used every observation, so a view with one pass shows its last tick.
        """
        return Cursor(len(self.workspace.session.sequence) if cursor.back else cursor.tick)

    def job(self, options: ViewOptions) -> Job:
        self._fit_time_windows(options)
        return self._gathered(options, slow=False)

    def later_job(self, options: ViewOptions) -> Job | None:
        return self._gathered(options, slow=True) if self._covers else None

    def let_follow(self, panel: QWidget) -> None:
        """Do not keep the other panels waiting for this one. It is dimmed for as long as it is behind."""
        self._covers[panel] = Overlay(panel)

    def cover_slow_panels(self, *, hides: bool) -> None:
        for cover in self._covers.values():
            cover.hide_plots() if hides else cover.dim()

    def uncover_slow_panels(self) -> None:
        for cover in self._covers.values():
            cover.dismiss()

    def draw(self, frames: list[tuple[int, Any]]) -> None:
        for number, frame in frames:
            self._panels[number].draw(frame)

    def refresh(self) -> None:
        """Ask for a new frame, after one of this tab's own controls has changed."""
        self.time_window.changed.emit()

    def another_time_window(self) -> TimeWindow:
        """Make a time window for views that show other ticks than the rest of the tab."""
        window = TimeWindow(self)
        window.changed.connect(self.refresh)
        self.workspace.session.opened.connect(window.reset)
        return window

    def zoom(self, factor: float | None) -> None:
        """Show `factor` times as many ticks; None goes back to the natural number."""
        for window in {view.time_window for view in self._time_views if view.isVisible()}:
            if factor is None:
                window.reset()
            else:
                window.zoom(factor)

    def show_whole(self, widget: QWidget) -> None:
        self.setLayout(column(widget))

    def trellises(self, *cards: QWidget) -> QSplitter:
        """Trellises one above the other, or side by side if only then their labels have room."""
        splitter, session = above(*((card, 1) for card in cards)), self.workspace.session
        self._trellises.append(splitter)
        session.changed.connect(self._arrange_trellises)
        self._arrange_trellises()
        return splitter

    def _arrange_trellises(self) -> None:
        is_tall = self.workspace.session.draft.model.size in _SIDE_BY_SIDE
        orientation = Qt.Orientation.Horizontal if is_tall else Qt.Orientation.Vertical
        for splitter in self._trellises:
            if orientation is not splitter.orientation():
                splitter.setOrientation(orientation)
                splitter.setSizes([1000] * splitter.count())

    def pages(self, pages: Mapping[str, QWidget]) -> QWidget:
        """Shows one of several widgets at a time, as the switcher says."""
        holder = QWidget()
        stack = QStackedLayout(holder)
        for page in pages.values():
            stack.addWidget(page)

        def turn_to(page: QWidget) -> None:
            stack.setCurrentWidget(page)
            self.take_cursor()
            self.refresh()

        self.switcher = Segmented({page: name for name, page in pages.items()}, turn_to)
        return holder

    def take_cursor(self) -> None:
        """Put the cursor on the timeline of the page that has come on show."""
        session = self.workspace.session
        self.workspace.playhead.enter(self.timeline(session.draft, len(session.sequence)), self.entered_at)

    @cached_property
    def _panels(self) -> list[Panel]:
        return [child for child in self.findChildren(QWidget) if isinstance(child, Panel)]

    @cached_property
    def _time_views(self) -> list[TimeView[Any]]:
        return [child for child in self.findChildren(QWidget) if isinstance(child, TimeView)]

    def _gathered(self, options: ViewOptions, *, slow: bool) -> Job:
        jobs = [
            (number, panel.job(options))
            for number, panel in enumerate(self._panels)
            if panel.isVisible() and (panel in self._covers) == slow
        ]
        return lambda run: [(number, job(run)) for number, job in jobs]

    def _fit_time_windows(self, options: ViewOptions) -> None:
        first, last = self.workspace.session.draft.model.initial_time, self.workspace.playhead.timeline.length
        visible = [view for view in self._time_views if view.isVisible()]
        for window in {view.time_window for view in visible}:
            natural = min(view.natural_ticks() for view in visible if view.time_window is window)
            window.fit(first, last, natural, options.cursor.tick)


def above(*parts: tuple[QWidget, int]) -> QSplitter:
    """Widgets from top to bottom, each with its share of the height."""
    return _split(Qt.Orientation.Vertical, parts)


def beside(*parts: tuple[QWidget, int]) -> QSplitter:
    return _split(Qt.Orientation.Horizontal, parts)


def _split(orientation: Qt.Orientation, parts: tuple[tuple[QWidget, int], ...]) -> QSplitter:
    splitter = QSplitter(orientation, handleWidth=8, childrenCollapsible=False)
    for widget, _ in parts:
        # Sizes follow the shares, not what a panel happens to hold.
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        widget.setMinimumSize(120, 66)
        splitter.addWidget(widget)
    splitter.setSizes([1000 * share for _, share in parts])
    return splitter
