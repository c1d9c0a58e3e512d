"""Adding, removing and renaming sensors, and making any edit of an emission to just one of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..model import Categorical, Emission, Observation
from ..model.emissions import Sensors
from .draft import Draft
from .naming import Order, renames, reordered_names

SENSOR = "sensor"  # With a number, the name of a new one.


def sensor_names(emission: Emission) -> tuple[str, ...]:
    """A lone emission has the name that it would take if a sensor were added."""
    return emission.names if isinstance(emission, Sensors) else (f"{SENSOR}1",)


def joined(parts: Sequence[Emission], names: Sequence[str]) -> Emission:
    """Several sensors as one emission. A single one needs no name."""
    return Sensors.of(dict(zip(names, parts, strict=True))) if len(parts) > 1 else parts[0]


def observation_of(emission: Emission, readings: Sequence[Observation]) -> Observation:
    """The reverse of `emission.readings`."""
    if not isinstance(emission, Sensors):
        return readings[0]
    return None if readings.count(None) == len(readings) else tuple(readings)


def for_sensor(draft: Draft, part: str, edit: Callable[[Draft], Draft]) -> Draft:
    """Edits the sensor whose table is `part` as if it were the whole emission, with its own readings.

    An observation that has the wrong number of readings stays as it is, to be fixed.
    """
    emission = draft.model.emission
    if not isinstance(emission, Sensors):
        return edit(draft)
    draft.check_has(part)
    index, width = list(emission.sensors).index(part), len(emission.parts)
    own = tuple(
        replace(
            each,
            observations=tuple(r[index] if len(r) == width else None for r in map(emission.readings, each)),
        )
        for each in draft.sequences
    )
    edited = edit(replace(draft.with_model(emission=emission.parts[index]), sequences=own))

    def merged(observation: Observation, reading: Observation) -> Observation:
        row = emission.readings(observation)
        fits = len(row) == width
        return observation_of(emission, (*row[:index], reading, *row[index + 1 :])) if fits else observation

    sequences = tuple(
        whole if after == before else replace(whole, observations=tuple(map(merged, whole, after)))
        for whole, before, after in zip(draft.sequences, own, edited.sequences, strict=True)
    )
    changed = emission.with_sensors({part: edited.model.emission})
    return replace(draft.with_model(emission=changed), sequences=sequences)


def with_sensor_order(draft: Draft, order: Order) -> Draft:
    """A new sensor has read nothing so far. The only one that is left becomes a plain emission."""
    old, fresh = draft.model.emission, Categorical.default(draft.model.size)
    known = [sensor if sensor.columns else fresh for sensor in old.sensors.values()]
    parts = [fresh if index is None else known[index] for index in order]
    new = joined(parts, reordered_names(sensor_names(old), order, SENSOR))

    def rearranged(observation: Observation) -> Observation:
        if len(row := old.readings(observation)) != len(known):
            return observation
        return observation_of(new, [None if index is None else row[index] for index in order])

    sequences = (replace(each, observations=tuple(map(rearranged, each))) for each in draft.sequences)
    return replace(draft.with_model(emission=new), sequences=tuple(sequences))


def with_sensor_names(draft: Draft, names: Mapping[int, str]) -> Draft:
    emission = draft.model.emission
    renamed = renames(sensor_names(emission), names).values()
    return draft.with_model(emission=Sensors.of(dict(zip(renamed, emission.sensors.values(), strict=True))))
