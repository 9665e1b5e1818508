"""Every shape in which servers stream a reply."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core import tool
from assistant_core.events import Reasoning, Text
from assistant_core.messages import Usage
from assistant_core.models.wire import accumulator, chat, responses
from assistant_core.models.wire.accumulator import Accumulator
from assistant_core.models.wire.failures import Failure
from assistant_core.models.wire.sse import EventReader
from support.server import HANG_UP, Plain, call, chunk, reply, results_in

A, B = '{"key": "a"}', '{"key": "b"}'


def part(name=None, arguments=None, **fields):
    function = {key: value for key, value in {"name": name, "arguments": arguments}.items() if value is not None}
    return chunk(tool_calls=[{**fields, "function": function}])


@pytest.fixture
def looked_up():
    return []


@pytest.fixture
def agent(server, make_agent, looked_up):
    def look(key: str = "default") -> str:
        looked_up.append(key)
        return key

    return make_agent([tool(look, effect="read")])


SHAPES = {
    "no index": ([part("look", A, id="1"), part("look", B, id="2")], "ab"),
    "no index, no id": ([part("look", A[:4]), part(None, A[4:]), part("look", B)], "ab"),
    "one index": ([part("look", A, index=0, id="1"), part("look", B, index=0, id="2")], "ab"),
    "one index, one id": ([part("look", A, index=0, id="1"), part("look", B, index=0, id="1")], "ab"),
    "one index, no second name": ([part("look", A, index=0, id="1"), part(None, B, index=0)], "ab"),
    "one id": ([part("look", A, index=0, id="x"), part("look", B, index=1, id="x")], "ab"),
    "id is the word null": ([part("look", A, index=0, id="null"), part("look", B, index=0, id="null")], "ab"),
    "blank continuation": ([part("look", "", index=0, id="1"), part("", A, index=0, id="")], "a"),
    "repeated name": ([part("look", A[:4], index=0, id="1"), part("look", A[4:], index=0, id="1")], "a"),
    "repeated name at the end": ([part("look", A, index=0, id="1"), part("look", "", index=0)], "a"),
    "split name": ([part("lo", index=0, id="1"), part("ok", index=0), part(None, A, index=0)], "a"),
    "name after arguments": ([part(None, A, index=0, id="1"), part("look", index=0)], "a"),
    "object arguments": ([part("look", {"key": "a"}, index=0, id="1")], "a"),
    "encoded twice": ([part("look", json.dumps(A), index=0, id="1")], "a"),
    "stand-in arguments": ([part("look", "{}", index=0, id="1"), part(None, A, index=0)], "a"),
    "sent twice": ([part("look", A, index=0, id="1"), part("look", A, index=0, id="1")], "a"),
    "an id for each delta": ([part("look", A[:4], index=0, id="1"), part(None, A[4:], index=0, id="2")], "a"),
    "braces and quotes in a string": (
        [part("look", '{"key": "}\\', id="1"), part(None, '"{"}'), part("look", B)],
        ['}"{', "b"],
    ),
    "no arguments": ([part("look", id="1")], ["default"]),
    "interleaved from five": (
        [part("look", A[:4], index=5, id="1"), part("look", B, index=6, id="2"), part(None, A[4:], index=5)],
        "ab",
    ),
    "stop on every chunk": ([chunk("stop"), part("look", A, index=0, id="1"), chunk("stop")], "a"),
    "legacy": (
        [chunk(function_call={"name": "look", "arguments": A[:4]}), chunk(function_call={"arguments": A[4:]})],
        "a",
    ),
    "hollow envelopes": (
        [
            {"choices": None},
            {"choices": [{"index": 0}]},
            b"id: 1\n: hi\n\ndata:\n\nretry: 5\n\n",
            b"stray line\n\n",
            part("look", A, id="1"),
        ],
        "a",
    ),
}


@pytest.mark.parametrize(("events", "keys"), SHAPES.values(), ids=SHAPES)
async def test_call_shapes(server, agent, looked_up, events, keys):
    server.play(reply(*events), "Done.")
    assert (await agent.run("Go.")).answer == "Done."
    assert results_in(server.requests[-1]) == list(keys)
    assert sorted(looked_up) == sorted(keys)


@pytest.mark.parametrize(
    ("arguments", "finish", "settings"),
    [
        ('{"key": "ha', "tool_calls", {}),
        ('{"key": 1e999}', "stop", {}),
        ("{}", "length", {}),
        ("{}", "content_filter", {}),
        ("{}", "tool_calls", {"max_tokens": 20}),
    ],
)
async def test_a_call_that_was_cut_off_never_runs(server, agent, make_agent, looked_up, arguments, finish, settings):
    server.play(reply(part("look", arguments, index=0, id="1"), finish=finish), "Sorry.")
    await make_agent(list(agent.tools), **settings).run("Go.")
    assert not looked_up
    assert "Nothing ran" in results_in(server.requests[-1])[0]


async def test_another_name_opens_a_call_after_one_without_arguments(server, agent, make_agent):
    server.play(reply(part("ping"), part("look", A)), "Done.")
    await make_agent([*agent.tools, tool(lambda: "pong", name="ping", effect="read")]).run("Go.")
    assert results_in(server.requests[-1]) == ["pong", "a"]


async def test_the_calls_before_a_cut_off_one_run_once(server, agent, looked_up):
    server.play(reply(call("look", key="a"), 0.05, call("look", index=1, key="b"), finish="length"), "Done.")
    await agent.run("Go.")
    first, second = results_in(server.requests[-1])
    assert (looked_up.count("a"), first, "cut off" in second) == (1, "a", True)


async def test_a_stream_that_breaks_after_a_remark_runs_nothing_and_goes_on(server, make_agent):
    written = []
    server.play([chunk(content="Saving."), call("save", key="a"), HANG_UP], reply(call("save", key="a")), "Saved.")
    agent = make_agent([tool(lambda key: written.append(key), name="save", effect="write")], allow=["save"])
    said = [event.text async for event in agent.stream("Go.") if isinstance(event, Text)]
    assert (said, written) == (["Saving.", "Saved."], ["a"])
    assert "Nothing ran" in results_in(server.requests[1])[0]


async def test_a_line_that_drops_after_the_finish_loses_nothing(server, agent):
    server.play([chunk(content="Whole"), chunk("stop"), HANG_UP])
    done = await agent.run("Go.")
    assert (done.answer, done.cut_short) == ("Whole", "")


async def test_an_unknown_finish_reason_is_shown_and_is_no_failure(server, agent):
    server.play(reply("Whole", finish="all_done"))
    _, notice, done = [event async for event in agent.stream("Go.")]
    assert ("all_done" in notice.message, done.answer, done.cut_short) == (True, "Whole", "")


def test_long_arguments_are_not_parsed_at_each_brace(monkeypatch):
    parsed, parse = [], accumulator._json_values
    monkeypatch.setattr(accumulator, "_json_values", lambda text: parsed.append(text) or parse(text))
    draft = Accumulator({})
    pieces = [piece for text in ['{"code": "', *["f() {}"] * 1000, '"}'] for piece in draft.call(0, "1", "run", text)]
    assert (pieces[-1].arguments, len(parsed)) == ({"code": "f() {}" * 1000}, 1)


COUNTS = {"prompt_tokens": 35, "completion_tokens": 12}


@pytest.mark.parametrize(
    ("event", "usage"),
    [
        ({"choices": [], "usage": COUNTS | {"prompt_tokens_details": {"cached_tokens": 30}}}, Usage(35, 12, 30)),
        ({"choices": [{"usage": COUNTS | {"cached_tokens": 5}}]}, Usage(35, 12, 5)),
        ({"usage": COUNTS, "timings": {"cache_n": 9}}, Usage(35, 12, 9)),
        ({"x_groq": {"usage": COUNTS}}, Usage(35, 12)),
        ({"usage": COUNTS | {"total_tokens": 109, "prompt_cache_hit_tokens": 7}}, Usage(35, 74, 7)),
    ],
)
async def test_the_last_usage_wins_wherever_it_is(server, agent, event, usage):
    server.play([chunk(content="Hi") | {"usage": {"prompt_tokens": 1}}, chunk("stop"), event])
    assert (await agent.run("Go.")).usage == usage


async def test_missing_usage_is_estimated(server, agent):
    server.play([chunk("stop", content="Hi")])
    usage = (await agent.run("Go.")).usage
    assert usage.estimated
    assert usage.input_tokens > 0


@pytest.mark.parametrize(
    "steps",
    [
        [chunk(reasoning="plan", reasoning_content="plan"), "Hi"],
        [chunk(content=[{"type": "thinking", "thinking": [{"type": "text", "text": "plan"}]}]), "Hi"],
        ["\n<thi", "nk>pl", "an</th", "ink>\n\n", chunk(content=[{"type": "text", "text": "Hi"}])],
        ["[THINK]plan[/THINK]Hi"],
        ["plan</think>Hi"],
    ],
)
async def test_reasoning_is_kept_apart(server, agent, steps):
    server.play(reply(*steps))
    events = [event async for event in agent.stream("Go.")]
    assert "".join(event.text for event in events if isinstance(event, Reasoning)) == "plan"
    assert "".join(event.text for event in events if isinstance(event, Text)) == events[-1].answer == "Hi"


async def test_a_lone_closing_tag_is_learned(server, agent):
    server.play(reply("plan</thi", "nk>Hi"), reply("more</think>Again"), "Plain")
    assert (await agent.run("Go.")).answer == "Hi"
    for answer in ("Again", "Plain"):
        assert "".join([event.text async for event in agent.stream("Go.") if isinstance(event, Text)]) == answer


@pytest.mark.parametrize(
    "text",
    ["Use `</think>` to close.", "It opens with <think> and closes with </think>.", "a\u2028b <", "    indented"],
)
async def test_text_is_left_alone(server, agent, text):
    server.play(reply(*text))
    assert (await agent.run("Go.")).answer == text


async def test_a_character_split_between_deltas_is_whole(server, agent):
    server.play(reply("\ud83d", "\ude00!"))
    events = [event async for event in agent.stream("Go.")]
    assert "".join(event.text for event in events if isinstance(event, Text)) == events[-1].answer == "😀!"


@pytest.mark.parametrize(
    "ending",
    [
        [chunk("length")],
        [chunk("sensitive")],
        [chunk("error")],
        [{"error": {"code": 502}}],
        [HANG_UP],
        [chunk("stop"), chunk("stop"), HANG_UP],
        [],
    ],
)
async def test_an_answer_that_was_cut_short_says_so_and_is_not_repeated(server, agent, ending):
    server.play([chunk(content="Half"), *ending])
    done = await agent.run("Go.")
    assert (done.answer, len(server.requests)) == ("Half", 1)
    assert "cut short" in done.cut_short


async def test_a_reply_that_is_no_stream(server, agent, make_agent, looked_up):
    made = [call("look", key=key)["choices"][0]["delta"]["tool_calls"][0] | {"id": ""} for key in "ab"]
    server.play(
        *(Plain({"choices": [{"message": message}]}) for message in ({"tool_calls": made}, {"content": "Done."}))
    )
    assert (await make_agent(list(agent.tools), stream=False).run("Go.")).answer == "Done."
    assert sorted(looked_up) == ["a", "b"]
    assert "stream" not in server.requests[0]


def pieces_of(data, text):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=8)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 2)
    | st.sampled_from(["", "a", "{", "{}", A, "message", "function_call"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "type", "id"]), inner),
    max_leaves=4,
)
ARGUMENTS = st.dictionaries(st.text(max_size=3), st.text('{}"\\天 ', max_size=6) | JSON, max_size=3)


@given(st.lists(ARGUMENTS, min_size=1, max_size=3), st.booleans(), st.sampled_from(["\n", "\r\n"]), st.data())
def test_any_split_of_a_stream_gives_the_same_calls(wanted, indexed, line_end, data):
    events = []
    for at, arguments in enumerate(wanted):
        index = {"index": at} if indexed else {}
        events.append(part("look", id=f"id{at}", **index))
        events += [part(None, piece, **index) for piece in pieces_of(data, json.dumps(arguments, ensure_ascii=False))]
    body = "".join(f"data: {json.dumps(event, ensure_ascii=False)}{line_end * 2}" for event in events).encode()

    reader, draft = EventReader(), Accumulator({})
    early = [
        piece for bytes_ in pieces_of(data, body) for event in reader.feed(bytes_) for piece in chat.read(event, draft)
    ]
    calls = draft.message("").calls
    assert [(call.name, call.arguments, call.problem) for call in calls] == [("look", item, "") for item in wanted]
    assert all(piece in calls for piece in early if hasattr(piece, "arguments"))


def shaped(**fields):
    return st.fixed_dictionaries({}, optional={name: shape | JSON for name, shape in fields.items()})


FUNCTION = shaped(name=JSON, arguments=JSON, call_id=JSON, type=JSON, content=JSON, summary=JSON)
DELTA = shaped(
    content=JSON,
    reasoning=JSON,
    reasoning_details=JSON,
    function_call=FUNCTION,
    tool_calls=st.lists(shaped(index=JSON, id=JSON, function=FUNCTION), max_size=2),
)
EVENT = shaped(
    choices=st.lists(shaped(delta=DELTA, message=DELTA, finish_reason=JSON, logprobs=JSON), max_size=1),
    usage=shaped(prompt_tokens=JSON, total_tokens=JSON),
    type=st.sampled_from(["response.output_item.added", "response.output_item.done", "response.completed"]),
    item=FUNCTION,
    output=st.lists(FUNCTION, max_size=2),
)


@given(st.lists(EVENT, max_size=4), st.binary(max_size=20), st.sampled_from([chat, responses]))
def test_no_input_gives_a_traceback(events, noise, api):
    reader, draft = EventReader(), Accumulator({})
    try:
        for event in [*events, *reader.feed(b"data: " + noise), *reader.close()]:
            list(api.read(event, draft))
    except Failure as failure:
        assert failure.message
    ids = [call.id for call in draft.message("").calls]
    assert len(set(ids)) == len(ids)
