"""Works out what `calculate_date` was asked, and words the answer."""

import re
from datetime import UTC, date, datetime

from dateutil.relativedelta import relativedelta

from assistant_core import Result, ToolError
from assistant_tools.clock.moment import Moment, now_in
from assistant_tools.clock.periods import Workdays, moved, read_period
from assistant_tools.clock.reading import read_moment
from assistant_tools.clock.zones import zone_named


def calculate(start: str, end: str, add: str, timezone: str, to_timezone: str, holidays: str) -> Result:
    try:
        lines = _answer(start, end, add, timezone, to_timezone, Workdays(holidays))
    except (OverflowError, ValueError):
        raise ToolError("That date is out of range: years run from 1 to 9999.") from None
    return Result("\n".join(lines), summary=lines[0])


def _answer(start: str, end: str, add: str, timezone: str, to_timezone: str, workdays: Workdays) -> list[str]:
    zone = zone_named(timezone)
    now = now_in(zone.info)
    period = read_period(add) if add else {}
    moment = first = _read(start, now, needs_time=bool(to_timezone) or "seconds" in period)
    equation = str(first)
    if period:
        moment = moved(first, period, workdays)
        equation += f" {_terms(period, workdays)} = {moment}"
    if to_timezone:
        if not moment.has_time:
            raise ToolError(f"To convert between zones, give a time too, like {moment.at.date()} 15:30.")
        target = zone_named(to_timezone)
        source = zone.label if moment.at.tzinfo is zone.info else moment.at.tzinfo
        converted = Moment(moment.at.astimezone(target.info), True)
        equation += f" in {source} = {converted} in {target.label}"
    lines = [equation] if period or to_timezone else []
    if end:
        last = _read(end, now, needs_time=moment.has_time)
        if not start and not period:
            moment = _read("", now, needs_time=last.has_time)
        lines = _distance(moment, last, workdays) + lines
    return lines or _describe(moment, now.date(), workdays)


def _terms(period: dict[str, int], workdays: Workdays) -> str:
    """The period as it was understood, such as + 1 year - 2 days."""
    terms = []
    for unit, count in period.items():
        size = abs(count)
        lengths = {
            "months": _counted(year=size // 12, month=size % 12),
            "days": _counted(day=size),
            "business days": f"{size} business day{'s' * (size != 1)} ({workdays.rule})",
            "seconds": _counted(hour=size // 3600, minute=size // 60 % 60, second=size % 60),
        }
        terms += [f"{'-' if count < 0 else '+'} {lengths[unit]}"] * bool(count)
    return " ".join(terms) or "+ 0 days"


def _read(text: str, now: datetime, needs_time: bool) -> Moment:
    if re.search(r"^in |( ago| from now| later|[天周月年时钟][以之]?[前后])$", text):
        period = read_period(text)
        return moved(Moment(now, needs_time), period, Workdays(""))
    return read_moment("now" if needs_time and text.strip().lower() in ("", "today", "今天") else text, now)


def _distance(start: Moment, end: Moment, workdays: Workdays) -> list[str]:
    early, late = sorted((start, end), key=lambda moment: moment.at.astimezone(UTC))
    order = " The end is before the start." if early is end and start != end else ""
    first = early.at.date()
    last = (late.at.astimezone(early.at.tzinfo) if early.has_time and late.has_time else late.at).date()
    days = (last - first).days
    if start.has_time and end.has_time:
        gap = late.at.astimezone(UTC) - early.at.astimezone(UTC)
        length = _counted(
            day=gap.days, hour=gap.seconds // 3600, minute=gap.seconds // 60 % 60, second=gap.seconds % 60
        )
        other_ways = f"{round(gap.total_seconds() / 3600, 4):.15g} hours"
    else:
        span = relativedelta(last, first)
        length = _counted(day=days)
        ways = _counted(year=span.years, month=span.months, day=span.days), _counted(week=days // 7, day=days % 7)
        other_ways = ", or ".join(dict.fromkeys(ways))
    business = workdays.between(first, last)
    return [
        f"{length} from {early} to {late}.{order}",
        f"That is {other_ways}.",
        f"Business days: {business} not counting the first date, {business + workdays.includes(first)} counting both "
        f"({workdays.rule}).",
    ]


def _describe(moment: Moment, today: date, workdays: Workdays) -> list[str]:
    day = moment.at.date()
    days = (day - today).days
    relation = f"{_counted(day=abs(days))} {'after' if days > 0 else 'before'} today ({today})" if days else "today"
    lines = [
        f"{moment} is {relation}.",
        f"Day {day.timetuple().tm_yday} of the year, ISO week {day.isocalendar().week}.",
    ]
    if workdays.calendar is not None:
        kind = "a business day" if workdays.includes(day) else workdays.calendar.get(day, "a day off")
        lines.append(f"It is {kind} ({workdays.rule}).")
    return lines


def _counted(**counts: int) -> str:
    parts = [f"{count} {unit}{'s' * (count != 1)}" for unit, count in counts.items() if count]
    return " ".join(parts) or "0 days"
