"""The stored copy of one conversation. What cannot be written yet, or must not be, waits in memory."""

import os
import sqlite3
import time
from typing import NamedTuple

from assistant_core.messages import Json, Message
from assistant_core.storage.database import Database
from assistant_core.storage.records import LOST, from_text, read_message, storable, to_record, to_text
from assistant_core.storage.words import indexed, searchable

TITLE_LENGTH = 100
ASIDE = "aside"  # the kind of note that holds a long text


class Note(NamedTuple):
    """Something that is kept beside the messages, such as a long text or a file's earlier content."""

    kind: str
    position: int  # it holds for as long as the conversation has this many messages
    facts: Json
    data: bytes | None = None
    name: str = ""


def new_id() -> str:
    return os.urandom(6).hex()


class Transcript:
    def __init__(self, database: Database, saved: bool = True, parent: "Transcript | None" = None) -> None:
        self.database, self.saved, self.parent = database, saved, parent
        self.id = new_id()
        self._unread = 0  # how many messages at the start are still only on the disk
        self._messages: list[Message] = []  # the rest

        self._source = self.id  # where the stored part is: until a fork has been saved, under the old id
        self._revision = 0
        self._stored = 0  # how many of the messages are there
        self._new_notes: list[Note] = []
        self._dropped: dict[str, int] = {}  # stored notes of each kind are void after this position

    def open(self, id: str) -> None:
        """Take up a stored conversation. If a turn is running in another process, take a copy from before it."""
        sql = "SELECT length, revision FROM conversations WHERE id = ?"
        self._stored, self._revision = self.database.rows(sql, id)[0]
        self.id, self._source, self._unread = id, id, self._stored
        if self._is_in_a_turn and self.database.turns.is_running_elsewhere(id):
            self._stored = self.last_question() or 0
            del self.messages[self._stored :]
            self._step_aside()

    @property
    def length(self) -> int:
        return self._unread + len(self._messages)

    @property
    def messages(self) -> list[Message]:
        self._read_back_to(0)
        return self._messages

    def since(self, position: int) -> list[Message]:
        self._read_back_to(position)
        return self._messages[position - self._unread :]

    def last_question(self) -> int | None:
        """Its position."""
        for position in reversed(range(self.length)):
            self._read_back_to(position)
            if self._messages[position - self._unread].role == "user":
                return position
        return None

    def append(self, message: Message) -> None:
        with self.database.lock:
            self._messages.append(message)
            self.save()

    def cut(self, length: int) -> None:
        """Take back every message after the first `length`."""
        with self.database.lock:
            self._read_back_to(length)
            del self._messages[length - self._unread :]
            self._stored = min(self._stored, length)
            self.save()

    def add_note(self, note: Note) -> None:
        """It is written with the next save."""
        with self.database.lock:
            self._new_notes.append(note)

    def drop_notes(self, kind: str, after: int) -> None:
        with self.database.lock:
            self._new_notes = [note for note in self._new_notes if note.kind != kind or note.position <= after]
            self._dropped[kind] = min(after, self._dropped.get(kind, after))

    def notes(self, kind: str, *, after: int = -1, name: str | None = None, most: int | None = None) -> list[Note]:
        """Newest first."""
        with self.database.lock:
            found = [
                note
                for note in reversed(self._new_notes)
                if note.kind == kind and note.position > after and name in (None, note.name)
            ]
            if self._revision and (most is None or len(found) < most):
                rows = self.database.rows(
                    "SELECT position, name, facts, data FROM notes WHERE conversation = ?1 AND kind = ?2 "
                    "AND position > ?3 AND position <= ?4 AND (?5 IS NULL OR name = ?5) "
                    "ORDER BY position DESC, id DESC LIMIT ?6",
                    *(self._source, kind, after, min(self._stored, self._dropped.get(kind, self._stored))),
                    *(name, most or -1),
                )
                found += [
                    Note(kind, at, facts, data, name) for at, name, text, data in rows if (facts := from_text(text))
                ]
            return found[:most]

    def has_notes(self, kind: str) -> bool:
        sql = "SELECT 1 FROM notes WHERE conversation = ? AND kind = ? LIMIT 1"
        is_new = any(note.kind == kind for note in self._new_notes)
        return is_new or bool(self._revision and self.database.rows(sql, self._source, kind))

    def fork(self) -> None:
        """Go on under a new id, leaving the stored conversation as it is."""
        self._read_back_to(0)
        self.database.turns.mark(self.id, is_running=False)
        self.id = new_id()

    def save(self) -> None:
        if not self.saved or not (self.length or self._revision):
            return
        with self.database.lock, self.database.if_possible():
            with self.database.writing() as connection:
                if not self._claim(connection):
                    return
                self._write_messages(connection)
                self._write_notes(connection)
                self.database.turns.mark(self.id, self._is_in_a_turn)
            self._source, self._revision, self._stored = self.id, self._revision + 1, self.length
            self._new_notes, self._dropped = [], {}

    def _claim(self, connection: sqlite3.Connection) -> bool:
        """Make sure that nobody else has written here since, and record this save."""
        if self._revision and self.id == self._source:
            row = connection.execute("SELECT revision FROM conversations WHERE id = ?", (self.id,)).fetchone()
            if row is None:
                self.saved = False
                self.database.warn(f"Conversation {self.id} has been deleted, so the rest of it is not saved.")
                return False
            if row[0] != self._revision:
                self._step_aside()
        row = self.id, self.parent.id if self.parent else None, self._new_title(), time.time(), self.length
        connection.execute(
            "INSERT INTO conversations VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6) ON CONFLICT (id) DO UPDATE SET "
            "title = coalesce(nullif(?3, ''), title), updated = ?4, length = ?5, revision = ?6",
            (*row, self._revision + 1),
        )
        return True

    @property
    def _is_in_a_turn(self) -> bool:
        return any(last.role != "assistant" or last.calls for last in self.since(max(self.length - 1, 0)))

    def _new_title(self) -> str:
        if self._first_unsaved or not self._messages:
            return ""
        first = self._messages[0]
        return storable(" ".join((first.content or first.text)[: 10 * TITLE_LENGTH].split())[:TITLE_LENGTH])

    @property
    def _first_unsaved(self) -> int:
        return self._stored if self.id == self._source else 0

    def _write_messages(self, connection: sqlite3.Connection) -> None:
        first = self._first_unsaved
        connection.execute(
            "UPDATE messages SET position = NULL WHERE conversation = ? AND position >= ?", (self.id, first)
        )
        for position, message in enumerate(self.since(first), first):
            prompt = storable(message.content) if message.typed and not self.parent else None
            row = self.id, position, time.time(), prompt, to_text(to_record(message))
            added = connection.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
            if not self.parent:
                words = indexed(searchable(message))
                connection.execute("INSERT INTO message_words (rowid, words) VALUES (?, ?)", (added, words))

    def _write_notes(self, connection: sqlite3.Connection) -> None:
        if self.id != self._source:
            connection.execute(
                "INSERT INTO notes SELECT NULL, ?, kind, position, name, facts, data FROM notes "
                "WHERE conversation = ? AND position <= ? ORDER BY id",
                (self.id, self._source, self._stored),
            )
        for kind, after in self._dropped.items():
            sql = "DELETE FROM notes WHERE conversation = ? AND kind = ? AND position > ?"
            connection.execute(sql, (self.id, kind, after))
        for note in self._new_notes:
            row = self.id, note.kind, note.position, note.name, to_text(note.facts), note.data
            connection.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)

    def _step_aside(self) -> None:
        self.fork()
        if self.saved:
            self.database.warn(f"Another process is continuing {self._source}, so this goes on as a copy, {self.id}.")

    def _read_back_to(self, position: int) -> None:
        with self.database.lock:
            if position < self._unread:
                sql = "SELECT position, body FROM messages WHERE conversation = ? AND position >= ? AND position < ?"
                bodies = dict(self.database.rows(sql, self._source, position, self._unread))
                wanted = range(position, self._unread)
                self._messages[:0] = [read_message(bodies[at]) if at in bodies else LOST for at in wanted]
                self._unread = position
