import re

import pytest
from driver import Driver
from PySide6.QtCore import SIGNAL, QMetaMethod, QObject, Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel
from shiboken6 import isValid

TO_CHINESE, TO_ENGLISH = ("View", "Language", "简体中文"), ("视图", "语言", "English")
# Names and notation, which are the same in Chinese.
UNTRANSLATED = {"Baum", "Welch", "log"}


def commit(lab, text):
    """As an input method does: the syllables under way, then the text that was chosen."""
    QApplication.sendEvent(lab.focus(), QInputMethodEvent("pin", []))
    chosen = QInputMethodEvent()
    chosen.setCommitString(text)
    QApplication.sendEvent(lab.focus(), chosen)
    lab.settle()


def visit_every_tab(lab):
    bar = lab.window.tab_area.tab_bar
    for index in filter(bar.isTabVisible, range(bar.count())):
        lab.click(bar, bar.tabRect(index).center())
        yield


def switched(lab, *menus):
    """A driver for the window's new widgets."""
    lab.menu(*menus)
    lab.come_back()
    return Driver(lab.window)


@pytest.fixture
def chinese(lab):
    return switched(lab, *TO_CHINESE)


def test_switching_language_keeps_the_work_and_the_place(lab):
    first = lab.session.draft
    lab.set_cell("initial", 0, 0, "1/2")
    lab.fill(lab.editor.observations.box, "none umbrella none none")
    for _ in visit_every_tab(lab):
        pass
    lab.show_tab("Viterbi")
    lab.press("Home", "Right", "Right", "Alt+2", "Right")
    edited, cursor = lab.session.draft, lab.cursor

    for menus, tab in ((TO_CHINESE, "维特比"), (TO_ENGLISH, "Viterbi")):
        lab = switched(lab, *menus)
        bar = lab.window.tab_area.tab_bar
        assert (lab.session.draft, lab.cursor, bar.tabText(bar.currentIndex())) == (edited, cursor, tab)
        assert lab.window.isWindowModified()
        assert lab.session.undo_stack.undoText().isascii() == tab.isascii()
        for _ in visit_every_tab(lab):
            lab.set_cell("transition", 0, 0, "0.9")
            assert lab.window.tab_area.overlay.isVisible()
            lab.press("Ctrl+Z")
        lab.show_tab(tab)
        cursor = lab.cursor

    lab.press("Ctrl+Z", "Ctrl+Z")
    assert lab.session.draft == first and not lab.window.isWindowModified()


def test_no_label_on_any_tab_is_left_in_english(chinese):
    chinese.open_example("two-state")
    assert chinese.model.states == ("晴天", "雨天")
    for _ in visit_every_tab(chinese):
        widgets = chinese.window.findChildren(QLabel) + chinese.window.findChildren(QAbstractButton)
        shown = " ".join(re.sub(r"<[^>]*>|&\w+;", "", each.text()) for each in widgets if each.isVisible())
        assert set(re.findall(r"[A-Z]?[a-z]{3,}", shown)) <= UNTRANSLATED


def test_an_input_method_types_into_a_cell_a_name_and_the_observations(chinese):
    lab = chinese
    lab.open_example("two-state")
    for column, text in enumerate(("０．２５", "３／４")):
        lab.click_cell("transition", 0, column)
        commit(lab, text)
        lab.press("Return")
    assert [lab.model.transition.value(0, column) for column in range(2)] == [0.25, 0.75]

    lab.click_cell("transition", 0, 0)
    lab.menu("重命名", start=lab.editor.sections["transition"].menu_button.menu())
    commit(lab, "大雪")
    lab.press("Return")
    assert lab.model.states == ("大雪", "雨天")

    lab.click(lab.editor.observations.box.viewport())
    lab.press("Ctrl+A")
    commit(lab, "不带伞，带伞、？　带伞")
    lab.press("Return")
    assert lab.session.sequence.observations == ("不带伞", "带伞", None, "带伞")


def test_full_width_digits_are_the_symbols_that_they_spell(chinese):
    chinese.open_example("ice-cream")
    chinese.click(chinese.editor.observations.box.viewport())
    chinese.press("Ctrl+A")
    commit(chinese, "１　２，３")
    chinese.press("Return")
    assert chinese.session.sequence.observations == ("1", "2", "3")


def test_a_count_takes_full_width_digits(chinese):
    chinese.click(chinese.editor.observations.sample_button)
    ticks = chinese.dialog().fields["时间步"]
    ticks.selectAll()
    chosen = QInputMethodEvent()
    chosen.setCommitString("１２")
    QApplication.sendEvent(ticks, chosen)
    QTest.keyClick(ticks, Qt.Key.Key_Return)
    chinese.come_back()
    assert len(chinese.session.sequence) == 12


def test_a_tab_that_was_put_aside_for_a_new_theme_goes_with_the_old_language(lab):
    lab.show_tab("Model")
    lab.show_tab("Forward")
    lab.menu("View", "Theme", "Dark")
    lab.window.appearance.language_changed.emit()
    shelf, tab_area = lab.window.tab_area._shelf, lab.window.tab_area
    while lab.window.tab_area is tab_area:
        QApplication.processEvents()
    assert not isValid(shelf)


def test_nothing_of_the_old_language_still_listens(lab):
    def listeners():
        parts = [part for part in vars(lab.workspace).values() if isinstance(part, QObject)]
        return {
            (type(part).__name__, name): part.receivers(SIGNAL(method.methodSignature().toStdString()))
            for part in parts
            for method in map(part.metaObject().method, range(part.metaObject().methodCount()))
            if method.methodType() is QMetaMethod.MethodType.Signal and (name := method.name().toStdString())
        }

    lab.open_example("maze")
    lab.show_tab("Overview")
    lab = switched(switched(lab, *TO_CHINESE), *TO_ENGLISH)
    before = listeners()
    assert before["Session", "opened"] and len(list(lab.every_page())) > 15
    lab.show_tab("Overview")
    lab = switched(switched(lab, *TO_CHINESE), *TO_ENGLISH)
    assert listeners() == before
    lab.open_example("boxes")
