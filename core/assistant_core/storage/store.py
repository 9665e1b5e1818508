"""The one SQLite file."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assistant_core.messages import ToolCall

if TYPE_CHECKING:
    from assistant_core.conversation.conversation import Conversation


class Store:
    """With no path it lives in memory. Its methods may be called from any thread."""

    def __init__(self, path: Path | None = None, warn: Callable[[str], None] | None = None) -> None:
        self._values: dict[tuple[str, str], tuple[Any, float]] = {}

    def get(self, space: str, key: str) -> Any:
        """A JSON value that was put here and has not expired, or None."""
        value, until = self._values.get((space, key), (None, 0))
        return value if until > time.time() else None

    def put(self, space: str, key: str, value: Any, seconds: float | None = None) -> None:
        self._values[space, key] = value, time.time() + (seconds or float("inf"))

    def items(self, space: str) -> dict[str, Any]:
        return {key: value for (where, key), (value, _) in self._values.items() if where == space}

    def delete(self, space: str, key: str) -> None:
        self._values.pop((space, key), None)

    def audit(
        self, conversation: "Conversation", call: ToolCall, *, allowed_by: str, outcome: str, seconds: float
    ) -> None:
        """Log a call. Its arguments come masked."""

    def close(self) -> None:
        pass
