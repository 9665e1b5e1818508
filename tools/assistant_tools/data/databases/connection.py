"""What the three kinds of database have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import groupby
from typing import Any, ClassVar

from assistant_core import ToolError
from assistant_tools.data.rows import Outline, QueryFailed, Rows
from assistant_tools.data.sources import Database
from assistant_tools.data.statements import counting, split, verb
from assistant_tools.stopping import Stop

CONNECT_SECONDS = 10
READING = ("SELECT", "VALUES", "TABLE", "(", "SHOW", "EXPLAIN", "DESCRIBE", "DESC", "PRAGMA")
READ_ONLY = "query_data runs one statement that only reads, so nothing ran. update_database changes rows."


def connect(database: Database, stop: Stop) -> "Connection":
    """Loads only the driver that is needed."""
    module = import_module(f"{__package__}.{database.dialect.lower()}")
    connection: Connection = getattr(module, database.dialect)(database, stop)
    return connection


class Connection(ABC):
    dialect: str
    failure: ClassVar[type[Exception]]
    quote = '"'
    # Schema (empty where a name needs none), table, column and type, in order.
    columns_query: ClassVar[str]
    # What a read-only transaction still lets a powerful account do: reach the server's files, or other sessions.
    beyond_rows: ClassVar[re.Pattern[str] | None] = None

    def __init__(self, database: Database, stop: Stop) -> None:
        self.name, self.stop = database.name, stop
        try:
            self.driver = self._open(database.address)
        except (self.failure, ValueError, OSError) as error:
            raise ToolError(f"Cannot connect to {database.name}: {self._told(error)}") from None

    @abstractmethod
    def _open(self, address: str) -> Any:
        """A DB-API connection that commits only when told to, under the call's time limit."""

    @abstractmethod
    def _read(self, statement: str, most: int) -> Rows:
        """Run a statement that the engine itself keeps from writing."""

    @abstractmethod
    def _write(self, statement: str) -> int:
        """Run one statement, and no second one hidden in it. Returns how many rows it touched."""

    def select(self, sql: str, most: int) -> Rows:
        statements = split(sql, self.dialect)
        if len(statements) != 1 or verb(statements[0], self.dialect) not in READING:
            raise ToolError(READ_ONLY)
        with self._running(statements):
            return self._read(statements[0], most)

    def change(self, statements: Sequence[str]) -> list[int]:
        """Nothing lasts until `commit`."""
        with self._running(statements):
            return [self._write(statement) for statement in statements]

    def rehearse(self, statements: Sequence[str]) -> Sequence[int | None]:
        """Counts by reading. A write that is rolled back would still use up sequence numbers and fire triggers."""
        with self._running(statements):
            queries = [counting(statement, self.dialect) for statement in statements]
        return [int(str(self.select(query, 1).values[0][0])) if query else None for query in queries]

    def commit(self) -> None:
        self.stop.check()
        try:
            self.driver.commit()
        except self.failure as error:
            raise ToolError(f"The commit failed: {self._told(error)}\nLook at the rows before trying again.") from None

    def outlines(self, with_rows: bool) -> list[Outline]:
        with self._running([]):
            self.driver.rollback()  # a failed query leaves its transaction unusable
            found = self._read(self.columns_query, 100_000).values
        return [
            Outline(
                ".".join(self._spelled(part) for part in table if part),
                [f"{self._spelled(column)} {kind}".strip() for _, _, column, kind in columns],
            )
            for table, columns in groupby(found, key=lambda row: row[:2])
        ]

    def notes(self) -> list[str]:
        return []

    def close(self) -> None:
        self.driver.close()

    @contextmanager
    def _running(self, statements: Sequence[str]) -> Iterator[None]:
        self.stop.check()
        if self.beyond_rows and (found := self.beyond_rows.search("\n".join(statements))):
            raise ToolError(f"{found[0].strip()} can reach beyond the database's rows, so nothing ran.")
        try:
            yield
        except self.failure as error:
            raise QueryFailed(self._told(error)) from None

    def _told(self, error: Exception) -> str:
        return str(error).strip()

    def _spelled(self, name: object) -> str:
        is_plain = re.fullmatch(r"[a-z_][a-z0-9_]*", str(name))
        return str(name) if is_plain else self.quote + str(name).replace(self.quote, self.quote * 2) + self.quote
