"""The tools that an agent has."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from assistant_core.events import Emit
from assistant_core.tooling.tool import Function, Tool, tool

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent


class Toolbox:
    def __init__(self, tools: Iterable[Tool | Function] = ()) -> None:
        self._tools: dict[str, Tool] = {}
        self.only: set[str] | None = None  # -T and --no-tools
        self.web = True  # --no-web
        self.off: set[str] = set()  # /tools
        for item in tools:
            self.add(item)

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._tools.values())

    def add(self, item: Tool | Function) -> None:
        added = item if isinstance(item, Tool) else tool(item)
        self._tools[added.name] = added

    def remove(self, name: str) -> None:
        del self._tools[name]

    async def refresh(self, emit: Emit) -> None:
        """Take up changes in the places that tools come from. Runs before each turn."""

    def usable(self, agent: "Agent") -> dict[str, Tool]:
        """The tools that this agent may call, in a fixed order."""
        return {
            item.name: item
            for item in self
            if item.name not in self.off
            and (self.only is None or item.name in self.only)
            and (self.web or item.effect != "network")
            and (item.offered is None or item.offered(agent))
            and not agent.permissions.hides(agent, item)
        }

    def offered(self, agent: "Agent") -> list[Tool]:
        """The usable tools whose schemas go into the next request."""
        return list(self.usable(agent).values())

    async def aclose(self) -> None:
        """Stop whatever the tools' sources started."""
