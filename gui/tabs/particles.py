"""The Particles tab: each draw of a tick with the belief that it leads to, and the particles' ancestry."""

from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QRectF

from ...engine.base import Floats, Message
from ...engine.explain.view_options import ViewOptions
from ...engine.frames.ancestry import AncestryFrame, ancestry_frame
from ...engine.frames.particle_stage import StageFrame, explain_particles, stage_frame
from ...engine.runtime.particles.results import MOST_LISTED
from ...engine.stepping.timelines import RESAMPLE, Cursor, particle_timeline
from ..language import say, tr
from ..state import Workspace
from ..theme import Theme
from ..views.beliefs import BeliefsCard
from ..views.canvas import Job
from ..views.explanation import ExplanationCard
from ..views.painter import LEFT, Painter
from ..views.particle_tick import ParticleTickView
from ..views.time_view import TimeView, time_card
from ..widgets.controls import Card, column
from .base import Tab, above, beside
from .particle_settings import ParticleSettingsBar

_COUNTS = 78


class AncestryView(TimeView[AncestryFrame]):
    def natural_ticks(self) -> int:
        return 30

    def gutter(self) -> float:
        return max(64, super().gutter())

    def picture(self, painter: Painter, frame: AncestryFrame) -> None:
        colours, plot, rows = Theme.colours, self.paint_axis(painter, frame.axis), len(frame.states)
        band = plot.adjusted(0, 0, 0, -_COUNTS)
        self.name_rows(painter, band, frame.states)
        if rows <= 30:
            self.levels(painter, band, [(row / rows, "") for row in range(rows + 1)])
        counts = QRectF(plot.left(), band.bottom() + 30, plot.width(), _COUNTS - 34)
        self.levels(painter, counts, [(0, "1"), (1, f"{frame.count:,}")])
        with self.clipped(painter):
            painter.lines(self._lines(frame.dead, band, rows), colours.tint(colours.muted, 0.16))
            living = self._lines(frame.living, band, rows)
            painter.lines(living, colours.particles, 1.5 if len(living) < 250 else 1)
            heights = np.log(np.maximum(frame.ancestors, 1)) / np.log(max(frame.count, 2))
            ys = counts.bottom() - heights * counts.height()
            painter.curve(self.x_of(frame.ticks), ys, colours.particles_text)
            for tick in frame.restarts:
                x = self.x_of(tick - 0.5)
                painter.vertical(x, band.top(), band.bottom(), colours.error, 1.5, dashed=True)
                if self.pitch > 40:
                    painter.text(x + 4, band.top() + 8, tr("restart"), colours.error, 11, align=LEFT)
        is_listed, y = frame.count <= MOST_LISTED, band.bottom() + 15
        alive = tr("has descendants now") if is_listed else tr("some of the lines of descent")
        dead = [(colours.faint, tr("resampled away"))] if len(frame.dead) else []
        end = painter.legend(plot.left(), y, [(colours.particles, alive), *dead])
        template = "All {count:,} descend from {ancestors:,} at t = {tick:,}."
        descent = tr(template, count=frame.count, ancestors=frame.ancestors[-1], tick=frame.ticks[-1])
        words = descent if frame.ancestors[-1] else tr("A restart cut every line.")
        painter.text(end, y, words, colours.text, 11, align=LEFT, room=self.area.right() - end)

    def _lines(self, lines: Floats, band: QRectF, rows: int) -> list[QLineF]:
        xs, ys = self.x_of(lines[:, 0]), band.top() + lines[:, 1:] * band.height() / rows
        return [QLineF(x - self.pitch, a, x, b) for x, (a, b) in zip(xs.tolist(), ys.tolist(), strict=True)]


class _TickCard(Card):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.settings = ParticleSettingsBar(workspace.session)
        self.view = ParticleTickView(workspace)
        self.setLayout(column(self.settings, (self.view, 1), spacing=4, margins=(12, 7, 10, 2)))

    def job(self, options: ViewOptions) -> Job:
        return partial(stage_frame, options=options)

    def draw(self, frame: StageFrame | Message) -> None:
        self.settings.usage.setText("" if isinstance(frame, Message) else say(frame.usage))
        self.view.draw(frame)


class ParticlesTab(Tab):
    key = "particles"
    title = Message("Particles")
    timeline = staticmethod(particle_timeline)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.tick = _TickCard(workspace)
        self.beliefs = BeliefsCard(_phase, explains=True)
        self.explanation = ExplanationCard(workspace, lambda: explain_particles)
        tree = AncestryView(tr("Ancestry"), workspace, self.time_window)
        self.ancestry = time_card(tr("Ancestry: resampling leaves ever fewer families"), tree, ancestry_frame)
        draws = above((self.tick, 64), (beside((self.beliefs, 46), (self.explanation, 54)), 36))
        self.show_whole(self.pages({tr("Draws"): draws, tr("Ancestry"): self.ancestry}))


def _phase(cursor: Cursor) -> int:
    return RESAMPLE if cursor.phase is None else cursor.phase
