"""The one-click fixes that a problem offers. None is ever applied unasked."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from ..base import Message, Problem, Refusal
from ..base.formula import is_name
from ..files.observation_text import as_observation
from ..model import Cell, Emission, Observation, Sequence
from ..model.checks import ROW_SUM_TOLERANCE
from ..model.emissions import UnreadableObservation
from ..model.model import RowRule
from ..model.sequence import WrongAction
from ..model.table import MOST_EXACT_CELLS, tidy
from . import naming, parameters
from .draft import Draft
from .generators import placeholders
from .sensors import for_sensor, observation_of
from .sheet import Sheet
from .varying import SheetCell, rest_of_row

_ENOUGH_TO_NAME = 1000
_MOST_ACTIONS_OFFERED = 5


class QuickFix(NamedTuple):
    label: Message
    apply: Callable[[], Draft]


def quick_fixes(
    draft: Draft, problem: Problem, typed: Mapping[SheetCell, float] | None = None
) -> list[QuickFix]:
    """`typed` has the value that was last typed into each cell."""
    if problem.part == "particles":
        return list(_particle_fixes(draft))
    if problem.row is None:
        return []
    if problem.part == "sequences":
        return list(_sequence_fixes(draft, problem.row))
    if problem.part not in draft.model.tables:
        return []
    sheet = Sheet(draft, (draft.model.summed_with(problem.part) or [problem.part])[0])
    cell = None if problem.column is None else sheet.locate(problem.part, problem.row, problem.column)
    if not sheet.holds_probabilities:
        fixes = [_fresh_parameters(sheet, problem.row)]
    else:
        fixes = list(_cell_fixes(sheet, cell) if cell else _row_fixes(sheet, problem.row, typed or {}))
    text = sheet.table.text(*cell) if cell else ""
    # A lone word is likelier to be a slip than arithmetic is.
    return [*fixes, *_formula_fixes(draft, text)] if is_name(text) else [*_formula_fixes(draft, text), *fixes]


def rounding_fixes(draft: Draft) -> list[QuickFix]:
    """The two fixes for a RoundedRows refusal."""
    rules: dict[RowRule, Message] = {
        "normalise": Message("Normalise the rows"),
        "as-typed": Message("Use them as typed"),
    }
    return [
        QuickFix(label, partial(replace, draft, model=draft.model.with_row_rule(rule)))
        for rule, label in rules.items()
    ]


def _formula_fixes(draft: Draft, text: str) -> Iterator[QuickFix]:
    known = list(draft.model.parameters)
    if unknown := parameters.unknown_parameters(text, known):
        label = Message("Add the parameter {names}", names=", ".join(unknown))
        yield QuickFix(label, partial(parameters.with_new_parameters, draft, unknown))
        yield from _use_nearest(
            unknown[0], known, partial(parameters.with_formulas_changed, draft, unknown[0])
        )


def _use_nearest(word: str, names: Iterable[str], use: Callable[[str], Draft]) -> Iterator[QuickFix]:
    for name in get_close_matches(word, names, n=1, cutoff=0.5):
        yield QuickFix(Message('Use "{name}"', name=name), partial(use, name))


def _cell_fixes(sheet: Sheet, cell: Cell) -> Iterator[QuickFix]:
    row, column = cell
    values = sheet.table.row(row)
    if abs(values.sum() - 100) <= 100 * ROW_SUM_TOLERANCE and values.min() >= 0:
        percentages = {(row, j): tidy(value / 100) for j, value in enumerate(sheet.table.exact_row(row))}
        yield QuickFix(Message("Read the row as percentages"), lambda: sheet.with_cells(percentages))
        return
    others = np.setdiff1d(np.flatnonzero((values > 0) & (values <= 1)), [column])
    is_short = len(others) <= MOST_EXACT_CELLS
    taken = sheet.table.exact_cells([row] * len(others), others) if is_short else values[others]
    rest = max(0, 1 - taken.sum())
    fixed = sheet.table.with_cells({cell: tidy(Fraction(rest))})
    yield QuickFix(Message("Make it {value}", value=fixed.text(*cell)), lambda: sheet.with_table(fixed))
    if values.min() >= 0:
        yield QuickFix(Message("Normalise the row"), lambda: sheet.normalised([row]))


def _row_fixes(sheet: Sheet, row: int, typed: Mapping[SheetCell, float]) -> Iterator[QuickFix]:
    table, tables = sheet.table, sheet.draft.model.tables
    is_square = table.shape[0] == table.shape[1]
    if is_square and (abs(table.values.sum(axis=0) - 1) <= ROW_SUM_TOLERANCE).all():
        yield QuickFix(Message("Transpose: the columns sum to 1"), sheet.transposed)
    if (kept := _typed_columns(sheet, row, typed)) and (rest := rest_of_row(sheet, row, kept)):
        label = Message("Keep what I typed, and adjust the rest")
        yield QuickFix(label, lambda: sheet.with_cells(rest))
    if table.sums[row] > 0:
        yield QuickFix(Message("Normalise the row"), lambda: sheet.normalised([row]))
    elif table.is_sparse:
        yield QuickFix(Message("Stay in this state"), lambda: sheet.with_cells({(row, row): 1.0}))
    else:
        yield QuickFix(Message("Make the row uniform"), lambda: sheet.uniform([row]))
    if (end := sheet.locate("end", row, 0)) and table.sums[row] < 1 and not sheet.draft.model.actions:
        stop = {end: tidy(1 - tables[sheet.part].exact_row(row).sum())}
        yield QuickFix(Message("Stop with the rest"), lambda: sheet.with_cells(stop))


def _typed_columns(sheet: Sheet, row: int, typed: Mapping[SheetCell, float]) -> list[int]:
    """A book often gives only some cells of a row, and normalising would change those too."""
    values = sheet.table.row(row)
    cells = (
        cell for cell in typed if (cell.part, cell.row) == (sheet.part, row) and cell.column < len(values)
    )
    return [cell.column for cell in cells if values[cell.column] == typed[cell]]


def _fresh_parameters(sheet: Sheet, row: int) -> QuickFix:
    """Resets the cells of a row that have problems, or the whole row if no one cell is to blame."""
    fresh = sheet.sensor.new_row()
    problems = (each for each in sheet.draft.problems if (each.part, each.row) == (sheet.part, row))
    marked = [problem.column for problem in problems if problem.column is not None]
    cells = {(row, column): fresh[column] for column in marked or range(len(fresh))}
    one = Message("Make it {value}", value=fresh[marked[0]]) if len(marked) == 1 else None
    return QuickFix(one or Message("Reset the row"), lambda: sheet.with_cells(cells))


def _sequence_fixes(draft: Draft, index: int) -> Iterator[QuickFix]:
    sequence = draft.sequences[index]
    try:
        sequence.check(draft.model)
    except UnreadableObservation as unreadable:
        yield from _observation_fixes(draft, sequence.observations[unreadable.tick - 1], unreadable.sensor)
        cleared = Sequence(name=sequence.name)
        yield QuickFix(Message("Clear the sequence"), lambda: draft.with_sequence(index, cleared))
    except WrongAction as wrong:
        yield from _action_fixes(
            draft, wrong.tick, sequence.actions[wrong.tick - 1] if sequence.actions else None
        )
    except Refusal:
        known = {None, *draft.model.states}
        if word := next((name for name in sequence.states or () if name not in known), None):

            def use(name: str | None) -> Draft:
                return naming.with_names_replaced(draft, "states", {word: name})

            yield from _use_nearest(word, draft.model.states, use)
            yield QuickFix(Message("Treat as unknown"), partial(use, None))


def _action_fixes(draft: Draft, tick: int, word: str | None) -> Iterator[QuickFix]:
    actions = draft.model.actions
    if not actions:
        yield QuickFix(Message("Leave out the actions"), partial(naming.without_actions, draft))
    elif word is None:
        for name in actions[:_MOST_ACTIONS_OFFERED]:
            label = Message('Use "{name}"', name=name)
            yield QuickFix(label, partial(naming.with_missing_actions, draft, name))
        if tick == 1:
            yield QuickFix(Message("Start at t = {time}", time=1), partial(draft.with_model, initial_time=1))
    elif word in actions:
        yield QuickFix(Message("Leave out the first action"), partial(naming.without_first_actions, draft))
        yield QuickFix(Message("Start at t = {time}", time=0), partial(draft.with_model, initial_time=0))
    else:

        def use(name: str) -> Draft:
            return naming.with_names_replaced(draft, "actions", {word: name})

        yield from _use_nearest(word, actions, use)
        add = partial(naming.with_action_order, draft, naming.inserted(len(actions), len(actions)))
        yield QuickFix(
            Message("Add the action"), lambda: naming.with_action_names(add(), {len(actions): word})
        )


def _observation_fixes(draft: Draft, observation: Observation, part: str) -> Iterator[QuickFix]:
    emission = draft.model.emission
    readings, width = emission.readings(observation), len(emission.sensors)
    if len(readings) != width:
        fitted = observation_of(emission, (*readings, *[None] * width)[:width])
        label = (
            Message("Drop the extra readings") if readings[width:] else Message("Treat the rest as missing")
        )
        yield QuickFix(label, partial(naming.with_observations_replaced, draft, {observation: fitted}))
        return
    sensor, word = emission.sensors[part], readings[list(emission.sensors).index(part)]
    symbols, edited = sensor.symbols, partial(for_sensor, draft, part)

    def use(reading: Observation) -> Draft:
        return edited(partial(naming.with_observations_replaced, changes={word: reading}))

    def add(own: Draft) -> Draft:
        wider = naming.with_symbol_order(own, naming.inserted(len(symbols), len(symbols)))
        return naming.with_symbol_names(wider, {len(symbols): str(word)})

    if symbols and isinstance(word, str):
        if names := _names_for_placeholders(draft, sensor):
            label = Message("Name the symbols {names}", names=", ".join(names))
            yield QuickFix(
                label, partial(edited, partial(naming.with_symbol_names, names=dict(enumerate(names))))
            )
        yield from _use_nearest(word, symbols, use)
        yield QuickFix(Message("Add the symbol"), partial(edited, add))
    # Features that are numbers are kept, if another is to blame.
    features = word if isinstance(word, tuple) and len(word) == len(sensor.features) else ()
    rest = as_observation([None if isinstance(value, str) else value for value in features])
    yield QuickFix(Message("Treat as missing"), partial(use, None if rest == word else rest))


def _names_for_placeholders(draft: Draft, emission: Emission) -> list[str]:
    """The observations' own words, as they first appear, if the symbols are still a new model's v1, v2, …"""
    if emission.symbols != placeholders("v", len(emission.symbols)):
        return []
    seen = dict.fromkeys(word for each in draft.sequences for word in each.observations[:_ENOUGH_TO_NAME])
    words = [word for word in seen if isinstance(word, str)]
    return words if len(words) <= len(emission.symbols) and not set(words) & set(emission.symbols) else []


def _particle_fixes(draft: Draft) -> Iterator[QuickFix]:
    start = draft.particles.start
    if isinstance(start, tuple):
        yield QuickFix(Message("Start from π instead"), lambda: draft.with_particles(start=None))
        if len(start) != draft.particles.count:
            label = Message("Keep {count} particles", count=len(start))
            yield QuickFix(label, lambda: draft.with_particles(count=len(start)))
