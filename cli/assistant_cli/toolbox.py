"""Gives an agent the tools and the role that the options ask for."""

from difflib import get_close_matches
from fnmatch import fnmatchcase

from assistant_cli.options import Options
from assistant_cli.streams import warn
from assistant_core import Agent
from assistant_core.errors import UsageError
from assistant_core.events import Event, Notice
from assistant_core.extensions.files import ToolFiles
from assistant_core.extensions.mcp.servers import McpServers
from assistant_core.extensions.packages import Packages
from assistant_core.settings.roles import role_named
from assistant_tools import builtin_tools


async def equip(agent: Agent, options: Options) -> None:
    if options.role:
        agent.role = role_named(options.role, agent.settings.roles)
    tools = agent.tools
    tools.web = not options.no_web
    for tool in builtin_tools(agent.store):
        tools.add(tool)
    if options.no_tools:
        tools.only = set()
        return
    tools.sources += [
        Packages(agent.store),
        ToolFiles(agent.folder, options.functions or []),
        McpServers(agent, options.mcp_config or []),
    ]
    await tools.refresh(_report)
    if options.only:
        names = [tool.name for tool in tools]
        wanted = [pattern for given in options.only for pattern in given.replace(",", " ").split()]
        tools.only = {name for pattern in wanted for name in _matching(pattern, names)}


def _matching(pattern: str, names: list[str]) -> list[str]:
    if matches := [name for name in names if fnmatchcase(name, pattern)]:
        return matches
    nearest = get_close_matches(pattern, names, n=1) or [name for name in names if pattern in name]
    advice = f"Did you mean {nearest[0]}?" if nearest else "`assistant tools list` shows them."
    raise UsageError(f"There is no tool named {pattern!r}. {advice}")


def _report(event: Event) -> None:
    if isinstance(event, Notice):
        warn(event.message)
