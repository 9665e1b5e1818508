"""Servers that refuse something, or need something back."""

import json
import re
import socket

import pytest

from assistant_core import tool
from assistant_core.errors import ContextOverflow
from assistant_core.events import Notice
from assistant_core.messages import Attachment
from assistant_core.storage.store import Store
from support.server import ModelServer, Plain, call, calls, chunk, refusal, reply, results_in


@tool(effect="read")
def look(key: str, depth: int = 5) -> str:
    return ""


def extra_forbidden(*location):
    detail = [{"type": "extra_forbidden", "loc": ["body", *location], "msg": "Extra inputs are not permitted"}]
    return Plain({"object": "error", "message": {"detail": detail}}, 422)


def assistant_messages(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


async def test_the_default_request_is_minimal(server, make_agent):
    await make_agent().run("Go.")
    assert server.requests[0].keys() == {"model", "messages", "stream", "stream_options"}


@pytest.mark.parametrize(
    ("key", "complaint"),
    [
        ("stream_options", refusal("Unknown parameter", code="unknown_parameter", param="stream_options")),
        ("stream_options", extra_forbidden("stream_options")),
        ("stream_options", Plain([{"error": {"code": 400, "message": 'Unknown name "stream_options"'}}], 400)),
        ("temperature", refusal("invalid temperature: only 1 is allowed for this model")),
        ("reasoning_effort", refusal("Unsupported parameter: 'reasoning_effort'")),
        ("max_tokens", refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")),
    ],
)
async def test_a_refused_key_is_dropped_and_that_is_remembered(server, make_agent, key, complaint):
    server.play(lambda body: complaint if key in body else "Fine.")
    store, settings = Store(), {"temperature": 0.2, "max_tokens": 99, "reasoning_effort": "low"}
    for _ in range(2):
        assert (await make_agent(store=store, **settings).run("Go.")).answer == "Fine."
    first, *later = server.requests
    assert [first.keys() - body.keys() for body in later] == [{key}, {key}]
    assert key != "max_tokens" or later[0]["max_completion_tokens"] == 99

    await make_agent(store=store, model="another", **settings).run("Go.")
    assert key in server.requests[3]


@pytest.mark.parametrize(
    ("wanted", "said"), [(True, "Streaming is not supported"), (False, "only support stream mode")]
)
async def test_a_server_that_only_streams_or_never_does_gets_its_way(server, make_agent, wanted, said):
    server.play(lambda body: refusal(said) if ("stream" in body) == wanted else "Fine.")
    assert (await make_agent(stream=wanted).run("Go.")).answer == "Fine."
    assert ("stream_options" in server.requests[-1]) != wanted


@pytest.mark.parametrize("ending", ["?api-version=1", "/?api-version=1", "/chat/completions?api-version=1"])
async def test_a_base_url_may_have_a_query(server, make_agent, ending):
    await make_agent(base_url=server.url + ending).run("Go.")
    assert server.paths == ["/v1/chat/completions?api-version=1"]


async def test_a_refused_value_says_nothing_about_another(server, make_agent):
    server.play(lambda body: refusal("temperature must be at most 2") if body.get("temperature") == 9 else "Fine.")
    store = Store()
    for temperature in (9, 0.5):
        await make_agent(store=store, temperature=temperature).run("Go.")
    assert [body.get("temperature") for body in server.requests] == [9, None, 0.5]


@pytest.mark.parametrize(
    "said", ["stream disconnected", "Unknown error in the image service", "max_tokens worker died", "content was null"]
)
async def test_a_passing_failure_teaches_nothing(server, make_agent, said):
    server.play(refusal(said, 500, {"retry-after": 0}), "Fine.")
    store = Store()
    await make_agent([look], store=store, max_tokens=99).run("Go.")
    assert server.requests[0] == server.requests[1]
    assert not store.items("quirks")


async def test_a_guess_that_did_not_help_is_not_kept(server, make_agent):
    complaint = refusal("temperature is not supported with reasoning")
    server.play(
        reply(chunk(reasoning="why"), call("look", key="a")), lambda body: complaint if "temperature" in body else "Ok."
    )
    await make_agent([look], temperature=0.2).run("Go.")
    assert assistant_messages(server.requests[-1])[0]["reasoning"] == "why"


async def test_an_overflow_corrects_the_listed_window_until_the_listing_changes(server, make_agent):
    server.play(refusal("maximum context length is 8000 tokens"))
    store = Store()
    with pytest.raises(ContextOverflow):
        await make_agent(store=store).run("Go.")
    assert await make_agent(store=store).model.window() == 8000
    server.pages["/v1/models"]["data"][0]["max_model_len"] = 64_000
    assert await make_agent(store=store).model.window() == 64_000


async def test_the_user_hears_when_their_own_setting_is_dropped(server, make_agent):
    server.play(refusal("temperature is not supported"), "Fine.")
    events = [event async for event in make_agent(temperature=0).stream("Go.")]
    assert any(isinstance(event, Notice) and "temperature" in event.message for event in events)


@pytest.mark.parametrize(
    ("field", "text"), [("reasoning", "why"), ("reasoning_content", "why"), ("reasoning_content", "")]
)
async def test_reasoning_goes_back_under_its_own_name_in_later_turns_too(server, make_agent, field, text):
    server.play(reply(chunk(**{field: text}), call("look", key="a")), "Done.")
    agent = make_agent([look])
    await agent.run("Go.")
    await agent.run("Again.")
    sent = assistant_messages(server.requests[-1])[0]
    assert {key: value for key, value in sent.items() if key.startswith("reasoning")} == {field: text}


@pytest.mark.parametrize("is_enough", [lambda text: text is not None, bool], ids=["empty will do", "needs text"])
async def test_reasoning_is_filled_in_where_it_is_required(server, make_agent, is_enough):
    def strict(body):
        complete = all(is_enough(message.get("reasoning_content")) for message in assistant_messages(body))
        return "Done." if complete else refusal("thinking is enabled but reasoning_content is missing in message 2")

    server.play(calls(("look", {"key": "a"})), strict)
    assert (await make_agent([look]).run("Go.")).answer == "Done."


@pytest.mark.parametrize(
    "complaint",
    [refusal("property 'reasoning_content' is unsupported"), extra_forbidden("messages", 2, "reasoning_content")],
)
async def test_reasoning_is_left_out_where_it_is_refused(server, make_agent, complaint):
    server.play(
        reply(chunk(reasoning_content="why"), call("look", key="a")),
        lambda body: complaint if "reasoning" in json.dumps(body) else "Done.",
    )
    assert (await make_agent([look]).run("Go.")).answer == "Done."


async def test_reasoning_details_are_merged_and_replayed(server, make_agent):
    text, secret = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "index": 0, "data": "X"}
    pieces = [text | {"text": "a", "signature": ""}, text | {"text": "b"}, text | {"signature": "SIG"}, secret, secret]
    server.play(reply(*(chunk(reasoning_details=[piece]) for piece in pieces), call("look", key="a")), "Done.")
    await make_agent([look]).run("Go.")
    [sent] = assistant_messages(server.requests[-1])
    assert sent["reasoning_details"] == [text | {"text": "ab", "signature": "SIG"}, secret, secret]


async def test_switching_providers_remaps_ids_and_keeps_private_state_home(server, make_agent):
    signed = call("look", id="functions.look:0", key="a")
    signed["choices"][0]["delta"]["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "SIG"}}
    server.play(reply(chunk(reasoning="why"), signed), "Done.")

    def wants_signature(body):
        return "Other." if "thought_signature" in json.dumps(body) else refusal("Call is missing a thought_signature")

    with ModelServer(wants_signature) as other:
        agent = make_agent([look], **{"providers.other": {"base_url": other.url}})
        await agent.run("Go.")
        agent.model = "other:big"
        assert (await agent.run("Again.")).answer == "Other."

    [at_home] = assistant_messages(server.requests[-1])[0]["tool_calls"]
    assert (at_home["id"], at_home["extra_content"]["google"]["thought_signature"]) == ("functions.look:0", "SIG")
    assert re.fullmatch(r"[A-Za-z0-9]{9}", assistant_messages(other.requests[-1])[0]["tool_calls"][0]["id"])
    assert not re.search("SIG|why", json.dumps(other.requests))


@pytest.mark.parametrize(
    ("is_refused", "complaint"),
    [
        (
            lambda m: len(m.get("tool_call_id", "123456789")) != 9,
            "Tool call id must be a-z, A-Z, 0-9, with a length of 9.",
        ),
        (lambda m: m["content"] is None, "messages[2].content must be a string"),
        (lambda m: m["role"] == "system", "System role not supported"),
        (lambda m: isinstance(m["content"], list), "This model does not support image input"),
    ],
)
async def test_a_refused_kind_of_message_is_reworded(server, make_agent, is_refused, complaint):
    def strict(body):
        if any(map(is_refused, body["messages"])):
            return refusal(complaint)
        return "Done." if results_in(body) else calls(("look", {"key": "a"}))

    server.play(strict)
    image = Attachment("a.png", "AAAA", "image/png")
    assert (await make_agent([look]).run("Go.", attachments=[image])).answer == "Done."


async def test_tool_names_are_made_safe_and_mapped_back(server, make_agent):
    names = ["a.b", "a_b", "查询", "删除", "x" * 80]
    tools = [tool(lambda name=name: name, name=name, effect="read") for name in names]
    server.play(lambda body: calls(*[(offered["function"]["name"], {}) for offered in body["tools"]]), "Done.")
    await make_agent(tools).run("Go.")
    assert all(re.fullmatch(r"[\w-]{1,64}", t["function"]["name"], re.ASCII) for t in server.requests[0]["tools"])
    assert results_in(server.requests[-1]) == names


async def test_defaults_are_spelled_out_for_ollama_at_any_address(server, make_agent):
    server.pages = {"/api/ps": {"models": []}}
    await make_agent([look]).run("Go.")
    assert (
        server.requests[0]["tools"][0]["function"]["parameters"]["properties"]["depth"]["description"] == "(default 5)"
    )


@pytest.mark.parametrize(
    "complaint",
    [
        "scripted does not support tools",
        '"auto" tool choice requires --enable-auto-tool-choice',
        "Unknown field: tools",
        "No endpoints found that support tool use",
        "Function calling is not enabled for this model",
    ],
)
async def test_a_server_without_tools_gets_them_in_the_prompt(server, make_agent, complaint):
    ran = []

    def toolless(body):
        if "tools" in body:
            return refusal(complaint)
        return "Done." if ran else '<tool_call>{"name": "note", "arguments": {"key": "a"}}</tool_call>'

    server.play(toolless)
    assert (
        await make_agent([tool(lambda key: ran.append(key), name="note", effect="read")]).run("Note a.")
    ).answer == "Done."
    assert ran == ["a"]
    assert sum("tools" in body for body in server.requests) == 1


@pytest.mark.parametrize("written", ['{"name": "look", "arguments": {"bad": 1}}', ""])
async def test_a_call_that_the_server_rejects_goes_back_to_the_model(server, make_agent, written):
    server.play(refusal("key is missing", code="tool_use_failed", failed_generation=written), "Sorry.")
    assert (await make_agent([look]).run("Go.")).answer == "Sorry."
    assert "key is missing" in results_in(server.requests[-1])[0]


@pytest.mark.parametrize(
    ("listed", "pages"),
    [
        ({"max_model_len": 8000}, {}),
        ({"context_window": 8000}, {"/props": Plain("<html>")}),
        ({"meta": {"n_ctx": 8000, "n_ctx_train": 99}}, {}),
        ({}, {"/props": {"default_generation_settings": {"n_ctx": 8000}}}),
        ({}, {"/props": {"role": "router"}, "/props?model=scripted": {"default_generation_settings": {"n_ctx": 8000}}}),
        (
            {},
            {
                "/api/ps": {
                    "models": [{"name": "x", "context_length": 9}, {"name": "scripted:latest", "context_length": 8000}]
                }
            },
        ),
        (
            {},
            {
                "/api/v1/models": {
                    "models": [{"key": "scripted", "loaded_instances": [{"config": {"context_length": 8000}}]}]
                }
            },
        ),
        ({"max_context_length": 99}, {"/api/v0/models": {"data": [{"id": "scripted", "loaded_context_length": 8000}]}}),
    ],
)
async def test_the_window_is_found_out(server, make_agent, listed, pages):
    server.pages = {"/v1/models": {"data": [{"id": "scripted", **listed}]}, **pages}
    assert await make_agent().model.window() == 8000
    assert await make_agent(context_window=123).model.window() == 123


async def test_a_local_server_is_asked_again_once_it_has_loaded_the_model(server, make_agent):
    server.pages = {}
    agent = make_agent()
    assert await agent.model.window() is None
    await agent.run("Go.")
    server.pages["/api/ps"] = {"models": [{"model": "scripted", "context_length": 4096}]}
    assert await agent.model.window() == 4096


async def test_a_server_that_starts_late_is_still_asked(make_agent):
    late = ModelServer()
    late.server_close()
    model = make_agent(base_url=late.url, model="scripted").model
    assert await model.window() is None
    late.socket = socket.create_server(late.server_address)
    with late:
        assert await model.window() == 128_000


async def test_a_server_that_drops_input_silently_is_caught(server, make_agent):
    server.play([chunk("stop", content="Hm.") | {"usage": {"prompt_tokens": 3900, "completion_tokens": 2}}])
    events = [event async for event in make_agent().stream("word " * 20_000)]
    assert any(isinstance(event, Notice) and "OLLAMA_CONTEXT_LENGTH" in event.message for event in events)


async def test_with_no_key_a_running_local_server_is_found(make_agent):
    with ModelServer() as other_app, ModelServer("Found.") as running:
        other_app.pages = {"/v1/models": Plain("<html>")}
        urls = {"ollama": other_app.url, "lmstudio": running.url}
        agent = make_agent(**{f"providers.{name}": {"base_url": url} for name, url in urls.items()})
        assert (await agent.run("Go.")).answer == "Found."
        assert agent.model.name == "lmstudio:scripted"
