"""Room goes to what can be read, and marks say what they mean."""

from dataclasses import replace

import numpy as np
from painted import canvases, misplaced_text, painted, painted_cell
from PySide6.QtCore import QPoint
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QStyleOptionViewItem

import hmmlab
from hmmlab.gui.theme import Theme
from hmmlab.gui.views.learning import LearntTablesView


def path_as_shown(table, row):
    index, option = table.model().index(row, 1), QStyleOptionViewItem()
    table.initViewItemOption(option)
    option.rect = table.visualRect(index)
    table.itemDelegateForColumn(1).initStyleOption(option, index)
    assert option.fontMetrics.horizontalAdvance(option.text) < option.rect.width()
    return option.text


def test_eleven_states_keep_their_numbers_and_their_observations_in_view(lab):
    lab.open_example("temperature")
    box, viewport = lab.editor.observations.box, lab.editor.scroller.viewport()
    assert viewport.rect().contains(box.mapTo(viewport, QPoint(0, box.height())))
    lab.show_tab("Smoothing")
    lab.press("End", "Right", "Right")
    assert {"0.930", "0.00558", "0.0149"} <= set(painted(lab.tab.smoothed.view).words())


def test_the_editor_widens_for_a_table_and_gives_the_room_back(lab):
    usual, table = lab.editor.width(), lab.editor.sections["transition"].view
    lab.open_example("janet")
    assert table.horizontalScrollBar().maximum() == 0
    last = painted_cell(table, 0, 6)
    assert last.words() == ["0.0025"] and not misplaced_text(last)
    lab.open_example("three-weathers")
    assert lab.editor.width() == usual


def test_presenting_enlarges_the_tables_and_cuts_no_path(lab):
    table = lab.editor.sections["transition"].view
    before = painted_cell(table, 0, 0).text("0.6").box
    lab.show_tab("Viterbi")
    lab.press("End", "F5", "F4")
    cell = painted_cell(table, 0, 0)
    assert cell.text("0.6").box.height() > 1.09 * before.height() and not misplaced_text(cell)
    lab.press("F4")
    lab.window.resize(1280, 720)
    lab.show_page("Paths")
    assert lab.tab.paths.table.cells.rows == 5
    lab.choose(lab.tab.how_many, "all")
    assert "All 6,561 paths" in lab.tab.paths.footer.text()
    assert [name[0] for name in path_as_shown(lab.tab.paths.table, 0).split()] == list("RRCCRRRR")


def test_an_editor_that_is_shown_again_has_room_for_all_that_it_holds(lab):
    usual = lab.editor.width()
    lab.press("F4", "F4")
    assert lab.editor.width() == usual
    lab.press("F5", "F4")
    assert lab.editor.scroller.widget().width() <= lab.editor.scroller.viewport().width()
    lab.press("Esc")
    assert lab.editor.width() == usual


def test_a_rank_does_not_run_into_a_path_of_numbers(lab):
    lab.open_example("boxes")
    lab.show_tab("Viterbi")
    lab.press("End")
    lab.show_page("Paths")
    assert path_as_shown(lab.tab.paths.table, 0) == "3 → 3 → 3"


def test_sixty_particles_flow_without_numbers_or_lines(lab):
    lab.window.resize(1900, 1100)
    lab.session.edit("", lambda draft: replace(draft, particles=replace(draft.particles, count=60)))
    lab.show_tab("Particles")
    painting, colours = painted(lab.tab.tick.view), Theme.colours
    assert len(painting.shapes_of("pill", colours.particles)) >= 4 * 60
    assert painting.shapes_of("polygon", colours.transition) and "59" not in painting.words()
    assert not painting.strokes_in(colours.tint(colours.transition, 0.55))


def test_series_names_every_state_when_there_are_more_than_colours(lab):
    names = [f"s{number}" for number in range(11)]
    sticky = 0.89 * np.eye(11) + 0.01
    model = hmmlab.Model.categorical(
        np.full(11, 1 / 11), sticky, sticky, states=names, symbols=list("abcdefghijk")
    )
    lab.show_model(model, hmmlab.sample(model, 60))
    lab.show_tab("Series")
    painting = painted(lab.tab.series.view)
    assert {*names, "best path", "true state"} <= set(painting.words()) and not misplaced_text(painting)
    assert len(painting.strokes_in(Theme.colours.path)) == 59


def test_dark_shading_is_not_olive(lab):
    lab.open_example("federal-funds")
    lab.menu("View", "Theme", "Dark")
    lab.show_tab("Series")
    shades = {QColor(name).getRgb()[:3] for name in painted(lab.tab.series.view).rasters[0].colours[0]}
    assert len(shades) == 2 and all(blue > green for _, green, blue in shades)


def test_a_short_study_starts_by_itself_and_a_long_one_waits(lab):
    lab.open_example("ice-cream")
    lab.show_tab("Accuracy")
    lab.show_page("Study")
    assert lab.tab.study.by_count.isVisible() and "80%" in lab.tab.study.verdict.text()
    lab.show_model(lab.model, hmmlab.Sequence([lab.model.emission.symbols[0]] * 1000))
    lab.show_tab("Accuracy")
    lab.show_page("Study")
    assert lab.tab.study.result is None


def test_learn_follows_the_number_style_and_writes_no_dust(lab):
    model = hmmlab.Model.categorical(
        [1, 5.23e-78], [[0.5, 0.5], [0.25, 0.75]], [[0.9, 0.1], [0.2, 0.8]], symbols=["a", "b"]
    )
    lab.show_model(model, hmmlab.Sequence(["a", "b", "b"]))
    lab.show_tab("Learn")
    lab.press("Home")
    [view] = [each for each in canvases(lab.tab) if isinstance(each, LearntTablesView)]
    assert {"≈0", "0.25"} <= set(painted(view).words())
    lab.press("Ctrl+G")
    assert "−1.386" in painted(view).words()


def test_a_sampled_reading_is_short_in_captions(lab):
    lab.open_example("federal-funds")
    lab.show_model(lab.model, hmmlab.Sequence([3.1234567890123457, 4.25]))
    lab.show_tab("Forward")
    lab.press("Home", "Right")
    words = " ".join(word for each in canvases(lab.tab) for word in painted(each).words())
    assert "3.12346" in words and "3.1234567" not in words
