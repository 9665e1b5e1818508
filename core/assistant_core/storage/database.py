"""The connection to the SQLite file, and what happens when that file cannot be used."""

import errno
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from assistant_core.errors import AssistantError, UsageError
from assistant_core.storage.schema import MIGRATIONS
from assistant_core.storage.turns import Turns

PATIENCE_SECONDS = 15  # for another process's write
FAILURES = (sqlite3.Error, UnicodeDecodeError)  # SQLite's complaint may quote damaged bytes
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
NO_SPACE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)  # a full disk often shows as the second
NO_ACCESS = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)


class StoreError(AssistantError):
    """The store cannot be read or written."""


class Database:
    """One connection, shared by all threads."""

    def __init__(self, path: Path | None, warn: Callable[[str], None]) -> None:
        self.path, self.warn = path, warn
        self.lock = threading.RLock()
        self._cannot_read = self._cannot_write = ""
        self._has_warned = False
        self._connection: sqlite3.Connection | None = None
        self.turns = Turns(None)
        try:
            self._connection, self.turns = _open(path), Turns(path)
        except (*FAILURES, OSError) as error:
            self._cannot_write = self._explain(error)
            self._connection = _open_to_read(path) if path and not _is_damage(error) else None
            self._cannot_read = "" if self._connection else self._cannot_write

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self.reading() as connection:
            return connection.execute(sql, values).fetchall()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """The store as it is at one moment."""
        with self._using(self._cannot_read) as connection, _transaction(connection, "BEGIN"):
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Changes that are made together or not at all."""
        with self._using(self._cannot_write) as connection, _transaction(connection, "BEGIN IMMEDIATE"):
            yield connection

    @contextmanager
    def if_possible(self) -> Iterator[None]:
        """For work that an answer can do without. The user hears of the first failure."""
        try:
            yield
        except StoreError as error:
            if not self._has_warned:
                self._has_warned = True
                self.warn(f"Warning: this conversation is not being saved. {error}")

    def scrub(self, index: str) -> None:
        """Remove what deleted rows leave behind in a search index, in the file's pages and in its log."""
        with self._using(self._cannot_write) as connection:
            connection.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                self.warn(f"Another program is reading {self.path}. Traces stay in its log until that program ends.")

    def close(self) -> None:
        with self.lock:
            if self._connection:
                self._connection.close()
            self.turns.close()
            self._connection = None
            self._cannot_read = self._cannot_write = "The store has been closed."

    __del__ = close

    @contextmanager
    def _using(self, obstacle: str) -> Iterator[sqlite3.Connection]:
        with self.lock:
            if obstacle or not self._connection:
                raise StoreError(obstacle)
            try:
                yield self._connection
            except FAILURES as error:
                if _is_damage(error):
                    self._cannot_write = self._explain(error)
                elif _code(error) == sqlite3.SQLITE_BUSY:  # one long wait is enough; later saves catch up
                    self._connection.execute("PRAGMA busy_timeout = 100")
                raise StoreError(self._explain(error)) from None

    def _explain(self, error: Exception) -> str:
        if _is_damage(error):
            return f"{self.path} is damaged ({error}) and is left as it is. Move it away to start a new store."
        if _code(error) == sqlite3.SQLITE_BUSY:
            return f"{self.path} is locked by another program. Close that program."
        cause = error.strerror if isinstance(error, OSError) else error
        if _code(error) in NO_SPACE or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            return f"Cannot write to {self.path}: {cause}. Free some space, or set ASSISTANT_HOME to another disk."
        if _code(error) in NO_ACCESS or isinstance(error, OSError):
            return f"Cannot write to {self.path}: {cause}. Check the permissions there, or set ASSISTANT_HOME."
        return f"Cannot use {self.path}: {cause}. If this keeps happening, move it away to start a new store."


def _open(path: Path | None) -> sqlite3.Connection:
    if path and not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):  # SQLite gives its log the same permissions
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    connection = _connect(str(path or ":memory:"))
    try:
        found = _format_of(connection, path)
        connection.execute("PRAGMA synchronous = NORMAL")  # in WAL mode, a killed process still loses nothing
        connection.execute("PRAGMA secure_delete = ON")
        if found < len(MIGRATIONS):
            _switch_to_wal(connection)
            _migrate(connection, path)
    except BaseException:
        connection.close()
        raise
    return connection


def _open_to_read(path: Path) -> sqlite3.Connection | None:
    """Even a reader makes files beside the store. Where it cannot, it has to take the store as unchanging."""
    for mode in ("mode=ro", "immutable=1"):
        address = f"{path.absolute().as_uri()}?{mode}"
        with suppress(*FAILURES), closing(_connect(address, uri=True)) as trial:
            if _format_of(trial, path) == len(MIGRATIONS):
                return _connect(address, uri=True)
    return None


def _connect(address: str, uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(address, timeout=PATIENCE_SECONDS, isolation_level=None, check_same_thread=False, uri=uri)


def _format_of(connection: sqlite3.Connection, path: Path | None) -> int:
    sql = "SELECT user_version, EXISTS (SELECT 1 FROM sqlite_master) FROM pragma_user_version"
    found, has_tables = connection.execute(sql).fetchone()
    if found > len(MIGRATIONS):
        raise UsageError(
            f"{path} is from a newer version of assistant: it has format {found}, and this version reads up to "
            f"{len(MIGRATIONS)}. Upgrade assistant, or set ASSISTANT_HOME to another folder."
        )
    if has_tables and found <= 0:
        foreign = sqlite3.DatabaseError("it holds another program's tables")
        foreign.sqlite_errorcode = sqlite3.SQLITE_NOTADB
        raise foreign
    return int(found)


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """When two processes switch at once, SQLite fails one of them instead of making it wait."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.005)


def _migrate(connection: sqlite3.Connection, path: Path | None) -> None:
    with _transaction(connection, "BEGIN IMMEDIATE"):
        for migration in MIGRATIONS[_format_of(connection, path) :]:  # another process may have been quicker
            for statement in migration.split(";\n"):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


@contextmanager
def _transaction(connection: sqlite3.Connection, begin: str) -> Iterator[None]:
    if connection.in_transaction:
        yield
        return
    with connection:
        connection.execute(begin)
        yield


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_damage(error: Exception) -> bool:
    return _code(error) in DAMAGE or isinstance(error, UnicodeDecodeError)
