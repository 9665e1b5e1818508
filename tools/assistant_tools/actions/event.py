"""A calendar event, as an iCalendar file that any calendar can import."""

import os
import re
import uuid
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import count
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

import icalendar

from assistant_core import Context, Result, ToolError
from assistant_core.atomic import write_atomically
from assistant_tools.clock.moment import Moment, now_in
from assistant_tools.clock.reading import read_moment
from assistant_tools.clock.zones import zone_named

USUAL_LENGTH = timedelta(hours=1)
DAY = timedelta(days=1)


@dataclass(frozen=True)
class Event:
    title: str
    start: Moment
    end: Moment  # of an all-day event, its last day
    location: str
    description: str

    @classmethod
    def of(cls, title: str, start: str, end: str, timezone: str, location: str, description: str) -> Self:
        if not title.strip() or not start.strip():
            raise ToolError("An event needs a title and a start, such as 2027-03-05 15:00.")
        zone = zone_named(timezone).info
        first = read_moment(start, now_in(zone))
        last = _ending(first, end)
        return cls(_one_line(title), _named(first, zone), _named(last, zone), _one_line(location), description.strip())

    def describe(self) -> str:
        when = f"{self.start} to {self.end}" if self.end != self.start else str(self.start)
        when += f" ({self.start.at.tzinfo})" if self.start.has_time else ", all day"
        return "\n".join(filter(None, [self.title, when, self.location, self.description]))

    def save(self, context: Context, path: Path) -> Result:
        data = self._as_ical()
        context.agent.conversation.note_change(path, None, data)
        write_atomically(path, data)
        return Result(f"Saved {path.name}. Opening that file adds it to a calendar.\n{self.describe()}")

    def _as_ical(self) -> bytes:
        start, end = self.start.at, self.end.at
        event = icalendar.Event()
        event.add("uid", str(uuid.uuid4()))
        event.add("dtstamp", datetime.now(UTC))
        event.add("dtstart", start if self.start.has_time else start.date())
        event.add("dtend", end if self.start.has_time else end.date() + DAY)  # the format's end is exclusive
        for name, text in (("summary", self.title), ("location", self.location), ("description", self.description)):
            if text:
                event.add(name, re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", "\n".join(text.splitlines())))
        calendar = icalendar.Calendar()
        calendar.add("version", "2.0")
        calendar.add("prodid", "-//assistant//create_event//EN")
        calendar.add_component(event)
        calendar.add_missing_timezones(first_date=date(start.year - 1, 1, 1), last_date=date(end.year + 2, 1, 1))
        return bytes(calendar.to_ical())


def path_for(context: Context, title: str) -> Path:
    """A new file in the working folder, named after the event."""
    stem = "-".join(re.findall(r"\w+", title.lower()))[:60] or "event"
    names = (f"{stem}.ics" if number == 1 else f"{stem}-{number}.ics" for number in count(1))
    return next(path for name in names if not os.path.lexists(path := context.agent.folder / name))


def _ending(start: Moment, given: str) -> Moment:
    if not 1900 < start.at.year < 3000:
        raise ToolError(f"The year {start.at.year} cannot be right for an event.")
    if not given.strip():
        later = (start.at.astimezone(UTC) + USUAL_LENGTH).astimezone(start.at.tzinfo)
        return Moment(later, True) if start.has_time else start
    now = now_in(start.at.tzinfo or UTC)
    end, on_the_day = read_moment(given, now), read_moment(given, start.at)
    if (end.at.date(), on_the_day.at.date()) == (now.date(), start.at.date()):  # it is only a time
        end = on_the_day
    if end.has_time != start.has_time:
        raise ToolError("Give a time in both start and end, or in neither for an all-day event.")
    if end.at.timestamp() < start.at.timestamp():
        raise ToolError(f"The end ({end}) is before the start ({start}). Give the end's date too.")
    return end


def _named(moment: Moment, wanted: tzinfo) -> Moment:
    """The same moment in a zone that a calendar knows by name. A bare offset, or an hour that comes twice, has none."""
    if not moment.has_time:
        return moment
    zone = next((zone for zone in (moment.at.tzinfo, wanted) if isinstance(zone, ZoneInfo)), UTC)
    at = moment.at.astimezone(zone)
    return Moment(at.astimezone(UTC) if at.fold else at, True)


def _one_line(text: str) -> str:
    return " ".join(text.split())
