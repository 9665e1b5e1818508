"""Finds the tools in somebody else's Python code, and tells what is wrong with the rest."""

import inspect
import re
from collections.abc import Iterable
from types import ModuleType

from assistant_core.events import Emit, Notice
from assistant_core.tooling.tool import Tool

NAME = r"[A-Za-z0-9_-]{1,64}"  # servers refuse the whole request over any other


def tools_in(module: ModuleType) -> list[Tool]:
    """The declared tools, and the public functions that the module itself defines."""
    values = dict(vars(module))
    declared = [value for value in values.values() if isinstance(value, Tool)]
    spoken_for = {id(part) for item in declared for part in (item.function, item.needs, item.preview, item.offered)}
    return [
        value if isinstance(value, Tool) else Tool(value, name=name)
        for name, value in values.items()
        if isinstance(value, Tool)
        or (not name.startswith("_") and id(value) not in spoken_for and _is_defined_in(module, value))
    ]


def sound(tools: Iterable[Tool], origin: str, emit: Emit) -> list[Tool]:
    """Those that a model can be offered. Each of the others is reported."""
    kept = []
    for item in tools:
        if fault := _fault(item):
            code = getattr(inspect.unwrap(item.function), "__code__", None)
            line = f", line {code.co_firstlineno}" if code and code.co_filename == origin else ""
            emit(Notice(f"Left out the tool {item.name} ({origin}{line}): {fault}"))
        else:
            kept.append(item)
    return kept


def _is_defined_in(module: ModuleType, value: object) -> bool:
    return callable(value) and inspect.isfunction(inspect.unwrap(value)) and value.__module__ == module.__name__


def _fault(item: Tool) -> str:
    if not re.fullmatch(NAME, item.name):
        return 'servers take names of up to 64 ASCII letters, digits, _ and -. Give it one with @tool(name="...").'
    try:
        _ = item.spec
    except Exception as error:
        cause = re.split(r"\. |\n", str(error))[0]
        return f"its parameters have no JSON Schema ({cause}). Use types such as str, int, list or a dataclass."
    return ""
