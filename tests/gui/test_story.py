"""The Model tab: the model makes its own data, draw by draw."""

from dataclasses import replace

import numpy as np
import pytest
from painted import canvases, misplaced_text, painted

import hmmlab
from hmmlab import resources
from hmmlab.engine.model.scenes import Bookmark
from hmmlab.engine.runtime.story import Story
from hmmlab.gui.theme import Theme

A, B = [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.8, 0.2]]
MODEL = hmmlab.Model.categorical([0.6, 0.4], A, B, states=["sun", "rain"], symbols=["wet", "dry"])


def numbers(painting):
    return [float(word) for word in painting.words() if len(word) == 5 and word.startswith("0.")]


def test_each_number_picks_the_interval_that_it_falls_in(lab):
    lab.show_model(MODEL, ["wet"])
    lab.press("Ctrl+1", "Home")
    story, row, states, seen = lab.tab.story, [0.6, 0.4], [], []
    assert "Press →" in painted(story.draws.view).paragraphs[0]
    for _ in range(6):
        lab.press("Right")
        painting = painted(story.draws.view)
        move, emit = numbers(painting)
        state = int(move >= row[0])
        symbol, row = int(emit >= B[state][0]), A[state]
        states.append(MODEL.states[state])
        seen.append(MODEL.emission.symbols[symbol])
        assert {f"The state is {states[-1]}", f"You see {seen[-1]}"} <= set(painting.words())
        [chosen] = painting.shapes_of("box", Theme.colours.tint(Theme.colours.emission, 0.4))
        assert chosen.box.left() <= painting.strokes[-1].end.x() <= chosen.box.right() + 1
        assert ("emission", state, symbol, 0) in lab.workspace.highlight.used
    words = painted(story.ticks.view).words()
    assert [word for word in words if word in MODEL.states] == states
    lab.click(story.hide_states)
    words = painted(story.ticks.view).words()
    assert words.count("?") == 6 and not set(words) & set(MODEL.states) and not lab.workspace.highlight.used
    assert [word for word in words if word in seen] == seen
    assert "which state" in painted(story.draws.view).paragraphs[0]
    lab.click(story.keep)
    assert (list(lab.session.sequence), list(lab.session.sequence.states)) == (seen, states)
    assert list(lab.session.draft.sequences[0]) == ["wet"]


def test_a_phase_is_one_draw_and_another_seed_draws_other_numbers(lab):
    lab.show_model(MODEL, [])
    lab.press("Ctrl+1", "Home", "Alt+2", "Right")
    [first] = numbers(painted(lab.tab.story.draws.view))
    lab.click(lab.tab.story.again)
    assert numbers(painted(lab.tab.story.draws.view)) != [first]


def test_an_emission_is_edited_on_its_arrow(lab):
    lab.show_model(MODEL, [])
    lab.press("Ctrl+1")
    lab.click_region(lab.tab.story.diagram.view, ("emission", 1, 0, 0))
    lab.type("0.5")
    lab.press("Return")
    assert lab.model.emission.table.text(1, 0) == "0.5"


@pytest.mark.parametrize("path", resources.example_files(), ids=lambda path: path.name)
def test_every_example_tells_a_legible_story_that_can_be_kept(lab, path):
    lab.open_example(path.name)
    lab.press("Ctrl+1")
    lab.show_page("Story")
    lab.press("Alt+1", "Home", "Right", "Right")
    for view in canvases(lab.tab):
        assert not misplaced_text(painted(view))
    lab.click(lab.tab.story.keep)
    assert lab.session.draft.document and len(lab.session.sequence) <= 2


def test_a_story_follows_the_tables_and_a_longer_one_begins_the_same():
    told = Story(MODEL, 20_000, 1).sequence()

    states, symbols = told.true_path(MODEL.states), told.encoded(MODEL.emission)
    for state in (0, 1):
        assert np.mean(states[1:][states[:-1] == state]) == pytest.approx(A[state][1], abs=0.02)
        assert np.mean(symbols[states == state]) == pytest.approx(B[state][1], abs=0.02)
    assert list(Story(MODEL, 9, 1).sequence()) == list(told)[:9]


@pytest.mark.parametrize(
    ("tab", "page", "name"),
    [
        ("chain", None, "Chain"),
        ("chain", 1, "Stationary"),
        ("viterbi", 2, "Paths"),
        ("particles", 2, "Draws"),
    ],
)
def test_a_file_saved_on_a_page_that_has_moved_opens_where_it_is_now(lab, tmp_path, tab, page, name):
    document = replace(hmmlab.Document(MODEL, [["wet"]]), view=Bookmark(tab=tab, page=page))
    hmmlab.save(document, tmp_path / "old.hmm.json")
    lab.open(tmp_path / "old.hmm.json")
    assert lab.tab.switcher.buttons[lab.tab.switcher.value].text() == name


def test_a_plain_chain_has_few_tabs(lab):
    lab.show_model(hmmlab.Model.of([1, 0], A), [])
    bar = lab.window.tab_area.tab_bar
    shown = [bar.tabText(at) for at in range(bar.count()) if bar.isTabVisible(at)]
    assert shown == ["Model", "Forward", "Learn", "Check"] and not lab.tab.story.hide_states.isVisible()
    assert "SEEN" not in painted(lab.tab.story.diagram.view).words()


@pytest.mark.parametrize(("name", "value"), [("earthquakes", int), ("federal-funds", float)])
def test_a_measurement_lies_in_the_interval_that_its_number_falls_in(lab, name, value):
    lab.open_example(name)
    lab.press("Ctrl+1", "Home")
    for _ in range(5):
        lab.press("Right")
        draw, words = lab.tab.story.draws.view.frame[1], painted(lab.tab.story.draws.view).words()
        seen = value(next(word for word in words if word.startswith("You see")).split()[-1])
        ends = draw.names[draw.chosen].replace("≤", "-inf").replace("…", "").split()
        low, high = (float(ends[1]), np.inf) if ends[0] == ">" else (float(ends[0]), float(ends[-1]))
        assert low <= seen <= high


def test_a_model_that_can_stop_does_so(lab):
    lab.show_model(hmmlab.Model.of([1, 0], [[0, 1], [0, 0]], end=[0, 1]), [])
    lab.press("Ctrl+1", "Home", "Right", "Right", "Right")
    assert {"stop · 1", "The sequence ends"} <= set(painted(lab.tab.story.draws.view).words())
    lab.press("Right")
    assert "ended at t = 2" in painted(lab.tab.story.draws.view).paragraphs[0]


def test_partial_tables_tell_a_story_among_what_they_list(lab):
    lab.open_example("janet")
    lab.press("Ctrl+1", "Home", *["Right"] * 6)
    words = painted(lab.tab.story.ticks.view).words()
    assert sum(map(words.count, lab.model.emission.symbols)) == sum(map(words.count, lab.model.states)) == 6


def test_neither_a_name_nor_a_fraction_is_cut_short_in_a_node(lab):
    rows = [["7/9", "1/9", "1/9"], [0.3, 0.6, 0.1], [0.15, 0.2, 0.65]]
    lab.show_model(hmmlab.Model.of([1, 0, 0], rows, states=["Working", "Degraded", "Broken"]), [])
    lab.press("Ctrl+1", "Ctrl+F", "Home", *["Right"] * 5)
    assert painted(lab.tab.story.ticks.view).words().count("Working") == 5
    lab.show_page("Stationary")
    words = painted(lab.tab.diagram.view).words()
    working = np.linalg.matrix_power(lab.model.tables["transition"].values, 4)[0, 0]
    assert {"Working", "Degraded", f"{working:.3g}"} <= set(words) and not any("…" in word for word in words)


def test_a_draw_far_from_0_is_written_to_the_digits_that_matter(lab):
    lab.show_model(hmmlab.Model.gaussian([1], [[1]], [10_000], [2.5]), [10_000])
    lab.press("Ctrl+1", "Home", "Right")
    words = painted(lab.tab.story.draws.view).words()
    assert any("9997.5 … 10000" in word for word in words) and not any("e+" in word for word in words)
