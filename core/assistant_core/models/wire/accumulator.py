"""Builds one reply from its deltas, in every shape that servers send them."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from assistant_core.events import Drafting, Reasoning
from assistant_core.messages import Json, Message, ToolCall, Usage, new_call_id
from assistant_core.models.protocol import Piece
from assistant_core.models.wire.thinking import Thinking

NAMELESS = "unnamed"
_STRUCTURE = re.compile(r'\\.?|["{}]', re.DOTALL)


@dataclass(eq=False)
class _Draft:
    given_id: str
    id: str
    name: str = ""
    parts: list[str] = field(default_factory=list)
    replay: Json = field(default_factory=dict)
    whole: Json | None = None  # the arguments, while they are one complete object
    _depth: int = 0
    _in_string: bool = False
    _escape: str = ""  # a backslash that ended the last part

    def add(self, text: str) -> None:
        """Braces are counted as they come, so that long arguments are parsed once and not at each delta."""
        self.parts.append(text)
        mark = ""
        for mark in _STRUCTURE.findall(self._escape + text):
            if mark == '"':
                self._in_string = not self._in_string
            elif not self._in_string:
                self._depth += (mark == "{") - (mark == "}")
        self._escape = mark if mark == "\\" else ""
        if mark == "}" and not (self._depth or self._in_string):
            values = _json_values("".join(self.parts))
            self.whole = values[0] if values and len(values) == 1 and isinstance(values[0], dict) else None
        elif not text.isspace():
            self.whole = None


class Accumulator:
    def __init__(self, names: dict[str, str], used_ids: Iterable[str] = (), thinks_first: bool = False) -> None:
        self._names = names  # tools' real names, by the names that the server knows
        self._used_ids = set(used_ids)
        self._drafts: list[_Draft] = []
        self._by_index: dict[int, _Draft] = {}
        self._released = 0
        self._half = ""  # of a character whose other half is in the next delta
        self._reasoning: list[str] = []
        self.thinking = Thinking(thinks_first)
        self.replay: Json = {}
        self.logprobs: list[Json] = []
        self.usage: Usage | None = None
        self.finish = ""  # the server's reason for ending
        self._finishes = 0

    @property
    def is_finished(self) -> bool:
        """Some relays put a finish reason on every chunk, where it says nothing."""
        return self._finishes == 1

    def end(self, reason: object) -> None:
        self.finish = str(reason).lower()
        self._finishes += 1

    def text(self, text: str) -> Iterator[Piece]:
        text, self._half = self._half + text, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._half = text[:-1], text[-1]
        return self.thinking.feed(_mended(text))

    def reasoning(self, text: str) -> Iterator[Reasoning]:
        self._reasoning.append(text)
        if text:
            yield Reasoning(text)

    def call(self, index: Any, id: Any, name: Any, arguments: Any, replay: Json | None = None) -> Iterator[Piece]:
        """One call delta. Any of its parts may be missing, empty or of the wrong type."""
        index = index if isinstance(index, int) else None
        id = str(id) if id and id != "null" else ""
        name = name if isinstance(name, str) else ""
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)

        draft = self._continued(index, id, name, arguments)
        if draft is None:
            if not (id or name or arguments):
                return
            draft = _Draft(id, id if id and id not in self._used_ids else new_call_id())
            self._used_ids.add(draft.id)
            self._drafts.append(draft)
            yield Drafting()
        if index is not None:
            self._by_index[index] = draft
        draft.name = name if name.startswith(draft.name) else draft.name + name
        draft.replay |= replay or {}
        if arguments:
            draft.add(arguments)
        # Calls are released in order. An empty object waits, as it can be a stand-in for arguments still to come.
        while (due := self._drafts[self._released : self._released + 1]) and due[0].name and (whole := due[0].whole):
            self._released += 1
            yield self._call(due[0], whole)

    def _continued(self, index: int | None, id: str, name: str, arguments: str) -> _Draft | None:
        """The call that a delta adds to, or None if it opens a new one."""
        if index is not None:
            draft = self._by_index.get(index)
            if draft is None and not (id or name):  # some relays number the deltas, not the calls
                draft = next((d for d in self._drafts[-1:] if d.whole is None), None)
        elif id:
            draft = next((d for d in reversed(self._drafts) if d.given_id == id), None)
        else:
            draft = self._drafts[-1] if self._drafts else None
        if draft and id and draft.given_id and id != draft.given_id:
            if not name and draft.whole is None:  # or give each delta an id of its own
                return draft
            return next((d for d in self._drafts if d.given_id == id and d.whole is None), None)
        if draft and not id and name != draft.name and name in self._names and draft.name in self._names:
            return None  # another tool, after a call that may have had no arguments
        if draft and name and (whole := draft.whole) is not None:
            # A name after complete arguments opens the next call, unless the server is repeating itself.
            is_same_call = name == draft.name and (id or index is not None)
            repeats = not draft.name or (is_same_call and (not whole or _json_values(arguments) in ([], [whole])))
            return draft if repeats else None
        return draft

    def message(self, origin: str) -> Message:
        calls = [call for draft in self._drafts if draft.name or draft.parts for call in self._calls(draft)]
        return Message(
            "assistant",
            self.thinking.answer,
            calls=tuple(calls),
            reasoning=_mended("".join(self._reasoning) or self.thinking.thoughts),
            origin=origin,
            replay=self.replay,
        )

    def _calls(self, draft: _Draft) -> list[ToolCall]:
        written = "".join(draft.parts).strip()
        values = _json_values(written)
        if values and len(values) == 1 and isinstance(values[0], str):  # encoded twice
            values = _json_values(values[0])
        if values in ([], [None]):
            return [self._call(draft, {})]
        if values is None or not all(isinstance(value, dict) for value in values):
            problem = f"The arguments are not a complete JSON object: {written[:500]}"
            return [replace(self._call(draft, {}), problem=problem)]
        # Objects side by side are calls that a relay ran together, or one call that it sent twice.
        first, *others = [value for at, value in enumerate(values) if value and value not in values[:at]] or [{}]
        call = self._call(draft, first)
        return [call, *(ToolCall(call.name, arguments) for arguments in others)]

    def _call(self, draft: _Draft, arguments: Json) -> ToolCall:
        name = self._names.get(draft.name, draft.name) or NAMELESS
        return ToolCall(name, arguments, draft.id, replay=draft.replay)


def _json_values(text: str) -> list[Any] | None:
    """The JSON values that make up a text, or None if it has anything else. Nothing is ever completed by guessing."""
    values, rest = [], _mended(text).strip()
    try:
        while rest:
            value, end = DECODER.raw_decode(rest)
            values.append(value)
            rest = rest[end:].lstrip()
    except (ValueError, RecursionError):
        return None
    return values


def _finite(number: str) -> float:
    """NaN and infinity could not be sent back as JSON."""
    if not math.isfinite(value := float(number)):
        raise ValueError(f"{number} is not a finite number")
    return value


DECODER = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=_finite)


def _mended(text: str) -> str:
    """Join the halves of characters that came in separate deltas."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
