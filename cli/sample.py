"""Simulate a path and its observations, and save them with the model."""

import re
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from ..engine.base import Message, Refusal, limits
from ..engine.files import bounds, refusals_about
from ..engine.files.writers.losses import beyond_plain
from ..engine.files.writers.spreadsheet import as_csv, tick_columns
from ..engine.model import Document, Model, Sequence
from ..engine.runtime.chain import sample
from .inputs import add_input_arguments, read_input
from .outputs import is_in_place, model_output, other_output, with_all_that_file_holds
from .terminal import warn, working_on

_TICKS_TRIED = 2000  # To tell how large a long sample would be.
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_EARLIER_SAMPLE = re.compile(rb'\xef\xbb\xbf"tick"[,\t].*"true state"\r?\n')


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser, observations=False)
    parser.add_argument(
        "--length", type=int, metavar="T", help="how many ticks; --actions can set it instead"
    )
    parser.add_argument(
        "--actions",
        metavar="A,B,…",
        help="the action of each move, repeated to fill --length (default: random actions)",
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="S", help="one seed gives one sample (default 0)"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help="the file to write")


def run(options: Namespace) -> None:
    if options.length is None and options.actions is None:
        raise Refusal(Message("give --length, or --actions for a model that has actions"))
    # The output is checked first, unless the model decides whether it is to hold data alone.
    may_be_data = options.output.suffix.lower() in _SEPARATORS and not is_in_place(options)
    output = None if may_be_data else model_output(options, may_update=True)
    document = read_input(options)
    length, actions = _ticks(document.model, options)
    if may_be_data and (beyond := beyond_plain(document.model)):
        _write_data_alone(document.model, length, actions, options, beyond)
        return
    output = output or model_output(options)
    if is_in_place(options):
        document = with_all_that_file_holds(document, options)
    else:
        document = replace(document, sequences=())
    output.check_size(document, sampled=length)
    if length > 100 * _TICKS_TRIED and document.model.end is None:
        start = _sampled(document.model, _TICKS_TRIED, actions and actions[:_TICKS_TRIED], options)
        output.check_growth(Document(document.model, (start,)), length / _TICKS_TRIED)
    sequence = _sampled(document.model, length, actions, options)
    output.save(replace(document, sequences=(*document.sequences, sequence)))


def _ticks(model: Model, options: Namespace) -> tuple[int, list[str | None] | None]:
    """How many ticks to sample, and the action that leads into each, if they are given."""
    if options.actions is None:
        return options.length, None
    named = [name.strip() for name in re.split("[,，、]", options.actions)]
    length = len(named) + model.initial_time if options.length is None else options.length
    limits.TICKS.check(length)
    if len(named) > (moves := max(0, length - model.initial_time)):
        template = "--actions lists {count:,}, but --length {length:,} has room for {moves:,}"
        raise Refusal(Message(template, count=len(named), length=length, moves=moves))
    return length, [*[None] * model.initial_time, *islice(cycle(named), moves)]


def _sampled(model: Model, length: int, actions: list[str | None] | None, options: Namespace) -> Sequence:
    with working_on(options.file, Message("Sampling")):
        return sample(model, length, options.seed, actions=actions)


def _write_data_alone(
    model: Model, length: int, actions: list[str | None] | None, options: Namespace, beyond: Message
) -> None:
    """Write the sample without its model, which a table cannot hold. --observations reads such a file."""
    output = other_output(options, list(_SEPARATORS), _EARLIER_SAMPLE)
    with refusals_about(options.output):
        bounds.LINES.check(length + 1)
    columns = tick_columns(model, _sampled(model, length, actions, options))
    output.write(partial(as_csv, columns, _SEPARATORS[options.output.suffix.lower()]))
    template = "{path} has the sample without the model, because a table cannot hold {what}"
    warn(Message(template, path=options.output, what=beyond))
