"""A command's output file, checked before the work so that neither the work nor any file is lost."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..engine import files
from ..engine.base import Message, Refusal
from ..engine.files import disk, refusals_about
from ..engine.files.output import ModelOutput, Output
from ..engine.files.replacing import EarlierOutput
from ..engine.model import Document


def model_output(options: Namespace, *, may_update: bool = False) -> ModelOutput:
    """Check the file that a model will be saved to. It may be FILE if `may_update`, but no other input."""
    _check_is_no_input(options, may_update)
    return ModelOutput(options.output)


def other_output(options: Namespace, suffixes: Sequence[str], form: EarlierOutput) -> Output:
    """Check the file for a figure, a handout or a table. `form` recognises an earlier output of its kind."""
    if options.output.suffix.lower() not in suffixes:
        cause = Message("the name must end in one of {endings}", endings=", ".join(suffixes))
        raise Refusal(cause).at(options.output)
    _check_is_no_input(options, may_update=False)
    return Output(options.output, form)


def is_in_place(options: Namespace) -> bool:
    return options.output is not None and disk.is_same_file(options.output, options.file)


def with_all_that_file_holds(document: Document, options: Namespace) -> Document:
    """What to write over FILE, from which `document` was read: it keeps the sequences that it had.

    Refuses if the options for reading have left out anything else that the file holds.
    """
    corrections = (given for name, given in vars(options).items() if name.startswith("corrected_"))
    if not options.observations and all(given is None for given in corrections):
        return document
    held = files.load(options.file, files.Corrections(rows=options.corrected_rows))
    with refusals_about(options.output):
        if options.observations:
            added = (sequence for sequence in document.sequences if sequence not in held.sequences)
            document = replace(document, sequences=(*held.sequences, *added))
        if _outline(held, len(held.sequences)) != _outline(document, len(held.sequences)):
            raise Refusal(Message("only a part of it was read, so it is not written over"))
    return document


def _outline(document: Document, sequences: int) -> tuple[object, ...]:
    """A summary of a document, without the names and numbers that options may change on purpose."""
    ticks = [(s.name, len(s), s.labels, s.states is None) for s in document.sequences[:sequences]]
    beside = document.title, document.notes, document.grid, document.view, document.answers
    return [table.shape for table in document.model.tables.values()], ticks, beside, document.scenes


def _check_is_no_input(options: Namespace, may_update: bool) -> None:
    """Refuse an output that is any other path on the command line, since those are all inputs."""
    for name, given in vars(options).items():
        if name == "output" or (name == "file" and may_update):
            continue
        for path in given if isinstance(given, list | tuple) else [given]:
            if isinstance(path, Path) and disk.is_same_file(options.output, path):
                raise Refusal(Message("this is the input, and is not written over")).at(options.output)
