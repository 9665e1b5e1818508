"""The loop: ask the model, run its calls, and go round until it answers."""

from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING

from assistant_core.agent.progress import Progress
from assistant_core.conversation.window import fullness, stream_within_window
from assistant_core.errors import ModelError
from assistant_core.events import Drafting, Emit, Retrying, Text
from assistant_core.messages import Json, Message, ToolCall, Usage
from assistant_core.models.protocol import Reply, Request
from assistant_core.tooling.batch import Batch

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent

WRAP_UP = Message("user", "No more tools can be called. Answer now with what you have, and say what is missing.")


async def run_rounds(agent: "Agent", system: str, emit: Emit, answer_schema: Json | None = None) -> Reply:
    """Carry the conversation on to the model's next answer. With a schema, that answer is due at once."""
    progress = Progress(agent.settings.max_rounds)
    while True:
        if over_budget := agent.meter.over_budget():
            return Reply(Message("assistant"), agent.meter.usage, cut_short=over_budget)
        if progress.stuck:
            request = Request(system, [WRAP_UP])
        else:
            tools = [] if answer_schema else [tool.spec for tool in agent.tools.offered(agent)]
            request = Request(system, [], tools, answer_schema)

        batch = Batch(agent, emit)
        try:
            reply = await _listen(agent, request, None if progress.stuck else batch, emit)
            if progress.stuck:
                reply = replace(reply, message=replace(reply.message, calls=()), cut_short=progress.stuck)
            if reply.message.content or reply.message.calls:
                agent.conversation.add(reply.message)
            if not reply.message.calls:
                return reply
            progress.note(reply.message.calls, await batch.finish(reply.message.calls))
        finally:
            await batch.drop()


async def _listen(agent: "Agent", request: Request, batch: Batch | None, emit: Emit) -> Reply:
    """Pass on one reply as it streams, starting its calls as they are completed."""
    said: list[str] = []
    try:
        async with aclosing(stream_within_window(agent, request)) as pieces:
            async for piece in pieces:
                if isinstance(piece, Reply):
                    agent.meter.add(piece.model or agent.model.name, piece.usage)
                    if batch and said and piece.message.calls:  # text may have come after the calls, too
                        emit(Drafting())
                    return piece
                if isinstance(piece, ToolCall):
                    if batch:
                        batch.start(piece)
                    continue
                if isinstance(piece, Text):
                    said.append(piece.text)
                elif isinstance(piece, Retrying) and batch:
                    await batch.drop()
                emit(piece)
        raise ModelError(f"{agent.model.name} ended without a reply.")
    except BaseException:
        if said:  # the user has read this, so the model should know that it said it
            partial = Message("assistant", "".join(said))
            agent.meter.add(agent.model.name, Usage(fullness(agent)[0], partial.estimate_tokens(), estimated=True))
            agent.conversation.add(partial)
        raise
