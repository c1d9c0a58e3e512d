"""The one place that chooses between the algorithms in NumPy and their compiled twins.

Loading numba takes a moment, so a kind of job stays with NumPy until it has cost more than that moment.
If numba cannot be imported, or cannot compile, everything carries on in NumPy.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..algorithms import sampling
from ..algorithms.backward import backward, smooth
from ..algorithms.baum_welch import e_step
from ..algorithms.forward import condition, forward, predict, terminate
from ..algorithms.particle_filter import Particles, particle_filter
from ..algorithms.semiring import FRACTION, LOG, PROBABILITY, Semiring
from ..algorithms.viterbi import ViterbiPath, best_edges, viterbi
from ..base import Array, Bools, Floats, Ints, Message, limits, progress
from ..base.arrays import Joined
from ..base.messages import system_language, translator
from ..model import Model, Table
from ..model.inputs import Belief, Inputs
from ..model.particle_settings import ParticleRecord, ParticleSettings
from ..model.sequence import actions_in, observed

if TYPE_CHECKING:
    from .. import compiled

# How long NumPy may spend on one kind of job, in seconds, before its kernels are loaded.
PATIENCE = 0.25
# Work this quick stays with NumPy where someone may be stepping or editing: a compile would be a stall.
UNNOTICED = 0.025

# What NumPy takes, roughly.
_SECONDS_A_STEP = 5e-6
_SECONDS_A_SUMMED_EDGE = 2e-8
_SECONDS_A_COMPARED_EDGE = 3e-9
_SECONDS_A_CELL = 1e-8
_SECONDS_A_MULTIPLIED_EDGE = 1e-10
_FEWEST_SIDE_BY_SIDE = 10
_STEPS_TO_SET_UP = 60  # For each sequence, however short.
_SECONDS_A_PARTICLE_TICK = 6e-5
_SECONDS_A_PARTICLE = 8e-8
_SECONDS_A_DRAW = 1.5e-7
_SECONDS_A_WEIGHED_DRAW = 2e-5

_SECONDS_BETWEEN_REPORTS = 0.003
_COMPILED_CELLS_BETWEEN_REPORTS = 2**17
_COMPILED_EDGES_BETWEEN_REPORTS = 2**25
_CELLS_AT_ONCE = 2**17
_LEAST_SAFE_LOG = math.log(1e-100)

# Why the compiled loops cannot be used, once that has been found out.
failure: Message | None = None
_spent: defaultdict[Hashable, float] = defaultdict(float)


def _is_worth_compiling(job: Hashable, seconds: float) -> bool:
    """Whether to use the kernels for a job that would take NumPy `seconds`. If so, they have been loaded.

    Each kind of job keeps its own count, so that a small one never waits for another kind's compile.
    """
    global compiled
    if _spent[job] < math.inf and not failure:
        _spent[job] += seconds
        if _spent[job] < PATIENCE:
            return False
        progress.report(0, 0)
        try:
            from .. import compiled
        except Exception as error:  # A numba that does not suit this machine can raise anything.
            _give_up(error)
        _spent[job] = math.inf
    return not failure


@contextmanager
def _or_else_numpy() -> Iterator[None]:
    """Around a call of compiled code. If that cannot be compiled, the lines after the block do the job."""
    try:
        yield
    except compiled.CompileError as error:
        _give_up(error)


def _give_up(error: Exception) -> None:
    global failure
    if not failure:
        import logging

        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        failure = Message("numba cannot be used, so long jobs will be slower ({cause})", cause=cause)
        logging.getLogger("hmmlab").warning("hmmlab: %s", failure.render(translator(system_language())))


def _edges(model: Model) -> int:
    return max(model.size, *[int(table.values.size) for table in model.transitions.values()])


def _seconds(model: Model, ring: Semiring, steps: int) -> float:
    an_edge = _SECONDS_A_COMPARED_EDGE if ring.plus is np.maximum else _SECONDS_A_SUMMED_EDGE
    return steps * (_SECONDS_A_STEP + an_edge * _edges(model))


def _compiles(job: str, model: Model, ring: Semiring, steps: int, *, together: bool = False) -> bool:
    """Whether to compile a recursion. Jobs left to NumPy `together` are counted later, one by one."""
    key = job, ring.plus, min((model.size - 1).bit_length(), 4)  # Each width of vector is compiled apart.
    seconds = _seconds(model, ring, steps)
    is_wanted = steps > 0 and not ring.is_exact and not (together and _spent[key] + seconds < PATIENCE)
    return is_wanted and _is_worth_compiling(key, seconds)


def expect_timing(model: Model) -> None:
    """Turn to the compiled filters now, so that the exact one and the particles are timed alike."""
    _is_worth_compiling("particles", 1)
    _compiles("beliefs", model, LOG, round(1 / _SECONDS_A_STEP))


class ForwardBackward:
    """The likelihood of a whole sequence, and its beliefs when they are asked for."""

    def __init__(self, inputs: Inputs, *, smoothing: bool) -> None:
        self._inputs, ring = inputs, inputs.ring
        self._swept = None
        if _compiles("beliefs", inputs.model, ring, inputs.length * (1 + smoothing)):
            with _or_else_numpy():
                self._swept = compiled.answers.SweptBeliefs(inputs.model, inputs.encoded, smoothing=smoothing)
                self.likelihood: Any = self._swept.log_likelihood
                self.impossible_at = self._swept.impossible_at
                return
        _, alpha, scales = self._forward
        self.likelihood = ring.zero if len(alpha) < inputs.length else ring.one
        if len(alpha) == inputs.length > 0:
            stopping = terminate(alpha[-1], inputs.end, ring) if inputs.model.end else ring.one
            self.likelihood = ring.product(np.concatenate([scales, self._likelihoods[1], [stopping]]))
        self.impossible_at = len(alpha) + 1 if self.likelihood == ring.zero else None

    def table(self, belief: Belief) -> Array:
        """Ticks × states, in ordinary numbers."""
        if self._swept and not failure:
            with _or_else_numpy():
                return self._swept.table(belief)
        inputs, ring, (predicted, alpha, _) = self._inputs, self._inputs.ring, self._forward
        if belief == "smoothed":
            beta = backward(inputs.end, inputs.transitions(), self._likelihoods[0], ring).beta
            return ring.probabilities(smooth(alpha, beta[1:], ring))
        return ring.probabilities(ring.normalise(predicted if belief == "predicted" else alpha)[0])

    @cached_property
    def _likelihoods(self) -> tuple[Array, Array]:
        limits.check_memory(6 * 8 * self._inputs.length * self._inputs.model.size)
        return self._inputs.relative_likelihoods()

    @cached_property
    def _forward(self) -> tuple[Array, Array, Array]:
        return forward(
            self._inputs.initial, self._inputs.transitions(), self._likelihoods[0], self._inputs.ring
        )


def best_path(inputs: Inputs) -> ViterbiPath:
    """Viterbi's path through a sequence that is not empty, in logs."""
    if _compiles("path", inputs.model, LOG.max, 3 * inputs.length):
        with _or_else_numpy():
            return compiled.answers.best_path(inputs.model, inputs.encoded)
    limits.check_memory(4 * 8 * inputs.length * inputs.model.size)
    transitions, (likelihoods, largest) = inputs.transitions(), inputs.relative_likelihoods()
    transitions[0] = None
    found = viterbi(inputs.first, transitions, likelihoods, inputs.end, LOG.max)
    return found._replace(probability=found.probability + largest.sum())


def beliefs_together(
    model: Model, sequences: Joined, belief: Belief, table: Floats, log_likelihoods: Floats
) -> Bools:
    """Fills in the arrays for the sequences that are quicker done together, and says which are left out."""
    steps = len(table) * (1 + (belief == "smoothed")) + _STEPS_TO_SET_UP * (len(sequences) - 1)
    if len(table) and _compiles("beliefs", model, LOG, steps, together=True):
        with _or_else_numpy():
            return compiled.batches.sweep_beliefs(model, sequences, belief, table, log_likelihoods)
    return np.ones(len(sequences), bool)


def paths_together(model: Model, sequences: Joined, paths: Ints, scores: Floats, tied: Bools) -> Bools:
    """Like `beliefs_together`, for Viterbi."""
    steps = 3 * len(paths) + _STEPS_TO_SET_UP * (len(sequences) - 1)
    if len(paths) and _compiles("path", model, LOG.max, steps, together=True):
        with _or_else_numpy():
            return compiled.batches.sweep_paths(model, sequences, paths, scores, tied)
    return np.ones(len(sequences), bool)


def side_by_side(model: Model, sequences: Joined) -> float | None:
    """ln P(O) by the forward algorithm in floats, a tick of every sequence at a time, or None.

    It gives up on a number so small that a product of three such might underflow.
    """
    inputs, lengths = Inputs(model, sequences.values), sequences.lengths[sequences.filled]
    transition = model.only_transition.as_transition(PROBABILITY)
    logs, alpha = [inputs.first, inputs.end, LOG.of(transition.weights)], np.exp(inputs.first)
    if any(each.min(initial=0, where=each > -np.inf) < _LEAST_SAFE_LOG for each in logs):
        return None
    ticks, found, longest = sequences.firsts + 1, 0.0, int(lengths.max())
    for t in range(1, longest + 1):
        progress.report(t, longest)
        likelihoods, largest = inputs.relative_likelihoods(ticks)
        predicted = predict(alpha, transition if t > 1 else None, PROBABILITY)
        alpha, scales = condition(predicted, np.exp(likelihoods), PROBABILITY)
        is_tiny = (likelihoods < _LEAST_SAFE_LOG) & (likelihoods > -np.inf)
        if is_tiny.any() or ((alpha < math.exp(_LEAST_SAFE_LOG)) & (alpha > 0)).any():
            return None
        goes_on = lengths > t
        stopping = terminate(alpha[~goes_on], np.exp(inputs.end), PROBABILITY) if model.end else np.ones(1)
        found += largest.sum() + LOG.of(scales).sum() + LOG.of(stopping).sum()
        alpha, ticks, lengths = alpha[goes_on], ticks[goes_on] + 1, lengths[goes_on]
    return float(found)


def log_likelihood(model: Model, sequences: Joined) -> float:
    """ln P(O) of several sequences, which may not all be empty."""
    if _is_quicker_side_by_side(model, sequences) and (found := side_by_side(model, sequences)) is not None:
        return found
    if _compiles("counts", model, LOG, len(sequences.values) + _STEPS_TO_SET_UP * len(sequences.filled)):
        with _or_else_numpy():
            return compiled.answers.log_likelihood(model, sequences)
    return math.fsum(ForwardBackward(Inputs(model, each), smoothing=False).likelihood for each in sequences)


def _is_quicker_side_by_side(model: Model, sequences: Joined) -> bool:
    """Whether many short sequences are done in NumPy sooner than the kernels could be loaded."""
    ticks, longest = len(sequences.values), int(sequences.lengths.max())
    if ticks < _FEWEST_SIDE_BY_SIDE * longest or model.actions or model.is_sparse or "compiled" in globals():
        return False
    a_tick = _SECONDS_A_CELL * model.size + _SECONDS_A_MULTIPLIED_EDGE * _edges(model)
    _spent["side by side"] += 10 * _SECONDS_A_STEP * longest + a_tick * ticks
    return _spent["side by side"] < PATIENCE


def expect_e_steps(model: Model, sequences: Joined, count: int) -> None:
    """Turn to the compiled loops now if so many E steps are to come, instead of trying NumPy first."""
    steps = 3 * len(sequences.values) + _STEPS_TO_SET_UP * len(sequences.filled)
    _compiles("counts", model, LOG, count * steps, together=True)


def expected_transitions(model: Model, sequences: Joined, gamma: Floats) -> tuple[float, list[Table]] | None:
    """The E step from tick 1 on. Fills in `gamma`, and gives ln P(O) and each table's Σ ξ, or None."""
    if _compiles("counts", model, LOG, 3 * len(gamma) + _STEPS_TO_SET_UP * len(sequences.filled)):
        with _or_else_numpy():
            return compiled.answers.expected_transitions(model, sequences, gamma)
    tables = [(table, table.as_transition(LOG)) for table in model.transitions.values()]
    found, xi = 0.0, {edges: np.zeros(len(edges.sources)) for _, edges in tables}
    for done, number in enumerate(sequences.filled):
        inputs = Inputs(model, sequences[number])
        transitions, (likelihoods, largest) = inputs.transitions(), inputs.relative_likelihoods()
        transitions[0] = None
        with progress.as_step(done, len(sequences.filled)):
            counts = e_step(inputs.first, transitions, likelihoods, inputs.end, LOG)
        if counts is None:
            return None
        found += counts.log_likelihood + largest.sum()
        gamma[sequences.ticks(number)] = counts.gamma
        for edges, uses in counts.xi.items():
            xi[edges] += uses
    return float(found), [table.with_only(edges.sources, edges.targets, xi[edges]) for table, edges in tables]


class Recursion:
    """The forward or backward recursion over one sequence, a stretch at a time. Steps count from 0.

    With the `.max` of the inputs' semiring, the forward recursion gives Viterbi's scores.
    """

    def __init__(self, inputs: Inputs, ring: Semiring, *, is_backward: bool = False) -> None:
        self.inputs, self.ring, self.is_backward = inputs, ring, is_backward
        self._stretches: compiled.answers.Stretches | None = None

    def expect_steps(self, steps: int) -> None:
        """Turn to the compiled loops if so many more steps make them worth it."""
        model, ring = self.inputs.model, self.ring
        is_long = _seconds(model, ring, self.inputs.length * self.inputs.repeats) > UNNOTICED
        if self._stretches is None and is_long and _compiles("stretches", model, ring, steps):
            self._stretches = compiled.answers.Stretches(model, ring.plus is np.maximum, self.is_backward)

    @property
    def steps_at_once(self) -> int:
        """How many steps to take between reports of progress."""
        model = self.inputs.model
        if self._stretches is None or failure:
            return 1 + int(_SECONDS_BETWEEN_REPORTS / _seconds(model, self.ring, 1))
        return 1 + min(
            _COMPILED_CELLS_BETWEEN_REPORTS // model.size, _COMPILED_EDGES_BETWEEN_REPORTS // _edges(model)
        )

    def stretch(self, column: Array, start: int, stop: int) -> tuple[Array, Array]:
        """From the column at step `start`, those up to `stop`, and the scale between each and the next.

        A column is the predicted one, or β. They end before an observation that is impossible.
        """
        inputs, ring = self.inputs, self.ring
        if self._stretches and not failure:
            with _or_else_numpy():
                return self._stretches.sweep(
                    column, inputs.encoded[:: -1 if self.is_backward else 1][start:], stop - start
                )
        if self.is_backward:
            start, stop = inputs.length - stop, inputs.length - start
        likelihoods, largest = inputs.relative_likelihoods(np.arange(start, stop) + 1)
        if self.is_backward:
            beta, scales = backward(column, inputs.transitions(start, stop), likelihoods, ring)
            return beta[::-1], ring.times(scales, largest)[::-1]
        predicted, alpha, scales = forward(
            column, [None, *inputs.transitions(start + 1, stop)], likelihoods, ring
        )
        possible = len(alpha)
        following = predict(alpha[-1], inputs.transition(start + possible + 1), ring) if possible else column
        return np.vstack([predicted, following]), ring.times(scales, largest[:possible])

    def walk_back(self, predicted: Array, start: int, states: Ints, ties: Bools) -> None:
        """Fill in Viterbi's `states` after tick `start` from the last of them, given the ticks' columns."""
        inputs, ring, ticks = self.inputs, self.ring, np.arange(start + 1, start + len(states))
        if self._stretches and not failure:
            with _or_else_numpy():
                self._stretches.walk_back(predicted, inputs.encoded[start:], states, ties)
                return
        delta = ring.normalise(ring.times(predicted, inputs.relative_likelihoods(ticks)[0]))[0]
        for row, table in reversed(list(enumerate(inputs.transitions(start + 1, start + len(states))))):
            assert table
            ways = table.into(states[row + 1])
            winners = ways.sources[best_edges(delta[row], ways, ring)[1]]
            states[row], ties[row + 1] = winners[0], len(winners) > 1


class ParticleStepper:
    """Takes the particle filter through ticks. One seed gives the same particles, compiled or not."""

    def __init__(self, model: Model, settings: ParticleSettings) -> None:
        self.model, self.settings, self._tables = model, settings, list(model.transitions.values())
        self.random = sampling.RandomStream(settings.seed, settings.random_numbers)
        self._sweep: compiled.particles.ParticleSweep | None = None

    def tables_after(self, particles: Particles, encoded: Array) -> list[Table | None]:
        """The table that leads into each of these next ticks; None for one that π already describes."""
        ticks = enumerate(actions_in(encoded).tolist(), particles.tick + 1)
        return [self._tables[action] if tick > self.model.initial_time else None for tick, action in ticks]

    def ring_after(self, particles: Particles) -> Semiring:
        """Fractions if the next tick resamples with given numbers, which must meet the edges exactly."""
        used = particles.used + len(particles.states) * (particles.tick >= self.model.initial_time)
        return FRACTION if used < len(self.random.given) and self.model.emission.has_fractions else LOG

    def ready(self, particles: Particles) -> Particles:
        """The same particles, with their weights in the next tick's semiring."""
        weights = particles.weights
        if weights is None or weights.dtype != object or self.ring_after(particles).is_exact:
            return particles
        return particles._replace(weights=FRACTION.logs(weights))

    def expect_ticks(self, ticks: int, in_all: float = math.inf) -> None:
        """Turn to the compiled filter if so many more ticks, of a run of `in_all`, make it worth it."""
        each = _SECONDS_A_PARTICLE_TICK + _SECONDS_A_PARTICLE * self.settings.count
        is_wanted = self._sweep is None and ticks and in_all * each > UNNOTICED
        if is_wanted and _is_worth_compiling("particles", ticks * each):
            with _or_else_numpy():
                if self.settings.rule.scheme in compiled.particles.SCHEMES:
                    self._sweep = compiled.particles.ParticleSweep(self.model, self.settings, self.random)

    def advance(
        self, particles: Particles, encoded: Array, record: ParticleRecord | None = None
    ) -> tuple[Particles, Ints]:
        """The particles after these observations, and where they had last moved to. Fills in `record`."""
        done = 0
        while done < len(encoded):
            particles, ring = self.ready(particles), self.ring_after(particles)
            rest, has_given = record and record.after(done), particles.used < len(self.random.given)
            if self._sweep and not (has_given or failure):
                with _or_else_numpy():
                    return self._sweep.advance(particles, encoded[done:], rest)
            some = encoded[done : done + (1 if has_given else 1 + _CELLS_AT_ONCE // self.model.size)]
            tables = (table.intervals if table else None for table in self.tables_after(particles, some))
            likelihoods, rule = self.model.emission.likelihoods(observed(some), ring), self.settings.rule
            for step in particle_filter(particles, tables, likelihoods, self.random, rule, ring):
                if record:
                    record.keep(done, step)
                particles, done = step.after, done + 1
                if done < len(encoded):
                    progress.report(done, len(encoded))
        return particles, step.moved


def walk(model: Model, actions: Ints, numbers: Floats, path: Ints) -> None:
    """Fill in a random path from `path[0]` on, with an action and a number for each move."""
    tables = [table.intervals for table in model.transitions.values()]

    def in_parts(walk_on: Callable[[Ints, Floats, Ints], None]) -> None:
        for first in range(0, len(numbers), _CELLS_AT_ONCE):
            progress.report(first, len(numbers))
            some = slice(first, first + _CELLS_AT_ONCE)
            walk_on(actions[some].copy(), numbers[some], path[first:])

    if (seconds := _SECONDS_A_DRAW * len(numbers)) > UNNOTICED and _is_worth_compiling("draws", seconds):
        with _or_else_numpy():
            in_parts(partial(compiled.draws.walk, compiled.draws.guided(tables), model.size))
            return
    in_parts(partial(sampling.walk, tables))


def walk_towards(table: Table, log_beta: Floats, numbers: Floats, path: Ints, in_all: int) -> None:
    """Like `walk`, for one part of a path of `in_all` ticks, with each move weighed by β at its end."""
    edges, seconds = table.as_transition(LOG), _SECONDS_A_WEIGHED_DRAW * in_all
    if seconds > UNNOTICED and _is_worth_compiling("weighed draws", seconds * len(numbers) / in_all):
        with _or_else_numpy():
            ways, spare = edges.reversed, np.empty(len(edges.reversed.sources))
            starts = np.append(ways.starts, len(spare))
            compiled.draws.walk_towards(spare, starts, ways.sources, ways.weights, log_beta, numbers, path)
            return
    sampling.walk_towards(edges, log_beta, numbers, path)
