"""A stored conversation as Markdown or JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime

from assistant_core.conversation.conversation import Conversation
from assistant_core.messages import Json, Message
from assistant_core.storage.history import History
from assistant_core.storage.store import Store

INTERNAL = ("origin", "replay")  # for the server that wrote a message, and for nobody else


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")


def as_json(store: Store, id: str | None) -> Json:
    """Everything that is kept: also the turns that were taken back, and long texts in full."""
    history = History(store)
    listed = history.find(id)
    dated = history.read(listed.id)
    return {
        "id": listed.id,
        "title": listed.title,
        "created": timestamp(listed.created),
        "updated": timestamp(listed.updated),
        "messages": [_record(message, time) for message, time, taken_back in dated if not taken_back],
        "taken_back": [_record(message, time) for message, time, taken_back in dated if taken_back],
        "set_aside": Conversation.resume(store, listed.id, saved=False).asides.texts(),
    }


def as_markdown(store: Store, id: str | None) -> str:
    history = History(store)
    listed = history.find(id)
    blocks = [f"# {listed.title}", f"Conversation {listed.id}, started {timestamp(listed.created)}"]
    speaker, names = "", dict[str, str]()
    for message, _, taken_back in history.read(listed.id):
        if taken_back:
            continue
        if message.role == "user" or speaker != "Assistant":
            speaker = "User" if message.role == "user" else "Assistant"
            blocks.append(f"## {speaker}")
        names |= {call.id: call.name for call in message.calls}
        blocks += filter(None, _blocks(message, names))
    return "\n\n".join(blocks) + "\n"


def _record(message: Message, time: float) -> Json:
    fields = asdict(message, dict_factory=lambda pairs: {name: value for name, value in pairs if name not in INTERNAL})
    return {"time": timestamp(time)} | {name: value for name, value in fields.items() if value or name == "content"}


def _blocks(message: Message, names: dict[str, str]) -> Iterator[str]:
    if message.role == "tool":
        yield f"{'Error from' if message.is_error else 'Result of'} `{names.get(message.call_id, 'a tool')}`:"
        yield _fenced(message.content)
        return
    yield message.content
    for item in message.attachments:
        yield f"Attached image: {item.name}" if item.is_image else f"Attached {item.name}:\n\n{_fenced(item.content)}"
    for call in message.calls:
        yield f"Call to `{call.name}`:\n\n{_fenced(json.dumps(call.arguments, ensure_ascii=False), 'json')}"


def _fenced(text: str, language: str = "") -> str:
    fence = "`" + max(re.findall("``+", text), key=len, default="``")
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
