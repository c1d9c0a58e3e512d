"""Lays transition tables out for the kernels, and reads their counts back."""

from collections.abc import Sequence

import numpy as np

from ..base import Floats, Ints
from ..model import Table
from .kernels import Slots
from .llvm.compiler import Variant
from .llvm.semirings import BlockSemiring

_SPARSE_LANES = 4
_SPARSE_BELOW = 1 / 8


def variant_for(transitions: Sequence[Table], ring: type[BlockSemiring]) -> Variant:
    states, acts = transitions[0].shape[0], len(transitions) > 1
    lanes = next((lanes for lanes in (2, 4, 8) if states <= lanes), 16)  # The states in one block.
    if lanes <= 8:
        return Variant(ring, lanes, True, acts)
    filled = max(t.values.nnz if t.is_sparse else np.count_nonzero(t.values != 0) for t in transitions)
    # Narrow blocks hold fewer zeros.
    return Variant(ring, _SPARSE_LANES if filled < _SPARSE_BELOW * states**2 else lanes, False, acts)


def packed(variant: Variant, transitions: Sequence[Table], backward: bool) -> Slots:
    """The tables as slots. For the `backward` recursion, each edge points the other way."""
    each = [
        (_scattered_slots if table.is_sparse and not variant.small else _dense_slots)(
            variant, table, backward
        )
        for table in transitions
    ]
    numbers, starts = np.arange(1, variant.blocks(transitions[0].shape[0]) + 1), [0]
    weights = variant.table(sum(len(sources) for _, sources, _ in each), variant.lanes)
    for blocks, sources, probabilities in each:
        first = starts[-1]
        for number, part in enumerate(variant.ring.parts_of(probabilities)):
            weights[first : first + len(sources), 0, number] = part
        starts += (first + blocks.searchsorted(numbers)).tolist()
    return Slots(weights, np.concatenate([sources for _, sources, _ in each]), np.array(starts, np.intp))


def unpacked(variant: Variant, slots: Slots, all_uses: Floats, transition: Table, action: int) -> Table:
    """One action's counts, laid out as its `transition` is, from a count for each lane of each slot."""
    states = transition.shape[0]
    count = variant.blocks(states)
    starts = slots.starts[action * count : (action + 1) * count + 1]
    blocks = np.repeat(np.arange(count), starts[1:] - starts[:-1])
    uses, sources = all_uses[starts[0] : starts[-1]], slots.sources[starts[0] : starts[-1]]
    uses = _crossed(uses) if variant.small else uses
    if transition.is_sparse:
        used, lanes = np.nonzero(uses)
        return transition.with_only(sources[used], blocks[used] * variant.lanes + lanes, uses[used, lanes])
    width = count * variant.lanes
    whole, is_used = np.zeros((width, count, variant.lanes)), uses.any(axis=1)
    whole[sources[is_used], blocks[is_used]] = uses[is_used]
    return Table.of(whole.reshape(width, width)[:states, :states])


def _crossed(square: Floats) -> Floats:
    """A small model's slots from its table, or its table from its slots. See Slots."""
    lanes = np.arange(len(square))
    return np.asarray(square[lanes[:, None] ^ lanes, lanes])


def _dense_slots(variant: Variant, transition: Table, backward: bool) -> tuple[Ints, Ints, Floats]:
    """The block, source and probabilities of each slot."""
    states = transition.shape[0]
    width = variant.blocks(states) * variant.lanes
    whole = np.zeros((width, width))
    whole[:states, :states] = transition.dense().T if backward else transition.dense()
    if variant.small:
        return np.zeros(width, np.intp), np.arange(width), _crossed(whole)
    probabilities = whole.reshape(width, -1, variant.lanes).swapaxes(0, 1)
    blocks, sources = np.nonzero((probabilities != 0).any(axis=2))
    return _in_pairs(variant, states, blocks, sources, probabilities[blocks, sources])


def _scattered_slots(variant: Variant, transition: Table, backward: bool) -> tuple[Ints, Ints, Floats]:
    states, (rows, columns, values) = transition.shape[0], transition.entries
    sources, targets = (columns, rows) if backward else (rows, columns)
    keys, slots = np.unique(targets // variant.lanes * states + sources, return_inverse=True)
    probabilities = np.zeros((len(keys), variant.lanes))
    probabilities[slots, targets % variant.lanes] = values
    return _in_pairs(variant, states, keys // states, keys % states, probabilities)


def _in_pairs(
    variant: Variant, states: int, blocks: Ints, sources: Ints, probabilities: Floats
) -> tuple[Ints, Ints, Floats]:
    """Slots of zeros bring each block's number up to an even one, of at least 2."""
    sizes = np.bincount(blocks, minlength=variant.blocks(states))
    short = np.repeat(np.arange(len(sizes)), np.maximum(2 - sizes, sizes % 2))
    if not len(short):
        return blocks, sources, probabilities
    places = np.searchsorted(blocks, short)
    return (
        np.insert(blocks, places, short),
        np.insert(sources, places, 0),
        np.insert(probabilities, places, 0, axis=0),
    )
