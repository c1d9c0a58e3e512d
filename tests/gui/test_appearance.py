from itertools import combinations

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QGraphicsView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSlider,
    QTableView,
    QToolButton,
    QWidget,
)

import hmmlab
from hmmlab.engine.stepping.timelines import Cursor
from hmmlab.gui.tabs import TABS
from hmmlab.gui.theme import THEMES


def test_a_saved_file_reopens_at_its_tab_cursor_and_notation(lab, open_window, tmp_path):
    path = tmp_path / "m.hmm.json"
    hmmlab.save(lab.session.draft.document, path)
    lab.open(path)
    lab.show_tab("Viterbi")
    lab.menu("View", "Notation", "Rabiner")
    lab.menu("View", "Numbers", "Logs in base 2")
    lab.press("Alt+2", "Right", "Right", "Ctrl+S")
    again = open_window(path)
    assert (again.tab.key, again.cursor) == ("viterbi", Cursor(6, phase=1))
    assert again.working() == lab.working() and again.tab.trellis.title.text().endswith("δ")


@pytest.mark.parametrize("name", THEMES)
def test_a_theme_paints_the_widgets_and_the_plots(lab, name):
    lab.menu("View", "Theme", name.title())
    picture = lab.window.grab().toImage()
    plot = lab.tab.forward.view
    for point in (lab.window.transport.geometry().topRight(), plot.mapTo(lab.window, plot.rect().topLeft())):
        assert picture.pixelColor(point).name() == THEMES[name].card


def test_a_chart_follows_the_theme(lab):
    lab.show_tab("Accuracy")
    lab.show_page("Study")
    lab.show_tab("Overview")
    lab.menu("View", "Theme", "Dark")
    lab.show_tab("Accuracy")
    assert lab.tab.grab().toImage().pixelColor(6, 30).name() == THEMES["dark"].card
    assert lab.tab.study.by_count.backgroundBrush().color().name() == THEMES["dark"].card


def test_presenting_folds_the_editor_enlarges_the_plots_and_steps_by_page_keys(lab):
    lab.press("F5")
    view = lab.tab.forward.view
    assert lab.window.isFullScreen() and not lab.editor.isVisible()
    lab.press("PgDown", "PgDown", "PgUp")
    assert lab.cursor == Cursor(6)
    lab.click(view.viewport(), view.centre(5, 1) * view.width() / view.area.width())
    assert view.width() > 1.2 * view.area.width() and "belief(Cloud) at t = 5" in lab.working()
    lab.press("Esc")
    assert lab.editor.isVisible() and not lab.window.isFullScreen()


def test_help_lists_the_keys(lab):
    lab.press("F1")
    texts = [each.text() for each in lab.dialog().findChildren(QLabel)]
    assert texts[texts.index("Right") + 1] == "Step Forward"
    assert texts[texts.index("PgDown") + 1] == "Next Scene or Step"
    assert all(texts) and lab.dialog().height() < 680


def test_every_control_has_an_accessible_name(lab):
    for tab in TABS:
        lab.window.tab_area.show_tab(tab.key)
    lab.workspace.tasks.cancel_all()
    kinds = (
        QPushButton,
        QComboBox,
        QAbstractSpinBox,
        QLineEdit,
        QPlainTextEdit,
        QSlider,
        QTableView,
        QGraphicsView,
    )
    controls = [each for each in lab.window.findChildren(QWidget) if isinstance(each, kinds)]
    own = [each for each in controls if not isinstance(each.parent(), QAbstractSpinBox)]
    assert len(own) > 100 and [each for each in own if not each.accessibleName()] == []


def every_page(lab):
    for tab in TABS:
        lab.window.tab_area.show_tab(tab.key)
        for _ in lab.tab.switcher.buttons if lab.tab.switcher else [None]:
            lab.settle()
            yield
            lab.window.setFocus()
            lab.press("F6")


def test_the_tab_key_reaches_every_control_and_comes_round_again(lab):
    kinds = (QPushButton, QComboBox, QAbstractSpinBox, QLineEdit, QPlainTextEdit, QTableView)
    for _ in every_page(lab):
        reached = []
        for _ in range(120):
            QTest.keyClick(lab.focus(), Qt.Key.Key_Tab)
            reached.append(lab.focus())
        assert reached.count(reached[0]) > 1
        usable = [
            each
            for each in lab.window.findChildren(QWidget)
            if isinstance(each, kinds) and each.isVisible() and each.isEnabled() and not each.focusProxy()
        ]
        has_a_key = lab.window.transport.buttons.values()
        assert [each.accessibleName() for each in usable if each not in [*reached, *has_a_key]] == []


def test_the_smallest_window_shows_every_tabs_name_beside_or_above_its_pages(lab):
    lab.window.resize(1, 1)
    tab_area = lab.window.tab_area
    for _ in every_page(lab):
        bar, switcher = tab_area.tab_bar, lab.tab.switcher
        assert bar.tabRect(bar.count() - 1).right() <= bar.width() <= tab_area.width()
        if switcher and not lab.tab.isAncestorOf(switcher):
            assert switcher.isVisible() and switcher.width() >= switcher.sizeHint().width()


@pytest.mark.parametrize("name", ["three-weathers", "temperature", "splice", "janet"])
def test_no_label_of_the_state_diagram_covers_another(lab, name):
    lab.open_example(name)
    lab.show_tab("Model")
    lab.show_page("Chain")
    boxes = [region.box.adjusted(2, 2, -2, -2) for region in lab.tab.diagram.view.regions]
    assert len(boxes) > lab.model.size
    assert not any(one.intersects(other) for one, other in combinations(boxes, 2))


def test_the_open_dialogs_black_arrows_stand_on_a_light_ground_in_the_dark_theme(lab, answer):
    def look(dialog):
        image = dialog.findChild(QToolButton, "toParentButton").grab().toImage()
        seen.append(image.pixelColor(1, image.height() // 2).lightness())
        dialog.reject()

    seen = []
    lab.menu("View", "Theme", "Dark")
    answer(look)
    lab.press("Ctrl+O")
    assert seen[0] > 180
