"""The sequences among what the formats found, whether as arrays, running text or sheets."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from ...base import Message, limits
from ...base.names import as_name
from ...base.typed_number import read_cell
from ...model import Emission, Sequence
from ...model.emissions import Sensors
from ..listing import END, NOT_USED
from ..observation_text import Vocabulary, as_single_values, is_missing, read_numbers
from ..reading import Reading
from ..source import Found, Worksheet
from .actions_and_sensors import read_actions_and_sensors
from .columns import read_columns
from .layout import find_columns
from .roles import find_roles
from .shape import as_table
from .tagged import read_tagged
from .target import Target, infer_emission, infer_symbols, without_unknown
from .words import read_running_text, read_words

Data = tuple[list[Sequence], Emission]


def read_data(found: Found, target: Target, reading: Reading) -> Data:
    """The sequences, and the emission that they were read for, which is inferred if the target has none."""
    readers: list[Callable[[Target, Reading], Data]] = [partial(_read_sheets, each) for each in found.sheets]
    readers += [partial(read_words, found.words)] if found.words else []
    readers += [partial(_read_arrays, found.sequences)] if found.sequences else []
    sequences, emission = readers[0](target, reading)
    for read in readers[1:]:  # With no model, each file may bring more symbols.
        more, own = read(target if emission.symbols else replace(target, emission=emission), reading)
        sequences += more
        if not target.emission and emission.symbols:
            names = Counter([*emission.symbols, *own.symbols])
            emission = infer_symbols(names, reading, names)
    sequences = without_unknown(sequences, emission.symbols, reading)
    if reading.corrections.split == "none" and len(sequences) > 1:
        sequences = [_joined(sequences)]
    return sequences, emission


def _joined(sequences: list[Sequence]) -> Sequence:
    def end_to_end(part: str, filler: str | None = None) -> Any:
        given = [getattr(each, part) for each in sequences]
        parts = (own or (filler,) * len(each) for own, each in zip(given, sequences, strict=True))
        return tuple(chain.from_iterable(parts)) if any(given) else None

    states, labels, actions = end_to_end("states"), end_to_end("labels", ""), end_to_end("actions")
    return Sequence(tuple(chain.from_iterable(sequences)), "", states, labels, actions)


def _read_arrays(sequences: list[Sequence], target: Target, reading: Reading) -> Data:
    emission = target.emission or _inferred(sequences, reading)
    sequences = [
        _as_observations(sequence, emission, target.symbols or Vocabulary(emission.symbols))
        for sequence in sequences
    ]
    if len(sequences) == 1:  # Among several, the document's own check says which is at fault.
        target.check(sequences[0], None, reading)
    return sequences, emission


def _inferred(sequences: list[Sequence], reading: Reading) -> Emission:
    ticks = [tick for sequence in sequences for tick in sequence if tick is not None]
    width = len(ticks[0]) if ticks and isinstance(ticks[0], list | tuple) else 1
    values = chain.from_iterable(tick if isinstance(tick, list | tuple) else [tick] for tick in ticks)
    features = [f"x{number + 1}" for number in range(width)] if width > 1 else []
    return infer_emission(map(as_name, values), features, reading)


def _as_observations(sequence: Sequence, emission: Emission, symbols: Vocabulary) -> Sequence:
    """The sequence with its values as numbers or names. An unreadable value stays, to be named."""
    limits.TICKS.check(len(sequence))
    values: Any = sequence.observations
    kinds = set(map(type, values))
    if emission.features and not isinstance(emission, Sensors):
        values = _as_numbers(values, kinds, len(emission.features))
    if emission.features or isinstance(emission, Sensors):
        return replace(sequence, observations=emission.decode(emission.encode(values)))
    values = as_single_values(values)
    read = {value: None if value is None else symbols.meaning(as_name(value)) for value in set(values)}
    is_as_it_was = kinds == {str} and all(value == name for value, name in read.items())
    return sequence if is_as_it_was else replace(sequence, observations=tuple(map(read.get, values)))


def _as_numbers(values: Any, kinds: set[type], width: int) -> Any:
    """Read the text among the values as numbers: all at once if it is regular, or else cell by cell."""
    if kinds == {str}:
        return read_numbers(list(values), None)
    if kinds <= {float, int, type(None)} or (kinds == {list} and set(map(type, values[0])) == {float}):
        return values
    are_rows = kinds <= {list, tuple} and set(map(len, values)) == {width}
    if are_rows and set(map(type, cells := list(chain.from_iterable(values)))) == {str}:
        return list(zip(*[iter(read_numbers(cells, None))] * width, strict=True))
    return list(map(_numbers, values))


def _numbers(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return tuple(cell if isinstance(cell, list) else _numbers(cell) for cell in value)
    if not isinstance(value, str):
        return value
    return None if is_missing(value) else read_cell(value)


def _read_sheets(sheets: list[Worksheet], target: Target, reading: Reading) -> Data:
    sheet = _chosen_sheet(sheets, target, reading)
    if target.emission and (target.actions or target.has_sensors):
        return read_actions_and_sensors(sheet, target, reading), target.emission
    if tagged := read_tagged(sheet, target, reading):
        return tagged
    if table := as_table(sheet, target, reading):
        marks = len(table.listing.spans)
        columns = find_columns(table, target.symbols, reading)
        if roles := find_roles(columns, target, reading):
            return read_columns(columns, roles, target, reading)
        del table.listing.spans[marks:]
    reading.columns = ()
    return read_running_text(sheet, target, reading)


def _chosen_sheet(sheets: list[Worksheet], target: Target, reading: Reading) -> Worksheet:
    """The one sheet of a workbook that fits the model or, with no model, has more than a few rows."""

    def fits(sheet: Worksheet) -> bool:
        fitting = sum(any(map(target.fits, row)) for row in sheet.head.values())
        return 2 * fitting >= len(sheet.head) if target.emission else len(sheet.head) > 2

    chosen, *others = (len(sheets) > 1 and list(filter(fits, sheets))) or sheets
    if others:
        names = [sheet.name for sheet in (chosen, *others)]
        raise reading.ask(
            Message("the observations could be on the sheets {names}", names=", ".join(names)),
            (reading.option(Message("{name}", name=name), sheet=name) for name in names),
        )
    for sheet in (sheet for sheet in sheets if sheet is not chosen):
        sheet.listing.skip(range(1, END), NOT_USED)
    reading.understand(sheet=chosen.name or None)
    return chosen
