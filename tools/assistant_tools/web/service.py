"""How every outside service is asked: time-outs, retries, a size cap, and falling to the next provider."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import httpx2

from assistant_core import ToolError
from assistant_core.network import http_client
from assistant_core.settings.schema import Settings

USER_AGENT = "Mozilla/5.0 (compatible; assistant)"
FIRST_PAUSE = 0.4
LONGEST_PAUSE = 3  # past this, another provider or the user's own choice is better than waiting
NEXT_ADDRESS_AFTER = 3
PASSING = (408, 429, 500, 502, 503, 504)
ODD_REPLY = (KeyError, IndexError, TypeError, ValueError, AttributeError, ArithmeticError)
T = TypeVar("T")


class ServiceError(ToolError):
    """The service failed, which is not the same as finding nothing."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx2.Headers
    body: bytes
    is_cut: bool  # at the size cap

    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def complaint(self) -> str:
        """The status, with the reason in whichever field this service gives it."""
        reason = None
        with suppress(ValueError):
            reason = self.json()
        while isinstance(reason, dict):
            reason = next((reason[key] for key in ("reason", "detail", "message", "msg", "error") if key in reason), "")
        phrase = httpx2.codes.get_reason_phrase(self.status)
        return f"HTTP {self.status} ({str(reason or phrase)[:200]})"


@dataclass(frozen=True)
class Provider(Generic[T]):
    name: str
    fix: str  # what the user can do when it fails
    ask: Callable[[], Awaitable[T]]

    async def answer(self) -> T:
        try:
            return await self.ask()
        except ServiceError as error:
            problem = str(error)
        except ODD_REPLY:
            problem = "its reply was not in the expected form, so it may be a block page"
        raise ServiceError(f"{self.name} failed: {problem}. {self.fix}")


@dataclass(frozen=True)
class Source:
    """Who answered, and who failed before."""

    name: str
    failures: list[str]

    def __str__(self) -> str:
        return " ".join([f"Source: {self.name}.", *self.failures])


async def first_answer(providers: list[Provider[T]]) -> tuple[T, Source]:
    failures: list[str] = []
    for provider in providers:
        try:
            return await provider.answer(), Source(provider.name, failures)
        except ServiceError as error:
            failures.append(str(error))
    raise ServiceError("\n".join([*failures, "This is a failure, not an empty result. Tell the user; do not guess."]))


async def call(settings: Settings, base: str, path: str = "", allow: tuple[int, ...] = (), **request: Any) -> Reply:
    """A GET, or with `json` a POST. Any status but 200 and those in `allow` is a failure."""
    url = base.rstrip("/") + path if path else base
    has_key = "headers" in request or "apikey" in request.get("params", ())  # a key must not follow a redirect
    async with http_client(url, settings.ca_bundle, follow_redirects=not has_key) as client:
        reply = await send(client, [url], settings, settings.web.timeout, **request)
    if reply.status not in (200, *allow):
        raise ServiceError(reply.complaint)
    return reply


async def send(
    client: httpx2.AsyncClient, urls: Sequence[str | httpx2.URL], settings: Settings, seconds: float, **request: Any
) -> Reply:
    """Retries what may pass, but not a time-out: a blocked host would cost the user the wait several times."""
    client.headers["user-agent"] = USER_AGENT
    client.timeout = httpx2.Timeout(None)  # the one below covers the whole exchange, however slowly it drips
    retries, pause = settings.web.retries, FIRST_PAUSE
    while True:
        try:
            async with asyncio.timeout(seconds):
                reply = await _once(client, urls, settings.web.max_download, request)
        except TimeoutError:
            raise ServiceError(f"no answer within {seconds:g} s") from None
        except (httpx2.NetworkError, httpx2.RemoteProtocolError, httpx2.ProxyError) as error:
            if "CERTIFICATE" in str(error).upper():
                raise ServiceError(f"its certificate is not trusted ({error}); see the ca_bundle setting") from None
            if not retries:
                raise ServiceError(f"the connection failed ({str(error) or type(error).__name__})") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            raise ServiceError(str(error).rstrip(".")) from None
        else:
            asked = _retry_after(reply) if reply.status in PASSING else 0
            if reply.status not in PASSING or not retries or asked > LONGEST_PAUSE:
                return reply
            pause = max(pause, asked)
        await asyncio.sleep(pause)
        retries, pause = retries - 1, min(2 * pause, LONGEST_PAUSE)


async def _once(
    client: httpx2.AsyncClient, urls: Sequence[str | httpx2.URL], most: int, request: Mapping[str, Any]
) -> Reply:
    """From the first of a host's addresses that takes a connection."""
    if urls[1:]:
        with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
            hasty = {**request, "timeout": httpx2.Timeout(None, connect=NEXT_ADDRESS_AFTER)}
            return await _once(client, urls[:1], most, hasty)
        return await _once(client, urls[1:], most, request)
    method, body = "POST" if "json" in request else "GET", bytearray()
    async with client.stream(method, urls[0], **request) as response:
        async for chunk in response.aiter_bytes():  # unpacked piece by piece, so the cap holds for a gzip bomb too
            body += chunk
            if len(body) > most:
                break
    return Reply(response.status_code, response.headers, bytes(body[:most]), len(body) > most)


def _retry_after(reply: Reply) -> float:
    in_body = re.search(rb'"retry_after_seconds": *(\d+)', reply.body[:2000])  # as keyless Tavily gives it
    try:
        return float(reply.headers.get("retry-after") or (in_body[1] if in_body else 0))
    except ValueError:  # a date
        return LONGEST_PAUSE + 1


def is_chinese(text: str) -> bool:
    return bool(re.search("[\u4e00-\u9fff]", text))
