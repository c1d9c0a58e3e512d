"""Likelihoods as the kernels read them. Any family's logs will do; two families have a short cut."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..base import Array, Floats, Ints
from ..model import Emission
from ..model.emissions.categorical import MISSING
from ..model.sequence import actions_in, observed
from . import kernels
from .kernels import Likelihoods
from .llvm.blocks import blocks_in, filled, lanes_in, load, store_floats, zero
from .llvm.compiler import Variant, kernel, unsigned
from .llvm.scratch import scratch
from .llvm.semirings import Scaled

_OUTCOMES_WORTH_LISTING = 257
_NO_ACTIONS = np.empty(0, np.intp)


def converted(variant: Variant, logs: Floats, lift: int = 0) -> tuple[Floats, Floats, float]:
    """The table, shifts and depth of some rows of logs. See Likelihoods."""
    rows, states = logs.shape
    return _from_flat(variant, np.concatenate([logs.ravel(), np.zeros(variant.lanes)]), rows, states, lift)


class LikelihoodPacker:
    """Turns encoded observations into the Likelihoods of one emission."""

    def __init__(self, variant: Variant, emission: Emission, backward: bool) -> None:
        self._variant, self._emission, self._backward = variant, emission, int(backward)
        self._floats = replace(variant, ring=Scaled, acts=False)
        self._codes = np.empty(0, np.intp)
        self._normal = emission.only(lambda sensor: sensor.is_independent_normal)
        self._others = self._normal and emission.only(lambda sensor: not sensor.is_independent_normal)

    def likelihoods(self, ticks: Array, start: int = 0, stop: int | None = None) -> Likelihoods:
        """The likelihoods of the encoded `ticks` from `start` to `stop`."""
        variant, emission, encoded = self._variant, self._emission, observed(ticks[start:stop])
        steps, states = len(encoded), emission.table.shape[0]
        actions = _NO_ACTIONS
        if variant.acts:  # Going back, a tick is left by the action that led into it.
            actions, ahead = (
                np.zeros(steps + 1, np.intp),
                actions_in(ticks[start:])[: steps + 1 - self._backward],
            )
            actions[self._backward :][: len(ahead)] = ahead
        if 0 < emission.outcomes <= max(steps, _OUTCOMES_WORTH_LISTING):
            return Likelihoods(*self._by_outcome, np.ascontiguousarray(emission.numbered(encoded)), actions)
        if self._normal:
            logs = scratch(steps * states + variant.lanes)
            values, others = np.ascontiguousarray(encoded), self._other_logs(encoded)
            _normal_logs(self._floats, values, *self._normal_table, *others, states, logs)
            table = _from_flat(variant, logs, steps, states, variant.ring.headroom)
        else:
            table = self._converted(emission.log_likelihoods(encoded))
        return Likelihoods(*table, self._in_order(steps), actions)

    def nothing_seen(self, ticks: int) -> Likelihoods:
        table = self._converted(np.zeros((1, self._emission.table.shape[0])))
        return Likelihoods(
            *table, np.full(ticks, MISSING), np.zeros((ticks + 1) * self._variant.acts, np.intp)
        )

    def _other_logs(self, encoded: Array) -> tuple[Floats, Ints]:
        """The log-likelihoods of any sensors that are not normal, as a table and each tick's code in it."""
        if not self._others:
            return self._normal_table[1], self._in_order(0)
        emission, own = self._others[0], encoded.take(self._others[1], axis=1)
        if 0 < emission.outcomes <= max(len(own), _OUTCOMES_WORTH_LISTING):
            return self._in_blocks(emission.log_likelihoods(emission.every_outcome())), emission.numbered(own)
        return self._in_blocks(emission.log_likelihoods(own)), self._in_order(len(own))

    def _in_blocks(self, rows: Floats) -> Floats:
        table = self._floats.table(*rows.shape)
        table[:] = 0
        table.reshape(len(table), -1)[:, : rows.shape[1]] = rows
        return table

    def _converted(self, logs: Floats) -> tuple[Floats, Floats, float]:
        return converted(self._variant, logs, self._variant.ring.headroom)

    def _in_order(self, ticks: int) -> Ints:
        """The codes for a table that has a row for each tick. All chunks share them."""
        if len(codes := self._codes) < ticks:
            self._codes = codes = np.arange(-1, ticks - 1)
        return codes[:ticks]

    @cached_property
    def _by_outcome(self) -> tuple[Floats, Floats, float]:
        return self._converted(self._emission.log_likelihoods(self._emission.every_outcome()))

    @cached_property
    def _normal_table(self) -> tuple[Ints, Floats]:
        """Each normal feature's column, and its three rows: −μ, 1 / (σ√2), and the peak's log density."""
        assert self._normal
        (emission, columns), sds = self._normal, self._normal[0].sds.T
        rows = np.stack([-emission.means.T, math.sqrt(0.5) / sds, -np.log(sds) - math.log(math.tau) / 2], 1)
        return columns, self._in_blocks(rows.reshape(-1, sds.shape[1]))


def _from_flat(
    variant: Variant, logs: Floats, rows: int, states: int, lift: int
) -> tuple[Floats, Floats, float]:
    table, shifts = variant.table(rows, states), scratch(rows)
    variant = replace(variant, acts=False) if variant.acts else variant
    return table, shifts, kernels.convert(variant, logs, states, float(lift), table, shifts)


@kernel
def _normal_logs(
    variant: Variant,
    values: Floats,
    columns: Ints,
    normals: Floats,
    others: Floats,
    codes: Ints,
    states: int,
    logs: Floats,
) -> None:
    """normal.independent_log_densities of some `columns`, with the rows end to end and a block to spare.

    If there are `codes`, each picks a row of `others` to add.
    """
    for tick in range(len(values)):
        for block in range(blocks_in(variant, normals)):
            total = load(variant, others, codes[tick] + 1, block) if len(codes) else zero(variant)
            for feature in range(len(columns)):
                value, row = values[tick, unsigned(columns[feature])], 3 * feature
                if not math.isnan(value):
                    offset = filled(variant, value) + load(variant, normals, row, block)
                    distance = offset * load(variant, normals, row + 1, block)
                    peak = load(variant, normals, row + 2, block)
                    total += peak + distance * distance * filled(variant, -1.0)
            store_floats(variant, logs, tick * states + block * lanes_in(variant), total)
