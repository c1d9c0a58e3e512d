"""One tick of the particle filter from top to bottom: numbered dots for a few, flows and bars for many."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEasingCurve, QLineF, QPointF, QRectF, QVariantAnimation

from ...engine.base import Message
from ...engine.explain.nodes import Node, NodeKind
from ...engine.explain.view_options import Selection
from ...engine.frames.particle_stage import ParticleRow, StageFrame, Strip
from ..language import tr
from ..state import Workspace
from ..theme import Colours, Theme
from .canvas import Canvas, HitRegion
from .painter import LEFT, Painter, spaced, square, text_width

_GUTTER = 126
_MOVE_MILLISECONDS = 220
_LEAST_RADIUS = 2.5
_NUMBERED_RADIUS = 7
_MOST_NUMBERED = 30  # With more particles, only the one being explained has its number and its line.
# How far down the picture each row is.
_ROWS = {"before": 0.09, "moved": 0.35, "weighted": 0.515, "totals": 0.645, "strip": 0.79, "after": 0.945}


class ParticleTickView(Canvas[StageFrame]):
    least_height = 235

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(tr("Particles"))
        self._workspace = workspace
        self._slot = 0.0
        self._dots: list[tuple[str, NodeKind, list[QPointF]]] = []
        self._radii: dict[str, float] = {}
        self._settled = 0  # Particles before this one had already moved in the last frame.
        self.animation = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_MOVE_MILLISECONDS)
        self.animation.setEasingCurve(QEasingCurve.Type.OutCubic)
        workspace.playhead.moved.connect(self.animation.stop)  # An animation never holds up the next step.
        self.animation.valueChanged.connect(self.repaint_soon)

    def draw(self, frame: StageFrame | Message) -> None:
        """The frame is painted at once; only the newly moved dots glide into place afterwards."""
        old, moved = self.frame, _moved_count(frame)
        self.animation.stop()
        if (
            isinstance(old, StageFrame)
            and isinstance(frame, StageFrame)
            and frame.focus.tick >= old.focus.tick
        ):
            self._settled = _moved_count(old) if frame.focus.tick == old.focus.tick else 0
            if moved > self._settled:
                self.animation.start()
        super().draw(frame)

    def picture(self, painter: Painter, frame: StageFrame) -> None:
        self._slot = (self.area.width() - _GUTTER - 6) / len(frame.states)
        self._radii = self._fitting_radii(frame)
        self._dots = []
        self._headings(painter, frame)
        before = self._places(frame.before, "before")
        places = {NodeKind.START: before}
        if frame.moved:
            places[NodeKind.MOVE] = self._moves(painter, frame, frame.moved, before)
            self._row(painter, frame, "moved", places[NodeKind.MOVE], NodeKind.MOVE)
        self._row(painter, frame, "before", before, NodeKind.MOVE if frame.focus.tick else NodeKind.START)
        if frame.weighted:
            self._row(painter, frame, "weighted", self._places(frame.weighted, "weighted"), NodeKind.WEIGHT)
        self._totals(painter, frame)
        if frame.after:
            places[NodeKind.DRAW] = self._places(frame.after, "after")
            self._row(painter, frame, "after", places[NodeKind.DRAW], NodeKind.DRAW)
        if frame.strip:
            landing = places.get(frame.focus.kind, [])
            self._strip(painter, frame, frame.strip, landing[frame.focus.index] if landing else None)

    def region_at(self, point: QPointF) -> HitRegion | None:
        for row, kind, places in self._dots if isinstance(self.frame, StageFrame) else ():
            for particle, centre in enumerate(places):
                if QLineF(centre, point).length() <= self._radii[row] + 1:
                    tip = tr("particle {number}", number=particle + 1)
                    return HitRegion(QRectF(), (row, particle), partial(self._select, kind, particle), tip)
        return super().region_at(point)

    def _x(self, state: float) -> float:
        return _GUTTER + (state + 0.5) * self._slot

    def _y(self, row: str) -> float:
        return 26 + _ROWS[row] * (self.area.height() - 32)

    def _row_height(self) -> float:
        return 0.135 * self.area.height()

    def _fitting_radii(self, frame: StageFrame) -> dict[str, float]:
        """The size of the dots in each row; none if there must be bars instead."""
        upper = min(self._fitting_radius(particles) for particles in (frame.before, frame.moved) if particles)
        upper = min(upper, _NUMBERED_RADIUS - 1) if frame.count > _MOST_NUMBERED else upper
        lower = min(upper, self._fitting_radius(frame.after)) if frame.after else upper
        return {"before": upper, "moved": upper, "weighted": upper, "after": lower} if lower else {}

    def _fitting_radius(self, particles: ParticleRow) -> float:
        """The largest radius with which the fullest state's dots fit its box, or 0."""
        if particles.states is None:
            return 0
        fullest = max(Counter(particles.states.tolist()).values(), default=1)
        radii = (halves / 2 for halves in range(21, int(2 * _LEAST_RADIUS) - 1, -1))
        return next((r for r in radii if self._across(r) * int(self._row_height() / (2 * r)) >= fullest), 0)

    def _across(self, radius: float) -> int:
        return int(max(0.82 * self._slot, min(self._slot - 4, 70)) / (2 * radius + 1))

    def _places(self, particles: ParticleRow, row: str) -> list[QPointF]:
        if particles.states is None or not self._radii:
            return []
        states = particles.states.tolist()
        across = self._across(self._radii[row])
        pitch = 2 * self._radii[row] + 1
        totals, placed = Counter(states), Counter[int]()
        places = []
        for state in states:
            line, column = divmod(placed[state], across)
            placed[state] += 1
            x = column - (min(across, totals[state]) - 1) / 2
            y = line - (math.ceil(totals[state] / across) - 1) / 2
            places.append(QPointF(self._x(state) + x * pitch, self._y(row) + y * pitch))
        return places

    def _headings(self, painter: Painter, frame: StageFrame) -> None:
        colours, tick = Theme.colours, frame.focus.tick
        if frame.seen in frame.states and self._slot > 20:
            box = QRectF(self._x(frame.states.index(frame.seen) - 0.5), 0, self._slot, self._y("totals") + 12)
            painter.box(box, colours.tint(colours.emission, 0.07), radius=6)
        every = math.ceil((8 + min(60, max(text_width(name, 12) for name in frame.states[:50]))) / self._slot)
        for state in spaced(len(frame.states), every):
            name = frame.states[state]
            colour = colours.emission if name == frame.seen else colours.muted
            painter.text(
                self._x(state), 11, name, colour, 12, name == frame.seen, room=self._slot * every - 2
            )
        rows = {"before": (tr("Start"), "")}
        if tick:
            rows = {
                "before": (tr("Before"), f"t = {tick - 1}" if tick > 1 else tr("the start")),
                "moved": (tr("1  Time passes"), _move_words(frame.action)),
                "weighted": (tr("2  Weigh"), _seen_words(frame.seen)),
                "totals": (tr("3  Total"), ""),
                "strip": (tr("4  Resample"), tr("drawn at random")),
                "after": (tr("After"), ""),
            }
        if frame.strip and frame.focus.kind is not NodeKind.DRAW:
            rows["strip"] = (tr("Its row of A") if tick else tr("The prior"), tr("drawn at random"))
        for row, (name, words) in rows.items():
            detail = words if self.area.height() > 250 else ""
            y = self._y(row) - 7 * bool(detail)
            painter.text(2, y, name, colours.text, 12, True, align=LEFT, room=_GUTTER - 6)
            painter.caption(2, y + 15, detail, align=LEFT, room=_GUTTER - 6)

    def _moves(
        self, painter: Painter, frame: StageFrame, moved: ParticleRow, before: list[QPointF]
    ) -> list[QPointF]:
        """Paints the ways that the particles went, and gives where each is now."""
        colours, places = Theme.colours, self._places(moved, "moved")
        if not places or frame.count > _MOST_NUMBERED:
            top = self._y("before") + self._row_height() / 2
            bottom = self._y("moved") - self._row_height() / 2
            for source, target, share in reversed(frame.flows):
                start, end = QPointF(self._x(source), top), QPointF(self._x(target), bottom)
                width = max(1, min(70, 0.7 * self._slot) * share / frame.before.belief.max())
                painter.ribbon(start, end, width, colours.transition)
        if not places:
            return places
        ways = [QLineF(start, end) for start, end in zip(before, places, strict=False)]
        if frame.count <= _MOST_NUMBERED:
            painter.lines(ways, colours.tint(colours.transition, 0.55))
        if frame.focus.kind is NodeKind.MOVE:
            painter.lines([ways[frame.focus.index]], colours.transition, 2.5)
        is_gliding = self.animation.state() is QVariantAnimation.State.Running
        gone = self.animation.currentValue() if is_gliding else 1.0
        return [way.pointAt(gone if particle >= self._settled else 1) for particle, way in enumerate(ways)]

    def _row(
        self, painter: Painter, frame: StageFrame, row: str, places: list[QPointF], kind: NodeKind
    ) -> None:
        """Paint the particles of the frame's field `row`: as dots at `places` or, with none, as bars."""
        particles: ParticleRow = getattr(frame, row)
        if not places:
            self._bars(painter, particles, row, len(frame.states))
            return
        self._dots.append((row, kind, places))
        for particle, centre in enumerate(places):
            weight = 1 if particles.weights is None else particles.weights[particle]
            _dot(painter, particle, centre, max(1.2, self._radii[row] * math.sqrt(weight)))
        if frame.focus.kind is kind and frame.focus.index < len(places):
            # Last, and large enough for its number, however small the rest are.
            radius = max(self._radii[row], _NUMBERED_RADIUS + 1.5)
            centre = places[frame.focus.index]
            if particles.weights is None:  # Or its size would no longer be its weight.
                _dot(painter, frame.focus.index, centre, radius)
            painter.dot(centre, radius + 2, None, Theme.colours.path, 2)

    def _bars(self, painter: Painter, particles: ParticleRow, row: str, states: int) -> None:
        shares, height = particles.belief.tolist(), self._row_height()
        pitch = self._slot * states / len(shares)
        base = self._y(row) + height / 2
        tallest = max(max(shares), 1 / states)
        width = min(70.0, 0.7 * pitch) if pitch > 6 else pitch
        painter.horizontal(_GUTTER, self.area.right() - 6, base, Theme.colours.border)
        for number, share in enumerate(shares):
            x, rise = _GUTTER + (number + 0.5) * pitch, max(share / tallest * height, 1)
            if share:
                painter.box(QRectF(x - width / 2, base - rise, width, rise), Theme.colours.particles)
            if share and pitch > 150:
                painter.caption(x + width / 2 + 5, base - 7, f"{share:.3f}", align=LEFT)

    def _totals(self, painter: Painter, frame: StageFrame) -> None:
        colours, y, size = Theme.colours, self._y("totals"), 12 if self._slot > 50 else 10
        for state, text in enumerate(frame.totals):
            node = Node(NodeKind.TOTAL, frame.focus.tick, state)
            box = QRectF(self._x(state - 0.5) + 1, y - 10, self._slot - 2, 20)
            if node == frame.focus:
                inset = max(0, box.width() / 2 - 40)
                painter.box(box.adjusted(inset, 0, -inset, 0), None, colours.path, 1.5, 5)
            colour = colours.muted if text == "0" else colours.emission
            painter.text(self._x(state), y, text, colour, size, True, room=self._slot)
            self.add_region(box, node, partial(self._select, NodeKind.TOTAL, state), frame.states[state])

    def _strip(self, painter: Painter, frame: StageFrame, strip: Strip, landing: QPointF | None) -> None:
        colours = Theme.colours
        band = QRectF(_GUTTER, self._y("strip") - 11, self.area.width() - _GUTTER - 8, 22)
        by_kind = {NodeKind.MOVE: colours.transition, NodeKind.START: colours.initial}
        colour = by_kind.get(frame.focus.kind, colours.particles)
        has_headroom = band.top() - self._y("totals") > 24
        paint_strip(painter, band, strip, frame.states, colour, has_headroom)
        if strip.point is not None and landing:
            paint_leader(painter, band, strip.point, landing, self._radii["after"])

    def _select(self, kind: NodeKind, index: int) -> None:
        self._workspace.view_state.select(Selection(kind, index, self._workspace.playhead.cursor.tick))


def _dot(painter: Painter, particle: int, centre: QPointF, radius: float) -> None:
    painter.node(square(centre, radius), Theme.colours.particles, None, 0)
    if radius >= _NUMBERED_RADIUS:
        painter.text_at(centre, str(particle + 1), Colours.text, min(11, int(radius + 2.5)))


def _move_words(action: str | None) -> str:
    if action is None:
        return tr("no move before t = 1")
    return tr("by “{action}”", action=action) if action else tr("each draws from A")


def _seen_words(seen: str | None) -> str:
    if not seen:
        return tr("nothing was seen")
    return tr("“{seen}” was seen", seen=seen) if len(seen) <= 10 else tr("by what was seen")


def _moved_count(frame: StageFrame | Message) -> int:
    moved = frame.moved if isinstance(frame, StageFrame) else None
    return 0 if moved is None or moved.states is None else len(moved.states)


def paint_strip(
    painter: Painter, band: QRectF, strip: Strip, states: Sequence[str], colour: str, has_headroom: bool
) -> None:
    """Paint the strip from 0 to 1 on which a particle's random number picks an interval."""
    colours = Theme.colours
    painter.box(band, colours.tint(colour, 0.22))
    painter.box(_part(band, *strip.picked), colours.tint(colour, 0.5))
    marks = (_x(band, point) for point in strip.points.tolist())
    painter.lines([QLineF(x, band.top() - 4, x, band.top() + 4) for x in marks], colours.text)
    marker = QRectF()
    if strip.point is not None:
        line = QRectF(_x(band, strip.point) - 1, band.top(), 2, band.height())
        marker = line if has_headroom else _chip(band, strip.point, has_headroom)
    for low, high, state in strip.intervals:
        box = _part(band, low, high)
        painter.box(box, None, colours.card, 1.5)
        _name_interval(painter, box, (f"{states[state]} : {high - low:.4g}", states[state]), marker)
    for end, text in ((band.left(), "0"), (band.right(), "1")):
        painter.caption(end, band.bottom() + 8, text, 10)
    if strip.point is not None:
        _paint_point(painter, band, strip.point, has_headroom)


def _paint_point(painter: Painter, band: QRectF, point: float, has_headroom: bool) -> None:
    colours, x, chip = Theme.colours, _x(band, point), _chip(band, point, has_headroom)
    painter.vertical(x, band.top() - 4, band.bottom() + 4, colours.path, 2)
    painter.box(chip, colours.card, colours.path, radius=4)
    painter.text_at(chip.center(), f"{point:.3f}", colours.path, 11, True)


def paint_leader(painter: Painter, band: QRectF, point: float, particle: QPointF, radius: float) -> None:
    """Paint a dashed line from the random number to the edge of the particle that it placed."""
    start = QPointF(_x(band, point), band.bottom() + 3 if particle.y() > band.top() else band.top() - 4)
    way = QLineF(start, particle)
    painter.line(
        start, way.pointAt(1 - (radius + 2) / max(way.length(), 1)), Theme.colours.path, 1, dashed=True
    )


def _name_interval(painter: Painter, box: QRectF, wordings: Sequence[str], marker: QRectF) -> None:
    """Label an interval with the first of `wordings` that fits, in its middle or beside the marker."""
    for words in wordings:
        half = text_width(words, 11) / 2 + 3
        for x in (box.center().x(), marker.right() + half, marker.left() - half):
            is_clear = not marker.left() - half < x < marker.right() + half
            if is_clear and box.left() + half <= x <= box.right() - half:
                painter.text(x, box.center().y() + 1, words, Theme.colours.text, 11)
                return


def _chip(band: QRectF, point: float, has_headroom: bool) -> QRectF:
    left = min(max(_x(band, point) - 20, band.left()), band.right() - 40)
    return QRectF(left, band.top() + (-19 if has_headroom else 4), 40, 14)


def _x(band: QRectF, point: float) -> float:
    return band.left() + point * band.width()


def _part(band: QRectF, low: float, high: float) -> QRectF:
    return QRectF(_x(band, low), band.top(), max(1, (high - low) * band.width()), band.height())
