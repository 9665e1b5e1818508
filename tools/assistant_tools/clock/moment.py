"""A date, with or without a time of day."""

from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

from assistant_core import Result, ToolError
from assistant_tools.clock.zones import zones_named

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class Moment:
    at: datetime
    has_time: bool

    def __str__(self) -> str:
        day = f"{WEEKDAYS[self.at.weekday()]} {self.at.date()}"
        if not self.has_time:
            return day
        offset = f"{self.at:%z}"
        return f"{day} {self.at:%H:%M{':%S' if self.at.second else ''}} UTC{offset[:3]}:{offset[3:5]}"


def now_in(zone: tzinfo) -> datetime:
    return datetime.now(zone).replace(microsecond=0)


def current_time(place: str) -> Result:
    times = [(Moment(now_in(zone.info), True), zone.label) for zone in zones_named(place)]
    lines = [f"{moment} in {label}" for moment, label in times]
    if len(lines) > 1:
        return Result("\n".join([f"{place} may mean several time zones:", *lines]))
    return Result(lines[0])


def on_the_clock(at: datetime) -> datetime:
    """Refuses a time that a change of the clocks skips or repeats."""
    first, second = at.replace(fold=0), at.replace(fold=1)
    if first.utcoffset() == second.utcoffset():
        return at
    wall = f"{at:%Y-%m-%d %H:%M}"
    if (real := first.astimezone(UTC).astimezone(at.tzinfo)).time() != at.time() or real.date() != at.date():
        raise ToolError(f"{wall} does not exist in {at.tzinfo}: the clocks skip it, and show {real:%H:%M} instead.")
    raise ToolError(
        f"{wall} happens twice in {at.tzinfo}, as the clocks go back. "
        f"Write {first.isoformat(' ', 'minutes')} for the first or {second.isoformat(' ', 'minutes')} for the second."
    )
