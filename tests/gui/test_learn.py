import threading

import numpy as np
import pytest
from driver import LEFT
from PySide6.QtTest import QTest

import hmmlab
from hmmlab.engine.base import progress
from hmmlab.engine.editing.draft import Draft
from hmmlab.engine.model import Sequence
from hmmlab.engine.stepping import training
from hmmlab.engine.stepping.training import LearntCell
from hmmlab.gui.language import say


@pytest.fixture
def quakes(lab):
    lab.open_example("earthquakes")
    lab.show_tab("Learn")
    return lab


def learn_from(lab, model, *sequences):
    lab.session.open(Draft.of(hmmlab.Document(model, sequences)))
    lab.show_tab("Learn")


def click_value(lab, *cell, is_count=False):
    view = lab.tab.tables.view
    lab.click(view.viewport(), view.centre(LearntCell(*cell, is_count)))


def shown(lab, part):
    return next(block for block in lab.tab.tables.view.frame.blocks if block.part == part)


def coin(emission=((0.6, 0.4), (0.3, 0.7))):
    return hmmlab.Model.categorical([0.5, 0.5], [[0.5, 0.5]] * 2, emission, symbols="HT", states="ab")


def test_the_transport_steps_through_e_and_m_and_gives_the_tick_back(lab):
    lab.open_example("earthquakes")
    lab.show_tab("Overview")
    lab.press("Right", "Right")
    tick, start = lab.cursor.tick, lab.model
    lab.show_tab("Learn")
    length, position = lab.tab.learner.history.length, lab.window.transport.position
    assert position.text() == f"iteration 0 of {length}"
    lab.press("Right", "Right", "Alt+2", "Right")
    fits = [hmmlab.baum_welch(start.checked(), lab.session.draft.sequences, k).model for k in (2, 3)]
    assert position.text() == f"iteration 3 of {length} · E step"
    assert shown(lab, "transition").values.numbers == pytest.approx(fits[0].transition.values)
    assert shown(lab, "transition").counts.numbers.sum() == pytest.approx(106)
    lab.press("Right")
    assert position.text() == f"iteration 3 of {length} · M step"
    assert shown(lab, "transition").values.numbers == pytest.approx(fits[1].transition.values)
    lab.show_tab("Forward")
    assert position.text() == f"t = {tick} of 107"
    lab.show_tab("Learn")
    assert lab.cursor.tick == 3
    assert lab.model == start


def test_apply_is_one_edit_that_can_be_undone(quakes):
    start = quakes.model
    quakes.press("End")
    assert "−328.527" in quakes.tab.curve.title.text()
    assert say(quakes.tab.curve.view.frame.ending).startswith("converged")
    quakes.click(quakes.tab.tables.apply_button)
    assert quakes.model.emission.means[:, 0] == pytest.approx([13.13, 19.71, 29.71], abs=0.01)
    assert quakes.cursor.tick == 0
    quakes.press("Ctrl+Z")
    assert quakes.model == start
    assert not quakes.session.is_modified


def test_a_value_is_explained_down_to_one_tick(quakes):
    quakes.press("Right")
    click_value(quakes, "transition", 0, 1)
    assert quakes.working().startswith("Why is A(calm → active) now")
    assert "The count adds up ξ" in quakes.working()
    bars = quakes.tab.terms.view
    quakes.click(bars.viewport(), bars.area.bottomLeft() - bars.area.bottomLeft() / 2)
    assert "ξ at t = 1:" in quakes.working()
    click_value(quakes, "emission", 2, 0, is_count=True)
    assert quakes.working().startswith("Why is the count for λ (intense)")
    assert "γ at t =" in quakes.working()


def test_the_keyboard_reaches_every_value(quakes):
    quakes.press("Right")
    quakes.tab.tables.view.setFocus()
    quakes.press("Down", "Up")
    assert quakes.working().startswith("Why is λ (intense) now")
    quakes.press("Right", "Escape")
    assert (quakes.cursor.tick, quakes.tab.learner.pick) == (2, None)


def test_locked_cells_and_tables_stay_as_they_are(quakes):
    quakes.press("Right")
    click_value(quakes, "transition", 0, 1)
    quakes.click(quakes.tab.lock_button)
    assert "This value is locked" in quakes.working()
    quakes.click_region(quakes.tab.tables.view, "emission")
    quakes.press("End")
    quakes.click(quakes.tab.tables.apply_button)
    assert quakes.model.transition.value(0, 1) == 0.1
    assert quakes.model.transition.value(0, 0) != 0.8
    assert quakes.model.emission.means[:, 0].tolist() == [10, 20, 25]


def test_counting_with_a_pseudocount(lab):
    learn_from(lab, coin(), Sequence(tuple("HHTT"), states=tuple("aaab")))
    lab.choose(lab.tab.tables.method, "by counting the true states")
    field = lab.tab.tables.fields.pseudocount
    lab.fill(field, "-1")
    assert "pseudocount" in say(field.refusal)
    lab.fill(field, "1")
    lab.press("End")
    assert shown(lab, "transition").counts.numbers.tolist() == [[2, 1], [0, 0]]
    click_value(lab, "emission", 0, 0)
    assert "(2 + 1)/(2 + 1 + 1 × 2) = 0.6" in lab.working()


def test_a_symmetric_start_is_reported_and_the_data_alone_breaks_it(lab):
    learn_from(lab, coin([[0.5, 0.5]] * 2), "H" * 10 + "T" * 10)
    assert "symmetric" in lab.tab.tables.notices.text()
    lab.choose(lab.tab.tables.method, "by Baum-Welch, from the data alone")
    lab.click(lab.tab.tables.apply_button)
    assert np.sort(lab.model.emission.table.values[:, 0]) == pytest.approx([0, 1], abs=1e-3)
    assert lab.tab.tables.apply_button.text() == "Applied"
    lab.press("Ctrl+Z")
    assert lab.tab.tables.apply_button.isEnabled()


def test_an_impossible_sequence_is_named_and_cannot_be_applied(lab):
    learn_from(lab, coin([[1, 0]] * 2), "HH", "HHT")
    assert "Sequence 2 is impossible at tick 3" in say(lab.tab.tables.view.frame)
    assert not lab.tab.tables.apply_button.isEnabled()


def test_the_generating_model_is_remembered_while_the_tables_change(lab):
    lab.open_example("market")
    generator = lab.session.draft.document.model
    lab.set_cell("emission", 0, 0, "2")
    lab.show_tab("Learn")
    assert lab.tab.learner.history.truth.model == generator
    assert say(lab.tab.curve.view.frame.closeness).endswith("B\u00a00.8")
    lab.open_example("earthquakes")
    assert lab.tab.curve.view.frame.closeness is None


def test_long_learning_can_be_cancelled_and_run_again(quakes, monkeypatch):
    def endless(*_):
        while True:
            progress.report(1, 2)
            threading.Event().wait(0.01)

    with monkeypatch.context() as patch:
        patch.setattr(training, "best_fits", endless)
        quakes.tab.tables.method.setFocus()
        QTest.keySequence(quakes.focus(), "Down")
        quakes.wait_until(quakes.window.status.progress.isVisible)
        quakes.click(quakes.window.status.cancel_button)
    assert say(quakes.tab.tables.view.frame) == "Learning was cancelled."
    assert not quakes.tab.tables.apply_button.isEnabled()
    quakes.click(quakes.tab.tables.again_button)
    assert quakes.tab.learner.history.log_likelihoods[-1] == pytest.approx(-329.4603, abs=0.01)


def test_selection_picks_three_by_aic_and_bic_and_any_row_can_be_adopted(quakes):
    quakes.show_page("Selection")
    card = quakes.tab.selection
    quakes.fill(card.most, "4")
    quakes.click(card.run_button)
    assert [card.table.cells.cell(row, 7).strip() for row in (0, 1)] == ["", "best by AIC · best by BIC"]
    quakes.click(card.table.viewport(), card.table.visualRect(card.table.cells.index(2, 0)).center())
    quakes.click(card.adopt_button)
    assert quakes.model.size == 4
    assert card.result
    quakes.press("Ctrl+Z")
    assert quakes.model.states == ("calm", "active", "intense")
    quakes.open_example("federal")
    assert card.result is None


def test_end_stays_on_the_result_while_learning_begins_and_begins_again(lab):
    lab.open_example("earthquakes")
    QTest.keySequence(lab.focus(), "Ctrl+L")
    lab.press("End")
    first = lab.tab.learner.history.length
    assert lab.cursor.tick == first > 0
    lab.fill(lab.tab.tables.fields.pseudocount, "0.5")
    assert lab.cursor.tick == lab.tab.learner.history.length != first


def test_a_model_adopted_with_a_hold_out_has_the_intervals_of_its_own_fit(quakes):
    quakes.show_page("Selection")
    card = quakes.tab.selection
    quakes.fill(card.most, "2")
    quakes.fill(card.hold_out, "30")
    quakes.click(card.run_button)
    [fit] = card.result.fits
    quakes.click(card.adopt_button)
    quakes.fill(quakes.editor.observations.box, "10 20 30")
    assert card.result is None
    while len(quakes.session.sequence) < 107:
        quakes.menu("Edit", "Undo")
    assert card.result.fits == (fit,) and card.table.isVisible()
    quakes.show_page("Diagnostics")
    intervals = quakes.tab.diagnostics.intervals
    quakes.fill(intervals.replicates, "20")
    quakes.click(intervals.run_button)
    assert fit.data.held_out and intervals.table.isVisible()
    assert np.array_equal(intervals.result.lows["emission"], hmmlab.bootstrap(fit, 20).lows["emission"])


def test_an_adopted_model_keeps_its_fit_through_an_undo_and_a_new_name(quakes):
    quakes.show_page("Selection")
    card = quakes.tab.selection
    quakes.fill(card.most, "3")
    quakes.fill(card.hold_out, "30")
    quakes.click(card.run_button)
    for row in (0, 1):
        quakes.click_in_table(card.table, row, 0)
        quakes.click(card.adopt_button)
    quakes.menu("Edit", "Undo")
    header = quakes.editor.sections["transition"].view.column_header
    QTest.mouseDClick(header.viewport(), LEFT, pos=header.section_box(0).center())
    quakes.type("calm")
    quakes.press("Return")
    quakes.show_page("Diagnostics")
    intervals = quakes.tab.diagnostics.intervals
    quakes.fill(intervals.replicates, "20")
    quakes.click(intervals.run_button)
    expected = hmmlab.bootstrap(card.result.fits[0], 20)
    assert np.array_equal(intervals.result.lows["emission"], expected.lows["emission"])
    assert "calm" in quakes.rows(intervals.table)[1][0]
