"""Viterbi at full size, with the runners-up, every path, and a path of the user's own."""

from collections.abc import Callable
from functools import partial
from itertools import count, takewhile

import numpy as np
from PySide6.QtWidgets import QAbstractItemView, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from ...engine.base import Ints, Message
from ...engine.explain.nodes import Node, NodeKind
from ...engine.explain.notation import viterbi_code
from ...engine.explain.view_options import ViewOptions
from ...engine.frames.explanation import explain_chosen_path, explain_selection
from ...engine.frames.path_lists import PathList, path_list
from ...engine.frames.what_if import Explain
from ...engine.stepping.timelines import Cursor, viterbi_timeline
from ..language import sentence, tr
from ..state import Workspace
from ..views.canvas import Job
from ..views.explanation import ExplanationCard, PseudocodeView
from ..views.painter import text_width
from ..views.trellis import TrellisCard
from ..widgets.controls import STRETCH, Card, Choice, button, column, label, row
from ..widgets.tables import Index, TextTable
from .base import Tab, above, beside

_MOST_NAMED = 40
_FEW_PATHS = 100  # So many are all listed, unasked.


class _PathDelegate(QStyledItemDelegate):
    """Where paths would be cut off, names are shortened to first letters that still tell them apart."""

    states: tuple[str, ...] = ()
    joint = " "

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if self.joint != " " or len(self.states) > _MOST_NAMED:
            return
        names = option.text.split()
        for letters in (None, 4, 3, 2, 1):
            short = {name[:letters] for name in self.states}
            if len(short) < len(self.states):
                return
            option.text = " ".join(name[:letters] for name in names)
            widest = max(option.fontMetrics.horizontalAdvance(f"{name} ") for name in short)
            if widest * len(names) <= option.rect.width() - 4:
                return


class PathListView(QWidget):
    """`how_many` gives the number of paths to list, or None for all of them."""

    def __init__(self, how_many: Callable[[], int | None], chosen: Callable[[Ints], object]) -> None:
        super().__init__()
        self.frame: PathList | None = None
        self._how_many = how_many
        self.table = TextTable(tr("Paths"), wide_column=1)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self._paths = _PathDelegate(self.table)
        self.table.setItemDelegateForColumn(1, self._paths)
        self.footer = label("", "muted", wraps=True)
        self.setLayout(column(self.table, self.footer, spacing=2))
        for signal in (self.table.clicked, self.table.activated):
            signal.connect(lambda index: self.frame and chosen(self.frame.paths[index.row()]))

    def job(self, options: ViewOptions) -> Job:
        return partial(path_list, options=options, count=self._how_many())

    def draw(self, frame: PathList) -> None:
        self.frame = frame
        joint = " " if all(name[0].isalpha() and " " not in name for name in frame.states) else " → "
        self._paths.states, self._paths.joint = frame.states, joint

        def cell(row: int, column: int) -> str:
            if column == 1:
                path = frame.paths[row]
                names = joint.join(frame.states[state] for state in path[-_MOST_NAMED:].tolist())
                return names if len(path) <= _MOST_NAMED else f"… {names}"
            probability = frame.style.write(frame.probabilities[row])
            return (str(row + 1), "", probability, f"{frame.posteriors[row]:.1%}")[column]

        width = max([82, *(16 + int(text_width(cell(row, 2))) for row in range(min(len(frame.paths), 20)))])
        measure = tr("density") if frame.is_density else tr("probability")
        self.table.fill(("#", tr("path"), measure, tr("share")), len(frame.paths), cell, (48, 80, width, 58))
        self.footer.setText(sentence(frame.footer))


class ViterbiTab(Tab):
    key = "viterbi"
    title = Message("Viterbi")
    timeline = staticmethod(viterbi_timeline)
    kinds = (NodeKind.VITERBI,)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._chosen: dict[int, int] = {}
        self.choose_button = button(tr("Score my own path"), partial(self._choose, {}), toggles=True)
        self.trellis = TrellisCard(workspace, self.time_window, NodeKind.VITERBI, self.choose_button)
        self.explanation = ExplanationCard(workspace, self._explainer)
        counts: dict[int | None, str] = {k: tr("best {count}", count=k) for k in (5, 20, _FEW_PATHS)}
        self.how_many = Choice(tr("How many paths"), counts | {None: tr("all")}, lambda _: self.refresh())
        self.paths = PathListView(self._listed, self._choose_listed)
        self.code = PseudocodeView(viterbi_code, self.explanation)
        pages = self.pages({tr("Algorithm"): self.code, tr("Paths"): self.paths})
        side = Card()
        heading = row(self.switcher, STRETCH, self.how_many)
        side.setLayout(column(heading, pages, spacing=3, margins=(10, 7, 10, 6)))
        self.show_whole(above((self.trellis, 56), (beside((side, 47), (self.explanation, 53)), 44)))
        workspace.session.changed.connect(self._drop_what_is_gone)
        workspace.session.opened.connect(self._stop_choosing)

    def entered_at(self, cursor: Cursor) -> Cursor:
        return Cursor(cursor.tick, cursor.back)

    def job(self, options: ViewOptions) -> Job:
        self.how_many.setVisible(self.paths.isVisible() and not self._has_few_paths)
        return super().job(options)

    @property
    def _has_few_paths(self) -> bool:
        session = self.workspace.session
        return (
            len(session.sequence) <= _FEW_PATHS
            and session.draft.model.size ** len(session.sequence) <= _FEW_PATHS
        )

    def _listed(self) -> int | None:
        return None if self._has_few_paths else self.how_many.value

    def _explainer(self) -> Explain:
        if not self.choose_button.isChecked():
            return partial(explain_selection, kinds=self.kinds)
        path = [self._chosen[tick] for tick in takewhile(self._chosen.__contains__, count(1))]
        return partial(explain_chosen_path, path=np.array(path, np.intp))

    def _choose(self, states: dict[int, int]) -> None:
        self._chosen = states
        self.trellis.view.chosen_path = states
        self.trellis.view.on_node = self._click_node if self.choose_button.isChecked() else None
        self.refresh()

    def _click_node(self, node: Node) -> None:
        self._choose({**self._chosen, node.tick: node.index})

    def _choose_listed(self, path: Ints) -> None:
        self.choose_button.setChecked(True)
        self._choose(dict(enumerate(path.tolist(), 1)))

    def _drop_what_is_gone(self) -> None:
        length, size = len(self.workspace.session.sequence), self.workspace.session.draft.model.size
        self._choose({tick: state for tick, state in self._chosen.items() if tick <= length and state < size})

    def _stop_choosing(self) -> None:
        self.choose_button.setChecked(False)
        self._choose({})
