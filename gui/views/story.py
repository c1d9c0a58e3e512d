"""The Story page's pictures: what is hidden and what is seen, the draws of one tick, and the ticks so far."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF

from ...engine.base import Message
from ...engine.explain.nodes import TableCell
from ...engine.frames.chain import DiagramFrame
from ...engine.frames.story import StoryDiagramFrame, StoryDraw, TicksFrame
from ...engine.model.emissions.family import feature_names
from ..language import say, tr
from ..theme import Theme
from .canvas import Canvas
from .chain import DiagramView, paint_name
from .painter import LEFT, RIGHT, Painter, square, text_width
from .time_view import TimeView

_SEEN_BAND = 84
_LEAST_SYMBOL_WIDTH = 48
_MOST_LABELLED_EMISSIONS = 4
_LEAST_DRAW, _ROOMY_DRAW = 62, 104
_LEAST_NAMED_PITCH = 40


class StoryDiagramView(DiagramView):
    least_height = 270

    @property
    def states_area(self) -> QRectF:
        has_seen = isinstance(self.frame, DiagramFrame) and _shown_sensors(self.frame)
        return self.area.adjusted(0, 0, 0, -_SEEN_BAND * bool(has_seen))

    def picture(self, painter: Painter, frame: DiagramFrame) -> None:
        assert isinstance(frame, StoryDiagramFrame)
        colours, hidden, boxes = Theme.colours, self.states_area, self._seen_boxes(frame)
        seen = self.area.adjusted(0, hidden.height() + 4, 0, 0)
        bands = ((hidden, colours.transition, tr("HIDDEN")), (seen, colours.emission, tr("SEEN")))
        for band, colour, name in bands if boxes else ():
            painter.box(band, colours.tint(colour, 0.06), radius=8)
            painter.text(8, band.top() + 12, name, colour, 10, True, align=LEFT)
        labels = []
        for (part, column), box in boxes.items():
            sensor, reading = frame.model.emission.sensors[part], frame.readings.get(part)
            name = frame.model.owner_of(part) or ", ".join(feature_names(part, sensor))
            name = ": ".join(filter(None, (name, reading))) if column is None else sensor.symbols[column]
            is_seen = reading is not None and (column is None or reading == name)
            for state, centre in enumerate(self.centres(frame)):
                chance = 0.5 if column is None else sensor.table.value(state, column)
                is_own, arrow = state == frame.state, QLineF(centre, QPointF(box.center().x(), box.top() - 1))
                if chance:
                    strength = 1 if is_own and is_seen else 0.55 if is_own else 0.22
                    _arrow(painter, arrow, colours.tint(colours.emission, strength), 1 + 1.5 * chance)
                is_few = frame.model.size * len(boxes) <= _MOST_LABELLED_EMISSIONS
                if chance and column is not None and (is_own or is_few):
                    places = [arrow.pointAt(1 - gap / abs(arrow.dy())) for gap in (30, 48, 20, 66)]
                    labels.append((TableCell(part, state, column), places, is_own and is_seen))
            fill = colours.tint(colours.emission, 0.22) if is_seen else colours.card
            painter.box(box, fill, colours.text if is_seen else colours.border, 1 + is_seen, 6)
            painter.text_at(box.center(), name, colours.text, 12, is_seen, box.width() - 6)
            self.add_region(box, (part, column), tip=name)
            if column is not None and (owner := frame.model.owner_of(part)):
                painter.caption(box.center().x(), box.bottom() + 7, owner, 9, room=box.width())
        super().picture(painter, frame)
        for cell, places, is_lit in sorted(labels, key=lambda label: not label[2]):
            self.label(painter, frame, cell, places, is_lit)

    def paint_state(self, painter: Painter, frame: DiagramFrame, state: int, centre: QPointF) -> None:
        assert isinstance(frame, StoryDiagramFrame)
        name = frame.model.states[state]
        _paint_state(painter, centre, self.radius(frame), state, name, state == frame.state)
        self.add_region(square(centre, self.radius(frame)), state, tip=name)

    def _seen_boxes(self, frame: DiagramFrame) -> dict[tuple[str, int | None], QRectF]:
        """A box for each symbol of each sensor or, for numbers and if those are too many, for each sensor."""
        sensors, room = frame.model.emission.sensors, self.area.adjusted(30, 0, -30, 0)
        parts = _shown_sensors(frame)
        fits = sum(len(sensors[part].symbols) or 1 for part in parts) * _LEAST_SYMBOL_WIDTH <= room.width()
        keys: list[tuple[str, int | None]] = []
        for part in parts:
            keys += [(part, at) for at in range(len(sensors[part].symbols) * fits)] or [(part, None)]
        pitch, boxes = room.width() / max(len(keys), 1), {}
        for at, key in enumerate(keys):
            width = min(pitch - 4, 380 if key[1] is None else 100)
            boxes[key] = QRectF(room.left() + (at + 0.5) * pitch - width / 2, room.bottom() - 42, width, 28)
        return boxes


def _shown_sensors(frame: DiagramFrame) -> list[str]:
    return [part for part, sensor in frame.model.emission.sensors.items() if sensor.columns]


class DrawsView(Canvas[list[StoryDraw]]):
    least_height = 2 * _LEAST_DRAW + 16

    def picture(self, painter: Painter, frame: list[StoryDraw]) -> None:
        area = self.area.adjusted(2, 0, -2, -16)
        shown = frame[: max(2, int(area.height() / _LEAST_DRAW))]
        pitch = min(140, area.height() / max(2, len(shown)))
        for at, draw in enumerate(shown):
            self._draw(painter, draw, QRectF(area.left(), at * pitch, area.width(), pitch))
        if more := len(frame) - len(shown):
            painter.caption(area.left(), area.bottom() + 8, tr("and {count} more", count=more), align=LEFT)

    def _draw(self, painter: Painter, draw: StoryDraw, box: QRectF) -> None:
        colours, colour = Theme.colours, Theme.colours.of_table(draw.part)
        is_roomy, room, y = box.height() >= _ROOMY_DRAW, box.width(), box.top() + 11
        strip = QRectF(box.left(), box.top() + (48 if is_roomy else 40), room, 26 if is_roomy else 20)
        result = say(draw.result)
        if is_roomy:
            painter.text(box.center().x(), strip.bottom() + 18, result, colour, 13, True, room=room - 30)
            painter.caption(strip.left(), strip.bottom() + 9, "0", 10, align=LEFT)
            painter.caption(strip.right(), strip.bottom() + 9, "1", 10, align=RIGHT)
        else:
            room -= 8 + painter.text(box.right(), y, result, colour, 11, True, align=RIGHT, room=0.4 * room)
        painter.text(
            box.left(), y, say(draw.heading), colours.text, 13 if is_roomy else 11, align=LEFT, room=room
        )
        edges, chosen = np.append(0, draw.edges), draw.chosen
        for at in sorted({chosen, *np.flatnonzero(np.diff(edges) * strip.width() >= 2).tolist()}):
            low, high = edges[at : at + 2].tolist()
            width, is_chosen = (high - low) * strip.width(), at == chosen
            interval = QRectF(
                strip.left() + low * strip.width(), strip.top(), max(width - 1, 1), strip.height()
            )
            painter.box(interval, colours.tint(colour, 0.4 if is_chosen else 0.13), radius=3)
            name = say(each) if isinstance(each := draw.names[at], Message) else each
            self.add_region(interval, (box.top(), at), tip=f"{name}: {low:.3g} … {high:.3g}")
            texts = (f"{name} · {high - low:.3g}", name)
            if text := next((text for text in texts if text_width(text, 11, True) < width - 4), ""):
                painter.text_at(interval.center(), text, colours.text, 11, is_chosen)
        x = strip.left() + draw.number * strip.width()
        pin = QRectF(
            min(max(x - 22, strip.left()), strip.right() - 44), strip.top() - 20 - 4 * is_roomy, 44, 16
        )
        painter.vertical(x, pin.center().y(), strip.top() + 5, colours.text, 2)
        painter.box(pin, colours.card, colours.text, radius=6)
        # Cut short, since rounding could carry the number over the edge of its interval.
        painter.text_at(pin.center(), f"{math.floor(draw.number * 1000) / 1000:.3f}", colours.text, 11, True)


class TicksView(TimeView[TicksFrame]):
    least_height = 125
    shows_readings = False

    def gutter(self) -> float:
        return 56

    def natural_ticks(self) -> int:
        values = len(self.workspace.session.draft.model.emission.reading_names)
        return int(self.plot.width() / min(200, max(88, 54 * values)))

    def _evidence_names(self) -> list[str]:
        return []  # The document's own actions are not the story's.

    def picture(self, painter: Painter, frame: TicksFrame) -> None:
        colours, plot = Theme.colours, self.paint_axis(painter, frame.axis)
        has_seen = any(
            sensor.columns for sensor in self.workspace.session.draft.model.emission.sensors.values()
        )
        radius, is_named = min(23, 0.36 * self.pitch), self.pitch >= _LEAST_NAMED_PITCH
        hidden_y, seen_y = plot.top() + 25 if has_seen else plot.center().y(), plot.bottom() - 15
        with self.clipped(painter):
            for tick in frame.axis.ticks.tolist():
                centre, moment = QPointF(self.x_of(tick), hidden_y), frame.moments.get(tick)
                is_now = tick == frame.axis.cursor
                if moment is None:
                    painter.dot(centre, radius, None, colours.border)
                    continue
                if is_named and tick - 1 in frame.moments:
                    arrow = QLineF(centre.x() - self.pitch + radius, hidden_y, centre.x() - radius, hidden_y)
                    _arrow(painter, arrow, colours.tint(colours.transition, 1 if is_now else 0.45))
                    painter.caption(arrow.center().x(), hidden_y - 12, moment.action, 10, room=arrow.dx())
                state, name = (None, "?") if frame.hides else (moment.state, frame.states[moment.state])
                _paint_state(painter, centre, max(radius, 1), state, name * is_named, is_now)
                if is_named and moment.readings:
                    box = QRectF(centre.x() - self.pitch / 2 + 4, seen_y - 12, self.pitch - 8, 24)
                    arrow = QLineF(centre.x(), hidden_y + radius, centre.x(), box.top())
                    _arrow(painter, arrow, colours.tint(colours.emission, 1 if is_now else 0.45))
                    painter.box(
                        box, colours.tint(colours.emission, 0.18), colours.text if is_now else None, 1.5, 5
                    )
                    seen = " · ".join(moment.readings.values())
                    painter.text_at(box.center(), seen, colours.text, 12, is_now, box.width() - 4)
                    self.add_region(box, ("seen", tick), tip=seen)
        if has_seen:
            painter.text(0, hidden_y, tr("HIDDEN"), colours.transition, 10, True, align=LEFT)
            painter.text(0, seen_y, tr("SEEN"), colours.emission, 10, True, align=LEFT)


def _paint_state(
    painter: Painter, centre: QPointF, radius: float, state: int | None, name: str, is_now: bool
) -> None:
    colours = Theme.colours
    colour = colours.faint if state is None else colours.of_state(state)
    painter.dot(
        centre, radius, colours.tint(colour, 0.5 if is_now else 0.3), colours.text if is_now else None, 2
    )
    paint_name(painter, centre, name, is_now, radius)


def _arrow(painter: Painter, arrow: QLineF, colour: str, width: float = 1.5) -> None:
    painter.line(arrow.p1(), arrow.pointAt(1 - 5 / max(arrow.length(), 5)), colour, width)
    painter.arrow_head(arrow, colour)
