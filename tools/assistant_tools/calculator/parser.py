"""Reads an expression by recursive descent, working out its value and writing down how it was read."""

import operator
from collections.abc import Callable

from assistant_core import ToolError
from assistant_tools.calculator import functions
from assistant_tools.calculator.cursor import Cursor
from assistant_tools.calculator.functions import CONSTANTS, FUNCTIONS, OF_AN_ANGLE, OF_ONE
from assistant_tools.calculator.number import Number, apply, whole
from assistant_tools.calculator.terms import Term, attempt, call
from assistant_tools.calculator.tokens import Token, tokenize
from assistant_tools.calculator.units import Quantity, conventions, unit_named, written

DEEPEST = 50
KEYWORDS = ("to", "in", "of", "off", "mod")
COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
CLOSING = {"(": ")", "[": "]"}


def evaluate(expression: str) -> tuple[str, str]:
    """The expression as it was read, and its value."""
    try:
        return Parser(tokenize(expression)).statement()
    except ZeroDivisionError:
        raise ToolError("The result is undefined: this is a division by zero.") from None


class Parser(Cursor):
    """The methods go from the loosest binding to the tightest."""

    def __init__(self, tokens: list[Token]) -> None:
        super().__init__(tokens)
        self.depth = 0
        self.notes: list[str] = []  # on conventions that the user may not have meant

    def statement(self) -> tuple[str, str]:
        term = self.conversion()
        if sign := self.take(*COMPARISONS):
            other = self.conversion()
            self.expect("")
            difference = functions.subtract(term.value.number, other.value.to(term.value.unit).number)
            holds = getattr(operator, COMPARISONS[sign])(difference.value, 0)
            return f"({term.text} {sign} {other.text})", str(holds).lower()
        self.expect("")
        fraction = term.value.number.fraction
        notes = [f"exactly {fraction}"] if fraction and fraction != term.text.replace(" ", "") else []
        notes += dict.fromkeys(self.notes)
        return term.text, str(term.value) + (f" ({'; '.join(notes)})" if notes else "")

    def conversion(self) -> Term:
        term = self.sum()
        if not self.take("to", "in"):
            return term
        unit, text = self.unit()
        return Term(term.value.to(unit.unit), f"{term.text} to {text}")

    def sum(self) -> Term:
        left, is_sum = self.product(), False
        while sign := self.take("+", "-"):
            right = self.product()
            combine = functions.add if sign == "+" else functions.subtract
            if right.is_percentage and not left.is_percentage and left.text != "1":  # 200 + 10% is 220
                value = left.value.times(Quantity(combine(whole(1), right.number)))
                text = f"({left.text})" if is_sum else left.text
                left, is_sum = Term(value, f"{text} * (1 {sign} {right.text})"), False
            else:
                value = Quantity(combine(left.value.number, right.value.beside(left.value)), left.value.unit)
                left, is_sum = Term(value, f"{left.text} {sign} {right.text}", left.is_percentage), True
        return left

    def product(self) -> Term:
        left = self.signed()
        while sign := self.take("*", "/", "//", "%", "mod", "of", "off") or ("*" if self.implies_product() else ""):
            right = self.signed()
            if sign in ("//", "%", "mod"):
                operation = operator.floordiv if sign == "//" else operator.mod
                number = apply(operation, left.value.number, right.value.beside(left.value))
                value = Quantity(number, () if sign == "//" else left.value.unit)
            elif sign == "off":
                value = right.value.times(Quantity(functions.subtract(whole(1), left.number)))
            else:
                value = left.value.times(right.value, -1 if sign == "/" else 1)
            left = Term(value, f"{left.text} {'mod' if sign == '%' else sign} {right.text}")
        return left

    def signed(self, inner: Callable[[], Term] | None = None) -> Term:
        self.depth += 1
        if self.depth > DEEPEST:
            raise ToolError(f"The expression is nested too deeply: over {DEEPEST} levels. Work it out in parts.")
        if sign := self.take("-", "+"):
            term = self.signed(inner)
            if sign == "-":
                value = Quantity(apply(operator.neg, term.value.number), term.value.unit)
                term = Term(value, f"-({term.text})" if "^" in term.text else f"-{term.text}", term.is_percentage)
        else:
            term = (inner or self.measure)()
        self.depth -= 1
        return term

    def measure(self) -> Term:
        """A number and its unit bind tightly, so that 100 km / 2 h is a speed. But 1/2 cup is half a cup."""
        term = self.power()
        if self.peek().text == "/" and self.peek(1).kind == "number" and term.text.isdigit() and self.is_unit(2):
            self.take("/")
            below = self.atom()
            term = Term(term.value.times(below.value, -1), f"({term.text}/{below.text})")
        if not self.is_unit():
            return term
        term = self.with_unit(term)
        while self.peek().kind == "number" and self.is_unit(1):  # 5 ft 11 in
            part = self.with_unit(self.atom())
            total = functions.add(term.value.number, part.value.beside(term.value))
            term = Term(Quantity(total, term.value.unit), f"{term.text} {part.text}")
        return term

    def with_unit(self, term: Term) -> Term:
        unit, text = self.unit()
        return Term(term.value.times(unit), f"{term.text}{'' if text == '°' else ' '}{text}")

    def unit(self) -> tuple[Quantity, str]:
        unit, exponent = Quantity(whole(1)), 1
        while True:
            if self.peek().kind != "name" and self.peek().text != "%":
                raise self.unexpected("a unit")
            factor = unit_named(self.advance().text)
            if self.take("^") or (self.peek().text in ("2", "3") and not self.is_unit(1)):  # m^2 or m2
                factor = factor.raised(self.signed(self.atom).number)
            unit = Quantity(whole(1), unit.unit + factor.raised(whole(exponent)).unit)
            if self.peek().text not in ("*", "/") or not self.is_unit(1):
                self.notes += conventions(unit.unit)
                return unit, written(unit.unit)
            exponent = -1 if self.advance().text == "/" else 1

    def power(self) -> Term:
        base = self.suffixed()
        if not self.take("^"):
            return base
        exponent = self.signed(self.power)
        is_tower = "^" in exponent.text and not exponent.text.startswith("(")
        text = f"({exponent.text})" if is_tower else exponent.text
        return Term(base.value.raised(exponent.number), f"{base.text}^{text}")

    def suffixed(self) -> Term:
        term = self.atom()
        if self.take("!"):
            term = Term(Quantity(functions.factorial(self.count(term))), f"{term.text}!")
        if self.peek().text == "%" and not self.starts_operand(1):
            self.advance()
            term = Term(Quantity(functions.divide(term.number, whole(100))), f"{term.text}%", is_percentage=True)
        return term

    def atom(self) -> Term:
        token = self.peek()
        if token.kind == "number":
            return Term(Quantity(apply(lambda: token.value)), self.advance().text)
        if opening := self.take(*CLOSING):
            inner = self.conversion()
            self.expect(CLOSING[opening])
            return Term(inner.value, f"({inner.text})", inner.is_percentage)
        if name := self.take(*CONSTANTS):
            return Term(Quantity(CONSTANTS[name]()), name)
        if name := self.take(*FUNCTIONS):
            if self.peek().text in CLOSING:
                values, text = self.arguments(spread=name not in OF_ONE)
            else:  # sin 30°
                operand = self.signed()
                values, text = [operand.value], operand.text
            if name in OF_AN_ANGLE and text.isdigit() and values[0].number.value > 6:
                self.notes.append(f"in radians; for degrees write {name}({text}°)")
            return call(name, values, text)
        if token.kind == "name":
            known = ", ".join([*FUNCTIONS, *CONSTANTS])
            raise ToolError(f"{token.text[:40]!r} is not known. There are no variables; use numbers and {known}.")
        raise self.unexpected("a number")

    def arguments(self, spread: bool) -> tuple[list[Quantity], str]:
        """The values between brackets. With `spread`, those of a list, tuple or range inside them too."""
        closing = CLOSING[self.advance().text]
        values: list[Quantity] = []
        texts = []
        while not self.take(closing):
            if spread and self.take("range"):
                bounds, text = self.arguments(False) if self.peek().text == "(" else ([], "")
                numbers = attempt(f"range({text})", functions.integer_range, [x.to(()).number for x in bounds])
                inner, text = [Quantity(number) for number in numbers], f"range({text})"
            elif spread and self.is_list():
                inner, text = self.arguments(False)
                text = f"[{text}]"
            else:
                term = self.conversion()
                inner, text = [term.value], term.text
            values += inner
            texts.append(text)
            if len(values) > 2 * functions.LONGEST_RANGE:
                raise ToolError("That list is too large. Work it out in parts.")
            if self.peek().text != closing:
                self.expect(",", closing)
        return values, ", ".join(texts)

    def is_list(self) -> bool:
        """Whether a bracket opens here that holds a comma of its own."""
        depth = 0
        for ahead in range(len(self.tokens) - self.at):
            text = self.peek(ahead).text
            depth += (text in CLOSING) - (text in CLOSING.values())
            if depth <= 0 or (depth == 1 and text == ","):
                return depth == 1
        return False

    def is_unit(self, ahead: int = 0) -> bool:
        token, following = self.peek(ahead), self.peek(ahead + 1)
        word = token.text.lower()
        if word == "in":  # inches, unless a unit follows
            return following.kind != "name" or following.text in KEYWORDS
        if word in ("min", "sec", "degrees", "radians"):  # functions too
            return following.text != "("
        return token.kind == "name" and word not in (*KEYWORDS, *CONSTANTS, *FUNCTIONS)

    def starts_operand(self, ahead: int = 0) -> bool:
        token = self.peek(ahead)
        is_named = token.text.lower() in (*CONSTANTS, *FUNCTIONS) and token.text != "mod"
        return token.kind == "number" or token.text in CLOSING or is_named

    def implies_product(self) -> bool:
        """As in 2(3+4) and 2pi. Two numbers in a row are more likely a slip."""
        return self.starts_operand() and (self.peek().kind != "number" or self.peek(-1).text == ")")

    def count(self, term: Term) -> Number:
        if not term.number.is_whole or term.number.value < 0:
            raise ToolError(f"{term.text}! is undefined: a factorial needs a whole number from 0 up.")
        return term.number
