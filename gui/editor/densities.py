"""The plots under a table of parameters: each state's density over the data's histogram."""

import math

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QSizePolicy

from ...engine.frames.series import MOST_PLOTS, DensitiesFrame, Plot, densities_frame
from ...engine.model import Numeric
from ..language import tr
from ..state.session import Session
from ..theme import Theme
from ..views.canvas import Canvas
from ..views.painter import LEFT, Painter, paint_state_legend, text_width

_ACROSS = 3
_HEIGHT = 78
_KEY = 16


class DensitiesView(Canvas[DensitiesFrame]):
    def __init__(self, session: Session) -> None:
        super().__init__(tr("Each state's curve over the data"))
        # Beside a notice that wraps, a layout leaves no room for a height that it may ignore.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._session = session
        self._subject: object = None

    def follow(self, part: str) -> None:
        draft = self._session.draft
        emission = draft.model.emission.sensors[part]
        subject = part, emission, draft.model.states, draft.sequences
        self.setVisible(isinstance(emission, Numeric))
        if isinstance(emission, Numeric) and subject != self._subject:
            self._subject = subject
            self.setFixedHeight(_KEY + _HEIGHT * math.ceil(min(len(emission.features), MOST_PLOTS) / _ACROSS))
            self.draw(densities_frame(draft, part))

    def picture(self, painter: Painter, frame: DensitiesFrame) -> None:
        colours, area, across = Theme.colours, self.area, min(_ACROSS, len(frame.plots))
        width = (area.width() + 10) / across
        for number, plot in enumerate(frame.plots):
            box = QRectF(number % across * width, number // across * _HEIGHT + 16, width - 10, _HEIGHT - 31)
            if len(frame.plots) > 1:
                title = plot.name
            elif frame.is_density:
                title = tr("density of {feature}", feature=plot.name)
            else:
                title = tr("probability of each count")
            painter.caption(box.left(), box.top() - 8, title, align=LEFT, room=box.width())
            self._plot(painter, plot, box, frame.is_density)
        y = area.bottom() - _KEY / 2
        x = painter.legend(0, y, [(colours.border, tr("data"))]) if frame.plots[0].bars.any() else 0
        paint_state_legend(painter, x, y, frame.states, area.width() - x)

    def _plot(self, painter: Painter, plot: Plot, box: QRectF, is_density: bool) -> None:
        colours = Theme.colours
        edges = (box.left() + plot.bins * box.width()).tolist()
        for left, right, height in zip(edges, edges[1:], (plot.bars * box.height()).tolist(), strict=False):
            painter.box(QRectF(left, box.bottom() - height, right - left - 0.5, height), colours.border)
        xs = box.left() + plot.points * box.width()
        for state, curve in enumerate(plot.curves.T):
            ys, colour = box.bottom() - curve * box.height(), colours.of_state(state)
            painter.curve(xs, ys, colour, 1.8 if is_density else 1)
            if not is_density and len(xs) < 80:
                painter.dots(xs, ys, 1.6, colour)
        painter.line(box.bottomLeft(), box.bottomRight(), colours.faint)
        taken = box.left() - 4
        for share, text in plot.marks:
            x, half = box.left() + share * box.width(), text_width(text, 10) / 2
            if taken <= x - half and x + half <= box.right() + 2:
                painter.caption(x, box.bottom() + 8, text, 10)
                taken = x + half + 6
