"""The kinds of array that the engine passes around, and their logs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Encoded: TypeAlias = "Joined | Sequence[Array]"

_LONG, _THIN = 100_000, 3


def log(values: Array) -> Floats:
    """The natural log, which is −inf at 0 without a warning."""
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(values)
    return logs


def weighted_sums(rows: Floats, weights: Floats) -> Floats:
    """rows @ weights. Over a long sequence of few states, BLAS is several times as fast a row at a time."""
    is_thin = len(weights) > _LONG and weights.shape[1] <= _THIN
    return (rows[:, None] @ weights)[:, 0] if is_thin else rows @ weights


@dataclass(frozen=True, eq=False)
class Joined:
    """Several sequences, end to end. Sequence k is `values[bounds[k] : bounds[k + 1]]`, and may be empty."""

    values: Array
    bounds: Ints

    @staticmethod
    def of(sequences: Encoded) -> "Joined":
        if isinstance(sequences, Joined):
            return sequences
        filled = [each for each in sequences if len(each)] or [*sequences[:1]] or [np.empty(0)]
        values = filled[0] if len(filled) == 1 else np.concatenate(filled)
        return Joined(values, np.cumsum([0, *map(len, sequences)], dtype=np.intp))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> Array:
        return self.values[self.ticks(index)]

    def __iter__(self) -> Iterator[Array]:
        return (self.values[start:stop] for start, stop in pairwise(self.bounds.tolist()))

    def ticks(self, index: int) -> slice:
        return slice(self.bounds[index], self.bounds[index + 1])

    def part(self, first: int, stop: int) -> "Joined":
        bounds = self.bounds[first : stop + 1]
        return Joined(self.values[bounds[0] : bounds[-1]], bounds - bounds[0])

    @cached_property
    def lengths(self) -> Ints:
        return self.bounds[1:] - self.bounds[:-1]

    @cached_property
    def filled(self) -> Ints:
        """The sequences that are not empty."""
        return self.lengths.nonzero()[0]

    @cached_property
    def firsts(self) -> Ints:
        """Where each of the `filled` begins."""
        return self.bounds[self.filled]

    @cached_property
    def lasts(self) -> Ints:
        return self.bounds[self.filled + 1] - 1

    @cached_property
    def ends(self) -> Bools:
        """Whether each tick is the last of its sequence."""
        ends = np.zeros(len(self.values), bool)
        ends[self.lasts] = True
        return ends


def log_of_fraction(value: Fraction) -> float:
    if not value:
        return -math.inf
    if 1e-300 < value < 1e300:
        return math.log(value)
    return math.log(value.numerator) - math.log(value.denominator)
