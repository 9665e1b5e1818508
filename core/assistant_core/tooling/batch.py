"""Orders the calls of one reply: reads overlap, everything else runs alone."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from assistant_core.events import Emit, Notice
from assistant_core.messages import Message, ToolCall
from assistant_core.tooling.dispatcher import Dispatch, Lane
from assistant_core.tooling.result import Result

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent


class Batch:
    def __init__(self, agent: "Agent", emit: Emit) -> None:
        self._agent, self._emit = agent, emit
        self._calls: list[ToolCall] = []
        self._tasks: list[asyncio.Task[Result]] = []
        self._lanes: dict[asyncio.Task[Result], Lane] = {}
        self._early: dict[str, Result] = {}  # results that came before the reply was whole, by call
        self._reply_is_whole = asyncio.Event()
        self._gates: list[asyncio.Event] = []  # each call's leave for the next one to start

    def start(self, call: ToolCall) -> None:
        """Take a call as soon as its arguments are complete, while the model may still be writing."""
        earlier = self._tasks.copy()
        may_start, next_may_start = self._gates[-1] if self._gates else None, asyncio.Event()

        async def wait_for_turn(lane: Lane) -> bool:
            self._lanes[task] = lane
            if lane != "early":
                await self._reply_is_whole.wait()
            if blockers := [other for other in earlier if lane == "alone" or self._lanes.get(other, lane) != lane]:
                await asyncio.wait(blockers)
            if lane != "alone":
                next_may_start.set()
            return bool(blockers)

        async def run() -> Result:
            if may_start:
                await may_start.wait()
            result = await Dispatch(self._agent, call, self._emit, self._keep).run(wait_for_turn)
            next_may_start.set()
            return result

        self._gates.append(next_may_start)
        self._calls.append(call)
        self._tasks.append(task := asyncio.create_task(run()))

    async def finish(self, calls: Sequence[ToolCall]) -> list[Result]:
        """Run the calls of the whole reply, which has been saved."""
        await self.drop(keep=[*map(_same, self._calls, calls), False].index(False))
        for call in calls[len(self._calls) :]:
            self.start(call)
        self._reply_is_whole.set()
        for call in calls:
            if call.id in self._early:
                self._keep(call, self._early[call.id])
        return await asyncio.gather(*self._tasks)

    async def drop(self, keep: int = 0) -> None:
        """Stop and forget every call but the first `keep`."""
        tasks = self._tasks[keep:]
        for call in self._calls[keep:]:
            self._early.pop(call.id, None)
        del self._tasks[keep:], self._calls[keep:], self._gates[keep:]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _keep(self, call: ToolCall, result: Result) -> None:
        """Save a result at once, so that a crash loses none. It can only follow the reply that asked for it."""
        if not self._reply_is_whole.is_set():
            self._early[call.id] = result
            return
        content, cap, conversation = result.content, self._agent.settings.max_result, self._agent.conversation
        if len(content) > cap:
            self._emit(Notice(f"{call.name} gave {len(content):,} characters. The model gets the start and the end."))
            content = conversation.set_aside(content, cap, private=result.private, from_web=result.from_web)
        message = Message(
            "tool", content, call_id=call.id, is_error=result.is_error, private=result.private, from_web=result.from_web
        )
        conversation.add(message)


def _same(early: ToolCall, final: ToolCall) -> bool:
    return (early.id, early.name, early.arguments, "") == (final.id, final.name, final.arguments, final.problem)
