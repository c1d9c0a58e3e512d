"""The tables of one Baum-Welch step that come after γ: ξ, and then the new π, A and B."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

import numpy as np

from ..algorithms.backward import backward_step
from ..algorithms.baum_welch import m_step, xi
from ..algorithms.semiring import LOG
from ..base import Floats, Message, log
from ..explain.explanation import Explanation
from ..explain.learning import LearntValue, cell_name
from ..explain.view_options import ViewOptions
from ..model import Table
from ..model.answers import AnswerCell, Row
from ..runtime.learning.derivation import derive
from ..runtime.learning.fitting import each_iteration
from ..runtime.learning.records import Iteration, LearningSettings
from ..runtime.learning.steps import TrainingData
from ..stepping.run import Run
from ..stepping.timelines import Cursor
from ..stepping.training import LearntCell
from .part import AnswerRow, AnswerTable, Part, Slipped, Step, Text, Work, item_of, source_of, tick_of
from .slips import NO_EMISSION, wrong_likelihoods, wrong_tables
from .smoothing import NO_BETA, AlphaBeta, Gamma, Posterior, Terms

# For each cell of a row of the model, the cells of γ or ξ that are added up.
Sums: TypeAlias = Sequence[Sequence[AnswerCell]]


def learning_parts(gamma: Gamma) -> list[Part]:
    """The tables of one Baum-Welch step. A Gaussian's means and a Poisson's rates are not asked for."""
    model, xi_table = gamma.run.model, Xi(gamma.alpha, gamma.beta)
    tables = [
        NewInitial(gamma, xi_table, "initial"),
        *(NewTransition(gamma, xi_table, n) for n in model.transitions),
    ]
    tables += [
        NewEmission(gamma, xi_table, name) for name, each in model.emission.sensors.items() if each.symbols
    ]
    return [gamma.alpha, gamma.beta, gamma, *[xi_table] * bool(xi_table.ticks), *tables]


def _iteration(run: Run) -> tuple[Iteration, TrainingData]:
    """Run one iteration. Formulas are replaced by their values, since learning would leave them alone."""

    def learn() -> tuple[Iteration, TrainingData]:
        model = run.model.without_formulas()
        data = TrainingData(model, [run.sequence])
        *_, first = each_iteration(model, data, LearningSettings(iterations=1))
        return first, data

    return run.remembered("first iteration", learn)


def _learnt_value(run: Run, cell: LearntCell, tick: int | None = None) -> LearntValue:
    iteration, data = _iteration(run)
    derivation = derive(iteration, data, *cell.cell)
    term = None if tick is None else derivation.ticks.tolist().index(tick)
    return LearntValue(iteration, data, cell._replace(term=term), derivation)


class Xi(Posterior):
    """The table of ξ, with a row for each tick and each state that a transition leaves."""

    @property
    def ticks(self) -> range:
        return range(self.run.model.initial_time, self.run.length)

    @cached_property
    def size(self) -> int:
        return len(self.ticks) * self.run.model.size**2

    def cell(self, tick: int, source: int, target: int) -> AnswerCell:
        return Row("xi", tick, source), target

    def cells_from(self, tick: int, source: int) -> list[AnswerCell]:
        return [self.cell(tick, source, target) for target in range(self.run.model.size)]

    def table(self) -> AnswerTable:
        states = self.run.model.states
        rows = [
            AnswerRow(f"t = {tick} · {name} →", [str(tick), name], self.cells_from(tick, source))
            for tick in self.ticks
            for source, name in enumerate(states)
        ]
        task = Message(
            "Fill in ξ, the probability of each move from t to t + 1, given all of the observations"
        )
        if not self.run.model.initial_time:
            task = Message("{task} ({note})", task=task, note=Message("α at t = 0 is π"))
        return AnswerTable("ξ", task, ["t", Message("from")], states, rows)

    def name(self, cell: AnswerCell) -> Message:
        states = self.run.model.states
        template = "ξ({source} → {target}) at t = {tick}"
        return Message(template, source=states[source_of(cell)], target=states[cell[1]], tick=tick_of(cell))

    def arithmetic(self, cell: AnswerCell, options: ViewOptions) -> Explanation:
        counted = LearntCell(self.run.trellis.table_name(tick_of(cell) + 1), source_of(cell), cell[1], True)
        options = replace(options, notation=self.alpha.notation)
        line = _learnt_value(self.run, counted, tick_of(cell)).explanation(options).lines[-1]
        return Explanation(self.name(cell), (line,), value=line.result)

    def steps(self) -> Iterator[Step]:
        for tick in self.ticks:
            cells = [cell for source in range(self.run.model.size) for cell in self.cells_from(tick, source)]
            yield self._step(tick, cells, partial(self._terms, tick, *self._used(tick)))

    def _used(self, tick: int) -> tuple[Table, Floats]:
        table = self.run.trellis.table_into(tick + 1)
        assert table
        return table, self.run.trellis.likelihoods(np.array([tick + 1]))[0]

    def _terms(self, tick: int, table: Table, likelihoods: Floats, own: AlphaBeta) -> Floats:
        """The products αₜ(i) aᵢⱼ bⱼ βₜ₊₁(j). `xi` divides them by their sum, which is multiplied back in."""
        edges, alpha = table.as_transition(LOG), own.alpha if tick else self.run.trellis.initial
        terms = np.full(table.shape, LOG.zero)
        terms[edges.sources, edges.targets] = xi(alpha, edges, likelihoods, own.next_beta, LOG)
        return np.ravel(terms + LOG.sum(alpha + backward_step(own.next_beta, edges, likelihoods, LOG)))

    def _wrong_terms(self, tick: int) -> Iterator[tuple[Message, Terms]]:
        table, likelihoods = self._used(tick)
        right, nothing = partial(self._terms, tick, table, likelihoods), np.zeros(len(likelihoods))
        yield NO_EMISSION, partial(self._terms, tick, table, nothing)
        yield NO_BETA, lambda own: right(own._replace(next_beta=nothing))
        slip = Message("β is taken at t = {used}, in place of t = {tick}", used=tick, tick=tick + 1)
        yield slip, lambda own: right(own._replace(next_beta=own.beta))
        for slip, other in wrong_tables(self.run, tick + 1):
            if other:
                yield slip, partial(self._terms, tick, other, likelihoods)
        for slip, others in wrong_likelihoods(self.run, tick + 1):
            yield slip, partial(self._terms, tick, table, others)


class _Ratio(NamedTuple):
    """A row of probabilities: `counts` divided by `totals`, which by default are the sum of the counts."""

    counts: Sums
    totals: Sums | None = None


@dataclass(frozen=True, eq=False)
class NewTable(Part):
    """One of the model's tables after the M step. Each of its rows is a step."""

    gamma: Gamma
    xi: Xi
    part: str

    @cached_property
    def size(self) -> int:
        return self._height * len(self._headings)

    def table(self) -> AnswerTable:
        model = self.gamma.run.model
        letter = {"initial": "π", "transition": "A", "emission": "B"}[model.kind_of(self.part)]
        owner, names = model.owner_of(self.part), model.headings(self.part)[0]
        title = Message("new {letter}", letter=f"{letter} [{owner}]" if owner else letter)
        rows = [AnswerRow(name or "π", [name or "π"], self._cells(row)) for row, name in enumerate(names)]
        return AnswerTable(title, Message("Fill in the {table}", table=title), [""], self._headings, rows)

    def name(self, cell: AnswerCell) -> Message:
        return Message("new {letter}", letter=cell_name(self.gamma.run.model, *self._learnt(cell).cell))

    def arithmetic(self, cell: AnswerCell, options: ViewOptions) -> Explanation:
        options = replace(options, cursor=Cursor(), notation=self.gamma.alpha.notation)
        return _learnt_value(self.gamma.run, self._learnt(cell)).explanation(options)

    def steps(self) -> Iterator[Step]:
        return map(self._step, range(self._height))

    @property
    def _height(self) -> int:
        return self.gamma.run.model.tables[self.part].shape[0]

    @property
    def _headings(self) -> Sequence[Text]:
        return self.gamma.run.model.headings(self.part)[1]

    @abstractmethod
    def _cells(self, row: int) -> list[AnswerCell]: ...

    @abstractmethod
    def _learnt(self, cell: AnswerCell) -> LearntCell: ...

    @abstractmethod
    def _right(self, row: int) -> _Ratio: ...

    @abstractmethod
    def _wrong(self, row: int) -> Iterator[tuple[Message, _Ratio]]: ...

    def _times_in(self, state: int, ticks: Sequence[int]) -> list[AnswerCell]:
        """The cells that add up to the time in a state. γ has no row for t = 0, so there ξ stands in."""
        at = (self.gamma.cells_at(t)[state:][:1] if t else self.xi.cells_from(0, state) for t in ticks)
        return [cell for cells in at for cell in cells]

    def _step(self, row: int) -> Step:
        run, cells, right, wrong = self.gamma.run, self._cells(row), self._right(row), list(self._wrong(row))
        iteration, learnt = _iteration(run)[0], list(map(self._learnt, cells))
        old, new = (
            log(np.array([model.tables[each.part].value(each.row, each.column) for each in learnt]))
            for model in (run.model, iteration.model)
        )
        rooms = iteration.estimates[self.part].rooms
        room = 1.0 if rooms is None else float(rooms[row])
        ratios = (right, *(ratio for _, ratio in wrong))
        used = (cell for ratio in ratios for sums in (*ratio.counts, *(ratio.totals or ())) for cell in sums)
        places = {cell: place for place, cell in enumerate(dict.fromkeys(used))}

        def work(ratio: _Ratio) -> Work:
            def normalised(own: Floats) -> Floats:
                counts = _added_up(ratio.counts, places, own)
                totals = counts.sum() if ratio.totals is None else _added_up(ratio.totals, places, own)
                # A row with no counts stays as it was.
                return np.where(totals > 0, log(m_step(counts, np.where(totals > 0, totals, 1), room)), old)

            return normalised

        def slips() -> Iterator[Slipped]:
            slip = Message("the expected count is not divided by its total")
            yield slip, lambda own: log(_added_up(right.counts, places, own))
            yield from ((slip, work(ratio)) for slip, ratio in wrong)
            yield Message("the old value is kept"), lambda _: old

        by_counts = work(_Ratio(right.counts))
        return Step(cells, list(places), new, by_counts, slips, [work(right)], normalises=True)


class NewInitial(NewTable):
    def _cells(self, row: int) -> list[AnswerCell]:
        return [(Row(self.part), state) for state in range(len(self._headings))]

    def _learnt(self, cell: AnswerCell) -> LearntCell:
        return LearntCell(self.part, 0, cell[1])

    def _right(self, row: int) -> _Ratio:
        return self._over([self.gamma.run.model.initial_time])

    def _wrong(self, row: int) -> Iterator[tuple[Message, _Ratio]]:
        slip = Message("γ is averaged over every tick, where only the start counts")
        yield slip, self._over(self.gamma.alpha.ticks)
        slip = Message("γ at t = 1 is taken, though here π describes t = 0")
        if not self.gamma.run.model.initial_time:
            yield slip, self._over([1])
        yield NO_BETA, _Ratio([[cell] for cell in self.gamma.alpha.cells_at(1)])

    def _over(self, ticks: Sequence[int]) -> _Ratio:
        return _Ratio([self._times_in(state, ticks) for state in range(len(self._headings))])

    def _step(self, row: int) -> Step:
        """γ already sums to 1, so a student may copy it as it was rounded, without normalising."""
        step = super()._step(row)
        places = {cell: place for place, cell in enumerate(step.needs)}
        return replace(step, other_ways=[lambda own: log(_added_up(self._right(row).counts, places, own))])


class NewTransition(NewTable):
    """The new A. Its last column has any stop probabilities, unless several actions share those."""

    @property
    def _stops(self) -> bool:
        return self.gamma.run.model.end is not None and not self.gamma.run.model.actions

    @property
    def _headings(self) -> Sequence[Text]:
        return [*self.gamma.run.model.states, *[Message("end")] * self._stops]

    @cached_property
    def _ticks(self) -> list[int]:
        """The ticks from which this table gives the next transition."""
        return [t for t in self.xi.ticks if self.gamma.run.trellis.table_name(t + 1) == self.part]

    def _cells(self, row: int) -> list[AnswerCell]:
        moves: list[AnswerCell] = [(Row(self.part, source=row), target) for target in range(self._height)]
        return moves + [(Row("end"), row)] * self._stops

    def _learnt(self, cell: AnswerCell) -> LearntCell:
        is_end = cell[0] == Row("end")
        return LearntCell("end", cell[1], 0) if is_end else LearntCell(self.part, source_of(cell), cell[1])

    def _right(self, row: int) -> _Ratio:
        last = [self.gamma.run.length] * self._stops
        return _Ratio(self._counts(row, self._ticks), [self._times_in(row, [*self._ticks, *last])])

    def _wrong(self, row: int) -> Iterator[tuple[Message, _Ratio]]:
        run, counts = self.gamma.run, self._counts(row, self._ticks)
        slip = Message("the total includes the last tick, which no move leaves")
        if not self._stops:
            totals = [self._times_in(row, [*self._ticks, run.length])]
            yield slip, _Ratio(counts, totals)
        slip = Message("the moves of every action are counted together")
        if run.model.actions:
            yield slip, _Ratio(self._counts(row, self.xi.ticks))
        slip = Message("ξ is read transposed, so the moves into the state are counted")
        into = [self._moves(source, row, self._ticks) for source in range(self._height)]
        for whole in (None, self._right(row).totals):
            yield slip, _Ratio([*into, *counts[self._height :]], whole)

    def _moves(self, source: int, target: int, ticks: Sequence[int]) -> list[AnswerCell]:
        return [self.xi.cell(tick, source, target) for tick in ticks]

    def _counts(self, row: int, ticks: Sequence[int]) -> Sums:
        moves = [self._moves(row, target, ticks) for target in range(self._height)]
        return [*moves, *[self._times_in(row, [self.gamma.run.length])] * self._stops]


class NewEmission(NewTable):
    @cached_property
    def _ticks(self) -> list[list[int]]:
        """For each symbol, the ticks at which it was seen."""
        ticks: dict[object, list[int]] = {symbol: [] for symbol in self._headings}
        for tick in self.gamma.alpha.ticks:
            ticks.get(self.gamma.run.readings(tick)[self.part], []).append(tick)
        return list(ticks.values())

    def _cells(self, row: int) -> list[AnswerCell]:
        return [(Row(self.part, item=symbol), row) for symbol in range(len(self._headings))]

    def _learnt(self, cell: AnswerCell) -> LearntCell:
        return LearntCell(self.part, cell[1], item_of(cell))

    def _right(self, row: int) -> _Ratio:
        return _Ratio([self._times_in(row, ticks) for ticks in self._ticks])

    def _wrong(self, row: int) -> Iterator[tuple[Message, _Ratio]]:
        counts, every = self._right(row).counts, self.gamma.alpha.ticks
        slip = Message(
            "the count is divided by how often the symbol was seen, and not by the time in the state"
        )
        totals = [[cell for tick in ticks for cell in self.gamma.cells_at(tick)] for ticks in self._ticks]
        yield slip, _Ratio(counts, totals)
        slip = Message("the total includes ticks at which nothing was seen")
        yield slip, _Ratio(counts, [self._times_in(row, every)])
        slip = Message("the last tick is left out, as it is for A")
        earlier = [[cell for cell in cells if tick_of(cell) < every[-1]] for cells in counts]
        yield slip, _Ratio(earlier)
        yield slip, _Ratio(counts, [self._times_in(row, every[:-1])])


def _added_up(sums: Sums, places: Mapping[AnswerCell, int], own: Floats) -> Floats:
    """Add up each list of the student's cells. Absurdly large ones are clipped, so that none overflows."""
    values = np.exp(own.clip(max=100))
    return np.array([values[[places[cell] for cell in cells]].sum() for cells in sums])
