"""Reads a function's signature and docstring as a JSON Schema, and checks arguments against it."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from assistant_core.errors import ToolError
from assistant_core.messages import Json
from assistant_core.tooling.context import Context
from assistant_core.tooling.schema import simplify

_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._hints = get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters.values()
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        self.context_name = next((p.name for p in named if self._hints.get(p.name) is Context), None)
        self._parameters = [p for p in named if p.name != self.context_name]
        self.description, self._notes = _read_docstring(inspect.getdoc(function) or "")

    @cached_property
    def _model(self) -> type[BaseModel]:
        # Fields go by alias, since a parameter may be called `json`, `schema` or `copy`, as pydantic's own methods are.
        fields: dict[str, Any] = {}
        for at, p in enumerate(self._parameters):
            note: Json = {"description": self._notes[p.name]} if p.name in self._notes else {}
            default = ... if p.default is p.empty else p.default
            fields[f"p{at}"] = (self._hints.get(p.name, Any), Field(default, alias=p.name, **note))
        return create_model("Arguments", __config__=_CONFIG, **fields)

    @cached_property
    def schema(self) -> Json:
        return simplify(self._model.model_json_schema())

    def validate(self, arguments: Json) -> Json:
        """The arguments as Python values, with defaults filled in."""
        optional = {p.name for p in self._parameters if p.default is not p.empty}
        given = {name: value for name, value in arguments.items() if value is not None or name not in optional}
        try:
            values = self._model.model_validate(given)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise ToolError("; ".join(faults)) from None
        return {p.name: value for p, (_, value) in zip(self._parameters, values, strict=True)}


def _read_docstring(text: str) -> tuple[str, dict[str, str]]:
    """The description, and the notes on parameters in Google, NumPy or Sphinx style."""
    if "\n" not in text:
        return text, {}
    from docstring_parser import parse

    parsed = parse(text)
    notes = {note.arg_name: " ".join(note.description.split()) for note in parsed.params if note.description}
    return (parsed.description or "").strip(), notes
