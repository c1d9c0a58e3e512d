"""The sequences among the variables of a file, and what their codes stand for."""

from dataclasses import replace
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np

from ...base import Message, Refusal
from ...base.names import abridged
from ...base.typed_number import is_number
from ...model import Sequence
from .. import bounds
from ..model_file import json_text
from ..observation_text import as_single_values
from ..reading import Reading
from ..source import Found, Variable, Words
from .labelled import Tables
from .part_names import VAGUE_NAMES, plain
from .variables import Parts, names_in, skip

_NAMES_OF_AN_ALPHABET = ("observations", "observation", "obs", "o", "emissions")


def known_symbols(tables: Tables, reading: Reading) -> list[str]:
    """The names of the symbols, or else every number that could stand for one."""
    if (emission := tables.by_part.get("emission")) is None:
        return list(reading.model.emission.symbols) if reading.model else []
    return emission.columns or tables.symbols or list(map(str, range(emission.table.shape[1] + 1)))


def pick_sequences(parts: Parts, others: list[Variable], tables: Tables, reading: Reading) -> None:
    """Settle which variables are sequences. Tutorials call the alphabet "observations" too."""
    named = parts.pop("observations", [])
    sequences = [each for each in named if not any(each in other.sources for other in named)]
    if "emission" in tables.by_part and "lengths" not in parts:
        unknown = [each for each in others if _spells_symbols(each, tables)]
        has_rival, assigned = len(sequences + unknown) > 1, reading.corrections.assigned or {}
        alphabets = [
            each for each in sequences if each.name not in assigned and _is_alphabet(each, tables, has_rival)
        ]
        for alphabet in alphabets[:1]:
            sequences.remove(alphabet)
            parts["symbols"], tables.symbols = [alphabet], names_in(alphabet.value)
        if alphabets and not has_rival:
            template = '"{name}" lists each symbol once, so it was taken for the alphabet.'
            reading.notes.append(Message(template, name=alphabets[0].name))
        sequences = sequences or unknown
    others[:] = [each for each in others if each not in sequences]
    for variable in sequences:
        if reading.model_only:
            skip(variable)
        elif _is_other_data(variable, tables, reading):
            others.append(variable)
        else:
            parts.setdefault("observations", []).append(variable)


def add_sequences(parts: Parts, tables: Tables, found: Found, reading: Reading) -> None:
    """Add the observations to `found`. Several variables lend their sequences their names."""
    variables = parts.get("observations", [])
    sequences: list[Sequence] = []
    texts: list[Words] = []
    for variable in variables:
        name, value = variable.name if len(variables) > 1 else "", _as_list(variable.value)
        line = variable.lines[0] if variable.lines else 1
        if isinstance(value, str):
            texts.append(Words(value, name, line))
        elif variable.is_in_script and _are_runs_of_letters(value, known_symbols(tables, reading)):
            texts += [Words(run, line=line) for run in value]
        elif value and isinstance(value[0], list) and _holds_sequences(value, tables, reading):
            bounds.SEQUENCES.check(len(value))
            sequences += [Sequence(tuple(row)) for row in value]
        else:
            sequences += _cut_to_lengths(value, name, {part: own[0].value for part, own in parts.items()})
    if "emission" in tables.by_part and (sequences or texts):
        seen = names_in(texts[0].text[:1000]) if texts else sequences[0].observations[:1000]
        _check_symbols_are_named({each for each in seen if isinstance(each, str)}, tables, reading)
        sequences = _decoded(sequences, tables, found, reading)
    found.words += texts
    found.sequences += sequences


def _spells_symbols(variable: Variable, tables: Tables) -> bool:
    """Whether a list or string holds only named symbols, and is not simply a list of them all."""
    symbols = tables.by_part["emission"].columns or tables.symbols or []
    if not isinstance(variable.value, str | list | np.ndarray) or any(map(is_number, symbols[:50])):
        return False
    names = names_in(variable.value)
    return len(names) > 1 and set(names) <= set(symbols) and sorted(names) != sorted(symbols)


def _is_alphabet(variable: Variable, tables: Tables, has_rival: bool) -> bool:
    """Whether a variable lists the symbols. `has_rival` says that another could be the sequence."""
    table, _, columns = tables.by_part["emission"]
    name, names = plain(variable.name), names_in(variable.value)
    if (
        name not in _NAMES_OF_AN_ALPHABET
        or tables.symbols
        or not len(set(names)) == len(names) == table.shape[1]
    ):
        return False
    if columns:
        return set(names) == set(columns) and (has_rival or (names == columns and name.endswith("ons")))
    return has_rival or not any(map(str.isdecimal, names))


def _is_other_data(variable: Variable, tables: Tables, reading: Reading) -> bool:
    """Whether a script's x or data holds anything but symbols and their codes."""
    if not (variable.is_in_script and plain(variable.name) in VAGUE_NAMES and "emission" in tables.by_part):
        return False
    codes = map(str, range(len(tables.symbols or ()) + 1))
    return not set(names_in(variable.value)) <= {*known_symbols(tables, reading), *codes}


def _as_list(value: Any) -> list[Any] | str:
    if isinstance(value, np.ndarray):
        value = (value[:, 0] if value.shape[1:] == (1,) else value).tolist()
    if not isinstance(value, list | str):
        raise Refusal(Message("the observations must be a list"))
    return value


def _are_runs_of_letters(values: list[Any], symbols: list[str]) -> bool:
    are_letters = bool(symbols) and all(len(name) == 1 for name in symbols)
    return are_letters and all(isinstance(each, str) and len(each) > 1 for each in values)


def _cut_to_lengths(values: list[Any], name: str, given: dict[str, Any]) -> list[Sequence]:
    """hmmlearn lays sequences end to end, and our .npz does the same with their true states and labels."""
    with bounds.damage_refused():
        lengths = [int(length) for length in np.ravel(given.get("lengths", len(values)))]
        if sum(lengths) != len(values) or min(lengths, default=0) < 0:
            template = "lengths add up to {total}, but there are {count} observations"
            raise Refusal(Message(template, total=sum(lengths), count=len(values)))
        bounds.SEQUENCES.check(len(lengths))
        has_details = "sequence_details" in given
        details = (
            json_text.parse(str(given["sequence_details"]))
            if has_details
            else [{"name": name}] * len(lengths)
        )
        states, labels = (names_in(given.get(key, [])) for key in ("true_states", "tick_labels"))
        sequences = []
        for (start, end), detail in zip(pairwise(accumulate(lengths, initial=0)), details, strict=True):
            path = tuple(state or None for state in states[start:end]) if detail.get("states", True) else ()
            ticks = tuple(labels[start:end]) if detail.get("labels", True) else ()
            sequences.append(
                Sequence(tuple(values[start:end]), str(detail.get("name", "")), path or None, ticks or None)
            )
    return sequences


def _holds_sequences(rows: list[Any], tables: Tables, reading: Reading) -> bool:
    """Whether the rows are sequences, and not the features of one tick each."""
    if not all(isinstance(row, list) for row in rows):
        return False
    widths = set(map(len, rows))
    if tables.by_part:
        return widths != {tables.by_part["means"].table.shape[1] if "means" in tables.by_part else 1}
    if reading.corrections.split == "lines":
        return True
    if reading.model and reading.model.emission.symbols:
        return widths != {1}
    return (
        len(widths) > 1
        or len(rows) == 1
        or any(isinstance(cell, list | str) and not is_number(str(cell)) for cell in rows[0])
    )


def _check_symbols_are_named(seen: set[str], tables: Tables, reading: Reading) -> None:
    """Ask for the symbols' order if the observations are words and the emission table has no labels."""
    emission, words = tables.by_part["emission"], sorted(seen - {"?"})
    are_named = emission.columns or tables.symbols or reading.corrections.symbol_names
    if words and not (are_named or any(map(is_number, words))):
        names = tuple("ACGT" if set(words) <= set("ACGT") and emission.table.shape[1] == 4 else words)
        template = (
            "the columns of the emission table have no names, so give those of {symbols} in their order"
        )
        option = reading.option(Message("{names}", names=", ".join(names)), symbol_names=names)
        raise reading.ask(Message(template, symbols=abridged(words, 8)), [option])


def _decoded(sequences: list[Sequence], tables: Tables, found: Found, reading: Reading) -> list[Sequence]:
    """The sequences with their codes turned into the file's symbols, if it lists any."""
    emission, symbols = tables.by_part["emission"], tables.symbols or []
    first_seen = next((each for each in chain.from_iterable(sequences) if each is not None), "")
    if isinstance(first_seen, str) or (emission.columns and not symbols) or any(map(is_number, symbols)):
        return sequences
    sequences = [replace(each, observations=as_single_values(each.observations)) for each in sequences]
    codes = set(chain.from_iterable(sequences)) - {None}
    is_transposed = "emission" in (reading.corrections.transposed or ())
    first = _first_number(codes, emission.table.shape[0 if is_transposed else 1], found, reading)
    names: dict[Any, Any] = dict(enumerate(symbols, first))
    return [
        replace(each, observations=tuple(map(names.get, each, each))) if names else each for each in sequences
    ]


def _first_number(codes: set[Any], count: int, found: Found, reading: Reading) -> int:
    """What `count` symbols are numbered from. The format's rule holds unless the codes contradict it."""
    if reading.corrections.first_number is not None:
        return reading.corrections.first_number
    fitting = [first for first in (0, 1) if codes <= set(range(first, first + count))]
    if found.first_number is None and len(fitting) == 1:
        found.first_number = fitting[0]
    if fitting and found.first_number not in fitting:
        options = (reading.option(Message("Count from {first}", first=n), first_number=n) for n in fitting)
        raise reading.ask(Message("the file does not show what its symbols are counted from"), options)
    return found.first_number or 0
