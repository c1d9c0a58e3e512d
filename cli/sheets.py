"""Write a different exercise sheet for each student, as PDF and as a model file, with a key."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from ..engine.base import Message
from ..engine.base.messages import in_language
from ..engine.checking.exercise import Exercise, Subject, usual_subject
from ..engine.exporting.sheets import HAND_OUT, USUAL_SHEETS, save_sheets
from ..engine.stepping.run import Run
from .export import add_wording_arguments, chosen_notation, prepare_qt
from .inputs import add_input_arguments, read_input, sequence_index
from .terminal import printable, progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")
    add(
        "--exercise",
        choices=[each.value for each in Subject],
        help="by default, the notation's forward table",
    )
    add(
        "--count",
        type=int,
        default=USUAL_SHEETS,
        metavar="N",
        help=f"how many sheets (default {USUAL_SHEETS})",
    )
    add(
        "--length",
        type=int,
        metavar="T",
        help="how many ticks (default: the sequence's own, if 10 or fewer, or 5)",
    )
    add("--seed", type=int, default=0, metavar="S", help="one seed gives one set (default 0)")
    add("--sequence", type=int, default=1, metavar="N", help="which of the file's sequences they are like")
    add_wording_arguments(parser)


def run(options: Namespace) -> None:
    document = read_input(options)
    notation = chosen_notation(document, options)
    subject = Subject(options.exercise or usual_subject(notation))
    like = Exercise(Run(document, sequence_index(document, options, may_be_empty=True)), subject, notation)
    prepare_qt(options.language, "light")
    from ..gui.exporting.printing import pdf_bytes

    say, folder = in_language(options.language), options.output
    with progress_bar(Message("Exporting")):
        save_sheets(like, folder, options.count, options.seed, options.length, say, partial(pdf_bytes, say))
    print(printable(f"Print {folder / 'sheets.pdf'}, or give out the files in {folder / HAND_OUT}."))
