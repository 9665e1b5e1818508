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
        self._reply_is_whole = asyncio.Event()
        self._next_may_start: asyncio.Event | None = None

    def start(self, call: ToolCall) -> None:
        """Take a call as soon as its arguments are complete, while the model may still be writing."""
        earlier = self._tasks.copy()
        may_start, next_may_start = self._next_may_start, asyncio.Event()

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
            result = await Dispatch(self._agent, call, self._emit).run(wait_for_turn)
            next_may_start.set()
            return result

        self._next_may_start = next_may_start
        self._calls.append(call)
        self._tasks.append(task := asyncio.create_task(run()))

    async def finish(self, calls: Sequence[ToolCall]) -> list[Result]:
        """Run the whole reply's calls. Each result is saved as it comes, so that a crash loses none."""
        if not all(map(_same, self._calls, calls)) or len(self._calls) > len(calls):
            await self.drop()
        for call in calls[len(self._calls) :]:
            self.start(call)
        for call, task in zip(calls, self._tasks, strict=True):
            self._saving(call, task)
        self._reply_is_whole.set()
        return await asyncio.gather(*self._tasks)

    async def drop(self) -> None:
        """Stop every call that is still waiting or running."""
        tasks, self._tasks, self._calls, self._next_may_start = self._tasks, [], [], None
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _saving(self, call: ToolCall, task: asyncio.Task[Result]) -> None:
        def save(_: object = None) -> None:
            if not task.cancelled() and not task.exception():
                self._agent.conversation.add(self._message(call, task.result()))

        if task.done():
            save()
        else:
            task.add_done_callback(save)

    def _message(self, call: ToolCall, result: Result) -> Message:
        content, cap = result.content, self._agent.settings.max_result
        if len(content) > cap:
            self._emit(Notice(f"{call.name} gave {len(content):,} characters. The model gets the start and the end."))
            content = self._agent.conversation.set_aside(content, cap, private=result.private, from_web=result.from_web)
        return Message(
            "tool", content, call_id=call.id, is_error=result.is_error, private=result.private, from_web=result.from_web
        )


def _same(early: ToolCall, final: ToolCall) -> bool:
    return (early.id, early.name, early.arguments, "") == (final.id, final.name, final.arguments, final.problem)
