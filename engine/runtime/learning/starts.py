"""Models to start from when there is only data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...base import Floats, Message, Refusal, limits
from ...base.arguments import as_observations, check_whole
from ...model import Categorical, Emission, Gaussian, Model, Table
from ...model.batch import as_list
from ...model.emissions import Poisson
from ...model.estimate import NEGLIGIBLE
from ...model.sequence import actions_in, observed
from .records import LearningSettings
from .stationary_start import tied
from .steps import Counts, TrainingData

# Every state starts with this fraction of all the data, so that none starts collapsed or rules anything out.
_SMOOTHING = 0.05
_MOST_SPLIT = 6
# The first of these families that can read the data is used, unless another is asked for.
_GUESSES: tuple[type[Emission], ...] = (Poisson, Gaussian, Categorical)


def model_for(
    sequences: Iterable[Any], size: int, family: type[Emission] | None = None, features: Sequence[str] = ()
) -> Model:
    """Make an unfitted model that can read `sequences`, to pass to `fit_restarts` or `fit_counts`.

    Args:
        sequences: a list of sequences, each as `forward` takes its observations.
        size: the number of states, which are named "1", "2" and so on.
        family: the emission's class. With None, it is Poisson for counts, Gaussian for other numbers, and
            otherwise categorical.
        features: the names of a Gaussian's features. By default they are a data frame's column names, so
            that later frames are read by name, in whatever order their columns come.

    Returns:
        A model whose initial and transition probabilities are uniform.

    >>> import hmmlab
    >>> model = hmmlab.model_for(["GATTACA"], 2)
    >>> model.states, model.emission.symbols
    (('1', '2'), ('A', 'C', 'G', 'T'))
    """
    _check_size(size)
    listed = as_list(sequences)
    features = features or _column_names(listed)
    observations = [value for sequence in listed for value in _listed(sequence, features)]
    *particular, general = [family] if family else _GUESSES
    for candidate in particular:
        try:
            emission = candidate.suited_to(observations, size, features)
            emission.encode(observations)
            return _even_model(emission)
        except Refusal:
            # Numbers with a slip among them are refused there, not taken for symbols.
            if candidate is particular[-1] and any(map(_is_measurement, observations)):
                raise
    return _even_model(general.suited_to(observations, size, features))


def resized(model: Model, size: int) -> Model:
    """An unfitted model of `size` states, with the family, the timing and the ability to stop of `model`."""
    _check_size(size)
    even = _even_model(model.emission.resized(size))
    # Actions share their stop probabilities, which learning therefore keeps.
    stop = 0.0 if model.end is None else float(model.end.sums.mean()) if model.actions else 0.5
    moves = Table(even.only_transition.values * (1 - stop))
    return replace(
        even,
        transition=dict.fromkeys(model.actions, moves) or moves,
        end=model.end and Table(np.full((size, 1), stop)),
        initial_time=model.initial_time,
    )


def random_start(
    model: Model, data: TrainingData, settings: LearningSettings, seed: int, attempt: int
) -> Model:
    """`model` with every unlocked value drawn afresh from the data. A sparse table keeps its layout.

    Attempts take turns to group the ticks by value and by time, since regimes can differ in spread alone.
    One in three has states that alternate, as vowels and consonants do. In the others, states last.
    """
    size, ticks = model.size, len(data.joined)
    limits.check_memory(3 * 8 * ticks * size)
    random = np.random.default_rng([seed, size, attempt])
    by_time = attempt % 3 == 2
    groups = (
        _stretches(ticks, size, random)
        if by_time
        else model.emission.groups(observed(data.joined), size, random)
    )
    beliefs = groups + _SMOOTHING * np.maximum(groups.mean(axis=0), 1 / ticks) * random.uniform(0.5, 1, size)
    transitions = _random_transitions(model, random, (0.95, 0.4 / size, 0.85)[attempt % 3])
    return _fitted(model, data, settings, beliefs, transitions)


def split_starts(
    model: Model, smaller: Model, data: TrainingData, settings: LearningSettings, seed: int
) -> Iterator[Model]:
    """Starts for `model` in which each state of a `smaller` fit is split in turn, by value and by time."""
    gamma, ticks = data.e_step(smaller).gamma, len(data.joined)
    random = np.random.default_rng([seed, model.size])
    for state in np.argsort(-gamma.sum(axis=0))[:_MOST_SPLIT].tolist():
        others = random.integers(smaller.size, size=model.size - smaller.size - 1)  # If sizes were skipped.
        order = [*range(smaller.size), state, *others]
        is_here = gamma[:, state] >= gamma[:, state].max() / 2
        by_value = np.zeros(ticks)
        by_value[is_here] = model.emission.groups(observed(data.joined)[is_here], 2, random)[:, 0]
        is_early = gamma[:, state].cumsum() < gamma[:, state].sum() / 2
        for part in (by_value, is_early):
            weights = random.uniform(0.5, 1, (ticks, model.size))
            weights[:, state], weights[:, smaller.size] = part + _SMOOTHING, 1 - part + _SMOOTHING
            beliefs = gamma[:, order] * weights / (weights @ np.equal.outer(order, order))
            beliefs += _SMOOTHING**2 * beliefs.mean(axis=0)
            moves = {
                name: Table(
                    (beliefs[:-1] * (actions_in(data.joined)[1:, None] == action)).T @ beliefs[1:]
                    + NEGLIGIBLE
                )
                for action, name in enumerate(model.transitions)
            }
            yield _fitted(model, data, settings, beliefs, moves)


def fresh_transition_starts(
    model: Model, data: TrainingData, settings: LearningSettings, seed: int
) -> Iterator[Model]:
    """Starts with a fit's states and new transitions, since Baum-Welch never revives one that is 0."""
    gamma, random = data.e_step(model).gamma, np.random.default_rng([seed, model.size])
    for staying in (0.99, 0.98, 0.97):
        yield _fitted(model, data, settings, gamma, _random_transitions(model, random, staying))


def with_copied_state(smaller: Model, states: tuple[str, ...]) -> Model:
    """A model of more states with the same likelihood: the first state's copies share what entered it."""
    order = [*range(smaller.size), *[0] * (len(states) - smaller.size)]
    copied, copies = smaller.reordered(order, states), np.bincount(order)[order]
    entering = {"initial": copied.initial, **copied.transitions}
    return copied.with_tables(
        {name: Table(each.dense() / copies) for name, each in entering.items()}
    ).checked()


def _fitted(
    model: Model,
    data: TrainingData,
    settings: LearningSettings,
    beliefs: Floats,
    transitions: dict[str, Table],
) -> Model:
    """The model that one M step makes of invented counts."""
    stops = next(iter(transitions.values())).sums * len(data.firsts) / len(data.joined)
    counts = Counts(0.0, beliefs, np.ones(model.size), transitions, stops)
    rules = replace(settings, pseudocount=0, initial="learnt").rules(model, keeps_zeros=False)
    start = data.m_step(data.settled(model, counts, rules), counts, rules)[0]
    return tied(start) if settings.initial == "stationary" else start


def _stretches(ticks: int, size: int, random: "np.random.Generator") -> Floats:
    """Each state takes one short stretch of time."""
    length = max(2, min(30, ticks // size))
    since = np.arange(ticks)[:, None] - random.integers(max(1, ticks - length + 1), size=size)
    return np.asarray((since >= 0) & (since < length), float)


def _random_transitions(model: Model, random: "np.random.Generator", staying: float) -> dict[str, Table]:
    return {name: _random_table(table, random, staying) for name, table in model.transitions.items()}


def _random_table(transition: Table, random: "np.random.Generator", staying: float) -> Table:
    if transition.is_sparse:
        rows, columns, _ = transition.entries
        return transition.with_only(rows, columns, random.uniform(0.5, 1, len(rows)))
    size = transition.shape[0]
    leaving = (random.exponential(size=(size, size)) + (1 if staying > 0.5 else 0.1)) * (1 - np.eye(size))
    return Table(
        staying * np.eye(size) + (1 - staying) * leaving / leaving.sum(axis=1, keepdims=True).clip(0.1)
    )


def _even_model(emission: Emission) -> Model:
    size = emission.table.shape[0]
    even = np.full((size, size), 1 / size)
    return Model.of(even[0], even, emission, states=range(1, size + 1))


def _check_size(size: int) -> None:
    check_whole(Message("the number of states"), size, 1)
    limits.DENSE_STATES.check(size)


def _column_names(sequences: list[Any]) -> tuple[str, ...]:
    """Those of the first data frame. The numbers that pandas gives to unnamed columns are not names."""
    names = next((tuple(each.columns) for each in sequences if hasattr(each, "columns")), ())
    return names if all(isinstance(name, str) for name in names) else ()


def _listed(sequence: Any, features: Sequence[str]) -> list[Any]:
    listed = as_observations(sequence, features)
    return listed if isinstance(listed, list) else list(listed.tolist())


def _is_measurement(value: object) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, float) and value % 1 > 0)
