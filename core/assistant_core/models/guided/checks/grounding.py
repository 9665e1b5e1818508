"""Tells the arguments that a conversation gave from those that a small model made up."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from assistant_core.messages import ToolCall
from assistant_core.models.protocol import ToolSpec

STEM = 4  # letters that two forms of a word share
_WORD = re.compile(r"\d+|[a-z]+|[^\W\d_a-z]")
_NAME = r"(?<=\w )[A-Z]\w+"
_NUMBER_WORD = re.compile(
    r"\b(zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|hundred|thousand|\w+illion|dozen|half|once|twice|first|second|third|week|month|year)|[两二三四五六七八九十百千万半周]"
)


def grounded(call: ToolCall, tool: ToolSpec, said: str) -> ToolCall:
    """The call without the optional arguments that nothing in `said` supports."""
    required, properties = tool.parameters.get("required", ()), tool.parameters.get("properties", {})

    def stays(name: str, value: Any) -> bool:
        if name in required or name not in properties:
            return True
        if value in (None, "", [], {}):
            return False
        if isinstance(value, bool) or supports(_not_taken(said, call, name), value):
            return True
        if isinstance(value, int | float):
            return bool(value and _NUMBER_WORD.search(said.lower()))
        # It may be a translation or another name of something in the question, unless that is all accounted for.
        is_copied = any(value == example.get(name) for _, example in tool.examples)
        return not is_copied and _has_unexplained(said, call)

    return replace(call, arguments={name: value for name, value in call.arguments.items() if stays(name, value)})


def supports(said: str, value: Any) -> bool:
    """Whether each part of a value has a word or number in common with what was said."""
    known = _stems(said)
    parts = (_stems(str(part)) for part in _parts(value) if not isinstance(part, bool))
    return all(known & stems for stems in parts if stems)  # a sign, such as >, has none


def overlooks_a_name(call: ToolCall, question: str) -> bool:
    """Whether a call has no argument at all, though the question names a place, a person or a thing."""
    return not call.arguments and bool(re.search(_NAME, question))


def _not_taken(said: str, call: ToolCall, name: str) -> str:
    """Manchester is no place of its own if it came only in Manchester United, which another argument has."""
    for other, value in call.arguments.items():
        if other != name and isinstance(value, str) and " " in value and value != call.arguments[name]:
            said = said.replace(value, "", 1) if str(call.arguments[name]) in value.split() else said
    return said


def _has_unexplained(said: str, call: ToolCall) -> bool:
    """Whether the text has a name, a number or another script that no argument repeats."""
    striking = " ".join(re.findall(rf"{_NAME}|\d+|[^\W\x00-\x7f]", said))
    return bool(_stems(striking) - _stems(" ".join(map(str, _parts(call.arguments)))))


def _parts(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item)
    else:
        yield value


def _stems(text: str) -> set[str]:
    """Numbers lose their outer zeros, so that 0.05 is found in 5%, and 2000000 in 2 million."""
    words = _WORD.findall(re.sub(r"(?<=\d)(\.(?=\d)|,(?=\d{3}))", "", text.lower()))
    return {word.strip("0") if word.isdigit() else word[:STEM] for word in words}
