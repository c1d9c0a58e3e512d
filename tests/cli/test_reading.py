"""The options that say how files are read."""

import json
import shlex

import pytest
from documents import WEATHER

import hmmlab
from hmmlab.cli import run_command


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Writes files, runs a command among them, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    hmmlab.save(WEATHER, "w.hmm.json")

    def run(command, **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_bytes(
                text if isinstance(text, bytes) else text.encode()
            )
        return run_command(shlex.split(command)), *capsys.readouterr()

    return run


def test_from_a_corpus_to_a_taggers_accuracy(run):
    corpus = "the/D dog/N barks/V\nthe/D cat/N sleeps/V\na/D dog/N sleeps/V\n"
    assert run("fit train.txt --supervised -o tagger.hmm.json", train_txt=corpus)[0] == 0
    test = "the\tD\nfox\tN\nbarks\tV\n\na\tD\ncat\tV\n\nbarks\tV\n"
    status, _, errors = run("run tagger.hmm.json --observations test.pos", test_pos=test)
    assert status == 2 and 'line 2: "fox"' in errors and "--unknown missing" in errors
    _, output, _ = run("run tagger.hmm.json --observations test.pos --unknown missing --json")
    shares = dict.fromkeys(("filtered", "smoothed", "viterbi"), 4 / 6)
    assert json.loads(output)["accuracy"] == {"ticks": 6, "undecoded": 1, **shares}
    assert "Viterbi 66.7%" in run("run tagger.hmm.json --observations test.pos --unknown missing")[1]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("run w.hmm.json --observations d.csv", {"d_csv": "id,w1,w2,w3\np1,good,bad,bad\np2,bad,good,good"}),
        (
            "run w.hmm.json --observations d.csv",
            {"d_csv": '"am, early",-pm,it\'s\ngood,bad,bad\nbad,bad,good'},
        ),
        ("run w.hmm.json --observations d.txt", {"d_txt": "snow\ngood\nbad"}),
        ("run m.py", {"m_py": "pi = [1, 0]\nA = [[1, 0], [0, 1]]\nM = [[.5, .5], [.1, .9]]"}),
        ("run m.py", {"m_py": "pi = [1]\nA = [[1]]\nB = [[.5, .5]]\nO = 'HHT'"}),
        ("run x.csv --with y.csv --start uniform", {"x_csv": "1,0\n.5,.5", "y_csv": ".1,.9\n.5,.5"}),
        ("select d.csv --states 1", {"d_csv": "t,Temp\n1,273.1K\n2,274.5K\n3,280.2K"}),
        ("select d.txt --states 1", {"d_txt": "May may may"}),
    ],
)
def test_every_option_that_is_offered_works(run, command, files):
    status, _, errors = run(command, **files)
    options = [line.split("  (")[0] for line in errors.partition("Add one of:\n")[2].splitlines()]
    assert status == 2 and options
    assert [run(f"{command} {option}")[0] for option in options] == [0] * len(options)


def test_an_encoding_is_for_the_files_that_are_not_unicode(run):
    model = "initial,s\n,1\ntransition,s\ns,1\nemission,да,нет\ns,0.5,0.5"
    command = "run m.csv --observations d.txt --encoding cp1251 --json"
    status, output, _ = run(command, m_csv=model, d_txt="да нет нет".encode("cp1251"))
    assert status == 0 and len(json.loads(output)["sequences"][0]["filtered"]) == 3


def test_what_was_skipped_is_said(run):
    errors = run("run w.hmm.json --observations d.txt", d_txt="Field log\ngood bad bad")[2]
    assert errors == 'hmmlab: d.txt: Skipped (text): "Field log" on line 1.\n'


def test_set_says_what_can_be_set(run):
    script = "e = 0.1\npi = [1, 0]\nA = [[1 - e, e], [e, 1 - e]]\nB = [[1, 0], [0, 1]]\n"
    status, _, errors = run("run m.py --set e=0.2", m_py=script)
    assert status == 2 and "--set e: the model has no parameters" in errors and "edit the script" in errors
    hmmlab.save(hmmlab.Model.of(["p", "1-p"], [[1, 0], [0, 1]], parameters={"p": 0.5}), "p.hmm.json")
    status, _, errors = run("run p.hmm.json --set q=0.2")
    assert status == 2 and '"q" is not a parameter; the parameters are: p' in errors
    assert "p = 0.2" in run("run p.hmm.json --set p=0.2")[1]


def test_a_long_table_whose_order_is_a_guess_says_so(run):
    rows = "a,a,0.5\na,b,0.5\nb,b,0.5\nb,c,0.5\nc,c,0.5\nc,a,0.5\n"  # It sums to 1 either way.
    assert "next, current" in run("run m.csv", m_csv="x,y,prob\n" + rows)[2]
    assert run("convert m.csv m.hmm.json", m_csv="from,to,prob\n" + rows) == (0, "", "")
    assert hmmlab.load("m.hmm.json").model.transition.row(0).tolist() == [0.5, 0.5, 0]


def test_blank_rows_that_may_be_gaps_are_mentioned(run):
    command = "run w.hmm.json --observations d.csv --split none"
    assert "Blank rows were skipped" in run(command, d_csv="seen\ngood\nbad\n\ngood\nbad\n")[2]
    assert not run(command, d_csv="seen\ngood\nbad\n?\ngood\nbad\n")[2]


@pytest.mark.parametrize(("values", "kind"), [(range(100, 130), "counts"), ([1, 2, 2, 1, 3] * 4, "symbols")])
def test_what_whole_numbers_were_taken_for_is_said(run, values, kind):
    command, data = "select d.csv --states 1", "\n".join(map(str, ["price", *values]))
    assert f"read with --read-as {kind}" in run(command, d_csv=data)[2]
    assert "--read-as" not in run(f"{command} --read-as numbers")[2]


def test_split_none_joins_the_records_of_a_file(run):
    output = run(
        "run w.hmm.json --observations d.json --split none --json", d_json='[["good", "bad"], ["bad"]]'
    )[1]
    assert [len(each["filtered"]) for each in json.loads(output)["sequences"]] == [3]
