"""The three ways that a kernel counts. The same source is compiled for each.

An instance is a block of probabilities, one for each lane, while a kernel is being compiled. The static
methods convert whole NumPy tables, whose last two axes are the block's parts and its lanes.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from ...base import Floats, log
from .lanes import Lanes

LN2 = math.log(2)
# The series for 2ˣ, which leaves out less than a rounding error for |x| ≤ 1/2.
_SERIES = [LN2**power / math.factorial(power) for power in range(14)]
# In extended range, a state's exponent stays as it is while its mantissa is within this factor of 1.
LARGEST_MANTISSA = 2.0**200
# A move leaves it as it is unless the largest way in has an exponent more than this far away.
NEAR = 64.0


class BlockSemiring(ABC):
    zero: ClassVar[tuple[float, ...]]  # A value for each part.
    log_unit: ClassVar[float] = LN2  # The log of what a lift of 1 multiplies by.
    headroom: ClassVar[int] = 0  # Likelihoods are stored times 2 to this power.

    def __init__(self, *parts: Lanes) -> None:
        self.parts = parts

    @abstractmethod
    def __add__(self, other: Self) -> Self: ...

    @abstractmethod
    def __mul__(self, other: Self) -> Self: ...

    @abstractmethod
    def magnitude(self) -> Lanes:
        """The power of two that rescaling should look at; −inf for 0."""

    @abstractmethod
    def lifted(self, exponent: Lanes) -> Self:
        """This block times 2 to a whole power."""

    @classmethod
    @abstractmethod
    def from_logs(cls, logs: Lanes, lift: Any) -> Self:
        """The block that has these logs, times 2 to the whole power `lift`."""

    @staticmethod
    @abstractmethod
    def parts_of(probabilities: Floats) -> list[Floats]: ...

    @staticmethod
    @abstractmethod
    def logs_of(table: Floats) -> Floats: ...

    @classmethod
    def plain(cls) -> "type[BlockSemiring]":
        """What its mantissas count in. A number with no exponent of its own is all mantissa."""
        return cls

    def tidied(self) -> Self:
        """The same value, with a mantissa from 1 up to 2 if it has an exponent of its own."""
        return self

    def picked(self, lanes: list[int]) -> Self:
        return type(self)(*(part.picked(lanes) for part in self.parts))

    def summed(self) -> Self:
        """The sum of all lanes, in every lane."""
        count = len(self.parts[0])
        total = self
        while half := len(total.parts[0]) // 2:
            total = total.picked([*range(half)]) + total.picked([*range(half, 2 * half)])
        return total.picked([0] * count)


class Scaled(BlockSemiring):
    """Ordinary floats: the fastest, and right as long as no number that matters underflows."""

    zero = (0.0,)
    # A likelihood too small for a float can still make a belief that is not, so none of those may be lost.
    headroom = 760

    @property
    def value(self) -> Lanes:
        return self.parts[0]

    def __add__(self, other: Self) -> Self:
        return type(self)(self.value + other.value)

    def __mul__(self, other: Self) -> Self:
        return type(self)(self.value * other.value)

    def magnitude(self) -> Lanes:
        return self.value.where(">", 0.0, self.value.exponent(), -math.inf)

    def lifted(self, exponent: Lanes) -> Self:
        return type(self)(self.value * exponent.power_of_two())

    @classmethod
    def from_logs(cls, logs: Lanes, lift: Any) -> Self:
        mantissa, exponent = _exp(logs)
        return cls(mantissa * (exponent + lift).power_of_two())

    @staticmethod
    def parts_of(probabilities: Floats) -> list[Floats]:
        return [probabilities]

    @staticmethod
    def logs_of(table: Floats) -> Floats:
        return log(table[..., 0, :])


class ExtendedRange(BlockSemiring):
    """A mantissa times 2 to an exponent that is a float of its own, or −inf for 0. It never underflows.

    Exponents change as seldom as they can, so that most steps need to work only on the mantissas.
    """

    zero = (0.0, -math.inf)

    @property
    def mantissa(self) -> Lanes:
        return self.parts[0]

    @property
    def exponent(self) -> Lanes:
        return self.parts[1]

    @classmethod
    def plain(cls) -> type[BlockSemiring]:
        return Scaled

    def __add__(self, other: Self) -> Self:
        exponent = self.exponent.maximum(other.exponent)
        mine, theirs = (term.mantissa * (term.exponent - exponent).power_of_two() for term in (self, other))
        return type(self)(mine + theirs, exponent)

    def __mul__(self, other: Self) -> Self:
        return type(self)(self.mantissa * other.mantissa, self.exponent + other.exponent)

    def magnitude(self) -> Lanes:
        return self.exponent

    def lifted(self, exponent: Lanes) -> Self:
        return type(self)(self.mantissa, self.exponent + exponent)

    def tidied(self) -> Self:
        return type(self)(self.mantissa.mantissa(), self.exponent + self.mantissa.exponent())

    @classmethod
    def from_logs(cls, logs: Lanes, lift: Any) -> Self:
        mantissa, exponent = _exp(logs)
        # With an exponent of 0, a likelihood leaves a state's own exponent as it is.
        near = exponent.where(">", -math.log2(LARGEST_MANTISSA), exponent, 0.0)
        return cls(mantissa * near.power_of_two(), exponent - near + lift)

    @staticmethod
    def parts_of(probabilities: Floats) -> list[Floats]:
        mantissas, exponents = np.frexp(probabilities)
        return [2 * mantissas, np.where(probabilities > 0, exponents - 1, -math.inf)]

    @staticmethod
    def logs_of(table: Floats) -> Floats:
        return log(table[..., 0, :]) + LN2 * table[..., 1, :]


class MaxPlus(BlockSemiring):
    """Viterbi's logs, in which a sum keeps its largest term.

    They cannot underflow, but are rescaled to within ±32 all the same, so that ties are judged alike
    at every tick. A lift of 1 adds a half, which is exact, so a score of any size is lifted to near 0.
    """

    zero = (-math.inf,)
    log_unit = 0.5

    @property
    def logs(self) -> Lanes:
        return self.parts[0]

    def __add__(self, other: Self) -> Self:
        return type(self)(self.logs.maximum(other.logs))

    def __mul__(self, other: Self) -> Self:
        return type(self)(self.logs + other.logs)

    def magnitude(self) -> Lanes:
        return self.logs * 2.0 + 64.0

    def lifted(self, exponent: Lanes) -> Self:
        return type(self)(self.logs + exponent * self.log_unit)

    @classmethod
    def from_logs(cls, logs: Lanes, lift: Any) -> Self:
        return cls(logs)

    @staticmethod
    def parts_of(probabilities: Floats) -> list[Floats]:
        return [log(probabilities)]

    @staticmethod
    def logs_of(table: Floats) -> Floats:
        return table[..., 0, :]


def _exp(logs: Lanes) -> tuple[Lanes, Lanes]:
    """e to these powers, as a mantissa near 1 and a whole power of two."""
    power = logs * (1 / LN2)
    exponent = power.rounded()
    rest = power - exponent
    # A log of −inf leaves NaN here, and one too large to have a fractional part leaves noise.
    rest = (rest * rest).where("<", 0.26, rest, 0.0)
    # Estrin's scheme: pairing terms makes a shorter chain to wait for than Horner's would.
    terms = [rest.like(coefficient) for coefficient in _SERIES]
    while len(terms) > 1:
        pairs = [low + high * rest for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms, rest = pairs + terms[2 * len(pairs) :], rest * rest
    return terms[0], exponent
