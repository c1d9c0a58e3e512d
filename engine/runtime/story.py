"""The model making its own data, with the random number behind every draw kept so that it can be shown.

Unlike `sample`, it does not aim for a length: a model that can stop does so when a draw says so.
"""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import islice

import numpy as np

from ..algorithms.sampling import upper_edges
from ..base import Floats, progress
from ..model import Model, Observation, Sequence
from ..model.emissions import Sensors


class Story:
    """`path` is the state at each tick, and ends early if the model stops. A longer story begins the same.

    A row's outcomes are its columns, and then stopping. As in `sample`, a partial row draws among those
    that it lists, and one that lists nothing stops.
    """

    def __init__(self, model: Model, length: int, seed: int, actions: Iterable[str | None] = ()) -> None:
        """`actions` lead into the first ticks, and the rest are random."""
        self.model = model
        self._intervals: dict[tuple[str, int], tuple[list[int], list[float]]] = {}
        moves, choices, *streams = np.random.default_rng(seed).spawn(2 + 2 * len(model.emission.sensors))
        self.numbers: Floats = moves.random(length + 1)
        self._tables = dict(zip(model.actions or [None], model.transitions, strict=True))
        names = list(self._tables)
        self._actions = [names[at] for at in choices.integers(len(names), size=length + 1)]
        for tick, action in enumerate(islice(actions, length), 1):
            self._actions[tick] = action
        self._actions[: model.initial_time + 1] = [None] * (model.initial_time + 1)
        self.path: dict[int, int] = {}
        state = 0
        for tick in range(model.initial_time, length + 1):
            if not tick % 4096:
                progress.report(tick, length)
            state = self.pick(self.table_into(tick), state, self.numbers[tick])
            if state >= model.size:
                break
            self.path[tick] = state
        states = np.array([state for tick, state in self.path.items() if tick], np.intp)
        self.length = len(states)
        self.sensor_numbers: dict[str, Floats] = {}
        self.readings: dict[str, tuple[Observation, ...]] = {}
        for at, (name, sensor) in enumerate(model.emission.sensors.items()):
            numbers = self.sensor_numbers[name] = streams[2 * at].random(self.length)
            if sensor.symbols:
                picked = np.array(
                    [self.pick(name, *draw) for draw in zip(states, numbers, strict=True)], np.intp
                )
                self.readings[name] = sensor.decode(np.where(picked < len(sensor.symbols), picked, -1))
            else:
                self.readings[name] = sensor.decode(sensor.sample(states, streams[2 * at + 1]))

    def table_into(self, tick: int) -> str:
        return "initial" if tick <= self.model.initial_time else self._tables[self._actions[tick]]

    def intervals(self, part: str, row: int) -> tuple[list[int], list[float]]:
        """The outcomes that a row can have, and where the interval of each ends."""
        if (part, row) not in self._intervals:
            model, listed = self.model, self.model.tables[part].row(row)
            stops = model.end.value(row, 0) if model.end and part in model.transitions else 0
            weights = np.append(listed, stops if listed.any() else 1)
            outcomes = np.flatnonzero(weights > 0)
            self._intervals[part, row] = outcomes.tolist(), upper_edges(weights[outcomes]).tolist()
        return self._intervals[part, row]

    def pick(self, part: str, row: int, number: float) -> int:
        outcomes, edges = self.intervals(part, row)
        return outcomes[bisect_right(edges, number)]

    def sequence(self) -> Sequence:
        model, readings = self.model, self.readings.values()
        seen = (
            tuple(zip(*readings, strict=True))
            if isinstance(model.emission, Sensors)
            else next(iter(readings))
        )
        states = tuple(model.states[state] for tick, state in self.path.items() if tick)
        actions = tuple(self._actions[1 : self.length + 1]) if model.actions else None
        return Sequence(seen, states=states, actions=actions)
