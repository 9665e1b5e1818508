"""A tool's time-out, cache time and rate: its own, unless the settings give others."""

import math
import time
from typing import NamedTuple

from assistant_core.errors import ToolError
from assistant_core.settings.schema import Settings
from assistant_core.storage.store import Store
from assistant_core.tooling.tool import Tool


class Limits(NamedTuple):
    timeout: float | None
    cache: float
    rate: tuple[int, float] | None


def limits_of(tool: Tool, settings: Settings) -> Limits:
    own = Limits(tool.timeout, tool.cache, tool.rate)
    given = settings.limits.get(tool.name)
    return own._replace(**given.model_dump(exclude_none=True)) if given else own


def count_call(name: str, rate: tuple[int, float], store: Store) -> None:
    """Count a call against its tool's rate. The count is stored, so a shell loop around `ask` is held to it too."""
    most, period = rate
    now = time.time()
    recent = [moment for moment in store.get("rates", name) or [] if moment > now - period]
    if len(recent) >= most:
        wait = math.ceil(recent[-most] + period - now)
        raise ToolError(
            f"{name} is at its rate limit of {most} calls in {period:g} s, and is free again in {wait} s. "
            f"Answer with what you have. The user can change `rate` under [limits.{name}] in the settings."
        )
    store.put("rates", name, [*recent, now], seconds=period)
