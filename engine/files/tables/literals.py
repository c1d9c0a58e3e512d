"""Lists, matrices and dictionaries as MATLAB, textbooks and NumPy's printouts spell them.

They need not be valid Python: cells may be parted by spaces and rows by semicolons or lines.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...base import Message, Refusal

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_SPACES = dict.fromkeys(map(ord, "\xa0\u2002\u2003\u2007\u2009\u202f\u3000"), " ")
_SIGNS = _FULL_WIDTH | _SPACES | str.maketrans("、−‘’“”【】ᵀ", ",-''\"\"[]T", "\u200b\ufeff")
_START = re.compile(r"\s*(?:[^\n=\[{]*=)?\s*(?:[\w.]*(?:array|matrix|mat|tensor)\s*\(\s*)?(?=[\[{(])")
_COMMENT = re.compile(
    r'(?s:""".*?"""|\'\'\'.*?\'\'\'|^[ \t]*%\{[ \t]*$.*?^[ \t]*%\})'
    r"""|("[^"\n]*"|(?<![\])}.])'[^'\n]*')|#.*|(?<![\d.])%.*|^[ \t]*(?://|import |from ).*""",
    re.MULTILINE,
)
_CONTINUATION = re.compile(r"(?:\.\.\.|\\)[ \t]*\n")
_FRACTION = re.compile(r"\b(?:\w+\.)?(?:Fraction|Rational|F)\(\s*(\d+)\s*,\s*(\d+)\s*\)")
_SCALAR = re.compile(r"\b(?:np|numpy)\.(?:float|int)\d*\(([^()]*)\)")
_OPERATOR = re.compile(r"(?<=[\w.])(?:[ \t]*([/*])[ \t]*|[ \t]+([-+])[ \t]+)(?=[\w.])")
_TOKEN = re.compile(r""""[^"\n]*"|'[^'\n]*'|[\[\](){};:\n]|(?:\w\([^()\[\]]*\)|[^\s,\[\](){};:])+""")
_AFTER = re.compile(
    r"(?:\s*,\s*dtype\s*=\s*[\w.'\"]+)?(?:\s*\))*([.^]?T\b|\.?')?(?:[ \t]*\.?/\s*([\d.]+))?[ \t;]*"
)
_DEEPEST = 8


@dataclass
class _Group:
    """What one pair of brackets holds. `lines` are parted by semicolons, or by newlines as in MATLAB."""

    lines: list[list[Any]] = field(default_factory=lambda: [[]])
    keys: list[str] = field(default_factory=list)

    def value(self, is_outermost: bool) -> Any:
        lines = [line for line in self.lines if line]
        items = [item for line in lines for item in line]
        if self.keys and len(self.keys) == len(items):
            return dict(zip(self.keys, items, strict=True))
        has_rows = (
            is_outermost and len(lines) > 1 and not any(isinstance(item, list | dict) for item in items)
        )
        return lines if has_rows else items


def parse_literal(
    text: str, read_word: Callable[[str], Any] = str, *, holds_words: bool = False
) -> tuple[Any, str] | None:
    """The literal that `text` begins with, as lists and dictionaries, and the text after it.

    `read_word` gives the value of each unquoted cell. Round brackets open a literal only before a number,
    unless it `holds_words`.
    """
    if not re.search(r"[\[{(［（]", text[:2000]):
        return None
    text = without_comments(with_plain_signs(text))
    if not (start := _START.match(text[:2000])):
        return None
    text = _SCALAR.sub(r"\1", _FRACTION.sub(r"\1/\2", _CONTINUATION.sub(" ", text[start.end() :])))
    if text[0] == "(" and not (holds_words or re.match(r"[\s(]*[\d.]", text)):
        return None
    value, rest = _parse(_OPERATOR.sub(r"\1\2", text), read_word)
    if (after := _AFTER.match(rest)) and isinstance(value, list):
        rest, are_rows = rest[after.end() :], all(isinstance(row, list) for row in value)
        if after[2]:
            rows = [[f"{cell}/{after[2]}" for cell in row] for row in (value if are_rows else [value])]
            value = rows if are_rows else rows[0]
        if after[1] and are_rows and len(set(map(len, value))) == 1:
            value = list(map(list, zip(*value, strict=True)))
    return value, rest


def check_is_read(text: str) -> None:
    """Refuse a form that would be misread, such as R's matrices, which are filled column by column."""
    if re.search(r"^[ \t]*(?:[\w.$]+[ \t]*(?:<-|=)\s*)?(?:\w+\(\s*)?(?:data *= *)?c\(", text, re.MULTILINE):
        raise Refusal(
            Message(
                "this looks like R code, which is not read. "
                'In R, save each table with write.csv(A, "transition.csv"), and open those files together'
            )
        )
    printout = (
        r"^(?:>>> |In \[\d+\]:| *\[\d+,?\] +[^\s\[]| +\[,1\]| *Columns? \d+ (?:through|to) \d+"
        r"| *1\.0+e[+-]\d+ \*$|\[\d+ rows x \d+ columns\]|.*\bdtype: \w+$)|^\W*\d.* \.\.\.,? +-?\d"
    )
    if found := re.search(printout, text, re.MULTILINE):
        template = (
            "line {line} looks like a console's printout, which is rounded and may be cut short. "
            "Save the values as CSV instead: write.csv in R, writematrix in MATLAB, "
            "numpy.savetxt or to_csv in Python"
        )
        raise Refusal(Message(template, line=1 + text.count("\n", 0, found.start())))


def with_plain_signs(text: str) -> str:
    """The text with full-width characters, typographic quotes and odd spaces made ordinary."""
    return text if text.isascii() else text.translate(_SIGNS)


def without_comments(text: str) -> str:
    """The text without comments, docstrings and imports. Its lines keep their numbers."""
    return _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


def _parse(text: str, read_word: Callable[[str], Any]) -> tuple[Any, str]:
    """Parse the opening literal, and give the text after it. Brackets that were left open are closed."""
    stack: list[_Group] = []
    previous_end = 0
    for found in _TOKEN.finditer(text + "]" * _DEEPEST):
        token = found[0]
        if token in "[({" and len(stack) < _DEEPEST:
            stack.append(_Group())
        elif token in "])}":
            value = stack.pop().value(is_outermost=not stack)
            if not stack:
                return value, text[found.end() :]
            stack[-1].lines[-1].append(value)
        elif token == ";" or (token == "\n" and "," not in text[previous_end : found.start()]):
            stack[-1].lines.append([])
        elif token == ":" and stack[-1].lines[-1]:
            stack[-1].keys.append(str(stack[-1].lines[-1].pop()))
        elif token != "\n":
            stack[-1].lines[-1].append(token[1:-1] if token[0] == token[-1] in "\"'" else read_word(token))
        previous_end = found.end()
    return [], ""
