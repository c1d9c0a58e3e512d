"""Single probabilities, and how they are written: as decimals, fractions or logs."""

import math
from dataclasses import dataclass, replace
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from enum import Enum
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np

from .arrays import log_of_fraction

# What is left of a float's digits after a long run of logs; rounding to it first removes the noise.
_TRUSTED_DIGITS = 12
_READABLE_DENOMINATOR = 10**9
_TYPED_LENGTH = 8


@dataclass(frozen=True)
class LogFloat:
    """A number that is not negative, held as its natural log so that 3.2e-1200 keeps its digits."""

    log: float

    @staticmethod
    def of(value: "float | Number") -> "LogFloat":
        return value if isinstance(value, LogFloat) else LogFloat(log_of_fraction(Fraction(value)))

    def __bool__(self) -> bool:
        return self.log > -math.inf

    def __float__(self) -> float:
        return math.exp(self.log)

    def __add__(self, other: "Number") -> "LogFloat":
        return LogFloat(float(np.logaddexp(self.log, log_of(other))))

    def __mul__(self, other: "Number") -> "LogFloat":
        return LogFloat(self.log + log_of(other))

    def __truediv__(self, other: "Number") -> "LogFloat":
        return LogFloat(self.log - log_of(other))

    def __rtruediv__(self, other: "Number") -> "LogFloat":
        return LogFloat(log_of(other) - self.log)

    __radd__ = __add__
    __rmul__ = __mul__


Number: TypeAlias = Fraction | LogFloat


def as_number(element: Any) -> Number:
    """One element of a table of logs or of fractions."""
    return element if isinstance(element, Fraction) else LogFloat(float(element))


def log_of(number: Number) -> float:
    return number.log if isinstance(number, LogFloat) else log_of_fraction(number)


def as_fraction(value: Fraction) -> str:
    """A fraction as text. It goes through Decimal, since Python will not print an int of 4,301 digits."""
    top, bottom = Decimal(value.numerator), Decimal(value.denominator)
    return str(top) if bottom == 1 else f"{top}/{bottom}"


def as_decimal(number: Number, digits: int) -> str:
    """Write a number to `digits` significant digits, halves up. Only an exact one drops its last zeros."""
    if not number:
        return "0"
    rounded = _rounded(number, digits)
    if rounded != _rounded(number, max(_TRUSTED_DIGITS, digits)):  # 0.99999 is 1.00, not 1.
        rounded = rounded.quantize(
            Decimal(1).scaleb(rounded.adjusted() + 1 - digits, _context(1)), context=_context(digits)
        )
    if -5 < rounded.adjusted() < 6:
        return f"{rounded:f}"
    return f"{rounded:e}".replace("e+", "e")


@cache
def _context(digits: int) -> Context:
    return Context(prec=digits, rounding=ROUND_HALF_UP, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])


def _rounded(number: Number, digits: int) -> Decimal:
    context = _context(digits)
    if isinstance(number, Fraction):
        return context.divide(Decimal(number.numerator), Decimal(number.denominator)).normalize(context)
    return _trusted(number).normalize(context)


@lru_cache(256)  # Writing one number asks three times.
def _trusted(number: LogFloat) -> Decimal:
    """The number to as many digits as its log holds. Each digit of the log's whole part costs one."""
    digits = max(1, _TRUSTED_DIGITS - int(math.log10(max(1.0, abs(number.log))))) if number else 1
    if abs(number.log) < 700:
        return Decimal(f"{math.exp(number.log):.{digits}g}")
    return _context(digits).exp(Decimal(number.log))


class Form(Enum):
    DECIMAL = "decimal"
    FRACTION = "fraction"
    LOG = "log"


@dataclass(frozen=True)
class NumberStyle:
    form: Form = Form.DECIMAL
    digits: int = 3
    base: float = math.e

    def write(self, number: Number) -> str:
        if self.form is Form.LOG:
            return self._as_log(log_of(number))
        if isinstance(number, Fraction) and self.shows_fraction(number):
            return as_fraction(number)
        return as_decimal(number, self.digits)

    def without_logs(self) -> "NumberStyle":
        """The style for counts, means and random numbers, which nobody reads as logs."""
        return replace(self, form=Form.DECIMAL) if self.form is Form.LOG else self

    def labelled(self, number: Number) -> str:
        """Write a number for a sentence, where a bare log would be mistaken for the number itself."""
        if self.form is not Form.LOG:
            return self.write(number)
        base = "e" if self.base == math.e else f"{self.base:g}"
        return f"{base}^({self.write(number)})" if number else "0"

    def as_typed(self, text: str) -> str | None:
        """A table's cell keeps its own spelling among decimals, if that is short."""
        return text if self.form is Form.DECIMAL and len(text) <= _TYPED_LENGTH else None

    def shows_fraction(self, number: Number) -> bool:
        """False if fractions are not wanted, or if this one is unknown or too long to read."""
        return (
            self.form is Form.FRACTION
            and isinstance(number, Fraction)
            and number.denominator <= _READABLE_DENOMINATOR
        )

    def needs_exact(self, number: Number) -> bool:
        """Whether the fraction is wanted, or the float is too near a half to be rounded."""
        if isinstance(number, Fraction) or self.form is Form.LOG:
            return False
        if self.form is Form.FRACTION:
            return True
        digits = _trusted(number).normalize(_context(_TRUSTED_DIGITS)).as_tuple().digits
        return len(digits) == self.digits + 1 and digits[-1] == 5

    def is_rounded(self, number: Number) -> bool:
        """Whether what is written differs from the number, so that it takes ≈ instead of =."""
        if self.form is Form.LOG:
            return bool(number) and abs(log_of(number)) > 1e-12
        if not number or self.shows_fraction(number):
            return False
        return _rounded(number, self.digits) != _rounded(number, max(_TRUSTED_DIGITS, self.digits))

    def as_printed(self, number: Number) -> Number:
        """The value that a reader takes from what is written."""
        if not number or self.shows_fraction(number):
            return number
        if self.form is Form.LOG:
            return LogFloat(round(log_of(number) / math.log(self.base), self.digits) * math.log(self.base))
        rounded = _rounded(number, self.digits)
        # As a fraction, 1e-1000000 would take a million digits.
        return (
            Fraction(rounded)
            if abs(rounded.adjusted()) < 400
            else LogFloat(float(_context(17).ln(rounded.copy_abs())))
        )

    def _as_log(self, natural: float) -> str:
        if natural == -math.inf:
            return "−∞"
        text = f"{natural / math.log(self.base):.{self.digits}f}"
        return "0" if float(text) == 0 and abs(natural) < 1e-12 else text.replace("-", "−")
