"""Baum-Welch against brute force, published figures and hmmlearn, and the faults that peers have had."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from oracle import path_probabilities, problems
from scipy import optimize, sparse

import hmmlab
from hmmlab import Model, Refusal, Sequence, baum_welch
from hmmlab.resources import FOLDER

CHAIN = [0.6, 0.4], [[0.7, 0.3], [0.2, 0.8]]
COINS = Model.categorical(*CHAIN, [[0.8, 0.2], [0.3, 0.7]], symbols="xy")
COUNTS = Model.poisson(*CHAIN, [2, 6])
DIAGONAL = Model.gaussian(*CHAIN, [[0, 1], [2, -1]], [[1, 2], [1.5, 1]])
FULL = Model.gaussian(*CHAIN, [[0, 1], [2, -1]], covariances=[[[1, 0.6], [0.6, 2]], [[2, -1], [-1, 1]]])
STUCK = [1, 0], np.eye(2)


def said(fit):
    return " ".join(map(str, fit.notices))


def with_gaps(sequence, random):
    values = np.array(sequence.observations, float)
    return np.where(random.random(values.shape) < 0.2, np.nan, values)


def brute_force_step(model, observations):
    """Counts along every path, weighed by its probability. Time 0 is a first tick with nothing seen."""
    seen = [None] * (model.initial_time == 0) + observations
    counts = {part: np.full(table.shape, Fraction(0)) for part, table in model.tables.items()}
    for path, chance in path_probabilities(replace(model, initial_time=1), seen).items():
        counts["initial"][0, path[0]] += chance
        np.add.at(counts["transition"], (list(path[:-1]), list(path[1:])), chance)
        if model.end:
            counts["end"][path[-1], 0] += chance
        for state, symbol in zip(path, seen, strict=True):
            if symbol is not None:
                counts["emission"][state, int(symbol)] += chance
    totals = {part: table.sum(axis=1) for part, table in counts.items()}
    totals["transition"] = totals["end"] = totals["transition"] + totals.get("end", 0)
    return {
        part: [
            (row / total if total else old).astype(float)
            for row, total, old in zip(counts[part], totals[part], table.dense(), strict=True)
        ]
        for part, table in model.tables.items()
    }


@given(problems(), st.booleans())
def test_one_iteration_agrees_with_brute_force(problem, is_sparse):
    model, observations = problem
    assume(any(observations) and sum(path_probabilities(model, observations).values()))
    start = replace(model, transition=model.transition.as_sparse()) if is_sparse else model
    learnt = baum_welch(start, [observations], 1).model
    assert learnt.transition.is_sparse == is_sparse
    for part, expected in brute_force_step(model, observations).items():
        np.testing.assert_allclose(learnt.tables[part].dense(), expected, rtol=1e-10)


@pytest.mark.parametrize("fixed", ["initial", "transition", "emission"])
def test_pseudocounts_and_a_fixed_table_agree_with_hmmlearns_priors(fixed):
    hmm = pytest.importorskip("hmmlearn.hmm")
    sequences = [np.random.default_rng(length).integers(2, size=length) for length in (9, 2, 20)]
    priors = dict.fromkeys(("startprob_prior", "transmat_prior", "emissionprob_prior"), 1.5)
    learnt = "ste".replace({"initial": "s", "transition": "t", "emission": "e"}[fixed], "")
    model = Model.categorical(*CHAIN, COINS.emission.table)
    peer = hmm.CategoricalHMM(2, n_iter=5, tol=-np.inf, params=learnt, init_params="", **priors)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = map(np.array, (*CHAIN, model.emission.table))
    peer.fit(np.concatenate(sequences)[:, None], list(map(len, sequences)))
    ours = baum_welch(model, sequences, 5, fix=fixed, pseudocount=0.5).model.tables.values()
    for table, theirs in zip(ours, (peer.startprob_[None], peer.transmat_, peer.emissionprob_), strict=True):
        np.testing.assert_allclose(table.dense(), theirs)


@given(problems())
def test_the_likelihood_never_falls(problem):
    model, observations = problem
    assume(any(observations) and sum(path_probabilities(model, observations).values()))
    assert np.diff(baum_welch(model, [observations], 6).log_likelihoods).min() > -1e-10


@given(st.sampled_from([COUNTS, DIAGONAL, FULL]), st.integers(0, 999), st.integers(0, 1))
def test_the_likelihood_never_falls_with_numbers_gaps_and_locks(model, seed, initial_time):
    random, model = np.random.default_rng(seed), replace(model, initial_time=initial_time)
    sequences = [with_gaps(hmmlab.sample(model, length, seed + length), random) for length in (15, 0, 8)]
    locks = [
        (part, *cell)
        for part, table in model.tables.items()
        for cell in np.ndindex(table.shape)
        if seed % 2 and random.random() < 0.3
    ]
    fit = baum_welch(model, sequences, 8, fix=locks)
    assert np.diff(fit.log_likelihoods).min() > -1e-6
    assert all(fit.model.tables[part].value(i, j) == model.tables[part].value(i, j) for part, i, j in locks)


@pytest.mark.parametrize("model", [COINS, COUNTS, DIAGONAL, FULL])
def test_agrees_with_hmmlearn(model):
    hmm = pytest.importorskip("hmmlearn.hmm")
    sequences = [hmmlab.sample(model, length, length) for length in (60, 35)]
    emission, options = model.emission, {"n_iter": 8, "tol": -1, "init_params": ""}
    values = np.concatenate([each.encoded(emission) for each in sequences]).reshape(95, -1)
    if model is COINS:
        peer = hmm.CategoricalHMM(2, **options)
        peer.emissionprob_ = emission.table.dense()
    elif model is COUNTS:
        peer, values = hmm.PoissonHMM(2, **options), values.astype(int)
        peer.lambdas_ = emission.means
    else:
        peer = hmm.GaussianHMM(2, "full" if emission.full else "diag", covars_prior=0, **options)
        peer.means_, peer.covars_ = emission.means, emission.covariances if emission.full else emission.sds**2
    peer.startprob_, peer.transmat_ = map(np.array, CHAIN)
    peer.fit(values, [60, 35])
    fit = baum_welch(model, sequences, 8)
    assert fit.log_likelihoods == pytest.approx(
        [*peer.monitor_.history, peer.score(values, [60, 35])], abs=1e-8
    )
    assert fit.model.transition.dense() == pytest.approx(peer.transmat_, abs=1e-9)


def test_the_published_earthquake_fit():
    document = hmmlab.load(FOLDER / "examples/15-earthquakes.hmm.json")
    fit = baum_welch(document.model, document.sequences)
    assert (fit.converged, fit.parameters, fit.observations) == (True, 11, 107)
    assert (fit.log_likelihood, fit.aic, fit.bic) == pytest.approx((-328.5275, 679.055, 708.4561), abs=1e-4)


def test_the_published_federal_funds_likelihood():
    document = hmmlab.load(FOLDER / "examples/16-federal-funds.hmm.json")
    assert baum_welch(document.model, document.sequences, 0).log_likelihoods == pytest.approx([-508.63592])


@pytest.mark.parametrize("locked", [[], [0], [2], [3], [1, 4]])
def test_gaps_and_locks_in_a_full_covariance_still_reach_the_maximum(locked):
    model = Model.gaussian([1], [[1]], [[0.5, 1]], covariances=[[[2, 0.3], [0.3, 3]]])
    values = with_gaps(hmmlab.sample(FULL, 40), np.random.default_rng(0))
    fit = baum_welch(model, [values], fix=[("emission", 0, column) for column in locked], tolerance=1e-10)
    free = [column for column in range(5) if column not in locked]

    def misfit(numbers):
        table = model.emission.table.with_cells({(0, k): x for k, x in zip(free, numbers, strict=True)})
        return -replace(model.emission, table=table).log_likelihoods(values).sum()

    best = optimize.minimize(misfit, fit.model.emission.table.row(0)[free])
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-7)


def test_counts_survive_underflow():
    model = Model.categorical([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]])
    fit = baum_welch(model, [[0] * 400 + [1] * 800], 1)
    assert fit.log_likelihoods[0] == pytest.approx(-1006.02, abs=0.01)
    assert fit.model.initial.row(0) == pytest.approx([0, 1])


@pytest.mark.parametrize("model", [COINS, COUNTS, DIAGONAL, FULL])
def test_an_unvisited_state_keeps_its_rows_and_says_so(model):
    stuck = Model.of([1, 0], [[1, 0], ["1/3", "2/3"]], model.emission)
    fit = baum_welch(stuck, [hmmlab.sample(stuck, 20)], 2)
    assert fit.model.transition.written_rows()[1] == ["1/3", "2/3"]
    assert (fit.model.emission.table.row(1) == model.emission.table.row(1)).all()
    assert said(fit) == 'Never visited, so its rows are kept as they were: "1".'


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
@pytest.mark.parametrize("full", [False, True])
def test_a_collapsing_variance_stops_at_a_floor_that_follows_the_scale(unit, full):
    model = Model.gaussian(*CHAIN, [5 * unit, unit], [unit, unit])
    model = replace(model, emission=model.emission.with_covariances(full))
    fit = baum_welch(model, [np.array([5, 5, 5, 0, 1, 2]) * unit])
    assert fit.model.emission.sds[:, 0] / unit == pytest.approx([2.08e-4, 0.8165], rel=0.01)
    assert fit.collapsed
    assert fit.converged
    assert 'floor, which inflates the likelihood: "0"' in said(fit)


def test_a_feature_that_repeats_another_is_floored():
    values = np.random.default_rng(0).normal(size=(200, 1)) * [1, 2]
    fit = baum_welch(FULL, [values], 30)
    assert fit.collapsed
    assert np.diff(fit.log_likelihoods).min() > -1e-4


@pytest.mark.parametrize("full", [False, True])
def test_distant_clusters_are_not_floored(full):
    noise = np.random.default_rng(0).normal(size=(2, 50))
    model = Model.gaussian(*CHAIN, [0, 1e9], [5, 5])
    model = replace(model, emission=model.emission.with_covariances(full))
    fit = baum_welch(model, [np.append(noise[0], noise[1] + 1e9)])
    assert fit.model.emission.sds[:, 0] == pytest.approx(noise.std(axis=1), rel=1e-6)
    assert not fit.notices


def test_an_outlier_100_deviations_away_is_learnt_from():
    values = np.append(np.random.default_rng(0).normal(size=40), 103)
    fit = baum_welch(Model.gaussian(*CHAIN, [0, 3], [1, 1]), [values], 10)
    assert np.isfinite(fit.log_likelihoods).all()
    assert np.diff(fit.log_likelihoods).min() > -1e-9


def test_separate_sequences_have_no_move_between_them():
    model = Model.categorical(*CHAIN, np.eye(2), symbols="xy")
    learnt = baum_welch(model, ["xxx", "yy", ""], 1).model
    assert learnt.transition.dense() == pytest.approx(np.eye(2))
    assert learnt.initial.row(0) == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("model", "bare"),
    [
        (COINS, "xyx"),
        (COINS, ["x", "y"]),
        (COINS, Sequence(("x",))),
        (COUNTS, [1, 2]),
        (COUNTS, ["10", "12"]),
        (COUNTS, np.ones((3, 1))),
        (FULL, np.ones((3, 2))),
    ],
)
def test_one_bare_sequence_is_not_taken_for_many(model, bare):
    with pytest.raises(Refusal, match="list of sequences"):
        baum_welch(model, bare)


def test_running_out_of_iterations_is_not_convergence():
    sequences = [hmmlab.sample(COINS, 50)]
    assert not baum_welch(COINS, sequences, 2).converged
    fit = baum_welch(COINS, sequences, most_iterations=2)
    assert (fit.iterations, fit.converged) == (2, False)
    assert "before convergence" in said(fit)


def test_a_first_fall_from_rounded_rows_is_not_convergence():
    model = Model.categorical([1], [[1]], [[0.505, 0.505]])
    assert baum_welch(model, [[0, 1] * 5]).iterations == 2


def test_an_impossible_sequence_is_refused_by_name_and_tick():
    model = Model.categorical(*STUCK, np.eye(2), symbols="xy")
    with pytest.raises(Refusal, match='sequence "odd" is impossible at tick 3'):
        baum_welch(model, ["xx", Sequence(tuple("xxy"), "odd")])
    endless = Model.categorical([1, 0], [[1, 0], [0, 0.5]], np.eye(2), end=[0, 0.5])
    with pytest.raises(Refusal, match=r"sequence 1 is impossible at tick 3.*stop"):
        baum_welch(endless, [[0, 0]])


def test_a_symmetric_start_is_reported():
    even = Model.categorical([0.5, 0.5], np.full((2, 2), 0.5), [[0.3, 0.7]] * 2, symbols="xy")
    assert 'symmetric: "0", "1"' in said(baum_welch(even, ["xxxyyyxy"]))
    # These states emit alike too, but one comes before the other, which does separate them.
    ordered = Model.of([1, 0], [[0.5, 0.5], [0, 1]], even.emission)
    assert not baum_welch(ordered, ["xxxyyyxy"], 0).notices


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_zeros_stay_zero_and_are_not_parameters_until_there_is_a_pseudocount(layout):
    model = Model.categorical([1, 0], layout([[0.5, 0.5], [0, 1]]), np.eye(2), symbols="xy")
    fit = baum_welch(model, ["xxxy"], 3)
    assert (fit.model.transition.value(1, 0), fit.parameters) == (0, 1)
    fit = baum_welch(model, ["xxxy"], 1, pseudocount=1)
    assert fit.model.transition.dense() == pytest.approx(np.array([[3 / 5, 2 / 5], [1 / 2, 1 / 2]]))
    assert fit.parameters == 5


@pytest.mark.parametrize("is_sparse", [False, True])
def test_free_cells_share_what_locked_ones_leave(is_sparse):
    model = Model.categorical([1, 0], [["1/3", "1/3"], [0.4, 0.4]], np.eye(2), end=["1/3", 0.2])
    model = replace(model, transition=model.transition.as_sparse()) if is_sparse else model
    fit = baum_welch(model, [[0, 0, 1, 0, 1, 0]], 1, fix=[("transition", 0, 0), ("end", 1, 0)])
    assert fit.model.transition.written_rows() == [["1/3", pytest.approx(4 / 9)], [0.8, 0]]
    assert fit.model.end.dense()[:, 0] == pytest.approx([2 / 9, 0.2])
    assert fit.parameters == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fix": "emissions"}, 'no table "emissions"'),
        ({"fix": ["end"]}, 'no table "end"'),
        ({"fix": [("initial", 1, 0)]}, r"no cell \(1, 0\)"),
        ({"pseudocount": -1}, "pseudocount"),
        ({"pseudocount": np.nan}, "pseudocount"),
        ({"iterations": -1}, "iterations"),
        ({"sequences": []}, "no observations"),
        ({"sequences": [[None]]}, "every observation is missing"),
        ({"sequences": ["xy", "xz"]}, "sequence 2: observation 2"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(Refusal, match=message):
        baum_welch(COINS, **{"sequences": ["xy"], **options})


def test_the_features_units_do_not_change_the_fit():
    values, units = with_gaps(hmmlab.sample(FULL, 60), np.random.default_rng(0)), np.array([1e-40, 1e40])
    emission = FULL.emission
    scaled = Model.gaussian(
        *CHAIN, emission.means * units, covariances=emission.covariances * np.outer(units, units)
    )
    plain, rescaled = baum_welch(FULL, [values], 5), baum_welch(scaled, [values * units], 5)
    assert np.diff(rescaled.log_likelihoods) == pytest.approx(np.diff(plain.log_likelihoods))


@pytest.mark.parametrize("length", [100_000, 100_001])
def test_the_m_step_is_the_weighted_mean_and_spread_on_both_sides_of_its_switch(length):
    model = Model.gaussian([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], means=[0, 3], sds=[1, 2])
    values = np.array(hmmlab.sample(model, length).observations)
    values[::7] = np.nan
    seen, gamma = ~np.isnan(values), hmmlab.smooth(model, values).smoothed
    shares = gamma[seen] / gamma[seen].sum(axis=0)
    means = values[seen] @ shares
    learnt = hmmlab.baum_welch(model, [values], 1).model.emission
    assert learnt.means[:, 0] == pytest.approx(means, rel=1e-9)
    assert learnt.sds[:, 0] ** 2 == pytest.approx(((values[seen, None] - means) ** 2 * shares).sum(axis=0))
