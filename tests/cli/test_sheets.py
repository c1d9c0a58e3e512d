"""A set of sheets, from the lecturer's command to the table of marks."""

import csv
import re
from dataclasses import replace

import pytest
from driver import example
from PySide6.QtGui import QPainter

import hmmlab
from hmmlab import Document, Model, resources
from hmmlab.cli import run_command
from hmmlab.engine.base import progress
from hmmlab.engine.base.number_style import NumberStyle
from hmmlab.engine.checking.exercise import Exercise, Subject
from hmmlab.engine.editing.draft import Draft
from hmmlab.engine.explain.notation import RABINER
from hmmlab.engine.model import Table
from hmmlab.engine.model.answers import filled_in
from hmmlab.engine.stepping.run import Run
from hmmlab.gui.exporting import printing
from hmmlab.gui.language import Locale

BOXES = example("boxes")


@pytest.fixture
def sheets(tmp_path, qapp):
    def run(source=BOXES, *options, count=3, status=0):
        words = ["sheets", source, "-o", tmp_path / "set", "--count", count, "--language", "en", *options]
        assert run_command(list(map(str, words))) == status
        return tmp_path / "set"

    yield run
    Locale.switch_to("en")


@pytest.fixture
def drawn(monkeypatch):
    """Each text that is printed, with its box on the page, and the page's own box."""
    texts = []

    class Recording(QPainter):
        def drawText(self, box, flags, text):
            needed = self.transform().mapRect(self.boundingRect(box, flags, text))
            texts.append((text, needed, self.viewport().toRectF()))
            super().drawText(box, flags, text)

    monkeypatch.setattr(printing, "QPainter", Recording)
    return texts


def pages(path):
    return len(re.findall(rb"/Type /Page\b", path.read_bytes()))


def worked(document, **texts):
    """The document with its forward table filled in rightly, by its own model."""
    key = Exercise(Run(document), Subject.FORWARD, RABINER).key(NumberStyle(digits=4))
    key |= {(int(cell[1]), int(cell[2])): text for cell, text in texts.items()}
    return replace(document, answers=filled_in((), 0, "forward", key))


def marks(folder, *options):
    words = ["mark", folder, folder.parent / "in", "-o", folder.parent / "in" / "marks.csv", *options]
    assert run_command(list(map(str, words))) == 0
    data = words[4].read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(data.decode("utf-8-sig").splitlines()))


def test_each_sheet_has_a_page_a_key_and_a_file_that_gives_nothing_away(sheets, drawn):
    lesson = next((resources.FOLDER / "lessons").glob("*viterbi*"))
    folder, title = sheets(lesson, "--exercise", "viterbi", "--length", "4"), hmmlab.load(lesson).title
    given = [hmmlab.load(path) for path in sorted(folder.glob("hand-out/*.hmm.json"))]
    code = given[0].title[-4:]
    assert [each.title for each in given] == [f"{title} #0{number}-{code}" for number in (1, 2, 3)]
    assert pages(folder / "sheets.pdf") == 3 and pages(folder / "hand-out" / "sheet-02.pdf") == 1
    for each in given:
        assert not (each.scenes or each.answers or each.sequences[0].states) and "Check tab" in each.notes
        assert (each.view.tab, each.view.page, len(each.sequences[0])) == ("check", 3, 4)
    texts = [text for text, *_ in drawn]
    first = texts[: texts.index(given[1].title)]
    assert any(text.startswith("Name: ___") for text in first) and any("Fill in" in text for text in first)
    best = hmmlab.viterbi(given[2].model, given[2].sequences[0])
    assert texts[-2] == given[2].model.states[best.path[-1]] and f"{given[2].title}: key" in texts


@pytest.mark.parametrize("subject", Subject)
def test_a_key_handed_in_gets_full_marks(sheets, subject, tmp_path):
    folder = sheets(example("door"), "--exercise", subject.value, count=1)
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "x.json").write_bytes((folder / "key" / "key-01.hmm.json").read_bytes())
    [row] = marks(folder)
    assert (row["status"], row["notes"], row["right"]) == ("marked", "", row["cells"])


def test_long_and_awkward_names_stay_text_and_on_the_page(sheets, drawn, tmp_path):
    names = ["<b>雨&amp;</b>", "x" * 90, "a long name " * 6, *"defghi"]
    model = Model.categorical([1 / 9] * 9, [[1 / 9] * 9] * 9, [[0.4, 0.6]] * 9, states=map(str.strip, names))
    hmmlab.save(Document(model, [[0, 1]], title="<h1>{0}"), tmp_path / "m.hmm.json")
    sheets(tmp_path / "m.hmm.json", "--exercise", "baum-welch", "--language", "zh_CN", count=1)
    texts = [text for text, *_ in drawn]
    title = next(text for text in texts if re.fullmatch(r"<h1>\{0\} #01-\w{4}", text))
    assert {names[0], names[1], f"{title}：答案", f"{title}，第 2 页"} <= set(texts)
    assert [text for text, box, page in drawn if text and not page.adjusted(-2, -2, 2, 2).contains(box)] == []


def test_a_folder_that_holds_anything_is_left_alone(sheets, tmp_path, capsys):
    (tmp_path / "set").mkdir()
    before = (sheets(count=1) / "key.pdf").read_bytes()
    sheets(example("door"), status=2)
    assert "not an empty folder" in capsys.readouterr().err
    assert (tmp_path / "set" / "key.pdf").read_bytes() == before and len(list(tmp_path.glob("set/*"))) == 4


def test_a_cancelled_set_leaves_nothing(sheets, tmp_path):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with progress.watched_by(interrupt):
        sheets(status=130)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("--count", "0"), "at least one"), (("--count", "9999"), "500"), (("--length", "10000000"), "30")],
)
def test_a_set_past_a_limit_is_refused(sheets, options, cause, capsys, tmp_path):
    sheets(BOXES, *options, status=2)
    assert cause in capsys.readouterr().err and list(tmp_path.iterdir()) == []


def test_a_class_is_marked_against_the_lecturers_models(sheets, tmp_path):
    folder, handed_in = sheets(count=6), tmp_path / "in"
    given = [hmmlab.load(path) for path in sorted(folder.glob("hand-out/*.hmm.json"))]
    easy = given[2].model.with_tables({"transition": Table.of([[1, 0, 0]] * 3)})
    turned = Draft.of(worked(given[4])).with_states_followed({0: 2, 1: 0, 2: 1}).answers
    model = given[4].model.reordered([1, 2, 0], ("2", "3", "1")).checked()
    files = {
        "张伟/作业.hmm.json": replace(worked(given[0]), title=""),
        "=1+1.hmm.json": worked(given[1], t10=f"＝{10 * float(worked(given[1]).answers[0].text):.4f}"),
        "twin.hmm.json": given[1],
        "cheat.hmm.json": worked(replace(given[2], model=easy)),
        "turned.hmm.json": replace(given[4], model=model, answers=turned),
        "other.hmm.json": hmmlab.load(BOXES),
    }
    (handed_in / "张伟").mkdir(parents=True)
    for name, document in files.items():
        hmmlab.save(document, handed_in / name)
    for name in ("Li sheet-04.hmm.json", "photo.jpg", ".DS_Store"):
        (handed_in / name).write_bytes(b'{"hmmlab": \xff')

    marks(folder)
    rows = marks(folder)  # The first table is neither marked nor in the way.
    assert [(row["sheet"], row["file"], row["status"], row["right"]) for row in rows] == [
        ("1", "张伟/作业.hmm.json", "marked", "10"),
        ("2", "'=1+1.hmm.json", "handed in more than once", "9"),
        ("2", "twin.hmm.json", "handed in more than once", "0"),
        ("3", "cheat.hmm.json", "marked", "3"),
        ("4", "Li sheet-04.hmm.json", "cannot be read", ""),
        ("5", "turned.hmm.json", "marked", "10"),
        ("6", "", "not handed in", ""),
        ("", "other.hmm.json", "not a sheet of this set", ""),
        ("", "photo.jpg", "cannot be read", ""),
    ]
    assert (rows[1]["first slip at"], rows[1]["first slip"]) == (
        "t = 1, state 1",
        "the decimal point is one place out",
    )
    assert rows[1]["written"].startswith("'＝") and rows[2]["blank"] == "10"
    assert "is not the sheet's" in rows[3]["notes"] and not rows[0]["notes"]
    chinese = marks(folder, "--language", "zh_CN")
    assert chinese[6]["提交情况"] == "未提交" and not re.search("slip|error", str(chinese))


@pytest.mark.parametrize(("seed", "length", "is_retitled"), [(7, 1, False), (7, 9, True), (0, 2, True)])
def test_the_files_of_another_set_are_not_marked(sheets, tmp_path, seed, length, is_retitled):
    """With one tick, half of the other set's sheets have the same observations."""
    folder, other = sheets(BOXES, "--length", "1", count=8), tmp_path / "other"
    words = ["sheets", BOXES, "--count", 8, "--seed", seed, "--length", length, "-o", other]
    assert run_command(list(map(str, words))) == 0
    (tmp_path / "in").mkdir()
    for path in other.glob("hand-out/*.hmm.json"):
        document = worked(hmmlab.load(path))
        hmmlab.save(replace(document, title="mine") if is_retitled else document, tmp_path / "in" / path.name)
    rows = marks(folder)
    assert [row["status"] for row in rows] == ["not handed in"] * 8 + ["not a sheet of this set"] * 8
    assert all("right set" in row["notes"] and not row["right"] for row in rows[8:])


def test_marking_names_a_wrong_folder_and_spares_another_table(sheets, tmp_path, capsys):
    folder, grades = sheets(count=1), tmp_path / "grades.csv"
    grades.write_text("name,grade\n")
    for words, cause in (
        ([tmp_path, folder, "-o", tmp_path / "m.csv"], "not a set of sheets"),
        ([folder, tmp_path / "none", "-o", tmp_path / "m.csv"], "cannot be read"),
        ([folder, folder, "-o", grades], "grades.csv"),
    ):
        assert run_command(["mark", *map(str, words)]) == 2 and cause in capsys.readouterr().err
    assert grades.read_text() == "name,grade\n"


@pytest.mark.parametrize(("subject", "asked"), [("baum-welch", "the new B"), ("particles", "Resample")])
def test_one_sheet_may_take_some_ticks_of_a_long_run(subject, asked, tmp_path):
    words = ["export", str(example("casino")), "--exercise", subject, "--ticks", "11-13"]
    assert run_command([*words, "-o", str(tmp_path / "s.md")]) == 0
    text = (tmp_path / "s.md").read_text(encoding="utf-8")
    seen = hmmlab.load(example("casino")).sequences[0].observations[10]
    assert asked in text and f"| seen | {seen} |" in text


def test_the_sets_own_files_are_not_taken_for_a_students(sheets, tmp_path):
    folder = sheets().rename(tmp_path / "in")
    path = folder / "hand-out" / "sheet-02.hmm.json"
    hmmlab.save(worked(hmmlab.load(path)), path)
    hmmlab.save(hmmlab.load(folder / "hand-out" / "sheet-03.hmm.json"), folder / "hand-out" / "Li.hmm.json")
    assert [(row["file"], row["status"], row["right"]) for row in marks(folder)] == [
        ("", "not handed in", ""),
        ("hand-out/sheet-02.hmm.json", "marked", "10"),
        ("hand-out/Li.hmm.json", "marked", "0"),
    ]
