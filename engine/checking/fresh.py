"""Fresh exercises like a given one: the same shape and story, with other numbers that are easy to work."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import count
from typing import NamedTuple

import numpy as np

from ..algorithms.semiring import LOG
from ..base import Floats, Ints, Limit, Message, Refusal, progress
from ..base.number_style import NumberStyle
from ..model import Cell, Document, Emission, Model, Observation, Sequence
from ..model.particle_settings import ParticleSettings
from ..runtime.chain import sample
from ..runtime.trellis import Quantity
from ..stepping.run import Run
from .exercise import Exercise, Subject
from .particles import ParticlePart, by_hand

MOST_TICKS = Limit(30, Message("ticks in a fresh exercise"))
# The title of a sheet ends with its number and the code of its set, as in "#07-3FA2".
SHEET_NUMBER = re.compile(r"\s*#(?P<number>\d{1,9})(-(?P<set>[0-9A-F]{4}))?\s*$")

_STATES = Limit(50, Message("states in a fresh exercise"))
_PROBABILITIES = Limit(5_000, Message("probabilities in a fresh exercise"))
_LONGEST_KEPT, _USUAL_TICKS = 10, 5
# A parameter that is a probability stays on its side of a half.
_TWENTIETHS = range(1, 10), range(11, 20)
_TRIES, _TRIES_FOR_THE_BEST, _DRAWS_TO_PART_ROWS = 300, 12, 60
# Rounding on paper must not decide between two scores, or on which side of an edge a number falls.
_LEAST_GAP, _LEAST_MARGIN = math.log(1.02), Fraction(1, 200)


def usual_length(length: int) -> int:
    """The length of a fresh exercise: the given one, unless that is 0 or too long to work by hand."""
    return length if 0 < length <= _LONGEST_KEPT else _USUAL_TICKS


def fresh_exercises(like: Exercise, seed: int | None = None, length: int | None = None) -> Iterator[Exercise]:
    """Generate exercises that all have different answers. Each has one sequence, and no true states."""
    model, length = like.run.model, usual_length(like.run.length) if length is None else length
    if length < 1:
        raise Refusal(Message("there are no observations, so there is no table to work out"))
    MOST_TICKS.check(length)
    _STATES.check(model.size)
    _PROBABILITIES.check(sum(len(table.entries[0]) for table in model.tables.values()))
    # Sets on two subjects must not share their models, or one's key would give away the other's.
    random = np.random.default_rng(
        None if seed is None else [seed, list(Subject).index(like.subject), length]
    )
    keys = set[object]()
    with suppress(Refusal):
        like.check_markable()
        keys.add(_answers(like))
    while True:
        exercise = _new_exercise(keys, like, length, random)
        keys.add(_answers(exercise))
        yield exercise


def _answers(exercise: Exercise) -> object:
    return tuple(exercise.key(NumberStyle()).values())


def _new_exercise(keys: set[object], like: Exercise, length: int, random: np.random.Generator) -> Exercise:
    """Draw an exercise whose answers are not among `keys`, if possible with new observations and no ties."""
    acceptable = None
    cause = Message("this model has too few numbers to vary, or always gives a tie")
    for tries in range(_TRIES):
        progress.report(tries, _TRIES)
        if acceptable and tries >= _TRIES_FOR_THE_BEST:
            break
        try:
            run = Run(_drawn(like.run, length, random))
        except Refusal as refusal:  # The parameters that were drawn make no model, or it cannot last.
            cause = refusal.message
            continue
        exercise = replace(like, run=run)
        exercise.check_markable()
        if _is_tied(exercise) or _answers(exercise) in keys:
            continue
        acceptable = acceptable or exercise
        if run.sequence.observations != like.run.sequence.observations and not _has_close_scores(run):
            return exercise
    if not acceptable:
        raise Refusal(Message("no other exercise like this was found: {cause}", cause=cause))
    return acceptable


def _drawn(like: Run, length: int, random: np.random.Generator) -> Document:
    model, document = _other_model(like.model, random), like.document
    title, grid = SHEET_NUMBER.sub("", document.title), document.grid
    sequence = _other_sequence(model, like.sequence, length, random)
    return Document(model, (sequence,), _other_particles(document, random), title, grid=grid)


def _other_model(model: Model, random: np.random.Generator) -> Model:
    """Draw new probabilities. A row with a formula changes through its parameters, and means are rounded."""
    values = {
        name: float(random.choice([n for n in _TWENTIETHS[value > 0.5] if n != 20 * value])) / 20
        for name, value in model.parameter_values.items()
        if 0 < value < 1
    }
    tables, cells = model.tables, {name: dict[Cell, float]() for name in model.tables}
    for names in model.distributions:
        for places, rows in _rows_by_ranking(model, names, random).items():
            olds = np.array([row.shares for row in rows])
            for row, shares in zip(rows, _easy_rows(olds, random), strict=True):
                for place, value in zip(places, (shares * row.room).round(12).tolist(), strict=True):
                    if place:
                        cells[place[0]][row.number, place[1]] = value
    for name, sensor in model.emission.sensors.items():
        if sensor.features and (sensor.is_independent_normal or not sensor.is_density):
            table, decimals = sensor.table, _decimals([sensor])
            plain = (cell for cell in np.ndindex(table.shape) if cell not in table.spelt)
            cells[name] = {(i, j): round(table.value(i, j), decimals) or table.value(i, j) for i, j in plain}
    changed = {name: tables[name].with_cells(each) for name, each in cells.items()}
    return model.unchecked().with_tables(changed).with_parameters(values).checked()


class _Row(NamedTuple):
    """`room` is what its cells may sum to, and `shares` are their parts of that, from the least up."""

    number: int
    room: float
    shares: Floats


def _rows_by_ranking(
    model: Model, names: Collection[str], random: np.random.Generator
) -> dict[tuple[tuple[str, int] | None, ...], list[_Row]]:
    """The rows with no formula, by their columns in order of size. None stands for what is left out."""
    tables, rankings = [(name, model.tables[name]) for name in names], defaultdict(list)
    # Every action shares the stop probabilities, so there they stay.
    fixed = ["end"] if model.actions else []
    for row in range(tables[0][1].shape[0]):
        if any(row in rows for _, table in tables for rows, _ in table.formulas.values()):
            continue
        room = 1 - sum(table.value(row, 0) for name, table in tables if name in fixed)
        old: dict[tuple[str, int] | None, float] = {
            (name, j): table.value(row, j)
            for name, table in tables
            if name not in fixed
            for j in np.flatnonzero(table.row(row)).tolist()
        }
        if model.partial and sum(old.values()) < 0.99 * room:
            old[None] = room - sum(old.values())
        if ranking := tuple(sorted(old, key=lambda place: (old[place], random.random()))):
            rankings[ranking].append(_Row(row, room, np.array([old[place] for place in ranking]) / room))
    return rankings


def _easy_rows(olds: Floats, random: np.random.Generator) -> Floats:
    """Draw rows of tenths, or finer if they are long. To keep the story, the surer row stays the surer."""
    rows, length = olds.shape
    if length < 2:
        return np.ones(olds.shape)
    units = next(n * 10**power for power in count(1) for n in (1, 2, 5) if n * 10**power >= 2.5 * length)
    ranks = olds[:, -1].argsort().argsort()
    for tries in count():
        drawn = sorted((_easy_row(length, units, random) for _ in range(rows)), key=lambda row: row[-1])
        new: Floats = np.array(drawn)[ranks] / units
        are_apart = len(set(new[:, -1])) == rows
        if not np.allclose(new, olds) and (are_apart or tries * rows >= _DRAWS_TO_PART_ROWS):
            break
    return new


def _easy_row(length: int, units: int, random: np.random.Generator) -> Ints:
    """Whole numbers that sum to `units`, from the least up to one that stands alone."""
    while True:
        cuts = np.sort(random.choice(units - 1, length - 1, replace=False) + 1)
        shares = np.sort(np.diff(cuts, prepend=0, append=units))
        if shares[-1] > shares[-2]:
            return shares


def _decimals(sensors: list[Emission]) -> int:
    """The number of decimals that shows two digits of the smallest standard deviation."""
    spreads = (spread for sensor in sensors for spread in sensor.sds.ravel() if spread)
    return max(0, 1 - math.floor(math.log10(min(spreads, default=1))))


def _other_sequence(model: Model, like: Sequence, length: int, random: np.random.Generator) -> Sequence:
    """Sample a sequence with the same actions and the same missing readings, and with no true states."""
    actions = like.actions[:length] if like.actions and length <= len(like) else None
    drawn = sample(model, length, int(random.integers(2**32)), actions=actions)
    decimals = _decimals([sensor for sensor in model.emission.sensors.values() if sensor.is_density])

    def like_the_old(new: Observation, old: Observation) -> Observation:
        if isinstance(new, tuple) and old is not None:
            return tuple(map(like_the_old, new, old if isinstance(old, tuple) else new))
        return None if old is None else round(new, decimals) if isinstance(new, float) else new

    seen = map(like_the_old, drawn, (*like.observations[:length], *drawn.observations[len(like) :]))
    return Sequence(tuple(seen), actions=drawn.actions)


def _other_particles(document: Document, random: np.random.Generator) -> ParticleSettings:
    start = document.particles.start if isinstance(document.particles.start, str) else None
    return by_hand(
        replace(document.particles, seed=int(random.integers(10**6)), start=start, random_numbers=())
    )


def _is_tied(exercise: Exercise) -> bool:
    """Whether rounding could change an answer: a choice of Viterbi's, or the draw of a particle."""
    if exercise.subject is Subject.VITERBI:
        return _has_close_scores(exercise.run, on_the_path=True)
    draws = (draw for part in exercise.parts if isinstance(part, ParticlePart) for draw in part.draws())
    return any(
        0 < edge < 1 and abs(draw.point - edge) < _LEAST_MARGIN
        for draw in draws
        if draw and draw.point is not None
        for edge in draw.bounds
    )


def _has_close_scores(run: Run, *, on_the_path: bool = False) -> bool:
    """Whether Viterbi has a close choice of its last state, or of any back pointer."""
    trellis, path = run.trellis, run.trellis.best_path(run.length).states
    scores = trellis.scaled(Quantity.DELTA, np.arange(1, run.length + 1))
    choices = [scores[-1] + trellis.end]
    for tick in range(2, run.length + 1):
        transition = trellis.transition(tick)
        assert transition
        for ways in map(transition.into, [path[tick - 1]] if on_the_path else range(run.model.size)):
            choices.append(scores[tick - 2, ways.sources] + ways.weights)
    return any(each.max() > LOG.zero and (each > each.max() - _LEAST_GAP).sum() > 1 for each in choices)
