"""Sequences from the columns of a sheet, or from its rows."""

import re
from collections.abc import Sequence as Listed
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from typing import Any

import numpy as np

from ...base import Message, Refusal
from ...base.typed_number import is_doubtful, read_amount, shown_decimal_mark
from ...model import Emission, Observation, Sequence
from .. import bounds
from ..listing import NOT_USED, OBSERVATIONS, Usage
from ..observation_text import as_observation, is_missing, read_numbers
from ..reading import Reading
from ..source import Words
from .dates import Group, in_time_order
from .headings import names_a_time
from .layout import Columns
from .roles import Roles
from .target import Target, infer_emission
from .words import read_words, several_sequences

_TRIED_FIRST = 1_000
_WORDS = re.compile(r"words?|tokens?|词语?|单词", re.IGNORECASE)


@dataclass(frozen=True)
class _Ticks:
    """The `cells` that hold each feature, with its name, and the row and label of each tick."""

    columns: Columns
    cells: list[list[str]]
    names: list[str]
    rows: Listed[int]
    labels: tuple[str, ...] | None

    def line(self, tick: int) -> int:
        return self.columns.line(self.rows[tick])


def read_columns(
    columns: Columns, roles: Roles, target: Target, reading: Reading, *, may_be_blank: bool = False
) -> tuple[list[Sequence], Emission]:
    _mark(columns, roles)
    if roles.by_rows and len(roles.observations) == 1:  # Each cell spells a whole sequence.
        cells = enumerate(columns.cells[roles.observations[0]])
        texts = [Words(cell, _name(columns, roles, row), columns.line(row)) for row, cell in cells]
        return read_words(texts, target, reading)
    ticks = _along_rows(columns, roles, target, reading) if roles.by_rows else _down_columns(columns, roles)
    tags = None if roles.state is None else columns.cells[roles.state]
    emission = target.emission or _inferred(ticks, roles, tags, reading)
    path = None if tags is None else target.true_states(tags, ticks.line)
    whole = Sequence(tuple(_observations(ticks, emission, target, reading)), "", path, ticks.labels)
    if len(columns.cells) > 1 and not may_be_blank and all(observation is None for observation in whole):
        raise Refusal(Message('the column "{name}" holds no observations', name=ticks.names[0]))
    Target(emission).check(whole, ticks.line, reading)
    groups = _groups(ticks, roles, reading)
    bounds.SEQUENCES.check(len(groups))
    if ticks.labels:
        are_times = roles.label is not None and names_a_time(columns.names[roles.label])
        groups = in_time_order(groups, ticks.labels, are_times, reading)
    return [_picked(whole, group) for group in groups], emission


def _mark(columns: Columns, roles: Roles) -> None:
    uses = dict.fromkeys(roles.observations, Usage(OBSERVATIONS))
    others = {
        Message("labels"): roles.label,
        Message("true states"): roles.state,
        Message("sequences"): roles.sequence,
    }
    uses |= {at: Usage(role) for role, at in others.items() if at is not None}
    for at, (place, name) in enumerate(zip(columns.places, columns.names, strict=True)):
        columns.sheet.listing.columns[place - 1] = name, uses.get(at, Usage(NOT_USED, is_skipped=True))


def _name(columns: Columns, roles: Roles, row: int) -> str:
    return "" if roles.sequence is None else columns.cells[roles.sequence][row].strip()


def _down_columns(columns: Columns, roles: Roles) -> _Ticks:
    cells = [columns.cells[at] for at in roles.observations]
    labels = None if roles.label is None else tuple(map(str.strip, columns.cells[roles.label]))
    return _Ticks(
        columns, cells, [columns.names[at] for at in roles.observations], range(len(cells[0])), labels
    )


def _along_rows(columns: Columns, roles: Roles, target: Target, reading: Reading) -> _Ticks:
    """Read the observations along each row, up to its last filled cell, so that rows may differ in length."""
    names, width = [columns.names[at] for at in roles.observations], target.width
    cells: list[str] = []
    rows: list[int] = []
    labels: list[str] = []
    for row, own in enumerate(zip(*(columns.cells[at] for at in roles.observations), strict=True)):
        length = next((at + 1 for at in reversed(range(len(own))) if own[at].strip()), 0)
        if length % width:
            template = "line {line} has {count} values, and an observation takes {width}"
            raise Refusal(Message(template, line=columns.line(row), count=length, width=width))
        cells += own[:length]
        rows += [row] * (length // width)
        labels += names[:length]
    is_labelled = columns.heading and reading.corrections.split == "lines" and width == 1
    features = [cells[feature::width] for feature in range(width)]
    return _Ticks(columns, features, names[:width], rows, tuple(labels) if is_labelled else None)


def _inferred(ticks: _Ticks, roles: Roles, tags: list[str] | None, reading: Reading) -> Emission:
    features = ticks.names if ticks.columns.heading else [f"x{at + 1}" for at in roles.observations]
    is_named = not roles.by_rows and (ticks.columns.heading or len(features) > 1)
    pairs = zip(ticks.cells[0], tags, strict=True) if tags and reading.corrections.tagged is not False else ()
    tagged = {word for word, tag in set(pairs) if not is_missing(tag)}
    return infer_emission(chain.from_iterable(ticks.cells), features if is_named else [], reading, tagged)


def _observations(ticks: _Ticks, emission: Emission, target: Target, reading: Reading) -> Listed[Observation]:
    """The observation at each tick. `emission` is the target's or, if that has none, the inferred one."""
    known = Target(emission)
    if len(ticks.cells) != known.width:
        template = "the model needs {needed} columns of observations, and {count} were found"
        raise Refusal(Message(template, needed=known.width, count=len(ticks.cells)))
    seen: Listed[Observation]
    if known.symbols:  # Data of another kind is refused before all of it is looked up.
        known.check(
            Sequence(tuple(known.symbols.meanings(ticks.cells[0][:_TRIED_FIRST]))), ticks.line, reading
        )
        seen = known.symbols.meanings(ticks.cells[0])
    else:
        mark = reading.corrections.decimal_mark or _decimal_mark(ticks, emission, reading)
        reading.understand(decimal_mark=mark)
        features = enumerate(zip(ticks.cells, ticks.names, strict=True))
        numbers = [_numbers(cells, name, target.scale(at), mark, reading) for at, (cells, name) in features]
        rows: Any = numbers[0] if len(numbers) == 1 else list(zip(*numbers, strict=True))
        seen = list(map(as_observation, rows)) if numbers[1:] and None in numbers[0] else rows
    return seen


def _groups(ticks: _Ticks, roles: Roles, reading: Reading) -> list[Group]:
    """The ticks of each sequence. Blank lines part nothing if the labels run on across them."""
    columns, rows, labels = ticks.columns, ticks.rows, ticks.labels
    split, everything = reading.corrections.split, range(len(rows))
    if split == "lines":
        return [
            Group(_name(columns, roles, row), list(own)) for row, own in groupby(everything, rows.__getitem__)
        ]
    if roles.sequence is not None and split != "blank-lines":
        by_name: dict[str, list[int]] = {}
        name = ""
        for tick, cell in enumerate(columns.cells[roles.sequence]):
            name = cell.strip() or name  # A blank continues the sequence above, as under a merged cell.
            by_name.setdefault(name, []).append(tick)
        return list(map(Group, by_name, by_name.values()))
    has_blocks = 0 < len(columns.breaks) < len(columns.cells[0]) - 1
    if split is None and has_blocks and not (labels and len(set(labels)) == len(labels)):
        is_a_corpus = (
            columns.sheet.separator in (None, "\t")
            and columns.sheet.text
            and _WORDS.fullmatch(ticks.names[0])
        )
        if roles.state is None or not (is_a_corpus or reading.corrections.tagged):
            raise several_sequences(reading, by_lines=False, by_blocks=True)
        split = "blank-lines"
        reading.notes.append(Message("Each blank line ends a sentence."))
    reading.understand(split=split or "none")
    if split == "none" and has_blocks and len(columns.cells) == 1:
        reading.notes.append(
            Message("Blank rows were skipped. To mark a missing observation, write ? there.")
        )
    starts = np.searchsorted(rows, columns.breaks).tolist() if split == "blank-lines" else []
    return [Group("", everything[start:end]) for start, end in pairwise([0, *starts, len(rows)])]


def _picked(whole: Sequence, group: Group) -> Sequence:
    if group == ("", range(len(whole))):
        return whole
    parts: list[Any] = [whole.observations, whole.states, whole.labels]
    seen, states, labels = (values and tuple(map(values.__getitem__, group.ticks)) for values in parts)
    return Sequence(seen, group.name, states, labels)


def _numbers(
    cells: list[str], name: str, scale: float | None, mark: str, reading: Reading
) -> list[float | str | None]:
    values = read_numbers(cells, mark)
    if str not in set(map(type, values)):
        return values
    amounts = _amounts([each for each in values if isinstance(each, str)], name, scale, mark, reading)
    return list(map(amounts.get, values, values))


def _amounts(
    cells: list[str], name: str, scale: float | None, mark: str, reading: Reading
) -> dict[Any, float | str]:
    """The value of each sum of money. A letter that ends all of them may be a unit, as K is in 273.1K."""
    amounts = {cell: read_amount(cell, mark) for cell in cells}
    cells = sorted(cells[:_TRIED_FIRST], key=lambda cell: not amounts[cell] or isinstance(amounts[cell], str))
    letter, wanted = cells[0][-1:], reading.corrections.multipliers
    if letter not in ("K", "M", "B") or (
        wanted is None and not all(cell.endswith(letter) and cell[0] not in "$€£¥" for cell in amounts)
    ):
        return amounts
    bare = {cell: read_amount(cell.rstrip("KMB"), mark) for cell in amounts}
    scaled, plain = amounts[cells[0]], bare[cells[0]]
    # The letter is in doubt if the model's scale is nearer to the bare number or, with no model, if it is K.
    are_numbers = isinstance(scaled, float) and isinstance(plain, float)
    if (
        wanted is None
        and are_numbers
        and (letter == "K" if scale is None else scale**2 < float(scaled) * float(plain))
    ):
        template = 'column "{name}": the {letter} of "{cell}" may be a unit or a multiplier'
        raise reading.ask(
            Message(template, name=name, letter=letter, cell=cells[0]),
            [
                reading.option(Message("A unit: it is {value:,.10g}", value=plain), multipliers=False),
                reading.option(Message("A multiplier: it is {value:,.10g}", value=scaled), multipliers=True),
            ],
        )
    reading.understand(multipliers=wanted is not False)
    return bare if wanted is False else amounts


def _decimal_mark(ticks: _Ticks, emission: Emission, reading: Reading) -> str:
    chosen, columns = ticks.cells, ticks.columns
    if shown := shown_decimal_mark(chain.from_iterable(chosen)):
        return shown
    marked = (
        (tick, cell) for cells in chosen for tick, cell in enumerate(cells) if "," in cell or "." in cell
    )
    tick, cell = next(((tick, cell) for tick, cell in marked if is_doubtful(cell)), (0, ""))
    if not cell or ("." in cell and columns.sheet.separator not in (";", "；")):
        return "."
    others = (
        cells[:_TRIED_FIRST]
        for cells, column in zip(columns.cells, reading.columns, strict=True)
        if column.fits
    )
    if shown := shown_decimal_mark(chain.from_iterable(others)):
        return shown
    if not emission.is_density:  # A count has no decimals.
        return "," if "." in cell else "."
    raise reading.ask(
        Message(
            'line {line}: "{cell}" may have decimals or thousands', line=ticks.line(tick), cell=cell.strip()
        ),
        [
            reading.option(Message("The decimal mark is a point"), decimal_mark="."),
            reading.option(Message("The decimal mark is a comma"), decimal_mark=","),
        ],
    )
