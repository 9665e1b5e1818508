"""Moves a date by a period, and counts business days."""

import re
from collections import defaultdict
from datetime import UTC, date, timedelta
from fractions import Fraction

from dateutil.relativedelta import relativedelta

from assistant_core import ToolError
from assistant_tools.clock.moment import Moment
from assistant_tools.clock.reading import in_digits
from assistant_tools.clock.zones import place_named

MOST_HOLIDAY_YEARS = 100
# Each unit's spellings, and its size in months, days, business days or seconds.
_UNITS = {
    "business ?days?|work(?:ing)? ?days?|weekdays?|工作日": ("business days", 1),
    "years?|yrs?|y|年": ("months", 12),
    "quarters?|季度": ("months", 3),
    "months?|mos?|月": ("months", 1),
    "fortnights?": ("days", 14),
    "weeks?|wks?|w|周|星期|礼拜": ("days", 7),
    "days?|d|天|日|": ("days", 1),
    "hours?|hrs?|h|小时|钟头": ("seconds", 3600),
    "minutes?|mins?|分钟?": ("seconds", 60),
    "seconds?|secs?|s|秒钟?": ("seconds", 1),
}
_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {"a": "1", "an": "1"} | {word: str(count) for count, word in enumerate(_WORDS.split(), 1)}
_PART = re.compile(r"([-+]?) ?(\d+(?:\.\d+)?) ?个?([^-+\d]*)")
_BACKWARDS = re.compile(r"\b(?:ago|before|earlier|minus|subtract)\b|[以之]?前")
_FILLER = re.compile(r"\b(?:in|and|later|after|calendar|add|plus|from (?:now|today))\b|[以之]?后|,")


class Workdays:
    """Monday to Friday; or, for a country, its own weekend, public holidays and make-up working days."""

    def __init__(self, country: str) -> None:
        self.calendar, self.rule = None, "Monday to Friday, with no holidays taken out"
        if not country:
            return
        from holidays import country_holidays

        place = place_named(country)
        code, _, region = place.area.rstrip(".").partition(".") if place else ("", "", "")
        try:
            self.calendar = country_holidays(code, subdiv=region if code in ("US", "GB") else None)
        except NotImplementedError:
            raise ToolError(f"No public holidays are known for {country!r}. Name a country, or leave it out.") from None
        self.rule = f"by the public holidays of {'-'.join(filter(None, [code, self.calendar.subdiv]))}"

    def between(self, first: date, last: date) -> int:
        """After the first day, up to and including the last."""
        days = (last - first).days
        self._check(days)
        weeks = 0 if self.calendar is not None else days // 7
        return 5 * weeks + sum(self.includes(first + timedelta(day)) for day in range(7 * weeks + 1, days + 1))

    def after(self, day: date, count: int) -> date:
        self._check(abs(count) * 7 // 5)
        step, left = (1 if count > 0 else -1), abs(count)
        if self.calendar is None and left:
            weeks = (left - 1) // 5
            day, left = day + timedelta(weeks=weeks * step), left - 5 * weeks
        while left:
            day += timedelta(step)
            left -= self.includes(day)
        return day

    def includes(self, day: date) -> bool:
        if self.calendar is None:
            return day.weekday() < 5
        if not self.calendar.start_year <= day.year <= self.calendar.end_year:
            raise ToolError(f"That country's holidays are not known for {day.year}. Leave holidays out.")
        return day not in self.calendar and self.calendar.is_working_day(day)

    def _check(self, days: int) -> None:
        if self.calendar is not None and days > MOST_HOLIDAY_YEARS * 366:
            raise ToolError(f"Holidays are counted over at most {MOST_HOLIDAY_YEARS} years. Leave holidays out.")


def read_period(given: str) -> dict[str, int]:
    """Whole months, days, business days and seconds. A sign holds until the next one: -1 year 2 months."""
    text, backwards = _BACKWARDS.subn(" ", re.sub(r"(?<=\d),(?=\d{3})", "", in_digits(given)))
    text = re.sub(r"[a-z]+", lambda word: _COUNTS.get(word[0], word[0]), _FILLER.sub(" ", text)).strip()
    text = re.sub(r"(\d+)个半", r"\1.5", text).replace("半", "0.5")
    if iso := re.fullmatch(r"(-?)p([\dymwd]*)(?:t([\dhms]+))?", text):
        text = iso[1] + iso[2].replace("m", "mo") + (iso[3] or "").replace("m", "min")
    text = re.sub(r"(\d ?h) ?(\d+) ?m\b", r"\1\2min", text)
    unreadable = ToolError(f"Cannot read the period {given!r}. Write it like 3 days, -2 months or 1 hour 30 minutes.")
    if not text or _PART.sub("", text):
        raise unreadable
    amounts: dict[str, Fraction] = defaultdict(Fraction)
    sign = -1 if backwards else 1
    for written_sign, count, word in _PART.findall(text):
        sign = -1 if written_sign == "-" else 1 if written_sign and not backwards else sign
        if not (unit := next((unit for names, unit in _UNITS.items() if re.fullmatch(names, word.strip())), None)):
            raise unreadable
        amounts[unit[0]] += sign * Fraction(count) * unit[1]
    if part_day := amounts.get("days", 0) - int(amounts.get("days", 0)):
        amounts["days"] -= part_day
        amounts["seconds"] += part_day * 86_400
    if any(amount.denominator != 1 for amount in amounts.values()):
        raise ToolError(f"{given!r} has no exact length. Use whole months, days or seconds.")
    return {unit: int(amount) for unit, amount in amounts.items()}


def moved(start: Moment, period: dict[str, int], workdays: Workdays) -> Moment:
    """Months and days keep the time on the clock; hours are time that really passes."""
    at = start.at
    day = at.date() + relativedelta(months=period.get("months", 0), days=period.get("days", 0))
    day = workdays.after(day, period.get("business days", 0))
    if day != at.date():
        at = at.replace(year=day.year, month=day.month, day=day.day)
        if start.has_time:  # as in calendars: a skipped time moves on, and a repeated one is the first
            at = at.replace(fold=0).astimezone(UTC).astimezone(at.tzinfo)
    if "seconds" not in period:
        return Moment(at, start.has_time)
    return Moment((at.astimezone(UTC) + timedelta(seconds=period["seconds"])).astimezone(at.tzinfo), True)
