"""How a model or a result shows itself: as a short repr, as HTML tables in a notebook, and as data frames.

All three come from its one `Summary`. `runtime/summaries.py` says what is in each.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from fractions import Fraction
from functools import singledispatch
from html import escape
from typing import Any, NamedTuple

import numpy as np

from .messages import Message, Refusal
from .names import FLOATS, abridged
from .number_style import as_decimal

_MOST_ROWS, _MOST_COLUMNS, _MOST_TABLES = 12, 12, 12
_MOST_NAMES, _MOST_NOTES = 4, 8
_LONGEST_NAME, _LONGEST_CELL, _LONGEST_NOTE = 24, 48, 400
_READABLE_DENOMINATOR = 10**12
# Without these classes, Jupyter would typeset whatever lies between two dollar signs in users' names.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


class LabelledTable(NamedTuple):
    """`rows` has each level of labels, by its name. `values` is an array, or is indexed as one."""

    rows: Mapping[Any, Any]
    columns: Sequence[Any]
    values: Any
    spelt: Mapping[tuple[int, int], str] = {}


class Summary(NamedTuple):
    """A result's facts, tables and notes. A notebook shows the first `shown` tables, made on demand."""

    facts: Mapping[str, object]  # Those that are None are left out.
    tables: Mapping[str, Callable[[], LabelledTable]] = {}
    shown: int = 1
    notes: Callable[[], Iterable[object]] = tuple


@singledispatch
def summarise(subject: object) -> Summary:
    return Summary({})


class Summarised:
    """An object that is shown by its `Summary`. A dataclass that inherits this needs `repr=False`."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {_facts(summarise(self))}>"

    def _repr_html_(self) -> str:
        summary = summarise(self)
        shown = list(summary.tables)[: min(summary.shown, _MOST_TABLES)]
        tables = "".join(_html_table(name, summary.tables[name]) for name in shown)
        notes = [_text(note, _LONGEST_NOTE) for note in summary.notes() if note]
        if others := [_text(name, _LONGEST_NAME) for name in summary.tables if name not in shown]:
            notes.append(str(Message("to_frame also gives: {names}", names=abridged(others, _MOST_TABLES))))
        notes[_MOST_NOTES:-1] = ["…"] * (len(notes) > _MOST_NOTES + 1)
        return (
            f'<div class="{_NO_MATHS}"><p><b>{type(self).__name__}</b>: {escape(_facts(summary))}</p>'
            f'<div style="display: flex; flex-wrap: wrap; gap: 0 2em; align-items: start">{tables}</div>'
            f"{''.join(f'<p>{escape(note)}</p>' for note in notes)}</div>"
        )

    def to_frame(self, table: str | None = None) -> Any:
        """One of the tables as a pandas data frame, with the names of the states and the ticks' own labels.

        Args:
            table: its name, such as "filtered" or "transition". By default it is the first that is shown.
        """
        import pandas as pd

        tables = summarise(self).tables
        if (make := tables.get(next(iter(tables), "") if table is None else table)) is None:
            template = 'there is no table "{name}"; the tables are: {names}'
            raise Refusal(Message(template, name=table or "", names=abridged(tables, _MOST_TABLES)))
        rows, columns, values, _ = make()
        levels = [
            labels if isinstance(labels, pd.Index) else pd.Index(labels, name=name or None)
            for name, labels in rows.items()
        ]
        index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
        return pd.DataFrame(np.array(values), index, list(columns)).infer_objects()


def _facts(summary: Summary) -> str:
    return ", ".join(f"{name}={_fact(value)}" for name, value in summary.facts.items() if value is not None)


def _fact(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{abridged(map(_fact, value), _MOST_NAMES)}]"
    return repr(_text(value, _LONGEST_NAME)) if isinstance(value, str) else _text(value, _LONGEST_CELL)


def _text(value: object, longest: int) -> str:
    if isinstance(value, FLOATS):  # Large logs are compared by their differences, so they keep decimals.
        return f"{value:.2f}" if 100 <= abs(float(value)) < 1e12 else f"{value:.4g}"
    if isinstance(value, Fraction) and value.denominator > _READABLE_DENOMINATOR:
        return as_decimal(value, 4)
    if isinstance(value, tuple):
        return f"({abridged((_text(each, _LONGEST_NAME) for each in value), _MOST_NAMES)})"
    text = "?" if value is None else str(value)
    text = text.removesuffix(" 00:00:00") if isinstance(value, datetime) else text
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _html_table(name: str, make: Callable[[], LabelledTable]) -> str:
    try:
        rows, columns, values, spelt = make()
    except Refusal as refusal:  # Too large to work out. The facts still stand.
        return f"<p>{escape(str(refusal))}</p>"
    height, width = values.shape
    down, across = _ends(height, _MOST_ROWS), _ends(width, _MOST_COLUMNS)

    def cell(tag: str, value: object) -> str:
        return f"<{tag}>{escape(_text(value, _LONGEST_CELL))}</{tag}>"

    def line(row: int | None) -> str:
        labels = (cell("th", "…" if row is None else each[row]) for each in rows.values())
        numbers = (
            "…" if row is None or at is None else spelt.get((row, at), values[row, at]) for at in across
        )
        return f"<tr>{''.join(labels)}{''.join(cell('td', each) for each in numbers)}</tr>"

    headings = [*(level or "" for level in rows), *("…" if at is None else columns[at] for at in across)]
    size = f" ({height:,} × {width:,})" if None in (*down, *across) else ""
    return (
        f'<table style="margin: 0 0 1em"><caption style="caption-side: top; text-align: left">'
        f"{escape(_text(name, _LONGEST_CELL))}{size}</caption>"
        f"<thead><tr>{''.join(cell('th', each) for each in headings)}</tr></thead>"
        f"<tbody>{''.join(map(line, down))}</tbody></table>"
    )


def _ends(count: int, most: int) -> list[int | None]:
    """The places to show, with None where the middle is left out."""
    kept = most // 2 - 1
    return [*range(count)] if count <= most else [*range(kept), None, *range(count - kept, count)]
