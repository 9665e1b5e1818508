"""Makes a copy of a history that every server accepts. A killed process runs no `finally`, so gaps are normal."""

from collections.abc import Sequence
from dataclasses import replace

from assistant_core.messages import Message

UNKNOWN_OUTCOME = (
    "This call was interrupted and its outcome is unknown. It may have taken effect: check before repeating it."
)
BRIDGE = Message("assistant", "(Stopped here.)")


def repaired(messages: Sequence[Message]) -> list[Message]:
    """Every call has one result, in call order; nothing is empty; users and the assistant take turns."""
    history: list[Message] = []
    for at, message in enumerate(messages):
        if message.role == "user":
            _add_question(history, message)
        elif message.role == "assistant" and (message.calls or message.content.strip()):
            results = _results_after(messages, at)
            history.append(message)
            for call in message.calls:
                history.append(results.get(call.id) or Message("tool", UNKNOWN_OUTCOME, call_id=call.id, is_error=True))
    return history


def _add_question(history: list[Message], message: Message) -> None:
    if history and history[-1].role == "tool":
        history.append(BRIDGE)
    if history and history[-1].role == "user":
        earlier = history.pop()
        content = "\n\n".join(filter(None, [earlier.content, message.content]))
        message = replace(message, content=content, attachments=earlier.attachments + message.attachments)
    history.append(message)


def _results_after(messages: Sequence[Message], at: int) -> dict[str, Message]:
    results = {}
    while (at := at + 1) < len(messages) and messages[at].role == "tool":
        results[messages[at].call_id] = messages[at]
    return results
