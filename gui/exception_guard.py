"""Unexpected exceptions: each is shown to the user, and none may crash PySide."""

import sys
import traceback
from collections.abc import Callable, Iterator
from functools import wraps
from types import FunctionType, TracebackType
from typing import Any

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QMessageBox, QWidget

from .language import tr
from .widgets.dialogs import message_box

_ONE_WORD_HANDLERS = ("data", "event", "flags", "paint")


class CrashReporter:
    """Shows an unexpected exception without blocking, once for each place that raises one."""

    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._shown: set[str] = set()

    def report(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        details = "".join(traceback.format_exception(kind, error, trace))
        print(details, file=sys.stderr)
        place = "".join(traceback.format_tb(trace)[-1:])
        if place not in self._shown:
            self._shown.add(place)
            # Later, because this may be in the middle of a paint.
            QTimer.singleShot(0, self._window, lambda: self._show(error, details))

    def _show(self, error: BaseException, details: str) -> None:
        text = tr(
            "Something went wrong: {error}\n\nYour work is still open, and can be saved.", error=repr(error)
        )
        box = message_box(self._window, text, QMessageBox.StandardButton.NoButton)
        box.setIcon(QMessageBox.Icon.Warning)
        box.setDetailedText(details)
        box.setModal(False)
        box.show()


def guard_handlers() -> None:
    """Wrap the event handlers of our imported classes and pyqtgraph's, before any instance is made.

    On Python 3.11, an error that the interpreter raises is not yet an exception object until something
    catches it, and PySide (6.8 to 6.12 at least) reads it as one. Catching it once on its way out is enough.
    """
    if sys.version_info >= (3, 12):
        return
    for kind in set(_descendants(QObject)):
        for name, method in list(vars(kind).items()):
            is_unguarded = isinstance(method, FunctionType) and not hasattr(method, "__wrapped__")
            if is_unguarded and _is_handler(kind.__module__.partition(".")[0], name):
                setattr(kind, name, _guarded(method))


def _is_handler(package: str, name: str) -> bool:
    """Whether Qt calls this method. Our own are in lower case, so any other in our classes is Qt's."""
    if package == "pyqtgraph":
        return name in (*_ONE_WORD_HANDLERS, "boundingRect", "itemChange") or name.endswith("Event")
    return package == "hmmlab" and (name in _ONE_WORD_HANDLERS or not name.islower())


def _descendants(kind: type) -> Iterator[type]:
    children: list[type] = kind.__subclasses__()
    for child in children:
        yield child
        yield from _descendants(child)


def _guarded(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        try:
            return method(*arguments, **keywords)
        except Exception:
            raise

    return guarded
