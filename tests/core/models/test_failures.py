import asyncio
import socket
import threading

import pytest

from assistant_core.errors import ModelError, UsageError
from assistant_core.events import Retrying
from assistant_core.models.wire import sse
from assistant_core.models.wire.failures import Failure
from support.server import ModelServer, Plain, chunk, refusal, reply

NOW = {"retry-after": 0}


def error(message, **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (429, error("You exceeded your current quota", code="insufficient_quota"), "billing"),
        (429, error("You exceeded your current quota, see #token-limit", code="insufficient_quota"), "passing"),
        (429, [error("You exceeded your current quota", details=[{"quotaId": "RequestsPerMinute"}])], "passing"),
        (429, [error("You exceeded your current quota", details=[{"quotaId": "RequestsPerDay"}])], "billing"),
        (429, error("x", type="exceeded_current_quota_error"), "billing"),
        (429, error("x", type="rate_limit_reached_error"), "passing"),
        (429, error("请充值", code="1113"), "billing"),
        (400, error("x", code="Arrearage"), "billing"),
        (400, error("Your credit balance is too low"), "billing"),
        (402, "", "billing"),
        (429, error("tokens per minute (TPM): Limit 8000, Used 7000, Requested 2000"), "passing"),
        (400, [error("API key not valid", code=400)], "key"),
        (404, error("model 'x' not found"), "model"),
        (200, error("Provider returned error", code=429), "passing"),
        (200, {"error": "Model crashed"}, "passing"),
        (200, error("blocked", code=400), "refused"),
        (200, error("blocked", code="403"), "refused"),
        (200, error("blocked", type="BadRequestError"), "refused"),
        (200, error("no money", status_code=402), "billing"),
        (503, "<html><title>Busy</title>", "passing"),
    ],
)
def test_kinds(status, body, kind):
    assert Failure(body, status).kind == kind


@pytest.mark.parametrize(
    ("body", "window"),
    [
        (error("This model's maximum context length is 8192 tokens. You requested 9000"), 8192),
        (error("prompt is too long: 9000 tokens > 8192 maximum"), 8192),
        (error("input length and `max_tokens` exceed context limit: 8000 + 1000 > 8192"), 8192),
        ([error("The input token count (9000) exceeds the maximum number of tokens allowed (8192).")], 8192),
        ({"object": "error", "message": "Prompt is too large for model with 8192 maximum context length"}, 8192),
        (error("Your request exceeded model token limit: 8192"), 8192),
        (error("Range of input length should be [1, 8192]"), 8192),
        (error("x", type="exceed_context_size_error", n_prompt_tokens=9000, n_ctx=8192), 8192),
        ({"error": "The model is loaded with context length of only 8192 tokens"}, 8192),
        (error("Please reduce the length of the messages"), None),
        (error("Your input exceeds the context window of this model"), None),
        (error("the prompt is longer than the context length"), None),
    ],
)
def test_overflows(body, window):
    failure = Failure(body, 400)
    assert (failure.kind, failure.window) == ("overflow", window)


def test_a_request_above_the_minutes_allowance_must_shrink_but_is_no_window():
    failure = Failure(error("tokens per minute (TPM): Limit 8000, Requested 9500"), 429)
    assert (failure.kind, failure.token_limit, failure.window) == ("overflow", 8000, None)


def test_the_wait_that_a_server_asks_for():
    assert Failure("", 429, {"retry-after-ms": "250", "retry-after": "1"}).retry_after == 0.25
    assert Failure("", 429, {"retry-after": "Wed, 21 Oct 2099 07:28:00 GMT"}).retry_after > 1e9
    assert Failure([error("x", details=[{"retryDelay": "26s"}])], 429).retry_after == 26
    assert Failure("", 429, {"retry-after": "soon"}).retry_after is None


@pytest.mark.parametrize(
    "trouble",
    [
        refusal("Slow down", 429, NOW),
        [chunk(content="")],
        reply(),
        reply(chunk(reasoning="hm")),
        [chunk(), error("overloaded", code=502)],
    ],
    ids=["throttled", "just ends", "empty", "only reasoning", "error in the stream"],
)
async def test_a_passing_failure_is_retried_visibly(server, make_agent, trouble):
    server.play(trouble, "Fine.")
    events = [event async for event in make_agent().stream("Go.")]
    assert events[-1].answer == "Fine."
    assert sum(isinstance(event, Retrying) for event in events) == 1


@pytest.mark.parametrize(
    ("trouble", "said", "requests"),
    [
        (refusal("Busy", 503, NOW), r"\(503\): Busy", 4),
        (refusal("Later", 429, {"retry-after": 3600}), "wait of 3600 s", 1),
        (refusal("No money", 429, NOW, code="insufficient_quota"), "No money. Check its billing", 1),
        (refusal("Bad key sk-0123456789", 401), r"refused the key \(401\): Bad key \[hidden\]. Set OPENAI_API_KEY", 1),
        (refusal("The model `scripted` does not exist", 404), "Name another with -m .* It has scripted", 1),
        (refusal("Provider returned error", metadata={"raw": "the real cause"}), "the real cause", 1),
        (Plain("<!DOCTYPE html><title>Log in</title>"), "Log in.*Check the base URL", 1),
        (Plain({"error": {"message": "blocked", "code": 403}}), "blocked", 1),
        (Plain({"code": 1113, "msg": "余额不足"}), "余额不足. Check its billing", 1),
        (Plain({"error": "Unexpected endpoint or method. Returning 200 anyway"}), "most end in /v1", 1),
        ([b'event: error\ndata: {"message": "blocked", "code": 400}\n\n'], "blocked", 1),
        ([b'error: {"message": "blocked", "code": 400}\n\n'], "blocked", 1),
    ],
)
async def test_a_lasting_failure_gets_one_clear_message(server, make_agent, monkeypatch, trouble, said, requests):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    server.play(trouble)
    with pytest.raises(ModelError, match=said):
        await make_agent().run("Go.")
    assert len(server.requests) == requests


async def test_a_refused_connection(make_agent):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="Cannot reach .* refused"):
            await make_agent(base_url=f"http://127.0.0.1:{unheard.getsockname()[1]}/v1", model="m").run("Go.")


@pytest.mark.parametrize("beat", [b": alive\n\n", {"type": "ping"}, chunk(content="")])
async def test_keep_alives_are_not_progress(server, make_agent, beat):
    server.play([beat, 0.05] * 200)
    with pytest.raises(ModelError, match="no progress"):
        await make_agent(stall_timeout=0.3, retries=0).run("Go.")


async def test_a_stream_left_open_after_its_end_is_not_waited_for(server, make_agent):
    never = threading.Event()
    server.play([*reply("Done."), never])
    assert (await make_agent(stall_timeout=30).run("Go.")).cut_short == ""
    never.set()


async def test_a_stream_left_open_after_its_finish_reason_is_whole(server, make_agent, monkeypatch):
    monkeypatch.setattr(sse, "FINISHED_SECONDS", 0.1)
    never = threading.Event()
    server.play([*reply("Done.")[:-1], never])
    done = await asyncio.wait_for(make_agent().run("Go."), 30)
    assert (done.answer, done.cut_short, done.usage.output_tokens) == ("Done.", "", 20)
    never.set()


async def test_the_fallback_model_answers_when_the_first_cannot(server, make_agent):
    server.play(refusal("No money", 402))
    with ModelServer("From the spare.") as spare:
        agent = make_agent(fallback_model="spare:small", **{"providers.spare": {"base_url": spare.url}})
        events = [event async for event in agent.stream("Go.")]
    assert events[-1].answer == "From the spare."
    assert "Falling back to spare:small" in events[0].message


async def test_a_key_from_a_command_and_no_ambient_headers(server, make_agent, monkeypatch):
    monkeypatch.setenv("ASSISTANT_API_KEY_COMMAND", "echo from-the-vault")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nAuthorization: Bearer private")
    await make_agent().run("Go.")
    assert server.headers[0]["authorization"] == "Bearer from-the-vault"
    assert "private" not in str(server.headers)

    monkeypatch.setenv("ASSISTANT_API_KEY_COMMAND", "exit 3")
    with pytest.raises(UsageError, match="printed no key"):
        await make_agent().run("Go.")
