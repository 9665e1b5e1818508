"""Keeps known keys out of results, logs and the screen."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar, cast

from assistant_core.tooling.result import Checklist, Detail, Diff, Result, Table

MASK = "[hidden]"
SHORTEST = 8  # masking a shorter "key", such as Ollama's placeholder, would damage ordinary text

Shown = TypeVar("Shown", bound=str | Detail | None)


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._values: list[str] = []
        for value in values:
            self.add(value)

    def add(self, value: str) -> None:
        if len(value) >= SHORTEST and value not in self._values:
            self._values = sorted([*self._values, value], key=len, reverse=True)

    def mask(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return text

    def mask_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.mask_json(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.mask_json(item) for item in value]
        return self.mask(value) if isinstance(value, str) else value

    def mask_detail(self, detail: Shown) -> Shown:
        if isinstance(detail, Table | Diff | Checklist):
            return cast(Shown, replace(detail, **self.mask_json(vars(detail))))
        return cast(Shown, self.mask_json(detail))

    def mask_result(self, result: Result) -> Result:
        detail = self.mask_detail(result.detail)
        return replace(result, content=self.mask(result.content), summary=self.mask(result.summary), detail=detail)
