"""The interactive page from the window: the questions, and the task that writes it."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from ....engine.files import save_bytes
from ...files.prompts import ask_where_to_export, mention_export, valid_document
from ...language import Locale, say, tr
from ...state import Workspace, take_bookmark
from ...tab_area import TabArea
from ...widgets.controls import Choice
from ...widgets.dialogs import FormDialog, TickRange
from .options import PageOptions, chosen_views, most_page_ticks
from .process import page_from_another_process

_ALGORITHMS = ("forward", "smoothing", "viterbi")


def ask_for_page(window: QWidget, workspace: Workspace, tab_area: TabArea) -> None:
    if not (document := valid_document(window, workspace.session)):
        return
    playhead, tab = workspace.playhead, tab_area.tab
    playhead.pause()
    shown = replace(document, view=take_bookmark(workspace))
    contents: dict[tuple[str, ...], str] = {(): tr("The lesson")} if document.scenes else {}
    if tab.follows_cursor and tab.key != "check":
        contents[tab.key,] = tr("This tab: {name}", name=say(tab.title))
    if set(_ALGORITHMS) <= set(tab_area.keys):
        contents[_ALGORITHMS] = tr("Forward, smoothing and Viterbi")
    most, form = most_page_ticks(document.model.size), None
    ticks = TickRange(playhead.timeline.length, most, playhead.cursor.tick)
    of_run = TickRange(len(workspace.session.sequence), most, playhead.cursor.tick)

    def offer_ticks(tabs: tuple[str, ...]) -> None:
        """The tab on show may count iterations, or run on beyond the observations."""
        assert form
        form.rows.setRowVisible(ticks, tabs == (tab.key,))
        form.rows.setRowVisible(of_run, bool(tabs) and tabs != (tab.key,))

    what = Choice[tuple[str, ...]](tr("Contents"), contents or {("forward",): tr("Forward")}, offer_ticks)

    def confirmed() -> None:
        views = chosen_views(shown, what.value) if what.value else ()
        chosen = (ticks if what.value == (tab.key,) else of_run).value if views else None
        options = PageOptions(views, chosen, Locale.language)
        if path := ask_where_to_export(window, workspace.session, tr("replay"), {".html": tr("Web page")}):
            workspace.tasks.start(
                tr("Recording"),
                lambda: save_bytes(page_from_another_process(document, options).encode(), path),
                lambda _: mention_export(window, path),
            )

    about = tr(
        "One file that steps in any browser, with nothing to install. It holds the model and its notes."
    )
    fields = {tr("Contents"): what, say(playhead.timeline.unit): ticks, tr("Ticks"): of_run}
    form = FormDialog(window, tr("Interactive Page"), of_run.with_advice(about), fields, confirmed)
    offer_ticks(what.value)
