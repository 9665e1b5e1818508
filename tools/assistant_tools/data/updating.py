"""Changes rows in one transaction, and says beforehand how many."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from assistant_core import Context, Result, ToolError
from assistant_core.wording import counted
from assistant_tools.data.databases.connection import Connection, connect
from assistant_tools.data.rows import QueryFailed
from assistant_tools.data.sources import Database, locate_database
from assistant_tools.data.statements import split, verb
from assistant_tools.files.opening import shown
from assistant_tools.stopping import Stop

DONE = {"INSERT": "inserted", "UPDATE": "updated", "DELETE": "deleted", "REPLACE": "replaced"}


def preview(context: Context, stop: Stop, sql: str, source: str) -> str:
    database = locate_database(context, source)
    statements = _statements(sql, database)
    with _transaction(database, stop) as connection:
        counts = connection.rehearse(statements)
    lines = [f"In {shown(context, database.name)} ({database.dialect}):"]
    for statement, count in zip(statements, counts, strict=True):
        rows = "An unknown number of rows" if count is None else counted(count, "row")
        lines += [statement, f"  → {rows} would be {DONE[verb(statement, database.dialect)]}."]
    return "\n".join(lines)


def update(context: Context, stop: Stop, sql: str, source: str) -> Result:
    database = locate_database(context, source)
    statements = _statements(sql, database)
    with _transaction(database, stop) as connection:
        counts = connection.change(statements)
        connection.commit()
    pairs = zip(statements, counts, strict=True)
    told = ", ".join(f"{counted(count, 'row')} {DONE[verb(statement, database.dialect)]}" for statement, count in pairs)
    return Result(f"{told} in {shown(context, database.name)}.")


def _statements(sql: str, database: Database) -> list[str]:
    statements = split(sql, database.dialect)
    statements = [statement for statement in statements if not _only_marks_a_transaction(statement)]
    if not statements or any(verb(statement, database.dialect) not in DONE for statement in statements):
        raise ToolError("Only INSERT, UPDATE and DELETE run here, so nothing ran. query_data reads rows.")
    return statements


def _only_marks_a_transaction(statement: str) -> bool:
    """The call is one transaction anyway."""
    return " ".join(statement.upper().split()) in ("BEGIN", "BEGIN TRANSACTION", "START TRANSACTION", "COMMIT")


@contextmanager
def _transaction(database: Database, stop: Stop) -> Iterator[Connection]:
    """Closing rolls back whatever was not committed."""
    with closing(connect(database, stop)) as connection:
        try:
            yield connection
        except QueryFailed as failure:
            advice = "The transaction was rolled back. query_data with no SQL shows the tables and columns."
            raise ToolError(f"{failure}\n{advice}") from None
