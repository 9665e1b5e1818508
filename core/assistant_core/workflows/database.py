"""Where runs are kept, and how a process shows that it is alive.

DBOS cannot tell a dead worker from a slow one. So each process holds a lock that the system frees when it dies.
"""

import hashlib
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Protocol

import psycopg
from filelock import BaseFileLock, FileLock, Timeout

from assistant_core.errors import AssistantError, UsageError
from assistant_core.settings.folders import data_folder
from assistant_core.settings.sections.workflows import Workflows

# With these, PostgreSQL notices within half a minute that a machine has vanished.
KEEPALIVE = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
LOCK_SPACE = 0x61737374


class Database(Protocol):
    url: str

    def take(self, name: str) -> bool:
        """Hold a lock until `close`. False if another process has it."""

    def is_taken(self, name: str) -> bool: ...

    def close(self) -> None: ...


def open_database(settings: Workflows) -> Database:
    if settings.database_url is None:
        return Sqlite(data_folder() / "workflows")
    scheme, _, rest = settings.database_url.get_secret_value().partition("://")
    if scheme.partition("+")[0] not in ("postgres", "postgresql"):
        raise UsageError("workflows.database_url is written postgresql://USER:PASSWORD@HOST/DATABASE.")
    return Postgres(f"postgresql://{rest}")


class Sqlite:
    def __init__(self, folder: Path) -> None:
        self._locks, self._held = folder / "locks", list[BaseFileLock]()
        path = folder / "runs.db"
        self.url = f"sqlite:///{path}"
        try:
            self._locks.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            with FileLock(self._locks / "setup"), closing(sqlite3.connect(path)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
        except (OSError, sqlite3.Error) as error:
            raise AssistantError(f"Cannot open {path}: {error}. Move it away, or set ASSISTANT_HOME.") from None

    def take(self, name: str) -> bool:
        lock = FileLock(self._locks / name, thread_local=False)
        try:
            lock.acquire(timeout=0.5)  # another process may only be looking
        except Timeout:
            return False
        self._held.append(lock)
        return True

    def is_taken(self, name: str) -> bool:
        if not (self._locks / name).exists():
            return False
        try:
            with FileLock(self._locks / name, timeout=0):
                return False
        except Timeout:
            return True

    def close(self) -> None:
        for lock in self._held:
            with suppress(OSError):
                Path(lock.lock_file).unlink()
            lock.release()


class Postgres:
    def __init__(self, url: str) -> None:
        self.url = url
        try:
            self._connection = psycopg.connect(url, autocommit=True, connect_timeout=10, tcp_user_timeout=30_000)
            self._connection.execute(KEEPALIVE)
        except psycopg.Error as error:
            cause = str(error).splitlines()[0]
            raise AssistantError(
                f"Cannot reach the workflows' database: {cause}. Check workflows.database_url."
            ) from None

    def take(self, name: str) -> bool:
        return self._ask("SELECT pg_try_advisory_lock(%s, %s)", name)

    def is_taken(self, name: str) -> bool:
        return self._ask(
            "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND classid = %s AND objid = %s", name
        )

    def close(self) -> None:
        self._connection.close()

    def _ask(self, sql: str, name: str) -> bool:
        key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:4]) >> 1
        try:
            return self._connection.execute(sql, (LOCK_SPACE, key)).fetchone() not in (None, (0,))
        except psycopg.Error as error:
            raise AssistantError(f"Lost the workflows' database: {str(error).splitlines()[0]}.") from None
