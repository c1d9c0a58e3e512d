"""One absurd observation must spoil nothing that comes after it, in any algorithm."""

import numpy as np
import pytest
from hostile import sweeps

import hmmlab
from hmmlab import Document, Model
from hmmlab.engine.explain.nodes import NodeKind
from hmmlab.engine.explain.view_options import Detail, Span, ViewOptions
from hmmlab.engine.frames.path_lists import path_list
from hmmlab.engine.frames.trellis import trellis_frame
from hmmlab.engine.runtime.trellis import Trellis
from hmmlab.engine.stepping.run import Run
from hmmlab.engine.stepping.timelines import Cursor

CHAIN = [0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]]
MODEL = Model.gaussian(*CHAIN, [0, 3], [1, 1.5])
# Beyond 40, an outlier says no more than that its tick is in the broader state.
MILD = 40
OUTLIERS = [1e5, 99999999, 1e30, 1e100]
backends = pytest.mark.parametrize("compiled", [False, True])


def around(outlier):
    return [0, 0.2, outlier, 3, 3, 0.1, 0.3, 0, 1.6, 3.2]


@backends
@pytest.mark.parametrize("outlier", OUTLIERS)
@pytest.mark.parametrize("end", [None, [0.01, 0.001]])
@pytest.mark.parametrize("ticks", [3, 10])
def test_the_best_paths_are_those_of_a_mild_outlier(outlier, end, ticks, compiled):
    model = Model.gaussian(*CHAIN, [0, 3], [1, 1.5], end=end, rows="normalise")
    mild, wild = around(MILD)[:ticks], around(outlier)[:ticks]
    with sweeps(compiled=compiled):
        expected = [each.path.tolist() for each in hmmlab.best_paths(model, mild, 4)]
        assert [each.path.tolist() for each in hmmlab.best_paths(model, wild, 4)] == expected
        for best in hmmlab.viterbi(model, wild), hmmlab.viterbi_each(model, [mild, wild, mild])[1]:
            assert (best.path.tolist(), best.tied) == (expected[0], False)


@backends
@pytest.mark.parametrize("outlier", OUTLIERS)
def test_an_outlier_that_only_an_unreachable_state_could_explain(outlier, compiled):
    def decoded(value):
        model = Model.gaussian(
            [0.5, 0.5, 0], [[0.9, 0.1, 0], [0.2, 0.8, 0], [0, 0, 1]], [0, 3, 0], [1, 1.5, 9]
        )
        return hmmlab.viterbi(model, around(value)).path.tolist()

    with sweeps(compiled=compiled):
        assert decoded(outlier) == decoded(MILD)


@pytest.mark.parametrize("outlier", OUTLIERS)
@pytest.mark.parametrize("states", [3, 8, 20])
def test_the_window_walks_back_through_an_outlier_as_through_a_mild_one(outlier, states):
    """The state that would best explain the outlier cannot be reached, so every score plunges."""
    moves = np.random.default_rng(states).dirichlet(np.ones(states), states)
    moves[:, -1], moves[-1, -1] = 0, 1
    spreads = [*np.linspace(1, 1.5, states - 1), 9]
    parts = [1] + [0] * (states - 1), moves / moves.sum(axis=1, keepdims=True), np.linspace(0, 3, states)
    model = Model.gaussian(*parts, spreads)
    expected = hmmlab.viterbi(model, around(MILD) * 3)
    with sweeps(compiled=True):
        found = Trellis.of(model, around(outlier) * 3).best_path(30)
    assert (found.states.tolist(), found.tied) == (expected.path.tolist(), False)


@backends
def test_a_long_run_neither_invents_ties_nor_loses_them(compiled):
    close = Model.categorical([0.5, 0.5], np.full((2, 2), 0.5), [[0.3, 0.7], [0.3 + 1e-10, 0.7 - 1e-10]])
    level = Model.categorical([0.5, 0.5], np.full((2, 2), 0.5), [[0.3, 0.7], [0.1 + 0.2, 0.7]])
    with sweeps(compiled=compiled):
        best = hmmlab.viterbi(close, np.zeros(5000, int))
        assert best.path.all() and not best.tied
        best = hmmlab.viterbi(level, np.zeros(5000, int))
        assert best.tied and not best.path.any()


@pytest.mark.parametrize("outlier", OUTLIERS)
@pytest.mark.parametrize("kind", [NodeKind.FORWARD, NodeKind.VITERBI, NodeKind.BACKWARD])
def test_a_trellis_is_drawn_as_for_a_mild_outlier(outlier, kind):
    def drawn(value):
        options = ViewOptions(Cursor(1, back=True))
        frame = trellis_frame(
            Run(Document(MODEL, [around(value)])), options, kind, Span(0.5, 10.5, Detail.DOTS)
        )
        return frame.shade.round(9).tolist(), np.round(frame.edges, 9).tolist(), frame.ties

    assert drawn(outlier) == drawn(MILD)


@pytest.mark.parametrize("outlier", OUTLIERS)
def test_each_listed_path_keeps_its_share_of_the_likelihood(outlier):
    for listed in (lambda *given: path_list(*given, 4), path_list):
        mild, wild = (
            listed(Run(Document(MODEL, [around(each)])), ViewOptions(Cursor(10))) for each in (MILD, outlier)
        )
        assert wild.posteriors[:20] == pytest.approx(mild.posteriors[:20])


@backends
def test_particles_keep_the_weights_that_they_carry_through_an_outlier(compiled):
    twins = Model.gaussian([0.5, 0.5], np.eye(2), [[0, 0], [1, 0]], [[1, 1], [1, 1]])
    with sweeps(compiled=compiled):
        run = hmmlab.particle_filter(twins, [(0.9, None), (None, 1e30)], start=[0, 1], resampling="none")
    assert run.belief[1] == pytest.approx(run.belief[0]) != [0.5, 0.5]


def test_learning_does_not_stop_because_the_likelihood_is_too_large_to_show_a_gain():
    seen = list(hmmlab.sample(MODEL, 100, 1))
    start = Model.gaussian([0.5, 0.5], [[0.5, 0.5], [0.5, 0.5]], [0, 3], [1, 1.5])
    mild, wild = (hmmlab.baum_welch(start, [[*seen, each]], fix=["emission"]) for each in (MILD, 1e12))
    assert wild.converged
    np.testing.assert_allclose(wild.model.transition, mild.model.transition, atol=1e-3)
