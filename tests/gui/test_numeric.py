import numpy as np
import pytest
from painted import painted
from PySide6.QtCore import QPointF

import hmmlab
from hmmlab.engine.editing.draft import Draft
from hmmlab.engine.model import Categorical, Gaussian, Sequence
from hmmlab.engine.model.emissions import Poisson
from hmmlab.gui.language import say


def emissions(lab, *names):
    lab.menu("Emissions", *names, start=lab.editor.options_button.menu())


def test_a_new_gaussian_model_has_its_named_features(lab):
    lab.menu("File", "New", "Model")
    fields = lab.dialog().fields
    lab.dialog().activateWindow()
    lab.settle()
    lab.choose(fields["Emissions"], "Gaussian: Numbers")
    lab.choose(fields["Spread"], "Full covariances")
    lab.click(fields["Features"])
    lab.type("heart rate, 体温")
    lab.accept_dialog()
    assert (lab.model.emission.features, lab.model.emission.full) == (("heart rate", "体温"), True)
    assert [plot.name for plot in lab.editor.sections["emission"].densities.frame.plots] == [
        "heart rate",
        "体温",
    ]


def test_switching_family_keeps_the_observations_and_suits_them(lab):
    lab.open_example("earthquakes")
    start, counts = lab.session.draft, lab.session.sequence.observations
    emissions(lab, "Gaussian")
    assert isinstance(lab.model.emission, Gaussian)
    assert lab.model.emission.means[:, 0] == pytest.approx([12, 19, 27], abs=1)
    emissions(lab, "Symbols")
    assert isinstance(lab.model.emission, Categorical)
    assert not lab.editor.sections["emission"].densities.isVisible()
    emissions(lab, "Poisson")
    assert isinstance(lab.model.emission, Poisson)
    assert lab.session.sequence.observations == counts
    assert lab.session.sequence.labels == start.sequences[0].labels
    lab.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert lab.session.draft == start


@pytest.mark.parametrize(
    ("example", "family"),
    [("fever", "Gaussian"), ("fever", "None"), ("market", "Symbols"), ("federal", "Poisson")],
)
def test_observations_that_the_new_family_cannot_read_stay_until_they_are_cleared(lab, example, family):
    lab.open_example(example)
    seen = lab.session.sequence.observations
    emissions(lab, family)
    assert lab.session.sequence.observations == seen
    lab.click(next(each for each in lab.editor.observations.notice.buttons if "Clear" in each.text()))
    assert lab.session.draft.document


@pytest.mark.parametrize("full", [False, True])
def test_features_are_added_renamed_and_removed_with_their_data(lab, full):
    lab.open_example("market")
    if full:
        emissions(lab, "Full Covariances")
    before, seen = lab.session.draft.document, lab.session.sequence.observations
    lab.click(lab.editor.sections["emission"].add_button)
    after = lab.session.draft.document
    assert after.sequences[0].observations[0] == (*seen[0], None)
    likelihoods = [
        each.model.emission.log_likelihoods(each.sequences[0].encoded(each.model.emission))
        for each in (before, after)
    ]
    assert likelihoods[1] == pytest.approx(likelihoods[0])
    emissions(lab, "Rename Feature", "x4")
    lab.dialog().activateWindow()
    lab.settle()
    lab.type("spread")
    lab.accept_dialog()
    emissions(lab, "Remove Feature", "return")
    emission = lab.session.draft.document.model.emission
    assert emission.features == ("volume", "volatility", "spread")
    assert emission.sds[0] == pytest.approx([0.25, 0.25, 1])
    emissions(lab, "Remove Feature", "spread")
    emissions(lab, "Remove Feature", "volume")
    assert lab.session.sequence.observations == tuple(each[2] for each in seen)


def test_three_features_fit_the_table_and_the_curves_follow_it(lab):
    lab.open_example("market")
    section = lab.editor.sections["emission"]
    assert not section.view.horizontalScrollBar().maximum()
    assert not section.view.verticalScrollBar().maximum()

    def peak():
        plot = section.densities.frame.plots[0]
        return plot.points[plot.curves.argmax(axis=0)].argmax()

    assert peak() == 1
    lab.set_cell("emission", 0, 0, "2")
    assert peak() == 0
    lab.set_cell("emission", 0, 3, "-1")
    assert "Mend" in say(section.densities.frame)


def test_the_series_has_dates_and_the_high_regime_of_1980(lab):
    lab.open_example("federal")
    lab.show_tab("Series")
    card, labels = lab.tab.series, lab.session.sequence.labels
    tick = next(tick for tick, label in enumerate(labels, 1) if label.startswith("1981"))
    lab.click(card.view.viewport(), QPointF(card.view.x_of(tick), 200))
    assert card.note.text().startswith(labels[tick - 1])
    assert "high" in card.note.text()
    assert len(card.view.frame.decoded) == len(labels)
    lab.click(card.decode_from.buttons[False])
    assert len(card.view.frame.decoded) == tick


def test_a_lone_spike_shows_in_a_long_series(lab):
    values = np.zeros(20_000)
    values[12_345] = 9
    model = hmmlab.Model.gaussian([1], [[1]], [0], [1])
    lab.session.open(Draft.of(hmmlab.Document(model, [Sequence(tuple(values.tolist()))])))
    lab.show_tab("Series")
    frame = lab.tab.series.view.frame
    assert len(frame.axis.ticks) <= 1001
    assert 0 <= 12_346 - frame.axis.ticks[frame.subplots[0].highs.argmax()] < frame.axis.stride


def test_the_series_of_symbols_stops_shading_where_it_becomes_impossible(lab):
    model = hmmlab.Model.categorical([1], [[1]], [[1, 0]], symbols="HT")
    lab.session.open(Draft.of(hmmlab.Document(model, ["HHTH"])))
    lab.show_tab("Series")
    lab.press("End")
    frame = lab.tab.series.view.frame
    assert [name for _, name in frame.subplots[0].marks] == ["H", "T"]
    assert len(frame.decoded) == 2
    assert lab.tab.series.note.text() == "The sequence is impossible at t = 3."


def test_a_features_name_stands_clear_of_its_plot(lab):
    lab.open_example("market")
    picture = painted(lab.tab.series.view)
    assert not any(each.box.intersects(picture.text("return").box) for each in picture.rasters)
    assert any(each.box.top() - picture.text("return").box.bottom() < 9 for each in picture.rasters[1:2])
