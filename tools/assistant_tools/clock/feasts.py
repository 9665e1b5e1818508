"""Days that people call by a name, and whose date is the same in every country that has them."""

import re
from collections.abc import Callable
from datetime import date
from functools import partial

from dateutil.easter import easter


def _lunar(name: str, year: int) -> date:
    from holidays import country_holidays

    return min(country_holidays("CN", years=year, language="en_US").get_named(name, lookup="exact"))


FEASTS: dict[str, Callable[[int], date]] = {
    "(christmas|xmas)( day)?|圣诞节?": partial(date, month=12, day=25),
    "christmas eve|平安夜": partial(date, month=12, day=24),
    "new year('?s)?( day)?|元旦": partial(date, month=1, day=1),
    "new year'?s eve": partial(date, month=12, day=31),
    "valentine'?s( day)?|情人节": partial(date, month=2, day=14),
    "halloween": partial(date, month=10, day=31),
    "国庆节?": partial(date, month=10, day=1),
    "easter( sunday)?|复活节": easter,
    "(chinese|lunar) new year|spring festival|春节": partial(_lunar, "Chinese New Year (Spring Festival)"),
    "dragon boat festival|端午节?": partial(_lunar, "Dragon Boat Festival"),
    "mid-autumn festival|中秋节?": partial(_lunar, "Mid-Autumn Festival"),
}


def feast(text: str, today: date) -> date | None:
    """With no year, the next one. Raises `ValueError` for a year that the calendar does not reach."""
    year = re.search(r"\d{4}", text)
    name = re.sub(r"^(next|last|this) |\d{4}(年的?)?|,", "", text.replace("’", "'")).strip()
    day_in = next((day_in for pattern, day_in in FEASTS.items() if re.fullmatch(pattern, name)), None)
    if day_in is None:
        return None
    day = day_in(int(year[0]) if year else today.year)
    if year or text.startswith("this "):
        return day
    if text.startswith("last "):
        return day if day < today else day_in(today.year - 1)
    return day if day >= today else day_in(today.year + 1)
