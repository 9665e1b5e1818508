"""The question that is put to the user, and the answer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from assistant_core.messages import ToolCall
from assistant_core.tooling.result import Detail


@dataclass(frozen=True)
class Question:
    call: ToolCall
    reason: str  # why this call asks
    rules: tuple[str, ...]  # the `--allow` rules that would permit it
    can_remember: bool = True  # whether "always" may be offered
    preview: str | Detail | None = None


@dataclass(frozen=True)
class Answer:
    choice: Literal["once", "always", "no"]
    reason: str = ""  # for the model, with a no


Approve = Callable[[Question], Awaitable[Answer]]
