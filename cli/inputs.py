"""The arguments that name a command's input and correct its reading, shared by every command."""

import re
import shlex
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

from ..engine import files
from ..engine.base import Message, Refusal
from ..engine.files.disk import refusals_about
from ..engine.files.reading import Corrections, NoModel, Option, Reading
from ..engine.model import Document
from ..engine.model.emissions.transforms import TRANSFORMS
from .terminal import say, warn


def comma_list(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (name.strip() for name in text.replace("，", ",").split(","))))


def read_range(text: str) -> tuple[int, int] | None:
    """The two ends of a range such as 2-5 or 2..5. A single number is both."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*(?:(?:[-–~:]|\.\.)\s*(\d{1,9})\s*)?", normalize("NFKC", text))
    return (int(match[1]), int(match[2] or match[1])) if match else None


def _tables(text: str) -> tuple[str, ...]:
    parts = ("transition", "emission") if text == "both" else () if text == "none" else comma_list(text)
    if not set(parts) <= {"transition", "emission"}:
        raise ArgumentTypeError("give transition, emission, both or none")
    return parts


def _transforms(text: str) -> str | tuple[str, ...]:
    names = comma_list(text.lower())
    if not names or not set(names) <= set(TRANSFORMS):
        raise ArgumentTypeError(f"give {', '.join(TRANSFORMS)}, or a list with one for each column")
    return names[0] if len(names) == 1 else names


def _assignment(text: str) -> tuple[str, str]:
    name, _, part = text.rpartition("=")
    if not name:
        raise ArgumentTypeError("give NAME=PART, such as M=transition")
    return name, part.lower()


def _setting(text: str) -> tuple[str, str]:
    name, _, value = text.replace("＝", "=").partition("=")
    if not (name.strip() and value.strip()):
        raise ArgumentTypeError("give NAME=VALUE, such as slip=0.2")
    return name.strip(), value


_SWITCH: dict[str, Any] = {"action": BooleanOptionalAction}
_NAMES: dict[str, Any] = {"type": comma_list, "metavar": "A,B"}
_COLUMN: dict[str, Any] = {"metavar": "COLUMN"}

# For each field of Corrections: its option, its help, and how argparse reads it.
_ABOUT_THE_MODEL: dict[str, tuple[str, str, dict[str, Any]]] = {
    "content": ("--holds", "what FILE is", {"choices": ("model", "observations")}),
    "with_files": (
        "--with",
        "another file with more of the same model; may be repeated",
        {"type": Path, "metavar": "FILE", "action": "append"},
    ),
    "transposed": (
        "--transpose",
        "the tables with a column for each state: transition, emission, both or none",
        {"type": _tables, "metavar": "TABLE"},
    ),
    "initial_time": (
        "--initial-time",
        "the time that the initial table describes",
        {"type": int, "choices": (0, 1)},
    ),
    "start": ("--start", "if there is no initial table", {"choices": ("uniform", "first")}),
    "partial": ("--partial", "the tables are excerpts, so rows may sum to less than 1", _SWITCH),
    "rows": (
        "--rows",
        "what to do with rows that do not quite sum to 1",
        {"choices": ("normalise", "as-typed"), "type": lambda text: text.lower().replace("ize", "ise")},
    ),
    "first_number": ("--number-from", "of unnamed states and symbols", {"type": int, "choices": (0, 1)}),
    "state_names": ("--state-names", "names for the states, in order", _NAMES),
    "symbol_names": ("--symbol-names", "names for the symbols, in order", _NAMES),
}
_ABOUT_THE_DATA: dict[str, tuple[str, str, dict[str, Any]]] = {
    "sheet": ("--sheet", "the sheet of a workbook to read", {"metavar": "NAME"}),
    "split": (
        "--split",
        "one sequence, one for each line or row, or one for each block of lines",
        {"choices": ("none", "lines", "blank-lines")},
    ),
    "unknown": ("--unknown", "what a symbol that the model lacks is", {"choices": ("missing",)}),
    "tagged": ("--tagged", "whether words such as dog_n carry their true states", _SWITCH),
    "heading": ("--heading", "whether the first row is a heading", _SWITCH),
    "all_cells": ("--all-cells", "every cell is an observation, row by row", _SWITCH),
    "observation_columns": ("--columns", "of the observations, by heading or number from 1", _NAMES),
    "label_column": ("--label-column", 'of the ticks\' labels; "" for none', _COLUMN),
    "state_column": ("--state-column", 'of the true states; "" for none', _COLUMN),
    "sequence_column": ("--sequence-column", 'that parts the rows into sequences; "" for none', _COLUMN),
    "oldest_first": ("--oldest-first", "whether dated rows are put in the order of time", _SWITCH),
    "decimal_mark": ("--decimal-mark", "a point or a comma", {"choices": (".", ","), "metavar": "MARK"}),
    "read_as": ("--read-as", "for data with no model", {"choices": ("symbols", "numbers", "counts")}),
    "transform": (
        "--transform",
        "none, difference or log-return, for all columns or each; a model keeps it for later data",
        {"type": _transforms, "metavar": "NAME"},
    ),
    "keep_case": ("--keep-case", "whether May and may are two symbols, in data with no model", _SWITCH),
    "multipliers": ("--multipliers", "whether K, M and B after a number multiply it, or are units", _SWITCH),
}
_ABOUT_EITHER: dict[str, tuple[str, str, dict[str, Any]]] = {
    "encoding": ("--encoding", "of text that is not Unicode, such as big5 or cp1251", {"metavar": "NAME"}),
    "assigned": (
        "--assign",
        "which table or list a variable or file is, or none; may be repeated",
        {"type": _assignment, "metavar": "NAME=PART", "action": "append"},
    ),
    "skip_unused": (
        "--skip-unused",
        "leave out the tables, data and statements that cannot be used",
        {"action": "store_const", "const": True},
    ),
}
_GROUPS = {
    "reading any file": _ABOUT_EITHER,
    "reading a model": _ABOUT_THE_MODEL,
    "reading observations": _ABOUT_THE_DATA,
}
_OPTIONS = _ABOUT_EITHER | _ABOUT_THE_MODEL | _ABOUT_THE_DATA


def add_input_arguments(parser: ArgumentParser, *, observations: bool = True) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the model, in any format that HMM Lab reads")
    parser.set_defaults(observations=None)
    if observations:
        parser.add_argument(
            "--observations", type=Path, metavar="FILE", help="use these instead of the model's own"
        )
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        metavar="NAME=VALUE",
        help="change a parameter of a model file; may be repeated",
    )
    for title, options in _GROUPS.items():
        group = parser.add_argument_group(title)
        for field, (flag, help_text, how) in options.items():
            group.add_argument(flag, dest=f"corrected_{field}", help=help_text, **how)


def read_input(options: Namespace, *, data_alone: bool = False, tagged: bool = False) -> Document:
    """Read FILE, and any --observations, as the options say.

    With `data_alone`, FILE may hold only observations, which then come with a uniform model.
    `tagged` says that the command needs true states, so what looks like a tag is one.
    """

    def corrections(fields: Iterable[str]) -> Corrections:
        given = {field: getattr(options, f"corrected_{field}") for field in (*fields, *_ABOUT_EITHER)}
        if tagged and given.get("tagged", False) is None:
            given["tagged"] = True
        given["assigned"] = given["assigned"] and dict(given["assigned"])
        return Corrections(**given)

    if options.observations is None:
        given = corrections(_OPTIONS)
        needs_model = not data_alone and given.content != "observations"
        return _with_parameters(_read(Reading(options.file, given), needs_model=needs_model), options)
    reading = Reading(options.file, corrections(_ABOUT_THE_MODEL), model_only=True)
    document = _with_parameters(_read(reading, needs_model=True), options)
    given = replace(corrections(_ABOUT_THE_DATA), content="observations")
    data = _read(Reading(options.observations, given, document.model))
    return replace(document, model=data.model, sequences=data.sequences)


def _with_parameters(document: Document, options: Namespace) -> Document:
    """The document with the values that --set gives."""
    if not options.set:
        return document
    with refusals_about(options.file):
        if not document.model.parameters:
            template = (
                "--set {name}: the model has no parameters. Only a model file (.hmm.json) can have them; "
                "to change a constant in a script, edit the script"
            )
            raise Refusal(Message(template, name=options.set[0][0]))
        return replace(document, model=document.model.with_parameters(dict(options.set)))


def sequence_index(document: Document, options: Namespace, *, may_be_empty: bool = False) -> int:
    """The index of the sequence that `--sequence` counts from 1."""
    number: int = options.sequence
    if not 1 <= number <= max(len(document.sequences), may_be_empty):
        template = "there is no sequence {number}; the file has {count}"
        raise Refusal(Message(template, number=number, count=len(document.sequences))).at(options.file)
    return number - 1


def _read(reading: Reading, *, needs_model: bool = False) -> Document:
    try:
        document = files.read(reading, needs_model=needs_model)
    except NoModel as refusal:
        template = "{cause}. To learn a model from observations alone, use hmmlab select, or fit --supervised"
        raise Refusal(Message(template, cause=refusal.message)) from None
    except Refusal as refusal:
        if not (options := reading.options_after(refusal)):
            raise
        ways = "".join(f"\n  {_spelt(option, reading.corrections)}" for option in options)
        raise Refusal(Message("{question}. Add one of:{ways}", question=refusal.message, ways=ways)) from None
    for note in reading.notes:
        warn(note, reading.path)
    kind, symbols = reading.understood.read_as, document.model.emission.symbols
    if kind in ("counts", "symbols") and not reading.corrections.read_as and all(map(str.isdecimal, symbols)):
        template = (
            "The whole numbers were read with --read-as {kind}. For measurements, add --read-as numbers."
        )
        warn(Message(template, kind=kind), reading.path)
    return document


def _spelt(option: Option, given: Corrections) -> str:
    """The option as the arguments to add, with what it means."""
    words = (
        word for field, value in option.changes(given).items() for word in _arguments(field, value, given)
    )
    is_only_names = option.label.template in ("{name}", "{names}") and not option.corrections.state_column
    return " ".join(words) + ("" if is_only_names else f"  ({say(option.label)})")


def _arguments(field: str, value: Any, given: Corrections) -> Iterator[str]:
    flag = _OPTIONS[field][0]
    if isinstance(value, bool):
        yield flag if value else f"--no-{flag[2:]}"
        return
    if isinstance(value, dict):
        texts = [f"{name}={part}" for name, part in value.items() - (given.assigned or {}).items()]
    else:
        texts = [",".join(value) or "none" if isinstance(value, tuple) else str(value)]
    for text in texts:
        # Every shell takes double quotes, and argparse would take a value that begins with - for an option.
        quoted = text if re.fullmatch(r"[\w.,:=/-]+", text) else f'"{text}"'
        if re.search(r'["$`\\!]', text):
            quoted = shlex.quote(text)
        yield f"{flag}{'=' if text.startswith('-') else ' '}{quoted}"
