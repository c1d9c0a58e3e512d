import json
import threading

import numpy as np
import pytest
from answers import choosing, clicking
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

import hmmlab
from hmmlab.engine import files
from hmmlab.engine.stepping.training import Method

MODEL = "initial,sun,rain\n,0.8,0.2\ntransition,sun,rain\nsun,0.6,0.4\nrain,0.1,0.9\n"
MODEL += "emission,good,bad\nsun,0.8,0.2\nrain,0.3,0.7\n"


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


@pytest.fixture
def weather(lab, write, tmp_path):
    model = hmmlab.load(write("weather.csv", MODEL)).model
    hmmlab.save(hmmlab.Document(model, [["good", None]]), tmp_path / "weather.hmm.json")
    lab.open(tmp_path / "weather.hmm.json")
    return lab


def preview(lab, path):
    lab.open(path)
    lab.dialog().activateWindow()
    lab.settle()
    return lab.dialog()


def confirm(lab):
    lab.click(lab.dialog().open_button)
    lab.come_back()


def test_a_foreign_model_is_previewed_and_corrected(lab, write):
    before = lab.session.draft
    shown = preview(lab, write("m.csv", MODEL))
    assert lab.session.draft is before and shown.tables.tables["transition"].cells.cell(1, 2) == "0.9"
    lab.choose(shown.form.fields["initial_time"], "t = 0, before a first move")
    lab.click(shown.form.fields["state_names"])
    lab.press("Ctrl+A")
    lab.type("晴，雨")
    confirm(lab)
    assert (lab.model.states, lab.model.initial_time) == (("晴", "雨"), 0)
    assert not lab.window.isWindowModified() and lab.window.windowTitle().startswith("m.csv")


def test_save_never_overwrites_an_import(lab, write, answer, tmp_path, monkeypatch):
    path = write("m.json", text := '{"pi": [1, 0], "A": [[0.5, 0.5], [0, 1]], "B": [[1], [1]]}')
    preview(lab, path)
    confirm(lab)
    lab.fill(lab.editor.title, "Mine")
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))  # Replace? Yes.
    lab.press("Ctrl+S")
    assert "was imported" in lab.dialog().text()
    lab.accept_dialog()
    monkeypatch.undo()
    answer(lambda dialog: dialog.accept())
    lab.press("Ctrl+S")
    assert path.read_text() == text and hmmlab.load(tmp_path / "m.hmm.json").title == "Mine"


def test_the_transpose_is_offered(lab, write):
    shown = preview(lab, write("a.csv", "0.6,0.1\n0.4,0.9\n"))
    assert not shown.open_button.isEnabled()
    lab.click(shown.notice.buttons[0])
    assert shown.form.fields["transposed transition"].isChecked()
    confirm(lab)
    assert lab.model.transition.dense().tolist() == [[0.6, 0.4], [0.1, 0.9]]
    assert not lab.model.emission.columns


def test_a_lone_matrix_fills_one_table_by_its_labels(weather, write):
    shown = preview(weather, write("a.csv", ",rain,sun\nrain,0.7,0.3\nsun,1/2,1/2\n"))
    weather.choose(shown.form.fields["use"], "The open model's transitions")
    confirm(weather)
    assert weather.model.transition.dense().tolist() == [[0.5, 0.5], [0.3, 0.7]]
    weather.press("Ctrl+Z")
    assert not weather.session.is_modified


def test_a_matrix_that_is_too_small_fills_nothing(lab, write):
    shown = preview(lab, write("a.csv", "0.5,0.5\n0.1,0.9\n"))
    lab.choose(shown.form.fields["use"], "The open model's transitions")
    assert "does not fill" in shown.notice.text.text() and not shown.open_button.isEnabled()


def test_observations_go_to_the_open_model_as_one_edit(weather, write, answer):
    answer(choosing(write("o.csv", "day,am,pm,truth\nMon,good,bad,sun\nTue,bad,,rain\nWed,bad,good,rain\n")))
    weather.click(weather.editor.observations.open_button)
    weather.click(next(each for each in weather.dialog().notice.buttons if each.text() == "pm"))
    confirm(weather)
    sequence = weather.session.sequence
    assert (sequence.observations, sequence.states) == (("bad", None, "good"), ("sun", "rain", "rain"))
    weather.press("Ctrl+Z")
    assert weather.session.sequence.observations == ("good", None) and not weather.session.is_modified


def test_observations_can_be_added_as_another_sequence(weather, write):
    shown = preview(weather, write("o.txt", "bad bad good"))
    weather.choose(shown.form.fields["use"], "More sequences for this model")
    confirm(weather)
    assert list(map(len, weather.session.draft.sequences)) == [2, 3] and weather.session.sequence_index == 1


@pytest.mark.parametrize("first", ["snow", "no", "god"])
@pytest.mark.parametrize("name", ["o.csv", "o.txt"])
def test_an_unknown_first_observation_is_never_dropped_in_silence(weather, write, name, first):
    shown = preview(weather, write(name, f"{first}\ngood\nbad\ngood\n"))
    if first != "god":
        assert "may be a heading" in shown.notice.text.text() and not shown.open_button.isEnabled()
        weather.click(shown.notice.buttons[1])
        assert shown.plan.result.sequences[0].observations == (None, "good", "bad", "good")
    else:
        assert f'"{first}"' in shown.notice.text.text() and not shown.open_button.isEnabled()


def test_data_that_does_not_fit_starts_a_model_in_learn(weather, write):
    preview(weather, write("o.txt", "H H T H T T H H H T"))
    confirm(weather)
    assert (
        weather.workspace.view_state.tab == "learn"
        and weather.tab.learner.training.method is Method.FROM_DATA
    )
    assert (weather.model.size, weather.model.emission.symbols) == (2, ("H", "T"))
    assert weather.session.path is None and len(weather.session.sequence) == 10


def test_a_whole_model_is_pasted_when_no_field_has_the_focus(lab):
    QApplication.clipboard().setText(MODEL.replace(",", "\t"))
    lab.press("Ctrl+V")
    confirm(lab)
    assert lab.model.states == ("sun", "rain") and lab.window.files.recent == []


def test_a_file_may_be_dropped_anywhere(weather, write):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(write("o.txt", "bad bad bad")))])
    rest = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    for target in (weather.editor.observations.box, weather.editor.title, weather.tab.forward.view):
        place = target.mapTo(weather.window, target.rect().center())
        for event in (QDragEnterEvent(QPointF(place).toPoint(), *rest), QDropEvent(QPointF(place), *rest)):
            QApplication.sendEvent(weather.window.windowHandle(), event)
        weather.settle()
        assert weather.dialog().plan.result.sequences[0].observations == ("bad",) * 3
        weather.dialog().reject()
        weather.come_back()


@pytest.mark.parametrize(("item", "name"), [("Excel", "e.xlsx"), ("CSV", "e.csv"), ("NumPy", "e.npz")])
def test_an_exported_model_reads_back(weather, answer, tmp_path, item, name):
    def reply(dialog):
        dialog.selectNameFilter(next(each for each in dialog.nameFilters() if each.startswith(item)))
        choosing(tmp_path / "e")(dialog)

    answer(reply)
    weather.menu("File", "Export", "Model")
    assert hmmlab.load(tmp_path / name) == weather.session.draft.document
    assert weather.session.path.name == "weather.hmm.json"


def test_results_are_exported_beside_the_model(weather, answer, tmp_path):
    answer(lambda dialog: dialog.accept())
    weather.menu("File", "Export", "Results")
    assert "good" in (tmp_path / "weather results.csv").read_text(encoding="utf-8")


def test_copy_as_asks_before_it_leaves_the_sequences_out(weather, answer):
    QApplication.clipboard().setText("before")
    answer(clicking("Cancel"))
    weather.menu("Edit", "Copy As", "hmmlearn")
    assert QApplication.clipboard().text() == "before"
    answer(clicking("Leave the Sequences Out"))
    weather.menu("Edit", "Copy As", "MATLAB")
    assert (
        "TRANS = [" in QApplication.clipboard().text() and "hmmdecode" not in QApplication.clipboard().text()
    )


def test_copy_as_refuses_what_the_target_cannot_hold(lab, tmp_path):
    np.savez(tmp_path / "p.npz", pi=[1], A=[[1]], rates=[3])
    preview(lab, tmp_path / "p.npz")
    confirm(lab)
    lab.menu("Edit", "Copy As", "MATLAB")
    assert "MATLAB cannot hold" in lab.dialog().text()


def test_a_file_changed_on_disk_is_noticed(weather, answer):
    path = weather.session.path
    weather.fill(weather.editor.title, "Mine")
    weather.press("Ctrl+S")
    path.write_text(path.read_text().replace("Mine", "Theirs"))
    weather.fill(weather.editor.title, "Mine again")
    answer(clicking("Cancel"))
    weather.press("Ctrl+S")
    weather.come_back()
    assert hmmlab.load(path).title == "Theirs" and weather.session.is_modified
    answer(clicking("Overwrite"))
    weather.press("Ctrl+S")
    assert hmmlab.load(path).title == "Mine again" and not weather.session.is_modified


def test_an_edit_during_a_long_save_stays_unsaved(weather, monkeypatch):
    may_end, save = threading.Event(), files.save_model_file
    monkeypatch.setattr(files, "save_model_file", lambda *arguments: may_end.wait(20) and save(*arguments))
    weather.fill(weather.editor.title, "Saved")
    weather.menu("File", "Save", settle=False)
    weather.editor.timing.buttons[0].click()
    weather.workspace.tasks.cancel_all()
    may_end.set()
    weather.settle()
    saved = hmmlab.load(weather.session.path)
    assert (saved.title, saved.model.initial_time) == ("Saved", 1) and weather.session.is_modified
    weather.press("Ctrl+S")
    assert hmmlab.load(weather.session.path).model.initial_time == 0


def test_a_model_file_under_any_name_is_saved_as_one(weather, tmp_path):
    weather.open(path := weather.session.path.rename(tmp_path / "model.txt"))
    weather.fill(weather.editor.title, "Mine")
    weather.press("Ctrl+S")
    assert '"title": "Mine"' in path.read_text()


def test_quitting_waits_for_the_save(weather, answer):
    weather.fill(weather.editor.title, "Mine")
    answer(clicking("Save"))
    assert weather.window.close() and hmmlab.load(weather.session.path).title == "Mine"


@pytest.mark.parametrize(
    ("text", "use"),
    [("date,price,volume\n2026-01-02,1.5,7\n2026-01-03,1.7,9\n", "learn"), ("good bda good", "replace")],
)
def test_data_about_something_else_starts_a_new_model_and_a_misspelling_does_not(weather, write, text, use):
    plan = preview(weather, write("data.csv", text)).plan
    assert (plan.use, plan.problem is None) == (use, use == "learn")


def test_prices_are_fitted_at_once_and_again_as_log_returns_on_whichever_tab(weather, write):
    random = np.random.default_rng(0)
    prices = (100 * np.exp(np.cumsum(random.normal(0, np.repeat([0.005, 0.04], 150))))).round(2)
    preview(weather, write("p.csv", "\n".join(["price", *map(str, prices)])))
    confirm(weather)
    assert weather.model == weather.tab.learner.history.iterations[-1].model.unchecked()
    weather.menu("Edit", "Model", "Emissions", "Learn from the Log", "price", settle=False)
    weather.wait_until(lambda: weather.model.emission.transforms == ("log-return",))
    weather.show_tab("Series")
    first, *returns = weather.session.sequence.observations
    assert first is None and returns == pytest.approx(np.diff(np.log(prices)))
    assert sorted(weather.model.emission.sds[:, 0]) == pytest.approx([0.005, 0.04], rel=0.15)


def drop(lab, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    rest = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    place = lab.window.rect().center()
    for event in (QDragEnterEvent(place, *rest), QDropEvent(QPointF(place), *rest)):
        QApplication.sendEvent(lab.window.windowHandle(), event)
    lab.settle()
    lab.dialog().activateWindow()
    lab.settle()
    return lab.dialog()


def listed(shown):
    """The rows of the preview's copy of the file, without their empty cells."""
    table = shown.listing
    rows = ([table.item(row, at) for at in range(table.columnCount())] for row in range(table.rowCount()))
    return [[item.text() for item in row if item and item.text()] for row in rows]


def test_the_preview_shows_what_became_of_each_line_and_column(weather, write):
    shown = preview(weather, write("o.csv", "Log\nday,seen,by\n1,good,Al\n2,bad,Bo\n3,bad,Cy\nSource: me"))
    assert listed(shown) == [
        ["labels", "observations", "skipped"],
        ["1", "skipped: text", "Log"],
        ["2", "heading", "day", "seen", "by"],
        ["3", "observations", "1", "good", "Al"],
        ["4", "2", "bad", "Bo"],
        ["5", "3", "bad", "Cy"],
        ["6", "skipped: footnote", "Source: me"],
    ]


def test_files_that_are_dropped_together_make_one_model(lab, write):
    texts = {"x.csv": "0.8,0.2\n0.3,0.7", "y.csv": "0.6,0.4\n0.1,0.9", "pi.csv": "0.8,0.2", "o.txt": "0 1 1"}
    shown = drop(lab, *(write(name, text) for name, text in texts.items()))
    assert "could both be the transition" in shown.notice.text.text()
    lab.click(shown.notice.buttons[1])
    assert shown.form.fields["assigned x.csv"].currentText() == "emission"
    confirm(lab)
    assert lab.model.transition.dense().tolist() == [[0.6, 0.4], [0.1, 0.9]]
    assert lab.session.sequence.observations == ("0", "1", "1")


def test_files_are_chosen_together_or_added_later(lab, write, answer, tmp_path):
    write("A.csv", "0.6,0.4\n0.1,0.9"), write("B.csv", "0.8,0.2\n0.3,0.7")

    def choose_both(dialog):
        dialog.setDirectory(str(tmp_path))
        choosing('"A.csv" "B.csv"')(dialog)

    answer(choose_both)
    lab.menu("File", "Open")
    assert "no initial table" in lab.dialog().notice.text.text()
    answer(choosing(write("start.csv", "0.8,0.2")))
    lab.click(lab.dialog().form.fields["with_files"])
    confirm(lab)
    assert lab.model.initial.dense().tolist() == [[0.8, 0.2]] and lab.model.emission.symbols == ("0", "1")


def test_a_lone_emission_table_goes_to_the_open_models_emissions(weather, write):
    preview(weather, write("emission_matrix.csv", "0.5,0.5\n0.25,0.75"))
    confirm(weather)
    assert weather.model.emission.table.dense().tolist() == [[0.5, 0.5], [0.25, 0.75]]


def test_lines_are_split_and_unseen_words_are_missing_on_request(weather, write):
    shown = preview(weather, write("o.txt", "good hail bad\nbad bad"))
    weather.click(shown.form.fields["unknown"])
    assert "one sequence or several" in shown.notice.text.text()
    weather.choose(shown.form.fields["split"], "One for each line")
    confirm(weather)
    assert [each.observations for each in weather.session.draft.sequences] == [
        ("good", None, "bad"),
        ("bad", "bad"),
    ]


def test_an_encoding_is_chosen(lab, tmp_path):
    (path := tmp_path / "m.csv").write_bytes(MODEL.replace("sun", "晴れ").encode("shift_jis"))
    shown = preview(lab, path)
    assert "not Unicode" in shown.notes.text()
    lab.choose(shown.form.fields["encoding"], "Japanese (Shift-JIS)")
    confirm(lab)
    assert lab.model.states == ("晴れ", "rain")


def test_tagged_text_goes_straight_to_counting(lab, write):
    preview(lab, write("corpus.txt", "猫/n 吃/v 鱼/n\n狗/n 叫/v\n"))
    confirm(lab)
    assert lab.tab.learner.training.method is Method.COUNTING
    assert lab.model.transition.dense().tolist() == [[0, 1], [1, 0]]


def test_data_goes_to_an_open_model_with_actions_and_sensors(lab, write):
    sensors = [
        {
            "name": "camera",
            "family": "categorical",
            "symbols": ["gap", "wood"],
            "probabilities": [[0.8, 0.2]],
        },
        {"name": "range", "family": "gaussian", "means": [2.5], "sds": [0.5]},
    ]
    model = {"hmmlab": 1, "states": ["s"], "initial": [1], "initial_time": 0}
    model |= {
        "transition": {"wait": [[1]], "push": [[1]]},
        "emission": {"family": "sensors", "sensors": sensors},
    }
    lab.open(write("door.hmm.json", json.dumps(model)))
    preview(lab, write("d.csv", "action,camera,range\npush,gap,2.2\nwait,wood,2.7"))
    confirm(lab)
    sequence = lab.session.sequence
    assert (sequence.actions, sequence.observations) == (("push", "wait"), (("gap", 2.2), ("wood", 2.7)))


def test_the_column_that_is_chosen_is_shown_whole(lab, write):
    rows = (",".join(f"{100 + row * (at + 1.1) / 7:.9f}" for at in range(8)) for row in range(30))
    shown = preview(lab, write("p.csv", "\n".join(["a,b,c,d,e,f,close,h", *rows])))
    lab.click(next(each for each in shown.notice.buttons if each.text() == "close"))
    [heading] = shown.listing.findItems("close", Qt.MatchFlag.MatchExactly)
    assert shown.listing.viewport().rect().contains(shown.listing.visualItemRect(heading))
    table = shown.tables.tables["sequences"]
    last = table.cells.columnCount() - 1
    assert table.columnWidth(last) >= table.sizeHintForColumn(last)
