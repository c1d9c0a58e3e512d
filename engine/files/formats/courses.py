"""The formats that courses set: UMDHMM's, KTH's and Rosalind's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...base import Message, Refusal, limits
from ...base.messages import part_name
from ...model import Sequence
from .. import bounds
from ..block import Block, labelled
from ..listing import HEADING, NOT_USED, OBSERVATIONS, Listing
from ..observation_text import read_names
from ..reading import Reading
from ..source import Format, Found, Source, Variable, Words
from ..tables.literals import with_plain_signs, without_comments

_UMDHMM_OPENING = re.compile(
    r"^\s*(?:[MN]\s*=\s*\d+\s+[MN]\s*=\s*\d+\s+(?:A|B|pi)\s*:(?!\s*[\[(])|T\s*=\s*\d+\s+[^\s=]+(?:[\s,]+[^\s=]|\s*\Z))",
    re.IGNORECASE | re.MULTILINE,
)
_UMDHMM_LABEL = re.compile(r"\b([MNT](?=\s*=)|(?:A|B|pi)(?=\s*:))\s*[=:]", re.IGNORECASE)
_KTH_SIZED = r"[ \t]+(\d{1,9})[ \t]+\d*\.?\d[^\n]*\n\s*"
_KTH_OPENING = re.compile(rf"\s*(\d{{1,9}}){_KTH_SIZED}\1{_KTH_SIZED}1[ \t]+\1[ \t]+\d*\.?\d")
_DASHES = re.compile(r"^[ \t]*-{4,}[ \t]*$", re.MULTILINE)
_ROSALIND_INPUT = re.compile(r"\A\s*?(?:sample )?(?:input|dataset):?[ \t]*$", re.MULTILINE | re.IGNORECASE)
_ROSALIND_OUTPUT = re.compile(r"^(?:sample )?output:?[ \t]*$", re.MULTILINE | re.IGNORECASE)
_COUNT = re.compile(r"\d{1,18}")


class _Piece(NamedTuple):
    """A stretch of the text, which begins on `line`."""

    text: str
    line: int

    @property
    def lines(self) -> range:
        first = self.line + self.text.count("\n", 0, len(self.text) - len(self.text.lstrip()))
        return range(first, first + self.text.strip().count("\n") + 1)

    @property
    def words(self) -> list[str]:
        """The values, which commas separate unless they are decimal marks, as in "0,5 0,5"."""
        has_decimal_commas = "." not in self.text and re.search(r"\b0,\d+\s+\d+,\d", self.text)
        return (self.text if has_decimal_commas else self.text.replace(",", " ")).split()


def _pieces(texts: list[str]) -> Iterator[_Piece]:
    line = 1
    for text in texts:
        yield _Piece(text, line)
        line += text.count("\n")


def _counted(part: str, words: list[str], count: int) -> list[str]:
    if len(words) != count:
        template = "{part} has {found} values, and the file announces {count}"
        raise Refusal(Message(template, part=part_name(part), found=len(words), count=count))
    return words


def _counted_table(part: str, words: list[str], rows: int, columns: int) -> Block:
    limits.DENSE_STATES.check(rows)
    limits.SYMBOLS.check(columns)
    if not _counted(part, words, rows * columns):
        raise Refusal(Message("{part} is empty", part=part_name(part)))
    return Block([words[at : at + columns] for at in range(0, len(words), columns)])


def _add_counted_sequence(piece: _Piece, found: Found, listing: Listing) -> None:
    """The piece holds the number of observations, and then the observations."""
    length, *rest = piece.text.replace(",", " ").split(maxsplit=1) or [""]
    if not _COUNT.fullmatch(length):
        raise Refusal(Message("line {line} must begin with the number of emissions", line=piece.line))
    limits.TICKS.check(int(length))
    _counted("the sequence", "".join(rest).split(), int(length))
    found.words.append(Words(piece.text.replace(",", " ").replace(length, "", 1), line=piece.line))
    listing.use(range(piece.line, piece.lines.stop), OBSERVATIONS)


def _plain(text: str) -> str:
    text = with_plain_signs(text)
    return without_comments(text) if "#" in text else text


def _is_umdhmm(source: Source) -> bool:
    """Whether the text opens as UMDHMM's files do. A title may stand above a model."""
    opening = (
        _UMDHMM_OPENING.search(_plain(source.text[:1000])) if source.suffix not in (".py", ".m") else None
    )
    return bool(opening and (opening.start() == 0 or ":" in opening[0]))


def _read_umdhmm(source: Source, found: Found, reading: Reading) -> None:
    """A .hmm has M=, N=, A:, B: and pi:, and a .seq has T=. States and symbols count from 1."""
    bounds.check_values(source.text.count(" "))
    listing, found.first_number = source.listing(reading), 1
    split = list(_pieces(_UMDHMM_LABEL.split(_plain(source.text))))
    labelled_pieces = [
        (label.text.lower(), piece) for label, piece in zip(split[1::2], split[2::2], strict=True)
    ]
    for piece in (piece for label, piece in labelled_pieces if label == "t"):
        _add_counted_sequence(piece, found, listing)
    if not (labels := sorted(label for label, _ in labelled_pieces if label != "t")):
        return
    pieces = dict(labelled_pieces)
    if labels != ["a", "b", "m", "n", "pi"] or not all(
        _COUNT.fullmatch(pieces[k].text.strip()) for k in "mn"
    ):
        raise Refusal(Message("a UMDHMM model has M=, N=, A:, B: and pi:, once each"))
    symbols, states = int(pieces["m"].text), int(pieces["n"].text)
    listing.use([*pieces["m"].lines, *pieces["n"].lines], HEADING)
    for label, part, shape in (
        ("a", "transition", (states, states)),
        ("b", "emission", (states, symbols)),
        ("pi", "initial", (1, states)),
    ):
        piece = pieces[label]
        table = _counted_table(part, piece.words, *shape)
        found.variables.append(Variable(part, table, listing, range(piece.line, piece.lines.stop), part))


def _is_kth(source: Source) -> bool:
    """Whether the text opens with A, B and π. Data may look alike, but its first line lacks N² numbers."""
    match = _KTH_OPENING.match(source.text)
    if not match or match[1] != match[2]:
        return False
    first = source.text.lstrip().partition("\n")[0]
    return "." in first or len(first.split()) == 2 + int(match[1]) ** 2


def _read_kth(source: Source, found: Found, reading: Reading) -> None:
    """A, B and pi come a line each, after their sizes. Then come the observations, after their count."""
    bounds.check_values(source.text.count(" "))
    listing, texts = source.listing(reading), source.text.split("\n")
    lines = [line for line, text in enumerate(texts, 1) if text.strip()]
    for part, line in zip(("transition", "emission", "initial"), lines, strict=False):
        rows, columns, *words = texts[line - 1].split()
        try:
            table = _counted_table(part, words, int(rows), int(columns))
        except Refusal as refusal:
            raise refusal.at(Message("line {line}", line=line)) from None
        found.variables.append(Variable(part, table, listing, [line], part))
    if lines[3:]:
        _add_counted_sequence(_Piece("\n".join(texts[lines[3] - 1 :]), lines[3]), found, listing)


def _is_rosalind(source: Source) -> bool:
    parts = _DASHES.split(source.text, maxsplit=3) if "----" in source.text else []
    return len(parts) > 2 and "\n" not in parts[1].strip()


def _read_rosalind(source: Source, found: Found, reading: Reading) -> None:
    """The parts of a BA10 problem lie between lines of dashes. Every state is equally likely at first."""
    bounds.check_values(len(source.text) // 2)
    listing, found.start = source.listing(reading), "uniform"
    text, *answer = _ROSALIND_OUTPUT.split(
        _ROSALIND_INPUT.sub(lambda top: "\n" * top[0].count("\n"), source.text), 1
    )
    pieces = list(_pieces(_DASHES.split(text, maxsplit=8)))
    listing.use([piece.line for piece in pieces[1:]], HEADING)
    if answer:
        listing.skip(
            _Piece(answer[0], 1 + text.count("\n")).lines, Message("the problem's answer"), answer[0]
        )
    if len(pieces) == 6 and pieces[0].text.strip().isdecimal():  # BA10I and BA10K begin with the iterations.
        listing.skip(pieces[0].lines, NOT_USED, count := pieces.pop(0).text.strip())
        reading.notes.append(Message("The problem asks for {count} iterations.", count=count))
    layouts = {
        "   TT": ("observations", "symbols", "states", "transition", "emission"),  # BA10C, D, I, J and K
        "  T": ("true_states", "states", "transition"),  # BA10A
        "    T": ("observations", "symbols", "true_states", "states", "emission"),  # BA10B
        "    ": ("observations", "symbols", "true_states", "states"),  # BA10H
    }
    are_tables = "".join("T" if len(p.lines) > 1 and p.text.rstrip()[-1].isdigit() else " " for p in pieces)
    given = dict(zip(layouts.get(" " + are_tables[1:], ()), pieces, strict=False))
    if not given or ("symbols" in given and len(given.get("true_states", _Piece("", 0)).words) > 1):
        raise Refusal(Message("of Rosalind's problems, BA10A to D and H to K can be read; this is none"))
    _add_rosalind_parts(given, found, listing, reading)


def _add_rosalind_parts(given: dict[str, _Piece], found: Found, listing: Listing, reading: Reading) -> None:
    names = {part: tuple(given[part].words) for part in ("states", "symbols") if part in given}
    states = names["states"]
    if not all(names.values()):
        raise Refusal(Message("the states or the alphabet are missing"))
    bounds.check_values(len(states) * sum(map(len, names.values())))
    found.variables.append(Variable("states", list(states), listing, given["states"].lines, "states"))
    for part, columns in zip(("transition", "emission"), names.values(), strict=False):
        if piece := given.get(part):
            top, *rows = (line.split() for line in piece.text.split("\n") if line.strip())
            table = labelled([["", *top], *rows], has_heading=True)
        else:
            table = Block([[f"1/{len(columns)}"] * len(columns)] * len(states), None, list(columns))
        found.variables.append(Variable(part, table, listing, piece.lines if piece else [], part))
    if "transition" not in given:
        reading.notes.append(Message("The tables that the problem does not give are uniform."))
    path = read_names(given["true_states"].text, states) if "true_states" in given else None
    seen = read_names(given["observations"].text, names["symbols"]) if "symbols" in names else None
    found.sequences.append(Sequence(seen or (None,) * len(path or ()), states=path))
    roles = {
        "observations": OBSERVATIONS,
        "symbols": part_name("symbols"),
        "true_states": Message("true states"),
    }
    for part in roles.keys() & given.keys():
        listing.use(given[part].lines, roles[part])


UMDHMM = Format(Message("UMDHMM (.hmm, .seq)"), _is_umdhmm, _read_umdhmm)
KTH = Format(Message("KTH DD2380 input"), _is_kth, _read_kth)
ROSALIND = Format(Message("Rosalind BA10"), _is_rosalind, _read_rosalind)
