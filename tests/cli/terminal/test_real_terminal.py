"""`assistant ask` in a pseudo-terminal: long answers, tools that print, and approvals."""

import re
import termios
import threading

import pytest

from assistant_cli.terminal.consent import read_answer
from assistant_core.permissions.approval import Answer
from support.server import calls, reply, results_in
from support.terminal import COMMAND, CTRL_C, ENTER, Terminal

TOOLS = '''
import os, pathlib

def touch(name: str) -> str:
    """Make a file."""
    pathlib.Path(name).touch()
    print("printed \\x1b[2J", end="")
    os.system("echo by a child >&2")
    return "made"
'''


@pytest.fixture
def touch(folder, server):
    """Options that add a tool of unknown effect, which the model calls."""
    (folder / "mine.py").write_text(TOOLS)
    server.play(calls(("touch", {"name": "made"})), "Finished.")
    return "--functions", "mine.py"


def test_each_line_of_a_long_answer_appears_once_at_40_columns_and_after_a_resize(server):
    blocks = [
        "```python\n" + "".join(f"print('K{n}K 天气')\n" for n in range(40)) + "```\n\n",
        "".join(f"- K{n}K 列表 🙂 with words enough to go round the edge\n" for n in range(40, 80)),
        "\n| a | b |\n|---|---|\n" + "".join(f"| K{n}K | 城市 🙂 |\n" for n in range(80, 120)),
        "\n" + " ".join(f"K{n}K 很长的段落 **and bold**" for n in range(120, 160)),
    ]
    text, resized = "".join(blocks), threading.Event()
    steps = [step for at in range(0, len(text), 97) for step in (text[at : at + 97], 0.02)]
    server.play(reply(*steps[:40], resized, *steps[40:]))
    with Terminal("ask", "Go", columns=40, rows=12) as terminal:
        terminal.expect("K55K")
        terminal.resize(60, 12)
        resized.set()
        assert terminal.wait() == 0
        assert re.findall(r"K(\d+)K", terminal.text) == [str(n) for n in range(160)]


def test_a_dumb_terminal_gets_no_escapes(server):
    server.play(calls(("calculate", {"expression": "6*7"})), reply(0.2, "It is **42**."))
    with Terminal("ask", "Go", env={"TERM": "dumb"}) as terminal:
        assert terminal.wait() == 0
    assert b"\x1b" not in terminal.raw
    assert "● calculate" in terminal.text and "It is 42." in terminal.text


def test_ctrl_c_leaves_the_terminal_as_it_was(server):
    server.play(reply("So far", threading.Event()))
    with Terminal("ask", "Go") as terminal:
        terminal.expect("So far")
        terminal.send(CTRL_C)
        assert terminal.wait() == 130
        assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO
    assert terminal.text == "So far" and not terminal.screen.cursor.hidden


def test_an_approved_tool_that_prints_does_not_spoil_the_screen(touch, folder):
    with Terminal("ask", *touch, "Go") as terminal:
        terminal.expect("Allow?")
        terminal.send("y" + ENTER)
        assert terminal.wait() == 0
    assert (folder / "made").exists()
    assert all(text in terminal.text for text in ("Allow? › y", "printed ␛[2J", "by a child", "└ made"))


def test_with_both_ends_piped_the_terminal_asks_and_a_reason_reaches_the_model(touch, folder, server):
    with Terminal(shell=f"echo y | {COMMAND} ask {' '.join(touch)} Go >answer 2>log") as terminal:
        terminal.expect("Allow?")
        terminal.send("n, use another name" + ENTER)
        assert terminal.wait() == 0
    assert not (folder / "made").exists()
    assert "use another name" in results_in(server.requests[-1])[0]
    assert (folder / "answer").read_text() == "Finished.\n"


def test_keys_typed_ahead_never_answer_and_ctrl_c_stops(touch, folder):
    with Terminal("ask", *touch, "Go") as terminal:
        terminal.send("y" + ENTER + "y")
        terminal.expect("Allow?")
        terminal.send(CTRL_C)
        assert terminal.wait() == 130
    assert not (folder / "made").exists()


def test_the_whole_diff_is_shown_and_always_is_remembered(server, folder):
    content = "".join(f"line {n}\n" for n in range(100))
    writes = [calls(("write_file", {"path": name, "content": content})) for name in ("a.txt", "b.txt")]
    server.play(*writes, "Finished.")
    with Terminal("ask", "Go") as terminal:
        terminal.expect("Allow?")
        assert re.findall(r"\+line (\d+)", terminal.text) == [str(n) for n in range(100)]
        terminal.send("a" + ENTER)
        assert terminal.wait() == 0
    assert (folder / "b.txt").read_text() == content
    assert terminal.text.count("+line 0") == 2  # in the question about the first, and in the result of the second


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        (" YES ", Answer("once")),
        ("好", Answer("once")),
        ("a", Answer("always")),
        ("", Answer("no")),
        ("No: too risky", Answer("no", "too risky")),
        ("不，换一个", Answer("no", "换一个")),
        ("yes but only the first", None),
        ("and then", None),
        ("next week", None),
    ],
)
def test_answers(line, answer):
    assert read_answer(line, can_remember=True) == answer


def test_always_is_no_answer_where_it_is_not_offered():
    assert read_answer("a", can_remember=False) is None
