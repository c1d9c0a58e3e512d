"""Explains each particle's draws and weight. The algorithm is algorithms/particle_filter.py."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from ..base import Message, log
from ..base.number_style import LogFloat, as_decimal
from ..base.typed_number import as_written
from ..runtime.particles.draws import Draw, move_draw, parents, resampling_draw, start_draw
from ..runtime.particles.ticks import ParticleTick
from .explainer import Explainer, factor, other_terms
from .explanation import Explanation, Line, plain
from .expressions import Compound, Expression, Factor, Operation, evaluate, factors, product, quotient, total
from .nodes import Node, NodeKind, Role, TableCell

RESTART = Line(
    Message(
        "Every particle has weight 0: none is in a state that could explain this tick. "
        "So they start again, from uniform totals."
    )
)
_MOST_CELLS = 6
_MOST_WITH_PARENTS = 10_000


def explain_weight(explainer: Explainer, step: ParticleTick, particle: int) -> Explanation:
    tick, state = step.after.tick, int(step.moved[particle])
    caption = explainer.observation_caption(tick, state)
    if working := explainer.emission_working(tick, state):
        template = "It is in {state}. Observe {seen}: {working}"
        caption = Message(template, state=explainer.name(state), seen=explainer.seen(tick), working=working)
    letters = f"w = {explainer.notation.b('j')}"
    if _leaks(explainer, step):
        letters += f" × Σ_[k] {explainer.notation.a('i', 'k')}"
    if step.before.weights is not None:
        letters += " × <N w_[t−1]>"
    value = evaluate(expression := weight(explainer, step, particle))
    template = "Why does particle {number} weigh {value}?"
    title = Message(template, number=particle + 1, value=explainer.style.labelled(value))
    line = plain(caption, letters, expression)
    subject = Message("The weight of particle {number}", number=particle + 1)
    return Explanation(title, (line,), Node(NodeKind.WEIGHT, tick, particle), value, subject=subject)


def explain_total(explainer: Explainer, step: ParticleTick, state: int) -> Explanation:
    name, value = explainer.name(state), evaluate(expression := state_total(explainer, step, state))
    line = plain(Message("Add up the particles in {state}", state=name), "", expression)
    rest = [RESTART] if step.restarted else _normalising_lines(explainer, step, state, Factor(value))
    written = explainer.style.labelled(value)
    title = Message("Why does state {state} total {value}?", state=name, value=written)
    subject = Message("The total weight in {state}", state=name)
    return Explanation(
        title, (line, *rest), Node(NodeKind.TOTAL, step.after.tick, state), value, subject=subject
    )


def _normalising_lines(
    explainer: Explainer, step: ParticleTick, state: int, own: Expression, particle: int | None = None
) -> list[Line]:
    """The total weight, and the normalised weight of a state or of one particle."""
    whole = _grand_total(explainer, step)
    if particle is None:
        caption = Message("Share of state {state}", state=explainer.name(state))
    else:
        caption = Message("Share of particle {number}", number=particle + 1)
    normalised = quotient(own, Factor(evaluate(whole)))
    return [plain(Message("Total weight"), "W = Σ w", whole), plain(caption, "", normalised)]


def weight(explainer: Explainer, step: ParticleTick, particle: int) -> Expression:
    parts = [explainer.likelihood(step.after.tick, int(step.moved[particle]))]
    if _leaks(explainer, step):
        source, name = int(step.before.states[particle]), explainer.trellis.table_name(step.after.tick)
        transition = explainer.model.tables[name]
        cells = tuple(TableCell(name, source, int(j)) for j in np.flatnonzero(transition.row(source)))
        note = Message("the sum of the row that it left")
        parts.append(Factor(transition.exact_row(source).sum(), Role.TRANSITION, cells, note=note))
    if (carried := step.before.weights) is not None:
        parts.append(factor(carried[particle], Role.PARTICLES, Message("the weight that it carried over")))
    return product(*parts)


def state_total(explainer: Explainer, step: ParticleTick, state: int) -> Expression:
    count = int(step.moved_counts[state])
    if not count or _is_weight_by_state(explainer, step):
        return product(_whole(count, Message("particles")), explainer.likelihood(step.after.tick, state))
    members = np.flatnonzero(step.moved == state)
    logs = step.ring.logs(step.weights[members])
    return explainer.combined(logs, lambda k: weight(explainer, step, int(members[k])))


def _grand_total(explainer: Explainer, step: ParticleTick) -> Expression:
    counts = step.moved_counts
    occupied, tick = np.flatnonzero(counts), step.after.tick
    if not _is_weight_by_state(explainer, step):
        whole = np.logaddexp.reduce(step.ring.logs(step.weights))
        totals = log(step.totals[occupied].astype(float)) + whole
        own = partial(state_total, explainer, step)
        return explainer.combined(totals, lambda k: Factor(evaluate(own(int(occupied[k])))))
    logs = explainer.likelihoods(tick)[occupied]
    levels, group_of = np.unique(-logs.round(13), return_inverse=True)  # Sensors multiply in any order.
    sizes = np.bincount(group_of, counts[occupied])

    def group(level: int) -> Expression:
        """The states that give the same weight, as one term."""
        members = [explainer.likelihood(tick, int(state)) for state in occupied[group_of == level][:40]]
        sources = tuple(source for member in members for each in factors(member) for source in each.sources)
        count, first = _whole(int(sizes[level]), Message("particles")), members[0]
        text = first.text if isinstance(first, Factor) else None
        return product(count, Factor(evaluate(first), Role.EMISSION, sources, text))

    return explainer.combined(np.log(sizes) - levels, group)


def _is_weight_by_state(explainer: Explainer, step: ParticleTick) -> bool:
    return step.before.weights is None and not _leaks(explainer, step)


def _leaks(explainer: Explainer, step: ParticleTick) -> bool:
    table = explainer.trellis.table_into(step.after.tick)
    return table is not None and not table.rows_sum_to_1


def explain_start(explainer: Explainer, particle: int) -> Explanation:
    particles = explainer.run.particles
    state = int(particles.start.states[particle])
    if (draw := start_draw(particles.filter, state, particle)) is None:
        lines = [Line(Message("The list of starting particles puts it there."))]
    elif particles.filter.settings.start is None:
        lines = [_interval_end(explainer, draw, "initial", 0), _holds(explainer, draw)]
    else:
        lines = [Line(Message("Every state has an equal interval.")), _holds(explainer, draw)]
    template = "Why does particle {number} start in {state}?"
    title = Message(template, number=particle + 1, state=explainer.name(state))
    return Explanation(title, tuple(lines), Node(NodeKind.START, 0, particle))


def explain_move(explainer: Explainer, step: ParticleTick, particle: int) -> Explanation:
    node, row = Node(NodeKind.MOVE, step.after.tick, particle), int(step.before.states[particle])
    source, target = explainer.name(row), explainer.name(int(step.moved[particle]))
    if draw := move_draw(explainer.run.particles.filter, step, particle):
        template = "Why does particle {number} go from {source} to {target}?"
        title = Message(template, number=particle + 1, source=source, target=target)
        interval = _interval_end(explainer, draw, explainer.trellis.table_name(node.tick), row)
        return Explanation(title, (interval, _holds(explainer, draw)), node)
    if explainer.trellis.table_into(node.tick):
        reason = Message("Its row of A is all zeros, so it stays where it is, with weight 0.")
    else:
        reason = Message("π already describes t = 1, so nothing moves before the first observation.")
    title = Message("Why does particle {number} stay in {state}?", number=particle + 1, state=source)
    return Explanation(title, (Line(reason),), node)


def explain_resampling(explainer: Explainer, step: ParticleTick, particle: int) -> Explanation:
    node = Node(NodeKind.DRAW, step.after.tick, particle)
    if (draw := resampling_draw(explainer.run.particles.filter, step, particle)) is None:
        title = Message("Why is there no resampling at t = {tick}?", tick=node.tick)
        return Explanation(title, _skipped(explainer, step), node)
    state, name = draw.state, explainer.name(draw.state)
    if step.restarted:
        lines = [RESTART]
    elif step.by_state:
        lines = _normalising_lines(explainer, step, state, state_total(explainer, step, state))
    else:
        lines = _normalising_lines(explainer, step, state, weight(explainer, step, draw.picked), draw.picked)
    probability = Fraction(1, explainer.model.size) if step.restarted else lines[-1].result
    assert probability is not None
    lines += _scheme_lines(explainer, step, draw, particle, Factor(probability))
    if draw.point is not None:
        lines.append(_holds(explainer, draw))
    if not step.restarted and len(step.moved) <= _MOST_WITH_PARENTS:
        template = "{caption}; its parent is particle {number}"
        caption = Message(template, caption=lines[-1].caption, number=parents(step)[particle] + 1)
        lines[-1] = replace(lines[-1], caption=caption)
    title = Message("Why does draw {number} land on {state}?", number=particle + 1, state=name)
    return Explanation(title, tuple(lines), node, is_warning=step.restarted)


def _scheme_lines(
    explainer: Explainer, step: ParticleTick, draw: Draw, particle: int, w: Factor
) -> list[Line]:
    """What the resampling scheme does before a point is looked up. `w` is the normalised weight."""
    scheme, count = explainer.run.document.particles.resampling, _whole(len(step.moved))
    if scheme == "residual" and step.draws:
        template = "It is one of {copies} made outright"
        if draw.point is not None:
            template = "{copies} are made outright, and the remainders make a new strip"
        caption = Message(template, copies=int(step.draws.copies[draw.picked]))
        return [plain(caption, "n × w", product(count, w))]
    if scheme in ("systematic", "stratified") and draw.number is not None:
        u = Factor(draw.number, Role.PATH, text=as_decimal(draw.number, max(3, explainer.style.digits)))
        caption = Message("A number places the point in its stratum")
        if scheme == "systematic":
            caption = Message("One number places every point")
        return [plain(caption, "(k − 1 + <V u>) / n", quotient(total(_whole(particle), u), count))]
    return []


def _skipped(explainer: Explainer, step: ParticleTick) -> tuple[Line, ...]:
    settings = explainer.run.document.particles
    squares = Factor(LogFloat.of(1 / step.effective_size), note=Message("the sum of the squared shares"))
    size = plain(Message("Effective sample size"), "1 / Σ w²", quotient(_whole(1), squares))
    if settings.threshold is None or settings.resampling == "none":
        return size, Line(Message("Resampling is off, so the weights carry over to the next tick."))
    threshold = product(Factor(as_written(settings.threshold)), _whole(settings.count))
    return size, plain(Message("That is not below the threshold, so the weights carry over"), "", threshold)


def _interval_end(explainer: Explainer, draw: Draw, part: str, row: int) -> Line:
    """The cumulative sum of a table's row, up to the state that was drawn."""
    table, columns = explainer.model.tables[part], draw.states[: draw.picked + 1].tolist()
    cells = [explainer.cell(part, row, column) for column in columns[-_MOST_CELLS:]]
    if earlier := columns[:-_MOST_CELLS]:
        cells.insert(0, other_terms(table.exact_cells([row] * len(earlier), earlier).sum(), len(earlier)))
    end, whole = total(*cells), table.exact_row(row).sum()
    if whole != 1:
        end = quotient(end, Factor(whole, note=Message("the row's sum")))
    template = "Lay the row end to end: the interval of {state} ends at"
    return plain(Message(template, state=explainer.name(draw.state)), "", end, draw.bounds[1])


def _holds(explainer: Explainer, draw: Draw) -> Line:
    """The line that says low ≤ point < high."""
    assert draw.point is not None
    (low, high), texts = draw.bounds, draw.as_decimals(4)
    point = Factor(draw.point, Role.PATH, text=texts[1])
    parts = Factor(low, text=texts[0]), point, Factor(high, text=texts[2])
    if draw.point != draw.number:
        caption = Message("Its interval holds the point")
    elif draw.position < len(explainer.run.document.particles.random_numbers):
        caption = Message("Its interval holds given number {position:,}", position=draw.position + 1)
    else:
        caption = Message("Its interval holds the random number")
    return Line(caption, (), Compound(Operation.BETWEEN, parts), is_plain=True)


def _whole(number: int, note: Message | None = None) -> Factor:
    return Factor(Fraction(number), text=f"{number:,}", note=note)


# What explains each phase of a tick, in order.
PHASES = explain_move, explain_weight, explain_total, explain_resampling
