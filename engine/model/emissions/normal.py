"""Normal distributions whose features may be missing: their densities, and their fit to weighted data."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...base import Bools, Floats, Ints
from ...base.arrays import weighted_sums
from ..estimate import NEGLIGIBLE, Rules
from .numeric import LARGEST, middle_and_scale

_LOG_ROOT_TAU = math.log(math.tau) / 2
# No standard deviation is learnt below this fraction of the data's scale.
FLOOR = 1e-4
# A variance that is a smaller fraction of the mean square has lost too many digits in the subtraction.
_CANCELLED = 1e-4
_MOST_HALVINGS = 30
_TIES_IF_COARSE = 10


def independent_log_densities(values: Floats, means: Floats, sds: Floats) -> Floats:
    """Ticks × states, from ticks × features and states × features."""
    total = np.zeros((len(means), len(values)))
    for column, mean, sd in zip(values.T, means.T, sds.T, strict=True):
        # States × ticks keeps NumPy's inner loop long when there are few states.
        terms = column - mean[:, None]
        terms *= math.sqrt(0.5) / sd[:, None]
        with np.errstate(over="ignore"):
            terms *= terms
        terms += np.log(sd)[:, None] + _LOG_ROOT_TAU
        terms[:, np.isnan(column)] = 0
        total -= terms
    return np.ascontiguousarray(total.T)


def joint_log_densities(values: Floats, means: Floats, covariances: Floats) -> Floats:
    """Ticks × states, from covariances of states × features × features. A missing feature is marginalised."""
    logs = np.zeros((len(values), len(means)))
    for ticks, seen in patterns(values):
        sds, correlations = standardised(covariances[:, seen][:, :, seen])
        factors = np.linalg.cholesky(correlations)
        log_scales = (np.log(sds * np.diagonal(factors, axis1=1, axis2=2)) + _LOG_ROOT_TAU).sum(axis=1)
        part = np.ascontiguousarray(values[ticks].T[seen])
        for state, whitening in enumerate(np.linalg.inv(factors) / sds[:, None]):
            white = whitening @ (part - means[state, seen, None])
            logs[ticks, state] = -np.einsum("ft,ft->t", white, white) / 2 - log_scales[state]
    return logs


def patterns(values: Floats) -> Iterator[tuple[Ints | slice, Bools]]:
    """Groups the ticks by which features they have, as (ticks, features). Empty ticks are left out."""
    seen = ~np.isnan(values)
    if seen.all():
        yield slice(None), np.ones(values.shape[1], bool)
        return
    order = np.lexsort(np.packbits(seen, axis=1).T)
    changes = np.flatnonzero((seen[order[1:]] != seen[order[:-1]]).any(axis=1)) + 1
    for ticks in np.split(order, changes):
        if seen[ticks[0]].any():
            yield ticks, seen[ticks[0]]


def standardised(covariances: Floats) -> tuple[Floats, Floats]:
    """Standard deviations and correlations. Solving with these is accurate whatever the features' units."""
    sds = np.sqrt(np.diagonal(covariances, axis1=-2, axis2=-1))
    return sds, covariances / sds[..., None] / sds[..., None, :]


def slopes(covariance: Floats, given: Bools) -> Floats:
    """The regression coefficients of every feature on the `given` ones, features × given."""
    sds, correlations = standardised(covariance)
    unitless = np.linalg.solve(correlations[np.ix_(given, given)], correlations[given]).T
    return np.asarray(unitless * sds[:, None] / sds[given])


def is_positive_definite(covariance: Floats) -> bool:
    return bool(
        (np.diag(covariance) > 0).all() and np.linalg.eigvalsh(standardised(covariance)[1])[0] > 1e-14
    )


class Sample:
    """Observations, ticks × features, with what every iteration needs from them."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self.middles, self.scales = middle_and_scale(values)

    @cached_property
    def powers(self) -> Floats:
        """The 0th, 1st and 2nd power of each centred feature, as rows; 0 where it is missing."""
        seen, centred, squares = powers = np.empty((3, *self.values.T.shape))
        missing = np.isnan(np.subtract(self.values.T, self.middles[:, None], out=centred))
        seen[:], centred[missing] = ~missing, 0
        np.square(centred, out=squares)
        return powers.reshape(3 * len(seen), -1)

    @cached_property
    def patterns(self) -> list[tuple[Ints | slice, Bools]]:
        return list(patterns(self.values))

    @cached_property
    def seen(self) -> Bools:
        return np.asarray(~np.isnan(self.values).all(axis=1))

    @cached_property
    def _distinct(self) -> list[tuple[Floats, int]]:
        """Each feature's different values, in order, and how many values it has in all."""
        return [(np.unique(seen), len(seen)) for seen in (each[~np.isnan(each)] for each in self.values.T)]

    @cached_property
    def is_coarse(self) -> bool:
        """Whether the rounding makes ties the rule, and not a heap on a few values."""
        return all(len(distinct) * _TIES_IF_COARSE <= count for distinct, count in self._distinct)

    @cached_property
    def _steps(self) -> Floats:
        """The step that each feature was rounded to, or 0 if none of its values are tied."""
        return np.array(
            [
                np.quantile(np.diff(distinct), 0.25, method="lower") if 1 < len(distinct) < count else 0
                for distinct, count in self._distinct
            ]
        )

    def floors(self, rules: Rules) -> Floats:
        """The least standard deviation of each feature.

        A value rounded to a step δ has probability density × δ, which would pass 1 below σ = δ / √2π.
        """
        floors = np.maximum(FLOOR * self.scales, 1 / LARGEST)
        return np.maximum(floors, self._steps / math.sqrt(math.tau)) if rules.allows_for_rounding else floors

    def completed(self, mean: Floats, covariance: Floats) -> tuple[Floats, list[tuple[Ints | slice, Floats]]]:
        """Features × ticks with gaps filled by conditional means, and the conditional covariances."""
        filled, conditionals = np.empty(self.values.shape[::-1]), []
        filled[:] = self.values.T
        filled[:, ~self.seen] = mean[:, None]
        for ticks, seen in self.patterns:
            if not seen.all():
                weights = slopes(covariance, seen)
                known = filled[:, ticks]
                expected = mean[:, None] + weights @ (known[seen] - mean[seen, None])
                filled[:, ticks] = np.where(seen[:, None], known, expected)
                conditionals.append(
                    (ticks, (covariance - weights @ covariance[seen]) * np.outer(~seen, ~seen))
                )
        return filled, conditionals


class Moments(NamedTuple):
    """Weighted averages and the values taken from them, laid out as the table is."""

    weights: Floats
    averages: Floats
    values: Floats
    adjusted: Bools
    floored: Bools  # one for each state


def fit_independent(sample: Sample, beliefs: Floats, means: Floats, sds: Floats, rules: Rules) -> Moments:
    """For a table of the means, then the standard deviations."""
    width = means.shape[1]
    free = rules.free((len(means), 2 * width))
    weights, firsts, seconds = weighted_sums(sample.powers, beliefs).reshape(3, width, -1).transpose(0, 2, 1)
    visited = weights > NEGLIGIBLE
    divisors = np.where(visited, weights, 1)
    offsets, squares = firsts / divisors, seconds / divisors
    centres, variances = sample.middles + offsets, squares - offsets**2
    for state, feature in zip(*np.nonzero(visited & (variances < _CANCELLED * squares)), strict=True):
        seen = ~np.isnan(sample.values[:, feature])
        fractions, values = beliefs[seen, state] / weights[state, feature], sample.values[seen, feature]
        centres[state, feature] += fractions @ (values - centres[state, feature])
        variances[state, feature] = fractions @ (values - centres[state, feature]) ** 2
    variances += np.where(free[:, :width], 0, centres - means) ** 2
    # A given start below the floor is not forced up to it, which would lower the likelihood.
    floors = np.minimum(sample.floors(rules), np.inf if rules.allows_for_rounding else sds)
    spreads = np.sqrt(_pooled(variances, weights) if rules.shares_variance else variances)
    floored = visited & free[:, width:] & (spreads < floors)
    return Moments(
        np.hstack([weights, weights]),
        np.hstack([centres, variances]),
        np.hstack([centres, np.maximum(spreads, floors)]),
        np.hstack([np.zeros_like(floored), floored | rules.shares_variance]),
        np.asarray(floored.any(axis=1)),
    )


def fit_joint(sample: Sample, beliefs: Floats, means: Floats, covariances: Floats, rules: Rules) -> Moments:
    """For a table of the means, then the covariances' upper triangle."""
    width = means.shape[1]
    upper = np.triu_indices(width)
    free = rules.free((len(means), width + len(upper[0])))
    totals, averages, values = np.zeros((3, *free.shape))
    scatters, floored = np.zeros_like(covariances), np.zeros(len(free), bool)
    totals[:] = (sample.seen @ beliefs)[:, None]
    visited = np.flatnonzero(totals[:, 0] > NEGLIGIBLE)
    for state in visited:
        weights = beliefs[:, state] * sample.seen / totals[state, 0]
        filled, conditionals = sample.completed(means[state], covariances[state])
        centre = filled @ weights
        values[state, :width] = _mean_around_locks(
            centre, means[state], covariances[state], free[state, :width]
        )
        filled -= values[state, :width, None]
        scatters[state] = (filled * weights) @ filled.T
        scatters[state] += sum(weights[ticks].sum() * each for ticks, each in conditionals)
        averages[state] = np.append(centre, scatters[state][upper])
    if rules.shares_variance:
        scatters = _pooled(scatters, totals[:, :1, None])
    for state in visited:
        target, was_raised = _above_floor(scatters[state], covariances[state], sample, rules)
        values[state, width:] = _covariance_around_locks(target, covariances[state], free[state, width:])[
            upper
        ]
        floored[state] = was_raised and free[state, width:].any()
    return Moments(totals, averages, values, values != averages, floored)


def _pooled(variances: Floats, weights: Floats) -> Floats:
    """For every state, the average of all the states' variances."""
    average = (variances * weights).sum(axis=0) / np.maximum(weights.sum(axis=0), NEGLIGIBLE)
    return np.broadcast_to(average, variances.shape)


def _mean_around_locks(centre: Floats, mean: Floats, covariance: Floats, free: Bools) -> Floats:
    """A locked mean that is off the data's centre pulls the means correlated with it."""
    if free.all():
        return centre
    pull = slopes(covariance, ~free) @ (mean - centre)[~free]
    return np.where(free, centre + pull, mean)


def _above_floor(scatter: Floats, covariance: Floats, sample: Sample, rules: Rules) -> tuple[Floats, bool]:
    """Raises the eigenvalues of `scatter` to the floor, unless a given start's `covariance` fits better."""
    # The second term keeps a very wide, flat state within what a Cholesky factor can resolve.
    sizes = np.maximum(sample.floors(rules) / FLOOR, np.sqrt(np.diag(scatter)) / 10)
    units = np.outer(sizes, sizes)
    variances, directions = np.linalg.eigh(scatter / units)
    if variances[0] >= FLOOR**2:
        return scatter, False
    raised = (directions * np.maximum(variances, FLOOR**2)) @ directions.T * units
    is_worse = not rules.allows_for_rounding and _misfit(raised, scatter) > _misfit(covariance, scatter)
    return covariance if is_worse else raised, True


def _covariance_around_locks(target: Floats, covariance: Floats, free: Bools) -> Floats:
    """With some cells locked there is no formula, so take a step of Fisher scoring that improves the fit."""
    if free.all() or not free.any():
        return target if free.all() else covariance
    units = np.outer(*[np.sqrt(np.diag(covariance))] * 2)
    present, wanted = covariance / units, target / units
    i, j = (features[free] for features in np.triu_indices(len(target)))
    inverse = np.linalg.inv(present)
    information = (
        inverse[np.ix_(i, i)] * inverse[np.ix_(j, j)] + inverse[np.ix_(i, j)] * inverse[np.ix_(j, i)]
    )
    step = np.zeros_like(present)
    step[i, j] = np.linalg.lstsq(information, (inverse @ (wanted - present) @ inverse)[i, j])[0]
    for halvings in range(_MOST_HALVINGS):
        tried = present + (step + step.T) / 2**halvings
        if _misfit(tried, wanted) <= _misfit(present, wanted):
            return np.asarray(tried * units)
    return covariance


def _misfit(covariance: Floats, scatter: Floats) -> float:
    if not is_positive_definite(covariance):
        return math.inf
    sds, correlations = standardised(covariance)
    with np.errstate(over="ignore"):
        spread = np.trace(np.linalg.solve(correlations, scatter / sds / sds[:, None]))
    return float(2 * np.log(sds).sum() + np.linalg.slogdet(correlations)[1] + spread)
