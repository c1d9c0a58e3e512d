"""The problem as a handout states it: the model, the observations, and an exercise's blank table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..base import Limit, Message, Refusal
from ..checking.exercise import Exercise, Subject
from ..checking.part import AnswerTable
from ..checking.recursion import RecursionTable, tick_row
from ..explain.view_options import ViewOptions
from ..frames.trellis import written
from ..model import Document, Model, Table
from ..model.answers import AnswerCell
from ..model.sequence import unquoted
from ..stepping.run import Run
from .handout import Block, Handout, Heading, Paragraph, Tabular, Text

# Ticks × states. The working for this many cells already runs to dozens of pages.
_WORKED_CELLS = Limit(400, Message("states in a handout"))
_COLUMNS_ON_A_PAGE = 7
_MOST_PRINTED_CELLS = 2_500
_TYPED_LENGTH = 10
_BLANK = "________________"


class TooLong(Refusal):
    """An export too long to be of use. A range of at most `most` ticks would do."""

    def __init__(self, ticks: int, most: int) -> None:
        template = "{ticks:,} ticks are too many for this export; choose a range of at most {most:,}"
        super().__init__(Message(template, ticks=ticks, most=most))
        self.most = most


def chosen_ticks(ticks: range | None, length: int, most: int) -> range:
    """`ticks`, or all of them."""
    if ticks is None:
        ticks = range(1, length + 1)
    elif not ticks or ticks[0] < 1 or ticks[-1] > length:
        template = "ticks {first:,} to {last:,} are not a range within 1 to {length:,}"
        raise Refusal(Message(template, first=ticks.start, last=ticks.stop - 1, length=length))
    if len(ticks) > most:
        raise TooLong(len(ticks), most)
    return ticks


def most_ticks(states: int) -> int:
    return max(1, _WORKED_CELLS.most // states)


def printed_ticks(ticks: range | None, length: int, states: int) -> range:
    _WORKED_CELLS.check(states)
    return chosen_ticks(ticks, length, most_ticks(states))


def tables(rows: Sequence[Sequence[Text]], leading: int = 1, to_fill_in: bool = False) -> Iterator[Tabular]:
    """In as many parts as a page's width needs, each with the `leading` columns."""
    width = _COLUMNS_ON_A_PAGE - leading - to_fill_in + 1
    for start in range(leading, len(rows[0]), width):
        yield Tabular([[*row[:leading], *row[start : start + width]] for row in rows], to_fill_in)


def problem_statement(run: Run, ticks: range) -> Iterator[Block]:
    model = run.model
    yield Heading(Message("The model"), 1)
    if model.parameters:
        values = ", ".join(f"{name} = {value}" for name, value in model.parameters.items())
        yield Paragraph(Message("Parameters: {values}", values=values))
    for name, table in model.tables.items():
        rows, columns = model.headings(name)
        if columns:
            yield Paragraph(_caption(model, name), is_caption=True)
            headings: list[Text] = [column or Message("end") for column in columns]
            yield from _printed(table, [row or "π" for row in rows], headings)
    if len(model.emission.sensors) > 1:
        yield Paragraph(
            Message("The sensors are independent given the state, so their likelihoods multiply.")
        )
    if ticks and (evidence := list(_evidence_rows(run, ticks))):
        yield Heading(Message("The observations"), 1)
        if len(ticks) < run.length:
            template = "This covers ticks {first:,} to {last:,} of {length:,}."
            yield Paragraph(Message(template, first=ticks[0], last=ticks[-1], length=run.length))
        yield from tables([["t", *map(str, ticks)], *evidence])


def _caption(model: Model, table: str) -> Message:
    kind, owner = model.kind_of(table), model.owner_of(table)
    if owner and kind == "transition":
        return Message(
            "Transitions A for the action “{name}”, from the row's state to the column's:", name=owner
        )
    if owner:
        return Message("Emissions B of the sensor “{name}”, with a row for each state:", name=owner)
    return {
        "initial": Message("Initial distribution π, which describes t = {tick}:", tick=model.initial_time),
        "transition": Message("Transitions A, from the row's state to the column's:"),
        "end": Message("The probability of stopping after each state:"),
        "emission": Message("Emissions B, with a row for each state:"),
    }[kind]


def _evidence_rows(run: Run, ticks: range) -> Iterator[list[Text]]:
    if run.model.actions:
        yield [Message("action"), *(run.action(tick) or "–" for tick in ticks)]
    readings = [run.readings(tick) for tick in ticks]
    for name in (name for name, sensor in run.model.emission.sensors.items() if sensor.columns):
        yield [run.model.owner_of(name) or Message("seen"), *(unquoted(each[name]) for each in readings)]


def _printed(table: Table, rows: Sequence[str], columns: Sequence[Text]) -> Iterator[Block]:
    if len(rows) * len(columns) > _MOST_PRINTED_CELLS:
        template = "({rows:,} × {columns:,} cells are too many to print.)"
        yield Paragraph(Message(template, rows=len(rows), columns=len(columns)))
        return

    def cell(row: int, column: int) -> str:
        if (typed := table.text(row, column)) in table.formulas:
            return table.text_and_value(row, column)
        return typed if len(typed) <= _TYPED_LENGTH else f"{table.value(row, column):.6g}"

    body = [[name, *(cell(row, column) for column in range(len(columns)))] for row, name in enumerate(rows)]
    yield from tables([["", *columns], *body])


def exercise_sheet(run: Run, options: ViewOptions, subject: Subject, ticks: range | None = None) -> Handout:
    """One recursion may begin in the middle of a run. Other subjects take `ticks` as the whole sequence."""
    exercise = Exercise(run, subject, options.notation)
    exercise.check_possible()
    length = run.length if ticks and not exercise.only_table else len(exercise.ticks)
    ticks = printed_ticks(ticks, length, run.model.size)
    if exercise.only_table and len(ticks) < len(exercise.ticks):
        blocks = [*problem_statement(run, ticks), *_excerpt(exercise.only_table, ticks, options)]
    else:
        if len(ticks) < run.length and not exercise.only_table:
            exercise = replace(exercise, run=shortened(run, ticks))
        blocks = list(questions(exercise))
    title = run.document.title
    heading = Message("{title}: exercise", title=title) if title else Message("Exercise")
    return Handout(heading, blocks, options.style)


def questions(exercise: Exercise) -> Iterator[Block]:
    exercise.check_markable()
    yield from problem_statement(
        exercise.run, printed_ticks(None, len(exercise.ticks), exercise.run.model.size)
    )
    yield Heading(exercise.task, 1)
    for table in exercise.tables:
        if not exercise.only_table:
            yield Paragraph(table.task, is_caption=True)
        yield from answer_blocks(table)


def answer_blocks(table: AnswerTable, key: Mapping[AnswerCell, str] | None = None) -> Iterator[Block]:
    """A table to fill in or, with a `key`, its answers."""

    def text(entry: AnswerCell | str) -> str:
        return entry if isinstance(entry, str) else key[entry] if key else ""

    rows: list[list[Text]] = [[*row.labels, *map(text, row.entries)] for row in table.rows]
    yield from tables([[*table.label_headings, *table.headings], *rows], len(table.label_headings), not key)
    if table.total:
        yield Paragraph(
            Message("{name} = {value}", name=table.total[0], value=text(table.total[1]) or _BLANK)
        )


def _excerpt(recursion: RecursionTable, ticks: range, options: ViewOptions) -> Iterator[Block]:
    """Some of a table's rows, with the row that its first step needs filled in."""
    run, table = recursion.run, recursion.table(ticks)
    given = ticks.stop if recursion.is_backward else ticks.start - 1
    if given in recursion.ticks:
        texts = written(run, recursion.quantity, given, options.style, recursion.scaling).texts
        row = tick_row(run, given, [])._replace(entries=texts)
        table = table._replace(rows=[*table.rows, row] if recursion.is_backward else [row, *table.rows])
    yield Heading(table.task, 1)
    yield from answer_blocks(table)


def shortened(run: Run, ticks: range) -> Run:
    """A run of only these ticks, which then count from 1."""
    some, actions = slice(ticks.start - 1, ticks.stop - 1), run.sequence.actions
    if actions:
        actions = (None,) * run.model.initial_time + tuple(actions[some])[run.model.initial_time :]
    sequence = replace(
        run.sequence, observations=run.sequence.observations[some], actions=actions, states=None, labels=None
    )
    return Run(Document(run.model, (sequence,), run.document.particles))
