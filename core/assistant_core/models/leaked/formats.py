"""The ways in which model families write a call."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from assistant_core.messages import Json, ToolCall
from assistant_core.models.protocol import ToolSpec
from assistant_core.models.wire.accumulator import DECODER


class Format(NamedTuple):
    opening: str  # its group, if it has one, is the tool's name; without one, the JSON that follows names the tool
    pair: str = ""  # one argument's name and value; without this the arguments are JSON
    closing: str = ""  # what must follow the pairs for the call to be complete


_NAME = r"([\w.-]+)"
_DSML = r"[｜|]+DSML[｜|]+"
FORMATS = [
    Format(rf"<function={_NAME}>(?=\s*\{{)"),  # Llama 3.1
    Format(rf"<function={_NAME}>", rf"<parameter={_NAME}>\n?(.*?)\n?</parameter>", "</function>"),  # Qwen3-coder
    Format(
        rf"<tool_call>\s*{_NAME}", r"<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>", "</tool_call>"
    ),  # GLM
    Format(rf"\[TOOL_CALLS\]{_NAME}(?:\[ARGS\])?"),  # Mistral
    Format(rf"<\|tool_call_begin\|>\s*(?:functions\.)?{_NAME}:\d+\s*<\|tool_call_argument_begin\|>"),  # Kimi
    Format(
        rf"<[｜|]+tool▁call▁begin[｜|]+>(?:function<[｜|]+tool▁sep[｜|]+>)?{_NAME}(?:<[｜|]+tool▁sep[｜|]+>|\s*```json)"
    ),
    Format(  # DeepSeek V3.2 and V4; the one above is V3
        rf'<{_DSML}invoke name="{_NAME}">',
        rf'<{_DSML}parameter name="{_NAME}"[^>]*>(.*?)</{_DSML}parameter>',
        rf"</{_DSML}invoke>",
    ),
    Format(
        r"(?:<tool_call>|\[TOOL_REQUEST\]|\[TOOL_CALLS\]|<\|python_tag\|>|```(?:json)?|;)?\s*(?=[\[{])"
    ),  # Hermes, bare
]
MARKERS = (
    *("<tool_call>", "<function=", "[TOOL_CALLS]", "[TOOL_REQUEST]", "<|python_tag|>", "<|tool_call"),
    *(f"<{bar}{name}" for bar in ("｜", "｜｜", "|", "||") for name in ("DSML", "tool▁call")),
)
_WRAPPER = re.compile(
    r"\s+|</?tool_call>|</function>|\[END_TOOL_REQUEST\]|```|<\|(tool_call_end|tool_calls_section_\w+|eo\w_id)\|>"
    rf"|<[｜|]+tool▁call(s▁begin|s?▁end)[｜|]+>|</?{_DSML}(tool|function)_calls>"
)


def parse_calls(text: str, tools: Mapping[str, ToolSpec]) -> tuple[list[ToolCall], str]:
    """The complete calls that a text begins with, and whatever follows them."""
    calls: list[ToolCall] = []
    at = 0
    while at < len(text):
        if found := next(filter(None, (_read(form, text, at, tools) for form in FORMATS)), None):
            calls += found[0]
            at = found[1]
        elif wrapper := _WRAPPER.match(text, at):
            at = wrapper.end()
        else:
            break
    return calls, text[at:]


def _read(form: Format, text: str, at: int, tools: Mapping[str, ToolSpec]) -> tuple[list[ToolCall], int] | None:
    opening = re.compile(form.opening).match(text, at)
    if not opening:
        return None
    name, at = opening[1] if opening.groups() else "", opening.end()
    if form.pair:
        arguments: Json = {}
        properties = tools[name].parameters["properties"] if name in tools else {}
        while pair := re.compile(rf"\s*{form.pair}", re.DOTALL).match(text, at):
            arguments[pair[1]], at = _typed(pair[2], properties.get(pair[1], {})), pair.end()
        closing = re.compile(rf"\s*{form.closing}").match(text, at)
        return ([ToolCall(name, arguments)], closing.end()) if closing else None
    try:
        value, at = DECODER.raw_decode(text, len(text) - len(text[at:].lstrip()))
        if opening[0].startswith(MARKERS) and not name and isinstance(value, dict) and value.keys() == {"name"}:
            value["arguments"] = {}
        calls = list(_json_calls({"name": name, "arguments": value} if name else value))
    except (ValueError, RecursionError):
        return None
    return (calls, at) if calls else None


def _json_calls(value: Any) -> Iterator[ToolCall]:
    for item in value if isinstance(value, list) else [value]:
        match item.get("function", item) if isinstance(item, dict) else item:
            case {"name": str(name), "arguments": given} | {"name": str(name), "parameters": given} if (
                "description" not in item
            ):
                arguments = DECODER.decode(given or "{}") if isinstance(given, str | None) else given
                if not isinstance(arguments, dict):
                    raise ValueError("the arguments are no object")
                yield ToolCall(name, arguments)
            case _:
                raise ValueError("not a call")


def _typed(text: str, schema: Json) -> Any:
    """Key-and-value formats write everything as text; the schema says what was meant."""
    if not any(choice.get("type", "string") == "string" for choice in schema.get("anyOf", [schema])):
        with suppress(ValueError, RecursionError):
            return DECODER.decode(text.lower() if schema.get("type") == "boolean" else text)
    return text
