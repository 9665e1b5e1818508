"""Gives an agent the tools and the role that the options ask for."""

from assistant_cli.session.options import Options
from assistant_cli.stdio.streams import warn
from assistant_core import Agent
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
        tools.only = tools.matching(options.only, "`assistant tools list`")


def _report(event: Event) -> None:
    if isinstance(event, Notice):
        warn(event.message)
