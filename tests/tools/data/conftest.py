import pytest

from assistant_tools.data import TOOLS


@pytest.fixture
def query(make_agent, folder):
    """`query(sql, name, contents)` saves a file, if given its contents, and queries it."""

    async def run(sql, source, contents=None, settings=None, **options):
        if contents is not None:
            (folder / source).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        agent = make_agent(TOOLS, **settings or {})
        return await agent.call("query_data", {"sql": sql, "source": source, **options})

    return run
