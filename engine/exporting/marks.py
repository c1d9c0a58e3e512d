"""Marks the files that a class has handed in, against the lecturer's own models, as one table."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..base import Limit, Message, Refusal, progress
from ..base.messages import LANGUAGES, listed, translator
from ..base.number_style import NumberStyle
from ..checking.exercise import Exercise, Subject
from ..checking.fresh import SHEET_NUMBER
from ..checking.marking import Verdict, mark, recognise
from ..explain.notation import NOTATIONS
from ..files import MODEL_SUFFIX, disk, model_file, refusals_about
from ..files.writers.spreadsheet import as_csv
from ..frames.checking import other_scalings
from ..model import Document
from ..model.answers import AnswerCell, answers_in, in_state_order
from ..stepping.run import Run
from .handout import Say
from .sheets import HAND_OUT, KEY

_FILES = Limit(10_000, Message("files to mark"))
_HEADINGS = (
    Message("sheet"),
    Message("file"),
    Message("status"),
    Message("cells"),
    Message("right"),
    Message("carried forward"),
    Message("new errors"),
    Message("unreadable"),
    Message("blank"),
    Message("first slip at"),
    Message("written"),
    Message("right answer"),
    Message("first slip"),
    Message("notes"),
)
MARKED, REPEATED, MISSING = Message("marked"), Message("handed in more than once"), Message("not handed in")
UNREADABLE, UNKNOWN = Message("cannot be read"), Message("not a sheet of this set")

# What systems and archivers leave in a folder.
_LITTER = re.compile(r"\..*|__MACOSX|Thumbs\.db|desktop\.ini", re.IGNORECASE)
_NUMBER_IN_A_NAME = re.compile(r"sheet-(\d{1,9})", re.IGNORECASE)
_SHEET_FILE = re.compile(rf"{HAND_OUT}/sheet-\d+{re.escape(MODEL_SUFFIX)}")
_KEY_OR_PDF = re.compile(rf"{KEY}/key-.*|(key|sheets|{HAND_OUT}/sheet-\d+)\.pdf")
_LONGEST_TEXT = 500


@dataclass(frozen=True)
class Marked:
    """A row of the table. `results` are its columns from "cells" to "first slip", if it was marked."""

    sheet: int | None
    file: str
    status: Message
    results: tuple[int | str | Message, ...] = ()
    notes: tuple[Message, ...] = ()


def mark_folder(sheets: Path, handed_in: Path, ignoring: Path | None = None) -> list[Marked]:
    """A row for each file under `handed_in`, and for each sheet of the set that has none, by sheet."""
    exercises, rows = _read_set(sheets), []
    paths = [path for path in _files_under(handed_in) if not disk.is_same_file(path, ignoring)]
    if sheets.resolve().is_relative_to(handed_in.resolve()):
        own = handed_in / sheets.resolve().relative_to(handed_in.resolve())
        paths = [path for path in paths if not _is_of_the_set(path, own)]
    for done, path in enumerate(paths):
        with progress.as_step(done, len(paths)):
            rows.append(_marked_file(path, path.relative_to(handed_in).as_posix(), exercises))
    times = Counter(row.sheet for row in rows if row.status is MARKED)
    rows = [
        replace(row, status=REPEATED) if row.status is MARKED and times[row.sheet] > 1 else row
        for row in rows
    ]
    rows += [Marked(number, "", MISSING) for number in exercises.keys() - {row.sheet for row in rows}]
    return sorted(rows, key=lambda row: (row.sheet is None, row.sheet, row.file))


def marks_as_csv(rows: list[Marked], say: Say = str) -> bytes:
    def cell(value: int | str | Message) -> int | str:
        if isinstance(value, int):
            return value
        text = say(value) if isinstance(value, Message) else value
        # A name from an archive may hold bytes that are no characters.
        text = "".join(letter if letter.isprintable() else " " for letter in text[:_LONGEST_TEXT]).strip()
        # An input method types these, and an East Asian spreadsheet may begin a formula with them too.
        return f"'{text}" if text.startswith(tuple("＝＋－＠")) else text

    def cells(row: Marked) -> list[int | str]:
        results = (*row.results, *[""] * (len(_HEADINGS) - 4 - len(row.results)))
        return list(
            map(cell, (row.sheet or "", row.file, row.status, *results, " ".join(map(say, row.notes))))
        )

    table = list(map(cells, rows))
    return b"".join(
        as_csv([(say(heading), [row[at] for row in table]) for at, heading in enumerate(_HEADINGS)])
    )


def marks_summary(rows: list[Marked]) -> Message:
    counts = Counter(row.status for row in rows).items()
    return listed(Message("{place}: {cause}", place=status, cause=count) for status, count in counts)


def marks_form() -> re.Pattern[bytes]:
    """Recognises an earlier table of marks, in any language, to which nobody has added a column."""
    headings = (marks_as_csv([], partial(Message.render, translate=translator(each))) for each in LANGUAGES)
    return re.compile(b"|".join(map(re.escape, headings)))


def _key_files(folder: Path) -> list[Path]:
    if paths := sorted((folder / KEY).glob(f"key-*{MODEL_SUFFIX}")):
        return paths
    template = "this is not a set of sheets: it has no folder called {name}, with the keys"
    raise Refusal(Message(template, name=KEY)).at(folder)


def _read_set(folder: Path) -> dict[int, Exercise]:
    exercises = {}
    for path in _key_files(folder):
        with refusals_about(path):
            document = model_file.read(disk.read_bytes(path))
            number = _number_of(document)
            if number is None or number in exercises or not (document.answers and document.view):
                raise Refusal(Message("this key has lost its number or its answers, or is there twice"))
            notation = NOTATIONS[document.view.notation or "cs188"]
            exercises[number] = Exercise(Run(document), Subject(document.answers[0].table), notation)
            exercises[number].check_markable()
    return exercises


def _files_under(folder: Path) -> list[Path]:
    with refusals_about(folder), disk.errors_refused():
        next(folder.iterdir(), None)  # Unlike rglob, this says why a folder cannot be read.
        paths = []
        for path in folder.rglob("*"):
            if not path.is_dir() and not any(map(_LITTER.fullmatch, path.relative_to(folder).parts)):
                paths.append(path)
                _FILES.check(len(paths))
    return paths


def _is_of_the_set(path: Path, sheets: Path) -> bool:
    """Whether the lecturer made this file. A student may have saved answers into a sheet where it lies."""
    name = path.relative_to(sheets).as_posix() if path.is_relative_to(sheets) else ""
    if _SHEET_FILE.fullmatch(name):
        with suppress(Refusal):
            return not model_file.read(disk.read_bytes(path)).answers
    if name and path.suffix == ".csv":
        with suppress(Refusal):
            return bool(marks_form().match(disk.read_bytes(path)))
    return bool(_KEY_OR_PDF.fullmatch(name))


def _number_of(document: Document) -> int | None:
    match = SHEET_NUMBER.search(document.title[-20:])
    return int(match["number"]) if match else None


def _set_of(document: Document) -> str | None:
    match = SHEET_NUMBER.search(document.title[-20:])
    return match["set"] if match else None


def _marked_file(path: Path, name: str, exercises: Mapping[int, Exercise]) -> Marked:
    named = next((n for n in map(int, _NUMBER_IN_A_NAME.findall(name)[::-1]) if n in exercises), None)
    try:
        if path.suffix.lower() != ".json" or not path.is_file():
            raise Refusal(Message('this is not a model file: its name does not end in ".json"'))
        document = model_file.read(disk.read_bytes(path))
    except Refusal as refusal:
        return Marked(named, name, UNREADABLE, notes=(refusal.message,))
    if (code := _set_of(document)) and not any(
        code == _set_of(each.run.document) for each in exercises.values()
    ):
        note = Message("Its title says that it is of set {code}. Is this the right set?", code=code)
        return Marked(None, name, UNKNOWN, notes=(note,))
    # An untouched model shows which sheet it is, whatever it has been called.
    same = [number for number, exercise in exercises.items() if not any(_changes(document, exercise))]
    claimed = [number for number in (_number_of(document), named) if number in exercises]
    number = next(iter([each for each in claimed if each in same] or same or claimed), None)
    if number is None:
        return Marked(None, name, UNKNOWN)
    exercise = exercises[number]
    if document.model != exercise.run.model and _sequence_in(document, exercise) is None:
        template = "It has neither the model nor the observations of sheet {number}. Is this the right set?"
        return Marked(None, name, UNKNOWN, notes=(Message(template, number=number),))
    return _marked(document, exercise, Marked(number, name, MARKED))


def _changes(document: Document, exercise: Exercise) -> Iterator[Message]:
    own = exercise.run.document
    if document.model != own.model:
        yield Message("The model in the file is not the sheet's; the answers are marked against the sheet's.")
    if _sequence_in(document, exercise) is None:
        yield Message("The observations in the file are not the sheet's.")
    if exercise.subject is Subject.PARTICLES and document.particles != own.particles:
        yield Message("The particle settings in the file are not the sheet's.")


def _sequence_in(document: Document, exercise: Exercise) -> int | None:
    asked = exercise.run.sequence.observations, exercise.run.sequence.actions
    return next(
        (at for at, each in enumerate(document.sequences) if (each.observations, each.actions) == asked), None
    )


def _answers_to(exercise: Exercise, document: Document) -> dict[AnswerCell, str]:
    """If the student has put the states in another order, each answer stays with its state."""
    answers, theirs, ours = document.answers, document.model.states, exercise.run.model.states
    if set(theirs) >= set(ours):
        answers = in_state_order(answers, {theirs.index(name): at for at, name in enumerate(ours)})
    return answers_in(answers, _sequence_in(document, exercise) or 0, exercise.subject.value)


def _marked(document: Document, exercise: Exercise, row: Marked) -> Marked:
    answers, notes = _answers_to(exercise, document), list(_changes(document, exercise))
    convention = recognise(exercise, answers, NumberStyle(digits=4))
    marks, cells = mark(exercise, answers, convention.style, convention.scalings), len(exercise.cells())
    for letter, used, _ in other_scalings(exercise, convention):
        notes.append(Message("{letter} is {found}, and is marked that way.", letter=letter, found=used))
    if not marks and document.answers:
        used = Subject(document.answers[-1].table).title
        notes.append(
            Message(
                "Its answers are under “{used}”, and the sheet asks for “{asked}”.",
                used=used,
                asked=exercise.subject.title,
            )
        )
    counts = Counter(each.verdict for each in marks.values())
    tally = [counts[each] for each in (Verdict.CARRIED, Verdict.WRONG, Verdict.UNREADABLE)]
    results: tuple[int | str | Message, ...] = (cells, len(marks) - sum(tally), *tally, cells - len(marks))
    if slip := next(
        (c for c, each in marks.items() if each.verdict in (Verdict.WRONG, Verdict.UNREADABLE)), None
    ):
        key = replace(exercise, scalings=convention.scalings).key(convention.style)
        results += (
            exercise.name(slip),
            answers[slip],
            key[slip],
            marks[slip].diagnosis or marks[slip].remark,
        )
    return replace(row, results=results, notes=tuple(notes))
