"""Every number in a lesson's words is the engine's, in both languages, and scenes survive every edit."""

import json
import re
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

import hmmlab
from hmmlab import resources
from hmmlab.engine.editing import naming
from hmmlab.engine.editing.draft import Draft
from hmmlab.engine.editing.generators import load_example
from hmmlab.engine.files import model_file, recovery
from hmmlab.engine.model.scenes import Bookmark, Scene, Selected
from hmmlab.engine.runtime.story import Story

SUNNY, RAIN, SNOW = range(3)
UMBRELLA, NONE = range(2)


class Worked:
    """What the engine makes of a lesson. Ticks are counted from 1."""

    def __init__(self, document):
        self.model, self.seen = document.model, document.sequences[0].observations
        self.settings, self.days = document.particles, [scene.view.tick for scene in document.scenes]
        self.pi = self.model.initial.dense()[0]
        self.a, self.b = self.model.transition.dense(), self.model.emission.table.dense()
        self.passes = hmmlab.smooth(self.model, self.seen)
        self.predicted, self.filtered, self.smoothed, self.beta = (
            dict(enumerate(np.asarray(table), 1))
            for table in (
                self.passes.predicted,
                self.passes.filtered,
                self.passes.smoothed,
                np.exp(self.passes.log_beta),
            )
        )

    def particles(self, count=None):
        return hmmlab.particle_filter(self.model, self.seen, count or self.settings.count, self.settings.seed)


def what_is_hidden(w):
    rain = {tick: belief[RAIN] for tick, belief in w.filtered.items()}
    assert rain[1] > 0.5 > rain[3]
    story = Story(w.model, len(w.seen), w.settings.seed).sequence()
    assert story.observations == w.seen and story.states[:3] == ("Rain",) * 3
    wet, dry = w.b[RAIN], w.b[SUNNY]
    return [
        [],
        [w.a[RAIN, RAIN]],
        [wet[UMBRELLA], dry[UMBRELLA]],
        [],
        [w.days[4], w.pi[RAIN], rain[1], wet[UMBRELLA] / dry[UMBRELLA]],
        [w.predicted[2][RAIN]],
        [rain[2]],
        [w.days[7], 0, 1, rain[3], dry[NONE], wet[NONE]],
        [w.days[8]],
    ]


def forward(w):
    first, predicted = w.filtered[1], w.predicted[2]
    weights = predicted * w.b[:, UMBRELLA]
    assert w.filtered[3].argmax() == SUNNY
    return [
        [w.days[0], first[RAIN], first[SUNNY]],
        [first[RAIN], w.a[RAIN, RAIN], first[SUNNY], w.a[SUNNY, RAIN], w.days[1], predicted[RAIN]],
        [w.b[RAIN, UMBRELLA], predicted[RAIN], weights[RAIN], weights[SUNNY]],
        [weights.sum(), w.filtered[2][RAIN]],
        [w.days[4], w.filtered[3][SUNNY]],
        [np.exp(w.passes.log_likelihood)],
    ]


def smoothing(w):
    return [
        [w.days[0], w.filtered[3][RAIN]],
        [w.smoothed[6][RAIN]],
        [w.days[2], w.beta[4][RAIN], w.beta[4][SUNNY]],
        [w.days[3], w.smoothed[3][RAIN], w.filtered[3][RAIN]],
        [],
    ]


def viterbi(w):
    sunny, cloud, rain = range(3)
    best = hmmlab.viterbi(w.model, w.seen)
    assert [belief.argmax() for belief in w.smoothed.values()] == [rain, sunny, sunny]
    assert list(best.path) == [cloud, sunny, sunny]
    first = w.pi * w.b[:, UMBRELLA]
    second = (first[:, None] * w.a).max(axis=0) * w.b[:, NONE]
    assert second.argmax() == cloud
    ways = [first[sunny], w.a[sunny, sunny], first[cloud], w.a[cloud, sunny]]
    return [
        [w.a[rain, sunny]],
        [],
        [w.days[2], first[rain], first[cloud], first[sunny]],
        [w.days[3], *ways, w.b[sunny, NONE], second[sunny]],
        [w.days[4], np.exp(best.log_probability)],
        [len(w.seen), w.days[5]],
    ]


def particles(w):
    run, count = w.particles(), w.settings.count
    wet, weights = run.moved[0].sum(), w.b[:, UMBRELLA]
    totals = wet * weights[RAIN], weights[run.moved[0]].sum()
    assert abs(np.asarray(w.particles(1000).belief)[5, RAIN] - w.filtered[6][RAIN]) < 0.05
    return [
        [count, wet, w.days[0]],
        [weights[RAIN], weights[SUNNY]],
        [wet, weights[RAIN], count - wet, weights[SUNNY], *totals, np.asarray(run.weighted)[0, RAIN]],
        [count, run.resampled[0].sum()],
        [],
        [w.days[5], (run.resampled[5] == RAIN).sum(), count, w.filtered[6][RAIN], 1000],
    ]


def when_particles_fail(w):
    run = w.particles()
    assert SNOW not in run.moved[:6] and w.filtered[6][SNOW] > 0.999
    return [
        [w.a[SUNNY, SNOW], w.days[0], w.settings.count],
        [w.days[1], w.filtered[4][SNOW]],
        [np.asarray(run.weighted)[3, SNOW]],
        [0.999, np.asarray(run.belief)[5, SNOW]],
        [1000, w.days[4], np.asarray(w.particles(1000).belief)[3, SNOW], w.settings.count],
    ]


def learning(w):
    true = hmmlab.load(resources.lesson_files()[0]).model
    assert hmmlab.sample(true, 100, seed=3).observations == w.seen
    fit = hmmlab.baum_welch(w.model, [w.seen])
    curve, learnt = fit.log_likelihoods, fit.model.emission.table.dense()
    blind = hmmlab.fit_restarts(w.model, [w.seen])
    assert 0 < curve[-1] - blind.log_likelihood < 1.5
    differences = hmmlab.match_states(blind.model, fit.model).largest_differences
    assert max(differences["transition"], differences["emission"]) < 0.05
    return [
        [len(w.seen)],
        [],
        [curve[0], curve[1]],
        [w.days[3], curve[10]],
        [*learnt[:, UMBRELLA], *true.emission.table.dense()[:, UMBRELLA]],
        [],
    ]


LESSONS = (what_is_hidden, forward, smoothing, viterbi, particles, when_particles_fail, learning)


def numbers_in(scene):
    return re.findall(r"-?\d+(?:\.\d+)?", f"{scene.question} {scene.caption}".replace("−", "-"))


@pytest.mark.parametrize(("path", "work"), list(zip(resources.lesson_files(), LESSONS, strict=True)))
def test_every_number_in_a_lesson_is_the_engines(path, work):
    english, chinese = hmmlab.load(path), load_example(path, "zh_CN")
    for scene, translated, values in zip(english.scenes, chinese.scenes, work(Worked(english)), strict=True):
        for text, value in zip(numbers_in(scene), values, strict=True):
            half = 10.0 ** Decimal(text).as_tuple().exponent / 2 if "." in text else 1e-9
            assert float(text) == pytest.approx(value, abs=half), scene.caption
        assert sorted(numbers_in(translated)) == sorted(numbers_in(scene))
        assert translated.caption != scene.caption and translated.view == scene.view
        assert translated.question != scene.question or not scene.question


@pytest.fixture
def lesson():
    document = hmmlab.load(resources.lesson_files()[3])
    scenes = (
        Scene(
            "<b>雨</b>", Bookmark("forward", tick=2, phase=0, cell=2, selection=Selected("forward", 0)), "?"
        ),
        Scene("A particle", Bookmark("particles", sequence=1, cell=2, selection=Selected("move", 0))),
    )
    return replace(document, sequences=document.sequences * 2, scenes=scenes)


def test_saving_and_recovery_keep_the_scenes(lesson, tmp_path):
    assert model_file.read(model_file.write(lesson)).scenes == lesson.scenes
    assert "scenes" not in json.loads(model_file.write(replace(lesson, scenes=())))
    recovery.RecoveryFile(tmp_path, is_owned=False).keep(Draft.of(lesson))
    [file] = recovery.abandoned_files(tmp_path)
    assert recovery.read_work(file).draft.scenes == lesson.scenes


def test_a_scene_follows_its_state_and_its_sequence(lesson):
    state, particle = naming.with_state_order(Draft.of(lesson), [2, 0, 1]).scenes
    assert (state.view.cell, state.view.selection.index, particle) == (0, 1, lesson.scenes[1])
    assert naming.with_state_order(Draft.of(lesson), [1, 2]).scenes[0].view.selection.index is None
    assert [scene.view.sequence for scene in Draft.of(lesson).without_sequence(0).scenes] == [0, 0]


def test_a_faulty_scene_is_refused_by_its_place(lesson):
    content = model_file.to_json(lesson) | {"scenes": [{"caption": "", "asks": "colour"}]}
    with pytest.raises(hmmlab.Refusal, match=r"scenes\[0\]\.asks"):
        model_file.from_json(content)
