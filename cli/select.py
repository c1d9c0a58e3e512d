"""Compare numbers of states by AIC and BIC, each fitted from the data alone."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ..engine.base import Message, Refusal, limits
from ..engine.model import Document
from ..engine.runtime.learning.records import Fit
from ..engine.runtime.learning.restarts import RESTARTS
from ..engine.runtime.learning.selection import USUAL_SIZES, ModelSelection, adopted, select
from .fit import (
    add_learning_arguments,
    fit_json,
    intervals_for,
    learning_arguments,
    print_assumptions,
    print_model,
)
from .inputs import add_input_arguments, comma_list, read_input, read_range
from .json_output import print_json
from .outputs import is_in_place, model_output
from .terminal import print_table, print_title, print_verdict, printable, working_on


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument(
        "--states", metavar="2-5", help="a range or a list (default 2-5, if there is enough data)"
    )
    parser.add_argument(
        "--restarts", type=int, default=RESTARTS, metavar="N", help=f"starts for each (default {RESTARTS})"
    )
    parser.add_argument(
        "--by",
        type=str.lower,
        choices=("aic", "bic"),
        default="bic",
        help="which to show and save (default bic)",
    )
    parser.add_argument(
        "--covariance",
        type=str.lower,
        choices=("independent", "full"),
        help="of several features (default: try both)",
    )
    add_learning_arguments(parser)


def run(options: Namespace) -> None:
    sizes = None if options.states is None else _read_sizes(options.states)
    if is_in_place(options):
        cause = Message("the chosen model has other states, so save it to a file of its own")
        raise Refusal(cause).at(options.output)
    output = model_output(options) if options.output else None
    document = read_input(options, data_alone=True)
    if output:
        unlabelled = tuple(replace(sequence, states=None) for sequence in document.sequences)
        output.check_size(replace(document, sequences=unlabelled), states=max(sizes or USUAL_SIZES))
    with working_on(options.file, Message("Comparing")):
        selection = select(
            document.model,
            document.sequences,
            sizes,
            restarts=options.restarts,
            seed=options.seed,
            covariance=options.covariance,
            **learning_arguments(options),
        )
    chosen = selection.by_aic if options.by == "aic" else selection.by_bic
    intervals, advice = intervals_for(chosen, options), selection.advice(chosen)
    if output:
        output.save(adopted(document, chosen.model), is_costly=True)
    if options.json:
        rows = [
            {
                "states": fit.model.size,
                "log_likelihood": fit.log_likelihood,
                "covariance": fit.model.emission.form,
                **fit_json(fit, Document(fit.model), intervals if fit is chosen else None),
            }
            for fit in selection.fits
        ]
        best = {"aic": selection.by_aic.model.size, "bic": selection.by_bic.model.size}
        print_json({"rows": rows, "best": best, "notices": [str(advice)] if advice else []})
        return
    print_title(document)
    cells = [_row(fit, selection) for fit in selection.fits]
    print_table("Lower AIC and BIC are better", list(cells[0]), (list(row.values()) for row in cells))
    for fit in selection.fits:
        for notice in fit.notices:
            print(f"With {fit.model.size} states: {printable(str(notice))}")
    if advice:
        print(advice)
    print(f"\nThe best model by {options.by.upper()}:")
    print_model(chosen.model, intervals)
    print()
    print_assumptions(chosen)
    print_verdict(chosen.verdict)


def _row(fit: Fit, selection: ModelSelection) -> dict[str, str]:
    winners = {"AIC": selection.by_aic, "BIC": selection.by_bic, "held out": selection.by_held_out}
    cells = {
        "states": str(fit.model.size),
        "covariance": fit.model.emission.form,
        "ln P(O)": f"{fit.log_likelihood:.4f}",
        "k": f"{fit.parameters:,}",
        "n": f"{fit.observations:,}",
        "AIC": f"{fit.aic:.3f}",
        "BIC": f"{fit.bic:.3f}",
        f"ln P of {fit.data.held_out:,} held out": None if fit.held_out is None else f"{fit.held_out:.3f}",
        "starts agreed": f"{fit.agreed} of {fit.starts}",
        "best by": ", ".join(name for name, best in winners.items() if best is fit)
        or "collapsed" * fit.collapsed,
    }
    return {heading: cell for heading, cell in cells.items() if cell is not None}


def _read_sizes(text: str) -> set[int]:
    sizes: set[int] = set()
    for part in comma_list(text) or [text]:
        if not (ends := read_range(part)):
            raise Refusal(Message('--states: "{text}" is not a range such as 2-5 or 2,4,8', text=text))
        low, high = sorted(ends)
        limits.DENSE_STATES.check(high)
        sizes.update(range(low, high + 1))
    return sizes
