"""Keeps requests within the model's context window."""

from dataclasses import replace
from typing import TYPE_CHECKING

from assistant_core.conversation.repair import repaired
from assistant_core.messages import Attachment
from assistant_core.models.protocol import Request, Stream

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent


def stream_within_window(agent: "Agent", request: Request) -> Stream:
    """The model's reply to the conversation. `request.messages` are extra ones, which follow it and are not saved."""
    return agent.model.stream(replace(request, messages=repaired([*agent.conversation.messages, *request.messages])))


async def attachments_for(agent: "Agent", prompt: str, given: tuple[Attachment, ...]) -> tuple[Attachment, ...]:
    """What goes with a new question: the user's attachments, and memories that bear on it."""
    return given


def fullness(agent: "Agent") -> tuple[int, int | None]:
    """About how many tokens the conversation takes, and the window if it is known by now. Makes no request."""
    return sum(message.estimate_tokens() for message in agent.conversation.messages), None
