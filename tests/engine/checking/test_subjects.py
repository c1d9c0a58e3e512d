"""Smoothing, prediction, a particle tick and a Baum-Welch step, against a student's plain NumPy."""

import re
from dataclasses import replace

import numpy as np
import pytest
from driver import example
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracle import problems

import hmmlab
from hmmlab import Document, Model, ParticleSettings, Sequence
from hmmlab.engine.base import Refusal
from hmmlab.engine.base.number_style import NumberStyle
from hmmlab.engine.checking.exercise import Exercise, Subject
from hmmlab.engine.checking.marking import Verdict, first_error, mark
from hmmlab.engine.checking.part import PATH
from hmmlab.engine.checking.pasting import pasted_answers
from hmmlab.engine.editing.draft import Draft
from hmmlab.engine.explain.notation import NOTATIONS, RABINER
from hmmlab.engine.explain.view_options import ViewOptions
from hmmlab.engine.frames.checking import check_frame
from hmmlab.engine.model.answers import Row, answers_in, filled_in
from hmmlab.engine.stepping.run import Run

RIGHT, ROUNDED, CARRIED, WRONG, UNREADABLE = Verdict
NEW = list(Subject)[4:]
PI = np.array([0.5, 0.2, 0.3])
A = np.array([[0.6, 0.3, 0.1], [0.15, 0.35, 0.5], [0.45, 0.3, 0.25]])
B = np.array([[0.7, 0.2, 0.1], [0.1, 0.55, 0.35], [0.25, 0.15, 0.6]])
SEEN = [0, 1, 2, 1]
MODEL = Model.categorical(PI, A, B, states="abc")
START, NUMBERS = [0, 0, 1, 2, 2], [0.72, 0.31, 0.64, 0.5, 0.93, 0.05, 0.3, 0.56, 0.7, 0.99]


def exercise(subject, model=MODEL, **parts):
    return Exercise(Run(Document(model, [SEEN], **parts)), subject, RABINER)


def in_order(asked, *tables):
    """Answers from arrays that are laid out as the exercise's tables are."""
    values = [value for table in tables for value in np.ravel(np.array(table, object))]
    cells = [cell for table in asked.tables for cell in table.cells()]
    assert len(values) <= len(cells)
    return {c: v if isinstance(v, str) else f"{v:.7g}" for c, v in zip(cells, values, strict=False)}


def slips(asked, answers, expected):
    """The diagnosis of each wrong cell, as the expected pattern that it matches or else in full."""
    found = (str(each.diagnosis) for each in mark(asked, answers).values() if each.verdict is WRONG)
    return {next((pattern for pattern in expected if re.search(pattern, each)), each) for each in found}


def shares(table, axis=-1):
    return table / table.sum(axis, keepdims=True)


def baum_welch_by_hand(note=lambda table: table, **mistakes):
    """Rabiner's formulas as he writes them. `note` is how each table is written down."""
    alpha, beta = [note(PI * B[:, SEEN[0]])], [np.ones(3)]
    for now, later in zip(SEEN[1:], SEEN[:0:-1], strict=True):
        alpha.append(note(alpha[-1] @ A * B[:, now]))
        beta.insert(0, note(A @ (B[:, later] * beta[0])))
    alpha, beta = np.array(alpha), np.array(beta)
    total = note(alpha[-1].sum(keepdims=True))
    gamma = note(mistakes.get("gamma", lambda a, b, p: a * b / p)(alpha, beta, total))
    usual = lambda t: alpha[t][:, None] * A * B[:, SEEN[t + 1]] * beta[t + 1] / total  # noqa: E731
    xi = note(np.array([mistakes["xi"](t, alpha, beta) if "xi" in mistakes else usual(t) for t in range(3)]))
    moves = mistakes.get("a", lambda x, g: x.sum(0) / g[:-1].sum(0)[:, None])(xi, gamma)
    counts = gamma.T @ np.eye(3)[SEEN]
    emitted = mistakes.get("b", shares)(counts)
    return (
        alpha,
        total,
        beta,
        gamma,
        xi,
        mistakes.get("pi", lambda g: g[0])(gamma),
        note(moves),
        note(emitted),
    )


def test_a_baum_welch_step_by_rabiners_formulas_is_right_in_every_cell():
    asked = exercise(Subject.BAUM_WELCH)
    marks = mark(asked, in_order(asked, *baum_welch_by_hand()))
    assert [each.verdict for each in marks.values()] == [RIGHT] * len(asked.cells())


@pytest.mark.parametrize("digits", [2, 3, 4])
def test_rounding_carried_through_every_table_is_right(digits):
    spec, asked = f".{digits - 1}e", exercise(Subject.BAUM_WELCH)
    tables = baum_welch_by_hand(np.vectorize(lambda value: float(format(value, spec))))
    texts = [[format(value, spec) for value in np.ravel(table)] for table in tables]
    assert {each.verdict for each in mark(asked, in_order(asked, *texts)).values()} == {RIGHT, ROUNDED}


def test_one_wrong_alpha_is_carried_to_the_new_tables():
    calls, asked = iter(range(99)), exercise(Subject.BAUM_WELCH)
    marks = mark(
        asked, in_order(asked, *baum_welch_by_hand(lambda t: t * [1, 0.617, 1] if next(calls) == 1 else t))
    )
    assert [cell for cell, each in marks.items() if each.verdict is WRONG] == [(Row("alpha", 2), 1)]
    assert marks[Row("transition", source=1), 2].verdict is CARRIED


@pytest.mark.parametrize(
    ("mistake", "slip"),
    [
        ({"gamma": lambda a, b, p: a * b}, "not (normalised|divided)"),
        ({"gamma": lambda a, b, p: shares(a)}, "β is left out"),
        ({"gamma": lambda a, b, p: shares(a * b * B[:, SEEN].T)}, "weighed again"),
        ({"gamma": lambda a, b, p: shares(a * b[[1, 2, 3, 3]])}, "β is taken at|averaged over every tick"),
        ({"xi": lambda t, a, b: shares(a[t][:, None] * A * b[t + 1], None)}, "emission is left out"),
        (
            {"xi": lambda t, a, b: shares(a[t][:, None] * A * B[:, SEEN[t]] * b[t + 1], None)},
            "in place of the observation",
        ),
        (
            {"xi": lambda t, a, b: a[t][:, None] * A.T * B[:, SEEN[t + 1]] * b[t + 1] / a[-1].sum()},
            "transposed",
        ),
        ({"a": lambda xi, gamma: xi.sum(0)}, "not (normalised|divided)"),
        ({"a": lambda xi, gamma: xi.sum(0) / gamma.sum(0)[:, None]}, "total includes|divided by how often"),
        ({"a": lambda xi, gamma: shares(xi.sum(0).T)}, "transposed"),
        ({"b": lambda counts: shares(counts, 0)}, "total includes|divided by how often"),
        ({"pi": lambda gamma: gamma.mean(0)}, "β is taken at|averaged over every tick"),
        ({"pi": lambda gamma: PI}, "old value"),
    ],
)
def test_slips_in_smoothing_and_learning_are_named(mistake, slip):
    asked = exercise(Subject.BAUM_WELCH)
    marks = mark(asked, in_order(asked, *baum_welch_by_hand(**mistake)))
    assert re.search(slip, str(marks[first_error(marks)].diagnosis))
    assert all(each.diagnosis for each in marks.values() if each.verdict is WRONG)


def test_smoothing_may_be_worked_in_bishops_scalings_or_in_the_head():
    asked, (alpha, _, _, gamma, *_) = exercise(Subject.SMOOTHING), baum_welch_by_hand()
    answers = in_order(asked, shares(alpha), alpha[-1].sum(), gamma / shares(alpha), gamma)
    summary = str(check_frame(asked.run, ViewOptions(notation=RABINER), asked.subject, answers).summary)
    assert summary.startswith("Every cell is right. Your α is normalised") and "Bishop" in summary
    alone = {cell: answers[cell] for cell in asked.tables[-1].cells()}
    assert {each.verdict for each in mark(asked, alone).values()} == {RIGHT}


@pytest.mark.parametrize(
    ("move", "emit", "found"),
    [
        (lambda belief: belief @ A, lambda now, ahead: ahead @ B, set()),
        (lambda belief: shares(A @ belief), lambda now, ahead: ahead @ B, {"transposed"}),
        (lambda belief: shares(belief @ A * B[:, 1]), lambda now, ahead: ahead @ B, {"weighed again"}),
        (lambda belief: belief @ A, lambda now, ahead: now @ B, {"not moved|state that it left"}),
        (lambda belief: belief @ A, lambda now, ahead: B[ahead.argmax()], {"likeliest"}),
    ],
)
def test_a_prediction_is_marked_and_its_slips_named(move, emit, found):
    asked, beliefs = exercise(Subject.PREDICTION), shares(baum_welch_by_hand()[0])
    ahead = move(beliefs[-1])
    answers = in_order(asked, beliefs, ahead, move(ahead), emit(beliefs[-1], ahead))
    assert len(answers) == len(asked.cells()) and slips(asked, answers, found) == found


def tick_by_hand(a=A, weighed="moved", total=lambda moved, w: shares(np.bincount(moved, w, 3)), skip=5):
    def pick(row, number):
        return int((np.cumsum(row) / row.sum() <= number).sum())

    moved = np.array([pick(a[state], number) for state, number in zip(START, NUMBERS, strict=False)])
    weights = B[moved if weighed == "moved" else START, SEEN[0]]
    totals, names = total(moved, weights), np.array(list("abc"), object)
    return (
        np.column_stack([names[moved], weights]),
        totals,
        [names[pick(totals, u)] for u in NUMBERS[skip:][:5]],
    )


@pytest.mark.parametrize(
    ("mistake", "found"),
    [
        ({}, set()),
        ({"a": A.T}, {"transposed"}),
        ({"weighed": "before"}, {"not moved|state that it left"}),
        ({"total": lambda moved, w: np.bincount(moved, w, 3)}, {"not (normalised|divided)"}),
        ({"total": lambda moved, w: np.bincount(moved, minlength=3) / 5}, {"without their weights"}),
        ({"total": lambda moved, w: shares(B[:, 0])}, {"counted once"}),
        ({"skip": 0}, {"used again"}),
    ],
)
def test_a_particle_tick_is_marked_and_its_slips_named(mistake, found):
    given = ParticleSettings(5, start=tuple("abc"[state] for state in START), random_numbers=tuple(NUMBERS))
    asked = exercise(Subject.PARTICLES, replace(MODEL, initial_time=0), particles=given)
    answers = in_order(asked, *tick_by_hand(**mistake))
    assert len(answers) == len(asked.cells()) and slips(asked, answers, found) == found


def test_the_particles_of_the_cs188_notes_are_the_key():
    asked = Exercise(Run(hmmlab.load(example("temperature"))), Subject.PARTICLES)
    key = asked.key(NumberStyle())
    assert " ".join(key[cell] for cell in asked.tables[-1].cells()) == "13 13 13 13 13 13 13 15 13 13"
    assert list(asked.tables[0].rows[0].entries[:2]) == ["15", "0.467"]


def test_the_moves_of_two_actions_may_not_be_counted_together():
    model = Model.categorical(PI, {"x": A, "y": A}, B, states="abc")
    run = Run(Document(model, (Sequence(tuple(map(str, SEEN)), actions=(None, "x", "y", "x")),)))
    asked = Exercise(run, Subject.BAUM_WELCH)
    marks = mark(asked, in_order(asked, *baum_welch_by_hand()[:7]))
    assert first_error(marks)[0].part == "transition.x"
    assert re.search("every action", str(marks[first_error(marks)].diagnosis))


def check_agrees_with_itself(asked):
    """The key is right, is what the arithmetic shows, and is what each step gives from the steps before."""
    style, true = NumberStyle(digits=6), {}
    assert sorted(map(repr, asked.cells())) == sorted(repr(c) for t in asked.tables for c in t.cells())
    assert [each.verdict for each in mark(asked, asked.key(style)).values()] == [RIGHT] * len(asked.cells())
    for step in asked.steps:
        before = np.array([true[cell] for cell in step.needs])
        for work in (step.work, *step.other_ways):
            assert np.exp(work(before)) == pytest.approx(np.exp(step.answer), abs=1e-9)
        true |= dict(zip(step.cells, step.answer, strict=True))
        cell, shown = step.cells[-1], asked.arithmetic(step.cells[-1], ViewOptions(style=style))
        if cell[1] != PATH and getattr(cell[0], "part", "") != "share":
            assert float(shown.value) == pytest.approx(np.exp(true[cell]), abs=1e-9)
    for text in ("0", "0.37", "9e999"):
        assert len(mark(asked, dict.fromkeys(asked.cells(), text))) == len(asked.cells())


@pytest.mark.parametrize("subject", NEW)
@pytest.mark.parametrize("name", ["door", "student", "car", "umbrella-world"])
def test_models_with_actions_sensors_and_parameters(name, subject):
    check_agrees_with_itself(Exercise(Run(hmmlab.load(example(name))), subject))


@settings(max_examples=40)
@given(problems(), st.sampled_from(NEW), st.sampled_from(list(NOTATIONS.values())))
def test_any_model(problem, subject, notation):
    asked = Exercise(Run(Document(problem[0], [problem[1]])), subject, notation)
    try:
        asked.check_markable()
        asked.cells()
    except Refusal:
        assume(False)
    check_agrees_with_itself(asked)


def test_answers_in_every_table_are_saved_and_follow_their_states(tmp_path):
    asked = exercise(Subject.BAUM_WELCH)
    key = asked.key(NumberStyle())
    hmmlab.save(
        replace(asked.run.document, answers=filled_in((), 0, "baum-welch", key)), tmp_path / "a.hmm.json"
    )
    draft = Draft.of(hmmlab.load(tmp_path / "a.hmm.json"))
    assert answers_in(draft.answers, 0, "baum-welch") == key
    turned = draft.with_states_followed({0: 2, 1: 0, 2: 1}).answers
    asked = exercise(Subject.BAUM_WELCH, MODEL.reordered([1, 2, 0], tuple("bca")).checked())
    marks = mark(asked, answers_in(turned, 0, "baum-welch"))
    assert [each.verdict for each in marks.values()] == [RIGHT] * len(key)


def test_a_block_is_pasted_into_the_table_that_has_the_cursor():
    def paste(subject, text, at):
        return pasted_answers(exercise(subject), text, at, NumberStyle())

    row = Row("gamma", 2)
    assert paste(Subject.SMOOTHING, "c\ta\tb\n0.1\t0.2\t0.7", (row, 0)) == {
        (row, 0): "0.2",
        (row, 1): "0.7",
        (row, 2): "0.1",
    }
    drawn = paste(Subject.PARTICLES, "a, b, c, a, b, c", (Row("drawn", item=0), PATH))
    assert drawn == {(Row("drawn", item=at), PATH): name for at, name in enumerate("abcabc")}
    with pytest.raises(Refusal, match="does not fit"):
        paste(Subject.SMOOTHING, "0.1 0.2 0.7\n" * 5, (row, 0))


def test_a_long_run_is_refused_but_for_its_particles():
    run = Run(Document(MODEL, [SEEN * 200]))
    assert "cells to fill in" in str(check_frame(run, ViewOptions(), Subject.BAUM_WELCH, {}))
    assert len(check_frame(run, ViewOptions(), Subject.PARTICLES, {}).order) == 21
