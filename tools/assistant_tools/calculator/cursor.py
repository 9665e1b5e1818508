"""The parser's place among the tokens. Since all work passes through here, so does the limit on its time."""

import time

from assistant_core import ToolError
from assistant_tools.calculator.tokens import Token

MOST_SECONDS = 1
LONGEST_STEP = 0.2  # each step is bounded by the size of its numbers, so a longer one was loading a library


class Cursor:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens, self.at = tokens, 0
        self.spent, self.clock = 0.0, time.thread_time()

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)]

    def advance(self) -> Token:
        before, self.clock = self.clock, time.thread_time()
        self.spent += min(self.clock - before, LONGEST_STEP)
        if self.spent > MOST_SECONDS:
            raise ToolError("The expression is too large to work out quickly. Work it out in parts.")
        self.at += 1
        return self.tokens[self.at - 1]

    def take(self, *wanted: str) -> str:
        return self.advance().text.lower() if self.peek().text.lower() in wanted else ""

    def expect(self, text: str, shown: str = "") -> None:
        if self.peek().text != text:
            raise self.unexpected(repr(shown or text) if text else "an operator")
        self.advance()

    def unexpected(self, wanted: str) -> ToolError:
        found = repr(self.peek().text) if self.peek().text else "the end"
        advice = "Write decimals with a point." if found == "','" else "Write it like (1 + 2) * 3^2 or 5 miles to km."
        return ToolError(f"Expected {wanted} but found {found}. {advice}")
