"""Makes a stream of a job that reports through a callback."""

import asyncio
from collections.abc import Callable, Coroutine

from assistant_core.models.protocol import Piece, Stream


async def relayed(job: Callable[[Callable[[Piece], None]], Coroutine[None, None, None]]) -> Stream:
    """What the job passes to its callback, and then its failure if it has one. Closing the stream cancels the job."""
    pieces: asyncio.Queue[Piece | None] = asyncio.Queue()
    running = asyncio.create_task(job(pieces.put_nowait))
    running.add_done_callback(lambda _: pieces.put_nowait(None))
    try:
        while piece := await pieces.get():
            yield piece
        await running
    finally:
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
