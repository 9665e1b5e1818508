"""The commands that show and delete what is stored."""

import json

import pytest
from typer.testing import CliRunner

from assistant_cli.app import build_app
from assistant_core.messages import Message, ToolCall
from assistant_core.storage.store import Store
from support.server import calls
from support.stored import on_disk, talk
from support.terminal import ENTER, Terminal


def run(*arguments, code=0):
    done = CliRunner().invoke(build_app(arguments[:1]), arguments, catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.stderr if code else done.stdout


@pytest.fixture
def conversation(home):
    store, call = Store(home / "assistant.db"), ToolCall("get_weather", {"location": "北京"})
    conversation = talk(store, "北京天气怎么样?")
    conversation.add(Message("assistant", calls=(call,)))
    conversation.add(Message("tool", "```\ncold\n```", call_id=call.id))
    conversation.add(Message("assistant", "It is cold."))
    store.audit(conversation, call, allowed_by="default", outcome="ok", seconds=0.25)
    return conversation


def test_list_show_search_and_delete(conversation):
    assert run("history", "list").split()[3:] == ["4", "messages", "北京天气怎么样?"]
    assert run("history") == run("history", "list")
    assert json.loads(run("history", "list", "--json"))[0]["id"] == conversation.id
    assert "````\n```\ncold\n```\n````\n\nIt is cold." in run("history", "show", conversation.id[:5])
    assert run("history", "search", "天气").split()[::4] == [conversation.id, "北京天气怎么样?"]
    assert "no conversation 'zzz'" in run("history", "delete", conversation.id, "zzz", code=2)
    assert run("history", "delete", conversation.id) == "Deleted 1 conversation.\n"
    assert run("history", "list") == ""


def test_export_takes_its_format_from_the_file_and_overwrites_nothing(conversation, folder):
    run("history", "export", "-o", "chat.json")
    exported = json.loads((folder / "chat.json").read_bytes())
    assert [message["role"] for message in exported["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert exported["messages"][1]["calls"][0]["arguments"] == {"location": "北京"}
    assert "exists already" in run("history", "export", "-o", "chat.json", code=2)


def test_audit(conversation):
    [logged] = json.loads(run("audit", "--json", "--since", "5m", "--tool", "get_*"))
    assert logged | {"time": ""} == {
        "time": "",
        "conversation": conversation.id,
        "tool": "get_weather",
        "arguments": {"location": "北京"},
        "allowed_by": "default",
        "outcome": "ok",
        "seconds": 0.25,
    }
    assert 'get_weather(location="北京")' in run("audit")
    assert run("audit", "--outcome", "refused") == ""
    assert "not a time" in run("audit", "--since", "lately", code=2)


def test_memory():
    assert run("memory", "add", "I", "like tea") == "Saved as memory 1.\n"
    assert run("memory").split(maxsplit=2)[::2] == ["1", "I like tea\n"]
    assert run("memory", "forget", "1") == "Forgot 1 memory.\n"
    assert json.loads(run("memory", "list", "--json")) == []


def test_no_save_leaves_no_trace_of_the_content(server, assistant, home):
    server.play(calls(("write_file", {"path": "wombat.txt", "content": "wombat"})), "A wombat.")
    assert assistant("ask", "--no-save", "-y", "wombat?", stdin="wombat\n" * 100_000).returncode == 0
    assert b"wombat" not in on_disk(home)
    assert [(c["tool"], c["arguments"]) for c in json.loads(run("audit", "--json"))] == [("write_file", None)]


def test_resume_fork_compact_and_undo_in_the_chat(server, conversation, folder):
    server.play(calls(("write_file", {"path": "a.txt", "content": "cold"})), "Written.", "It was cold.")
    with Terminal("chat", "-y") as terminal:
        terminal.enter("/resume")
        terminal.expect("北京天气怎么样?")
        terminal.send(ENTER)
        terminal.expect(f"Resumed {conversation.id}")
        for line, shown in [
            ("/fork", "now a copy"),
            ("Write it down", "Written."),
            ("/compact", "now sees a summary"),
            ("/undo", "Removed a.txt"),
        ]:
            terminal.enter(line)
            terminal.expect(shown)
    assert not (folder / "a.txt").exists()
    assert [listed["length"] for listed in json.loads(run("history", "list", "--json"))] == [4, 4]
