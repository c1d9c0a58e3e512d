"""A student's number or arithmetic, and the values that it is a fair rounding of."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from ..base import Message, Refusal
from ..base.arrays import log_of_fraction
from ..base.formula import NoFormula, evaluate
from ..base.number_style import Form, NumberStyle
from ..base.typed_number import parse_number, plain

# A lesson's prediction is worked from the rounded numbers on show, so its log may be this far out.
GUESS_DOUBT = 0.002

_LOGS_OF_ZERO = ("-∞", "−∞", "-inf", "−inf")
_NOISE = 1e-9
_LARGEST_LOG = 1e50
_DECIMAL = re.compile(r"\d*[.,]\d+")
# Subtracting nearly equal decimals must not make any answer right.
_MOST_SLACK = Fraction(1, 50)

Parameters: TypeAlias = Mapping[str, Fraction]


class Written(NamedTuple):
    """Natural logs of the number, and of the least and the most that round to it."""

    log: float
    least: float
    most: float
    decimals: int | None = None

    @property
    def doubt(self) -> float:
        """How far its log may be from the log of the number before rounding."""
        return self.log - self.least if self.least > -math.inf else 0.0

    def fits(self, log: float, doubt: float = 0) -> bool:
        return self.least - doubt - _NOISE <= log <= self.most + doubt + _NOISE


def read_written(
    text: str, style: NumberStyle, parameters: Parameters | None = None, *, may_vanish: bool = False
) -> Written | None:
    """Read a probability, or give None. A fraction is exact, and a decimal may be rounded at its last place.

    Rounding must keep two decimals or two significant digits, so 0.3 is read as 0.30. Zero is exact, unless
    the value `may_vanish`, as a belief of 0.001 does in 0.00.
    """
    result = _result(text)
    if style.form is Form.LOG and unicodedata.normalize("NFKC", result).lower() in _LOGS_OF_ZERO:
        return Written(-math.inf, -math.inf, -math.inf)
    if (numeral := parse_number(result)) is None:
        return _read_arithmetic(result, style, parameters)
    # The power stays apart, because a long run's 3.2e-1200 is past what a table's cell may hold.
    value, places, power = numeral.mantissa, numeral.places, numeral.power
    if style.form is not Form.LOG:
        return _as_probability(value, places, power, may_vanish) if value >= 0 else None
    if abs(value) >= _LARGEST_LOG or abs(power) >= 50:
        return None
    half = 0 if places is None else 10.0 ** -max(places - power, 2) / 2
    return _as_log(float(value) * 10.0**power, half, style.base)


def read_answer(
    text: str, style: NumberStyle, parameters: Parameters, may_exceed_1: bool, may_vanish: bool
) -> Written | None:
    """Read a probability or its log. No probability is negative, so the sign tells which was meant.

    `style` decides only for 0 and for a value that `may_exceed_1`, whose log may have either sign.
    """
    as_log = read_written(text, replace(style, form=Form.LOG), parameters)
    is_log = as_log is not None and as_log.log < 0
    if is_log or (style.form is Form.LOG and (may_exceed_1 or (as_log is not None and as_log.log == 0))):
        return as_log
    return read_written(text, replace(style, form=Form.DECIMAL), parameters, may_vanish=may_vanish)


def why_unreadable(text: str, parameters: Parameters) -> Message | None:
    """The fault in an answer's arithmetic, such as an unknown parameter."""
    try:
        evaluate(_result(text), parameters)
    except Refusal as refusal:
        if not isinstance(refusal, NoFormula):
            return Message("This cannot be worked out: {cause}.", cause=refusal.message)
    return None


def _result(text: str) -> str:
    """The last part of an answer that shows its working, as in 0.8*0.9 = 0.72."""
    return re.split("[≈=＝]", text)[-1].strip()


def _read_arithmetic(text: str, style: NumberStyle, parameters: Parameters | None) -> Written | None:
    """Arithmetic is exact, but each decimal in it of three or more significant digits may be rounded."""
    text = plain(text)
    try:
        value = evaluate(text, parameters)
        # Writing a 5 after a decimal moves it by the most that rounding can have.
        moved = (
            f"{text[: match.end()]}5{text[match.end() :]}"
            for match in _DECIMAL.finditer(text)
            if len(re.sub(r"\D", "", match[0]).lstrip("0")) >= 3
        )
        slack = min(
            sum((abs(evaluate(each, parameters) - value) for each in moved), Fraction(0)),
            abs(value) * _MOST_SLACK,
        )
    except Refusal:
        return None
    if style.form is Form.LOG:
        return _as_log(float(value), float(slack), style.base) if abs(value) < _LARGEST_LOG else None
    if value < 0:
        return None
    return Written(log_of_fraction(value), log_of_fraction(value - slack), log_of_fraction(value + slack))


def _as_probability(value: Fraction, places: int | None, power: int, may_vanish: bool) -> Written:
    """The range that rounds to `value` × 10^`power`, where `value` was written with `places` decimals."""

    def log(number: Fraction) -> float:
        return log_of_fraction(max(number, Fraction(0))) + power * math.log(10)

    if places is None or not (value or (may_vanish and places - power >= 2)):
        return Written(log(value), log(value), log(value))

    def last_place(near: Fraction) -> int:
        second_digit = 1 - math.floor(log_of_fraction(near) / math.log(10) + _NOISE) if value else places
        return max(places, min(2 + power, second_digit))

    # Just below a power of ten the second digit is a place further on: 0.96 does not round to 1.0.
    below, above = last_place(value * Fraction(999_999, 1_000_000)), last_place(value)
    least, most = value - Fraction(10) ** -below / 2, value + Fraction(10) ** -above / 2
    return Written(log(value), log(least), log(most), above - power)


def _as_log(value: float, slack: float, base: float) -> Written:
    log, least, most = ((value + shift) * math.log(base) for shift in (0, -slack, slack))
    return Written(log, least, most)
