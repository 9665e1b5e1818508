"""The Responses API, which current OpenAI models need for tools. Nothing is stored on the server."""

from collections.abc import Iterator

from assistant_core.messages import Json, Message
from assistant_core.models.protocol import Piece, Request
from assistant_core.models.wire.accumulator import Accumulator
from assistant_core.models.wire.dialect import Dialect, arguments_text, result_text
from assistant_core.models.wire.failures import Failure
from assistant_core.models.wire.fields import as_object, as_objects, usage_from

PATH = "/responses"
REASONING_DELTAS = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")
ENDINGS = ("response.completed", "response.incomplete", "response.failed")


def body(request: Request, dialect: Dialect) -> Json:
    settings, options = dialect.settings, dict(request.options)
    schema = {"type": "json_schema", "name": "answer", "schema": request.answer_schema, "strict": False}
    return dialect.pruned(
        {
            "model": dialect.model,
            "instructions": request.system,
            "input": list(_items(request, dialect)),
            "tools": [{"type": "function", **dialect.function(tool), "strict": False} for tool in request.tools],
            "text": {"format": schema} if request.answer_schema else None,
            "reasoning": {"effort": settings.reasoning_effort, "summary": "auto"}
            if settings.reasoning_effort
            else None,
            "include": None if "no_reasoning" in dialect.quirks else ["reasoning.encrypted_content"],
            "store": False,
            "stream": dialect.streams or None,
            "temperature": settings.temperature,
            "max_output_tokens": options.pop("max_tokens", settings.max_tokens),
            **options,
        }
    )


def _items(request: Request, dialect: Dialect) -> Iterator[Json]:
    ids: dict[str, str] = {}
    for message in request.messages:
        if message.role == "assistant":
            ids = {call.id: dialect.call_id(call, message) for call in message.calls}
            yield from _assistant(message, dialect)
        elif message.role == "tool":
            yield {"type": "function_call_output", "call_id": ids[message.call_id], "output": result_text(message)}
        else:
            text, images = dialect.question(message)
            parts = [{"type": "input_image", "image_url": url, "detail": "auto"} for url in images]
            yield {"role": "user", "content": [{"type": "input_text", "text": text}, *parts] if parts else text}


def _assistant(message: Message, dialect: Dialect) -> Iterator[Json]:
    own = message.replay if dialect.wrote(message) else {}
    yield from own.get("reasoning_items", [])
    if message.content.strip():
        phase = {"phase": own["phase"]} if "phase" in own else {}
        yield {"type": "message", "role": "assistant", "content": message.content, **phase}
    for call in message.calls:
        function = {"name": dialect.name(call.name), "arguments": arguments_text(call)}
        yield {"type": "function_call", "call_id": dialect.call_id(call, message), **function}


def read(event: Json, reply: Accumulator) -> Iterator[Piece]:
    """One event, or one whole response."""
    kind, delta, item = event.get("type"), event.get("delta"), as_object(event.get("item"))
    if kind == "error" or event.get("error"):
        raise Failure(event, 200)
    if kind in ("response.output_text.delta", "response.refusal.delta") and isinstance(delta, str):
        yield from reply.text(delta)
    elif kind in REASONING_DELTAS and isinstance(delta, str):
        yield from reply.reasoning(delta)
    elif kind == "response.output_item.added" and item.get("type") == "function_call":
        yield from reply.call(None, item.get("call_id"), item.get("name"), None)
    elif kind == "response.output_item.done":
        yield from _finished(item, reply)
    elif kind in ENDINGS:
        _end(as_object(event.get("response")), reply)
    elif kind is None and "output" in event:
        for item in as_objects(event["output"]):
            for part in as_objects(item.get("summary")) + as_objects(item.get("content")):
                text = str(part.get("text") or part.get("refusal") or "")
                yield from reply.text(text) if item.get("type") == "message" else reply.reasoning(text)
            yield from _finished(item, reply)
        _end(event, reply)


def _finished(item: Json, reply: Accumulator) -> Iterator[Piece]:
    if item.get("type") == "function_call":
        yield from reply.call(None, item.get("call_id"), item.get("name"), item.get("arguments"))
    elif item.get("type") == "reasoning" and (item.get("encrypted_content") or item.get("content")):
        kept = {key: value for key, value in item.items() if value is not None and key != "status"}
        reply.replay.setdefault("reasoning_items", []).append(kept)
    elif item.get("phase"):
        reply.replay["phase"] = item["phase"]


def _end(response: Json, reply: Accumulator) -> None:
    if response.get("error") or response.get("status") == "failed":
        raise Failure(response.get("error"), 200)
    reply.usage = usage_from(as_object(response.get("usage")))
    reason = as_object(response.get("incomplete_details")).get("reason")
    reply.end(reason or ("length" if response.get("status") == "incomplete" else "stop"))
