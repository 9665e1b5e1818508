"""Reads a reply's body as JSON events. The SDK's own reader fails on the empty events that relays send."""

import asyncio
import json
from codecs import BOM_UTF8
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from assistant_core.messages import Json
from assistant_core.models.wire.failures import Failure

END: Json = {"type": "[DONE]"}
KEEP_ALIVES = ("ping", "keepalive", "heartbeat")  # no progress, any more than a repeated event is
REST_SECONDS = 0.03
LINGER_SECONDS = 0.2  # after the last event, for the body's end; only a finished body frees its connection for reuse
FINISHED_SECONDS = 5  # after a finish reason, for the usage; some servers then leave the stream open


async def read_events(chunks: AsyncIterator[bytes], stall_seconds: float) -> AsyncGenerator[Json, None]:
    """Raises `TimeoutError` when nothing new has come for `stall_seconds`."""
    now = asyncio.get_running_loop().time
    reader, pace = EventReader(), Pace()
    deadline, patience, ended, last_payload = now() + stall_seconds, stall_seconds, False, None
    while True:
        pace.watch()
        try:
            async with asyncio.timeout_at(deadline):
                chunk = await anext(chunks, None)
        except Exception:
            if ended:
                return
            raise
        for event in reader.close() if chunk is None else reader.feed(chunk):
            ended = ended or event is END
            yield event
            payload = event.get("choices", event)
            if payload and isinstance(payload, list) and isinstance(payload[0], dict):
                patience = min(FINISHED_SECONDS, stall_seconds) if payload[0].get("finish_reason") else stall_seconds
            if payload != last_payload and event.get("type") not in KEEP_ALIVES:
                last_payload, deadline = payload, now() + (LINGER_SECONDS if ended else patience)
        if chunk is None:
            return
        if not ended and pace.should_rest(len(chunk)):
            await asyncio.sleep(REST_SECONDS)


class Pace:
    """Waking for each token costs more than handling it, so a long, fast reply is left to pile up for a moment."""

    WARM_UP_CHUNKS = 100
    BACKLOG_BYTES = 32_000

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._chunks = self._bytes_since_read = 0
        self._loop_has_run = True

    def watch(self) -> None:
        """The loop runs only when a chunk has to come from the socket, and not from the client's buffer."""
        if self._loop_has_run:
            self._loop_has_run = False
            self._loop.call_soon(setattr, self, "_loop_has_run", True)

    def should_rest(self, size: int) -> bool:
        self._chunks += 1
        self._bytes_since_read += size
        if not self._loop_has_run:
            return False
        is_behind, self._bytes_since_read = self._bytes_since_read > self.BACKLOG_BYTES, 0
        return self._chunks > self.WARM_UP_CHUNKS and not is_behind


class EventReader:
    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._data = b""  # an event may span several `data:` lines
        self._plain: list[bytes] = []  # a body that is no event stream
        self._is_stream = False
        self._name = b""  # of the event being read

    def feed(self, chunk: bytes) -> Iterator[Json]:
        *lines, rest = chunk.replace(b"\r", b"\n").split(b"\n")
        if lines:
            lines[0] = b"".join([*self._partial, lines[0]])
            self._partial.clear()
        self._partial.append(rest)
        for line in lines:
            field, _, value = line.removeprefix(BOM_UTF8).partition(b":")
            if field == b"error" or (field == b"data" and self._name == b"error" and value.strip()):
                yield {"error": parse_body(value.strip())}
            elif field == b"data":
                self._is_stream, self._name = True, b""
                yield from self._event(value.strip())
            elif field == b"event":
                self._name = value.strip()
            elif field not in (b"", b"id", b"retry"):
                self._plain.append(line)

    def close(self) -> Iterator[Json]:
        yield from self.feed(b"\n")
        if self._plain:
            body = parse_body(b"\n".join(self._plain))
            if isinstance(body, dict):
                yield body
            elif isinstance(body, list) or not self._is_stream:  # stray lines in a stream mean nothing
                raise Failure(body, 200 if isinstance(body, list) else 415)

    def _event(self, data: bytes) -> Iterator[Json]:
        if data == b"[DONE]":
            yield END
            return
        event = parse_body(data)
        if not isinstance(event, dict) and self._data:
            data = self._data + data
            event = parse_body(data)
        self._data = b"" if isinstance(event, dict) else data
        if isinstance(event, dict):
            yield event


def parse_body(data: bytes) -> Any:
    try:
        return from_json(data)
    except ValueError:
        text = data.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        return json.loads(text)  # it also takes half of a surrogate pair, which servers do send
    return text
