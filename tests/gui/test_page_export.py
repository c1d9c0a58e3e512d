"""File > Export > Interactive Page, and that the page shows what the window does."""

import pytest
from answers import choosing
from driver import example
from painted import painted
from PySide6.QtWidgets import QApplication
from recorded import Recorded

import hmmlab
from hmmlab import resources
from hmmlab.gui.exporting.figures import cards


@pytest.fixture
def export(answer, tmp_path):
    path = tmp_path / "page.html"

    def start(lab, choose=lambda form: None):
        lab.menu("File", "Export", "Interactive Page…")
        choose(form := QApplication.activeModalWidget())
        answer(choosing(path))
        form.accept()
        return path

    return start


def finished(lab, path):
    lab.settle()
    return Recorded(path.read_text(encoding="utf-8"))


def test_the_page_opens_where_the_window_is_and_agrees_with_it_at_every_click(open_window, export):
    lab = open_window(example("fever"))
    lab.menu("View", "Numbers", "Exact fractions")
    lab.show_tab("Viterbi")
    lab.press("Home", "End")
    page = finished(lab, export(lab))
    [view], trellis = page.views, lab.tab.trellis.view
    stop = view["stops"][view["opening"]["stop"]]
    assert stop["label"] == "t = 3 of 3"
    for tick, state in ((tick, state) for tick in (1, 2, 3) for state in (0, 1)):
        lab.click_node(lab.tab.trellis, tick, state)
        recorded = page.cards(stop["shots"][f"viterbi:{state}:{tick}"])
        assert [card.title for card in recorded] == [card.title.text() for card in cards(lab.tab)]
        assert recorded[0].texts == painted(trellis).words()


def test_a_lesson_is_offered_first(open_window, export):
    lab = open_window(resources.lesson_files()[1])
    page = finished(lab, export(lab))
    assert page.scenes[-1]["words"] == lab.session.draft.scenes[-1].caption


def test_a_long_run_is_offered_a_range_and_can_be_cancelled(open_window, export, tmp_path):
    casino = hmmlab.load(example("casino"))
    hmmlab.save(
        hmmlab.Document(casino.model, [casino.sequences[0].observations * 3]), tmp_path / "long.hmm.json"
    )
    lab, offered = open_window(tmp_path / "long.hmm.json"), []
    path = export(
        lab, lambda form: offered.extend(each.value for each in form.fields.values() if each.isVisible())
    )
    assert len(offered[1]) == 300
    [task] = running = lab.window.workspace.tasks.running
    lab.wait_until(
        lambda: task not in running or (task.progress[0] and lab.window.status.progress.isVisible())
    )
    lab.click(lab.window.status.cancel_button)
    assert task.cancelled
    assert not path.exists()
