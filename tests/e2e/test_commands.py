"""The commands around the conversation, and what each of them loads."""

import json
import subprocess
import sys

import pytest

from support.server import ModelServer, calls

REPORT_MODULES = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
HEAVY = {
    "duckdb",
    "pint",
    "mpmath",
    "lxml",
    "ddgs",
    "numpy",
    "mcp",
    "dbos",
    "yaml",
    "psycopg",
    "xllamacpp",
    "icalendar",
}


def loaded_by(*arguments):
    program = f"{REPORT_MODULES}; from assistant_cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", program, *arguments], input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_and_version_load_neither_the_sdk_nor_the_line_editor(option):
    loaded = loaded_by(option)
    assert "typer" in loaded
    assert not loaded & {"openai", "prompt_toolkit", "assistant_core"}


def test_a_question_in_a_pipe_loads_only_what_it_needs(server):
    server.play(calls(("get_current_time", {})), "Now.")
    loaded = loaded_by("ask", "Go.")
    assert "openai" in loaded
    assert not loaded & {*HEAVY, "prompt_toolkit", "rich", "genai_prices", "openai.types.responses.response"}
    assert not loaded & {"openai.types.chat.chat_completion", "openai.lib.azure"}


def test_the_whole_sdk_works_with_its_types_loaded_lazily(server):
    program = """
import pkgutil, sys
from importlib import import_module
from assistant_cli import lazy_packages
lazy_packages.install()
import openai
from openai.types.chat import ChatCompletionChunk
chunk = next(openai.OpenAI(api_key="x").chat.completions.create(model="m", messages=[], stream=True))
assert isinstance(chunk, ChatCompletionChunk) and chunk.choices[0].delta.content == "Hello."
for package in pkgutil.walk_packages(openai.resources.__path__, "openai.resources."):
    import_module(package.name)
from openai.types.responses import *
print(ResponseStreamEvent is not None, openai.types.Model.__name__)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "True Model\n", done.stderr


def test_wcwidth_is_whole_when_more_than_its_one_function_is_asked_for():
    program = """
import sys
from assistant_cli import lazy_packages
lazy_packages.install("wcwidth")
from prompt_toolkit.utils import get_cwidth
print(get_cwidth("a北"), "wcwidth.textwrap" in sys.modules)
import wcwidth
print(wcwidth.wcswidth("北京"), wcwidth.wcwidth("北"))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "3 False\n4 2\n", done.stderr


def test_a_users_tool_can_set_the_sdk_up_and_use_it_from_many_threads(assistant, folder):
    with ModelServer("From the tool's own server.") as theirs:
        (folder / "mine.py").write_text(f"""
from concurrent.futures import ThreadPoolExecutor
import openai
openai.base_url, openai.api_key = "{theirs.url}/", "the-tools-key"

def consult():
    "Ask another model."
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: openai.AzureOpenAI, range(8)))) == 1
    assert not hasattr(openai, "nothing") and not hasattr(openai.types, "Nothing")
    return next(openai.chat.completions.create(model="m", messages=[], stream=True)).choices[0].delta.content
""")
        done = assistant("tools", "run", "--functions", "mine.py", "-y", "consult")
    assert done.stdout == "From the tool's own server.\n", done.stderr


def test_tools_list_and_run(assistant):
    listed = json.loads(assistant("tools", "list", "--json", "--no-web").stdout)
    assert {"calculate", "read_file"} <= {tool["name"] for tool in listed}
    assert "network" not in {tool["effect"] for tool in listed}
    assert assistant("tools", "run", "calculate", '{"expression": "2^10"}').stdout.endswith("= 1024\n")
    assert assistant("tools", "run", "calculate", '{"expression": "1/0"}').returncode == 1
    assert assistant("tools", "run", "calculate", "2^10").returncode == 2


@pytest.mark.parametrize("arguments", [["What time is it?"], ["几点了"], []])
def test_a_question_with_no_command_is_pointed_to_ask(assistant, arguments):
    done = assistant(*arguments)
    assert done.returncode == 2 and "assistant ask" in done.stderr


def test_models(server, assistant):
    assert assistant("models").stdout == "scripted\n"


def test_config_shows_sources_and_masks_keys(assistant, home, monkeypatch):
    (home / "config.toml").write_text(
        'max_rounds = 7\nproviders.work = {base_url = "https://a.example", api_key = "zzz"}'
    )
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    monkeypatch.setenv("GROQ_API_KEY", "short")
    shown = assistant("config").stdout
    rows = {name: rest for name, *rest in map(str.split, filter(None, shown.splitlines()))}
    assert rows["max_rounds"] == [str(home / "config.toml"), "7"]
    assert rows["api_key"] == rows["GROQ_API_KEY"] == ["environment", "**********"]
    assert "zzz" not in shown


def test_a_strangers_dotenv_waits_for_trust(server, assistant, folder):
    (folder / ".env").write_text("ASSISTANT_SYSTEM=Speak like a pirate.")
    assert "Ignored" in assistant("ask", "Go.").stderr
    assistant("trust")
    assert assistant("ask", "Go.").stderr == ""
    assert ["pirate" in request["messages"][0]["content"] for request in server.requests] == [False, True]


def test_shell_completion(assistant, monkeypatch):
    for name, value in {
        "_ASSISTANT_COMPLETE": "complete_bash",
        "COMP_WORDS": "assistant ask --max-r",
        "COMP_CWORD": "2",
    }.items():
        monkeypatch.setenv(name, value)
    assert assistant().stdout.split() == ["--max-rounds"]


def test_every_module_imports_without_the_posix_ones():
    program = """
import pkgutil, sys
from importlib import import_module
import asyncio, dbos, filelock, mcp, platformdirs, prompt_toolkit, psycopg  # these go by the real platform
for name in ("fcntl", "termios", "tty", "pty", "pwd", "grp", "resource"):
    sys.modules[name] = None
import os, signal
for name in ("SIGHUP", "SIGKILL", "SIGWINCH", "SIGTSTP", "SIGPIPE"):
    vars(signal).pop(name, None)
for name in ("killpg", "setsid", "getuid", "geteuid", "fchmod", "fchown", "ttyname", "O_NOFOLLOW", "O_NONBLOCK"):
    vars(os).pop(name, None)
for root in ("assistant_core", "assistant_tools", "assistant_cli"):
    for module in pkgutil.walk_packages(import_module(root).__path__, f"{root}."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr == ""
