"""Run every algorithm on a model's sequences, and print tables or JSON."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ..engine.base import Message, Refusal
from ..engine.model.particle_settings import RESAMPLING_NAMES
from ..engine.runtime.answers import Answers
from ..engine.runtime.chain import EXACT_STATES, stationary
from .inputs import add_input_arguments, read_input
from .json_output import add_json_argument, print_json
from .run_json import as_json
from .run_tables import print_tables
from .terminal import warn, working_on


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--particles", type=int, metavar="N", help="how many particles")
    parser.add_argument("--seed", type=int, metavar="S", help="the particle filter's seed")
    parser.add_argument("--resampling", type=str.lower, metavar="NAME", help=", ".join(RESAMPLING_NAMES))
    parser.add_argument("--exact", action="store_true", help="work in exact fractions")
    add_json_argument(parser)


def run(options: Namespace) -> None:
    document = read_input(options)
    model = document.model
    asked = {"count": options.particles, "seed": options.seed, "resampling": options.resampling}
    given = {key: value for key, value in asked.items() if value is not None}
    settings = replace(document.particles, **given)
    with working_on(options.file, Message("Running")):
        answers = Answers(replace(document, particles=settings) if given else document, exact=options.exact)
        try:
            settled = stationary(model, exact=options.exact and model.size <= EXACT_STATES.most)
        except Refusal as refusal:
            settled = None
            warn(refusal.message, options.file)
        if options.json:
            print_json(as_json(answers, settled))
        else:
            print_tables(answers, settled)
