import pytest

from assistant_tools.web import TOOLS, service
from support.services import Services


@pytest.fixture
def services(monkeypatch):
    monkeypatch.setattr(service, "FIRST_PAUSE", 0.001)
    with Services() as running:
        yield running


@pytest.fixture
def run(services, make_agent):
    """`await run(name, {settings under web}, **arguments)`, in a new agent whose services are all on loopback."""

    async def call(name, web=None, /, **arguments):
        settings = services.settings | {f"web.{key}": value for key, value in (web or {}).items()}
        return await make_agent(TOOLS, **settings).call(name, arguments)

    return call
