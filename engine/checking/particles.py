"""The tables of one tick of the particle filter, worked from given particles and random numbers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from ..algorithms.particle_filter import move, resample, total_by_state, weigh
from ..algorithms.sampling import RandomStream
from ..algorithms.semiring import LOG
from ..base import Floats, Message, log
from ..base.typed_number import shortest
from ..explain.explainer import explain
from ..explain.explanation import Explanation
from ..explain.particles import explain_move, explain_resampling, explain_total, explain_weight
from ..explain.view_options import ViewOptions
from ..model import Table
from ..model.answers import TOTAL_COLUMN, AnswerCell, Row
from ..model.particle_settings import NO_RESAMPLING, ParticleSettings
from ..runtime.particles.draws import Draw, move_draw, resampling_draw
from ..runtime.particles.ticks import ParticleTick
from ..stepping.run import Run
from .part import PATH, AnswerRow, AnswerTable, Part, Slipped, Step, item_of
from .slips import wrong_likelihoods, wrong_tables

MOST_PARTICLES, USUAL_PARTICLES = 12, 6
# A particle takes a number to start, one to be resampled at t = 1, and two in the tick that is asked about.
_NUMBERS_A_PARTICLE = 4
_LARGEST_DENOMINATOR = 10**9


def by_hand(settings: ParticleSettings) -> ParticleSettings:
    """Settings for working by hand: few particles, resampled at every tick, with the random numbers given."""
    count = settings.count if settings.count <= MOST_PARTICLES else USUAL_PARTICLES
    given, wanted = settings.random_numbers, _NUMBERS_A_PARTICLE * count
    seeded = RandomStream(settings.seed).take(0, wanted)[len(given) :]
    return replace(
        settings,
        count=count,
        start=settings.start[:count] if isinstance(settings.start, tuple) else settings.start,
        random_numbers=(*given, *(math.floor(100 * number) / 100 for number in seeded)),
        resampling="multinomial" if settings.resampling == NO_RESAMPLING else settings.resampling,
        threshold=None,
    )


def first_move(run: Run) -> int:
    """The first tick at which the particles move, or the only tick."""
    return min(run.model.initial_time + 1, run.length)


def particle_parts(run: Run) -> list["ParticlePart"]:
    def few() -> Run:
        return Run(replace(run.document, particles=by_hand(run.document.particles)), run.index)

    return [kind(run.remembered("particles by hand", few)) for kind in (Moves, Totals, Resampled)]


@dataclass(frozen=True, eq=False)
class ParticlePart(Part):
    run: Run

    def draws(self) -> list[Draw | None]:
        """The draw that each particle makes in this table."""
        return []

    @cached_property
    def _worked(self) -> ParticleTick:
        return self.run.particles.at(first_move(self.run))

    @property
    def _count(self) -> int:
        return self.run.document.particles.count

    def _each(self, part: str, column: int) -> list[AnswerCell]:
        return [(Row(part, item=particle), column) for particle in range(self._count)]

    @property
    def _moved(self) -> list[AnswerCell]:
        return self._each("moved", PATH)

    @property
    def _weights(self) -> list[AnswerCell]:
        return self._each("weight", TOTAL_COLUMN)

    @property
    def _totals(self) -> list[AnswerCell]:
        return [(Row("share"), state) for state in range(self.run.model.size)]

    def _rows(self, *columns: list[str] | list[AnswerCell]) -> list[AnswerRow]:
        return [
            AnswerRow(Message("particle {number}", number=number), [str(number)], entries)
            for number, entries in enumerate(zip(*columns, strict=True), 1)
        ]

    def _numbers(self) -> list[str]:
        return ["–" if not d or d.number is None else shortest(float(d.number)) for d in self.draws()]


class Moves(ParticlePart):
    def draws(self) -> list[Draw | None]:
        return [move_draw(self.run.particles.filter, self._worked, each) for each in range(self._count)]

    def table(self) -> AnswerTable:
        tick, before = first_move(self.run), [self.run.model.states[s] for s in self._worked.before.states]
        template = (
            "Move each particle into t = {tick}, and weigh it by “{seen}”. Lay its row of A along [0, 1) in "
            "the order of the states: its number picks the interval [from, to) that holds it."
        )
        if not self._worked.table:
            template = (
                "π already describes t = {tick}, so each particle stays where it is. Weigh it by “{seen}”."
            )
        task = Message(template, tick=tick, seen=self.run.seen(tick))
        headings = Message("before"), Message("random number"), Message("state"), Message("weight")
        rows = self._rows(before, self._numbers(), self._moved, self._weights)
        return AnswerTable(Message("Move"), task, [Message("particle")], headings, rows)

    def name(self, cell: AnswerCell) -> Message:
        template = "the move of particle {number}" if cell[1] == PATH else "the weight of particle {number}"
        return Message(template, number=item_of(cell) + 1)

    def arithmetic(self, cell: AnswerCell, options: ViewOptions) -> Explanation:
        build = explain_move if cell[1] == PATH else explain_weight
        return explain(self.run, options, first_move(self.run), build, self._worked, item_of(cell))

    def steps(self) -> Iterator[Step]:
        worked, tick = self._worked, first_move(self.run)
        before, [likelihoods] = worked.before, self.run.trellis.likelihoods(np.array([tick]))

        def moved_by(table: Table | None, _: Floats) -> Floats:
            states, _used = move(before, table.intervals if table else None, self.run.particles.filter.random)
            return states.astype(float)

        def wrong_moves() -> Iterator[Slipped]:
            yield from ((slip, partial(moved_by, table)) for slip, table in wrong_tables(self.run, tick))
            if table := worked.table:
                slip = Message("each particle takes its likeliest move, whatever its random number")
                likeliest = np.array([table.row(state).argmax() for state in before.states], float)
                yield slip, lambda _: likeliest

        def weights_from(column: Floats, moved: Floats) -> Floats:
            return weigh(
                before, moved.astype(int), worked.table.intervals if worked.table else None, column, LOG
            )

        def wrong_weights() -> Iterator[Slipped]:
            slip = Message("the particle is weighed in the state that it left")
            yield slip, lambda _: weights_from(likelihoods, before.states.astype(float))
            yield from (
                (slip, partial(weights_from, each)) for slip, each in wrong_likelihoods(self.run, tick)
            )

        yield Step(self._moved, (), worked.moved.astype(float), partial(moved_by, worked.table), wrong_moves)
        weights = worked.ring.logs(worked.weights)
        yield Step(
            self._weights,
            self._moved,
            weights,
            partial(weights_from, likelihoods),
            wrong_weights,
            other_answer=LOG.normalise(weights)[0],
            may_exceed_1=self.run.model.emission.is_density,
        )


class Totals(ParticlePart):
    def table(self) -> AnswerTable:
        task = Message(
            "Add up the weights in each state, and normalise. If every weight is 0, share equally."
        )
        row = AnswerRow(Message("share"), [Message("share")], self._totals)
        return AnswerTable(Message("Total"), task, [""], self.run.model.states, [row])

    def name(self, cell: AnswerCell) -> Message:
        return Message("the share of state {state}", state=self.run.model.states[cell[1]])

    def arithmetic(self, cell: AnswerCell, options: ViewOptions) -> Explanation:
        return explain(self.run, options, first_move(self.run), explain_total, self._worked, cell[1])

    def steps(self) -> Iterator[Step]:
        count, size = self._count, self.run.model.size

        def totals(moved: Floats, weights: Floats) -> Floats:
            return log(total_by_state(moved.astype(int), np.exp(LOG.normalise(weights)[0]), size))

        def right(own: Floats) -> Floats:
            return totals(own[:count], own[count:])

        def one_in_each_state(own: Floats) -> Floats:
            states, firsts = np.unique(own[:count], return_index=True)
            return totals(states, own[count:][firsts])

        def slips() -> Iterator[Slipped]:
            yield Message("the totals are not normalised"), lambda own: right(own) + LOG.sum(own[count:])
            slip = Message("the particles are counted, without their weights")
            yield slip, lambda own: totals(own[:count], np.zeros(count))
            slip = Message("a state's weight is counted once, however many particles are in it")
            yield slip, one_in_each_state

        answer = log(self._worked.totals.astype(float))
        yield Step(self._totals, self._moved + self._weights, answer, right, slips, normalises=True)


class Resampled(ParticlePart):
    def draws(self) -> list[Draw | None]:
        return [resampling_draw(self.run.particles.filter, self._worked, each) for each in range(self._count)]

    def table(self) -> AnswerTable:
        settings = self.run.document.particles
        over = (
            Message("the states' shares") if settings.rule.by_state else Message("the particles' own shares")
        )
        template = "Resample ({scheme}): lay {over} along [0, 1) in order, and draw each new particle."
        task = Message(template, scheme=_SCHEMES.get(settings.resampling, settings.resampling), over=over)
        rows = self._rows(self._numbers(), self._each("drawn", PATH))
        headings = Message("random number"), Message("state")
        return AnswerTable(Message("Resample"), task, [Message("particle")], headings, rows)

    def name(self, cell: AnswerCell) -> Message:
        return Message("new particle {number}", number=item_of(cell) + 1)

    def arithmetic(self, cell: AnswerCell, options: ViewOptions) -> Explanation:
        return explain(
            self.run, options, first_move(self.run), explain_resampling, self._worked, item_of(cell)
        )

    def steps(self) -> Iterator[Step]:
        worked, count, particle_filter = self._worked, self._count, self.run.particles.filter
        position = worked.before.used + count * bool(worked.table)

        def drawn(own: Floats, by_state: bool = worked.by_state, used: int = position) -> Floats:
            moved, weights, totals = np.split(own, [count, 2 * count])
            weights = np.exp(LOG.normalise(totals if by_state else weights)[0])
            # As fractions, so that a number on an edge falls where it does on paper.
            exact = np.array([Fraction(each).limit_denominator(_LARGEST_DENOMINATOR) for each in weights])
            if not exact.any():
                exact, by_state = np.full(len(totals), Fraction(1)), True
            picked = resample(
                exact / exact.sum(), count, particle_filter.settings.rule, particle_filter.random, used
            ).picked()
            return picked.astype(float) if by_state else moved[picked]

        def unweighted(own: Floats) -> Floats:
            counts = np.bincount(own[:count].astype(int), minlength=self.run.model.size)
            return drawn(np.concatenate([own[:count], np.zeros(count), log(counts.astype(float))]))

        def slips() -> Iterator[Slipped]:
            yield Message("the particles are drawn without their weights"), unweighted
            slip = Message("the random numbers of the moves are used again")
            yield slip, partial(drawn, used=worked.before.used)
            slip = Message("the intervals are the particles', in place of the states'")
            if not worked.by_state:
                slip = Message("the intervals are the states', in place of the particles'")
            yield slip, partial(drawn, by_state=not worked.by_state)

        needs = self._moved + self._weights + self._totals
        yield Step(self._each("drawn", PATH), needs, worked.after.states.astype(float), drawn, slips)


_SCHEMES = {
    name.template: name
    for name in (Message("multinomial"), Message("systematic"), Message("stratified"), Message("residual"))
}
