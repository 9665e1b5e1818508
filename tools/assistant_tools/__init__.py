"""The built-in tools. A family's module stays light: its libraries load at a tool's first call."""

from importlib import import_module

from assistant_core import Tool

FAMILIES = ("clock", "calculator", "web", "files", "data", "actions", "memory", "agents")


def builtin_tools() -> list[Tool]:
    """All of them, in the order in which a model is offered them."""
    return [tool for family in FAMILIES for tool in import_module(f"{__name__}.{family}").TOOLS]
