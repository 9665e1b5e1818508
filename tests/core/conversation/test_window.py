import json
import random
import re
from itertools import count, pairwise

import pytest

from assistant_core import Result, tool
from assistant_core.conversation.compaction import compact
from assistant_core.conversation.conversation import Conversation
from assistant_core.conversation.window import fullness
from assistant_core.errors import ContextOverflow, ModelError
from assistant_core.events import Notice
from assistant_core.messages import Attachment
from assistant_tools import builtin_tools
from assistant_tools.memory import read_more
from support.server import calls, refusal, results_in
from support.stored import SmallWindow, said, talk

LOG = "".join(f"{number} {'ERROR disk' if number % 5000 == 2500 else 'fine'}\n" for number in range(20_000))


@tool(effect="read")
def report(number: int, lines: int = 60) -> str:
    return f"report {number}\n" + "some figures that take up room\n" * lines + f"end {number}"


@tool(effect="network")
def page() -> Result:
    return Result(LOG)


def notices(events):
    return " ".join(event.message for event in events if isinstance(event, Notice))


def aside_in(text):
    return re.search(r'read_more\(id="(\w+)"', text)[1]


async def test_500_turns_fit_4096_tokens_with_every_built_in_tool(server, make_agent):
    small = SmallWindow(server, "An answer of an ordinary length. " * 4)
    agent = make_agent(builtin_tools())
    for turn in range(500):
        await agent.run(f"Question {turn}, 关于一些事情")
        assert small.answered[-1]["messages"][-1]["content"].endswith(f"Question {turn}, 关于一些事情")
    assert small.refused == 0
    assert 10 < len(small.summaries) < 60
    sent = [body["messages"] for body in small.answered]
    assert sum(later[: len(earlier)] != earlier for earlier, later in pairwise(sent)) == len(small.summaries)
    assert small.summary in sent[-1][1]["content"]
    assert len(agent.meter.requests) == 500 + len(small.summaries)
    resumed = Conversation.resume(agent.store)
    assert resumed.context == agent.conversation.context
    assert len(resumed.messages) == 1000
    assert fullness(agent)[0] < fullness(agent)[1] == 4096


@pytest.mark.parametrize(("rounds", "summarised"), [(8, False), (60, True)])
async def test_a_long_tool_loop_shrinks_results_before_it_summarises(server, make_agent, rounds, summarised):
    numbers = count()
    small = SmallWindow(server, lambda _: calls(("report", {"number": n})) if (n := next(numbers)) < rounds else "Done")
    agent, events = make_agent([report, read_more], max_rounds=100), []
    assert (await agent.run("Read every report.", emit=events.append)).answer == "Done"
    assert (small.refused, bool(small.summaries)) == (0, summarised)
    for number, body in enumerate(small.answered[1:]):
        assert body["messages"][1]["content"].endswith("Read every report.")
        assert results_in(body)[-1] == report(number)
    assert "shortened" in notices(events)
    assert [m.content for m in agent.conversation.messages if m.role == "tool"] == [*map(report, range(rounds))]


@pytest.mark.parametrize("window", [2048, 4096, 16_000])
async def test_any_mix_of_sizes_fits(server, make_agent, window):
    chance = random.Random(window)

    def answer(_):
        asked = [("report", {"number": chance.random() * 1e6 // 1, "lines": 10 ** chance.randrange(4)}) for _ in "abc"]
        return calls(*asked[: chance.randint(1, 3)]) if chance.random() < 0.6 else "答案。" * chance.randint(1, 100)

    small = SmallWindow(server, answer, window, bytes_per_token=3)
    agent = make_agent([*builtin_tools(), report])
    for turn in range(20):
        attached = [Attachment("a", "日志 line\n" * 10 ** chance.randrange(5)) for _ in range(chance.randrange(3))]
        question, first = f"Question {turn}" + "。" * chance.randrange(200), len(small.answered)
        assert (await agent.run(question, attachments=attached)).answer.startswith("答案")
        assert all(question in json.dumps(body, ensure_ascii=False) for body in small.answered[first:])
        agent.conversation = Conversation.resume(agent.store)


async def test_when_summarising_fails_the_window_slides(server, make_agent):
    small = SmallWindow(server, "Answer. " * 100)
    small.summary = refusal("no summaries today")
    agent, events = make_agent(), []
    for turn in range(30):
        await agent.run(f"Question {turn}.", emit=events.append)
    last = json.dumps(small.answered[-1])
    assert "Question 0." not in last
    assert "Question 28." in last
    assert "left out" in last
    assert "Summarising failed" in notices(events)


@pytest.mark.parametrize("stated", [True, False])
@pytest.mark.parametrize("listed", [True, False])
async def test_an_overflow_compacts_and_retries(server, make_agent, stated, listed):
    small = SmallWindow(server, "Fine.", listed=listed, stated=stated, bytes_per_token=1.2)
    agent = make_agent()
    talk(agent.store, *(f"Line {number}. " * 40 for number in range(100)), conversation=agent.conversation)
    assert (await agent.run("And now?")).answer == "Fine."
    refused = small.refused
    assert refused
    await agent.run("And then?")
    assert small.refused == refused


async def test_a_question_that_can_never_fit_is_refused_and_wedges_nothing(server, make_agent):
    small = SmallWindow(server, "Fine.")
    agent = make_agent()
    with pytest.raises(ContextOverflow, match="shorter question"):
        await agent.run("word " * 10_000)
    assert small.refused == 1
    assert (await agent.run("A short one")).answer == "Fine."


@pytest.mark.parametrize("listed", [True, False])
async def test_a_large_attachment_can_be_searched(server, make_agent, listed):
    def answer(body):
        if found := results_in(body):
            return found[0]
        return calls(("read_more", {"id": aside_in(body["messages"][-1]["content"]), "search": "error"}))

    small = SmallWindow(server, answer, listed=listed)
    agent, events = make_agent(builtin_tools()), []
    done = await agent.run("What failed?", attachments=[Attachment("log", LOG)], emit=events.append)
    asked = small.answered[0]["messages"][-1]["content"]
    assert "\n0 fine\n" in asked
    assert "19999 fine" in asked
    assert done.answer.startswith("4 lines hold 'error'")
    assert f"line 17501, offset {LOG.index('17500 E')}: 17500 ERROR disk" in done.answer
    assert re.search("start and (the|its) end", notices(events))
    assert agent.conversation.messages[2].private


async def test_an_attachment_that_fits_is_sent_whole(server, make_agent):
    agent = make_agent([read_more])
    await agent.run("Read it.", attachments=[Attachment("log", LOG)])
    assert LOG in server.requests[0]["messages"][-1]["content"]
    assert "tools" not in server.requests[0]


async def test_pages_add_up_to_the_whole_result_and_keep_its_marks(server, make_agent):
    steps = iter([calls(("page", {}), ("report", {"number": 1, "lines": 1})), "Done"])
    small = SmallWindow(server, lambda _: next(steps))
    agent = make_agent([page, report, read_more])
    await agent.run("Fetch it.")
    excerpt, whole = results_in(small.answered[-1])
    assert whole == report(1, 1)
    assert "read_more" in json.dumps(small.answered[-1]["tools"])

    agent.conversation, text = Conversation.resume(agent.store), ""
    agent.conversation.gauge.window = 32_000
    while len(text) < len(LOG):
        result = await agent.call("read_more", {"id": aside_in(excerpt), "offset": len(text)})
        assert (result.from_web, result.private, result.is_error) == (True, False, False)
        text += result.content.partition("\n")[2]
    assert text == LOG
    found = await agent.call("read_more", {"id": aside_in(excerpt), "search": "fine | disk"})
    assert found.content.startswith("20,000 lines hold")
    assert aside_in(excerpt) in (await agent.call("read_more", {"id": "wrong"})).content


async def test_compacting_on_request_changes_nothing_if_it_fails(server, make_agent):
    agent = make_agent()
    talk(agent.store, "My code is 4711. " * 20, "Noted.", conversation=agent.conversation)
    before = agent.conversation.context
    server.play(refusal("not now"), "The code is 4711.", "4711")
    with pytest.raises(ModelError):
        await compact(agent)
    assert agent.conversation.context == before
    larger, smaller = await compact(agent, "keep the code")
    assert larger > smaller
    assert "keep the code" in server.requests[-1]["messages"][0]["content"]
    await agent.run("Which code?")
    assert "The code is 4711." in server.requests[-1]["messages"][1]["content"]
    assert said(agent.conversation)[1:] == ["Noted.", "Which code?", "4711"]
