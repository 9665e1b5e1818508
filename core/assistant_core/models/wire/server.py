"""A model on an OpenAI-compatible server: it retries what may pass, and adapts to what is refused."""

import asyncio
import random
from contextlib import aclosing, suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import partial

from assistant_core.errors import ContextOverflow, ModelError, ToolsUnsupported, UsageError
from assistant_core.events import Notice, Retrying
from assistant_core.messages import Json
from assistant_core.models.prices import DAY, listed_window
from assistant_core.models.protocol import Reply, Request, Stream
from assistant_core.models.wire.advice import explain
from assistant_core.models.wire.attempt import Attempt, api_for
from assistant_core.models.wire.connection import Connection
from assistant_core.models.wire.dialect import Dialect
from assistant_core.models.wire.discovery import Facts, discover, model_entries
from assistant_core.models.wire.failures import Failure, NoReply, Unreachable
from assistant_core.models.wire.quirks import Learner
from assistant_core.network import is_loopback
from assistant_core.storage.store import Store

LONGEST_WAIT = 120


class ServerModel:
    def __init__(self, connection: Connection, model: str | None, store: Store, provider_name: str = "") -> None:
        """With no model named, the first that the server lists is used."""
        self.connection, self._model, self._store, self._provider_name = connection, model or "", store, provider_name
        self._provider, self._settings = connection.provider, connection.settings
        self._self_hosted = self._provider.model is None
        self._is_local = is_loopback(connection.url)
        self._facts: Facts | None = None
        self._has_replied = False

    @property
    def name(self) -> str:
        return ":".join(filter(None, [self._provider_name, self._model])) or self.connection.url

    async def models(self) -> list[str]:
        try:
            return [entry["id"] for entry in model_entries(await self.connection.get("/models"))]
        except Failure as failure:
            raise self._explained(failure) from None

    async def facts(self) -> Facts:
        if not self._model:
            self._model = next((name for name in await self.models() if "embed" not in name.lower()), "")
            if not self._model:
                raise UsageError(f"{self.connection.url} lists no model. Name one with -m or MODEL_NAME.")
        if self._facts is None and (stored := self._store.get("facts", self._key)):
            self._facts = Facts(*stored)
        if self._facts is None:
            with suppress(Unreachable):  # it may not have started yet, so it is asked again next time
                self._facts = await discover(self.connection, self._model, self._self_hosted)
                if not self._is_local:  # a local server is quick to ask, and changes
                    self._store.put("facts", self._key, list(self._facts), seconds=DAY)
        return self._facts or Facts()

    async def window(self) -> int | None:
        if self._settings.context_window:
            return self._settings.context_window
        claimed = (await self.facts()).window
        # What an overflow taught holds for as long as the server makes the same claim.
        known = self._store.get("windows", f"{self._key} {claimed}") or claimed
        if not known and not self._is_local:  # a local server rarely loads the trained window
            known = listed_window(self.name, self._store)
        return known or self._provider.context_window

    async def aclose(self) -> None:
        await self.connection.aclose()

    async def stream(self, request: Request) -> Stream:
        given = await self._given_quirks()
        quirks = given | set(self._store.get("quirks", self._key) or [])
        learner = Learner(quirks, partial(self._body, request))
        failures = 0
        while not (request.tools and self._takes_no_tools(quirks)):
            attempt = Attempt(self.connection, request, self._dialect(request, quirks))
            try:
                async with aclosing(attempt.stream()) as pieces:
                    async for piece in pieces:
                        if isinstance(piece, Reply):
                            if attempt.thinking.saw_lone_closer:
                                quirks.add("thinks_first")
                            self._note_success(quirks - given)
                            for warning in self._warnings(request, piece, quirks):
                                yield Notice(warning)
                            piece = replace(piece, model=self.name)
                        yield piece
                return
            except Failure as failure:
                if attempt.thinking.has_spoken:  # asking again would repeat what has been shown
                    raise await self._final(failure) from None
                if lesson := learner.learn_from(failure):
                    if lesson.notice:
                        yield Retrying(lesson.notice)
                    continue
                if isinstance(failure, NoReply) and await self._is_near_the_limit(request):
                    raise ContextOverflow(f"{self.name} gave no reply near the limit of its window.") from None
                failures += 1
                if (wait := self._wait(failure, failures)) is None:
                    raise await self._final(failure) from None
                cause, count = self.connection.secrets.mask(failure.message), f"{failures} of {self._settings.retries}"
                yield Retrying(f"{self.name}: {cause}. Retrying in {wait:.1f} s ({count}).")
                await asyncio.sleep(wait)
        self._remember(quirks - given)
        raise ToolsUnsupported(f"{self.name} takes no tools.")

    @property
    def _key(self) -> str:
        return f"{self.connection.url} {self._model}"

    async def _given_quirks(self) -> set[str]:
        """Those that need no refusal to be known."""
        facts = await self.facts()
        found = {
            "prompted": facts.drops_tools,
            "spell_out": facts.drops_keywords,
            "responses": self._provider.api == "responses",
        }
        return {*self._provider.quirks, *(quirk for quirk, holds in found.items() if holds)}

    def _takes_no_tools(self, quirks: set[str]) -> bool:
        return "prompted" in quirks and self._settings.tool_calling != "native"

    def _dialect(self, request: Request, quirks: set[str]) -> Dialect:
        return Dialect(self._model, self._key, quirks, self._settings, {tool.name for tool in request.tools})

    def _body(self, request: Request, quirks: set[str]) -> Json:
        dialect = self._dialect(request, quirks)
        return api_for(dialect).body(replace(request, tools=()) if self._takes_no_tools(quirks) else request, dialect)

    def _remember(self, learned: set[str]) -> None:
        if not learned <= (stored := set(self._store.get("quirks", self._key) or [])):
            self._store.put("quirks", self._key, sorted(learned | stored), seconds=7 * DAY)

    def _note_success(self, learned: set[str]) -> None:
        self._remember(learned)
        if self._is_local and not self._has_replied and self._facts and not self._facts.window:
            self._facts = None  # Ollama tells the window only once the model is loaded
        self._has_replied = True

    def _warnings(self, request: Request, reply: Reply, quirks: set[str]) -> list[str]:
        """What the model never got to see."""
        warnings, read = [], reply.usage.input_tokens
        if "no_images" in quirks and any(item.is_image for item in request.messages[-1].attachments):
            warnings.append(f"{self.name} cannot see images, so it was not shown any.")
        if self._self_hosted and 1000 <= read <= 0.4 * request.estimate_tokens():
            warnings.append(
                f"The server read only {read:,} tokens and seems to have dropped the rest. "
                "Give it a larger window (OLLAMA_CONTEXT_LENGTH for Ollama), or set context_window."
            )
        return warnings

    async def _is_near_the_limit(self, request: Request) -> bool:
        window = await self.window()
        return window is not None and request.estimate_tokens() > 0.8 * window

    def _wait(self, failure: Failure, failures: int) -> float | None:
        """How long to wait before trying again, or None if that would not help."""
        nobody_home = isinstance(failure, Unreachable) and (self._is_local or failure.says("certificate"))
        if failure.kind != "passing" or nobody_home or failures > self._settings.retries:
            return None
        asked = failure.retry_after
        wait = min(0.5 * 2 ** (failures - 1), 30) * random.uniform(1, 1.25) if asked is None else max(asked, 0)
        return wait if wait <= LONGEST_WAIT else None

    async def _final(self, failure: Failure) -> ModelError:
        if failure.kind == "overflow":
            if failure.window:
                self._store.put("windows", f"{self._key} {(await self.facts()).window}", failure.window, seconds=DAY)
            said = self.connection.secrets.mask(failure.message)
            return ContextOverflow(f"The request is too large for {self.name}: {said}.", failure.token_limit)
        if failure.kind == "model":
            with suppress(ModelError):
                if nearest := get_close_matches(self._model, await self.models(), n=5, cutoff=0):
                    return ModelError(f"{self._explained(failure)} It has {', '.join(nearest)}.")
        if failure.kind == "refused" and self._store.get("quirks", self._key):
            self._store.put("quirks", self._key, [], seconds=DAY)  # the server may have changed since it taught them
        return self._explained(failure)

    def _explained(self, failure: Failure) -> ModelError:
        return ModelError(explain(failure, self.connection, self._provider_name, self._model))
