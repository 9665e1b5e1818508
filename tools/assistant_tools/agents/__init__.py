"""Tools with which the model organises its own work."""

from typing import Annotated

from pydantic import Field

from assistant_core import Agent, Context, Result, tool


@tool(
    effect="read",
    private=False,
    offered=lambda agent: agent.parent is None,
    examples=[("Plan a release: test, tag, publish", {"steps": ["Test", "Tag", "Publish"], "done": 0})],
)
async def update_plan(steps: list[str], done: Annotated[int, Field(description="How many are finished")] = 0) -> Result:
    """Show the user a checklist for a long job. Call again as steps finish."""
    from assistant_tools.agents import plan

    return plan.update(steps, done)


def _is_near_the_top(agent: Agent) -> bool:
    """A sub-agent may have sub-agents, but those may not."""
    return agent.parent is None or agent.parent.parent is None


@tool(
    effect="read",  # each call that the sub-agent makes is decided for itself
    private=False,
    timeout=None,
    together=True,
    offered=_is_near_the_top,
    examples=[("Have a researcher look into heat pumps", {"task": "Research heat pumps", "role": "researcher"})],
)
async def delegate(
    context: Context, task: str, role: Annotated[str, Field(description="Such as researcher or read-only")] = ""
) -> Result:
    """Give a large, self-contained task to a sub-agent. Several can run at once."""
    from assistant_tools.agents import delegation

    return await delegation.delegate(task, role, context)


@tool(effect="read", private=False, examples=[("What can you do?", {}), ("有没有查订单的工具?", {"query": "order"})])
async def find_tools(context: Context, query: str = "") -> Result:
    """Find your tools by keywords. With no query, list them all."""
    from assistant_tools.agents import finder

    return finder.find(query, context.agent)


TOOLS = [update_plan, delegate, find_tools]
