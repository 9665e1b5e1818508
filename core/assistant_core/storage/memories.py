"""The stored memories, with their index of words and their vectors."""

import time
from array import array
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from assistant_core.errors import UsageError
from assistant_core.storage.records import storable
from assistant_core.storage.store import Store
from assistant_core.storage.words import indexed, phrase

LONGEST = 2000  # characters


class Memory(NamedTuple):
    id: int
    time: float
    text: str


class Memories:
    def __init__(self, store: Store) -> None:
        self._database = store.database

    def all(self) -> list[Memory]:
        return [Memory(*row) for row in self._database.rows("SELECT id, time, text FROM memories ORDER BY id")]

    def add(self, text: str) -> int:
        """Returns its id. The same text is kept once."""
        text = storable(" ".join(text.split()))
        if not text:
            raise UsageError("There is nothing to remember. Give the fact as text.")
        if len(text) > LONGEST:
            raise UsageError(f"A memory has at most {LONGEST:,} characters, and this has {len(text):,}. Split it up.")
        with self._database.writing() as connection:
            row = connection.execute("SELECT id FROM memories WHERE text = ?", (text,)).fetchone()
            if row:
                return int(row[0])
            id = connection.execute("INSERT INTO memories (time, text) VALUES (?, ?)", (time.time(), text)).lastrowid
            connection.execute("INSERT INTO memory_words (rowid, words) VALUES (?, ?)", (id, indexed(text)))
        return id or 0

    def forget(self, ids: Sequence[int]) -> None:
        if unknown := set(ids) - {memory.id for memory in self.all()}:
            raise UsageError(f"There is no memory {min(unknown)}. `assistant memory list` shows the numbers.")
        with self._database.writing() as connection:
            connection.executemany("DELETE FROM memories WHERE id = ?", zip(ids))
            connection.executemany("DELETE FROM memory_words WHERE rowid = ?", zip(ids))
        self._database.scrub("memory_words")

    def with_words(self, terms: Sequence[str], most: int) -> list[tuple[Memory, float]]:
        """Those that hold any of the terms, best first, with their BM25 scores."""
        sql = (
            "SELECT id, time, text, -rank FROM memory_words JOIN memories ON id = memory_words.rowid "
            "WHERE memory_words MATCH ? ORDER BY rank, id DESC LIMIT ?"
        )
        rows = self._database.rows(sql, " OR ".join(map(phrase, terms)), most) if terms else []
        return [(Memory(*row[:3]), row[3]) for row in rows]

    def vectors(self, model: str) -> dict[Memory, Sequence[float]]:
        """Every memory's vector from this model; empty where it has none yet."""
        rows = self._database.rows("SELECT id, time, text, iif(model = ?, vector, x'') FROM memories", model)
        return {Memory(*row[:3]): array("f", row[3]) for row in rows}

    def keep_vectors(self, model: str, vectors: Mapping[Memory, Sequence[float]]) -> None:
        rows = [(model, array("f", vector).tobytes(), memory.id) for memory, vector in vectors.items()]
        with self._database.if_possible(), self._database.writing() as connection:
            connection.executemany("UPDATE memories SET model = ?, vector = ? WHERE id = ?", rows)
