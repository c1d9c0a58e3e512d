"""The record of what became of each line of a file: it was used, or it is listed as skipped.

Readers mark the lines that they understand. What none of them marks is left over, and
`importing` asks about it if it holds data and lists it otherwise, so nothing can be dropped unseen.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import NamedTuple

from ..base import Message
from ..base.messages import listed
from ..base.names import abridged

END = sys.maxsize  # A line past the end of any file.

HEADING = Message("heading")
COMMENT = Message("comment")
OBSERVATIONS = Message("observations")
NOT_USED = Message("not used")
TEXT = Message("text")

_MOST_QUOTED = 4
_MOST_PLACES = 12
_LONGEST_QUOTE = 60


class Usage(NamedTuple):
    """What a line or a column was taken for, and whether the reading depends on it."""

    role: Message
    is_skipped: bool = False


class LineRange(NamedTuple):
    """Lines, counted from 1, that had the same use. Blank lines have none."""

    lines: range
    use: Usage | None
    text: str = ""


class ListedLine(NamedTuple):
    """A line as the preview shows it. `use` is None if the reader did not get that far."""

    number: int
    cells: list[str]
    use: Usage | None


@dataclass(eq=False)
class Listing:
    """A text, a sheet, or the variables of a binary file, as numbered lines of cells.

    `name` tells it from the other files and sheets of a reading, and is empty if there are none. `rest` is
    what the unmarked lines are, where the format knows that they hold no data, as with a script's code.
    """

    name: str
    rows: Callable[[], Iterator[list[str]]]
    has_line_numbers: bool = True
    rest: Message | None = None
    spans: list[LineRange] = field(default_factory=list)
    columns: dict[int, tuple[str, Usage]] = field(default_factory=dict)  # By index, with the column's name.

    def use(self, lines: Iterable[int], role: Message | None) -> None:
        """Mark lines as read, or as blank if there is no `role`."""
        self.spans += (LineRange(run, Usage(role) if role else None) for run in _runs(lines))

    def skip(self, lines: Iterable[int], role: Message, text: str = "") -> None:
        """List lines as skipped, even inside a run that was marked as used. Notes quote `text`."""
        self.spans += (LineRange(run, Usage(role, is_skipped=True), shortened(text)) for run in _runs(lines))

    def left_over(self) -> Iterator[tuple[int, list[str]]]:
        """The lines that hold something and have no mark. Rows are read only as far as the last gap."""
        rows, position, marked = enumerate(self.rows(), 1), 1, 1
        for start, stop in sorted([*((s.lines.start, s.lines.stop) for s in self.spans), (END, END)]):
            if start > marked:
                gap = islice(rows, marked - position, start - position)
                yield from ((line, row) for line, row in gap if any(map(str.strip, row)))
                position = start
            marked = max(marked, stop)

    def notes(self) -> Iterator[Message]:
        """A sentence for each reason why something was skipped."""
        by_role: dict[str, tuple[Message, list[LineRange]]] = {}
        for span in self.spans:
            if span.use and span.use.is_skipped:
                by_role.setdefault(str(span.use.role), (span.use.role, []))[1].append(span)
        for role, spans in by_role.values():
            yield self.placed(Message("Skipped ({role}): {places}.", role=role, places=self._places(spans)))
        if names := [name for name, use in self.columns.values() if use.is_skipped]:
            yield self.placed(Message("Skipped (columns): {names}.", names=abridged(names, _MOST_PLACES)))

    def placed(self, message: Message) -> Message:
        """The message with the name of this file or sheet in front, if the reading has several."""
        return Message("{place}: {cause}", place=self.name, cause=message) if self.name else message

    def excerpt(self, most: int) -> list[ListedLine]:
        """The first `most` lines, and then up to as many of the later ones that were skipped."""
        uses: dict[int, Usage] = {}
        for lines, use, _ in self.spans:
            if use:
                shown = range(lines.start, min(lines.stop, most + 1))
                uses |= {line: _combined(uses.get(line), use) for line in shown}
        top = enumerate(islice(self.rows(), most), 1)
        later = sorted(
            (s for s in self.spans if s.text and s.lines.start > most), key=lambda s: s.lines.start
        )
        return [
            *(
                ListedLine(line, row, uses.get(line) if any(map(str.strip, row)) else None)
                for line, row in top
            ),
            *(ListedLine(span.lines.start, [span.text], span.use) for span in later[:most]),
        ]

    def _places(self, spans: list[LineRange]) -> Message:
        spans = sorted(spans, key=lambda span: span.lines.start)
        if not self.has_line_numbers:
            return Message("{names}", names=abridged((f'"{span.text}"' for span in spans), _MOST_PLACES))
        if len(spans) <= _MOST_QUOTED and all(span.text for span in spans):
            template = '"{text}" on line {line}'
            return listed(Message(template, text=span.text, line=span.lines.start) for span in spans)
        if spans[-1].lines.stop == END:
            return Message("all of it")
        runs = _runs(line for span in spans for line in span.lines)
        ranges = (f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
        return Message("lines {lines}", lines=abridged(ranges, _MOST_PLACES))


def shortened(text: str) -> str:
    """The text on one line, short enough to quote in a message."""
    words = " ".join(text[: 10 * _LONGEST_QUOTE].split())
    return words if len(words) <= _LONGEST_QUOTE else words[:_LONGEST_QUOTE] + "…"


def _runs(lines: Iterable[int]) -> Iterator[range]:
    if isinstance(lines, range):
        yield from [lines] if lines else []
        return
    for _, run in groupby(enumerate(sorted(set(lines))), lambda pair: pair[1] - pair[0]):
        numbers = [line for _, line in run]
        yield range(numbers[0], numbers[-1] + 1)


def _combined(earlier: Usage | None, later: Usage) -> Usage:
    """The use to show for a line that has two: both if tables share the line, or else the skip."""
    if earlier is None or later.is_skipped or str(earlier.role) == str(later.role):
        return later
    return earlier if earlier.is_skipped else Usage(listed([earlier.role, later.role]))
