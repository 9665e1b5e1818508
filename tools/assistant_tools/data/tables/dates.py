"""Dates as people write them: 2027-01-31, 31.01.2027, 1/31/27, 31 Jan 2027, 2027年1月31日, with a time or without."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from assistant_tools.data.tables.sql import literal

_NAMED = ["%d %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%d%b%Y", "%b %d, %Y", "%b %d %Y", "%d. %b %Y", "%d %b, %Y"]
_EITHER = ["%d.%m.%Y", *_NAMED]
_YEAR_FIRST = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%Y%m%d"]
_SHORT_YEAR_FIRST = ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d"]
_ORDERS = {True: ["%d/%m/%Y", "%d-%m-%Y"], False: ["%m/%d/%Y", "%m-%d-%Y"]}
_TIME = re.compile(
    r"(.*?)(?:(,? +|T)\d\d?:\d\d(:\d\d)?(\.\d{1,9})?( ?[AP]M)?( ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?)?", re.I
)
_LOOKS = re.compile(
    r"(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d{4}年\d\d?月\d\d?日"
    r"|\d\d?\.?[- /]?[a-z]{3,9},?[- /]?\d{2,4}|[a-z]{3,9} \d\d?,? \d{4})"
    r"(,?[ T].{4,25})?",
    re.IGNORECASE,
)
is_iso = re.compile(r"\d{4}-\d\d-\d\d").fullmatch
_DATE_NAME = re.compile(r"(?<![a-z])date(?![a-z])|[a-z](?-i:Date)|datum|日期|[账账易]日", re.IGNORECASE)
_MONTHS = "jan|feb|mar|apr|jun|jul|aug|sep|oct|nov|dec"
# Weekdays, ordinals, and months in full or in German. Each pattern means the same to Python and to DuckDB.
_TIDYING = (
    (r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +| *[(（]?(星期|周)[一二三四五六日天][)）]?", ""),
    (r"(?i)(\d)(st|nd|rd|th)( of)?\b", r"\1"),
    (rf"(?i)\b({_MONTHS})(r?uary?|ch|il|[teyi]|ust|t?ember|ober)?\b\.?", r"\1"),
    (r"(?i)\b(märz?|mrz)\.? ", "Mar "),
    (r"(?i)\bmai ", "May "),
    (r"(?i)\bokt(ober|\.)? ", "Oct "),
    (r"(?i)\bdez(ember|\.)? ", "Dec "),
)
_HAS_WORDS = re.compile(r"[A-Za-z]{2}|[期周]").search
HAS_A_YEAR = re.compile(r"\b(19|20)\d\d\b", re.ASCII).search
TELLS_THE_ORDER = r"^\s*(\d\d?[-/])?(1[3-9]|[23]\d)[-/]"


def is_date(text: str) -> bool:
    return bool(_LOOKS.fullmatch(_tidy(text)))


def is_named(name: str) -> bool:
    return bool(_DATE_NAME.search(name) or "时间" in name)


def are_serials(name: str, values: Collection[str]) -> bool:
    """Whether a column named as a date holds a spreadsheet's day numbers, from 1954 to 2064."""
    return bool(_DATE_NAME.search(name)) and all(re.fullmatch(r"[2-5]\d{4}(\.\d+)?", value) for value in values)


def from_serial(cell: str) -> str:
    day = f"DATE '1899-12-30' + floor({cell}::DOUBLE)::INTEGER"
    return rf"CASE WHEN regexp_full_match({cell}, '[2-5]\d{{4}}(\.\d+)?') THEN {day} END"


@dataclass
class Dates:
    """A column's values, taken as dates."""

    name: str
    values: Collection[str]

    @cached_property
    def fitting(self) -> dict[bool, dict[str, str]]:
        """With the day first and with the month first, the format of each value that is a date."""
        named = is_named(self.name)
        candidates = [v for v in self.values if is_date(v) or (named and re.fullmatch(r"(19|20)\d{6}( .+)?", v))]
        if not named:  # or else 1.2.10 would be a date
            candidates = [value for value in candidates if not re.fullmatch(r"\d\.\d+\.\d\d|\d+\.\d\.\d\d", value)]
        if re.search("[一-龥]", self.name) and all(
            re.match(r"2\d[-/.][01]\d[-/.]\d\d\b", value) for value in candidates
        ):
            return dict.fromkeys((True, False), _formats(candidates, _SHORT_YEAR_FIRST))  # the Chinese order
        day_first = _formats(candidates, _spellings(True))
        is_one_way = not any(re.match(r"\d\d?[-/]\d", value) for value in candidates)
        return {True: day_first, False: day_first if is_one_way else _formats(candidates, _spellings(False))}

    @property
    def day_first(self) -> bool | None:
        """The order, if the values show it."""
        days, months = len(self.fitting[True]), len(self.fitting[False])
        return None if days == months else days > months

    @property
    def doubtful(self) -> str | None:
        """A value such as 01/02/2027."""
        return next(
            (value for value, form in self.fitting[True].items() if self.fitting[False].get(value) != form), None
        )

    def conversions(self, raw: str, cell: str, day_first: bool) -> tuple[str, list[str]]:
        """The type, and SQL for each try. Each gives the value or NULL."""
        # A short year comes first, since DuckDB's %Y would take 27 for the year 27.
        formats = sorted(set(self.fitting[day_first].values()), key=lambda form: ("%y" not in form, form))
        if any("%z" in form for form in formats):
            return "TIMESTAMPTZ", [f"CASE WHEN {cell} LIKE '____-__-__%' THEN TRY_CAST({cell} AS TIMESTAMPTZ) END"]
        kind = "TIMESTAMP" if any("%M" in form for form in formats) else "DATE"
        shape = "____-__-__" if kind == "DATE" else "____-__-__ __:__:__"
        if any(_tidy(value) != value for value in self.fitting[day_first]):
            for pattern, replacement in _TIDYING:
                cell = f"regexp_replace({cell}, {literal(pattern)}, {literal(replacement)})"
        parsed = f"try_strptime({cell}, [{', '.join(map(literal, formats))}])"
        return kind, [
            *[f"CASE WHEN {raw} LIKE '{shape}' THEN TRY_CAST({raw} AS {kind}) END"] * formats[0].startswith("%Y-"),
            f"CASE WHEN {parsed} >= TIMESTAMP '1000-01-01' THEN {parsed}::{kind} END",
        ]


def _spellings(day_first: bool) -> list[str]:
    long_years = [*_ORDERS[day_first], *_EITHER]
    return [*_YEAR_FIRST, *long_years, *(spelling.replace("%Y", "%y") for spelling in long_years)]


def _formats(values: list[str], known: list[str]) -> dict[str, str]:
    found, spellings = {}, list(known)
    for value in values:
        day, time = _parts(_tidy(value))
        if spelling := next((spelling for spelling in spellings if _is_spelled(day, spelling)), None):
            if "%z" not in time or is_iso(day):
                found[value] = spelling + time
            spellings.insert(0, spellings.pop(spellings.index(spelling)))  # the next value is likely the same
    return found


def _tidy(value: str) -> str:
    for pattern, replacement in _TIDYING if len(value) <= 50 and _HAS_WORDS(value) else ():
        value = re.sub(pattern, replacement, value, count=1)
    return value


def _parts(value: str) -> tuple[str, str]:
    """The day as it is written, and the format of the time after it."""
    match = _TIME.fullmatch(value)
    if not match or not match[2]:
        return value, ""
    day, gap, seconds, fraction, half, zone = match.groups("")
    clock = ("%I:%M" if half else "%H:%M") + ":%S" * bool(seconds) + ".%n" * bool(fraction)
    return day, gap + clock + (half[:-2] + "%p") * bool(half) + "%z" * bool(zone)


def _is_spelled(day: str, spelling: str) -> bool:
    try:
        return bool(
            datetime.fromisoformat(day) if spelling == "%Y-%m-%d" and is_iso(day) else datetime.strptime(day, spelling)
        )
    except ValueError:
        return False
