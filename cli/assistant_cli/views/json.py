"""For programs: one JSON object an event, or one for the whole turn."""

import json
from dataclasses import asdict
from typing import TextIO

from assistant_cli.stdio.streams import write
from assistant_cli.views.plain import Activity
from assistant_core import Agent
from assistant_core.events import Done, Event, Nested, Notice, Reasoning, Text, ToolFinished, ToolStarted, Working
from assistant_core.messages import Json, Usage


class JsonLinesView:
    def __init__(self, out: TextIO, agent: Agent | None = None, quiet: bool = True) -> None:
        """With no agent, there is only a failure to report. Notices go to standard error too, for whoever watches."""
        self._out, self._agent, self._activity = out, agent, Activity(quiet)

    def __call__(self, event: Event) -> None:
        self._activity(event)
        if record := self._record(event):
            self._print(record)

    def close(self, error: str = "") -> None:
        if error:
            self._print({"type": "error", "message": error})
            agent = self._agent
            self(Done("", agent.conversation.id, agent.meter.usage) if agent else Done("", "", Usage()))

    def _print(self, record: Json) -> None:
        write(self._out, json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS) + "\n")

    def _record(self, event: Event) -> Json | None:
        match event:
            case Text(text):
                return {"type": "text", "text": text}
            case Reasoning(text):
                return {"type": "reasoning", "text": text}
            case ToolStarted(call):
                return {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments}
            case ToolFinished(call, result, seconds):
                outcome = {"content": result.content, "is_error": result.is_error, "seconds": round(seconds, 3)}
                return {"type": "tool_result", "id": call.id, "name": call.name, **outcome}
            case Notice(message):
                return {"type": "notice", "message": message}
            case Working():
                return {"type": "progress", **asdict(event)}
            case Nested(parent, inner) if not isinstance(inner, Done) and (record := self._record(inner)):
                return {"type": "nested", "parent": parent, "event": record}
            case Done():
                return {"type": "done", **asdict(event), "cost": self._agent.meter.cost if self._agent else None}
        return None


class JsonView(JsonLinesView):
    """Prints the `done` record alone, with the turn's calls and any error in it."""

    def __init__(self, out: TextIO, agent: Agent | None = None, quiet: bool = False) -> None:
        super().__init__(out, agent, quiet)
        self._calls: dict[str, Json] = {}
        self._error: Json = {}

    def _print(self, record: Json) -> None:
        kind = record.pop("type")
        if kind in ("tool_call", "tool_result"):
            self._calls.setdefault(record["id"], {}).update(record)
        elif kind == "error":
            self._error = {"error": record["message"]}
        elif kind == "done":
            super()._print(record | {"tool_calls": list(self._calls.values())} | self._error)


# JSON allows these raw, but some readers of lines split at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
