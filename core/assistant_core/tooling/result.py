"""What a call gives back: content for the model, and something shorter or richer for the screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic_core import to_json


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Diff:
    unified: str


@dataclass(frozen=True)
class Checklist:
    steps: Sequence[tuple[str, Literal["pending", "doing", "done"]]]


Detail = Table | Diff | Checklist


@dataclass(frozen=True)
class Result:
    content: str
    summary: str = ""  # shown in place of the content
    detail: Detail | None = None  # shown under the summary
    is_error: bool = False
    private: bool = False  # holds the user's own data
    from_web: bool = False  # holds a stranger's text

    @classmethod
    def of(cls, value: object) -> "Result":
        """The result for whatever a function returned."""
        if isinstance(value, Result):
            return value
        if value is None:
            return cls("Done.")
        return cls(value if isinstance(value, str) else to_json(value, fallback=str, bytes_mode="base64").decode())

    @classmethod
    def error(cls, message: str) -> "Result":
        return cls(message, is_error=True)
