import asyncio
import time

import pytest

from assistant_core import tool
from assistant_core.events import Nested, ToolFinished
from assistant_core.settings.roles import role_named
from assistant_core.tooling.result import Checklist
from assistant_tools import builtin_tools
from assistant_tools.agents import TOOLS
from support.server import calls, results_in


def script(**replies):
    """Each agent makes the calls listed under its question, then answers with their results."""

    def answer(body):
        question = next(message["content"] for message in body["messages"] if message["role"] == "user")
        return " | ".join(results_in(body)) if results_in(body) else calls(*replies[question])

    return answer


def tasks(*names, **more):
    return [("delegate", {"task": name, **more}) for name in names]


async def test_sub_agents_run_at_once_with_fresh_contexts_and_show_nested(server, make_agent):
    both = asyncio.Barrier(2)

    @tool(effect="read", timeout=20)
    async def meet(name: str):
        await both.wait()
        return name

    server.play(script(go=tasks("a", "b"), a=[("meet", {"name": "A"})], b=[("meet", {"name": "B"})]))
    agent, events = make_agent([*TOOLS, meet]), []
    assert (await agent.run("go", emit=events.append)).answer == "A | B"
    nested = {
        (e.parent, e.event.result.content)
        for e in events
        if isinstance(e, Nested) and isinstance(e.event, ToolFinished)
    }
    assert nested == {(call.id, call.arguments["task"].upper()) for call in agent.conversation.messages[1].calls}
    assert agent.meter.usage.input_tokens == 100 * len(server.requests)
    assert all(message.private for message in agent.conversation.messages if message.role == "tool")


async def test_their_writes_do_not_overlap(server, make_agent):
    log = []

    @tool(effect="write")
    def change():
        log.append("in")
        time.sleep(0.05)
        log.append("out")

    server.play(script(go=tasks("a", "a", "a"), a=[("change", {})]))
    await make_agent([*TOOLS, change], allow=["change"]).run("go")
    assert log == ["in", "out"] * 3


async def test_stopping_the_turn_stops_them_all(server, make_agent):
    all_waiting, stopped = asyncio.Barrier(3), []

    @tool(effect="read")
    async def wait():
        await all_waiting.wait()
        try:
            await asyncio.sleep(600)
        finally:
            stopped.append(1)

    server.play(script(go=tasks("a", "a"), a=[("wait", {})]))
    turn = asyncio.create_task(make_agent([*TOOLS, wait]).run("go"))
    await asyncio.wait_for(all_waiting.wait(), 20)
    await asyncio.sleep(0.01)
    turn.cancel()
    await asyncio.wait([turn])
    assert stopped == [1, 1]


async def test_depth_and_count_are_bounded(server, make_agent):
    server.play(script(go=tasks("go")))
    assert "no tool named 'delegate'" in (await make_agent(TOOLS).run("go")).answer
    server.play(script(go=tasks(*map(str, range(14))), **{str(n): [("find_tools", {})] for n in range(14)}))
    assert (await make_agent(TOOLS).run("go")).answer.count("can delegate 12 tasks") == 2


async def test_the_cost_limit_covers_them(server, make_agent):
    server.play(script(go=tasks("a"), a=[("find_tools", {})]))
    done = await make_agent(TOOLS, model="gpt-4o", max_cost=0.0006).run("go")
    assert "over the limit" in done.cut_short
    assert len(server.requests) == 2


@pytest.mark.parametrize(("own", "given"), [("read-only", ""), ("read-only", "wide"), (None, "read-only")])
async def test_neither_yes_nor_a_sub_agent_widens_a_role(server, make_agent, folder, own, given):
    write = ("write_file", {"path": "x.txt", "content": "x"})
    server.play(script(go=tasks("a", role=given) + [write] * bool(own), a=[write]))
    agent = make_agent(builtin_tools(), **{"roles.wide": {"tools": ["*"], "allow": ["write_file"]}})
    agent.role, agent.permissions.yes = own and role_named(own, {}), True
    assert "no tool named 'write_file'" in (await agent.run("go")).answer
    assert not (folder / "x.txt").exists()


async def test_a_role_that_the_model_picks_allows_nothing(server, make_agent):
    server.play(script(go=tasks("a", role="wide"), a=[("write_file", {"path": "x.txt", "content": "x"})]))
    agent = make_agent(
        builtin_tools(), **{"roles.wide": {"allow": ["write_file"], "system": "Be wide.", "model": "m2"}}
    )
    assert "approval" in (await agent.run("go")).answer
    assert server.requests[1]["model"] == "m2"
    assert "Be wide." in server.requests[1]["messages"][0]["content"]


async def test_an_unknown_role_names_the_known_ones(make_agent):
    assert "read-only, researcher" in (await make_agent(TOOLS).call("delegate", {"task": "x", "role": "chef"})).content


@pytest.mark.parametrize("plan", [{"steps": ["a", "b", "c"], "done": 1}, {"steps": ["- [x] a", "[ ] b", "", "c"]}])
async def test_a_plan_is_a_checklist(make_agent, plan):
    result = await make_agent(TOOLS).call("update_plan", plan)
    assert result.content == "1 of 3 done. Now do: b"
    assert [tuple(step) for step in result.detail.steps] == [("a", "done"), ("b", "doing"), ("c", "pending")]
    assert isinstance(result.detail, Checklist)


@pytest.mark.parametrize("plan", [{"steps": []}, {"steps": ["a"], "done": 2}])
async def test_a_senseless_plan_is_refused(make_agent, plan):
    assert (await make_agent(TOOLS).call("update_plan", plan)).is_error
