"""Reads a date, a time or both, and refuses to guess where a guess could be wrong."""

import re
import unicodedata
from datetime import date, datetime, time, timedelta, tzinfo

from dateutil import parser

from assistant_core import ToolError
from assistant_tools.clock.feasts import feast
from assistant_tools.clock.moment import Moment, on_the_clock
from assistant_tools.clock.zones import OFFSET, zone_named

NEAR_DAYS = {
    "": 0,
    "today": 0,
    "tonight": 0,
    "tomorrow": 1,
    "yesterday": -1,
    "day after tomorrow": 2,
    "day before yesterday": -2,
    "今天": 0,
    "今日": 0,
    "今": 0,
    "明天": 1,
    "明": 1,
    "后天": 2,
    "大后天": 3,
    "昨天": -1,
    "昨": -1,
    "前天": -2,
}
_DIGITS = str.maketrans("〇零一二两三四五六七八九", "001223456789")
_TIME = re.compile(
    r"(?P<period>[上中下]午|[早晚]上?|凌晨|傍晚)? ?(?<![\d:])(?P<hour>\d\d?)"
    r"(?:[:点时](?P<minute>\d\d?|半)?分?(?::?(?P<second>\d\d)(?:\.\d+)?秒?)?钟?"
    r"|(?:\.(?P<dotted>\d\d))?(?= ?[ap]\.?m\b))"
    r" ?(?:(?P<half>[ap])\.?m\b\.?)?",
    re.IGNORECASE,
)


def read_moment(given: str, now: datetime) -> Moment:
    """Whatever is left out comes from `now`, the zone included."""
    text = in_digits(given)
    if text in ("now", "现在"):
        return Moment(now, True)
    if found := re.fullmatch(r"@?(\d{10})(\d{3})?", text):
        return Moment(datetime.fromtimestamp(int(found[1]), now.tzinfo), True)
    text = re.sub(r"(?<=^\d{8})t(\d\d)(\d\d)", r" \1:\2:", text).replace("点1刻", ":15").replace("点3刻", ":45")
    text = re.sub(r"(?<=\d)t(?=\d)|\bat\b|\bon\b|\bthe\b", " ", text)
    text = re.sub(r"(?:12(?::00)? )?\b(noon|midnight)\b", lambda m: "12:00" if m[1] == "noon" else "0:00", text)
    if not (found := _TIME.search(text)):
        return Moment(datetime.combine(_read_date(text, now.date(), given), time(), now.tzinfo), False)

    before, after = text[: found.start()], text[found.end() :].strip(" ,()")
    zone, rest = _zone_in(after)
    if "北京时间" in before:
        zone, before = zone_named("Asia/Shanghai").info, before.replace("北京时间", "")
    now = now.astimezone(zone or now.tzinfo)
    day = _read_date(f"{before} {rest}", now.date(), given)
    at = datetime.combine(day, time(), now.tzinfo) + _time_of_day(found, given)
    named = [each for each in (at, at.replace(fold=1)) if (each.tzname() or "").lower() == after]  # 1:30 EDT or EST
    return Moment(named[0] if len(named) == 1 else on_the_clock(at), True)


def in_digits(given: str) -> str:
    """Plain lower-case text, with Chinese numerals as digits."""

    def number(found: re.Match[str]) -> str:
        if not re.search("[十百千]", digits := found[0].translate(_DIGITS)):
            return digits
        parts = re.findall(r"([1-9]?)([十百千])|(\d)", digits)
        return str(sum(int(unit or count or 1) * 10 ** " 十百千".index(scale or " ") for count, scale, unit in parts))

    if len(given) > 200:
        raise ToolError("That is too long for a date or period. Write it like 2027-03-14 15:30, or 3 days.")
    text = " ".join(unicodedata.normalize("NFKC", given).replace("−", "-").lower().split())
    text = re.sub("(周|星期|礼拜)([一二三四五六])(?![十个天])", r"\1\2 ", text)
    return re.sub("[〇零一二两三四五六七八九十百千]+", number, text).strip()


def _zone_in(text: str) -> tuple[tzinfo | None, str]:
    """What follows a time is its zone, its date, or a zone and then a date."""
    if OFFSET.fullmatch(text):
        return zone_named(text).info, ""
    words = text.split()
    is_date = (at for at, word in enumerate(words) if _is_date_word(word.strip(",")))
    split = next(is_date, len(words))
    name = " ".join(words[:split]).removeprefix("in ").strip(",")
    return (zone_named(name).info if name else None), " ".join(words[split:])


def _is_date_word(word: str) -> bool:
    names = parser.parserinfo()
    is_named = names.month(word) is not None or names.weekday(word) is not None
    return is_named or word in (*NEAR_DAYS, "next", "last", "this", "day") or word[:1].isdigit()


def _time_of_day(found: re.Match[str], given: str) -> timedelta:
    hour, second, period = int(found["hour"]), int(found["second"] or 0), found["period"] or ""
    minute = 30 if found["minute"] == "半" else int(found["minute"] or found["dotted"] or 0)
    if (hour, minute, second) > (24, 0, 0) or minute > 59 or second > 59 or (found["half"] == "a" and hour > 12):
        raise ToolError(f"{given!r} is not a time of day. Write it like 15:30.")
    if "晚" in period and hour == 12:
        hour = 24
    elif found["half"] == "p" or "晚" in period or period == "下午" or (period == "中午" and hour < 3):
        hour += 12 if hour < 12 else 0
    elif found["half"] == "a" or period == "凌晨":
        hour %= 12
    return timedelta(hours=hour, minutes=minute, seconds=second)


def _read_date(text: str, today: date, given: str) -> date:
    text = " ".join(text.strip(" ,").split())
    if text in NEAR_DAYS:
        return today + timedelta(NEAR_DAYS[text])
    if day := _weekday(text, today):
        return day
    for word, years in (("今年", 0), ("明年", 1), ("去年", -1)):
        text = text.replace(word, f"{today.year + years}年")
    text = re.sub(
        r"(?:(\d{4}) ?年 ?)?(\d\d?) ?月 ?(\d\d?) ?[日号]?(?: ?(?:周|星期).)?",
        lambda m: f"{m[1] or today.year}-{m[2]}-{m[3]}",
        text,
    )
    try:
        if day := feast(text, today):
            return day
        if found := re.fullmatch(r"(\d{4})[-/. ](\d\d?)[-/. ](\d\d?)", text):
            return date(*map(int, found.groups()))
        if re.fullmatch(r"\d{8}|\d{4}-?w\d\d-?\d", text):
            return date.fromisoformat(text.upper())
        readings = sorted({_parsed(text, today.year, day_first) for day_first in (False, True)})
    except (ValueError, OverflowError):
        raise ToolError(f"{given!r} is not a whole, real date. Write it as YYYY-MM-DD. Today is {today}.") from None
    if len(readings) > 1 or re.fullmatch(r"\d\d?[-/.]\d\d?[-/.]\d\d", text):
        choices = f": it may be {readings[0]} or {readings[1]}" if readings[1:] else ""
        raise ToolError(f"{given!r} is ambiguous{choices}. Write it as YYYY-MM-DD, and ask the user if in doubt.")
    return readings[0]


def _parsed(text: str, year: int, day_first: bool) -> date:
    """dateutil fills in what is missing, so a date is whole only if two different fillings agree."""
    day_first = day_first and not re.search(r"\d{4}[-/.]\d", text)
    fillings = datetime(year, 1, 1), datetime(year, 3, 20)
    one, other = (parser.parse(text, default=filling, dayfirst=day_first, ignoretz=True) for filling in fillings)
    if one != other or one.time() != time():
        raise ValueError(text)
    return date(one.year, one.month, one.day)


def _weekday(text: str, today: date) -> date | None:
    """Next Friday is the first one after today; 下周五 is the one in next week."""
    if found := re.fullmatch(r"(下+|上+|这|本)?个?(?:周|星期|礼拜)([1-6日天])", text):
        weeks = (found[1] or "").count("下") - (found[1] or "").count("上")
        weekday = 6 if found[2] in "日天" else int(found[2]) - 1
        return today + timedelta(weeks=weeks, days=weekday - today.weekday())
    found = re.fullmatch(r"(?:(next|last|this|coming) )?([a-z]+)", text)
    if not found or (weekday := parser.parserinfo().weekday(found[2])) is None:
        return None
    ahead = (weekday - today.weekday()) % 7
    return today + timedelta(ahead - 7 if found[1] == "last" else ahead or 7 * (found[1] == "next"))
