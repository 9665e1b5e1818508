"""Tools for a small warehouse whose stock is a JSON file in the working folder.

assistant chat --functions examples/warehouse.py
"""

import json
from pathlib import Path

from assistant_core import Context, ToolError, tool


@tool(effect="read")
def stock_level(sku: str, context: Context) -> int:
    """How many of an article are in the warehouse."""
    stock = _stock(context)
    if sku not in stock:
        raise ToolError(f"There is no article {sku!r}. These are known: {', '.join(stock) or 'none yet'}.")
    return stock[sku]


def _show_delivery(sku: str, count: int, context: Context) -> str:
    now = _stock(context).get(sku, 0)
    return f"{sku}: {now} → {now + count}"


@tool(effect="write", preview=_show_delivery)
def receive_delivery(sku: str, count: int, context: Context) -> str:
    """Add delivered articles to the stock.

    Args:
        sku: The article's code, such as A-100.
        count: How many arrived.
    """
    if count < 1:
        raise ToolError("A delivery has at least one article.")
    stock = _stock(context)
    stock[sku] = stock.get(sku, 0) + count
    _file(context).write_text(json.dumps(stock, indent=2))
    return f"There are now {stock[sku]} of {sku}."


def _stock(context: Context) -> dict[str, int]:
    return json.loads(_file(context).read_bytes()) if _file(context).exists() else {}


def _file(context: Context) -> Path:
    return context.path("stock.json")
