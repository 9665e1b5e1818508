"""The prompt that is there while the program starts. A tool file holds the start up until the test lets it go on."""

import termios

import pytest

from support.terminal import COMMAND, CTRL_C, CTRL_D, ENTER, STARTING, UP, Terminal

WAITING = "import os, time\nwhile not os.path.exists('go'):\n    time.sleep(0.01)\n"
TOOL = 'def ping():\n    """Check the link."""\n'
LEFT, BACKSPACE = "\x1b[D", "\x7f"


@pytest.fixture
def starting(server, folder):
    """`starting(code)` opens a chat whose tool file waits for `go_on()`, and then runs the code."""

    def start(code="", *arguments):
        (folder / "slow.py").write_text(f"{WAITING}{code}\n{TOOL}")
        terminal = Terminal("chat", "--functions", "slow.py", *arguments)
        terminal.go_on = (folder / "go").touch
        terminal.expect(f"{STARTING}\n\n\n›")
        return terminal

    return start


def messages(server):
    return [request["messages"][-1]["content"] for request in server.requests]


def test_a_message_is_edited_while_the_tools_load_and_goes_on_where_it_was(starting, server):
    with starting() as terminal:
        terminal.send(f"北京 wetherr{BACKSPACE}{LEFT * 4}")
        terminal.expect("› 北京 wether")
        row = terminal.screen.cursor.y
        terminal.go_on()
        terminal.expect("scripted · context")
        terminal.send("a")
        terminal.expect("› 北京 weather")
        assert terminal.screen.cursor.y == row
        terminal.send(ENTER)
        terminal.expect("Hello.")
    assert messages(server) == ["北京 weather"]
    assert terminal.text.count("北京") == 1 and STARTING not in terminal.text


def test_what_was_sent_early_waits_its_turn(starting, server):
    with starting() as terminal:
        for line in ("one", "two", "quit"):
            terminal.send(line)
            terminal.expect(line)
            terminal.send(ENTER)
            terminal.until(lambda: terminal.screen.cursor.x == 2)
        assert not server.requests
        terminal.go_on()
        assert terminal.wait() == 0
    assert messages(server) == ["one", "two"]
    assert terminal.text.startswith("scripted · ")


def test_keys_that_need_the_history_act_once_it_is_there(starting, assistant):
    assistant("ask", "the first question")
    with starting() as terminal:
        terminal.send(UP)
        terminal.go_on()
        terminal.expect("› the first question")


@pytest.mark.parametrize(
    "asking",
    [
        "import getpass; secret = getpass.getpass('Password: ')",
        "secret = input('Password: ')",
        "import subprocess\n"
        "secret = subprocess.check_output('printf Password: >&2; head -n 1', shell=True, text=True).strip()",
    ],
    ids=["getpass", "input", "another program"],
)
def test_a_tool_file_that_asks_gets_the_answer_and_the_model_does_not(starting, server, folder, asking):
    with starting(f"{asking}\nopen('secret', 'w').write(secret)") as terminal:
        terminal.send("early")
        terminal.expect("› early")
        terminal.go_on()
        terminal.expect("Password:")
        terminal.send("sesame" + ENTER)
        terminal.expect("scripted · context")
        terminal.send(ENTER)
        terminal.expect("Hello.")
    assert (folder / "secret").read_text() == "sesame"
    assert messages(server) == ["early"]


@pytest.mark.parametrize("code", ["print('a remark')", "raise ValueError('a remark')"])
def test_a_warning_or_a_print_stays_on_the_screen(starting, code):
    with starting(code) as terminal:
        terminal.send("early")
        terminal.expect("› early")
        terminal.go_on()
        terminal.expect("scripted · context")
        terminal.expect("› early")
    assert terminal.text.count("early") == 1 and "a remark" in terminal.text and STARTING not in terminal.text


def test_the_rest_of_a_message_does_not_answer_the_question_of_trust(server, folder):
    (folder / ".env").write_text("ASSISTANT_SYSTEM=Speak like a pirate.")
    with Terminal("chat") as terminal:
        terminal.expect("Trust this folder")
        terminal.send("time is it?" + ENTER)
        terminal.expect("Please answer y or n.")
        terminal.send("y" + ENTER)
        terminal.enter("Hi")
        terminal.expect("Hello.")
    assert "pirate" in server.requests[0]["messages"][0]["content"] and STARTING not in terminal.text


def test_a_second_ctrl_c_leaves_a_start_that_hangs(starting):
    with starting() as terminal:
        terminal.send(CTRL_C)
        terminal.until(lambda: termios.tcgetattr(terminal.fd)[3] & termios.ISIG)
        terminal.send(CTRL_C)
        assert terminal.wait() == 130


def test_a_start_that_is_terminated_puts_the_terminal_back(starting):
    with starting() as terminal:
        terminal.process.terminate()
        assert terminal.wait() == 130
        assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO and not terminal.text


def test_ctrl_d_leaves(starting):
    with starting() as terminal:
        terminal.send(CTRL_D)
        terminal.go_on()
        assert terminal.wait() == 0


def test_ctrl_c_holds_back_the_question_on_the_command_line(starting, server):
    with starting("", "a question") as terminal:
        terminal.send(CTRL_C)
        terminal.until(lambda: STARTING not in terminal.text)
        terminal.go_on()
        terminal.expect("Stopped.")
    assert not server.requests


@pytest.mark.parametrize("arguments", ["--no-such-option", "--functions missing.py", "-qh"])
def test_a_start_that_ends_leaves_only_its_message_and_the_terminal_as_it_was(server, arguments):
    with Terminal(shell=f"before=$(stty -g); {COMMAND} chat {arguments}; test $before = $(stty -g)") as terminal:
        assert terminal.wait() == 0
    assert terminal.text.startswith(("Usage:", "Error:")) and "›" not in terminal.text
