"""Check how well a model forecasts its sequences: residuals, surprises, durations and spells."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..engine.base import Floats, Message
from ..engine.frames.diagnosis import figure, frame_of, tick_name
from ..engine.model import Document
from ..engine.runtime.diagnostics import Diagnosis, SequenceDiagnosis, diagnose
from .inputs import add_input_arguments, read_input
from .json_output import add_json_argument, print_json
from .terminal import print_table, print_title, print_verdict, working_on

_MOST_SURPRISES = 5
_MOST_SPELLS = 12


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser)
    add_json_argument(parser)


def run(options: Namespace) -> None:
    document = read_input(options)
    model = document.model
    with working_on(options.file, Message("Diagnosing")):
        diagnosis = diagnose(model, document.sequences)
        observed = diagnosis.observed_durations
    if options.json:
        print_json(
            {
                "states": model.states,
                "durations": diagnosis.durations,
                "observed_durations": observed,
                "autocorrelations": _by_feature(diagnosis.autocorrelations()) if diagnosis.features else None,
                "verdict": list(map(str, diagnosis.verdict)),
                "sequences": (_sequence_json(each, model.states) for each in diagnosis.sequences),
            }
        )
        return
    print_title(document)
    frame = frame_of(document, diagnosis)
    headings = ["state", "expected", "observed", "spells"]
    print_table("Ticks in a spell: as A expects, and along Viterbi's path", headings, frame.durations)
    latest = map(frame.spell, range(len(frame.spells))[-_MOST_SPELLS:])
    print_table("The latest spells, with hindsight", ["state", "from", "to", "ticks"], latest)
    _print_surprises(document, diagnosis)
    if diagnosis.features:
        _print_residuals(diagnosis)
    total, ticks = diagnosis.log_likelihood, max(1, diagnosis.seen.sum())
    print(f"\nThe observations have ln P = {total:.6f}, or {total / ticks:.4f} a tick.")
    if diagnosis.verdict:
        print_verdict(diagnosis.verdict)
    else:
        print(diagnosis.summary)


def _print_surprises(document: Document, diagnosis: Diagnosis) -> None:
    logs = np.where(diagnosis.seen, diagnosis.log_predictive, np.inf)
    bounds = np.cumsum([0, *map(len, document.sequences)])
    ticks = logs.argsort(kind="stable")[: min(_MOST_SURPRISES, np.count_nonzero(diagnosis.seen))]
    rows = (
        [tick_name(document, index, tick - bounds[index] + 1), f"{logs[tick]:.4f}"]
        for tick, index in zip(ticks, bounds.searchsorted(ticks, "right") - 1, strict=True)
    )
    print_table("The most surprising ticks", ["tick", "ln P, given those before"], rows)


def _print_residuals(diagnosis: Diagnosis) -> None:
    residuals = np.ma.masked_invalid(diagnosis.residuals)
    columns = {
        "mean": residuals.mean(axis=0).filled(np.nan),
        "sd": residuals.std(axis=0).filled(np.nan),
        "lowest": residuals.min(axis=0).filled(np.nan),
        "highest": residuals.max(axis=0).filled(np.nan),
        "autocorrelation": diagnosis.autocorrelations(1)[0],
        "of squares": diagnosis.autocorrelations(1, squared=True)[0],
    }
    print_table(
        "Forecast residuals, which the true model would make standard normal and uncorrelated",
        ["", *columns],
        (
            [name, *(figure(column[at]) for column in columns.values())]
            for at, name in enumerate(diagnosis.features)
        ),
    )


def _sequence_json(each: SequenceDiagnosis, states: Sequence[str]) -> dict[str, Any]:
    return {
        "log_predictive": each.log_predictive,
        "residuals": None if each.residuals is None else _by_feature(each.residuals),
        "spells": [
            {"state": states[state], "first": first, "length": length}
            for state, first, length in np.transpose(each.spells).tolist()
        ],
    }


def _by_feature(table: Floats) -> Any:
    """The table as observations are written: a row is a list only if there are several features."""
    if table.shape[1] == 1:
        return table[:, 0]
    is_missing = np.asarray(~np.isfinite(table).any(axis=1))
    return [None if missing else row for row, missing in zip(table.tolist(), is_missing, strict=True)]
