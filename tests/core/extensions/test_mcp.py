import json
import os
import re
import select
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core.errors import UsageError
from assistant_core.extensions.collect import NAME
from assistant_core.extensions.mcp.servers import McpServers, _tool_name
from assistant_core.settings.trust import set_trust
from assistant_core.storage.store import Store
from support.server import Plain, refusal

SCRIPT = str(Path(__file__).parents[2] / "support/mcp_server.py")
MOODY = {"command": sys.executable, "args": ["-P", SCRIPT]}


@pytest.fixture
def connect(make_agent, folder):
    store = Store()

    async def connect(yes=True, file="servers.json", **servers):
        (folder / file).write_text(json.dumps({"mcpServers": servers}))
        agent, events = make_agent(store=store), []
        agent.permissions.yes = yes
        agent.tools.sources.append(McpServers(agent, [] if file == ".mcp.json" else [Path(file)]))
        await agent.tools.refresh(events.append)
        agent.told = "\n".join(event.message for event in events)
        return agent

    return connect


def starts():
    return list(map(int, Path("starts").read_text().split()))


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def test_the_time_server_asks_unless_a_rule_allows_it(make_agent):
    servers = {"mcp.clock": {"command": sys.executable, "args": ["-m", "mcp_server_time"]}}
    agent = make_agent(allow=["clock__convert_*"], **servers)
    agent.tools.sources.append(McpServers(agent))
    await agent.tools.refresh(print)
    assert "approval" in (await agent.call("clock__get_current_time", {"timezone": "UTC"})).content
    noon = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Shanghai"}
    assert "T20:00" in (await agent.call("clock__convert_time", noon)).content
    assert (await agent.call("clock__convert_time", noon | {"time": "late"})).is_error
    assert "Wrong arguments" in (await agent.call("clock__convert_time", {})).content


@pytest.mark.skipif(not shutil.which("mcp-server-everything"), reason="needs the reference server from npm")
async def test_the_reference_server(connect):
    agent = await connect(all={"command": "mcp-server-everything"})
    assert agent.told == ""
    assert "is 5" in (await agent.call("all__get-sum", {"a": 2, "b": 3})).content
    assert "你好" in (await agent.call("all__echo", {"message": "你好"})).content
    assert "[image/png data" in (await agent.call("all__get-tiny-image", {})).content
    assert "demo://" in (await agent.call("all__get-resource-links", {"count": 1})).content
    assert "temperature" in (await agent.call("all__get-structured-content", {"location": "Chicago"})).content


async def test_a_known_server_starts_only_at_its_first_call(connect, monkeypatch):
    monkeypatch.setenv("WIKI", "s3cret-value")
    config = MOODY | {"env": {"API_TOKEN": "${WIKI}", "TZ": "${UNSET:-Europe/Berlin}"}}
    await (await connect(moody=config)).aclose()
    agent = await connect(moody=config)
    assert "moody__pid" in agent.tools.usable(agent)
    assert len(starts()) == 1
    seen = [(await agent.call("moody__variable", {"name": name})).content for name in ("API_TOKEN", "TZ", "WIKI")]
    assert seen == ["[hidden]", "Europe/Berlin", "unset"]
    await agent.aclose()
    assert [is_alive(pid) for pid in starts()] == [False, False]


async def test_a_server_that_dies_or_hangs_costs_one_call(connect):
    agent = await connect(moody=MOODY | {"timeout": 1})
    assert "stopped. It last said: Error: out of luck" in (await agent.call("moody__die", {})).content
    assert "timed out after 1 s" in (await agent.call("moody__hang", {})).content
    assert (await agent.call("moody__pid", {})).content == str(starts()[-1])
    assert [is_alive(pid) for pid in starts()] == [False, False, True]


async def test_servers_that_cannot_start_are_reported(connect):
    silent = {"command": "sh", "args": ["-c", "echo $$ >> starts; while read line; do :; done"], "start_timeout": 0.5}
    agent = await connect(
        gone={"command": "no-such-program"},
        wrong={"args": []},
        keyless={"command": "x", "env": {"A": "${UNSET}"}},
        off={"command": "no-such-program", "disabled": True},
        silent=silent,
    )
    for told in ("no program no-such-program", "either a `command` or a `url`", "variable UNSET", "no answer"):
        assert told in agent.told
    assert "server off" not in agent.told
    assert "in a few minutes" in (await connect(silent=silent)).told
    assert [is_alive(pid) for pid in starts()] == [False]


async def test_a_server_that_ends_leaves_no_child_behind(connect, folder):
    os.mkfifo("pipe")
    pipe = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    agent = await connect(parent={"command": "sh", "args": ["-c", "exec 3> pipe; sleep 60 > /dev/null & echo Bye >&2"]})
    assert "It last said: Bye" in agent.told
    assert select.select([pipe], [], [], 20)[0], "the child still holds the pipe"
    os.close(pipe)


@pytest.mark.parametrize(("kind", "path"), [("http", "mcp"), ("sse", "sse")])
async def test_http_with_headers(connect, kind, path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/{path}"
        process = subprocess.Popen(
            [sys.executable, "-P", SCRIPT, str(listener.fileno()), kind], pass_fds=[listener.fileno()]
        )
    try:
        headers = {"Authorization": "Bearer 0123456789", "X-Team": "blue"}
        agent = await connect(wiki={"type": kind, "url": url, "headers": headers})
        seen = [(await agent.call("wiki__header", {"name": name})).content for name in headers]
        assert seen == ["[hidden]", "blue"]
        assert "MCP server wiki stopped" in (await agent.call("wiki__die", {})).content
    finally:
        process.kill()
        process.wait()


async def test_a_refused_key_is_named(server, connect):
    server.play(refusal("who are you", 401))
    assert "HTTP 401" in (await connect(wiki={"url": server.url})).told
    server.play(Plain("<html>", headers={"content-type": "text/html"}))
    assert "wiki did not start" in (await connect(wiki={"url": server.url})).told


async def test_a_projects_servers_wait_for_trust(connect, folder):
    agent = await connect(file=".mcp.json", theirs={"command": "touch", "args": ["ran"]})
    assert "not trusted" in agent.told
    assert not (folder / "ran").exists()
    set_trust(folder, True)
    await agent.tools.refresh(print)
    assert (folder / "ran").exists()


@pytest.mark.parametrize(("text", "told"), [("{", "line 1"), ("[]", "mcpServers"), ('{"a": {}}', "mcpServers")])
async def test_a_named_file_of_no_use_is_an_error(make_agent, folder, text, told):
    (folder / "m.json").write_text(text)
    with pytest.raises(UsageError, match=told):
        await McpServers(make_agent(), [Path("m.json")]).groups(print)


@given(st.text(min_size=1, max_size=200))
def test_any_name_becomes_one_that_model_servers_take(name):
    assert re.fullmatch(NAME, _tool_name(name))
