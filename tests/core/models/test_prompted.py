"""Prompted and guided tool calling, against a scripted server."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core import tool
from assistant_core.errors import ToolError
from assistant_core.events import Text
from assistant_core.messages import Message, ToolCall
from assistant_core.models.guided.checks.figures import corrections
from assistant_core.models.guided.checks.grounding import grounded
from assistant_core.models.guided.checks.mending import Mender
from assistant_core.models.guided.exchanges import Outcome
from assistant_core.models.guided.steps.choosing import parts_of
from assistant_core.models.protocol import ToolSpec
from support.server import chunk, refusal, reply

ran = []


@tool(effect="read", examples=[("How many A-1 are left?", {"sku": "A-1", "shelf": "top"})])
def stock(sku: str, shelf: str = "") -> int:
    """How many of an article are in the warehouse."""
    ran.append((sku, shelf))
    if sku == "b7":
        raise ToolError("Write it like B-7.")
    if sku == "Z-9":
        raise ToolError("That is no longer sold: use old_stock.")
    return 48213


@tool(effect="read")
def double(number: int) -> int:
    """Twice a number."""
    ran.append(number)
    return 2 * number


@pytest.fixture(autouse=True)
def _nothing_ran():
    ran.clear()


@pytest.fixture
def llama(server):
    """As llama-server with a template that has no tools."""
    server.pages["/v1/models"] = {"data": [{"id": "scripted"}]}
    server.pages["/props"] = {
        "default_generation_settings": {"n_ctx": 8192},
        "chat_template_caps": {"supports_tools": False},
    }
    return server


def written(*calls):
    return json.dumps([{"name": name, "arguments": arguments} for name, arguments in calls])


def chosen(name, odds):
    event = chunk(content=f" {name}\n")
    likely = [{"token": f" {name[:3]}", "logprob": math.log(odds)}, {"token": " none", "logprob": math.log(1 - odds)}]
    event["choices"][0]["logprobs"] = {"content": [{"top_logprobs": likely}]}
    return reply(event)


async def test_a_server_that_refuses_tools_gets_one_request_a_round(server, make_agent):
    call = '<tool_call>{"name": "stock", "arguments": {"sku": "B-7"}}</tool_call>'
    server.play(refusal("scripted does not support tools"), call, "Plenty.")
    assert (await make_agent([stock]).run("How many B-7?")).answer == "Plenty."
    assert ran == [("B-7", "")] and len(server.requests) == 3
    system, _, said, result = server.requests[-1]["messages"]
    assert "in the warehouse" in system["content"] and said["content"] == call and "48213" in result["content"]


async def test_each_step_sees_only_what_it_needs(llama, make_agent):
    llama.play(" stock\n", written(("stock", {"sku": "B-7"})), "There are 48,213.")
    done = await make_agent([stock, double], system="Be formal.").run("How many B-7?")

    assert done.answer == "There are 48,213." and ran == [("B-7", "")]
    assert (done.usage.input_tokens, done.usage.output_tokens) == (200, 60)  # a sum of steps would shrink the window
    choose, call, answer = (json.dumps(request) for request in llama.requests)
    assert "How many A-1 are left? => stock" in choose and "Twice a number. => double" in choose
    assert "json_schema" in call and "warehouse" in call and "Twice" not in call
    assert "48213" in answer and "Be formal." in answer and "warehouse" not in answer


@pytest.mark.parametrize("choice", [" none\n", reply(" translate\nAnd so on", finish="length")])
async def test_a_question_that_needs_no_tool_is_just_answered(llama, make_agent, choice):
    llama.play(choice, "Hello.")
    assert (await make_agent([stock]).run("Hi")).answer == "Hello."
    assert not ran


async def test_a_call_that_builds_on_a_result_waits_for_it(llama, make_agent):
    counting = written(("stock", {"sku": "B-7"}))
    llama.play(" double\n", " stock\n", " double\n", counting, written(("double", {"number": 48213})), "96426")
    assert (await make_agent([stock, double]).run("Count B-7, then double that number")).answer == "96426"
    assert ran == [("B-7", ""), 48213]
    assert llama.requests[4]["messages"][-1]["content"] == "48213\n\ndouble that number"


async def test_a_fragment_of_a_question_gets_no_call_with_made_up_arguments(llama, make_agent):
    counting = written(("stock", {"sku": "B-7"}))
    doubling = written(("double", {"number": 9}))
    llama.play(" stock\n", " double\n", " stock\n", doubling, counting, doubling, "48213")
    assert (
        await make_agent([stock, double]).run("Is there twice as much, and how many B-7 are left?")
    ).answer == "48213"
    assert ran == [("B-7", "")]


async def test_a_repeat_that_differs_by_a_made_up_argument_is_dropped(llama, make_agent):
    wanted = ({"sku": "B-7"}, {"sku": "C-8"}, {"sku": "B-7", "shelf": "top"})
    llama.play(" stock\n", written(*(("stock", arguments) for arguments in wanted)), "48213 each")
    await make_agent([stock, double]).run("How many B-7 and C-8?")
    assert sorted(ran) == [("B-7", ""), ("C-8", "")] and len(llama.requests) == 3


async def test_a_call_that_overlooks_a_name_is_held_to_an_argument(llama, make_agent):
    @tool(effect="read", examples=[("How many visitors?", {})])
    def visitors(site: str = "") -> int:
        """Today's visitors."""
        ran.append(site)
        return 3

    llama.play(" visitors\n", written(("visitors", {})), written(("visitors", {"site": "Leeds"})), "3")
    await make_agent([visitors]).run("How busy is Leeds?")
    assert ran == ["Leeds"] and '"required": ["site"]' in json.dumps(llama.requests[2])


def test_a_statement_after_a_question_is_no_request_of_its_own():
    assert parts_of("Where is the key? It's in notes.txt") == ["Where is the key? It's in notes.txt"]
    assert parts_of("Where is the key? Tell me the time") == ["Where is the key", "Tell me the time"]


async def test_a_failed_call_is_tried_again_with_the_advice(llama, make_agent):
    llama.play(" stock\n", written(("stock", {"sku": "b7"})), written(("stock", {"sku": "B-7"})), "48213")
    await make_agent([stock]).run("How many b7?")
    assert ran == [("b7", ""), ("B-7", "")]
    assert "like B-7" in json.dumps(llama.requests[2]) and "like B-7" not in json.dumps(llama.requests[3])


async def test_a_call_is_written_afresh_from_an_errors_advice_before_its_mistake_is_shown(llama, make_agent):
    @tool(effect="read", examples=[("Add up the price", {"column": "price"})])
    def total(column: str) -> int:
        """Add up a column."""
        ran.append(column)
        if column != "salary_eur":
            raise ToolError(f"There is no {column}.\nThe columns are name and salary_eur.")
        return 9000

    wrong, right = (written(("total", {"column": column})) for column in ("wages", "salary_eur"))
    llama.play(" total\n", wrong, wrong, right, "9000")
    assert (await make_agent([total]).run("Add up the salary")).answer == "9000"
    afresh, second = map(json.dumps, llama.requests[2:4])
    assert "The columns are" in afresh and "wages" not in afresh and "There is no wages" in second
    assert ran == ["wages", "salary_eur"]


async def test_a_second_try_that_only_copies_the_errors_example_is_not_made(llama, make_agent):
    @tool(effect="read", examples=[("Who is in room 4?", {"room": "4"})])
    def guest(room: str) -> str:
        """Who has a room."""
        ran.append(room)
        raise ToolError("Write it like 12.")

    llama.play(" guest\n", written(("guest", {"room": "attic"})), written(("guest", {"room": "12"})), "Sorry.")
    assert (await make_agent([guest]).run("Who is in the attic?")).answer == "Sorry."
    assert ran == ["attic"]


async def test_a_failed_call_is_handed_to_the_tool_that_its_advice_names(llama, make_agent):
    @tool(effect="read")
    def old_stock(sku: str) -> int:
        """How many of a discontinued article are left."""
        return 3

    failing = written(("stock", {"sku": "Z-9"}))
    llama.play(" stock\n", failing, failing, written(("old_stock", {"sku": "Z-9"})), "3")
    assert (await make_agent([stock, old_stock]).run("How many Z-9?")).answer == "3"
    assert "discontinued article" in llama.requests[3]["messages"][0]["content"]


async def test_a_figure_made_up_after_a_failure_is_called_a_guess(llama, make_agent):
    failing = written(("stock", {"sku": "b7"}))
    llama.play(" stock\n", failing, failing, "There are 250.")
    assert "only the model's guess" in (await make_agent([stock]).run("How many b7?")).answer


async def test_a_call_that_keeps_failing_ends_in_an_answer(llama, make_agent):
    failing = written(("stock", {"sku": "b7"}))
    llama.play(" stock\n", failing, failing, "It failed.")
    assert (await make_agent([stock]).run("How many b7?")).answer == "It failed."
    assert len(ran) == 1 and "like B-7" in json.dumps(llama.requests[-1])


@pytest.mark.parametrize(
    ("odds", "number", "confidence", "expected"),
    [(0.99, 5, 0.2, [5]), (0.9, 21, 0.2, [21]), (0.9, 5, 0.2, []), (0.7, 5, 0.95, [5]), (0.7, 21, 0.2, [])],
)
async def test_a_hesitant_call_needs_a_clear_choice(llama, make_agent, odds, number, confidence, expected):
    call = chunk(content=written(("double", {"number": number})))
    call["choices"][0]["logprobs"] = {"content": [{"logprob": -9}, {"logprob": math.log(confidence)}]}
    llama.play(chosen("double", odds), reply(call), "Done.")
    assert (await make_agent([double]).run("Something about 21")).answer == "Done."
    assert ran == expected


async def test_a_server_that_ignores_the_constraints_loses_no_reply(llama, make_agent):
    llama.play("A plain answer.")
    assert (await make_agent([stock]).run("Hi")).answer == "A plain answer."
    assert len(llama.requests) == 1

    llama.play('<tool_call>{"name": "stock", "arguments": {"sku": "B-7"}}</tool_call>', "Done.")
    assert (await make_agent([stock]).run("Go")).answer == "Done."
    assert len(ran) == 1 and len(llama.requests) == 3


async def test_a_server_that_refuses_to_carry_on_a_reply_is_prompted_plainly(llama, make_agent):
    llama.play(refusal("Assistant response prefill is incompatible with enable_thinking."), "Hello.")
    assert (await make_agent([stock]).run("Hi")).answer == "Hello."


async def test_a_miscopied_figure_gets_a_line_under_the_answer(llama, make_agent):
    llama.play(" stock\n", written(("stock", {"sku": "B-7"})), "There are 482.")
    done = await make_agent([stock]).run("How many B-7?")
    assert done.answer == "There are 482.\n\n(stock gave: 48213)"


async def test_a_near_copy_is_mended_before_it_is_shown(llama, make_agent):
    llama.play(" stock\n", written(("stock", {"sku": "B-7"})), reply("There are 48", ",1", "23"))
    events = []
    done = await make_agent([stock]).run("How many B-7?", emit=events.append)
    assert done.answer == "".join(event.text for event in events if isinstance(event, Text)) == "There are 48,213"


def mended(pieces, result):
    mender = Mender([Outcome(ToolCall("t", {}), Message("tool", result))], result)
    return "".join([*map(mender.feed, pieces), mender.feed("", is_last=True)])


@pytest.mark.parametrize(
    ("answer", "result", "wanted"),
    [
        ("It is 20,923,5074.", "73519 * 2846 = 209235074", "It is 209,235,074."),
        ("It is 700652.", "1234 * 5678 = 7006652", "It is 7006652."),
        ("That leaves 48210.", "48213 in stock, 3 damaged", None),
        ("About 7,007,000.", "7006652", None),
        ("48213, and one more makes 48214.", "48213", None),
        ("Next year is 2028.", "2027-01-04", None),
        ("Orders 100234,100235.", "100234\n100235", None),
    ],
)
def test_only_a_plainly_bad_copy_is_mended(answer, result, wanted):
    assert mended([answer], result) == mended(answer, result) == (wanted or answer)


@given(st.lists(st.text("0123456789., ")), st.text("0123456789.,: \n"))
def test_mending_does_not_depend_on_the_chunks(pieces, result):
    assert mended(pieces, result) == mended(["".join(pieces)], result)


def corrected(answer, result):
    return corrections(answer, [Outcome(ToolCall("t", {}), Message("tool", result))], result)


@pytest.mark.parametrize(
    ("answer", "result", "is_wrong"),
    [
        ("It is 7,006,652.", "1234 * 5678 = 7006652", False),
        ("About 7 million, or 700万.", "1234 * 5678 = 7006652", False),
        ("Roughly 7,007,000.", "1234 * 5678 = 7006652", False),
        ("It is 700,652.", "1234 * 5678 = 7006652", True),
        ("It is 7,006,562.", "1234 * 5678 = 7006652", True),
        ("It is 22.2 degrees.", "22.2222 °C", False),
        ("It is 23 degrees.", "22.2222 °C", True),
        ("It is 10:05 PM on January 2.", "2027-01-02 22:05:09", False),
        ("It is 10:50 PM.", "2027-01-02 22:05:09", True),
        ("1. Milk\n2. Eggs", "milk 30, eggs 44", False),
        ("There are 3 things.", "x" * 300 + "\ntotal 98765", False),
        ("The total is 98766.", "x" * 300 + "\ntotal 98765", True),
    ],
)
def test_rounding_is_no_miscopy(answer, result, is_wrong):
    assert corrected(answer, result) == ([f"t gave: {result.splitlines()[-1]}"] if is_wrong else [])


@given(st.text("0123456789.,: 万e-\n"), st.text("0123456789.,: \n"))
def test_any_text_can_be_checked_and_a_true_copy_passes(answer, result):
    assert all(line.startswith("t gave: ") for line in corrected(answer, result))
    assert corrected(result, result) == []


@pytest.mark.parametrize(
    ("said", "value", "stays"),
    [
        ("What time is it?", "America/New_York", False),
        ("What time is it in tokyo?", "Asia/Tokyo", True),
        ("What time is it in Beijing?", "Asia/Shanghai", True),
        ("伦敦几点？", "London", True),
        ("现在几点？", "Paris", False),
        ("At 5% interest", 0.05, True),
        ("For three days", 3, True),
        ("Find some", 10, False),
        ("Of 5,10 and 15", 10, True),
        ("Is it made up?", "made", False),
        ("Anything", "", False),
    ],
)
def test_an_optional_argument_needs_support(said, value, stays):
    parameters = {"properties": {"needed": {}, "extra": {}}, "required": ["needed"]}
    spec = ToolSpec("t", "", parameters, [("In Paris?", {"extra": "Paris"})])
    call = grounded(ToolCall("t", {"needed": "made up", "extra": value}), spec, said)
    assert call.arguments == {"needed": "made up"} | ({"extra": value} if stays else {})
