"""The tools that an agent has."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from assistant_core.errors import UsageError
from assistant_core.events import Emit
from assistant_core.tooling.tool import Function, Tool, tool
from assistant_core.wording import did_you_mean

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent

FINDER = "find_tools"
READER = "read_more"  # stays when tools are narrowed, or no long result could be read to its end
MOST_OFFERED = 40  # past this many tools, schemas are loaded on demand

Group = tuple[str, Sequence[Tool]]  # the name of a file, package or server, and its tools


class Source(Protocol):
    """A place that tools come from, and that may change between turns."""

    async def groups(self, emit: Emit) -> list[Group]:
        """Its tools as they are now. Cheap while nothing has changed; a fault is a `Notice`, given once."""

    def files(self) -> Iterable[Path]:
        """The files whose content it would run."""

    async def aclose(self) -> None: ...


class Toolbox:
    def __init__(self, tools: Iterable[Tool | Function] = ()) -> None:
        self.sources: list[Source] = []  # a later one's tool takes the place of an earlier one of the same name
        self.groups: list[Group] = []
        self.only: set[str] | None = None  # -T and --no-tools
        self.web = True  # --no-web
        self.off: set[str] = set()  # /tools
        self._added: dict[str, Tool] = {}
        self._found: dict[str, Tool] = {}
        for item in tools:
            self.add(item)

    def __iter__(self) -> Iterator[Tool]:
        return iter((self._added | self._found).values())

    def add(self, item: Tool | Function) -> None:
        added = item if isinstance(item, Tool) else tool(item)
        self._added[added.name] = added

    def remove(self, name: str) -> None:
        del self._added[name]

    def matching(self, patterns: Iterable[str], lister: str) -> set[str]:
        """The names that fit patterns such as `search_*`. A mistake is answered with `lister`, the way to list them."""
        names, found = [item.name for item in self], set[str]()
        for pattern in (word for given in patterns for word in given.replace(",", " ").split()):
            if not (matches := [name for name in names if fnmatchcase(name, pattern)]):
                advice = did_you_mean(pattern, names, f"{lister} lists them.")
                raise UsageError(f"There is no tool named {pattern!r}.{advice}")
            found.update(matches)
        return found

    async def refresh(self, emit: Emit) -> None:
        """Take up changes in the places that tools come from. Runs before each turn."""
        self.groups = [group for source in self.sources for group in await source.groups(emit)]
        self._found = {item.name: item for _, tools in self.groups for item in tools}

    def files(self) -> set[Path]:
        """The files that, once changed, run at the next turn."""
        return {path.resolve() for source in self.sources for path in source.files()}

    def usable(self, agent: "Agent") -> dict[str, Tool]:
        """The tools that this agent may call, in a fixed order."""
        return {
            item.name: item
            for item in self
            if item.name not in self.off
            and (self.only is None or item.name in self.only or (self.only and item.name == READER))
            and (self.web or item.effect != "network")
            and (item.offered is None or item.offered(agent))
            and not agent.permissions.hides(agent, item)
        }

    def offered(self, agent: "Agent", budget: int | None = None) -> list[Tool]:
        """The usable tools whose schemas go into the next request, within a budget of tokens if there is one."""
        usable = self.usable(agent)
        if budget is None and (len(usable) <= MOST_OFFERED or FINDER not in usable):
            return list(usable.values())
        from assistant_core.extensions.on_demand import select

        return select(usable, self.groups, agent.conversation.context, budget)

    async def aclose(self) -> None:
        """Stop whatever the tools' sources started."""
        for source in self.sources:
            await source.aclose()
