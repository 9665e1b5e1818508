"""Every test gets its own home and working folder, and none of the developer's keys or proxies."""

import os
import re
import signal
import subprocess
import sys

import pytest
from hypothesis import settings as hypothesis_settings

from assistant_core import Agent
from assistant_core.settings.load import load_settings
from support.server import ModelServer

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
hypothesis_settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

FOREIGN = re.compile(r"(ASSISTANT|OPENAI|AZURE|SMTP|SEARXNG)_.*|.*_(KEY|TOKEN|PROXY)|MODEL_NAME|DATABASE_URL|NO_COLOR")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """ASSISTANT_HOME, where `config.toml` and the store are."""
    for name in list(os.environ):
        if FOREIGN.fullmatch(name.upper()):
            monkeypatch.delenv(name)
    path = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("ASSISTANT_HOME", str(path))
    return path


@pytest.fixture(autouse=True)
def folder(tmp_path_factory, monkeypatch):
    """The working folder. `tmp_path` is outside it."""
    path = tmp_path_factory.mktemp("work")
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def server(monkeypatch):
    """A scripted model, set as the endpoint."""
    with ModelServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("MODEL_NAME", "scripted")
        yield running


@pytest.fixture
async def make_agent():
    """`make_agent(tools, approve=..., **settings)`; a nested setting is passed as `**{"web.timeout": 1}`."""
    agents = []

    def make(tools=(), *, approve=None, store=None, **settings):
        agents.append(Agent(tools=tools, approve=approve, store=store, settings=load_settings(settings)))
        return agents[-1]

    yield make
    for agent in agents:
        await agent.aclose()


@pytest.fixture
def assistant():
    """Runs the real command with no terminal."""

    def run(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        command = [sys.executable, "-P", "-m", "assistant_cli", *map(str, arguments)]
        done = subprocess.run(command, input=data, capture_output=True, timeout=120, start_new_session=True)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert not re.search("Traceback|This is a bug", done.stderr), done.stderr
        return done

    return run
