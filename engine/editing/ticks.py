"""A sequence as a table with a row for each tick, and the edits to its cells."""

import csv
import io
import re
from collections import abc
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple

from ..base import Message, Refusal, limits
from ..base.typed_number import is_amount, read_number, shown_decimal_mark
from ..files.delimited import find_separator, guarded, split_rows, with_plain_newlines
from ..files.observation_text import Vocabulary, as_observation, read_names, split_words
from ..files.pasted_observations import DOUBTFUL_COMMAS, is_number_column, read_column
from ..model import Emission, Observation, Sequence
from ..model.emissions import UnreadableObservation
from ..model.per_tick import PerTick
from ..model.sequence import MISSING, WrongAction, unquoted
from .draft import Draft
from .sensors import observation_of

_Rows = abc.Sequence[abc.Sequence[str]]
_FIRST_LOOK = 50
_BRACKETED = re.compile(r"[(（]([^()（）]*)[)）]")
_NAMED = re.compile(r"\A\s*\w+\s*=")
_ACTION, _OBSERVED, _STATE = Message("action"), Message("observed"), Message("true state")


class TickColumn(NamedTuple):
    """`part` is the part of a Sequence that it shows, and `names` are what it may hold; none for numbers."""

    part: Literal["actions", "observations", "states"]
    title: Message | str
    names: tuple[str, ...]
    sensor: int = 0
    feature: int | None = None  # None unless the sensor has several.
    has_decimals: bool = False  # Counts have none.

    def read(self, cells: list[str], decimal_mark: str | None = None) -> list[Any]:
        """What means nothing here is kept as typed, to be marked."""
        if self.names:
            return Vocabulary(self.names).meanings(cells)
        return read_column(cells, decimal_mark, has_decimals=self.has_decimals)

    def takes(self, cell: str) -> bool:
        [value] = self.read([cell])
        return value is None or (value in self.names if self.names else read_number(cell) is not None)


@dataclass(frozen=True, eq=False)
class TickSheet:
    """One of a draft's sequences. Its columns are the action, each reading, and the true state."""

    draft: Draft
    index: int
    shows_states: bool = True

    @cached_property
    def sequence(self) -> Sequence:
        return self.draft.sequence(self.index)

    @cached_property
    def columns(self) -> list[TickColumn]:
        model, sequence, columns = self.draft.model, self.sequence, []
        if model.actions or sequence.actions:
            columns.append(TickColumn("actions", _ACTION, model.actions))
        for at, (part, sensor) in enumerate(model.emission.sensors.items()):
            name = model.owner_of(part)
            column = TickColumn(
                "observations", name or _OBSERVED, sensor.symbols, at, None, sensor.is_density
            )
            if len(sensor.features) > 1:
                titles = (f"{name} {feature}".strip() for feature in sensor.features)
                columns += (column._replace(title=title, feature=k) for k, title in enumerate(titles))
            elif sensor.columns or self.first_wrong:  # A plain chain has none, unless some are left over.
                columns.append(column)
        if self.shows_states or not columns:
            columns.append(TickColumn("states", _STATE, model.states))
        return columns

    @cached_property
    def first_wrong(self) -> int | None:
        """The tick of the first unreadable observation."""
        try:
            self.sequence.encoded(self.draft.model.emission)
        except UnreadableObservation as unreadable:
            return unreadable.tick
        return None

    @cached_property
    def problem_row(self) -> int | None:
        """The row that the sequence's problem is about, or None if it has no problem."""
        if not any((each.part, each.row) == ("sequences", self.index) for each in self.draft.problems):
            return None
        try:
            self.sequence.check(self.draft.model)
        except (UnreadableObservation, WrongAction) as wrong:
            return wrong.tick - 1
        except Refusal:
            known = {None, *self.draft.model.states}
            return next((row for row, name in enumerate(self.sequence.states or ()) if name not in known), 0)
        return None

    def value(self, row: int, column: TickColumn) -> Any:
        values = (getattr(self.sequence, column.part) or ())[row : row + 1]
        if not values or column.part != "observations":
            return values[0] if values else None
        reading = _item(self._emission.readings(values[0]), column.sensor, len(self._sensors))
        if column.feature is None:
            return reading
        return _item(_as_tuple(reading), column.feature, len(self._sensors[column.sensor].features))

    def text(self, row: int, column: int) -> str:
        value, (part, _, names, *_) = self.value(row, self.columns[column]), self.columns[column]
        if value is not None:
            return unquoted(value)
        is_optional = part == "states" or (part == "actions" and row < self.draft.model.initial_time)
        return "" if is_optional or MISSING in names or row >= len(self.sequence) else MISSING

    def why_wrong(self, row: int, column: int) -> Message | None:
        """Checks one cell, so that only those in view cost anything."""
        if self.problem_row is None or row >= len(self.sequence):
            return None
        model, shown = self.draft.model, self.columns[column]
        value = self.value(row, shown)
        if shown.part == "states":
            is_known = value is None or value in model.states
            return None if is_known else Message('"{name}" is not a state', name=value)
        try:
            if shown.part == "actions":
                earlier = (None if model.initial_time or not model.actions else model.actions[0],) * (row > 0)
                Sequence((None,) * (len(earlier) + 1), actions=(*earlier, value)).action_codes(model)
            else:
                self._check_reading(self.sequence.observations[row], shown, value)
        except (UnreadableObservation, WrongAction) as wrong:
            return wrong.cause
        return None

    def with_cells(self, top: int, cells: abc.Mapping[int, list[str]]) -> Draft:
        """With equally long runs of text in some columns, from row `top` down. The sequence grows to fit."""
        stop, length = top + max(map(len, cells.values()), default=0), len(self.sequence)
        sequence = _spliced(self.sequence, length, length, stop - length) if stop > length else self.sequence
        changes: dict[str, Any] = {}
        numbers = (texts[:1000] for index, texts in cells.items() if not self.columns[index].names)
        decimal_mark = shown_decimal_mark(chain.from_iterable(numbers))
        for index, texts in cells.items():
            column = self.columns[index]
            values = column.read(texts, decimal_mark)
            if column.part == "observations":
                old = changes.get(column.part) or sequence.observations[top:stop]
                values = [self._with_reading(column, *pair) for pair in zip(old, values, strict=True)]
            changes[column.part] = values
        parts = {part: _per_tick(sequence, part).spliced(top, stop, new) for part, new in changes.items()}
        return self.draft.with_sequence(self.index, _with_parts(sequence, parts))

    def typed(self, row: int, column: int, text: str) -> Draft:
        if self.bracketed(text, column)[1]:
            return self.pasted(text, range(row, row + 1), range(column, column + 1))
        return self.with_cells(row, {column: [text]})

    def filled(self, rows: range, columns: range, text: str) -> Draft:
        return self.with_cells(rows.start, {column: [text] * len(rows) for column in columns})

    def spliced(self, rows: range, blank: int = 0) -> Draft:
        """With so many blank ticks in place of `rows`."""
        return self.draft.with_sequence(self.index, _spliced(self.sequence, rows.start, rows.stop, blank))

    def as_text(self, rows: range, columns: range) -> str:
        """Tab-separated, as a spreadsheet pastes it."""

        def cell(row: int, column: int) -> str:
            return guarded(self.text(row, column)) if self.columns[column].names else self.text(row, column)

        out = io.StringIO()
        csv.writer(out, delimiter="\t", lineterminator="\n").writerows(
            [cell(i, j) for j in columns] for i in rows
        )
        return out.getvalue().removesuffix("\n")

    def pasted(self, text: str, rows: range, columns: range) -> Draft:
        """A block starts at the selection, or its headings place it. One value fills the selection."""
        text = with_plain_newlines(text).lstrip("\ufeff").removesuffix("\n")
        left, block = self.bracketed(text, columns.start)
        block = block or self._read_block(text, left)
        if len(block) == len(block[0]) == 1:
            return self.filled(rows, columns, block[0][0])
        width, headed = max(map(len, block)), self._headed(block[0])
        room = len(block[0]) if headed else len(self.columns) - left
        if width > room:
            template = "{width} columns do not fit there, where the table has {room}"
            raise Refusal(Message(template, width=width, room=room))
        block = block[1:] if headed else block
        places = headed or {left + at: at for at in range(width)}
        cells = {column: [row[at] if at < len(row) else "" for row in block] for column, at in places.items()}
        return self.with_cells(rows.start, cells) if block else self.draft

    def bracketed(self, text: str, column: int) -> tuple[int, _Rows]:
        """The rows of text such as (quiet, cool), (loud, hot), if any, and the column where they fit best."""
        between, groups = (pieces := _BRACKETED.split(_NAMED.sub("", text)))[::2], pieces[1::2]
        if not groups or "".join(between).strip(" \t\n,，、;；.。[]"):
            return column, []
        rows = [[word.strip("\"'") for word in split_words(group)] for group in groups]
        if f"({groups[0]})" in self.columns[column].names or min(map(len, rows)) < 2:
            return column, []
        readings = [at for at, each in enumerate(self.columns) if each.part == "observations"]
        starts = [readings[0], column, 0] if len(readings) == len(rows[0]) else [column, 0]
        return max(starts, key=lambda left: sum(map(TickColumn.takes, self.columns[left:], rows[0]))), rows

    @property
    def _emission(self) -> Emission:
        return self.draft.model.emission

    @cached_property
    def _sensors(self) -> list[Emission]:
        return list(self._emission.sensors.values())

    def _check_reading(self, observation: Observation, column: TickColumn, value: Any) -> None:
        readings, sensor = self._emission.readings(observation), self._sensors[column.sensor]
        if len(readings) != len(self._sensors):
            self._emission.encode([observation])
        reading, width = readings[column.sensor], len(sensor.features)
        if column.feature is not None and len(_as_tuple(reading)) == width:
            reading = _with_item((), column.feature, width, value)  # The other features may be to blame.
        sensor.encode([reading])

    def _with_reading(self, column: TickColumn, observation: Observation, value: Any) -> Observation:
        readings, count = self._emission.readings(observation), len(self._sensors)
        if column.feature is not None:
            old, width = _item(readings, column.sensor, count), len(self._sensors[column.sensor].features)
            value = as_observation(_with_item(_as_tuple(old), column.feature, width, value))
        return observation_of(self._emission, _with_item(readings, column.sensor, count, value))

    def _read_block(self, text: str, left: int) -> _Rows:
        """Without tabs, text that suits the first column runs down it, even if it is all on one line."""
        first, lines = self.columns[left], text.split("\n")
        block = [row or [""] for row in split_rows(text, find_separator(text))] or [[""]]
        if len(block[0]) > 1 and self._headed(block[0]):
            return block
        if "\t" not in text and self._is_one_column(lines[:_FIRST_LOOK], left):
            return [[line] for line in lines]
        across = self.columns[left:]
        if len(block) > 1 or (len(block[0]) <= len(across) and all(map(TickColumn.takes, across, block[0]))):
            return block
        words = [name or "" for name in read_names(text, first.names)] if first.names else block[0]
        if words and all(map(first.takes, words[:_FIRST_LOOK])):
            return [[word] for word in words]
        return block if "\t" in text or len(block[0]) <= len(across) else [[word] for word in words]

    def _is_one_column(self, lines: list[str], left: int) -> bool:
        """Whether each line is one cell. Numbers whose commas could part cells as well are refused."""
        column = self.columns[min(self._headed(lines[:1]), default=left)]
        if not (all(map(column.takes, lines)) or (not column.names and is_number_column(lines))):
            return False
        after_commas = [line.split(",")[1] for line in lines if "," in line]
        has_title = not ("," in lines[0] or column.takes(lines[0]) or is_amount(lines[0]))
        fits_across = any(
            all(map(following.takes, after_commas)) for following in self.columns[left + 1 : left + 2]
        )
        fits_down = len(lines) == 1 and lines[0].count(",") > 1
        if after_commas and not column.names and not has_title and (fits_across or fits_down):
            raise Refusal(DOUBTFUL_COMMAS)
        return True

    def _headed(self, row: abc.Sequence[str]) -> dict[int, int]:
        """The place in a row of headings of each column that it names; none if it is a row of values."""
        known: dict[str, int | None] = {"t": None, "tick": None}
        for index, column in enumerate(self.columns):
            own = (
                (column.title,)
                if isinstance(column.title, str)
                else (str(column.title), column.part, column.part[:-1])
            )
            known |= dict.fromkeys(map(str.casefold, own), index)
        names = [cell.strip().casefold() for cell in row]
        if not known.keys() >= set(names) or all(map(TickColumn.takes, self.columns, row)):
            return {}
        return {place: at for at, place in enumerate(map(known.get, names)) if place is not None}


def _as_tuple(reading: Any) -> tuple[Any, ...]:
    return reading if isinstance(reading, tuple) else () if reading is None else (reading,)


def _item(values: tuple[Any, ...], at: int, width: int) -> Any:
    """Where there are too many values, the last column shows all the rest, so that none is hidden."""
    if at == width - 1 and len(values) > width:
        return values[at:]
    return values[at] if at < len(values) else None


def _with_item(values: tuple[Any, ...], at: int, width: int, value: Any) -> tuple[Any, ...]:
    padded = values + (None,) * (width - len(values))
    return (*padded[:at], value, *(padded[at + 1 :] if at < width - 1 else ()))


def _per_tick(sequence: Sequence, part: str) -> PerTick:
    values = PerTick.of(getattr(sequence, part) or ())
    return (
        values if len(values) >= len(sequence) else PerTick(values + (None,) * (len(sequence) - len(values)))
    )


def _with_parts(sequence: Sequence, parts: abc.Mapping[str, Any]) -> Sequence:
    """States, actions or labels of which none is left are dropped."""
    kept: dict[str, Any] = {
        part: new if part == "observations" or any(new) else None for part, new in parts.items()
    }
    return replace(sequence, **kept)


def _spliced(sequence: Sequence, start: int, stop: int, blank: int) -> Sequence:
    limits.TICKS.check(len(sequence) - (stop - start) + blank)
    present = ["observations", *(part for part in ("actions", "states", "labels") if getattr(sequence, part))]
    parts = {
        part: _per_tick(sequence, part).spliced(start, stop, ["" if part == "labels" else None] * blank)
        for part in present
    }
    return _with_parts(sequence, parts)
