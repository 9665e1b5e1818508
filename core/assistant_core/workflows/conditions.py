"""A step's `if`. It is taken apart before any value is filled in, so a value cannot change its meaning."""

import operator
import re
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from assistant_core.errors import UsageError
from assistant_core.messages import Json
from assistant_core.workflows.references import as_text, fill, structured

ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
SHAPE = re.compile(r"(not\s+)?(\$\{[^{}]*\})(?:\s*(==|!=|>=|<=|>|<|contains\b)\s*(\S.*))?", re.DOTALL)


class Condition(NamedTuple):
    negated: bool
    left: str
    test: str | None
    right: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        found = SHAPE.fullmatch(text.strip())
        if not found or re.search(r"\s(and|or|&&|\|\|)\s+(not\s+)?\$\{", text):
            raise UsageError(
                f"{text!r} is not a condition. Write ${{a}}, not ${{a}}, or ${{a}} then ==, !=, <, <=, >, >= or "
                "contains, then a value. A list of conditions holds if they all do."
            )
        right = found[4] or ""
        is_quoted = len(right) > 1 and right[0] == right[-1] and right[0] in "'\""
        return cls(bool(found[1]), found[2], found[3], right[1:-1] if is_quoted else right)

    def holds(self, scope: Json) -> bool:
        return self._compare(structured(fill(self.left, scope)), fill(self.right, scope)) != self.negated

    def _compare(self, left: Any, right: Any) -> bool:
        one, other = _comparable(left), _comparable(right)
        if self.test is None:
            return one not in ("", "false", "no", "null", "[]", "{}", 0)
        if self.test == "contains":
            if isinstance(left, list | dict):
                return other in map(_comparable, left)
            return as_text(right).casefold() in as_text(left).casefold()
        if self.test in ("==", "!="):
            return (one == other) == (self.test == "==")
        if not (isinstance(one, Decimal) and isinstance(other, Decimal)) and not (_is_date(one) and _is_date(other)):
            shown = f"{as_text(left)[:60]!r} {self.test} {as_text(right)[:60]!r}"
            raise UsageError(f"{shown} cannot be decided: {self.test} compares two numbers or two ISO dates.")
        return bool(ORDERS[self.test](one, other))


def _comparable(value: Any) -> Decimal | str:
    """Results are text, and a model's "Yes" is a "yes"."""
    text = as_text(value).strip().casefold()
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return number if number.is_finite() else text


def _is_date(value: Decimal | str) -> bool:
    return isinstance(value, str) and bool(re.match(r"\d{4}-\d\d-\d\d", value))
