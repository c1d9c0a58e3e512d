"""What `hmmlab run --json` prints. Its text is made as it is printed, since it may run to gigabytes."""

import json
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from ..engine.base import Array, limits, progress
from ..engine.base.number_style import as_fraction
from ..engine.runtime.answers import Answers
from ..engine.runtime.particles.results import MOST_LISTED, ParticleRun
from ..engine.runtime.paths import PathProbability
from .json_output import InPieces

_STATES_AT_ONCE = 2**16
_MOST_PHRASES = 2**13


def as_json(answers: Answers, stationary: Array | None) -> dict[str, Any]:
    model, lengths = answers.model, answers.encoded.lengths
    index_type = np.min_scalar_type(model.size)
    # Three tables for all of the sequences, and the particles of one at a time.
    a_tick = 16 * model.size + 2 * MOST_LISTED * index_type.itemsize
    limits.check_memory(24 * model.size * int(lengths.sum()) + a_tick * int(lengths.max(initial=0)))
    names = _Names(model.states)
    each = zip(answers.beliefs, answers.best, answers.particles(index_type=index_type), strict=True)

    def sequences() -> Iterator[dict[str, Any]]:
        for number in range(len(lengths)):
            with progress.as_step(number, len(lengths)):
                beliefs, best, particles = next(each)
                possible, given = beliefs.impossible_at is None, answers.given_path(number)
                path = {
                    "path": InPieces(names.of_path(best.path)),
                    "log_probability": best.log_probability,
                    "tied": best.tied,
                }
                if answers.exact and possible:
                    path |= _path_json(answers.best_probability(number))
                yield {
                    "log_likelihood": beliefs.log_likelihood if possible else None,
                    **({"likelihood": as_fraction(beliefs.likelihood)} if answers.exact else {}),
                    "impossible_at": beliefs.impossible_at,
                    "predicted": _table(beliefs.predicted),
                    "filtered": _table(beliefs.filtered),
                    "smoothed": _table(beliefs.smoothed),
                    "viterbi": path if possible else None,
                    "particles": _particles_json(particles, names),
                    **({"path": _path_json(given)} if given else {}),
                }

    is_fractions = stationary is not None and stationary.dtype == object
    return {
        "states": model.states,
        "stationary": None if stationary is None else stationary.astype(float, copy=False),
        **({"exact_stationary": _table(stationary) if is_fractions else None} if answers.exact else {}),
        **({"accuracy": answers.accuracy._asdict()} if answers.accuracy else {}),
        "sequences": sequences(),
    }


class _Names:
    """Writes arrays of states as lists of their names."""

    def __init__(self, states: tuple[str, ...]) -> None:
        names = list(map(json.dumps, states))
        self._size = len(names)
        # A hundred particles a tick are most of the output, so a few states are looked up in one go.
        self._phrases = cache(
            lambda length: np.array([*map(",".join, product(names, repeat=length))], object)
        )

    def of_path(self, path: Array) -> Iterator[str]:
        for start in range(0, len(path), _STATES_AT_ONCE):
            yield ",".join(self._phrases(1).take(path[start : start + _STATES_AT_ONCE]).tolist())

    def of_rows(self, states: Array) -> Iterator[str]:
        width = states.shape[1]
        length = max(n for n in range(1, 11) if n == 1 or (width % n == 0 and self._size**n <= _MOST_PHRASES))
        place_values = (self._size ** np.arange(length)[::-1]).astype(np.float32)  # Floats multiply faster.
        at_once = _STATES_AT_ONCE // width
        for start in range(0, len(states), at_once):
            progress.report(start, len(states))
            codes = states[start : start + at_once].reshape(-1, length).astype(np.float32) @ place_values
            rows = self._phrases(length).take(codes.astype(np.intp)).reshape(-1, width // length).tolist()
            yield f"[{'],['.join(map(','.join, rows))}]"


def _particles_json(run: ParticleRun, names: _Names) -> dict[str, Any]:
    lists = {"moved": run.moved, "resampled": run.resampled}
    named = {key: InPieces(names.of_rows(states)) for key, states in lists.items() if states is not None}
    return {"weighted": run.weighted, "belief": run.belief, "restarted_at": run.restarted_at, **named}


def _path_json(path: PathProbability) -> dict[str, Any]:
    value = as_fraction(path.probability) if isinstance(path.probability, Fraction) else path.probability
    return {"probability": value, "log_probability": path.log_probability}


def _table(table: Array | None) -> Any:
    if table is None or table.dtype != object:
        return table
    return [list(map(as_fraction, row)) for row in table]
