"""One tick of the particle filter, as far as the cursor has got through it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..base import Floats, Ints, Message
from ..explain.explainer import Explainer
from ..explain.explanation import Explanation
from ..explain.expressions import evaluate
from ..explain.forward import explain_impossible
from ..explain.nodes import Node, NodeKind
from ..explain.particles import PHASES, explain_start, state_total
from ..explain.view_options import ViewOptions
from ..runtime.particles.draws import Draw, move_draw, resampling_draw, start_draw
from ..runtime.particles.results import MOST_LISTED
from ..runtime.particles.ticks import ParticleTick
from ..stepping.run import Run
from ..stepping.timelines import RESAMPLE
from .axis import pooled

_KINDS = (NodeKind.MOVE, NodeKind.WEIGHT, NodeKind.TOTAL, NodeKind.DRAW)
_MOST_LABELLED = 24
_MOST_MARKS = 120
_MOST_FLOWS = 40
# Flows are drawn from this many particles, which is plenty to set a line's width.
_FLOW_SAMPLE = 20_000


class ParticleRow(NamedTuple):
    """The particles that have got this far: their weight in each state, and their states if they are few."""

    belief: Floats
    states: Ints | None = None
    weights: Floats | None = None  # Of each, as a part of the heaviest.


class Strip(NamedTuple):
    """[0, 1) cut into (low, high, state) intervals, with the points drawn so far and the one in question."""

    intervals: list[tuple[float, float, int]]
    picked: tuple[float, float]
    point: float | None
    points: Floats


@dataclass(frozen=True, eq=False)
class StageFrame:
    """`flows` are (source, target, fraction). `focus` is the particle, state or draw being explained."""

    states: tuple[str, ...]
    count: int
    focus: Node
    before: ParticleRow
    strip: Strip | None
    usage: Message
    seen: str | None = None
    action: str | None = ""  # None where π already describes the tick, so that nothing moves.
    moved: ParticleRow | None = None
    flows: list[tuple[int, int, float]] = field(default_factory=list)
    weighted: ParticleRow | None = None
    totals: list[str] = field(default_factory=list)
    after: ParticleRow | None = None


def stage_frame(run: Run, options: ViewOptions) -> StageFrame | Message:
    cursor, size, count = options.cursor, run.model.size, run.document.particles.count
    if run.trellis.possible_until(cursor.tick) < cursor.tick:
        return Message("The evidence is impossible, so the particles stop before this tick.")
    focus, particles = _focus(run, options), run.particles
    if not cursor.tick:
        draw = start_draw(particles.filter, int(particles.start.states[focus.index]), focus.index)
        before, strip = _row(particles.start.states, size, count), _strip(draw, np.empty(0)) if draw else None
        return StageFrame(run.model.states, count, focus, before, strip, _usage(run, particles.start.used))

    step = particles.at(cursor.tick)
    moves, weights, totals, draws = (_done(run, options, kind) for kind in _KINDS)
    explainer = Explainer(run, options)
    return StageFrame(
        run.model.states,
        count,
        focus,
        _row(step.before.states, size, count, step.carried_shares),
        _strip_at(run, step, focus, draws),
        _usage(run, _numbers_used(step, moves, draws)),
        explainer.seen(cursor.tick),
        run.action(cursor.tick) if cursor.tick > run.model.initial_time else None,
        _moved(step, moves),
        _flows(step, min(moves, _FLOW_SAMPLE), size),
        _weighted(step, weights) if weights else None,
        _totals(explainer, step, totals) if size <= _MOST_LABELLED else [],
        _after(step, draws) if draws else None,
    )


def explain_particles(run: Run, options: ViewOptions) -> Explanation:
    explainer, tick = Explainer(run, options), options.cursor.tick
    if (reached := run.trellis.possible_until(tick)) < tick:
        return explain_impossible(explainer, reached + 1)
    focus = _focus(run, options)
    if not tick:
        return explain_start(explainer, focus.index)
    return PHASES[_KINDS.index(focus.kind)](explainer, run.particles.at(tick), focus.index)


def _focus(run: Run, options: ViewOptions) -> Node:
    """The node to explain: the one that was clicked, else the cursor's cell, else the phase's first."""
    cursor, selection, tick = options.cursor, options.selection, options.cursor.tick
    kind = _KINDS[RESAMPLE if cursor.phase is None else cursor.phase] if tick else NodeKind.START
    clicked = selection.kind if tick and selection.tick is not None and selection.kind in _KINDS else None
    if clicked and selection.index is not None and selection.index < _done(run, options, clicked):
        return Node(clicked, tick, selection.index)
    if cursor.cell is not None:
        return Node(kind, tick, cursor.cell)
    if selection.kind is kind and selection.index is not None and selection.index < kind.rows(run.document):
        return Node(kind, tick, selection.index)
    return Node(kind, tick, int(run.particles.at(tick).totals.argmax()) if kind is NodeKind.TOTAL else 0)


def _done(run: Run, options: ViewOptions, kind: NodeKind) -> int:
    """How many nodes of one row of the stage the cursor has reached."""
    cursor, phase = options.cursor, _KINDS.index(kind)
    if cursor.phase == phase and cursor.cell is not None:
        return cursor.cell + 1
    return kind.rows(run.document) if cursor.has_done(phase) else 0


def _moved(step: ParticleTick, done: int) -> ParticleRow:
    if done == len(step.moved) > MOST_LISTED:
        return _whole_row(step.moved_belief)
    return _row(step.moved[:done], len(step.totals), len(step.moved), step.carried_shares)


def _weighted(step: ParticleTick, done: int) -> ParticleRow:
    if done == len(step.moved) > MOST_LISTED:
        return _whole_row(step.totals.astype(float) * (not step.restarted))
    return _row(step.moved[:done], len(step.totals), len(step.moved), step.shares.astype(float))


def _after(step: ParticleTick, done: int) -> ParticleRow:
    if done == len(step.moved) > MOST_LISTED:
        return _whole_row(step.belief)
    kept = None if step.after.weights is None else step.shares.astype(float)
    return _row(step.after.states[:done], len(step.totals), len(step.moved), kept)


def _row(states: Ints, size: int, count: int, weights: Floats | None = None) -> ParticleRow:
    """From the states of the first few of `count` particles, and the normalised weights of them all."""
    own = None if weights is None else weights[: len(states)]
    belief = pooled(np.bincount(states, own, size)[None] / (count if weights is None else 1))[0]
    if count > MOST_LISTED:
        return ParticleRow(belief)
    relative = None if weights is None else weights[: len(states)] / (weights.max() or 1)
    return ParticleRow(belief, states, relative)


def _whole_row(belief: Floats) -> ParticleRow:
    """For a finished phase of too many particles to list, whose belief is already known."""
    return ParticleRow(pooled(belief[None])[0])


def _flows(step: ParticleTick, moved: int, size: int) -> list[tuple[int, int, float]]:
    pairs, counts = np.unique(step.before.states[:moved] * size + step.moved[:moved], return_counts=True)
    largest = np.argsort(-counts, kind="stable")[:_MOST_FLOWS]
    sources, targets = np.divmod(pairs[largest], size)
    fractions = counts[largest] / min(len(step.moved), _FLOW_SAMPLE)
    return list(zip(sources.tolist(), targets.tolist(), fractions.tolist(), strict=True))


def _totals(explainer: Explainer, step: ParticleTick, done: int) -> list[str]:
    style, occupied = explainer.style.without_logs(), step.moved_counts
    return [
        style.write(evaluate(state_total(explainer, step, j))) if occupied[j] else "0" for j in range(done)
    ]


def _strip_at(run: Run, step: ParticleTick, focus: Node, draws_done: int) -> Strip | None:
    particle_filter = run.particles.filter
    if focus.kind is NodeKind.MOVE:
        draw = move_draw(particle_filter, step, focus.index)
        return _strip(draw, np.empty(0)) if draw else None
    draw = resampling_draw(particle_filter, step, focus.index) if focus.kind is NodeKind.DRAW else None
    if draw is None or step.draws is None:
        return None
    drawn = max(0, draws_done - int(step.draws.copies.sum()))
    return _strip(draw, step.draws.points[: drawn : 1 + drawn // _MOST_MARKS].astype(float))


def _strip(draw: Draw, points: Floats) -> Strip:
    """Intervals too thin to see are left out."""
    highs = draw.edges.astype(float, copy=False)
    widths = np.diff(highs, prepend=0)
    columns = (column[widths > 1e-3].tolist() for column in (highs - widths, highs, draw.states))
    low, high = (0, 0) if draw.point is None else draw.bounds
    point = None if draw.point is None else float(draw.point)
    return Strip(list(zip(*columns, strict=True)), (float(low), float(high)), point, points)


def _numbers_used(step: ParticleTick, moves: int, draws: int) -> int:
    used = step.before.used + (moves if step.table else 0)
    if step.draws is None:
        return used
    return used + min(len(step.draws.numbers), max(0, draws - int(step.draws.copies.sum())))


def _usage(run: Run, used: int) -> Message:
    settings = run.document.particles
    given = len(settings.random_numbers)
    if not given:
        return Message("all from the seed")
    if used <= given:
        return Message("{used:,} of {given:,} used", used=used, given=given)
    return Message("{given:,} used; the seed took over", given=given)
