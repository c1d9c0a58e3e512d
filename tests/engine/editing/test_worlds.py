"""Drawn worlds, redrawing them, and driving a robot."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from driver import example
from msgspec import structs
from scipy import ndimage

import hmmlab
from hmmlab import Document, Model, Refusal, Sequence
from hmmlab.engine.editing import driving, naming, worlds
from hmmlab.engine.editing.draft import Draft
from hmmlab.engine.editing.generators import load_example
from hmmlab.engine.editing.sheet import Sheet
from hmmlab.engine.files import model_file, recovery
from hmmlab.engine.model.document import Grid, World

ROOM = World((".#r", "g.b"), ("walls", "floor", "distance"))
COMPASS = {(-1, 0): "N", (0, 1): "E", (1, 0): "S", (0, -1): "W"}


def row(model, table, state):
    values = model.tables[table].row(model.states.index(state))
    return {name: value for name, value in zip(model.headings(table)[1], values, strict=True) if value}


def losses(draft, world):
    return list(map(str, worlds.redrawn(draft, world).losses))


@pytest.fixture
def maze():
    return Draft.of(hmmlab.load(example("maze")))


def test_a_world_moves_and_senses_as_it_is_drawn():
    model = worlds.new_world(ROOM).model.with_parameters({"slip": 0.25, "error": 0.3, "noise": 2})
    assert model.states == ("r1c1", "r1c3", "r2c1", "r2c2", "r2c3")
    assert row(model, "transition.S", "r1c1") == {"r1c1": 0.25, "r2c1": 0.75}
    assert row(model, "transition.E", "r1c1") == row(model, "transition.W", "r1c1") == {"r1c1": 1}
    assert row(model, "emission.north", "r2c2") == {"wall": 0.7, "open": 0.3}
    assert row(model, "emission.east", "r2c2") == {"wall": 0.3, "open": 0.7}
    assert row(model, "emission.floor", "r1c3") == {"plain": 0.1, "red": 0.7, "green": 0.1, "blue": 0.1}
    assert model.tables["emission.distance"].row(4) == pytest.approx([5**0.5, 2], abs=1e-4)

    wrapped = worlds.new_world(structs.replace(ROOM, wraps=True)).model
    assert row(wrapped, "transition.W", "r1c1") == {"r1c1": 0.1, "r1c3": 0.9}
    assert row(wrapped, "emission.west", "r1c1")["open"] == 0.8


def test_the_torus_gives_the_published_belief():
    torus = hmmlab.load(example("torus"))
    belief = hmmlab.forward(torus.model, torus.sequences[0]).filtered[-1].reshape(4, 5)
    assert belief[2] == pytest.approx([0.00739, 0.00894, 0.11272, 0.35350, 0.04065], abs=1e-5)


def test_a_world_with_no_room_or_too_much_is_refused():
    with pytest.raises(Refusal, match="not a wall"):
        worlds.new_world(World(("##",)))
    with pytest.raises(Refusal, match="40,000"):
        worlds.plain_floor(10**6, 10**6)
    assert "".join(worlds.plain_floor(8, 8, 0.25)).count("#") == 16


@pytest.mark.parametrize("floor", [[], ["..", ".."], [".#r", "g.x"], [".#r", "g."]])
def test_a_floor_that_does_not_fit_its_grid_is_refused(floor):
    content = model_file.to_json(worlds.new_world(ROOM))
    content["grid"]["world"]["floor"] = floor
    with pytest.raises(Refusal, match="floor needs 2 lines, each with 3"):
        model_file.from_json(content)


@pytest.mark.parametrize("senses", [(), ("floor",), ("distance",), ROOM.senses])
@pytest.mark.parametrize("slip", [0, 0.1])
def test_a_world_can_be_redrawn_after_saving_or_a_crash(tmp_path, senses, slip):
    made = worlds.new_world(structs.replace(ROOM, senses=senses))
    model = made.model.with_parameters({"slip": slip})
    made = replace(made, model=model, sequences=[hmmlab.sample(model, 5)])
    hmmlab.save(made, tmp_path / "room.hmm.json")
    recovery.RecoveryFile(tmp_path).keep(made)
    recovered = Draft(**vars(recovery.read_work(next(tmp_path.glob("*.draft"))).draft))
    for draft in (Draft.of(hmmlab.load(tmp_path / "room.hmm.json")), recovered):
        assert draft.document == made
        after, lost = worlds.redrawn(draft, worlds.painted(draft.grid.world, [(0, 1)], "r"))
        assert (lost, after.document.model.size, after.sequences) == ([], 6, made.sequences)
        assert after.model.parameters["slip"] == slip


def test_redrawing_keeps_the_names_that_the_user_or_a_translation_gave(maze):
    content = model_file.write(maze.document)
    for old, new in {'"N"': '"up"', '"north"': '"ahead"', '"wall"': '"brick"', "slip": "ε"}.items():
        content = content.replace(old, new)
    draft = naming.with_state_names(Draft.of(model_file.read(content)), {1: "dock"})
    after, lost = worlds.redrawn(draft, worlds.painted(draft.grid.world, [(0, 0)], "#"))
    model = after.document.model
    assert lost == [] and after.sequences == draft.sequences
    assert (model.states[0], model.actions[0], model.emission.names[0]) == ("dock", "up", "ahead")
    assert model.emission.parts[0].symbols[0] == "brick" and list(model.parameters) == ["ε", "error"]
    assert worlds.redrawn(maze, maze.grid.world, "zh_CN") == (maze, [])
    for name in ("maze", "torus"):
        chinese = Draft.of(load_example(example(name), "zh_CN"))
        assert worlds.redrawn(chinese, chinese.grid.world) == (chinese, [])
        assert list(chinese.model.parameters) == ["打滑率", "误读率"]
        assert list(worlds.new_world(chinese.grid.world, "zh_CN").model.parameters) == ["打滑率", "误读率"]


def test_redrawing_says_what_it_would_lose(maze):
    world = maze.grid.world
    corner = worlds.painted(world, [(0, 0)], "#")
    assert losses(maze, corner) == []
    edited = Sheet(maze, "transition.E").with_cells({(0, 0): "0.5", (0, 1): "0.5"})
    assert losses(edited, corner) == ['the edits to transition, action "E"']
    assert losses(maze.with_stopping(True), corner) == ["the edits to end"]
    fewer = maze.with_model(transition={key: maze.model.transition[key] for key in "NE"})
    assert losses(fewer, corner) == ["the edits to the actions or the sensors"]
    listed = maze.with_particles(count=1, start=("r1c1",))
    assert losses(listed, corner) == ["the list of starting particles"]

    after, lost = worlds.redrawn(maze, worlds.painted(world, [(6, 2)], "#"))
    assert list(map(str, lost)) == ["true states in the places that are taken away"]
    assert after.document.sequences[0].states[:3] == ("r7c2", None, "r7c4")

    after, lost = worlds.redrawn(maze, structs.replace(world, senses=("distance",)))
    assert len(lost) == 4 and str(lost[0]) == 'readings of "north"'
    assert after.document.sequences[0] == replace(maze.sequences[0], observations=(None,) * 6)

    after, lost = worlds.redrawn(maze, structs.replace(world, senses=("walls", "distance")))
    assert lost == [] and after.document.sequences[0].observations[0][3:] == ("wall", None)


def test_each_action_is_found_its_direction_in_any_model():
    for name in ("maze", "torus"):
        document = hmmlab.load(example(name))
        assert driving.actions_by_direction(document.model, document.grid) == COMPASS
    stay = np.eye(3)
    ring = Model.of([1, 0, 0], {"wait": stay, "back": np.roll(stay, -1, 1), "on": np.roll(stay, 1, 1)})
    grid = Grid(1, 3, ((0, 0), (0, 1), (0, 2)))
    assert driving.actions_by_direction(ring, grid) == {(0, -1): "back", (0, 1): "on"}


def test_a_driven_robot_slips_and_misreads_as_often_as_the_model_says():
    model, random = worlds.new_world(World(("...",), ("walls",))).model, np.random.default_rng(0)
    start = Sequence((None,), states=("r1c2",), actions=("N",))
    runs = [driving.driven(model, start, "E", random) for _ in range(1500)]
    assert {run.actions for run in runs} == {("N", "E")}
    seen = Counter((run.states[-1], run.observations[-1][1]) for run in runs)
    shares = {key: count / len(runs) for key, count in seen.items()}
    wanted = {("r1c3", "wall"): 0.72, ("r1c3", "open"): 0.18, ("r1c2", "open"): 0.08, ("r1c2", "wall"): 0.02}
    assert shares == pytest.approx(wanted, abs=0.03)


@pytest.mark.parametrize("time", [0, 1])
def test_a_robot_whose_place_is_unknown_starts_where_the_readings_allow(time):
    document = worlds.new_world(World(("r..g",), ("floor",)), initial_time=time)
    model, random = document.model.with_parameters({"slip": 0, "error": 0}), np.random.default_rng(0)
    known = Sequence(("green",), actions=(None if time else "N",))
    for _ in range(5):
        assert driving.driven(model, known, "W", random).states == (None, "r1c3")
    for first in (
        driving.driven(model, Sequence(), "E", random),
        driving.kidnapped(model, Sequence(), random),
    ):
        assert len(Document(model, [driving.driven(model, first, "E", random)]).sequences[0]) == 2


def test_a_kidnapped_robot_lands_where_its_move_could_not_lead():
    model, random = worlds.new_world(World(("....",))).model, np.random.default_rng(0)
    start = Sequence((None,), states=("r1c2",), actions=("E",))
    runs = [driving.kidnapped(model, start, random) for _ in range(40)]
    assert {(run.actions[-1], run.states[-1]) for run in runs} == {("E", "r1c1"), ("E", "r1c4")}


@pytest.mark.parametrize("seed", range(20))
def test_random_walls_shut_no_place_in(seed):
    is_open = np.array(list(map(list, worlds.plain_floor(7, 9, 0.4, seed)))) != "#"
    assert ndimage.label(is_open)[1] == 1 and is_open.sum() == 63 - 25
