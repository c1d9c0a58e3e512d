import pytest
from answers import choosing
from driver import LEFT
from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import hmmlab
from hmmlab import Document, Model, Sequence
from hmmlab.engine.checking.exercise import Subject
from hmmlab.engine.checking.marking import Verdict
from hmmlab.engine.checking.part import PATH, TOTAL
from hmmlab.gui.exporting.pictures import picture

EXPORT = ("File", "Export")


@pytest.fixture
def check(open_window, tmp_path):
    model = Model.categorical(
        [0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.8, 0.2]], states=["sun", "rain"], symbols="un"
    )
    hmmlab.save(Document(model, (Sequence(("u", "n")),)), tmp_path / "weather.hmm.json")
    lab = open_window(tmp_path / "weather.hmm.json")
    lab.menu("View", "Notation", "Rabiner")
    lab.show_tab("Check")
    return lab


def click_cell(lab, cell):
    grid = lab.tab.table.grid
    lab.click(grid.viewport(), grid.visualRect(grid.cells.place(cell)).center())


def verdicts(lab):
    return {cell: each.verdict for cell, each in lab.tab.table.grid.cells.frame.marks.items()}


def test_typing_the_published_table_finds_its_first_error(check):
    click_cell(check, (1, 0))
    for text in ("0.06", "8/25", "0.1386", "0.042", "0.1806"):
        check.type(text)
        check.press("Return")
    assert verdicts(check)[1, 1] is Verdict.RIGHT
    assert verdicts(check)[TOTAL] is Verdict.CARRIED
    assert check.tab.findings.summary.text().startswith("The first error is at t = 2, state sun.")
    listed = check.tab.findings.listed
    check.click(listed.viewport(), listed.visualItemRect(listed.item(0)).center())
    assert check.tab.table.grid.current == (2, 0)


def test_undo_in_the_answers_takes_back_an_answer_and_not_an_edit(check):
    check.fill(check.editor.title, "Mine")
    click_cell(check, (1, 0))
    check.type("0.06")
    check.press("Return", "Ctrl+Z")
    assert (verdicts(check), check.session.draft.title) == ({}, "Mine")
    check.press("Ctrl+Y")
    assert list(verdicts(check)) == [(1, 0)]


def test_arithmetic_is_shown_only_on_request_and_for_one_cell(check):
    click_cell(check, (2, 0))
    assert "0.153" not in check.working()
    check.click(check.tab.reveal_button)
    assert "0.17 × 0.9 = 0.153" in check.working()
    click_cell(check, (2, 0))
    check.press("Right")
    assert check.tab.table.grid.current == (2, 1)
    assert "0.042" not in check.working()


def test_a_pasted_table_is_marked_and_each_table_keeps_its_answers(check):
    QApplication.clipboard().setText("\t1\t2\nsun\t0.06\t0.153\nrain\t0.32\t0.042")
    check.click(check.tab.table.subject.buttons[Subject.VITERBI])
    click_cell(check, (1, 0))
    check.press("Ctrl+V")
    assert "added up" in check.tab.findings.listed.item(0).text()
    check.click(check.tab.table.subject.buttons[Subject.BACKWARD])
    assert verdicts(check) == {}
    check.click(check.tab.table.subject.buttons[Subject.VITERBI])
    click_cell(check, (2, 0))
    check.press("Delete")
    assert list(verdicts(check)) == [(1, 0), (1, 1), (2, 1)]
    check.open_example("boxes")
    check.show_tab("Check")
    assert verdicts(check) == {}


def test_a_paste_that_does_not_fit_says_so_and_changes_nothing(check):
    QApplication.clipboard().setText("0.1 0.2 0.3\n" * 4)
    click_cell(check, (1, 0))
    check.press("Ctrl+V")
    assert "does not fit" in check.tab.table.notice.text.text()
    assert verdicts(check) == {}


def test_the_exercise_sheet_is_the_table_on_show(check, answer, tmp_path):
    check.click(check.tab.table.subject.buttons[Subject.BACKWARD])
    check.menu(*EXPORT, "Exercise Sheet")
    answer(choosing(tmp_path / "sheet.md"))
    check.accept_dialog()
    assert "still to come" in (tmp_path / "sheet.md").read_text(encoding="utf-8")


def test_a_tab_or_a_card_is_copied_and_saved(lab, answer, tmp_path):
    lab.press("Ctrl+Shift+C")
    assert QApplication.clipboard().image().width() == 2 * lab.tab.width()
    QApplication.clipboard().clear()
    lab.press("Ctrl+E")
    assert not lab.dialog().fields["Ticks"].isVisible()
    lab.choose(lab.dialog().fields["View"], "Exact and particle belief")
    lab.choose(lab.dialog().fields["Send to"], "The clipboard")
    lab.accept_dialog()
    assert QApplication.clipboard().image().width() == 2 * lab.tab.beliefs.width()
    lab.press("Ctrl+E")
    lab.choose(lab.dialog().fields["View"], "Viterbi: best path so far, m")
    answer(choosing(tmp_path / "card.svg"))
    lab.accept_dialog()
    svg = (tmp_path / "card.svg").read_text(encoding="utf-8")
    assert "Viterbi" in svg and "Forward" not in svg


def test_the_solution_is_a_page_with_figures_unless_named_otherwise(lab, answer, tmp_path):
    lab.press("Ctrl+Shift+E")
    answer(choosing(tmp_path / "solution"))
    lab.accept_dialog()
    assert (tmp_path / "solution.html").read_text(encoding="utf-8").count("<img") == 2


def test_an_animation_has_a_frame_for_each_step_and_leaves_the_cursor(lab, answer, tmp_path):
    before = lab.cursor
    lab.menu(*EXPORT, "Figure or Animation")
    lab.choose(lab.dialog().fields["Send to"], "Animated GIF")
    lab.dialog().fields["Ticks"].first.setValue(6)
    answer(choosing(tmp_path / "run.gif"))
    lab.accept_dialog()
    with Image.open(tmp_path / "run.gif") as image:
        assert image.n_frames == 4
    assert lab.cursor == before


def test_a_cancelled_animation_writes_nothing(lab, answer, tmp_path):
    lab.open_example("casino")
    before = lab.cursor
    lab.menu(*EXPORT, "Figure or Animation")
    lab.choose(lab.dialog().fields["Send to"], "Animated GIF")
    answer(choosing(tmp_path / "run.gif"))
    lab.dialog().accept()
    lab.wait_until(lab.window.status.cancel_button.isVisible)
    lab.click(lab.window.status.cancel_button)
    lab.wait_until(lambda: lab.cursor == before)
    lab.workspace.tasks.stop()
    assert not (tmp_path / "run.gif").exists()


def test_stale_numbers_are_not_exported(lab):
    lab.set_cell("transition", 0, 0, "7")
    lab.menu("Edit", "Copy As", "Figure")
    assert lab.dialog().text().startswith("Mend this first")


def test_answers_are_saved_and_the_file_reopens_at_their_table(check, open_window):
    check.press("F6", "F6")
    check.type("1")
    check.press("Return")
    assert check.session.is_modified
    check.press("Ctrl+S")
    again = open_window(check.session.path)
    assert (again.tab.switcher.value, verdicts(again)) == (Subject.BACKWARD, {(2, 0): Verdict.RIGHT})


def test_an_answer_follows_its_state(check):
    check.type("0.06")
    check.press("Return")
    check.editor.sections["transition"].rows.move(0, 1)
    check.settle()
    assert verdicts(check) == {(1, 1): Verdict.RIGHT}


def test_check_starts_on_the_table_that_the_notation_shows(lab):
    lab.press("Ctrl+9")
    lab.type("0.152")
    lab.press("Return")
    assert (lab.tab.switcher.value, verdicts(lab)) == (Subject.BELIEF, {(1, 0): Verdict.RIGHT})


def test_tab_reads_along_the_rows_of_a_table_that_is_worked_backwards(check):
    check.click(check.tab.table.subject.buttons[Subject.BACKWARD])
    click_cell(check, (1, 0))
    for text in ("0.69", "0.48", "1", "1", "0.195"):
        check.type(text)
        check.press("Tab")
    assert check.tab.findings.summary.text() == "Every cell is right."


def test_a_name_that_asks_for_another_format_is_asked_about(lab, answer, tmp_path):
    lab.press("Ctrl+Shift+E")
    answer(choosing(tmp_path / "s.pdf"), lambda box: box.accept(), choosing(tmp_path / "s.md"))
    lab.accept_dialog()
    assert [path.name for path in tmp_path.glob("s.*")] == ["s.md"]


def test_a_figure_is_laid_out_for_its_latest_words(lab):
    label = lab.tab.explanation.title
    label.setText(label.text() + " or so")
    picture(lab.tab)
    assert label.width() >= label.sizeHint().width()


def test_the_particles_solution_has_every_draw_of_the_notes(lab, answer, tmp_path):
    lab.open_example("temperature")
    lab.press("Ctrl+Shift+E")
    answer(choosing(tmp_path / "particles.md"))
    lab.accept_dialog()
    text = (tmp_path / "particles.md").read_text(encoding="utf-8").replace("\\", "")
    assert "| 1 | 15 | 0.467 | [0.1, 0.9) | 15 | 0.02 |" in text
    assert "now in: 13, 13, 13, 13, 13, 13, 13, 15, 13, 13" in text


def test_the_best_path_is_typed_from_its_end_and_follows_a_new_name(check):
    check.show_page("Viterbi")
    click_cell(check, (2, PATH))
    for name in ("Sun", "rain"):
        check.type(name)
        check.press("Return")
    right = {(2, PATH): Verdict.RIGHT, (1, PATH): Verdict.RIGHT}
    assert verdicts(check) == right
    header = check.editor.sections["transition"].view.column_header
    QTest.mouseDClick(header.viewport(), LEFT, pos=header.section_box(0).center())
    check.type("dry")
    check.press("Return")
    assert verdicts(check) == right and [each.text for each in check.session.draft.answers] == ["dry", "rain"]
