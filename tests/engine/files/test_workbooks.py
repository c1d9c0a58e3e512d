"""Cells of every kind in .xlsx, .xls and .ods, and sheets that claim more room than they fill."""

import datetime
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from hmmlab import Model, Refusal, Sequence, load_observations

LEVEL = Model.gaussian([1], [[1]], [0], [1])
DATES = tuple(f"2024-01-0{day}" for day in range(1, 5))
EXPECTED = (Sequence((1.5, 2, None, -0.25), labels=DATES),)
XLS = Path(__file__).with_name("levels.xls")  # The same cells as `xlsx` gives, and a hidden sheet.


def xlsx(third="#N/A", **more):
    book = openpyxl.Workbook()
    book.active.append([])
    book.active.append([None, "date", "level"])
    for date, value in zip(DATES, [1.5, 2, third, -0.25], strict=True):
        book.active.append([None, datetime.datetime.fromisoformat(date), value])
    for cell, value in more.items():
        book.active[cell] = value
    book.save(data := io.BytesIO())
    return data.getvalue()


def cell(attributes, text=None):
    inside = "/>" if text is None else f"><text:p>{text}</text:p></table:table-cell>"
    return f"<table:table-cell {attributes}{inside}"


def number(value, more=""):
    return cell(f'office:value-type="float" office:value="{value}" {more}', value)


def row(*cells, times=1):
    return f'<table:table-row table:number-rows-repeated="{times}">{"".join(cells)}</table:table-row>'


def error(text):
    return cell('office:value-type="string" office:string-value="" calcext:value-type="error"', text)


def ods(third, more=""):
    """As LibreOffice saves it, with empty cells out to the edges of the sheet."""
    values = number(1.5), number(2), third, number(-0.25)
    dates = (cell(f'office:value-type="date" office:date-value="{date}"', date) for date in DATES)
    rows = [row(*(cell('office:value-type="string"', name) for name in ("date", "level")))]
    rows += [*map(row, dates, values), more, row(cell('table:number-columns-repeated="16384"'), times=10**6)]
    table = f'<table:table table:name="levels">{"".join(rows)}</table:table>'
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:document-content>{table}</office:document-content>")
    return data.getvalue()


def test_each_format_gives_the_same_sequence(file):
    assert load_observations(file("a.xlsx", xlsx()), LEVEL) == EXPECTED
    assert load_observations(file("a.ods", ods(error("#N/A"))), LEVEL) == EXPECTED
    with pytest.warns(UserWarning, match="hidden sheet"):
        assert load_observations(XLS, LEVEL) == EXPECTED


REFUSED = {
    'line 5: "#DIV/0!" is not a number': lambda: xlsx("#DIV/0!"),
    'line 4: "#DIV/0!" is not a number': lambda: ods(error("#DIV/0!")),
    "has the error #DIV/0!": lambda: ods(cell('office:value-type="float" office:value="0"', "#DIV/0!")),
    "cell C5 has a formula with no saved result": lambda: xlsx("=1+1"),
    "cell R4C2 has a formula with no saved result": lambda: ods(cell('table:formula="of:=1+1"')),
    "cell R4C1 has a formula with no saved result": XLS.with_name("formula.xls").read_bytes,  # From xlwt.
    "81,920,000 values": lambda: xlsx(XFD5000=1),
    "50,050,000 values": lambda: ods(
        number(0), row(number(1, 'table:number-columns-repeated="10000"'), times=5000)
    ),
    "damaged or cut short": lambda: XLS.read_bytes()[:1500] + XLS.read_bytes()[-1100:],
}


@pytest.mark.parametrize("cause", REFUSED, ids=range(len(REFUSED)))
def test_what_would_be_misread_is_refused(file, cause):
    with pytest.raises(Refusal, match=cause):
        load_observations(file("book", REFUSED[cause]()), LEVEL)
