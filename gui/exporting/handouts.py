"""Worked solutions and exercise sheets from the window: the questions, the work, and the figures."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from ...engine.checking.exercise import FOR_PRACTICE, Exercise, Subject
from ...engine.checking.fresh import MOST_TICKS, usual_length
from ...engine.explain.view_options import ViewOptions
from ...engine.exporting.handout import Handout
from ...engine.exporting.particle_solution import LISTED_PARTICLES
from ...engine.exporting.problem import exercise_sheet, most_ticks
from ...engine.exporting.saving import figures_for, save_handout
from ...engine.exporting.sheets import MOST_SHEETS, USUAL_SHEETS
from ...engine.exporting.solution import DIGITS, LEARN, PARTICLES, PARTS, USUAL_PARTS, worked_solution
from ...engine.model import Document
from ...engine.model.emissions import Unobserved
from ...engine.stepping.run import Run
from ..files.prompts import ask_where_to_export, mention_export, valid_document
from ..language import say, tr
from ..state import Workspace
from ..widgets.controls import LARGEST_SEED, Choice, Count, label
from ..widgets.dialogs import FormDialog, TickRange
from .pictures import draw_figures
from .sheets import export_set


class Handouts:
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window = window
        self._workspace = workspace

    def ask_for_solution(self) -> None:
        if not (document := valid_document(self._window, self._workspace.session)):
            return
        view_state, ticks = self._workspace.view_state, self._tick_range(document)
        contents: dict[tuple[str, ...], str] = {
            USUAL_PARTS: tr("Forward and Viterbi"),
            PARTS: tr("Forward, smoothing and Viterbi"),
            ("forward",): tr("Forward"),
            ("smoothing",): tr("Smoothing"),
            ("viterbi",): tr("Viterbi"),
            (LEARN,): tr("One iteration of Baum-Welch"),
        }
        if document.particles.count <= LISTED_PARTICLES.most:
            contents[PARTICLES,] = tr("Particles")
        parts, digits = Choice(tr("Algorithms"), contents), Count(tr("Digits"), 2, 12, DIGITS)
        if view_state.tab in (PARTICLES, LEARN, "smoothing") and (view_state.tab,) in contents:
            parts.set_value((view_state.tab,))

        def confirmed() -> None:
            options = self._options(digits.value())
            build = partial(worked_solution, options=options, ticks=ticks.value, parts=parts.value)
            self._save(document, tr("solution"), build)

        about = tr("The model and each step's arithmetic, in the notation and numbers of the View menu.")
        fields = {tr("Algorithms"): parts, tr("Ticks"): ticks, tr("Digits"): digits}
        form = FormDialog(self._window, tr("Worked Solution"), ticks.with_advice(about), fields, confirmed)
        form.rows.setRowVisible(parts, not isinstance(document.model.emission, Unobserved))

    def ask_for_exercise(self) -> None:
        """One sheet with the model's own numbers, or a set in which each student has other numbers."""
        workspace, session = self._workspace, self._workspace.session
        if not (document := valid_document(self._window, session)):
            return
        subject = Choice(tr("Subject"), {each: say(each.title) for each in Subject})
        subject.set_value(workspace.subject)
        ticks, advice = self._tick_range(document), label("", "muted", wraps=True)
        sheets = Count(tr("Sheets"), 1, MOST_SHEETS.most, USUAL_SHEETS)
        length = Count(tr("Ticks in each"), 1, MOST_TICKS.most, usual_length(len(session.sequence)))
        seed = Count(tr("Seed"), 0, LARGEST_SEED)

        def offer_fields(is_set: bool) -> None:
            form.rows.setRowVisible(ticks, not is_set)
            for field in (sheets, length, seed):
                form.rows.setRowVisible(field, is_set)
            of_set = tr(
                "A different exercise for each student, as a PDF and a file that opens on Check, with a key."
            )
            of_one = ticks.with_advice(tr("It has this model's own numbers."))
            advice.setText(f"{of_set}\n\n{say(FOR_PRACTICE)}" if is_set else of_one)
            form.adjustSize()

        for_class = Choice(tr("Make"), {False: tr("One sheet"), True: tr("Sheets for a class")}, offer_fields)

        def confirmed() -> None:
            if for_class.value:
                run = Run(document, session.sequence_index)
                like = Exercise(run, subject.value, workspace.view_state.notation)
                export_set(self._window, workspace, like, sheets.value(), seed.value(), length.value())
            else:
                options = self._options(DIGITS)
                build = partial(exercise_sheet, options=options, subject=subject.value, ticks=ticks.value)
                self._save(document, tr("exercise"), build)

        about = tr("The model, the observations, and a blank table to fill in.")
        fields: dict[str, QWidget] = {
            each.accessibleName(): each for each in (for_class, subject, sheets, length, seed)
        }
        fields |= {tr("Ticks"): ticks, "": advice}
        form: FormDialog = FormDialog(self._window, tr("Exercise Sheets"), about, fields, confirmed)
        offer_fields(for_class.value)

    def _write(self, document: Document, build: Callable[[Run], Handout], path: Path) -> None:
        """Build and save a handout in tasks. Widgets paint its figures, on the GUI thread."""
        tasks, index = self._workspace.tasks, self._workspace.session.sequence_index

        def built(handout: Handout) -> None:
            drawings = draw_figures(document, figures_for(handout, path))
            save = partial(save_handout, handout, path, say, drawings)
            tasks.start(tr("Exporting"), save, lambda _: mention_export(self._window, path))

        tasks.start(tr("Exporting"), lambda: build(Run(document, index)), built)

    def _options(self, digits: int) -> ViewOptions:
        view_state = self._workspace.view_state
        return ViewOptions(style=replace(view_state.style, digits=digits), notation=view_state.notation)

    def _tick_range(self, document: Document) -> TickRange:
        length, cursor = len(self._workspace.session.sequence), self._workspace.playhead.cursor
        return TickRange(length, most_ticks(document.model.size), cursor.tick)

    def _save(self, document: Document, kind: str, build: Callable[[Run], Handout]) -> None:
        formats = {".html": tr("Web page with figures"), ".tex": "LaTeX", ".md": "Markdown"}
        if path := ask_where_to_export(self._window, self._workspace.session, kind, formats):
            self._write(document, build, path)
