"""A pyqtgraph chart, with axes and a legend, in the window's theme."""

import math
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from ..theme import Theme, font

# A log axis has no 0, so that is drawn here.
_FLOOR = 1e-9
# Cached marks are bitmaps, and would be so in an SVG or a PDF too.
AS_SHAPES = {"antialias": True, "useCache": False}


class _Axis(pg.AxisItem):  # type: ignore[misc]
    """On a log scale, labels are plain digits, and only at whole powers of ten if two are in view."""

    def updateAutoSIPrefix(self) -> None:
        """pyqtgraph would scale the ticks by a prefix, even one that is switched off."""

    def logTickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        is_short = math.floor(self.range[1]) - math.ceil(self.range[0]) < 1
        firsts = (1, 2, 3, 5) if is_short else (1,)
        return [f"{10**value:,.9g}" if round(10 ** (value % 1), 6) in firsts else "" for value in values]


class Chart(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self, across: str, up: str, *, log: bool = False, log_up: bool = True) -> None:
        """With `log`, both axes are logarithmic, unless `log_up` leaves the upright one out."""
        axes = {side: _Axis(side) for side in ("left", "bottom")}
        axes["bottom"].setStyle(hideOverlappingLabels=24)
        super().__init__(axisItems=axes, enableMenu=False)
        self.setAccessibleName(f"{up}, {across}")
        self.setAcceptDrops(False)
        self.setCacheMode(self.CacheModeFlag.CacheNone)  # Or the background would be a bitmap.
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(60, 60)
        self.hideButtons()
        self.getPlotItem().layout.setContentsMargins(1, 1, 22, 1)  # Room for half of the last label.
        self.setMouseEnabled(False, False)
        self.setLogMode(log, log and log_up)
        self._floor = _FLOOR if log and log_up else -math.inf
        self.showGrid(x=True, y=True, alpha=0.25)
        self._titles = {axes["bottom"]: across, axes["left"]: up}
        self._legend = self.addLegend(offset=(-6, 2), verticalSpacing=-6)

    def start_afresh(self) -> None:
        """Clear the chart, and give it the present theme."""
        self.clear()
        self.restyle()

    def restyle(self) -> None:
        colours = Theme.colours
        self.setBackground(colours.card)
        self._legend.setLabelTextColor(colours.text)
        for axis, words in self._titles.items():
            axis.setPen(colours.faint)
            axis.setTextPen(colours.muted)
            axis.setTickFont(font(round(11 * Theme.scale)))
            axis.setLabel(words, color=colours.muted)

    def line(
        self,
        xs: Sequence[float],
        ys: Sequence[float],
        colour: str,
        name: str | None = None,
        marker: str | None = None,
        dashed: bool = False,
    ) -> None:
        """Plot a line. The legend reads `name` as HTML, so it must not hold the user's text."""
        pen = pg.mkPen(colour, width=2, style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
        markers = {"symbol": marker, "symbolSize": 7, "symbolBrush": colour, "symbolPen": None}
        self.plot(xs, np.maximum(ys, self._floor), pen=pen, name=name, **markers, **AS_SHAPES)
        for _, words in self._legend.items:
            words.setZValue(1)  # Painted last, because Qt's SVG keeps a label's clip for whatever follows.

    def band(self, xs: Sequence[float], lows: Sequence[float], highs: Sequence[float], colour: str) -> None:
        shade = QColor(colour)
        shade.setAlpha(40)
        edges = (self.plot(xs, np.maximum(ys, self._floor), pen=pg.mkPen(None)) for ys in (lows, highs))
        self.addItem(pg.FillBetweenItem(*edges, shade), ignoreBounds=True)
