"""Taking a lesson and writing one, the examples' menu, and the manual."""

import pytest
from PySide6.QtCore import QSettings, Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

import hmmlab
from hmmlab import resources
from hmmlab.engine.explain.nodes import NodeKind
from hmmlab.engine.explain.notation import CS188, NOTATIONS
from hmmlab.engine.explain.view_options import Selection
from hmmlab.engine.stepping.timelines import Cursor
from hmmlab.gui.files.commands import INVITED


def captions(lab):
    return [scene.caption for scene in lab.session.draft.scenes]


def add_scene(lab, caption, question=""):
    lab.menu("Lessons", "Scenes", "Add This View")
    lab.dialog().activateWindow()
    lab.settle()
    lab.type(caption)
    lab.press("Tab")
    lab.type(question)
    lab.accept_dialog()


def test_undoing_a_new_scene_goes_back_to_the_one_before(lab):
    add_scene(lab, "First")
    first = lab.tab.key, lab.cursor
    lab.show_tab("Viterbi")
    lab.press("Left")
    second = lab.tab.key, lab.cursor
    add_scene(lab, "Second")
    for keys, caption, view in [("Ctrl+Z", "First", first), ("Ctrl+Shift+Z", "Second", second)] * 2:
        lab.press(keys)
        assert lab.window.lesson_bar.isVisible() and lab.window.lesson_bar.caption.text() == caption
        assert (lab.tab.key, lab.cursor) == view
    lab.press("Ctrl+Z", "Ctrl+Z")
    assert not lab.window.lesson_bar.isVisible()
    lab.press("Ctrl+Shift+Z")
    assert lab.window.lesson_bar.isVisible() and lab.window.lesson_bar.caption.text() == "First"
    assert lab.window.status.currentMessage() == "Redone: Add Scene"


def test_a_question_needs_a_view_that_answers_it(lab):
    for tab, is_answered in (("Model", False), ("Forward", True)):
        lab.show_tab(tab)
        lab.menu("Lessons", "Scenes", "Add This View")
        assert lab.dialog().ok_button.isEnabled()
        QTest.keyClicks(lab.dialog().fields["Question"], "How likely?")
        assert lab.dialog().ok_button.isEnabled() == is_answered
        lab.dialog().reject()
        lab.come_back()


def test_the_first_launch_invites_until_a_lesson_is_taken(open_window):
    QSettings().remove(INVITED)
    lab = open_window()
    bar = lab.window.lesson_bar
    assert lab.tab.key == "overview" and bar.isVisible() and "hidden" in bar.caption.text()
    assert bar.height() < 50
    lab.press("PgDown")
    assert lab.cursor.tick == 6
    lab.click(bar.start)
    assert bar.place.text().startswith("1. What an HMM is · 1 of")
    assert not open_window().window.lesson_bar.isVisible()


def test_a_prediction_is_asked_for_before_its_answer_is_shown(lab):
    lab.menu("Lessons", "2.")
    bar = lab.window.lesson_bar
    lab.press("PgDown")
    assert "What is the chance" in bar.caption.text() and lab.column(lab.tab.trellis, 2) == ["", ""]
    lab.type("likely")
    lab.press("Return")
    assert bar.number.refusal and lab.cursor.tick == 1
    lab.fill(bar.number, "64%")
    assert bar.verdict.text() == "✓ You said 64%, and that is right."
    assert lab.column(lab.tab.trellis, 2) == ["0.356", "0.644"]
    lab.press("PgDown")
    lab.type("0.6")
    lab.press("Return")
    assert bar.verdict.text() == "You said 0.6, and it is 0.516."
    lab.press("PgUp")
    lab.fill(bar.number, "0.644*0.8")
    assert bar.verdict.text().startswith("✓")
    lab.press("PgUp")
    assert bar.number.isVisible() and not bar.number.text() and not bar.verdict.text()
    lab.press("PgDown", "PgDown", "PgDown")
    lab.click_node(lab.tab.trellis, 3, 1)
    assert bar.verdict.text() == "You said Rain, and it is Sunny."
    lab.click(bar.back)
    lab.click_node(lab.tab.trellis, 3, 0)
    assert bar.verdict.text() == "✓ You said Sunny, and that is right."
    lab.click(bar.next)
    assert not bar.next.isVisible()
    lab.click(bar.start)
    assert lab.session.name.startswith("3.")
    lab.click(bar.close_button)
    lab.press("PgDown")
    assert not bar.isVisible() and lab.cursor.tick == 4


@pytest.mark.parametrize("path", resources.lesson_files(), ids=lambda path: path.name[:8])
def test_the_clicker_reaches_every_scene_and_each_answer_is_the_captions(lab, path):
    lab.open(path)
    bar, style = lab.window.lesson_bar, lab.workspace.view_state.style
    for scene in hmmlab.load(path).scenes:
        if scene.question:
            assert bar.caption.text() == scene.question
            lab.press("PgDown")
            explained = lab.tab.explanation.explanation
            if scene.asks == "state":
                assert scene.caption.startswith(lab.model.states[explained.node.index])
            assert style.write(explained.value) in scene.caption
        view = scene.view
        assert (bar.caption.text(), lab.tab.key) == (scene.caption, view.tab)
        assert lab.workspace.view_state.shows_truth != view.hides_states
        wanted = Cursor(view.tick, view.back, view.phase, view.cell)
        assert lab.cursor == lab.workspace.playhead.timeline.fitted(wanted)
        assert bool(lab.cursor.tick) == bool(view.tick)
        lab.press("PgDown")
    assert not lab.session.is_modified


def test_undo_reaches_the_document_while_a_question_waits(lab):
    lab.menu("Lessons", "2.")
    lab.set_cell("initial", 0, 0, "1/2")
    lab.press("PgDown")
    assert lab.window.lesson_bar.number.hasFocus() and lab.session.is_modified
    lab.press("Ctrl+Z")
    assert not lab.session.is_modified


def test_a_lecturer_adds_edits_and_reorders_scenes(lab, tmp_path):
    bar = lab.window.lesson_bar
    lab.click_node(lab.tab.viterbi, 3, 2)
    add_scene(lab, "<b>one</b>")
    assert bar.caption.text() == "<b>one</b>" and bar.caption.textFormat() is Qt.TextFormat.PlainText
    lab.show_tab("Forward")
    lab.menu("View", "Notation", "Rabiner")
    lab.press("Right")
    add_scene(lab, "two", "What is it?")
    lab.menu("Lessons", "Scenes", "Move Earlier")
    assert captions(lab) == ["two", "<b>one</b>"]
    lab.press("PgDown")
    view_state = lab.workspace.view_state
    assert (lab.tab.key, lab.cursor.tick, view_state.notation) == ("overview", 5, CS188)
    assert view_state.selection == Selection(NodeKind.VITERBI, 2, 3)
    lab.press("Ctrl+Z")
    assert captions(lab) == ["<b>one</b>", "two"] and bar.place.text().endswith("1 of 2")

    lab.press("Right", "Right")
    lab.menu("Lessons", "Scenes", "Edit Scene")
    lab.dialog().fields["Caption"].setPlainText("first")
    lab.dialog().fields[""].click()
    lab.accept_dialog()
    assert captions(lab) == ["first", "two"] and lab.session.draft.scenes[0].view.tick == 7
    hmmlab.save(lab.session.draft.document, tmp_path / "mine.hmm.json")
    lab.menu("Lessons", "Scenes", "Remove")
    lab.menu("Lessons", "Scenes", "Remove")
    assert not captions(lab) and not bar.isVisible()
    lab.open(tmp_path / "mine.hmm.json")
    lab.press("PgDown")
    assert (bar.caption.text(), lab.cursor.tick) == ("What is it?", 5)


def test_every_example_is_under_a_topic_and_names_its_tab(lab):
    [menu] = (each for each in lab.window.menuBar().findChildren(QMenu) if each.title() == "E&xamples")
    menu.aboutToShow.emit()
    listed = [each.text() for topic in menu.actions() for each in QMenu.menuInAction(topic).actions()]
    examples = list(map(hmmlab.load, resources.example_files()))
    assert sorted(listed) == sorted(example.title for example in examples)
    assert all(example.view.tab for example in examples)


def test_an_examples_notation_does_not_outlast_it_and_the_users_does(lab):
    view_state = lab.workspace.view_state
    lab.open_example("boxes")
    assert (view_state.notation, view_state.style.digits) == (NOTATIONS["rabiner"], 4)
    lab.open_example("market")
    assert (view_state.notation, view_state.style.digits, lab.tab.key) == (CS188, 3, "series")
    lab.menu("View", "Digits", "5")
    lab.open_example("boxes")
    lab.open_example("fever")
    assert (view_state.style.digits, lab.tab.key) == (5, "overview")


def test_help_opens_the_manual_and_follows_its_links(lab):
    lab.menu("Help", "Manual")
    manual = lab.dialog()
    assert manual.browser.toPlainText().startswith("A ten-minute tour")
    lab.choose(manual.pages, "Architecture")
    manual.browser.anchorClicked.emit(QUrl("../engine/algorithms/forward.py"))
    assert "def predict(" in manual.browser.toPlainText()


def test_the_invitation_to_type_is_whole_when_presenting(lab):
    lab.menu("Lessons", "2.")
    lab.press("F5", "PgDown")
    field = lab.window.lesson_bar.number
    assert field.width() > field.fontMetrics().horizontalAdvance(field.placeholderText()) + 20
