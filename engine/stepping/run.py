"""All that has been computed for one sequence of one document. Only the engine thread touches it."""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ..base import Array, Floats, Ints, Message, Refusal
from ..base.number_style import Number, NumberStyle, as_number
from ..model import Document, Observation, RoundedRows, Sequence
from ..model.sequence import rounded, unquoted
from ..runtime.chain import ClosedClass, closed_classes, stationary, unobserved
from ..runtime.particles.ticks import CheckpointedParticles, ParticleFilter
from ..runtime.scaling import Scaling, scaled_column
from ..runtime.trellis import EXACT_WORK, Quantity, Trellis, exact_trellis
from .timelines import chain_timeline

Value = TypeVar("Value")

# The window works in fractions only for as long as they stay quick; by then they are unreadable anyway.
_QUICK_WORK = replace(EXACT_WORK, most=3_000_000)
_EXACT_PREFIXES = (64, 16, 4, 1)
_NEEDS_EVERY_TICK = (Quantity.BETA, Quantity.SMOOTHED)
_MOST_REMEMBERED = 4096


class Run:
    def __init__(
        self, document: Document, index: int = 0, earlier: "Run | None" = None, repeats: int = 1
    ) -> None:
        """`earlier` hands on its work for the ticks that have not changed, or else its memory.

        `repeats` is how many such runs are being made in a row, which decides whether to compile.
        """
        self._repeats = repeats
        self.document = document
        self.index = index
        self.model = document.model
        self.sequence = document.sequences[index] if index < len(document.sequences) else Sequence()
        self.length = len(self.sequence)
        self._remembered: dict[Hashable, Any] = {}
        self._slots: dict[str, tuple[object, Any]] = {}
        self._rows: dict[Hashable, tuple[Ints, Floats]] = {}
        self.distances: dict[int, float] = {}  # Between the exact belief and the particles', by tick.
        if earlier:  # What it remembers may refer back to it, and would keep it in memory.
            earlier._remembered, earlier._slots = {}, {}
        if earlier and "trellis" in vars(earlier):
            with suppress(RoundedRows):
                if earlier.model == self.model:
                    self._take_over(earlier)
                else:
                    self.trellis.take_memory(earlier.trellis)

    def _take_over(self, earlier: "Run") -> None:
        if earlier.sequence is self.sequence:
            self.trellis, shared = earlier.trellis, self.length
        else:
            shared = _shared_ticks(earlier.trellis.encoded, self.trellis.encoded)
            self.trellis.take_over(earlier.trellis, shared)
        if "particles" in vars(earlier) and earlier.document.particles == self.document.particles:
            self.particles = CheckpointedParticles(earlier.particles.filter, self.trellis.encoded)
            self.particles.take_over(earlier.particles, shared)
            self.distances = {tick: each for tick, each in earlier.distances.items() if tick <= shared}

    @cached_property
    def trellis(self) -> Trellis:
        """Raises RoundedRows. Learning, which never asks for it, can go on without an answer."""
        trellis = Trellis.of(self.model, self.sequence)
        trellis.repeats = self._repeats
        return trellis

    @cached_property
    def particles(self) -> CheckpointedParticles:
        return CheckpointedParticles(
            ParticleFilter(self.model, self.document.particles), self.trellis.encoded, self._repeats
        )

    @cached_property
    def chain(self) -> "Run":
        """The same model with nothing observed: the mini-forward algorithm."""
        ticks = chain_timeline(self.document, self.length).length
        return Run(
            Document(unobserved(self.model), (Sequence((None,) * ticks, actions=self.sequence.actions),))
        )

    @cached_property
    def closed_classes(self) -> list[ClosedClass]:
        return closed_classes(self.model)

    def stationary(self, *, exact: bool = False) -> Array | Message | None:
        """The stationary distributions, or why they are not worked out; None if there are none."""

        def compute() -> Array | Message | None:
            try:
                return stationary(self.model, exact=exact)
            except Refusal as refusal:
                return refusal.message

        return self.remembered(("stationary", exact), compute)

    def remembered(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """What `compute` gave the last time for this key. The least recently used are forgotten."""
        value: Value = self._remembered.pop(key) if key in self._remembered else compute()
        self._remembered[key] = value
        if len(self._remembered) > _MOST_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        return value

    def latest(self, slot: str, key: object, compute: Callable[[], Value]) -> Value:
        """Like `remembered`, for large values: each slot keeps only one."""
        if slot not in self._slots or self._slots[slot][0] != key:
            self._slots[slot] = key, compute()
        value: Value = self._slots[slot][1]
        return value

    def rows(self, slot: Hashable, ticks: Ints, compute: Callable[[Ints], Floats]) -> Floats:
        """A row for each of `ticks`, in order. Those that the slot gave last time are not computed again."""
        old_ticks, old_rows = self._rows.get(slot, (ticks[:0], None))
        is_old = np.isin(ticks, old_ticks)
        rows = fresh = compute(ticks[~is_old])
        if old_rows is not None and is_old.any():
            rows = np.empty((len(ticks), *old_rows.shape[1:]))
            rows[is_old], rows[~is_old] = old_rows[np.searchsorted(old_ticks, ticks[is_old])], fresh
        self._rows[slot] = ticks, rows
        return rows

    def exact_until(self, tick: int) -> Trellis | None:
        """A trellis of fractions that reaches `tick`, if one is quick to make."""
        exact, _ = self._exact
        return exact if exact and tick <= exact.length else None

    @property
    def why_not_exact(self) -> Message | None:
        """Why fractions do not reach the last tick."""
        return self._exact[1]

    def numbers(
        self, quantity: Quantity, tick: int, style: NumberStyle, scaling: Scaling = Scaling.NONE
    ) -> list[Number]:
        """A column, in fractions if the style needs them and they can be had."""
        reach = self.length if quantity in _NEEDS_EVERY_TICK else tick
        return self.exactly_if_needed(
            lambda trellis: scaled_column(trellis, quantity, tick, scaling), style, reach
        )

    def exactly_if_needed(
        self, read: Callable[[Trellis], Any], style: NumberStyle, tick: int
    ) -> list[Number]:
        """The elements that `read` gives, as fractions if the style needs them and they reach `tick`."""
        numbers = list(map(as_number, np.ravel(read(self.trellis))))
        exact = self.exact_until(tick) if any(map(style.needs_exact, numbers)) else None
        return list(map(as_number, np.ravel(read(exact)))) if exact else numbers

    def best_score(self, trellis: Trellis, tick: int) -> Any:
        """The best path's probability. A trellis of fractions may end before the sequence stops."""
        return trellis.best_score(tick) if tick == self.length else trellis.column(Quantity.DELTA, tick).max()

    def seen(self, tick: int) -> str:
        """The observation at `tick`, as captions and tables show it."""
        return unquoted(rounded(self.sequence.observations[tick - 1]))

    def readings(self, tick: int) -> dict[str, Observation]:
        """What each sensor has read at `tick`, by the name of its table."""
        emission = self.model.emission
        return dict(
            zip(emission.sensors, emission.readings(self.sequence.observations[tick - 1]), strict=True)
        )

    def action(self, tick: int) -> str:
        """The action that leads into `tick`, or "" if none does."""
        actions = self.sequence.actions
        return (actions[tick - 1] or "") if actions and 1 <= tick <= len(actions) else ""

    def evidence(self, tick: int) -> str:
        """The action that leads into `tick`, if any, and then what was seen."""
        return " · ".join(filter(None, (self.action(tick), self.seen(tick))))

    @property
    def evidence_heading(self) -> Message:
        return Message("action · seen") if self.model.actions else Message("seen")

    def true_states(self, ticks: Ints) -> Ints | None:
        """The true state at each of `ticks`, with −1 where it is unknown."""
        path = self.sequence.true_path(self.model.states)
        return None if path is None or not len(path) else np.where(ticks > 0, path[ticks - 1], -1)

    @cached_property
    def _exact(self) -> tuple[Trellis | None, Message | None]:
        reason = None
        for length in (self.length, *(prefix for prefix in _EXACT_PREFIXES if prefix < self.length)):
            try:
                return exact_trellis(self.model, self.trellis.encoded[:length], _QUICK_WORK), reason
            except Refusal as refusal:
                reason = reason or refusal.message
        return None, reason


def _shared_ticks(one: Array, other: Array) -> int:
    """How many encoded ticks at the start are the same. Bits are compared, since NaN is not itself."""
    length = min(len(one), len(other))
    word = f"u{math.gcd(8, one.itemsize)}"
    first, second = (np.ravel(each[:length]).view(word) for each in (one, other))
    differs = first != second
    return int(differs.argmax()) // (len(first) // length) if differs.any() else length
