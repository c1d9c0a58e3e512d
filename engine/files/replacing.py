"""Whether a file that is in the way holds anything that writing it again would lose.

The test is to read it, write it back in memory and compare, so it does not depend on what a reader skips.
"""

import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from ..base import Message, Refusal
from ..model import Document
from . import bounds, disk
from .importing import read_file
from .reading import Reading

Writer = Callable[[Document], bytes | str]
# How such a file begins, or a test of the whole of it.
EarlierOutput = re.Pattern[bytes] | Callable[[bytes], object]

# Enough to tell our own file by, however large it is.
_START = 2**20
_MODEL_FILE = re.compile(rb'\s*\{\s*"hmmlab"\s*:\s*1\s*,')
_WORD = re.compile(r"""[^\s,;"'\ufeff]+""")
# The parts of a workbook that have nothing but its cells, or what Excel works out from them.
_PLAIN_PART = re.compile(r"(?!xl/)|xl/(?:worksheets/[^/]*|sharedStrings\.xml|calcChain\.xml)$|.*/$")


def check_model(path: Path, suffix: str, write: Writer) -> None:
    """Refuse unless `path` is missing, empty, or holds only a document that `write` would write back."""
    start = disk.read_start(path, _START)
    if not start.strip() or (suffix == ".json" and _MODEL_FILE.match(start)):
        return
    try:
        document = read_file(reading := Reading(path), needs_model=True)
        if reading.is_own and suffix == ".json":  # A key that we do not know has been refused.
            return
        lost = _first_lost(disk.read_bytes(path), write, document, suffix)
    except Refusal:
        raise _holds_other_things() from None
    if lost is not None:
        template = 'writing over it would lose some of what it holds, such as "{lost}"; choose another name'
        raise Refusal(Message(template, lost=lost[:60]))


def check_form(path: Path, form: EarlierOutput) -> None:
    """Refuse unless `path` is missing, empty, or has that `form`. This is for outputs that we cannot read."""
    held = disk.read_start(path, _START if isinstance(form, re.Pattern) else -1)
    if held.strip() and not (form.match if isinstance(form, re.Pattern) else form)(held):
        raise _holds_other_things()


def _holds_other_things() -> Refusal:
    return Refusal(Message("it holds something else, and is not written over; choose another name"))


def _first_lost(held: bytes, write: Writer, document: Document, suffix: str) -> str | None:
    written = write(document)
    written = written.encode() if isinstance(written, str) else written
    if written == held:
        return None
    contents = {".xlsx": _workbook_contents, ".npz": _array_contents}.get(suffix, _text_contents)
    with bounds.damage_refused():
        left = Counter(map(_plain, contents(written)))
        for item in contents(held):
            if not left[key := _plain(item)]:
                return item.partition("\0")[0]
            left[key] -= 1
    return None


def _plain(word: str) -> str:
    """A word as it is compared: 0.50 is 0.5, −0 is 0, and letter case does not count."""
    try:
        return repr(float(word) + 0.0)
    except ValueError:
        return word.casefold()


def _text_contents(data: bytes) -> Iterator[str]:
    return (found[0] for found in _WORD.finditer(data.decode(errors="replace")))


def _array_contents(data: bytes) -> Iterator[str]:
    archive = bounds.open_archive(data)
    return (f"{name}\0{disk.stamp_of(archive.read(name))}" for name in archive.namelist())


def _workbook_contents(data: bytes) -> Iterator[str]:
    """Every sheet's words and formulas, its marked cells, and parts such as charts and comments."""
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        for page in load_workbook(io.BytesIO(data), read_only=True, keep_links=False).worksheets:
            page.reset_dimensions()
            for cell in (cell for row in page.iter_rows() for cell in row if cell.value is not None):
                yield from _WORD.findall(str(cell.value))
                if cell.has_style and (cell.fill.fill_type or cell.font.b or cell.font.i):
                    yield f"{page.title}!{cell.coordinate}"
    yield from (name for name in bounds.open_archive(data).namelist() if not _PLAIN_PART.match(name))
