"""Exercises in the window, as a student and as a lecturer meet them."""

import pytest
from answers import choosing
from driver import example
from PySide6.QtWidgets import QPushButton

import hmmlab
from hmmlab import resources
from hmmlab.engine.base.number_style import NumberStyle
from hmmlab.engine.checking.exercise import Subject
from hmmlab.engine.exporting.marks import mark_folder
from hmmlab.gui.tabs.check import current_exercise


@pytest.fixture
def check(open_window, tmp_path):
    (tmp_path / "door.hmm.json").write_bytes(example("door").read_bytes())
    lab = open_window(tmp_path / "door.hmm.json")
    lab.show_tab("Check")
    return lab


def work_it_out(lab):
    lab.tab.table.grid.setFocus()
    for text in current_exercise(lab.workspace).key(NumberStyle()).values():
        lab.type(text)
        lab.press("Return")


@pytest.mark.parametrize("subject", list(Subject)[4:])
def test_enter_leads_through_every_table(check, subject):
    check.click(check.tab.table.subject.buttons[subject])
    first = check.tab.table.hint.text()
    work_it_out(check)
    assert check.tab.findings.summary.text() == "Every cell is right."
    assert check.tab.table.hint.text() not in (first, "")
    check.click(check.tab.reveal_button)
    assert check.working().startswith("Why")


def test_the_particles_given_numbers_are_shown(check):
    check.click(check.tab.table.subject.buttons[Subject.PARTICLES])
    _, headings, first, *_ = check.rows(check.tab.table.grid)
    assert headings == ["before", "random number", "state", "weight"]
    assert first[0] in ("open", "shut") and 0 <= float(first[1]) < 1 and first[2:] == ["", ""]


def test_another_exercise_is_undone_in_one_step_and_never_saved_over_the_last(check, answer, tmp_path):
    work_it_out(check)
    check.press("Ctrl+S")
    before, saved = check.session.draft, (tmp_path / "door.hmm.json").read_bytes()
    check.click(check.tab.findings.another_button)
    assert check.model != before.model and not check.session.draft.answers
    answer(choosing(tmp_path / "another.hmm.json"))
    check.press("Ctrl+S")
    check.come_back()
    assert (tmp_path / "door.hmm.json").read_bytes() == saved
    check.press("Ctrl+Z")
    assert (check.session.draft, check.session.path.name) == (before, "door.hmm.json")
    assert check.tab.findings.summary.text() == "Every cell is right."
    check.press("Ctrl+Y")
    assert check.session.path.name == "another.hmm.json"


def test_presenting_enlarges_the_grid(check):
    grid = check.tab.table.grid
    height = grid.rowHeight(0)
    check.press("F5")
    assert grid.rowHeight(0) > height
    check.press("F5")
    assert grid.rowHeight(0) == height


def test_a_set_is_exported_worked_and_marked(check, answer, tmp_path):
    (tmp_path / "door sheets").mkdir()
    check.click(check.tab.table.subject.buttons[Subject.PREDICTION])
    check.menu("File", "Export", "Exercise Sheets")
    fields = check.dialog().fields
    assert fields["Ticks"].isVisible() and not fields["Sheets"].isVisible()
    check.choose(fields["Make"], "Sheets for a class")
    assert fields["Sheets"].isVisible() and not fields["Ticks"].isVisible()
    fields["Sheets"].setValue(2)
    answer(choosing(tmp_path))
    check.accept_dialog()
    folder = tmp_path / "door sheets 2"

    check.show_tab("Viterbi")
    check.open(folder / "hand-out" / "sheet-02.hmm.json")
    assert (check.tab.key, check.tab.switcher.value) == ("check", Subject.PREDICTION)
    work_it_out(check)
    (tmp_path / "in").mkdir()
    hmmlab.save(check.session.draft.document, tmp_path / "in" / "Ann.hmm.json")

    assert "particles" not in check.window.status.summary.text()
    for name in ("marks.csv", "marks 2.csv"):  # The second time, the form remembers both folders.
        check.menu("File", "Export", "Marks")
        sheets, handed_in = check.dialog().fields.values()
        assert sheets.folder == folder and check.dialog().ok_button.isEnabled() == (name != "marks.csv")
        if not handed_in.folder:
            answer(choosing(tmp_path / "in"))
            check.click(handed_in.findChild(QPushButton))
        check.click(check.dialog().ok_button)
        assert check.dialog().text().startswith("not handed in: 1, marked: 1")
        check.accept_dialog()
        assert '2,"Ann.hmm.json","marked",10,10,' in (folder / name).read_text(encoding="utf-8")
    assert not [row for row in mark_folder(folder, tmp_path) if row.file.endswith(".csv")]


def test_another_exercise_from_a_lesson_leaves_its_scenes_until_it_is_undone(lab):
    lab.open(next((resources.FOLDER / "lessons").glob("*viterbi*")))
    scenes = lab.session.draft.scenes
    lab.show_tab("Check")
    lab.click(lab.tab.findings.another_button)
    assert (lab.tab.key, lab.session.draft.scenes, lab.workspace.lesson.scene) == ("check", (), None)
    lab.press("Ctrl+Z")
    assert lab.session.draft.scenes == scenes


def test_a_folder_that_is_no_set_is_refused(lab, tmp_path):
    lab.menu("File", "Export", "Marks")
    for field in lab.dialog().fields.values():
        field.text.setText(f'"{tmp_path}"')
    lab.click(lab.dialog().ok_button)
    assert "not a set of sheets" in lab.dialog().text()
