"""A document as labelled tables, in CSV or a workbook. Names stay text, even =1+1."""

import io
import json
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from types import NoneType
from typing import Any

import msgspec
import numpy as np

from ...base import Array, Limit, Message, Refusal, progress
from ...model import Document, Model
from ...model import sequence as ticks
from ...model.emissions import Sensors
from .. import model_file
from ..delimited import are_plain, guarded
from ..tables.sheets import SPARSE_HEADING
from ..tables.stacked import CORNERS, SEQUENCE
from .losses import SequencesDoNotFit, cannot_hold, verified

Row = Sequence[str | float | None]
Column = tuple[str, Row | Array]  # With its heading.

EXCEL_ROWS = Limit(1_048_576, Message("rows"))
_EXCEL_COLUMNS = 16_384
_ROWS_A_REPORT = 2_000
_CELLS_AT_ONCE = 2**15


def write_csv(document: Document, separator: str = ",") -> bytes:
    lines = [_lines(_model_rows(document), separator)]
    for sequence in document.sequences:
        columns = tick_columns(document.model, sequence)
        lines += _lines([[], [SEQUENCE, sequence.name]], separator), *_table_lines(columns, separator)
    return verified(b"".join([BOM_UTF8, *lines]), ".csv", document)


def as_csv(columns: Sequence[Column], separator: str = ",") -> Iterator[bytes]:
    """A table, some rows at a time. Without a byte order mark, Excel would guess a local encoding."""
    yield BOM_UTF8
    yield from _table_lines(columns, separator)


def _lines(rows: Iterable[Row], separator: str) -> bytes:
    return "".join(separator.join(_cells(row)) + "\r\n" for row in rows).encode()


def _table_lines(columns: Sequence[Column], separator: str) -> Iterator[bytes]:
    yield _lines([[heading for heading, _ in columns]], separator)
    length, at_once = len(columns[0][1]), 1 + _CELLS_AT_ONCE // len(columns)
    for start in range(0, length, at_once):
        progress.report(start, length)
        cells = (_cells(values[start : start + at_once]) for _, values in columns)
        yield ("\r\n".join(map(separator.join, zip(*cells, strict=True))) + "\r\n").encode()


def _cells(values: Row | Array) -> list[str]:
    """Write values as CSV cells. Text is always quoted, since it may hold a separator, and NaN is empty."""
    listed: Any = values.tolist() if isinstance(values, np.ndarray) else list(values)
    is_numeric = isinstance(values, range) or (isinstance(values, np.ndarray) and values.dtype != object)
    if listed and (is_numeric or set(map(type, listed)) <= {float, int, NoneType}):
        return msgspec.json.encode(listed).decode()[1:-1].replace("null", '""').split(",")
    distinct = set(listed)
    if set(map(type, distinct)) == {str} and are_plain(distinct):
        return [f'"{text}"' for text in listed]
    texts = {each: '"' + guarded(each).replace('"', '""') + '"' for each in distinct if isinstance(each, str)}
    return ['""' if each is None else texts.get(each) or str(each) for each in listed]


def write_xlsx(document: Document) -> bytes:
    from openpyxl import Workbook

    sheets = {"model": list(_model_rows(document)), "sequences": list(_sequence_rows(document))}
    for name, rows in sheets.items():
        _check_fits_a_sheet(rows, SequencesDoNotFit if name == "sequences" else Refusal)
    book, done = Workbook(write_only=True), 0
    for name, rows in sheets.items():
        if rows:
            page = book.create_sheet(name)
            for row in rows:
                page.append([_cell(page, value) for value in row])
                if (done := done + 1) % _ROWS_A_REPORT == 0:
                    progress.report(done, sum(map(len, sheets.values())))
    file = io.BytesIO()
    book.save(file)
    return verified(file.getvalue(), ".xlsx", document)


def _check_fits_a_sheet(rows: list[Row], refusal: type[Refusal]) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(rows) > EXCEL_ROWS.most or max(map(len, rows), default=0) > _EXCEL_COLUMNS:
        what = Message(
            "more than {rows:,} rows or {columns:,} columns", rows=EXCEL_ROWS.most, columns=_EXCEL_COLUMNS
        )
        raise refusal(cannot_hold(".xlsx", what))
    if ILLEGAL_CHARACTERS_RE.search("".join({cell for row in rows for cell in row if isinstance(cell, str)})):
        raise refusal(cannot_hold(".xlsx", Message("control characters")))


def _cell(page: Any, value: str | float | None) -> Any:
    """Left to itself, openpyxl would take =1+1 for a formula and round a number to 16 digits.

    Other values are handed over as they are, which is far quicker than making a cell of each.
    """
    if value is None or value == "":
        return None
    is_guarded = isinstance(value, str) and guarded(value) != value
    if not is_guarded and (value[0] != "#" if isinstance(value, str) else float(f"{value:.16g}") == value):
        return value
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(page, str(value))
    cell.data_type, cell.quotePrefix = "s" if isinstance(value, str) else "n", is_guarded
    return cell


def _model_rows(document: Document) -> Iterator[Row]:
    model = document.model
    for key, value in model_file.write_settings(document).items():
        is_plain = isinstance(value, str | int) and not isinstance(value, bool)
        yield [key, value if is_plain else json.dumps(value, ensure_ascii=False)]
    corner = next((word for word in CORNERS if word not in map(str.casefold, model.states)), "")
    for name, table in model.tables.items():
        rows, columns = model.headings(name)
        if table.is_sparse:
            cells = zip(*(part.tolist() for part in table.entries), strict=True)
            yield from ([], [name], SPARSE_HEADING)
            yield from ([rows[i], columns[j], table.spelt.get((i, j), value)] for i, j, value in cells)
        elif model.kind_of(name) != "emission":
            yield from ([], [name], [corner, *(column or "probability" for column in columns)])
            yield from ([row, *cells] for row, cells in zip(rows, table.written_rows(), strict=True))
    written = np.array(model.emission.table.written_rows(), dtype=object)
    for name, (headings, places) in model.emission.named_arrays.items():
        yield from ([], [name], [corner, *headings])
        for state, entries in zip(model.states, written, strict=True):
            yield from ([state, *cells] for cells in entries[np.atleast_2d(places)].tolist())


def _sequence_rows(document: Document) -> Iterator[Row]:
    for sequence in document.sequences:
        yield from ([], [SEQUENCE, sequence.name])
        headings, values = zip(*tick_columns(document.model, sequence), strict=True)
        yield headings
        yield from zip(*values, strict=True)


def tick_columns(model: Model, sequence: ticks.Sequence) -> list[Column]:
    """A sequence as a table of data."""
    known = (("true state", sequence.states), ("tick label", sequence.labels))
    return [
        ("tick", range(1, len(sequence) + 1)),
        *evidence_columns(model, sequence.observations, sequence.actions),
        *((heading, values) for heading, values in known if values is not None),
    ]


def evidence_columns(model: Model, seen: Sequence[Any], actions: Row | None) -> Iterator[Column]:
    """The action, if any, and each symbol or number that is read, under the headings that data files have."""
    if model.actions:
        yield "action", actions or (None,) * len(seen)
    emission = model.emission
    by_tick = list(map(emission.readings, seen)) if isinstance(emission, Sensors) else None
    for number, (name, sensor) in enumerate(emission.sensors.items()):
        readings: Sequence[Any] = seen if by_tick is None else [row[number] for row in by_tick]
        owner = model.owner_of(name)
        if len(sensor.features) <= 1:
            yield owner or "observation", readings
        for at, feature in enumerate(sensor.features if len(sensor.features) > 1 else ()):
            yield f"{owner or 'observed'} {feature}", [row and row[at] for row in readings]
