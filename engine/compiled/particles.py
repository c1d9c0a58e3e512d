"""The particle filter, compiled, for many ticks at a time. One seed gives the same particles either way."""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from ..algorithms.particle_filter import Particles
from ..algorithms.resampling import BELOW_ONE, ROUNDING, multinomial, residual, stratified, systematic
from ..algorithms.sampling import RandomStream, scramble, uniform
from ..base import Array, Floats, Ints, log, progress
from ..model import Model
from ..model.particle_settings import ParticleRecord, ParticleSettings
from ..model.sequence import actions_in, observed
from .draws import CELLS_AN_INTERVAL, Intervals, guide_cells, guide_row, guided, pick
from .llvm.compiler import inlined, kernel, unsigned

SCHEMES = (multinomial, systematic, stratified, residual)
_MULTINOMIAL, _SYSTEMATIC, _STRATIFIED, _RESIDUAL = range(len(SCHEMES))
_WORK_BETWEEN_REPORTS = 2**20
# Rows of 0.1, 0.2, 0.7 and of 0.5, 0.5 have the same sum, but for rounding.
_EVEN = 1e-14


register_jitable(scramble)
register_jitable(uniform)


class ParticleOptions(NamedTuple):
    transitions: Intervals
    log_row_sums: Floats
    rows_are_even: bool  # Whether every row of A has the same sum.
    key: np.uint64
    scheme: int
    least_size: float  # A tick resamples if its effective size is below this.
    by_state: bool


class ParticleArrays(NamedTuple):
    """The particles, and room to work on them."""

    states: Ints
    moved: Ints
    weights: Floats  # Logs.
    shares: Floats
    counts: Ints  # By state.
    state_strip: Intervals
    particle_strip: Intervals


@kernel
def _advance(
    options: ParticleOptions,
    arrays: ParticleArrays,
    logs: Floats,
    actions: Ints,
    record: ParticleRecord,
    stays: bool,
    carries: bool,
    used: int,
) -> tuple[bool, int]:
    """Take a tick for each row of log-likelihoods, without a move before the first if `stays`.

    Takes and gives whether the particles carry weights, and how many random numbers have been used.
    """
    count, size = len(arrays.states), len(arrays.counts)
    for tick in range(len(logs)):
        moves, totals = tick > 0 or not stays, record.weighted[tick]
        offset = actions[tick] * size  # Where the rows of this tick's table begin.
        _move(options, arrays, moves, offset, used)
        used += count * moves
        if options.by_state and options.rows_are_even and options.least_size == math.inf and not carries:
            log_total, effective_size = _weigh_states(arrays, logs[tick], totals)
            log_total += options.log_row_sums[0] if moves else 0.0
        else:
            log_total, effective_size = _weigh_particles(
                options, arrays, logs[tick], totals, moves, offset, carries
            )
        record.log_evidence[tick] = log_total - (0.0 if carries else math.log(count))
        record.effective_size[tick] = effective_size

        restarts = log_total == -math.inf
        if restarts:
            for state in range(size):
                totals[state] = 1 / size
        carries = not (restarts or effective_size * (1 + 1e-12) < options.least_size)
        if carries:
            for particle in range(count):
                arrays.states[particle] = arrays.moved[particle]
        else:
            by_state = restarts or options.by_state
            strip, shares = (
                (arrays.state_strip, totals) if by_state else (arrays.particle_strip, arrays.shares)
            )
            used += _resample(options, arrays, strip, shares, used)

        for state in range(size):
            record.belief[tick, state] = totals[state] if carries else arrays.counts[state] / count
        for particle in range(record.moved.shape[1]):
            record.moved[tick, particle] = arrays.moved[particle]
            record.resampled[tick, particle] = arrays.states[particle]
    return carries, used


@inlined
def _number(options: ParticleOptions, position: int) -> float:
    number: float = uniform(options.key + np.uint64(position))
    return number


@inlined
def _move(options: ParticleOptions, arrays: ParticleArrays, moves: bool, offset: int, used: int) -> None:
    """Fills in `moved` and `counts`."""
    for state in range(len(arrays.counts)):
        arrays.counts[state] = 0
    for particle in range(len(arrays.states)):
        state = arrays.states[particle]
        if moves:
            state = pick(options.transitions, offset + state, _number(options, used + particle))
        arrays.moved[particle] = state
        arrays.counts[unsigned(state)] += 1


@inlined
def _weigh_states(arrays: ParticleArrays, logs: Floats, totals: Floats) -> tuple[float, float]:
    """Weigh particles whose weight depends only on their state. Gives ln Σ w and the effective size."""
    peak, total, squares = -math.inf, 0.0, 0.0
    for state in range(len(totals)):
        peak = max(peak, logs[state] if arrays.counts[state] else -math.inf)
    if peak == -math.inf:
        return peak, 0.0
    for state in range(len(totals)):
        weight = math.exp(logs[state] - peak) if arrays.counts[state] else 0.0
        totals[state] = weight * arrays.counts[state]
        total += totals[state]
        squares += totals[state] * weight
    for state in range(len(totals)):
        totals[state] /= total
    return peak + math.log(total), total * total / squares


@inlined
def _weigh_particles(
    options: ParticleOptions,
    arrays: ParticleArrays,
    logs: Floats,
    totals: Floats,
    moves: bool,
    offset: int,
    carries: bool,
) -> tuple[float, float]:
    """Like `_weigh_states`, for any particles. Also fills in their normalised `weights` and `shares`."""
    largest, peak, total, squares = -math.inf, -math.inf, 0.0, 0.0
    for state in range(len(logs)):
        largest = max(largest, logs[state])
    if largest == -math.inf:
        return largest, 0.0
    for particle in range(len(arrays.states)):
        weight = logs[arrays.moved[particle]] - largest
        weight += options.log_row_sums[offset + arrays.states[particle]] if moves else 0.0
        arrays.weights[particle] = weight = weight + (arrays.weights[particle] if carries else 0.0)
        peak = max(peak, weight)
    if peak == -math.inf:
        return peak, 0.0
    for state in range(len(totals)):
        totals[state] = 0
    for particle in range(len(arrays.states)):
        arrays.shares[particle] = weight = math.exp(arrays.weights[particle] - peak)
        totals[arrays.moved[particle]] += weight
        total += weight
        squares += weight * weight
    log_total = math.log(total)
    for particle in range(len(arrays.states)):
        arrays.shares[particle] /= total
        arrays.weights[particle] = arrays.weights[particle] - peak - log_total
    for state in range(len(totals)):
        totals[state] /= total
    return largest + peak + log_total, total * total / squares


@inlined
def _resample(
    options: ParticleOptions, arrays: ParticleArrays, strip: Intervals, shares: Floats, used: int
) -> int:
    """Fills in `states` and `counts`, and gives how many random numbers that took."""
    count, edges = len(arrays.states), strip.edges
    for state in range(len(arrays.counts)):
        arrays.counts[state] = 0
    copied, total = 0, 0.0
    for interval in range(len(shares)):
        share = shares[interval]
        if options.scheme == _RESIDUAL:
            copies = int(share * count + ROUNDING)
            share = max(share * count - copies, 0.0)
            for particle in range(copied, copied + copies):
                _place(arrays, particle, strip.columns[interval])
            copied += copies
        edges[interval] = total = total + share
    if copied == count:
        return 0
    for interval in range(len(shares)):
        edges[interval] /= total

    if options.scheme in (_MULTINOMIAL, _RESIDUAL):
        guide_row(strip, 0, 0, len(shares))
        for draw in range(count - copied):
            _place(arrays, copied + draw, pick(strip, 0, _number(options, used + draw)))
        return count - copied
    interval, number = 0, _number(options, used)
    for particle in range(count):
        if options.scheme == _STRATIFIED:
            number = _number(options, used + particle)
        while edges[unsigned(interval)] <= min((particle + number) / count, BELOW_ONE):
            interval += 1
        _place(arrays, particle, strip.columns[unsigned(interval)])
    return 1 if options.scheme == _SYSTEMATIC else count


@inlined
def _place(arrays: ParticleArrays, particle: int, state: int) -> None:
    arrays.states[unsigned(particle)] = state
    arrays.counts[unsigned(state)] += 1


class ParticleSweep:
    """Drives the kernel, for ticks that have no given random numbers left."""

    def __init__(self, model: Model, settings: ParticleSettings, random: RandomStream) -> None:
        self._model, tables, rule = model, model.transitions.values(), settings.rule
        sums, intervals = (
            np.concatenate([table.sums for table in tables]),
            [each.intervals for each in tables],
        )
        progress.report(0, 1)
        self._options = ParticleOptions(
            guided(intervals),
            log(sums),
            bool(np.ptp(sums) <= _EVEN * sums.max()),
            random.key,
            SCHEMES.index(rule.scheme),
            float(rule.threshold * settings.count),
            rule.by_state,
        )

    def advance(
        self, particles: Particles, encoded: Array, record: ParticleRecord | None
    ) -> tuple[Particles, Ints]:
        """The particles after these observations, and where they had last moved to. Fills in `record`."""
        model, arrays = self._model, self._arrays(particles)
        carries, used, so_far = particles.weights is not None, particles.used, particles.log_evidence
        at_once = min(len(encoded), 1 + _WORK_BETWEEN_REPORTS // (len(particles.states) + 4 * model.size))
        unkept = ParticleRecord.empty(0 if record else at_once, model.size, 0)
        for start in range(0, len(encoded), at_once):
            if start:
                progress.report(start, len(encoded))
            some = encoded[start : start + at_once]
            logs = np.ascontiguousarray(model.emission.log_likelihoods(observed(some)))
            stays = particles.tick + start < model.initial_time
            rows = record.after(start) if record else unkept
            carries, used = _advance(
                self._options, arrays, logs, actions_in(some).copy(), rows, stays, carries, used
            )
            so_far += float(rows.log_evidence[: len(logs)].sum())
        weights = arrays.weights if carries else None
        return Particles(arrays.states, weights, particles.tick + len(encoded), used, so_far), arrays.moved

    def _arrays(self, particles: Particles) -> ParticleArrays:
        count, size = len(particles.states), self._model.size
        moved, weights = np.empty(count, np.intp), np.empty(count)
        if particles.weights is not None:
            weights[:] = particles.weights

        def strip(columns: Ints) -> Intervals:
            cells = guide_cells(min(CELLS_AN_INTERVAL * len(columns), 2 * count))
            return Intervals(np.empty(len(columns)), columns, np.empty((1, cells), np.int32))

        counts = np.empty(size, np.intp)
        return ParticleArrays(
            particles.states.copy(),
            moved,
            weights,
            np.empty(count),
            counts,
            strip(np.arange(size)),
            strip(moved),
        )
