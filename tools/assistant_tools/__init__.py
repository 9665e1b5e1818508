"""The built-in tools. A family's module only declares them: its code and libraries load at a tool's first call."""

import os
from importlib import import_module

from pydantic import VERSION

from assistant_core import Tool
from assistant_core.storage.store import Store
from assistant_core.tooling import schema, signature

FAMILIES = ("clock", "calculator", "web", "files", "data", "actions", "memory", "agents")


def builtin_tools(store: Store | None = None) -> list[Tool]:
    """All of them, in the order in which a model is offered them.

    Deriving their schemas takes a tenth of a run's start-up, so a `store` keeps them until their source changes.
    """
    families = [import_module(f"{__name__}.{family}") for family in FAMILIES]
    tools: list[Tool] = [tool for family in families for tool in family.TOOLS]
    if store:
        source = [VERSION, *(os.stat(str(module.__file__)).st_mtime_ns for module in (*families, schema, signature))]
        kept = store.get("schemas", __file__)
        if not kept or kept["source"] != source:
            kept = {"source": source, "schemas": {tool.name: tool.signature.schema for tool in tools}}
            store.put("schemas", __file__, kept)
        for tool in tools:
            tool.signature.schema = kept["schemas"][tool.name]
    return tools
