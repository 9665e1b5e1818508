"""A PostgreSQL server."""

import re

import psycopg

from assistant_tools.data.databases.connection import CONNECT_SECONDS, Connection
from assistant_tools.data.rows import Rows
from assistant_tools.data.statements import verb


class PostgreSQL(Connection):
    dialect = "PostgreSQL"
    failure = psycopg.Error
    columns_query = """
        SELECT CASE WHEN pg_table_is_visible(t.oid) THEN '' ELSE s.nspname::text END,
               t.relname, c.attname, format_type(c.atttypid, c.atttypmod)
        FROM pg_class t JOIN pg_namespace s ON s.oid = t.relnamespace JOIN pg_attribute c ON c.attrelid = t.oid
        WHERE t.relkind IN ('r', 'v', 'm', 'p', 'f') AND NOT t.relispartition AND c.attnum > 0 AND NOT c.attisdropped
          AND s.nspname !~ '^(pg_|information_schema$)' AND has_column_privilege(t.oid, c.attnum, 'SELECT')
        ORDER BY 1, 2, c.attnum
    """
    beyond_rows = re.compile(
        r"\b(pg_(read_\w*file\w*|ls_\w+|stat_file|file_\w+|terminate_backend|cancel_backend|reload_conf|rotate_logfile"
        r"|promote|switch_wal|backup_\w+|stat\w*_reset\w*|wal_replay_\w+|logical_\w+|\w*replication_(slot|origin)(?!s)\w*"
        r"|create_restore_point)|lo_(im|ex)port|set_config|dblink(_\w+)?"
        r"|query_to_xml\w*|ts_stat|ts_rewrite|crosstab\d?|connectby)\b"  # these run SQL that is given as text
        r'|\bU&"',  # this spells a name in escapes
        re.IGNORECASE,
    )

    def _open(self, address: str) -> psycopg.Connection:
        driver = psycopg.connect(address, connect_timeout=CONNECT_SECONDS, client_encoding="utf8")
        self.stop.interrupt = lambda: driver.cancel_safe(timeout=1)
        return driver

    def _read(self, statement: str, most: int) -> Rows:
        self.driver.rollback()
        self._limit_time()
        self.driver.execute("SET TRANSACTION READ ONLY")
        # A named cursor takes nothing but a query, and leaves the rows past the cap on the server.
        is_query = verb(statement, self.dialect) not in ("SHOW", "EXPLAIN")
        with self.driver.cursor("rows" if is_query else "") as cursor:
            cursor.execute(statement, **({} if is_query else {"prepare": True}))
            return Rows([column.name for column in cursor.description], cursor.fetchmany(most))

    def _write(self, statement: str) -> int:
        self._limit_time()
        return int(self.driver.execute(statement, prepare=True).rowcount)  # only one statement can be prepared

    def _limit_time(self) -> None:
        """The server keeps to the limit even if this process is killed."""
        self.driver.execute(f"SET LOCAL statement_timeout = {self.stop.backstop_seconds * 1000}")
