"""The first values of whatever is being imported."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QScrollArea, QWidget

from ...engine.editing.import_plan import TABLES, ImportPlan
from ...engine.model import ModelParts, Table
from ...engine.model import Sequence as Observations
from ...engine.model.sequence import write_observations
from ..language import tr
from ..views.painter import text_width
from ..widgets.controls import STRETCH, column, holding, label
from ..widgets.tables import TextTable

_MOST_ROWS = 8
_MOST_COLUMNS = 40
_ROW_HEIGHT = 22
_WIDEST = 220


class PreviewTables(QScrollArea):
    """`tables` has those on show, by part."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.tables: dict[str, TextTable] = {}
        self._parts: list[QWidget] = []

    def show_plan(self, plan: ImportPlan) -> None:
        self.tables, self._parts = {}, []
        shown = plan.shown
        if shown and plan.reading.content != "observations":
            self._add_model(shown.model, (plan.use,) if plan.use in TABLES else TABLES)
        if shown and shown.sequences and plan.use not in TABLES:
            self._add_sequences(shown.sequences)
        self.setWidget(holding(column(*self._parts, STRETCH, spacing=4, margins=(10, 8, 10, 8))))

    def _add_model(self, model: ModelParts, parts: Sequence[str]) -> None:
        titles = {
            "initial": tr("Initial, at t = {time}", time=model.initial_time),
            "transition": tr("Transition, from each row's state"),
            "emission": tr("Emission, in each row's state"),
            "end": tr("Stop, in each row's state"),
        }
        for kind in (*parts, *["end"] * ("transition" in parts)):
            for name, table in list(model.tables_of(kind).items())[:_MOST_ROWS]:
                rows, columns = model.headings(name)
                title = " · ".join(filter(None, (titles[kind], model.owner_of(name))))
                if columns:
                    self._add_table(name, title, table, rows, (tr("stop"),) if kind == "end" else columns)

    def _add_table(
        self, part: str, title: str, table: Table, rows: Sequence[str], columns: Sequence[str]
    ) -> None:
        """A table that has been misread may not have the shape that its names call for."""

        def name(names: Sequence[str], index: int) -> str:
            return names[index] if index < len(names) else ""

        height, width = table.shape
        headings = ["", *(name(columns, at) for at in range(min(width, _MOST_COLUMNS)))]
        if height > _MOST_ROWS or width > _MOST_COLUMNS:
            title += f" ({height:,} × {width:,})"
        self._add(part, title, headings, height, lambda i, j: table.text(i, j - 1) if j else name(rows, i))

    def _add_sequences(self, sequences: Sequence[Observations]) -> None:
        first, ticks = sequences[0], sum(map(len, sequences))
        values = [write_observations([observation]) for observation in first.observations[:_MOST_ROWS]]
        columns = {
            tr("Tick"): [str(tick) for tick in range(1, _MOST_ROWS + 1)],
            tr("Label"): first.labels,
            tr("Action"): first.actions,
            tr("Observation"): values,
            tr("True state"): first.states,
        }
        filled = {heading: cells for heading, cells in columns.items() if cells}
        cells = list(filled.values())
        title = (
            tr("{count:,} ticks", count=ticks)
            if len(sequences) == 1
            else tr("{count:,} ticks in {sequences:,} sequences", count=ticks, sequences=len(sequences))
        )
        widths = [
            min(_WIDEST, 16 + int(max(text_width(text or "") for text in (heading, *texts[:_MOST_ROWS]))))
            for heading, texts in filled.items()
        ]
        self._add("sequences", title, list(filled), len(values), lambda i, j: cells[j][i] or "?", widths)

    def _add(
        self,
        part: str,
        title: str,
        headings: Sequence[str],
        rows: int,
        cell: Callable[[int, int], str],
        widths: Sequence[int] = (66,),
    ) -> None:
        self.tables[part] = table = TextTable(title)
        table.fill(headings, min(rows, _MOST_ROWS), cell, widths)
        table.setFixedHeight(_ROW_HEIGHT * (min(rows, _MOST_ROWS) + 1) + 16)
        kind = ModelParts.kind_of(part)
        self._parts += [
            label(title, kind if kind in TABLES else "transition" if kind == "end" else "title"),
            table,
        ]
