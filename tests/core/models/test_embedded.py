"""The real engine, converter and hub client, on a tiny model."""

import asyncio
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from typing import Literal

import pytest
from huggingface_hub import constants

from assistant_core import tool
from assistant_core.errors import ModelError, UsageError
from assistant_core.events import Notice, Text, Working
from assistant_core.messages import Message
from assistant_core.models.embedded import model, weights
from assistant_core.models.embedded.engine import Engine
from assistant_core.models.embedded.slots import SlottedModel
from assistant_core.models.guided.exchanges import exchanges_in
from assistant_core.models.guided.steps.filling import filling
from assistant_core.models.wire.connection import Connection
from assistant_core.settings.folders import cache_folder
from assistant_core.settings.providers import Provider
from support.tiny_model import SPECIAL, TOOL_TEMPLATE, Hub, write_model

pytest.importorskip("xllamacpp")
BEST, LESSER = (source.repository for source in weights.DEFAULTS)
QUICK = {"max_tokens": 3, "local.threads": 1}


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    with Hub() as running:
        monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "ENDPOINT", running.url)
        template = running.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        yield running


@pytest.fixture
def tiny(tmp_path):
    return write_model(tmp_path / "tiny")


@tool(effect="read", examples=[("Look up the key k", {"key": "k"})])
def lookup(key: str) -> str:
    """Find a value."""
    return key


def obtain(wanted=None, report=lambda _: None):
    return weights.obtain(wanted, "Q4_0", report)


def saved_prompts():
    """The text of each saved slot, whose file has a head of three numbers and then the tokens."""
    for file in (cache_folder() / "prompts").iterdir():
        data = file.read_bytes()
        tokens = struct.unpack_from(f"<{struct.unpack_from('<I', data, 8)[0]}i", data, 12)
        yield bytes(token - len(SPECIAL) for token in tokens if len(SPECIAL) <= token < 256).decode(errors="replace")


async def test_the_lesser_model_is_fetched_when_the_best_is_refused(hub, tiny, make_agent, capfd):
    hub.repositories[LESSER] = tiny
    assert not model.is_downloaded()
    events = []
    done = await make_agent(model="local", **QUICK).run("Hi", emit=events.append)

    assert done.answer == "aaa"
    notice = next(event.message for event in events if isinstance(event, Notice))
    assert "lesser SmolLM2" in notice and f"{BEST} (status 403)" in notice
    finished = {event.label.split()[0] for event in events if isinstance(event, Working) and event.done == event.total}
    assert finished == {"Downloading", "Converting"}
    assert capfd.readouterr() == ("", "")

    hub.paths.clear()
    assert model.is_downloaded()
    assert (await make_agent(model="local", **QUICK).run("Hi")).answer == "aaa"
    assert hub.paths == []


def test_a_gguf_file_is_used_as_it_is(hub, tiny, tmp_path):
    served = hub.repositories[BEST] = hub.repositories["some/one"] = tmp_path / "served"
    served.mkdir()
    for name in (weights.DEFAULTS[0].file, "a-Q2_K.gguf", "mmproj-Q4_K_M.gguf"):
        (served / name).write_text(name)
    reports = []
    assert obtain(report=reports.append).read_text() == weights.DEFAULTS[0].file
    assert not any(isinstance(report, Notice) for report in reports)
    assert obtain(weights.parse("some/one")).name == weights.DEFAULTS[0].file
    assert obtain(weights.parse("some/one/a-Q2_K.gguf")).name == "a-Q2_K.gguf"
    assert obtain(weights.parse(str(served))) == served / weights.DEFAULTS[0].file


@pytest.mark.parametrize("stage", ["Downloading", "Converting"])
def test_an_interruption_leaves_nothing_broken(hub, tiny, tmp_path, stage):
    hub.repositories[LESSER] = tiny

    def interrupt(report):
        if isinstance(report, Working) and report.label.startswith(stage) and report.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        obtain(report=interrupt)
    assert not [file for kind in ("gguf", "partial", "incomplete") for file in tmp_path.rglob(f"*.{kind}")]
    assert obtain().read_bytes() == obtain(tiny).read_bytes()


def test_a_half_fetched_model_does_not_count_as_here(hub, tiny):
    hub.repositories[LESSER], hub.broken = tiny, {"model.safetensors"}
    with pytest.raises(ModelError, match="did not serve"):
        obtain()
    assert not model.is_downloaded()


def test_two_runs_at_once_share_one_conversion(hub, tiny):
    hub.repositories[LESSER] = tiny
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: obtain(), range(2))
    assert first == second and first.read_bytes() == obtain(tiny).read_bytes()


def test_another_architecture_is_refused_before_its_weights_are_fetched(hub, tmp_path):
    hub.repositories["some/other"] = write_model(tmp_path / "other", model_type="mamba")
    with pytest.raises(UsageError, match=r"mamba.*GGUF"):
        obtain(weights.parse("some/other"))
    assert not any("safetensors" in path for path in hub.paths)


@pytest.mark.parametrize("damaged", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_folder_is_named(tiny, damaged):
    (tiny / damaged).write_text("[1")
    with pytest.raises(UsageError, match="no complete model"):
        obtain(tiny)


async def test_what_is_no_model_gets_a_clear_error(folder, make_agent, capfd):
    (folder / "notes.gguf").write_text("not weights")
    with pytest.raises(ModelError, match=r"notes\.gguf could not be loaded"):
        await make_agent(model="local:notes.gguf").run("Hi")
    for missing in ("gone.gguf", "models/gone.gguf"):
        with pytest.raises(UsageError, match="There is no file"):
            await make_agent(model=f"local:{missing}").run("Hi")
    assert capfd.readouterr() == ("", "")


def test_a_platform_without_the_engine_is_told_what_to_do(make_agent, monkeypatch):
    monkeypatch.setattr(model, "find_spec", lambda _: None)
    with pytest.raises(UsageError, match="OPENAI_BASE_URL"):
        _ = make_agent(model="local").model


def test_the_offer_states_size_and_place(tmp_path):
    offer = model.offer()
    assert "2.7 GB" in offer and str(tmp_path / "hub") in offer


@pytest.mark.parametrize("template", [{}, {"template": TOOL_TEMPLATE}], ids=["guided", "native"])
async def test_saved_prompts_spare_the_reading_and_hold_nothing_of_the_user(tmp_path, make_agent, template):
    settings = {"model": f"local:{write_model(tmp_path / 'tiny', **template)}", "system": "zebra", **QUICK}
    first = make_agent([lookup], **settings)
    await first.run("quince")
    await first.run("walrus")
    saved = "\n".join(saved_prompts())
    assert "lookup" in saved and not any(word in saved for word in ("zebra", "quince", "walrus"))

    events = []
    usage = (await make_agent([lookup], **settings).run("other", emit=events.append)).usage
    assert usage.cached_tokens > 500 and not any(isinstance(event, Working) for event in events)


async def test_the_engine_holds_a_call_to_the_form_that_the_model_was_trained_on(tiny, make_agent):
    @tool(effect="read")
    def mark(grade: Literal["a", "b"], remark: Literal["aa", "bb"]):
        """Mark an essay."""

    agent = make_agent(**{"local.threads": 1})
    engine = Engine(obtain(tiny), 4096, agent.settings.local)
    provider = Provider(base_url=f"{engine.url}/v1", api_key=engine.key)
    step = filling(mark.spec, exchanges_in([Message("user", "Mark it")]), "")
    async with aclosing(SlottedModel(Connection(provider, agent.settings, agent.secrets), "tiny", engine)) as server:
        *_, reply = [piece async for piece in server.stream(step)]
    assert reply.message.content == '<tool_call>[{"name": "mark", "arguments": {"grade": "a", "remark": "aa"}}]'


async def test_a_damaged_saved_prompt_is_made_anew(tiny, make_agent):
    await make_agent(model=f"local:{tiny}", **QUICK).run("Hi")
    [file] = (cache_folder() / "prompts").iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    assert (await make_agent(model=f"local:{tiny}", **QUICK).run("Hi")).answer == "aaa"
    assert file.stat().st_size == len(whole)


async def test_nothing_is_saved_when_the_prompt_cache_is_off(tiny, make_agent):
    await make_agent([lookup], model=f"local:{tiny}", **QUICK, **{"local.prompt_cache": False}).run("Hi")
    assert not (cache_folder() / "prompts").exists()


async def test_the_window_setting_reaches_the_engine(tiny, make_agent):
    agent = make_agent(model=f"local:{tiny}", context_window=512, **{"local.threads": 1})
    done = await agent.run("Hi")
    assert await agent.model.window() == 512
    assert done.cut_short and done.usage.input_tokens + done.usage.output_tokens <= 512


async def test_a_stopped_turn_frees_the_engine(tiny, make_agent):
    agent = make_agent(model=f"local:{tiny}", max_tokens=200, **{"local.threads": 1})
    async with aclosing(agent.stream("Hi")) as events:
        async for event in events:
            if isinstance(event, Text):
                break
    assert (await asyncio.wait_for(agent.run("Again"), 30)).answer == "a" * 200
