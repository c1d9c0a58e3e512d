"""What the commands print with: tables, warnings and a progress bar."""

import math
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path

from ..engine.base import Message, progress
from ..engine.base.messages import in_language, system_language
from ..engine.files import refusals_about
from ..engine.model import Document, Model
from ..engine.runtime.diagnostics import Finding
from .streams import GuardedStream, encodable

# A command prints tables for each of so many sequences at most.
MOST_SEQUENCES = 20
_SECONDS_BEFORE_PROGRESS = 0.5


def say(message: Message) -> str:
    """Translate a message for standard error. Standard output stays in English, for scripts to read."""
    return in_language(system_language())(message)


def warn(message: Message, path: Path | None = None) -> None:
    place = f"{path}: " if path else ""
    print(printable(f"hmmlab: {place}{say(message)}"), file=sys.stderr)


def printable(text: str) -> str:
    """The text as it will appear. A control character in a user's name must not drive the terminal."""
    text = encodable(text, sys.stdout)
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table as wide as it needs to be. rich's own tables take ten times as long."""
    lines = [list(map(printable, row)) for row in (headings, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    top, *body = (
        "   ".join(" " * (width - _width(cell)) + cell for cell, width in zip(line, widths, strict=True))
        for line in lines
    )
    print("", printable(title), top, "─" * _width(top), *body, sep="\n")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def print_title(document: Document) -> None:
    if document.title:
        print(printable(document.title))


def print_parameters(model: Model) -> None:
    if model.parameters:
        values = (f"{name} = {value}" for name, value in model.parameters.items())
        print("Parameters:", printable(", ".join(values)))


def print_verdict(findings: Iterable[Finding]) -> None:
    for finding in findings:
        remedy = (
            f" Start again from the data, with --transform {finding.transform}." if finding.transform else ""
        )
        print(printable(f"Poor fit: {finding}{remedy}"))


@contextmanager
def working_on(path: Path, description: Message) -> Iterator[None]:
    """Show the progress of work on a file, and put the file's name in front of any refusal."""
    with refusals_about(path), progress_bar(description):
        yield


@contextmanager
def progress_bar(description: Message) -> Iterator[None]:
    """Shows the engine's progress on a terminal, once the work has taken a while.

    It ends when the results begin to be printed on the same terminal.
    """
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(say(description))
    due = time.monotonic() + _SECONDS_BEFORE_PROGRESS
    with ExitStack() as shown:

        def update(done: int, total: int) -> None:
            if not bar.live.is_started and due < math.inf and (not total or time.monotonic() > due):
                shown.enter_context(bar)
            bar.update(task, completed=done, total=total)

        def end() -> None:
            nonlocal due
            due = math.inf
            shown.close()

        output = GuardedStream(sys.stdout, end) if sys.stdout.isatty() else sys.stdout
        with progress.watched_by(update), redirect_stdout(output):
            yield
