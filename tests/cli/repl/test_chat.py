"""`assistant chat`, in a pseudo-terminal and without one."""

import base64
import re
import threading

from support.server import calls, refusal, reply
from support.terminal import COMMAND, CTRL_C, CTRL_D, CTRL_G, CTRL_J, CTRL_R, ENTER, ESCAPE, TAB, UP, Terminal


def asked(server, at=-1):
    return server.requests[at]["messages"][-1]["content"]


def test_a_chat_with_a_call_a_failure_and_a_reset(server):
    server.play(calls(("calculate", {"expression": "(15 + 7) * 3"})), "It is **66**.", refusal("Nope"), "Fine.")
    with Terminal("chat") as terminal:
        terminal.expect("scripted · context")
        first, second = terminal.text.splitlines()[:2]
        assert "scripted" in first and "tools" in first and "reset" in second and "quit" in second
        terminal.enter("(15 + 7) * 3")
        terminal.enter("fail")
        terminal.enter("again")
        terminal.enter("Reset")
        assert "It is **66**." in str(server.requests[-1])
        terminal.enter("anew")
        terminal.enter("EXIT")
        assert terminal.wait() == 0
    assert '● calculate(expression="(15 + 7) * 3")' in terminal.text
    assert terminal.screen.style_of("Error: ").fg == "red"
    assert len(server.requests[-1]["messages"]) == 2


def test_escape_or_ctrl_c_stops_text_tools_and_approvals_and_the_chat_goes_on(server, folder):
    (folder / "mine.py").write_text('import time\ndef nap():\n    """Sleep."""\n    time.sleep(600)\n')
    server.play(reply("So far", threading.Event()), calls(("nap", {})), calls(("nap", {})), "Still here.")
    with Terminal("chat", "--functions", "mine.py", "one") as terminal:
        terminal.expect("So far")
        terminal.send(ESCAPE)
        terminal.enter("two")
        terminal.expect("Allow?")
        terminal.send(CTRL_C)
        terminal.enter("three")
        terminal.expect("Allow?", times=2)
        terminal.send("y" + ENTER)
        terminal.until(lambda: re.search("[⠋-⠿] nap", terminal.text))
        terminal.send(CTRL_C)
        terminal.enter("four")
        terminal.expect("Still here.")  # the server refuses a history that is not valid
        terminal.ready()
        terminal.send(CTRL_D)
        assert terminal.wait() == 0
    assert terminal.text.count("Stopped.") == 3


def test_what_is_typed_during_an_answer_is_kept_and_approves_nothing(server, folder):
    go_on = threading.Event()
    write = calls(("write_file", {"path": "a.txt", "content": "x"}))
    server.play([*reply("Wait")[:1], go_on, *write], "One.", "Two.", "Three.")
    with Terminal("chat", "first") as terminal:
        terminal.expect("Wait")
        terminal.send("y" + ENTER + "\x1b[200~天气\rgood\x1b[201~")
        terminal.expect("› y ⏎ 天气 ⏎ good")
        go_on.set()
        terminal.expect("Allow?")
        terminal.send("n" + ENTER)
        terminal.expect("› 天气\n  good")
        terminal.send("?" + ENTER)
        terminal.expect("Three.")
    assert not (folder / "a.txt").exists()
    assert [asked(server, -2), asked(server)] == ["y", "天气\ngood?"]


def test_new_lines_pastes_completion_and_the_editor(server, folder):
    (folder / "my notes.txt").write_text("the secret word")
    (folder / "edit").write_text('#!/bin/sh\necho "from the editor" > "$1"\n')
    (folder / "edit").chmod(0o755)
    with Terminal("chat", env={"EDITOR": "./edit", "VISUAL": ""}) as terminal:
        terminal.enter(f"a{CTRL_J}b{ESCAPE}{ENTER}\x1b[200~c\rd\r\x1b[201~e")
        terminal.expect("Hello.")
        assert asked(server) == "a\nb\nc\nd\ne"

        for typed, offered in [("see @my", "my notes.txt"), ("/usa", "Show tokens"), ("/model loc", " local")]:
            terminal.ready()
            terminal.send(typed)
            terminal.expect(offered)
            terminal.send(TAB + ENTER)
        terminal.expect("This run")
        terminal.expect("The model is now local")
        assert "the secret word" in asked(server)

        terminal.ready()
        terminal.send(CTRL_G)
        terminal.expect("› from the editor")


def test_a_later_run_replays_the_last_turn_and_recalls_only_what_was_saved(server, assistant):
    server.play(calls(("calculate", {"expression": "6*7"})), "It is 42.")
    assistant("ask", "the first question")
    assistant("ask", "--no-save", "a secret question")
    with Terminal("chat", "-c") as terminal:
        terminal.ready()
        assert all(text in terminal.text for text in ("› the first question", "● calculate", "It is 42."))
        terminal.expect("· context")
        terminal.send(UP)
        terminal.expect("› the first question", times=2)
        terminal.send(CTRL_C)
        terminal.ready()
        terminal.send(CTRL_R + "quest")
        terminal.expect("the first question", times=3)
    assert "secret" not in terminal.text


def test_piped_input_and_attachments_go_with_the_first_message(server):
    shell = f"echo attached once | (exec 3<&0; echo disk is full | {COMMAND} chat -a /dev/fd/3)"
    with Terminal(shell=shell) as terminal:
        terminal.enter("why?")
        terminal.enter("and?")
        terminal.enter("q")
        assert terminal.wait() == 0
    assert all(text in asked(server, 0) for text in ("disk is full", "attached once", "why?"))
    assert asked(server) == "and?"


def test_last_pages_what_was_folded_and_copy_reaches_the_terminal(server, folder):
    (folder / "mine.py").write_text(
        'def count():\n    """Count."""\n    return "\\n".join(map(str, range(900, 950)))\n'
    )
    server.play(calls(("count", {})), "Run:\n```sh\nls -l\n```")
    environment = {"PAGER": "cat >paged", "SSH_TTY": "yes"}
    with Terminal("chat", "-y", "--functions", "mine.py", "Go", env=environment) as terminal:
        terminal.enter("/last")
        terminal.enter("/copy 1")
        terminal.expect("Copied")
    assert "949" not in terminal.text.replace("chat -r", "") and "949" in (folder / "paged").read_text()
    assert b"\x1b]52;c;" + base64.b64encode(b"ls -l") + b"\a" in terminal.raw


def test_options_with_no_command_are_the_chats(server):
    with Terminal("--no-tools") as terminal:
        terminal.expect("scripted · no tools")


def test_a_dumb_terminal_chats_without_escapes(server):
    with Terminal("chat", env={"TERM": "dumb"}) as terminal:
        terminal.expect("›")
        terminal.send("hi" + ENTER)
        terminal.expect("Hello.")
        terminal.send("quit" + ENTER)
        assert terminal.wait() == 0
    assert b"\x1b" not in terminal.raw


def test_without_a_terminal_each_line_is_a_message_or_a_command(server, assistant):
    server.play("One.", refusal("Nope"), "Three.")
    done = assistant("chat", stdin="first\n\nsecond\nreset\nthird\nquit\nnever\n")
    assert done.stdout.split() == ["One.", "Started", "a", "new", "conversation.", "Three."]
    assert done.returncode == 1 and "Nope" in done.stderr
    assert len(server.requests) == 3


def test_without_a_terminal_a_log_is_not_taken_for_messages(server, assistant):
    done = assistant("chat", stdin="line\n" * 500)
    assert done.returncode == 2 and "assistant ask" in done.stderr
    assert not server.requests


def test_a_paste_that_the_terminal_does_not_mark_is_one_message(server):
    lines = [f"  line\t{number}" for number in range(200)]
    with Terminal("chat") as terminal:
        terminal.expect("% of 128,000 tokens")  # known before the first turn
        terminal.enter("\r".join(lines))
        terminal.expect("Hello.")
    assert (len(server.requests), asked(server)) == (1, "\n".join(lines))


def test_a_line_typed_while_the_program_starts_is_sent(server):
    with Terminal("chat") as terminal:
        terminal.send("early" + ENTER)
        terminal.expect("Hello.")
    assert asked(server) == "early"


def test_a_window_of_four_rows_still_has_a_prompt(server):
    with Terminal("chat", columns=30, rows=4) as terminal:
        terminal.enter("one")
        terminal.enter("reset")
        terminal.enter("/resume")
        terminal.expect("Resume ›")
        terminal.send(ENTER)
        terminal.expect("Resumed")
        terminal.ready()
    assert b"too small" not in terminal.raw
