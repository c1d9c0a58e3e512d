"""Forms and questions."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QWidget,
)

from ..language import tr
from .controls import Count, Part, column, label, row

_Button = QDialogButtonBox.StandardButton


class FormDialog(QDialog):
    """A few labelled fields. It opens at once, and `confirmed` runs if the user accepts."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        about: str,
        fields: Mapping[str, QWidget],
        confirmed: Callable[[], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fields = fields
        self.rows = form = QFormLayout()
        for name, field in fields.items():
            form.addRow(name, field)
        self.accepted.connect(lambda: confirmed())
        self.ok_button = lay_out(self, label(about, "muted", wraps=True), form)
        self.setMinimumWidth(340)
        self.open()
        if isinstance(first := next(iter(fields.values()), None), QAbstractSpinBox | QLineEdit):
            first.selectAll()  # So that typing replaces what is there.


def lay_out(dialog: QDialog, *parts: Part, can_cancel: bool = True) -> QPushButton:
    """Lay a dialog's parts out from top to bottom, above its OK button, which is returned."""
    dialog.setLayout(layout := column(*parts, spacing=12, margins=(16, 14, 16, 14)))
    # Made last to be last for Tab, and with a parent, or it would miss the style sheet and take icons.
    buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel if can_cancel else _Button.Ok, dialog)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    layout.addWidget(buttons)
    return buttons.button(_Button.Ok)


def decimal_field(least: float, most: float, value: float) -> QDoubleSpinBox:
    field = QDoubleSpinBox(minimum=least, maximum=most, singleStep=0.05, value=value)
    field.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    field.setAlignment(Qt.AlignmentFlag.AlignRight)
    return field


def message_box(
    parent: QWidget, text: str, buttons: QMessageBox.StandardButton = QMessageBox.StandardButton.Ok
) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "HMM Lab", text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


class TickRange(QWidget):
    """A range of at most `most` ticks. If that cannot be all of them, it starts `near` a tick."""

    def __init__(self, length: int, most: int, near: int) -> None:
        super().__init__()
        self._length, self._most = length, most
        first = max(1, min(near, length - most + 1))
        self.first = Count(tr("First tick"), 1, max(1, length), first, self._keep_last_in_reach)
        self.last = Count(tr("Last tick"), 1, max(1, length), first + most - 1, self._keep_first_in_reach)
        self.setLayout(row(self.first, tr("to"), self.last))

    @property
    def value(self) -> range | None:
        """The chosen ticks, or None if that is all of them."""
        for field in (self.first, self.last):
            field.interpretText()
        ticks = range(self.first.value(), self.last.value() + 1)
        return ticks if len(ticks) < self._length else None

    def with_advice(self, about: str) -> str:
        if self._length <= self._most:
            return about
        template = "All {ticks:,} ticks would be too long: choose up to {most:,}."
        advice = tr(template, ticks=self._length, most=self._most)
        return f"{about}\n\n{advice}"

    def _keep_last_in_reach(self, first: int) -> None:
        self.last.setValue(min(max(self.last.value(), first), first + self._most - 1))

    def _keep_first_in_reach(self, last: int) -> None:
        self.first.setValue(max(min(self.first.value(), last), last - self._most + 1))
