"""The verdict, the diagnostics, the bootstrap and the hold-out, and what Series knows at each tick."""

import numpy as np
import pytest
from painted import painted
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import hmmlab
from hmmlab import Model, Sequence
from hmmlab.gui.theme import Theme

TRUTH = Model.gaussian([0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], [0, 0], [0.006, 0.025])
RETURNS = hmmlab.sample(TRUTH, 200)
PRICES = (1000 * np.exp(np.cumsum(list(RETURNS)))).round(2)


@pytest.fixture
def preview(lab, tmp_path):
    def show():
        (file := tmp_path / "prices.csv").write_text("\n".join(["Close", *map(str, PRICES)]))
        lab.open(file)
        lab.dialog().activateWindow()
        lab.settle()
        return lab.dialog()

    return show


def confirm(lab):
    lab.click(lab.dialog().open_button)
    lab.come_back()


def rows(table):
    cells = table.cells
    return [[cells.cell(row, column) for column in range(len(cells.headings))] for row in range(cells.rows)]


def test_prices_are_told_that_they_drift_and_one_click_mends_it(lab, preview):
    preview()
    confirm(lab)
    verdict = lab.tab.tables.verdict
    assert verdict.isVisible() and "Close drifts" in verdict.words.text()
    lab.click(verdict.fix_button)
    lab.settle()
    assert lab.model.emission.transforms == ("log-return",) and not verdict.isVisible()
    assert sorted(lab.model.emission.sds[:, 0]) == pytest.approx([0.006, 0.025], rel=0.25)
    lab.press("Ctrl+Z", "Ctrl+Z")
    assert (lab.model.emission.transforms, lab.session.sequence.observations[0]) == ((), PRICES[0])


def test_the_preview_offers_the_transform_and_the_model_applies_it_to_later_prices(lab, preview):
    lab.choose(preview().form.fields["transform"], "Use their log returns")
    confirm(lab)
    returns = lab.session.sequence.observations
    assert preview().form.fields["transform"].currentText() == "Use their log returns"
    confirm(lab)
    assert lab.session.sequence.observations == returns and returns[0] is None


def test_a_first_fit_is_not_applied_twice_and_is_scored_as_it_stands(lab, preview):
    lab.choose(preview().form.fields["transform"], "Use their log returns")
    confirm(lab)
    button, model = lab.tab.tables.apply_button, lab.session.draft.document.model
    assert (button.text(), button.isEnabled()) == ("Applied", False)
    assert f"replaces the {len(PRICES)} ticks" in preview().notes.text()
    confirm(lab)
    lab.show_page("Diagnostics")
    score = hmmlab.forward(model, lab.session.sequence).log_likelihood
    assert f"{score:,.4f}, or {score / (len(PRICES) - 1):.4f} a tick" in lab.tab.diagnostics.score.text()


def test_the_diagnostics_plot_the_residuals_and_list_the_spells(lab):
    lab.show_model(TRUTH, RETURNS)
    lab.show_tab("Learn")
    lab.show_page("Diagnostics")
    page, expected = lab.tab.diagnostics, hmmlab.diagnose(TRUTH, [RETURNS])
    assert "no plain fault" in page.summary.text()
    assert page.quantiles.listDataItems()[-1].yData == pytest.approx(np.sort(expected.residuals[:, 0]))
    assert page.correlations.listDataItems()[-2].yData == pytest.approx(expected.autocorrelations()[:, 0])
    assert page.surprises.listDataItems()[0].yData == pytest.approx(-expected.sequences[0].log_predictive)
    assert [row[1] for row in rows(page.durations)] == ["20", "10"]
    assert sum(int(row[3]) for row in rows(page.spells)) == 200
    lab.open_example("umbrella")
    lab.show_tab("Learn")
    assert page.surprises.isVisible() and not page.quantiles.isVisible()


def test_the_bootstrap_can_be_cancelled_and_its_intervals_go_with_the_model(lab):
    lab.show_model(hmmlab.baum_welch(TRUTH, [RETURNS], initial="stationary").model, RETURNS)
    lab.show_tab("Learn")
    lab.show_page("Diagnostics")
    card = lab.tab.diagnostics.intervals
    lab.fill(card.replicates, "10000")
    QTest.mouseClick(card.run_button, Qt.MouseButton.LeftButton)
    lab.wait_until(lambda: lab.workspace.tasks.running[-1].progress[0] > 0)
    lab.click(card.run_button)
    assert card.result is None
    lab.fill(card.replicates, "20")
    lab.click(card.run_button)
    table = {name: [float(cell.replace("−", "-")) for cell in cells] for name, *cells in rows(card.table)}
    assert all(low <= value <= high for value, low, high in table.values())
    assert table["π(0)"][1] > 0.05  # A π that was learnt again would be 0 or 1.
    lab.set_cell("emission", 0, 0, "0.001")
    assert card.result is None


def test_the_bootstrap_refuses_a_model_that_was_learnt_from_other_data(lab):
    fit = hmmlab.baum_welch(TRUTH, [RETURNS], initial="stationary")
    lab.show_model(fit.model, hmmlab.sample(TRUTH, 80, seed=5))
    lab.show_tab("Learn")
    lab.show_page("Diagnostics")
    card = lab.tab.diagnostics.intervals
    lab.click(card.run_button)
    assert card.result is None and "not learnt from these observations" in card.verdict.text()


def test_selection_holds_out_the_end_and_takes_the_settings_of_the_menu(lab):
    lab.show_model(TRUTH, RETURNS)
    lab.show_tab("Learn")
    lab.show_page("Selection")
    card = lab.tab.selection
    lab.fill(card.most, "2")
    lab.fill(card.hold_out, "25")
    for setting in ("π Is Always Learnt", "One Variance"):
        lab.menu(setting, start=card.fields.more.menu())
    lab.click(card.run_button)
    [fit] = hmmlab.select(TRUTH, [RETURNS], [2], initial="learnt", shared_variance=True, hold_out=50).fits
    row = dict(zip(card.table.cells.headings, rows(card.table)[0], strict=True))
    assert (row["k"], row["n"], row["ln P held out"]) == ("6", "150", f"{fit.held_out:.2f}")


def test_ticks_so_far_are_shaded_by_what_was_known_at_each_and_followed_by_the_forecast(lab):
    seen = Sequence((0.001, -0.002, 0.011, 0.05, -0.06, 0.04, 0.0, 0.001))
    filtered = hmmlab.forward(TRUTH, seen).filtered.argmax(axis=1)
    assert filtered[2] != hmmlab.viterbi(TRUTH, seen.observations[:6]).path[2]
    lab.show_model(TRUTH, seen)
    lab.show_tab("Series")
    card = lab.tab.series
    lab.click(card.decode_from.buttons[False])
    lab.press("End", "Left", "Left")
    assert card.view.frame.decoded.tolist() == filtered[:6].tolist()
    painting = painted(card.view)
    assert any("as known at the time" in words for words in painting.words())
    assert len(painting.shapes_of("polygon", Theme.colours.transition)) == 2
    [subplot] = card.view.frame.subplots
    scale = (seen.observations[3] - seen.observations[4]) / (subplot.lows[3] - subplot.lows[4])
    low, high = hmmlab.predict(TRUTH, seen.observations[:6], 2).interval(0.9)
    assert (subplot.forecast[-1] - subplot.forecast[0]) * scale == pytest.approx((high - low)[:, 0])


def test_the_prediction_of_numbers_has_intervals(lab):
    lab.show_model(TRUTH, RETURNS)
    lab.show_tab("Smoothing")
    lab.show_page("Prediction")
    lab.press("End")
    low, high = (each.item() for each in hmmlab.predict(TRUTH, RETURNS, 1).interval(0.9))
    assert rows(lab.tab.prediction.table)[0][-1] == f"[−{-low:.4g}, {high:.4g}]"
