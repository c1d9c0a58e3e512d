"""A file's bytes, the things that a format may find in them, and what a format is."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import PurePath
from typing import Any, NamedTuple, TypeVar

from ..base import Message
from ..model import Document
from ..model import Sequence as Observations
from .delimited import split_lines, with_plain_newlines, without_fences
from .listing import Listing
from .reading import Reading

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f]")
_HEAD_ROWS = 400
_HEAD_CELLS = 40_000

_Parsed = TypeVar("_Parsed")


@dataclass(frozen=True)
class Source:
    """The bytes of a file, which is called `path`.

    `encodings` are those that the user allows for its text. `is_one_of_several` says that other files
    are read with it, so its name may tell which part of the model it holds.
    """

    data: bytes
    path: PurePath
    encodings: Sequence[str] = ()
    is_one_of_several: bool = False
    _parsed: dict[object, Any] = field(default_factory=dict)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def text(self) -> str:
        """The decoded text, which is empty if the bytes are not text."""
        return self._decoded[0]

    @property
    def encoding(self) -> str | None:
        """The encoding of the text, if any reader has asked for the text."""
        return self._decoded[1] if "_decoded" in vars(self) else None

    def parsed(self, parse: Callable[[bytes], _Parsed]) -> _Parsed:
        """What a slow parser makes of the bytes. It is kept for trying out the options of a question."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self.data)
        result: _Parsed = self._parsed[parse]
        return result

    def listing(self, reading: Reading, **details: Any) -> Listing:
        """Add a listing of this file to the reading. By default its rows are the lines of the text."""
        details.setdefault("name", self.path.name if self.is_one_of_several else "")
        details["rows"] = details.get("rows") or partial(split_lines, self.text)
        reading.listings.append(listing := Listing(**details))
        return listing

    @cached_property
    def _decoded(self) -> tuple[str, str | None]:
        from charset_normalizer import from_bytes

        # Tables are not prose, so a reading is judged by whether it decodes, on a sample of no size.
        # Nor is it judged by what it says: "encoding: cp1252" in a model's notes declares nothing.
        allowed = list(self.encodings or _ENCODINGS)
        best = from_bytes(
            self.data, steps=1, chunk_size=0, cp_isolation=allowed, preemptive_behaviour=False
        ).best()
        if best is None or (self.suffix not in _TEXT_SUFFIXES and _CONTROL.search(str(best)[:4000])):
            return "", None
        return without_fences(with_plain_newlines(str(best).strip("\ufeff\x1a"))), codecs.lookup(
            best.encoding
        ).name


@dataclass(frozen=True)
class Worksheet:
    """A grid of cells. `rows` gives a row for each line of `listing`, blank ones too, afresh at each call.

    A sheet that was made from `text` is `loose` if nothing says that it was meant as columns.
    """

    rows: Callable[[], Iterator[list[str]]]
    listing: Listing
    name: str = ""
    text: str | None = None
    separator: str | None = None
    loose: bool = False

    @cached_property
    def head(self) -> dict[int, list[str]]:
        """The first rows that hold anything, by line."""
        head, cells = {}, 0
        filled = ((line, row) for line, row in enumerate(self.rows(), 1) if any(map(str.strip, row)))
        for line, row in islice(filled, _HEAD_ROWS):
            head[line] = [cell.strip() for cell in row]
            if (cells := cells + len(row)) > _HEAD_CELLS and len(head) > 3:
                break
        return head


class Words(NamedTuple):
    """One sequence as running text, which begins on `line` of its file.

    With `are_letters`, each character is an observation even if no model says so.
    """

    text: str
    name: str = ""
    line: int = 1
    are_letters: bool = False


@dataclass(eq=False)
class Variable:
    """A value on some `lines` of a file: a named array, a literal of a script, or a table on a sheet.

    `part` is what the format takes it for. Otherwise its name decides or, if it `is_unnamed`, its shape.
    In a script, the value is None if it is computed, `sources` are the variables that it is made of,
    and `changed_on` is the line of a later statement that alters it.
    """

    name: str
    value: Any
    listing: Listing
    lines: Sequence[int]
    part: str | None = None
    is_unnamed: bool = False
    is_in_script: bool = False
    sources: Sequence["Variable"] = ()
    changed_on: int | None = None


@dataclass
class Found:
    """What the files of one reading hold, before it is matched up and checked.

    Observations come as `sequences`, as running `words`, or as `sheets`, a list for each file.
    """

    document: Document | None = None  # Of our own model file, which needs no matching up.
    variables: list[Variable] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # Keys of our own model file, such as the title.
    first_number: int | None = 0  # What the format counts from; None if it has no such rule.
    start: str | None = None
    is_matlab: bool = False
    sequences: list[Observations] = field(default_factory=list)
    words: list[Words] = field(default_factory=list)
    sheets: list[list[Worksheet]] = field(default_factory=list)

    @property
    def has_observations(self) -> bool:
        return bool(self.sequences or self.words or self.sheets)


class Format(NamedTuple):
    """`read` adds what a source holds to what was found, and marks the lines of its listing."""

    name: Message
    recognises: Callable[[Source], object]
    read: Callable[[Source, Found, Reading], None]
