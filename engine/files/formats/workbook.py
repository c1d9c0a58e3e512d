"""Workbooks: .xlsx, .xls and .ods. A formula is never worked out: its saved result is read."""

import datetime
import io
import re
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import islice
from typing import Any

from ...base import Message, Refusal, progress
from ...base.typed_number import shortest
from .. import bounds
from ..block import without_empty_end
from ..listing import END
from ..reading import Reading
from ..source import Format, Found, Source, Worksheet
from ..tables.sheets import read_sheets

_ZIP, _COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_XLS_STREAM = "Workbook\0".encode("utf-16-le")
_ODS_TYPE = b"application/vnd.oasis.opendocument.spreadsheet"

_NO_RESULT = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
# A FORMULA record with its row and column, whose result is the blank that a library such as xlwt leaves.
_XLS_NO_RESULT = re.compile(rb"\x06\0..(..)(..)..\x03\0{5}\xff\xff..\0{4}", re.DOTALL)
_FAR_COLUMN = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
_FILLED_ROW = re.compile(rb'<c r="[A-Z]+(\d+)"[^>/]*>')
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s/>])([^>]*)")
_ODS_REPEATS = re.compile(rb'-repeated="(\d+)"')
# OpenOffice saves an error as the number 0.
_ODS_ERROR = re.compile(rb'office:value="0"[^>]*><text:p>(#[A-Z][^<]*|Err:\d+)<')
_CELLS_A_REPORT = 2**13

_TEXTS: dict[type, Callable[[Any], str]] = {
    float: shortest,
    datetime.datetime: lambda moment: moment.isoformat(" ").removesuffix(" 00:00:00"),
}


def _recognises(source: Source) -> bool:
    if not source.data.startswith(_ZIP):
        return source.data.startswith(_COMPOUND_FILE) and _XLS_STREAM in source.data
    return _ODS_TYPE in source.data[:200] or "xl/workbook.xml" in bounds.open_archive(source.data).namelist()


def _read(source: Source, found: Found, reading: Reading) -> None:
    pages, sheets = source.parsed(_load), []
    if source.data.startswith(_COMPOUND_FILE) and (blank := _XLS_NO_RESULT.search(source.data)):
        row, column = (1 + int.from_bytes(each, "little") for each in blank.groups())
        reading.check_may_skip(_no_result(f"R{row}C{column}").message)  # A result of "" may look the same.
    for title, (rows, is_visible) in pages.items():
        name = f"{source.path.name}, {title}" if source.is_one_of_several else title * (len(pages) > 1)
        listing = source.listing(reading, name=name, rows=rows.__iter__)
        if is_visible or title == reading.corrections.sheet:
            sheets.append(Worksheet(rows.__iter__, listing, title))
        else:
            listing.skip(range(1, END), Message("hidden sheet"))
    read_sheets(sheets, source, found, reading)


def _load(data: bytes) -> dict[str, tuple[list[list[str]], bool]]:
    """The rows of each sheet, and whether it is visible."""
    from python_calamine import CellError, SheetTypeEnum, SheetVisibleEnum, load_workbook

    as_text = (_TEXTS | {CellError: lambda error: error.value}).get
    pages, cells = {}, 0
    with bounds.damage_refused():
        if data.startswith(_ZIP):
            _check_parts(data)
        book = load_workbook(io.BytesIO(data))
        for about in (each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet):
            page = book.get_sheet_by_name(about.name, load_merged_cells=False)
            height, width = (last + 1 for last in page.end or (-1, -1))
            bounds.check_values(cells := cells + height * width)
            margin = [""] * (width - page.width)
            values: Iterator[Any] = page.iter_rows(preserve_errors=True) if height else iter(())
            rows: list[list[str]] = []
            while some := list(islice(values, 1 + _CELLS_A_REPORT // (width + 1))):
                progress.report(len(rows), height)
                texts = (margin + [as_text(type(each), str)(each) for each in row] for row in some)
                rows += map(without_empty_end, texts)
            pages[about.name] = rows, about.visible == SheetVisibleEnum.Visible
    return pages


def _check_parts(data: bytes) -> None:
    """Refuses a formula with no saved result, which would read as an empty cell, and too large a sheet.

    calamine sets memory aside for the whole rectangle around a sheet's cells, however few they are.
    """
    archive = bounds.open_archive(data)
    for name in archive.namelist():
        if name == "content.xml":
            _check_ods(archive.read(name))
        elif name.startswith("xl/worksheets/") and name.endswith(".xml"):
            _check_xlsx(archive.read(name))


def _check_xlsx(xml: bytes) -> None:
    if b"</f>" in xml and (found := _NO_RESULT.search(xml)):
        raise _no_result(found[1].decode())
    if columns := set(_FAR_COLUMN.findall(xml)):
        width = max(reduce(lambda number, letter: 26 * number + letter - 64, name, 0) for name in columns)
        bounds.check_values(width * max(map(int, set(_FILLED_ROW.findall(xml)))))


def _check_ods(xml: bytes) -> None:
    if found := _ODS_ERROR.search(xml):
        raise Refusal(Message("a formula has the error {error} as its result", error=found[1].decode()))
    earlier = cells = width = row = column = 0
    for tag, attributes in map(re.Match.groups, _ODS_TAG.finditer(xml)):
        times = int(repeats[1]) if (repeats := _ODS_REPEATS.search(attributes)) else 1
        if tag == b"table":
            earlier, width, row = cells, 0, 0
        elif tag == b"table-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value-type" in attributes:
                width = max(width, column)
                cells = earlier + row * width
            elif b"table:formula" in attributes and attributes.endswith(b"/"):
                raise _no_result(f"R{row}C{column}")
    bounds.check_values(cells)


def _no_result(cell: str) -> Refusal:
    template = "cell {cell} has a formula with no saved result; open the workbook and save it again"
    return Refusal(Message(template, cell=cell))


WORKBOOK = Format(Message("workbook (.xlsx, .xls or .ods)"), _recognises, _read)
