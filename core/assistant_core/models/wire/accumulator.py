"""Builds one reply from its deltas, in every shape that servers send them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from assistant_core.events import Drafting, Reasoning, Text
from assistant_core.messages import Json, Message, ToolCall, Usage, new_call_id
from assistant_core.models.protocol import Piece
from assistant_core.models.wire.thinking import Thinking

CUT_OFF = "The reply reached its length limit inside this call."


@dataclass(eq=False)
class _Draft:
    given_id: str
    id: str
    name: str = ""
    parts: list[str] = field(default_factory=list)
    replay: Json = field(default_factory=dict)

    @property
    def whole(self) -> Json | None:
        """The arguments, once they are a complete object."""
        if not self.parts or not self.parts[-1].rstrip().endswith("}"):
            return None
        values = _json_values("".join(self.parts))
        return values[0] if values and len(values) == 1 and isinstance(values[0], dict) else None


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

    def text(self, text: str) -> Iterator[Text | Reasoning]:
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
            draft.parts.append(arguments)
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
        if draft and name and (whole := draft.whole) is not None:
            # A name after complete arguments opens the next call, unless the server is repeating itself.
            is_same_call = name == draft.name and (id or index is not None)
            repeats = not draft.name or (is_same_call and (not whole or _json_values(arguments) in ([], [whole])))
            return draft if repeats else None
        return draft

    def message(self, origin: str, cut_off: bool) -> Message:
        calls = [call for draft in self._drafts if draft.name or draft.parts for call in self._calls(draft)]
        if cut_off and calls:
            calls[-1] = replace(calls[-1], problem=CUT_OFF)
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
        name = self._names.get(draft.name, draft.name) or "unnamed"
        return ToolCall(name, arguments, draft.id, replay=draft.replay)


def _json_values(text: str) -> list[Any] | None:
    """The JSON values that make up a text, or None if it has anything else. Nothing is ever completed by guessing."""
    decoder = json.JSONDecoder(strict=False, parse_constant=_refuse)
    values, rest = [], _mended(text).strip()
    try:
        while rest:
            value, end = decoder.raw_decode(rest)
            values.append(value)
            rest = rest[end:].lstrip()
    except (ValueError, RecursionError):
        return None
    return values


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


def _mended(text: str) -> str:
    """Join the halves of characters that came in separate deltas."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
