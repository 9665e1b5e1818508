"""The time, and arithmetic on dates."""

from typing import Annotated

from pydantic import Field

from assistant_core import Result, Tool, tool


@tool(
    effect="read",
    private=False,
    examples=[
        ("What time is it in Paris?", {"timezone": "Paris"}),
        ("今天星期几？", {}),
        ("What's the time?", {}),
        ("东京几点？", {"timezone": "东京"}),
    ],
)
def get_current_time(
    timezone: Annotated[str, Field(description="City, country or zone; omit for the user's own")] | None = None,
) -> Result:
    """The current time, date and weekday."""
    from assistant_tools.clock.moment import current_time

    return current_time(_given(timezone))


@tool(
    effect="read",
    private=False,
    examples=[
        ("How many days has it been since 1 March 2021?", {"start": "1 March 2021", "end": "today"}),
        ("What was the date yesterday?", {"add": "-1 day"}),
        ("How long until Easter?", {"start": "today", "end": "Easter"}),
        ("45天后是几号？", {"add": "45 days"}),
        ("What is 9 pm in Lima in Seoul?", {"start": "9 pm", "timezone": "Lima", "to_timezone": "Seoul"}),
        ("Which date is 6 weeks from now?", {"add": "6 weeks"}),
        ("On what weekday did 9 May 2001 fall?", {"start": "9 May 2001"}),
        ("2024年1月5日到2024年3月9日相隔几天？", {"start": "2024-01-05", "end": "2024-03-09"}),
    ],
)
def calculate_date(
    start: Annotated[str, Field(description="Date and/or time; default today")] | None = None,
    end: str | None = None,
    add: Annotated[str, Field(description="Such as -3 weeks, 10 business days")] | None = None,
    timezone: str | None = None,
    to_timezone: str | None = None,
    holidays: Annotated[str, Field(description="Country, for business days")] | None = None,
) -> Result:
    """Days from start to end, a date plus a period, a weekday, or a time in another zone."""
    from assistant_tools.clock.answers import calculate

    return calculate(*map(_given, (start, end, add, timezone, to_timezone, holidays)))


def _given(argument: str | None) -> str:
    """Small models write "none" for what they mean to leave out."""
    text = (argument or "").strip()
    return "" if text.lower() in ("none", "null", "n/a", "false") else text


TOOLS: list[Tool] = [get_current_time, calculate_date]
