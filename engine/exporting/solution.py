"""The worked solution: the model, each step's arithmetic, P(O), and the best path."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..base import Message, Refusal, progress
from ..checking.exercise import Exercise, Subject
from ..checking.part import PATH, TOTAL
from ..checking.recursion import RecursionTable
from ..explain.backward import explain_smoothed
from ..explain.chain import describe_chain, explain_state_ahead
from ..explain.explainer import explain
from ..explain.explanation import Explanation, Line
from ..explain.forward import explain_impossible
from ..explain.nodes import Node, NodeKind
from ..explain.notation import Formula, formula
from ..explain.view_options import Detail, Span, ViewOptions
from ..frames import captions
from ..frames.explanation import explain_settling, explain_true_path
from ..frames.trellis import node_names, trellis_frame, written_column
from ..model.emissions import Unobserved
from ..stepping.run import Run
from ..stepping.timelines import Cursor
from .handout import Block, Figure, Handout, Heading, Paragraph, Text, Working
from .particle_solution import particle_blocks
from .problem import answer_blocks, most_ticks, printed_ticks, problem_statement, shortened, tables

DIGITS = 4
PARTS = ("forward", "smoothing", "viterbi")
USUAL_PARTS = ("forward", "viterbi")
PARTICLES, LEARN = "particles", "learn"

_LABELLED_STATES = 12
_TICKS_IN_A_FIGURE = 8
_MOST_FIGURES = 5
_NO_CURSOR = -1


def worked_solution(
    run: Run, options: ViewOptions, ticks: range | None = None, parts: Sequence[str] = USUAL_PARTS
) -> Handout:
    """The steps at `ticks`; P(O) and the best path are always those of the whole sequence.

    An iteration of Baum-Welch takes `ticks` as the whole sequence. A plain chain's forward part is its own.
    """
    is_chain = isinstance(run.model.emission, Unobserved) and "forward" in parts
    length = min(run.chain.length, most_ticks(run.model.size)) if is_chain and not run.length else run.length
    if not length:
        raise Refusal(Message("there are no observations to work through"))
    ticks = printed_ticks(ticks, length, run.model.size)
    if LEARN in parts:
        run, ticks = shortened(run, ticks), range(1, len(ticks) + 1)
    possible = range(ticks.start, (run.chain if is_chain else run).trellis.possible_until(ticks.stop - 1) + 1)
    sections = _Sections(run, replace(options, cursor=Cursor(run.length)), possible)
    blocks = list(problem_statement(run, ticks[: run.length]))
    if note := captions.log_note(options.style):
        blocks.append(Paragraph(Message("In the working below, {note}.", note=note)))
    of_parts = sections.forward, sections.smoothing, sections.viterbi, sections.baum_welch
    wanted = [section for part, section in zip((*PARTS, LEARN), of_parts, strict=True) if part in parts]
    for section in [sections.chain] if is_chain else wanted:
        blocks += section()
    if PARTICLES in parts:
        blocks += particle_blocks(run, options, possible)
    if run.trellis.impossible_at:
        blocks += sections.impossible(run.trellis.impossible_at)
    title = run.document.title
    heading = Message("{title}: worked solution", title=title) if title else Message("Worked solution")
    return Handout(heading, blocks, options.style)


@dataclass(eq=False)
class _Sections:
    run: Run
    options: ViewOptions
    ticks: range
    _shown: set[Formula] = field(default_factory=set)

    def forward(self) -> Iterator[Block]:
        table = self._recursion(NodeKind.FORWARD)
        yield from self._table_of(table, self.ticks)
        if not self.run.trellis.impossible_at:
            yield Heading(Message("The likelihood"), 2)
            yield from self._conclusion("P(O)", table)

    def smoothing(self) -> Iterator[Block]:
        if self.run.trellis.impossible_at:
            return
        run, table = self.run, self._recursion(NodeKind.BACKWARD)
        yield from self._table_of(table, self.ticks[::-1])
        yield self._working("P(O)", table.arithmetic(TOTAL, self.options).lines)

        def smoothed(tick: int, state: int) -> Explanation:
            node = Node(NodeKind.SMOOTHED, tick, state)
            return explain(run, self.options, run.length, explain_smoothed, node)

        yield Heading(captions.title(NodeKind.SMOOTHED, self.options), 1)
        yield from self._steps(self.options.notation.gamma, self.ticks, smoothed)
        yield from self._results(NodeKind.SMOOTHED)

    def viterbi(self) -> Iterator[Block]:
        run, table = self.run, self._recursion(NodeKind.VITERBI)
        yield from self._table_of(table, self.ticks)
        if not table.has_path:
            return
        yield Heading(Message("The best path"), 2)
        yield from self._conclusion("P*", table)
        path = run.trellis.best_path(run.length)
        names = {tick: run.model.states[path.states[tick - 1]] for tick in self.ticks}
        for tick in reversed(self.ticks):
            if tick < run.length:
                symbol = f"{self.options.notation.state}*_[{tick}]"
                following_the_pointer = table.arithmetic((tick, PATH), self.options).lines[:1]
                yield self._working(symbol, following_the_pointer, f" = {names[tick]}")
        shown = ["…"] * (self.ticks[0] > 1) + list(names.values()) + ["…"] * (self.ticks[-1] < run.length)
        yield Paragraph(Message("Best path: {path}", path=" → ".join(shown)), is_strong=True)
        if path.tied:
            yield Paragraph(Message("Another path is just as likely; ties go to the first state."))

    def baum_welch(self) -> Iterator[Block]:
        """Each cell of the Check tab's exercise, with the arithmetic that it shows there."""
        exercise = Exercise(self.run, Subject.BAUM_WELCH, self.options.notation)
        exercise.check_markable()
        key = exercise.key(self.options.style)
        for part, table in zip(exercise.parts, exercise.tables, strict=True):
            self._shown.clear()
            yield Heading(table.task, 1)
            cells = [cell for step in part.steps() for cell in step.cells]
            for done, cell in enumerate(cells):
                progress.report(done, len(cells))
                yield self._working("", part.arithmetic(cell, self.options).lines, part.name(cell))
            yield from answer_blocks(table, key)

    def chain(self) -> Iterator[Block]:
        """What the Model tab explains: each tick's belief, where it settles, and the path that is given."""
        run, options = self.run, self.options

        def ahead(tick: int, state: int) -> Explanation:
            node = Node(NodeKind.CHAIN, tick, state)
            return explain(run.chain, options, tick, explain_state_ahead, node, tick - 1)

        yield Heading(Message("Mini-forward: belief with nothing observed"), 1)
        yield from self._steps("P", self.ticks, ahead)
        settling = explain_settling(run, options)
        yield Heading(settling.title, 1)
        yield Paragraph(describe_chain(run))
        if any(line.expression for line in settling.lines):
            yield self._working("P_[∞]", settling.lines)
        if run.sequence.states and all(run.sequence.states):
            path = explain_true_path(run, options)
            yield Heading(path.title, 1)
            yield self._working("", path.lines, Message("The path"))

    def impossible(self, tick: int) -> Iterator[Block]:
        explanation = explain(self.run, self.options, tick, explain_impossible, tick)
        yield Heading(explanation.title, 1)
        yield self._working("P(O) = 0", explanation.lines)

    def _recursion(self, kind: NodeKind) -> RecursionTable:
        return RecursionTable(self.run, kind, self.options.notation)

    def _table_of(self, table: RecursionTable, ticks: range) -> Iterator[Block]:
        if ticks:
            yield Heading(captions.title(table.kind, self.options), 1)
            yield from self._steps(table.letter, ticks, lambda *cell: table.arithmetic(cell, self.options))
            yield from self._results(table.kind)

    def _steps(
        self, letter: str, ticks: range, explained: Callable[[int, int], Explanation]
    ) -> Iterator[Block]:
        self._shown.clear()
        is_chain = isinstance(self.run.model.emission, Unobserved)
        for done, tick in enumerate(ticks):
            evidence = self.run.action(tick) if is_chain else self.run.evidence(tick)
            yield Heading(" · ".join(filter(None, (f"t = {tick}", evidence))), 2)
            for state, name in enumerate(self.run.model.states):
                progress.report(done, len(ticks))
                yield self._working(
                    self.options.notation.at(letter, tick), explained(tick, state).lines, f"({name})"
                )

    def _results(self, kind: NodeKind) -> Iterator[Block]:
        run, ticks = self.run, self.ticks
        yield Heading(Message("The whole table"), 2)
        rows: list[list[Text]] = [["t", run.evidence_heading, *node_names(run, self.options, kind)]]
        rows += [
            [str(t), run.evidence(t), *written_column(run, self.options, kind, t, ticks).texts] for t in ticks
        ]
        yield from tables(rows, leading=2)
        is_labelled = run.model.size <= _LABELLED_STATES and len(ticks) <= _TICKS_IN_A_FIGURE * _MOST_FIGURES
        width, detail = (_TICKS_IN_A_FIGURE, Detail.LABELS) if is_labelled else (len(ticks), Detail.HEAT)
        options = self.options
        if kind is not NodeKind.FORWARD:
            options = replace(options, cursor=Cursor(1, back=True))
        for first in ticks[::width]:
            span = Span(first - 0.5, min(first + width, ticks.stop) - 0.5, detail)
            frame = trellis_frame(run, options, kind, span)
            yield Figure(replace(frame, axis=replace(frame.axis, cursor=_NO_CURSOR)))

    def _conclusion(self, symbol: str, table: RecursionTable) -> Iterator[Block]:
        explanation = table.arithmetic(TOTAL, self.options)
        assert explanation.value is not None
        yield self._working(symbol, explanation.lines)
        style, value = self.options.style, explanation.value
        sign = "≈" if style.is_rounded(value) else "="
        name, written = table.total_name, style.labelled(value)
        yield Paragraph(Message("{name} {sign} {value}", name=name, sign=sign, value=written), is_strong=True)

    def _working(self, symbol: str, lines: Sequence[Line], state: Text = "") -> Working:
        """Each formula is given once in a section, where it is first used."""
        lines = tuple(replace(line, formula=()) if line.formula in self._shown else line for line in lines)
        self._shown.update(line.formula for line in lines)
        return Working(formula(symbol), state, lines)
