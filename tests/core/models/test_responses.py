"""The Responses API. What the test server sends and receives is checked against the SDK's own types."""

import pytest
from openai.types.responses import Response, ResponseStreamEvent
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import TypeAdapter

from assistant_core import tool
from assistant_core.errors import ModelError
from assistant_core.events import Reasoning
from assistant_core.messages import Attachment, Usage
from support.server import Plain, refusal

THOUGHT = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [{"type": "summary_text", "text": "plan"}],
    "encrypted_content": "X",
}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "double", "arguments": '{"n": 2}'}
NEEDS_RESPONSES = refusal("Function tools with reasoning_effort are not supported for it", param="reasoning_effort")


@tool(effect="read")
def double(n: int) -> int:
    return 2 * n


def said(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content}


def response(*output, status="completed", **fields):
    usage = {
        "input_tokens": 10,
        "output_tokens": 5,
        "total_tokens": 15,
        "input_tokens_details": {"cached_tokens": 4, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 1},
    }
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "scripted", "status": status}
    body = {**head, "output": output, "usage": usage, "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    Response.model_validate(body | fields)
    return body | fields


@pytest.fixture(scope="module")
def streamed():
    adapter = TypeAdapter(ResponseStreamEvent)

    def stream(*output, status="completed", **fields):
        events = []
        for at, item in enumerate(output):
            place = {"output_index": at, "item_id": item["id"]}
            begun = item | {"arguments": ""} if item["type"] == "function_call" else item
            events.append({"type": "response.output_item.added", "output_index": at, "item": begun})
            if item["type"] == "message":
                delta = {"type": "response.output_text.delta", "content_index": 0, "logprobs": []}
                events += [delta | place | {"delta": letter} for letter in item["content"][0]["text"]]
            elif item["type"] == "reasoning":
                events.append(
                    {"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": "plan"} | place
                )
            else:
                events.append({"type": "response.function_call_arguments.delta", "delta": item["arguments"]} | place)
            events.append({"type": "response.output_item.done", "output_index": at, "item": item})
        events.append({"type": f"response.{status}", "response": response(*output, status=status, **fields)})
        events = [event | {"sequence_number": number} for number, event in enumerate(events)]
        for event in events:
            adapter.validate_python(event)
        return events

    return stream


async def test_a_tool_round_replays_the_reasoning(server, make_agent, streamed):
    server.play(streamed(THOUGHT, CALL), streamed(said("Four.")))
    image = Attachment("a.png", "AAAA", "image/png")
    events = [event async for event in make_agent([double], api="responses").stream("Go.", attachments=[image])]

    assert Reasoning("plan") in events
    assert (events[-1].answer, events[-1].usage) == ("Four.", Usage(20, 10, 8))
    sent = server.requests[-1]
    assert (server.paths[-1], sent["store"], sent["include"]) == (
        "/v1/responses",
        False,
        ["reasoning.encrypted_content"],
    )
    assert sent["input"][1:] == [
        THOUGHT,
        {key: value for key, value in CALL.items() if key != "id"},
        {"type": "function_call_output", "call_id": "call_1", "output": "4"},
    ]
    adapter = TypeAdapter(ResponseCreateParamsStreaming)
    assert len(list(adapter.validate_python(sent)["tools"])) == 1


async def test_without_streaming(server, make_agent):
    server.play(Plain(response(THOUGHT, CALL)), Plain(response(said("Four."))))
    assert (await make_agent([double], api="responses", stream=False).run("Go.")).answer == "Four."
    assert server.requests[-1]["input"][-1]["output"] == "4"


async def test_an_incomplete_or_failed_response(server, make_agent, streamed):
    agent = make_agent(api="responses")
    server.play(streamed(said("Ha"), status="incomplete", incomplete_details={"reason": "max_output_tokens"}))
    assert "length limit" in (await agent.run("Go.")).cut_short
    server.play(streamed(status="failed", error={"code": "invalid_prompt", "message": "Not that."}))
    with pytest.raises(ModelError, match="Not that"):
        await agent.run("Go.")
    assert len(server.requests) == 2  # a refused prompt is not sent again


async def test_a_model_that_needs_it_is_switched_over(server, make_agent, streamed):
    server.play(lambda body: streamed(said("Fine.")) if "input" in body else NEEDS_RESPONSES)
    agent = make_agent([double])
    assert [(await agent.run("Go.")).answer for _ in range(2)] == ["Fine.", "Fine."]
    assert server.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]


async def test_where_there_is_no_such_api_reasoning_is_switched_off(server, make_agent):
    def chat_only(body):
        if "input" in body:
            return refusal("Not found", 404)
        return "Fine." if body.get("reasoning_effort") == "none" else NEEDS_RESPONSES

    server.play(chat_only)
    events = [event async for event in make_agent([double]).stream("Go.")]
    assert "reasoning off" in events[0].message
    assert events[-1].answer == "Fine."
