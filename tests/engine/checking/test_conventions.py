"""Check on the tables that books print, on arithmetic, and on models with actions and sensors."""

import re
from dataclasses import replace

import numpy as np
import pytest
from driver import example
from hypothesis import assume, given
from hypothesis import strategies as st
from oracle import problems

import hmmlab
from hmmlab import Document
from hmmlab.engine.base.number_style import Form, NumberStyle
from hmmlab.engine.checking.exercise import Exercise, Subject
from hmmlab.engine.checking.marking import Verdict, mark
from hmmlab.engine.checking.part import PATH, TOTAL
from hmmlab.engine.checking.pasting import pasted_answers
from hmmlab.engine.explain.notation import CS188, NOTATIONS, RUSSELL_NORVIG, SCALED_RABINER
from hmmlab.engine.explain.view_options import ViewOptions
from hmmlab.engine.frames.checking import check_frame
from hmmlab.engine.stepping.run import Run

RIGHT, ROUNDED, CARRIED, WRONG, UNREADABLE = Verdict
RECURSIONS = list(Subject)[:4]

# Russell and Norvig's Viterbi messages, and their backward messages normalised but for the last.
MESSAGES = [[0.8182, 0.1818], [0.5155, 0.0491], [0.0361, 0.1237], [0.0334, 0.0173], [0.0210, 0.0024]]
BACKWARD = [[0.5923, 0.4077], [0.3763, 0.6237], [0.6533, 0.3467], [0.6273, 0.3727], [1, 1]]


def run_of(name):
    return Run(hmmlab.load(example(name)))


def written(rows, spec=".4f"):
    return {(t, j): format(value, spec) for t, row in enumerate(rows, 1) for j, value in enumerate(row)}


def checked(name, subject, answers, notation=CS188):
    return check_frame(run_of(name), ViewOptions(notation=notation), subject, answers)


def errors(frame):
    return {cell: each.verdict for cell, each in frame.marks.items() if not each.verdict.is_right}


@pytest.mark.parametrize("notation", NOTATIONS.values())
def test_russell_and_norvigs_table_is_right_and_is_named_where_it_was_not_asked_for(notation):
    path = {(tick, PATH): state for tick, state in enumerate(["rain", "rain", "dry", "rain", "rain"], 1)}
    frame = checked("umbrella-world", Subject.VITERBI, written(MESSAGES) | path | {TOTAL: "0.0116"}, notation)
    assert str(frame.summary).startswith("Every cell is right.")
    assert ("Your table is normalised at the first tick only" in str(frame.summary)) == (
        notation is not RUSSELL_NORVIG
    )


def test_a_scaled_score_is_not_the_paths_probability():
    frame = checked("umbrella-world", Subject.VITERBI, written(MESSAGES) | {TOTAL: "0.0210"}, RUSSELL_NORVIG)
    assert errors(frame) == {TOTAL: WRONG} and re.search(
        "scaling is not undone", str(frame.marks[TOTAL].diagnosis)
    )


def test_an_error_in_a_table_under_another_scaling_is_the_only_one():
    rows = [*MESSAGES[:3], [0.334, 0.0173], [0.2104, 0.0200]]
    frame = checked("umbrella-world", Subject.VITERBI, written(rows))
    assert errors(frame) == {(4, 0): WRONG, (5, 0): CARRIED, (5, 1): CARRIED}
    assert re.search("decimal point", str(frame.marks[4, 0].diagnosis))


@pytest.mark.parametrize("last", [[1, 1], [0.5, 0.5]])
def test_backward_values_may_be_normalised(last):
    frame = checked("umbrella-world", Subject.BACKWARD, written([*BACKWARD[:4], last]) | {TOTAL: "0.0343"})
    assert not errors(frame) and "Your table is normalised at each tick" in str(frame.summary)


def test_bishops_backward_values_are_recognised_and_their_slips_named():
    document = hmmlab.load(example("boxes"))
    result = hmmlab.smooth(document.model, document.sequences[0])
    rows = result.smoothed / result.filtered  # In his book, γ is α̂ β̂.
    frame = checked("boxes", Subject.BACKWARD, written(rows))
    assert not errors(frame) and "as in Bishop" in str(frame.summary)
    rows[0] *= 0.248 / 0.54  # c₂, which is P(o₁, o₂) / P(o₁).
    frame = checked("boxes", Subject.BACKWARD, written(rows))
    assert re.search("coefficient", str(frame.marks[1, 0].diagnosis))


def test_alpha_and_beliefs_are_each_recognised_in_the_others_table():
    document = hmmlab.load(example("boxes"))
    result = hmmlab.forward(document.model, document.sequences[0])
    frame = checked("boxes", Subject.BELIEF, written(np.exp(result.log_alpha), ".5f"))
    assert not errors(frame) and "Your table is not scaled" in str(frame.summary)
    frame = checked("boxes", Subject.FORWARD, written(result.filtered) | {TOTAL: "0.1302"})
    assert not errors(frame) and "Your table is normalised at each tick" in str(frame.summary)


def test_one_cell_does_not_make_another_scaling():
    frame = checked("umbrella-world", Subject.BELIEF, {(1, 0): "0.45"})
    assert re.search("not (normalised|divided)", str(frame.marks[1, 0].diagnosis))


@pytest.mark.parametrize(("log", "name"), [(np.log, "ln"), (np.log2, "log₂"), (np.log10, "log₁₀")])
def test_logs_are_recognised_with_their_base(log, name):
    document = hmmlab.load(example("boxes"))
    beta = np.exp(hmmlab.smooth(document.model, document.sequences[0]).log_beta)
    frame = checked("boxes", Subject.BACKWARD, written(log(beta), ".3f"))
    assert not errors(frame) and f"each value is its {name}." in str(frame.summary)


@given(problems(), st.sampled_from(RECURSIONS), st.sampled_from(Form), st.data())
def test_what_one_notation_shows_is_right_in_it(problem, subject, form, data):
    notation = data.draw(st.sampled_from(list(NOTATIONS.values())))
    run, options = (
        Run(Document(problem[0], [problem[1]])),
        ViewOptions(style=NumberStyle(form, 5), notation=notation),
    )
    asked = Exercise(run, subject, notation)
    assume(asked.ticks and not (subject is Subject.BACKWARD and run.trellis.impossible_at))
    cells = (cell for cell in asked.cells() if cell[1] != PATH)
    answers = {cell: options.style.write(asked.arithmetic(cell, options).value) for cell in cells}
    frame = check_frame(run, options, subject, answers)
    assert {each.verdict for each in frame.marks.values()} == {RIGHT} and "our table" not in str(
        frame.summary
    )


def test_leaving_a_coefficient_out_is_named():
    frame = checked("boxes", Subject.BACKWARD, {(3, 0): "1"}, SCALED_RABINER)
    assert re.search("coefficient", str(frame.marks[3, 0].diagnosis))


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        *(
            (text, RIGHT)
            for text in ("(0.8*0.1 + 0.2*0.9) × 0.8 / 0.356", "0.208/0.356", "0.208/0.356 = 0.584")
        ),
        ("((1-η)*ε + η*(1-ε)) * (1-η) / 0.356", RIGHT),
        *((text, RIGHT) for text in ("1 - 0.416", "1-0.4157", "1 − 37/89")),  # It is 0.58427.
        *((text, WRONG) for text in ("1-0.42", "1-0.417", "1-ε", "0.73*0.8", "0.5 + 1000.0 - 1000.0")),
        *((text, UNREADABLE) for text in ("1-q", "1/(ε-ε)", "0.8*", "9^9^9", "__import__('os')")),
    ],
)
def test_arithmetic_is_exact_but_for_its_longer_decimals(text, verdict):
    assert mark(Exercise(run_of("car"), Subject.BELIEF), {(3, 1): text})[3, 1].verdict is verdict


def test_arithmetic_may_go_on_from_a_rounded_cell():
    answers = {(1, 0): "0.82", (2, 0): "0.82*0.7*0.9"}
    assert checked("umbrella-world", Subject.VITERBI, answers, RUSSELL_NORVIG).marks[2, 0].verdict is ROUNDED


def test_faulty_arithmetic_is_told_its_cause():
    assert '"q" is not a parameter' in str(checked("car", Subject.BELIEF, {(2, 0): "1-q"}).findings[2, 0])


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("1 - η\n", {(2, 0): "1 - η"}),
        ("1-η\tη", {(2, 0): "1-η", (2, 1): "η"}),
        ("-0.22 -1.61", {(2, 0): "-0.22", (2, 1): "-1.61"}),
        (
            "1/2\t1/2\n1-η\tη\n1-0.584\t0.208/0.356",
            {
                (1, 0): "1/2",
                (1, 1): "1/2",
                (2, 0): "1-η",
                (2, 1): "η",
                (3, 0): "1-0.584",
                (3, 1): "0.208/0.356",
            },
        ),
    ],
)
def test_arithmetic_can_be_pasted(text, answers):
    assert pasted_answers(Exercise(run_of("car"), Subject.BELIEF), text, (2, 0), NumberStyle()) == answers


@pytest.mark.parametrize("subject", RECURSIONS)
@pytest.mark.parametrize(
    ("name", "mistake", "cause"),
    [
        (
            "door",
            {"actions": ("wait", "wait")},
            "the table of “wait” is used, though “push” leads into t = 2",
        ),
        (
            "door",
            {"actions": ("push", "push")},
            "the table of “push” is used, though “wait” leads into t = 1",
        ),
        (
            "student",
            {"observations": (("clear", "awake"), ("red", None), ("red", "asleep"))},
            "the sensor “class” is left out",
        ),
        ("student", {"observations": (("clear", "awake"), ("clear", "asleep"), ("red", "asleep"))}, None),
        (
            "student",
            {"observations": (("red", "awake"), ("red", "awake"), ("red", "asleep"))},
            "“(red, awake)” is weighed in place",
        ),
    ],
)
def test_slips_with_actions_and_sensors_are_named(subject, name, mistake, cause):
    document = hmmlab.load(example(name))
    mistaken = Exercise(
        Run(replace(document, sequences=(replace(document.sequences[0], **mistake),))), subject
    )
    cells = (cell for cell in mistaken.cells() if cell[1] != PATH)
    answers = {cell: f"{float(mistaken.arithmetic(cell, ViewOptions()).value):.6f}" for cell in cells}
    frame = checked(name, subject, answers)
    assert (cause or "None of the common slips") in str(frame.findings[frame.first_error])
    assert len({tick for (tick, _), verdict in errors(frame).items() if verdict is WRONG}) == 1
