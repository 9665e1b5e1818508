"""Reads the log of tool calls."""

from collections.abc import Iterator
from typing import NamedTuple

from assistant_core.messages import Json
from assistant_core.storage.records import from_text, storable
from assistant_core.storage.store import Store


class Logged(NamedTuple):
    time: float
    conversation: str
    tool: str
    arguments: Json | None  # not kept under --no-save, or once the conversation is deleted
    allowed_by: str
    outcome: str
    seconds: float


def logged_calls(
    store: Store,
    *,
    tool: str = "*",
    conversation: str = "",
    outcome: str = "",
    since: float = 0,
    most: int | None = None,
) -> Iterator[Logged]:
    """The latest calls that match, oldest first. `tool` may have wildcards; `conversation` is an id's start."""
    rows = store.database.rows(
        f"SELECT {', '.join(Logged._fields)} FROM audit WHERE tool GLOB ?1 AND instr(conversation, ?2) = 1 "
        "AND ?3 IN ('', outcome) AND time >= ?4 ORDER BY id DESC LIMIT ?5",
        *(storable(tool), storable(conversation), outcome, since, most or -1),
    )
    for row in reversed(rows):
        yield Logged(*row)._replace(arguments=from_text(row[3]))
