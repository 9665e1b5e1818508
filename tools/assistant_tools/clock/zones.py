"""Finds the time zone of a place, an IANA name, an abbreviation or an offset, with no network."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from assistant_core import ToolError

# People write EST in July too, so an abbreviation stands for the place and not for one of its offsets.
_CUSTOMARY = {
    "UTC": "utc gmt z zulu universal coordinateduniversal greenwichmean 协调世界时 世界时 格林尼治 格林威治",
    "America/New_York": "et est edt eastern useastern eastcoast 美东 美国东部",
    "America/Chicago": "ct cdt central uscentral 美国中部",
    "America/Denver": "mt mst mdt mountain usmountain",
    "America/Los_Angeles": "pt pst pdt pacific uspacific westcoast 美西 美国西部 太平洋",
    "America/Anchorage": "akst akdt",
    "Pacific/Honolulu": "hst",
    "Europe/London": "bst britishsummer",
    "Europe/Paris": "cet cest centraleuropean 中欧",
    "Europe/Athens": "eet eest easterneuropean",
    "Europe/Moscow": "msk",
    "Asia/Kolkata": "ist",
    "Asia/Singapore": "sgt",
    "Asia/Hong_Kong": "hkt",
    "Asia/Tokyo": "jst",
    "Asia/Seoul": "kst",
    "Australia/Sydney": "aet aest aedt",
    "Australia/Perth": "awst",
    "Pacific/Auckland": "nzst nzdt",
}
CUSTOMARY = {name: zone for zone, names in _CUSTOMARY.items() for name in names.split()}
OWN = {"", "local", "here", "auto", "default", "current", "system", "my", "user", "user's", "本地", "当地"}
OFFSET = re.compile(r"(?:utc|gmt)? ?([-+]) ?(\d\d?)(?::?([0-5]\d)|(\.\d\d?))?", re.IGNORECASE)
_FILLER = re.compile(r"( (standard|daylight))? time( ?zone)?$|(标准)?(时间|时区)$")
_HAN_HOURS = "一 二 三 四 五 六 七 八 九 十 十一 十二"


class Zone(NamedTuple):
    info: tzinfo
    label: str


class Place(NamedTuple):
    """A row of places.tsv."""

    keys: str
    name: str
    area: str  # US for the country, US.TX for a region, and US.TX. for a city in it
    zones: str

    @property
    def label(self) -> str:
        country, _, rest = self.area.partition(".")
        region = [_row(f"\t{self.area[:-1]}\t").name] if rest.endswith(".") else []
        return ", ".join(dict.fromkeys([self.name, *region, _row(f"\t{country}\t").name]))


def zone_named(name: str) -> Zone:
    first, *others = zones_named(name)
    if others:
        choices = ", ".join(str(zone.info) for zone in [first, *others])
        raise ToolError(f"{name} may mean several time zones. Name a city, or one of {choices}.")
    return first


def zones_named(given: str) -> list[Zone]:
    """Several for a country such as the United States."""
    name = " ".join(unicodedata.normalize("NFKC", given[:200]).replace("−", "-").split())
    plain = _FILLER.sub("", name.lower())
    if plain in OWN:
        return [_own_zone()]
    if offset := _offset(plain):
        return [Zone(offset, str(offset))]
    if key(plain) == "cst":
        return [Zone(ZoneInfo(zone), zone) for zone in ("Asia/Shanghai", "America/Chicago")]
    if zone := CUSTOMARY.get(key(plain)) or ("/" in name and _iana(name)):
        return [Zone(ZoneInfo(zone), zone)]
    if place := _invented(plain) or place_named(plain.partition(" (")[0].replace("/", ",")):
        return [Zone(ZoneInfo(zone), f"{place.label} ({zone})") for zone in place.zones.split()]
    if zone := _iana(name) or next((z for z in sorted(_all_zones()) if key(z.rpartition("/")[2]) == key(plain)), ""):
        return [Zone(ZoneInfo(zone), zone)]
    raise ToolError(
        f"No time zone is known for {name!r}. Give an IANA name such as Asia/Tokyo, a large city nearby, or UTC+9."
    )


def _invented(name: str) -> Place | None:
    """Models make up names such as Asia/Beijing, which mean the city of that name in that part of the world."""
    continent, _, city = name.title().rpartition("/")
    on_it = (place for place in places_named(city) if place.zones.startswith(f"{continent.partition('/')[0]}/"))
    return next(on_it, None)


def place_named(name: str) -> Place | None:
    """The largest place of that name, within the region or country that is written beside it."""
    for own, *areas in readings(name):
        wanted = [[place.area for place in places_named(area) if not place.area.endswith(".")] for area in areas]
        within = [
            place
            for place in places_named(own)
            if all(any(f"{place.area}.".startswith(f"{area}.") for area in choices) for choices in wanted)
        ]
        if within:
            return within[0]
    if "," not in name:
        return None
    # A town too small for the table keeps its region's time. After a town, CO is Colorado and not Colombia.
    area = name.partition(",")[2]
    regions = (place for place in places_named(area) if re.fullmatch(r"\w+\.\w+", place.area))
    return next(regions, None) or place_named(area)


def key(name: str) -> str:
    """A name without its case, accents and punctuation."""
    name = re.sub(r"\b(saint|the)\b", lambda found: "st" * (found[0] == "saint"), name.casefold().replace("&", "and"))
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name)))


def readings(name: str) -> list[list[str]]:
    """Ways to split a name into a place and the areas round it: Paris, Texas; Paris France; 法国巴黎."""
    if "," in name:
        return [name.split(",")]
    name = name.replace("_", " ")
    if re.match("[\u4e00-\u9fff]", name):
        return [[name], *([name[at:], name[:at]] for at in range(2, len(name) - 1))]
    return [[name], *([name[:at], name[at:]] for at, letter in enumerate(name) if letter == " ")]


def places_named(name: str) -> list[Place]:
    for spelling in (key(name), key(re.sub(r"(?<=..)[市省州]$| city$| state$| province$", "", name))):
        if starts := [found.start() for found in re.finditer(re.escape(f"|{spelling}|"), _table())]:
            return [_row_at(start) for start in starts]
    return []


def _row(text: str) -> Place:
    return _row_at(_table().index(text))


def _row_at(position: int) -> Place:
    table = _table()
    return Place(*table[table.rfind("\n", 0, position) + 1 : table.find("\n", position)].split("\t"))


@cache
def _table() -> str:
    return Path(__file__).with_name("places.tsv").read_text(encoding="utf-8")


def _offset(name: str) -> timezone | None:
    if found := re.fullmatch("([东西])(.+)区", name):
        hours = _HAN_HOURS.split().index(found[2]) + 1 if found[2] in _HAN_HOURS.split() else found[2]
        name = f"{'+' if found[1] == '东' else '-'}{hours}"
    if not (found := OFFSET.fullmatch(name)):
        return None
    offset = timedelta(hours=int(found[2]) + float(found[4] or 0), minutes=int(found[3] or 0))
    if offset > timedelta(hours=14):
        raise ToolError(f"{name} is not an offset in use: they run from UTC-12 to UTC+14.")
    return timezone(offset if found[1] == "+" else -offset)


def _iana(name: str) -> str:
    wanted = name.replace(" ", "_")
    try:
        return ZoneInfo(wanted).key  # listing every zone is slow, so the exact spelling is tried first
    except (KeyError, ValueError, OSError):
        return next((zone for zone in _all_zones() if zone.lower() == wanted.lower()), "")


_all_zones = cache(available_timezones)


def _own_zone() -> Zone:
    from tzlocal import get_localzone

    try:
        info: tzinfo = get_localzone()
    except (KeyError, ValueError):  # TZ holds a rule, such as CST-8, and not a name
        info = datetime.now().astimezone().tzinfo or UTC
    return Zone(info, f"the user's time zone ({info})")
