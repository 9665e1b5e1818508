"""Makes a stream of a job that reports through a callback."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from typing import TypeVar

Item = TypeVar("Item")


async def relayed(job: Callable[[Callable[[Item], None]], Coroutine[None, None, object]]) -> AsyncGenerator[Item, None]:
    """What the job passes to its callback, and then its failure if it has one. Closing the stream cancels the job."""
    items: asyncio.Queue[Item | None] = asyncio.Queue()
    running = asyncio.create_task(job(items.put_nowait))
    running.add_done_callback(lambda _: items.put_nowait(None))
    try:
        while (item := await items.get()) is not None:
            yield item
        await running
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
