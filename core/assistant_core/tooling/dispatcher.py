"""The one way in which any call runs: validate, decide, run, record."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import TYPE_CHECKING, Literal

from assistant_core.errors import AssistantError, ToolError
from assistant_core.events import Emit, ToolFinished, ToolStarted
from assistant_core.messages import Json, ToolCall
from assistant_core.permissions.needs import Need
from assistant_core.permissions.policy import Refused
from assistant_core.tooling.context import Context
from assistant_core.tooling.invoke import invoke, invoke_with_named
from assistant_core.tooling.limits import count_call, limits_of
from assistant_core.tooling.result import Result
from assistant_core.tooling.tool import Tool

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent

Lane = Literal["early", "together", "alone"]
WaitForTurn = Callable[[Lane], Awaitable[bool]]  # returns when the call may start, and says whether it had to wait
Keep = Callable[[ToolCall, Result], None]  # saves a result before anyone is shown it

STOPPED = Result.error("Stopped before it finished.")
_held_lock: ContextVar[asyncio.Lock | None] = ContextVar("held_lock", default=None)


class Dispatch:
    """One call on its way to a result. Every failure becomes a result that the model can act on."""

    def __init__(self, agent: "Agent", call: ToolCall, emit: Emit, keep: Keep | None = None) -> None:
        self.agent, self.call, self.emit, self.keep = agent, call, emit, keep
        self.audit_entry: int | None = None
        self.allowed_by = ""
        self.started: float | None = None
        self.ran: Tool | None = None

    async def run(self, wait_for_turn: WaitForTurn | None = None) -> Result:
        try:
            result = await self._attempt(wait_for_turn)
        except asyncio.CancelledError:
            if self.started is not None:
                self._record(STOPPED, "stopped")
            raise
        except Refused as refusal:
            self.allowed_by = refusal.by
            return self._record(Result.error(str(refusal)), "refused")
        except AssistantError as error:
            result = Result.error(str(error))
        except (Exception, SystemExit) as error:
            result = Result.error(f"{self.call.name} failed: {type(error).__name__}: {error}")
        return self._record(result, "error" if result.is_error else "ok")

    async def _attempt(self, wait_for_turn: WaitForTurn | None) -> Result:
        tool = self._find()
        if self.call.problem:
            raise ToolError(f"{self.call.problem} Nothing ran. Call it again as {tool.usage}, with a JSON object.")
        arguments = tool.validate(self.call.arguments)
        context = Context(self.agent, tool, self.call, self.emit)
        available = {**arguments, "context": context}

        async def find_needs() -> list[Need]:
            return list(await invoke_with_named(tool.needs, available)) if tool.needs else []

        permissions, needs = self.agent.permissions, await find_needs()
        if wait_for_turn:
            alone = not tool.changes_nothing or permissions.would_ask(context, needs)
            if await wait_for_turn("alone" if alone else "together" if tool.together else "early"):
                needs = await find_needs()  # the calls before it may have changed where a path leads

        async with nullcontext() if tool.changes_nothing else _only_writer(self.agent.writing):
            self._announce()
            preview = partial(invoke_with_named, tool.preview, available) if tool.preview else None
            self.allowed_by = await permissions.clear(context, needs, preview)
            self.started = time.monotonic()  # the time that the user took to answer is not the tool's
            self.ran = tool
            if not tool.changes_nothing:
                self.agent.conversation.note_effect(self.call)
                self._audit("unknown", 0)  # which stands if the process is killed
            return await self._execute(context, arguments)

    def _find(self) -> Tool:
        tools = self.agent.tools.usable(self.agent)
        if self.call.name in tools:
            return tools[self.call.name]
        nearest = ", ".join(get_close_matches(self.call.name, tools, n=30, cutoff=0))
        advice = f"Use one of: {nearest}." if nearest else "Answer without tools."
        is_hidden = any(tool.name == self.call.name for tool in self.agent.tools)
        where = "here: it is switched off, not allowed or not set up" if is_hidden else "here"
        raise ToolError(f"{self.call.problem} There is no tool named {self.call.name!r} {where}. {advice}".lstrip())

    async def _execute(self, context: Context, arguments: Json) -> Result:
        tool, store = context.tool, self.agent.store
        limits = limits_of(tool, context.settings)
        key = json.dumps([tool.name, self.call.arguments], sort_keys=True) if limits.cache else ""
        if key and (cached := store.get("results", key)):
            return Result(*cached)
        if limits.rate:
            count_call(tool.name, limits.rate, store)
        try:
            async with asyncio.timeout(limits.timeout) as clock:
                if name := tool.signature.context_name:
                    arguments = {**arguments, name: replace(context, clock=clock)}
                result = Result.of(await invoke(tool.function, arguments))
        except TimeoutError:
            if not clock.expired():
                raise
            advice = "Ask for less." if tool.changes_nothing else "It may have taken effect: check before repeating it."
            raise ToolError(f"{tool.name} timed out after {limits.timeout:g} s. {advice}") from None
        if key and not (result.is_error or result.private) and self.agent.conversation.saved:
            store.put("results", key, [result.content, result.summary], seconds=limits.cache)
        return result

    def _announce(self) -> float:
        if self.started is None:
            self.started = time.monotonic()
            self.emit(ToolStarted(self.call))
        return self.started

    def _record(self, result: Result, outcome: str) -> Result:
        started = self._announce()
        seconds = time.monotonic() - started
        result = self.agent.secrets.mask_result(_labelled(result, self.ran) if self.ran else result)
        self._audit(outcome, seconds)
        if self.keep and outcome != "stopped":
            self.keep(self.call, result)
        self.emit(ToolFinished(self.call, result, seconds))
        return result

    def _audit(self, outcome: str, seconds: float) -> None:
        self.audit_entry = self.agent.store.audit(
            self.agent.conversation,
            replace(self.call, arguments=self.agent.secrets.mask_json(self.call.arguments)),
            allowed_by=self.allowed_by,
            outcome=outcome,
            seconds=seconds,
            replacing=self.audit_entry,
        )


@asynccontextmanager
async def _only_writer(lock: asyncio.Lock) -> AsyncIterator[None]:
    """Keeps sub-agents' changes apart. A tool that calls another tool already has the lock."""
    async with nullcontext() if _held_lock.get() is lock else lock:
        token = _held_lock.set(lock)
        try:
            yield
        finally:
            _held_lock.reset(token)


def _labelled(result: Result, tool: Tool) -> Result:
    """An error is labelled too, since it can quote what the tool read."""
    if tool.effect == "network":
        return replace(result, from_web=True)
    return replace(result, private=result.private or tool.private)
