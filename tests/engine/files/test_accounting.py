"""Every part of a file is used, listed as skipped, or asked about, however the file is spelt."""

import io
import json
import random
import re

import numpy as np
import openpyxl
import pytest
from documents import PI, WEATHER, A, B
from scipy.io import savemat

from hmmlab import Corrections, Document, Model, Refusal, from_hmmlearn, load, save
from hmmlab.engine.files import examine

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RESPELLINGS = 60
FROM_0 = Model.categorical(PI, A, B)
LEVEL = Model.gaussian(PI, A, [0, 1], [1, 1])
INITIAL, TRANSITION = "initial,sun,rain\n,0.8,0.2\n", "transition,sun,rain\nsun,0.6,0.4\nrain,0.1,0.9\n"
EMISSION = "emission,good,bad\nsun,0.8,0.2\nrain,0.3,0.7\n"
STACKED = INITIAL + TRANSITION + EMISSION
BARE = {"a": "0.6,0.4\n0.1,0.9", "b": "0.8,0.2\n0.3,0.7", "pi": "0.8,0.2"}

# A name, the text, and the model that it is read for.
VALID = [
    ("m.py", f"pi = {PI}\nA = {A}\nB = {B}\nO = [1, 1, 0]", None),
    ("m.txt", f"V = (x, y)\nπ = (0.8, 0.2)\nA = {A}\nB = {B}\nO = (y, y, x)", None),
    ("m.m", "A = [0.6 0.4; 0.1 0.9];\nB = [0.5 0.3 0.2; 0.1 0.2 0.7];\npi = [0.8 0.2];\nO = [1 1 2];", None),
    ("m.csv", STACKED + "observations,bad,bad,good", None),
    ("m.hmm", "M= 2\nN= 2\nA:\n0.6 0.4\n0.1 0.9\nB:\n0.8 0.2\n0.3 0.7\npi:\n0.8 0.2", None),
    ("d.txt", "good bad bad good", WEATHER),
    ("d.txt", "good\nbad\nbad\ngood", WEATHER),
    ("d.txt", "good/sun bad/rain\nbad/rain bad/sun good/sun", WEATHER),
    ("d.txt", "good sun\nbad rain\n\nbad rain\nbad sun\ngood sun", WEATHER),
    ("d.csv", "1\n1\n0\n1", FROM_0),
    ("d.csv", "day,seen\n1,good\n2,bad\n3,\n4,bad", WEATHER),
    ("d.csv", "date,level\n2024-01-03,1.5\n2024-01-02,-2\n2024-01-01,10", LEVEL),
    ("d.txt", "1.5\n-2\n10\n0.25", LEVEL),
]


def respelt(text, name, chance):
    """The text as someone else might have typed it, with the same meaning."""
    is_script, comment = "O" in text, "%" if name.endswith(".m") else "#"

    def some(pattern, *spellings):
        return re.sub(pattern, lambda found: found.expand(chance.choice([r"\g<0>", *spellings])), text)

    def with_line(*lines, on_top=False):
        rows = text.split("\n")
        rows.insert(0 if on_top else chance.randint(0, len(rows)), chance.choice(lines))
        return "\n".join(rows)

    ways = [
        lambda: some(" ", "  ", "\t", "\xa0", "\u3000"),
        lambda: some(",", ", ", " ,", "，"),
        lambda: some("(?m)$", " ", "\t"),
        lambda: some(r"(?<=\d)\.\d+", r"\g<0>0"),
        lambda: text.translate(
            {code: code + 0xFEE0 for code in map(ord, chance.choice(["0123456789", "=", "()", "[]", ":"]))}
        ),
        lambda: some("-(?=2$)", "−"),
        lambda: with_line(f"{comment} checked twice", f"{comment} A = [1, 0]", f"{comment} 备注 1 2"),
        lambda: text if "sun" in text else with_line(""),  # A blank line would end a sentence.
        lambda: with_line("Exercise 3", "Field log, March", "数据", on_top=True),
    ]
    if is_script:
        extras = ("n = 2", "names = ['x', 'q']", "C = [[0.5, 0.5], [0.2, 0.8]]", "x = [1, 0, 0]", "print(A)")
        ways += [lambda: with_line(*extras), lambda: some(" = ", "=", "\t= ", " ＝ ", ": list = ")] * 2
    elif "," not in text and name != "m.hmm":
        ways.append(lambda: with_line("value", "obs", "Forecast", on_top=True))
    return chance.choice(ways)()


def numbers(document):
    model = document.model
    tables = [table.dense().tolist() for table in (model.initial, model.transition, model.emission.table)]
    return (
        tables,
        model.initial_time,
        [(repr(each.encoded(model.emission)), each.states) for each in document.sequences],
    )


@pytest.mark.parametrize(("name", "text", "model"), VALID, ids=range(len(VALID)))
def test_a_respelt_file_gives_the_same_answer_or_none(file, name, text, model):
    expected, answered = numbers(examine(file(name, text), model=model).document), 0
    for seed in range(RESPELLINGS):
        chance, changed = random.Random(seed), text
        for _ in range(chance.randint(1, 3)):
            changed = respelt(changed, name, chance)
        reading = examine(file(name, changed.replace("\n", chance.choice(["\n", "\r\n"]))), model=model)
        if reading.document:
            assert numbers(reading.document) == expected, changed
            lines = (line for listing in reading.listings for line in listing.excerpt(99))
            assert all(line.use for line in lines if any(map(str.strip, line.cells))), changed
            answered += 1
    assert answered > RESPELLINGS / 2


def test_each_line_of_a_sheet_has_its_use(file):
    text = f"Week 3\n# draft\n{INITIAL}\n{TRANSITION}Total,0.7,1.3\n{EMISSION}"
    [listing] = examine(file("m.csv", text)).listings
    uses = [line.use and (str(line.use.role), line.use.is_skipped) for line in listing.excerpt(99)]
    assert uses == [
        *[("text", True), ("comment", True)],
        *[("initial", False)] * 2,
        None,
        *[("transition", False)] * 3,
        ("totals", True),
        *[("emission", False)] * 3,
    ]


def test_titles_columns_and_footnotes_are_listed(file):
    text = "Field log\nday,seen,by\n1,good,Ann\n2,bad,Bo\n3,bad,Cy\nSource: me"
    assert sorted(map(str, examine(file("d.csv", text), model=WEATHER).notes)) == [
        "Skipped (columns): by.",
        'Skipped (footnote): "Source: me" on line 6.',
        'Skipped (text): "Field log" on line 1.',
    ]


def test_a_sheet_of_numbers_is_not_left_behind_unasked(tmp_path):
    book = openpyxl.Workbook()
    for title, text in {"model": STACKED, "Read me": "By the course staff", "Sheet3": "0,1,1,0"}.items():
        page = book.create_sheet(title)
        for line in text.splitlines():
            page.append(line.split(","))
    book.save(path := tmp_path / "m.xlsx")
    question = examine(path).question
    assert 'Sheet3: line 1: "0 1 1 0"' in str(question.text)
    reading = examine(path, question.options[0].corrections)
    assert reading.document.model == WEATHER and len(reading.notes) == 2


def test_python_is_told_the_corrections_to_choose_from(file):
    with pytest.raises(
        Refusal, match="Pass Corrections with: start='uniform'; initial_time=0, start='first'"
    ):
        load(file("m.csv", TRANSITION + EMISSION))


def npy(values):
    np.save(data := io.BytesIO(), values)
    return data.getvalue()


@pytest.mark.parametrize(
    "files",
    [
        {"transition_matrix.csv": BARE["a"], "emission_matrix.csv": BARE["b"], "initial.csv": BARE["pi"]},
        {"B.txt": BARE["b"].replace(",", " "), "pi.txt": "0.8\n0.2", "A.txt": BARE["a"].replace(",", " ")},
        {
            "transitionMatrix.txt": str(A),
            "emissionMatrix.json": str(B),
            "initialStateDistribution.txt": "0.8 0.2",
        },
        {"hw3_A.npy": npy(A), "hw3_B.npy": npy(B), "hw3_pi.npy": npy(PI)},
        {"trans.csv": BARE["a"], "one.csv": BARE["b"], "two.csv": BARE["pi"]},
        {"m.py": f"A = {A}\nB = {B}", "prior.csv": BARE["pi"]},
        {"转移矩阵.csv": BARE["a"], "发射矩阵.csv": BARE["b"], "初始概率.csv": BARE["pi"]},
    ],
    ids=range(7),
)
def test_a_file_for_each_table_in_any_order(file, files):
    paths = [file(name, content) for name, content in files.items()]
    for first, *others in (paths, paths[::-1]):
        assert load(first, Corrections(with_files=others)).model == FROM_0


def test_files_of_names_and_observations_go_with_the_tables(file):
    files = {f"{name}.csv": text for name, text in BARE.items()}
    files |= {
        "states.txt": "sun\nrain",
        "symbols.txt": "good bad",
        "emissions.txt": "bad good bad",
        "more.txt": "good",
    }
    first, *others = (file(name, text) for name, text in files.items())
    assert load(first, Corrections(with_files=others)) == Document(
        WEATHER, [["bad", "good", "bad"], ["good"]]
    )


def test_observations_go_with_a_model_file(file, tmp_path):
    save(WEATHER, model := tmp_path / "m.hmm.json")
    reading = examine(file("d.txt", "bad good"), Corrections(with_files=[model]))
    assert reading.document == Document(WEATHER, [["bad", "good"]]) and not reading.is_own


def test_two_square_tables_with_no_names_are_asked_about(file):
    first, *others = file("x1.csv", BARE["b"]), file("x2.csv", BARE["a"]), file("x3.csv", BARE["pi"])
    _, second = examine(first, Corrections(with_files=others)).question.options
    assert load(first, second.corrections).model == FROM_0


@pytest.mark.parametrize("name", ["emission_matrix.csv", "B.txt", "obs_probs.csv"])
def test_a_lone_emission_table_is_no_chain(file, name):
    with pytest.raises(Refusal, match="no transition table, only: emission"):
        load(path := file(name, BARE["b"]))
    assert load(path, Corrections(assigned={name: "transition"})).model.transition.dense().tolist() == B


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.csv", INITIAL + "transition,sun,rain,end\nsun,0.5,0.3,0.2\nrain,0.1,0.8,0.1\n" + EMISSION),
        ("m.csv", INITIAL + "A,sun,rain,stop,Σ\nrain,0.1,0.8,0.1,1\nsun,0.5,0.3,0.2,1\n" + EMISSION),
        ("m.csv", ",sun,rain,<E>\n<S>,0.8,0.2,0\nsun,0.5,0.3,0.2\nrain,0.1,0.8,0.1\n" + EMISSION),
        ("m.csv", ",sun,rain,</s>\n<s>,0.8,0.2,0\nsun,0.5,0.3,0.2\nrain,0.1,0.8,0.1\n" + EMISSION),
        ("m.csv", INITIAL + "transition,终止,sun,rain\nsun,0.2,0.5,0.3\nrain,0.1,0.1,0.8\n" + EMISSION),
        (
            "m.json",
            json.dumps(
                {
                    "pi": PI,
                    "B": B,
                    "A": {
                        "sun": {"sun": 0.5, "rain": 0.3, "End": 0.2},
                        "rain": {"sun": 0.1, "rain": 0.8, "End": 0.1},
                    },
                }
            ),
        ),
    ],
    ids=range(6),
)
def test_a_stop_column_beside_the_transitions(file, name, text):
    model = load(file(name, text)).model
    assert (model.states, model.initial.dense().tolist()) == (("sun", "rain"), [PI])
    assert (model.transition.dense().tolist(), model.end.dense().tolist()) == (
        [[0.5, 0.3], [0.1, 0.8]],
        [[0.2], [0.1]],
    )


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("shift_jis", ("晴れ", "雨")),
        ("big5", ("晴天", "陰天")),
        ("cp1251", ("солнце", "дождь")),
        ("cp1252", ("Höhe", "Tal")),
    ],
)
def test_an_encoding_that_is_not_unicode_is_named_and_can_be_chosen(file, encoding, names):
    path = file("m.csv", STACKED.replace("sun", names[0]).replace("rain", names[1]), encoding)
    assert "is not Unicode, and was read as" in str(examine(path).notes)
    reading = examine(path, Corrections(encoding=encoding))
    assert (reading.document.model.states, reading.notes) == (names, [])
    assert 'not text in the encoding "rot13"' in str(examine(path, Corrections(encoding="rot13")).problem)


def test_umdhmm_with_commas(file):
    text = "M= 2\nN= 2\nA:\n0.6, 0.4,\n0.1, 0.9\nB:\n0.8,0.2\n0.3,0.7\npi:\n0,8 0,2\nT= 3\n2,2,1\n"
    assert numbers(load(file("m.hmm", text))) == numbers(Document(FROM_0, [[1, 1, 0]]))


def test_a_mat_file_with_a_string_object(file):
    def element(kind, data):
        return np.array([kind, len(data)], "<u4").tobytes() + data.ljust(-(-len(data) // 8) * 8, b"\0")

    def matrix(kind, *parts):
        return element(14, element(6, np.array([kind, 0], "<u4").tobytes()) + b"".join(parts))

    handle = matrix(13, element(5, np.array([6, 1], "<i4").tobytes()), element(1, b""), element(6, bytes(24)))
    string = matrix(17, *(element(1, text) for text in (b"label", b"MCOS", b"string")), handle)
    savemat(data := io.BytesIO(), {"TRANS": A, "EMIS": B})
    reading = examine(file("m.mat", data.getvalue() + string))
    assert reading.document.model.transition.dense().tolist() == A and "Skipped" in str(reading.notes)


def test_hmmlearns_tied_gaussian_with_one_feature():
    estimator = pytest.importorskip("hmmlearn.hmm").GaussianHMM(2, covariance_type="tied")
    estimator.startprob_, estimator.transmat_, estimator.means_ = (
        np.array(PI),
        np.array(A),
        np.array([[0.0], [5.0]]),
    )
    estimator.covars_ = np.array([[4.0]])
    assert from_hmmlearn(estimator).emission.sds.tolist() == [[2], [2]]
