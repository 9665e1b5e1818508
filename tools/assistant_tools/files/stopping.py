"""Ends the work in a tool's thread once its call has timed out or been interrupted."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar, cast

from assistant_core import Context, ToolError
from assistant_core.tooling.invoke import invoke
from assistant_core.tooling.limits import limits_of

T = TypeVar("T")


class Stop:
    def __init__(self, seconds: float | None) -> None:
        self.backstop_seconds = math.ceil(seconds) + 1 if seconds else 0  # for a server's own limit; 0 is none
        self.wanted = False
        self.interrupt: Callable[[], object] = lambda: None  # for work that cannot look at `wanted` itself

    def check(self) -> None:
        if self.wanted:
            raise ToolError("Stopped before it finished.")


async def stoppable(work: Callable[..., T], context: Context, *arguments: object) -> T:
    """Run `work(context, stop, *arguments)` in a thread."""
    stop = Stop(limits_of(context.tool, context.settings).timeout)
    try:
        return cast(T, await invoke(partial(work, context, stop, *arguments), {}))
    except asyncio.CancelledError:
        stop.wanted = True
        with suppress(Exception):  # the work may have just closed its connection
            stop.interrupt()
        raise
