import pytest

from assistant_core import Context, tool
from assistant_core.messages import ToolCall
from assistant_core.permissions.needs import Need
from assistant_core.permissions.policy import Refused


@pytest.fixture
def context_for():
    def make(agent, effect="read", name="probe"):
        return Context(agent, tool(lambda: None, name=name, effect=effect), ToolCall(name, {}), lambda event: None)

    return make


@pytest.fixture
def decide(context_for):
    """Who allows or refuses a need; "asks" if it would take a user and there is none."""

    async def run(agent, kind, target, local=False):
        context = context_for(agent, {"read": "read", "fetch": "network"}.get(kind, "write"))
        need = Need(kind, str(context.path(target)) if kind in ("read", "write") else target, local)
        try:
            return await agent.permissions.clear(context, [need])
        except Refused as refusal:
            return "asks" if refusal.by == "no terminal" else f"refused by {refusal.by}"

    return run
