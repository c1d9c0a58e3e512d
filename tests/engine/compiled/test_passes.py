"""The compiled sweeps, held to 60-digit arithmetic and to the readable steps on hostile models."""

import decimal
import math
import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hostile import hostile, stepped_and_swept, sweeps

import hmmlab
from hmmlab import Model
from hmmlab.engine.compiled import passes, sweeper
from hmmlab.engine.compiled.llvm.semirings import ExtendedRange, Scaled
from hmmlab.engine.model.sequence import encoded
from hmmlab.engine.runtime import backend
from hmmlab.engine.runtime import trellis as checkpoints
from hmmlab.engine.runtime.learning.steps import TrainingData
from hmmlab.engine.runtime.trellis import Quantity, Trellis

COINS = Model.categorical([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]])
# A size for each way of laying states out: whole and padded blocks, dense and sparse.
SIZES = [2, 7, 18, 26]
SEEDS = range(int(os.environ.get("HOSTILE_MODELS", 30)))
PRECISE = decimal.Context(60, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


def precisely(model, seen):
    """Forward and backward with no rescaling, in decimals that cannot underflow: α arriving, α, β and ξ."""
    exact = np.vectorize(Decimal, otypes=[object])
    moves, initial = exact(model.transition.dense()), exact(model.initial.values[0])
    logs = exact(model.emission.log_likelihoods(encoded(model, seen)))
    likelihoods = np.vectorize(Decimal.exp, otypes=[object])(logs)
    arriving = [initial if model.initial_time else initial @ moves]
    for likelihood in likelihoods[:-1]:
        arriving.append(arriving[-1] * likelihood @ moves)
    beta = [exact(model.end.values[:, 0] if model.end else np.ones(model.size))]
    for likelihood in likelihoods[:0:-1]:
        beta.append(moves @ (likelihood * beta[-1]))
    alpha, beta = np.array(arriving) * likelihoods, np.array(beta[::-1])
    leaving = np.vstack([initial * (1 - model.initial_time), alpha[:-1]])
    return np.array(arriving), alpha, beta, leaving.T @ (likelihoods * beta) * moves


def assert_shares(found, weights):
    expected = np.array([row / row.sum() for row in weights], float).reshape(weights.shape)
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-305)


def check_against_decimals(model, seen):
    with decimal.localcontext(PRECISE), sweeps(compiled=True):
        arriving, alpha, beta, moves = precisely(model, seen)
        beliefs, possible = hmmlab.smooth(model, seen), sum(any(row) for row in alpha)
        assert_shares(beliefs.predicted, arriving[:possible])
        assert_shares(beliefs.filtered, alpha[:possible])
        assert_shares(hmmlab.forward(model, seen).filtered, alpha[:possible])
        assert_shares(hmmlab.forward(model, seen).predicted, arriving[:possible])
        likelihood = alpha[-1] @ beta[-1]
        if not likelihood:
            assert (beliefs.impossible_at, beliefs.log_likelihood) == (possible + 1, -math.inf)
            with pytest.raises(hmmlab.Refusal, match="impossible"):
                TrainingData(model, [seen]).e_step(model)
            return
        assert beliefs.log_likelihood == pytest.approx(float(likelihood.ln()), rel=1e-12, abs=1e-11)
        assert_shares(beliefs.smoothed, alpha * beta)
        counts = TrainingData(model, [seen] * 2).e_step(model)
        assert counts.log_likelihood == pytest.approx(2 * beliefs.log_likelihood, rel=1e-12, abs=1e-11)
        assert_shares(counts.gamma, np.vstack([alpha * beta] * 2))
        expected = (2 * moves / likelihood).astype(float)
        np.testing.assert_allclose(counts.tables["transition"].dense(), expected, rtol=1e-9, atol=1e-100)
        assert counts.tables["transition"].is_sparse == model.transition.is_sparse


def check_best_paths(model, seen):
    stepped, swept = stepped_and_swept(lambda: hmmlab.viterbi(model, seen))
    assert swept.path.tolist() == stepped.path.tolist()
    assert (swept.tied, swept.impossible_at) == (stepped.tied, stepped.impossible_at)
    assert swept.log_probability == pytest.approx(stepped.log_probability, rel=1e-12, abs=1e-12)


def check_tracks(model, seen):
    def ask():
        trellis = Trellis(model, encoded(model, seen))
        ticks = np.arange(trellis.possible_until(len(seen)), 0, -1)
        asked = set(Quantity) - ({Quantity.BETA, Quantity.SMOOTHED} if trellis.impossible_at else set())
        paths = [trellis.best_path(tick) for tick in ticks[::17]]
        traced = [(path.states.tolist(), path.ties.tolist(), path.ends_tied) for path in paths]
        return traced, {quantity: trellis.columns(quantity, ticks) for quantity in asked}

    (stepped_paths, stepped), (swept_paths, swept) = stepped_and_swept(ask)
    assert swept_paths == stepped_paths
    assert swept.keys() == stepped.keys()
    for quantity, logs in stepped.items():
        np.testing.assert_allclose(swept[quantity], logs, rtol=1e-10, atol=1e-9, err_msg=quantity.name)


CHECKS = [check_against_decimals, check_best_paths, check_tracks]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("check", CHECKS)
def test_hostile_models(check, size):
    for seed in SEEDS:
        check(*hostile(size, seed))


@pytest.mark.parametrize("kept_cells", [0, 2**24])
@pytest.mark.parametrize("check", CHECKS)
def test_chunks_and_checkpoints_change_nothing(check, kept_cells, monkeypatch):
    monkeypatch.setattr(passes, "_CELLS_AT_ONCE", 0)
    monkeypatch.setattr(passes, "_LEAST_STEPS_AT_ONCE", 5)
    monkeypatch.setattr(passes, "_KEPT_CELLS", kept_cells)
    monkeypatch.setattr(checkpoints, "_KEPT_CELLS", kept_cells or 200)
    monkeypatch.setattr(backend, "_COMPILED_CELLS_BETWEEN_REPORTS", 70)
    for seed in SEEDS[:12]:
        check(*hostile(7, seed))


def test_hostile_models_exercise_both_number_systems():
    finished = defaultdict(int)
    sweep = sweeper.Sweeper.sweep

    def counted(self, *arguments):
        swept = sweep(self, *arguments)
        finished[self.variant.ring] += 1
        return swept

    with sweeps(compiled=True), mock.patch.object(sweeper.Sweeper, "sweep", counted):
        for seed in range(30):
            hmmlab.forward(*hostile(7, seed))
    assert min(finished[Scaled], finished[ExtendedRange]) >= 5


def test_a_processor_without_wide_vectors_gets_the_same_answers():
    script = f"""
import runpy, sys
sys.path.append({str(Path(__file__).parents[2])!r})
module = runpy.run_path({__file__!r})
for check in module["CHECKS"]:
    for seed in range(8):
        check(*module["hostile"](3, seed))
        check(*module["hostile"](18, seed))
"""
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_a_state_that_falls_below_the_smallest_float_returns():
    seen = [0] * 400 + [1] * 800
    with sweeps(compiled=True):
        beliefs = hmmlab.smooth(COINS, seen)
        assert beliefs.log_likelihood == pytest.approx(-1006.0155969)
        assert beliefs.smoothed[0] == pytest.approx([0, 1])
        shown = Trellis(COINS, np.array(seen)).column(Quantity.FILTERED, 400)
    assert shown[1] == pytest.approx(-400 * math.log(9), rel=1e-13)


def left_to_right(size):
    moves = 0.999 * np.eye(size) + 0.001 * np.eye(size, k=1)
    moves[-1, -1] = 1
    return Model.categorical(np.eye(size)[0], moves, np.random.default_rng(size).dirichlet([1] * 4, size))


@pytest.mark.parametrize("size", [2, 3, 7, 18])
def test_states_that_are_left_far_behind_and_then_return(size, monkeypatch):
    """After tick 500 the symbols are the first state's again, which only a path that stayed can explain."""
    monkeypatch.setattr(passes, "_CELLS_AT_ONCE", 100 * size)
    monkeypatch.setattr(passes, "_LONG_ENOUGH_TO_UNDERFLOW", 100)
    model, random = left_to_right(size), np.random.default_rng(0)
    states = np.repeat([0, 1, size - 1, 0, 1], [100, 100, 300, 500, 100])
    seen = [random.choice(4, p=model.emission.probabilities[state]) for state in states]
    check_against_decimals(model, seen[:500])
    check_against_decimals(model, seen)


def test_exponents_seldom_change_in_a_left_to_right_model():
    model = left_to_right(3)
    forward = passes.forward_sweep(model, encoded(model, hmmlab.sample(model, 5000)), reversible=True)
    assert forward.sweeper.variant.ring is ExtendedRange
    assert 0 < np.count_nonzero(forward.chunk(0).steps.lifts) < 100


def test_a_state_that_an_outlier_all_but_rules_out_can_be_the_only_one_to_stop():
    moves, end = [[1, 0, 0], [0, 0.5, 0.25], [0, 0.25, 0.5]], [0, 0.25, 0.25]
    model = Model.gaussian([0.5, 0.5, 0], moves, [0, 0, 0], sds=[2, 1, 1], end=end)
    with sweeps(compiled=True):
        counts = TrainingData(model, [[0.5, 1e100, 0.3, -0.2]]).e_step(model)
    np.testing.assert_allclose(counts.gamma.sum(axis=1), 1)
    assert not counts.gamma[:, 0].any()
    assert counts.tables["transition"].dense().sum() == pytest.approx(3)


def test_an_outlier_of_any_size_spoils_no_later_tick():
    model = Model.gaussian([1, 0], [[0.5, 0.5], [0, 1]], [0, 1], sds=[1, 2])
    seen = [1e100, 0.3, -0.2, 0.9]
    stepped, swept = stepped_and_swept(lambda: hmmlab.smooth(model, seen).smoothed)
    np.testing.assert_allclose(swept[1:], stepped[1:])


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("leak", [0.01, 1e-30, 1e-55])
def test_a_likelihood_too_small_for_a_float_still_counts(size, leak):
    """The chain is all but sure of a state that the odd reading all but rules out."""
    moves = np.eye(size) * (1 - size * leak) + leak
    model = Model.gaussian(moves[0], moves, 20 * np.arange(size), sds=[1] * size)
    for odd in np.arange(20, 65, 3.0):
        check_against_decimals(model, [0, 0, 0, odd, 0, 0])


@pytest.mark.parametrize("size", SIZES)
def test_several_features_with_gaps_in_each(size):
    random = np.random.default_rng(size)
    chain = random.dirichlet(np.ones(size), size + 1)
    means, sds = random.normal(size=(size, 3)), 0.1 + random.random((size, 3))
    model = Model.gaussian(chain[0], chain[1:], means, sds)
    seen = random.normal(size=(20, 3)) * random.choice([1, 1, 40, np.nan], (20, 3))
    check_against_decimals(model, seen)
    check_best_paths(model, seen)


@pytest.mark.parametrize("symbols", [["0", "1", "2"], ["0", "2", "1"], ["0", "1", "-1"]])
def test_an_array_of_numbers_is_read_by_name(symbols):
    emission = Model.categorical([1], [[1]], [[0.2, 0.3, 0.5]], symbols=symbols).emission
    numbers = np.array(list(map(int, symbols)))
    assert emission.encode(numbers).tolist() == [0, 1, 2]
    for unknown in (-2, 3):
        with pytest.raises(hmmlab.Refusal, match="observation 4"):
            emission.encode(np.append(numbers, unknown))


def test_rows_that_sum_to_more_than_one_do_not_overflow():
    model = Model.of([0.5, 0.5], [[0.5, 0.51], [0.51, 0.5]], rows="as-typed")
    with sweeps(compiled=True):
        beliefs = hmmlab.smooth(model, [None] * 100_000)
    assert beliefs.log_likelihood == pytest.approx(99_999 * math.log(1.01))
    np.testing.assert_allclose(beliefs.smoothed, 0.5)


def test_tied_paths_go_to_the_first_state():
    model = Model.categorical([1 / 7] * 7, np.full((7, 7), 1 / 7), [[0.1 + 0.2, 0.7]] + [[0.3, 0.7]] * 6)
    with sweeps(compiled=True):
        best = hmmlab.viterbi(replace(model, initial_time=0), [0, 1] * 50)
    assert best.tied
    assert not best.path.any()


def test_many_short_sequences_are_counted_as_one_by_one():
    random = np.random.default_rng(0)
    model = Model.categorical([1, 0], [[0.6, 0.2], [0.3, 0.6]], [[0.7, 0.3], [0.2, 0.8]], end=[0.2, 0.1])
    sequences = [random.choice([None, 0, 1], length) for length in random.integers(0, 6, 60)]
    stepped, swept = stepped_and_swept(lambda: TrainingData(model, sequences).e_step(model))
    for part in ("log_likelihood", "gamma", "initial", "end"):
        np.testing.assert_allclose(getattr(swept, part), getattr(stepped, part), rtol=1e-11)
    np.testing.assert_allclose(swept.tables["transition"], stepped.tables["transition"], rtol=1e-11)


def test_a_fit_to_many_arrays_is_the_fit_to_the_same_lists():
    random = np.random.default_rng(0)
    model = Model.categorical([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.7, 0.3], [0.2, 0.8]], initial_time=0)
    arrays = [random.integers(2, size=length) for length in random.integers(0, 9, 40)]
    with sweeps(compiled=False):
        stepped = hmmlab.baum_welch(model, [each.tolist() for each in arrays], iterations=3)
    with sweeps(compiled=True):
        swept = hmmlab.baum_welch(model, arrays, iterations=3)
    np.testing.assert_allclose(swept.log_likelihoods, stepped.log_likelihoods, rtol=1e-12)
    with pytest.raises(hmmlab.Refusal, match=r"sequence 41.*observation 2"):
        hmmlab.baum_welch(model, [*arrays, np.array([0, 7])])
