"""Observations as a line of text, the way they are typed and shown."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache
from itertools import chain
from typing import Any

from ..base.names import as_name
from ..base.typed_number import (
    is_doubtful,
    is_number,
    read_cell,
    read_cells,
    read_plain_decimals,
    shown_decimal_mark,
)
from ..model import Emission, Observation
from ..model.sequence import BARE_WORD, MISSING

_MISSING_WORDS = frozenset({"", MISSING, "na", "n/a", "#n/a", "nan", "np.nan", "null", "none"})
# How statistical offices mark a gap among numbers. A single hyphen is left out: in accounts it means 0.
_GAPS = frozenset({".", "..", "--", "—", "——"})

_QUOTED = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[‘“][^’”\n]*[’”]"""
_WORD = re.compile(rf"""{_QUOTED}|{BARE_WORD}|["']""")
_PUNCTUATION = ",，、;；[]\"'‘“"
_EMPTY_CELL = re.compile(r"([,，;；])[ \t]*(?=[,，;；]+[ \t]*[^\s,，;；])")
_WRAPPER = re.compile(r"\s*(?:\w+\s*=\s*)?(?:(?:[\w.]*array)?\((?=\s*['\"\[])|(?=\[))")
_TUPLE = re.compile(r"\s*(?:\w+\s*=\s*)?[(（{]([^()（）{}\[]*)[)）}]\s*")
_GROUP = re.compile(r"[(\[（]([^()\[\]（）]*)[)\]）]|([^()\[\]（）\n;；]+)")
_NUMBER_SEPARATORS = str.maketrans(dict.fromkeys("，、;；()[]（）\"'", " "))
_MOST_COMPARED = 2_000
_USUAL_GAPS = ("", MISSING, "NA", "NaN", "nan")


class Vocabulary:
    """Tells which name a word means. Letter case matters only between names that differ by it."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = set(names)
        self.single_letters = bool(names) and all(len(name) == 1 for name in names)
        counts = Counter(map(_folded, names))
        self._by_folded = {folded: name for name in names if counts[folded := _folded(name)] == 1}

    def meaning(self, word: str) -> str | None:
        """The name, None for a missing value, or else the word itself."""
        if word in self.names:
            return word
        folded = _folded(word)
        if folded in self._by_folded:
            return self._by_folded[folded]
        if folded in _MISSING_WORDS:
            return None
        number = read_cell(word)
        return (
            as_name(number) if as_name(number) in self.names else unicodedata.normalize("NFC", word.strip())
        )

    def knows(self, word: str) -> bool:
        return self.meaning(word) in self.names

    def resembles(self, word: str) -> bool:
        """Whether a word is one of the names, or is likelier to be a misspelt one than a title."""
        if self.knows(word) or (self.single_letters and len(word) == 1):
            return True
        names = self._by_folded if len(self.names) <= _MOST_COMPARED else ()
        return bool(get_close_matches(_folded(word[:100]), names, n=1, cutoff=0.72))

    def meanings(self, words: Sequence[str]) -> list[str | None]:
        read = {word: self.meaning(word) for word in set(words)}
        return list(map(read.__getitem__, words))


def is_missing(word: str) -> bool:
    return not word[-1:].isdigit() and _folded(word) in _MISSING_WORDS


def is_gap(cell: str) -> bool:
    """Whether a number is missing."""
    return cell.strip() in _GAPS or is_missing(cell)


def read_observations(text: str, emission: Emission) -> tuple[Observation, ...]:
    """Read typed observations. A word that `emission` lacks is kept, so that the document can point at it."""
    width = len(emission.features)
    if not width:
        return read_names(text, emission.symbols)
    text = _unwrapped(text)
    if width == 1:
        mark = _decimal_mark(text, emission.is_density)
        words = _number_words(text, keeps_commas=mark is not None)
        if mark == "either":  # Left as typed, 1,234 is refused.
            return tuple(word if is_doubtful(word) else read_numbers([word], ".")[0] for word in words)
        return tuple(read_numbers(words, mark))
    groups = _GROUP.findall(text)
    return tuple(chain.from_iterable(_rows(inside, outside, width) for inside, outside in groups))


def read_names(text: str, names: tuple[str, ...]) -> tuple[str | None, ...]:
    """Read a list of names. One-letter names need no separator, and a name with a space needs no quotes."""
    vocabulary = Vocabulary(names)

    @cache
    def of_letter(letter: str) -> str | None:
        return None if letter == MISSING else vocabulary.meaning(letter)

    def meanings(word: str) -> list[str | None]:
        if len(word) > 1 and word[0] + word[-1] in ('""', "''", "‘’", "“”"):
            word = _unquoted(word)
            if word in vocabulary.names:
                return [word]
        if word == MISSING:
            return [None]
        meaning = vocabulary.meaning(word)
        spells_missing = meaning is None and word != "NA" and not set(word) <= vocabulary.names
        is_run = len(word) > 1 and meaning not in vocabulary.names and not spells_missing
        if not (vocabulary.single_letters and is_run):
            return [meaning]
        return list(map(of_letter, word))

    words = _phrases(text, vocabulary) if any(" " in name for name in names) else split_words(text)
    read = {word: meanings(word) for word in set(words)}
    if all(len(names) == 1 for names in read.values()):
        return tuple(map({word: name for word, [name] in read.items()}.__getitem__, words))
    return tuple(chain.from_iterable(map(read.__getitem__, words)))


def read_numbers(cells: list[str], decimal_mark: str | None) -> list[float | str | None]:
    """Read cells as numbers. A gap is None, and whatever else is no number stays text."""
    for gaps in ((), _USUAL_GAPS):  # Looking for gaps takes time, and most data has none.
        if values := read_plain_decimals(cells, decimal_mark, gaps):
            return values
    return [
        None if isinstance(each, str) and is_gap(each) else each for each in read_cells(cells, decimal_mark)
    ]


def as_observation(row: Sequence[float | str | None]) -> Observation:
    return None if row.count(None) == len(row) else tuple(row)


def as_single_values(values: Any) -> Any:
    """Unwrap hmmlearn's [[0], [1], [1]]. Any other list becomes text, for the check to point at."""
    if set(map(type, values)).isdisjoint({list, tuple, dict}):
        return values
    cells = (each[0] if isinstance(each, list) and len(each) == 1 else each for each in values)
    return tuple(str(each) if isinstance(each, list | tuple | dict) else each for each in cells)


def split_words(text: str) -> list[str]:
    if not any(mark in text for mark in _PUNCTUATION):
        return text.split()
    text = listed[1] if (listed := _TUPLE.fullmatch(text)) else _unwrapped(text)
    if '"' not in text:  # A quoted name may hold two commas of its own.
        text = _EMPTY_CELL.sub(rf"\1{MISSING}", text)
    return _WORD.findall(text)


def _phrases(text: str, vocabulary: Vocabulary) -> list[str]:
    """Split text into words, but keep together the words that make up one name."""
    if (listed := _TUPLE.fullmatch(text)) and not vocabulary.knows(text.strip()):
        text = listed[1]
    pieces = [piece.strip() for piece in re.split(r"[\n\t,，、;；]", text) if piece.strip()]
    if len(pieces) > 1 and all(piece == MISSING or vocabulary.knows(piece) for piece in set(pieces)):
        return pieces if not _EMPTY_CELL.search(text) else _phrases(_EMPTY_CELL.sub(r"\1?", text), vocabulary)
    spaced = (
        name for name in vocabulary.names if " " in name and not all(map(vocabulary.knows, name.split()))
    )
    phrases = "|".join(map(re.escape, sorted(spaced, key=len, reverse=True)))
    if not phrases:
        return split_words(text)
    pattern = rf"{_QUOTED}|(?:{phrases})(?![^\s,，、;；\]])|{_WORD.pattern}"
    return re.findall(pattern, _unwrapped(text), re.IGNORECASE)


def _unwrapped(text: str) -> str:
    """The text without the `obs = np.array(…)` around a pasted list."""
    if not (wrapper := _WRAPPER.match(text)):
        return text
    inner = text[wrapper.end() :]
    return inner.rstrip().removesuffix(")") if wrapper[0].endswith("(") else inner


def _decimal_mark(text: str, has_decimals: bool) -> str | None:
    """The decimal mark, or None if commas separate numbers, as in "1,5,2" but not in "1,5 2,25"."""
    words = text[:10_000].replace(";", " ").split()[:500]
    if "," not in text or len(words) < 2 or not all(is_number(word) for word in words if "," in word):
        return None
    if re.search(r"(?<!\d),|,(?!\d)", text) or not re.search(r"\d[ \t;]+[-\d]", text[:10_000]):
        return None
    if not has_decimals:
        return "." if shown_decimal_mark(words) != "," else None
    return shown_decimal_mark(words) or "either"


def _number_words(text: str, *, keeps_commas: bool) -> list[str]:
    if any(mark in text for mark in ",，;；"):
        text = _EMPTY_CELL.sub(rf"\1{MISSING}", text)
    return (text if keeps_commas else text.replace(",", " ")).translate(_NUMBER_SEPARATORS).split()


def _rows(bracketed: str, bare: str, width: int) -> list[Observation]:
    """Brackets hold one observation. Other numbers are taken `width` at a time, and a lone ? is a tick."""
    words = _number_words(bracketed or bare, keeps_commas=False)
    values = [None if is_missing(word) else read_cell(word) for word in words]
    if bracketed:
        return [as_observation(values)]
    if not any(value is not None for value in values):
        return [None] * len(values)
    return [as_observation(values[start : start + width]) for start in range(0, len(values), width)]


def _folded(word: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split())


def _unquoted(word: str) -> str:
    try:
        return str(json.loads(word))
    except ValueError:
        return word[1:-1]
