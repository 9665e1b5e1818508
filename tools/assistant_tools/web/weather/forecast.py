"""The weather now and for the next days, from Open-Meteo."""

from datetime import date
from functools import partial

from assistant_core import Result, ToolError
from assistant_core.messages import Json
from assistant_core.settings.schema import Settings
from assistant_tools.clock.moment import WEEKDAYS
from assistant_tools.clock.zones import key
from assistant_tools.web.service import Provider, first_answer
from assistant_tools.web.weather.geocoding import find, label, open_meteo

MOST_DAYS = 16
CREDIT = "Weather data by Open-Meteo (https://open-meteo.com, CC BY 4.0); places by GeoNames."
UNITS = {
    **dict.fromkeys(("c", "celsius", "centigrade", "metric", "摄氏", "摄氏度"), "celsius"),
    **dict.fromkeys(("f", "fahrenheit", "imperial", "华氏", "华氏度"), "fahrenheit"),
}
CURRENT = "temperature_2m,apparent_temperature,relative_humidity_2m,weather_code,wind_speed_10m"
DAILY = "weather_code,temperature_2m_max,temperature_2m_min,precipitation_probability_max"
SKIES = {
    0: "clear", 1: "mostly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "freezing fog",
    51: "light drizzle", 53: "drizzle", 55: "dense drizzle", 56: "light freezing drizzle", 57: "freezing drizzle",
    61: "light rain", 63: "rain", 65: "heavy rain", 66: "light freezing rain", 67: "freezing rain",
    71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains",
    80: "light showers", 81: "showers", 82: "violent showers", 85: "snow showers", 86: "heavy snow showers",
    95: "thunderstorm", 96: "thunderstorm with hail", 99: "thunderstorm with heavy hail",
}  # fmt: skip


async def report(settings: Settings, location: str, unit: str, days: int) -> Result:
    if not 1 < len(location.strip()) <= 200:
        raise ToolError("Give the name of a city or town. If the user named none, ask where they are.")
    if key(unit) not in UNITS:
        raise ToolError(f"The unit is celsius or fahrenheit, not {unit!r}.")
    return (await first_answer([provider(settings, location, UNITS[key(unit)], days)]))[0]


def provider(settings: Settings, location: str, unit: str = "celsius", days: int = 1) -> Provider[Result]:
    fix = "Check the connection, web.geocoding_url and web.forecast_url."
    return Provider("Open-Meteo", fix, partial(_report, settings, location, unit, min(max(days, 1), MOST_DAYS)))


async def _report(settings: Settings, location: str, unit: str, days: int) -> Result:
    if not (places := await find(settings, location)):
        return Result(f"No place named {location!r} was found. Try its English name, or a larger town nearby.")
    place = places[0]
    forecast = await open_meteo(
        settings,
        settings.web.forecast_url,
        "/forecast",
        latitude=place["latitude"],
        longitude=place["longitude"],
        current=CURRENT,
        daily=DAILY,
        timezone="auto",
        forecast_days=days,
        temperature_unit=unit,
        wind_speed_unit="mph" if unit == "fahrenheit" else "kmh",
    )
    now = _Readings(forecast["current"], forecast["current_units"])
    summary = f"{label(place)}: " + _joined(
        now("{}", "temperature_2m"), now.sky, now("humidity {}", "relative_humidity_2m")
    )
    more = now("feels like {}", "apparent_temperature"), now("wind {}", "wind_speed_10m")
    lines = [f"{_joined(summary, *more)} (at {now.values['time'].replace('T', ' ')} local time)"]
    for at, written in enumerate(forecast["daily"]["time"]):
        day = _Readings({name: values[at] for name, values in forecast["daily"].items()}, forecast["daily_units"])
        name = WEEKDAYS[date.fromisoformat(written).weekday()] + {0: " (today)", 1: " (tomorrow)"}.get(at, "")
        temperatures = day("low {}", "temperature_2m_min"), day("high {}", "temperature_2m_max")
        chance = day("{} chance of rain or snow", "precipitation_probability_max")
        lines.append(f"{written} {name}: {_joined(day.sky, *temperatures, chance) or 'no data'}")
    rivals = [label(p) for p in places[1:4] if p.get("population", 0) * 5 > place.get("population", 0)]
    if rivals := [rival for rival in rivals if rival != label(place)]:
        lines.append(f"The name could also mean: {'; '.join(rivals)}.")
    return Result("\n".join([*lines, CREDIT]), f"{summary} (open-meteo.com)")


class _Readings:
    """Values with the units that the service gave them. Any of them may be missing."""

    def __init__(self, values: Json, units: Json) -> None:
        self.values, self.units = values, units
        self.sky = SKIES.get(values.get("weather_code", -1), "")

    def __call__(self, template: str, name: str) -> str:
        if self.values.get(name) is None:
            return ""
        return template.format(f"{self.values[name]} {self.units.get(name, '')}".replace(" %", "%"))


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))
