"""Observations as running text, in which a line or a block of lines may be a sequence."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import chain

import numpy as np

from ...base import Message, limits
from ...base.typed_number import is_number
from ...model import Emission, Observation, Sequence
from ...model.sequence import write_observations
from .. import bounds
from ..delimited import split_lines
from ..listing import COMMENT, END, HEADING, OBSERVATIONS, Listing
from ..observation_text import is_missing, read_names, read_observations, split_words
from ..reading import Ambiguity, Reading, Split
from ..source import Words, Worksheet
from .headings import check_is_heading, heading_or_data, role_of
from .target import Target, infer_emission

_CAPTION = re.compile(r" *(\w{1,20}) *[:：]")
_BLANK_LINES = re.compile(r"(\n[^\S\n]*\n\s*)")
_ONE_LIST = re.compile(r"\s*[^\n\[]*\[[^\[\]]*\][\s);]*|\s*[^\n(]*\([^()]*\)[\s;]*")
_PUNCTUATION = re.compile(r"""[,，、;；\[\]"'‘“]+|'\w+""")
_BOUNDARY = "\ue000"  # No text has this private character, so it can stand between sequences.
_NUCLEOTIDES = frozenset("ACGTUN")
_UNKNOWN_BASES, _UNKNOWN_AMINO_ACIDS = "NRYSWKMBDHVX", "BJXZ"
_MOST_TITLES = 20
_LONGEST_WORD = 20
_SEPARATING_BYTES = np.isin(np.arange(256), list(b" \t\n,;"))
# Looking a million measurements up among the symbols takes long, and the first few tell as much.
_TRIED_FIRST = 2**14
_CHUNK = 2**22


def read_running_text(sheet: Worksheet, target: Target, reading: Reading) -> tuple[list[Sequence], Emission]:
    """Read a sheet as running text, and ask before joining lines that may each be a sequence."""
    text = sheet.text or "\n".join(write_observations(filter(None, row)) for row in sheet.rows())
    if sheet.text:
        sheet.listing.rows = partial(split_lines, text)
    if sheet.separator == "\t" and len(sheet.head) == 1:
        text = text.replace("\t", ",")  # So that an empty cell is missing.
    whole = _without_titles(_without_comments(text, sheet.listing, target), sheet.listing, target, reading)
    sheet.listing.use(range(whole.line, END), OBSERVATIONS)
    split = reading.corrections.split
    sequences, emission = read_words(_pieces(whole, split), target, reading)
    body = whole.text.strip()
    if split is None and "\n" in body and not _ONE_LIST.fullmatch(body):
        breaks = _BLANK_LINES.findall(body)
        lines, blocks = 1 + body.count("\n") - sum(each.count("\n") - 1 for each in breaks), len(breaks) + 1
        are_runs, are_blocks = len(sequences[0]) > lines, 1 < blocks < lines
        if are_runs or are_blocks:
            raise several_sequences(reading, by_lines=are_runs, by_blocks=are_blocks)
    reading.understand(split=split or ("none" if "\n" in body else None))
    return sequences, emission


def several_sequences(reading: Reading, *, by_lines: bool, by_blocks: bool) -> Ambiguity:
    """The question whether a file is one sequence."""
    lines = reading.option(Message("A sequence for each line"), split="lines")
    blocks = reading.option(Message("A sequence for each block between blank lines"), split="blank-lines")
    options = (
        [lines] * by_lines
        + [blocks] * by_blocks
        + [reading.option(Message("All one sequence"), split="none")]
    )
    return reading.ask(Message("the file may hold one sequence or several"), options)


def read_words(texts: list[Words], target: Target, reading: Reading) -> tuple[list[Sequence], Emission]:
    """A sequence for each text. They are read in one go, as a large alphabet is slow to prepare."""
    bounds.SEQUENCES.check(len(texts))
    for words in texts:
        _check_length(words.text, target)
    texts = _without_ambiguity_codes(texts, target, reading)
    emission = target.emission or infer_emission(_guess_words(texts), (), reading)
    target = target if target.emission else Target(emission)
    if target.symbols and texts and len(texts[0].text) > _TRIED_FIRST:
        gap = "\n" if any(" " in symbol for symbol in emission.symbols) else "\n "
        end = max(0, *(texts[0].text.rfind(each, 0, _TRIED_FIRST) for each in gap))
        read_words([texts[0]._replace(text=texts[0].text[:end])], target, reading)
    values = _observations(f"\n{_BOUNDARY}\n".join(words.text for words in texts), target)
    boundary = (_BOUNDARY,) if target.width > 1 else _BOUNDARY
    sequences, start = [], 0
    for number, words in enumerate(texts, 1):
        end = values.index(boundary, start) if number < len(texts) else len(values)
        sequences.append(Sequence(values[start:end], words.name))
        target.check(sequences[-1], partial(_line_of, words, target), reading)
        start = end + 1
    return sequences, emission


def are_runs_of_letters(words: list[str]) -> bool:
    """Whether words such as LLHL and HHHL are sequences: they hardly repeat, and share a few letters."""
    are_long = len(words) > 1 and all(len(word) > max(3, len(set(word))) and word.isalpha() for word in words)
    return are_long and len(set("".join(words))) <= 5 and 3 * len(set(words)) >= 2 * len(words)


def has_punctuation(target: Target) -> bool:
    """Whether commas or quotes are symbols, as they are to a tagger, and so part nothing."""
    return any(map(_PUNCTUATION.fullmatch, target.emission.symbols if target.emission else ()))


def _observations(text: str, target: Target) -> tuple[Observation, ...]:
    assert target.emission
    if target.symbols and has_punctuation(target):
        words = list("".join(text.split())) if target.symbols.single_letters else text.split()
        if 2 * sum(map(target.symbols.knows, words[:500])) >= len(words[:500]) or "," not in text:
            return tuple(target.symbols.meanings(words))
    if target.symbols and _BOUNDARY in text:
        return read_names(text, (*target.emission.symbols, _BOUNDARY))
    return read_observations(text, target.emission)


def _pieces(whole: Words, split: Split | None) -> list[Words]:
    if split not in ("lines", "blank-lines"):
        return [whole]
    pieces, line = [], whole.line
    for text in re.split("(\n)", whole.text) if split == "lines" else _BLANK_LINES.split(whole.text):
        if text.strip():
            pieces.append(Words(text, line=line))
        line += text.count("\n")
    return pieces


def _without_comments(text: str, listing: Listing, target: Target) -> str:
    """The text with the lines that begin with # made blank."""
    if "#" not in text or (target.symbols and any(name[0] == "#" for name in target.symbols.names)):
        return text
    lines = text.split("\n")
    for at, line in enumerate(lines):
        if line.lstrip().startswith("#") and not is_missing(line.split()[0]):
            listing.skip([at + 1], COMMENT, line)
            lines[at] = ""
    return "\n".join(lines)


def _without_titles(text: str, listing: Listing, target: Target, reading: Reading) -> Words:
    """The text from its first line that holds anything like an observation, less a caption such as "obs:"."""
    caption, symbols = _CAPTION.match(text), target.emission.symbols if target.emission else ()
    if caption and role_of(caption[1]) == "observation" and not any(":" in s or "：" in s for s in symbols):
        text = text[caption.end() :]
    lines, heading = text.split("\n", _MOST_TITLES), reading.corrections.heading
    if heading is None:
        start = next((at for at, line in enumerate(lines) if not _is_title(line[:2000], target)), 0)
        if (titles := [line.strip() for line in lines[:start] if line.strip()]) and symbols:
            if reading.corrections.unknown:
                raise heading_or_data(titles[-1:], reading)
            if start == 1 and len(lines[1].split()) == 1:
                check_is_heading(titles[0], symbols, reading)
    else:
        start = next((at + 1 for at, line in enumerate(lines[:-1]) if line.strip()), 0) if heading else 0
        listing.use([start] * heading, HEADING)
    reading.understand(heading=any(map(str.strip, lines[:start])))
    return Words("\n".join(lines[start:]) if start else text, line=1 + start)


def _is_title(line: str, target: Target) -> bool:
    words, symbols = [word.strip("\"'") for word in split_words(line)], target.symbols
    if not (symbols and target.emission):
        numbers = sum(bool(re.match(r"\W{0,2}\d", word)) or is_missing(word) for word in words)
        return not words or (target.emission is not None and 2 * numbers <= len(words))
    names = read_names(line, target.emission.symbols)
    known = sum(name is None or name in symbols.names for name in names)
    if symbols.single_letters:
        return not names or (2 * known < len(names) and len(names) > 1 and not is_number(words[0]))
    return not known and not any(map(symbols.resembles, words)) and not (words and is_number(words[0]))


def _line_of(words: Words, target: Target, tick: int) -> int:
    """The line that holds a tick. It is found by halving, which reads the text once more in all."""
    lines, first = words.text.split("\n"), words.line
    while half := len(lines) // 2:
        above = len(_observations("\n".join(lines[:half]), target))
        lines, first, tick = (
            (lines[:half], first, tick) if tick < above else (lines[half:], first + half, tick - above)
        )
    return first


def _without_ambiguity_codes(texts: list[Words], target: Target, reading: Reading) -> list[Words]:
    """In FASTA, N and IUPAC's other codes for an uncertain letter are missing, unless they are symbols."""
    if not any(words.are_letters for words in texts):
        return texts
    if target.emission:
        is_protein = len(target.emission.symbols) > len(_UNKNOWN_BASES) + 4
    else:  # Lower case marks a masked stretch, and is no other letter unless a model says so.
        texts = [words._replace(text=words.text.upper()) for words in texts]
        sample = "".join(texts[0].text[:10_000].split())
        is_protein = 4 * sum(letter in _NUCLEOTIDES for letter in sample) < 3 * len(sample)
    codes = _UNKNOWN_AMINO_ACIDS if is_protein else _UNKNOWN_BASES
    unknown = [code for code in codes + codes.lower() if not (target.symbols and target.symbols.knows(code))]
    present = [code for code in unknown if any(code in words.text for words in texts)]
    if not present:
        return texts
    count = sum(words.text.count(code) for words in texts for code in present)
    template = "Ambiguity codes were taken as missing observations: {count:,} ({codes})."
    reading.notes.append(Message(template, count=count, codes=", ".join(present)))
    table = str.maketrans(dict.fromkeys(present, "?"))
    return [words._replace(text=words.text.translate(table)) for words in texts]


def _guess_words(texts: list[Words]) -> Iterable[str]:
    """Split text for which there is no model: into words or, if it is long runs of letters, into letters."""
    words = [word.strip("\"'") for each in texts for word in split_words(each.text)]
    is_unspaced = len(words) <= len(texts) or sum(map(len, words)) > _LONGEST_WORD * len(words)
    has_decimals = any(re.search(r"\d\.\d", word) for word in words[:100])
    if (
        (texts and texts[0].are_letters)
        or are_runs_of_letters(words[:400])
        or (is_unspaced and not has_decimals)
    ):
        limits.TICKS.check(sum(map(len, words)))
        return chain.from_iterable(words)
    return words


def _check_length(text: str, target: Target) -> None:
    """Count the words of a very long text before making a string of each."""
    if len(text) <= limits.TICKS.most:
        return
    words, letters, after_a_gap = 0, 0, True
    for start in range(0, len(text), _CHUNK):
        chunk = text[start : start + _CHUNK]
        gaps = _SEPARATING_BYTES[np.frombuffer(chunk.encode(errors="replace"), np.uint8)]
        words += int(np.count_nonzero(np.append(after_a_gap, gaps[:-1]) > gaps))
        after_a_gap = bool(gaps[-1])
        letters += len(chunk) - int(np.count_nonzero(gaps)) - sum(map(chunk.count, "，、；\"'"))
        words += sum(map(chunk.count, "，、；"))
    if target.symbols and target.symbols.single_letters:
        limits.TICKS.check(letters)
    limits.TICKS.check(words // target.width)
    bounds.check_values(words)
