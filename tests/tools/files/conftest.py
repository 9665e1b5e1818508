import pytest

from assistant_tools.files import TOOLS


@pytest.fixture
def call(make_agent):
    """`call(name, settings, **arguments)` runs a file tool, with writing allowed."""

    async def run(name, settings=None, **arguments):
        return await make_agent(TOOLS, allow=["write_file", "edit_file"], **settings or {}).call(name, arguments)

    return run
