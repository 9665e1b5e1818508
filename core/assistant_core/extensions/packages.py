"""Tools from installed packages, which name them in an entry point."""

import sys
from pathlib import Path
from types import ModuleType

from assistant_core.events import Emit, Notice
from assistant_core.extensions.collect import sound, tools_in
from assistant_core.extensions.project import stamp
from assistant_core.storage.store import Store
from assistant_core.tooling.tool import Tool, tool
from assistant_core.tooling.toolbox import Group

ENTRY_POINTS = "assistant.tools"


class Packages:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._loaded: dict[str, list[Tool]] = {}

    async def groups(self, emit: Emit) -> list[Group]:
        entries = self._entries()
        for name, target in entries:
            if target not in self._loaded:
                self._loaded[target] = _load(name, target, emit)
        return [(name, self._loaded[target]) for name, target in entries]

    def files(self) -> list[Path]:
        return []

    async def aclose(self) -> None:
        pass

    def _entries(self) -> list[list[str]]:
        """Reading every package's metadata is slow, so it waits until something is installed or removed."""
        state = repr([(folder, stamp(Path(folder))) for folder in sys.path])
        known = self._store.get("entry_points", sys.prefix)
        if not known or known["state"] != state:
            from importlib.metadata import entry_points

            entries = sorted([entry.name, entry.value] for entry in entry_points(group=ENTRY_POINTS))
            known = {"state": state, "entries": entries}
            self._store.put("entry_points", sys.prefix, known)
        return list(known["entries"])


def _load(name: str, target: str, emit: Emit) -> list[Tool]:
    """The target is a module, a tool, a function or a list of tools and functions."""
    from importlib.metadata import EntryPoint

    try:
        value = EntryPoint(name, target, ENTRY_POINTS).load()
        items = tools_in(value) if isinstance(value, ModuleType) else [value] if callable(value) else value
        return sound([item if isinstance(item, Tool) else tool(item) for item in items], target, emit)
    except (Exception, SystemExit) as error:
        emit(Notice(f"Left out the tools of the installed package {name} ({target}): {type(error).__name__}: {error}"))
        return []
