"""How sure are the learnt values? The parametric bootstrap learns them again from data that they generate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...base import Floats, Limit, Message, limits
from ...base.arguments import check_level, check_whole
from ...base.progress import as_step
from ...base.summary import Summarised
from ...model import Model
from ...model.sequence import observed
from ..chain import sample
from .counting import count
from .matching import match_states
from .records import Fit
from .squarem import accelerated
from .steps import TrainingData

REPLICATES = 200
_MOST_REPLICATES = Limit(100_000, Message("replicates"))
FEWEST_REPLICATES = 20
# Beside the scatter of the replicates, closer convergence would not show.
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False, repr=False)
class ConfidenceIntervals(Summarised):
    """What `bootstrap` gives. `lows` and `highs` are by the names in `Model.tables`, and shaped as those are.

    Attributes:
        level: the share of the replicates that each interval holds.
        replicates: how many data sets were drawn and learnt from.
        lows: the lower end for each value.
        highs: the upper end for each value.
        model: the learnt model, whose values they are about.
    """

    level: float
    replicates: int
    lows: Mapping[str, Floats]
    highs: Mapping[str, Floats]
    model: Model


def bootstrap(
    fit: Fit, replicates: int = REPLICATES, *, level: float = 0.95, seed: int = 0
) -> ConfidenceIntervals:
    """Find an interval for each learnt value, by parametric bootstrap.

    Each replicate draws data from the learnt model, with the lengths and the gaps of the real data. It learns
    from that in the same way, starting at the learnt model, and matches the states to that model's.

    Args:
        fit: what `baum_welch`, `fit_counts`, `fit_restarts` or `select` gave.
        replicates: how many data sets to draw.
        level: the share of the replicates that each interval holds, with as many above it as below.
        seed: one seed always gives one answer.

    Returns:
        `ConfidenceIntervals`.

    >>> import hmmlab
    >>> truth = hmmlab.Model.poisson([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], rates=[2, 10])
    >>> intervals = hmmlab.bootstrap(hmmlab.baum_welch(truth, [hmmlab.sample(truth, 100)]), 20)
    >>> bool(intervals.lows["emission"][1, 0] < 10 < intervals.highs["emission"][1, 0])
    True
    """
    check_whole(Message("the number of replicates"), replicates, FEWEST_REPLICATES)
    check_whole(Message("the seed"), seed, 0)
    _MOST_REPLICATES.check(replicates)
    check_level(level)
    shapes = {name: table.shape for name, table in fit.model.tables.items()}
    limits.check_memory(16 * replicates * sum(rows * columns for rows, columns in shapes.values()))
    values = {name: np.empty((replicates, *shape)) for name, shape in shapes.items()}
    random = np.random.default_rng(seed)
    for done in range(replicates):
        with as_step(done, replicates):
            for name, table in _learnt_again(fit, _data_like(fit, random)).tables.items():
                values[name][done] = table.dense()
    lows, highs = (
        {name: np.quantile(each, share, axis=0, method="weibull") for name, each in values.items()}
        for share in ((1 - level) / 2, (1 + level) / 2)
    )
    return ConfidenceIntervals(level, replicates, lows, highs, fit.model)


def _data_like(fit: Fit, random: "np.random.Generator") -> TrainingData:
    emission, sequences = fit.model.emission, []
    for index in fit.data.encoded.filled.tolist():
        real, actions = observed(fit.data.encoded[index]), getattr(fit.data.sequences[index], "actions", None)
        seed = int(random.integers(2**62))
        drawn = sample(fit.model, len(real), seed, actions=actions and actions[: len(real)])
        parts = zip(emission.sensors.values(), emission.split(real), strict=True)
        gaps = np.column_stack([np.isnan(own) if each.features else ~each.seen(own) for each, own in parts])
        if gaps.any():
            values = np.where(gaps.reshape(real.shape), real, drawn.encoded(emission))
            drawn = replace(drawn, observations=emission.decode(values))
        sequences.append(drawn)
    return TrainingData(fit.model, sequences)


def _learnt_again(fit: Fit, data: TrainingData) -> Model:
    # Drawn data is not rounded, and the start is the model that drew it.
    settings = replace(fit.settings, iterations=None, tolerance=_TOLERANCE, from_data=False)
    if fit.from_labels:
        return count(fit.model, data, settings)[1].model
    *_, last = accelerated(fit.model, data, settings)
    return last.model if settings.fixes_any(fit.model) else match_states(last.model, fit.model).model
