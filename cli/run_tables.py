"""The tables that `hmmlab run` prints. Only what they show is worked out."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

from ..engine.base import Array, limits, log
from ..engine.base.names import abridged
from ..engine.base.number_style import LogFloat, as_decimal, as_fraction
from ..engine.model import Model
from ..engine.model.sequence import write_observations
from ..engine.runtime.answers import Answers
from ..engine.runtime.inference import Beliefs
from ..engine.runtime.particles.results import ParticleRun
from ..engine.runtime.trellis import Trellis
from .terminal import MOST_SEQUENCES, print_parameters, print_table, print_title, printable

_DIGITS = 4
_MOST_ROWS = 400
_MOST_STATES = 24
_MOST_STATES_OF_A_PATH = 12


def print_tables(answers: Answers, stationary: Array | None) -> None:
    # The smoothed table, and to score the decodings the filtered one too.
    tables = 1 + 1.2 * any(sequence.states for sequence in answers.document.sequences)
    limits.check_memory(int(8 * tables * answers.model.size * len(answers.encoded.values)))
    document, model, count = answers.document, answers.model, len(answers.beliefs)
    runs, scores = list(answers.particles(_MOST_ROWS)) if count <= MOST_SEQUENCES else [], answers.accuracy
    print_title(document)
    print_parameters(model)
    if stationary is not None:
        print_table("Stationary distribution", _headings(model), map(_cells, stationary[:_MOST_ROWS]))
    if not count and not model.emission.columns:
        print("\nThis is a plain chain. hmmlab forecast gives its distribution after some steps.")
    elif not count:
        print(
            "\nThe file has no observations. Give some with --observations, or make some with hmmlab sample."
        )
    if count > MOST_SEQUENCES:
        _print_a_row_for_each(answers)
    for number, (sequence, particles) in enumerate(zip(document.sequences, runs, strict=False)):
        print(
            f"\nSequence {printable(sequence.name) or number + 1}: {len(sequence):,} tick"
            + "s" * (len(sequence) != 1)
        )
        print(*_summary(answers, number, particles), sep="\n")
        _print_sequence_tables(answers, number, particles)
    if scores:
        print(
            f"\nAccuracy on {scores.ticks:,} true states: filtered {scores.filtered:.1%},",
            f"smoothed {scores.smoothed:.1%}, Viterbi {scores.viterbi:.1%}",
        )
        if scores.undecoded:
            print(f"{scores.undecoded:,} of them are in impossible sequences, and count as wrong.")


def _print_a_row_for_each(answers: Answers) -> None:
    sequences, logs = answers.document.sequences, answers.together.log_likelihoods

    def row(number: int) -> dict[str, str]:
        best, given = answers.best[number], answers.given_path(number)
        names = map(answers.model.states.__getitem__, best.path)
        return {
            "sequence": sequences[number].name or str(number + 1),
            "ticks": f"{len(sequences[number]):,}",
            "ln P(O)": f"{logs[number]:.6f}",
            "ln P(given path)": f"{given.log_probability:.6f}" if given else "",
            "ln P(best path)": f"{best.log_probability:.6f}",
            "best path": f"impossible at tick {best.impossible_at}"
            if best.impossible_at
            else abridged(names, _MOST_STATES_OF_A_PATH, " "),
        }

    rows = list(map(row, range(len(sequences))[:_MOST_ROWS]))
    headings = [heading for heading in rows[0] if any(each[heading] for each in rows)]
    print_table("Sequences", headings, ([each[heading] for heading in headings] for each in rows))
    print(f"\nThis table shows at most {_MOST_ROWS} sequences; --json and convert --results give every tick.")
    possible = logs[logs > -math.inf]
    print(f"\n{len(sequences):,} sequences have {len(answers.encoded.values):,} ticks in all.")
    if len(possible) < len(logs):
        print(f"{len(logs) - len(possible):,} of them are impossible. For the others:")
    print(f"ln P(O) = {math.fsum(possible):.6f}")


def _summary(answers: Answers, number: int, particles: ParticleRun) -> Iterator[str]:
    beliefs, best, length = answers.beliefs[number], answers.best[number], answers.encoded.lengths[number]
    if given := answers.given_path(number):
        yield f"The given path: {_probability('P', given.probability, given.log_probability)}"
    if beliefs.impossible_at is None:
        yield _probability("P(O)", beliefs.likelihood if answers.exact else None, beliefs.log_likelihood)
        exact = answers.best_probability(number).probability if answers.exact else None
        tied = "; another path is as good" if best.tied else ""
        yield f"Best path: {_probability('P', exact, best.log_probability)}{tied}"
    elif beliefs.impossible_at > length:
        yield "P(O) = 0: no state that can be reached at the last tick is able to stop."
    else:
        yield f"P(O) = 0: observation {beliefs.impossible_at} is impossible after those before it."
    if particles.restarted_at:
        ticks = abridged(map(str, particles.restarted_at), 20)
        yield f"Every particle had weight 0, so they started again, at tick {ticks}."


def _probability(name: str, value: object, logarithm: float) -> str:
    """Write a probability as a fraction if it is one, and otherwise from its log, which cannot underflow."""
    written = as_fraction(value) if isinstance(value, Fraction) else as_decimal(LogFloat(logarithm), 6)
    return f"{name} = {written}, ln {name} = {logarithm:.6f}"


def _print_sequence_tables(answers: Answers, number: int, particles: ParticleRun) -> None:
    model, settings = answers.model, answers.document.particles
    sequence = answers.document.sequences[number]
    beliefs, best = answers.beliefs[number], answers.best[number]
    start: Beliefs = beliefs
    if len(sequence) > _MOST_ROWS and not answers.exact:  # The filter never looks ahead.
        start = Beliefs(Trellis(model, answers.encoded[number][:_MOST_ROWS]))
    tables = {
        "Predicted belief, before each observation": start.predicted,
        "Filtered belief, after each observation": start.filtered,
        "Smoothed belief, from all observations": beliefs.smoothed,
        f"Particle belief ({settings.count:,} particles, seed {settings.seed})": particles.belief,
    }

    sensors = [model.owner_of(name) or "seen" for name in model.emission.sensors]
    leading = ["t", *["label"] * bool(sequence.labels), *["action"] * bool(model.actions), *sensors]

    @cache
    def tick(row: int) -> list[str]:
        label = sequence.labels[row : row + 1] if sequence.labels else ()
        action = [(sequence.actions and sequence.actions[row]) or "-"] * bool(model.actions)
        readings = model.emission.readings(sequence.observations[row])
        return [str(row + 1), *label, *action, *(write_observations([each]) for each in readings)]

    for title, table in tables.items():
        if table is not None and len(table):
            rows = ([*tick(row), *_cells(values)] for row, values in enumerate(table[:_MOST_ROWS]))
            print_table(title, [*leading, *_headings(model)], rows)
    if len(best.path):
        truth = [[state or "?"] for state in (sequence.states or ())[:_MOST_ROWS]]
        rows = (
            [*tick(row), model.states[state], *(truth[row] if truth else ())]
            for row, state in enumerate(best.path[:_MOST_ROWS])
        )
        print_table("Viterbi path", [*leading, "state", *(["true state"] if truth else [])], rows)
    if len(sequence) > _MOST_ROWS or model.size > _MOST_STATES:
        print(f"\nTables show at most {_MOST_ROWS} ticks and {_MOST_STATES} states; --json gives them all.")
    if len(sequence) > _MOST_ROWS:
        print("The particles were run only through the ticks that are shown.")


def _headings(model: Model) -> list[str]:
    return list(model.states[:_MOST_STATES])


def _cells(values: Array) -> list[str]:
    shown = values[:_MOST_STATES]
    if values.dtype == object:
        return list(map(as_fraction, shown))
    return [as_decimal(LogFloat(each), _DIGITS) for each in log(shown).tolist()]
