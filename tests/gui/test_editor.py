from fractions import Fraction

import numpy as np
import pytest
from painted import painted_cell
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from hmmlab import Model, Sequence, sample


def table(lab, part):
    sheet = lab.editor.sections[part].model.sheet
    return [
        [sheet.table.text(i, j) for j in range(sheet.table.shape[1])] for i in range(sheet.table.shape[0])
    ]


def test_a_row_is_typed_across_with_tab_and_arrows_in_any_spelling(lab):
    lab.click_cell("transition", 0, 0)
    lab.type("1/4")
    lab.press("Tab")
    lab.type("74.6%")
    lab.press("Right")
    lab.type("0.004")
    lab.press("Return")
    assert table(lab, "transition")[0] == ["1/4", "0.746", "0.004"]
    assert lab.cursor.tick == 5
    lab.press("Right")
    assert lab.cursor.tick == 6


def test_full_width_digits_are_numbers(lab):
    lab.set_cell("initial", 0, 0, "0．５０")
    assert table(lab, "initial") == [["0.5", "0.3", "0.2"]]


def test_a_bad_row_is_marked_dims_the_plots_and_is_fixed_only_on_request(lab):
    section, overlay = lab.editor.sections["transition"], lab.window.tab_area.overlay
    lab.set_cell("transition", 1, 0, "0.5")
    assert table(lab, "transition")[1] == ["0.5", "0.4", "0.3"]
    assert section.model.text(1, 3) == "1.2"
    assert "Cloud" in section.notice.text.text()
    assert overlay.isVisible() and "1.2" in overlay.notice.text.text()
    lab.click(section.notice.buttons[1])
    assert table(lab, "transition")[1] == ["5/12", "1/3", "0.25"]
    assert not overlay.isVisible() and not section.notice.isVisible()


def test_the_cells_that_were_typed_can_stay_while_the_rest_make_way(lab):
    notice = lab.editor.sections["transition"].notice
    lab.set_cell("transition", 1, 0, "0.65")
    lab.click(notice.buttons[0])
    assert table(lab, "transition")[1] == ["0.65", "0.2", "0.15"]
    lab.set_cell("transition", 1, 0, "0.5")
    lab.set_cell("transition", 1, 2, "1/10")
    lab.click(notice.buttons[0])
    assert table(lab, "transition")[1] == ["0.5", "0.4", "1/10"]
    lab.set_cell("transition", 1, 0, "0.7")
    lab.set_cell("transition", 1, 1, "0.7")
    assert [each.text() for each in notice.buttons if each.isVisible()] == ["Normalise the row"]


def test_enter_goes_back_to_the_column_where_tab_began(lab):
    lab.click_cell("emission", 0, 0)
    for row in (("0.25", "0.75"), ("0.5", "0.5")):
        for text, key in zip(row, ("Tab", "Return"), strict=True):
            lab.type(text)
            lab.press(key)
    assert table(lab, "emission")[:2] == [["0.25", "0.75"], ["0.5", "0.5"]]


def test_an_unreadable_cell_keeps_its_text(lab):
    lab.set_cell("emission", 2, 1, "<b>x")
    notice = lab.editor.sections["emission"].notice
    assert table(lab, "emission")[2][1] == "<b>x"
    assert '"<b>x" is not a number' in notice.text.text()
    lab.click(notice.buttons[0])
    assert table(lab, "emission")[2] == ["0.8", "0.2"]


def test_blocks_are_copied_and_pasted(lab):
    lab.click_cell("transition", 0, 0)
    lab.press("Shift+Right", "Shift+Right", "Ctrl+C")
    assert QApplication.clipboard().text() == "0.6\t0.3\t0.1"
    lab.click_cell("transition", 2, 0)
    lab.press("Ctrl+V")
    assert table(lab, "transition")[2] == ["0.6", "0.3", "0.1"]
    lab.click_cell("transition", 2, 1)
    lab.press("Ctrl+V")
    assert "does not fit" in lab.editor.sections["transition"].notice.text.text()


def test_states_are_added_renamed_dragged_and_removed_and_it_all_undoes(lab):
    first, section = lab.session.draft, lab.editor.sections["transition"]
    header = section.view.column_header
    lab.click(section.add_button)
    assert lab.model.states == ("Sunny", "Cloud", "Rain", "S4")
    assert lab.column(lab.tab.forward, 5) == ["0.126", "0.378", "0.496", "0"]

    QTest.mouseDClick(header.viewport(), Qt.MouseButton.LeftButton, pos=header.section_box(3).center())
    lab.type("Rain")
    lab.press("Return")
    assert "already in use" in lab.focus().toolTip()
    lab.press("Ctrl+A")
    lab.type("Snow 雪")
    lab.press("Return")

    start, end = header.section_box(0).center(), header.section_box(2).center() + QPoint(8, 0)
    QTest.mousePress(header.viewport(), Qt.MouseButton.LeftButton, pos=start)
    for point in ((start + end) / 2, end):
        QTest.mouseMove(header.viewport(), point)
    QTest.mouseRelease(header.viewport(), Qt.MouseButton.LeftButton, pos=end)
    lab.settle()
    assert lab.model.states == ("Cloud", "Rain", "Sunny", "Snow 雪")
    assert lab.column(lab.tab.forward, 5) == ["0.378", "0.496", "0.126", "0"]

    lab.click_cell("transition", 3, 0)
    lab.menu("Remove", start=section.menu_button.menu())
    assert lab.model.size == 3
    lab.press(*["Ctrl+Z"] * 4)
    assert lab.session.draft == first and not lab.window.isWindowModified()
    lab.press("Ctrl+Shift+Z")
    assert lab.model.size == 4


def test_a_whole_model_is_typed_in_one_go(lab):
    lab.press("Ctrl+N")
    lab.wait_until(lambda: lab.focus().window() is lab.dialog())
    lab.type("1")
    lab.accept_dialog()
    header = lab.editor.sections["emission"].view.column_header
    QTest.mouseDClick(header.viewport(), Qt.MouseButton.LeftButton, pos=header.section_box(0).center())
    for name, key in (("red", "Tab"), ("white", "Return")):
        lab.type(name)
        lab.press(key)
    assert lab.focus() is lab.window.tab_area
    lab.click_cell("initial", 0, 0)
    for text in ("1", "1", "0.3", "0.7"):
        lab.type(text)
        lab.press("Tab")
    lab.type("white red")
    assert lab.tab.forward.summary.text() == "P(O) = 0.21"


def test_refused_text_does_not_outlive_its_document(lab):
    lab.fill(lab.tab.count, ".5")
    lab.window.setFocus()
    lab.open_example("three-weathers")
    assert (lab.tab.count.text(), lab.tab.count.refusal) == ("60", None)


def test_table_actions(lab):
    menu = lab.editor.sections["transition"].menu_button.menu()
    lab.menu("Make Uniform", start=menu)
    assert table(lab, "transition") == [["1/3"] * 3] * 3
    lab.menu("Make Random", start=menu)
    drawn = lab.model.transition.dense()
    assert lab.session.draft.document and len(np.unique(drawn)) > 1
    lab.menu("Transpose", start=menu)
    assert (lab.model.transition.dense() == drawn.T).all()


def test_the_timing_switch_changes_the_answer(lab):
    lab.open_example("cs188-weather")
    assert lab.column(lab.tab.forward, 1) == ["0.727", "0.273"]
    lab.click(lab.editor.timing.buttons[1])
    assert lab.column(lab.tab.forward, 1) == ["0.914", "0.0857"]


def test_stop_probabilities_are_a_column_of_the_transition_table(lab):
    lab.menu("Edit", "Model", "Stop")
    lab.set_cell("transition", 0, 0, "0.5")
    lab.click(lab.editor.sections["transition"].notice.buttons[-1])
    assert table(lab, "transition")[0] == ["0.5", "0.3", "0.1", "0.1"]
    assert lab.session.draft.document.model.end.sums.tolist() == [0.1, 0, 0]


def test_typed_observations_keep_the_cursor_and_undo_as_one(lab):
    lab.fill(lab.editor.observations.box, "NONE, umbrella ? none none none")
    assert lab.session.sequence.observations == ("none", "umbrella", None, "none", "none", "none")
    assert lab.cursor.tick == 5
    lab.press("Ctrl+Z")
    assert len(lab.session.sequence) == 8 and not lab.window.isWindowModified()


def test_an_unknown_symbol_is_named_with_its_quick_fix(lab):
    section = lab.editor.observations
    lab.fill(section.box, "none umbrela")
    assert 'bservation 2: "umbrela"' in section.notice.text.text()
    lab.click(section.notice.buttons[0])
    assert section.box.toPlainText() == "none umbrella"


def test_appending_at_the_end_filters_live(lab):
    lab.press("End")
    lab.click(lab.editor.observations.append_buttons.widgets[2])
    assert (lab.session.sequence.observations[-1], lab.cursor.tick) == ("none", 9)


def test_sampling_draws_the_true_path(lab):
    lab.click(lab.editor.observations.sample_button)
    lab.dialog().fields["Seed"].setValue(7)
    lab.accept_dialog()
    drawn = sample(lab.session.draft.document.model, 8, 7)
    assert lab.session.sequence == drawn
    assert [lab.model.states[i] for i in lab.tab.forward.view.frame.truth] == list(drawn.states)


def test_a_long_paste_is_taken_whole_and_shown_in_part(lab):
    QApplication.clipboard().setText("umbrella none " * 3000)
    lab.click(lab.editor.observations.box.viewport())
    lab.press("Ctrl+A", "Ctrl+V")
    assert len(lab.session.sequence) == 6000
    assert lab.editor.observations.box.toPlainText().endswith("…")


def test_sequences_are_separate_and_can_be_chosen(lab):
    section = lab.editor.observations
    lab.menu("New Sequence", start=section.menu_button.menu())
    lab.fill(section.box, "none")
    assert lab.column(lab.tab.forward, 1) == ["0.672", "0.269", "0.0597"]
    lab.choose(section.chooser, "Sequence 1")
    assert lab.column(lab.tab.forward, 1) == ["0.152", "0.364", "0.485"]


def test_a_new_model_from_a_size(lab):
    lab.press("Ctrl+N")
    lab.dialog().fields["States"].setText("4")
    lab.accept_dialog()
    assert table(lab, "initial") == [["0.25"] * 4]
    assert "nothing to step through" in lab.working()


def test_a_new_model_takes_names_and_a_row_can_be_typed_into_its_first_cell(lab):
    lab.press("Ctrl+N")
    lab.fill(lab.dialog().fields["Symbols"], "红，白")
    lab.come_back()
    lab.set_cell("emission", 0, 0, ".7 .3")
    assert (lab.model.states, lab.model.emission.symbols) == (("S1", "S2"), ("红", "白"))
    assert lab.model.emission.table.row(0).tolist() == [0.7, 0.3]


def test_a_new_models_symbols_are_named_after_the_first_observations(lab):
    lab.press("Ctrl+N")
    lab.accept_dialog()
    lab.fill(lab.editor.observations.box, "red white red")
    lab.click(lab.editor.observations.notice.buttons[0])
    assert lab.model.emission.symbols == ("red", "white") and lab.tab.forward.summary.text() == "P(O) = 0.125"


def test_a_long_paste_is_one_edit_made_in_the_background(lab):
    QApplication.clipboard().setText("\n".join(["\t".join(["0.01"] * 100)] * 100))
    lab.click_cell("transition", 0, 0)
    lab.press("Ctrl+V")
    assert lab.model.transition.dense().tolist() == [[0.01] * 100] * 100
    lab.press("Ctrl+Z")
    assert lab.model.size == 3


@pytest.mark.parametrize("example", ["earthquakes", "boxes"])
def test_a_longer_name_does_not_cover_the_first_column(lab, example):
    lab.open_example(example)
    header = lab.editor.sections["transition"].view.column_header
    QTest.mouseDClick(header.viewport(), Qt.MouseButton.LeftButton, pos=header.section_box(0).center())
    lab.type("a long spell")
    lab.press("Return")
    assert lab.model.states[0] == "a long spell"
    for view in (section.view for section in lab.editor.sections.values()):
        assert view.row_header.geometry().right() < view.viewport().geometry().left()


@pytest.mark.parametrize("text", ["5/12", "0.2877", "1/7", "0.9876"])
def test_a_wrong_sum_can_be_read(lab, text):
    lab.set_cell("transition", 1, 0, text)
    [written] = painted_cell(lab.editor.sections["transition"].view, 1, 3).texts
    assert float(written.text) == pytest.approx(0.7 + Fraction(text), abs=0.005)


def test_a_fault_in_the_rates_leaves_the_table_in_view(lab):
    lab.open_example("earthquakes")
    lab.set_cell("emission", 0, 0, "-1")
    section = lab.editor.sections["emission"]
    assert section.view.geometry().bottom() < section.notice.geometry().top()
    assert section.notice.height() >= section.notice.heightForWidth(section.notice.width())


@pytest.mark.parametrize("times", [1, 2_000])
def test_a_column_is_pasted_with_its_thousands_and_its_blank_cells(lab, times):
    lab.open_example("earthquakes")
    QApplication.clipboard().setText("1,200\r\n\r\n15\r\n11\r\n" * times)
    lab.click(lab.editor.observations.box)
    lab.press("Ctrl+A", "Ctrl+V")
    assert lab.session.sequence.observations == (1200, None, 15, 11) * times


@pytest.mark.parametrize("times", [1, 2_000])
def test_a_paste_that_reads_two_ways_says_so_and_changes_nothing(lab, times):
    lab.open_example("earthquakes")
    QApplication.clipboard().setText("1 200\n15\n2 100\n" * times)
    lab.click(lab.editor.observations.box)
    lab.press("Ctrl+A", "Ctrl+V")
    assert "spaces could be within numbers" in lab.editor.observations.notice.text.text()
    assert not lab.window.isWindowModified()


def test_a_matrix_is_pasted_with_the_brackets_that_a_pdf_prints(lab):
    QApplication.clipboard().setText("⎡0.6 0.1 0.3⎤\n⎢0.2 0.7 0.1⎥\n⎣0.4 0.4 0.2⎦")
    lab.click_cell("transition", 0, 0)
    lab.press("Ctrl+V")
    assert table(lab, "transition") == [["0.6", "0.1", "0.3"], ["0.2", "0.7", "0.1"], ["0.4", "0.4", "0.2"]]


def test_a_mean_and_its_spread_are_typed_as_a_row_and_keep_their_digits(lab):
    lab.show_model(Model.gaussian([0.5, 0.5], np.eye(2), [0, 1], [1, 1]), Sequence((1.0,)))
    lab.set_cell("emission", 0, 0, "10500.75 250")
    assert table(lab, "emission")[0] == ["10500.75", "250"]
    [written] = painted_cell(lab.editor.sections["emission"].view, 0, 0).texts
    assert float(written.text) == pytest.approx(10500.75, abs=0.5)
