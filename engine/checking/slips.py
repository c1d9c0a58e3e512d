"""The ways in which a step often goes wrong, and the wrong tables and observations that any step may take."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ..base import Floats, Message
from ..model import Observation, Table
from ..model.sequence import unquoted
from ..stepping.run import Run

_MOST_TRIED = 30  # Of other symbols, other actions, and sensors.


# A slip is known by the message that completes "You get this if …".
NO_EMISSION = Message("the emission is left out")


def wrong_tables(run: Run, tick: int) -> Iterator[tuple[Message, Table | None]]:
    """The tables that may be mistaken for the one that leads into `tick`. None means no transition at all."""
    model, trellis = run.model, run.trellis
    if (right := trellis.table_into(tick)) is None:
        slip = Message("π is moved through A first, though here it already describes t = 1")
        yield slip, trellis.table_into(2)
        return
    for name, table in islice(model.transitions.items(), _MOST_TRIED):
        if name != trellis.table_name(tick):
            template = "the table of “{used}” is used, though “{action}” leads into t = {tick}"
            action = model.owner_of(trellis.table_name(tick))
            yield Message(template, used=model.owner_of(name), action=action, tick=tick), table
    if tick == 1:
        yield Message("π is used at t = 1, though here it describes t = 0 and must move first"), None
    slip = Message("A is read transposed; a row should be “from” and a column “to”")
    yield slip, run.remembered(("transposed", trellis.table_name(tick)), right.transposed)


def wrong_likelihoods(run: Run, tick: int) -> Iterator[tuple[Message, Floats]]:
    """The likelihoods that result from leaving a sensor out, or from using another tick or another symbol."""
    model, seen = run.model, run.sequence.observations
    emission, readings = model.emission, model.emission.readings(seen[tick - 1])
    has_sensors = model.owner_of(next(iter(emission.sensors), "emission"))

    def with_reading(at: int, reading: Observation) -> Observation:
        return (*readings[:at], reading, *readings[at + 1 :]) if has_sensors else reading

    def likelihoods(observation: Observation) -> Floats:
        return np.asarray(emission.log_likelihoods(emission.encode([observation]))[0])

    for at, name in islice(enumerate(emission.sensors), _MOST_TRIED if has_sensors else 0):
        slip = Message("the sensor “{name}” is left out", name=model.owner_of(name))
        yield slip, likelihoods(with_reading(at, None))
    misread = (
        with_reading(at, symbol)
        for at, sensor in enumerate(emission.sensors.values())
        for symbol in sensor.symbols
    )
    for other in dict.fromkeys([*seen[max(0, tick - 2) : tick + 1], *islice(misread, _MOST_TRIED)]):
        if other is not None and other != seen[tick - 1]:
            template = "“{used}” is weighed in place of the observation at t = {tick}"
            yield Message(template, used=unquoted(other), tick=tick), likelihoods(other)
