"""A run of learning with every iteration kept, so that it can be stepped through in any order."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base import Floats, Message, Refusal
from ..base.typed_number import read_number
from ..model import Document, Model
from ..model.emissions import Unobserved
from ..runtime.diagnostics import Finding, verdict
from ..runtime.learning.bootstrap import ConfidenceIntervals, bootstrap
from ..runtime.learning.counting import count
from ..runtime.learning.fitting import each_iteration
from ..runtime.learning.matching import match_states
from ..runtime.learning.records import MOST_ITERATIONS, Fit, Initial, Iteration, LearningSettings, Lock
from ..runtime.learning.restarts import RESTARTS, best_fits
from ..runtime.learning.stationary_start import is_tied
from ..runtime.learning.steps import TrainingData
from .timelines import E_STEP, Cursor

_SECONDS_BETWEEN_YIELDS = 0.15
# States are matched again at each iteration shown, which takes too long for more.
_MOST_MATCHED = 100
_MOST_KEPT_CELLS = 30_000_000
_SAME_MAXIMUM = 0.01
_NEARLY_LEARNT, _ITERATIONS_TO_TELL = 0.1, 10  # A fit gains less than this in ln P(O) from so many more.


class Method(Enum):
    FROM_MODEL = auto()
    FROM_DATA = auto()
    COUNTING = auto()


@dataclass(frozen=True)
class TrainingOptions:
    """All that the user chooses about learning."""

    method: Method = Method.FROM_MODEL
    pseudocount: float = 0.0
    locks: frozenset[Lock] = frozenset()
    restarts: int = RESTARTS
    seed: int = 0
    replaces_formulas: bool = False  # Otherwise a cell that holds one is kept as it is.
    initial: Initial | None = None  # With None, stationary for one sequence from the data alone.
    shared_variance: bool = False

    def settings(self, model: Model) -> LearningSettings:
        shared = self.shared_variance and model.emission.is_density
        return LearningSettings(self.locks, self.pseudocount, initial=self.initial, shared_variance=shared)

    def start(self, model: Model) -> Model:
        return model.without_formulas() if self.replaces_formulas else model

    def with_pseudocount(self, text: str) -> "TrainingOptions":
        number = read_number(text.strip() or "0")
        if number is None or not 0 <= number <= 1e100:
            raise Refusal(Message('the pseudocount must be a number from 0 up, not "{text}"', text=text))
        return replace(self, pseudocount=float(number))

    def toggled(self, lock: Lock) -> "TrainingOptions":
        return replace(self, locks=self.locks ^ {lock})

    def holds(self, part: str, row: int, column: int) -> bool:
        return part in self.locks or (part, row, column) in self.locks


class TrueModel(NamedTuple):
    """The model that generated the data."""

    model: Model
    log_likelihood: float


class LearntCell(NamedTuple):
    """The value being explained, or only its count. `term` is the one tick of its sum to spell out."""

    part: str
    row: int
    column: int
    is_count: bool = False
    term: int | None = None

    @property
    def cell(self) -> tuple[str, int, int]:
        return self.part, self.row, self.column


@dataclass(frozen=True, eq=False)
class TrainingHistory:
    training: TrainingOptions
    data: TrainingData
    iterations: tuple[Iteration, ...]
    truth: TrueModel | None
    is_complete: bool

    @property
    def length(self) -> int:
        return len(self.iterations) - 1

    @cached_property
    def log_likelihoods(self) -> Floats:
        return np.array([iteration.log_likelihood for iteration in self.iterations])

    @cached_property
    def _verdict(self) -> tuple[Finding, ...]:
        return verdict(self.iterations[-1].model, self.data.encoded)

    def verdict_at(self, cursor: Cursor) -> tuple[Finding, ...]:
        """What is wrong with the result, once the cursor has reached it."""
        return self._verdict if self.is_complete and self.finished(cursor) is self.iterations[-1] else ()

    def current(self, cursor: Cursor) -> Iteration:
        return self.iterations[min(cursor.tick, self.length)]

    def finished(self, cursor: Cursor) -> Iteration:
        """The last iteration whose M step is done."""
        return self.iterations[max(0, self.current(cursor).number - (cursor.phase == E_STEP))]

    def to_apply(self, cursor: Cursor) -> Iteration:
        """What Apply takes: the iteration on show or, before there is one, the last."""
        shown = self.finished(cursor)
        return shown if shown.number else self.iterations[-1]


def learn(
    document: Document, training: TrainingOptions, generator: Model | None = None
) -> Iterator[TrainingHistory]:
    """Yields the history so far at intervals, and then the whole of it. `generator` made the sequences."""
    if isinstance(document.model.emission, Unobserved) and training.method is not Method.COUNTING:
        raise Refusal(Message("this model emits nothing, so it can only be learnt by counting true states"))
    model = training.start(document.model)
    data = TrainingData(model, document.sequences)
    truth = _truth(model, generator, data)
    done: list[Iteration] = []
    last_yield = time.monotonic()
    for iteration in _iterations(model, data, training):
        done.append(iteration)
        if time.monotonic() - last_yield > _SECONDS_BETWEEN_YIELDS:
            yield TrainingHistory(training, data, tuple(done), truth, is_complete=False)
            last_yield = time.monotonic()
    yield TrainingHistory(training, data, tuple(done), truth, is_complete=True)


def intervals(document: Document, training: TrainingOptions, replicates: int) -> ConfidenceIntervals:
    """Bootstrap intervals around the document's model, which these options must learn from its data."""
    model = training.start(document.model)
    data, settings = TrainingData(model, document.sequences), training.settings(model)
    # Left to the default, π is stationary if it was fitted so.
    settings = replace(settings, iterations=0, from_data=is_tied(model)).resolved(
        model, data, keeps_zeros=False
    )
    fit = Fit.of(each_iteration(model, data, settings), data, settings)
    is_counted = training.method is Method.COUNTING
    further = replace(settings, iterations=_ITERATIONS_TO_TELL)
    *_, best = count(model, data, settings) if is_counted else each_iteration(model, data, further)
    # The intervals' width comes from this data's length, so they would be false of a fit to any other.
    if not best.log_likelihood - fit.log_likelihood < _NEARLY_LEARNT:
        template = "these tables were not learnt from these observations, so first apply a result under Fit"
        raise Refusal(Message(template))
    return bootstrap(replace(fit, from_labels=is_counted), replicates, seed=training.seed)


def _iterations(model: Model, data: TrainingData, training: TrainingOptions) -> Iterator[Iteration]:
    cells = sum(table.values.size for table in model.tables.values())
    most = min(MOST_ITERATIONS, max(1, _MOST_KEPT_CELLS // cells))
    settings = replace(training.settings(model), most_iterations=most)
    if training.method is Method.COUNTING:
        yield from count(model, data, settings)
    elif training.method is Method.FROM_MODEL:
        yield from each_iteration(model, data, settings)
    else:
        [best] = best_fits([model], data, training.settings(model), training.restarts, training.seed)
        settings = replace(best.settings, most_iterations=most)
        for last in each_iteration(best.start, data, settings):
            yield last
        # The restarts use SQUAREM, so plain iterations from the winning start can end somewhere lower.
        if last.log_likelihood < best.log_likelihood - _SAME_MAXIMUM or last.collapsed > best.collapsed:
            notice = Message("This iteration goes on from the best fit that the restarts found.")
            for further in each_iteration(best.model, data, settings):
                if further.number:
                    notices = (notice,) * (further.number == 1) + further.notices
                    yield replace(further, number=last.number + further.number, notices=notices)


def _truth(model: Model, generator: Model | None, data: TrainingData) -> TrueModel | None:
    if generator is None or model.size > _MOST_MATCHED:
        return None
    try:
        match_states(model, generator)
        return TrueModel(generator, data.e_step(generator).log_likelihood)
    except Refusal:  # It emits something else, or could not have made these sequences.
        return None
