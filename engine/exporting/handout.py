"""The parts of a handout, and what every format has to be able to write."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ..base import Message, progress
from ..base.number_style import NumberStyle
from ..checking.part import Text as Text
from ..explain.explanation import Line
from ..explain.nodes import Role
from ..explain.notation import Formula
from ..explain.tokens import Token, tokenise
from ..frames.trellis import TrellisFrame

Say: TypeAlias = Callable[[Message], str]

# Ink for white paper, whatever the window's theme.
INKS = {Role.INITIAL: "7b52ab", Role.TRANSITION: "0072b2", Role.EMISSION: "00805c", Role.PATH: "cc5500"}


class Heading(NamedTuple):
    text: Text
    level: int


class Paragraph(NamedTuple):
    text: Text
    is_strong: bool = False
    is_caption: bool = False  # Of the table after it.


class Tabular(NamedTuple):
    """The first of `rows` is the headings. A table that is `to_fill_in` leaves room to write."""

    rows: Sequence[Sequence[Text]]
    to_fill_in: bool = False


class Working(NamedTuple):
    """The lines that lead to one number. Its name is `symbol`, then `state`; either may be empty."""

    symbol: Formula
    state: Text
    lines: tuple[Line, ...]


class Figure(NamedTuple):
    frame: TrellisFrame


Block: TypeAlias = Heading | Paragraph | Tabular | Working | Figure


@dataclass(frozen=True, eq=False)
class Handout:
    title: Text
    blocks: list[Block]
    style: NumberStyle


class MarkedUpLine(NamedTuple):
    """A line of working, already in a format's own markup. Any part but the caption may be empty."""

    caption: str
    formula: str
    arithmetic: str


class Writer(ABC):
    """Walks a handout. Every word passes through `escaped`, so that users' names stay text."""

    def __init__(self, handout: Handout, say: Say = str) -> None:
        self._handout = handout
        self._say = say

    def write(self) -> str:
        return self.page(self.text(self._handout.title), "\n\n".join(filter(None, self._blocks())))

    def text(self, text: Text) -> str:
        said = self._say(text) if isinstance(text, Message) else text
        return self.escaped("".join(letter if letter.isprintable() else " " for letter in said))

    @abstractmethod
    def escaped(self, text: str) -> str: ...

    @abstractmethod
    def page(self, title: str, body: str) -> str: ...

    @abstractmethod
    def heading(self, text: str, level: int) -> str: ...

    @abstractmethod
    def paragraph(self, text: str, is_strong: bool) -> str: ...

    @abstractmethod
    def table(self, rows: list[list[str]], to_fill_in: bool) -> str: ...

    @abstractmethod
    def working(self, name: str, steps: list[MarkedUpLine]) -> str: ...

    @abstractmethod
    def formula(self, formula: Formula) -> str: ...

    @abstractmethod
    def arithmetic(self, tokens: Sequence[Token]) -> str: ...

    def figure(self, figure: Figure) -> str:
        """Formats that are plain text leave figures out."""
        return ""

    def _blocks(self) -> Iterator[str]:
        for done, block in enumerate(self._handout.blocks):
            progress.report(done, len(self._handout.blocks))
            match block:
                case Heading(text, level):
                    yield self.heading(self.text(text), level)
                case Paragraph(text, is_strong):
                    yield self.paragraph(self.text(text).strip(), is_strong)
                case Tabular(rows, to_fill_in):
                    yield self.table([list(map(self.text, row)) for row in rows], to_fill_in)
                case Working(symbol, state, lines):
                    name = (self.formula(symbol) if symbol else "") + self.text(state)
                    yield self.working(name, list(map(self._marked_up, lines)))
                case Figure():
                    yield self.figure(block)

    def _marked_up(self, line: Line) -> MarkedUpLine:
        tokens = tokenise(line, self._handout.style)
        return MarkedUpLine(
            self.text(line.caption),
            self.formula(line.formula) if line.formula else "",
            self.arithmetic(tokens) if tokens else "",
        )
