"""Each state emits one or several numbers from a normal distribution."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from ...base import Array, Floats, Ints, Limit, Message, Problem, Refusal
from ...base.names import as_name
from .. import checks
from ..estimate import NEGLIGIBLE, Estimate, Rules, with_values
from ..table import Table
from . import normal
from .family import Average, EmissionSpec, NamedArray, Observation, is_missing
from .normal import Sample, fit_independent, fit_joint
from .numeric import LARGEST, Numeric
from .transforms import TRANSFORMS, Transform

_POINTS_ON_A_CURVE = 200
_AROUND_A_MEAN = np.linspace(-4, 4, 41)
FEATURES = Limit(200, Message("features"))


class GaussianSpec(EmissionSpec, tag="gaussian", kw_only=True):
    features: list[str | int | float] | None = None
    transforms: list[Transform] | None = None
    means: list[float | str | list[float | str]]
    sds: list[float | str | list[float | str]] | None = None
    covariances: list[float | str | list[list[float | str]]] | None = None


@dataclass(frozen=True, repr=False)
class Gaussian(Numeric):
    """A row holds the means, then the standard deviations or, if `full`, the covariances' upper triangle."""

    names: tuple[str, ...] = ("x",)
    full: bool = False
    transforms: tuple[str, ...] = field(default=(), kw_only=True)

    spec = GaussianSpec
    title = Message("Gaussian: Numbers")
    is_density = True

    @classmethod
    def of(
        cls,
        states: Sequence[str],
        means: Any,
        sds: Any = None,
        covariances: Any = None,
        features: Iterable[object] | None = None,
    ) -> Self:
        """From an entry for each state, as a model file or a caller gives them."""
        return cls(*_read_entries(states, means, sds, covariances, features), covariances is not None)

    @classmethod
    def from_spec(cls, spec: GaussianSpec, states: Sequence[str]) -> Self:
        emission = cls.of(states, spec.means, spec.sds, spec.covariances, spec.features)
        return emission if spec.transforms is None else emission.with_transforms(spec.transforms)

    @classmethod
    def default(cls, size: int, features: Sequence[str] = (), /) -> Self:
        names = tuple(features) or usual_names(1)
        means = np.outer(3.0 * np.arange(size), np.ones(len(names)))
        return cls(Table(np.hstack([means, np.ones_like(means)])), names)

    @classmethod
    def suited_to(cls, observations: Sequence[Any], size: int, features: Sequence[str] = ()) -> Self:
        first = next((value for value in observations if not is_missing(value)), 0)
        FEATURES.check(np.size(first))
        return cls.default(size, features or usual_names(np.size(first)))

    def resized(self, size: int) -> Self:
        return replace(self.default(size, self.names), transforms=self.transforms).with_covariances(self.full)

    def with_transforms(self, transforms: Sequence[str]) -> Self:
        if len(transforms) != len(self.names) or not set(transforms) <= set(TRANSFORMS):
            template = "transforms needs one of {known} for each of the {count} features"
            raise Refusal(Message(template, known=", ".join(TRANSFORMS), count=len(self.names)))
        return replace(self, transforms=() if set(transforms) == {"none"} else tuple(transforms))

    def to_spec(self) -> GaussianSpec:
        width, rows = len(self.names), np.array(self.table.written_rows(), dtype=object)
        entries = {
            name: rows[:, columns.item() if width == 1 else columns].tolist()
            for name, (_, columns) in self.named_arrays.items()
        }
        return GaussianSpec(
            features=None if self.names == usual_names(width) else list(self.names),
            transforms=cast(list[Transform], list(self.transforms)) or None,
            **entries,
        )

    @property
    def named_arrays(self) -> dict[str, NamedArray]:
        means, sds = np.arange(2 * len(self.names)).reshape(2, -1)
        arrays = {"means": means} | ({"covariances": self._covariance_columns} if self.full else {"sds": sds})
        return {name: NamedArray(self.names, columns) for name, columns in arrays.items()}

    def heading_lines(self, column: int) -> tuple[str, ...]:
        if (width := len(self.names)) == 1:
            return (self.columns[column],)
        if column < width:
            return "μ", self.names[column]
        first, second = (self.names[features[column - width]] for features in self.pairs)
        return ("σ²" if self.full else "σ", first) if first == second else ("cov", first, second)

    def feature_of(self, column: int) -> int:
        """The feature that a column of the table is about, or the first of its two."""
        return column if column < len(self.names) else int(self.pairs[0][column - len(self.names)])

    def renamed(self, names: Mapping[str, str]) -> Self:
        return replace(self, names=tuple(names.get(name, name) for name in self.names))

    def with_features(self, order: Sequence[int | None], features: tuple[str, ...]) -> Self:
        old_transforms, old_pairs = (
            dict[int | None, str](enumerate(self.transforms)),
            np.transpose(self.pairs).tolist(),
        )
        new = replace(self, names=features).with_transforms(
            [old_transforms.get(old, "none") for old in order]
        )
        spreads = {frozenset(pair): column for column, pair in enumerate(old_pairs, len(self.names))}
        new_pairs = (frozenset((order[i], order[j])) for i, j in zip(*new.pairs, strict=True))
        columns, rows = [*order, *map(spreads.get, new_pairs)], range(self.table.shape[0])
        added = {(i, j): text for j, text in enumerate(new.new_row()) if columns[j] is None for i in rows}
        return replace(new, table=self.table.with_columns(columns).with_cells(added))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        names = self.names
        if len(names) == 1:
            return "μ", "σ²" if self.full else "σ"
        spreads = (
            f"Σ {names[i]}, {names[j]}" if self.full else f"σ {names[i]}"
            for i, j in zip(*self.pairs, strict=True)
        )
        return *(f"μ {name}" for name in names), *spreads

    @property
    def features(self) -> tuple[str, ...]:
        return self.names

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The two features that each column after the means is about."""
        first, second = np.triu_indices(len(self.names)) if self.full else np.diag_indices(len(self.names))
        return first, second

    @property
    def means(self) -> Floats:
        return self.table.dense()[:, : len(self.names)]

    @property
    def sds(self) -> Floats:
        if self.full:
            return np.sqrt(self.table.dense()[:, np.diag(self._covariance_columns)])
        return self.table.dense()[:, len(self.names) :]

    @property
    def is_independent_normal(self) -> bool:
        return not self.full or len(self.names) == 1

    @property
    def covariances(self) -> Floats:
        """States × features × features."""
        if self.full:
            return self.table.dense()[:, self._covariance_columns]
        return np.asarray(self.sds[:, :, None] ** 2 * np.eye(len(self.names)))

    @property
    def forms(self) -> dict[str, Self]:
        if len(self.names) == 1:
            return {}
        return {"independent": self.with_covariances(False), "full": self.with_covariances(True)}

    def with_covariances(self, full: bool) -> Self:
        """The same spread as full covariances, or as standard deviations, which drops the correlations."""
        if full == self.full:
            return self
        first, second = np.triu_indices(len(self.names))
        with np.errstate(invalid="ignore", over="ignore"):  # A half-typed cell stays unreadable.
            spreads = self.covariances[:, first, second] if full else self.sds
        spelt = {cell: text for cell, text in self.table.spelt.items() if cell[1] < len(self.names)}
        tidy = [[float(f"{value:.15g}") for value in row] for row in spreads]  # 0.1² is 0.01.
        return replace(self, table=Table(np.hstack([self.means, tidy]), spelt), full=full)

    def problems(self, states: Sequence[str], partial: bool) -> Iterator[Problem]:
        FEATURES.check(len(self.names))
        yield from checks.name_problems("features", self.names)
        width, values, (first, second) = len(self.names), self.table.dense(), self.pairs
        largest = LARGEST**2 if self.full else LARGEST
        yield from self._number_problems(states, np.repeat([LARGEST, 4 * largest], [width, len(first)]))
        too_small = (values[:, width:] < 1 / largest) & (first == second)
        for row, spread in np.argwhere(too_small).tolist():
            yield self._cell_problem(states, row, width + spread, self._why_too_small(row, width + spread))
        if self.full and width > 1:
            readable = (np.abs(values) <= 4 * largest).all(axis=1) & ~too_small.any(axis=1)
            for row in np.flatnonzero(readable).tolist():
                if not normal.is_positive_definite(values[row, self._covariance_columns]):
                    message = Message(
                        "{place}: the covariance matrix is not positive definite; "
                        "its covariances are too large for its variances",
                        place=checks.place("emission", states[row]),
                    )
                    yield Problem(message, "emission", row, width + 1)

    def new_row(self) -> list[str]:
        return ["0"] * len(self.names) + ["1" if i == j else "0" for i, j in zip(*self.pairs, strict=True)]

    def columns_used(self, observation: Observation) -> Sequence[int]:
        seen = ~np.isnan(self.encode([observation])[0])
        first, second = self.pairs
        return [int(column) for column in np.flatnonzero(np.append(seen, seen[first] & seen[second]))]

    def formula(self, observation: Observation) -> Message:
        if len(self.columns_used(observation)) <= 2:
            return Message("exp(−(x − μ)² / 2σ²) / √(2πσ²)")
        if self.full:
            return Message("exp(−(x − μ)ᵀ Σ⁻¹ (x − μ) / 2) / √det(2πΣ)")
        return Message("Π exp(−(x − μ)² / 2σ²) / √(2πσ²)")

    def log_likelihoods(self, encoded: Array) -> Floats:
        if not self.is_independent_normal:
            return normal.joint_log_densities(encoded, self.means, self.covariances)
        return normal.independent_log_densities(encoded, self.means, self.sds)

    def log_tails(self, values: Floats) -> tuple[Floats, Floats]:
        from scipy.special import log_ndtr

        z = (values[:, None] - self.means) / self.sds
        return log_ndtr(z), log_ndtr(-z)

    def curves(self, feature: int, low: float, high: float) -> tuple[Floats, Floats]:
        means, sds = self.means[:, [feature]], self.sds[:, [feature]]
        # A narrow peak would fall between evenly spaced points.
        peaks = (means + sds * _AROUND_A_MEAN)[sds[:, 0] < (high - low) / 40]
        values = np.union1d(np.linspace(low, high, _POINTS_ON_A_CURVE), peaks.clip(low, high))
        return values, np.exp(normal.independent_log_densities(values[:, None], means, sds))

    def sample(self, path: Ints, random: "np.random.Generator") -> Floats:
        noise = random.standard_normal((len(path), len(self.names)))
        if not self.full:
            return np.asarray(self.means[path] + self.sds[path] * noise)
        for state, factor in enumerate(np.linalg.cholesky(self.covariances)):
            here = path == state
            noise[here] = noise[here] @ factor.T
        return np.asarray(self.means[path] + noise)

    def prepare(self, encoded: Array) -> Sample:
        return Sample(encoded)

    def reestimate(self, prepared: Sample, beliefs: Floats, rules: Rules) -> Estimate:
        free = rules.free(self.table.shape)
        fit, spreads = (fit_joint, self.covariances) if self.full else (fit_independent, self.sds)
        weights, averages, values, adjusted, floored = fit(prepared, beliefs, self.means, spreads, rules)
        visited, width = weights > NEGLIGIBLE, len(self.names)
        shared = free[1:, width:].sum() if rules.shares_variance else 0
        if rules.allows_for_rounding and prepared.is_coarse:  # A state may then rightly show one value.
            floored[:] = False
        return Estimate(
            with_values(self.table, values, free & visited),
            Table(weights * averages),
            weights,
            np.asarray((free & ~visited).any(axis=1)),
            int(free.sum() - shared),
            adjusted=adjusted,
            floored=tuple(np.flatnonzero(floored).tolist()),
        )

    def counted(self, encoded: Array, row: int, column: int, learnt: Table) -> Floats:
        width, values, conditionals = len(self.names), encoded.T, list[tuple[Ints | slice, Floats]]()
        if self.full:
            values, conditionals = Sample(encoded).completed(self.means[row], self.covariances[row])
            values[:, ~self.seen(encoded)] = np.nan
        if column < width:
            return np.asarray(values[column])
        i, j = (int(features[column - width]) for features in self.pairs)
        products: Floats = (values[i] - learnt.value(row, i)) * (values[j] - learnt.value(row, j))
        for ticks, conditional in conditionals:
            products[ticks] += conditional[i, j]
        return products

    def average(self, column: int) -> Average:
        if column < len(self.names):
            return Average(Message("μ = Σ γ x / Σ γ"))
        first, second = (features[column - len(self.names)] for features in self.pairs)
        term = "γ × (x − μ)²" if first == second else "γ × (x − μx)(y − μy)"
        if self.full:
            return Average(Message("cov(x, y) = Σ γ (x − μx) (y − μy) / Σ γ"), term)
        return Average(Message("σ = √(Σ γ (x − μ)² / Σ γ)"), term, "root")

    @cached_property
    def _covariance_columns(self) -> Ints:
        """The column of the table that holds each cell of a covariance matrix."""
        width, (first, second) = len(self.names), self.pairs
        columns = np.zeros((width, width), np.intp)
        columns[first, second] = columns[second, first] = width + np.arange(len(first))
        return columns

    def _why_too_small(self, row: int, column: int) -> Message:
        text = self.table.text(row, column)
        if self.table.value(row, column) > 0:
            return Message("{text} is too small to work with", text=text)
        if self.full:
            return Message("the covariance is not positive definite: its variance is {text}", text=text)
        return Message("a standard deviation (sd) must be positive, not {text}", text=text)


def _read_entries(
    states: Sequence[str], means: Any, sds: Any, covariances: Any, features: Iterable[object] | None
) -> tuple[Table, tuple[str, ...]]:
    """The table and the names of the features."""
    if (sds is None) == (covariances is None):
        raise Refusal(Message('emission: give either "sds" or "covariances"'))
    centres = _rows(means)
    if features is None:
        names = usual_names(max(1, len(centres[0])) if centres else 1)
    else:
        names = tuple(map(as_name, [features] if isinstance(features, str) else features))
    FEATURES.check(len(names))
    checks.check_row_lengths("emission, means", centres, states, len(names))
    if covariances is None:
        spreads = _rows(sds)
        checks.check_row_lengths("emission, sds", spreads, states, len(names))
    else:
        matrices = _rows(covariances)
        checks.check_row_lengths("emission, covariances", matrices, states, len(names))
        spreads = [_triangle(_rows(m), state, names) for m, state in zip(matrices, states, strict=True)]
    rows = [centre + spread for centre, spread in zip(centres, spreads, strict=True)]
    return Table.of(rows), names


def usual_names(width: int) -> tuple[str, ...]:
    return ("x",) if width == 1 else tuple(f"x{number}" for number in range(1, width + 1))


def _rows(entries: Any) -> list[list[Any]]:
    """A list of lists, in which a plain number stands for a list of one."""

    def listed(value: Any) -> list[Any]:
        plain = np.asarray(value).tolist() if hasattr(value, "__array__") else value
        return list(plain) if isinstance(plain, list | tuple) else [plain]

    return [listed(entry) for entry in listed(entries)]


def _triangle(matrix: list[list[Any]], state: str, names: Sequence[str]) -> list[Any]:
    """The upper triangle of a covariance matrix, which must mirror the lower."""
    place = checks.place("emission", state)
    try:
        checks.check_row_lengths("covariances", matrix, names, len(names))
    except Refusal as refusal:
        raise refusal.at(place) from None
    table = Table.of(matrix) if matrix else Table(np.zeros((0, 0)))
    cells = [(i, j) for i in range(len(names)) for j in range(i, len(names))]
    for i, j in cells:
        upper, lower = table.value(i, j), table.value(j, i)
        noise = 1e-9 * math.sqrt(abs(table.value(i, i))) * math.sqrt(abs(table.value(j, j)))
        if abs(upper - lower) > noise or math.isnan(lower) > math.isnan(upper):
            cause = Message(
                'the covariance matrix is not symmetric: "{first}" and "{second}" have {upper} and {lower}',
                first=names[i],
                second=names[j],
                upper=table.text(i, j),
                lower=table.text(j, i),
            )
            raise Refusal(cause).at(place)
    return [matrix[i][j] for i, j in cells]
