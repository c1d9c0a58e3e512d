"""Observations pasted from a spreadsheet, where a comma or a space may stand within a number."""

import re
from collections.abc import Iterable
from itertools import chain, islice

from ..base import Message, Refusal
from ..base.typed_number import is_amount, is_doubtful, read_amount, shortest, shown_decimal_mark
from ..model import Emission
from ..model.emissions.numeric import not_a_number
from ..model.sequence import MISSING
from .observation_text import read_numbers, read_observations

DOUBTFUL_COMMAS = Message("the commas could be within numbers or between them: leave them out, or use tabs")
_DOUBTFUL_SPACES = Message("the spaces could be within numbers or between them: leave them out, or use tabs")
_FIRST_CELLS = 50
_MOST_GROUPS = 3  # Four numbers of three digits are a list, and not a number in the billions.


def as_typed(pasted: str, emission: Emission) -> str:
    """Pasted cells as they would be typed: a row is a tick, a blank is missing, and numbers are plain."""
    lines, width = pasted.strip("\r\n ").splitlines(), len(emission.features)
    filled = [line for line in lines if line.strip()]
    first, rows = filled[:_FIRST_CELLS], filled if len(lines) >= 2 * len(filled) - 1 else lines
    is_tabbed = any("\t" in line.strip() for line in first)
    if width > 1 and is_tabbed and _are_numbers(chain.from_iterable(line.split("\t") for line in first)):
        cells = [row.split("\t") for row in rows]
        words = iter(_plain_numbers(list(chain.from_iterable(cells)), emission))
        return "".join(f"({', '.join(islice(words, len(row)))}) " for row in cells)
    if len(first) < 2:
        if width == 1 and "," in pasted and is_number_column(first):  # 1,234.5 is one tick or two.
            raise Refusal(DOUBTFUL_COMMAS)
        return pasted
    if width == 1:
        return " ".join(_plain_numbers(rows, emission)) + " " if is_number_column(first) else pasted
    if len(read_observations("\n".join(first), emission)) == len(first):
        return "".join(f"{row.strip() or MISSING}\n" for row in rows)
    spaced = [line.replace(";", " ").split() for line in first]
    if "," in pasted and {width} == set(map(len, spaced)) and _are_numbers(chain.from_iterable(spaced)):
        raise Refusal(DOUBTFUL_COMMAS)
    return pasted


def is_number_column(lines: list[str]) -> bool:
    """Whether the lines hold a number each. Those such as 1 234, which may hold two, are refused."""
    first = [line.strip() for line in lines[:_FIRST_CELLS]]
    groups = [1 + len(re.findall(r"\d \d", line)) for line in first if is_amount(line)]
    if not _are_numbers(first) or max(groups) > (_MOST_GROUPS if len(first) > 1 else 1):
        return False
    if max(groups) > 1:
        raise Refusal(_DOUBTFUL_SPACES)
    return True


def read_column(
    cells: list[str], decimal_mark: str | None, *, has_decimals: bool
) -> list[float | str | None]:
    """Read cells as numbers or sums of money. Counts have no decimals, so there 1,234 is not in doubt."""
    mark = decimal_mark or (None if has_decimals else ".")

    def amount(cell: str) -> float | str:
        return read_amount(cell, mark or (None if is_doubtful(cell) else "."))

    return [amount(each) if isinstance(each, str) else each for each in read_numbers(cells, mark)]


def _are_numbers(cells: Iterable[str]) -> bool:
    """Headings and gaps have no digits, and so no say."""
    verdicts = [is_amount(cell) for cell in cells if re.search(r"\d", cell)]
    return 2 * sum(verdicts) > len(verdicts)


def _plain_numbers(cells: list[str], emission: Emission) -> list[str]:
    values = read_column(cells, shown_decimal_mark(cells[:1000]), has_decimals=emission.is_density)
    if doubtful := next((each for each in values if isinstance(each, str) and is_doubtful(each)), None):
        raise Refusal(not_a_number(doubtful))
    return [MISSING if each is None else each if isinstance(each, str) else shortest(each) for each in values]
