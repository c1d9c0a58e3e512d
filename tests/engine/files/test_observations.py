import datetime

import numpy as np
import openpyxl
import pytest
from documents import PI, WEATHER, A, B, documents
from hypothesis import given

from hmmlab import Corrections, Model, Refusal, Sequence, load_observations
from hmmlab.engine.files import examine
from hmmlab.engine.files.observation_text import read_observations
from hmmlab.engine.files.pasted_observations import as_typed
from hmmlab.engine.model.sequence import write_observations

pytestmark = pytest.mark.filterwarnings("ignore:.*Skipped")

SEEN = ("good", "bad", None, "bad")
DNA = Model.categorical([1], [[1]], [[0.25] * 4], symbols="ACGT")
DIE = Model.categorical([1], [[1]], [["1/6"] * 6], symbols=range(1, 7))
UMBRELLA = Model.categorical(PI, A, B, symbols=["umbrella", "no umbrella"])
LEVEL = Model.gaussian(PI, A, [0, 1], [1, 1000])  # Wide enough for all the data here.
PLANE = Model.gaussian(PI, A, B, B, features=["east", "north"])
COUNTS = Model.poisson(PI, A, [7, 1200])


@given(documents())
def test_typed_observations_read_back(document):
    for sequence in document.sequences:
        assert read_observations(write_observations(sequence), document.model.emission) == tuple(sequence)


@pytest.mark.parametrize(
    ("model", "text", "observations"),
    [
        (WEATHER, "good bda", ("good", "bda")),
        (WEATHER, "obs = np.array(['good', None])", ("good", None)),
        (DNA, "ac?T", ("A", "C", None, "T")),
        (UMBRELLA, "no umbrella umbrella", ("no umbrella", "umbrella")),
        (LEVEL, "1.5, -2 ? oops", (1.5, -2, None, "oops")),
        (LEVEL, "1,5 2,25", (1.5, 2.25)),
        (LEVEL, "1,234 5", ("1,234", 5)),
        (COUNTS, "1,234 5", (1234, 5)),
        (LEVEL, "1,5,2", (1, 5, 2)),
        (PLANE, "1 2; 3 ?\n?", ((1, 2), (3, None), None)),
        (PLANE, "[[1, 2], [3, 4]]", ((1, 2), (3, 4))),
    ],
)
def test_typing(model, text, observations):
    assert read_observations(text, model.emission) == observations


@pytest.mark.parametrize(
    ("model", "text", "observations"),
    [
        (LEVEL, "1,5\n2,25\n30,1", (1.5, 2.25, 30.1)),
        (LEVEL, "Close\r\n1,200.50\r\n9,000.00\r\n30.00\r\n", ("Close", 1200.5, 9000, 30)),
        (LEVEL, "1\u202f200,50\n9\u00a0000,00", (1200.5, 9000)),
        (LEVEL, "$1,200.50\n($30.00)", (1200.5, -30)),
        (LEVEL, "1.5,2.5,3", (1.5, 2.5, 3)),
        (LEVEL, "Price\n1.234,5", ("Price", 1234.5)),
        (LEVEL, "170 165 180 175\n160 168", (170, 165, 180, 175, 160, 168)),
        (COUNTS, "1,200\n\n3,400\n5", (1200, None, 3400, 5)),
        (COUNTS, "1\n\n15\n\n11\n\n", (1, 15, 11)),
        (COUNTS, "1 2\n\n15 3\n11 4", (1, 2, 15, 3, 11, 4)),
        (LEVEL, "1,5,2\n\n3,4,1\n2,2", (1, 5, 2, 3, 4, 1, 2, 2)),
        (UMBRELLA, "no umbrella\n\numbrella\numbrella", ("no umbrella", None, "umbrella", "umbrella")),
        (DNA, "AC\n\nG\nT", tuple("ACGT")),
        (PLANE, "1\t2\n\t\n3\t4\n5\t6", ((1, 2), None, (3, 4), (5, 6))),
        (PLANE, "1100,5\t0,5\n1.200\t0,25\n", ((1100.5, 0.5), (1200, 0.25))),
        (PLANE, "1,100.5\t2\r\n", ((1100.5, 2),)),
        (PLANE, "\t1\n2\t3\n4\t\n", ((None, 1), (2, 3), (4, None))),
        (PLANE, "1\t2\t3\t4\n5\t6\t7\t8", ((1, 2, 3, 4), (5, 6, 7, 8))),
        (PLANE, "[\n\t[1, 2],\n\t[3, 4]\n]", ((1, 2), (3, 4))),
        (PLANE, "1,2\n3,4", ((1, 2), (3, 4))),
    ],
)
def test_a_pasted_column_has_a_tick_for_each_cell(model, text, observations):
    assert read_observations(as_typed(text, model.emission), model.emission) == observations


@pytest.mark.parametrize(
    ("model", "text", "cause"),
    [
        (LEVEL, "1,200\n3,400", '"1,200" could have thousands or decimals'),
        (PLANE, "1,200\t5\n3,400\t6", '"1,200" could have thousands or decimals'),
        (LEVEL, "1,234.5\r\n", "the commas could be"),
        (LEVEL, "1 234,5\n2 100\n987", "the spaces could be"),
        (PLANE, "1,5 2,5\n3,5 4,5", "the commas could be"),
        (PLANE, "1,5;2\n3;4,5", "the commas could be"),
    ],
)
def test_a_paste_that_reads_two_ways_is_refused(model, text, cause):
    with pytest.raises(Refusal, match=cause):
        as_typed(text, model.emission)


@pytest.mark.parametrize("suffix", [".txt", ".csv"])
@pytest.mark.parametrize(
    ("model", "text", "observations"),
    [
        (WEATHER, "good bad ? bad", SEEN),
        (WEATHER, "GOOD，Bad，？，bad\n", SEEN),
        (WEATHER, "good,bad,,bad", SEEN),
        (WEATHER, "good\tbad\t\tbad", SEEN),
        (WEATHER, "Field log\n\nforecast\ngood\nbad\nNA\nbad\n\n", SEEN),
        (WEATHER, 'forecast\ngood\nbad\n""\nbad', SEEN),
        (WEATHER, "Log, March\nday,forecast\nMon,good\nTue,bad\n,\nWed,\nThu,bad\nSource: me,", SEEN),
        (WEATHER, "```csv\n1,good\n2,bad\n3,\n4,bad\nEnd\n```", SEEN),
        (WEATHER, "1;good\n2;bad\n3;\n4;bad", SEEN),
        (WEATHER, ",0\n0,good\n1,bad\n2,\n3,bad", SEEN),
        (WEATHER, "day,seen\n1,\n2,\n3,good", (None, None, "good")),
        (UMBRELLA, "day,umbrella\n1,umbrella\n2,no umbrella", ("umbrella", "no umbrella")),
        (UMBRELLA, "seen\nno umbrella\nno umbrella", ("no umbrella",) * 2),
        (WEATHER, "observations: good, bad, ?, bad", SEEN),
        (WEATHER, "day,seen\n1,good\n2,bad\n3,\ntoday,bad", SEEN),
        (WEATHER, "score,seen\n4-1,good\n3-1,bad\n2-1,\n1-1,bad", SEEN),
        (LEVEL, "x,tag\n1,a\n2,b\n3,c\nNA,d", (1, 2, 3, None)),
        (LEVEL, "Close\nNA\n0.01\n0.02", (None, 0.01, 0.02)),
        (WEATHER, "forecast\nNA\ngood\nbad", (None, "good", "bad")),
        (LEVEL, "(1.5)\n(2.5)", (1.5, 2.5)),
        (PLANE, "Time,morning\nnorth,east\n1.5,2\n2.5,3", ((2, 1.5), (3, 2.5))),
        (PLANE, "time,north,east\ns,m,m\n0,1.5,2\n1,2.5,3\n2,0,1", ((2, 1.5), (3, 2.5), (1, 0))),
        (DNA, "GGcaTT\n", tuple("GGCATT")),
        (DIE, "O = (1, 2, 6)", tuple("126")),
        (DIE, "1,6\n2,3\n3,3\n4,1", tuple("6331")),
        (WEATHER, "day,1,2,3,4\nseen,good,bad,,bad", SEEN),
        (LEVEL, "1,234.5 999.5", (1234.5, 999.5)),
        (PLANE, "1,5\t2,5", ((1.5, 2.5),)),
        (DIE, "3166 51", tuple("316651")),
        (DIE, "throw,face\n1,6\n2,6.0\n3,1", tuple("661")),
        (DIE, "T= 3\n6 6 1", tuple("661")),
        (LEVEL, "1.5\n-2\nnan\n3e2", (1.5, -2, None, 300)),
        (LEVEL, "level\n1,5\n2\n3,25", (1.5, 2, 3.25)),
        (LEVEL, "year;flow\n1871;1.120,5\n1872;963\n1873;\nTotal;2.083,5", (1120.5, 963, None)),
        (LEVEL, 'date,close\n2024-01-02,"1,120.5"\n2024-01-03,12%', (1120.5, 0.12)),
        (LEVEL, "0,25\n1,30\n2,28\n3,31", (25, 30, 28, 31)),
        (COUNTS, 'year,n_quakes\n1900,"1,234"\n1901,7', (1234, 7)),
        (PLANE, "t,north,east\n1,2,3\n2,,5", ((3, 2), (5, None))),
        (PLANE, "1.5,2\n3,4", ((1.5, 2), (3, 4))),
    ],
)
def test_files_as_people_save_them(file, suffix, model, text, observations):
    [sequence] = load_observations(file("data" + suffix, text), model)
    assert sequence.observations == observations


@pytest.mark.parametrize("suffix", [".txt", ".csv"])
@pytest.mark.parametrize(
    ("model", "text", "words"),
    [
        (WEATHER, "good bad\n\ngood baad good", 'line 3: .*"baad" is not a symbol; the nearest is "bad"'),
        (WEATHER, "god\ngood\nbad", 'line 1: .*"god"'),
        (WEATHER, "Log\nday,seen\n1,good\n\n2,bda\n3,bad", 'line 5: "bda"'),
        (WEATHER, "day,seen\n1,\n2,", "holds no observations"),
        (LEVEL, "t,x\n1,oops\n2,1.5\n3,2", 'line 2: "oops"'),
        (LEVEL, "inf\n1.5\n2", 'line 1: .*"inf"'),
        (DIE, "0\n1\n2", 'line 1: .*"0"'),
        (DIE, "throw,face\n1,0\n2,0\n3,9", 'line 2: "0"'),
        (DNA, ">x\nACGT\nACZT", 'line 3: .*"Z"'),
        (LEVEL, "t,x\n1,1.5\n2,oops\n3,2", 'line 3: "oops" is not a number'),
        (LEVEL, "t,x\n1,1.5\n2,1_5\n3,2", 'line 3: "1_5" is not a number'),
        (LEVEL, "t,x\n1,1.5\n2,-\n3,2", 'line 3: "-" is not a number'),
        (LEVEL, 't,x,size\n1,1.5,a\n2,2.5,"5 inch\n3,2,b\n4,1,c', "line 3: a double quote is never closed"),
        (COUNTS, "1\n2.5", "line 2"),
        (DIE, "T= 3\n1 2", "announces 3"),
    ],
)
def test_a_slip_is_named_with_its_line(file, suffix, model, text, words):
    with pytest.raises(Refusal, match=words):
        load_observations(file("data" + suffix, text), model)


@pytest.mark.parametrize(
    ("model", "text", "readings"),
    [
        (
            WEATHER,
            "am,pm\ngood,bad\ngood,bad",
            [[("good", "good")], [("bad", "bad")], [("good", "bad")] * 2, [("good", "bad") * 2]],
        ),
        (WEATHER, "forecast\ngood\n\nbad\nNA", [[("good",), ("bad", None)], [("good", "bad", None)]]),
        (DNA, "GGca\nTT", [[tuple("GGCA"), tuple("TT")], [tuple("GGCATT")]]),
        (DIE, "3166\n51", [[tuple("3166"), tuple("51")], [tuple("316651")]]),
        (None, "walk Walk walk", [[("walk",) * 3], [("walk", "Walk", "walk")]]),
        (LEVEL, 't,x\n1,"1,234"\n2,5', [[(1234, 5)], [(1.234, 5)]]),
        (
            WEATHER,
            "town,seen\nx,good\nx,bad\ny,bad\ny,bad",
            [[("good", "bad"), ("bad", "bad")], [("good", *["bad"] * 3)]],
        ),
        (None, "fog\nsun\nsun", [[("sun", "sun")], [("fog", "sun", "sun")]]),
    ],
)
def test_two_readings_are_a_choice(file, model, text, readings):
    path = file("data.csv", text)
    chosen = (
        examine(path, option.corrections, model) for option in examine(path, model=model).question.options
    )
    assert [[s.observations for s in reading.document.sequences] for reading in chosen] == readings


def test_every_role_of_a_column(file):
    path = file("data.csv", "run,date,weather,seen\na,1 May,sun,good\na,2 May,,bad\nb,1 May,Rain,bad\n")
    reading = examine(path, model=WEATHER)
    assert reading.document.sequences == (
        Sequence(("good", "bad"), "a", ("sun", None), ("1 May", "2 May")),
        Sequence(("bad",), "b", ("rain",), ("1 May",)),
    )
    assert [column.name for column in reading.columns if column.fits] == ["seen"]
    assert (reading.content, reading.understood.state_column) == ("observations", "weather")
    overruled = Corrections(
        observation_columns=("4",), sequence_column="", state_column="", label_column="RUN"
    )
    assert load_observations(path, WEATHER, overruled) == (
        Sequence(("good", "bad", "bad"), labels=tuple("aab")),
    )


def test_fasta_gives_a_sequence_for_each_record(file):
    sequences = load_observations(file("x.fa", ">one\nAC\ngt\n;note\n>two\nTT\n"), DNA)
    assert sequences == (Sequence(tuple("ACGT"), "one"), Sequence(tuple("TT"), "two"))


def test_workbooks_and_arrays(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Throws"],
        [],
        ["when", "face"],
        [datetime.date(2024, 3, 1), 6],
        [datetime.date(2024, 3, 2), None],
    ):
        book.active.append(row)
    book.save(tmp_path / "d.xlsx")
    assert load_observations(tmp_path / "d.xlsx", DIE) == (
        Sequence(("6", None), labels=("2024-03-01", "2024-03-02")),
    )
    np.savez(tmp_path / "d.npz", X=[[6], [1], [2]], lengths=[1, 2])
    assert load_observations(tmp_path / "d.npz", DIE) == (Sequence(("6",)), Sequence(("1", "2")))


@pytest.mark.parametrize(
    ("name", "text", "columns", "observations"),
    [
        ("d.txt", "walk shop walk walk", ("shop", "walk"), ("walk", "shop", "walk", "walk")),
        ("d.txt", "HTTH", ("H", "T"), tuple("HTTH")),
        ("d.csv", "t,o\n0,1\n1,0\n2,1", ("0", "1"), tuple("101")),
        ("d.fa", ">x\nGAa", ("A", "G"), tuple("GAA")),
        ("d.fa", ">x\nNAAN\nNAN", ("A",), (None, "A", "A", None, None, "A", None)),
        ("d.csv", "day,face\n1,10\n2,2\n3,2", ("2", "10"), ("10", "2", "2")),
        ("d.csv", "date,flow\n2024-01-01,1.5\n2024-01-02,2.5", ("flow",), (1.5, 2.5)),
        ("d.json", "[[1.5, 2], [3, 4], [5, 6]]", ("x1", "x2"), ((1.5, 2), (3, 4), (5, 6))),
    ],
)
def test_data_with_no_model(file, name, text, columns, observations):
    reading = examine(file(name, text))
    emission = reading.document.model.emission
    assert reading.content == "observations" and (emission.features or emission.symbols) == columns
    assert reading.document.sequences[0].observations == observations


@pytest.mark.parametrize("text", ["Snow\ngood\nbad", "Mon,snow\nTue,good\nWed,bad"])
@pytest.mark.parametrize("name", ["d.csv", "d.txt"])
def test_a_first_word_that_may_be_an_observation_is_not_skipped_in_silence(file, name, text):
    with pytest.warns(UserWarning, match='Skipped.*no.*" on line 1'):
        load_observations(file(name, text), WEATHER)


@pytest.mark.parametrize("word", ["snow", "no"])
@pytest.mark.parametrize("name", ["d.csv", "d.txt"])
def test_a_first_word_that_is_written_like_the_symbols_is_asked_about(file, name, word):
    path = file(name, f"{word}\ngood\nbad")
    heading, data = (
        examine(path, o.corrections, WEATHER) for o in examine(path, model=WEATHER).question.options
    )
    assert heading.document.sequences[0].observations == ("good", "bad")
    assert data.document.sequences[0].observations == (None, "good", "bad")
    assert f'"{word}" is not' in str(examine(path, Corrections(heading=False), WEATHER).problem)


def test_an_unknown_word_is_not_skipped_as_a_repeated_heading(file):
    with pytest.raises(Refusal, match='line 502: "Snow"'):
        load_observations(file("d.csv", "Snow\n" + "good\n" * 500 + "Snow\nbad"), WEATHER)


def test_corrections_keep_their_positions():
    assert Corrections(*[None] * 15, ",", "counts") == Corrections(decimal_mark=",", read_as="counts")
