"""Forecast the states and observations that follow each sequence, with intervals for numbers."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..engine.base import Floats, Message
from ..engine.base.arrays import Joined
from ..engine.base.progress import as_step
from ..engine.model import Model, Sequence
from ..engine.model.emissions.transforms import features_of
from ..engine.runtime.inference import predict
from .inputs import add_input_arguments, read_input
from .json_output import add_json_argument, print_json
from .terminal import MOST_SEQUENCES, print_table, working_on

_MOST_COLUMNS = 24
_DISTRIBUTION = "mean", "low", "median", "high"

Table = tuple[str, tuple[str, ...], Floats]  # A title, headings, and a row for each tick ahead.


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("--steps", type=int, default=5, metavar="K", help="how many ticks ahead (default 5)")
    parser.add_argument(
        "--level", type=float, default=0.9, metavar="P", help="the probability in each interval (default 0.9)"
    )
    parser.add_argument(
        "--actions", nargs="+", metavar="ACTION", help="the action for each tick ahead, if any"
    )
    add_json_argument(parser)


def run(options: Namespace) -> None:
    document = read_input(options)
    model, sequences = document.model, document.sequences or (Sequence(),)
    shown = sequences if options.json else sequences[:MOST_SEQUENCES]
    with working_on(options.file, Message("Running")):
        forecasts = _forecasts(model, shown, options)
    if options.json:
        print_json({"level": options.level, "sequences": map(_as_json, forecasts)})
        return
    for number, (sequence, tables) in enumerate(zip(shown, forecasts, strict=True), 1):
        if len(sequences) > 1:
            print(f"\nSequence {number}")
        for title, headings, rows in tables:
            if len(headings) > _MOST_COLUMNS:
                title += f" (the first {_MOST_COLUMNS}; --json gives them all)"
            elif headings == _DISTRIBUTION:
                title += f", with {options.level:.6g} of the probability from low to high"
            ticks = enumerate(rows[:, :_MOST_COLUMNS], len(sequence) + 1)
            cells = ([f"{t:,}", *(f"{x:.6g}" for x in row)] for t, row in ticks)
            print_table(title, ["t", *headings[:_MOST_COLUMNS]], cells)
    if len(shown) < len(sequences):
        print(f"\nThese are the first {len(shown)} of {len(sequences):,} sequences; --json gives them all.")


def _forecasts(
    model: Model, sequences: tuple[Sequence, ...], options: Namespace
) -> Iterator[Iterator[Table]]:
    """For each sequence, the states' probabilities, each sensor's symbols and each feature's distribution."""
    steps, each = len(options.actions) if options.actions else options.steps, []
    for done, sequence in enumerate(sequences):
        with as_step(done, len(sequences)):
            ahead = predict(model, sequence, steps, actions=options.actions)
            each.append(ahead.states)
    states, features, quantiles = Joined.of(each), features_of(model.emission), np.empty(0)
    if features:  # They are found by bisection, for all of the sequences at once.
        ahead = replace(ahead, states=states.values)
        lows, highs = ahead.interval(options.level)
        quantiles = np.dstack([lows, ahead.quantile(0.5), highs])

    def tables(number: int) -> Iterator[Table]:
        yield "states", model.states, states[number]
        for table, sensor in model.emission.sensors.items():
            if sensor.symbols:
                yield model.owner_of(table) or "symbols", sensor.symbols, states[number] @ sensor.means
        for at, feature in enumerate(features):
            means = states[number] @ feature.sensor.means[:, feature.index_in_sensor]
            yield feature.label, _DISTRIBUTION, np.column_stack([means, quantiles[states.ticks(number), at]])

    return map(tables, range(len(sequences)))


def _as_json(tables: Iterator[Table]) -> dict[str, Any]:
    states, *others = (
        (title, dict(zip(headings, rows.T.tolist(), strict=True))) for title, headings, rows in tables
    )
    return {"states": states[1], "observations": dict(others)}
