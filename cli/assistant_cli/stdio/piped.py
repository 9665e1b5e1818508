"""Reads what is piped in, to its end, however slow it is."""

import asyncio
import io
import os
import sys
import time

from assistant_cli.stdio.streams import warn
from assistant_core.errors import UsageError
from assistant_core.settings.schema import Settings
from assistant_core.text import decode
from assistant_core.tooling.invoke import invoke

NAME = "standard input"
LARGEST_MB = 200
SAMPLE_BYTES = 8192
PATIENCE_SECONDS = 2
BINARY = "Standard input is binary, not text. Attach an image or a document with -a FILE."
WAITING = "Waiting for standard input to end. If nothing is meant to be piped in, use --no-stdin."


async def read_piped(settings: Settings) -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    last_heard = time.monotonic()

    def read() -> bytes:
        nonlocal last_heard
        data = io.BytesIO()
        while chunk := os.read(0, 1 << 20):
            last_heard = time.monotonic()
            if data.tell() < SAMPLE_BYTES and b"\0\0\0" in chunk[:SAMPLE_BYTES]:
                raise UsageError(BINARY)
            if data.write(chunk) and data.tell() > LARGEST_MB << 20:
                raise UsageError(
                    f"Standard input is over {LARGEST_MB} MB. Save it as a file and name that, or filter it."
                )
        return data.getvalue()

    reading = asyncio.ensure_future(invoke(read, {}))
    while not reading.done() and (patience := last_heard + PATIENCE_SECONDS - time.monotonic()) > 0:
        await asyncio.wait([reading], timeout=patience)
    if not reading.done():
        warn(WAITING)
    try:
        data = await reading
    except OSError as error:
        raise UsageError(f"Cannot read standard input: {error.strerror}. Use --no-stdin to go without it.") from None
    return decode(data, "Standard input", settings.encodings).text if data else ""
