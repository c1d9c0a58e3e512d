import math
import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from oracle import path_probabilities, problems

from hmmlab import Document, Model, Sequence
from hmmlab.engine.base import Refusal
from hmmlab.engine.base.number_style import Form, NumberStyle
from hmmlab.engine.checking.exercise import Exercise, Subject
from hmmlab.engine.checking.marking import Verdict, first_error, mark
from hmmlab.engine.checking.part import PATH, TOTAL
from hmmlab.engine.checking.pasting import pasted_answers
from hmmlab.engine.checking.written import read_written
from hmmlab.engine.explain.view_options import ViewOptions
from hmmlab.engine.frames.checking import check_frame
from hmmlab.engine.stepping.run import Run

RIGHT, ROUNDED, CARRIED, WRONG, UNREADABLE = Verdict
RECURSIONS = list(Subject)[:4]

# The weather of a Chinese tutorial on the forward algorithm, which prints 0.1386 for 0.153.
WEATHER = Model.categorical(
    [0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.8, 0.2]], states=["晴天", "雨天"], symbols="un"
)
PI = np.array([0.5, 0.2, 0.3])
A = np.array([[0.6, 0.3, 0.1], [0.15, 0.35, 0.5], [0.45, 0.3, 0.25]])
B = np.array([[0.7, 0.2, 0.1], [0.1, 0.55, 0.35], [0.25, 0.15, 0.6]])
SEEN = [0, 1, 2, 1]
LOPSIDED = Model.categorical(PI, A, B, states="abc")


def exercise(subject, model=LOPSIDED, seen=SEEN):
    return Exercise(Run(Document(model, (Sequence(tuple(map(str, seen))),))), subject)


def by_hand(subject, pi=PI, a=A, b=B, seen=SEEN, combine=None, normalise=None, note=lambda column: column):
    """A student's table, in plain arithmetic. `note` is how each column is written down."""
    combine = combine or (np.max if subject is Subject.VITERBI else np.sum)
    if subject is Subject.BACKWARD:
        rows = [np.ones(len(pi))]
        for symbol in seen[:0:-1]:
            rows.insert(0, note(combine(a * b[:, symbol] * rows[0], axis=1)))
        return rows
    rows = []
    for symbol in seen:
        column = (combine(rows[-1][:, None] * a, axis=0) if rows else pi) * b[:, symbol]
        is_normalised = subject is Subject.BELIEF if normalise is None else normalise
        rows.append(note(column / column.sum() if is_normalised else column))
    return rows


def written(rows, spec=".5g"):
    return {(t, j): format(value, spec) for t, row in enumerate(rows, 1) for j, value in enumerate(row)}


def verdicts(marks):
    return [each.verdict for each in marks.values()]


def path(states):
    return {(tick, PATH): state for tick, state in enumerate(states, 1)}


def test_the_published_table_has_one_error_which_its_total_carries():
    answers = {(1, 0): "0.06", (1, 1): "0.32", (2, 0): "0.1386", (2, 1): "0.042", TOTAL: "0.1806"}
    marks = mark(exercise(Subject.FORWARD, WEATHER, "un"), answers)
    assert verdicts(marks) == [RIGHT, RIGHT, WRONG, RIGHT, CARRIED]
    assert first_error(marks) == (2, 0)
    assert marks[2, 0].diagnosis is None


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        *(
            (text, RIGHT)
            for text in ("0.153", "153/1000", "0.15", "15.3%", "０．１５３", "0,153", "1.53×10^-1")
        ),
        *((text, RIGHT) for text in ("1.5e-1", ".1530", "≈ 0.15", "1.53 × 10⁻¹")),
        *((text, WRONG) for text in ("0.2", "0", "0.16", "0.150", "0.154", "3/20", "1", "1e-999", "9e999")),
        *((text, UNREADABLE) for text in ("abc", "1/0")),
        ("-0.153", WRONG),  # As a log.
    ],
)
def test_fractions_and_fair_rounding_are_accepted_and_nothing_else(text, verdict):
    assert verdicts(mark(exercise(Subject.FORWARD, WEATHER, "un"), {(2, 0): text})) == [verdict]


@pytest.mark.parametrize(
    ("text", "mantissa", "power", "fits"),
    [
        ("3.2e-1200", 3.24, -1200, True),
        ("3.2e-1200", 3.26, -1200, False),
        ("1.5×10²", 1.52, 2, True),
        ("10^-3", 1, -3, True),
        ("10⁻³", 1.2, -3, False),
        ("1", 9.96, -1, True),
        ("1", 9.6, -1, False),
        ("1.0", 9.6, -1, False),
        ("0.1", 9.6, -2, True),
    ],
)
def test_powers_of_ten_are_read_and_rounded_fairly(text, mantissa, power, fits):
    assert read_written(text, NumberStyle()).fits(math.log(mantissa) + power * math.log(10)) == fits


@pytest.mark.parametrize(
    "line",
    [
        *(
            "P(O) = 0,195",
            "P(O) = 19.5%",
            "P(O) ≈ 1.95 × 10^-1",
            "P(O)=1.95E-1",
            "P(O),,0.195,",
            "P(O) 0.195",
        ),
        *("最终P(O|λ) = 0.153 + 0.042 = 0.195。", "| P(O) | 39/200 |", 'P(O),"0,195"\r\n'),
    ],
)
def test_a_pasted_bottom_line_is_read_like_any_cell(line):
    asked = exercise(Subject.FORWARD, WEATHER, "un")
    answers = pasted_answers(asked, f"0.06\t0.32\n0.153\t0.042\n{line}", (1, 0), NumberStyle())
    assert verdicts(mark(asked, answers)) == [RIGHT] * 5


@given(problems(), st.sampled_from(RECURSIONS), st.sampled_from(Form), st.integers(2, 6))
def test_the_windows_own_numbers_are_right_and_twice_any_of_them_is_not(problem, subject, form, digits):
    asked, style = Exercise(Run(Document(problem[0], [problem[1]])), subject), NumberStyle(form, digits)
    assume(asked.ticks and not (subject is Subject.BACKWARD and asked.run.trellis.impossible_at))
    values = {
        cell: asked.arithmetic(cell, ViewOptions(style=style)).value
        for cell in asked.cells()
        if cell[1] != PATH
    }
    answers = {cell: style.write(value) for cell, value in values.items()}
    assert verdicts(mark(asked, answers, style)) == [RIGHT] * len(answers)
    for cell in filter(values.get, values):
        assert (
            mark(asked, answers | {cell: style.write(values[cell] * Fraction(2))}, style)[cell].verdict
            is WRONG
        )


@given(problems())
def test_a_path_is_right_at_every_tick_only_if_brute_force_finds_none_better(problem):
    model, seen = problem[0], problem[1][:3]
    chances = path_probabilities(model, seen)
    assume(best := max(chances.values()))
    asked = Exercise(Run(Document(model, [seen])), Subject.VITERBI)
    for states, chance in chances.items():
        marks = mark(asked, path(model.states[state] for state in states))
        assert (set(verdicts(marks)) == {RIGHT}) == (chance == best)


@pytest.mark.parametrize(("unlikely", "answers"), [(0.008, ("0.00", "0.00")), (0.032, ("0.00", "1.00"))])
def test_small_weights_may_not_be_rounded_away(unlikely, answers):
    model = Model.categorical([0.5, 0.5], np.eye(2), [[0.008, 0.992], [unlikely, 1 - unlikely]])
    marks = mark(exercise(Subject.BELIEF, model, [0]), {(1, 0): answers[0], (1, 1): answers[1]})
    assert verdicts(marks) == [WRONG, WRONG]


def test_a_column_of_zeros_is_no_belief_even_after_fair_rounding():
    model = Model.categorical([0.999, 0.001], np.eye(2), [[1, 0], [0.5, 0.5]])
    marks = mark(exercise(Subject.BELIEF, model, [0, 1]), written([[1, 0], [0, 0]], ".2f"))
    assert verdicts(marks) == [RIGHT, RIGHT, RIGHT, WRONG]


def test_a_belief_may_be_rounded_after_each_operation():
    model = Model.categorical([0.5, 0.5], np.eye(2), [[0.25, 0.75], [0.128, 0.872]])
    assert verdicts(mark(exercise(Subject.BELIEF, model, [0]), {(1, 0): "0.68"})) == [ROUNDED]  # 0.13 / 0.19


def test_only_a_belief_may_be_rounded_to_zero():
    assert read_written("0.00", NumberStyle(), may_vanish=True).fits(math.log(0.004))
    assert not read_written("0.00", NumberStyle()).fits(math.log(0.004))


def test_answers_may_be_logs_when_the_window_shows_logs():
    answers = {(1, 0): "−4.06", (1, 1): "-1.9"}
    marks = mark(exercise(Subject.FORWARD, WEATHER, "un"), answers, NumberStyle(Form.LOG, base=2))
    assert verdicts(marks) == [RIGHT, WRONG]


@given(st.sampled_from(RECURSIONS), st.integers(0, 2**16), st.integers(2, 4))
def test_rounding_carried_through_the_students_own_cells_is_right(subject, seed, digits):
    random = np.random.default_rng(seed)
    pi, a, b = (random.dirichlet([3] * 3, rows) for rows in (None, 3, 3))
    seen, spec = random.integers(0, 3, 8).tolist(), f".{digits - 1}e"
    rows = by_hand(subject, pi, a, b, seen, note=lambda c: np.array([float(format(v, spec)) for v in c]))
    marks = mark(exercise(subject, Model.categorical(pi, a, b), seen), written(rows, spec))
    assert len(marks) == 24
    assert set(verdicts(marks)) <= {RIGHT, ROUNDED}


@given(st.sampled_from(RECURSIONS), st.integers(0, 3), st.integers(0, 2))
def test_one_slip_of_the_pen_is_the_only_new_error(subject, step, state):
    step = min(step, 2)
    steps = iter(range(4))

    def note(column):
        return column * np.where((np.arange(3) == state) & (next(steps) == step), 0.617, 1)

    marks = mark(exercise(subject), written(by_hand(subject, note=note), ".7g"))
    tick = 3 - step if subject is Subject.BACKWARD else step + 1
    assert [cell for cell, each in marks.items() if each.verdict is WRONG] == [(tick, state)]
    assert marks[tick, state].diagnosis is None
    assert ROUNDED not in verdicts(marks)


@pytest.mark.parametrize(
    ("subject", "mistake", "slip"),
    [
        *((subject, {"a": A.T}, "transposed") for subject in RECURSIONS),
        *((subject, {"b": np.ones((3, 3))}, "emission is left out") for subject in RECURSIONS),
        *((subject, {"seen": [0, 2, 2, 1]}, "in place of the observation") for subject in RECURSIONS),
        (Subject.BACKWARD, {"seen": [0, *SEEN[:-1]]}, "in place of the observation"),
        (Subject.FORWARD, {"pi": PI @ A}, "π is (moved|used)"),
        (Subject.VITERBI, {"combine": np.sum}, "Viterbi keeps"),
        (Subject.FORWARD, {"combine": np.max}, "only the largest"),
        (Subject.BELIEF, {"normalise": False}, "not (normalised|divided)"),
        (Subject.FORWARD, {"normalise": True}, "are normalised"),
    ],
)
def test_a_slip_is_named_wherever_it_is_made(subject, mistake, slip):
    marks = mark(exercise(subject), written(by_hand(subject, **mistake)))
    found = [str(each.diagnosis) for each in marks.values() if each.verdict is WRONG]
    assert found and all(re.search(slip, each) for each in found)


def test_forgetting_to_move_a_prior_at_time_zero_is_the_timing_slip():
    marks = mark(
        exercise(Subject.BELIEF, replace(LOPSIDED, initial_time=0)), written(by_hand(Subject.BELIEF))
    )
    assert re.search("π is (moved|used)", str(marks[first_error(marks)].diagnosis))
    assert set(verdicts(marks)[3:]) <= {CARRIED, RIGHT}


@pytest.mark.parametrize("subject", [Subject.FORWARD, Subject.BACKWARD, Subject.VITERBI])
def test_the_bottom_line_includes_stopping(subject):
    end = np.array([0.1, 0.4, 0.2])
    a = A * (1 - end)[:, None]
    is_best = subject is Subject.VITERBI
    last = by_hand(subject if is_best else Subject.FORWARD, a=a)[-1] * end
    total = f"{last.max() if is_best else last.sum():.4g}"
    assert verdicts(mark(exercise(subject, Model.categorical(PI, a, B, end=end)), {TOTAL: total})) == [RIGHT]


def test_any_tied_path_is_right_but_not_a_mixture_of_two():
    twins = Model.categorical([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[1], [1]], states="ab")
    tied = exercise(Subject.VITERBI, twins, [0, 0, 0])
    assert verdicts(mark(tied, path("aaa"))) == verdicts(mark(tied, path("BBB"))) == [RIGHT] * 3
    assert verdicts(mark(tied, path("aab"))) == [RIGHT, WRONG, CARRIED]


def test_column_maxima_are_named_only_when_they_are_the_path():
    sticky = Model.categorical([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.6, 0.4], [0.1, 0.9]], states="ab")
    asked = exercise(Subject.VITERBI, sticky, [1, 0, 0])
    assert re.search("back pointers", str(mark(asked, path("baa"))[1, PATH].diagnosis))
    assert not any(each.diagnosis for each in mark(asked, path("bba")).values())


def test_a_path_that_follows_the_students_own_wrong_scores_carries_their_error():
    answers = {(1, 0): "0.6", (1, 1): "0.32"} | path(["晴天", "晴天"])
    marks = mark(exercise(Subject.VITERBI, WEATHER, "un"), answers)
    assert verdicts(marks) == [WRONG, RIGHT, RIGHT, CARRIED]


@pytest.mark.parametrize(
    "text",
    [
        "0.06\t0.32\n0.153\t0.042",
        "0.06 0.153\n0.32 0.042",
        "[[0.06, 0.32], [0.153, 0.042]]",
        "\t雨天\t晴天\n1\t0.32\t0.06\n2\t0.042\t0.153\n",
        "t\te\t晴天\t雨天\n1\tu\t0.06\t0.32\n2\tn\t0.153\t0.042\n",
        "| | t=1 | t=2 |\n|---|---|---|\n| 晴天 | 0.06 | 0.153 |\n| 雨天 | 0.32 | 0.042 |",
        "state,1,2\n晴天,0.06,0.153\n雨天,0.32,0.042",
        "t,state,alpha\n1,晴天,0.06\n1,雨天,0.32\n2,晴天,0.153\n2,雨天,0.042",
        "| t | state | working | value |\n|---|---|---|---|\n| t=1 | 晴天 | 0.6*0.1 | 0.06 |\n"
        "| t=1 | 雨天 | 0.4*0.8 | 0.32 |\n| t=2 | 晴天 | 0.17*0.9 | 0.153 |\n"
        "| t=2 | 雨天 | 0.21*0.2 | 0.042 |",
    ],
)
def test_a_pasted_table_may_lie_either_way_with_or_without_labels(text):
    answers = pasted_answers(exercise(Subject.FORWARD, WEATHER, "un"), text, (2, 1), NumberStyle())
    assert answers == {(1, 0): "0.06", (1, 1): "0.32", (2, 0): "0.153", (2, 1): "0.042"}


def test_a_path_a_row_or_a_number_can_be_pasted_and_a_misfit_is_refused():
    def paste(text, at):
        return pasted_answers(exercise(Subject.VITERBI), text, at, NumberStyle())

    assert paste("a → b -> c → b", (1, 0)) == path("abcb")
    assert paste("0.1\t0.2\t0.3", (3, 0)) == {(3, 0): "0.1", (3, 1): "0.2", (3, 2): "0.3"}
    assert paste("0.5\n", TOTAL) == {TOTAL: "0.5"}
    with pytest.raises(Refusal, match="does not fit"):
        paste("0.1 0.2 0.3 0.4 0.5\n" * 5, (1, 0))


def test_a_filled_in_sheet_is_pasted_with_its_path_and_its_bottom_line():
    text = "t,seen,晴天,雨天,best path\n1,u,0.06,0.32,雨天\n2,n,0.1152,0.0384,晴天\n\nP(best path) = 0.1152\n"
    asked = exercise(Subject.VITERBI, WEATHER, "un")
    assert verdicts(mark(asked, pasted_answers(asked, text, (1, 0), NumberStyle()))) == [RIGHT] * 7


def test_impossible_evidence_leaves_the_ticks_before_it():
    run = exercise(Subject.FORWARD, Model.categorical([1], [[1]], [[1, 0]]), [0, 1, 0]).run
    assert check_frame(run, ViewOptions(), Subject.VITERBI, {}).order == [(1, 0)]
    assert "impossible at t = 2" in str(check_frame(run, ViewOptions(), Subject.BACKWARD, {}))


@pytest.mark.parametrize("form", Form)
def test_an_answer_means_the_same_however_the_window_writes_numbers(form):
    answers = {(1, 0): "0.06", (1, 1): "-1.139"}
    assert verdicts(mark(exercise(Subject.FORWARD, WEATHER, "un"), answers, NumberStyle(form))) == [RIGHT] * 2
