"""The Chat Completions API."""

from collections.abc import Iterator
from typing import Any

from assistant_core.messages import Json, Message, ToolCall
from assistant_core.models.protocol import Piece, Request
from assistant_core.models.wire.accumulator import Accumulator
from assistant_core.models.wire.dialect import Dialect, arguments_text, result_text
from assistant_core.models.wire.failures import Failure
from assistant_core.models.wire.fields import as_object, as_objects, usage_from

PATH = "/chat/completions"
REASONING_FIELDS = ("reasoning_content", "reasoning")
FOREIGN_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def body(request: Request, dialect: Dialect) -> Json:
    settings, quirks = dialect.settings, dialect.quirks
    options = {"temperature": settings.temperature, "max_tokens": settings.max_tokens, **request.options}
    if "other_cap_name" in quirks:
        options["max_completion_tokens"] = options.pop("max_tokens")
    schema = {"name": "answer", "schema": request.answer_schema}
    return dialect.pruned(
        {
            "model": dialect.model,
            "messages": _messages(request, dialect),
            "tools": [{"type": "function", "function": dialect.function(tool)} for tool in request.tools],
            "response_format": {"type": "json_schema", "json_schema": schema} if request.answer_schema else None,
            "reasoning_effort": "none" if "no_effort" in quirks else settings.reasoning_effort,
            "stream": dialect.streams or None,
            "stream_options": {"include_usage": True} if dialect.streams else None,
            **options,
        }
    )


def _messages(request: Request, dialect: Dialect) -> list[Json]:
    sent: list[Json] = []
    ids: dict[str, str] = {}
    for message in request.messages:
        if message.role == "assistant":
            ids = {call.id: dialect.call_id(call, message) for call in message.calls}
            sent.append(_assistant(message, dialect))
        elif message.role == "tool":
            sent.append({"role": "tool", "tool_call_id": ids[message.call_id], "content": result_text(message)})
        else:
            text, images = dialect.question(message)
            if not sent and "no_system" in dialect.quirks:
                text = f"{request.system}\n\n{text}"
            parts = [{"type": "image_url", "image_url": {"url": url}} for url in images]
            sent.append({"role": "user", "content": [{"type": "text", "text": text}, *parts] if parts else text})
    if request.system and "no_system" not in dialect.quirks:
        sent.insert(0, {"role": "system", "content": request.system})
    if dialect.origin.startswith("https://openrouter.ai/") and dialect.model.startswith("anthropic/"):
        for marked in (sent[0], sent[-1]):  # Claude caches only up to such a mark
            if isinstance(marked["content"], str):
                marked["content"] = [
                    {"type": "text", "text": marked["content"], "cache_control": {"type": "ephemeral"}}
                ]
    return sent


def _assistant(message: Message, dialect: Dialect) -> Json:
    sent: Json = {"role": "assistant", "content": message.content}
    if message.calls:
        sent["tool_calls"] = [_call(call, message, dialect) for call in message.calls]
        if not message.content.strip():
            sent["content"] = "" if "no_null_content" in dialect.quirks else None
    if dialect.wrote(message):
        sent |= {key: message.replay[key] for key in ("reasoning_details", "extra_content") if key in message.replay}
        if field := message.replay.get("reasoning_field"):
            sent[field] = message.reasoning
    if dialect.quirks & {"needs_reasoning", "needs_reasoning_text"}:
        stand_in = "(not recorded)" if "needs_reasoning_text" in dialect.quirks else ""
        sent["reasoning_content"] = (dialect.wrote(message) and message.reasoning) or stand_in
    return sent


def _call(call: ToolCall, message: Message, dialect: Dialect) -> Json:
    function = {"name": dialect.name(call.name), "arguments": arguments_text(call)}
    sent = {"id": dialect.call_id(call, message), "type": "function", "function": function}
    if dialect.wrote(message) and call.replay:
        return sent | call.replay
    if "needs_signature" in dialect.quirks and call is message.calls[0]:
        return sent | {"extra_content": FOREIGN_SIGNATURE}
    return sent


def read(event: Json, reply: Accumulator) -> Iterator[Piece]:
    """One chunk, or one whole completion."""
    choice = next(iter(as_objects(event.get("choices"))), {})
    if choice.get("error") or _is_error(event):
        raise Failure(choice if choice.get("error") else event, 200)
    if counts := event.get("usage") or choice.get("usage") or as_object(event.get("x_groq")).get("usage"):
        reply.usage = usage_from(as_object(event.get("timings")) | as_object(counts)) or reply.usage
    if finish := choice.get("finish_reason") or ("message" in choice and "delta" not in choice and "stop"):
        reply.end(finish)
    if choice.get("logprobs"):
        reply.logprobs += as_objects(as_object(choice["logprobs"]).get("content"))

    delta = as_object(choice.get("delta") if "delta" in choice else choice.get("message"))
    if len(delta) > 1 or "content" not in delta:
        yield from _reasoning(delta, reply)
    yield from _content(delta.get("content") or delta.get("refusal"), reply)
    for at, call in enumerate(as_objects(delta.get("tool_calls"))):
        function = as_object(call.get("function"))
        replay = {"extra_content": call["extra_content"]} if call.get("extra_content") else None
        index = call.get("index") if "delta" in choice else at
        yield from reply.call(index, call.get("id"), function.get("name"), function.get("arguments"), replay)
    if (legacy := as_object(delta.get("function_call"))) and not delta.get("tool_calls"):
        yield from reply.call(None, None, legacy.get("name"), legacy.get("arguments"))


def _is_error(event: Json) -> bool:
    is_unwrapped = "choices" not in event and bool(event.get("detail") or event.get("code"))
    return bool(event.get("error")) or is_unwrapped or "error" in (event.get("object"), event.get("type"))


def _content(content: Any, reply: Accumulator, thinking: bool = False) -> Iterator[Piece]:
    if content and isinstance(content, str):
        yield from reply.reasoning(content) if thinking else reply.text(content)
    for part in as_objects(content):
        thinks = part.get("type") == "thinking"
        yield from _content(part.get("thinking" if thinks else "text"), reply, thinking or thinks)


def _reasoning(delta: Json, reply: Accumulator) -> Iterator[Piece]:
    fields = [field for field in REASONING_FIELDS if isinstance(delta.get(field), str)]
    if field := next((field for field in fields if delta[field]), ""):
        reply.replay["reasoning_field"] = field
        yield from reply.reasoning(delta[field])
    elif fields:
        reply.replay.setdefault("reasoning_field", fields[0])  # an empty one has to go back too
    if delta.get("extra_content"):
        reply.replay["extra_content"] = delta["extra_content"]
    for detail in as_objects(delta.get("reasoning_details")):
        _merge_detail(reply.replay.setdefault("reasoning_details", []), detail)
        if not field and isinstance(shown := detail.get("text") or detail.get("summary"), str):
            yield from reply.reasoning(shown)


def _merge_detail(details: list[Json], detail: Json) -> None:
    """OpenRouter streams each detail in pieces, its signature last. Encrypted ones come whole."""
    place = detail.get("type"), detail.get("index")
    held = next((item for item in details if (item.get("type"), item.get("index")) == place), None)
    if held is None or place[0] == "reasoning.encrypted":
        details.append(dict(detail))
        return
    for key, value in detail.items():
        if value:
            held[key] = f"{held.get(key) or ''}{value}" if key in ("text", "summary") else value
