import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core import Tool
from assistant_core.conversation.conversation import Conversation
from assistant_core.extensions.files import ToolFiles
from assistant_core.extensions.search import search
from assistant_core.storage.store import Store
from assistant_tools import builtin_tools
from support.server import calls, results_in

OWN = '''
from assistant_core import tool
@tool(effect="read")
def refundOrder(order: str):
    """Give a customer their money back."""
    return f"Refunded {order}."
def track(number: str):
    """查询快递的物流状态"""
'''


@pytest.fixture
def crowded(make_agent, folder):
    async def crowded(count, store=None):
        filler = "".join(f"def job_{n}(x: int):\n    'Runs batch job {n}.'\n" for n in range(count - 2))
        (folder / "shop.py").write_text(filler + OWN, encoding="utf-8")
        (folder / "few.py").write_text("def favourite(): ...")
        agent = make_agent(builtin_tools(), store=store)
        agent.tools.sources.append(ToolFiles(folder, [folder / "shop.py", folder / "few.py"]))
        await agent.tools.refresh(print)
        return agent

    return crowded


def offered_in(request):
    return [tool["function"]["name"] for tool in request["tools"]]


async def test_a_handful_of_tools_is_offered_directly(crowded):
    agent = await crowded(10)
    assert agent.tools.offered(agent) == list(agent.tools.usable(agent).values())


async def test_300_tools_cost_no_more_prompt_than_30(server, crowded):
    for count in (30, 300):
        await (await crowded(count)).run("Hello")
    few, many = server.requests
    assert len(json.dumps(many)) <= len(json.dumps(few))
    assert {"calculate", "read_file", "find_tools", "favourite"} <= set(offered_in(many))


async def test_a_found_tool_is_loaded_and_stays_so_after_a_restart(server, crowded, tmp_path):
    store = Store(tmp_path / "store.db")
    agent = await crowded(50, store)
    server.play(calls(("find_tools", {"query": "refunds"})), calls(("refundOrder", {"order": "7"})), "Done.")
    await agent.run("Refund order 7")
    before, after, last = server.requests
    assert offered_in(after) == [*offered_in(before), "refundOrder"]
    assert results_in(last)[-1] == "Refunded 7."

    again = await crowded(50, store)
    assert "refundOrder" not in [tool.name for tool in again.tools.offered(again)]
    again.conversation = Conversation.resume(store)
    assert "refundOrder" in [tool.name for tool in again.tools.offered(again)]


async def test_queries_in_english_and_chinese(crowded):
    agent = await crowded(50)
    wanted = {
        "money back": "refundOrder",
        "我要退款": "refundOrder",
        "快递到哪了": "track",
        "job_17": "job_17",
        "明天的天气": "get_weather",
        "running shell commands": "run_shell",
    }
    found = {query: (await agent.call("find_tools", {"query": query})).summary.split(", ")[0] for query in wanted}
    assert found == wanted
    assert "job_17" in (await agent.call("find_tools", {"query": "zzz"})).content


async def test_it_tells_only_of_tools_that_can_be_used(make_agent):
    agent = make_agent(builtin_tools(), deny=["run_shell"])
    listing = (await agent.call("find_tools", {})).content
    assert "calculate: " in listing
    assert "run_shell" not in listing + (await agent.call("find_tools", {"query": "shell command"})).content


async def test_a_small_window_gets_the_tools_that_fit_the_question(server, make_agent):
    await make_agent(builtin_tools(), context_window=2048).run("Run a shell command")
    offered = offered_in(server.requests[0])
    assert {"find_tools", "run_shell"} <= set(offered)
    assert len(offered) < 15


@given(st.text())
def test_any_query_is_only_words(query):
    one = Tool(lambda: None, name="one", description="First", schema={})
    assert search(f"{query} first", [one], 5) == [one]
