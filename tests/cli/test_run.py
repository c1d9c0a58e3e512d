import json
import subprocess
import sys
from pathlib import Path

import pytest
from driver import example

import hmmlab
from hmmlab.cli import run_command
from hmmlab.cli.terminal import print_table


@pytest.fixture
def command(capsys):
    def run(*words):
        status = run_command(list(map(str, words)))
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("name", "log_likelihood", "best", "tied"),
    [
        ("two-state-umbrella", -1.63475572042, -2.16108553072, False),
        ("boxes", -2.03854530992, -4.2199077852, False),
        ("fever", -3.31648865374, -4.19173690823, False),
        ("ice-cream", -3.63955609878, -4.37851281537, False),
        ("casino", -516.927712279, -539.494002646, False),
        ("umbrella-world", -3.37250204433, -4.45902829103, False),
        ("tree-rings", -4.6429135909, -5.87016769215, False),
        ("diary", -41.5378178211, -43.7376951005, True),
        ("splice", -40.4474261584, -41.219677686, False),
        ("janet", -33.301486588, -33.8388667762, False),
    ],
)
def test_the_examples_give_their_books_answers(command, name, log_likelihood, best, tied):
    [answer] = json.loads(command("run", example(name), "--json")[1])["sequences"]
    assert answer["log_likelihood"] == pytest.approx(log_likelihood, rel=1e-10)
    assert (answer["viterbi"]["log_probability"], answer["viterbi"]["tied"]) == (
        pytest.approx(best, rel=1e-10),
        tied,
    )


def test_exact_tables(command):
    printed = json.loads(command("run", example("cs188-weather"), "--exact", "--json")[1])
    assert printed["sequences"][0]["filtered"][:2] == [["8/11", "3/11"], ["102/515", "413/515"]]
    assert printed["stationary"] == [pytest.approx([0.2, 0.8])]
    assert "8/11" in command("run", example("cs188-weather"), "--exact")[1]


def test_the_stationary_distribution_and_the_best_path_are_exact_too(command):
    # Li Hang's best path has probability 0.0147.
    printed = command("run", example("boxes"), "--exact")[1]
    assert "Best path: P = 147/10000," in printed and "1/3   1/3   1/3" in printed
    printed = json.loads(command("run", example("boxes"), "--exact", "--json")[1])
    assert printed["exact_stationary"] == [["1/3"] * 3]
    assert printed["sequences"][0]["viterbi"]["probability"] == "147/10000"


def test_a_chain_too_large_for_fractions_still_has_its_stationary_distribution(command, tmp_path):
    model = hmmlab.Model.categorical(["1/40"] * 40, [["1/40"] * 40] * 40, [[1]] * 40)
    hmmlab.save(hmmlab.Document(model, [["0"]]), tmp_path / "m.hmm.json")
    printed = json.loads(command("run", tmp_path / "m.hmm.json", "--exact", "--json")[1])
    assert (printed["stationary"], printed["exact_stationary"]) == ([pytest.approx([0.025] * 40)], None)


def test_impossible_evidence_is_an_answer_and_names_stay_text(command, tmp_path):
    model = hmmlab.Model.categorical([1], [[1]], [[1, 0]], states=["[red]\x1b"], symbols="xy")
    hmmlab.save(hmmlab.Document(model, ["xyx"]), tmp_path / "m.hmm.json")
    [answer] = json.loads(command("run", tmp_path / "m.hmm.json", "--json")[1])["sequences"]
    assert (answer["impossible_at"], answer["log_likelihood"], answer["viterbi"]) == (2, None, None)
    assert answer["particles"]["belief"] == answer["filtered"] == [[1]]
    status, printed, _ = command("run", tmp_path / "m.hmm.json")
    assert status == 0 and "observation 2 is impossible" in printed and "[red]\\x1b" in printed


def test_a_refusal_is_one_line_with_status_two(command):
    status, printed, said = command("run", example("temperature"), "--particles", "5")
    assert (status, printed) == (2, "")
    assert said.count("\n") == 1 and "temperature.hmm.json: particles: count is 5" in said


def test_sample_writes_a_file_that_runs(command, tmp_path):
    assert (
        command("sample", example("casino"), "--length", 50, "--seed", 3, "-o", tmp_path / "s.hmm.json")[0]
        == 0
    )
    document = hmmlab.load(tmp_path / "s.hmm.json")
    assert document.sequences == (hmmlab.sample(document.model, 50, 3),)
    assert "true state" in command("run", tmp_path / "s.hmm.json")[1]


def test_compare_prints_and_writes_the_same_study(command, tmp_path):
    words = ("compare", example("fever"), "--particles", 10, 100, "--resampling", "systematic", "--seeds", 4)
    rows = json.loads(command(*words, "--json", "-o", tmp_path / "study.csv")[1])
    assert [row["particles"] for row in rows] == [10, 100]
    assert repr(rows[1]["mean_error"]) in (tmp_path / "study.csv").read_text()
    assert f"{rows[1]['mean_error']:.4f}" in command(*words)[1]


def test_main_py_is_the_same_program(tmp_path):
    main = Path(hmmlab.__file__).with_name("main.py")
    printed = subprocess.check_output(
        [sys.executable, main, "run", example("boxes")], cwd=tmp_path, text=True
    )
    assert "P(O) = 0.130218" in printed


def test_wide_characters_line_up_in_a_table(capsys):
    print_table("Title", ["t", "晴天"], [["10", "1"], ["9", "0.25"]])
    assert capsys.readouterr().out.splitlines()[2:] == [" t   晴天", "─" * 9, "10      1", " 9   0.25"]


def test_a_density_too_large_for_a_float_is_printed(tmp_path, capsys):
    model = hmmlab.Model.gaussian([1], [[1]], [0], [0.001])
    hmmlab.save(hmmlab.Document(model, [[0.0] * 200]), path := tmp_path / "m.hmm.json")
    assert run_command(["run", str(path)]) == 0
    assert "e520, ln P(O) = 1197.76" in capsys.readouterr().out
