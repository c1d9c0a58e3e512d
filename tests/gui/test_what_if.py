import re

import numpy as np
import pytest
from driver import LEFT
from painted import painted, painted_cell
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

import hmmlab
from hmmlab import Model
from hmmlab.engine.explain.nodes import WHOLE, NodeKind
from hmmlab.engine.explain.view_options import Selection
from hmmlab.gui.exporting.pictures import picture_bytes
from hmmlab.gui.theme import Theme

ALT, PLAIN = Qt.KeyboardModifier.AltModifier, Qt.KeyboardModifier.NoModifier
SEEN = ["x", "y", "y", "x", "y"]


def weather(first_row=(0.6, 0.3, 0.1), **parts):
    moves, emits = [list(first_row), [0.3, 0.4, 0.3], [0.1, 0.3, 0.6]], [[0.9, 0.1], [0.55, 0.45], [0.2, 0.8]]
    return Model.categorical([0.5, 0.3, 0.2], moves, emits, states="abc", symbols="xy", **parts)


def with_stay(x):
    return weather((x, 0.75 * (1 - x), 0.25 * (1 - x)))


@pytest.fixture
def lab(lab):
    show(lab, weather())
    return lab


def show(lab, model, seen=SEEN):
    lab.show_model(model, seen)
    lab.window.tab_area.show_tab("forward")
    lab.window.setFocus()
    lab.press("End")


def drag(lab, widget, start, *moves, modifier=PLAIN):
    QTest.mousePress(widget, LEFT, modifier, start)
    for across in moves:
        QTest.mouseMove(widget, start + QPoint(across, 0))
    QTest.mouseRelease(widget, LEFT, modifier, start + QPoint(moves[-1], 0))
    lab.settle()


def drag_cell(lab, column, *moves, modifier=ALT, kind="transition"):
    view = lab.editor.sections[kind].view
    drag(
        lab,
        view.viewport(),
        view.visualRect(view.model().index(0, column)).center(),
        *moves,
        modifier=modifier,
    )


def first_row(lab):
    return [painted_cell(lab.editor.sections["transition"].view, 0, j).texts[0].text for j in range(4)]


def ask_what_if(lab):
    lab.click(lab.tab.explanation.question.buttons[True])
    return lab.tab.explanation.what_if.chart


def colour_at(chart, x, y):
    point = chart.plotItem.vb.mapViewToScene(QPointF(x, y)).toPoint()
    return chart.grab().toImage().pixelColor(point)


def test_a_drag_keeps_proportions_through_1_moves_the_plots_and_is_one_undo(lab):
    before = lab.column(lab.tab.trellis, 5)
    drag_cell(lab, 0, 7, 90, 33, -80)
    assert first_row(lab) == ["0.2", "0.6", "0.2", "1"]
    wanted = hmmlab.forward(with_stay(0.2), SEEN).filtered[-1]
    assert list(map(float, lab.column(lab.tab.trellis, 5))) == pytest.approx(wanted, abs=5e-4)
    lab.press("Ctrl+Z")
    assert first_row(lab) == ["0.6", "0.3", "0.1", "1"] and lab.column(lab.tab.trellis, 5) == before
    assert not lab.session.undo_stack.canUndo()


def test_a_plain_drag_selects_and_the_slider_and_keys_move_the_cell(lab):
    section, below = lab.editor.sections["transition"], lab.editor.sections["emission"].pos()
    drag_cell(lab, 0, 30, 70, modifier=PLAIN)
    assert section.view.selected_block() == (range(1), range(2)) and not lab.session.undo_stack.canUndo()
    lab.click_cell("transition", 0, 0)
    assert lab.editor.sections["emission"].pos() == below
    lab.press("Alt+Shift+Left", "Alt+Down", "Alt+Down")
    assert first_row(lab) == ["0.48", "0.39", "0.13", "1"]
    drag(lab, section.slider, QPoint(50, 9), 20, 200)
    assert first_row(lab) == ["1", "0", "0", "1"]
    lab.press("Ctrl+Z")
    assert first_row(lab)[0] == "0.48"
    lab.press("Ctrl+Z")
    lab.type(".2 .2 .6")
    lab.press("Return")
    assert first_row(lab) == ["0.2", "0.2", "0.6", "1"]


def test_a_formula_moves_its_parameter_or_says_why_not(lab):
    show(lab, weather(("1-p", "p*q", "p-p*q"), parameters={"p": 0.4, "q": 0.5}))
    drag_cell(lab, 0, 10, 20)
    assert lab.model.parameters["p"] == 0.3 and first_row(lab)[0] == "1-p"
    drag_cell(lab, 1, 10, 20)
    assert "no single parameter" in lab.editor.sections["transition"].notice.text.text()
    assert lab.model.parameters == {"p": 0.3, "q": 0.5} and first_row(lab)[1] == "p*q"


def test_a_drag_stops_before_a_standard_deviation_of_0(lab):
    show(lab, Model.gaussian([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [0, 3], [1, 1]), [0.1, 2.5])
    drag_cell(lab, 1, -50, -200, kind="emission")
    assert lab.session.draft.document.model.emission.sds[0, 0] == 0.5


def test_in_an_svg_the_marks_are_shapes_and_the_curve_is_in_pixels(lab):
    lab.click_cell("transition", 0, 0)
    svg = picture_bytes(ask_what_if(lab), ".svg")
    assert b"<image" not in svg and f'fill="{Theme.colours.path}"'.lower().encode() in svg
    [curve] = [
        each for each in re.findall(r'<path ([^>]*?) d="M([^"]*)"', svg.decode()) if len(each[1]) > 1000
    ]
    assert "non-scaling" not in curve[0]  # Programs that ignore it would fill the chart with the stroke.
    assert float(curve[1].split("L")[-1].split(",")[0]) > 200


def test_the_curve_and_its_marks_agree_with_the_public_functions(lab):
    lab.click_node(lab.tab.trellis, 4, 0)
    lab.click_cell("transition", 0, 0)
    chart = ask_what_if(lab)
    assert lab.tab.explanation.title.text() == "belief(a) at t = 4, as a → a changes"
    (xs, ys), (changes, heights) = (item.getData() for item in chart.listDataItems()[:2])
    assert ys == pytest.approx([hmmlab.forward(with_stay(x), SEEN).filtered[3, 0] for x in xs])

    def path(x):
        return list(hmmlab.viterbi(with_stay(x), SEEN).path)

    assert len(changes) == sum(path(x) != path(x + 0.01) for x in xs[:-1].round(2)) > 0
    assert all(path(x - 4e-4) != path(x + 4e-4) for x in changes)
    assert colour_at(chart, changes[-1], heights[-1]) == QColor(Theme.colours.path)
    assert np.ravel(chart.point.getData()) == pytest.approx([0.6, ys[60]])
    assert chart.reading.toPlainText() == lab.column(lab.tab.trellis, 4)[0]

    curve, start = chart.curve, chart.plotItem.vb.mapViewToScene(QPointF(0.2, ys[20])).toPoint()
    drag(lab, chart.viewport(), start - QPoint(30, 0), 10, 30)
    assert first_row(lab)[:3] == ["0.2", "0.6", "0.2"] and chart.curve is curve
    assert np.ravel(chart.point.getData()) == pytest.approx([0.2, ys[20]])
    lab.set_cell("initial", 0, 0, ".1 .1 .8")
    assert chart.curve is not curve


def test_every_number_that_offers_a_curve_lies_on_it(lab):
    lab.click_cell("transition", 0, 0)
    asked = []
    for page in lab.every_page():
        card = getattr(lab.tab, "explanation", None)
        if card and card.question.isVisible():
            chart = ask_what_if(lab)
            assert np.ravel(chart.point.getData()) == pytest.approx([0.6, chart.curve.ys[60]]), page
            asked.append(page.split()[0])
    assert {"overview", "forward", "smoothing"} <= set(asked) and "learn" not in asked


def test_a_number_too_small_for_a_float_is_plotted_in_logs_against_a_parameter(lab):
    seen, model = SEEN * 300, weather(("1-p", "p/2", "p/2"), parameters={"p": 0.4})
    show(lab, model, seen)
    lab.workspace.view_state.select(Selection(NodeKind.FORWARD, WHOLE))
    lab.click(lab.editor.parameters.rows[0].slider)
    chart = ask_what_if(lab)
    xs, ys = (each[::25] for each in chart.listDataItems()[0].getData())
    wanted = [hmmlab.forward(model.with_parameters({"p": x}), seen).log_likelihood for x in xs.tolist()]
    assert ys == pytest.approx(wanted) and ys.max() < -750 and chart.getAxis("left").labelText == "ln"


def test_no_cell_stays_outlined_under_the_question_about_rounded_rows(lab):
    def outlined():
        view = lab.editor.sections["transition"].view
        return [(i, j) for i in range(3) for j in range(3) if painted_cell(view, i, j).shapes[0].outline]

    assert outlined()
    lab.show_model(weather((0.3333, 0.3333, 0.333)), SEEN * 4000)
    assert "rounding" in lab.window.tab_area.overlay.notice.text.text() and not outlined()


@pytest.mark.parametrize("part", ["transition", "emission"])
def test_a_number_on_the_diagram_is_dragged(lab, part):
    lab.window.tab_area.show_tab("model")
    lab.press("End")
    view = lab.tab.story.diagram.view
    painted(view)
    box, cell, *_ = next(each for each in view.regions if getattr(each.key, "part", None) == part)
    wanted = round(lab.model.tables[part].value(cell.row, cell.column) - 0.07, 2)
    drag(lab, view.viewport(), (box.center() * view.magnification).toPoint(), -10, -25, -14)
    table = lab.model.tables[part]
    assert table.value(cell.row, cell.column) == wanted and table.exact_row(cell.row).sum() == 1
    assert f"{wanted:g}" in painted(view).words()
    lab.press("Ctrl+Z")
    assert lab.model == weather().unchecked() and not lab.session.undo_stack.canUndo()


def test_a_number_that_is_0_has_no_mark_on_a_curve_of_logs(lab):
    show(lab, weather(), SEEN[:1])
    lab.set_cell("initial", 0, 0, "0 .5 .5")
    lab.click_cell("initial", 0, 0)
    lab.click_node(lab.tab.trellis, 1, 0)
    lab.menu("View", "Numbers", "Natural")
    chart = ask_what_if(lab)
    chart.grab()
    assert chart.curve.log_base and not chart.point.isVisible() and not chart.reading.isVisible()
