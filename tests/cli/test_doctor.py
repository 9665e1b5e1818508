import pytest

from support.server import calls, refusal
from support.services import Answer, Services


@pytest.fixture
def services(monkeypatch):
    with Services() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        yield running


def lines_with(verdict, done):
    return [" ".join(line.split()[1:]) for line in done.stdout.splitlines() if line.startswith(verdict)]


def test_everything_works(assistant, server, services):
    server.play(calls(("calculate", {"expression": "1234 * 5678"})))
    done = assistant("doctor")
    assert done.returncode == 0, done.stdout
    passed = "\n".join(lines_with("ok", done))
    for name in (
        "Store",
        "Python",
        "Open-Meteo",
        "Tavily",
        "BBC",
        "中国新闻网",
        "Yahoo",
        "Frankfurter",
        "called a tool",
    ):
        assert name in passed


def test_each_failure_says_what_to_fix(assistant, server, services, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "a-wrong-key")
    services.script("brave", Answer({"error": {"detail": "a-wrong-key is invalid"}}, 422))
    server.play(refusal("Incorrect API key", 401))
    done = assistant("doctor")
    search, model = lines_with("FAILED", done)
    assert done.returncode == 1
    assert "BRAVE_API_KEY" in search and "a-wrong-key" not in search and "key" in model


def test_no_web_asks_no_service_and_a_damaged_store_fails(assistant, server, services, home):
    (home / "assistant.db").write_text("Not a database. " * 100)
    done = assistant("doctor", "--no-web")
    assert done.returncode == 1 and not services.requests
    assert "damaged" in lines_with("FAILED", done)[0]
    assert "called no tool" in lines_with("note", done)[-1]


def test_a_spare_provider_that_is_down_fails_nothing(assistant, server, services):
    services.script("yahoo", Answer("Forbidden", 403))
    done = assistant("doctor")
    assert done.returncode == 0 and any("Yahoo Finance failed" in line for line in lines_with("note", done))
