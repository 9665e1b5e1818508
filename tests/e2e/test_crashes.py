"""The real process is killed at each kind of event, and `-c` carries on."""

import json
import os
import subprocess
import sys
import threading

import pytest

from assistant_core.conversation.conversation import Conversation
from assistant_core.conversation.repair import UNKNOWN_OUTCOME
from assistant_core.storage.store import Store
from support.server import call, calls, chunk, reply, results_in
from support.stored import said, talk

COMMAND = [sys.executable, "-P", "-m", "assistant_cli"]
TOOLS = """
import time
from assistant_core import tool

@tool(effect="read")
def quick() -> str:
    return "quick result"

@tool(effect="read")
def slow(seconds: int = 60) -> str:
    time.sleep(seconds)
"""
NEVER = threading.Event()
MOMENTS = {
    "reasoning": ([reply(chunk(reasoning_content="Hm"), NEVER)], "reasoning", []),
    "text": ([reply("Let me see. " * 10, NEVER)], "text", []),
    "a call in an unfinished reply": ([reply(call("slow", seconds=60), NEVER)], "tool_call", []),
    "a running call": ([calls(("quick", {})), calls(("slow", {}), ("quick", {}))], "tool_result tool_result", None),
    "the answer after a result": ([calls(("quick", {})), reply("So " * 40, NEVER)], "text", ["quick result"]),
    "done": ([calls(("quick", {})), "Finished."], "done", ["quick result"]),
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_continuing_after_a_kill(server, assistant, folder, moment):
    script, awaited, results = MOMENTS[moment]
    (folder / "tools.py").write_text(TOOLS)
    server.play(*script)
    options = ["--functions", "tools.py", "--output-format", "stream-json", "--no-stdin"]
    with subprocess.Popen([*COMMAND, "ask", *options, "The question"], stdout=subprocess.PIPE) as process:
        for kind in awaited.split():
            assert any(json.loads(line)["type"] == kind for line in process.stdout)
        process.kill()

    server.play("Carried on.")
    done = assistant("ask", "-c", "Go on")
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, "Carried on.", "")
    assert server.requests[-1]["messages"][1]["content"].startswith("The question")
    expected = ["quick result", f"Error: {UNKNOWN_OUTCOME}", "quick result"] if results is None else results
    assert results_in(server.requests[-1]) == expected


def test_a_write_that_was_killed_is_in_the_audit_log(server, assistant, folder):
    (folder / "tools.py").write_text("import os\ndef launch(rocket: str):\n    os._exit(9)")
    server.play(calls(("launch", {"rocket": "r"})))
    assert assistant("ask", "-y", "--functions", "tools.py", "Go").returncode == 9
    [logged] = json.loads(assistant("audit", "--json").stdout)
    assert (logged["arguments"], logged["allowed_by"], logged["outcome"]) == ({"rocket": "r"}, "-y", "unknown")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX locks")
def test_a_turn_that_is_running_in_another_process_is_not_joined(server, assistant, home):
    store, go_on = Store(home / "assistant.db"), threading.Event()
    original = talk(store, "Hello", "Hi")
    server.play(reply(chunk(reasoning_content="Hm"), go_on, "Slow answer"), "Quick answer")
    command = [*COMMAND, "ask", "-c", "--no-stdin", "--output-format", "stream-json", "Slow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        done = assistant("ask", "-c", "Quick")
        copy = Conversation.resume(store)
        go_on.set()
        process.communicate()
    assert copy.id in done.stderr
    assert said(copy) == ["Hello", "Hi", "Quick", "Quick answer"]
    assert said(Conversation.resume(store, original.id)) == ["Hello", "Hi", "Slow", "Slow answer"]


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
def test_a_full_disk_still_gives_the_answer(server):
    command = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *COMMAND, "ask", "--no-stdin", "Hi"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert (done.returncode, done.stdout.strip()) == (0, "Hello.")
    assert done.stderr.count("not being saved") == 1
