"""A tuple of a million values that outlives many edits, and so remembers the arrays made from it."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from ..base import Array, Ints, limits
from .emissions import Emission, UnreadableObservation

_FIRST_LOOK = 100
_MOST_REMEMBERED = 3
_MOST_NAMES = 50_000
_SHORT = 100  # Ticks, for which an index of the names would not pay.


class _Index(NamedTuple):
    """Tick t holds `values[places[t − 1]]`. The values are in the order in which they first occur."""

    values: list[Any]
    places: Array

    def tidied(self) -> "_Index":
        """Without the values that no longer occur, and with the others in order again."""
        used, firsts = np.unique(self.places, return_index=True)
        order, numbers = used[firsts.argsort()], np.zeros(len(self.values), self.places.dtype)
        numbers[order] = np.arange(len(order))
        return _Index([self.values[place] for place in order.tolist()], numbers.take(self.places))


class _Reading(NamedTuple):
    emission: Emission
    outcome: Array | UnreadableObservation

    def holds_for(self, emission: Emission) -> bool:
        """Whether it serves an emission of the same alphabet. A refusal may name a renamed feature."""
        return isinstance(self.outcome, np.ndarray) or self.emission.features == emission.features


class PerTick(tuple[Any, ...]):
    """A sequence's observations, actions or true states. Names are few, so each is looked up only once."""

    _looked_up: tuple[tuple[str, ...] | None, Ints] = None, np.empty(0, np.intp)

    @staticmethod
    def of(values: Any) -> "PerTick":
        return values if isinstance(values, PerTick) else PerTick(values)

    def __reduce__(self) -> tuple[type["PerTick"], tuple[tuple[Any, ...]]]:
        """What is remembered stays behind when a sequence is copied or sent to another process."""
        return PerTick, (tuple(self),)

    def encoded(self, emission: Emission) -> Array:
        """The values, encoded. An UnreadableObservation is remembered too, since every edit asks again."""
        reading = self._readings.get(emission.alphabet)
        if reading is None or not reading.holds_for(emission):
            limits.TICKS.check(len(self))
            try:
                reading = _Reading(emission, self._encode(emission))
            except UnreadableObservation as unreadable:
                reading = _Reading(
                    emission, UnreadableObservation(unreadable.tick, unreadable.cause, unreadable.sensor)
                )
            self._remember(reading)
        if isinstance(reading.outcome, UnreadableObservation):
            raise UnreadableObservation(reading.outcome.tick, reading.outcome.cause, reading.outcome.sensor)
        return reading.outcome

    def known_as(self, emission: Emission, encoded: Array) -> "PerTick":
        """Remember that `emission` encodes these values as `encoded`, and give this same tuple back."""
        self._remember(_Reading(emission, encoded))
        return self

    def looked_up(self, names: tuple[str, ...]) -> Ints:
        """The place of each tick's value among `names`, or −1 for None. Raises KeyError at any other."""
        latest, codes = self._looked_up
        if latest != names:
            number_of = _numbered(names).__getitem__
            if len(self) > _SHORT:
                codes = np.fromiter(map(number_of, self._index.values), np.intp).take(self._index.places)
            else:
                codes = np.fromiter(map(number_of, self), np.intp, len(self))
            self._looked_up = names, codes
        return codes

    def replaced(self, changes: Mapping[Any, Any]) -> "PerTick":
        if "_index" not in vars(self):
            return PerTick(map(changes.get, self, self))
        old, places = self._index
        if (values := [changes.get(value, value) for value in old]) == old:
            return self
        result = PerTick(np.fromiter(values, object, len(values)).take(places).tolist())
        result._index = _Index(values, places)
        return result

    def appended(self, value: Any) -> "PerTick":
        return self.spliced(len(self), len(self), [value])

    def spliced(self, start: int, stop: int, new: Sequence[Any]) -> "PerTick":
        """With `new` in place of the values from `start` to `stop`. Only those are read afresh."""
        result = PerTick(chain(islice(self, start), new, islice(self, stop, None)))
        if "_index" in vars(self) and len(self._index.values) + len(new) <= _MOST_NAMES:
            values, places = self._index
            place_of = {value: place for place, value in enumerate(dict.fromkeys([*values, *new]))}
            numbers = np.array(
                [place_of[value] for value in (*values, *new)], np.min_scalar_type(len(place_of))
            )
            parts = numbers.take(places[:start]), numbers[len(values) :], numbers.take(places[stop:])
            result._index = _Index(list(place_of), np.concatenate(parts)).tidied()
        for emission, outcome in self._readings.values():
            if isinstance(outcome, np.ndarray):
                try:
                    own = emission.encode(new) if new else outcome[:0]
                    result.known_as(emission, np.concatenate([outcome[:start], own, outcome[stop:]]))
                except UnreadableObservation as error:
                    placed = UnreadableObservation(start + error.tick, error.cause, error.sensor)
                    result._remember(_Reading(emission, placed))
        return result

    @cached_property
    def _readings(self) -> dict[Hashable, _Reading]:
        return {}

    @cached_property
    def _index(self) -> _Index:
        place_of = {value: place for place, value in enumerate(dict.fromkeys(self))}
        places = np.fromiter(map(place_of.__getitem__, self), np.min_scalar_type(len(place_of)), len(self))
        return _Index(list(place_of), places)

    def _remember(self, reading: _Reading) -> None:
        """Keep a reading in a new dict, because another thread may be going through the old one."""
        recent = list(self._readings.items())[1 - _MOST_REMEMBERED :]
        self._readings = dict(recent) | {reading.emission.alphabet: reading}

    def _encode(self, emission: Emission) -> Array:
        # Observations of quite another kind are found out at once, before a million more are read.
        emission.encode(self[:_FIRST_LOOK])
        if emission.features and "_index" not in vars(self):
            return emission.encode(self)
        try:
            values, places = self._index
        except TypeError:  # Something unhashable, such as a list, which the emission will point at.
            return emission.encode(self)
        try:
            return emission.encode(values).take(places, axis=0)
        except UnreadableObservation as unreadable:
            tick = int((places == unreadable.tick - 1).argmax()) + 1
            raise UnreadableObservation(tick, unreadable.cause, unreadable.sensor) from None


@lru_cache(4)
def _numbered(names: tuple[str, ...]) -> dict[str | None, int]:
    return {None: -1, **{name: number for number, name in enumerate(names)}}
