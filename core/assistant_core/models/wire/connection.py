"""Sends requests through the SDK, and reads the replies as plain JSON."""

import asyncio
import json
import logging
import os
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from assistant_core.errors import UsageError
from assistant_core.messages import Json
from assistant_core.models.wire.failures import Failure
from assistant_core.network import http_client
from assistant_core.permissions.secrets import Secrets
from assistant_core.settings.providers import Provider
from assistant_core.settings.schema import Settings

if TYPE_CHECKING:
    from openai import AsyncOpenAI

log = logging.getLogger("assistant.wire")
END: Json = {"type": "[DONE]"}
CONNECT_SECONDS = 10
LINGER_SECONDS = 0.2  # after the last event, for the body's end; only a finished body frees its connection for reuse


class Unreachable(Failure):
    """No connection could be made."""


@dataclass
class Connection:
    provider: Provider
    settings: Settings
    secrets: Secrets
    _client: "AsyncOpenAI | None" = None

    @property
    def url(self) -> str:
        return self.provider.base_url.rstrip("/")

    async def get(self, path: str, seconds: float = CONNECT_SECONDS) -> Any:
        """`path` may be a whole URL on the same server."""
        client = await self._connect()
        import httpx2

        with _as_failures():
            return _parsed((await client.get(path, cast_to=httpx2.Response, options={"timeout": seconds})).content)

    async def post(self, path: str, body: Json) -> Any:
        return [event async for event in self.events(path, body)][-1]

    async def events(self, path: str, body: Json) -> AsyncGenerator[Json, None]:
        """Each event of a streamed reply, or the one body of a plain reply."""
        client = await self._connect()
        import httpx2

        self._log(f"POST {self.url}{path}", body)
        # A plain request keeps the SDK's authentication, pooling and errors. It skips building a model for each
        # chunk, which is slow and which real servers' chunks do not fit.
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        with _as_failures(self):
            async with asyncio.timeout(self.settings.stall_timeout):
                response = await client.post(path, content=content, cast_to=httpx2.Response, stream=True)
            try:
                async with aclosing(self._read(response.aiter_bytes())) as events:
                    async for event in events:
                        yield event
            finally:
                await response.aclose()

    async def aclose(self) -> None:
        if self._client:
            await self._client.close()
            self._client = None

    async def _read(self, chunks: AsyncIterator[bytes]) -> AsyncGenerator[Json, None]:
        now = asyncio.get_running_loop().time
        deadline, ended = now() + self.settings.stall_timeout, False
        reader, last_payload = EventReader(), None
        while True:
            try:
                async with asyncio.timeout_at(deadline):
                    chunk = await anext(chunks, None)
            except Exception:
                if ended:
                    return
                raise
            for event in reader.feed(chunk) if chunk is not None else reader.close():
                self._log("<", event)
                ended = ended or event is END
                if (payload := event.get("choices", event)) != last_payload:  # a keep-alive is no progress
                    last_payload = payload
                    deadline = now() + (LINGER_SECONDS if ended else self.settings.stall_timeout)
                yield event
            if chunk is None:
                return

    async def _connect(self) -> "AsyncOpenAI":
        if self._client is None:
            key = await self._key()
            import httpx2
            from openai import AsyncOpenAI, omit

            # The SDK would send the user's OpenAI account headers to any host.
            custom = [
                line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
            ]
            ambient = (
                []
                if self.url.startswith("https://api.openai.com/")
                else ["OpenAI-Organization", "OpenAI-Project", *custom]
            )
            headers: Json = {name: omit for name in ambient if name and name.lower() != "authorization"}
            headers["Authorization"] = f"Bearer {key or 'none'}"
            headers |= {name: value.get_secret_value() for name, value in self.provider.headers.items()}
            self._client = AsyncOpenAI(
                base_url=self.url,
                api_key=key or "none",
                default_headers=headers,
                max_retries=0,  # retries are ours, so that they are seen
                timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
                http_client=http_client(self.url, self.settings.ca_bundle, follow_redirects=True),
            )
        return self._client

    async def _key(self) -> str:
        key = self.provider.api_key.get_secret_value() if self.provider.api_key else ""
        if command := self.provider.api_key_command:
            process = await asyncio.create_subprocess_shell(command, stdout=asyncio.subprocess.PIPE)
            key = (await process.communicate())[0].decode(errors="replace").strip().partition("\n")[0].strip()
            if process.returncode or not key:
                raise UsageError(f"The key command `{command}` printed no key (exit code {process.returncode}).")
        if not (key.isascii() and key.isprintable()):
            raise UsageError(f"The key for {self.url} has characters that no key has. Copy it again.")
        self.secrets.add(key)
        return key

    def _log(self, label: str, value: Any) -> None:
        if self.settings.debug:
            log.debug(self.secrets.mask(f"{label} {json.dumps(value, ensure_ascii=False)}"))


class EventReader:
    """Splits server-sent events. The SDK's own reader fails on the empty ones that relays send."""

    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._data = b""  # an event may span several `data:` lines
        self._plain: list[bytes] = []  # a body that is no event stream

    def feed(self, chunk: bytes) -> Iterator[Json]:
        *lines, rest = chunk.replace(b"\r", b"\n").split(b"\n")
        if lines:
            lines[0] = b"".join([*self._partial, lines[0]])
            self._partial.clear()
        self._partial.append(rest)
        for line in lines:
            if line.startswith(b"data:"):
                yield from self._event(line[5:].strip())
            elif line and not line.startswith((b":", b"event:", b"id:", b"retry:")):
                self._plain.append(line)

    def close(self) -> Iterator[Json]:
        yield from self.feed(b"\n")
        if self._plain:
            body = _parsed(b"\n".join(self._plain))
            if not isinstance(body, dict):
                raise Failure(body, 200 if isinstance(body, list) else 415)
            yield body

    def _event(self, data: bytes) -> Iterator[Json]:
        if data == b"[DONE]":
            yield END
            return
        event = _parsed(data)
        if not isinstance(event, dict) and self._data:
            data = self._data + data
            event = _parsed(data)
        self._data = b"" if isinstance(event, dict) else data
        if isinstance(event, dict):
            yield event


def _parsed(data: bytes) -> Any:
    try:
        return from_json(data)
    except ValueError:
        text = data.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        return json.loads(text)  # it also takes half of a surrogate pair, which servers do send
    return text


@contextmanager
def _as_failures(logged: Connection | None = None) -> Iterator[None]:
    import httpx2
    import openai

    try:
        yield
    except openai.APIStatusError as error:
        body = _parsed(error.response.content)
        if logged:
            logged._log(f"< {error.status_code}", body)
        raise Failure(body, error.status_code, error.response.headers) from None
    except TimeoutError:
        raise Failure("it made no progress for too long (see the stall_timeout setting)") from None
    except (openai.APIConnectionError, httpx2.HTTPError) as error:
        cause: BaseException = error.__cause__ if isinstance(error, openai.OpenAIError) and error.__cause__ else error
        kind = (
            Unreachable
            if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
            else Failure
        )
        while isinstance(deeper := cause.__cause__ or cause.__context__, Exception):
            cause = deeper
        refused = isinstance(cause, ConnectionRefusedError)
        raise kind("the connection was refused" if refused else str(cause) or type(cause).__name__) from None
