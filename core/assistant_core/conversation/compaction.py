"""Makes a conversation's context smaller. It does so rarely and by a lot, since each time empties a server's cache."""

from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from assistant_core.conversation import summary as summaries
from assistant_core.conversation.asides import Asides
from assistant_core.errors import ModelError, UsageError
from assistant_core.events import Notice
from assistant_core.messages import Attachment, Message, estimate_tokens

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent

# Shares of the room for messages.
TARGET = 0.5
GOOD_ENOUGH = 0.7  # if shrinking results gets this far, a summary is not worth its request
SUMMARY = 0.2

LONGEST_SUMMARY = 1500  # tokens
OLD_TEXT = 130  # tokens that stay of an old result or attachment


def size_of(messages: Iterable[Message]) -> int:
    return sum(message.estimate_tokens() for message in messages)


async def make_room(agent: "Agent") -> AsyncIterator[Notice]:
    """Shrink old results, then summarise older turns. The question and the latest round of calls always stay."""
    conversation = agent.conversation
    context, room, asides = conversation.context, conversation.gauge.room, conversation.asides
    question, latest = _question_and_latest_round(context)
    pinned = [question, *range(latest, len(context))]
    summary_size = min(int(room * SUMMARY), LONGEST_SUMMARY)

    too_large = size_of(context[at] for at in pinned) > room - min(summary_size, size_of(context[:question]))
    if too_large and _cap(context, pinned, int(room * TARGET), asides):
        yield Notice("The latest input is too large for the model's window. The model gets its start and its end.")

    older = [at for at in range(latest) if at != question]
    if size_of(context) > room * GOOD_ENOUGH and _shrink(context, older, int(room * TARGET), asides):
        yield Notice("The model's window is nearly full, so older results or attachments were shortened.")

    if size_of(context) > room * GOOD_ENOUGH:
        cut = _first_kept(context, question, latest, int(room * TARGET) - summary_size)
        summary, folded = _split([message for at, message in enumerate(context[:cut]) if at != question])
        if folded:
            yield Notice("The model's window is nearly full. Summarising the older messages.")
            try:
                summary = await summaries.summarise(agent, summary, _split(context[:cut])[1], summary_size)
            except ModelError as error:
                yield Notice(f"Summarising failed, so the model no longer sees those messages. {error}")
                summary = summaries.without_summarising(summary)
        if summary:
            kept = [context[question], *context[cut:]] if question < cut else context[cut:]
            context = [summaries.as_message(summaries.clipped(summary, summary_size + 30)), *kept]

    if context != conversation.context:
        conversation.shorten_to(context)


async def compact(agent: "Agent", focus: str = "") -> tuple[int, int]:
    """Summarise the whole conversation, on request. Returns the tokens before and after; a failure changes nothing."""
    conversation = agent.conversation
    before = size_of(conversation.context)
    summary, messages = _split(conversation.context)
    if not messages:
        raise UsageError("There is nothing to compact yet.")
    await conversation.gauge.follow(agent.model, agent.settings)
    summary_size = min(int(conversation.gauge.room * SUMMARY), LONGEST_SUMMARY)
    summary = await summaries.summarise(agent, summary, messages, summary_size, focus)
    conversation.shorten_to([summaries.as_message(summary)])
    return before, size_of(conversation.context)


def fair_share(sizes: Sequence[int], total: int) -> int:
    """The most that each may keep if all are to fit in the total. The small ones stay whole."""
    waiting = sorted(sizes, reverse=True)
    while waiting and waiting[-1] * len(waiting) <= total:
        total -= waiting.pop()
    return max(total // len(waiting), OLD_TEXT) if waiting else max(sizes, default=0)


def within(text: str, tokens: int, asides: Asides, source: Message) -> str:
    """The text if it fits, and otherwise its start and end."""
    size = estimate_tokens(text)
    if size <= tokens:
        return text
    return asides.shorten(text, len(text) * tokens // size, private=source.private, from_web=source.from_web)


def _question_and_latest_round(context: Sequence[Message]) -> tuple[int, int]:
    question = max((at for at, message in enumerate(context) if message.role == "user"), default=0)
    return question, max((at for at in range(question + 1, len(context)) if context[at].calls), default=question + 1)


def _split(messages: list[Message]) -> tuple[str, list[Message]]:
    """The summary that the messages start with, if any, and the rest."""
    summary = summaries.summary_in(messages[0]) if messages else ""
    return summary, messages[1:] if summary else messages


def _cap(context: list[Message], places: list[int], total: int, asides: Asides) -> bool:
    """Bring these messages down to a total, at the expense of their largest parts."""
    before = [context[at] for at in places]
    sizes = [estimate_tokens(text) for message in before for text in _bulk(message)]
    share = fair_share(sizes, total - (size_of(before) - sum(sizes)))
    for at in places:
        context[at] = _with_short_arguments(_shortened(context[at], share, asides), share, asides)
    return before != [context[at] for at in places]


def _shrink(context: list[Message], places: list[int], target: int, asides: Asides) -> bool:
    """Shrink results and attachments, oldest first, until the target is met. False if there were none."""
    before = size = size_of(context)
    for at in places:
        message = context[at]
        if size <= target:
            break
        if message.estimate_tokens() < 2 * OLD_TEXT or summaries.summary_in(message):
            continue
        unseen = tuple(
            Attachment(a.name, "(An image, no longer shown.)") if a.is_image else a for a in message.attachments
        )
        context[at] = _shortened(replace(message, attachments=unseen), OLD_TEXT, asides)
        size -= message.estimate_tokens() - context[at].estimate_tokens()
    return size != before


def _first_kept(context: Sequence[Message], question: int, latest: int, tokens: int) -> int:
    """Where the part that is not summarised starts: at a turn, or in a long turn at a round of calls."""
    cut, size = latest, context[question].estimate_tokens()
    for at in reversed(range(len(context))):
        size += context[at].estimate_tokens() if at != question else 0
        if size > tokens and at < latest:
            break
        if context[at].role == ("user" if at <= question else "assistant"):
            cut = min(cut, at)
    return cut


def _bulk(message: Message) -> list[str]:
    """The texts in a message that may be shortened. The user's own words are not among them."""
    texts = [item.content for item in message.attachments if not item.is_image]
    texts += [value for call in message.calls for value in call.arguments.values() if isinstance(value, str)]
    return [message.content] if message.role == "tool" else texts


def _shortened(message: Message, tokens: int, asides: Asides) -> Message:
    if message.role == "tool":
        return replace(message, content=within(message.content, tokens, asides, message))
    attachments = [
        item if item.is_image else replace(item, content=within(item.content, tokens, asides, message))
        for item in message.attachments
    ]
    return replace(message, attachments=tuple(attachments))


def _with_short_arguments(message: Message, tokens: int, asides: Asides) -> Message:
    def short(value: Any) -> Any:
        return within(value, tokens, asides, message) if isinstance(value, str) else value

    calls = [replace(call, arguments={k: short(v) for k, v in call.arguments.items()}) for call in message.calls]
    return replace(message, calls=tuple(calls))
