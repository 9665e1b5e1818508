"""Values and messages as the JSON text that is stored."""

import json
from typing import Any

from assistant_core.messages import Attachment, Json, Message, ToolCall

# Takes the place of a message that is damaged or gone. It counts as having held anything.
LOST = Message("assistant", "(This message could not be read from the store.)", private=True, from_web=True)


def storable(text: str) -> str:
    """SQLite refuses half of a surrogate pair. Its escape, which JSON reads back, takes its place."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def to_text(value: Any) -> str:
    return storable(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str))


def from_text(text: str | None) -> Any:
    """None for no text, and for one that was damaged on the disk, which SQLite does not notice."""
    try:
        return json.loads(text or "null")
    except ValueError:
        return None


def to_record(message: Message) -> Json:
    """Fields that have their default value are left out."""
    record = {name: value for name, value in vars(message).items() if value}
    if message.attachments:
        record["attachments"] = [vars(item) for item in message.attachments]
    if message.calls:
        record["calls"] = [
            {name: value for name, value in vars(call).items() if value or name in ("name", "arguments", "id")}
            for call in message.calls
        ]
    return record


def from_record(record: Json) -> Message:
    try:
        attachments = tuple(Attachment(**item) for item in record.get("attachments", ()))
        calls = tuple(ToolCall(**call) for call in record.get("calls", ()))
        fields: Json = record | {"attachments": attachments, "calls": calls}
        return Message(**fields)
    except (TypeError, AttributeError):
        return LOST


def read_message(body: str) -> Message:
    return from_record(from_text(body))
