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
TRIES_TO_STOP = 10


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
    running = asyncio.ensure_future(invoke(partial(work, context, stop, *arguments), {}))
    running.add_done_callback(lambda _: running.cancelled() or running.exception())  # an interruption is no news
    try:
        await asyncio.wait([running])
        return cast(T, running.result())
    except asyncio.CancelledError:
        stop.wanted = True
        # Wait for it to end: a process that exits with a thread still inside DuckDB aborts.
        for _ in range(TRIES_TO_STOP):
            with suppress(Exception):  # the work may have just closed its connection
                stop.interrupt()
            if (await asyncio.wait([running], timeout=0.1))[0]:
                break
        running.cancel()
        raise
