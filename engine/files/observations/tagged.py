"""Tagged text, in which each word has its true state: word/TAG, word_TAG, or a word and tag a line."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import groupby, islice
from typing import NamedTuple

from ...base import Message, Refusal, limits
from ...base.typed_number import is_amount
from ...model import Emission, Sequence
from ..delimited import COMMENT_LINE, split_lines
from ..listing import END, NOT_USED, shortened
from ..observation_text import Vocabulary
from ..reading import Reading
from ..source import Worksheet
from .dates import is_date
from .headings import role_of
from .layout import counts_rows
from .target import MOST_NUMBERED_SYMBOLS, Target, infer_symbols, share_of
from .words import several_sequences

_TAG = re.compile(r"(?:[^\W\d_]|-)[\w$+*|:-]{0,19}|[^\w\s]{1,3}")
_HAS_A_SEPARATOR = re.compile(r"[^\W\d][,;，；]|[,;，；][^\W\d]")
# What corpora put among their tokens: the brackets of phrases, rules, and CoNLL's own lines.
_MARKUP = re.compile(r"[\[\]]|=+|-DOCSTART-")
_SENTENCE_MARK = re.compile(r"^ *<s>(?:/<s>)? +| +(</s>|<e>)(?:/\1)? *$", re.IGNORECASE | re.MULTILINE)
_MULTIWORD = re.compile(r"\d+[-.]\d+")
_ROLE = Message("words and their tags")
_LINES_LOOKED_AT = 300
_MOST = 0.8

Pair = tuple[str, str]


class _Form(NamedTuple):
    """`pairs` gives a line's words and tags: none for markup, or None if the line has another form."""

    rows: Callable[[], Iterator[list[str]]]
    pairs: Callable[[list[str]], list[Pair] | None]


def read_tagged(sheet: Worksheet, target: Target, reading: Reading) -> tuple[list[Sequence], Emission] | None:
    """A sequence for each sentence, or None if the sheet is no tagged text."""
    wanted = reading.corrections
    is_overruled = wanted.tagged is False or wanted.all_cells or wanted.observation_columns or wanted.heading
    if not sheet.text or is_overruled or target.features or wanted.read_as not in (None, "symbols"):
        return None
    top = COMMENT_LINE.sub("", sheet.text[:30_000])
    if not (form := _inline(top, sheet.text, target, reading) or _word_a_line(top, sheet, target, reading)):
        return None
    words, tags, lines, blocks = _tokens(form, sheet)
    reading.understand(tagged=True, read_as="symbols")
    emission = target.emission or infer_symbols(Counter(words), reading, set(words))
    target = Target(emission, target.states or tuple(set(tags)))
    assert target.symbols
    seen, path = target.symbols.meanings(words), target.true_states(tags, lines.__getitem__)
    target.check(Sequence(tuple(seen)), lines.__getitem__, reading)
    count_of_lines, count_of_blocks = len(set(lines)), len(set(blocks))
    are_runs, are_blocks = len(words) > count_of_lines, 1 < count_of_blocks < count_of_lines
    is_double_spaced = 1 < count_of_blocks == len(words)
    if wanted.split is None and ((are_runs and are_blocks) or is_double_spaced):
        raise several_sequences(reading, by_lines=are_runs, by_blocks=True)
    split = wanted.split or ("lines" if are_runs else "blank-lines" if are_blocks else "none")
    reading.understand(split=split)
    sequences, start = [], 0
    for _, run in groupby({"lines": lines, "blank-lines": blocks}.get(split, [0] * len(words))):
        end = start + len(list(run))
        sequences.append(Sequence(tuple(seen[start:end]), states=path[start:end]))
        start = end
    return sequences, emission


def _tokens(form: _Form, sheet: Worksheet) -> tuple[list[str], list[str], list[int], list[int]]:
    """The word, tag, line and block of each token. Titles and comments are left unmarked."""
    pairs: list[Pair] = []
    lines: list[int] = []
    blocks: list[int] = []
    used, block, listing = [], 0, sheet.listing
    listing.rows = partial(split_lines, sheet.text or "")
    for line, cells in enumerate(form.rows(), 1):
        if not any(cells):
            block += 1
        elif own := form.pairs(cells):
            pairs += own
            lines += [line] * len(own)
            blocks += [block] * len(own)
            limits.TICKS.check(len(pairs))
        elif own is not None:
            listing.skip([line], NOT_USED, " ".join(cells))
        elif pairs and not cells[0].startswith("#"):
            template = 'line {line}: "{text}" does not give each word a tag, as the lines above it do'
            raise Refusal(Message(template, line=line, text=shortened(" ".join(cells))))
        else:
            continue
        used.append(line)
    listing.use(used, _ROLE)
    listing.use(range(line + 1, END), None)
    return [word for word, _ in pairs], [tag for _, tag in pairs], lines, blocks


def _inline(top: str, text: str, target: Target, reading: Reading) -> _Form | None:
    """The form of word/TAG or word_TAG, if most tokens have it."""
    tokens = [token for token in _SENTENCE_MARK.sub("", top).split()[:2000] if not _MARKUP.fullmatch(token)]
    for mark in "/_":
        pairs = [pair for token in tokens if (pair := _split_token(token, mark))]
        plain = [word for word, _ in pairs if mark not in word and not _HAS_A_SEPARATOR.search(word)]
        if len(plain) < max(2, _MOST * len(tokens) - 5, len(tokens) / 2):
            continue
        tags = [tag for _, tag in pairs]
        if target.symbols and (share_of(tokens, target.symbols.knows) > 0.5 or not _are_states(tags, target)):
            continue
        if mark == "_" and not (target.symbols or reading.corrections.tagged or _look_like_tags(pairs)):
            raise reading.ask(
                Message('"{token}" may be a word and its tag, or one symbol', token=mark.join(pairs[0])),
                [
                    reading.option(Message("A word and its tag"), tagged=True),
                    reading.option(Message("One symbol"), tagged=False),
                ],
            )
        return _Form(
            lambda: (
                line.split() for [line] in split_lines(_SENTENCE_MARK.sub("", text) if "<" in top else text)
            ),
            partial(_split_tokens, cache(partial(_split_token, mark=mark))),
        )
    return None


def _split_tokens(split: Callable[[str], Pair | None], tokens: list[str]) -> list[Pair] | None:
    pairs = list(filter(None, map(split, tokens)))
    is_whole = len(pairs) == len(tokens) or all(split(token) or _MARKUP.fullmatch(token) for token in tokens)
    return pairs if is_whole else None


def _split_token(token: str, mark: str) -> Pair | None:
    """Split word/TAG, dropping the People's Daily corpus's phrase brackets, as in [中央/n 电台/n]nt."""
    word, _, tag = token.rpartition(mark)
    word, tag = word[:-1].lstrip("[") + word[-1:], tag[:1] + tag[1:].partition("]")[0]
    return (word, tag) if word and _TAG.fullmatch(tag) else None


def _word_a_line(top: str, sheet: Worksheet, target: Target, reading: Reading) -> _Form | None:
    """The form of a word and its tag on each line, perhaps after a number and among other columns."""
    wanted, is_csv = reading.corrections, sheet.separator in (",", ";") and not sheet.loose

    def rows() -> Iterator[list[str]]:
        if is_csv:
            return ([cell.strip() for cell in row] for row in sheet.rows())
        return (
            line.strip().split("\t" if "\t" in line.strip() else None)
            for [line] in split_lines(sheet.text or "")
        )

    head = [row for row in islice(rows(), _LINES_LOOKED_AT) if any(row) and row[0][:1] != "#"]
    has_a_heading = any(
        "state" in (roles := [*map(role_of, row)])[1:] and (any(roles[:1]) or row is head[0])
        for row in head[:8]
    )
    if len(head) < 2 or has_a_heading or wanted.sequence_column or wanted.label_column:
        return None
    [(width, count)] = Counter(map(len, head)).most_common(1)
    has_blocks = bool(re.search(r"\S\n\S.*\n\s*\n\S", top))
    if width < 2 or count < _MOST * len(head) or (width > 2 and not has_blocks):
        return None
    columns = [list(column) for column in zip(*(row for row in head if len(row) == width), strict=True)]
    word = int(width > 2 and share_of(columns[0], lambda cell: cell[:1].isdecimal()) == 1)
    if not _could_be_words(columns[word], target, reading):
        return None
    fitting = [
        at
        for at in range(word + 1, width)
        if _could_be_tags(columns[at], columns[word], has_blocks, target, reading)
    ]
    if wanted.state_column is not None:
        fitting = [at for at in range(word + 1, width) if str(at + 1) == wanted.state_column]
    if len(fitting) > 1:
        labels = {at: Message("{names}", names=" ".join(columns[at][:4])) for at in fitting}
        options = (reading.option(label, state_column=str(at + 1)) for at, label in labels.items())
        raise reading.ask(Message("the tags could be in more than one column"), options)
    if not fitting:
        return None
    tags = set(columns[fitting[0]])
    if others := [str(at + 1) for at in range(word + 1, width) if at != fitting[0]]:
        reading.notes.append(Message("Skipped (columns): {names}.", names=", ".join(others)))

    def pairs(cells: list[str]) -> list[Pair] | None:
        if (_MARKUP.fullmatch(cells[0]) and len(cells[0]) > 1) or (word and _MULTIWORD.fullmatch(cells[0])):
            return []
        if (
            len(cells) != width
            or not cells[fitting[0]]
            or (cells[0][:1] == "#" and cells[fitting[0]] not in (*tags, "#"))
        ):
            return None
        return [(cells[word], cells[fitting[0]])]

    return _Form(rows, pairs)


def _could_be_words(words: list[str], target: Target, reading: Reading) -> bool:
    """Whether a column could hold words. Dates and numbers cannot, unless they are a few codes."""
    if share_of(words, _HAS_A_SEPARATOR.search) > 0.2 or counts_rows(words) or not all(words):
        return False
    if target.symbols:
        return any(map(target.symbols.knows, words))
    are_codes = all(map(str.isdecimal, words)) and len(set(words)) <= MOST_NUMBERED_SYMBOLS
    return share_of(words, lambda word: is_amount(word) or is_date(word)) < 0.5 or (
        are_codes and bool(reading.corrections.tagged)
    )


def _could_be_tags(
    tags: list[str], words: list[str], has_blocks: bool, target: Target, reading: Reading
) -> bool:
    """Whether a column could hold tags. If its first cell is unlike the rest, it is an ordinary table."""
    if target.symbols:
        return (
            _are_states(tags, target)
            and _are_states(tags[:1], target)
            and share_of(tags, target.symbols.knows) < _MOST
        )
    is_like_the_rest = tags[0] in tags[1:] or tags[0].isupper() or len(tags[0]) <= 2
    are_other_names = share_of(tags, _TAG.fullmatch) > _MOST and share_of(tags, set(words).__contains__) < 0.5
    is_announced = (
        has_blocks or reading.corrections.tagged or _look_like_tags(list(zip(words, tags, strict=True)))
    )
    return (
        bool(is_like_the_rest and are_other_names and is_announced)
        and 1 < len(set(tags)) <= max(len(set(words)), 5)
        and "_" not in tags[:1]
    )


def _look_like_tags(pairs: list[Pair]) -> bool:
    """Whether most tags are in capitals beside words that are not, or are in another script."""
    unlike = [
        (tag.isupper() and not word.isupper()) or (tag.isascii() and not word.isascii())
        for word, tag in pairs
        if tag[:1].isalpha()
    ]
    return 2 * sum(unlike) > len(unlike)


def _are_states(tags: list[str], target: Target) -> bool:
    return share_of(tags, Vocabulary(target.states).knows) >= _MOST
