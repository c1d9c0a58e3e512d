"""Each state emits a count, at a rate of its own."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...base import Array, Bools, Floats, Ints, Message, Problem, log
from ...base.arrays import weighted_sums
from ...base.typed_number import shortest
from .. import checks
from ..estimate import NEGLIGIBLE, Estimate, Rules, with_values
from ..table import Table
from .family import Average, EmissionSpec, NamedArray, Observation
from .numeric import Numeric

# Past this a float no longer holds every whole number.
MOST = 1e15
_LISTED = 256
_POINTS_ON_A_CURVE = 400
# ln P(k | rate k), for the counts too small for Stirling's series.
_LOG_PEAKS = np.array([k * math.log(k or 1) - k - math.lgamma(k + 1) for k in range(32)])


class PoissonSpec(EmissionSpec, tag="poisson"):
    rates: list[float | str]


@dataclass(frozen=True, repr=False)
class Poisson(Numeric):
    """The table's one column is the rate, which is the mean count."""

    spec = PoissonSpec
    title = Message("Poisson: Counts")

    @classmethod
    def from_spec(cls, spec: PoissonSpec, states: Sequence[str]) -> Self:
        checks.check_row_lengths("emission, rates", [spec.rates], [""], len(states))
        return cls(Table.of([[rate] for rate in spec.rates]))

    @classmethod
    def default(cls, size: int, features: Sequence[str] = (), /) -> Self:
        return cls(Table(np.arange(1.0, size + 1)[:, None] ** 2))

    def to_spec(self) -> PoissonSpec:
        return PoissonSpec(self.table.transposed().written_rows()[0])

    @property
    def columns(self) -> tuple[str, ...]:
        return ("λ",)

    @property
    def features(self) -> tuple[str, ...]:
        return ("count",)

    @property
    def named_arrays(self) -> dict[str, NamedArray]:
        return {"rates": NamedArray(("rate",), np.arange(1))}

    @property
    def rates(self) -> Floats:
        """The mean count in each state."""
        return self.means[:, 0]

    @property
    def sds(self) -> Floats:
        return np.sqrt(self.means)

    def problems(self, states: Sequence[str], partial: bool) -> Iterator[Problem]:
        yield from self._number_problems(states)
        for row in np.flatnonzero((self.rates < 0) | (self.rates > MOST)).tolist():
            text = self.table.text(row, 0)
            if self.rates[row] < 0:
                cause = Message("the rate {text} is negative", text=text)
            else:
                cause = Message("the rate {text} is more than the limit of 1e15", text=text)
            yield self._cell_problem(states, row, 0, cause)

    def new_row(self) -> list[str]:
        return ["1"]

    def columns_used(self, observation: Observation) -> Sequence[int]:
        return [] if observation is None else [0]

    def formula(self, observation: Observation) -> Message:
        return Message("λ^x × exp(−λ) / x!")

    def log_likelihoods(self, encoded: Array) -> Floats:
        counts = np.fmax(encoded[:, 0], -1)
        if counts.max(initial=0) < _LISTED:
            return self._logs_by_count.take(counts.astype(np.intp), axis=0)
        return np.where(counts[:, None] < 0, 0, self._log_masses(np.maximum(counts, 0)))

    def log_tails(self, values: Floats) -> tuple[Floats, Floats]:
        from scipy.special import pdtr, pdtrc

        counts = np.floor(np.nan_to_num(values).clip(0))
        # Where a tail underflows, its nearest count is nearly all of it.
        below = np.maximum(log(pdtr(counts, self.means.T)), self._log_masses(counts[:, 0]))
        above = np.maximum(log(pdtrc(counts, self.means.T)), self._log_masses(counts[:, 0] + 1))
        return np.where(values < 0, -np.inf, below)[..., None], np.where(values < 0, 0, above)[..., None]

    def curves(self, feature: int, low: float, high: float) -> tuple[Floats, Floats]:
        first, last = max(0, math.floor(low)), max(0, math.ceil(high))
        counts = np.unique(np.linspace(first, last, _POINTS_ON_A_CURVE).round())
        return counts, np.exp(self._log_masses(counts))

    def sample(self, path: Ints, random: "np.random.Generator") -> Floats:
        return np.minimum(random.poisson(self.means[path]), MOST)

    def prepare(self, encoded: Array) -> Floats:
        """A row of 1 for each count that is seen, and a row of the counts."""
        return np.vstack([self.seen(encoded), np.nan_to_num(encoded[:, 0])])

    def reestimate(self, prepared: Floats, beliefs: Floats, rules: Rules) -> Estimate:
        totals, sums = weighted_sums(prepared, beliefs)[:, :, None]
        free, visited = rules.free(self.table.shape), totals > NEGLIGIBLE
        rates = np.minimum(sums / np.where(visited, totals, 1), MOST)
        movable = free & (self.means > 0) if rules.keeps_zeros else free
        table = with_values(self.table, rates, free & visited)
        return Estimate(table, Table(sums), totals, (free & ~visited)[:, 0], int(movable.sum()))

    def counted(self, encoded: Array, row: int, column: int, learnt: Table) -> Floats:
        return encoded[:, 0]

    def average(self, column: int) -> Average:
        return Average(Message("λ = Σ γ x / Σ γ"))

    @cached_property
    def _logs_by_count(self) -> Floats:
        """A row for each small count, then one of zeros, which a missing count indexes from the end."""
        return np.vstack([self._log_masses(np.arange(float(_LISTED))), np.zeros(self.table.shape[0])])

    def _log_masses(self, counts: Floats) -> Floats:
        """ln P(k | λ), as its distance below ln P(k | k), since k ln λ − ln k! loses a large k's digits."""
        rates, sizes = self.means.T, np.maximum(counts, 1)[:, None]
        gaps = rates - counts[:, None]
        near = np.abs(gaps) < sizes / 2
        log_ratios = np.where(near, np.log1p(np.where(near, gaps / sizes, 0)), log(rates) - np.log(sizes))
        falls = np.where(counts[:, None] > 0, sizes * log_ratios, 0) - gaps
        return np.asarray(_log_peaks(counts)[:, None] + falls)

    def _as_objects(self, encoded: Floats) -> Array:
        return np.nan_to_num(encoded).astype(np.int64).astype(object)

    def _unfit(self, values: Floats) -> Bools:
        return (values < 0) | (values > MOST) | (np.floor(values) < values)

    def _why_unfit(self, value: float) -> Message:
        text = shortest(value)
        if value < 0:
            return Message("the count {text} is negative", text=text)
        if value > MOST:
            return Message("the count {text} is more than the limit of 1e15", text=text)
        return Message("the count {text} is not a whole number", text=text)


def _log_peaks(counts: Floats) -> Floats:
    large = np.maximum(counts, len(_LOG_PEAKS))
    square = large**-2
    series = (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680))) / large
    small = _LOG_PEAKS.take(counts.astype(np.intp), mode="clip")
    return np.where(counts < len(_LOG_PEAKS), small, -np.log(math.tau * large) / 2 - series)
