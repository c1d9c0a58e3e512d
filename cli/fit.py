"""Learn a model's tables from its sequences, by Baum-Welch or by counting."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.base import Message
from ..engine.base.typed_number import read_number
from ..engine.files import model_file
from ..engine.model import Document, Model
from ..engine.runtime.learning.bootstrap import REPLICATES, ConfidenceIntervals, bootstrap
from ..engine.runtime.learning.counting import fit_counts
from ..engine.runtime.learning.fitting import baum_welch
from ..engine.runtime.learning.records import PARTS, Fit
from ..engine.runtime.learning.restarts import fit_restarts
from .inputs import add_input_arguments, read_input
from .json_output import add_json_argument, print_json
from .outputs import is_in_place, model_output, with_all_that_file_holds
from .terminal import print_parameters, print_table, print_title, print_verdict, printable, working_on

_MOST_SHOWN = 24
_ITERATIONS_AT_EACH_END = 11


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser)
    way = parser.add_mutually_exclusive_group()
    way.add_argument("--iterations", type=int, metavar="K", help="run exactly K (default: until convergence)")
    way.add_argument("--supervised", action="store_true", help="count along the sequences' true states")
    way.add_argument(
        "--restarts", type=int, metavar="N", help="keep the best of N starts from the data alone"
    )
    parser.add_argument(
        "--fix",
        action="append",
        default=[],
        type=str.lower,
        metavar="TABLE",
        help=f"keep a table as it is: {', '.join(PARTS)}",
    )
    parser.add_argument(
        "--replace-formulas",
        action="store_true",
        help="learn the cells that hold formulas too, as plain numbers",
    )
    add_learning_arguments(parser)


def add_learning_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--pseudocount", type=float, default=0.0, metavar="E", help="add E to every count")
    parser.add_argument(
        "--initial",
        type=lambda text: text.lower().replace("learned", "learnt"),
        choices=("stationary", "learnt"),
        help="the initial probabilities (default: stationary for one sequence and no given start)",
    )
    parser.add_argument("--shared-variance", action="store_true", help="give every state the same spread")
    parser.add_argument(
        "--hold-out",
        type=_amount,
        default=0,
        metavar="N",
        help="only score the last N ticks, or a share such as 20%%",
    )
    parser.add_argument(
        "--bootstrap",
        type=int,
        nargs="?",
        const=REPLICATES,
        metavar="B",
        help=f"give 95%% intervals for the learnt values, from B replicates ({REPLICATES})",
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="S", help="for restarts and bootstrap (default 0)"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="OUT", help="save the learnt model")
    add_json_argument(parser)


def learning_arguments(options: Namespace) -> dict[str, Any]:
    """The arguments that every way of learning takes. Each way has its own default for `initial`."""
    names = "pseudocount", "initial", "shared_variance", "hold_out"
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def intervals_for(fit: Fit, options: Namespace) -> ConfidenceIntervals | None:
    if options.bootstrap is None:
        return None
    with working_on(options.file, Message("Bootstrap")):
        return bootstrap(fit, options.bootstrap, seed=options.seed)


def run(options: Namespace) -> None:
    output = model_output(options, may_update=True) if options.output else None
    document = read_input(options, data_alone=options.supervised, tagged=options.supervised)
    saved = with_all_that_file_holds(document, options) if is_in_place(options) else document
    if output:
        output.check_size(saved)
    model = document.model.without_formulas() if options.replace_formulas else document.model
    sequences = document.sequences
    rules = {"fix": options.fix, **learning_arguments(options)}
    with working_on(options.file, Message("Learning")):
        if options.supervised:
            fit = fit_counts(model, sequences, **rules)
        elif options.restarts is not None:
            fit = fit_restarts(model, sequences, options.restarts, seed=options.seed, **rules)
        else:
            fit = baum_welch(model, sequences, options.iterations, **rules)
    intervals = intervals_for(fit, options)
    if output:
        output.save(replace(saved, model=fit.model), is_costly=True)
    if options.json:
        learnt = replace(document, model=fit.model)
        print_json({"log_likelihoods": fit.log_likelihoods, **fit_json(fit, learnt, intervals)})
        return
    print_title(document)
    if not options.supervised:
        _print_history(fit)
    print_model(fit.model, intervals)
    print(f"\n{'Counted along the true states.' if options.supervised else _ending(fit)}")
    print(
        f"ln P(O) = {fit.log_likelihood:.6f}, k = {fit.parameters:,}, n = {fit.observations:,},",
        f"AIC = {fit.aic:.3f}, BIC = {fit.bic:.3f}",
    )
    if fit.held_out is not None:
        print(f"The {fit.data.held_out:,} held-out observations have ln P = {fit.held_out:.6f}.")
    if fit.starts > 1:
        print(f"{fit.agreed} of {fit.starts} starts reached this maximum.")
    for notice in fit.notices:
        print(printable(str(notice)))
    print_assumptions(fit)
    print_verdict(fit.verdict)


def fit_json(fit: Fit, document: Document, intervals: ConfidenceIntervals | None) -> dict[str, Any]:
    return {
        "parameters": fit.parameters,
        "observations": fit.observations,
        "aic": fit.aic,
        "bic": fit.bic,
        "converged": fit.converged,
        "notices": [str(notice) for notice in fit.notices],
        "verdict": [str(finding) for finding in fit.verdict],
        "initial": fit.settings.initial,
        "starts": fit.starts,
        "agreed": fit.agreed,
        "held_out": {"observations": fit.data.held_out, "log_likelihood": fit.held_out}
        if fit.data.held_out
        else None,
        "intervals": intervals
        and {
            "level": intervals.level,
            "replicates": intervals.replicates,
            "lows": dict(intervals.lows),
            "highs": dict(intervals.highs),
        },
        "model": model_file.to_json(document),
    }


def print_assumptions(fit: Fit) -> None:
    if fit.settings.initial == "stationary":
        print("The initial probabilities are the stationary distribution; --initial learnt frees them.")
    if fit.model.emission.form == "independent":
        print("The features are taken as independent, given the state.")


def print_model(model: Model, intervals: ConfidenceIntervals | None = None) -> None:
    remarks = {"initial": f", at time {model.initial_time}", "transition": ", from row to column"}
    print_parameters(model)
    for name, table in model.tables.items():
        rows, columns = (names[:_MOST_SHOWN] for names in model.headings(name))
        cells = [[f"{value:.6g}" for value in table.row(row)[:_MOST_SHOWN]] for row in range(len(rows))]
        for row, column in np.ndindex(len(rows), len(columns)):
            if table.spelt.get((row, column)) in table.formulas:
                cells[row][column] = table.text_and_value(row, column)
            elif intervals:
                low, high = intervals.lows[name][row, column], intervals.highs[name][row, column]
                cells[row][column] += f" ({low:.4g} to {high:.4g})"
        if columns:
            lines = ([heading, *line] for heading, line in zip(rows, cells, strict=True))
            title = f"{model.kind_of(name).title()} {model.owner_of(name)}".strip()
            print_table(title + remarks.get(model.kind_of(name), ""), ["", *columns], lines)
    if intervals:
        print(f"\nBrackets hold {intervals.level:.0%} of {intervals.replicates:,} bootstrap replicates.")
    if max(max(table.shape) for table in model.tables.values()) > _MOST_SHOWN:
        print(f"\nTables show at most {_MOST_SHOWN} rows and columns; --json and -o give them all.")


def _print_history(fit: Fit) -> None:
    gains = ["", *(f"{gain:.3g}" for gain in np.diff(fit.log_likelihoods))]
    rows = [[str(number), f"{value:.6f}", gains[number]] for number, value in enumerate(fit.log_likelihoods)]
    if len(rows) > 2 * _ITERATIONS_AT_EACH_END + 1:
        rows[_ITERATIONS_AT_EACH_END:-_ITERATIONS_AT_EACH_END] = [["…", "", ""]]
    print_table("Baum-Welch", ["iteration", "ln P(O)", "gain"], rows)


def _ending(fit: Fit) -> str:
    how = "Converged" if fit.converged else "Stopped, without converging,"
    return f"{how} after {fit.iterations:,} iteration{'s' * (fit.iterations != 1)}."


def _amount(text: str) -> float:
    number = read_number(text)
    if number is None or number < 0 or (text.strip()[-1] in "%％" and number >= 1):
        raise ArgumentTypeError("give ticks or a share below 100%, so that something is left to learn from")
    return float(number)
