"""One conversation's messages."""

import os
from pathlib import Path

from assistant_core.messages import Message
from assistant_core.storage.store import Store


class Conversation:
    def __init__(self, store: Store, *, saved: bool = True, parent: "Conversation | None" = None) -> None:
        self.id = os.urandom(4).hex()
        self.store = store
        self.saved = saved  # false under --no-save
        self.parent = parent  # for a sub-agent's conversation
        self.messages: list[Message] = []

    @classmethod
    def resume(cls, store: Store, id: str | None = None, *, saved: bool = True) -> "Conversation":
        """A stored conversation; with no id, the latest."""
        raise NotImplementedError

    def add(self, message: Message) -> None:
        self.messages.append(message)

    def take_back(self) -> Message | None:
        """Leave the last turn out from now on, and return its question."""
        while self.messages:
            if (message := self.messages.pop()).typed:
                return message
        return None

    def set_aside(self, text: str, limit: int) -> str:
        """Keep a long text whole, and return its start and end with a note on how to read the rest."""
        return f"{text[: limit // 2]}\n[…]\n{text[-limit // 2 :]}"

    def note_change(self, path: Path, before: bytes | None, after: bytes) -> None:
        """A file tool is about to write `after` to a file, which `/undo` can put back. None: it did not exist."""
