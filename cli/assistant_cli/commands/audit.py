"""`assistant audit`: the log of tool calls."""

import time
from datetime import datetime
from enum import StrEnum
from typing import Annotated

from typer import Option

from assistant_cli.commands.history import AsJson

SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
SHOWN = 50  # in the table; JSON is for programs, which get everything
LONGEST_CALL = 500


class Outcome(StrEnum):
    ok = "ok"
    error = "error"
    refused = "refused"
    stopped = "stopped"
    unknown = "unknown"


def audit(
    tool: Annotated[str, Option("-T", "--tool", metavar="NAME", help="Only this tool; * is a wildcard.")] = "*",
    conversation: Annotated[str, Option("-r", "--conversation", metavar="ID", help="Only this conversation.")] = "",
    outcome: Annotated[Outcome | None, Option(metavar="|".join(Outcome), help="Only calls that ended so.")] = None,
    since: Annotated[str | None, Option(metavar="WHEN", help="Such as 30m, 12h, 7d or 2026-05-01.")] = None,
    limit: Annotated[
        int | None,
        Option("-n", "--limit", min=0, max=10**9, metavar="N", help="The latest N; 0 for all. A table shows 50."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the log of tool calls, refused ones too."""
    from assistant_cli.reports.stored import print_json, print_rows, the_store, when
    from assistant_cli.views.view import call_text
    from assistant_core.conversation.export import timestamp
    from assistant_core.messages import ToolCall
    from assistant_core.storage.audit import logged_calls
    from assistant_core.wording import one_line

    most = limit if limit is not None else 0 if as_json else SHOWN
    with the_store() as store:
        start = _moment(since) if since else 0
        calls = logged_calls(store, tool=tool, conversation=conversation, outcome=outcome or "", since=start, most=most)
        if as_json:
            print_json([c._asdict() | {"time": timestamp(c.time), "seconds": round(c.seconds, 4)} for c in calls])
            return
        rows = [
            (
                when(c.time, "%Y-%m-%d %H:%M:%S"),
                c.conversation,
                c.outcome,
                c.allowed_by or "-",
                f"{c.seconds:.2f} s",
                c.tool if c.arguments is None else one_line(call_text(ToolCall(c.tool, c.arguments)), LONGEST_CALL),
            )
            for c in calls
        ]
        print_rows(rows, "No call matches.", most)


def _moment(given: str) -> float:
    from assistant_core.errors import UsageError

    number, unit = given[:-1].strip(), given[-1].lower()
    try:
        if unit in SECONDS_IN and number.isdecimal():
            return time.time() - int(number) * SECONDS_IN[unit]
        return datetime.fromisoformat(given).timestamp()
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"{given!r} is not a time. Write it like 30m, 12h, 7d, 2026-05-01 or 2026-05-01T09:30."
        ) from None
