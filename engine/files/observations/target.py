"""What observations are read for: a model, or the kind of model that the data alone suggest."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from collections.abc import Sequence as Listed
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import cast
from unicodedata import normalize

import numpy as np

from ...base import Message, Refusal, limits
from ...base.names import abridged, as_name
from ...base.typed_number import is_amount, read_cell
from ...model import Categorical, Emission, Gaussian, Model, Numeric, Sequence, Table
from ...model.emissions import Sensors, UnreadableObservation
from ...model.emissions.poisson import Poisson
from ..observation_text import Vocabulary, is_gap, is_missing
from ..reading import Reading

LineOf = Callable[[int], int]  # The line of the file that holds a tick, counted from 0.

# A die or a code has a few whole values; a count has many.
MOST_NUMBERED_SYMBOLS = 12
_DISTINCT_LOOKED_AT = 2_000
_CODE = re.compile(r"\(\d\)|\d-")  # A choice or a grade, rather than a loss.


@dataclass(frozen=True)
class Target:
    """The emission and the states that observations must fit. Both are empty if there is no model yet."""

    emission: Emission | None = None
    states: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()

    @staticmethod
    def of(model: Model) -> "Target":
        return Target(model.emission, model.states, model.actions)

    @property
    def has_sensors(self) -> bool:
        return isinstance(self.emission, Sensors)

    @cached_property
    def symbols(self) -> Vocabulary | None:
        return Vocabulary(self.emission.symbols) if self.emission and self.emission.symbols else None

    @property
    def features(self) -> tuple[str, ...]:
        return self.emission.features if self.emission else ()

    @property
    def width(self) -> int:
        """How many values make one observation."""
        return max(1, len(self.features))

    def scale(self, feature: int) -> float | None:
        """The size of the model's largest mean for a feature, or None if there is no model."""
        return float(abs(cast(Numeric, self.emission).means[:, feature]).max()) if self.features else None

    def fits(self, cell: str) -> bool:
        if self.emission and self.has_sensors:
            return any(Target(sensor).fits(cell) for sensor in self.emission.sensors.values())
        return self.symbols.knows(cell) if self.symbols else is_amount(cell)

    def check(self, sequence: Sequence, line_of: LineOf | None, reading: Reading) -> None:
        """Refuse the first observation that the emission cannot read, with its line if that is known."""
        if not self.emission or (self.symbols and reading.corrections.unknown):
            return
        try:
            sequence.encoded(self.emission)
        except UnreadableObservation as slip:
            if self.symbols:
                label = Message("Take unknown symbols as missing observations")
                reading.remedy = reading.option(label, unknown="missing")
            place = Message("line {line}", line=line_of(slip.tick - 1)) if line_of else None
            raise (Refusal(slip.cause).at(place) if place else slip) from None

    def true_states(self, cells: list[str], line_of: LineOf) -> tuple[str | None, ...]:
        """Read a column of true states. With no model, every name but a missing value's is a state."""
        known = self.states or tuple({cell.strip() for cell in set(cells) if not is_missing(cell)})
        path = Vocabulary(known).meanings(cells)
        if unknown := set(path) - {None, *known}:
            tick = min(map(path.index, list(unknown)[:100]))
            raise Refusal(
                Message('line {line}: "{name}" is not a state', line=line_of(tick), name=path[tick])
            )
        return tuple(path)


def share_of(cells: list[str], test: Callable[[str], object]) -> float:
    """The share of the cells that pass a test, which is tried once on each different text."""
    return sum(count for cell, count in Counter(cells).items() if test(cell)) / max(len(cells), 1)


def without_unknown(sequences: list[Sequence], symbols: tuple[str, ...], reading: Reading) -> list[Sequence]:
    """The sequences with the symbols that the model lacks as missing, if the user has asked for that."""
    if not (symbols and reading.corrections.unknown):
        return sequences
    counts = Counter(chain.from_iterable(sequences))
    if not (unknown := dict.fromkeys(counts.keys() - {None, *symbols})):
        return sequences
    commonest = (str(word) for word, _ in counts.most_common() if word in unknown)
    template = "Unknown symbols were taken as missing observations: {count:,} of {total:,} ({words})."
    count, total = sum(map(counts.__getitem__, unknown)), counts.total()
    reading.notes.append(Message(template, count=count, total=total, words=abridged(commonest, 6)))
    return [replace(each, observations=tuple(map(unknown.get, each, each))) for each in sequences]


def infer_emission(
    words: Iterable[str], features: Listed[str], reading: Reading, tagged: Collection[str] = ()
) -> Emission:
    """One state's emission that can read `words`. `features` name the columns that they came from."""
    counts = Counter(words)
    distinct = [word for word in counts if not is_missing(word)]
    if not distinct:
        raise Refusal(Message("it holds no observations"))
    is_transformed = reading.corrections.transform not in (None, "none")
    kind = reading.corrections.read_as or (
        "numbers" if is_transformed else _kind(distinct, counts, len(features))
    )
    reading.understand(read_as=kind)
    if kind == "numbers":
        return Gaussian.default(1, features)
    if len(features) > 1:
        raise Refusal(Message("symbols and counts take one column, not {count}", count=len(features)))
    if kind == "counts":
        return Poisson.default(1)
    return infer_symbols(counts, reading, tagged)


def infer_symbols(counts: Counter[str], reading: Reading, tagged: Collection[str]) -> Emission:
    """One state's uniform emission over the words. The `tagged` ones stay as spelt, even ? and None."""
    distinct = [word for word in counts if not is_missing(word)]
    are_words = bool(tagged) and not (distinct and all(map(is_amount, distinct)))
    if marks := sorted(word for word in tagged if are_words and word.strip() and is_missing(word)):
        template = "These have a true state, so they are symbols and not missing: {words}"
        reading.notes.append(Message(template, words=abridged(marks, 8, " ")))
        reading.understand(tagged=True)
    symbols = _symbols(sorted(distinct + marks, key=counts.__getitem__), are_words, reading)
    if not symbols:
        raise Refusal(Message("it holds no observations"))
    limits.SYMBOLS.check(len(symbols))
    return Categorical(Table(np.full((1, len(symbols)), 1 / len(symbols))), symbols)


def starting_model(emission: Emission, sequences: Collection[Sequence]) -> Model:
    """A uniform model on the data's scale, with the true states that the data name, or else two states."""
    named = dict.fromkeys(state for sequence in sequences for state in sequence.states or () if state)
    limits.DENSE_STATES.check(size := len(named) or 2)
    row = [str(Fraction(1, size))] * size if size < 100 else [1 / size] * size
    emission = replace(emission, table=emission.table.with_rows([0] * size))
    if emission.features:
        emission = emission.spread_over([seen for sequence in sequences for seen in sequence])
    return Model.of([row], [row] * size, emission, states=list(named) or ["1", "2"])


def _kind(distinct: list[str], counts: Counter[str], width: int) -> str:
    sample = [word for word in distinct[:_DISTINCT_LOOKED_AT] if not is_gap(word)] or distinct
    numbers = [word for word in sample if is_amount(word) and not _CODE.fullmatch(word.strip())]
    if 2 * sum(map(counts.__getitem__, numbers)) < sum(map(counts.__getitem__, sample)):
        return "symbols"
    if width > 1 or not all(map(_is_a_count, numbers)):
        return "numbers"
    return "symbols" if len(distinct) <= MOST_NUMBERED_SYMBOLS else "counts"


def _is_a_count(word: str) -> bool:
    """Whether a word is a plain whole number. A price is not, and nor is 1,234, which may have decimals."""
    return as_name(read_cell(word, None if "," in word else ".")).isdecimal()


def _symbols(rarest_first: list[str], are_tagged: bool, reading: Reading) -> tuple[str, ...]:
    """The alphabet of some words. Words that differ in case may be merged, under the commonest spelling."""
    spelt = (
        as_name(read_cell(word)) if "." in word and not are_tagged else normalize("NFC", word.strip())
        for word in rarest_first
    )
    names = list(dict.fromkeys(spelt))
    merged = {name.casefold() if len(name) > 1 else name: name for name in names}
    if len(merged) < len(names):
        keeps_case = reading.corrections.keep_case
        if keeps_case is None and not are_tagged:
            rare = next(name for name in names if len(name) > 1 and merged[name.casefold()] != name)
            raise reading.ask(
                Message(
                    '"{first}" and "{second}" differ only in letter case',
                    first=merged[rare.casefold()],
                    second=rare,
                ),
                [
                    reading.option(Message("They are one symbol"), keep_case=False),
                    reading.option(Message("They are two symbols"), keep_case=True),
                ],
            )
        reading.understand(keep_case=keeps_case is not False)
        names = list(merged.values()) if keeps_case is False else names
    return tuple(sorted(names, key=lambda name: (len(name) if name.isdecimal() else 99, name)))
