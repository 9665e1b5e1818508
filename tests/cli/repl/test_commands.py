import io

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from assistant_cli.repl.chat import Chat
from assistant_cli.repl.commands import BY_NAME, COMMANDS, find_command
from assistant_cli.repl.picker import pick
from assistant_cli.session.question import Question
from assistant_core import tool
from assistant_core.errors import UsageError


@tool(effect="read")
def stock_level() -> int:
    """Count the stock."""
    return 3


@pytest.fixture
def chat(server, make_agent):
    return Chat(make_agent([stock_level]), io.StringIO())


async def run(chat, line):
    """What the command printed."""
    start = chat.out.tell()
    command, argument = find_command(line)
    await command.run(chat, argument)
    return chat.out.getvalue()[start:]


@pytest.mark.parametrize(
    ("line", "name"),
    [("Q", "quit"), ("/EXIT", "quit"), ("RESET", "reset"), ("/clear", "reset"), ("/new", "reset"), ("/?", "help")],
)
def test_spellings_of_commands(line, name):
    assert find_command(line)[0].name == name


@pytest.mark.parametrize(
    "line",
    ["/etc/hosts is what?", "/tmp", "/tmp is full", "/notes.txt", "/数据 是什么", "quit smoking how?", "/zzz is gone"],
)
def test_messages_that_look_like_commands(line):
    assert find_command(line) is None


def test_a_mistyped_command_gets_a_suggestion():
    with pytest.raises(UsageError, match=r"Did you mean /model\?"):
        find_command("/modle gpt")


def test_no_two_commands_share_a_name():
    assert len(BY_NAME) == sum(1 + len(command.aliases) for command in COMMANDS)


async def test_help_lists_every_command(chat):
    shown = await run(chat, "/help")
    assert all(f"/{name}" in shown for name in BY_NAME)


async def test_tools_are_switched_off_and_on(chat, server):
    assert "Off: stock_level." in await run(chat, "/tools off stock*")
    assert "stock_level  off  Count the stock." in await run(chat, "/tools")
    await chat.turn(Question("a"))
    await run(chat, "/tools stock_level")
    await chat.turn(Question("b"))
    assert ["tools" in request for request in server.requests] == [False, True]
    with pytest.raises(UsageError, match="Did you mean stock_level"):
        await run(chat, "/tools off stock_levl")


async def test_a_new_model_gets_the_same_conversation(chat, server):
    await chat.turn(Question("first"))
    await run(chat, "/model other")
    await chat.turn(Question("second"))
    assert server.requests[-1]["model"] == "other" and len(server.requests[-1]["messages"]) == 4


async def test_retry_asks_again_without_the_first_answer(chat, server):
    server.play("Bad.", "Good.")
    await chat.turn(Question("first"))
    assert "Good." in await run(chat, "/retry")
    assert server.requests[1]["messages"] == server.requests[0]["messages"]


async def test_usage_adds_up_the_turns(chat):
    await chat.turn(Question("a"))
    await chat.turn(Question("b"))
    rows = [line.split() for line in (await run(chat, "/usage")).splitlines()]
    assert rows[2][:5] == ["Last", "turn", "100", "0", "20"] and rows[3][:5] == ["This", "run", "200", "0", "40"]


async def test_a_reset_keeps_no_save(chat):
    chat.agent.conversation.saved = False
    await run(chat, "reset")
    assert not chat.agent.conversation.saved


@pytest.mark.parametrize("line", ["/retry", "/copy", "/last"])
async def test_commands_that_need_a_turn_say_so(chat, line):
    with pytest.raises(UsageError, match="yet"):
        await run(chat, line)


@pytest.mark.parametrize(("keys", "value"), [("\r", "1"), ("PEAR\r", "2"), ("plum\r", None), ("\x03", None)])
async def test_picking(keys, value):
    with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
        keyboard.send_text(keys)
        assert await pick("Which?", [("1", "an apple"), ("2", "a pear")]) == value


async def test_a_mistyped_model_gets_a_suggestion(chat):
    assert "Did you mean scripted?" in await run(chat, "/model scriptde")
    assert "Did you mean" not in await run(chat, "/model scripted")


@pytest.mark.parametrize("line", ["/undo 3", "/new york weather"])
def test_words_after_a_command_are_never_dropped(line):
    with pytest.raises(UsageError, match="takes nothing"):
        find_command(line)
