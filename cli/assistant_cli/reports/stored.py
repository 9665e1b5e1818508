"""What the commands that show the store have in common."""

import io
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime

from assistant_cli.running import reported
from assistant_cli.session.opening import open_store
from assistant_cli.stdio.streams import warn, write, write_columns
from assistant_core.errors import UsageError
from assistant_core.storage.records import storable
from assistant_core.storage.store import Store


@contextmanager
def the_store() -> Iterator[Store]:
    """The user's store, for a command whose failures become a message and an exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=sys.stdout.encoding if sys.stdout.isatty() else "utf-8", errors="replace")
    with reported(), closing(open_store()) as store:
        yield store


def when(seconds: float, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromtimestamp(seconds).strftime(form)


def json_text(value: object) -> str:
    return storable(json.dumps(value, ensure_ascii=False, indent=2)) + "\n"


def print_json(value: object) -> None:
    write(sys.stdout, json_text(value))


def print_rows(rows: Sequence[Sequence[str]], if_none: str, limit: int = 0, *, wrap: bool = False) -> None:
    """A row that is wider than the terminal is cut, unless it is to `wrap`."""
    if not rows:
        warn(if_none)
        return
    if wrap:
        write_columns(whole := io.StringIO(), rows)
        write(sys.stdout, whole.getvalue())
    else:
        write_columns(sys.stdout, rows)
    if len(rows) == limit:
        warn(f"These are the latest {limit}. -n 0 shows all.")


def confirm(question: str, yes: bool) -> None:
    from assistant_cli.stdio import tty

    if not (yes or tty.confirm(question)):
        raise UsageError("Nothing was deleted. Add --yes to go ahead unasked.")
