"""Exact inference on a whole sequence, as the Python API and the command line give it.

The arithmetic is in `algorithms/forward.py`, `backward.py` and `viterbi.py`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ..algorithms import backward
from ..algorithms.semiring import LOG, PROBABILITY, Semiring
from ..base import Array, Floats, Ints, Message, Refusal, limits, progress
from ..base.arguments import check_level, check_whole
from ..base.summary import Summarised
from ..model import Emission, Model, Sequence
from ..model.inputs import Belief, Inputs
from ..model.sequence import actions_in, encoded, tick_labels, with_actions
from . import backend
from .trellis import Quantity, Trellis, trellis_for

_CELLS_AT_ONCE = 2**17
# Beside a total as large as this, what underflows in floats is of no account.
_LEAST_TRUSTED_TOTAL = 1e-200


class BeliefSource(Protocol):
    """What has been worked out for one sequence, alone or among many."""

    @property
    def likelihood(self) -> Any: ...

    @property
    def impossible_at(self) -> int | None: ...

    def table(self, belief: Belief) -> Array: ...


class Beliefs(Summarised):
    """What `forward` gives. Each table is worked out when it is first read.

    A table has a row for each tick before `impossible_at`, and a column for each state. It holds floats,
    or Fractions if exact arithmetic was asked for.

    Attributes:
        log_likelihood: ln P(O), which is −inf for an impossible sequence.
        impossible_at: the first impossible tick, counted from 1; None if the sequence is possible.
        labels: what the caller calls the ticks, as a pandas index or a Sequence's labels; or None.
    """

    def __init__(self, trellis: Trellis, source: BeliefSource | None = None, labels: Any = None) -> None:
        self._trellis, self.labels = trellis, labels
        if source:
            self._source = source
        # Otherwise this first use of `_source`, below, runs the forward algorithm.
        self._likelihood, self.impossible_at = self._source.likelihood, self._source.impossible_at
        self.log_likelihood = float(trellis.ring.logs(np.asarray(self._likelihood)))

    def __getstate__(self) -> dict[str, Any]:
        """For another process, which gets the tables made so far, and works out any other afresh."""
        return {name: value for name, value in vars(self).items() if name != "_source"}

    @property
    def ticks(self) -> int:
        return self._trellis.length

    @property
    def state_names(self) -> tuple[str, ...]:
        return self._trellis.model.states

    @property
    def likelihood(self) -> Any:
        """P(O). As a float a long sequence takes it to 0, or with densities to inf. See `log_likelihood`."""
        with np.errstate(over="ignore"):
            return np.asarray(self._trellis.ring.probabilities(self._likelihood)).item()

    @cached_property
    def predicted(self) -> Array:
        """P(xₜ | o₁…oₜ₋₁)."""
        return self._source.table("predicted")

    @cached_property
    def filtered(self) -> Array:
        """P(xₜ | o₁…oₜ)."""
        return self._source.table("filtered")

    @cached_property
    def log_alpha(self) -> Floats:
        """ln P(xₜ, o₁…oₜ)."""
        return self._logs(Quantity.ALPHA)

    @cached_property
    def _source(self) -> BeliefSource:
        return backend.ForwardBackward(self._trellis, smoothing=isinstance(self, SmoothedBeliefs))

    def _logs(self, quantity: Quantity) -> Floats:
        ticks = self._trellis.possible_until(self._trellis.length)
        limits.check_memory(4 * 8 * ticks * self._trellis.model.size)
        return self._trellis.ring.logs(self._trellis.columns(quantity, np.arange(1, ticks + 1)))


class SmoothedBeliefs(Beliefs):
    """What `smooth` gives: all that `forward` does, and two more tables, which are None if P(O) is 0."""

    @cached_property
    def smoothed(self) -> Array | None:
        """P(xₜ | o₁…o_T)."""
        return None if self.impossible_at else self._source.table("smoothed")

    @cached_property
    def log_beta(self) -> Floats | None:
        """ln P(oₜ₊₁…o_T | xₜ)."""
        return None if self.impossible_at else self._logs(Quantity.BETA)


@dataclass(frozen=True, eq=False, repr=False)
class BestPath(Summarised):
    """What `viterbi` gives. An impossible sequence has an empty path."""

    path: Ints  # (T,) the index of the state at each tick
    log_probability: float  # ln P(path, O)
    tied: bool = False  # whether another path is as good
    impossible_at: int | None = None  # the first impossible tick, counted from 1
    state_names: tuple[str, ...] = ()
    labels: Any = None  # what the caller calls the ticks


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Summarised):
    """What `predict` gives, with a row for each tick ahead."""

    states: Floats  # (steps, N) the probability of each state
    observations: Floats  # each symbol's probability, or each feature's mean, sensor after sensor
    emission: Emission
    state_names: tuple[str, ...] = ()
    labels: Any = None  # what the caller calls the ticks so far

    def quantile(self, probability: float) -> Floats:
        """(steps, features) the value that each feature will be at or below, with this probability."""
        check_level(probability)
        if not (numeric := [each for each in self.emission.sensors.values() if each.features]):
            raise Refusal(Message("symbols have no order, so their forecast has no interval"))
        limits.check_memory(32 * self.states.size * sum(len(each.features) for each in numeric))
        return np.hstack([each.quantiles(self.states, [probability])[0] for each in numeric])

    def interval(self, level: float = 0.9) -> tuple[Floats, Floats]:
        """The ends between which each feature will fall with probability `level`; for counts, at least."""
        check_level(level)
        return self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)


def forward(model: Model, observations: Any, *, exact: bool = False) -> Beliefs:
    """Filter: the belief at each tick from the observations so far, and the likelihood of them all.

    Args:
        model: the model, with N states.
        observations: a Sequence, or a list, array or data frame with an entry for each of T ticks. An entry
            is a symbol's name, a number, or a number for each feature. None is a missing observation.
        exact: whether to work in fractions, which needs a model of symbols.

    Returns:
        Beliefs, with `log_likelihood` and the (T, N) tables `predicted`, `filtered` and `log_alpha`.

    >>> import hmmlab
    >>> model = hmmlab.Model.categorical([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.8, 0.2]])
    >>> hmmlab.forward(model, [0, 1], exact=True).filtered[-1]
    array([Fraction(51, 65), Fraction(14, 65)], dtype=object)
    """
    return Beliefs(trellis_for(model, observations, exact), labels=tick_labels(observations))


def smooth(model: Model, observations: Any, *, exact: bool = False) -> SmoothedBeliefs:
    """Run forward and backward: the belief at each tick from all of the observations.

    Args:
        model, observations, exact: as for `forward`.

    Returns:
        All that `forward` gives, and the (T, N) tables `smoothed` (γ) and `log_beta`.

    >>> import hmmlab
    >>> model = hmmlab.Model.categorical([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.8, 0.2]])
    >>> hmmlab.smooth(model, [0, 1]).smoothed[0].round(3)
    array([0.212, 0.788])
    """
    return SmoothedBeliefs(trellis_for(model, observations, exact), labels=tick_labels(observations))


def viterbi(model: Model, observations: Any) -> BestPath:
    """Find the likeliest path of states. Among tied paths, the first state wins each choice.

    Args:
        model, observations: as for `forward`.

    Returns:
        A BestPath, whose `path` holds the index of the state at each of the T ticks.

    >>> import hmmlab
    >>> model = hmmlab.Model.categorical([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.8, 0.2]])
    >>> hmmlab.viterbi(model, [0, 1]).path
    array([1, 0])
    """
    return best_path(Inputs.of(model, observations), tick_labels(observations))


def predict(
    model: Model, observations: Any, steps: int = 1, *, actions: Iterable[str] | None = None
) -> Prediction:
    """Predict the states and observations of the ticks to come, given that the sequence goes on.

    Args:
        model, observations: as for `forward`.
        steps: how many ticks ahead.
        actions: for a model that has actions, the one that leads into each tick ahead. They set `steps`.

    Returns:
        A Prediction, whose `states` and `observations` have a row for each step. For numbers, its
        `quantile` and `interval` give the whole distribution.

    >>> import hmmlab
    >>> model = hmmlab.Model.categorical([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.8, 0.2]])
    >>> hmmlab.predict(model, [0, 1], steps=1).states.round(3)
    array([[0.635, 0.365]])
    """
    if model.actions or actions is not None:
        if actions is None:
            raise Refusal(Message("the model has actions, so give those that lead into the ticks ahead"))
        future = tuple(actions)
        steps = len(future)
    check_whole("steps", steps, 0)
    limits.TICKS.check(steps)
    limits.check_memory(16 * steps * (model.size + model.emission.means.shape[1]))
    trellis = _possible(model, observations)
    now = trellis.length
    if actions is not None:
        ahead = Sequence((None,) * steps, actions=future)
        later = encoded(replace(model, initial_time=0) if now else model, ahead)
        trellis = Trellis(model, np.concatenate([trellis.encoded, later]))
    states = np.exp(states_ahead(trellis, now, steps))
    return Prediction(
        states, states @ model.emission.means, model.emission, model.states, tick_labels(observations)
    )


def fixed_lag(model: Model, observations: Any, lag: int) -> Floats:
    """Smooth with a fixed lag: the belief at each tick from the observations up to `lag` ticks after it.

    Args:
        model, observations: as for `forward`.
        lag: how many later observations count. Near the end there are fewer, and 0 gives the filter.

    Returns:
        The (T, N) table of P(xₜ | o₁…oₜ₊lag).

    >>> import hmmlab
    >>> model = hmmlab.Model.categorical([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.1, 0.9], [0.8, 0.2]])
    >>> hmmlab.fixed_lag(model, [0, 1, 1], lag=1)[0].round(3)
    array([0.212, 0.788])
    """
    check_whole("lag", lag, 0)
    trellis = _possible(model, observations)
    limits.check_memory(8 * trellis.length * model.size)
    return lagged(trellis, np.arange(1, trellis.length + 1), lag)


def best_path(inputs: Inputs, labels: Any = None) -> BestPath:
    if not inputs.length:
        return BestPath(np.empty(0, np.intp), 0.0, labels=labels)
    path, log_probability, tied, possible = backend.best_path(inputs)
    impossible_at = None if len(path) else possible + 1
    return BestPath(path, float(log_probability), tied, impossible_at, inputs.model.states, labels)


def states_ahead(trellis: Trellis, tick: int, steps: int) -> Array:
    """P(xₜ₊ₖ | o₁…oₜ) for k from 1, which is the forward pass going on with nothing observed.

    There are fewer rows if every path must stop, or no more actions are known.
    """
    model, ring = trellis.model, trellis.ring
    steps = min(steps, trellis.length - tick) if model.actions else steps
    model.check_rounding(tick + steps)
    unseen = model.emission.encode([None]).repeat(steps, axis=0)
    if model.actions:
        unseen = with_actions(unseen, actions_in(trellis.encoded[tick : tick + steps]))
    ahead = Trellis(model, unseen, ring)
    [ahead.first] = trellis.forward.scaled(np.array([tick]))
    return ahead.columns(Quantity.PREDICTED, np.arange(ahead.possible_until(steps)) + 1)


def lagged(trellis: Trellis, ticks: Ints, lag: int) -> Floats:
    """The fixed-lag belief at each of `ticks`: a short backward pass for each, many of them side by side."""
    size, reach = trellis.model.size, min(lag, trellis.length - 1)
    beliefs = np.empty((len(ticks), size))

    def fill(rows: Ints, ring: Semiring) -> Ints:
        """Gives the rows that the semiring could not be trusted with."""
        held = np.exp if ring is PROBABILITY else np.asarray
        beta = np.full((len(rows), size), ring.one)
        for offset in range(reach, 0, -1):
            progress.report(int(rows[0]), len(ticks))
            later = ticks[rows] + offset
            for table, places in trellis.by_table(np.where(later <= trellis.length, later, 0)):
                likelihoods = held(trellis.relative_likelihoods(later[places])[0])
                beta[places] = backward.backward_step(
                    beta[places], table.as_transition(ring), likelihoods, ring
                )
        both, totals = ring.normalise(ring.times(held(trellis.columns(Quantity.FILTERED, ticks[rows])), beta))
        beliefs[rows] = ring.probabilities(both)
        return rows[ring.probabilities(totals) < _LEAST_TRUSTED_TOTAL]

    def in_parts(rows: Ints, cells: int) -> list[Ints]:
        return (
            np.array_split(rows, min(len(rows), 1 + len(rows) * cells // _CELLS_AT_ONCE)) if len(rows) else []
        )

    # Floats are far quicker. Nothing in them is rescaled, so a total that is large enough has lost nothing.
    for part in in_parts(np.arange(len(ticks)), size):
        progress.report(int(part[0]), len(ticks))
        for doubtful in in_parts(fill(part, PROBABILITY), trellis.model.edges + size):
            fill(doubtful, LOG)
    return beliefs


def _possible(model: Model, observations: Any) -> Trellis:
    trellis = Trellis.of(model, observations)
    if (last := trellis.possible_until(trellis.length)) < trellis.length:
        raise Refusal(Message("observation {tick} is impossible after those before it", tick=last + 1))
    return trellis
