"""Random draws: a number in [0, 1) picks one of a row of half-open intervals, laid end to end."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ..base import Array, Floats, Ints
from ..base.typed_number import as_written
from .semiring import Semiring, Transition

_DRAWS_WORTH_A_GUIDE = 16


def upper_edges(weights: Array) -> Array:
    """Where each interval ends. Works on floats and on fractions.

    Dividing by the last running total makes the last edge exactly 1, so no number falls past the end,
    and leaves an interval of weight 0 empty, so it is never picked.
    """
    totals = np.cumsum(weights, axis=-1)
    edges: Array = totals / totals[..., -1:]
    return edges


def pick(weights: Array, numbers: Array) -> Ints:
    """The interval that holds each number."""
    return np.searchsorted(upper_edges(weights), numbers, side="right")


class RowIntervals:
    """The intervals of every row of a table, for drawing from many rows at once.

    It is made from the row, column and value of each cell that is not 0, row by row. `exact` gives the
    cells at some rows and columns as fractions.
    """

    def __init__(
        self, height: int, rows: Ints, columns: Ints, values: Floats, exact: Callable[[Ints, Ints], Array]
    ) -> None:
        self.rows, self.columns, self._exact = rows, np.ascontiguousarray(columns), exact
        self.starts = np.searchsorted(rows, np.arange(height + 1))
        self.edges, lengths = np.empty(len(values)), np.diff(self.starts)
        for length in np.unique(lengths[lengths > 0]):  # Rows of one length are done together.
            cells = self.starts[:-1][lengths == length, None] + np.arange(length)
            self.edges[cells] = upper_edges(values[cells])
        self._sums = np.bincount(rows, values, height).astype(float)

    @staticmethod
    def of(table: Any) -> "RowIntervals":
        """From a table of floats."""
        table = np.asarray(table, float)
        exact = np.vectorize(lambda row, column: as_written(table[row, column]), otypes=[object])
        rows, columns = table.nonzero()
        return RowIntervals(len(table), rows, columns, table[rows, columns], exact)

    def sums(self, ring: Semiring) -> Array:
        """What each row sums to."""
        return self._exact_sums if ring.is_exact else ring.of(self._sums)

    def pick(self, rows: Ints, numbers: Array) -> Ints:
        """The column that each number picks in its row. A row of zeros gives its own index.

        A number that is a Fraction meets the edges exactly, so that 0.3 is not below 0.1 + 0.2.
        """
        found = self._search(rows, numbers.astype(float, copy=False))
        for draw, number in enumerate(numbers if numbers.dtype == object else ()):
            cells = np.arange(*self.starts[rows[draw] :][:2]) if isinstance(number, Fraction) else ()
            if len(cells):
                found[draw] = cells[pick(self._exact(self.rows[cells], self.columns[cells]), number)]
        if self._sums.all():
            return self.columns[found]
        return np.where(self._sums[rows] > 0, np.append(self.columns, 0)[found], rows)

    @cached_property
    def _keys(self) -> Array:
        return self.rows + 1j * self.edges

    def _search(self, rows: Ints, numbers: Floats) -> Ints:
        """Which cell holds each number. Complex numbers sort by row and then by edge, so one search does."""
        keys, height = self._keys, len(self._sums)
        slots = 1 << (len(rows) // (_DRAWS_WORTH_A_GUIDE * height)).bit_length() >> 1
        if slots * height <= _DRAWS_WORTH_A_GUIDE * len(keys):
            return np.searchsorted(keys, rows + 1j * numbers, side="right")
        # A guide table cuts [0, 1) into equal slots, and only a slot with an edge in it needs a search.
        slots = min(slots, 1 << (256 * len(keys) // height).bit_length())
        guide = np.searchsorted(keys, np.arange(height)[:, None] + 1j * np.arange(slots + 1) / slots, "right")
        found: Ints = np.where(guide[:, :-1] == guide[:, 1:], guide[:, 1:], -1).take(
            rows * slots + (numbers * slots).astype(np.intp)
        )
        unsure = np.flatnonzero(found < 0)
        found[unsure] = np.searchsorted(keys, rows[unsure] + 1j * numbers[unsure], side="right")
        return found

    @cached_property
    def _exact_sums(self) -> Array:
        sums = np.full(len(self._sums), Fraction(0))
        np.add.at(sums, self.rows, self._exact(self.rows, self.columns))
        return sums


def walk(transitions: Sequence[RowIntervals], actions: Ints, numbers: Floats, path: Ints) -> None:
    """Fill in a path of states from `path[0]` on.

    Each action picks one of the tables, and each number picks the next state from the last one's row.
    """
    tables, state = (
        [(each.edges.data, each.columns.data, each.starts.data) for each in transitions],
        int(path[0]),
    )
    for t, (action, number) in enumerate(zip(actions.tolist(), numbers.tolist(), strict=True), 1):
        edges, columns, starts = tables[action]
        path[t] = state = columns[bisect_right(edges, number, starts[state], starts[state + 1])]


def walk_towards(transition: Transition, log_beta: Floats, numbers: Floats, path: Ints) -> None:
    """Like `walk`, with each move weighed by β, the probability of lasting the remaining ticks after it.

    `transition` is in logs, and `log_beta` has a row for each number.
    """
    for t, number in enumerate(numbers):
        ways = transition.reversed.into(path[t])
        logs = ways.weights + log_beta[t, ways.sources]
        path[t + 1] = ways.sources[pick(np.exp(logs - logs.max()), number)]


def scramble(counters: Any) -> Any:
    """SplitMix64 (Steele, Lea and Flood): 64 random bits from each uint64 counter."""
    bits = counters * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def uniform(counters: Any) -> Any:
    """A number in [0, 1) from each uint64 counter."""
    return (scramble(counters) >> np.uint64(11)) * 2.0**-53


@dataclass(frozen=True)
class RandomStream:
    """The particle filter's random numbers: those `given` by an exercise first, and then the seed's.

    The number at a position depends on nothing but the seed and that position, so any tick can be replayed.
    """

    seed: int
    given: tuple[float, ...] = ()

    @cached_property
    def key(self) -> np.uint64:
        """Where this seed's counters begin."""
        return np.uint64(scramble(~np.array([self.seed], np.uint64))[0])

    def take(self, position: int, count: int) -> Array:
        """`count` numbers from `position` on. Given ones are Fractions, exactly as they were written."""
        numbers: Array = uniform(np.arange(position, position + count, dtype=np.uint64) + self.key)
        if given := self.given[position : position + count]:
            numbers = numbers.astype(object)
            numbers[: len(given)] = [as_written(number) for number in given]
        return numbers
