"""The one SQLite file: small values that expire, the audit log, and the way in to the rest."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assistant_core.messages import ToolCall
from assistant_core.storage.database import Database
from assistant_core.storage.records import from_text, storable, to_text

if TYPE_CHECKING:
    from assistant_core.conversation.conversation import Conversation

RECENT_PROMPTS = 1000
UNEXPIRED = "(expires IS NULL OR expires > ?)"


class Store:
    """With no path it lives in memory. Its methods may be called from any thread.

    None of them fails on a full disk or a damaged file: `warn` is told once, and values last as long as the process.
    """

    def __init__(self, path: Path | None = None, warn: Callable[[str], None] | None = None) -> None:
        self.database = Database(path, warn or logging.getLogger("assistant.store").warning)
        self._unsaved: dict[tuple[str, str], tuple[Any, float]] = {}

    def get(self, space: str, key: str) -> Any:
        """A JSON value that was put here and has not expired, or None."""
        if held := self._unsaved.get((space, key)):
            return held[0] if held[1] > time.time() else None
        sql = f"SELECT value FROM entries WHERE space = ? AND key = ? AND {UNEXPIRED}"
        rows = self._rows(sql, space, storable(key), time.time())
        return from_text(rows[0][0]) if rows else None

    def put(self, space: str, key: str, value: Any, seconds: float | None = None) -> None:
        now = time.time()
        expires = now + seconds if seconds else None
        with self.database.lock, self.database.if_possible():
            self._unsaved[space, key] = value, expires or math.inf
            with self.database.writing() as connection:
                connection.execute("DELETE FROM entries WHERE expires <= ?", (now,))
                connection.execute(
                    "REPLACE INTO entries VALUES (?, ?, ?, ?)", (space, storable(key), expires, to_text(value))
                )
            del self._unsaved[space, key]

    def items(self, space: str) -> dict[str, Any]:
        sql = f"SELECT key, value FROM entries WHERE space = ? AND {UNEXPIRED} ORDER BY rowid"
        found = {key: from_text(value) for key, value in self._rows(sql, space, time.time())}
        found |= {key: self.get(space, key) for where, key in list(self._unsaved) if where == space}
        return {key: value for key, value in found.items() if value is not None}

    def delete(self, space: str, key: str) -> None:
        with self.database.lock, self.database.if_possible():
            self._unsaved[space, key] = None, math.inf
            with self.database.writing() as connection:
                connection.execute("DELETE FROM entries WHERE space = ? AND key = ?", (space, storable(key)))
            del self._unsaved[space, key]

    def audit(
        self,
        conversation: "Conversation",
        call: ToolCall,
        *,
        allowed_by: str,
        outcome: str,
        seconds: float,
        replacing: int | None = None,
    ) -> int | None:
        """Log a call, and return the entry. Its arguments come masked.

        A call that changes something is logged before it runs too, in case the process is killed; the outcome then
        replaces that entry. A sub-agent's call goes under the conversation that it serves.
        """
        root = conversation.root
        saved = conversation.saved or root.saved
        arguments = to_text(call.arguments) if saved else None
        allowed_by = allowed_by if saved else allowed_by.partition("(")[0]  # a rule's scope is content too
        row = time.time() - seconds, root.id, storable(call.name), arguments, storable(allowed_by), outcome, seconds
        with self.database.if_possible(), self.database.writing() as connection:
            return connection.execute("REPLACE INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (replacing, *row)).lastrowid
        return replacing

    def recent_prompts(self) -> list[str]:
        """What the user typed in saved conversations, newest first, each once."""
        sql = "SELECT prompt FROM messages WHERE prompt IS NOT NULL ORDER BY id DESC LIMIT ?"
        return list(dict.fromkeys(prompt for (prompt,) in self._rows(sql, RECENT_PROMPTS)))

    def close(self) -> None:
        self.database.close()

    def _rows(self, sql: str, *values: Any) -> list[Any]:
        with self.database.if_possible():
            return self.database.rows(sql, *values)
        return []
