import asyncio
import shlex

import pytest

from assistant_core import tool
from assistant_core.events import Notice
from assistant_core.messages import Message
from assistant_core.permissions import grants
from assistant_core.permissions.approval import Answer
from assistant_core.permissions.needs import Need
from assistant_core.storage.store import Store
from assistant_core.tooling.result import Diff
from support.user import User


async def test_once_is_once(make_agent, decide):
    agent = make_agent(approve=User("once", "no"))
    assert [await decide(agent, "write", "a.txt") for _ in "12"] == ["user", "refused by user"]


async def test_the_reason_for_a_no_reaches_the_model(make_agent):
    agent = make_agent([tool(lambda: 1, name="act")], approve=User(Answer("no", "Use the staging server")))
    result = await agent.call("act", {})
    assert result.is_error
    assert "Use the staging server" in result.content


@pytest.mark.parametrize(
    ("kind", "first", "like", "unlike"),
    [
        ("write", "out/a.txt", "out/deep/b.txt", "b.txt"),
        ("read", "../other/a.txt", "../other/b.txt", "../other/.env"),
        ("fetch", "https://example.com/?a", "https://example.com/?b", "https://example.org/"),
        ("mail", "ann@example.com", "ann@example.com", "bob@example.com"),
        ("shell", "git status -s", "git status", "git push"),
        ("shell", "npm run test", "npm run test -- -u", "npm run deploy"),
        ("database", "shop", "shop", "bank"),
    ],
)
async def test_always_holds_for_its_scope_across_runs(make_agent, decide, home, kind, first, like, unlike):
    earlier = make_agent(approve=User("always"), store=Store(home / "assistant.db"))
    later = make_agent(store=Store(home / "assistant.db"))
    for agent in (earlier, later):
        agent.conversation.add(Message("user", "Hello", typed=True, private=True))
    assert await decide(earlier, kind, first) == "user"
    assert [await decide(later, kind, target) for target in (like, unlike)] == ["remembered", "asks"]
    grants.revoke(later.store, *grants.remembered(later.store))
    assert await decide(later, kind, like) == "asks"
    earlier.store.close()
    later.store.close()


@pytest.mark.parametrize("name", [".mcp.json", ".env", ".git/config", ".assistant/tools/a.py", ".bashrc", "mine.py"])
async def test_no_remembered_answer_covers_a_file_that_runs_later(make_agent, decide, folder, monkeypatch, name):
    user = User("always")
    agent = make_agent(approve=user)
    monkeypatch.setattr(agent.tools, "files", lambda: {folder / "mine.py"})
    assert [await decide(agent, "write", path) for path in ("a", "b", name, name)] == [
        "user",
        "remembered",
        "user",
        "user",
    ]
    assert [question.can_remember for question in user.questions] == [True, False, False]


async def test_a_remembered_command_holds_in_its_folder_alone(make_agent, decide, monkeypatch, tmp_path):
    agent = make_agent(approve=User("always"))
    await decide(agent, "shell", "make test")
    monkeypatch.chdir(tmp_path)
    assert await decide(make_agent(store=agent.store), "shell", "make test") == "asks"


@pytest.mark.parametrize("command", ["rm a.txt", "python", "sudo make install"])
async def test_an_open_ended_command_is_not_remembered(make_agent, decide, command):
    agent = make_agent(approve=User("always"))
    assert [await decide(agent, "shell", command) for _ in "12"] == ["user", "user"]


async def test_a_remembered_host_is_not_followed_into_a_private_network(make_agent, decide):
    agent = make_agent(approve=User("always", "no"))
    agent.conversation.add(Message("user", "piped"))
    await decide(agent, "fetch", "http://example.com/")
    assert await decide(agent, "fetch", "http://example.com/", local=True) == "refused by user"


async def test_always_settles_the_question_that_was_waiting(make_agent, decide):
    async def slow_user(question):
        await asyncio.sleep(0)
        return Answer("always")

    agent = make_agent(approve=slow_user)
    assert await asyncio.gather(*(decide(agent.spawn(), "write", name) for name in "ab")) == ["user", "remembered"]


@pytest.mark.parametrize(
    "need",
    [
        Need("write", "/data/it's [1]/a.txt"),
        Need("write", "/data/[x]/.mcp.json"),
        Need("read", "/data/.env"),
        Need("fetch", "http://printer.test/a", local=True),
        Need("shell", 'echo "$HOME" | wc -c'),
        Need("shell", "cp a .mcp.json"),
    ],
)
async def test_with_nobody_to_ask_the_named_options_would_permit_it(make_agent, need):
    act, events = tool(lambda: "ran", name="act", effect="read", needs=lambda: [need]), []
    assert (await make_agent([act]).call("act", {}, emit=events.append)).is_error
    [notice] = (event for event in events if isinstance(event, Notice))
    rules = shlex.split(notice.message[notice.message.index("--allow") :])[1::2]
    assert (await make_agent([act], allow=rules).call("act", {})).content == "ran"


@pytest.mark.parametrize("kind", [str, Diff])
async def test_a_question_shows_no_key(make_agent, kind):
    user, key = User(), "sk-0123456789abcdef"
    act = tool(lambda text: 1, name="act", preview=lambda text: kind(text))
    await make_agent([act], approve=user, api_key=key).call("act", {"text": f"key={key}"})
    assert user.questions[0].preview == kind("key=[hidden]")
    assert key not in repr(user.questions)
