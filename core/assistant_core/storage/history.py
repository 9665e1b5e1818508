"""All the stored conversations: list, find, read, search and delete."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from assistant_core.errors import UsageError
from assistant_core.messages import Message
from assistant_core.storage.records import read_message, storable, to_text
from assistant_core.storage.store import Store
from assistant_core.storage.transcript import ASIDE
from assistant_core.storage.words import indexed, phrase, searchable

LISTED = "SELECT id, title, created, updated, length FROM conversations"
FORGET_CALLS = (
    "UPDATE audit SET arguments = NULL, allowed_by = substr(allowed_by, 1, instr(allowed_by || '(', '(') - 1)"
)
BEFORE_MATCH, AFTER_MATCH = 30, 90


class Listed(NamedTuple):
    id: str
    title: str
    created: float
    updated: float
    length: int


class Dated(NamedTuple):
    message: Message
    time: float
    taken_back: bool


class Match(NamedTuple):
    conversation: str
    time: float
    role: str
    text: str  # the part around the match


class History:
    def __init__(self, store: Store) -> None:
        self._database = store.database

    def latest(self, most: int | None = None) -> list[Listed]:
        sql = f"{LISTED} WHERE parent IS NULL ORDER BY updated DESC LIMIT ?"
        return [Listed(*row) for row in self._database.rows(sql, most or -1)]

    def find(self, id: str | None = None) -> Listed:
        """The conversation whose id starts like this; with no id, the latest."""
        if id is None:
            if latest := self.latest(1):
                return latest[0]
            raise UsageError("There is no saved conversation yet.")
        start = storable(id.strip().lower())
        sql = f"{LISTED} WHERE id >= ? AND id < ? AND +parent IS NULL LIMIT 5"  # the plus keeps to the index of ids
        found = [Listed(*row) for row in self._database.rows(sql, start, f"{start}~")] if start else []
        if len(found) > 1:
            raise UsageError(f"Several conversations start with {id!r}: {', '.join(one.id for one in found)}.")
        if not found:
            raise UsageError(f"There is no conversation {id!r}. `assistant history list` shows the ids.")
        return found[0]

    def read(self, id: str) -> list[Dated]:
        sql = "SELECT body, time, position IS NULL FROM messages WHERE conversation = ? ORDER BY id"
        return [Dated(read_message(body), time, bool(gone)) for body, time, gone in self._database.rows(sql, id)]

    def search(self, query: str, most: int | None = None) -> list[Match]:
        """The newest messages that hold every term. A term matches from the start of a word, in any letter case."""
        terms = storable(query).split()
        if not terms:
            raise UsageError("There is nothing to search for. Give a word or more.")
        patterns = [re.compile(re.escape(term), re.IGNORECASE) for term in terms]
        # The index knows nothing of punctuation, in a term or between Chinese characters, so the text is checked.
        exact = [pattern for term, pattern in zip(terms, patterns, strict=True) if not _is_one_word(term)]
        matches: list[Match] = []
        with self._database.reading() as connection, closing(connection.execute(*_candidates(terms))) as rows:
            for conversation, time, body in rows:
                message = read_message(body)
                text = searchable(message)
                if all(pattern.search(text) for pattern in exact):
                    matches.append(Match(conversation, time, message.role, _around(text, patterns[0])))
                    if len(matches) == most:
                        break
        since = matches[-1].time if len(matches) == most else 0
        matches += self._in_long_texts(patterns, since, skipped={match.conversation for match in matches})
        return sorted(matches, key=lambda match: -match.time)[: most or None]

    def _in_long_texts(self, patterns: list[re.Pattern[str]], since: float, skipped: set[str]) -> Iterator[Match]:
        """One match for each conversation. These texts are read through, since indexing them would delay an answer."""
        sql = (
            "SELECT notes.id, conversation, updated FROM notes CROSS JOIN conversations "
            "ON conversations.id = conversation WHERE kind = ? AND parent IS NULL AND updated > ?"
        )
        for row, conversation, time in self._database.rows(sql, ASIDE, since):
            if conversation not in skipped:
                for (data,) in self._database.rows("SELECT data FROM notes WHERE id = ?", row):
                    text = data.decode(errors="replace")
                    if all(pattern.search(text) for pattern in patterns):
                        skipped.add(conversation)
                        yield Match(conversation, time, "long text", _around(text, patterns[0]))

    def delete(self, ids: Sequence[str]) -> None:
        """Delete conversations, with all that their content has reached. The audit log keeps that calls were made."""
        with self._database.writing() as connection:
            for id in ids:
                for row, body in connection.execute("SELECT id, body FROM messages WHERE conversation = ?", (id,)):
                    connection.execute(
                        "INSERT INTO message_words (message_words, rowid, words) VALUES ('delete', ?, ?)",
                        (row, indexed(searchable(read_message(body)))),
                    )
                family = "SELECT id FROM conversations WHERE id = ?1 OR parent = ?1"
                connection.execute(f"DELETE FROM messages WHERE conversation IN ({family})", (id,))
                connection.execute(f"DELETE FROM notes WHERE conversation IN ({family})", (id,))
                connection.execute(f"DELETE FROM conversations WHERE id IN ({family})", (id,))
            connection.execute(
                f"{FORGET_CALLS} WHERE conversation IN (SELECT value FROM json_each(?))", (to_text(ids),)
            )
            connection.execute("DELETE FROM entries WHERE space = 'results'")
        self._database.scrub("message_words")

    def delete_all(self) -> None:
        """This also reaches the arguments of calls that were made outside any conversation."""
        with self._database.writing() as connection:
            for table in ("messages", "notes", "conversations"):
                connection.execute(f"DELETE FROM {table}")
            connection.execute("INSERT INTO message_words (message_words) VALUES ('delete-all')")
            connection.execute(FORGET_CALLS)
        self.delete([])


def _candidates(terms: list[str]) -> tuple[str, list[str]]:
    columns = "conversation, time, body"
    if words := [term for term in terms if re.search(r"[^\W_]", indexed(term))]:
        return (
            f"SELECT {columns} FROM message_words JOIN messages ON messages.id = message_words.rowid "
            "WHERE message_words MATCH ? AND position IS NOT NULL ORDER BY message_words.rowid DESC",
            [" ".join(phrase(term) + ("*" if _is_one_word(term[-1]) else "") for term in words)],
        )
    return (
        f"SELECT {columns} FROM messages WHERE instr(body, ?) AND position IS NOT NULL "
        "AND (SELECT parent IS NULL FROM conversations WHERE id = conversation) ORDER BY id DESC",
        [to_text(terms[0])[1:-1]],
    )


def _is_one_word(text: str) -> bool:
    return text.isalnum() and indexed(text) == text


def _around(text: str, pattern: re.Pattern[str]) -> str:
    found = pattern.search(text)
    start, end = found.span() if found else (0, 0)
    start, end = max(start - BEFORE_MATCH, 0), end + AFTER_MATCH
    return ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")
