"""The tab on show, how numbers are written, which one is explained, and what that highlights."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from ...engine.base.number_style import NumberStyle
from ...engine.checking.exercise import Subject
from ...engine.explain.nodes import Node, Source
from ...engine.explain.notation import CS188, Notation
from ...engine.explain.view_options import Selection


def tab_and_page(tab: str, page: int | None) -> tuple[str, int | None]:
    """Where to find a page that a file or a command names, if it is now part of another."""
    if tab == "chain":
        return "model", (page or 0) + 1
    return tab, {"viterbi": 1, "particles": 0}.get(tab, page) if page == 2 else page


class ViewState(QObject):
    changed = Signal()
    tab_wanted = Signal(str)
    page_wanted = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.style = NumberStyle()
        self.notation = CS188
        self.tab = "overview"
        self.page = 0
        self.subject: Subject | None = None
        self.selection = Selection()
        self.shows_truth = True
        # What the user has chosen, which comes back when a bookmark no longer asks for something else.
        self._own_style, self._own_notation = self.style, self.notation

    def borrow(self, notation: Notation | None, **changes: Any) -> None:
        """Write numbers as a bookmark asks, and otherwise as the user has chosen."""
        self.notation, self.style = notation or self._own_notation, replace(self._own_style, **changes)
        self.changed.emit()

    def restyle(self, **changes: Any) -> None:
        self.style, self._own_style = replace(self.style, **changes), replace(self._own_style, **changes)
        self.changed.emit()

    def set_notation(self, notation: Notation) -> None:
        self.notation = self._own_notation = notation
        self.changed.emit()

    def select(self, selection: Selection) -> None:
        self.selection = selection
        self.changed.emit()

    def show_truth(self, shows: bool) -> None:
        """The true states are hidden while the user guesses them, in the story or on a map."""
        self.shows_truth = shows
        self.changed.emit()

    def forget_subject(self) -> None:
        self.subject = None

    def follow_cursor(self) -> None:
        if self.selection.tick is not None:
            self.select(replace(self.selection, tick=None))


class Highlight(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.node: Node | None = None
        self.used: frozenset[Source] = frozenset()
        self.hovered: frozenset[Source] = frozenset()

    def show_sources(self, node: Node | None = None, used: frozenset[Source] = frozenset()) -> None:
        if (node, used) != (self.node, self.used):
            self.node, self.used, self.hovered = node, used, frozenset()
            self.changed.emit()

    def hover(self, sources: frozenset[Source]) -> None:
        if sources != self.hovered:
            self.hovered = sources
            self.changed.emit()
