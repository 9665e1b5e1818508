"""Gives any model tool calling, by describing the tools in its prompt."""

import json
from dataclasses import replace

from assistant_core.conversation.repair import repaired
from assistant_core.messages import Message
from assistant_core.models.leaked.recovery import with_leaked_calls
from assistant_core.models.protocol import Model, Request, Stream
from assistant_core.models.wire.dialect import result_text

HOW_TO_CALL = (
    'To call a tool, reply only with <tool_call>{"name": NAME, "arguments": {...}}</tool_call>, once for each call. '
    "The results come in the next message. The tools:"
)


class Prompted:
    def __init__(self, model: Model) -> None:
        self._model = model

    @property
    def name(self) -> str:
        return self._model.name

    def stream(self, request: Request) -> Stream:
        listed = [
            json.dumps({"name": t.name, "description": t.description, "parameters": t.parameters})
            for t in request.tools
        ]
        system = "\n".join([request.system, HOW_TO_CALL, *listed]) if listed else request.system
        plain = replace(request, system=system, messages=repaired([*map(_as_text, request.messages)]), tools=())
        return with_leaked_calls(self._model.stream(plain), request.tools)

    async def window(self) -> int | None:
        return await self._model.window()

    async def models(self) -> list[str]:
        return await self._model.models()

    async def aclose(self) -> None:
        await self._model.aclose()


def _as_text(message: Message) -> Message:
    if message.role == "tool":
        return Message("user", f"<tool_response>{result_text(message)}</tool_response>")
    calls = [f"<tool_call>{json.dumps({'name': c.name, 'arguments': c.arguments})}</tool_call>" for c in message.calls]
    return replace(message, content="\n".join(filter(None, [message.content, *calls])), calls=())
