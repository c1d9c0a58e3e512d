"""Actions, sensors, parameters and the table of ticks, worked by keys and the mouse."""

import pytest
from driver import LEFT
from painted import painted_cell
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from hmmlab import Model, Sequence, sample
from hmmlab.gui.theme import Theme

CAMERA = {"family": "categorical", "symbols": ["gap", "wood"], "probabilities": [[0.8, 0.2], [0.3, 0.7]]}
RANGE = {"family": "gaussian", "means": ["far", 0.4], "sds": [0.5, 0.1]}
MOVES = {"wait": [[1, 0], [0, 1]], "push": [[1, 0], ["1-slip", "slip"]]}


@pytest.fixture
def door(lab):
    model = Model.of(
        [0.5, 0.5],
        MOVES,
        {"camera": CAMERA, "range": RANGE},
        states=["open", "shut"],
        initial_time=0,
        parameters={"slip": 0.1, "far": 2.5},
    )
    lab.show_model(model, Sequence((("gap", None), (None, 2.7)), actions=("push", "wait")))
    return lab


def written(view, row, column):
    return "".join(each.text for each in painted_cell(view, row, column).texts)


def shown(view):
    rows, columns = view.extent
    return [[written(view, row, column) for column in range(columns)] for row in range(rows)]


def cells_filled(view, colour):
    rows, columns = view.extent
    cells = [(row, column) for row in range(rows) for column in range(columns)]
    return [at for at in cells if any(each.fill == colour for each in painted_cell(view, *at).shapes)]


def click_tick(lab, row, column):
    table = lab.editor.observations.table
    lab.editor.scroller.ensureWidgetVisible(table)
    lab.click(table.viewport(), table.visualRect(table.model().index(row, column)).center())


def enter(lab, *texts):
    for text in texts:
        lab.type(text)
        lab.press("Tab")


def click_fix(lab, notice, text):
    lab.click(next(each for each in notice.buttons if each.text() == text))


def test_a_plain_model_shows_none_of_it(lab):
    editor = lab.editor
    extras = [editor.parameters, editor.observations.table, editor.observations.probability]
    assert not any(each.isVisible() for each in [*extras, *(s.chooser for s in editor.sections.values())])
    assert editor.observations.box.isVisible()


def test_the_chooser_follows_the_step_but_not_an_edit(door):
    section = door.editor.sections["transition"]
    assert shown(section.view) == [["1", "0"], ["0", "1"]]
    door.press("Left")
    assert shown(section.view) == [["1", "0"], ["1-slip", "slip"]]
    assert section.view.delegate.used == {(0, 0), (1, 0)}
    door.click(section.chooser.buttons["transition.wait"])
    door.set_cell("transition", 0, 0, "1-slip slip")
    assert shown(section.view) == [["1-slip", "slip"], ["0", "1"]]


def test_a_half_typed_cell_stays_in_its_own_table(door):
    door.click_cell("transition", 0, 0)
    door.type("0.995")
    door.click(door.editor.sections["transition"].chooser.buttons["transition.push"])
    assert [table.text(0, 0) for table in door.model.transition.values()] == ["0.995", "1"]


def test_actions_are_turned_on_renamed_moved_and_removed_and_it_all_undoes(lab):
    first, section, table = (
        lab.session.draft,
        lab.editor.sections["transition"],
        lab.editor.observations.table,
    )
    belief = lab.column(lab.tab.forward, 5)
    lab.menu("Edit", "Model", "Actions")
    assert section.chooser.part == "transition.action2"
    lab.click(section.chooser.buttons["transition.action1"])
    QTest.mouseDClick(section.chooser.buttons["transition.action1"], LEFT)
    lab.type("drift")
    lab.press("Return")
    lab.click(section.chooser.widgets[-1])
    lab.menu("Move “action3” Earlier", start=section.menu_button.menu())
    assert [each.text() for each in section.chooser.buttons.values()] == ["drift", "action3", "action2"]
    assert written(table, 1, 0) == "drift" and lab.column(lab.tab.forward, 5) == belief
    lab.click(section.chooser.buttons["transition.drift"])
    lab.menu("Remove “drift”", start=section.menu_button.menu())
    assert (1, 0) in cells_filled(table, Theme.colours.error_fill)
    lab.press(*["Ctrl+Z"] * 5)
    assert lab.session.draft == first and not table.isVisible()


def test_each_sensor_has_its_own_table_plot_and_family(door):
    section, table = door.editor.sections["emission"], door.editor.observations.table
    door.click(section.chooser.buttons["emission.range"])
    assert shown(section.view) == [["far", "0.5"], ["0.4", "0.1"]]
    assert section.densities.isVisible() and section.densities.frame.plots[0].bars.any()
    door.click(section.chooser.widgets[-1])
    assert not section.densities.isVisible()
    door.menu("Emissions", "Poisson", start=section.menu_button.menu())
    assert section.densities.isVisible() and not section.densities.frame.is_density
    assert shown(table)[0] == ["push", "gap", "?", "?", ""]
    door.click(section.chooser.buttons["emission.camera"])
    header = section.view.column_header
    QTest.mouseDClick(header.viewport(), LEFT, pos=header.section_box(0).center())
    door.type("hole")
    door.press("Return")
    assert written(table, 0, 1) == "hole" and door.session.draft.document


def test_a_drag_of_a_slider_repaints_the_plots_and_is_one_undo(door):
    row, before = door.editor.parameters.rows[0], door.column(door.tab.forward, 1)
    view, slider = door.editor.sections["transition"].view, row.slider
    door.press("Left")
    shade = painted_cell(view, 1, 1).shapes[0].fill
    for end in (slider.width() // 2, slider.width() - 1):
        QTest.mousePress(slider, LEFT, pos=QPoint(40, 10))
        for x in (60, 80, end):
            QTest.mouseMove(slider, QPoint(x, 10))
        QTest.mouseRelease(slider, LEFT, pos=QPoint(end, 10))
        door.settle()
    assert row.value.text() == "1" and door.column(door.tab.forward, 1) == ["0.727", "0.273"]
    assert painted_cell(view, 1, 1).shapes[0].fill != shade
    assert "1-slip = 0<" in view.model().index(1, 0).data(Qt.ItemDataRole.ToolTipRole)
    door.press("Ctrl+Z")
    assert float(row.value.text()) == pytest.approx(0.5, abs=0.015)
    door.press("Ctrl+Z")
    assert row.value.text() == "0.1" and door.column(door.tab.forward, 1) == before


def test_a_slider_takes_keys_and_suits_a_value_beyond_1(door):
    row = door.editor.parameters.rows[1]
    row.slider.setFocus()
    door.press("Right", "Right")
    assert (row.value.text(), row.slider.ends, door.cursor.tick) == ("2.6", (0, 5), 2)
    door.fill(row.value, "1/0")
    assert "divides by 0" in row.value.toolTip() and door.model.parameters["far"] == 2.6


def test_an_unknown_parameter_is_marked_added_renamed_and_removed(lab):
    section = lab.editor.sections["emission"]
    lab.set_cell("emission", 0, 0, "ε")
    lab.set_cell("emission", 0, 1, "1-ε")
    assert [painted_cell(section.view, 0, at).texts[0].colour for at in (0, 1)] == [Theme.colours.error] * 2
    click_fix(lab, section.notice, "Add the parameter ε")
    row = lab.editor.parameters.rows[0]
    assert lab.session.draft.document and row.isVisible()
    lab.fill(row.value, "1.25")
    assert "ε = 1.25 is more than 1" in section.notice.text.text()
    lab.fill(row.value, "1/4")
    lab.fill(row.name, "miss")
    assert shown(section.view)[0] == ["miss", "1-miss"]
    lab.click(row.remove_button)
    assert lab.model.emission.table.row(0).tolist() == [0.25, 0.75] and not lab.editor.parameters.isVisible()


def test_ticks_are_typed_into_the_blank_row_and_the_cursor_follows(door):
    table = door.editor.observations.table
    assert cells_filled(table, Theme.colours.band) == [(1, column) for column in range(4)]
    click_tick(door, 2, 0)
    enter(door, "p", "WOOD", "0.5")
    click_tick(door, 2, 3)
    enter(door, "sh")
    assert shown(table)[2:] == [["push", "wood", "0.5", "shut"], [""] * 4]
    assert door.session.sequence.states == (None, None, "shut")
    assert cells_filled(table, Theme.colours.band) == [(2, column) for column in range(4)]
    header = table.verticalHeader()
    door.click(header.viewport(), QPoint(5, header.sectionViewportPosition(0) + 5))
    assert door.cursor.tick == 1


def test_rows_and_columns_are_copied_pasted_and_deleted(door):
    table = door.editor.observations.table
    click_tick(door, 0, 0)
    door.press("Ctrl+A", "Ctrl+C")
    assert QApplication.clipboard().text() == "push\tgap\t?\t\nwait\t?\t2.7\t"
    click_tick(door, 2, 0)
    door.press("Ctrl+V")
    QApplication.clipboard().setText("open\nopen\nshut\nshut\n")
    click_tick(door, 0, 3)
    door.press("Ctrl+V")
    click_tick(door, 1, 0)
    door.press("Shift+Right", "Shift+Right", "Shift+Right", "Delete")
    click_tick(door, 0, 1)
    door.press("Delete")
    assert shown(table)[:-1] == [
        ["push", "?", "?", "open"],
        ["push", "gap", "?", "shut"],
        ["wait", "?", "2.7", "shut"],
    ]
    door.press(*["Ctrl+Z"] * 4)
    assert not door.window.isWindowModified()


def test_switching_the_timing_is_marked_and_mended_with_one_click(door):
    section = door.editor.observations
    for time, fix, first in ((1, "Leave out the first action", ""), (0, 'Use "wait"', "wait")):
        door.click(door.editor.timing.buttons[time])
        assert cells_filled(section.table, Theme.colours.error_fill) == [(0, 0)]
        click_fix(door, section.notice, fix)
        assert written(section.table, 0, 0) == first and door.session.draft.document


def test_an_unknown_action_is_marked_and_can_be_added(door):
    section = door.editor.observations
    click_tick(door, 1, 0)
    enter(door, "kick")
    assert cells_filled(section.table, Theme.colours.error_fill) == [(1, 0)]
    click_fix(door, section.notice, "Add the action")
    assert door.model.actions == ("wait", "push", "kick") and door.session.draft.document


def test_sampling_follows_the_given_actions_or_random_ones(door):
    section, model = door.editor.observations, door.session.draft.document.model
    door.click(section.sample_button)
    door.accept_dialog()
    assert door.session.sequence == sample(model, 2, 0, actions=("push", "wait"))
    door.click(section.sample_button)
    fields = door.dialog().fields
    QTest.keyClick(fields["Actions"], Qt.Key.Key_Down)
    fields["Ticks"].selectAll()
    QTest.keyClicks(fields["Ticks"], "9\t")
    door.accept_dialog()
    assert door.session.sequence == sample(model, 9, 1)


def test_true_states_are_typed_for_a_plain_model(lab):
    lab.menu("As a Table", start=lab.editor.observations.menu_button.menu())
    click_tick(lab, 1, 1)
    lab.type("r")
    lab.press("Return")
    assert lab.session.sequence.states[:3] == (None, "Rain", None)
    assert list(lab.tab.forward.view.frame.truth[:3]) == [-1, 2, -1]


def test_a_plain_chain_takes_a_path_and_gives_its_probability(lab):
    lab.show_model(Model.of([0.5, 0.5], [[0.6, 0.4], [0.1, 0.9]], states=["sun", "rain"]), [])
    section = lab.editor.observations
    lab.fill(section.box, "sun sun rain")
    assert section.probability.text() == "P(path) = 0.12"
    lab.click(section.append_buttons.widgets[2])
    assert (section.box.toPlainText(), section.probability.text()) == ("sun sun rain rain", "P(path) = 0.108")
    lab.fill(section.box, "sun snow")
    assert not section.probability.isVisible() and '"snow" is not a state' in section.notice.text.text()


def test_the_true_states_are_not_in_the_table_while_they_are_hidden(lab):
    lab.open_example("maze")
    table, state = lab.editor.observations.table, lab.session.sequence.states[0]
    assert state in shown(table)[0]
    lab.workspace.view_state.show_truth(False)
    assert state not in shown(table)[0]


def test_a_robots_tables_and_its_latest_tick_are_all_in_view(lab):
    lab.open_example("maze")
    lab.press("End")
    table = lab.editor.observations.table
    cell = table.visualRect(table.model().index(lab.cursor.tick - 1, 0))
    assert table.viewport().visibleRegion().boundingRect().contains(cell)
    assert all(
        not lab.editor.sections[kind].view.visibleRegion().isEmpty() for kind in ("transition", "emission")
    )


@pytest.mark.parametrize("key", ["Return", "Tab"])
@pytest.mark.parametrize("column", range(4))
def test_readings_are_typed_in_brackets_as_a_book_prints_them(door, column, key):
    click_tick(door, 0, column)
    door.type("O = (wood, 0.5), (gap, 2.25)")
    door.press(key)
    assert door.session.sequence == Sequence((("wood", 0.5), ("gap", 2.25)), actions=("push", "wait"))
    door.type("(push, gap, 1)")
    door.press(key)
    assert door.session.sequence.observations[1:] == (("gap", 2.25), ("gap", 1))
    assert door.session.sequence.actions == ("push", "wait", "push")
