import socket

import pytest

from assistant_tools.web import TOOLS
from support.services import Answer


@pytest.mark.parametrize(
    ("locations", "start"),
    [
        ("北京; 北京市; 中国北京; 北京，中国", "北京市, Beijing, China: 1.5 °C, partly cloudy, humidity 31%"),
        ("Beijing; beijing, china; Peking", "Beijing, China: 1.5 °C"),
        ("Paris; Paris, France; paris france; Paris, FR", "Paris, Île-de-France, France: 6.0"),
        ("Paris, Texas; Paris，TX; Paris Texas; Paris, TX, USA; Paris, 美国", "Paris, Texas, United States: 14.0"),
        ("纽约; NYC; New York City; New York, NY", "New York, United States: -2.0"),
        ("London, UK", "London, England"),
        ("广东省深圳市", "深圳, Guangdong"),
        ("3.0, 1.0", "3.0, 1.0: 8.0"),
    ],
)
async def test_the_result_names_the_place_that_was_meant(run, locations, start):
    for location in locations.split("; "):
        assert (await run("get_weather", location=location)).content.startswith(start), location


async def test_the_forecast_in_fahrenheit(run, services):
    result = await run("get_weather", location="Tokyo", unit="°F", days=99)
    now, today, tomorrow, *rest = result.content.splitlines()
    assert "48.2 °F" in now and "14:30 local time" in now
    assert today.endswith("(today): overcast, low 40.2 °F, high 50.2 °F")
    assert tomorrow.endswith("light rain, low 40.2 °F, high 50.2 °F, 80% chance of rain or snow")
    assert len(rest) == 15 and "open-meteo.com" in rest[-1]
    assert services.asked("forecast")[0].query["timezone"] == "auto"


async def test_a_rival_of_like_size_is_named(run):
    assert "could also mean: Springfield, Illinois" in (await run("get_weather", location="Springfield")).content


@pytest.mark.parametrize("location", ["Nowhereville", "Paris, Germany", "Paris, Texas, Canada"])
async def test_an_unknown_place_is_no_failure_and_no_qualifier_is_dropped(run, location):
    result = await run("get_weather", location=location)
    assert result.content.startswith("No place named") and not result.is_error


async def test_passing_failures_are_retried(run, services):
    services.script("forecast", Answer("", 503), Answer({"error": True, "reason": "Too many"}, 429), None)
    assert (await run("get_weather", location="Tokyo")).summary.startswith("Tokyo, Japan: 9.0")


@pytest.mark.parametrize(
    ("answer", "cause", "requests"),
    [
        (Answer({"error": True, "reason": "Daily limit"}, 429), "HTTP 429 (Daily limit)", 3),
        (Answer("", 429, {"retry-after": "3600"}), "HTTP 429", 1),
        (Answer({"error": True, "reason": "Bad latitude"}, 400), "Bad latitude", 1),
        (Answer("<html>Sign in to the hotel's network</html>"), "not in the expected form", 1),
        (Answer({"current": None}), "not in the expected form", 1),
    ],
)
async def test_a_failure_is_an_error_with_its_cause(run, services, answer, cause, requests):
    services.script("forecast", answer)
    result = await run("get_weather", location="Tokyo")
    assert result.is_error and cause in result.content
    assert len(services.asked("forecast")) == requests


async def test_a_service_that_is_silent_or_down(run):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        web = {"geocoding_url": f"http://127.0.0.1:{ours.getsockname()[1]}", "timeout": 0.3}
        assert "Open-Meteo failed" in (await run("get_weather", web, location="Tokyo")).content
        ours.listen()
        assert "no answer within 0.3 s" in (await run("get_weather", web, location="Tokyo")).content


async def test_answers_are_cached_and_failures_are_not(services, make_agent):
    agent = make_agent(TOOLS, **services.settings)
    services.script("forecast", Answer("", 400), None)
    results = [await agent.call("get_weather", {"location": "Tokyo"}) for _ in range(3)]
    assert [result.is_error for result in results] == [True, False, False]
    assert len(services.asked("forecast")) == 2
