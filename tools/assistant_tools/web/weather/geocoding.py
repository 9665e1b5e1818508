"""Finds the place that a name means, through Open-Meteo's index of GeoNames."""

import asyncio
import re
import unicodedata
from typing import Any

from assistant_core.messages import Json
from assistant_core.settings.schema import Settings
from assistant_tools.clock.zones import key, places_named, readings
from assistant_tools.web.service import call, is_chinese

MOST_READINGS = 5
SEATS = {"PPLC": 3, "PPLA": 2, "PPLA2": 1}  # of a country, a region and a district
AREAS = ("admin1", "admin2", "admin3", "country", "country_code")
_SUFFIX = re.compile(r"(?<=..)(?:特别行政区|自治区|[市省州县区])$")


async def find(settings: Settings, location: str) -> list[Json]:
    """The places that fit, the likeliest first. A region or country that was named is never dropped."""
    location = " ".join(unicodedata.normalize("NFKC", location).split())
    if found := re.fullmatch(r"(-?\d+(?:\.\d+)?) ?[, ] ?(-?\d+(?:\.\d+)?)", location):
        return [{"name": location, "latitude": float(found[1]), "longitude": float(found[2])}]
    ways = readings(location)
    ways[1:] = sorted(ways[1:], key=lambda way: not places_named(way[-1]))  # first those that name a known area
    for way in ways[:MOST_READINGS]:
        name, *areas = [part.strip() for part in way if part.strip()] or [""]
        if places := await _named(settings, name, areas):
            return places
    return []


def label(place: Json) -> str:
    return ", ".join(dict.fromkeys(filter(None, map(place.get, ("name", "admin1", "country")))))


async def open_meteo(settings: Settings, base: str, path: str, **params: Any) -> Any:
    if secret := settings.web.open_meteo_key:
        params["apikey"] = secret.get_secret_value()
    return (await call(settings, base, path, params=params)).json()


async def _named(settings: Settings, name: str, areas: list[str]) -> list[Json]:
    async def search(text: str, **more: str) -> list[Json]:
        params = {"name": text, "count": 100 if areas else 10, "language": "zh" if is_chinese(text) else "en", **more}
        return list((await open_meteo(settings, settings.web.geocoding_url, "/search", **params)).get("results", []))

    # The index keeps one name a language, and two characters must match it whole: 北京 finds villages, not 北京市.
    bare = _SUFFIX.sub("", name)
    spellings = list(dict.fromkeys([name, bare, f"{bare}市"])) if is_chinese(name) else [name]
    searches = [search(spelling) for spelling in spellings]
    known = next((place for place in places_named(name) if place.area.endswith(".")), None)
    if known and key(known.name) != key(name):  # 纽约, Bombay, NYC
        spellings.append(known.name)
        searches.append(search(known.name, countryCode=known.area[:2]))
    found = [place for results in await asyncio.gather(*searches) for place in results]
    found = [place for place in found if all(_is_in(place, area) for area in areas)]
    if areas and not found:  # the service knows more abbreviations, and towns past the first hundred
        found = [p for p in await search(f"{name}, {areas[0]}") if all(_is_in(p, area) for area in areas[1:])]

    def rank(place: Json) -> tuple[bool, int, int]:
        is_exact = key(place["name"]) in map(key, spellings)
        is_large = place.get("population", 0) >= 1_000_000 and place is found[0]  # matched by another of its names
        return is_exact or is_large, place.get("population", 0), SEATS.get(place.get("feature_code", ""), 0)

    unique: dict[int, Json] = {}
    for place in found:
        unique.setdefault(place["id"], place)
    return sorted(unique.values(), key=rank, reverse=True)


def _is_in(place: Json, area: str) -> bool:
    """By the area's name as given, or as the clock's table knows it: TX is Texas, and 英国 is GB."""
    known = [each for each in places_named(area) if not each.area.endswith(".")]
    wanted = {area, *(each.name if "." in each.area else each.area for each in known)}
    own = {key(_SUFFIX.sub("", place.get(field, ""))) for field in AREAS}
    return any(key(_SUFFIX.sub("", name)) in own - {""} for name in wanted)
