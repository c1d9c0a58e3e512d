"""A run of observations, with what else is known about it."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import Any

import numpy as np

from ..base import Array, Ints, Message, Refusal, limits
from ..base.arguments import as_observations
from ..base.messages import part_name
from ..base.names import abridged, as_name
from ..base.summary import Summarised
from .emissions import Emission, Observation
from .emissions.transforms import off_scale, transformed
from .model import ModelParts
from .per_tick import PerTick

MISSING = "?"
BARE_WORD = r"""[^\s,，、;；\[\]"'][^\s,，、;；\[\]]*"""
_IS_BARE = re.compile(BARE_WORD).fullmatch


@dataclass(frozen=True, repr=False)
class Sequence(Summarised):
    """A run of observations, with what else is known about it.

    Args:
        observations: for each tick a symbol's name, a number, or a tuple with a value for each feature
            or sensor; None if it is missing.
        name: what messages and the window call it.
        states: the name of the true state at each tick, with None where it is unknown.
        labels: a label for each tick, such as its date.
        actions: the name of the action that leads into each tick, for a model that has actions. With
            `initial_time` 1 nothing leads into the first tick, and its action is None.

    >>> len(Sequence(("good", None, "bad"), name="Monday", states=("sun", "sun", None)))
    3
    """

    observations: tuple[Observation, ...] = ()
    name: str = ""
    states: tuple[str | None, ...] | None = None
    labels: tuple[str, ...] | None = None
    actions: tuple[str | None, ...] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "observations", PerTick.of(self.observations))
        for part in ("states", "actions"):
            if (names := getattr(self, part)) is not None:
                object.__setattr__(self, part, PerTick.of(names))

    def __len__(self) -> int:
        return len(self.observations)

    def __iter__(self) -> Iterator[Observation]:
        return iter(self.observations)

    def encoded(self, emission: Emission) -> Array:
        return PerTick.of(self.observations).encoded(emission)

    def transformed(self, emission: Emission, transforms: Iterable[str]) -> "Sequence":
        """With each feature as it is, or replaced by its differences or its log returns."""
        return self.with_encoded(emission, transformed(emission, self.encoded(emission), list(transforms)))

    def with_encoded(self, emission: Emission, values: Array) -> "Sequence":
        """With the observations that `emission` encodes as `values`."""
        return replace(self, observations=PerTick(emission.decode(values)).known_as(emission, values))

    def true_path(self, states: tuple[str, ...]) -> Ints | None:
        """The index of the true state at each tick, or −1 where it is unknown."""
        if self.states is None:
            return None
        try:
            return PerTick.of(self.states).looked_up(states)
        except KeyError as unknown:
            [name] = unknown.args
            template = 'states, tick {tick}: "{name}" is not a state'
            raise Refusal(Message(template, tick=self.states.index(name) + 1, name=name)) from None

    def action_codes(self, model: ModelParts) -> Ints:
        """The index of the action that leads into each tick; −1 where none does."""
        given = PerTick.of((None,) * len(self) if self.actions is None else self.actions)
        if len(given) != len(self):
            raise _wrong_length("actions", len(given), len(self))
        try:
            codes = given.looked_up(model.actions)
        except KeyError as unknown:
            [name] = unknown.args
            raise WrongAction(given.index(name) + 1, unknown_action(name, model.actions)) from None
        first = model.initial_time == 1
        if first and len(codes) and codes[0] >= 0:
            template = 'with initial_time 1 no action leads into tick 1: leave "{name}" out, or start at 0'
            raise WrongAction(1, Message(template, name=given[0]))
        if model.actions and codes[first:].min(initial=0) < 0:
            cause = Message("it is missing, and must be one of {actions}", actions=abridged(model.actions, 8))
            raise WrongAction(int(codes[first:].argmin()) + first + 1, cause)
        return codes

    def check(self, model: ModelParts) -> None:
        self.encoded(model.emission)
        if model.actions or self.actions is not None:
            self.action_codes(model)
        self.true_path(model.states)
        for part, values in (("states", self.states), ("labels", self.labels)):
            if values is not None and len(values) != len(self):
                raise _wrong_length(part, len(values), len(self))


class WrongAction(Refusal):
    def __init__(self, tick: int, cause: Message) -> None:
        super().__init__(Message("action {tick}: {cause}", tick=tick, cause=cause))
        self.tick = tick
        self.cause = cause


def unknown_action(name: str, actions: tuple[str, ...]) -> Message:
    known = abridged(actions, 8) or Message("the model has none")
    return Message('"{name}" is not one of the actions ({actions})', name=name, actions=known)


def _wrong_length(part: str, count: int, ticks: int) -> Refusal:
    template = "{part} has {count} entries for {ticks} observations"
    return Refusal(Message(template, part=part_name(part), count=count, ticks=ticks))


def encoded(model: ModelParts, observations: Any) -> Array:
    """What the algorithms work on, from a Sequence, a list, an array or a string of one-letter symbols.

    It has an entry for each tick: the observation as the emission encodes it, with the action, if any.
    """
    if isinstance(observations, Sequence):
        seen = observations.encoded(model.emission)
        codes = observations.action_codes(model) if model.actions or observations.actions else 0
    else:
        listed = as_observations(observations, model.emission.reading_names)
        limits.TICKS.check(len(listed))
        seen, codes = model.emission.encode(listed), 0
        if model.actions and len(listed) > model.initial_time:
            raise Refusal(Message("the model has actions, so give Sequence(observations, actions=…)"))
        _refuse_levels(model.emission, seen)
    return with_actions(seen, codes) if model.actions else seen


def _refuse_levels(emission: Emission, seen: Array) -> None:
    """A model of changes would take prices for returns, and give an answer that means nothing."""
    if any(sensor.transforms for sensor in emission.sensors.values()) and (far := off_scale(emission, seen)):
        template = "{cause}. The model reads changes, so give those; a Sequence is used as it is"
        raise Refusal(Message(template, cause=next(iter(far.values()))))


def tick_labels(observations: Any) -> Any:
    """What the caller calls the ticks: a pandas index, a Sequence's labels, or None."""
    if isinstance(observations, Sequence):
        return observations.labels
    return observations.axes[0] if hasattr(observations, "axes") else None


def encode_together(sequences: Iterable[Sequence], emission: Emission) -> None:
    """Thousands of short sequences are encoded far sooner as one, and each then remembers its part.

    If anything cannot be read, that is left for the check of its own sequence to say.
    """
    runs = [PerTick.of(each.observations) for each in sequences]
    with suppress(Refusal):
        if len(runs) > 1:
            limits.TICKS.check(max(map(len, runs)))
            values = emission.encode(list(chain.from_iterable(runs)))
            for run, end in zip(runs, accumulate(map(len, runs)), strict=True):
                run.known_as(emission, values[end - len(run) : end])


def with_actions(seen: Array, codes: Ints | int) -> Array:
    """One array of records, so that whatever slices or joins ticks keeps each with its action."""
    ticks = np.empty(len(seen), [("seen", seen.dtype, seen.shape[1:]), ("action", np.intp)])
    ticks["seen"] = seen
    np.maximum(codes, 0, out=ticks["action"])  # A tick that no action leads into gets the first.
    return ticks


def observed(ticks: Array) -> Array:
    """The observations among encoded ticks."""
    return ticks["seen"] if ticks.dtype.names else ticks


def actions_in(ticks: Array) -> Ints:
    """Which of the model's `transitions` leads into each of some encoded ticks."""
    return ticks["action"] if ticks.dtype.names else np.zeros(len(ticks), np.intp)


def write_observations(observations: Iterable[Observation]) -> str:
    return " ".join(map(_word, observations))


def rounded(observation: Observation) -> Observation:
    """With six digits of each number that has more than a person would type, as a sampled one has."""
    if isinstance(observation, tuple):
        return tuple(map(rounded, observation))
    if isinstance(observation, float) and len(repr(observation)) > 12:
        return float(f"{observation:.6g}") if abs(observation) < 1e5 else round(observation, 1)
    return observation


def unquoted(observation: Observation) -> str:
    """One observation as a caption or a table cell shows it."""
    return observation if isinstance(observation, str) else _word(observation)


def _word(observation: Observation) -> str:
    if observation is None:
        return MISSING
    if isinstance(observation, tuple):
        return "(" + ", ".join(map(_word, observation)) + ")"
    name = as_name(observation)
    is_bare = _IS_BARE(name) and name != MISSING and name[0] not in "‘“(（{" and "=" not in name
    return name if is_bare else json.dumps(name, ensure_ascii=False)
