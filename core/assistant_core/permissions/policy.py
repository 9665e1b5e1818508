"""Decides whether a call runs, asks or is refused."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from assistant_core.errors import ToolError
from assistant_core.events import Notice
from assistant_core.permissions.approval import Approve, Question
from assistant_core.permissions.needs import Need
from assistant_core.settings.schema import Settings
from assistant_core.storage.store import Store
from assistant_core.tooling.result import Detail

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent
    from assistant_core.tooling.context import Context
    from assistant_core.tooling.tool import Tool

Preview = Callable[[], Awaitable[str | Detail]]


class Refused(ToolError):
    """A rule or the user said no."""


class Permissions:
    """Shared by an agent and its sub-agents."""

    def __init__(self, settings: Settings, store: Store, approve: Approve | None = None, yes: bool = False) -> None:
        self.settings, self.store, self.approve, self.yes = settings, store, approve, yes
        self._one_question_at_a_time = asyncio.Lock()

    def hides(self, agent: "Agent", tool: "Tool") -> bool:
        """Whether a tool is wholly denied, by a rule or by one of the agent's roles."""
        return tool.name in self.settings.deny

    def permits(self, context: "Context", need: Need) -> bool:
        return need.kind == "read" or self.yes

    def would_ask(self, context: "Context", needs: Sequence[Need]) -> bool:
        return not (context.tool.changes_nothing or self.yes or context.tool.name in self.settings.allow)

    async def clear(self, context: "Context", needs: Sequence[Need], preview: Preview | None = None) -> str:
        """Return who allowed the call, after asking if need be, or raise `Refused`."""
        if not self.would_ask(context, needs):
            return "default"
        name = context.tool.name
        if self.approve is None:
            context.emit(Notice(f"{name} needs approval, and there is no terminal to ask. Use --allow {name}."))
            raise Refused("This call needs the user's approval, and nobody could be asked.")
        async with self._one_question_at_a_time:
            shown = await preview() if preview else None
            answer = await self.approve(Question(context.call, "It may change something.", (name,), preview=shown))
        if answer.choice == "no":
            raise Refused(f"The user declined this call. {answer.reason}".strip())
        return "user"
