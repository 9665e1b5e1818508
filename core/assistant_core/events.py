"""Everything that a turn tells the outside world."""

from collections.abc import Callable
from dataclasses import dataclass

from assistant_core.messages import ToolCall, Usage
from assistant_core.tooling.result import Result


@dataclass(frozen=True)
class Text:
    """The next piece of what the model says."""

    text: str


@dataclass(frozen=True)
class Reasoning:
    """The next piece of what the model thinks."""

    text: str


@dataclass(frozen=True)
class Drafting:
    """The text before this was not the answer: the model has begun to write a call, or was only thinking."""


@dataclass(frozen=True)
class ToolStarted:
    call: ToolCall


@dataclass(frozen=True)
class ToolFinished:
    call: ToolCall
    result: Result
    seconds: float


@dataclass(frozen=True)
class Notice:
    """Something that the user should know and that is no part of the answer."""

    message: str


@dataclass(frozen=True)
class Retrying(Notice):
    """The request is being sent again; whatever the failed attempt began is void."""


@dataclass(frozen=True)
class Working:
    """How far a long job has got, such as a download. It is over when `done` reaches `total`."""

    label: str
    done: int
    total: int


@dataclass(frozen=True)
class Nested:
    """An event of the sub-agent that the call `parent` started."""

    parent: str
    event: "Event"


@dataclass(frozen=True)
class Done:
    """The last event of a turn."""

    answer: str
    conversation: str
    usage: Usage
    cut_short: str = ""  # which limit ended the answer early, if any did


Event = Text | Reasoning | Drafting | ToolStarted | ToolFinished | Notice | Working | Nested | Done
Emit = Callable[[Event], None]


def ignore(_event: Event) -> None:
    """The listener for callers that want only the outcome."""
