"""Marks a student's answers, redoing each step from the student's own numbers."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

import numpy as np

from ..algorithms.semiring import LOG
from ..base import Floats, Message, progress
from ..base.number_style import Form, NumberStyle
from ..files.observation_text import Vocabulary
from ..model import Model
from ..model.answers import AnswerCell
from ..runtime.scaling import Scaling
from ..runtime.trellis import Quantity
from ..stepping.run import Run
from .exercise import Exercise
from .part import PATH, Slipped, Step, tick_of
from .recursion import RecursionTable
from .written import Written, read_answer, why_unreadable

_MOST_DECIMALS_ON_PAPER = 8
_MOST_DIFFERENCES = 8
_DECIMAL_POINT = Message("the decimal point is one place out")
_COLUMN_MAXIMA = Message("each tick's largest score is taken, in place of following the back pointers")


class Verdict(Enum):
    RIGHT = auto()
    ROUNDED = auto()  # Right, given the fair rounding of the cells before it.
    CARRIED = auto()  # The right step, from a wrong cell.
    WRONG = auto()
    UNREADABLE = auto()

    @property
    def is_right(self) -> bool:
        return self in (Verdict.RIGHT, Verdict.ROUNDED)


class CellMark(NamedTuple):
    """The mark of one cell. Its `diagnosis` is a slip that reproduces the student's number, if any does."""

    verdict: Verdict
    diagnosis: Message | None = None
    advice: Message | None = None  # On how to write what could not be read.

    @property
    def remark(self) -> Message:
        """What the student is told, which never gives the answer away."""
        if self.diagnosis:
            return Message("A new error. You get this if {cause}.", cause=self.diagnosis)
        return {
            Verdict.RIGHT: Message("Right."),
            Verdict.ROUNDED: Message("Right, allowing for your earlier rounding."),
            Verdict.CARRIED: Message("The step is right, but it carries an earlier error forward."),
            Verdict.WRONG: Message("A new error. None of the common slips gives this."),
            Verdict.UNREADABLE: self.advice or Message("This cannot be read. Write 0.25, 1/4 or 25%."),
        }[self.verdict]


class _Values(NamedTuple):
    """The values that a student may have carried on with. A blank stands for what their work implies."""

    written: Floats
    unrounded: Floats  # What the calculator still held.
    corrected: Floats  # As written, with every error put right.
    doubt: Floats  # How far `unrounded` may be off, when it is known only from a wrong cell's digits.


class Convention(NamedTuple):
    """How a student writes: the scaling of each recursion, and whether in logs and to what base."""

    scalings: tuple[Scaling, ...]
    style: NumberStyle


def recognise(exercise: Exercise, answers: Mapping[AnswerCell, str], style: NumberStyle) -> Convention:
    """The convention that was asked for, unless another makes clearly more of the answers right."""
    exercise.check_markable()
    texts = {
        cell: text for cell in exercise.cells() if cell[1] >= 0 and (text := answers.get(cell, "").strip())
    }
    negatives = sum(text.lstrip("≈=＝ ").startswith(("-", "−")) for text in texts.values())
    styles = [style]
    if negatives and 2 * negatives >= len(texts):
        styles = [
            replace(style, form=Form.LOG, base=base) for base in dict.fromkeys((style.base, math.e, 2, 10))
        ]
    model, right = exercise.run.model, {}
    for each in styles:
        numbers = {
            cell: read_answer(text, each, model.parameter_values, model.emission.is_density, False)
            for cell, text in texts.items()
        }
        counts = [
            {scaling: _fitting(replace(table, used=scaling), numbers) for scaling in table.scalings}
            for table in exercise.recursions
        ]
        for scalings in product(*counts):
            right[Convention(scalings, each)] = sum(map(dict.__getitem__, counts, scalings))
    asked, best = next(iter(right)), max(right, key=right.__getitem__)
    # One cell can fit by chance.
    return best if right[best] > right[asked] + 1 else asked


def _fitting(table: RecursionTable, numbers: Mapping[AnswerCell, Written | None]) -> int:
    return sum(
        number.fits(table.answer(tick)[cell[1]])
        for tick in table.ticks
        for cell in table.cells_at(tick)
        if (number := numbers.get(cell))
    )


def mark(
    exercise: Exercise,
    answers: Mapping[AnswerCell, str],
    style: NumberStyle | None = None,
    scalings: tuple[Scaling, ...] = (),
) -> dict[AnswerCell, CellMark]:
    """A mark for each cell that is filled in, in working order.

    `style` gives the base of logs. `scalings` are the student's, if they differ from the notation's.
    """
    exercise.check_markable()
    if scalings not in ((), tuple(each.scaling for each in exercise.recursions)):
        exercise = replace(exercise, scalings=scalings)
    model, places = exercise.run.model, {cell: place for place, cell in enumerate(exercise.cells())}
    marks: dict[AnswerCell, CellMark] = {}
    own = np.zeros((len(_Values._fields), len(places)))
    for step in progress.Reporting(exercise.steps):
        texts = {row: text for row, cell in enumerate(step.cells) if (text := answers.get(cell, "").strip())}
        numbers = {row: _read(text, step, model, style or NumberStyle()) for row, text in texts.items()}
        values, marked = _mark_step(step, _Values(*own[:, [places[cell] for cell in step.needs]]), numbers)
        own[:, [places[cell] for cell in step.cells]] = values
        for row, text in texts.items():
            marks[step.cells[row]] = marked.get(row) or _unreadable(text, step.gives_states, model)
    if exercise.path_cells:
        with_errors = {
            tick_of(cell) for cell, each in marks.items() if cell[1] >= 0 and not each.verdict.is_right
        }
        written, cells_at = _Values(*own).written, exercise.recursions[0].cells_at
        scores = {tick: written[[places[cell] for cell in cells_at(tick)]] for tick in with_errors}
        marks |= mark_path(exercise.run, answers, scores)
    return marks


def first_error(marks: Mapping[AnswerCell, CellMark]) -> AnswerCell | None:
    return next((cell for cell, each in marks.items() if each.verdict is Verdict.WRONG), None)


def _read(text: str, step: Step, model: Model, style: NumberStyle) -> Written | None:
    if not step.gives_states:
        return read_answer(text, style, model.parameter_values, step.may_exceed_1, step.normalises)
    name = Vocabulary(model.states).meaning(text)
    return Written(index := model.states.index(name), index, index) if name in model.states else None


def _unreadable(text: str, is_a_state: bool, model: Model) -> CellMark:
    naming = Message("Write the name of a state, such as {name}.", name=model.states[-1])
    return CellMark(
        Verdict.UNREADABLE, advice=naming if is_a_state else why_unreadable(text, model.parameter_values)
    )


def _mark_step(
    step: Step, before: _Values, numbers: Mapping[int, Written | None]
) -> tuple[_Values, dict[int, CellMark]]:
    true = step.answer
    if step.other_answer is not None and len(_rows_that_fit(step.other_answer, numbers)) == len(numbers):
        true = step.other_answer
    starts = before.written, before.unrounded, before.corrected
    implied = _Values._make([*map(step.work, starts), _doubt(step, before)])
    column = _Values(*(part.copy() for part in implied))

    def readings(decimals: int | None) -> Iterator[tuple[Verdict, Floats]]:
        yield Verdict.RIGHT, true
        yield Verdict.ROUNDED, implied.corrected
        yield Verdict.CARRIED, implied.unrounded
        yield Verdict.CARRIED, implied.written
        yield from ((Verdict.ROUNDED, way(before.corrected)) for way in step.other_ways)
        yield from ((Verdict.CARRIED, way(start)) for way in step.other_ways for start in starts[:2])
        # A belief takes three operations, and people round after each.
        if step.on_paper and step.normalises and decimals and 2 <= decimals <= _MOST_DECIMALS_ON_PAPER:
            yield Verdict.ROUNDED, step.on_paper(before.corrected, decimals)
            yield Verdict.CARRIED, step.on_paper(before.written, decimals)

    marks = {}
    for row, number in numbers.items():
        if number is None:
            continue
        fitting = (
            (verdict, values[row])
            for verdict, values in readings(number.decimals)
            # Beliefs that were rounded away can leave a column of zeros, which is no belief.
            if number.fits(values[row]) and not (step.normalises and values.max() == -np.inf)
        )
        verdict, unrounded = next(fitting, (Verdict.WRONG, number.log))
        doubt = implied.doubt[row]
        if verdict is Verdict.WRONG and doubt and number.fits(implied.unrounded[row], doubt):
            verdict = Verdict.CARRIED
        is_known = verdict.is_right or (verdict is Verdict.CARRIED and not doubt)
        column.doubt[row] = 0 if is_known else number.doubt
        if verdict is Verdict.CARRIED and _has_no_error(before):
            verdict = Verdict.ROUNDED
        marks[row] = CellMark(verdict)
        column.written[row], column.unrounded[row] = number.log, unrounded
        column.corrected[row] = number.log if verdict.is_right else true[row]
    if any(each.verdict is Verdict.WRONG for each in marks.values()):
        _diagnose(step, before, numbers, column, marks)
    return column, marks


def _doubt(step: Step, before: _Values) -> Floats:
    """Propagate the uncertainty of the inputs through a step, by finite differences."""
    doubt, doubtful = np.zeros(len(step.cells)), np.flatnonzero(before.doubt)
    if step.gives_states or not len(doubtful):
        return doubt
    middle = step.work(before.unrounded)
    for some in np.array_split(doubtful, min(len(doubtful), _MOST_DIFFERENCES)):
        perturbed = before.unrounded.copy()
        perturbed[some] += before.doubt[some]
        moved = step.work(perturbed)
        doubt += abs(np.subtract(moved, middle, out=np.zeros_like(doubt), where=np.isfinite(moved + middle)))
    return doubt


def _has_no_error(values: _Values) -> bool:
    return np.array_equal(values.written, values.corrected)


def _rows_that_fit(values: Floats, numbers: Mapping[int, Written | None]) -> list[int]:
    return [row for row, number in numbers.items() if number and number.fits(values[row])]


def _slips(step: Step) -> Iterator[Slipped]:
    yield from step.slips()
    if not step.gives_states:
        yield _DECIMAL_POINT, lambda own: step.work(own) + math.log(10)
        yield _DECIMAL_POINT, lambda own: step.work(own) - math.log(10)


def _diagnose(
    step: Step,
    before: _Values,
    numbers: Mapping[int, Written | None],
    own: _Values,
    marks: dict[int, CellMark],
) -> None:
    """Name the slip behind each wrong number. If several fit, the one that explains most of the step wins.

    A wrong state often fits by chance, so there a slip must reproduce every state that is written.
    """
    found = []
    for diagnosis, work in _slips(step):
        for values in (work(before.unrounded), work(before.written)):
            rows = _rows_that_fit(values, numbers)
            if not step.gives_states or len(rows) == len(numbers) > 2:
                found.append((rows, diagnosis, values))
    for rows, diagnosis, values in sorted(found, key=lambda each: -len(each[0])):
        for row in rows:
            if marks[row] == CellMark(Verdict.WRONG):
                marks[row], own.unrounded[row] = CellMark(Verdict.WRONG, diagnosis), values[row]
                own.doubt[row] = 0


def mark_path(
    run: Run, answers: Mapping[AnswerCell, str], with_errors: Mapping[int, Floats]
) -> dict[AnswerCell, CellMark]:
    """Mark the best path, from its end. `with_errors` has the student's δ at each tick that has an error."""
    ticks, names = range(run.length, 0, -1), run.model.states
    vocabulary = Vocabulary(names)
    words = {tick: word for tick in ticks if (word := answers.get((tick, PATH), "").strip())}
    path = {
        tick: names.index(name) for tick, word in words.items() if (name := vocabulary.meaning(word)) in names
    }
    scores = dict(enumerate(run.trellis.scaled(Quantity.DELTA, np.arange(1, run.length + 1)), 1))

    def best_states(column: Floats, tick: int, following: set[int]) -> set[int]:
        if tick == run.length:
            return set(run.trellis.best_last_states(tick, column).tolist())
        return {
            int(best) for state in following for best in run.trellis.best_sources(tick + 1, state, column)
        }

    takes_maxima = len(path) == run.length and any(
        all(state in _largest(table[tick]) for tick, state in path.items())
        for table in (scores, {**scores, **with_errors})
    )
    marks: dict[AnswerCell, CellMark] = {}
    best: set[int] = set()
    for tick in ticks if words else ():
        following = {path[tick + 1]} if tick + 1 in path else best
        best = best_states(scores[tick], tick, best)
        if tick not in path:
            marks |= {(tick, PATH): _unreadable(words[tick], True, run.model)} if tick in words else {}
        elif path[tick] in best:
            marks[tick, PATH], best = CellMark(Verdict.RIGHT), {path[tick]}
        elif path[tick] in best_states(with_errors.get(tick, scores[tick]), tick, following):
            marks[tick, PATH] = CellMark(Verdict.CARRIED)
        else:
            marks[tick, PATH] = CellMark(Verdict.WRONG, _COLUMN_MAXIMA if takes_maxima else None)
    return marks


def _largest(column: Floats) -> set[int]:
    return set(np.flatnonzero(LOG.ties(column, column.max())).tolist())
