"""Labels, buttons and fields, and the rows, columns and cards that hold them."""

import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from html import escape
from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt
from PySide6.QtGui import (
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QValidator,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSlider,
    QSpinBox,
    QStyle,
    QVBoxLayout,
    QWidget,
)

Value = TypeVar("Value")
# In a row or column, a str is a muted label, an int is a gap in pixels, and STRETCH takes up the slack.
# A widget or layout that is paired with a number has that stretch factor.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | str | int | None
_Margins = tuple[int, int, int, int]
STRETCH = None
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
LARGEST_SEED = 2**31 - 1  # A QSpinBox holds no more.
_GAP = 4


def row(*parts: Part, spacing: int = 6, margins: _Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margins)


def column(*parts: Part, spacing: int = 6, margins: _Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margins)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scroll_area(widget: QWidget) -> QScrollArea:
    """A view of `widget` that scrolls up and down only."""
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(widget)
    return area


def label(text: str = "", kind: str = "", *, wraps: bool = False) -> QLabel:
    """A label in plain text, because Qt would take a name that looks like HTML for HTML."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wraps)
    made.setProperty("kind", kind)
    return made


def button(
    text: str,
    clicked: Callable[[], object] | None = None,
    kind: str = "",
    tip: str = "",
    toggles: bool = False,
) -> QPushButton:
    made = QPushButton(literal(text))
    made.setCheckable(toggles)
    made.setProperty("kind", kind)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setAutoDefault(True)  # Enter presses it, because Space plays.
    made.setToolTip(tooltip(tip))
    made.setAccessibleName(tip or text)
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def menu_button(name: str, fill: Callable[[QMenu], object]) -> QPushButton:
    """A ⋯ button whose menu is filled each time that it opens."""
    made = button("•••", kind="quiet", tip=name)
    made.setMenu(refilled(QMenu(made), fill))
    return made


def pop_up(widget: QWidget, point: QPoint, fill: Callable[[QMenu], object]) -> None:
    menu = QMenu(widget)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    fill(menu)
    menu.popup(widget.mapToGlobal(point))


def refilled(menu: QMenu, fill: Callable[[QMenu], object]) -> QMenu:
    def refill() -> None:
        menu.clear()
        for submenu in menu.findChildren(QMenu):  # Clearing leaves them behind.
            submenu.deleteLater()
        fill(menu)

    menu.addAction("…")  # macOS leaves an empty menu out of the menu bar.
    menu.aboutToShow.connect(refill)
    return menu


def add_checkable(menu: QMenu, name: str, act: Callable[[], object], is_checked: bool) -> None:
    action = menu.addAction(name, act)
    action.setCheckable(True)
    action.setChecked(is_checked)


def literal(text: str) -> str:
    """Escape text for a button or a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """Tooltips have no plain-text mode, so the text is escaped."""
    return f"<span style='white-space: pre-wrap'>{escape(text)}</span>" if text else ""


def set_state(widget: QWidget, name: str, is_so: bool) -> None:
    """Set a property that the style sheet tests, and make Qt apply the change."""
    if bool(widget.property(name)) != is_so:
        widget.setProperty(name, is_so)
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        QApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))


class ElidedLabel(QLabel):
    """A label that shortens its text with an ellipsis instead of forcing its row to be wider."""

    def __init__(self, text: str = "", kind: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("kind", kind)
        self.elides = Qt.TextElideMode.ElideRight

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        font, needed = self.font(), self.fontMetrics().horizontalAdvance(self.text())
        if needed > self.width() + 1 and font.bold() and font.pixelSize() > 0:  # A title first gets smaller.
            font.setPixelSize(max(font.pixelSize() * self.width() // needed, round(0.8 * font.pixelSize())))
        shown = QFontMetrics(font).elidedText(self.text(), self.elides, self.width() + 1)
        self.setToolTip("" if shown == self.text() else tooltip(self.text()))
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.drawText(self.rect(), self.alignment(), shown)


class Segmented(QWidget, Generic[Value]):
    """A few choices side by side. `chosen` is called only for the user's own clicks."""

    def __init__(self, choices: Mapping[Value, str], chosen: Callable[[Value], object]) -> None:
        super().__init__()
        # Not a QButtonGroup, within which only the arrow keys move: here those step the run.
        self.buttons = {
            key: button(text, partial(self.choose, key), toggles=True) for key, text in choices.items()
        }
        self._chosen, self._every = chosen, self.buttons
        self.setLayout(row(*self.buttons.values(), spacing=2))
        self.set_value(next(iter(choices)))

    @property
    def value(self) -> Value:
        return next(value for value, each in self.buttons.items() if each.isChecked())

    def set_value(self, value: Value) -> None:
        for each, toggle in self.buttons.items():
            toggle.setChecked(each == value)

    def offer(self, values: Collection[Value]) -> None:
        """Show only these choices, or none if there is only one. If the chosen one goes, take the first."""
        chosen = self.value
        self.buttons = {value: each for value, each in self._every.items() if value in values}
        for value, toggle in self._every.items():
            toggle.setVisible(value in values and len(values) > 1)
        self.set_value(chosen if chosen in values else next(iter(self.buttons)))

    @property
    def index(self) -> int:
        return list(self.buttons).index(self.value)

    def choose(self, value: Value) -> None:
        """Choose a value as a click would, so that `chosen` is called."""
        self.set_value(value)
        self._chosen(value)


class Choice(QComboBox, Generic[Value]):
    """A drop-down list. `chosen` is called only for the user's own choices."""

    def __init__(
        self, name: str, choices: Mapping[Value, str], chosen: Callable[[Value], object] | None = None
    ) -> None:
        super().__init__()
        self._choices: dict[Value, str] = {}
        self.setAccessibleName(name)
        self.setToolTip(tooltip(name))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.set_choices(choices)
        if chosen:
            self.activated.connect(lambda: chosen(self.value))

    @property
    def value(self) -> Value:
        return list(self._choices)[self.currentIndex()]

    def set_value(self, value: Value) -> None:
        self.setCurrentIndex(list(self._choices).index(value))

    def set_choices(self, choices: Mapping[Value, str]) -> None:
        if choices != self._choices:
            self._choices = dict(choices)
            self.clear()
            self.addItems(list(choices.values()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Slider(QSlider):
    """A click jumps there, and goes on as a drag."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x, width = int(event.position().x()) - 8, self.width() - 16
        self.setSliderPosition(QStyle.sliderValueFromPosition(0, self.maximum(), x, width))
        super().mousePressEvent(event)


class Count(QSpinBox):
    """A whole number, reported once it has been typed. Enter hands the keys back to the timeline."""

    def __init__(
        self, name: str, least: int, most: int, value: int = 0, changed: Callable[[int], object] | None = None
    ) -> None:
        super().__init__(minimum=least, maximum=most, value=value)
        self.setAccessibleName(name)
        self.setKeyboardTracking(False)
        self.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        if changed:
            self.valueChanged.connect(lambda number: changed(number))

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        return super().validate(unicodedata.normalize("NFKC", text), position)  # Full-width digits.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        super().keyPressEvent(event)
        if event.key() in ENTER_KEYS:
            self.window().setFocus()


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int, margins: _Margins) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for each in parts:
        part, stretch = each if isinstance(each, tuple) else (each, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(label(part, "muted") if isinstance(part, str) else part, stretch)
    return layout


class Card(QFrame):
    def __init__(self, title: str = "") -> None:
        super().__init__()
        self.setObjectName("card")
        self.title = ElidedLabel(title, "title")
        self.note = ElidedLabel("", "muted")

    def fill(self, body: QWidget | QLayout, *controls: Part) -> None:
        heading = row(self.title, self.note, STRETCH, *controls, spacing=8)
        self.setLayout(column(heading, (body, 1), spacing=2, margins=(12, 7, 10, 6)))


class Flow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.widgets: list[QWidget] = []

    def set_widgets(self, widgets: Sequence[QWidget]) -> None:
        for old in self.widgets:
            old.hide()
            old.deleteLater()
        self.widgets = list(widgets)
        for widget in self.widgets:
            widget.setParent(self)
            widget.show()
        self.setVisible(bool(widgets))
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        height = max((widget.sizeHint().height() for widget in self.widgets), default=0)
        corner = QPoint()
        for widget in self.widgets:
            width = min(widget.sizeHint().width(), self.width())
            if corner.x() + width > self.width():
                corner = QPoint(0, corner.y() + height + _GAP)
            widget.setGeometry(QRect(corner.x(), corner.y(), width, height))
            corner += QPoint(width + _GAP, 0)
        self.setFixedHeight(corner.y() + height)
