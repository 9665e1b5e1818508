"""SQL over files and databases."""

from typing import Annotated

from pydantic import Field

from assistant_core import Context, Result, tool
from assistant_core.permissions.needs import Need


def _reads(context: Context, sql: str | None, source: str | None) -> list[Need]:
    from assistant_tools.data.sources import Files, locate

    found = locate(context, source or "", sql or "")
    return [Need("read", str(target)) for target in (found.paths if isinstance(found, Files) else [found.name])]


@tool(
    effect="read",
    needs=_reads,
    examples=[
        ("What is in sales.xlsx?", {"source": "sales.xlsx"}),
        ("What is the total amount in bank.csv?", {"sql": "SELECT sum(amount) FROM bank", "source": "bank.csv"}),
        ("orders.db 里有多少订单？", {"sql": "SELECT count(*) FROM orders", "source": "orders.db"}),
        (
            "How much did we sell in the north, going by sales.csv?",
            {"sql": "SELECT sum(amount) FROM sales WHERE lower(region) = 'north'", "source": "sales.csv"},
        ),
        (
            "What did I spend in March 2025, by bank.csv?",
            {"sql": "SELECT sum(amount) FROM bank WHERE strftime(date, '%Y-%m') = '2025-03'", "source": "bank.csv"},
        ),
        (
            "Which item in parts.csv has the lowest price?",
            {"sql": "SELECT * FROM parts ORDER BY price LIMIT 1", "source": "parts.csv"},
        ),
    ],
)
async def query_data(
    context: Context,
    sql: Annotated[str | None, Field(description="Omit to see the columns")] = None,
    source: Annotated[str | None, Field(description="Files or a connection; omit to list them")] = None,
    day_first: bool | None = None,
    decimal_comma: bool | None = None,
) -> Result:
    """Read-only SQL on CSV, Excel, JSON, Parquet or a database. Table name = file stem or sheet."""
    from assistant_tools.data.querying import query
    from assistant_tools.stopping import stoppable

    given = {"day_first": day_first, "decimal_comma": decimal_comma}
    settings = context.settings.data.model_copy(update={k: v for k, v in given.items() if v is not None})
    return await stoppable(query, context, (sql or "").strip(), source or "", settings)


def _changes(context: Context, source: str | None) -> list[Need]:
    from assistant_tools.data.sources import locate_database

    database = locate_database(context, source or "")
    return [Need("read", database.name), Need("database", database.name)]


async def _preview(context: Context, sql: str, source: str | None) -> str:
    from assistant_tools.data.updating import preview
    from assistant_tools.stopping import stoppable

    return await stoppable(preview, context, sql, source or "")


@tool(
    effect="write",
    needs=_changes,
    preview=_preview,
    examples=[
        ("Mark order 7 as paid in shop.db", {"sql": "UPDATE orders SET paid = 1 WHERE id = 7", "source": "shop.db"})
    ],
)
async def update_database(context: Context, sql: str, source: str | None = None) -> Result:
    """INSERT, UPDATE or DELETE rows in a SQLite file or a named connection."""
    from assistant_tools.data.updating import update
    from assistant_tools.stopping import stoppable

    return await stoppable(update, context, sql, source or "")


TOOLS = [query_data, update_database]
