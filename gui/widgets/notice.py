"""A problem in words with buttons for its quick fixes, and the overlay that shows one over the plots."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from ...engine.base import Message, Problem
from ...engine.editing.quick_fixes import QuickFix, quick_fixes, rounding_fixes
from ..language import say, sentence, tr
from ..state.session import Session
from ..theme import Theme
from .controls import Flow, button, column, label, set_state

_Action = tuple[str, Callable[[], object]]  # A button's text, and what it does.
_NOTICE_WIDTH = 460


class Notice(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.text = label(wraps=True)
        self._flow = Flow()
        self.setLayout(column(self.text, self._flow, spacing=5, margins=(8, 6, 8, 6)))
        self.hide()

    @property
    def buttons(self) -> list[QPushButton]:
        return [widget for widget in self._flow.widgets if isinstance(widget, QPushButton)]

    def tell(self, text: str, actions: Sequence[_Action] = (), *, is_question: bool = False) -> None:
        """Show text with a button for each action. A fault is red, and a question is not."""
        for part in (self, self.text):
            set_state(part, "question", is_question)
        self.text.setText(text)
        self._flow.set_widgets([button(name, act) for name, act in actions])
        self.show()

    def show_refusal(self, refusal: Message | None) -> None:
        if refusal:
            self.tell(sentence(refusal))
        else:
            self.hide()

    def show_problems(self, session: Session, problems: Sequence[Problem]) -> None:
        """Show the first of the problems with its quick fixes, or hide if there is none.

        Nothing is said about the sum of a row that is only half typed.
        """
        problems = [
            each
            for each in problems
            if each.column is not None or (each.part, each.row) != session.unfinished_row
        ]
        if not problems:
            self.hide()
            return

        more = " " + tr("({count} more)", count=len(problems) - 1) if len(problems) > 1 else ""
        fixes = quick_fixes(session.draft, problems[0], session.typed_values)
        self.tell(sentence(problems[0].message) + more, _offers(session, fixes))

    def ask_about_rounding(self, session: Session, cause: Message) -> None:
        self.tell(sentence(cause), _offers(session, rounding_fixes(session.draft)), is_question=True)


def _offers(session: Session, fixes: Sequence[QuickFix]) -> list[_Action]:
    def apply(fix: QuickFix) -> None:
        session.edit(say(fix.label), lambda _: fix.apply())

    return [(say(fix.label), partial(apply, fix)) for fix in fixes]


class Overlay(QWidget):
    """Dims stale plots under a notice. Clicks pass through, so a control can still fix the cause."""

    def __init__(self, covered: QWidget) -> None:
        super().__init__(covered)
        self.hides_everything = False
        self._covered = covered
        self.notice = Notice()
        self.notice.setParent(covered)
        self.notice.setProperty("floating", True)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        covered.installEventFilter(self)
        self.hide()

    def dim(self) -> None:
        self.notice.hide()
        self.cover()

    def hide_plots(self) -> None:
        """Hide the plots at once, because they belong to another document."""
        self.hides_everything = True
        self.dim()
        self.update()

    def stay_on_top(self) -> None:
        """Rise above a tab that has just been shown, which Qt raises above its siblings."""
        if not self.isHidden():
            self.cover()

    def dismiss(self) -> None:
        self.hides_everything = False
        self.hide()
        self.notice.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Resize and self.isVisible():
            self.cover()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = QColor(Theme.colours.window)
        colour.setAlpha(255 if self.hides_everything else 195)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour)

    def cover(self) -> None:
        self.setGeometry(self._covered.rect())
        self.show()
        self.raise_()
        left = (self.width() - _NOTICE_WIDTH) // 2
        for _ in range(2):  # Its buttons wrap only once it has its width.
            self.notice.setGeometry(QRect(left, 8, _NOTICE_WIDTH, self.notice.heightForWidth(_NOTICE_WIDTH)))
        self.notice.raise_()
