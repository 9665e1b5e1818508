import pytest

from assistant_core import tool
from assistant_core.conversation.conversation import Conversation
from assistant_core.conversation.undo import undo
from assistant_core.errors import UsageError
from assistant_core.messages import Message
from assistant_tools import builtin_tools
from support.server import calls
from support.stored import said


@tool(effect="irreversible")
def launch(rocket: str) -> None: ...


def write(path, content):
    return "write_file", {"path": path, "content": content}


@pytest.fixture
def agent(make_agent):
    return make_agent([*builtin_tools(), launch], allow=["write_file", "edit_file", "launch"])


async def test_each_undo_takes_back_one_turn_and_its_files_even_after_a_restart(server, agent, folder):
    old, new = folder / "old.txt", folder / "new.txt"
    old.write_bytes(b"original\r\n")
    server.play(calls(write("old.txt", "one")), "ok", calls(write("old.txt", "two"), write("new.txt", "x")), "ok")
    await agent.run("First")
    after_first = old.read_bytes()
    await agent.run("Second")
    agent.conversation = Conversation.resume(agent.store)

    undone = undo(agent)
    assert (undone.question, undone.restored, undone.removed, undone.lasting) == ("Second", [old], [new], [])
    assert (old.read_bytes(), new.exists()) == (after_first, False)
    assert "Second" not in said(Conversation.resume(agent.store))
    undo(agent)
    assert old.read_bytes() == b"original\r\n"
    with pytest.raises(UsageError, match="nothing to undo"):
        undo(agent)


async def test_a_file_edited_since_is_left_and_lasting_effects_are_listed(server, agent, folder):
    refused = "run_shell", {"command": "true"}
    server.play(calls(write("a.txt", "1"), write("b.txt", "2"), ("launch", {"rocket": "r"}), refused), "ok")
    await agent.run("Go")
    (folder / "a.txt").write_text("mine")
    undone = undo(agent)
    assert (folder / "a.txt").read_text() == "mine"
    assert (list(undone.left), undone.removed) == ([folder / "a.txt"], [folder / "b.txt"])
    assert [(call.name, call.arguments) for call in undone.lasting] == [("launch", {"rocket": "r"})]


async def test_what_a_sub_agent_did_belongs_to_the_turn_above_it(server, agent, folder):
    agent.conversation.add(Message("user", "Delegate it", typed=True))
    server.play(calls(write("a.txt", "1"), write("a.txt", "2"), ("launch", {"rocket": "r"})), "ok")
    await agent.spawn().run("Do it", typed=False)
    undone = undo(agent)
    assert (undone.removed, [call.name for call in undone.lasting]) == ([folder / "a.txt"], ["launch"])


@pytest.mark.parametrize(
    ("changes", "now", "expected"),
    [
        ([(b"0", b"1")], b"0", b"0"),  # killed before the write
        ([(b"0", b"1"), (b"1", b"2")], b"1", b"0"),
        ([(b"0", b"1"), (b"edited between", b"2")], b"2", b"2"),
    ],
)
def test_only_an_unbroken_chain_of_changes_is_undone(agent, folder, changes, now, expected):
    path = folder / "a.txt"
    path.write_bytes(now)
    agent.conversation.add(Message("user", "Go"))
    for before, after in changes:
        agent.conversation.note_change(path, before, after)
    undo(agent)
    assert path.read_bytes() == expected


async def test_folders_that_the_turn_made_go_unless_they_hold_something_else(server, agent, folder):
    (folder / "old").mkdir()
    paths = ["old/a/b/1.txt", "old/a/c/2.txt", "old/a/3.txt", "used/4.txt"]
    server.play(calls(*(write(path, "x") for path in paths)), "ok")
    await agent.run("Go")
    (folder / "used/mine.txt").touch()
    undo(agent)
    assert sorted(path.name for path in folder.rglob("*")) == ["mine.txt", "old", "used"]
