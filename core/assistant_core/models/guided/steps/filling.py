"""The second step: write the calls. The format is what small models were trained on for function calling."""

import json
from collections.abc import Sequence
from dataclasses import replace

from assistant_core.messages import Json, Message, ToolCall
from assistant_core.models.guided.exchanges import Exchange, clipped
from assistant_core.models.guided.steps.step import CONVERSATION, CUT, WITH_ODDS, Lane, Step
from assistant_core.models.protocol import Request, ToolSpec

MOST_CALLS = 8
OPENER = "<tool_call>"
EARLIER_EXCHANGES = 2
LONGEST_RESULT = 900  # characters
# The tags and the shape of a call are those that SmolLM2 was trained on. The tools come last, so this is cached once.
TASK = """\
You are a specialist in calling functions. You get a question and a list of the functions that exist.
Work out from the question which function/tool calls achieve its purpose, and make one or more of them.
When none of the functions fits, say so and decline to answer.
When the question leaves out parameters that a function requires, say that too.

Your output MUST be in exactly this format, with NO other text. Give each parameter its correct type. \
When no function call is needed, make the tool calls an empty list '[]'.
<tool_call>[
{"name": "first_function", "arguments": {"parameter1": "value1", "parameter2": "value2"}},
... (further tool calls, if needed)
]</tool_call>

These are the tools that you can use:
<tools>
"""


def filling(tool: ToolSpec, exchanges: Sequence[Exchange], instructions: str, afresh: bool = False) -> Step:
    """With `afresh`, the model gets only the advice of the last error, so that it cannot copy its own mistake."""
    system = f"{TASK}{_outline(tool)}\n</tools>"
    fixed = [
        message
        for question, arguments in tool.examples
        for message in (Message("user", question), _calling([ToolCall(tool.name, arguments)]))
    ]
    return Step(
        system,
        [*fixed, *_conversation(tool.name, exchanges, instructions, afresh)],
        answer_schema=_calls_to(tool.name, tool.parameters),
        options={"temperature": 0, "max_tokens": 1500, **WITH_ODDS},
        lane=Lane.CALL,
        opener=OPENER,
        openings=(Request(TASK + CUT, [CONVERSATION]), Request(system, [*fixed, CONVERSATION])),
    )


def with_an_argument(step: Step, tool: ToolSpec) -> Step:
    """The same request, held to giving the tool's first parameter."""
    first = next(iter(tool.parameters["properties"]))
    return replace(step, answer_schema=_calls_to(tool.name, tool.parameters | {"required": [first]}))


def _conversation(name: str, exchanges: Sequence[Exchange], instructions: str, afresh: bool) -> list[Message]:
    """Earlier calls to this tool are played as turns, for a follow-up to copy. All else comes before the question."""
    *earlier, current = exchanges[-1 - EARLIER_EXCHANGES :]
    messages: list[Message] = []
    told = [clipped(instructions, 600)] if instructions else []
    for exchange in earlier:
        asked = clipped(exchange.question.text, 300)
        if calls := [call for call, result in exchange.outcomes if call.name == name and not result.is_error]:
            messages += [Message("user", "\n".join([*told, asked])), _calling(calls)]
            told = [f"That gave: {clipped(exchange.answer, 200)}"]
        else:
            told += [f"Earlier I said: {asked}", f"You said: {clipped(exchange.answer, 200)}"]
    attached = [replace(item, content=clipped(item.content, 600)) for item in current.question.attachments]
    question = replace(current.question, attachments=tuple(attached)).text
    told += [clipped(outcome.text, LONGEST_RESULT) for outcome in current.outcomes if outcome.call.name != name]
    if afresh:
        told.append(clipped(current.outcomes[-1].advice, LONGEST_RESULT))
    messages.append(Message("user", "\n".join([*told, "", question]).strip()))
    for failed in (outcome for outcome in current.outcomes if outcome.call.name == name and not afresh):
        advice = f"{clipped(failed.text, LONGEST_RESULT)}\n\nWrite a better call for: {clipped(question, 300)}"
        messages += [_calling([failed.call]), Message("user", advice)]
    return messages


def _calling(calls: Sequence[ToolCall]) -> Message:
    written = json.dumps([{"name": call.name, "arguments": call.arguments} for call in calls], ensure_ascii=False)
    return Message("assistant", f"{OPENER}{written}</tool_call>")


def _outline(tool: ToolSpec) -> str:
    """About half the tokens of the JSON Schema."""
    lines = [f"{tool.name}: {tool.description}"]
    for name, schema in tool.parameters.get("properties", {}).items():
        optional = "" if name in tool.parameters.get("required", ()) else ", optional"
        note = f": {schema['description']}" if schema.get("description") else ""
        lines.append(f"- {name} ({_kind(schema)}{optional}){note}")
    return "\n".join(lines)


def _kind(schema: Json) -> str:
    if "enum" in schema:
        return "|".join(json.dumps(choice, ensure_ascii=False) for choice in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    if schema.get("type") == "array":
        return f"list of {_kind(schema.get('items', {}))}"
    if schema.get("properties"):
        return "{" + ", ".join(f"{name}: {_kind(child)}" for name, child in schema["properties"].items()) + "}"
    return str(schema.get("type", "any"))


def _calls_to(name: str, parameters: Json) -> Json:
    properties = {"name": {"enum": [name]}, "arguments": _shape(parameters)}
    call = {
        "type": "object",
        "properties": properties,
        "required": ["name", "arguments"],
        "additionalProperties": False,
    }
    return {"type": "array", "items": call, "minItems": 1, "maxItems": MOST_CALLS}


def _shape(schema: Json) -> Json:
    """The part of a schema that any server can turn into a grammar. The dispatcher checks the rest."""
    shape: Json = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    if "properties" in schema:
        shape["properties"] = {name: _shape(child) for name, child in schema["properties"].items()}
        shape["additionalProperties"] = False
    if "items" in schema:
        shape["items"] = _shape(schema["items"])
    if "anyOf" in schema:
        shape["anyOf"] = [*map(_shape, schema["anyOf"])]
    return shape
