"""A part of an expression: its value, and how it was read."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

from assistant_core import ToolError
from assistant_tools.calculator.functions import FUNCTIONS, KEEP_THE_UNIT
from assistant_tools.calculator.number import Number
from assistant_tools.calculator.units import Quantity

T = TypeVar("T")


@dataclass(frozen=True)
class Term:
    value: Quantity
    text: str
    is_percentage: bool = False

    @property
    def number(self) -> Number:
        return self.value.to(()).number


def call(name: str, values: list[Quantity], text: str) -> Term:
    name = "ln" if name == "log" and len(values) == 1 else name
    text = f"{name}({text})"
    if name in ("sqrt", "cbrt") and len(values) == 1:
        return Term(values[0].raised(Number(Fraction(1, 2 if name == "sqrt" else 3))), text)
    unit = values[0].unit if values and name in KEEP_THE_UNIT else ()
    numbers = [value.to(() if name == "round" and at else unit).number for at, value in enumerate(values)]
    return Term(Quantity(attempt(text, FUNCTIONS[name], numbers), unit), text)


def attempt(text: str, function: Callable[..., T], numbers: list[Number]) -> T:
    try:
        return function(*numbers)
    except (ValueError, ZeroDivisionError):
        raise ToolError(f"{text} is undefined: it has no real value.") from None
    except TypeError:
        raise ToolError(f"{text} has the wrong number of arguments.") from None
