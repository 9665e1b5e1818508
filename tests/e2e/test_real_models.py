"""Tool calls by a real model on real servers. Run with `pytest -m model`; it downloads SmolLM2-1.7B-Instruct."""

import json
import re
import shutil
import socket
import subprocess
import sys
import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import httpx2
import pytest
from huggingface_hub import hf_hub_download

from assistant_core import tool
from assistant_core.events import Text, ToolFinished
from assistant_core.models.embedded import weights
from assistant_core.models.embedded.convert import convert
from support.tiny_model import TOOL_TEMPLATE

pytestmark = pytest.mark.model
SMALL = weights.DEFAULTS[-1]
WAYS = ["native", "prompted"]


@tool(effect="read")
def stock_level(sku: str) -> str:
    """How many of an article are in the warehouse."""
    return f"{sku}: {4821 if sku == 'AB-12' else 0} in stock"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The model as it is published, and with a chat template that has tools."""
    folder = tmp_path_factory.mktemp("weights")
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        (folder / name).symlink_to(hf_hub_download(SMALL.repository, name))
    config = folder / "tokenizer_config.json"
    changed = json.loads(config.read_bytes()) | {"chat_template": TOOL_TEMPLATE}
    config.unlink()
    config.write_text(json.dumps(changed))
    convert(folder, folder / "tools.gguf", "Q4_0", lambda *_: None)
    yield {"native": folder / "tools.gguf", "prompted": weights.obtain(SMALL, "Q8_0", lambda _: None)}
    shutil.rmtree(folder)


@pytest.fixture
def llama_server(files, way):
    if not (program := shutil.which("llama-server")):
        pytest.skip("llama-server is not on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "-m", files[way], "--port", str(port), "-c", "4096", "--jinja", "--no-warmup"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            with httpx2.Client(transport=httpx2.HTTPTransport(retries=8), trust_env=False) as client:
                while not client.get(f"http://127.0.0.1:{port}/health").is_success:
                    time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


async def converse(agent, way):
    events = []
    done = await agent.run("How many of article AB-12 are in the warehouse?", emit=events.append)
    finished = [event.call for event in events if isinstance(event, ToolFinished)]
    assert [(call.name, call.arguments) for call in finished] == [("stock_level", {"sku": "AB-12"})]
    assert re.search("4,?821", done.answer) and not done.cut_short
    assert "tool_call" not in "".join(event.text for event in events if isinstance(event, Text))
    # A call that the server parsed has the server's id, and one that was read from text has a short one of ours.
    assert (len(finished[0].id) > 9) == (way == "native")


def test_the_first_question():
    question = "What is 1234 * 5678, and what time is it in Tokyo?"
    command = [sys.executable, "-m", "assistant_cli", "ask", "-m", "local", question]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=1500)

    assert done.returncode == 0, done.stderr
    assert sorted(re.findall(r"● (\w+)", done.stderr)) == ["calculate", "get_current_time"]
    assert "7006652" in done.stdout.replace(",", "") and "(calculate gave: " not in done.stdout
    # The time differs from run to run, so it may be right only in the line that corrects the answer.
    lately = [datetime.now(ZoneInfo("Asia/Tokyo")) - timedelta(minutes=ago) for ago in range(5)]
    assert any(f"{hour}:{then:%M}" in done.stdout for then in lately for hour in (then.hour, then.hour % 12 or 12))


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("way", WAYS)
async def test_the_embedded_engine(files, make_agent, way, api):
    settings = {"model": f"local:{files[way]}", "api": api, "temperature": 0, "local.prompt_cache": False}
    await converse(make_agent([stock_level], **settings), way)


@pytest.mark.parametrize("way", WAYS)
async def test_llama_server(llama_server, make_agent, way):
    await converse(make_agent([stock_level], base_url=llama_server, temperature=0), way)
