"""Makes a robot's model from a drawing of its world, and makes it again when the drawing changes."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec import structs

from ..base import Message, Refusal, limits
from ..base.messages import ENGLISH, part_name, translator
from ..model import Categorical, Cell, Document, Emission, Gaussian, ModelParts, Observation, Sequence, Table
from ..model.document import PLAIN, WALL, Grid, World
from ..model.emissions import Sensors, Unobserved
from ..model.particle_settings import ParticleSettings
from ..model.scenes import Bookmark
from ..model.table import Entry, tidy
from .draft import Draft

# The step that each action takes, as (rows down, columns right), and the sensor that looks that way.
STEPS = {"N": (-1, 0), "E": (0, 1), "S": (1, 0), "W": (0, -1)}
_SIDES = dict(zip(("north", "east", "south", "west"), STEPS.values(), strict=True))
_COLOURS = {PLAIN: "plain", "r": "red", "g": "green", "b": "blue"}
_PARAMETERS = {"slip": 0.1, "error": 0.2, "noise": 1.5}
_WORDS = {
    "north": Message("north"),
    "east": Message("east"),
    "south": Message("south"),
    "west": Message("west"),
    "wall": Message("wall"),
    "open": Message("open"),
    "floor": Message("floor"),
    "plain": Message("plain"),
    "red": Message("red"),
    "green": Message("green"),
    "blue": Message("blue"),
    "distance": Message("distance"),
    "slip": Message("slip"),
    "error": Message("error"),
    "noise": Message("noise"),
}
# Gives the document's own name for an action, sensor, symbol, parameter or state.
_Namer = Callable[[str], str]


class Redrawing(NamedTuple):
    """The redrawn draft, and what the user had before that it lacks."""

    draft: Draft
    losses: list[Message]


def plain_floor(rows: int, columns: int, walls: float = 0, seed: int = 0) -> tuple[str, ...]:
    """A floor on which the share `walls` of the places are walls, at random, but none shuts a place in."""
    limits.SPARSE_STATES.check(size := rows * columns)
    ranks = np.random.default_rng(seed).permutation(size).tolist()
    unseen = dict(zip(product(range(rows), range(columns)), ranks, strict=True))
    floor, start = [[WALL] * columns for _ in range(rows)], min(unseen, key=unseen.__getitem__)
    frontier = [(unseen.pop(start), start)]
    for _ in range(size - int(walls * size)):  # The open floor grows by its neighbour of the lowest rank.
        _, (row, column) = heapq.heappop(frontier)
        floor[row][column] = PLAIN
        for down, right in STEPS.values():
            if (place := (row + down, column + right)) in unseen:
                heapq.heappush(frontier, (unseen.pop(place), place))
    return tuple(map("".join, floor))


def resized(floor: tuple[str, ...], rows: int, columns: int) -> tuple[str, ...]:
    """The top left corner stays, and new places are plain."""
    return tuple(line[:columns].ljust(columns, PLAIN) for line in (*floor, *[""] * rows)[:rows])


def painted(world: World, places: Iterable[Cell], mark: str) -> World:
    """After a stroke over some places. One that begins on its own mark rubs out."""
    floor = list(map(list, world.floor))
    inside = [(row, column) for row, column in places if row < len(floor) and column < len(floor[0])]
    rubs_out = any(floor[row][column] == mark for row, column in inside[:1])
    for row, column in inside:
        floor[row][column] = PLAIN if rubs_out else mark
    return structs.replace(world, floor=tuple(map("".join, floor)))


def new_world(world: World, language: str = ENGLISH, initial_time: int = 0) -> Document:
    """A robot that could be anywhere in `world`, and has not yet moved."""
    grid, title = _grid(world), Message("A robot in a world of your own").render(translator(language))
    model = replace(_model(world, _namer(language, {}), {}), initial_time=initial_time).checked()
    return Document(model, (), ParticleSettings(1000), title, grid=grid, view=Bookmark(tab="map"))


def redrawn(draft: Draft, world: World, language: str = ENGLISH) -> Redrawing:
    """The draft with the tables of another world. Names, parameters and sequences stay where they can."""
    assert draft.grid and draft.grid.world
    before, old, grid = draft.grid.world, draft.model, _grid(world)
    name = _namer(language, _own_names(old, draft.grid, before))
    as_drawn = _model(before, name, old.parameters)
    own = {key: value for key, value in old.parameters.items() if key not in as_drawn.parameters}
    new = _model(world, name, old.parameters)
    new = replace(new, initial_time=old.initial_time, parameters={**new.parameters, **own})

    tables = as_drawn.tables
    edited = [key for key, table in old.tables.items() if table != tables.get(key)]
    losses = [Message("the edits to {table}", table=part_name(key)) for key in edited]
    if not edited and old.tables.keys() != tables.keys():
        losses.append(Message("the edits to the actions or the sensors"))

    had = old.emission.names if isinstance(old.emission, Sensors) else tuple(map(name, _sensor_names(before)))
    sensors = dict(zip(map(name, _sensor_names(world)), new.emission.sensors.values(), strict=False))
    sequences = tuple(_fitted(each, old.emission, had, new, sensors, losses) for each in draft.sequences)

    index = {state: number for number, state in enumerate(new.states)}
    answers = draft.answers
    draft = draft.with_states_followed({at: index[s] for at, s in enumerate(old.states) if s in index})
    if len(draft.answers) < len(answers):
        losses.append(Message("answers on the Check tab"))
    if isinstance(start := draft.particles.start, tuple) and not index.keys() >= set(start):
        losses.append(Message("the list of starting particles"))
        draft = draft.with_particles(start=None)
    draft = replace(draft, model=new, grid=grid, sequences=sequences)
    return Redrawing(draft, list({str(loss): loss for loss in losses}.values()))


def _fitted(
    sequence: Sequence,
    old: Emission,
    had: tuple[str, ...],
    model: ModelParts,
    sensors: Mapping[str, Emission],
    losses: list[Message],
) -> Sequence:
    """Blanks the readings and true states that `model` has no place for, and adds them to `losses`."""

    def fitted(observation: Observation) -> Observation:
        kept: dict[str, Observation] = dict.fromkeys(sensors)
        for name, reading in zip(had, old.readings(observation), strict=False):
            if name in sensors and _can_read(sensors[name], reading):
                kept[name] = reading
            elif reading is not None:
                losses.append(Message('readings of "{name}"', name=name))
        if all(reading is None for reading in kept.values()):
            return None
        readings = tuple(kept.values())
        return readings if len(readings) > 1 else readings[0]

    observations = {each: fitted(each) for each in dict.fromkeys(sequence.observations)}
    states = sequence.states
    if states and (gone := set(states) - {None, *model.states}):
        losses.append(Message("true states in the places that are taken away"))
        states = tuple(None if state in gone else state for state in states)
    if any(action not in (None, *model.actions) for action in set(sequence.actions or ())):
        losses.append(Message("a sequence with other actions"))
        return Sequence(name=sequence.name)
    return replace(sequence, observations=tuple(map(observations.get, sequence.observations)), states=states)


def _can_read(sensor: Emission, reading: Observation) -> bool:
    return reading in sensor.symbols if sensor.symbols else isinstance(reading, float | int)


def _grid(world: World) -> Grid:
    marks = (
        ((row, column), mark) for row, line in enumerate(world.floor) for column, mark in enumerate(line)
    )
    places = tuple(place for place, mark in marks if mark != WALL)
    if not places:
        raise Refusal(Message("a world needs at least one place that is not a wall"))
    limits.SPARSE_STATES.check(len(places))
    return Grid(len(world.floor), len(world.floor[0]), places, world)


def _model(world: World, name: _Namer, values: Mapping[str, float | str]) -> ModelParts:
    """With probability `slip` the robot stays where it is. So it does if it walks into a wall."""
    grid, slip = _grid(world), name("slip")
    size, index = len(grid.places), {place: state for state, place in enumerate(grid.places)}

    def neighbours(step: Cell) -> list[int | None]:
        ahead = grid.coordinates + step
        ahead = ahead % (grid.rows, grid.columns) if world.wraps else ahead
        return [index.get((row, column)) for row, column in ahead.tolist()]

    def moves(step: Cell) -> Table:
        cells: dict[Cell, Entry] = {(state, state): 1.0 for state in range(size)}
        for state, target in enumerate(neighbours(step)):
            if target not in (None, state):
                assert target is not None
                cells[state, state], cells[state, target] = slip, f"1-{slip}"
        return Table.sparse((size, size), cells)

    def sensor(kind: str) -> Emission:
        if kind == "distance":
            rows = [[mean, name("noise")] for mean in np.hypot(*grid.coordinates.T).round(4).tolist()]
            return replace(Gaussian.default(1, [name(kind)]), table=Table.of(rows))
        if kind == "floor":
            truths = [_COLOURS[world.floor[row][column]] for row, column in grid.places]
        else:
            truths = ["wall" if state is None else "open" for state in neighbours(_SIDES[kind])]
        symbols, error = _symbols(world, kind), name("error")
        right = f"1-{error}" if len(symbols) > 1 else 1.0
        wrong = f"{error}/{len(symbols) - 1}" if len(symbols) > 2 else error
        table = Table.of([[right if symbol == truth else wrong for symbol in symbols] for truth in truths])
        return Categorical(table, tuple(map(name, symbols)))

    names = _sensor_names(world)
    sensors, emission = tuple(map(sensor, names)), Unobserved.default(size)
    return ModelParts(
        tuple(name(_state_name(place)) for place in grid.places),
        Table.of([[tidy(Fraction(1, size))] * size]),
        {name(action): moves(step) for action, step in STEPS.items()},
        Sensors(emission.table, tuple(map(name, names)), sensors)
        if len(names) > 1
        else (*sensors, emission)[0],
        parameters={name(key): values.get(name(key), _PARAMETERS[key]) for key in _parameter_names(world)},
    )


def _state_name(place: Cell) -> str:
    return f"r{place[0] + 1}c{place[1] + 1}"


def _sensor_names(world: World) -> list[str]:
    kinds = {"walls": list(_SIDES), "floor": ["floor"], "distance": ["distance"]}
    return [name for kind, names in kinds.items() if kind in world.senses for name in names]


def _symbols(world: World, sensor: str) -> list[str]:
    if sensor == "floor":
        return [colour for mark, colour in _COLOURS.items() if any(mark in line for line in world.floor)]
    return ["wall", "open"] if sensor in _SIDES else []


def _parameter_names(world: World) -> list[str]:
    senses = set(world.senses)
    return ["slip", *["error"] * bool(senses - {"distance"}), *["noise"] * ("distance" in senses)]


def _namer(language: str, own: Mapping[str, str]) -> _Namer:
    translate = translator(language)
    names = {word: message.render(translate) for word, message in _WORDS.items()} | dict(own)
    return lambda word: names.get(word, word)


def _own_names(model: ModelParts, grid: Grid, world: World) -> dict[str, str]:
    """What the model calls each part of its world, which the user may have renamed or translated."""

    def lists() -> Iterator[tuple[list[str], Iterable[str]]]:
        """The usual names and the model's, wherever they can be matched by position."""
        sensors = _sensor_names(world)
        yield list(STEPS), model.actions
        yield list(map(_state_name, grid.places)), model.states
        yield sensors, model.emission.reading_names
        usual = _parameter_names(world)
        yield usual, usual if model.parameters.keys() >= set(usual) else list(model.parameters)[: len(usual)]
        for kind, sensor in zip(sensors, model.emission.sensors.values(), strict=False):
            yield _symbols(world, kind), sensor.symbols

    matched = ((usual, own) for usual, names in lists() if len(own := list(names)) == len(usual))
    return {word: name for usual, own in matched for word, name in zip(usual, own, strict=True)}
