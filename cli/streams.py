"""Standard output and standard error, which may have any encoding, be closed or full, or be missing."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

from ..engine.base import Message, Refusal

# The reader, such as `head`, has all that it wants. Windows gives the second.
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)

# On Windows a pipe has a code page, and its reader may have another. Only ASCII is the same in all of them.
_IN_ASCII = str.maketrans(
    {"─": "-", "−": "-", "…": "...", "×": "x", "²": "^2", "√": "sqrt ", "∞": "inf"}
    | {"λ": "lambda", "μ": "mu", "π": "pi", "σ": "sigma", "Σ": "Sigma"}
)


def encodable(text: str, stream: TextIO) -> str:
    """Outside Unicode, mathematical signs are spelt out. What else the encoding lacks is escaped."""
    if text.isascii():
        return text
    encoding = stream.encoding or "utf-8"
    spelt = text if encoding.lower().startswith("utf") else text.translate(_IN_ASCII)
    return spelt.encode(encoding, "backslashreplace").decode(encoding)


class GuardedStream:
    """A stream that keeps its first error and drops the rest of the text, so that the command finishes."""

    def __init__(self, stream: TextIO | None, before_writing: Callable[[], None] = lambda: None) -> None:
        self.error: OSError | None = None
        self._before_writing = before_writing
        self._stream = stream or io.StringIO()  # A program with no console has no streams.

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._before_writing()
        with self._keeping_error():
            self._stream.write(encodable(text, self._stream))
        return len(text)

    def flush(self) -> None:
        with self._keeping_error():
            self._stream.flush()

    @contextmanager
    def _keeping_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error
            # Python tries what is left in the buffer again on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextmanager
def guarded_output() -> Iterator[None]:
    """Guard standard output, and raise a Refusal at the end if some of it was lost."""
    output = GuardedStream(sys.stdout)
    try:
        with redirect_stdout(output):
            yield
    finally:  # argparse leaves through SystemExit after printing the help.
        output.flush()
        if output.error and output.error.errno not in _CLOSED_PIPE:
            cause = Message("cannot be written: {reason}", reason=output.error.strerror)
            raise Refusal(cause).at(Message("standard output"))
