"""A MySQL or MariaDB server."""

import re
import ssl
from contextlib import closing
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pymysql

from assistant_tools.data.databases.connection import CONNECT_SECONDS, Connection
from assistant_tools.data.rows import Rows


class MySQL(Connection):
    dialect = "MySQL"
    failure = pymysql.Error
    quote = "`"
    columns_query = """
        SELECT IF(table_schema = DATABASE(), '', table_schema), table_name, column_name, column_type
        FROM information_schema.columns WHERE table_schema = COALESCE(DATABASE(), table_schema)
          AND table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')
        ORDER BY 1, 2, ordinal_position
    """
    beyond_rows = re.compile(r"(outfile|dumpfile|load_file)\b|/\*M?!", re.IGNORECASE)  # the last is code in a comment

    def _open(self, address: str) -> Any:
        url = urlsplit(address)
        options = {name.lower().replace("-", "_"): value for name, value in parse_qsl(url.query)}
        connect = partial(
            pymysql.connect,
            host=url.hostname,
            port=url.port or 3306,
            user=unquote(url.username or ""),
            password=unquote(url.password or "").encode(),
            database=unquote(url.path.lstrip("/")) or None,
            unix_socket=options.get("unix_socket") or options.get("socket"),
            ssl=_tls(options),
            connect_timeout=CONNECT_SECONDS,
            client_flag=pymysql.constants.CLIENT.FOUND_ROWS,  # count the rows matched, as the other databases do
        )
        driver = connect()

        def interrupt() -> None:
            with closing(connect(connect_timeout=1, read_timeout=1)) as second:
                second.query(f"KILL QUERY {driver.thread_id()}")

        self.stop.interrupt = interrupt
        seconds = self.stop.backstop_seconds
        is_mariadb = "MariaDB" in driver.get_server_info()
        driver.query(f"SET max_statement_time = {seconds}" if is_mariadb else f"SET max_execution_time = {seconds}000")
        return driver

    def _read(self, statement: str, most: int) -> Rows:
        self.driver.query(f"SET sql_select_limit = {most}")
        self.driver.query("SET SESSION TRANSACTION READ ONLY")  # a DROP would end a single such transaction, and run
        with self.driver.cursor(pymysql.cursors.SSCursor) as cursor:  # holds no more rows than are fetched
            cursor.execute(statement)
            return Rows([column[0] for column in cursor.description or ()], cursor.fetchmany(most))

    def _write(self, statement: str) -> int:
        with self.driver.cursor() as cursor:
            return int(cursor.execute(statement))

    def _told(self, error: Exception) -> str:
        return str(error.args[-1] if isinstance(error, self.failure) and error.args else error)


def _tls(options: dict[str, str]) -> ssl.SSLContext | None:
    """A URL that asks for TLS, in any of the usual spellings, gets it with the certificate checked."""
    asked = {name: value for name, value in options.items() if name.startswith(("ssl", "tls", "usessl"))}
    if all(value.lower() in ("false", "0", "disable", "disabled", "preferred") for value in asked.values()):
        return None
    context = ssl.create_default_context(cafile=asked.get("ssl_ca"))
    if "ssl_cert" in asked:
        context.load_cert_chain(asked["ssl_cert"], asked.get("ssl_key"))
    return context
