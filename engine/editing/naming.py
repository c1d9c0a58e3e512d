"""Adding, removing, renaming and reordering states, symbols and actions, with all that refers to them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import msgspec

from ..base import Message, Refusal, limits
from ..base.names import fresh_name
from ..files.observation_text import Vocabulary
from ..model import Emission, ModelParts
from ..model.per_tick import PerTick
from .draft import Draft

# The old index of each name, in the new order; None adds a name.
Order = Sequence[int | None]
_ACTION_STEM = "action"


def inserted(size: int, index: int, count: int = 1) -> Order:
    return [*range(index), *[None] * count, *range(index, size)]


def removed(size: int, index: int) -> Order:
    if size == 1:
        raise Refusal(Message("the last one cannot be removed"))
    return [old for old in range(size) if old != index]


def moved(size: int, index: int, to: int) -> Order:
    others = [old for old in range(size) if old != index]
    others.insert(max(0, to), index)
    return others


def with_state_order(draft: Draft, order: Order) -> Draft:
    """A new state only leads to itself and cannot be reached, so the results stay as they were."""
    model = draft.model
    limits.check_states(len(order), is_sparse=model.is_sparse)
    states = reordered_names(model.states, order, "S")
    added = [new for new, old in enumerate(order) if old is None]
    wider, stays = model.reordered(order, states), {(i, i): 1.0 for i in added}
    filled = {name: table.with_cells(stays) for name, table in wider.tables_of("transition").items()}
    for name, sensor in wider.emission.sensors.items():
        new_rows = {(row, column): text for row in added for column, text in enumerate(sensor.new_row())}
        filled[name] = sensor.table.with_cells(new_rows)
    grid = None
    if draft.grid and not added:
        grid = replace(draft.grid, places=tuple(draft.grid.places[old] for old in order if old is not None))
    draft = draft.with_states_followed({old: new for new, old in enumerate(order) if old is not None})
    draft = replace(draft, model=wider.with_tables(filled), grid=grid)
    return with_names_replaced(draft, "states", dict.fromkeys(set(model.states) - set(states)))


def with_symbol_order(draft: Draft, order: Order) -> Draft:
    """Observations of a removed symbol stay, and are marked as problems."""
    emission = _symbol_emission(draft)
    limits.SYMBOLS.check(len(order))
    symbols = reordered_names(emission.symbols, order, "v")
    return draft.with_model(emission=emission.with_symbols(order, symbols))


def with_state_names(draft: Draft, names: Mapping[int, str]) -> Draft:
    changes = renames(draft.model.states, names)
    states = tuple(changes[state] for state in draft.model.states)
    if isinstance(start := draft.particles.start, tuple):
        draft = draft.with_particles(start=tuple(changes.get(name, name) for name in start))
    meaning = Vocabulary(draft.model.states).meaning
    answers = (
        msgspec.structs.replace(each, text=changes.get(meaning(each.text) or "", each.text))
        if each.column == "path"
        else each
        for each in draft.answers
    )
    draft = replace(draft.with_model(states=states), answers=tuple(answers))
    return with_names_replaced(draft, "states", changes)


def with_symbol_names(draft: Draft, names: Mapping[int, str]) -> Draft:
    emission = _symbol_emission(draft)
    changes = renames(emission.symbols, names)
    return with_observations_replaced(draft.with_model(emission=emission.renamed(changes)), changes)


def action_names(model: ModelParts) -> tuple[str, ...]:
    """A lone transition table has the name that it would take if an action were added."""
    return model.actions or (f"{_ACTION_STEM}1",)


def with_action_order(draft: Draft, order: Order) -> Draft:
    """A new action starts as a copy of the one before it. Ticks of a removed one stay, and are marked.

    Actions are on while there are two or more. Turning them on gives every tick the first one.
    """
    model, tables = draft.model, list(draft.model.transitions.values())
    limits.ACTIONS.check(len(order))
    names, transitions, source = reordered_names(action_names(model), order, _ACTION_STEM), {}, 0
    for name, old in zip(names, order, strict=True):
        source = source if old is None else old
        transitions[name] = tables[source]
    if len(order) == 1:
        removed = (PerTick.of(each.actions or ()).replaced({names[0]: None}) for each in draft.sequences)
        sequences = tuple(
            replace(each, actions=actions if any(actions) else None)
            for each, actions in zip(draft.sequences, removed, strict=True)
        )
        return replace(draft.with_model(transition=transitions[names[0]]), sequences=sequences)
    draft = draft.with_model(transition=transitions)
    return draft if model.actions else with_missing_actions(draft, action_names(model)[0])


def without_actions(draft: Draft) -> Draft:
    """Every tick moves by the first action's table."""
    sequences = tuple(replace(each, actions=None) for each in draft.sequences)
    return with_action_order(replace(draft, sequences=sequences), [0])


def with_action_names(draft: Draft, names: Mapping[int, str]) -> Draft:
    changes = renames(draft.model.actions, names)
    transitions = dict(zip(changes.values(), draft.model.transitions.values(), strict=True))
    return with_names_replaced(draft.with_model(transition=transitions), "actions", changes)


def with_missing_actions(draft: Draft, action: str) -> Draft:
    """With `action` at every tick that needs one and has none."""
    first = draft.model.initial_time
    given = (PerTick.of(each.actions or (None,) * len(each)) for each in draft.sequences)
    sequences = (
        replace(each, actions=old[:first] + old.replaced({None: action})[first:])
        for each, old in zip(draft.sequences, given, strict=True)
    )
    return replace(draft, sequences=tuple(sequences))


def without_first_actions(draft: Draft) -> Draft:
    sequences = (
        replace(each, actions=(None, *each.actions[1:])) if each.actions else each for each in draft.sequences
    )
    return replace(draft, sequences=tuple(sequences))


def with_observations_replaced(draft: Draft, changes: Mapping[Any, Any]) -> Draft:
    sequences = (
        replace(each, observations=PerTick.of(each.observations).replaced(changes))
        for each in draft.sequences
    )
    return replace(draft, sequences=tuple(sequences))


def _symbol_emission(draft: Draft) -> Emission:
    if not draft.model.emission.symbols:
        raise Refusal(Message("this model has no symbols"))
    return draft.model.emission


def reordered_names(names: Sequence[str], order: Order, stem: str) -> tuple[str, ...]:
    taken = set(names)
    result = []
    for old in order:
        result.append(fresh_name(stem, taken) if old is None else names[old])
        taken.add(result[-1])
    return tuple(result)


def renames(names: Sequence[str], changes: Mapping[int, str]) -> dict[str, str]:
    """The new name for each old one. A clash is refused, since the two could not be told apart again."""
    result = tuple(changes[index].strip() if index in changes else name for index, name in enumerate(names))
    uses = Counter(result)
    for index in changes:
        if not result[index]:
            raise Refusal(Message("a name cannot be empty"))
        if uses[result[index]] > 1:
            raise Refusal(Message('"{name}" is already in use', name=result[index]))
    return dict(zip(names, result, strict=True))


def with_names_replaced(
    draft: Draft, part: Literal["states", "actions"], changes: Mapping[str, str | None]
) -> Draft:
    """Changes the true states, or the actions, of every sequence."""
    if all(old == new for old, new in changes.items()):
        return draft

    def changed(names: tuple[str | None, ...] | None) -> dict[str, Any]:
        return {part: names and PerTick.of(names).replaced(changes)}

    sequences = (replace(each, **changed(getattr(each, part))) for each in draft.sequences)
    return replace(draft, sequences=tuple(sequences))
