"""The Chain page's pictures: the state diagram, the unrolled network, and the belief as it converges."""

import math
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QMouseEvent

from ...engine.base import Message
from ...engine.editing.sheet import Sheet
from ...engine.editing.varying import SheetCell
from ...engine.explain.nodes import NodeKind, TableCell
from ...engine.explain.notation import formula
from ...engine.explain.view_options import Selection
from ...engine.frames.chain import ConvergenceFrame, DiagramFrame, NetworkFrame
from ...engine.model import Table
from ..language import tr
from ..state import Workspace
from ..state.dragging import PIXELS_A_STEP
from ..theme import Theme
from ..widgets.field import Field
from .canvas import Canvas
from .painter import LEFT, RIGHT, Painter, square, text_width
from .time_view import TimeView
from .typesetting import fitted_formula, formula_box

_MOST_LABELLED_ARROWS = 36
_SEGMENTS = 14
_RADIUS = 17
_FORMULAS = 52


class _Arrow(NamedTuple):
    source: int
    target: int
    probability: float
    shaft: list[QLineF]
    head: QLineF
    label_places: list[QPointF]  # The best first.


class DiagramView(Canvas[DiagramFrame]):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(tr("State diagram"))
        self._workspace = workspace
        self._centres: list[QPointF] = []
        self._arrows: list[_Arrow] = []
        self._laid_out_for: object = None
        self._is_on_a_label = False
        workspace.highlight.changed.connect(self.repaint_soon)

    @property
    def states_area(self) -> QRectF:
        return self.area

    def radius(self, frame: DiagramFrame) -> float:
        return min(30.0, max(13.0, self.states_area.height() / (7 + frame.model.size) + 2))

    def centres(self, frame: DiagramFrame) -> list[QPointF]:
        self._lay_out(frame.model.tables[frame.part], self.radius(frame))
        return self._centres

    def picture(self, painter: Painter, frame: DiagramFrame) -> None:
        colours, model, centres = Theme.colours, frame.model, self.centres(frame)
        cells = (each for each in self._workspace.highlight.used if isinstance(each, TableCell))
        lit = {(cell.row, cell.column) for cell in cells if cell.part == frame.part}
        is_crowded = len(self._arrows) > _MOST_LABELLED_ARROWS
        for source, target, probability, shaft, head, _ in self._arrows:
            is_lit = (source, target) in lit
            colour = colours.tint(colours.transition, 0.95 if is_lit else 0.2 + 0.5 * math.sqrt(probability))
            width = 1 if is_crowded and not is_lit else round(2 + 4 * probability) / 2
            painter.lines(shaft, colour, width)
            painter.arrow_head(head, colour, 6 if is_crowded else 8 + width)
        if action := model.owner_of(frame.part):
            width = self.area.width()
            painter.text(width - 8, 12, action, colours.transition, 13, True, align=RIGHT, room=0.3 * width)
        for state, centre in enumerate(centres):
            self.paint_state(painter, frame, state, centre)
        # Where there is no room for every label, the lit and the likely have theirs.
        for arrow in sorted(self._arrows, key=lambda each: (each[:2] not in lit, -each.probability)):
            if not is_crowded or arrow[:2] in lit:
                cell = TableCell(frame.part, arrow.source, arrow.target)
                self.label(painter, frame, cell, arrow.label_places, arrow[:2] in lit)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        region = self.region_at(event.position() / self.magnification)
        self._is_on_a_label = False
        if region and isinstance(region.key, TableCell) and event.button() is Qt.MouseButton.LeftButton:
            self._is_on_a_label = True
            self._workspace.dragging.choose(SheetCell(*region.key[:3]))

    def drag(self, start: QPointF, end: QPointF) -> None:
        """Rightwards or upwards raises the probability whose label was pressed."""
        if self._is_on_a_label:
            moved = end - start
            self._workspace.dragging.move_by((moved.x() - moved.y()) / PIXELS_A_STEP)

    def _lay_out(self, table: Table, radius: float) -> None:
        if self._laid_out_for != (table, self.states_area):
            self._laid_out_for = table, self.states_area
            self._centres = self._ring(table.shape[0], radius)
            entries = zip(*(part.tolist() for part in table.entries), strict=True)
            self._arrows = [self._arrow(source, target, chance, radius) for source, target, chance in entries]

    def _ring(self, count: int, radius: float) -> list[QPointF]:
        """The states' centres, evenly spaced along an ellipse that leaves room for the loops."""
        area = self.states_area
        room = area.adjusted(2 * radius + 16, 2 * radius + 8, -2 * radius - 16, -2 * radius - 8)
        if count == 3:  # The two lower loops point sideways.
            room.setBottom(area.bottom() - 1.7 * radius)
        across = min(room.width() / 2, max(0.75, count / 9) * area.height())
        turns = np.linspace(0, 2 * np.pi, 361) - (np.pi if count == 2 else np.pi / 2)
        down = room.height() / 2 if count > 3 else across
        strides = np.hypot(across * np.sin(turns), down * np.cos(turns))
        turns = np.interp(np.arange(count) / count, (strides.cumsum() - strides) / strides[1:].sum(), turns)
        downs = np.sin(turns) if count > 2 else np.zeros(count)
        downs = (downs - (downs.max() + downs.min()) / 2) / (np.ptp(downs) or 1) * room.height()
        return [room.center() + QPointF(x, y) for x, y in zip(across * np.cos(turns), downs, strict=True)]

    def _arrow(self, source: int, target: int, probability: float, radius: float) -> _Arrow:
        start, end = self._centres[source], self._centres[target]
        points = self._loop(start, radius) if source == target else _arc(start, end, radius)
        best = len(points) // (2 if source == target else 3)
        places = [points[at] for at in sorted(range(2, len(points) - 3), key=lambda at: abs(at - best))]
        shaft = [QLineF(*ends) for ends in pairwise(points[:-1])]
        return _Arrow(source, target, probability, shaft, QLineF(points[-3], points[-1]), places)

    def _loop(self, centre: QPointF, radius: float) -> list[QPointF]:
        """A small circle on the side that faces away from the other states."""
        outward = QLineF(self.states_area.center(), centre)
        angle = outward.angle() if outward.length() > radius else 90
        middle = centre + QLineF.fromPolar(1.35 * radius, angle).p2()
        turns = (angle - 138 + 276 * step / _SEGMENTS for step in range(_SEGMENTS + 1))
        return [middle + QLineF.fromPolar(0.62 * radius, turn).p2() for turn in turns]

    def paint_state(self, painter: Painter, frame: DiagramFrame, state: int, centre: QPointF) -> None:
        radius = self.radius(frame)
        colours, node, model = Theme.colours, self._workspace.highlight.node, frame.model
        share = 0.0 if frame.belief is None else float(frame.belief[state])
        is_selected = node is not None and node.kind is NodeKind.CHAIN and node.index == state
        fill = colours.tint(colours.exact, 0.06 + 0.24 * share)
        painter.dot(centre, radius, fill, colours.text if is_selected else colours.faint, 1 + is_selected)
        name, has_room = model.states[state], radius >= 22
        paint_name(painter, centre - QPointF(0, 6 * has_room), name, True, radius)
        if has_room:
            number, room = frame.labels[state], 2 * radius - 6
            # Part of a long fraction would mislead. The tooltip has all of it.
            number = f"{share:.3g}" if "/" in number and text_width(number, 10) > room else number
            painter.caption(centre.x(), centre.y() + 9, number, 10, room=room)
        stop = tr(", stops with {chance}", chance=model.end.text(state, 0)) if model.end else ""
        select = partial(self._workspace.view_state.select, Selection(NodeKind.CHAIN, state))
        self.add_region(square(centre, radius), state, select, f"{name}: {frame.labels[state]}{stop}")

    def label(
        self, painter: Painter, frame: DiagramFrame, cell: TableCell, places: list[QPointF], is_lit: bool
    ) -> None:
        """Label an arrow with its cell, at the first of `places` that is in view and covers nothing."""
        (part, row, column, _), colour = cell, Theme.colours.of_table(cell.part)
        table, (names, targets) = frame.model.tables[part], frame.model.headings(part)
        size = 12 if len(names) <= 4 else 10
        typed, value = table.text(row, column), f"{table.value(row, column):.3g}"
        texts = [f"{typed} = {value}"] * (typed in table.formulas and len(typed) <= 8 and len(names) <= 4)
        for text, at in product([*texts, typed if len(typed) <= 6 else value], places):
            half = QPointF(text_width(text, size, True) / 2 + 3, 0.7 * size)
            box = QRectF(at - half, at + half)
            words = box.adjusted(2, 2, -2, -2)
            if self.area.contains(words) and not any(words.intersects(region.box) for region in self.regions):
                painter.box(box, Theme.colours.card, colour if is_lit else None, radius=4)
                painter.text_at(at, text, colour, size, True)
                tip = tr(
                    "{source} → {target}: drag, or click to type", source=names[row], target=targets[column]
                )
                self.add_region(box, cell, partial(self._edit, cell, typed, at), tip)
                return

    def _edit(self, cell: TableCell, text: str, at: QPointF) -> None:
        def commit(typed: str) -> Message | None:
            cells, session = {(cell.row, cell.column): typed}, self._workspace.session
            return session.try_edit(tr("Edit Cell"), lambda old: Sheet(old, cell.part).with_cells(cells))

        field = Field(tr("Probability"), commit)
        field.setAlignment(Qt.AlignmentFlag.AlignCenter)
        box = QRectF((at - QPointF(34, 13)) * self.magnification, QSizeF(68, 26) * Theme.scale)
        field.open_over(self, box.toRect(), text)


def paint_name(painter: Painter, centre: QPointF, name: str, is_bold: bool, radius: float) -> None:
    """A state's name in its circle, in smaller and then lighter type before any of it is cut."""
    room, types = 2 * radius - 3, [(12, is_bold), (10, is_bold), (10, False), (9, False), (8, False)]
    size, bold = next((each for each in types if text_width(name, *each) <= room), (10, False))
    painter.text_at(centre, name, Theme.colours.text, size, bold, room)


def _arc(start: QPointF, end: QPointF, radius: float) -> list[QPointF]:
    """The points of an arrow, bowed to one side so that the arrow back has room on the other."""
    straight = QLineF(start, end)
    bow = QLineF.fromPolar(min(34.0, 0.2 * straight.length()), straight.angle() + 90)
    control = straight.center() + bow.p2()
    first, last = (at + QLineF.fromPolar(radius + 1, QLineF(at, control).angle()).p2() for at in (start, end))
    shares = (step / _SEGMENTS for step in range(_SEGMENTS + 1))
    return [first * (1 - s) ** 2 + control * (2 * s * (1 - s)) + last * s**2 for s in shares]


class NetworkView(TimeView[NetworkFrame]):
    least_height = 165
    shows_readings = False

    def gutter(self) -> float:
        return 4

    def natural_ticks(self) -> int:
        return int(self.plot.width() / 84)

    def picture(self, painter: Painter, frame: NetworkFrame) -> None:
        colours, plot = Theme.colours, self.paint_axis(painter, frame.axis)
        with self.clipped(painter):
            self._unrolled(painter, frame, plot)
        box = fitted_formula(frame.joint, 14, colours.text, plot.width())
        y = plot.bottom() - 14
        painter.box(self.area.adjusted(0, plot.bottom() - _FORMULAS, 0, 0), colours.card)
        whole = formula_box(frame.whole, 13, colours.muted)
        whole.paint(painter, plot.center().x() - whole.width / 2, y - 24)
        box.paint(painter, plot.center().x() - box.width / 2, y)

    def _unrolled(self, painter: Painter, frame: NetworkFrame, plot: QRectF) -> None:
        colours = Theme.colours
        seen_y = plot.top() + min(0.56 * plot.height(), plot.height() - _FORMULAS - _RADIUS - 1)
        drop = _RADIUS + 0.3 * (seen_y - plot.top() - 64) if frame.seen else 0.35 * plot.height()
        hidden_y = plot.top() + drop
        for tick in frame.axis.ticks.tolist() if self.pitch > 2.4 * _RADIUS else ():
            hidden, seen = (QPointF(self.x_of(tick), y) for y in (hidden_y, seen_y))
            if tick > frame.first:
                self._arrow(painter, hidden - QPointF(self.pitch, 0), hidden, colours.transition)
            outline = colours.initial if tick == frame.first else colours.muted
            self._variable(painter, hidden, f"{frame.state}_[{tick}]", colours.card, outline)
            if frame.seen and tick:
                self._arrow(painter, hidden, seen, colours.emission)
                fill = colours.tint(colours.emission, 0.22) if tick <= frame.axis.cursor else colours.card
                self._variable(painter, seen, f"{frame.seen}_[{tick}]", fill, colours.emission)

    def _variable(self, painter: Painter, centre: QPointF, markup: str, fill: str, outline: str) -> None:
        painter.dot(centre, _RADIUS, fill, outline, 1.5)
        box = formula_box(formula(markup), 14 if len(markup) < 7 else 9, Theme.colours.text)
        box.paint(painter, centre.x() - box.width / 2, centre.y() - 1)

    def _arrow(self, painter: Painter, start: QPointF, end: QPointF, colour: str) -> None:
        whole = QLineF(start, end)
        inset = _RADIUS / max(whole.length(), 1)
        shaft = QLineF(whole.pointAt(inset), whole.pointAt(1 - inset))
        painter.lines([QLineF(shaft.p1(), whole.pointAt(1 - 1.3 * inset))], colour, 1.5)
        painter.arrow_head(shaft, colour)


class ConvergenceView(TimeView[ConvergenceFrame]):
    shows_readings = False

    def gutter(self) -> float:
        return 28

    def picture(self, painter: Painter, frame: ConvergenceFrame) -> None:
        colours, band = Theme.colours, self.paint_axis(painter, frame.axis).adjusted(0, 4, 0, -22)
        top = frame.ceiling
        self.levels(painter, band, [(0, "0"), (1, f"{top:g}")])
        xs = self.x_of(frame.axis.ticks[: len(frame.beliefs)])
        with self.clipped(painter):
            for column in range(len(frame.shown)):
                colour = colours.of_state(column)
                ys = band.bottom() - frame.beliefs[:, column] / top * band.height()
                if frame.limits is not None:
                    level = band.bottom() - frame.limits[column] / top * band.height()
                    painter.horizontal(band.left(), band.right(), level, colour, dashed=True)
                painter.curve(xs, ys, colour)
                if len(ys):
                    painter.dot(QPointF(xs[-1], ys[-1]), 3.5, colour)
        key = [(colours.of_state(at), frame.states[state][:10]) for at, state in enumerate(frame.shown)]
        end = painter.legend(band.left(), band.bottom() + 15, key)
        if frame.limits is not None:
            words = tr("- - stationary")
            painter.caption(end, band.bottom() + 15, words, align=LEFT, room=band.right() - end)
