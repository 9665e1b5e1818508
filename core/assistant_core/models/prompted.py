"""Gives any model tool calling, by describing the tools in its prompt. It asks nothing of the server."""

import json
import re
from dataclasses import replace

from assistant_core.conversation.repair import repaired
from assistant_core.messages import Json, Message
from assistant_core.models.leaked.recovery import with_leaked_calls
from assistant_core.models.protocol import Request, Stream, Wrapper
from assistant_core.models.wire.dialect import result_text

HOW_TO_CALL = (
    'To call a tool, reply only with <tool_call>{"name": NAME, "arguments": {...}}</tool_call>, once for each call, '
    "and wait: the results come in the next message. If no tool is needed, just answer. The tools:"
)


class Prompted(Wrapper):
    def stream(self, request: Request) -> Stream:
        listed = [
            _json({"name": t.name, "description": t.description, "parameters": t.parameters}) for t in request.tools
        ]
        system = "\n".join([request.system, "", HOW_TO_CALL, *listed]) if listed else request.system
        plain = replace(request, system=system, messages=repaired([*map(_as_text, request.messages)]), tools=())
        pieces = self._model.stream(plain)
        return with_leaked_calls(pieces, request.tools) if listed else pieces


def _as_text(message: Message) -> Message:
    if message.role == "tool":
        inert = re.sub(r"(?i)<(\s*/?\s*tool_response)", r"&lt;\1", result_text(message))  # it must not pose as the user
        return Message("user", f"<tool_response>\n{inert}\n</tool_response>")
    calls = [f"<tool_call>{_json({'name': c.name, 'arguments': c.arguments})}</tool_call>" for c in message.calls]
    return replace(message, content="\n".join(filter(None, [message.content, *calls])), calls=())


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
