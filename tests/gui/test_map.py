"""The Map tab, worked by keys and the mouse, and what it paints."""

from collections import Counter
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import pytest
from driver import LEFT
from painted import canvases, distance, misplaced_text, painted
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QPushButton

import hmmlab
from hmmlab import Model, ParticleSettings, Sequence
from hmmlab.engine.editing import worlds
from hmmlab.engine.model.document import Grid, World
from hmmlab.gui.state import go_to_bookmark, take_bookmark
from hmmlab.gui.tabs import TABS
from hmmlab.gui.theme import Theme

MAP = [tab.key for tab in TABS].index("map")


@pytest.fixture
def maze(lab):
    lab.open_example("maze")
    lab.tab.map.driver.random = np.random.default_rng(0)
    return lab


def picture(lab):
    return painted(lab.tab.map.view)


def centre(lab, place, half=0):
    """From where the floor is painted, and not from what the view says."""
    grid = lab.session.draft.grid
    floors = [each.box for each in picture(lab).rasters if None not in chain(*each.colours)]
    return (
        floors[half].topLeft() + QPointF(place[1] + 0.5, place[0] + 0.5) * floors[half].width() / grid.columns
    )


def place_of(lab, state):
    return lab.session.draft.grid.places[lab.model.states.index(state)]


def rings(lab):
    return [each.box.center() for each in picture(lab).shapes if each.outline == Theme.colours.truth]


def push(lab, text):
    buttons = lab.tab.findChildren(QPushButton)
    lab.click(next(each for each in buttons if each.isVisible() and each.text().endswith(text)))


def click_place(lab, place, half=0):
    lab.click(lab.tab.map.view.viewport(), centre(lab, place, half))


def floor(lab):
    return lab.session.draft.grid.world.floor


def test_only_a_model_with_a_grid_has_the_tab(lab):
    bar = lab.window.tab_area.tab_bar
    lab.press("Ctrl+Shift+M")
    assert lab.tab.key == "overview" and not bar.isTabVisible(MAP)
    lab.open_example("maze")
    assert lab.tab.key == "map" and bar.tabRect(bar.count() - 1).right() <= bar.width()
    lab.press("Ctrl+3")
    assert lab.tab.key == "forward"
    lab.press("Ctrl+Shift+M")
    assert lab.tab.key == "map"
    lab.open_example("umbrella")
    assert lab.tab.key == "overview" and not bar.isTabVisible(MAP)


def test_the_maps_paint_both_filters_and_both_paths_at_the_cursor(maze):
    document = maze.session.draft.document
    model, [sequence], places = document.model, document.sequences, document.grid.places
    exact = hmmlab.forward(model, sequence).filtered
    particles = hmmlab.particle_filter(model, sequence, 300).belief
    for tick in (6, 5):
        painting, corner, other = picture(maze), centre(maze, (0, 0)), centre(maze, (0, 0), 1)
        side = centre(maze, (0, 1)).x() - corner.x()

        def place(point, origin, side=side):
            return round((point.y() - origin.y()) / side), round((point.x() - origin.x()) / side)

        numbers = {
            place(each.box.center(), corner): each.text for each in painting.texts if each.text[0] == "."
        }
        assert numbers == {
            at: f"{p:.2f}"[1:] for at, p in zip(places, exact[tick - 1], strict=True) if p >= 0.005
        }
        dots = Counter(
            place(each.box.center(), other) for each in painting.shapes_of("dot", Theme.colours.particles)
        )
        assert [dots[at] for at in places] == pytest.approx(300 * particles[tick - 1])
        truth = [place_of(maze, state) for state in sequence.states[:tick]]
        assert [place(*pair) for pair in zip(rings(maze), (corner, other), strict=True)] == [truth[-1]] * 2
        so_far = Sequence(sequence.observations[:tick], actions=sequence.actions[:tick])
        best = [places[state] for state in hmmlab.viterbi(model, so_far).path]
        for colour, path in ((Theme.colours.truth, truth), (Theme.colours.path, best)):
            ends = [place(each.end, corner) for each in painting.strokes_in(colour)]
            moves = [after for before, after in pairwise(path) if before != after]
            assert ends[: len(moves)] == moves

        gaps, plot = abs(exact - particles).sum(axis=1)[:tick] / 2, painted(maze.tab.distance.view)
        base = max(each.start.y() for each in plot.strokes_in(Theme.colours.border))
        heights = np.array([base - each.box.center().y() for each in plot.shapes_of("dot")])
        assert heights / heights.max() == pytest.approx(gaps / gaps.max())
        assert maze.tab.distance.now.text() == f"{gaps[-1]:.2f} now"
        maze.press("Left")


def test_a_large_grid_is_shaded_here_and_on_the_overview(lab):
    world = worlds.new_world(World(worlds.plain_floor(30, 30, 0.1), ("distance",)))
    sequence = hmmlab.sample(world.model, 2)
    lab.show_model(world.model, sequence, grid=world.grid)
    belief = hmmlab.forward(world.model, sequence).filtered[-1]
    overview = painted(lab.tab.beliefs.view)
    lab.show_tab("Map")
    for painting in (overview, picture(lab)):
        ground, _, exact, _ = (each.colours for each in painting.rasters)
        assert sorted(Counter(chain(*ground)).values()) == [90, 810]
        shaded = [exact[row][column] is not None for row, column in world.grid.places]
        assert all(shaded[at] for at in np.flatnonzero(belief > 0.1 * belief.max())) and not all(shaded)
        row, column = world.grid.places[belief.argmax()]
        assert exact[row][column] == min(filter(None, chain(*exact)))


def test_a_click_on_either_map_explains_that_place(maze):
    click_place(maze, (0, 6))
    assert "belief(r1c7) at t = 6" in maze.working()
    click_place(maze, (2, 2), half=1)
    click_place(maze, (0, 5))  # A wall.
    assert "belief(r3c3) at t = 6" in maze.working()


def test_keys_and_buttons_drive_the_robot_and_each_move_can_be_undone(maze):
    maze.session.edit("", lambda draft: replace(draft, model=draft.model.with_parameters({"slip": 0})))
    before = maze.session.sequence
    maze.press("Home", "D", "W")
    push(maze, "↓")
    sequence = maze.session.sequence
    assert sequence.actions[6:] == ("E", "N", "S") and sequence.states[6:] == ("r5c6", "r4c6", "r5c6")
    assert maze.cursor.tick == 9 and distance(rings(maze)[0], centre(maze, (4, 5))) < 1
    words = picture(maze).words()
    assert tuple(words[words.index("north") + 1 :: 2][:4]) == sequence.observations[-1]
    maze.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert maze.session.sequence == before and distance(rings(maze)[0], centre(maze, (4, 4))) < 1
    push(maze, "New Run")
    maze.press("A")
    assert [len(each) for each in maze.session.draft.sequences] == [6, 1] and maze.cursor.tick == 1


def test_typing_in_a_table_does_not_drive(maze):
    maze.set_cell("initial", 0, 0, "slip")
    assert maze.model.initial.text(0, 0) == "slip" and len(maze.session.sequence) == 6
    maze.window.setFocus()
    maze.press("W")  # The model is now at fault.
    assert len(maze.session.sequence) == 6


def test_a_model_that_was_not_drawn_can_be_driven_but_not_redrawn(lab):
    stay, grid = np.eye(3), Grid(1, 3, ((0, 0), (0, 1), (0, 2)))
    ring = Model.categorical([1, 0, 0], {"wait": stay, "on": np.roll(stay, 1, 1)}, stay, initial_time=0)
    lab.show_model(ring, Sequence(("1",), actions=("on",)), grid=grid)
    lab.show_tab("Map")
    lab.press("D", "1", "W", "D")
    assert lab.session.sequence.actions == ("on", "on", "wait", "on")
    assert lab.session.sequence.observations == ("1", "2", "2", "0")
    assert not lab.tab.map.mode.isVisible()
    lab.show_model(Model.categorical([1, 0, 0], np.roll(stay, 1, 1), stay), Sequence(), grid=grid)
    push(lab, "Step")
    push(lab, "Step")
    assert lab.session.sequence.states == ("0", "1")


def test_the_truth_is_hidden_until_the_guess_is_in(maze):
    push(maze, "Hide the Truth")
    painting = picture(maze)
    assert not rings(maze) and not painting.strokes_in(Theme.colours.truth)
    assert not any("true" in word for word in painting.words())
    click_place(maze, (0, 6))
    push(maze, "Hide the Truth")
    assert "You guessed r1c7, and the robot is at r5c5." in picture(maze).words() and len(rings(maze)) == 2
    for leave in (lambda: maze.open_example("torus"), lambda: maze.show_tab("Forward")):
        push(maze, "Hide the Truth")
        assert not maze.workspace.view_state.shows_truth
        leave()
        assert maze.workspace.view_state.shows_truth


def test_after_a_kidnap_the_exact_filter_recovers_and_few_particles_do_not(lab):
    world = worlds.new_world(World(worlds.plain_floor(1, 30), ("distance",)))
    start = Sequence((0.0,) * 4, states=("r1c1",) * 4, actions=("N",) * 4)
    lab.show_model(world.model, start, grid=world.grid, particles=ParticleSettings(20))
    lab.show_tab("Map")
    lab.tab.map.driver.random = np.random.default_rng(0)
    lab.press("K", *"W" * 12)
    column = place_of(lab, lab.session.sequence.states[-1])[1]
    exact, particles = (word.split()[0] for word in picture(lab).words() if "on the true place" in word)
    beliefs = lab.tab.map.view.frame.beliefs
    assert beliefs.particles.argmax() < 3 < 0.7 * column < beliefs.exact.argmax()
    assert float(exact) > 0 == float(particles)
    assert [each.dashed for each in picture(lab).strokes_in(Theme.colours.truth)][:2] == [True, True]


def test_a_kidnapping_is_marked_and_the_study_counts_the_runs_that_recover(maze):
    assert not maze.tab.map.study.isVisible() and "action" not in painted(maze.tab.distance.view).words()
    maze.press("K")
    plot = painted(maze.tab.distance.view)
    [mark], last = plot.strokes_in(Theme.colours.truth), plot.strokes_in(Theme.colours.particles)[-1]
    assert last.start.x() < mark.start.x() < last.end.x() and "kidnapped" in plot.words()
    push(maze, "Who Recovers?")
    assert maze.tab.study.verdict.text().startswith("The exact filter itself is still lost")
    assert not maze.tab.study.recoveries.isVisible() and "recovered" not in maze.tab.study.result.rows()[0]
    maze.show_tab("Map")
    for key in np.random.default_rng(1).choice(list("WASD"), 30).repeat(3):
        maze.press(str(key))
        if (beliefs := maze.tab.map.view.frame.beliefs).exact[beliefs.truth] > 0.3:
            break
    push(maze, "Who Recovers?")
    card, model, sequence = maze.tab.study, maze.model, maze.session.sequence
    place, counts = model.states.index(sequence.states[-1]), (10, 30, 100, 300, 1000)
    enough = hmmlab.forward(model, sequence).filtered[-1, place] / 2
    recovered = [
        sum(
            hmmlab.particle_filter(model, sequence, count, seed).belief[-1, place] >= enough
            for seed in range(20)
        )
        for count in counts
    ]
    assert len(set(recovered)) > 1 and card.recoveries.isVisible() and not card.by_cost.isVisible()
    assert card.recoveries.listDataItems()[0].getData()[1].tolist() == recovered
    is_enough = [all(each > 10 for each in recovered[at:]) for at in range(len(counts))]
    at = is_enough.index(True) if any(is_enough) else -1
    answer, rule, _ = card.verdict.text().split(". ")
    assert answer.startswith("To recover in most" if any(is_enough) else "Try more particles")
    assert f"{counts[at]:,}" in answer and f"{recovered[at]} of 20" in answer and "at t = 7" in rule
    assert [row["recovered"] for row in card.result.rows() if row["resampling"] == "multinomial"] == recovered
    maze.show_page("Over time")
    assert "kidnapped" in painted(maze.tab.over_time.view).words()


def test_the_mazes_arithmetic_needs_no_scrolling(maze):
    maze.press("D", "K", "W")
    working = maze.tab.explanation.working
    assert working.height() <= working.parent().height()


def test_particles_go_on_where_the_exact_filter_finds_the_kidnap_impossible(lab):
    world = worlds.new_world(World(("r.g", "#b#"), ("floor", "walls")))
    model = world.model.with_parameters({"error": 0, "slip": 0})
    start = Sequence((("wall", "open", "wall", "wall", "red"),), states=("r1c1",), actions=("N",))
    lab.show_model(model, start, grid=world.grid)
    lab.show_tab("Map")
    push(lab, "Kidnap")
    lab.press("W")
    painting = picture(lab)
    assert "rules out the readings at t = 2" in painting.paragraphs[0]
    assert "1.00 on the true place" in painting.words() and lab.tab.distance.now.text() == ""
    lab.press("Ctrl+Z", "Ctrl+Z")
    assert not picture(lab).paragraphs and picture(lab).words().count("1.00 on the true place") == 2


def test_a_new_world_is_drawn_with_the_mouse_or_the_keys_and_resized(lab):
    lab.menu("File", "New", "Robot World")
    for name, value in {"Rows": 3, "Columns": 5, "Share of walls": 0}.items():
        lab.dialog().fields[name].setValue(value)
    lab.accept_dialog()
    push(lab, "Draw")
    viewport, (start, end) = lab.tab.map.view.viewport(), (centre(lab, (1, at)).toPoint() for at in (0, 3))
    QTest.mousePress(viewport, LEFT, pos=start)
    QTest.mouseMove(viewport, end)
    QTest.mouseRelease(viewport, LEFT, pos=end)
    lab.settle()
    click_place(lab, (1, 1), half=1)
    assert floor(lab) == (".....", "#.##.", ".....") and lab.model.size == 12
    ground = picture(lab).rasters[0].colours
    assert [colour != ground[0][0] for colour in ground[1]] == [True, False, True, True, False]
    assert "red" not in [each.text() for each in lab.tab.findChildren(QPushButton)]

    push(lab, "Size and Sensors…")
    lab.dialog().fields["Columns"].setValue(3)
    for box in lab.dialog().findChildren(QCheckBox):
        lab.click(box, QPointF(8, box.height() / 2))
    lab.accept_dialog()
    push(lab, "red")
    lab.press("W", "W", "D", "Return")
    assert len(lab.session.sequence) == 0
    assert lab.session.draft.grid.world == World(("..r", "#.#", "..."), ("floor", "distance"), wraps=True)
    lab.press(*["Ctrl+Z"] * 4)
    assert floor(lab) == (".....",) * 3


def test_quick_strokes_on_a_large_world_are_all_drawn(lab):
    world = worlds.new_world(World(worlds.plain_floor(30, 30)))
    lab.show_model(world.model, Sequence(), grid=world.grid)
    lab.show_tab("Map")
    push(lab, "Draw")
    for point in [centre(lab, (0, column)).toPoint() for column in (0, 2, 4)]:
        QTest.mouseClick(lab.tab.map.view.viewport(), LEFT, pos=point)
    lab.settle()
    assert floor(lab)[0][:6] == "#.#.#." and lab.model.size == 897


def test_redrawing_asks_before_it_replaces_an_edited_table(maze):
    maze.set_cell("initial", 0, 0, "0.0137")
    edited, notice = maze.session.draft, maze.tab.map.notice
    push(maze, "Draw")
    click_place(maze, (0, 1))
    assert "would lose: the edits to initial" in notice.text.text() and maze.session.draft is edited
    push(maze, "Leave It as It Is")
    assert not notice.isVisible() and maze.session.draft is edited
    click_place(maze, (0, 1))
    push(maze, "Redraw Anyway")
    assert floor(maze)[0][1] == "#" and maze.model.initial.text(0, 0) == "1/72"
    maze.press("Ctrl+Z")
    assert maze.session.draft is edited


@pytest.mark.parametrize("size", [(1280, 720), (940, 540)])
@pytest.mark.parametrize("name", ["maze", "torus"])
def test_no_text_overlaps_or_is_cut(lab, name, size):
    lab.window.resize(*size)
    lab.open_example(name)
    lab.press("D", "K")
    assert [each for view in canvases(lab.tab) for each in misplaced_text(painted(view))] == []
    bar = lab.window.tab_area.tab_bar
    assert bar.tabRect(bar.count() - 1).right() <= bar.width()
    for button in lab.tab.map.findChildren(QPushButton):
        assert not button.isVisible() or button.width() >= button.sizeHint().width()


def test_a_kidnapping_to_the_next_place_is_still_drawn_as_a_jump(lab):
    world = worlds.new_world(World(("...",), ("distance",)))
    states = world.model.states

    sequence = replace(hmmlab.sample(world.model, 2, actions=["W", "W"]), states=(states[0], states[1]))
    lab.show_model(world.model, sequence, grid=world.grid)
    lab.show_tab("Map")
    lab.press("End")
    assert [each.dashed for each in picture(lab).strokes_in(Theme.colours.truth)][:1] == [True]


def test_a_scene_that_hides_the_truth_still_does_when_shown_again(maze):
    push(maze, "Hide the Truth")
    bookmark = take_bookmark(maze.workspace)
    maze.show_tab("Accuracy")
    go_to_bookmark(maze.workspace, bookmark)
    maze.settle()
    assert maze.tab.map.hide_truth.isChecked() and not rings(maze)
