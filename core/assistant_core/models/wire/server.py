"""A model on an OpenAI-compatible server: it retries what may pass, and adapts to what is refused."""

import asyncio
import random
import re
from contextlib import aclosing, suppress
from dataclasses import replace
from difflib import get_close_matches

from assistant_core.errors import ContextOverflow, ModelError, ToolsUnsupported, UsageError
from assistant_core.events import Notice, Retrying, Text
from assistant_core.messages import Json, Message, ToolCall, Usage
from assistant_core.models.prices import DAY, listed_window
from assistant_core.models.protocol import Reply, Request, Stream
from assistant_core.models.wire import chat, responses
from assistant_core.models.wire.accumulator import Accumulator
from assistant_core.models.wire.advice import explain
from assistant_core.models.wire.connection import Connection, Unreachable
from assistant_core.models.wire.dialect import Api, Dialect
from assistant_core.models.wire.discovery import Facts, discover, model_entries
from assistant_core.models.wire.failures import Failure
from assistant_core.models.wire.quirks import lesson_from
from assistant_core.models.wire.sse import END
from assistant_core.network import is_loopback
from assistant_core.storage.store import Store

LONGEST_WAIT = 120
NORMAL_ENDS = {"stop", "tool_calls", "function_call", "end_turn", "stop_sequence", "tool_use", "eos", "eos_token"}
LENGTH_ENDS = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
FAILED_ENDS = {"error", "network_error", "insufficient_system_resource"}


class ServerModel:
    def __init__(self, connection: Connection, model: str | None, store: Store, provider_name: str = "") -> None:
        """With no model named, the first that the server lists is used."""
        self.connection, self._model, self._store, self._provider_name = connection, model, store, provider_name
        self._provider, self._settings = connection.provider, connection.settings
        self._self_hosted = self._provider.model is None
        self._facts: Facts | None = None
        self._learned: set[str] = set()

    @property
    def name(self) -> str:
        return ":".join(filter(None, [self._provider_name, self._model])) or self.connection.url

    async def models(self) -> list[str]:
        try:
            return [entry["id"] for entry in model_entries(await self.connection.get("/models"))]
        except Failure as failure:
            raise self._explained(failure) from None

    async def window(self) -> int | None:
        if self._settings.context_window:
            return self._settings.context_window
        known = (await self.facts()).window or self._store.get("windows", self._key)
        if not known and not is_loopback(self.connection.url):  # a local server rarely loads the trained window
            known = listed_window(self.name, self._store)
        return known or self._provider.context_window

    async def aclose(self) -> None:
        await self.connection.aclose()

    async def stream(self, request: Request) -> Stream:
        drops_tools = (await self.facts()).drops_tools
        quirks = {*self._provider.quirks, *self._learned, *(self._store.get("quirks", self._key) or [])}
        dialect = Dialect(self._model or "", self._key, quirks, self._settings, {tool.name for tool in request.tools})
        failures = 0
        while True:
            if request.tools and (drops_tools or "prompted" in quirks) and self._settings.tool_calling != "native":
                raise ToolsUnsupported(f"{self.name} takes no tools.")
            api = self._api(quirks)
            body = api.body(request, dialect)
            said: list[str] = []
            try:
                async with aclosing(self._attempt(api, body, request, dialect)) as pieces:
                    async for piece in pieces:
                        if isinstance(piece, Text):
                            said.append(piece.text)
                        yield piece
                return
            except Failure as failure:
                if call := _rejected_call(failure):
                    yield self._reply(Message("assistant", "".join(said), calls=(call,)), request)
                    return
                if said and failure.status is None:  # asking again would repeat what has been shown
                    cause = f"The answer was cut short: {failure.message}."
                    yield replace(self._reply(Message("assistant", "".join(said)), request), cut_short=cause)
                    return
                lesson = lesson_from(failure, body, quirks) if failure.kind in ("refused", "passing") else None
                if lesson and not said:
                    quirks.add(lesson.quirk)
                    if lesson.quirk == "prompted":
                        self._remember(quirks)
                    if lesson.notice:
                        yield Retrying(lesson.notice)
                    continue
                failures += 1
                wait = None if said else self._wait(failure, failures)
                if wait is None:
                    raise await self._final(failure, request) from None
                cause = self.connection.secrets.mask(failure.message)
                yield Retrying(
                    f"{self.name}: {cause}. Retrying in {wait:.1f} s ({failures} of {self._settings.retries})."
                )
                await asyncio.sleep(wait)

    async def _attempt(self, api: Api, body: Json, request: Request, dialect: Dialect) -> Stream:
        names, quirks = {dialect.name(name): name for name in dialect.tool_names}, dialect.quirks
        used_ids = (call.id for message in request.messages for call in message.calls)
        draft = Accumulator(names, used_ids, "thinks_first" in quirks)
        if "no_images" in quirks and any(item.is_image for item in request.messages[-1].attachments):
            yield Notice(f"{self.name} cannot see images, so it was not shown any.")
        async with aclosing(self.connection.events(api.PATH, body)) as events:
            async for event in events:
                if event is END:
                    draft.finish = draft.finish or "stop"
                    continue
                for piece in api.read(event, draft):
                    yield piece
        if not draft.finish or draft.finish in FAILED_ENDS:
            raise Failure(f"the reply broke off ({draft.finish})" if draft.finish else "the reply broke off")
        for piece in draft.thinking.close():
            yield piece

        reply = self._finished(draft, request)
        self._remember(quirks | {"thinks_first"} if draft.thinking.saw_lone_closer else quirks)
        if self._facts and not self._facts.window and is_loopback(self.connection.url) and len(request.messages) == 1:
            self._facts = None  # Ollama tells the window only once the model is loaded
        if warning := self._silent_truncation(request, reply.usage):
            yield Notice(warning)
        yield reply

    def _finished(self, draft: Accumulator, request: Request) -> Reply:
        finish, cap = draft.finish.lower(), request.options.get("max_tokens", self._settings.max_tokens)
        too_long = finish in LENGTH_ENDS or bool(draft.usage and draft.usage.output_tokens == cap)
        message = draft.message(self._key, cut_off=too_long)
        if not (message.content or message.calls) and (finish in NORMAL_ENDS or "context" in finish):
            raise Failure(finish if "context" in finish else "the reply was empty", 200)
        reply = self._reply(message, request, draft.usage)
        if message.calls or (finish in NORMAL_ENDS and not too_long):
            return replace(reply, logprobs=draft.logprobs)
        cause = "it reached the length limit" if too_long else f"the server ended it with {draft.finish!r}"
        return replace(reply, logprobs=draft.logprobs, cut_short=f"The answer was cut short: {cause}.")

    def _reply(self, message: Message, request: Request, usage: Usage | None = None) -> Reply:
        usage = usage or Usage(request.estimate_tokens(), message.estimate_tokens(), estimated=True)
        return Reply(message, usage, self.name)

    def _api(self, quirks: set[str]) -> Api:
        wants_responses = (self._provider.api == "responses" or "responses" in quirks) and "no_responses" not in quirks
        return (
            responses if (self._settings.api or ("responses" if wants_responses else "chat")) == "responses" else chat
        )

    @property
    def _key(self) -> str:
        return f"{self.connection.url} {self._model}"

    def _remember(self, quirks: set[str]) -> None:
        if new := quirks - self._learned - set(self._provider.quirks):
            self._learned |= new
            if self._store.get("quirks", self._key) != sorted(self._learned):
                self._store.put("quirks", self._key, sorted(self._learned), seconds=7 * DAY)

    async def facts(self) -> Facts:
        if not self._model:
            self._model = next((name for name in await self.models() if "embed" not in name.lower()), None)
            if not self._model:
                raise UsageError(f"{self.connection.url} lists no model. Name one with -m or MODEL_NAME.")
        if self._facts is None:
            stored = self._store.get("facts", self._key)
            self._facts = Facts(*stored) if stored else await discover(self.connection, self._model, self._self_hosted)
            if not stored and not is_loopback(self.connection.url):  # a local server is quick to ask, and changes
                self._store.put("facts", self._key, list(self._facts), seconds=DAY)
        return self._facts

    def _wait(self, failure: Failure, failures: int) -> float | None:
        """How long to wait before trying again, or None if that would not help."""
        nobody_home = isinstance(failure, Unreachable) and (
            is_loopback(self.connection.url) or failure.says("certificate")
        )
        if failure.kind != "passing" or nobody_home or failures > self._settings.retries:
            return None
        asked = failure.retry_after
        wait = min(0.5 * 2 ** (failures - 1), 30) * random.uniform(1, 1.25) if asked is None else max(asked, 0)
        return wait if wait <= LONGEST_WAIT else None

    def _silent_truncation(self, request: Request, usage: Usage) -> str:
        read = usage.input_tokens
        if not self._self_hosted or usage.estimated or read < 1000 or read > 0.4 * request.estimate_tokens():
            return ""
        return (
            f"The server read only {read:,} tokens and seems to have dropped the rest. "
            "Give it a larger window (OLLAMA_CONTEXT_LENGTH for Ollama), or set context_window."
        )

    async def _final(self, failure: Failure, request: Request) -> ModelError:
        if failure.kind == "overflow":
            if failure.window:
                self._facts = (self._facts or Facts())._replace(window=failure.window)
                self._store.put("windows", self._key, failure.window, seconds=DAY)
            return ContextOverflow(f"The request is too large for {self.name}: {failure.message}.", failure.token_limit)
        if failure.says("reply was empty") and request.estimate_tokens() > 0.8 * (await self.window() or float("inf")):
            return ContextOverflow(f"{self.name} gave an empty reply near the limit of its window.")
        if failure.kind == "model":
            with suppress(ModelError):
                if nearest := get_close_matches(self._model or "", await self.models(), n=5, cutoff=0):
                    return ModelError(f"{self._explained(failure)} It has {', '.join(nearest)}.")
        return self._explained(failure)

    def _explained(self, failure: Failure) -> ModelError:
        return ModelError(explain(failure, self.connection, self._provider_name, self._model or ""))


def _rejected_call(failure: Failure) -> ToolCall | None:
    """Groq checks calls itself. Its complaint goes back to the model, as ours would."""
    written = str(failure.details.get("failed_generation") or "")
    if failure.details.get("code") != "tool_use_failed":
        return None
    name = re.search(r'(?:"name":\s*"|<function=)([\w.-]+)', written)
    return ToolCall(name[1], {}, problem=f"The server rejected {written[:500]}: {failure.message}.") if name else None
