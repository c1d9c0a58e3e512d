"""Floats side by side in a vector register. Each operation here writes instructions into a kernel.

numba's own vectoriser leaves loops this short alone. LLVM splits these vectors to suit any processor.
"""

from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba.core import cgutils

_BIAS, _MANTISSA_BITS = 1023, 52


@dataclass(frozen=True)
class Lanes:
    builder: Any
    vector: Any

    @staticmethod
    def filled(builder: Any, count: int, value: Any) -> "Lanes":
        """`value` is a Python float, or a float in the kernel."""
        single = ir.Constant(ir.VectorType(ir.DoubleType(), 1), None)
        number = value if isinstance(value, ir.Value) else ir.DoubleType()(value)
        return Lanes(builder, builder.insert_element(single, number, cgutils.int32_t(0))).picked([0] * count)

    def __len__(self) -> int:
        return int(self.vector.type.count)

    def like(self, value: Any) -> "Lanes":
        return value if isinstance(value, Lanes) else Lanes.filled(self.builder, len(self), value)

    def picked(self, lanes: list[int]) -> "Lanes":
        order = ir.Constant(ir.VectorType(cgutils.int32_t, len(lanes)), lanes)
        return self._made(self.builder.shuffle_vector(self.vector, self.vector, order))

    def crossed(self, pattern: Any) -> "Lanes":
        """In each lane j, lane j xor `pattern`. Once LLVM knows the pattern, it needs only that shuffle."""
        builder, lanes = self.builder, self
        for bit in (2**power for power in reversed(range(len(self).bit_length() - 1))):
            is_set = cgutils.is_not_null(builder, builder.and_(pattern, cgutils.intp_t(bit)))
            swapped = lanes.picked([lane ^ bit for lane in range(len(self))])
            lanes = self._made(builder.select(is_set, swapped.vector, lanes.vector))
        return lanes

    def __getitem__(self, lane: Any) -> Any:
        return self.builder.extract_element(self.vector, cgutils.intp_t(lane) if lane == 0 else lane)

    def __add__(self, other: Any) -> "Lanes":
        return self._arithmetic(self.builder.fadd, other)

    def __sub__(self, other: Any) -> "Lanes":
        return self._arithmetic(self.builder.fsub, other)

    def __mul__(self, other: Any) -> "Lanes":
        return self._arithmetic(self.builder.fmul, other)

    def __truediv__(self, other: Any) -> "Lanes":
        return self._arithmetic(self.builder.fdiv, other)

    def holds(self, comparison: str, other: Any) -> Any:
        """Whether the comparison holds in each lane, which it never does for NaN."""
        return self.builder.fcmp_ordered(comparison, self.vector, self.like(other).vector)

    def where(self, comparison: str, other: Any, then: Any, otherwise: Any) -> "Lanes":
        holds = self.holds(comparison, other)
        return self._made(self.builder.select(holds, self.like(then).vector, self.like(otherwise).vector))

    def maximum(self, other: Any) -> "Lanes":
        """The larger in each lane, or `other` where either is NaN."""
        return self.where(">", other, self, other)

    def rounded(self) -> "Lanes":
        shape = self.vector.type
        name, signature = f"llvm.rint.v{len(self)}f64", ir.FunctionType(shape, [shape])
        rint = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self._made(self.builder.call(rint, [self.vector]))

    def power_of_two(self) -> "Lanes":
        """2 to the power of whole numbers up to 1023. NaN, or a result too small for a float, gives 0."""
        # Adding 2⁵² leaves a whole number in a float's lowest bits, from where it moves up into the exponent.
        biased = self.maximum(-_BIAS) + (2.0**_MANTISSA_BITS + _BIAS)
        return self._from_bits(self.builder.shl(biased._bits(), self._whole(_MANTISSA_BITS)))

    def exponent(self) -> "Lanes":
        """⌊log₂⌋ of a positive number."""
        field = self.builder.lshr(self._bits(), self._whole(_MANTISSA_BITS))
        offset = self.like(2.0**_MANTISSA_BITS)
        return self._from_bits(field).either(offset) - (offset + _BIAS)

    def mantissa(self) -> "Lanes":
        """A positive number over 2 to its exponent, from 1 up to 2."""
        fraction = self.builder.and_(self._bits(), self._whole(2**_MANTISSA_BITS - 1))
        return self._from_bits(fraction).either(self.like(1.0))

    def own_bits(self) -> "Lanes":
        """In each lane j, only bit j set."""
        return self._from_bits(ir.Constant(self._whole(0).type, [1 << lane for lane in range(len(self))]))

    def either(self, other: "Lanes") -> "Lanes":
        """The bits that are set in either."""
        return self._from_bits(self.builder.or_(self._bits(), other._bits()))

    def _arithmetic(self, instruction: Any, other: Any) -> "Lanes":
        return self._made(instruction(self.vector, self.like(other).vector, flags=["contract"]))

    def _whole(self, number: int) -> Any:
        return ir.Constant(ir.VectorType(ir.IntType(64), len(self)), [number] * len(self))

    def _bits(self) -> Any:
        return self.builder.bitcast(self.vector, self._whole(0).type)

    def _from_bits(self, bits: Any) -> "Lanes":
        return self._made(self.builder.bitcast(bits, self.vector.type))

    def _made(self, vector: Any) -> "Lanes":
        return Lanes(self.builder, vector)
