"""Exact fractions where possible; otherwise an approximation that knows how far off it may be."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from assistant_core import ToolError

MOST_DIGITS = 10_000
WORKING_DIGITS = 100
SHOWN_DIGITS = 15
LONGEST_DECIMAL = 40
NEGLIGIBLE = Fraction(1, 10**40)
TOO_LARGE = f"A number here is too large, with over {MOST_DIGITS:,} digits written out. Work with its logarithm."

_precision_lock = threading.Lock()  # mpmath's precision is global


@dataclass(frozen=True)
class Number:
    value: Fraction
    error: Fraction = Fraction(0)

    @property
    def is_whole(self) -> bool:
        return not self.error and self.value.denominator == 1

    def __str__(self) -> str:
        value = self.value
        if self.error * 10 ** (SHOWN_DIGITS + 1) > abs(value):
            raise ToolError(f"This cannot be worked out to {SHOWN_DIGITS} digits. Simplify the terms that cancel.")
        if self.is_whole:
            return f"{Decimal(value.numerator):f}"  # `str` refuses long integers
        if not self.error and Fraction(full := _decimal(value, LONGEST_DECIMAL)) == value:
            return _written(full)
        before_point = int(magnitude(value)) + 1
        digits = max(SHOWN_DIGITS, before_point + 2) if before_point < LONGEST_DECIMAL - 2 else SHOWN_DIGITS
        return _written(_decimal(value, digits))

    @property
    def fraction(self) -> str:
        """Such as 340/9, where the decimal form is rounded and the fraction is short."""
        numerator, denominator = self.value.numerator, self.value.denominator
        is_short = not self.error and denominator < 10**6 and abs(numerator) < 10**12
        return str(self.value) if is_short and 10**20 % denominator else ""


def whole(value: int) -> Number:
    return Number(Fraction(value))


def magnitude(value: Fraction) -> float:
    """The logarithm of a number's size, which tells what an operation will cost before it runs."""
    return math.log10(abs(value.numerator)) - math.log10(value.denominator) if value else 0


def check_size(digits: float | Fraction) -> None:
    if not -MOST_DIGITS <= digits <= MOST_DIGITS:
        raise ToolError(TOO_LARGE)


def apply(function: Callable[..., Fraction | int], *operands: Number) -> Number:
    """A function whose result is exact when its operands are."""
    values = [operand.value for operand in operands]
    value = Fraction(function(*values))
    return _settled(value, _inherited_error(function, operands, value))


def approximate(name: str, *operands: Number) -> Number:
    """One of mpmath's functions or constants."""
    import mpmath

    # Long operands get more digits, so that nothing is lost from sin(1e100) or exp(1e-100) - 1.
    lengths = [abs(magnitude(x.value)) if x.error else _length(x.value) for x in operands]
    digits = WORKING_DIGITS + min(2 * int(max(lengths, default=0)), 0 if name == "gamma" else 1000)

    def function(*values: Fraction) -> Fraction:
        with _precision_lock, mpmath.workdps(digits + 10):
            result = getattr(mpmath, name)(*(mpmath.mpf(x.numerator) / x.denominator for x in values))
        if not isinstance(result, mpmath.mpf) or not mpmath.isfinite(result):
            raise ValueError(name)
        mantissa, exponent = map(int, result.man_exp)
        check_size((exponent + mantissa.bit_length()) * math.log10(2))
        return abs(mantissa) * Fraction(2) ** exponent * (-1 if result < 0 else 1)

    value = function(*(operand.value for operand in operands))
    return _settled(value, abs(value) / 10**digits + _inherited_error(function, operands, value))


def power(base: Number, exponent: Number) -> Number:
    if not base.value:
        if exponent.value < 0:
            raise ZeroDivisionError
        return whole(0 if exponent.value else 1)
    if base.value < 0:
        if exponent.error or exponent.value.denominator % 2 == 0:
            raise ToolError("An even or irrational root of a negative number is not a real number.")
        size = power(Number(-base.value, base.error), exponent)
        return Number(-size.value, size.error) if exponent.value.numerator % 2 else size
    if base == whole(1):
        return base
    near_one = abs(base.value - 1) < Fraction(1, 10**6)  # where a float's logarithm would come out as zero
    check_size(exponent.value * ((base.value - 1) * 3 / 7 if near_one else Fraction(magnitude(base.value))))
    if exponent.is_whole and not base.error and abs(exponent.value) * Fraction(_length(base.value)) <= MOST_DIGITS:
        return Number(base.value**exponent.value.numerator)
    if magnitude(exponent.value) > 500:
        raise ToolError(TOO_LARGE)
    return approximate("power", base, exponent)


def _length(value: Fraction) -> float:
    return math.log10(max(abs(value.numerator), value.denominator))


def _inherited_error(
    function: Callable[..., Fraction | int], operands: tuple[Number, ...], result: Fraction
) -> Fraction:
    """How far the result moves when each operand moves by its own error."""
    error = Fraction(0)
    for at, operand in enumerate(operands):
        if operand.error:
            moved = [other.value + (other.error if index == at else 0) for index, other in enumerate(operands)]
            error += abs(function(*moved) - result)
    return error


def _settled(value: Fraction, error: Fraction) -> Number:
    """Keep a result short, and recognise the simple number behind sqrt(2)^2 or sin(pi)."""
    check_size(magnitude(value))
    if _length(value) > 2 * MOST_DIGITS:
        rounded = Fraction(_decimal(value, WORKING_DIGITS))
        value, error = rounded, error + abs(rounded - value)
    if not error:
        return Number(value)
    simple = value.limit_denominator(10**9)
    if abs(simple - value) <= 2 * error < NEGLIGIBLE:
        return Number(simple)
    return Number(value, Fraction(2) ** math.ceil(magnitude(error) / math.log10(2) - 1e-6))


def _decimal(value: Fraction, digits: int) -> Decimal:
    context = Context(prec=digits, rounding=ROUND_HALF_UP)
    return context.normalize(context.divide(Decimal(value.numerator), Decimal(value.denominator)))


def _written(value: Decimal) -> str:
    return f"{value:f}" if -10 < value.adjusted() < LONGEST_DECIMAL - 2 else f"{value:e}"
