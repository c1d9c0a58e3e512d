"""An exercise: the tables that a subject asks for, on one sequence."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from ..base import Limit, Message, Refusal
from ..base.number_style import LogFloat, NumberStyle
from ..explain.explanation import Explanation
from ..explain.nodes import NodeKind
from ..explain.notation import CS188, RABINER, Notation
from ..explain.view_options import ViewOptions
from ..model.answers import AnswerCell
from ..runtime.scaling import Scaling
from ..stepping.run import Run
from .learning import learning_parts
from .part import PATH, AnswerTable, Part, Step
from .particles import first_move, particle_parts
from .prediction import prediction_parts
from .recursion import RecursionTable
from .smoothing import Gamma

_CELLS = Limit(5_000, Message("cells to fill in"))

FOR_PRACTICE = Message("The Check tab is for practice, and is not an exam: it shows any answer on request.")


class Subject(Enum):
    """What an exercise asks for. Saved views refer to these by position, so their order is fixed."""

    FORWARD = "forward"
    BELIEF = "belief"
    BACKWARD = "backward"
    VITERBI = "viterbi"
    SMOOTHING = "smoothing"
    PREDICTION = "prediction"
    PARTICLES = "particles"
    BAUM_WELCH = "baum-welch"

    @property
    def title(self) -> Message:
        return {
            Subject.FORWARD: Message("Forward α"),
            Subject.BELIEF: Message("Belief"),
            Subject.BACKWARD: Message("Backward"),
            Subject.VITERBI: Message("Viterbi"),
            Subject.SMOOTHING: Message("Smoothing"),
            Subject.PREDICTION: Message("Prediction"),
            Subject.PARTICLES: Message("Particles"),
            Subject.BAUM_WELCH: Message("Baum-Welch"),
        }[self]

    def notation(self, chosen: Notation) -> Notation:
        """The notation to work in: the chosen one, unless it has no symbol for this subject's table."""
        if self in (Subject.BELIEF, Subject.PREDICTION) and not chosen.normalises:
            return CS188
        return RABINER if self in (Subject.FORWARD, Subject.BAUM_WELCH) else chosen


def usual_subject(notation: Notation) -> Subject:
    """The table that the forward trellis shows in this notation."""
    return Subject.BELIEF if notation.normalises else Subject.FORWARD


@dataclass(frozen=True, eq=False)
class Exercise:
    """A subject, asked about one run.

    `scalings` says how the student scaled each of the `recursions`, if that differs from the notation.
    """

    run: Run
    subject: Subject
    notation: Notation = CS188
    scalings: tuple[Scaling, ...] = ()

    @cached_property
    def parts(self) -> list[Part]:
        """The exercise's tables, in the order in which they are worked."""
        match self.subject:
            case Subject.PARTICLES:
                return [*particle_parts(self.run)]
            case Subject.PREDICTION:
                return prediction_parts(*self.recursions)
            case Subject.SMOOTHING:
                return [*self.recursions, Gamma(*self.recursions)]
            case Subject.BAUM_WELCH:
                return learning_parts(Gamma(*self.recursions))
        return [*self.recursions]

    @cached_property
    def recursions(self) -> list[RecursionTable]:
        """The tables of α, β or δ that the exercise begins with. Books scale these in different ways."""
        both = {"alpha": NodeKind.FORWARD, "beta": NodeKind.BACKWARD}
        kinds = {
            Subject.BACKWARD: {"": NodeKind.BACKWARD},
            Subject.VITERBI: {"": NodeKind.VITERBI},
            Subject.SMOOTHING: both,
            Subject.BAUM_WELCH: both,
            Subject.PARTICLES: {},
        }.get(self.subject, {"": NodeKind.FORWARD})
        notation, used = self.subject.notation(self.notation), iter(self.scalings)
        return [
            RecursionTable(self.run, kind, notation, next(used, None), part) for part, kind in kinds.items()
        ]

    @property
    def only_table(self) -> RecursionTable | None:
        """The table of an exercise that is just one recursion."""
        is_one = self.subject in (Subject.FORWARD, Subject.BELIEF, Subject.BACKWARD, Subject.VITERBI)
        return self.recursions[0] if is_one else None

    @property
    def ticks(self) -> range:
        """The ticks whose observations the exercise uses."""
        return self.recursions[0].ticks if self.recursions else range(1, first_move(self.run) + 1)

    @property
    def task(self) -> Message:
        if self.only_table:
            return Message("Fill in {meaning}", meaning=self.only_table.meaning)
        return {
            Subject.SMOOTHING: Message("Smooth: work forward, then backward, and join the two"),
            Subject.PREDICTION: Message("Filter to the last observation, and then predict"),
            Subject.PARTICLES: Message("Work the particle filter at t = {tick}", tick=first_move(self.run)),
            Subject.BAUM_WELCH: Message("Do one step of Baum-Welch, for every probability"),
        }[self.subject]

    def check_markable(self) -> None:
        _CELLS.check(sum(each.size for each in self.recursions))
        self.check_possible()
        _CELLS.check(sum(each.size for each in self.parts))

    def check_possible(self) -> None:
        if not self.run.length:
            raise Refusal(Message("there are no observations, so there is no table to work out"))
        if not self.recursions or not (tick := self.run.trellis.impossible_at):
            return
        needs_every_tick = self.subject is Subject.PREDICTION and tick <= self.run.length
        if needs_every_tick or self.recursions[-1].is_backward or not self.ticks:
            template = "the evidence is impossible at t = {tick}, so there is no such table"
            raise Refusal(Message(template, tick=tick))

    @cached_property
    def tables(self) -> list[AnswerTable]:
        return [part.table() for part in self.parts]

    @cached_property
    def steps(self) -> list[Step]:
        return [step for part in self.parts for step in part.steps()]

    @property
    def path_cells(self) -> list[AnswerCell]:
        """The cells of the best path. They belong to no step, because ties may make several paths right."""
        return [(tick, PATH) for tick in self.ticks] if self.only_table and self.only_table.has_path else []

    def cells(self) -> list[AnswerCell]:
        """Every cell to fill in, in the order in which they are worked."""
        return [cell for step in self.steps for cell in step.cells] + self.path_cells[::-1]

    def key(self, style: NumberStyle) -> dict[AnswerCell, str]:
        """The right answer for each cell, as a decimal, a log or a state's name."""
        states = self.run.model.states
        key = {
            cell: states[int(value)] if step.gives_states else style.write(LogFloat(value))
            for step in self.steps
            for cell, value in zip(step.cells, step.answer.tolist(), strict=True)
        }
        path = self.run.trellis.best_path(self.run.length).states.tolist() if self.path_cells else []
        return key | {cell: states[state] for cell, state in zip(self.path_cells, path, strict=True)}

    def name(self, cell: AnswerCell) -> Message:
        return self._owners[cell].name(cell)

    def arithmetic(self, cell: AnswerCell, options: ViewOptions) -> Explanation:
        return self._owners[cell].arithmetic(cell, options)

    @cached_property
    def _owners(self) -> dict[AnswerCell, Part]:
        return {
            cell: part for part, table in zip(self.parts, self.tables, strict=True) for cell in table.cells()
        }
