import asyncio
import re
import subprocess
import sys
from pathlib import Path

import pytest

from assistant_core import Agent, tool
from support.server import calls, results_in

PAGE = Path(__file__).parents[2] / "docs" / "library.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
PLAYED = [
    (("stock_level", {"sku": "A-1"}), "It is 7"),
    (("calculate", {"expression": "2^10"}), "calculate gave 2^10 = 1024"),
    (("unused", {}), "Refunded 20.0 euros."),
]


@pytest.mark.parametrize(("example", "played"), list(zip(EXAMPLES, PLAYED, strict=True)), ids=range(len(PLAYED)))
def test_the_examples_run(server, example, played):
    call, printed = played
    server.play(calls(call), lambda body: f"It is {results_in(body)[0]}")
    done = subprocess.run([sys.executable, "-c", example], capture_output=True, text=True)
    assert done.stderr == ""
    assert printed in done.stdout


def test_importing_changes_nothing_global(home, folder):
    (folder / ".env").write_text("MODEL_NAME=x")
    program = """
import gc, logging, os, signal, sys, threading
def state():
    return dict(os.environ), sys.meta_path[:], sys.path[:], sys.stdout, gc.isenabled(), logging.root.handlers[:], \
        signal.getsignal(signal.SIGINT), threading.active_count()
before = state()
from assistant_core import Agent, tool
assert state() == before and not {"openai", "rich", "typer"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert not list(home.iterdir())


async def test_a_hundred_agents_share_nothing(server):
    server.play(lambda body: results_in(body)[0] if results_in(body) else calls(("mine", {})))

    async def ask(number):
        async with Agent(tools=[tool(lambda: number, name="mine", effect="read", cache=60)]) as agent:
            return (await agent.run("Which?")).answer, len(agent.conversation.messages)

    assert await asyncio.gather(*map(ask, range(100))) == [(str(number), 4) for number in range(100)]


async def test_tools_come_and_go_between_turns(server, make_agent):
    agent = make_agent()
    agent.tools.add(tool(lambda: 1, name="one"))
    await agent.run("Go.")
    agent.tools.remove("one")
    await agent.run("Go.")
    assert ["tools" in request for request in server.requests] == [True, False]


def test_one_agent_serves_several_event_loops_in_turn(server):
    agent = Agent()
    assert [asyncio.run(agent.run("Go.")).answer for _ in range(2)] == ["Hello.", "Hello."]
