"""The chart of the explained number against the chosen cell or parameter."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QMouseEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from ...engine.base import Message
from ...engine.base.number_style import Form
from ...engine.editing.varying import SheetCell, Variation
from ...engine.explain.explanation import Explanation
from ...engine.explain.nodes import TableCell
from ...engine.explain.view_options import ViewOptions
from ...engine.frames.what_if import Curve, Explain, height, what_if
from ..language import say, sentence, tr
from ..state import Workspace
from ..state.dragging import Dragging
from ..state.tasks import Task
from ..theme import Theme, font
from ..widgets.controls import label
from .chart import AS_SHAPES, Chart

_STALE = 0.25  # The opacity of a curve whose successor is being worked out.
_WORTH_A_SKETCH = 100_000  # ticks × transitions


class CurveChart(Chart):
    """A click or a drag moves the variable to where the mouse is."""

    def __init__(self, dragging: Dragging) -> None:
        super().__init__("", "")
        self.setAccessibleName(tr("What if"))
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        self.showGrid(x=False, y=True)
        self._dragging = dragging
        self.curve: Curve | None = None
        self.trace = pg.PlotCurveItem(antialias=True)
        self.changes = pg.ScatterPlotItem(symbol="d", size=10, pen=None, **AS_SHAPES)
        self.point = pg.ScatterPlotItem(size=11, **AS_SHAPES)
        self.reading = pg.TextItem()
        for item in (self.trace, self.changes, self.point, self.reading):
            self.addItem(item, ignoreBounds=True)

    def show_curve(self, curve: Curve, name: str) -> None:
        colours, base = Theme.colours, curve.log_base
        self.curve = curve
        self.restyle()
        key = f"{'&nbsp;' * 8}<span style='color: {colours.path}'>◆ {tr('the best path changes')}</span>"
        self.setLabel("bottom", escape(name) + key * bool(curve.path_changes))
        self.setLabel("left", "ln" if base == math.e else f"log<sub>{base:g}</sub>" if base else "")
        self.getAxis("left").showLabel(bool(base))
        self.trace.setData(curve.xs, curve.ys, pen=pg.mkPen(colours.exact, width=2), connect="finite")
        known = np.isfinite(curve.ys)
        xs = curve.path_changes if known.any() else []
        ys = np.interp(xs, curve.xs[known], curve.ys[known]) if xs else np.empty(0)
        self.changes.setData(xs, ys, brush=colours.path)
        low, high = (curve.ys[known].min(), curve.ys[known].max()) if known.any() else (0, 1)
        # From 0, so that a number that hardly moves looks flat. The room above is for the reading.
        low, high = (low - 0.01, high + 0.01) if base else (min(low, 0), max(high, 0))
        self.setXRange(curve.xs[0], curve.xs[-1], padding=0.02)
        self.setYRange(low, high + 0.2 * (high - low or 5), padding=0.04)
        self.point.setPen(colours.text, width=2)
        self.point.setBrush(colours.card)
        self.reading.setColor(colours.text)
        self.reading.setFont(font(round(12 * Theme.scale), True))
        self.plotItem.setOpacity(1)

    def mark(self, x: float, y: float, text: str) -> None:
        """Mark the present value. Its text leans towards the middle, so that it is never cut off."""
        assert self.curve
        low, high = self.curve.xs[[0, -1]]
        for item in (self.point, self.reading):
            item.setVisible(math.isfinite(y))
        if math.isfinite(y):  # 0 has no place among logs.
            self.point.setData([x], [y])
            self.reading.setText(text)
            self.reading.setAnchor(((x - low) / (high - low), 1.1))
            self.reading.setPos(x, y)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragging.choose(self._dragging.chosen)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        variation = self._dragging.variation
        if event.buttons() & Qt.MouseButton.LeftButton and self.curve and isinstance(variation, Variation):
            x = self.plotItem.vb.mapSceneToView(event.position()).x()
            self._dragging.move_to(round(variation.step_of(x)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """pyqtgraph never saw the press."""

    mouseDoubleClickEvent = mousePressEvent


class WhatIfView(QWidget):
    """The curve is worked out in a task, so that no step waits, and a drag keeps it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.chart = CurveChart(workspace.dragging)
        self.advice = label("", "muted", wraps=True)
        self.advice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.chart)
        self._pages.addWidget(self.advice)
        self._workspace = workspace
        self._task: Task | None = None
        self._question: object = None
        self._answer: tuple[float, object] = (0.0, None)
        self._present: tuple[Explanation, ViewOptions] | None = None
        workspace.tasks.changed.connect(self._notice_cancel)

    def follow(self, explanation: Explanation, explain: Explain, options: ViewOptions) -> str:
        """Show the curve of an explanation's number, and return its title."""
        workspace, dragging = self._workspace, self._workspace.dragging
        if dragging.chosen is None:
            dragging.choose(self._first_choice(explanation))
        subject, variation = explanation.subject, dragging.variation
        assert subject and variation
        if not isinstance(variation, Variation):
            self._advise(variation)
            return tr("What if")
        sequence = workspace.session.sequence_index
        question = variation, sequence, options, explanation.node, Theme.colours, Theme.scale
        answer = dragging.value, explanation.value
        # Another number at the same value means that a tab's own control has changed the question.
        is_new = question != self._question or (answer[0] == self._answer[0] and answer != self._answer)
        self._question, self._answer, self._present = question, answer, (explanation, options)
        if is_new:
            self._stop()
            self._pages.setCurrentWidget(self.chart)
            self.chart.plotItem.setOpacity(_STALE)
            work = partial(what_if, variation, sequence, explain, options, explanation)
            is_slow = len(workspace.session.sequence) * variation.draft.model.edges > _WORTH_A_SKETCH
            self._start(work, variation.name, is_sketch=is_slow)
        elif self.chart.plotItem.opacity() > _STALE:
            self._mark()
        return tr("{number}, as {name} changes", number=say(subject), name=variation.name)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._stop()
            self._question = None

    def _first_choice(self, explanation: Explanation) -> SheetCell:
        """A cell that the number's own arithmetic uses."""
        model = self._workspace.session.draft.model
        sources = (source for factor in explanation.factors() for source in factor.sources)
        cells = (
            SheetCell(*each[:3]) for each in sources if isinstance(each, TableCell) and each.part != "end"
        )
        return next(cells, SheetCell(next(iter(model.transitions)), 0, 0))

    def _start(self, work: Callable[..., Curve], name: str, *, is_sketch: bool) -> None:
        def show(curve: Curve) -> None:
            self._task = None
            self.chart.show_curve(curve, name)
            self._mark()
            if is_sketch:
                self._start(work, name, is_sketch=False)

        self._task = self._workspace.tasks.start(tr("What if"), partial(work, is_sketch=is_sketch), show)

    def _mark(self) -> None:
        assert self._present and self.chart.curve
        (explanation, options), x = self._present, self._answer[0]
        assert explanation.value is not None
        is_plain = not self.chart.curve.log_base
        style = options.style.without_logs() if is_plain else replace(options.style, form=Form.LOG)
        text = style.write(explanation.value)
        self.chart.mark(x, height(explanation.value, self.chart.curve.log_base), text)

    def _advise(self, advice: Message) -> None:
        self._stop()
        self._question = None
        self.advice.setText(sentence(advice))
        self._pages.setCurrentWidget(self.advice)

    def _stop(self) -> None:
        task, self._task = self._task, None
        self._workspace.tasks.cancel(task)

    def _notice_cancel(self) -> None:
        if self._task and self._task.cancelled:
            self._advise(Message("the curve was cancelled"))
