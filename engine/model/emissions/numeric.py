"""What the families that emit numbers share."""

import math
from abc import abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import Any, Self

import numpy as np

from ...base import Array, Bools, Floats, Message, Problem
from ...base.formula import NoFormula
from ...base.names import as_name
from ...base.typed_number import is_doubtful, read_number
from .. import checks
from ..estimate import Rules
from ..table import Table
from .family import Emission, Observation, UnreadableObservation, is_missing

# Squares of numbers within this size, and their sums, still fit in a float.
LARGEST = 1e100

_DECODED_AT_ONCE = 50_000
_PLAIN = {float, int, type(None), np.float64, np.float32, np.int64, np.int32}
_ENOUGH_FOR_A_SCALE = 4096
_ROWS = (list, tuple, np.ndarray)
# Every state starts with a little of all the data, so that none starts collapsed.
_BLUR = 0.01
_ENOUGH_TO_SPREAD = 50_000
# Rounding may move a starting value by this fraction of a standard deviation.
_UNNOTICED = 0.05


@dataclass(frozen=True, repr=False)
class Numeric(Emission):
    """Encoded observations are floats, ticks × features, with NaN for what is missing."""

    @abstractmethod
    def curves(self, feature: int, low: float, high: float) -> tuple[Floats, Floats]:
        """Values from `low` to `high`, and one feature's density or mass at them, values × states."""

    @abstractmethod
    def log_tails(self, values: Floats) -> tuple[Floats, Floats]: ...

    @property
    def alphabet(self) -> Hashable:
        return type(self), len(self.features)

    def encode(self, observations: Sequence[Any] | Array) -> Floats:
        values = self._as_floats(observations)
        if (unfit := self._unfit(values)).any():
            row, feature = divmod(int(unfit.argmax()), len(self.features))
            raise self._unreadable(row, feature, self._why_unfit(float(values[row, feature])))
        return values

    def decode(self, encoded: Array) -> tuple[Observation, ...]:
        if len(encoded) > _DECODED_AT_ONCE:  # One long call would hold up every other thread.
            parts = np.array_split(encoded, 1 + len(encoded) // _DECODED_AT_ONCE)
            return tuple(chain.from_iterable(map(self.decode, parts)))
        missing = np.isnan(encoded)
        cells = self._as_objects(encoded)
        cells[missing] = None
        if len(self.features) == 1:
            return tuple(cells[:, 0].tolist())
        rows: list[Observation] = list(zip(*cells.T.tolist(), strict=True))
        for row in np.flatnonzero(missing.all(axis=1)).tolist():
            rows[row] = None
        return tuple(rows)

    def seen(self, encoded: Array) -> Bools:
        # Feature by feature: a reduction along short rows is several times slower.
        return np.asarray(~reduce(np.logical_and, map(np.isnan, encoded.T)))

    def groups(self, encoded: Array, size: int, random: "np.random.Generator") -> Floats:
        """As in k-means++: each centre is drawn with a weight that grows with its distance from the rest."""
        middles, scales = middle_and_scale(encoded)
        points = np.nan_to_num((encoded - middles) / scales).clip(-LARGEST, LARGEST)
        distances, seen = np.empty((size, len(points))), self.seen(encoded)
        weights = seen.astype(float)
        for state in range(size):
            centre = points[random.choice(len(points), p=weights / weights.sum() if weights.any() else None)]
            distances[state] = np.linalg.norm(points - centre, axis=1)
            weights = distances[: state + 1].min(axis=0) * seen
        return np.asarray(distances.argmin(axis=0)[:, None] == np.arange(size), float)

    def spread_over(self, observations: Sequence[Observation]) -> Self:
        """Each state takes an equal slice of the data, from the lowest values to the highest."""
        size, values = (
            self.table.shape[0],
            self.encode(observations[:: 1 + len(observations) // _ENOUGH_TO_SPREAD]),
        )
        values = values[self.seen(values)]
        if len(np.unique(values)) < 2:
            return self
        slices = values[:, 0].argsort().argsort() * size // len(values)
        beliefs = (slices[:, None] == np.arange(size)) + _BLUR / size
        fitted = replace(self, table=self.reestimate(self.prepare(values), beliefs, Rules()).table)
        return reduce(type(self)._rounded, range(len(self.columns)), fitted)

    def _rounded(self, column: int) -> Self:
        """Rounds a column to the fewest digits that leave every state's mean and spread much as they were."""
        values = self.table.dense().copy()
        for digits in range(2, 16):
            values[:, column] = [float(f"{value:.{digits}g}") for value in self.table.dense()[:, column]]
            rounded = replace(self, table=Table(values.copy()))
            if (np.abs([rounded.means - self.means, rounded.sds - self.sds]) <= _UNNOTICED * self.sds).all():
                return rounded
        return self

    def _as_objects(self, encoded: Floats) -> Array:
        return encoded.astype(object)

    def _unfit(self, values: Floats) -> Bools:
        """Which values this family could never emit."""
        return (values > LARGEST) | (values < -LARGEST)

    def _why_unfit(self, value: float) -> Message:
        return _too_large(as_name(value))

    def _cell_problem(self, states: Sequence[str], row: int, column: int, cause: Message) -> Problem:
        place = checks.place("emission", states[row], self.columns[column])
        return Problem(Message("{place}: {cause}", place=place, cause=cause), "emission", row, column)

    def _number_problems(self, states: Sequence[str], largest: Any = LARGEST) -> Iterator[Problem]:
        """Every cell that holds no usable number."""
        for row, column in np.argwhere(~(np.abs(self.table.values) <= largest)).tolist():
            text = self.table.text(row, column)
            cause = self.table.why_unreadable(row, column) or _too_large(text)
            cause = not_a_number(text) if cause.template == NoFormula(text).message.template else cause
            yield self._cell_problem(states, row, column, cause)

    def _as_floats(self, observations: Sequence[Any] | Array) -> Floats:
        width = len(self.features)
        if isinstance(observations, np.ndarray):
            shaped = observations[:, None] if observations.ndim == 1 else observations
            if shaped.dtype.kind in "iuf" and shaped.shape[1:] == (width,):
                return np.array(shaped, np.float64, order="C")  # A copy, as the caller may reuse theirs.
            observations = np.atleast_1d(observations).tolist()
        cells = self._cells(observations)
        if set(map(type, cells)) <= _PLAIN:
            try:
                return np.array(cells, np.float64).reshape(-1, width)
            except OverflowError:  # An integer of hundreds of digits, which is refused below.
                pass
        known: dict[str, float] = {}  # Text is slow to read, and symbols that are numbers repeat.
        values = np.empty(len(cells))
        for place, cell in enumerate(cells):
            if cell is None or isinstance(cell, float):
                values[place] = math.nan if cell is None else cell
                continue
            if (text := str(cell)) not in known:
                known[text] = self._read(text, *divmod(place, width))
            values[place] = known[text]
        return values.reshape(-1, width)

    def _cells(self, observations: Sequence[Any]) -> Sequence[Any]:
        """Every feature of every observation, end to end."""
        width = len(self.features)
        kinds = set(map(type, observations))
        if width == 1 and not any(issubclass(kind, _ROWS) for kind in kinds):
            return observations
        rows = observations
        if not kinds <= set(_ROWS):
            rows = [each if isinstance(each, _ROWS) else _as_row(each, width) for each in observations]
        if set(map(len, rows)) - {width}:
            tick, row = next((tick, row) for tick, row in enumerate(rows, 1) if len(row) != width)
            cause = Message(
                "it has {count} values and needs {width} ({features})",
                count=len(row),
                width=width,
                features=", ".join(self.features),
            )
            raise UnreadableObservation(tick, cause)
        return list(chain.from_iterable(rows))

    def _read(self, text: str, row: int, feature: int) -> float:
        number = read_number(text)
        if number is None:
            raise self._unreadable(row, feature, not_a_number(text))
        if abs(number) > LARGEST:
            raise self._unreadable(row, feature, _too_large(text))
        return float(number)

    def _unreadable(self, row: int, feature: int, cause: Message) -> UnreadableObservation:
        if len(self.features) > 1:
            cause = Message("{place}: {cause}", place=self.features[feature], cause=cause)
        return UnreadableObservation(row + 1, cause)


def middle_and_scale(values: Floats) -> tuple[Floats, Floats]:
    """For each feature: its median, and a spread that neither outliers nor gaps between clusters inflate."""
    middles, scales = np.zeros(values.shape[1]), np.ones(values.shape[1])
    for feature, column in enumerate(values.T):
        seen = column[~np.isnan(column)]
        if not len(seen):
            continue
        some = np.sort(seen[:: 1 + len(seen) // _ENOUGH_FOR_A_SCALE])
        gaps = np.diff(np.unique(some))
        packed = np.quantile(gaps, 0.5, method="lower") * len(gaps) if len(gaps) else math.inf
        middles[feature] = some[len(some) // 2]
        spread = min((seen - middles[feature]).std(), packed)
        # Differences in the last digits of a float are noise, not spread.
        size = abs(middles[feature])
        scales[feature] = max(spread, 1e-10 * size, 1 / LARGEST) if spread else size or 1
    return middles, scales


def _as_row(value: object, width: int) -> tuple[object, ...]:
    return (None,) * width if is_missing(value) else (value,)


def not_a_number(text: str) -> Message:
    if is_doubtful(text):
        return Message('"{text}" could have thousands or decimals: write 1234 or 1.234', text=text)
    return Message('"{text}" is not a number', text=text)


def _too_large(text: str) -> Message:
    return Message("{text} is outside the sizes that can be worked with, 1e-100 to 1e100", text=text)
