"""Keeps requests within the model's context window."""

from contextlib import aclosing
from dataclasses import replace
from typing import TYPE_CHECKING

from assistant_core.conversation.repair import repaired
from assistant_core.errors import ContextOverflow
from assistant_core.events import Emit, Notice, Retrying, Text, ignore
from assistant_core.memory.reminder import reminder
from assistant_core.messages import Attachment, Message, estimate_tokens
from assistant_core.models.protocol import Reply, Request, Stream
from assistant_core.tooling.toolbox import READER

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent

MOST_OVERFLOWS = 8
MOST_PASSES = 3  # making room can add the tool that pages, whose schema takes room too
ALWAYS_FITS = 200  # tokens of attachments
WAYS_OUT = "Ask a shorter question, attach long text with -a or a pipe, or use a model with a larger window."


async def stream_within_window(agent: "Agent", request: Request) -> Stream:
    """The model's reply to the conversation. `request.messages` are extra ones, which follow it and are not saved."""
    gauge = agent.conversation.gauge
    await gauge.follow(agent.model, agent.settings)
    refused: Request | None = None
    overflow: ContextOverflow | None = None
    for _ in range(MOST_OVERFLOWS):
        whole, size = _assembled(agent, request)
        for _ in range(MOST_PASSES):
            if gauge.limit is None or size - gauge.overhead <= gauge.room:
                break
            from assistant_core.conversation.compaction import make_room

            async for notice in make_room(agent):
                yield notice
            request = _with_current_tools(agent, request)
            whole, size = _assembled(agent, request)
        if whole == refused:
            break
        if refused:
            yield Retrying("The request was too large for the model. Trying a smaller one.")
        has_spoken = False
        try:
            async with aclosing(agent.model.stream(whole)) as pieces:
                async for piece in pieces:
                    has_spoken = has_spoken or isinstance(piece, Text)
                    if isinstance(piece, Reply):
                        gauge.note_usage(size, piece.usage)
                    yield piece
            return
        except ContextOverflow as error:
            if has_spoken:
                raise
            refused, overflow = whole, error
            await gauge.follow(agent.model, agent.settings)
            gauge.note_overflow(size, error.limit)
    gauge.ceiling = None  # it did not help, and must not cramp the next question
    raise ContextOverflow(f"{overflow} {WAYS_OUT}")


async def attachments_for(
    agent: "Agent", prompt: str, given: tuple[Attachment, ...], emit: Emit = ignore
) -> tuple[Attachment, ...]:
    """What goes with a new question: the user's attachments, and memories that bear on it."""
    sizes = [0 if item.is_image else estimate_tokens(item.content) for item in given]
    if sum(sizes) > ALWAYS_FITS:
        given = await _fitted(agent, prompt, given, sizes, emit)
    return (*await reminder(agent, prompt, given, emit), *given)


async def take_measure(agent: "Agent") -> None:
    """Learn the window, and how much of it the system prompt and the schemas take, ahead of a request."""
    await agent.conversation.gauge.follow(agent.model, agent.settings)
    _assembled(agent, Request(agent.system, [], [tool.spec for tool in agent.tools.offered(agent)]))


def fullness(agent: "Agent") -> tuple[int, int | None]:
    """About how many tokens the conversation takes, and the window if it is known by now. Makes no request."""
    gauge = agent.conversation.gauge
    size = gauge.overhead + sum(message.estimate_tokens() for message in agent.conversation.context)
    return int(size * gauge.scale), gauge.window or agent.settings.context_window


def _assembled(agent: "Agent", request: Request) -> tuple[Request, int]:
    """The request as it would be sent, and its size. In a small window, the schemas get half at most."""
    gauge, context = agent.conversation.gauge, agent.conversation.context
    gauge.overhead = request.estimate_tokens()
    if request.tools and gauge.limit and gauge.overhead > gauge.limit // 2:
        request = _with_current_tools(agent, request, gauge.limit // 2)
        gauge.overhead = request.estimate_tokens()
    whole = replace(request, messages=repaired([*context, *request.messages]))
    return whole, gauge.overhead + sum(message.estimate_tokens() for message in context)


def _with_current_tools(agent: "Agent", request: Request, budget: int | None = None) -> Request:
    if not request.tools:
        return request
    return replace(request, tools=[tool.spec for tool in agent.tools.offered(agent, budget)])


async def _fitted(
    agent: "Agent", prompt: str, given: tuple[Attachment, ...], sizes: list[int], emit: Emit
) -> tuple[Attachment, ...]:
    """Attachments that would not fit even an empty window are set aside before they are saved in a message."""
    from assistant_core.conversation.compaction import TARGET, fair_share, within

    gauge, asides = agent.conversation.gauge, agent.conversation.asides
    await take_measure(agent)
    if sum(sizes) + estimate_tokens(prompt) <= gauge.room:
        return given
    share = fair_share(sizes, int(gauge.room * TARGET) - estimate_tokens(prompt))
    fitted = []
    for item, size in zip(given, sizes, strict=True):
        if size > share:
            tokens = min(share, size * agent.settings.max_result // len(item.content))
            excerpt = within(item.content, tokens, asides, Message("user", private=True))
            can_read = READER in agent.tools.usable(agent)
            rest = "and can page and search the rest" if can_read else f"and without {READER} cannot read the rest"
            emit(
                Notice(
                    f"{item.name} has {len(item.content):,} characters, too many for the model's window. "
                    f"The model gets the start and the end, {rest}."
                )
            )
            item = replace(item, content=excerpt)
        fitted.append(item)
    return tuple(fitted)
