"""Can the fit be trusted? The verdict, the plots of forecast residuals, and bootstrap intervals."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QWidget

from ...engine.base import Message
from ...engine.editing.draft import Draft
from ...engine.editing.families import with_transform
from ...engine.explain.learning import cell_name
from ...engine.explain.view_options import ViewOptions
from ...engine.frames.diagnosis import DiagnosisFrame, diagnosis_frame
from ...engine.frames.learning import signed
from ...engine.model import Document
from ...engine.model.emissions.transforms import features_of
from ...engine.runtime.diagnostics import Finding
from ...engine.runtime.learning.bootstrap import FEWEST_REPLICATES, REPLICATES, ConfidenceIntervals, bootstrap
from ...engine.stepping.training import intervals
from ..language import say, sentence, tr
from ..state import Workspace
from ..state.learner import Learner
from ..theme import Theme
from ..views.canvas import Job
from ..views.chart import AS_SHAPES, Chart
from ..widgets.controls import STRETCH, Card, Choice, Count, button, column, label, row
from ..widgets.tables import TextTable
from .base import above, beside
from .experiment import ExperimentCard

_MOST_FINDINGS = 3


class FitWarning(QWidget):
    """What is wrong with a fit, and a button that transforms what drifts. It hides when nothing is wrong."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._fixes: list[Finding] = []
        self.words = label("", "warning", wraps=True)
        self.fix_button = button(tr("Learn from Changes"), self._transform, "primary")
        self.setLayout(row((self.words, 1), self.fix_button, spacing=12))
        self.hide()

    def show_findings(self, findings: Sequence[Finding]) -> None:
        self._fixes = [each for each in findings if each.transform]
        self.words.setText(
            "\n".join(say(each.message) for each in (self._fixes or findings)[:_MOST_FINDINGS])
        )
        are_returns = all(each.transform == "log-return" for each in self._fixes)
        self.fix_button.setText(tr("Learn from Log Returns") if are_returns else tr("Learn from Changes"))
        self.fix_button.setAccessibleName(self.fix_button.text())
        self.fix_button.setVisible(bool(self._fixes))
        self.setVisible(bool(findings))

    def _transform(self) -> None:
        fixes = [(each.feature, each.transform) for each in self._fixes if each.transform]

        def change(draft: Draft) -> Draft:
            for feature, transform in fixes:
                draft = with_transform(draft, feature, transform)
            return draft

        self._workspace.edit_in_background(tr("Take Changes"), change, then=self._workspace.learn_from_data)


class DiagnosticsPage(QWidget):
    """About the model as it stands, whether it was learnt or typed."""

    def __init__(self, workspace: Workspace, learner: Learner, refresh: Callable[[], object]) -> None:
        super().__init__()
        self._workspace = workspace
        self.frame: DiagnosisFrame | Message | None = None
        self.feature = Choice[int](tr("Feature"), {}, lambda _: refresh())
        self.verdict, self.summary = FitWarning(workspace), label("", "muted", wraps=True)
        self.durations, self.spells = TextTable(tr("Durations")), TextTable(tr("Spells"))
        self.intervals = IntervalsCard(workspace, learner)
        self._charts = QWidget()
        residuals, spells = Card(tr("Does the model fit?")), Card(tr("Spells"))
        self.score = residuals.note
        body = column(self.verdict, self.summary, (self._charts, 1000), STRETCH, margins=(0, 4, 0, 0))
        residuals.fill(body, self.feature)
        spells.note.setText(tr("their mean length in ticks, and each along Viterbi's path"))
        spells.fill(row((self.durations, 40), (self.spells, 60), spacing=10))
        self._tables = beside((spells, 59), (self.intervals, 41))
        self.setLayout(column(above((residuals, 58), (self._tables, 42))))

    def job(self, options: ViewOptions) -> Job:
        features = features_of(self._workspace.session.draft.model.emission)
        self.feature.set_choices({at: each.label[:30] for at, each in enumerate(features)})
        self.feature.setVisible(len(features) > 1)
        return partial(diagnosis_frame, feature=self.feature.value if features else 0)

    def draw(self, frame: DiagnosisFrame | Message) -> None:
        if frame is self.frame:
            return
        self.frame = frame
        for part in (self._charts, self._tables):
            part.setVisible(isinstance(frame, DiagnosisFrame))
        findings = frame.diagnosis.verdict if isinstance(frame, DiagnosisFrame) else ()
        self.verdict.show_findings(findings)
        self.score.setText(say(frame.score) if isinstance(frame, DiagnosisFrame) else "")
        self.summary.setVisible(not findings)
        self.summary.setText(sentence(frame) if isinstance(frame, Message) else say(frame.diagnosis.summary))
        if isinstance(frame, DiagnosisFrame):
            headings: tuple[str, ...] = tr("state"), tr("expected"), tr("observed")
            self.durations.fill(
                headings, len(frame.durations), lambda r, c: frame.durations[r][c], _scaled(54, 70)
            )
            headings = tr("state"), tr("first"), tr("last"), tr("ticks")
            self.spells.fill(
                headings, len(frame.spells), lambda r, c: frame.spell(r)[c], _scaled(52, 92, 92, 48)
            )
            self._plot(frame)

    def changeEvent(self, event: QEvent) -> None:
        """Charts keep the colours that they were drawn in, so a new theme draws them again."""
        super().changeEvent(event)
        if (
            event.type() is QEvent.Type.StyleChange
            and self.layout()
            and isinstance(self.frame, DiagnosisFrame)
        ):
            self._plot(self.frame)

    def _build_charts(self) -> None:
        """They are slow to build, so the Learn tab opens without them."""
        self.quantiles = Chart(tr("standard normal"), tr("forecast residuals"))
        self.correlations = Chart(tr("lag"), tr("autocorrelation"))
        self.surprises = Chart(tr("tick"), tr("surprise, −ln P"))
        charts = (self.quantiles, 3), (self.correlations, 3), (self.surprises, 4)
        self._charts.setLayout(row(*charts, spacing=10))

    def _plot(self, frame: DiagnosisFrame) -> None:
        if not self._charts.layout():
            self._build_charts()
        colours, (normal, residuals) = Theme.colours, frame.quantiles
        for chart in (self.quantiles, self.correlations, self.surprises):
            chart.start_afresh()
            chart.setVisible(bool(len(residuals)) or chart is self.surprises)
        self.surprises.plot(*frame.surprises, pen=colours.exact, connect="finite")
        if not len(residuals):
            return
        self.quantiles.line([normal[0], normal[-1]], [normal[0], normal[-1]], colours.faint, dashed=True)
        self.quantiles.plot(
            normal,
            residuals,
            pen=None,
            symbolSize=4,
            symbolBrush=colours.emission,
            symbolPen=None,
            **AS_SHAPES,
        )
        plain, squared = (each.tolist() for each in frame.autocorrelations)
        lags = list(range(1, len(plain) + 1))
        self.correlations.band([0, len(lags)], [-frame.chance] * 2, [frame.chance] * 2, colours.muted)
        self.correlations.line(lags, plain, colours.transition, tr("residuals"), "o")
        self.correlations.line(lags, squared, colours.path, tr("their squares"), "s")
        low, high = min(-frame.chance, *plain, *squared), max(frame.chance, *plain, *squared)
        self.correlations.setYRange(low, high + 0.3 * (high - low))  # The legend needs room.


class IntervalsCard(ExperimentCard[ConfidenceIntervals]):
    def __init__(self, workspace: Workspace, learner: Learner) -> None:
        super().__init__(workspace, tr("Intervals"), tr("Bootstrap"), tr("Bootstrap"))
        self._learner = learner
        self.replicates = Count(tr("Replicates"), FEWEST_REPLICATES, 10_000, REPLICATES)
        self.replicates.setFixedWidth(52)
        self.table = TextTable(tr("Intervals"))
        body = column(self.verdict, (self.table, 1000), STRETCH, margins=(0, 4, 0, 0))
        self.fill(body, tr("data sets"), self.replicates, self.run_button)
        learner.changed.connect(self.forget_if_stale)
        self.show_result(None)

    def subject(self) -> object:
        draft = self.workspace.session.draft
        return draft.model, draft.sequences, self._learner.training

    def work(self, document: Document) -> Callable[[], ConfidenceIntervals]:
        training, replicates = self._learner.training, self.replicates.value()
        model = document.model
        for fit in reversed(self._learner.adopted_fits):  # Its states may have been renamed since.
            if fit.model.size == model.size and replace(fit.model, states=model.states) == model:
                return partial(bootstrap, replace(fit, model=model), replicates, seed=training.seed)
        return partial(intervals, document, training, replicates)

    def present(self, found: ConfidenceIntervals | None) -> None:
        self.table.setVisible(found is not None)
        self.verdict.setVisible(found is None)
        self.verdict.setText(
            tr(
                "How sure are the learnt values? The bootstrap draws data sets from this model, and learns "
                "from each again. An interval holds the middle 95% of what is learnt."
            )
        )
        if found is None:
            return
        model = found.model
        firsts = np.cumsum([0, *(table.size for table in found.lows.values())])

        def text(at: int, heading: int) -> str:
            part = list(found.lows)[number := int(firsts.searchsorted(at, "right")) - 1]
            cell = divmod(int(at - firsts[number]), model.tables[part].shape[1])
            values = model.tables[part].value(*cell), found.lows[part][cell], found.highs[part][cell]
            return signed(f"{values[heading - 1]:.3g}") if heading else cell_name(model, part, *cell)

        self.table.fill(("", tr("value"), "2.5%", "97.5%"), int(firsts[-1]), text, _scaled(76, 82))


def _scaled(*widths: int) -> list[int]:
    return [round(width * Theme.scale) for width in widths]
