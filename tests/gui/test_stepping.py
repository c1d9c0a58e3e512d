import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import hmmlab
from hmmlab.engine.base.number_style import Form
from hmmlab.engine.explain.expressions import Factor
from hmmlab.engine.explain.nodes import Role
from hmmlab.engine.explain.view_options import Detail
from hmmlab.engine.stepping.timelines import Cursor, StepSize


def test_it_opens_on_a_worked_example_whose_cells_are_outlined(lab):
    assert lab.column(lab.tab.forward, 5) == ["0.126", "0.378", "0.496"]
    assert lab.column(lab.tab.viterbi, 5) == ["0.000224", "0.000531", "0.000796"]
    assert "0.553 × 0.1 + 0.348 × 0.3 + 0.0993 × 0.6 ≈ 0.219" in lab.working()
    assert lab.editor.sections["transition"].view.delegate.used == {(0, 2), (1, 2), (2, 2)}
    assert lab.editor.sections["emission"].view.delegate.used == {(2, 0)}


def test_keys_buttons_and_the_scrubber_move_one_cursor_and_edit_nothing(lab):
    transport = lab.window.transport
    for key, tick in (("Right", 6), ("Left", 5), ("End", 8), ("Right", 8), ("Home", 0), ("Left", 0)):
        lab.press(key)
        assert lab.cursor == Cursor(tick)
    for name, tick in (("on", 1), ("last", 8), ("back", 7), ("first", 0)):
        lab.click(transport.buttons[name])
        assert lab.cursor == Cursor(tick)
    lab.click(transport.scrubber)
    assert lab.cursor == Cursor(4)
    lab.choose(transport.speed, "64×")
    lab.press("Space")
    lab.wait_until(lambda: not lab.workspace.playhead.is_playing)
    assert lab.cursor == Cursor(8) and not lab.window.isWindowModified()


def test_the_keys_yield_to_a_field(lab):
    lab.click(lab.editor.title)
    lab.press("Home", "Right", "Space")
    assert lab.editor.title.text().startswith("T hree") and lab.cursor == Cursor(5)


def test_cs188_weather_by_phase_in_fractions(lab):
    lab.open_example("cs188-weather")
    lab.click(lab.window.transport.step_size.buttons[StepSize.PHASE])
    lab.click(lab.window.transport.form.buttons[Form.FRACTION])
    lab.press("Home")
    readings = [["1/2", "1/2"], ["2/5", "3/20"], ["8/11", "3/11"]]
    for reading in readings:
        lab.press("Right")
        assert lab.column(lab.tab.forward, 1) == reading
    assert "(2/5)/(2/5 + 3/20) = 8/11" in lab.working()
    lab.press("Left")
    assert lab.column(lab.tab.forward, 1) == readings[1]


def test_stepping_by_cell_marks_the_pseudocode(lab):
    lab.press("Ctrl+3", "Alt+3", "Right")
    assert (lab.column(lab.tab.trellis, 6), lab.tab.code.current) == (["0.239", "", ""], 1)
    lab.press("Right", "Right", "Right")
    assert (lab.column(lab.tab.trellis, 6), lab.tab.code.current) == (["0.0239", "0.338", "0.423"], 2)


def test_rabiner_notation_shows_alpha_and_leaves_the_model_alone(lab):
    lab.open_example("boxes")
    lab.menu("View", "Notation", "CS188")
    assert lab.column(lab.tab.forward, 3) == ["0.3215", "0.2727", "0.4058"]
    lab.menu("View", "Notation", "Rabiner")
    lab.menu("View", "Digits", "4")
    assert lab.column(lab.tab.forward, 3) == ["0.04187", "0.03551", "0.05284"]
    assert lab.tab.forward.summary.text() == "P(O) = 0.130218"
    lab.click(lab.tab.forward.summary)
    assert "0.04187 + 0.03551 + 0.05284 ≈ 0.1302" in lab.working()
    lab.menu("View", "Numbers", "Logs in base 2")
    assert lab.column(lab.tab.forward, 1)[0] == "−3.3219"
    assert not lab.window.isWindowModified()


def test_a_clicked_node_is_explained_and_a_hovered_factor_lights_its_cell(lab):
    lab.click_node(lab.tab.viterbi, 3, 1)
    assert "m(Cloud) at t = 3 equal to 0.0138" in lab.working() and lab.cursor.tick == 5
    working = lab.tab.explanation.working
    region = next(s for s in working.regions if isinstance(s.key, Factor) and s.key.role is Role.EMISSION)
    QTest.mouseMove(working.viewport(), region.box.center().toPoint())
    assert lab.editor.sections["emission"].view.delegate.hovered == {(1, 1)}
    lab.click(working.viewport(), working.regions[0].box.center())
    assert "m(Sunny) at t = 2" in lab.working()
    lab.press("Down")
    assert "m(Cloud) at t = 2" in lab.working() and "Cloud, Rain tie" in lab.working()


def test_long_fractions_become_decimals_and_it_says_so(lab):
    lab.open_example("casino")
    lab.click(lab.window.transport.form.buttons[Form.FRACTION])
    assert lab.column(lab.tab.forward, 1) == ["5/8", "3/8"]
    lab.press("End")
    assert lab.column(lab.tab.forward, 300) == ["0.928", "0.0716"]
    assert "decimals" in lab.tab.forward.note.text()


def test_zooming_out_ends_in_a_heat_map(lab):
    lab.open_example("casino")
    lab.press("End", "Ctrl+Shift+A")
    frame = lab.tab.viterbi.view.frame
    assert frame.axis.span.detail is Detail.HEAT and len(frame.path) == 300


def test_impossible_evidence_is_explained_at_its_tick(lab, tmp_path):
    model = hmmlab.Model.categorical([1, 0], [[1, 0], [0, 1]], [[1, 0], [0, 1]], states="ab", symbols="xy")
    hmmlab.save(hmmlab.Document(model, ["xyx"]), tmp_path / "m.hmm.json")
    lab.open(tmp_path / "m.hmm.json")
    assert "impossible at t = 2" in lab.working() and "Only a can be reached" in lab.working()
    assert lab.editor.sections["emission"].view.delegate.used == {(0, 1)}
    assert [lab.column(lab.tab.forward, tick) for tick in (1, 2)] == [["1", "0"], ["", ""]]


def test_a_trellis_reads_as_a_table_and_copies(lab):
    lab.open_example("fever")
    lab.click(lab.tab.viterbi.table_button)
    assert lab.tab.viterbi.table.cells.index(2, 3).data() == "0.0151"
    lab.click(lab.tab.viterbi.copy_button)
    assert QApplication.clipboard().text().splitlines()[:2] == [
        "t\te\tHealthy\tFever",
        "1\tnormal\t0.3\t0.04",
    ]


def test_viterbi_walks_back_one_pointer_at_a_time(lab):
    lab.open_example("fever")
    lab.show_tab("Viterbi")
    paths = []
    for _ in range(3):
        lab.press("Right")
        paths.append(lab.tab.trellis.view.frame.path.tolist())
    assert paths == [[-1, -1, 1], [-1, 0, 1], [0, 0, 1]]
    assert "Why is the best path in Healthy at t = 1?" in lab.working()


def test_paths_are_ranked_listed_and_clicked_together(lab):
    lab.open_example("fever")
    lab.show_tab("Viterbi")
    tab = lab.tab
    lab.click(tab.switcher.buttons[tab.paths])
    assert [tab.paths.table.cells.index(0, column).data() for column in (1, 2)] == [
        "Healthy Healthy Fever",
        "0.0151",
    ]
    assert "All 8 paths sum to 0.03628" in tab.paths.footer.text() and not tab.how_many.isVisible()
    lab.click(tab.choose_button)
    for tick, state in ((1, 0), (2, 1), (3, 1)):
        lab.click_node(tab.trellis, tick, state)
    assert "0.6 × 0.5 × 0.3 × 0.3 × 0.6 × 0.6 = 0.00972" in lab.working()


def test_the_backward_pass_steps_right_to_left(lab):
    lab.open_example("umbrella-world")
    lab.press("Left", "Left", "Left", "Left")
    assert lab.column(lab.tab.smoothed, 4) == ["", ""]
    lab.press("Right")
    assert (lab.column(lab.tab.upper, 4), lab.column(lab.tab.smoothed, 4)) == (
        ["0.69", "0.41"],
        ["0.8204", "0.1796"],
    )
    lab.click(lab.tab.upper.summary)
    assert lab.working().count("≈ 0.03430") == 3


def test_decodings_disagree_and_predictions_follow_the_cursor(lab):
    lab.open_example("tree-rings")
    lab.show_tab("Smoothing")
    lab.show_page("Over time")
    _, smoothed, _ = lab.tab.over_time.view.frame.decodings
    assert smoothed.differs.tolist() == [False, True, False, False]
    lab.show_page("Prediction")
    assert lab.rows(lab.tab.prediction.table)[1][:3] == ["5", "0.641", "0.359"]
    lab.click_in_table(lab.tab.prediction.table, 0, 3)
    assert "0.641 × 0.1 + 0.359 × 0.7 ≈ 0.315" in lab.working()


def test_the_chain_settles_and_is_edited_on_its_arrows(lab):
    lab.open_example("weather-chain")
    lab.show_tab("Model")
    lab.show_page("Chain")
    lab.click(lab.window.transport.form.buttons[Form.FRACTION])
    lab.show_page("Stationary")
    assert "1/5 × 3/5 + 4/5 × 1/10 = 1/5" in lab.working()
    for arrow, text in (((0, 0), "0"), ((0, 1), "1"), ((1, 1), "0"), ((1, 0), "1")):
        lab.click_region(lab.tab.diagram.view, ("transition", *arrow, 0))
        lab.type(text)
        lab.press("Return")
    assert lab.model.transition.dense().tolist() == [[0, 1], [1, 0]]
    assert "Periodic" in lab.tab.convergence.description.text()


def test_the_temperature_example_replays_draw_for_draw(lab):
    lab.open_example("temperature")
    lab.show_tab("Particles")
    lab.press("Alt+3", "Home")
    view, names = lab.tab.tick.view, lab.model.states
    for count, expected in enumerate([15, 13, 13, 11, 17, 15, 13, 12, 12, 10], 1):
        lab.press("Right")
        assert (len(view.frame.moved.states), names[view.frame.moved.states[-1]]) == (count, str(expected))
    assert "0 ≤ 0.026 < 0.2" in lab.working() and lab.tab.tick.settings.usage.text() == "10 of 20 used"
    lab.press("Alt+2", "Right", "Right", "Alt+3")
    assert view.frame.totals == ["0.02", "0.02", "0.04", "2.4", "0", "0.04", "0", "0.02", "0", "0", "0"]
    lab.press(*["Right"] * 8)
    assert [names[state] for state in view.frame.after.states] == ["13"] * 7 + ["15"]
    for line in (
        "3 × 0.8 + 7 × 0.02 = 2.54",
        "(2 × 0.02)/(2.54) ≈ 0.0157",
        "0.9764 ≤ 0.98 < 0.9921",
        "parent is particle 1",
    ):
        assert line in lab.working()


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [
        ("numbers", "0.5 1", "Number 2"),
        ("start_list", "Rain Fog", "Fog"),
        ("count", "20,000,000", "10,000,000"),
    ],
)
def test_bad_particle_settings_are_refused_in_place(lab, field, text, cause):
    lab.show_tab("Particles")
    control = getattr(lab.tab.tick.settings, field)
    lab.fill(control, text)
    assert cause in control.toolTip() and control.text() == text
    assert not lab.window.isWindowModified()


def test_a_click_on_step_uses_what_is_half_typed(lab):
    lab.show_tab("Particles")
    lab.click(lab.tab.tick.settings.numbers)
    lab.type("0,9 0,15 0,0.5")
    lab.click(lab.window.transport.buttons["on"])
    assert lab.session.draft.particles.random_numbers == (0.9, 0.15, 0, 0.5)
    tick = lab.cursor.tick
    lab.press("Left")
    assert lab.cursor.tick == tick - 1


def test_typed_particles_and_numbers_come_before_the_seed(lab):
    lab.show_tab("Particles")
    settings = lab.tab.tick.settings
    lab.fill(settings.start_list, "rain sunny")
    lab.fill(settings.numbers, "[0.1, 0.9]")
    lab.press("Home", "Right")
    assert lab.tab.tick.view.frame.after.states.tolist() == [0, 2]
    lab.press("Right")
    assert "the seed took over" in settings.usage.text()
    lab.choose(settings.scheme, "no resampling")
    assert "weights carry over" in lab.working()


def test_ancestry_shows_families_dying_out(lab):
    lab.open_example("casino")
    lab.show_tab("Particles")
    lab.press("End")
    lab.show_page("Ancestry")
    counts = lab.tab.ancestry.view.frame.ancestors.tolist()
    assert counts == sorted(counts, reverse=True) and counts[0] == 100 > 20 > counts[-1]


def test_a_click_on_the_accuracy_plots_moves_the_cursor(lab):
    lab.show_tab("Accuracy")
    view = lab.tab.over_time.view
    lab.click(view.viewport(), QPointF(view.x_of(2), view.height() - 30))
    assert lab.cursor == Cursor(2)
    run = hmmlab.particle_filter(lab.session.draft.document.model, lab.session.sequence, 60, 3)
    assert view.frame.series.log_likelihood == pytest.approx(run.log_evidence)
    assert view.frame.series.particles == pytest.approx(run.belief)


def test_the_study_fills_in_and_an_edit_clears_it(lab):
    lab.show_tab("Accuracy")
    lab.show_page("Study")
    card = lab.tab.study
    lab.choose(card.largest, "100")
    lab.fill(card.seeds, "3")
    lab.click(card.run_button)
    assert len(card.result.points) == 3 * 4 and card.export_button.isEnabled()
    lab.click(lab.editor.timing.buttons[0])
    assert card.result is None


def test_the_transport_is_off_where_there_is_nothing_to_step_through(lab):
    before, play = lab.cursor, lab.window.transport.buttons["play"]
    lab.press("Ctrl+7", "F6", "Right", "Space")
    assert (lab.cursor, play.isEnabled(), lab.workspace.playhead.is_playing) == (before, False, False)
    lab.press("F6", "Right")
    assert (lab.cursor.tick, play.isEnabled()) == (before.tick + 1, True)


def test_a_tab_without_phases_steps_by_tick_and_the_choice_comes_back(lab):
    lab.press("Alt+2", "Ctrl+8", "Right")
    assert lab.cursor == Cursor(6) and not lab.window.transport.step_size.buttons[StepSize.PHASE].isEnabled()
    lab.press("Ctrl+3", "Right")
    assert lab.cursor == Cursor(7, phase=0)


def test_the_bars_wait_for_the_last_particle_to_move(lab):
    lab.open_example("temperature")
    lab.press("Home")
    start = lab.tab.beliefs.view.frame.particles.tolist()
    lab.press("Alt+3", *["Right"] * 9)
    assert lab.tab.beliefs.view.frame.particles.tolist() == start
    lab.press("Right")
    assert lab.tab.beliefs.view.frame.particles[3] == pytest.approx(0.3)


def test_a_short_best_path_is_written_out(lab):
    lab.open_example("boxes")
    assert lab.tab.viterbi.note.text() == "path: 3 → 3 → 3"
