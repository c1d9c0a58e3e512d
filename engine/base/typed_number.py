"""The one grammar of numbers, for files, table cells and answers alike.

A number is a decimal (0.25, 0,25), a fraction (1/4), a percentage (25%) or a power of ten (2.5e-1,
2.5×10⁻¹, 10^-3), in ordinary or full-width characters. Thousands separators need a known decimal mark.
"""

import math
import operator
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import compress
from typing import Any, NamedTuple

import msgspec

# The bounded lengths keep 1e999999999 from being worked out.
_DECIMAL = r"[+-]?(?:\d{1,400}\.?\d{0,400}|\.\d{1,400})"
_POWER = r"[+-]?\d{1,9}"
_LARGEST_POWER = 999
_NUMBER = re.compile(
    # A pasted 3×10⁻⁵ often arrives as 3×10-5, but 10-5 alone is a score or a date.
    rf"(?:(?P<digits>{_DECIMAL})(?:e(?P<exponent>{_POWER}))?\s*"
    rf"(?:/\s*(?P<divisor>{_DECIMAL}(?:e[+-]?\d{{1,3}})?)|(?P<percent>%))?"
    rf"(?:\s*[×x*·⋅]\s*10\s*(?:\^|\*\*|(?=-))\s*[({{]?(?P<factor>{_POWER})[)}}]?)?"
    rf"|10\s*(?:\^|\*\*)\s*[({{]?(?P<bare>{_POWER})[)}}]?)",
    re.IGNORECASE | re.ASCII,
)
_SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹]+")
# Normalising would run these into the digits before them, and read 1½ as 11/2.
_ATTACHED = re.compile(r"\d[₀-₉¼-¾⅐-⅞①-⒛]")
_LOOKALIKES = str.maketrans({"⁄": "/", "−": "-", "。": "."})
_MAYBE_THOUSANDS = re.compile(r"(?<![\d,.])[1-9]\d{0,2},\d{3}(?!\d)")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}\s*%?")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:[, '’]\d{2,3})*[, '’]\d{3}(?:\.\d*)?\s*%?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:[. '’]\d{3})+(?:,\d*)?\s*%?"),
}
_GROUPING = {".": str.maketrans("", "", ", '’"), ",": str.maketrans("", "", ". '’")}
_CURRENCY = re.compile(r"(?:US|HK)?[$€£¥₹₩元]")
_OWED = re.compile(r"\((\d[^()]*)\)|(\d.*)-")
# 2B without decimals is as likely to be a name.
_MULTIPLIED = re.compile(r"(.*\d)\s*([万亿]|(?<=[.,]\d)[KMB]|(?<=[.,]\d\d)[KMB])")
_MULTIPLIERS = {"K": 3, "M": 6, "B": 9, "万": 4, "亿": 8}
_DECIMALS = msgspec.json.Decoder(list[float | None])
# Beside decimal commas a point groups thousands, so it is made into something that JSON refuses.
_TO_JSON = str.maketrans(",;.", ".,?")


class Numeral(NamedTuple):
    """A number as it was written: `digits` / `divisor` × 10^`power`."""

    digits: str
    divisor: str | None
    power: int

    @property
    def mantissa(self) -> Fraction:
        """The value without its power of ten, which may be too large to work out."""
        return Fraction(self.digits) / Fraction(self.divisor or 1)

    @property
    def places(self) -> int | None:
        """How many decimals were written, or None for a fraction."""
        return None if self.divisor else len(self.digits.partition(".")[2])


def parse_number(text: str, decimal_mark: str | None = None) -> Numeral | None:
    """The parts of a number, or None if `text` is none. With no `decimal_mark`, 1,234 is none either."""
    ordinary = plain(text)
    if decimal_mark and _GROUPED[decimal_mark].fullmatch(ordinary):
        ordinary = ordinary.translate(_GROUPING[decimal_mark])
    elif not decimal_mark and _MAYBE_THOUSANDS.search(ordinary):
        return None
    if not (match := _NUMBER.fullmatch(ordinary.replace(",", "."))):
        return None
    digits, exponent, divisor, percent, factor, bare = match.groups()
    if divisor and not Fraction(divisor):
        return None
    power = int(exponent or 0) + int(factor or bare or 0) - 2 * bool(percent)
    return Numeral(digits or "1.0", divisor, power)


def read_number(text: str) -> Fraction | None:
    """The exact value of `text`, or None if it is no number or is ambiguous, as 1,234 is."""
    numeral = parse_number(text)
    if numeral is None or abs(numeral.power) > _LARGEST_POWER:
        return None
    return numeral.mantissa * Fraction(10) ** numeral.power


def read_cell(cell: str, decimal_mark: str | None = None) -> float | str:
    """The cell as a float. A fraction stays text, to be kept exact, and so does whatever is no number."""
    return _as_float(parse_number(cell, decimal_mark), cell)


def read_cells(cells: list[str], decimal_mark: str | None = None) -> list[float | str]:
    """`read_cell` for each cell, but far quicker where they are plain decimals."""
    if values := read_plain_decimals(cells, decimal_mark):
        return values
    read = {cell: _read_quickly(cell, decimal_mark) for cell in set(cells)}
    return list(map(read.__getitem__, cells))


def read_plain_decimals(
    cells: list[str], decimal_mark: str | None, gaps: Collection[str] = ()
) -> list[Any] | None:
    """The values, if every cell is a number as JSON spells it, or is one of the `gaps`, which become None.

    msgspec reads such a list many times faster than `float` does.
    """
    spelt = map(dict.fromkeys(gaps, "null").get, cells, cells) if gaps else cells
    text = ";".join(spelt).translate(_TO_JSON) if decimal_mark == "," else ",".join(spelt)
    with suppress(msgspec.DecodeError, UnicodeError):
        values = _DECIMALS.decode(f"[{text}]")
        zeros = set(compress(cells, map(operator.not_, values)))  # It reads 1e-400 as 0.
        if len(values) == len(cells) and all(
            cell in gaps or read_cell(cell, decimal_mark) == 0 for cell in zeros
        ):
            return values
    return None


def read_amount(cell: str, decimal_mark: str | None) -> float | str:
    """Like `read_cell`, but also money as it is printed: $5.50, (5.50) for a loss, 3.8M or 12万."""
    text, is_loss, power = _bare_amount(cell)
    numeral = parse_number(text, decimal_mark)
    amount = _as_float(numeral and numeral._replace(power=numeral.power + power), cell)
    return -amount if is_loss and isinstance(amount, float) else amount


def is_number(cell: str) -> bool:
    """Whether the cell is a float under either decimal mark. A fraction is not, as 1/2 may be a date."""
    return any(isinstance(read_cell(cell, mark), float) for mark in ".,")


def is_amount(cell: str) -> bool:
    """Whether the cell is a number or a sum of money."""
    return is_number(cell) or is_number(_bare_amount(cell)[0])


def is_doubtful(cell: str) -> bool:
    """Whether the cell may have decimals or thousands, as 1,234 and 1.234 may."""
    return bool(_EITHER_WAY.fullmatch(_bare_amount(cell)[0]))


def shown_decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark of the first cell that leaves no doubt about it."""
    for cell in cells:
        if ("." in cell or "," in cell) and not is_doubtful(cell) and is_amount(cell):
            last = max(".,", key=cell.rfind)
            return last if cell.count(last) == 1 else ".,".replace(last, "")
    return None


def as_written(value: float) -> Fraction:
    """The number that a float's shortest spelling means: 0.1 is exactly 1/10."""
    return Fraction(repr(float(value)))


def shortest(value: float) -> str:
    """The shortest spelling that reads back as `value`."""
    return repr(float(value)).removesuffix(".0")


def plain(text: str) -> str:
    """The text in ordinary characters, with ^ before a raised power."""
    if text.isascii():
        return text.strip()
    if _ATTACHED.search(text):
        return ""
    return unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(r"^\g<0>", text)).translate(_LOOKALIKES).strip()


def _as_float(numeral: Numeral | None, cell: str) -> float | str:
    if numeral and not numeral.divisor:
        value = float(f"{numeral.digits}e{numeral.power}")
        if math.isfinite(value) and (value or not numeral.digits.strip("+-0.")):
            return value
    return cell.strip()


def _bare_amount(cell: str) -> tuple[str, bool, int]:
    """An amount's digits, whether brackets or a closing minus make it a loss, and its power of ten."""
    text, power = _CURRENCY.sub("", plain(cell)).strip(), 0
    if owed := _OWED.fullmatch(text):
        text = (owed[1] or owed[2]).strip()
    if large := _MULTIPLIED.fullmatch(text):
        text, power = large[1], _MULTIPLIERS[large[2]]
    return text, bool(owed), power


def _read_quickly(cell: str, decimal_mark: str | None) -> float | str:
    if decimal_mark != "," and "_" not in cell:
        with suppress(ValueError):
            if (value := float(cell)) and math.isfinite(value):
                return value
    return read_cell(cell, decimal_mark)
