"""Model selection: a fit for each number of states, as a table and a plot."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QAbstractItemView, QHeaderView

from ...engine.editing.draft import Draft
from ...engine.frames.learning import signed
from ...engine.model import Document
from ...engine.runtime.learning.records import Fit
from ...engine.runtime.learning.selection import SIZES, ModelSelection, adopted, select
from ...engine.stepping.training import Method
from ..files.prompts import mention
from ..language import say, tr
from ..state import Workspace
from ..state.learner import Learner
from ..theme import Theme
from ..views.chart import Chart
from ..views.painter import text_width
from ..widgets.controls import STRETCH, Count, button, column, row
from ..widgets.tables import TextTable
from .experiment import ExperimentCard
from .learn_diagnostics import FitWarning
from .learn_fields import TrainingFields


class SelectionCard(ExperimentCard[ModelSelection]):
    def __init__(self, workspace: Workspace, learner: Learner) -> None:
        super().__init__(workspace, tr("How many states?"), tr("Compare"))
        self._learner = learner
        self.least = Count(tr("Fewest states"), 1, SIZES.most, 2)
        self.most = Count(tr("Most states"), 1, SIZES.most, 5)
        self.hold_out = Count(tr("Hold out the end of the data"), 0, 90, 0, lambda _: self.forget_if_stale())
        self.hold_out.setSuffix("%")
        for count in (self.least, self.most):
            count.setFixedWidth(36)
        self.findings = FitWarning(workspace)
        self.fields = TrainingFields(learner)
        self.adopt_button = button(tr("Adopt"), self._adopt)
        self.table = TextTable(tr("Fits by number of states"))
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.selectionModel().selectionChanged.connect(self._offer)
        self.table.activated.connect(self._adopt)
        self.chart = Chart(tr("number of states"), tr("lower is better"))
        self.chart.getPlotItem().legend.setColumnCount(2)
        footer = row((self.verdict, 1), self.adopt_button, spacing=12)
        body = column(self.table, self.findings, footer, (self.chart, 1000), STRETCH, margins=(0, 6, 0, 0))
        sizes = row(tr("from"), self.least, tr("to"), self.most, 4, tr("hold out"), self.hold_out, spacing=4)
        self.fill(body, sizes, self.fields, self.run_button)
        learner.changed.connect(self.forget_if_stale)
        self.show_result(None)

    def subject(self) -> object:
        """Everything but the tables, so that the fits outlast adopting one of them."""
        draft, training = self.workspace.session.draft, self._learner.training
        model, observations = draft.model, [(each.observations, each.actions) for each in draft.sequences]
        family = model.actions, model.emission.alphabet, model.initial_time, model.end is None
        options = replace(training, method=Method.FROM_DATA, locks=frozenset())
        return family, observations, options, self.hold_out.value()

    def work(self, document: Document) -> Callable[[], ModelSelection]:
        training, (least, most) = self._learner.training, sorted((self.least.value(), self.most.value()))
        compare = partial(
            select,
            document.model,
            document.sequences,
            range(least, most + 1),
            restarts=training.restarts,
            seed=training.seed,
            pseudocount=training.pseudocount,
            initial=training.initial,
            shared_variance=training.settings(document.model).shared_variance,
            hold_out=self.hold_out.value() / 100,
        )

        def run() -> ModelSelection:
            selection = compare()
            for fit in selection.fits:  # These are worked out here, and not on the GUI thread.
                _ = fit.verdict, fit.held_out
            return selection

        return run

    def _chosen(self) -> Fit | None:
        rows = self.table.selectionModel().selectedRows()
        return self.result.fits[rows[0].row()] if self.result and rows else None

    def _offer(self) -> None:
        fit = self._chosen()
        self.adopt_button.setEnabled(fit is not None)
        name = tr("Adopt the {count}-State Model", count=fit.model.size) if fit else tr("Adopt")
        self.adopt_button.setText(name)
        self.findings.show_findings(fit.verdict if fit else ())

    def _adopt(self) -> None:
        session = self.workspace.session
        if (fit := self._chosen()) and (document := session.draft.document):
            session.edit(tr("Adopt Model"), lambda _: Draft.of(adopted(document, fit.model)))
            self._learner.adopted_fits.append(fit)
            template = "The model now has these {count} states."
            if fit.data.held_out:
                template = "The model now has these {count} states, learnt without the last {ticks:,} ticks."
            mention(self, tr(template, count=fit.model.size, ticks=fit.data.held_out))

    def present(self, selection: ModelSelection | None) -> None:
        self.chart.start_afresh()
        for part in (self.table, self.chart, self.adopt_button):
            part.setVisible(selection is not None)
        if selection is None:
            self.findings.hide()
            self.verdict.setText(
                tr(
                    "More states always fit better, so AIC and BIC charge for each free value. "
                    "Press Compare to fit each number of states from the data alone."
                )
            )
            return
        fits, colours = selection.fits, Theme.colours
        rows = [_row(selection, fit) for fit in fits]
        headings, cells = list(rows[0]), [list(each.values()) for each in rows]
        widths = [
            12 + max(text_width(each, 14) for each in texts) for texts in zip(headings, *cells, strict=True)
        ]
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.table.cells.wide_column = len(headings) - 1
        self.table.fill(
            headings,
            len(rows),
            lambda row, column: cells[row][column],
            [round(Theme.scale * w) for w in widths],
        )
        self.table.setFixedHeight(28 + 22 * min(len(rows), 8))
        self.table.selectRow(fits.index(selection.by_bic))
        self._offer()
        sizes = [fit.model.size for fit in fits]
        self.chart.getAxis("bottom").setTicks([[(size, str(size)) for size in sizes]])
        scores = [score for fit in fits for score in (fit.aic, fit.bic) if math.isfinite(score)] or [0]
        low, high = min(scores), max(scores)
        self.chart.setYRange(low, high + 0.15 * (high - low))  # The legend needs room.
        self.chart.line(sizes, [fit.aic for fit in fits], colours.transition, "AIC", "o")
        self.chart.line(sizes, [fit.bic for fit in fits], colours.path, "BIC", "s")
        by_aic, by_bic = selection.by_aic, selection.by_bic
        for fit, score in ((by_aic, by_aic.aic), (by_bic, by_bic.bic)):
            self.chart.plot(
                [fit.model.size], [score], symbolSize=18, symbolBrush=None, symbolPen=colours.text
            )
        self.verdict.setText(_verdict(selection))


def _verdict(selection: ModelSelection) -> str:
    template = (
        "AIC = 2k − 2 ln P(O) picks {aic}, and BIC = k ln n − 2 ln P(O) picks {bic}, "
        "with k free values and n observations. "
        "Adopting a row replaces the states, so any true states are dropped."
    )
    verdict = tr(template, aic=selection.by_aic.model.size, bic=selection.by_bic.model.size)
    advice = selection.advice(selection.by_bic)
    return f"{say(advice)}\n{verdict}" if advice else verdict


def _row(selection: ModelSelection, fit: Fit) -> dict[str, str]:
    """By heading, without the columns that do not apply."""
    winners = {
        tr("best by AIC"): selection.by_aic,
        tr("best by BIC"): selection.by_bic,
        tr("best when held out"): selection.by_held_out,
    }
    remarks = [*(words for words, best in winners.items() if best is fit), *map(say, fit.notices)]
    emission, forms = fit.model.emission, {"independent": tr("independent"), "full": tr("full")}
    cells = {
        tr("states"): str(fit.model.size),
        tr("covariance"): forms.get(emission.form or ""),
        tr("ln P(O)"): signed(f"{fit.log_likelihood:,.3f}"),
        "k": f"{fit.parameters:,}",
        "n": f"{fit.observations:,}",
        "AIC": signed(f"{fit.aic:,.2f}"),
        "BIC": signed(f"{fit.bic:,.2f}"),
        tr("ln P held out"): None if fit.held_out is None else signed(f"{fit.held_out:,.2f}"),
        tr("starts agreed"): f"{fit.agreed} / {fit.starts}",
        "": "    " + " · ".join(remarks),
    }
    return {heading: cell for heading, cell in cells.items() if cell is not None}
