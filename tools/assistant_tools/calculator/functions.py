"""The functions and constants that an expression can name."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce

from assistant_core import ToolError
from assistant_tools.calculator.number import Number, apply, approximate, check_size, power, whole

LONGEST_RANGE = 10_000
Function = Callable[..., Number]

add, subtract = partial(apply, operator.add), partial(apply, operator.sub)
multiply, divide = partial(apply, operator.mul), partial(apply, operator.truediv)
sin, cos, ln = partial(approximate, "sin"), partial(approximate, "cos"), partial(approximate, "ln")
pi = partial(approximate, "pi")


def radians(x: Number) -> Number:
    return divide(multiply(x, pi()), whole(180))


def factorial(x: Number) -> Number:
    (n,) = _integers(x)
    check_size(n)
    check_size(math.lgamma(n + 1) / math.log(10))
    return whole(math.factorial(n))


def integer_range(*bounds: Number) -> list[Number]:
    numbers = range(*_integers(*bounds))
    if numbers[LONGEST_RANGE:]:
        raise ToolError(f"A range of over {LONGEST_RANGE:,} numbers is too large. Use a formula, such as n*(n+1)/2.")
    return [whole(n) for n in numbers]


def _integers(*numbers: Number) -> list[int]:
    if not all(x.is_whole for x in numbers):
        raise ValueError("whole numbers only")
    return [x.value.numerator for x in numbers]


def _comb(total: Number, chosen: Number) -> Number:
    n, k = _integers(total, chosen)
    if (fewer := min(k, n - k)) > 0:
        check_size(fewer * Fraction(math.log10(n) - math.log10(fewer)))  # a lower bound; `apply` checks the result
    return apply(lambda: math.comb(n, k))


def _perm(total: Number, chosen: Number | None = None) -> Number:
    n, k = _integers(total, chosen or total)
    if 0 < k <= n:
        check_size(k * Fraction(math.log10(n) - math.log10(math.e)))  # a lower bound too
    return apply(lambda: math.perm(n, k))


def _pow(base: Number, exponent: Number, modulus: Number | None = None) -> Number:
    if modulus is None:
        return power(base, exponent)
    b, e, m = _integers(base, exponent, modulus)
    if max(e.bit_length(), m.bit_length()) > 4096:
        raise ToolError("An exponent or modulus of over 4,096 bits is too large.")
    return whole(pow(b, e, m))


def _round(x: Number, places: Number = whole(0)) -> Number:  # noqa: B008  it is immutable
    """Halves go away from zero, as in school and in spreadsheets."""
    (count,) = _integers(places)
    check_size(count)
    scale = Fraction(10) ** count
    return apply(lambda v: math.floor(abs(v) * scale + Fraction(1, 2)) / scale * (-1 if v < 0 else 1), x)


def _bounded(name: str, x: Number) -> Number:
    """A function that grows at least as fast as e^x."""
    check_size(x.value * 3 / 7)
    return approximate(name, x)


def _root(x: Number, degree: Number) -> Number:
    return power(x, divide(whole(1), degree))


def _log(x: Number, base: Number | None = None) -> Number:
    return divide(ln(x), ln(base)) if base else ln(x)


def _sum(*numbers: Number) -> Number:
    return reduce(add, numbers, whole(0))


def _mean(*numbers: Number) -> Number:
    return divide(_sum(*numbers), whole(len(numbers)))


def _median(*numbers: Number) -> Number:
    ordered = sorted(numbers, key=lambda x: x.value)
    return _mean(*ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1])


def _variance(*numbers: Number, lost: int = 1) -> Number:
    mean = _mean(*numbers)
    return divide(_sum(*(apply(lambda x, m: (x - m) ** 2, x, mean) for x in numbers)), whole(len(numbers) - lost))


def _pairwise(function: Callable[[int, int], int], *numbers: Number) -> Number:
    return reduce(lambda a, b: apply(partial(function, *_integers(a, b))), numbers)


CONSTANTS: dict[str, Callable[[], Number]] = {
    "pi": pi,
    "e": partial(approximate, "e"),
    "tau": lambda: multiply(whole(2), pi()),
}
OF_AN_ANGLE: dict[str, Function] = {
    "sin": sin,
    "cos": cos,
    "tan": lambda x: divide(sin(x), cos(x)),
    "cot": lambda x: divide(cos(x), sin(x)),
    "sec": lambda x: divide(whole(1), cos(x)),
    "csc": lambda x: divide(whole(1), sin(x)),
}
OF_ONE: dict[str, Function] = {
    **OF_AN_ANGLE,
    **{name: partial(approximate, name) for name in ("asin", "acos", "atan", "asinh", "acosh", "atanh", "erf")},
    **{name: partial(_bounded, name) for name in ("exp", "sinh", "cosh", "gamma")},
    "tanh": partial(approximate, "tanh"),
    "ln": ln,
    "log10": lambda x: _log(x, whole(10)),
    "log2": lambda x: _log(x, whole(2)),
    "sqrt": lambda x: _root(x, whole(2)),
    "cbrt": lambda x: _root(x, whole(3)),
    "abs": partial(apply, abs),
    "floor": partial(apply, math.floor),
    "ceil": partial(apply, math.ceil),
    "trunc": partial(apply, math.trunc),
    "float": lambda x: x,
    "radians": radians,
    "degrees": lambda x: divide(multiply(x, whole(180)), pi()),
    "factorial": factorial,
}
FUNCTIONS: dict[str, Function] = {
    **OF_ONE,
    "log": _log,
    "root": _root,
    "pow": _pow,
    "round": _round,
    "comb": _comb,
    "perm": _perm,
    "mod": partial(apply, operator.mod),
    "atan2": partial(approximate, "atan2"),
    "hypot": lambda *sides: _root(_sum(*(multiply(x, x) for x in sides)), whole(2)),
    "gcd": partial(_pairwise, math.gcd),
    "lcm": partial(_pairwise, math.lcm),
    "sum": _sum,
    "prod": lambda *numbers: reduce(multiply, numbers, whole(1)),
    "len": lambda *numbers: whole(len(numbers)),
    "min": lambda *numbers: min(numbers, key=lambda x: x.value),
    "max": lambda *numbers: max(numbers, key=lambda x: x.value),
    "mean": _mean,
    "median": _median,
    "variance": _variance,
    "pvariance": partial(_variance, lost=0),
    "stdev": lambda *numbers: _root(_variance(*numbers), whole(2)),
    "pstdev": lambda *numbers: _root(_variance(*numbers, lost=0), whole(2)),
}
KEEP_THE_UNIT = {"abs", "floor", "ceil", "trunc", "round", "sum", "min", "max", "mean", "median", "stdev", "hypot"}
SPELLINGS = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan")},
    "lg": "log10",
    "power": "pow",
    "fabs": "abs",
    "int": "trunc",
    "ceiling": "ceil",
    "fact": "factorial",
    "avg": "mean",
    "average": "mean",
    "fsum": "sum",
    "product": "prod",
    "count": "len",
    "stddev": "stdev",
    "ncr": "comb",
    "choose": "comb",
    "binomial": "comb",
    "npr": "perm",
}
