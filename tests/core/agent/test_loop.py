import asyncio
import threading

import pytest

from assistant_core import tool
from assistant_core.errors import ModelError, UsageError
from assistant_core.events import Done, Notice, Text, ToolFinished, ToolStarted
from assistant_core.permissions.approval import Answer
from support.server import HANG_UP, call, calls, chunk, refusal, reply, results_in


@tool(effect="read")
def double(n: int) -> int:
    """Double a number."""
    return 2 * n


async def yes(_question):
    return Answer("once")


async def test_calls_build_on_earlier_results(server, make_agent):
    server.play(calls(("double", {"n": 2})), lambda body: calls(("double", {"n": int(results_in(body)[0])})), "Eight.")
    events = [event async for event in make_agent([double]).stream("Double 2 twice.")]

    assert [event.result.content for event in events if isinstance(event, ToolFinished)] == ["4", "8"]
    assert isinstance(events[-1], Done)
    assert (events[-1].answer, events[-1].usage.input_tokens) == ("Eight.", 300)
    assert all(request["tools"] for request in server.requests)


async def test_each_request_extends_the_one_before(server, make_agent):
    server.play(calls(("double", {"n": 2})), "Four.")
    agent = make_agent([double])
    await agent.run("One.")
    await agent.run("Two.")
    first, second, third = (request["messages"] for request in server.requests)
    assert second[: len(first)] == first
    assert third[: len(second)] == second


async def test_a_read_starts_while_the_model_is_still_writing(server, make_agent):
    started = threading.Event()

    @tool(effect="read")
    def peek(key: str) -> str:
        started.set()
        return key

    events = []
    server.play(reply(call("peek", key="a"), started, "after"), "Done.")
    await make_agent([peek]).run("Go.", emit=events.append)
    assert [type(event) for event in events if isinstance(event, ToolStarted | Text)][:2] == [ToolStarted, Text]


async def test_reads_overlap_and_their_results_keep_call_order(server, make_agent):
    second_ran = asyncio.Event()

    @tool(effect="read", timeout=20)
    async def first() -> str:
        await second_ran.wait()
        return "first"

    @tool(effect="read")
    async def second() -> str:
        second_ran.set()
        return "second"

    server.play(calls(("first", {}), ("second", {})), "Done.")
    await make_agent([first, second]).run("Go.")
    assert results_in(server.requests[-1]) == ["first", "second"]


async def test_a_write_runs_alone_and_in_order(server, make_agent):
    log = []

    def logged(name, effect):
        async def work(n: int) -> None:
            log.append(f"+{name}{n}")
            await asyncio.sleep(0.01)
            log.append(f"-{name}{n}")

        return tool(work, name=name, effect=effect)

    server.play(calls(*[(name, {"n": n}) for n, name in enumerate("rwwr")]), "Done.")
    await make_agent([logged("r", "read"), logged("w", "write")], approve=yes).run("Go.")
    assert log == ["+r0", "-r0", "+w1", "-w1", "+w2", "-w2", "+r3", "-r3"]


async def test_a_write_from_a_broken_stream_runs_only_for_the_retry(server, make_agent):
    sent = []
    send = tool(lambda to: sent.append(to), name="send", effect="irreversible")
    server.play(
        [call("send", to="a"), 0.05, HANG_UP],
        calls(("send", {"to": "a"})),
        refusal("busy", 503, {"retry-after": 0}),
        "Sent.",
    )
    assert (await make_agent([send], approve=yes).run("Go.")).answer == "Sent."
    assert sent == ["a"]


async def test_at_the_round_limit_the_model_must_answer(server, make_agent):
    server.play(lambda body: calls(("double", {"n": len(body["messages"])})) if "tools" in body else "So far: 4.")
    done = await make_agent([double], max_rounds=3).run("Go.")
    assert (done.answer, len(server.requests)) == ("So far: 4.", 4)
    assert "--max-rounds" in done.cut_short


async def test_a_model_that_repeats_itself_is_stopped_and_the_conversation_goes_on(server, make_agent):
    server.play(calls(("double", {"n": 1})))
    agent = make_agent([double])
    assert "repeating" in (await agent.run("Go.")).cut_short
    assert len(server.requests) == 4
    server.play("Fine.")
    assert (await agent.run("And now?")).answer == "Fine."


async def test_an_interrupt_keeps_finished_results_and_a_valid_history(server, make_agent):
    hanging = asyncio.Event()

    @tool(effect="write")
    async def hang() -> None:
        hanging.set()
        await asyncio.Event().wait()

    server.play(calls(("double", {"n": 4}), ("hang", {})), "Back.")
    agent = make_agent([double, hang], approve=yes)
    turn = asyncio.create_task(agent.run("Go."))
    await hanging.wait()
    turn.cancel()
    await asyncio.wait([turn])

    assert (await agent.run("Well?")).answer == "Back."
    finished, interrupted = results_in(server.requests[-1])
    assert finished == "8"
    assert "unknown" in interrupted


async def test_a_failed_request_keeps_the_question(server, make_agent):
    server.play(refusal("no"), "Yes.")
    agent = make_agent()
    with pytest.raises(ModelError):
        await agent.run("First.")
    await agent.run("Second.")
    assert server.requests[-1]["messages"][-1]["content"] == "First.\n\nSecond."


async def test_the_cost_limit_ends_the_turn(server, make_agent):
    costly = [call("double", n=1), chunk("tool_calls"), {"usage": {"prompt_tokens": 10**6, "completion_tokens": 1}}]
    server.play(costly)
    agent = make_agent([double], model="gpt-4o-mini", max_cost=0.2)
    assert "--max-cost" in (await agent.run("Go.")).cut_short
    assert len(server.requests) == 2
    assert agent.meter.cost == pytest.approx(0.30, abs=0.001)


async def test_a_cost_limit_needs_a_price(server, make_agent):
    with pytest.raises(UsageError, match="price of scripted"):
        await make_agent(max_cost=1).run("Go.")


SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


async def test_a_schema_works_with_tools_and_a_wrong_answer_is_asked_again(server, make_agent):
    server.play(calls(("double", {"n": 2})), '{"n": "four"}', '```json\n{"n": 4}\n```')
    events = []
    done = await make_agent([double]).run("Go.", schema=SCHEMA, emit=events.append)
    assert done.answer == '{"n": 4}'
    assert [event.text for event in events if isinstance(event, Text)] == ['{"n": 4}']
    assert any(isinstance(event, Notice) and "$.n" in event.message for event in events)
    assert server.requests[-1]["response_format"]["json_schema"]["schema"] == SCHEMA


async def test_schema_retries_are_bounded(server, make_agent):
    with pytest.raises(ModelError, match="3 tries"):
        await make_agent().run("Go.", schema=SCHEMA)
    assert len(server.requests) == 3


async def test_a_reply_that_fails_midway_is_kept_and_counted(server, make_agent):
    server.play([chunk(content="So far"), {"error": {"code": 400, "message": "blocked"}}])
    agent = make_agent()
    with pytest.raises(ModelError, match="blocked"):
        await agent.run("Go.")
    assert agent.conversation.messages[-1].content == "So far"
    assert agent.meter.usage.estimated
    assert agent.meter.usage.input_tokens > 0
