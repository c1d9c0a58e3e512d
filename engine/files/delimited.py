"""Splits text into rows of cells, whichever separator it was saved or typed with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

COMMENT_LINE = re.compile(r"^#[^\S\t\n].*\n?", re.MULTILINE)

# Rarest in ordinary text first: where semicolons separate, commas are decimal marks.
_SEPARATORS = ("\t", ";", "；", "|", ",", "，")
_LINES_SAMPLED = 200
_PAGE = 2**16
_NOT_KEPT_AS_TEXT = re.compile(r"'*(?:[=+\-@\t\r]|\d+/\d+\Z)")
_MAY_NEED_A_GUARD = re.compile(r"\n(?:['=+\-@\t\r]|\d+/\d+\n)")
_GUARD = re.compile(r"'(?:[=+\-@\t]|\d+/)")
_QUOTED_OR_BRACKETED = re.compile(r'"[^"]*"|\([^()]*\)')
_DECLARED = re.compile(r'"?sep=([^\w"\n])"?[^\w\n]*\n', re.IGNORECASE)
_LONE_QUOTE = re.compile(r'"(?<=\n")\t')
_RULE = re.compile(r"[\s|:+-]+")
_BAR = re.compile(r"(?<!\\)\|(?![^()|]*\))")
_SPACED_CELL = re.compile(r'"([^"]*)"|((?:\([^()]*\)|\S)+)')
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])0,(?:[2-9]|\d\d)")
_SEPARATING_COMMA = re.compile(r"(?<!\d),|,(?!\d)|,\d+[,.]|\.\d+,")

csv.field_size_limit(2**28)


def with_plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def without_fences(text: str) -> str:
    """The text with Markdown's ``` lines made blank."""
    return re.sub(r"(?m)^```\w*[ \t]*$", "", text) if "```" in text else text


def with_one_comma(text: str) -> str:
    """The text with its full-width commas made plain, if it was typed with both kinds between its cells."""
    if "，" not in text or "," not in text or '"' in text:
        return text
    lines = _sample(text)

    def regularity(*commas: str) -> int:
        return max(
            Counter(sum(map(line.count, commas)) or -at for at, line in enumerate(lines, 1)).values(),
            default=0,
        )

    return text.replace("，", ",") if regularity(",", "，") > max(regularity(","), regularity("，")) else text


def find_separator(text: str) -> str | None:
    """The character that parts the cells, or None if only spaces could."""
    if declared := _DECLARED.match(text):
        return declared[1]
    lines = _sample(text)
    counts = {mark: sum(mark in line for line in lines) for mark in _SEPARATORS}
    if max(counts[","], counts[";"]) > 2 * sum("\t" in line.strip() for line in lines):
        counts["\t"] = 0  # Tabs only indent or end the lines.
    if _has_decimal_commas("".join(lines)):
        counts[","] = 0
    if counts["|"] < max(counts.values()):
        counts["|"] = 0
    enough = max(0.6 * max(counts.values()), 0.3 * len(lines), 1)
    return next((mark for mark, count in counts.items() if count >= enough), None)


def split_rows(text: str, separator: str | None) -> Iterator[list[str]]:
    """Split text at a separator, or at spaces if it is None. A blank line gives a row too, to keep count."""
    if declared := _DECLARED.match(text):
        text = text[declared.end() - 1 :]
    lines = chain.from_iterable(map(io.StringIO, _pages(text)))
    if separator is None:
        return map(_spaced_cells, lines)
    if separator == "|" and '"' not in text:
        return map(_barred_cells, lines)
    if separator == "\t" and text[:1] != '"' and _LONE_QUOTE.search(text):  # A corpus quotes nothing.
        return csv.reader(lines, delimiter=separator, quoting=csv.QUOTE_NONE)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return (list(map(unguarded, row)) for row in rows) if _GUARD.search(text) else rows


def split_lines(text: str) -> Iterator[list[str]]:
    """A row of one cell for each line."""
    return ([line.rstrip("\n")] for line in chain.from_iterable(map(io.StringIO, _pages(text))))


def guarded(text: str) -> str:
    """Put an apostrophe before text such as =1+1 or 1/3, which a spreadsheet would run or make a date of."""
    return f"'{text}" if _NOT_KEPT_AS_TEXT.match(text) else text


def are_plain(texts: Iterable[str]) -> bool:
    """A quick test that none of many texts needs an apostrophe or holds a double quote."""
    joined = "\n" + "\n".join(texts) + "\n"
    return '"' not in joined and not _MAY_NEED_A_GUARD.search(joined)


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NOT_KEPT_AS_TEXT.match(cell) else cell


def _sample(text: str) -> list[str]:
    """The first lines that are no comments, with whatever is in quotes or brackets hidden."""
    filled = (line for line in io.StringIO(text[:1_000_000]) if line.strip() and not COMMENT_LINE.match(line))
    return [_QUOTED_OR_BRACKETED.sub("q", line) for line in islice(filled, _LINES_SAMPLED)]


def _pages(text: str) -> Iterator[str]:
    """Whole lines, a few thousand at a time, so that looking at the top of a long text costs nothing."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _PAGE) + 1 or len(text)
        yield text[start:end]
        start = end


def _has_decimal_commas(text: str) -> bool:
    """Whether 0,25 is one number here, as it is among probabilities or numbers separated by spaces."""
    is_plausible = re.search(r"\d[ \t]+-?\d", text) or not re.search(r"[2-9],|\d\d,", text)
    return bool(is_plausible and _DECIMAL_COMMA.search(text)) and not _SEPARATING_COMMA.search(text)


def _spaced_cells(line: str) -> list[str]:
    if "--" in line and _RULE.fullmatch(line):
        return []
    if '"' not in line and "(" not in line:
        return line.split()
    return [quoted or bare for quoted, bare in _SPACED_CELL.findall(line)]


def _barred_cells(line: str) -> list[str]:
    """Split a row of a Markdown table. The bar in P(x|y) is not a separator."""
    if "--" in line and _RULE.fullmatch(line):
        return []
    cells = _BAR.split(line.strip())
    inner = cells[1:-1] if len(cells) > 2 and cells[0] == cells[-1] == "" else cells
    return [re.sub(r"^(\*\*|`|\$)(.+)\1$", r"\2", cell.strip()).replace(r"\|", "|") for cell in inner]
