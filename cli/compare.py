"""Measure the particle filter against the exact one, over particle counts, schemes and seeds."""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..engine.algorithms.resampling import SCHEMES
from ..engine.base import Message
from ..engine.model.particle_settings import RESAMPLING_NAMES
from ..engine.runtime.particles.study import USUAL_COUNTS, USUAL_SEEDS, Study, compare
from .inputs import add_input_arguments, read_input, sequence_index
from .json_output import add_json_argument, print_json
from .outputs import other_output
from .terminal import print_table, working_on

_STUDY_HEADING = re.compile(rb"\W*resampling,particles,seeds,.*,worst_tick_error\r?\n")


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--particles", type=int, nargs="+", default=USUAL_COUNTS, metavar="N", help="the counts to try"
    )
    parser.add_argument(
        "--resampling",
        type=str.lower,
        nargs="+",
        default=tuple(SCHEMES),
        metavar="NAME",
        help=", ".join(RESAMPLING_NAMES),
    )
    parser.add_argument(
        "--seeds", type=int, default=USUAL_SEEDS, metavar="K", help="runs at each count (default %(default)s)"
    )
    parser.add_argument(
        "--sequence", type=int, default=1, metavar="I", help="which of the file's sequences (default 1)"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help="also write the study as CSV")
    add_json_argument(parser)


def run(options: Namespace) -> None:
    output = other_output(options, [".csv"], _STUDY_HEADING) if options.output else None
    document = read_input(options)
    sequence = document.sequences[sequence_index(document, options)]
    with working_on(options.file, Message("Comparing")):
        study = compare(
            document.model,
            sequence,
            counts=options.particles,
            schemes=options.resampling,
            seeds=options.seeds,
            settings=document.particles,
        )
    if options.json:
        print_json(study.rows())
    else:
        _print(study)
    if output:
        output.write(study.to_csv().encode())


def _print(study: Study) -> None:
    rows = (
        [
            scheme,
            f"{point.count:,}",
            *(f"{value:.4f}" for value in (point.mean, *point.band, point.worst)),
            f"{1000 * point.seconds:.2f}",
            *[str(point.recovered)] * study.counts_recoveries,
        ]
        for scheme in study.schemes
        for point in study.of_scheme(scheme)
    )
    title = "Total variation distance from the exact belief, averaged over the ticks"
    headings = ["resampling", "particles", "mean", "10%", "90%", "worst tick", "ms a run"]
    print_table(title, headings + ["recovered"] * study.counts_recoveries, rows)
    print(f"\nThe exact filter takes {1000 * study.exact_seconds:.2f} ms.")
    if study.kidnapping:
        print(f"{study.kidnapping.rule}.")
    for scheme in (scheme for scheme in study.schemes if scheme in SCHEMES):
        print(f"{study.verdict(scheme)} ({scheme}).")
