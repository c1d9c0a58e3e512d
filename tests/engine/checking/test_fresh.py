from fractions import Fraction
from itertools import islice

import numpy as np
import pytest
from driver import example
from oracle import path_probabilities

import hmmlab
from hmmlab import Document, Model
from hmmlab.engine.base import Refusal
from hmmlab.engine.base.number_style import NumberStyle
from hmmlab.engine.checking.exercise import Exercise, Subject
from hmmlab.engine.checking.fresh import fresh_exercises
from hmmlab.engine.stepping.run import Run


def fresh(name, subject=Subject.VITERBI, count=6, seed=0):
    document = hmmlab.load(example(name))
    return document, list(islice(fresh_exercises(Exercise(Run(document), subject), seed), count))


@pytest.mark.parametrize("name", ["boxes", "door", "student", "splice", "casino", "janet"])
def test_the_story_stays_and_the_numbers_are_friendly(name):
    old, exercises = fresh(name)
    for new in (each.run.document for each in exercises):
        assert (new.title, new.model.states, new.model.actions) == (
            old.title,
            old.model.states,
            old.model.actions,
        )
        assert not (new.notes or new.scenes or new.answers or new.sequences[0].states)
        assert new.sequences[0].actions == old.sequences[0].actions and len(new.sequences[0]) <= 10
        for part, table in new.model.tables.items():
            before, after = old.model.tables[part].dense(), table.dense()
            assert np.array_equal(before == 0, after == 0)
            assert all((table.exact(*cell) * 100).denominator == 1 for cell in np.ndindex(table.shape))
            is_larger, is_smaller = before[:, :, None] > before[:, None], after[:, :, None] < after[:, None]
            assert not np.array_equal(before, after) or np.isin(before, (0, 1)).all()
            assert not (is_larger & is_smaller).any()
    assert len({str(each.key(NumberStyle())) for each in exercises}) == len(exercises)


def test_the_state_that_brought_more_umbrellas_still_does():
    emission = [[0.1, 0.9], [0.3, 0.7], [0.8, 0.2]]
    like = Run(Document(Model.categorical([1 / 3] * 3, [[1 / 3] * 3] * 3, emission), [[0, 1, 1]]))
    exercises = islice(fresh_exercises(Exercise(like, Subject.FORWARD), 0), 30)
    umbrellas = {tuple(each.run.model.emission.table.dense()[:, 0]) for each in exercises}
    assert len(umbrellas) > 10 and all(sunny < cloud < rain for sunny, cloud, rain in umbrellas)


def test_one_seed_gives_other_models_for_another_subject():
    models = [fresh("boxes", subject, 1)[1][0].run.model for subject in (Subject.FORWARD, Subject.BACKWARD)]
    assert models[0] != models[1] and fresh("boxes", Subject.FORWARD, 1)[1][0].run.model == models[0]


def test_brute_force_finds_one_best_path_clearly_ahead():
    for each in fresh("boxes", count=30)[1]:
        *_, second, best = sorted(path_probabilities(each.run.model, list(each.run.sequence)).values())
        assert best > second * Fraction(101, 100)


def test_formulas_stay_and_change_through_their_parameters():
    _, exercises = fresh("car", Subject.SMOOTHING)
    assert {each.run.model.transition.text(0, 0) for each in exercises} == {"1-ε"}
    assert len({each.run.model.parameters["ε"] for each in exercises}) > 1
    assert {each.run.sequence.observations[0] for each in exercises} == {None}


def test_measurements_are_rounded_to_what_their_spread_needs():
    model = Model.gaussian([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], means=[0, 5.4321], sds=[1, 2])
    run = next(fresh_exercises(Exercise(Run(Document(model, [[0.1, 4.2]])), Subject.BELIEF), 0)).run
    seen = run.sequence
    assert run.model.emission.means.ravel().tolist() == [0, 5.4]
    assert [round(value, 1) for value in seen] == list(seen) != [0.1, 4.2]


def test_no_random_number_is_near_an_edge():
    for each in fresh("weathers", Subject.PARTICLES)[1]:
        model, moves = each.run.model, each.tables[0]
        for before, number, *_ in (row.entries for row in moves.rows):
            edges = np.cumsum(model.transition.row(model.states.index(before)))[:-1]
            assert len(number) <= 4 and abs(edges - float(number)).min() > 0.004


def test_a_seed_gives_its_own_set():
    first, again, other = ([each.run.document for each in fresh("boxes", seed=seed)[1]] for seed in (1, 1, 2))
    assert first == again != other


def test_a_model_with_nothing_to_vary_is_refused():
    document = Document(Model.categorical([1], [[1]], [[1]]), [[0]])
    with pytest.raises(Refusal, match="too few numbers to vary"):
        next(fresh_exercises(Exercise(Run(document), Subject.FORWARD)))
