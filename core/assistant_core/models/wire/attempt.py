"""One request to a server, and what can be made of its reply however that ends."""

import re
from contextlib import aclosing
from dataclasses import replace

from assistant_core.events import Notice
from assistant_core.messages import Message, ToolCall, Usage
from assistant_core.models.protocol import Reply, Request, Stream
from assistant_core.models.wire import chat, responses
from assistant_core.models.wire.accumulator import NAMELESS, Accumulator
from assistant_core.models.wire.connection import Connection
from assistant_core.models.wire.dialect import Api, Dialect
from assistant_core.models.wire.failures import Failure, NoReply
from assistant_core.models.wire.sse import END

# Finish reasons. One that is in none of these is shown, and the reply counts as whole.
NORMAL_ENDS = {"stop", "tool_calls", "function_call", "end_turn", "stop_sequence", "tool_use", "eos", "eos_token"}
LENGTH_ENDS = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
FILTERED_ENDS = {"content_filter", "sensitive", "safety", "recitation", "refusal", "prohibited_content", "blocklist"}
FAILED_ENDS = {"", "error", "network_error", "insufficient_system_resource", "abort", "cancelled", "timeout"}


def api_for(dialect: Dialect) -> Api:
    found = "responses" if "responses" in dialect.quirks and "no_responses" not in dialect.quirks else "chat"
    return responses if (dialect.settings.api or found) == "responses" else chat


class Attempt:
    def __init__(self, connection: Connection, request: Request, dialect: Dialect) -> None:
        self._connection, self._request, self._dialect = connection, request, dialect
        names = {dialect.name(name): name for name in dialect.tool_names}
        used_ids = (call.id for message in request.messages for call in message.calls)
        self._draft = Accumulator(names, used_ids, "thinks_first" in dialect.quirks)
        self.thinking = self._draft.thinking

    async def stream(self) -> Stream:
        """Raises `Failure` unless there is a reply to go on with."""
        api, draft = api_for(self._dialect), self._draft
        broken = None
        try:
            async with aclosing(self._connection.events(api.PATH, api.body(self._request, self._dialect))) as events:
                async for event in events:
                    if event is END:
                        draft.finish = draft.finish or "stop"
                        continue
                    for piece in api.read(event, draft):
                        yield piece
        except Failure as failure:
            if failure.status or not draft.is_finished:  # otherwise the line dropped after the last word
                broken = failure
        if not broken and draft.finish in FAILED_ENDS:
            broken = NoReply(f"the reply broke off ({draft.finish})" if draft.finish else "the reply broke off")

        if broken and self._request.tools and broken.details.get("code") == "tool_use_failed":
            yield self._reply(Message("assistant", self.thinking.answer, calls=(self._rejected_call(broken),)))
            return
        if broken and not (broken.kind == "passing" and self.thinking.has_spoken):
            raise broken
        for piece in self.thinking.close():
            yield piece
        reply = self._salvaged(broken) if broken else self._finished()
        if draft.finish not in NORMAL_ENDS | LENGTH_ENDS | FILTERED_ENDS | FAILED_ENDS:
            yield Notice(f"The server ended the reply with {draft.finish!r}.")
        yield reply

    def _finished(self) -> Reply:
        finish, usage = self._draft.finish, self._draft.usage
        cap = self._request.options.get("max_tokens", self._dialect.settings.max_tokens)
        cause = ""
        if finish in LENGTH_ENDS or (usage and usage.output_tokens == cap):
            cause = "it reached the length limit"
        elif finish in FILTERED_ENDS:
            cause = f"the server ended it with {finish!r}"
        message = self._draft.message(self._dialect.origin)
        if not (message.content or message.calls):
            if "context" in finish:
                raise Failure(finish, 200)
            if not cause:
                raise NoReply("the reply was empty" + ("" if finish in NORMAL_ENDS else f" ({finish})"))
        return self._reply(_with_cut_calls(message, -1, cause) if cause else message, cause)

    def _salvaged(self, failure: Failure) -> Reply:
        """Asking again would repeat text that has been shown. So it stands, and the model makes its calls anew."""
        cause = self._connection.secrets.mask(failure.message)
        return self._reply(_with_cut_calls(self._draft.message(self._dialect.origin), 0, cause), cause)

    def _rejected_call(self, failure: Failure) -> ToolCall:
        """Groq checks calls itself. Its complaint goes back to the model, as ours would."""
        written = str(failure.details.get("failed_generation") or "")
        name = re.search(r"""(?:"name":\s*"|<function=|for tool |call tool ')([\w.-]+)""", written + failure.message)
        problem = f"The server rejected the call{written and ' '}{written[:500]}: {failure.message}."
        return ToolCall(name[1] if name else NAMELESS, {}, problem=problem)

    def _reply(self, message: Message, cause: str = "") -> Reply:
        usage = self._draft.usage or Usage(self._request.estimate_tokens(), message.estimate_tokens(), estimated=True)
        cut_short = f"The answer was cut short: {cause}." if cause and not message.calls else ""
        return Reply(message, usage, cut_short=cut_short, logprobs=self._draft.logprobs)


def _with_cut_calls(message: Message, start: int, cause: str) -> Message:
    cut = (replace(call, problem=f"The reply was cut off: {cause}.") for call in message.calls[start:])
    return replace(message, calls=(*message.calls[:start], *cut))
