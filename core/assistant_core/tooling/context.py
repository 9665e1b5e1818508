"""What a tool can see of the call that it serves."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from assistant_core.events import Emit
from assistant_core.messages import ToolCall
from assistant_core.permissions.needs import Need
from assistant_core.settings.schema import Settings

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent
    from assistant_core.tooling.tool import Tool


@dataclass(frozen=True)
class Context:
    """A tool receives this through a parameter annotated `Context`, which the model never sees."""

    agent: "Agent"
    tool: "Tool"
    call: ToolCall
    emit: Emit
    clock: asyncio.Timeout | None = None  # the call's time-out, once it runs

    @property
    def settings(self) -> Settings:
        return self.agent.settings

    def path(self, given: str | Path) -> Path:
        """Where a path really leads, from the working folder and through `~`, `..` and links."""
        return (self.agent.folder / Path(given).expanduser()).resolve()

    def permits(self, need: Need) -> bool:
        """Whether something found along the way, such as a file in a searched folder, may be touched unasked."""
        return self.agent.permissions.permits(self, need)

    async def require(self, need: Need) -> None:
        """Put a need that shows only during the call, such as a redirect, through the same check as the others."""
        now = asyncio.get_running_loop().time
        deadline = self.clock.when() if self.clock else None
        if self.clock is None or deadline is None:
            await self.agent.permissions.clear(self, [need])
            return
        left = deadline - now()
        self.clock.reschedule(None)  # the time that the user takes to answer is not the tool's
        try:
            await self.agent.permissions.clear(self, [need])
        finally:
            self.clock.reschedule(now() + left)
