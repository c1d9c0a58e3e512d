"""Mark a folder of handed-in exercise files into one CSV, against your own models."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..engine.base import Message
from ..engine.base.messages import LANGUAGES, in_language, system_language
from ..engine.exporting.marks import mark_folder, marks_as_csv, marks_form, marks_summary
from .outputs import other_output
from .terminal import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sheets", type=Path, metavar="SHEETS", help="the folder that hmmlab sheets wrote")
    add("handed_in", type=Path, metavar="HANDED_IN", help="the students' files, which may be in subfolders")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="the .csv file to write")
    add("--language", choices=LANGUAGES, default=system_language())


def run(options: Namespace) -> None:
    output = other_output(options, [".csv"], marks_form())
    with progress_bar(Message("Marking")):
        rows = mark_folder(options.sheets, options.handed_in, options.output)
    output.write(marks_as_csv(rows, in_language(options.language)))
    print(marks_summary(rows))
