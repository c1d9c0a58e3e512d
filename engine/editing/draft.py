"""A document as it stands in the editor, which may be half typed, and the simplest edits to it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain, islice, takewhile
from typing import Any, TypeVar

import numpy as np

from ..base import Message, Problem, Refusal, limits
from ..model import Document, ModelParts, Observation, Sequence, Table
from ..model.answers import in_state_order, without_sequence
from ..model.document import DocumentParts
from ..model.per_tick import PerTick
from ..model.scenes import scenes_in_state_order, scenes_without_sequence

_MOST_PROBLEMS = 200
_BYTES_A_CELL, _BYTES_A_TICK = 60, 30  # With the arrays that are made from it, and remembered.
Extra = TypeVar("Extra")


@dataclass(frozen=True)
class Draft(DocumentParts[ModelParts]):
    @staticmethod
    def of(document: Document) -> "Draft":
        draft = Draft(**_parts(document, document.model.unchecked()))
        vars(draft).update(problems=(), document=document)  # Fills the caches: it has been checked.
        return draft

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        with suppress(Refusal):  # Making the document checks it, so a valid draft is checked once.
            vars(self)["document"] = Document(**_parts(self, self.model.checked()))
            return ()
        return tuple(islice(chain(self.model.problems(), self.problems_beyond_model()), _MOST_PROBLEMS))

    @cached_property
    def document(self) -> Document | None:
        """None while there are problems."""
        return None if self.problems else vars(self)["document"]

    def sequence(self, index: int) -> Sequence:
        """A document with no sequences shows an empty one, which the first edit makes real."""
        return self.sequences[index] if index < len(self.sequences) else Sequence()

    def bytes_beyond(self, other: "Draft") -> int:
        """Roughly how much memory it takes that is not shared with the `other` draft."""
        tables = set(map(id, other.model.tables.values()))
        cells = sum(each.values.size for each in self.model.tables.values() if id(each) not in tables)
        if self.sequences is other.sequences:
            return _BYTES_A_CELL * int(cells)
        sequences = set(map(id, other.sequences))
        ticks = sum(len(each) for each in self.sequences if id(each) not in sequences)
        return _BYTES_A_CELL * int(cells) + _BYTES_A_TICK * ticks

    def check_has(self, part: str) -> None:
        """An edit that was made in the background may find that its action or sensor has gone."""
        if part not in self.model.tables:
            raise Refusal(Message('the model has no table called "{name}"', name=part))

    def with_model(self, **changes: Any) -> "Draft":
        return replace(self, model=replace(self.model, **changes))

    def with_stopping(self, stops: bool) -> "Draft":
        return self.with_model(end=Table(np.zeros((self.model.size, 1))) if stops else None)

    def with_sparse_transitions(self, sparse: bool) -> "Draft":
        if not sparse:
            limits.DENSE_STATES.check(self.model.size)
        tables = self.model.tables_of("transition").items()
        return self.with_tables(
            {n: t.as_sparse() if sparse else Table(t.dense(), t.spelt) for n, t in tables}
        )

    def with_tables(self, tables: Mapping[str, Table]) -> "Draft":
        return replace(self, model=self.model.with_tables(tables))

    def with_particles(self, **changes: Any) -> "Draft":
        return replace(self, particles=replace(self.particles, **changes))

    def with_sequence(self, index: int, sequence: Sequence) -> "Draft":
        return replace(self, sequences=(*self.sequences[:index], sequence, *self.sequences[index + 1 :]))

    def without_sequence(self, index: int) -> "Draft":
        kept = self.sequences[:index] + self.sequences[index + 1 :]
        scenes = tuple(scenes_without_sequence(self.scenes, index))
        return replace(self, sequences=kept, answers=without_sequence(self.answers, index), scenes=scenes)

    def with_states_followed(self, new_index: Mapping[int, int]) -> "Draft":
        """Answers and scenes know a state by its index, so they follow it to its new one."""
        answers, scenes = (
            in_state_order(self.answers, new_index),
            scenes_in_state_order(self.scenes, new_index),
        )
        return replace(self, answers=answers, scenes=scenes)


def _parts(document: DocumentParts[ModelParts], model: ModelParts) -> dict[str, Any]:
    return {part.name: getattr(document, part.name) for part in fields(document)} | {"model": model}


def retyped(sequence: Sequence, observations: tuple[Observation, ...]) -> Sequence:
    """Replaces the observations. True states are kept only for the unchanged ticks at either end."""
    limits.TICKS.check(len(observations))
    old = sequence.observations
    head = _matching(old, observations)
    tail = _matching(reversed(old[head:]), reversed(observations[head:]))

    def aligned(extras: tuple[Extra, ...] | None, blank: Extra) -> tuple[Extra, ...] | None:
        if extras is None:
            return None
        kept = (*extras[:head], *[blank] * (len(observations) - head - tail), *extras[len(old) - tail :])
        return kept if any(kept) else None

    labels = sequence.labels if len(old) == len(observations) else aligned(sequence.labels, "")
    actions = sequence.actions if len(old) == len(observations) else aligned(sequence.actions, None)
    return Sequence(observations, sequence.name, aligned(sequence.states, None), labels, actions)


def with_path(sequence: Sequence, states: tuple[str | None, ...]) -> Sequence:
    """A plain chain's sequence, which has states and no observations."""
    return replace(retyped(sequence, (None,) * len(states)), states=states if any(states) else None)


def appended(
    sequence: Sequence, observation: Observation, action: str | None = None, state: str | None = None
) -> Sequence:
    """With one more tick, and with its action and its true state if they are known."""

    def longer(names: tuple[str | None, ...] | None, name: str | None) -> PerTick | None:
        return PerTick.of(names or (None,) * len(sequence)).appended(name) if names or name else None

    limits.TICKS.check(len(sequence) + 1)
    states, actions = longer(sequence.states, state), longer(sequence.actions, action)
    labels = (*sequence.labels, "") if sequence.labels else None
    return Sequence(
        PerTick.of(sequence.observations).appended(observation), sequence.name, states, labels, actions
    )


def _matching(old: Iterable[Observation], new: Iterable[Observation]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
