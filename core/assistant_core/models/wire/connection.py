"""Sends requests through the SDK, and reads the replies as plain JSON."""

import asyncio
import json
import logging
import os
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from assistant_core.errors import UsageError
from assistant_core.messages import Json
from assistant_core.models.wire.failures import Failure, Unreachable
from assistant_core.models.wire.sse import parse_body, read_events
from assistant_core.network import http_client
from assistant_core.permissions.secrets import Secrets
from assistant_core.settings.providers import Provider
from assistant_core.settings.schema import Settings

if TYPE_CHECKING:
    from openai import AsyncOpenAI

log = logging.getLogger("assistant.wire")
CONNECT_SECONDS = 10


def warm_up() -> None:
    """Import the SDK ahead of the first request, as while the user types. Safe in a thread."""
    import httpcore2  # noqa: F401
    from openai import AsyncOpenAI  # noqa: F401


@dataclass
class Connection:
    provider: Provider
    settings: Settings
    secrets: Secrets
    _client: "AsyncOpenAI | None" = None
    _loop: asyncio.AbstractEventLoop | None = None  # the client's sockets are of no use in another

    @property
    def url(self) -> str:
        return self.provider.base_url.partition("?")[0].rstrip("/")

    async def get(self, path: str, seconds: float = CONNECT_SECONDS) -> Any:
        """`path` may be a whole URL on the same server."""
        client = await self._connect()
        import httpx2

        with _as_failures():
            return parse_body((await client.get(path, cast_to=httpx2.Response, options={"timeout": seconds})).content)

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
                async with aclosing(read_events(response.aiter_bytes(), self.settings.stall_timeout)) as events:
                    async for event in events:
                        self._log("<", event)
                        yield event
            finally:
                await response.aclose()

    async def aclose(self) -> None:
        if self._client and self._loop is asyncio.get_running_loop():
            await self._client.close()
        self._client = None

    async def _connect(self) -> "AsyncOpenAI":
        if self._client is None or self._loop is not asyncio.get_running_loop():
            key, self._loop = await self._key(), asyncio.get_running_loop()
            import httpx2
            from openai import AsyncOpenAI, omit

            # The SDK would send the user's OpenAI account headers to any host.
            is_openai = self.url.startswith("https://api.openai.com/")
            headers: Json = {} if is_openai else dict.fromkeys(_account_headers(), omit)
            headers["Authorization"] = f"Bearer {key or 'none'}"
            headers |= {name: value.get_secret_value() for name, value in self.provider.headers.items()}
            self._client = AsyncOpenAI(
                base_url=self.url,
                api_key=key or "none",
                default_headers=headers,
                default_query=dict(parse_qsl(self.provider.base_url.partition("?")[2])),  # such as Azure's api-version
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


def _account_headers() -> list[str]:
    custom = (line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
    return ["OpenAI-Organization", "OpenAI-Project", *(name for name in custom if name.lower() != "authorization")]


@contextmanager
def _as_failures(logged: Connection | None = None) -> Iterator[None]:
    import httpx2
    import openai

    try:
        yield
    except openai.APIStatusError as error:
        body = parse_body(error.response.content)
        if logged:
            logged._log(f"< {error.status_code}", body)
        raise Failure(body, error.status_code, error.response.headers) from None
    except TimeoutError:
        raise Failure("it made no progress for too long (see the stall_timeout setting)") from None
    except (openai.APIConnectionError, httpx2.HTTPError) as error:
        cause: BaseException = error.__cause__ if isinstance(error, openai.OpenAIError) and error.__cause__ else error
        never_connected = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
        kind = Unreachable if never_connected else Failure
        while isinstance(deeper := cause.__cause__ or cause.__context__, Exception):
            cause = deeper
        refused = isinstance(cause, ConnectionRefusedError)
        raise kind("the connection was refused" if refused else str(cause) or type(cause).__name__) from None
