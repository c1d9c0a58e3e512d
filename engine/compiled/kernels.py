"""The inner loops of exact inference. The compiler specialises each for a semiring and a block size.

States are taken a block at a time. `+` and `*` are those of the semiring, so under MaxPlus, `+` is a maximum.

Only ExtendedRange is given `rebased` weights. numba leaves the branches for them out of the other kernels.
"""

import math
from typing import Any, NamedTuple

from ..base import Bools, Floats, Ints
from .llvm.blocks import (
    between,
    bits_of,
    blocks_in,
    crossed,
    depths,
    filled,
    fits,
    from_logs,
    has_actions,
    is_small,
    lane_of,
    lanes_in,
    least_tied,
    lifted,
    load,
    load_logs,
    lowest_bit,
    magnitude,
    mantissas,
    marked,
    power_near,
    reciprocal,
    rejoined,
    spread,
    store,
    store_first,
    store_floats,
    store_single,
    summed,
    tidied,
    unit_of,
    without_headroom,
    workspace,
    zero,
)
from .llvm.compiler import Variant, inlined, kernel, plain, unsigned
from .llvm.semirings import Scaled

# The rows of a workspace going forward, and going back. Extended range has a third, for `bases`.
PREDICTED, UNNORMALISED, UNITS = 0, 1, 2
SMOOTHED, RATIOS = 0, 1
# A column is rescaled when its total leaves [1, 2¹²⁸), which is seldom, and only by a power of two.
HIGHEST, LIFTED_TO = 128, 120
_TICKS_IN_CACHE = 16
_HEADROOM = float(Scaled.headroom)
# Going back, γ over its prediction is held 2³¹⁰ times too large, and γ itself 2⁴⁹⁰ times larger again.
# Mantissas and scaled predictions are within 2³⁰⁰ of 1, so nothing overflows, and whatever underflows
# is a part of γ that is too small for a float.
RATIO_HEADROOM, JOINT_HEADROOM = 310.0, 490.0
_LEAST_PREDICTED = 2.0**-400  # Below any that is not 0.


class Slots(NamedTuple):
    """Transitions, in slots: each holds the weights from one source into one block of states.

    Block b has the slots from `starts[b]` to `starts[b + 1]`: an even number, with sources ascending.
    Slots of zeros are left out, so the one layout suits dense, banded and sparse tables. Each action's
    blocks are numbered on from those of the action before it.

    A small model is one block, and its slot k holds the weight into each state j from state j xor k. Swapping
    lanes is quicker than copying one to all the others.
    """

    weights: Floats
    sources: Ints
    starts: Ints


@inlined
def slots_of(variant: Variant, slots: Slots, block: int) -> tuple[int, int]:
    return (
        (block * lanes_in(variant), (block + 1) * lanes_in(variant))
        if is_small(variant)
        else (slots.starts[unsigned(block)], slots.starts[unsigned(block + 1)])
    )


@inlined
def source_of(variant: Variant, slots: Slots, table: Floats, row: int, slot: int) -> Any:
    """In each lane, the row's entry for the state that this slot leads from."""
    if is_small(variant):
        return crossed(load(variant, table, row, 0), slot)
    return spread(variant, table, row, slots.sources[unsigned(slot)])


@inlined
def along(variant: Variant, slots: Slots, column: Floats, slot: int) -> Any:
    """One slot's terms of the prediction: each weight times its source's unnormalised value."""
    return source_of(variant, slots, column, UNNORMALISED, slot) * load(variant, slots.weights, slot, 0)


@inlined
def into(variant: Variant, slots: Slots, column: Floats, block: int) -> Any:
    """The predicted values of one block. Sums are made in separate parts, so the processor waits less."""
    first, stop = slots_of(variant, slots, block)
    # Starting from the last pair gives a small model the order of instructions that measured quickest.
    even, odd = along(variant, slots, column, stop - 2), along(variant, slots, column, stop - 1)
    for pair in range(((stop - first) >> 1) - 1):
        even += along(variant, slots, column, first + 2 * pair)
        odd += along(variant, slots, column, first + 2 * pair + 1)
    return even + odd


class Likelihoods(NamedTuple):
    """At step t, the likelihoods are row `codes[t] + 1` of the table, times e to that row's shift.

    The table is stored with its semiring's headroom. Codes count from −1, a missing symbol's. No entry that
    should be positive has a log below −`depth`, though it may have underflowed. If there are
    `actions`, step t is entered by number t of them, and left by the next.
    """

    table: Floats
    shifts: Floats
    depth: float
    codes: Ints
    actions: Ints


class Steps(NamedTuple):
    """What a sweep goes through and what it leaves, for as many steps as there are `lifts`.

    `ends` marks the last step of each sequence. `rows` has each step's predicted column, and the next's.
    A row times its likelihoods, and times 2 to its lift, is that step's unnormalised column.
    """

    likelihoods: Likelihoods
    ends: Bools
    rows: Floats
    lifts: Floats


@inlined
def action_after(variant: Variant, steps: Steps, step: int) -> int:
    return steps.likelihoods.actions[unsigned(step + 1)] if has_actions(variant) else 0


@inlined
def likelihood_at(variant: Variant, steps: Steps, step: int, block: int) -> Any:
    return load(variant, steps.likelihoods.table, steps.likelihoods.codes[unsigned(step)] + 1, block)


@inlined
def alpha_at(variant: Variant, steps: Steps, step: int, block: int, lift: float) -> Any:
    """One block of an unnormalised column, with the semiring's headroom. Only a lift tidies it."""
    product = load(variant, steps.rows, step, block) * likelihood_at(variant, steps, step, block)
    return lifted(tidied(product), lift) if lift else product


@inlined
def _magnitude_at(variant: Variant, steps: Steps, step: int) -> float:
    """The magnitude of an unnormalised column's total, before any lift."""
    total = zero(variant)
    for block in range(blocks_in(variant, steps.rows)):
        total += tidied(alpha_at(variant, steps, step, block, 0.0))
    return float(magnitude(summed(total)))


@inlined
def stopping_at(variant: Variant, steps: Steps, step: int, end: Floats) -> Any:
    """The sum of an unnormalised column times the `end` probabilities."""
    total, lift = zero(variant), steps.lifts[step]
    for block in range(blocks_in(variant, end)):
        alpha = without_headroom(alpha_at(variant, steps, step, block, lift))
        total += alpha * tidied(load(variant, end, 0, block))
    return summed(total)


@kernel
def convert(variant: Variant, logs: Floats, states: int, lift: float, table: Floats, shifts: Floats) -> float:
    """Fill `table` from rows of logs laid end to end, with a block to spare after them.

    Each row's largest log is taken out of it and put in `shifts`. Gives the depth.
    """
    lanes, blocks = lanes_in(variant), blocks_in(variant, table)
    deepest = load_logs(variant, logs, 0, 0)
    for row in range(len(table)):
        largest = load_logs(variant, logs, row * states, states)
        for block in range(1, blocks):
            largest += load_logs(variant, logs, row * states + block * lanes, states - block * lanes)
        peak = lane_of(summed(largest), 0)
        shifts[row] = shift = peak if peak > -math.inf else 0.0
        for block in range(blocks):
            part = load_logs(variant, logs, row * states + block * lanes, states - block * lanes)
            store(variant, table, row, block, from_logs(variant, part, shift, lift))
            deepest += depths(part, shift)
    return max(0.0, float(lane_of(summed(deepest), 0)))


@kernel
def sweep(
    variant: Variant,
    slots: Slots,
    rebased: Floats | None,
    steps: Steps,
    first: Floats,
    end: Floats,
    log_unit: float,
    states: int,
    totals: Floats,
    stopped: Floats,
    log_scales: Floats,
    filtered: Floats | None,
    spare: Floats,
    bases: Floats,
) -> tuple[int, int, float]:
    """The forward algorithm's loop: from the first row of `steps`, fill in the other rows and the lifts.

    Each unnormalised column sums to its total, and is normalised into `filtered`, unless that is empty.
    Where a sequence ends, `stopped` gets its sum with `end`, and the next begins from its action's row of
    `first`. `log_scales` gets all that was taken out of each sequence, and last, of one that has not ended.

    Gives the number of possible steps, the number of sequences that ended, and the largest lift.
    """
    floats, rows, blocks = plain(variant), steps.rows, blocks_in(variant, end)
    column = workspace(floats, spare)
    moves = slots if rebased is None else Slots(rebased, slots.sources, slots.starts)
    log_scale, largest_lift, ended, rebased_for = 0.0, 0.0, 0, -1
    for block in range(blocks):
        store(floats, column, PREDICTED, block, mantissas(load(variant, rows, 0, block)))
    for step in range(len(steps.lifts)):
        action, lift, total = action_after(variant, steps, step), 0.0, zero(floats)
        for block in range(blocks):
            likelihood = mantissas(without_headroom(likelihood_at(variant, steps, step, block)))
            alpha = load(floats, column, PREDICTED, block) * likelihood
            store(floats, column, UNNORMALISED, block, alpha)
            total = total + alpha if block else alpha
        if rebased is None:
            total = summed(total)
            if not 0 <= magnitude(total) < HIGHEST:
                lift = LIFTED_TO - magnitude(total)
                total = lifted(total, lift)
                _lift(variant, column, steps, step, lift)
        else:
            if action != rebased_for or not _all_fit(variant, steps, step, bases):
                lift, rebased_for = _rebase(variant, slots, rebased, steps, step, bases), action
                _lift(variant, column, steps, step, lift)
            for block in range(blocks):
                share = _in_floats(variant, rebased, steps, step, block, lift, bases)
                total = total + share if block else share
            total = without_headroom(summed(total))
        if lift:
            if lift == math.inf:
                return step, ended, largest_lift
            log_scale, largest_lift = log_scale - log_unit * lift, max(largest_lift, lift)
        if filtered is not None and len(filtered):
            scale = without_headroom(reciprocal(total, 0.0))
            for block in range(blocks):
                belief = _in_floats(variant, rebased, steps, step, block, lift, bases) * scale
                _store_belief(floats, filtered, states, step, block, belief)
        log_scale += steps.likelihoods.shifts[unsigned(steps.likelihoods.codes[step] + 1)]
        totals[step], steps.lifts[step] = lane_of(total, 0), lift
        if steps.ends[step]:
            store_single(variant, stopped, ended, stopping_at(variant, steps, step, end))
            log_scales[ended], log_scale, ended, rebased_for = log_scale, 0.0, ended + 1, -1
            for block in range(blocks):
                store(floats, column, PREDICTED, block, mantissas(load(variant, first, action, block)))
                store(variant, rows, step + 1, block, load(variant, first, action, block))
            continue
        for turn in range(blocks):
            # Going to and fro, a table too large for the cache starts each step with its cached end.
            block = turn if step & 1 else blocks - 1 - turn
            predicted = into(floats, moves, column, action * blocks + block)
            store(floats, column, PREDICTED, block, predicted)
            store(variant, rows, step + 1, block, rejoined(load(variant, bases, PREDICTED, block), predicted))
    log_scales[ended] = log_scale
    return len(steps.lifts), ended, largest_lift


@inlined
def _lift(variant: Variant, column: Floats, steps: Steps, step: int, lift: float) -> None:
    for block in range(blocks_in(variant, column)):
        alpha = without_headroom(alpha_at(variant, steps, step, block, lift))
        store(plain(variant), column, UNNORMALISED, block, mantissas(alpha))


@inlined
def _all_fit(variant: Variant, steps: Steps, step: int, bases: Floats) -> bool:
    """Whether the weights as they were last rebased will do for this step too."""
    all_fit = True
    for block in range(blocks_in(variant, bases)):
        all_fit &= fits(alpha_at(variant, steps, step, block, 0.0), load(variant, bases, UNNORMALISED, block))
    return all_fit


@inlined
def _rebase(variant: Variant, slots: Slots, rebased: Floats, steps: Steps, step: int, bases: Floats) -> float:
    """Choose each state's exponents before and after this step's move, and keep them in `bases`.

    Both are folded into the `rebased` weights, which then lead from mantissas to mantissas in plain floats.
    Gives the lift. It is never 0, so that it marks the step.
    """
    blocks, lift = blocks_in(variant, bases), -_magnitude_at(variant, steps, step) or 1.0
    for block in range(blocks):
        store(variant, bases, UNNORMALISED, block, alpha_at(variant, steps, step, block, lift))
    for block in range(blocks):
        own, alpha = (
            action_after(variant, steps, step) * blocks + block,
            load(variant, bases, UNNORMALISED, block),
        )
        target = power_near(into(variant, slots, bases, own), alpha)
        store(variant, bases, PREDICTED, block, target)
        store(variant, bases, UNITS, block, unit_of(alpha))
        for slot in range(*slots_of(variant, slots, own)):
            source = source_of(variant, slots, bases, UNNORMALISED, slot)
            weights = between(load(variant, slots.weights, slot, 0), source, target, 0.0)
            store(plain(variant), rebased, slot, 0, weights)
    return lift


@inlined
def _in_floats(
    variant: Variant, rebased: Floats | None, steps: Steps, step: int, block: int, lift: float, bases: Floats
) -> Any:
    """One block of an unnormalised column as scaled floats, with their headroom."""
    alpha = mantissas(alpha_at(variant, steps, step, block, lift))
    return alpha if rebased is None else alpha * mantissas(load(variant, bases, UNITS, block))


@inlined
def _store_belief(variant: Variant, beliefs: Floats, states: int, step: int, block: int, belief: Any) -> None:
    start = block * lanes_in(variant)
    if start + lanes_in(variant) <= states:
        store_floats(variant, beliefs, step * states + start, belief)
    else:
        store_first(variant, beliefs, step * states + start, states - start, belief)


@kernel
def smooth(
    variant: Variant,
    slots: Slots,
    rebased: Floats | None,
    steps: Steps,
    end: Floats,
    states: int,
    carried: Floats,
    beliefs: Floats,
    leaving: Floats,
    entering: Floats,
    spare: Floats,
) -> None:
    """Go back over a sweep: γₜ(i) = αₜ(i) Σⱼ A(i, j) γₜ₊₁(j) / predictedₜ₊₁(j). The `slots` point backward.

    γ is a probability, so plain floats hold it in either number system, and no error in it can grow.
    `carried` holds it, with both headrooms, for the step after the last.
    Unless they are empty, `leaving` gets each α and `entering` each ratio, for `count_transitions`.
    """
    floats, rows, blocks = plain(variant), steps.rows, blocks_in(variant, end)
    column, is_rebased = workspace(floats, spare), False
    moves = slots if rebased is None else Slots(rebased, slots.sources, slots.starts)
    for block in range(blocks):
        store(floats, column, SMOOTHED, block, load(floats, carried, 0, block))
    for step in range(len(steps.lifts) - 1, -1, -1):
        lift, is_last, total = steps.lifts[unsigned(step)], steps.ends[unsigned(step)], zero(floats)
        stopping = stopping_at(variant, steps, step, end) if is_last else zero(variant)
        for block in range(blocks):
            scale = reciprocal(mantissas(load(variant, rows, step + 1, block)), _LEAST_PREDICTED)
            ratios = load(floats, column, SMOOTHED, block) * lifted(scale, -JOINT_HEADROOM)
            store(floats, column, RATIOS, block, zero(floats) if is_last else ratios)
        for turn in range(blocks):
            block = turn if step & 1 else blocks - 1 - turn
            own = action_after(variant, steps, step) * blocks + block
            alpha = alpha_at(variant, steps, step, block, lift)
            if is_last:
                scale = lifted(reciprocal(mantissas(stopping), 0.0), RATIO_HEADROOM)
                beta = between(tidied(load(variant, end, 0, block)), alpha, stopping, JOINT_HEADROOM) * scale
            else:
                if rebased is not None and not is_rebased:
                    for slot in range(*slots_of(variant, slots, own)):
                        target = source_of(variant, slots, rows, step + 1, slot)
                        weights = load(variant, slots.weights, slot, 0)
                        store(floats, rebased, slot, 0, between(weights, alpha, target, JOINT_HEADROOM))
                beta = into(floats, moves, column, own)
            # Rebased weights have brought the headroom with them.
            joint = beta * mantissas(lifted(alpha, JOINT_HEADROOM - _HEADROOM) if rebased is None else alpha)
            store(floats, column, SMOOTHED, block, joint)
            total = total + joint if turn else joint
            if len(leaving):
                store(variant, leaving, step, block, without_headroom(alpha))
                store(floats, entering, step, block, load(floats, column, RATIOS, block))
        is_rebased, scale = not (lift or is_last), reciprocal(summed(total), 0.0)
        for block in range(blocks):
            _store_belief(floats, beliefs, states, step, block, load(floats, column, SMOOTHED, block) * scale)


@kernel
def count_transitions(
    variant: Variant,
    slots: Slots,
    rebases: Floats | None,
    rows: Floats,
    leaving: Floats,
    entering: Floats,
    order: Ints,
    bounds: Ints,
    counts: Floats,
) -> None:
    """Add the expected uses of each slot's transitions: ξₜ(i, j) = leavingₜ(i) × A(i, j) × enteringₜ(j).

    The steps that action k leaves are `order[bounds[k] : bounds[k + 1]]`; with no actions, `order` is unused.
    A few steps are summed at a time. They must share exponents, which change wherever `rebases` is not 0.
    """
    floats, blocks = plain(variant), blocks_in(variant, rows)
    for action in range(len(bounds) - 1):
        until = bounds[action]
        while until < bounds[action + 1]:
            start, until = until, min(until + _TICKS_IN_CACHE, bounds[action + 1])
            if rebases is not None:
                for turn in range(until - 1, start, -1):
                    until = turn if rebases[_step_at(variant, order, turn)] else until
            opening = _step_at(variant, order, start)
            for block in range(blocks):
                first, stop = slots_of(variant, slots, action * blocks + block)
                target = load(variant, rows, opening + 1, block)
                for slot in range(first, stop, 2):
                    even = odd = zero(floats)
                    for turn in range(start, until):
                        step = _step_at(variant, order, turn)
                        entered = load(floats, entering, step, block)
                        even += mantissas(source_of(variant, slots, leaving, step, slot)) * entered
                        odd += mantissas(source_of(variant, slots, leaving, step, slot + 1)) * entered
                    for own, uses in (slot, even), (slot + 1, odd):
                        source = source_of(variant, slots, leaving, opening, own)
                        weights = between(load(variant, slots.weights, own, 0), source, target, 0.0)
                        store(floats, counts, own, 0, load(floats, counts, own, 0) + uses * weights)


@inlined
def _step_at(variant: Variant, order: Ints, turn: int) -> int:
    return int(order[unsigned(turn)]) if has_actions(variant) else turn


@kernel
def trace_back(
    variant: Variant,
    slots: Slots,
    steps: Steps,
    end: Floats,
    state: int,
    path: Ints,
    ties: Bools,
    spare: Floats,
) -> int:
    """Go back over a sweep, following its pointers from the `state` after the last step.

    Gives the state at the first step. Where a sequence ends, its best last state is chosen afresh.
    `ties` says at which steps another state would have done as well. Only the pointers that are followed
    are worked out, which keeps the sweep quick.

    Rows that have been kept since their sweep have been rescaled, so they come with no lifts, and what
    each step leads to is worked out again.
    """
    column, lanes, blocks = workspace(variant, spare), lanes_in(variant), blocks_in(variant, end)
    is_kept = not len(steps.lifts)
    for step in range(len(steps.ends) - 1, -1, -1):
        at = unsigned(step)
        lift = LIFTED_TO - _magnitude_at(variant, steps, step) if is_kept else steps.lifts[at]
        for block in range(blocks):
            store(variant, column, UNNORMALISED, block, alpha_at(variant, steps, step, block, lift))
        block, lane = 0 if is_small(variant) else state // lanes, state & (lanes - 1)
        own = action_after(variant, steps, step) * blocks + block
        best = into(variant, slots, column, own) if is_kept else load(variant, steps.rows, step + 1, block)
        bar = least_tied(best)
        if steps.ends[at]:
            state, is_tied = _last_winner(
                variant, column, least_tied(stopping_at(variant, steps, step, end)), end
            )
        elif is_small(variant):
            state, is_tied = _winner_by_lanes(variant, slots, column, bar, own, lane, spare)
        else:
            state, is_tied = _winner_in_lane(variant, slots, column, lane_of(bar, lane), own, lane)
        path[at], ties[at] = state, is_tied
    return state


@inlined
def _last_winner(variant: Variant, column: Floats, bar: Any, end: Floats) -> tuple[int, bool]:
    """The first state to reach the bar by stopping, and whether another does."""
    winner = winners = 0
    for state in range(blocks_in(variant, end) * lanes_in(variant) - 1, -1, -1):
        score = spread(variant, column, UNNORMALISED, state) * spread(variant, end, 0, state)
        if lane_of(score, 0) >= lane_of(bar, 0):
            winner, winners = state, winners + 1
    return winner, winners > 1


@inlined
def _winner_by_lanes(
    variant: Variant, slots: Slots, column: Floats, bar: Any, block: int, lane: int, spare: Floats
) -> tuple[int, bool]:
    """The first source to reach the bar in `lane`, and whether another does.

    Every lane is compared, so that the processor can start before the step after it has said which is wanted.
    """
    marks = filled(variant, 0.0)  # In each lane, a bit for each source.
    for slot in range(*slots_of(variant, slots, block)):
        marks = marked(marks, along(variant, slots, column, slot), bar, slot)
    store(variant, spare, 0, 0, marks)  # Or LLVM would work out the wanted lane alone, and so wait for it.
    winners = bits_of(spread(variant, spare, 0, lane))
    return lowest_bit(variant, winners), winners & (winners - 1) != 0


@inlined
def _winner_in_lane(
    variant: Variant, slots: Slots, column: Floats, bar: float, block: int, lane: int
) -> tuple[int, bool]:
    """Like `_winner_by_lanes`, for a model so large that only the wanted lane is worth comparing."""
    first, stop = slots_of(variant, slots, block)
    winner = winners = 0
    for slot in range(stop - 1, first - 1, -1):
        source = slots.sources[unsigned(slot)]
        if (
            lane_of(
                spread(variant, column, UNNORMALISED, source) * spread(variant, slots.weights, slot, lane), 0
            )
            >= bar
        ):
            winner, winners = source, winners + 1
    return winner, winners > 1
