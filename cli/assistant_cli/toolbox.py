"""Gives an agent the tools and the role that the options ask for."""

import runpy

from assistant_cli.options import Options
from assistant_core import Agent, Tool
from assistant_tools import builtin_tools


async def equip(agent: Agent, options: Options) -> None:
    for tool in builtin_tools():
        agent.tools.add(tool)
    for path in options.functions or []:
        for value in runpy.run_path(str(path)).values():
            if isinstance(value, Tool):
                agent.tools.add(value)
    agent.tools.web = not options.no_web
    agent.tools.only = set() if options.no_tools else set(options.only) if options.only else None
