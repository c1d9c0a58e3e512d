"""Tells whether a sheet of data is a table of columns, a table with time across it, or running text."""

import re
from collections import Counter
from itertools import zip_longest

from ...base import Message
from ...base.typed_number import is_amount, is_number
from .. import bounds
from ..delimited import COMMENT_LINE, split_rows
from ..listing import END, OBSERVATIONS, Listing
from ..observation_text import Vocabulary, read_names
from ..reading import Reading
from ..source import Worksheet
from .dates import is_date
from .headings import names_a_time
from .layout import counts_rows, without_comments
from .target import Target
from .words import are_runs_of_letters, has_punctuation

_ONE_NUMBER = re.compile(r"[-+−]?[\d.]+(?: \d{3})*(?:,\d+)*(?:\.\d+)?%?|\?")
_LIST_OPENING = re.compile(r"\s*(?:\w+\s*=\s*)?[\w.]*\(?\[")
_LONGEST_NAME = 20


def as_table(sheet: Worksheet, target: Target, reading: Reading) -> Worksheet | None:
    """The sheet with a row for each tick or sequence, or None if it is running text."""
    wanted, symbols = reading.corrections, target.symbols
    if not (rows := list(without_comments(sheet, symbols).values())):
        return None
    is_by_rows = wanted.split == "lines" or bool(wanted.all_cells)
    if not is_by_rows and (_has_symbols_across(rows, symbols) if symbols else _has_times_across(rows)):
        return _transposed(sheet, reading)
    if wanted.observation_columns or wanted.all_cells is False:
        return sheet
    if sheet.text is None:
        is_one_row = len(rows) == 1 and len(rows[0]) > target.width and not is_by_rows
        return _transposed(sheet, reading) if is_one_row else sheet
    top = sheet.text[:4000].rpartition("\n")[0] if sheet.text[4000:] else sheet.text
    top = COMMENT_LINE.sub("", top) or sheet.text[:4000]
    if _LIST_OPENING.match(top[:200]) or (target.features and _are_bracketed(rows)):
        return None
    if symbols and sheet.loose and _is_mostly_symbols(top, target):
        return sheet if len(rows) > 3 and _are_numbered(rows) else None
    if not symbols and not is_by_rows and _has_one_number_a_line(sheet, target, reading):
        return _one_column(sheet)
    if _has_columns(sheet, rows, target, is_by_rows):
        return sheet
    return None if is_by_rows or not _has_one_value_a_row(column := _one_column(sheet), target) else column


def _has_columns(sheet: Worksheet, rows: list[list[str]], target: Target, is_by_rows: bool) -> bool:
    """Whether most rows are equally long, or all begin with a label and may lack cells at their ends."""
    width, count = max(Counter(map(len, rows)).items(), key=lambda each: (each[1], each[0]))
    has_phrases = target.symbols and any(" " in symbol for symbol in target.symbols.names)
    is_parted = sheet.separator is not None or (sheet.loose and not has_phrases)
    is_one_tick = len(rows) == 1 and width == len(target.features)
    is_regular = is_one_tick or (count >= 2 and (count >= 0.5 * len(rows) or not sheet.loose))
    if is_parted and width > 1 and is_regular:
        return True
    has_labels = sheet.separator and target.emission and not any(target.fits(row[0]) for row in rows)
    return bool(
        has_labels and (len(rows) > 1 if is_by_rows else target.symbols and not sheet.loose and len(rows) > 2)
    )


def _is_mostly_symbols(text: str, target: Target) -> bool:
    """Whether the text is all symbols or, like sentences with some unseen words, has many in uneven lines."""
    assert target.emission
    if set(read_names(text, target.emission.symbols)) <= {None, *target.emission.symbols}:
        return True
    lines = [words for line in text.split("\n") if (words := line.split())]
    is_uneven = 2 * max(Counter(map(len, lines)).values()) <= len(lines) or has_punctuation(target)
    return is_uneven and 2 * sum(map(target.fits, text.split())) > len(text.split())


def _are_bracketed(rows: list[list[str]]) -> bool:
    """Whether every tick is in brackets, which then group its features and do not mark a loss."""
    ticks = rows if len(rows) == 1 or is_amount(rows[0][0]) else rows[1:]
    return all(row[0].startswith("(") and len(row) == 1 for row in ticks)


def _are_numbered(rows: list[list[str]]) -> bool:
    """Whether the rows are pairs whose first cells count them."""
    firsts = [row[0] if len(row) == 2 else "" for row in rows]
    return any(firsts == list(map(str, range(first, first + len(rows)))) for first in (0, 1))


def _has_symbols_across(rows: list[list[str]], symbols: Vocabulary) -> bool:
    """Whether time runs along a few rows with their names in front, and just one is the observations."""
    if not 2 <= len(rows) <= 3 or min(map(len, rows)) < 4:
        return False
    are_named = not any(symbols.resembles(row[0]) or is_number(row[0]) for row in rows)
    fitting = [row for row in rows if all(map(symbols.knows, filter(None, row[1:])))]
    return are_named and len(fitting) - (rows[0] in fitting and counts_rows(rows[0][1:])) == 1


def _has_times_across(rows: list[list[str]]) -> bool:
    """Whether a few named series have a row each, under dates or years, as statistical offices publish."""
    if not 2 <= len(rows) < len(rows[0]) or any(is_amount(row[0]) or is_date(row[0]) for row in rows):
        return False
    times = [cell.removesuffix("年") for cell in rows[0][1:50]]
    are_counted = counts_rows(times) and (names_a_time(rows[0][0]) or len(times[0]) == 4)
    return len(times) > 3 and (are_counted or all(map(is_date, times)))


def _transposed(sheet: Worksheet, reading: Reading) -> Worksheet:
    """The sheet with its rows as columns, and a listing of its own to mark them in."""
    rows = [row for row in sheet.rows() if any(row)]
    bounds.check_values(len(rows) * max(map(len, rows)))
    columns = [list(column) for column in zip_longest(*rows, fillvalue="")]
    columns = columns if rows[1:] else [[cell or "?"] for [cell] in columns]
    sheet.listing.use(range(next(iter(sheet.head)), END), OBSERVATIONS)
    reading.listings.append(listing := Listing(f"{sheet.name or reading.path.name}ᵀ", columns.__iter__))
    return Worksheet(listing.rows, listing, sheet.name)


def _one_column(sheet: Worksheet) -> Worksheet:
    text = re.sub(r'(?m)^""$', "?", sheet.text or "") if '""' in (sheet.text or "") else sheet.text or ""
    return Worksheet(
        lambda: split_rows(text, "\x1f"), sheet.listing, text=text, separator="\x1f", loose=sheet.loose
    )


def _has_one_value_a_row(column: Worksheet, target: Target) -> bool:
    cells = [row[0] for row in without_comments(column, target.symbols).values()]
    later = cells[len(cells) // 2 :]
    spaced = [cell for cell in later if " " in cell]
    has_thousands = 2 * len(spaced) <= len(later) and all(map(is_amount, spaced))  # 1 000 among 998 and 999.
    if len(cells) < 2 or target.width > 1 or (column.loose and (target.symbols or not has_thousands)):
        return False
    if target.emission:
        return 2 * sum(map(target.fits, cells)) >= len(cells)
    if any(len(words := cell.split()) > min(3, len(set(words))) for cell in later):
        return False
    return all(len(cell) <= _LONGEST_NAME or is_number(cell) for cell in later) and not are_runs_of_letters(
        cells
    )


def _has_one_number_a_line(sheet: Worksheet, target: Target, reading: Reading) -> bool:
    """Whether lines such as 1,5 are one number with a decimal comma, and not two columns."""
    emission = target.emission
    if sheet.separator != "," or target.width > 1 or len(sheet.head) < 2:
        return False
    lines = [",".join(row) for row in without_comments(sheet, None).values()]
    start = next((at for at, line in enumerate(lines) if _ONE_NUMBER.fullmatch(line)), len(lines))
    numbers = lines[start:]
    if not numbers or not all(_ONE_NUMBER.fullmatch(n) and (is_number(n) or n == "?") for n in numbers):
        return False
    if start or reading.corrections.decimal_mark:
        return "," not in lines[start - 1] if start else reading.corrections.decimal_mark == ","
    wholes = [number.partition(",")[0] for number in numbers]
    if wholes[:5] in ([str(n) for n in range(first, first + len(wholes[:5]))] for first in (0, 1)):
        return False
    if emission is not None and not emission.is_density:
        return all(re.fullmatch(r"\d{1,3}(,\d{3})*|\?", number) for number in numbers)
    if emission is not None and any("," not in number or "." in number for number in numbers):
        return True
    raise reading.ask(
        Message('"{line}" may be one number or two columns', line=next(n for n in numbers if "," in n)),
        [
            reading.option(Message("One number, with a decimal comma"), decimal_mark=","),
            reading.option(Message("Two columns"), decimal_mark="."),
        ],
    )
