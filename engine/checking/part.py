"""What every exercise is made of: tables of asked cells, and the steps that lead from cell to cell.

Marking, the window and the printed sheets know only this. A subject is a list of parts.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from ..base import Floats, Message
from ..explain.explanation import Explanation
from ..explain.view_options import ViewOptions
from ..model.answers import PATH_COLUMN, TOTAL_COLUMN, AnswerCell

# The best path's state at a tick is (tick, PATH), and the main table's total is TOTAL.
PATH = PATH_COLUMN
TOTAL: AnswerCell = (0, TOTAL_COLUMN)

# A plain string is the user's own text, or a number.
Text: TypeAlias = Message | str
# Works out a step's cells from those that it needs. Numbers are held as logs, and states as indices.
Work: TypeAlias = Callable[[Floats], Floats]
Slipped: TypeAlias = tuple[Message, Work]


@dataclass(frozen=True, eq=False)
class Step:
    """Some cells that are worked out together, from earlier ones.

    Args:
        cells: the cells that the step works out.
        needs: the cells whose values `work` takes. These may be a student's own numbers.
        answer: the engine's values for `cells`.
        work: the step as it should go.
        slips: the step as it often goes wrong.
        other_ways: these give the same answer from exact numbers, but not from rounded or wrong ones.
        other_answer: an answer that is right too, if every cell that is filled in fits it.
        on_paper: like `work`, with each result on the way rounded to so many decimals.
        normalises: whether its values sum to 1.
        may_exceed_1: whether a value's log can be positive.
    """

    cells: Sequence[AnswerCell]
    needs: Sequence[AnswerCell]
    answer: Floats
    work: Work
    slips: Callable[[], Iterable[Slipped]]
    other_ways: Sequence[Work] = ()
    other_answer: Floats | None = None
    on_paper: Callable[[Floats, int], Floats] | None = None
    normalises: bool = False
    may_exceed_1: bool = False

    @property
    def gives_states(self) -> bool:
        return self.cells[0][1] == PATH


class AnswerRow(NamedTuple):
    """A row, headed by `name` in the window and by `labels` on paper. Entries that are text are not asked."""

    name: Text
    labels: Sequence[Text]
    entries: Sequence[AnswerCell | str]


class AnswerTable(NamedTuple):
    """A table to fill in. `title` is a word and `task` a sentence. A `total` is a cell under the rows."""

    title: Text
    task: Message
    label_headings: Sequence[Text]
    headings: Sequence[Text]
    rows: Sequence[AnswerRow]
    total: tuple[Message, AnswerCell] | None = None

    def cells(self) -> list[AnswerCell]:
        """The asked cells, in the order in which they are read."""
        asked = [entry for row in self.rows for entry in row.entries if not isinstance(entry, str)]
        return [*asked, self.total[1]] if self.total else asked


class Part(ABC):
    """One table of an exercise."""

    @cached_property
    def size(self) -> int:
        """The number of its cells. A table that may be huge overrides this, to count without listing them."""
        return len(self.table().cells())

    @abstractmethod
    def table(self) -> AnswerTable: ...

    @abstractmethod
    def steps(self) -> Iterator[Step]:
        """The steps, in the order in which they are worked."""

    @abstractmethod
    def name(self, cell: AnswerCell) -> Message: ...

    @abstractmethod
    def arithmetic(self, cell: AnswerCell, options: ViewOptions) -> Explanation: ...


def tick_of(cell: AnswerCell) -> int:
    return cell[0] if isinstance(cell[0], int) else cell[0].tick


def source_of(cell: AnswerCell) -> int:
    assert not isinstance(cell[0], int) and cell[0].source is not None
    return cell[0].source


def item_of(cell: AnswerCell) -> int:
    assert not isinstance(cell[0], int) and cell[0].item is not None
    return cell[0].item
