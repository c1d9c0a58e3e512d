"""Each state emits one of a list of named symbols."""

import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fractions import Fraction
from functools import cached_property
from typing import Any, Self, TypeGuard

import numpy as np

from ...base import Array, Bools, Floats, Ints, Message, Problem, limits, log
from ...base.names import abridged, as_name
from .. import checks
from ..estimate import Estimate, Rules, Tally, share_out
from ..table import Table
from .family import Emission, EmissionSpec, NamedArray, Observation, UnreadableObservation, is_missing

MISSING = -1
_UNKNOWN = -2
_MOST_SYMBOLS_FROM_DATA = 100
# Up to this many products, a full matrix of indicators is quicker than loading SciPy for a sparse one.
# More would also wake BLAS's threads, which go on spinning on the core that the next sweep needs.
_FEW_PRODUCTS = 2**18
_CELLS_WORTH_SCIPY = 2**22


class CategoricalSpec(EmissionSpec, tag="categorical"):
    symbols: list[str | int | float]
    probabilities: list[list[float | str]]


@dataclass(frozen=True, repr=False)
class Categorical(Emission):
    """Encoded observations are indices into `symbols`, or MISSING."""

    symbols: tuple[str, ...]

    spec = CategoricalSpec
    title = Message("Symbols")
    has_fractions = True

    @classmethod
    def from_spec(cls, spec: CategoricalSpec, states: Sequence[str]) -> Self:
        limits.SYMBOLS.check(len(spec.symbols))
        checks.check_row_lengths("emission", spec.probabilities, states, len(spec.symbols))
        return cls(Table.of(spec.probabilities), tuple(map(as_name, spec.symbols)))

    @classmethod
    def default(cls, size: int, symbols: Sequence[str] = (), /) -> Self:
        """Each state favours one symbol, in turn."""
        names = tuple(symbols) or ("a", "b")
        limits.SYMBOLS.check(len(names))
        limits.check_memory(16 * size * len(names))
        weights = np.ones((size, len(names)))
        weights[np.arange(size), np.arange(size) % len(names)] += 2 + np.arange(size) // len(names)
        return cls(Table(weights / weights.sum(axis=1, keepdims=True)), names)

    @classmethod
    def suited_to(cls, observations: Sequence[Any], size: int, features: Sequence[str] = ()) -> Self:
        names = {as_name(value) for value in observations if not is_missing(value)}
        return cls.default(size, sorted(names, key=lambda name: (name.isdigit() and len(name), name)))

    @classmethod
    def could_emit(cls, observations: Sequence[Any]) -> bool:
        # The first few rule out measurements, of which a set would be slow to make.
        sets = map(set, (observations[: 10 * _MOST_SYMBOLS_FROM_DATA], observations))
        return all(len(each) <= _MOST_SYMBOLS_FROM_DATA and tuple not in map(type, each) for each in sets)

    def to_spec(self) -> CategoricalSpec:
        return CategoricalSpec(list(self.symbols), self.table.written_rows())

    @property
    def columns(self) -> tuple[str, ...]:
        return self.symbols

    @cached_property
    def alphabet(self) -> Hashable:
        """As one string, which keeps its hash: thousands of sequences each look it up."""
        return repr(self.symbols)

    @property
    def probabilities(self) -> Floats:
        """B, as states × symbols."""
        return self.table.dense()

    @property
    def named_arrays(self) -> dict[str, NamedArray]:
        return {"emission": NamedArray(self.symbols, np.arange(len(self.symbols)))}

    def renamed(self, names: Mapping[str, str]) -> Self:
        return replace(self, symbols=tuple(names.get(name, name) for name in self.symbols))

    def with_symbols(self, order: Sequence[int | None], symbols: tuple[str, ...]) -> Self:
        return replace(self, table=self.table.with_columns(order), symbols=symbols)

    def problems(self, states: Sequence[str], partial: bool) -> Iterator[Problem]:
        limits.SYMBOLS.check(len(self.symbols))
        yield from checks.name_problems("symbols", self.symbols)

    def new_row(self) -> list[str]:
        return [str(Fraction(1, len(self.symbols)))] * len(self.symbols)

    def encode(self, observations: Sequence[Any] | Array) -> Ints:
        if (numbered := self._numbered(observations)) is not None:
            return numbered
        codes = self._codes(observations)
        if len(codes) and codes.min() == _UNKNOWN:
            first = int(codes.argmin())
            raise UnreadableObservation(first + 1, self._unknown(as_name(observations[first])))
        return codes

    def decode(self, encoded: Array) -> tuple[Observation, ...]:
        return tuple(np.array([*self.symbols, None], dtype=object)[encoded].tolist())

    def columns_used(self, observation: Observation) -> Sequence[int]:
        return [] if observation is None else [self._code(observation)]

    def log_likelihoods(self, encoded: Array) -> Floats:
        return self._logs_by_code.take(encoded, axis=0)

    def exact_likelihoods(self, encoded: Array) -> Array:
        count = self.table.shape[0]
        likelihoods = np.full((len(encoded), count), Fraction(1))
        for code in set(encoded.tolist()) - {MISSING}:
            likelihoods[encoded == code] = self.table.exact_cells(range(count), [code] * count)
        return likelihoods

    def sample(self, path: Ints, random: "np.random.Generator") -> Ints:
        drawn = self.table.intervals.pick(path, random.random(len(path)))
        return np.where(self.table.sums[path] > 0, drawn, MISSING)

    def seen(self, encoded: Array) -> Bools:
        return np.asarray(encoded != MISSING)

    def prepare(self, encoded: Array) -> Any:
        """Symbols × ticks, with a 1 where a tick shows a symbol."""
        shape = len(self.symbols), len(encoded)
        if shape[0] * shape[1] * self.table.shape[0] <= _FEW_PRODUCTS:
            return (np.arange(shape[0])[:, None] == encoded).astype(float)
        return _Indicators(encoded, len(self.symbols))

    def reestimate(self, prepared: Any, beliefs: Floats, rules: Rules) -> Estimate:
        return share_out(Tally(self.table, Table.of((prepared @ beliefs).T), rules))[0]

    def counted(self, encoded: Array, row: int, column: int, learnt: Table) -> Floats:
        return np.where(self.seen(encoded), encoded == column, np.nan)

    def groups(self, encoded: Array, size: int, random: "np.random.Generator") -> Floats:
        return np.asarray(random.dirichlet(np.ones(size), len(self.symbols))[encoded])

    @cached_property
    def _logs_by_code(self) -> Floats:
        """A row for each symbol, then one of zeros, which MISSING indexes from the end."""
        # Row by row in memory, or `take` would copy it all at each call.
        return np.ascontiguousarray(np.vstack([log(self.table.values.T), np.zeros(self.table.shape[0])]))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {symbol: code for code, symbol in enumerate(self.symbols)}

    @cached_property
    def _own_numbers(self) -> int:
        """How many of the symbols are named "0", "1", … in that order."""
        return next((code for code, name in enumerate(self.symbols) if name != str(code)), len(self.symbols))

    def _numbered(self, observations: Sequence[Any] | Array) -> Ints | None:
        """A copy of whole numbers, if they are their own codes."""
        if not (self._own_numbers and _are_whole_numbers(observations)):
            return None
        codes = np.array(observations, np.intp)
        # Read without its sign, a negative number is a huge one.
        return codes if codes.view(np.uintp).max(initial=0) < self._own_numbers else None

    def _codes(self, observations: Sequence[Any] | Array) -> Ints:
        if _are_whole_numbers(observations):
            top = int(observations.max(initial=0))
            if top < len(observations) and observations.min() >= 0:  # A list by value beats a loop by tick.
                return self._codes(range(top + 1)).take(observations.astype(np.intp, copy=False))
        listed = observations.tolist() if isinstance(observations, np.ndarray) else observations
        with suppress(KeyError, TypeError):  # Most often, every one is a name as the model spells it.
            return np.fromiter(map(self._index.__getitem__, listed), np.intp, len(listed))
        try:
            code_of = {value: self._code(value) for value in set(listed)}
        except TypeError:  # Something unhashable, such as a row of features.
            return np.fromiter(map(self._code, listed), np.intp, len(listed))
        return np.fromiter(map(code_of.__getitem__, listed), np.intp, len(listed))

    def _code(self, value: object) -> int:
        return MISSING if is_missing(value) else self._index.get(as_name(value), _UNKNOWN)

    def _unknown(self, name: str) -> Message:
        if nearest := get_close_matches(name, self.symbols, n=1, cutoff=0.5):
            return Message(
                '"{name}" is not a symbol; the nearest is "{nearest}"', name=name, nearest=nearest[0]
            )
        listed = abridged(self.symbols, 8)
        return Message('"{name}" is not one of the symbols ({symbols})', name=name, symbols=listed)


class _Indicators:
    """Symbols × ticks, as a sparse matrix. One product, as in counting, is not worth loading SciPy for."""

    def __init__(self, encoded: Ints, symbols: int) -> None:
        self._encoded, self._symbols = encoded, symbols
        self._does_without = "scipy.sparse" not in sys.modules

    def __matmul__(self, beliefs: Floats) -> Floats:
        if self._does_without and beliefs.size < _CELLS_WORTH_SCIPY:
            self._does_without, bins = False, self._encoded - MISSING
            return np.transpose([np.bincount(bins, each, self._symbols + 1)[1:] for each in beliefs.T])
        return np.asarray(self._matrix @ beliefs)

    @cached_property
    def _matrix(self) -> Any:
        from scipy.sparse import csc_array

        codes, starts = self._encoded, np.arange(len(self._encoded) + 1, dtype=np.int32)
        cells = (codes != MISSING).astype(float), np.maximum(codes, 0, dtype=np.int32), starts
        return csc_array(cells, shape=(self._symbols, len(codes)))


def _are_whole_numbers(observations: object) -> TypeGuard[Array]:
    return isinstance(observations, np.ndarray) and observations.dtype.kind in "iu" and observations.ndim == 1
