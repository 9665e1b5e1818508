"""Tells the model which tools there are."""

from assistant_core import Agent, Result
from assistant_core.extensions.on_demand import entry
from assistant_core.extensions.search import search
from assistant_core.tooling.toolbox import FINDER, MOST_OFFERED

MATCHES = 5
MOST_NAMES = 400


def find(query: str, agent: Agent) -> Result:
    tools = [item for item in agent.tools.usable(agent).values() if item.name != FINDER]
    everything = query.strip().lower() in ("", "*", "all")
    if not everything and (matches := search(query[:1000], tools, MATCHES)):
        lines = ["These tools can be called now:", *map(entry, matches)]
        return Result("\n".join(lines), summary=", ".join(item.name for item in matches))

    heading = f"There are {len(tools)} tools" if everything else f"No tool matches those words. There are {len(tools)}"
    if len(tools) <= MOST_OFFERED:
        listing = "\n".join(f"{item.name}: {item.spec.description.partition(chr(10))[0]}" for item in tools)
    else:
        more = f", and {len(tools) - MOST_NAMES} more" if len(tools) > MOST_NAMES else ""
        listing = ", ".join(item.name for item in tools[:MOST_NAMES]) + f"{more}.\nSearch for a name to load its tool."
    return Result(f"{heading}:\n{listing}", summary=f"{len(tools)} tools" if everything else "No match")
