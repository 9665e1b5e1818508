"""Turns calls written as text into real ones without showing their markup. A quoted example stays text."""

import re
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace

from assistant_core.events import Drafting, Retrying, Text
from assistant_core.messages import ToolCall
from assistant_core.models.leaked.formats import MARKERS, parse_calls
from assistant_core.models.protocol import Reply, Stream, ToolSpec
from assistant_core.models.wire.dialect import wire_name
from assistant_core.models.wire.thinking import is_in_code, partial_marker

_MARKER = re.compile("|".join(map(re.escape, MARKERS)))
_BARE_CALL = re.compile(r'(```(json)?)?\s*\[?\s*\{\s*"(name|type|function|arguments|parameters)"')
_MAY_BECOME_BARE = re.compile(r'`{1,2}|```(j|js|jso)|(```(json)?)?\s*\[?\s*(\{\s*("[a-z]{0,10})?)?')
_UNDER_WAY = re.compile(r"DSML[｜|]+invoke name=|tool▁sep|tool_call_argument_begin")
_GOES_ON = re.compile(r"\S \w|[,.，。]$")  # the markup is part of a sentence


class Recovery:
    """Holds text back from the first marker on; only the end of the reply tells a call from an example."""

    def __init__(self, tools: Sequence[ToolSpec]) -> None:
        self._tools = {name: tool for tool in tools for name in (wire_name(tool.name), tool.name)}
        self._shown: list[str] = []
        self._pending = ""  # may be the start of a marker
        self._held: list[str] = []

    @property
    def held(self) -> str:
        return self._pending + "".join(self._held)

    def feed(self, text: str) -> str:
        """The part that can be shown now."""
        if self._held:
            self._held.append(text)
            return ""
        text, self._pending = self._pending + text, ""
        if not self._shown and _MAY_BECOME_BARE.fullmatch(text):
            self._pending = text
            return ""
        start = 0 if not self._shown and _BARE_CALL.match(text) else self._marker_in(text)
        if start is not None:
            text, self._held = text[:start], [text[start:]]
        elif "<" in text or "[" in text:
            cut = partial_marker(text, MARKERS)
            text, self._pending = text[:cut], text[cut:]
        if text:
            self._shown.append(text)
        return text

    def finish(self) -> tuple[str, list[ToolCall]]:
        """The text that turned out to be no call, and the calls."""
        held, shown = self.held, "".join(self._shown)
        calls, rest = parse_calls(held, self._tools) if self._held else ([], held)
        if any(call.name not in self._tools for call in calls):
            return held, []
        calls = [replace(call, name=self._tools[call.name].name) for call in calls]
        if calls and not rest:
            return "", calls
        parsed = held.removesuffix(rest)
        if not _MARKER.match(held) or (calls and _GOES_ON.search(parsed[-2:] + rest[0])):
            return held, []
        # Markup that never closes was meant as a call if it follows one, starts a line, or has got to its arguments.
        if calls:
            was_meant = bool(_MARKER.match(rest)) or parsed.rstrip().endswith(MARKERS)
        else:
            was_meant = not shown or shown.endswith("\n") or bool(_UNDER_WAY.search(held))
        named = next((word for word in re.findall(r"[\w-]+", rest[:200]) if word in self._tools), "")
        if named and was_meant:
            problem = f"This call is cut off or malformed: {rest[:500]}"
            return "", [*calls, ToolCall(self._tools[named].name, {}, problem=problem)]
        return ("", calls) if calls and not shown else (held, [])

    def _marker_in(self, text: str) -> int | None:
        starts = (marker.start() for marker in _MARKER.finditer(text))
        return next((start for start in starts if not is_in_code("".join(self._shown) + text[:start])), None)


async def with_leaked_calls(pieces: Stream, tools: Sequence[ToolSpec]) -> Stream:
    recovery = Recovery(tools)
    async with aclosing(pieces):
        async for piece in pieces:
            if isinstance(piece, Text):
                if text := recovery.feed(piece.text):
                    yield piece if text is piece.text else Text(text)
            elif isinstance(piece, Reply):
                text, calls = recovery.finish()
                if text:
                    yield Text(text)
                if calls:
                    yield Drafting()
                    said = piece.message.content.removesuffix(recovery.held).rstrip()
                    message = replace(piece.message, content=said, calls=piece.message.calls or tuple(calls))
                    piece = replace(piece, message=message, cut_short="")
                yield piece
            else:
                if isinstance(piece, Retrying) or (isinstance(piece, Drafting) and not recovery.held):
                    recovery = Recovery(tools)
                yield piece
