"""A set of different exercise sheets for a class, with a key and a model file for each."""

import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TypeAlias
from uuid import uuid4

import msgspec

from ..base import Limit, Message, Refusal, progress
from ..base.number_style import NumberStyle
from ..checking.exercise import Exercise, Subject
from ..checking.fresh import fresh_exercises
from ..explain.notation import NOTATIONS
from ..files import MODEL_SUFFIX, disk, refusals_about
from ..files.output import as_bytes
from ..model import Document
from ..model.answers import filled_in
from ..model.scenes import Bookmark
from .handout import Block, Handout, Paragraph, Say
from .problem import answer_blocks, questions

MOST_SHEETS, USUAL_SHEETS = Limit(500, Message("sheets in a set")), 30
# The folders of a set. Marking reads the second, which students never see.
HAND_OUT, KEY = "hand-out", "key"

# Gives handouts as one PDF, in which each begins on a new page or, if the flag is false, follows the last.
Print: TypeAlias = Callable[[Sequence[Handout], bool], bytes]

_STYLE = NumberStyle(digits=4)


def save_sheets(
    like: Exercise, folder: Path, sheets: int, seed: int, length: int | None, say: Say, printed: Print
) -> None:
    """Write a set into a new or empty folder, whole or not at all. One seed always gives the same set."""
    if sheets < 1 or seed < 0:
        raise Refusal(Message("a set needs at least one sheet, and a seed that is not negative"))
    MOST_SHEETS.check(sheets)
    exercises, pages, keys, code = fresh_exercises(like, seed, length), [], [], ""
    with _new_folder(folder) as write:
        for done in range(sheets):
            with progress.as_step(done, sheets + 2):
                exercise, number = next(exercises), f"{done + 1:0{max(2, len(str(sheets)))}}"
                code = code or _code_of_set(exercise)
                document = _to_hand_out(exercise, f"{number}-{code}", say)
                pages.append(_sheet(exercise, document.title))
                keys.append(_key(exercise, document.title))
                answers = filled_in((), 0, exercise.subject.value, exercise.key(_STYLE))
                write(f"{HAND_OUT}/sheet-{number}.pdf", printed(pages[-1:], True))
                write(f"{HAND_OUT}/sheet-{number}{MODEL_SUFFIX}", as_bytes(document, ".json"))
                write(
                    f"{KEY}/key-{number}{MODEL_SUFFIX}", as_bytes(replace(document, answers=answers), ".json")
                )
        with progress.as_step(sheets, sheets + 2):
            write("sheets.pdf", printed(pages, True))
        with progress.as_step(sheets + 1, sheets + 2):
            write("key.pdf", printed(keys, False))


def free_path(folder: Path, stem: str, suffix: str = "") -> Path:
    """A path in `folder`, with a number after its `stem` if that name is taken."""
    names = (folder / (f"{stem} {number}{suffix}" if number > 1 else stem + suffix) for number in count(1))
    return next(name for name in names if not (disk.exists(name) or name.is_symlink()))


def _code_of_set(first: Exercise) -> str:
    """It tells one set from another, whose sheets may by chance have the same observations."""
    content = as_bytes(first.run.document, ".json") + first.subject.value.encode()
    return f"{zlib.crc32(content) % 16**4:04X}"


def _to_hand_out(exercise: Exercise, number: str, say: Say) -> Document:
    """It opens on Check, at its subject."""
    document = exercise.run.document
    notation = next(key for key, each in NOTATIONS.items() if each is exercise.notation)
    place = {"tab": "check", "page": list(Subject).index(exercise.subject), "notation": notation}
    template = "{task}. Type your answers on the Check tab, and save this file under your name."
    return replace(
        document,
        title=f"{document.title or say(Message('Exercise'))} #{number}",
        notes=say(Message(template, task=exercise.task)),
        view=msgspec.convert(place, Bookmark),
    )


def _sheet(exercise: Exercise, title: str) -> Handout:
    name = Paragraph(Message("Name: {blank}", blank="_" * 48))
    advice = Paragraph(Message("Give at least three significant digits."))
    return Handout(title, [name, *questions(exercise), advice], _STYLE)


def _key(exercise: Exercise, title: str) -> Handout:
    key, blocks = exercise.key(_STYLE), list[Block]([Paragraph(exercise.task)])
    for table in exercise.tables:
        blocks += [Paragraph(table.title, is_caption=True), *answer_blocks(table, key)]
    return Handout(Message("{title}: key", title=title), blocks, _STYLE)


@contextmanager
def _new_folder(folder: Path) -> Iterator[Callable[[str, bytes], object]]:
    """Files are written aside, and moved into the folder once they are all there."""

    def check_empty() -> None:
        if folder.exists() and (not folder.is_dir() or any(each != aside for each in folder.iterdir())):
            raise Refusal(Message("this is not an empty folder, and nothing is written over; name a new one"))

    def write(name: str, data: bytes) -> None:
        with refusals_about(folder), disk.errors_refused(writing=True):
            (aside / name).parent.mkdir(exist_ok=True)
            (aside / name).write_bytes(data)

    was_there = disk.exists(folder)
    aside = (folder if was_there else folder.parent) / f".{uuid4().hex}.tmp"
    with refusals_about(folder), disk.errors_refused(writing=True):
        check_empty()
        aside.mkdir()
    try:
        yield write
        with refusals_about(folder), disk.errors_refused(writing=True):
            check_empty()
            folder.mkdir(exist_ok=True)
            for made in list(aside.iterdir()):
                made.rename(folder / made.name)
    finally:
        shutil.rmtree(aside, ignore_errors=True)
