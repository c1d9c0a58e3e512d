"""New documents: blank ones, generated ones, and the examples in the user's language."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from ..base import Message, Refusal, limits
from ..base.messages import ENGLISH, catalogue, translator
from ..base.typed_number import as_written, shortest
from ..files import model_file
from ..model import Categorical, Cell, Document, Emission, Model, Numeric, Table
from ..model.emissions.gaussian import FEATURES
from ..model.particle_settings import ParticleSettings
from ..model.table import Entry, tidy
from ..runtime.chain import sample
from .sensors import SENSOR, joined

_COMMA = re.compile("[,，、;；]")
_MOST_DIGITS = 18
_SAMPLED_TICKS = 100
_NAMED_PARTS = ("states", "transition", "emission", "sequences", "particles")


def placeholders(stem: str, count: int) -> tuple[str, ...]:
    return tuple(f"{stem}{number}" for number in range(1, count + 1))


def blank(states: int | str, *symbols: int | str) -> Document:
    """Uniform tables, from a count or the names of the states, and of each sensor's symbols.

    With no symbols, it is a plain Markov chain.
    """
    rows = _names(states, "S", limits.DENSE_STATES)
    alphabets = [names for each in symbols if (names := _names(each, "v", limits.SYMBOLS))]
    if not rows:
        raise Refusal(Message("a model needs at least one state"))
    size = len(rows)
    limits.check_memory(8 * 8 * size * sum(map(len, alphabets)))
    parts: list[Emission] = [Categorical(_uniform(size, len(names)), names) for names in alphabets]
    emission = joined(parts, placeholders(SENSOR, len(parts))) if parts else None
    return Document(Model.of(_uniform(1, size), _uniform(size, size), emission, states=rows))


def _names(given: int | str, stem: str, limit: limits.Limit) -> tuple[str, ...]:
    """One whole number is a count. Names have commas between them or, if there are none, spaces."""
    text = str(given).strip()
    if text.isdecimal():
        limit.check(count := int(text[:_MOST_DIGITS]))
        return placeholders(stem, count)
    names = _between_commas(text) if _COMMA.search(text) else text.split()
    limit.check(len(names))
    return tuple(names)


def _between_commas(text: str) -> list[str]:
    return [name.strip() for name in _COMMA.split(text) if name.strip()]


def blank_numeric(
    states: int | str, family: type[Numeric], features: str = "", full: bool = False
) -> Document:
    """Uniform transitions, and states that emit ever larger numbers. Commas separate the `features`."""
    names = _between_commas(features)
    FEATURES.check(len(names))
    chain = blank(states).model
    return Document(replace(chain, emission=family.default(chain.size, names).with_covariances(full)))


def temperature(step: float, language: str = ENGLISH) -> Document:
    """CS188's model from 10 to 20 degrees, with a state every `step` degrees.

    A move is at most one state, and goes towards 15 with probability 0.8. The sensor is within half a
    degree with probability 0.8; every other reading is equally likely.
    """
    if not 0 < step <= 5 or 5 % as_written(step):
        raise Refusal(Message("the step must divide 5 degrees evenly, as 1, 0.5 and 0.1 do"))
    size = int(10 / as_written(step)) + 1
    limits.DENSE_STATES.check(size)
    names = tuple(shortest(float(10 + index * as_written(step))) for index in range(size))
    transitions: dict[Cell, Entry] = {}
    for state in range(size):
        reachable = range(max(0, state - 1), min(size, state + 2))
        favoured = min(reachable, key=lambda other: abs(other - size // 2))
        transitions |= {
            (state, other): 0.8 if other == favoured else 0.2 / (len(reachable) - 1) for other in reachable
        }
    near = abs(np.subtract.outer(np.arange(size), np.arange(size))) * step <= 0.5 + 1e-9
    near_count = near.sum(axis=1, keepdims=True)
    readings = np.where(near, 0.8 / near_count, 0.2 / (size - near_count))
    model = Model(
        names,
        _uniform(1, size),
        Table.sparse((size, size), transitions),
        Categorical(Table(readings), names),
        0,
    )
    title = Message("Temperature, to {step} of a degree", step=shortest(step)).render(translator(language))
    return Document(model, (sample(model, _SAMPLED_TICKS),), ParticleSettings(200), title)


def _uniform(rows: int, columns: int) -> Table:
    if rows * columns > 10_000:
        return Table(np.full((rows, columns), 1 / columns))
    return Table.of([[tidy(Fraction(1, columns))] * columns] * rows)


def example_words(path: Path, language: str) -> tuple[str, str]:
    """The title and notes of an example or a lesson, which are quicker to read than its model."""
    words = catalogue(language).get("examples", {}).get(path.name) or json.loads(path.read_bytes())
    return words["title"], words["notes"]


def load_example(path: Path, language: str) -> Document:
    content = json.loads(path.read_bytes())
    if words := catalogue(language).get("examples", {}).get(path.name):
        names = words.get("names", {})
        for old in names.keys() & content.get("parameters", {}).keys():  # Formulas use these names too.
            content = json.loads(re.sub(rf"\b{old}\b", names[old], json.dumps(content)))
        named = {
            key: _renamed(content[key], names, key == "transition") for key in _NAMED_PARTS if key in content
        }
        content |= named | {"title": words["title"], "notes": words["notes"]}
        for scene, said in zip(content.get("scenes", ()), words.get("scenes", ()), strict=False):
            scene |= said
    return model_file.from_json(content)  # The other readers stay off the start-up path.


def _renamed(part: Any, names: Mapping[str, str], keys_too: bool) -> Any:
    """Part of a model file, with its states, actions, sensors and symbols under other names."""
    if isinstance(part, dict):
        return {
            _renamed(k, names, False) if keys_too else k: _renamed(v, names, keys_too)
            for k, v in part.items()
        }
    if isinstance(part, list):
        return [_renamed(each, names, keys_too) for each in part]
    return names.get(part, part) if isinstance(part, str) else part
