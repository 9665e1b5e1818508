"""A SQLite file."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from assistant_tools.data.databases.connection import Connection
from assistant_tools.data.rows import Outline, Rows

DESCRIBING = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list", "data_version"}
LONGEST_VALUE = 100 << 20
MOST_TABLES_TO_SAMPLE = 20


class SQLite(Connection):
    dialect = "SQLite"
    failure = sqlite3.Error
    columns_query = """
        SELECT '', t.name, c.name, c.type FROM sqlite_master AS t, pragma_table_xinfo(t.name) AS c
        WHERE t.type IN ('table', 'view') AND t.name NOT GLOB 'sqlite_*' AND c.hidden != 1 ORDER BY t.name, c.cid
    """

    def _open(self, address: str) -> sqlite3.Connection:
        self._uri = Path(address).as_uri()
        return self._connect("ro")

    def _connect(self, mode: str) -> sqlite3.Connection:
        driver = sqlite3.connect(f"{self._uri}?mode={mode}", uri=True, isolation_level=None)
        driver.text_factory = lambda data: data.decode(errors="replace")
        driver.execute("PRAGMA foreign_keys = ON")
        driver.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        driver.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
        driver.set_authorizer(_authorize)
        driver.set_progress_handler(lambda: self.stop.wanted, 100_000)
        if sqlite3.sqlite_version_info < (3, 43):  # from then on, SQLite makes up for rounding errors itself
            driver.create_window_function("sum", 1, ExactSum)
        return driver

    def _read(self, statement: str, most: int) -> Rows:
        cursor = self.driver.execute(statement)
        return Rows([column[0] for column in cursor.description or ()], cursor.fetchmany(most))

    def _write(self, statement: str) -> int:
        if not self.driver.in_transaction:
            self.driver.close()
            self.driver = self._connect("rw")
            self.driver.execute("BEGIN IMMEDIATE")
        self.driver.execute(statement).fetchall()
        return int(self.driver.execute("SELECT changes()").fetchone()[0])

    def rehearse(self, statements: Sequence[str]) -> Sequence[int]:
        """Here a rollback leaves no trace, so the statements really run, and the counts are exact."""
        return self.change(statements)

    def outlines(self, with_rows: bool) -> list[Outline]:
        """SQLite's types do not say how a date is spelled; the first rows do."""
        outlines = super().outlines(with_rows)
        if not with_rows or len(outlines) > MOST_TABLES_TO_SAMPLE:
            return outlines
        return [replace(outline, first_rows=self._first_rows(outline.name)) for outline in outlines]

    def _told(self, error: Exception) -> str:
        return "sum() met text that is not a number." if "aggregate's 'step'" in str(error) else str(error)

    def _first_rows(self, table: str) -> Sequence[Sequence[object]]:
        with self._running([]):
            return self._read(f"SELECT * FROM {table if table.startswith(self.quote) else f'[{table}]'}", 3).values


class ExactSum:
    """SQL's `sum`, with amounts added as the decimals that they were written as."""

    def __init__(self) -> None:
        self.total: int | Decimal = 0
        self.millionths: int | None = None  # of the usual amounts, which add up much faster than decimals do
        self.count = 0

    def step(self, value: object, sign: int = 1) -> None:
        if type(value) is float and -1e9 < value < 1e9 and (millionths := round(value * 1e6)) / 1e6 == value:
            self.millionths = (self.millionths or 0) + sign * millionths
            self.count += sign
            return
        if isinstance(value, str | bytes):
            value = float(value or 0)  # the built-in would take "1,250.00" for 1; better to fail
        if isinstance(value, int | float):
            self.total += sign * (value if isinstance(value, int) else Decimal(repr(value)))
            self.count += sign

    def inverse(self, value: object) -> None:
        self.step(value, -1)

    def value(self) -> int | float | None:
        total = self.total if self.millionths is None else self.total + Decimal(self.millionths).scaleb(-6)
        return None if not self.count else total if isinstance(total, int) else float(total)

    finalize = value


def _authorize(action: int, name: str | None, *_: str | None) -> int:
    is_setting = action == sqlite3.SQLITE_PRAGMA and (name or "").lower() not in DESCRIBING
    return sqlite3.SQLITE_DENY if is_setting or action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK
