"""The story of the model: the draws that made one tick, and the ticks that have been made so far."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..base import Message
from ..base.typed_number import shortest
from ..explain.nodes import TableCell
from ..explain.view_options import Span, ViewOptions
from ..model import Observation
from ..model.emissions.family import feature_names
from ..model.sequence import MISSING
from ..runtime.story import Story
from ..stepping.run import Run
from ..stepping.timelines import OBSERVE, story_timeline
from .axis import Axis, in_short, time_axis
from .chain import DiagramFrame

_MOST_LISTED_COUNT = 12


class StoryDraw(NamedTuple):
    """A `number` in [0, 1), among intervals that have `names` and end at `edges`. It draws from `cells`."""

    cells: tuple[TableCell, ...]
    part: str
    heading: Message
    names: list[Message | str]
    edges: list[float]
    number: float
    result: Message

    @property
    def chosen(self) -> int:
        return min(bisect_right(self.edges, self.number), len(self.edges) - 1)


@dataclass(frozen=True, eq=False)
class StoryDiagramFrame(DiagramFrame):
    """The state at the cursor, unless it is hidden or there is none, and what each sensor has read."""

    state: int | None
    readings: dict[str, str]


class Moment(NamedTuple):
    state: int
    action: str
    readings: dict[str, str]


@dataclass(frozen=True, eq=False)
class TicksFrame:
    """`moments` are the ticks in view that have been made."""

    axis: Axis
    states: tuple[str, ...]
    moments: dict[int, Moment]
    hides: bool


def story_until(run: Run, tick: int) -> Story:
    """A story that reaches `tick`. It is made in doubling lengths, so that stepping seldom makes another."""
    length, seed = 1 << max(5, tick.bit_length()), run.document.particles.seed
    return run.latest("story", length, lambda: Story(run.model, length, seed, run.sequence.actions or ()))


def story_diagram_frame(run: Run, options: ViewOptions, hides: bool) -> StoryDiagramFrame:
    model, tick = run.model, options.cursor.tick
    story = story_until(run, tick)
    part, moment = story.table_into(max(tick, model.initial_time + 1)), _moment(story, options, tick)
    state = moment.state if moment and not hides else None
    return StoryDiagramFrame(model, part, None, [""] * model.size, state, moment.readings if moment else {})


def ticks_frame(run: Run, options: ViewOptions, span: Span, hides: bool) -> TicksFrame:
    model, cursor = run.model, options.cursor.tick
    axis = time_axis(run, span, cursor, model.initial_time, story_timeline(run.document, run.length).length)
    story = story_until(run, cursor)
    made = ((tick, _moment(story, options, tick)) for tick in axis.ticks.tolist() if tick <= cursor)
    moments = {tick: moment for tick, moment in made if moment}
    return TicksFrame(
        replace(axis, impossible_at=None, labels=None, evidence={}), model.states, moments, hides
    )


def draws_frame(run: Run, options: ViewOptions, hides: bool) -> list[StoryDraw] | Message:
    model, tick = run.model, options.cursor.tick
    story = story_until(run, tick)
    if hides:
        return Message(
            "The states are hidden now, as they are in real data. From what was seen alone, which state "
            "was it at each tick? That is the question that the other tabs answer."
        )
    if tick < model.initial_time:
        return Message("Press → and the model makes its own data, one draw at a time.")
    if tick > model.initial_time and tick - 1 not in story.path:
        return Message("The story ended at t = {tick:,}. Press Draw again for another.", tick=story.length)
    draws = [_state_draw(story, tick)]
    moment = _moment(story, options, tick)
    for part in moment.readings if moment else ():
        is_symbol = model.emission.sensors[part].symbols
        draws += [_symbol_draw(story, tick, part)] if is_symbol else _number_draws(story, tick, part)
    return draws


def _moment(story: Story, options: ViewOptions, tick: int) -> Moment | None:
    if tick not in story.path:
        return None
    is_seen = tick and (tick < options.cursor.tick or options.cursor.has_done(OBSERVE))
    parts = [part for part, sensor in story.model.emission.sensors.items() if sensor.columns and is_seen]
    readings = {part: _in_words(story.readings[part][tick - 1]) for part in parts}
    return Moment(story.path[tick], story.model.owner_of(story.table_into(tick)), readings)


def _in_words(reading: Observation) -> str:
    if isinstance(reading, tuple):
        return ", ".join(map(_in_words, reading))
    return in_short(reading, 12 if isinstance(reading, float) and reading.is_integer() else 3)


def _row_draw(story: Story, part: str, row: int, number: float, heading: Message, tick: int = 0) -> StoryDraw:
    columns, (outcomes, edges) = story.model.headings(part)[1], story.intervals(part, row)
    every: list[Message | str] = [*columns, MISSING if part in story.readings else Message("stop")]
    column = story.pick(part, row, number)
    cells: tuple[TableCell, ...] = (TableCell(part, row, column, tick),)
    if story.model.partial:
        heading = Message("{heading}, rescaled", heading=heading)
    if column == len(columns):
        cells = (TableCell("end", row, 0),) * bool(story.model.end and part in story.model.transitions)
    if part in story.readings:
        result = Message("You see {name}", name=every[column])
    elif column < len(columns):
        result = Message("The state is {name}", name=every[column])
    else:
        result = Message("The sequence ends")
    return StoryDraw(cells, part, heading, [every[each] for each in outcomes], edges, number, result)


def _state_draw(story: Story, tick: int) -> StoryDraw:
    part, number = story.table_into(tick), story.numbers[tick]
    if part == "initial":
        return _row_draw(story, part, 0, number, Message("Draw the first state from π"))
    row = story.path[tick - 1]
    name, table = story.model.states[row], _table("A", story.model.owner_of(part))
    heading = Message("It was {state}: draw from its row of {table}", state=name, table=table)
    return _row_draw(story, part, row, number, heading, tick)


def _symbol_draw(story: Story, tick: int, part: str) -> StoryDraw:
    heading = _emitting(story, tick, story.model.owner_of(part))
    return _row_draw(story, part, story.path[tick], story.sensor_numbers[part][tick - 1], heading)


def _number_draws(story: Story, tick: int, part: str) -> list[StoryDraw]:
    """A value's number is the share of the state's distribution that lies below it, which is uniform."""
    sensor, state, reading = (
        story.model.emission.sensors[part],
        story.path[tick],
        story.readings[part][tick - 1],
    )
    values, draws = sensor.encode([reading])[0], []
    cells = tuple(TableCell(part, state, column) for column in sensor.columns_used(reading))
    for feature, name in enumerate(feature_names(part, sensor)):
        value, mean, sd = float(values[feature]), sensor.means[state, feature], sensor.sds[state, feature]
        cuts = [mean - sd, mean, mean + sd]
        if not sensor.is_density:
            is_listed = mean + 3 * sd <= _MOST_LISTED_COUNT
            cuts = list(range(int(mean + 3 * sd) + 1)) if is_listed else [math.floor(cut) for cut in cuts]
        points = np.tile(np.array([value - 1, value, *cuts])[:, None], len(values))
        before, number, *edges = np.exp(sensor.log_tails(points)[0][:, state, feature]).tolist()
        decimals = 2 - math.floor(math.log10(sd or 1))  # Enough to tell the cuts apart, however far from 0.
        texts = [
            shortest(round(float(cut), decimals) or 0) if sensor.is_density else str(cut) for cut in cuts
        ]
        lows = texts if sensor.is_density else [str(cut + 1) for cut in cuts]
        between = (f"{low} … {high}" for low, high in zip(lows, texts[1:], strict=False))
        names: list[Message | str] = [f"≤ {texts[0]}", *between, f"> {texts[-1]}"]
        if not sensor.is_density:  # A count has a whole interval of numbers.
            number = before + (number - before) * story.sensor_numbers[part][tick - 1]
            names[:-1] = texts if is_listed else names[:-1]
        heading = _emitting(story, tick, name if len(values) > 1 else story.model.owner_of(part))
        result = Message("You see {name}", name=_in_words(value))
        draws.append(StoryDraw(cells, part, heading, names, [*edges, 1.0], number, result))
    return draws


def _emitting(story: Story, tick: int, owner: str) -> Message:
    state = story.model.states[story.path[tick]]
    return Message("It is {state}: draw from its row of {table}", state=state, table=_table("B", owner))


def _table(letter: str, owner: str) -> str:
    return f"{letter} ({owner})" if owner else letter
