"""What a kernel can do with a block, besides + and ×. A table is rows × blocks × parts × lanes."""

import math
from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from ...algorithms.semiring import TIE
from .compiler import Site, written
from .lanes import Lanes
from .semirings import LARGEST_MANTISSA, NEAR, BlockSemiring, ExtendedRange, MaxPlus, Scaled

_index = cgutils.intp_t


@written(types.intp)
def lanes_in(site: Site) -> Any:
    return _index(site.variant.lanes)


@written(types.boolean)
def is_small(site: Site) -> Any:
    return cgutils.bool_t(site.variant.small)


@written(types.boolean)
def has_actions(site: Site) -> Any:
    return cgutils.bool_t(site.variant.acts)


@written(types.intp)
def blocks_in(site: Site, table: Any) -> Any:
    return _blocks_in(site, table)


@written(types.float64[:, :, :, ::1])
def workspace(site: Site, spare: Any) -> Any:
    """Two plain rows to work in. A small model's are on the stack, so LLVM moves them to registers."""
    if site.variant.small:
        floats = ir.ArrayType(ir.DoubleType(), 2 * site.variant.lanes)
        spare.data = site.builder.bitcast(cgutils.alloca_once(site.builder, floats), spare.data.type)
    return spare._getvalue()


@written()
def zero(site: Site) -> BlockSemiring:
    return site.variant.ring(*map(site.filled, site.variant.ring.zero))


@written(Scaled)
def filled(site: Site, value: Any) -> BlockSemiring:
    return Scaled(site.filled(value))


@written()
def load(site: Site, table: Any, row: Any, block: Any) -> BlockSemiring:
    return site.variant.ring(*(_read(site, address) for address in _addresses(site, table, row, block)))


@written(types.void)
def store(site: Site, table: Any, row: Any, block: Any, value: BlockSemiring) -> None:
    for address, part in zip(_addresses(site, table, row, block), value.parts, strict=True):
        _write(site, address, part)


@written()
def spread(site: Site, table: Any, row: Any, state: Any) -> BlockSemiring:
    """One state's entry, in every lane."""
    builder, variant = site
    # Each whole block before it has its other parts in the way.
    in_the_way = builder.mul(builder.and_(state, _index(-variant.lanes)), _index(variant.parts - 1))
    at = builder.add(state, in_the_way)
    entries = (
        builder.load(builder.gep(address, [at])) for address in _addresses(site, table, row, _index(0))
    )
    return variant.ring(*map(site.filled, entries))


@written(types.void)
def store_single(site: Site, singles: Any, row: Any, value: BlockSemiring) -> None:
    """The first lane, into a table of one lane."""
    for number, part in enumerate(value.parts):
        at = site.builder.add(site.builder.mul(row, _index(site.variant.parts)), _index(number))
        site.builder.store(part[0], site.builder.gep(singles.data, [at]))


@written(MaxPlus)
def load_logs(site: Site, logs: Any, at: Any, count: Any) -> BlockSemiring:
    """`count` logs from a flat array, and −inf in the lanes beyond them."""
    builder, loaded = site.builder, _read(site, site.builder.gep(logs.data, [at]))
    numbers = Lanes(builder, ir.Constant(loaded.vector.type, [float(lane) for lane in range(len(loaded))]))
    return MaxPlus(numbers.where("<", builder.sitofp(count, ir.DoubleType()), loaded, -math.inf))


@written(types.void)
def store_floats(site: Site, floats: Any, at: Any, value: BlockSemiring) -> None:
    _write(site, site.builder.gep(floats.data, [at]), value.parts[0])


@written(types.void)
def store_first(site: Site, floats: Any, at: Any, count: Any, value: BlockSemiring) -> None:
    """Like `store_floats`, for fewer than all the lanes. Masked stores are slow on some processors."""
    builder, rest = site.builder, value.parts[0]
    while half := len(rest) // 2:
        low, high = rest.picked([*range(half)]), rest.picked([*range(half, 2 * half)])
        taken = builder.and_(count, _index(half))
        with builder.if_then(is_taken := cgutils.is_not_null(builder, taken)):
            _write(site, builder.gep(floats.data, [at]), low)
        at, rest = builder.add(at, taken), Lanes(builder, builder.select(is_taken, high.vector, low.vector))


@written()
def from_logs(site: Site, logs: MaxPlus, shift: Any, lift: Any) -> BlockSemiring:
    return site.variant.ring.from_logs(logs.logs - shift, lift)


@written()
def without_headroom(value: BlockSemiring) -> BlockSemiring:
    return value.lifted(value.parts[0].like(-value.headroom)) if value.headroom else value


@written()
def depths(logs: MaxPlus, shift: Any) -> BlockSemiring:
    """How far each log lies below `shift`; −inf for a probability of 0."""
    return MaxPlus(logs.logs.where(">", -math.inf, logs.logs.like(shift) - logs.logs, -math.inf))


@written()
def summed(value: BlockSemiring) -> BlockSemiring:
    return value.summed()


@written()
def tidied(value: BlockSemiring) -> BlockSemiring:
    return value.tidied()


@written()
def lifted(value: BlockSemiring, exponent: Any) -> BlockSemiring:
    return value.lifted(value.parts[0].like(exponent))


@written()
def reciprocal(value: BlockSemiring, least: Any) -> BlockSemiring:
    """1 over each plain float, or over `least` if that is larger."""
    return Scaled(value.parts[0].like(1.0) / value.parts[0].maximum(least))


@written("plain")
def mantissas(value: BlockSemiring) -> BlockSemiring:
    return value.plain()(value.parts[0])


@written()
def rejoined(value: BlockSemiring, mantissas: BlockSemiring) -> BlockSemiring:
    """These mantissas, with any exponents of `value`."""
    return type(value)(*mantissas.parts, *value.parts[1:])


@written("plain")
def between(weights: BlockSemiring, source: Any, target: Any, headroom: Any) -> BlockSemiring:
    """Plain weights from the mantissas of `source` to those of `target`, times 2 to the `headroom`."""
    if not isinstance(weights, ExtendedRange):
        return weights
    exponent = source.exponent + weights.exponent - target.exponent + headroom
    # The cap keeps a weight finite where it has no meaning: from the end of one sequence to the next.
    return Scaled(weights.mantissa * exponent.where(">", 1000.0, 1000.0, exponent).power_of_two())


@written()
def unit_of(value: ExtendedRange) -> BlockSemiring:
    """What a mantissa of 1 would stand for, all in the mantissa, with the headroom of scaled floats."""
    return ExtendedRange((value.exponent + Scaled.headroom).power_of_two(), value.exponent.like(0.0))


@written()
def power_near(value: ExtendedRange, other: ExtendedRange) -> BlockSemiring:
    """2 to the `other`'s exponent where that is near the value's, and elsewhere to the value's own."""
    gap = value.exponent - other.exponent
    return ExtendedRange(gap.like(1.0), (gap * gap).where("<=", NEAR**2, other.exponent, value.exponent))


@written(types.boolean)
def fits(value: ExtendedRange, other: ExtendedRange) -> Any:
    """Whether every lane has the `other`'s exponent, and is either 0 or has its mantissa in range."""
    builder, (mantissa, exponent) = value.mantissa.builder, value.parts
    strays = builder.or_(mantissa.holds("<", 1 / LARGEST_MANTISSA), mantissa.holds(">", LARGEST_MANTISSA))
    strays = builder.or_(
        builder.and_(strays, exponent.holds(">", -math.inf)), exponent.holds("!=", other.exponent)
    )
    return cgutils.is_null(builder, builder.bitcast(strays, ir.IntType(len(mantissa))))


@written(types.float64)
def magnitude(value: BlockSemiring) -> Any:
    return value.picked([0]).magnitude()[0]


@written(types.float64)
def lane_of(value: Scaled | MaxPlus, lane: Any) -> Any:
    return value.parts[0][lane]


@written()
def least_tied(best: MaxPlus) -> BlockSemiring:
    """The least score that ties with the best."""
    return MaxPlus(best.logs - TIE)


@written()
def crossed(value: BlockSemiring, pattern: Any) -> BlockSemiring:
    """In each lane j, what was in lane j xor `pattern`."""
    return type(value)(*(part.crossed(pattern) for part in value.parts))


@written()
def marked(marks: Scaled, scores: MaxPlus, bar: MaxPlus, pattern: Any) -> BlockSemiring:
    """Uses `marks` as bits. In each lane j whose score reaches the bar, it sets bit j xor `pattern`."""
    bits = marks.value.own_bits().crossed(pattern)
    return Scaled(marks.value.either(scores.logs.where(">=", bar.logs, bits, 0.0)))


@written(types.intp)
def bits_of(marks: BlockSemiring) -> Any:
    return marks.parts[0].builder.bitcast(marks.parts[0][0], _index)


@written(types.intp)
def lowest_bit(site: Site, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return site.builder.cttz(bits, cgutils.false_bit)


def _blocks_in(site: Site, table: Any) -> Any:
    return _index(1) if site.variant.small else site.builder.extract_value(table.shape, 1)


def _addresses(site: Site, table: Any, row: Any, block: Any) -> Iterator[Any]:
    """Where each part of a block begins."""
    builder, variant = site
    number = builder.add(builder.mul(row, _blocks_in(site, table)), block)
    start = builder.gep(table.data, [builder.mul(number, _index(variant.parts * variant.lanes))])
    return (builder.gep(start, [_index(part * variant.lanes)]) for part in range(variant.parts))


def _read(site: Site, address: Any) -> Lanes:
    vector = ir.VectorType(ir.DoubleType(), site.variant.lanes)
    return Lanes(site.builder, site.builder.load(site.builder.bitcast(address, vector.as_pointer()), align=8))


def _write(site: Site, address: Any, lanes: Lanes) -> None:
    site.builder.store(lanes.vector, site.builder.bitcast(address, lanes.vector.type.as_pointer()), align=8)
