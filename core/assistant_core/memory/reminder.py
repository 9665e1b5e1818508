"""Brings memories into a conversation. They travel with a question, so the cached prefix stays as it is."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from assistant_core.events import Emit, Notice
from assistant_core.messages import Attachment, estimate_tokens
from assistant_core.wording import counted

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent

HEADING = "What you were told to remember about the user, in case it helps:"
MOST = 5


async def reminder(agent: "Agent", prompt: str, given: Sequence[Attachment], emit: Emit) -> list[Attachment]:
    """The memories that bear on a question and that the model cannot see already, within the budget."""
    budget = min(agent.settings.memory.budget, agent.conversation.gauge.room // 5)
    if not budget or agent.parent or not _may_recall(agent):
        return []
    from assistant_core.memory.ranking import relevant
    from assistant_core.permissions.provenance import MEMORIES

    if any(item.name == MEMORIES for item in given):  # the question is being asked again
        return []
    found = await relevant(agent, prompt, MOST, emit)
    seen = "\n".join(message.text for message in agent.conversation.context) if found else ""
    lines = []
    for memory in found:
        if memory.text not in seen and (cost := estimate_tokens(memory.text)) <= budget:
            lines.append(f"- {memory.text}")
            budget -= cost
    if not lines:
        return []
    emit(Notice(f"Recalled {counted(len(lines), 'memory', 'memories')}."))
    return [Attachment(MEMORIES, agent.secrets.mask("\n".join([HEADING, *lines])))]


def _may_recall(agent: "Agent") -> bool:
    """Whether there is any memory, and neither a rule nor the user has taken `recall` away."""
    with agent.store.database.if_possible():
        if agent.store.database.rows("SELECT 1 FROM memories LIMIT 1"):
            hidden = any(tool.name == "recall" and agent.permissions.hides(agent, tool) for tool in agent.tools)
            return not hidden and "recall" not in agent.tools.off
    return False
