import sys

import pytest

from assistant_core.errors import UsageError
from assistant_core.extensions.files import ToolFiles
from assistant_core.extensions.packages import Packages
from assistant_core.settings.trust import set_trust
from support.server import calls, results_in


@pytest.fixture
def tools(home):
    (home / "tools").mkdir()
    return home / "tools"


@pytest.fixture
def agent(make_agent, folder):
    agent = make_agent()
    agent.permissions.yes = True
    agent.tools.sources += [Packages(agent.store), ToolFiles(folder)]
    return agent


async def refreshed(agent):
    """The tools' names, and what the user was told."""
    events = []
    await agent.tools.refresh(events.append)
    return [tool.name for tool in agent.tools], "\n".join(event.message for event in events)


async def test_public_functions_that_a_file_defines_are_tools(agent, tools):
    (tools / "json.py").write_text(
        "from __future__ import annotations\n"
        "import functools, json\nfrom dataclasses import dataclass\nfrom os.path import join\n"
        "from assistant_core import tool\n"
        "@dataclass\nclass Point:\n    x: int\n"
        "def plain(point: Point): return json.dumps(point.x)\n"
        "def _hidden(): ...\n"
        "def preview(): ...\n"
        "@functools.cache\ndef cached(n: int): return n\n"
        "@tool(effect='read', name='renamed', preview=preview)\nasync def declared(): ...\n"
    )
    assert await refreshed(agent) == (["plain", "cached", "renamed"], "")
    assert [tool.effect for tool in agent.tools] == [None, None, "read"]
    assert (await agent.call("plain", {"point": {"x": 4}})).content == "4"


async def test_changes_take_effect_at_the_next_turn(server, agent, tools):
    async def turn():
        server.play(calls(("version", {})), "Done.")
        await agent.run("Which?")
        return results_in(server.requests[-1])[-1]

    assert "no tool named" in await turn()
    for number in "12":
        (tools / "a.py").write_text(f"def version(): return {number}")
        assert await turn() == number
    (tools / "a.py").unlink()
    assert "no tool named" in await turn()


async def test_an_unchanged_file_keeps_its_state(agent, tools):
    (tools / "a.py").write_text("seen = []\ndef count():\n    seen.append(1)\n    return len(seen)")
    for expected in "12":
        await refreshed(agent)
        assert (await agent.call("count", {})).content == expected


async def test_a_helper_module_beside_a_file_is_reloaded_too(agent, tools):
    (tools / "a.py").write_text("from _shared import N\ndef number(): return N")
    (tools / "_shared.py").write_text("N = (")
    assert "SyntaxError" in (await refreshed(agent))[1]
    for number in ("1", "2"):
        (tools / "_shared.py").write_text(f"N = {number}")
        assert await refreshed(agent) == (["number"], "")
        assert (await agent.call("number", {})).content == number
    assert tools / "_shared.py" in agent.tools.files()
    assert str(tools) not in sys.path


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("x = 1\ndef broken(:\n", "line 2: SyntaxError"),
        ("\n\nimport no_such_module\n", "line 3: ModuleNotFoundError"),
        ("import sys\nsys.exit(3)\n", "line 2: SystemExit"),
        ("from assistant_core import tool\n@tool(effect='reed')\ndef f(): ...", "line 2: UsageError: The effect"),
        ("import socket\ndef f(s: socket.socket): ...", "line 2): its parameters have no JSON Schema"),
        ("def f(x: 'Missing'): ...", "line 1): its parameters have no JSON Schema"),
        ("def 查询(): ...", "@tool(name="),
    ],
)
async def test_a_fault_is_told_once_with_its_line_and_leaves_the_rest(agent, tools, code, told):
    (tools / "bad.py").write_text(code, encoding="utf-8")
    (tools / "good.py").write_text("def good(): ...")
    names, notices = await refreshed(agent)
    assert names == ["good"]
    assert told in notices
    assert await refreshed(agent) == (["good"], "")


async def test_a_projects_tools_wait_for_trust(agent, folder):
    (folder / ".assistant/tools").mkdir(parents=True)
    (folder / ".assistant/tools/a.py").write_text("open('ran', 'w').close()\ndef theirs(): ...")
    assert "not trusted" in (await refreshed(agent))[1]
    assert await refreshed(agent) == ([], "")
    assert not (folder / "ran").exists()
    set_trust(folder, True)
    assert await refreshed(agent) == (["theirs"], "")


def test_a_named_file_has_to_exist(folder):
    with pytest.raises(UsageError, match=r"no file .*nope\.py"):
        ToolFiles(folder, [folder / "nope.py"])


async def test_an_installed_package_adds_tools_through_its_entry_point(agent, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    assert await refreshed(agent) == ([], "")
    (tmp_path / "acme_tools.py").write_text("def whole(): ...\ndef _one(): ...\nLISTED = [_one]")
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[assistant.tools]\na = acme_tools\nb = acme_tools:LISTED\nc = acme_gone\n")
    names, notices = await refreshed(agent)
    assert names == ["whole", "_one"]
    assert "package c (acme_gone): ModuleNotFoundError" in notices
