"""What every view does, and the wording that they share."""

import json
from typing import Protocol

from assistant_core.events import Event
from assistant_core.messages import ToolCall


class View(Protocol):
    def __call__(self, event: Event) -> None: ...

    def close(self, error: str = "") -> None:
        """The turn is over, perhaps by an error that the caller goes on to print. Show whatever is still held."""


def call_text(call: ToolCall) -> str:
    arguments = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call.arguments.items())
    return f"{call.name}({', '.join(arguments)})"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{int(seconds // 60)} min {int(seconds % 60)} s"
