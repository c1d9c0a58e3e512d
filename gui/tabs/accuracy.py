"""The particles measured against the exact answer: over time, and over many seeds."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent

from ...engine.algorithms.resampling import SCHEMES
from ...engine.base import Message, Refusal
from ...engine.files.disk import write_atomically
from ...engine.frames.accuracy import accuracy_frame
from ...engine.model import Document
from ...engine.model.particle_settings import RESAMPLING_NAMES
from ...engine.runtime.particles.study import USUAL_SEEDS, Study, counts_up_to, study_steps
from ...engine.stepping.timelines import tick_timeline
from ..files import prompts
from ..language import say, tr
from ..state import Workspace
from ..theme import Theme
from ..views.accuracy import AccuracyView
from ..views.chart import Chart
from ..views.time_view import time_card
from ..widgets.controls import STRETCH, Choice, Count, button, column, row
from .base import Tab
from .experiment import MARKERS, ExperimentCard
from .particle_settings import count_field, scheme_names, seed_field

_MOST_UNASKED = 10_000_000  # ticks × particles × seeds, in a study that starts when its page opens
_SECONDS_BETWEEN_PLOTS = 0.25  # Plotting every point of a quick study would freeze the window.


class AccuracyTab(Tab):
    key = "accuracy"
    title = Message("Accuracy")
    timeline = staticmethod(tick_timeline)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        view = AccuracyView(tr("Accuracy over time"), workspace, self.time_window)
        fields = tr("particles"), count_field(workspace.session), tr("seed"), seed_field(workspace.session)
        self.over_time = time_card(tr("Exact and particle belief over time"), view, accuracy_frame, *fields)
        self.study = StudyCard(workspace)
        self.show_whole(self.pages({tr("Over time"): self.over_time, tr("Study"): self.study}))

    @property
    def follows_cursor(self) -> bool:
        return self.study.isHidden()


class StudyCard(ExperimentCard[Study]):
    _grew = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, tr("Error over many seeds"), tr("Run"))
        self.schemes = {name: button(words, toggles=True) for name, words in scheme_names().items()}
        for name, toggle in self.schemes.items():
            toggle.setChecked(name in SCHEMES)
        self.largest = Choice(tr("Most particles"), {10**power: f"{10**power:,}" for power in range(2, 7)})
        self.largest.set_value(1000)
        self.seeds = Count(tr("Seeds"), 1, 1000, USUAL_SEEDS)
        self.export_button = button(tr("Export CSV…"), self._export)
        self.by_count = Chart(tr("particles"), tr("mean distance from the exact belief"), log=True)
        self.by_cost = Chart(tr("milliseconds a run"), tr("mean distance from the exact belief"), log=True)
        self.by_cost.setYLink(self.by_count)
        self.recoveries = Chart(tr("particles"), tr("runs that recover"), log=True, log_up=False)
        sizes = (tr("up to"), self.largest, tr("seeds"), self.seeds)
        settings = row(*self.schemes.values(), STRETCH, *sizes, spacing=4)
        charts = row(self.recoveries, self.by_count, self.by_cost)
        body = column(settings, (charts, 1000), self.verdict, STRETCH, margins=(0, 4, 0, 2))
        self.fill(body, self.export_button, self.run_button)
        self._grew.connect(self._grow, Qt.ConnectionType.QueuedConnection)
        workspace.session.opened.connect(self._start_if_quick, Qt.ConnectionType.QueuedConnection)
        self.show_result(None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._start_if_quick()

    def _start_if_quick(self) -> None:
        session = self.workspace.session
        draws = len(session.sequence) * self.largest.value * self.seeds.value()
        is_wanted = self.isVisible() and self.started_for is None and 0 < draws <= _MOST_UNASKED
        if is_wanted and (document := session.draft.document):
            self.start(document)

    def subject(self) -> object:
        session = self.workspace.session
        return session.draft.model, session.sequence, session.draft.particles

    def work(self, document: Document) -> Callable[[], Study]:
        subject = self.started_for
        steps = study_steps(
            document.model,
            self.workspace.session.sequence,
            counts=counts_up_to(self.largest.value),
            schemes=[name for name, toggle in self.schemes.items() if toggle.isChecked()],
            seeds=self.seeds.value(),
            settings=document.particles,
        )

        def fill_in() -> Study:
            plotted_at = time.monotonic()
            for study in steps:
                if time.monotonic() - plotted_at > _SECONDS_BETWEEN_PLOTS:
                    self._grew.emit((subject, study))
                    plotted_at = time.monotonic()
            return study

        return fill_in

    def _grow(self, news: tuple[object, Study]) -> None:
        if news[0] is self.started_for:
            self.show_result(news[1])

    def present(self, study: Study | None) -> None:
        self.export_button.setEnabled(study is not None)
        shown = study and (self.by_count, self.recoveries if study.counts_recoveries else self.by_cost)
        for chart in (self.recoveries, self.by_count, self.by_cost):
            chart.start_afresh()
            chart.setVisible(chart in (shown or ()))
        if study is None:
            advice = tr("Press Run to filter this sequence many times, and watch the error fall.")
            self.verdict.setText(advice if self.started_for is None else "")
            return
        self.recoveries.setYRange(0, len(study.points[0].errors))
        for scheme in study.schemes:
            self._plot_scheme(study, scheme)
        self._plot_references(study)
        first = study.schemes[0]
        parts = [tr("{verdict} ({scheme})", verdict=study.verdict(first), scheme=scheme_names()[first])]
        if study.kidnapping:  # The answer about recovery comes first, or else why there is none.
            parts.insert(study.counts_recoveries, say(study.kidnapping.rule))
        parts.append(tr("Bands hold the middle 80% of seeds"))
        self.verdict.setText(" ".join(tr("{clause}.", clause=part) for part in parts))

    def _plot_scheme(self, study: Study, scheme: str) -> None:
        number, points = RESAMPLING_NAMES.index(scheme), study.of_scheme(scheme)
        counts, means = [point.count for point in points], [point.mean for point in points]
        lows, highs = zip(*(point.band for point in points), strict=True)
        colour, marker = Theme.colours.of_state(number), MARKERS[number % len(MARKERS)]
        self.by_count.band(counts, lows, highs, colour)
        self.by_count.line(counts, means, colour, scheme_names()[scheme], marker)
        self.by_cost.line([1000 * point.seconds for point in points], means, colour, marker=marker)
        self.recoveries.line(counts, [point.recovered for point in points], colour, marker=marker)

    def _plot_references(self, study: Study) -> None:
        least = study.expected_error(study.schemes[0], 1) ** 2  # With fewer, the line would pass 1.
        counts = [max(study.points[0].count, least), study.points[-1].count]
        expected = [study.expected_error(study.schemes[0], count) for count in counts]
        self.by_count.line(counts, expected, Theme.colours.text, "1/√n", dashed=True)
        errors, cost = sorted(point.mean for point in study.points), [1000 * study.exact_seconds] * 2
        ends = errors[0], errors[-1]
        self.by_cost.line(cost, ends, Theme.colours.exact, tr("the exact filter"), dashed=True)

    def _export(self) -> None:
        path = prompts.ask_where_to_export(self, self.workspace.session, tr("study"), {".csv": tr("CSV")})
        if self.result and path:
            try:
                write_atomically(path, self.result.to_csv().encode())
            except Refusal as refusal:
                self.refuse(refusal.at(path).message)
