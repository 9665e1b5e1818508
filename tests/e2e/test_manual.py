"""The commands that the manual shows, run as they stand."""

import os
import re
import shlex
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def commands_in(page):
    shown = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
    return re.findall(r"(?:^|\| )assistant (.*?)(?: > .*)?$", shown, re.MULTILINE)


# The page on workflows has one such block, for several machines; `test_workflows.py` runs workers on PostgreSQL.
PAGES = [page for page in [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))] if page.name != "workflows.md"]


@pytest.mark.parametrize("page", [*filter(commands_in, PAGES)], ids=lambda page: page.name)
def test_the_commands(assistant, server, page):
    Path("app.log").write_text("connection refused\n")
    Path("bank.csv").write_text("Category,Amount\nfood,3\n")
    with closing(sqlite3.connect("shop.db")) as shop:
        shop.execute("CREATE TABLE orders (id, paid)")
    server.play('["red"]')
    conversation = ""
    for command in commands_in(page):
        if command.startswith("history") and not conversation:
            assistant("ask", "天气 c++")
            conversation = assistant("history", "list").stdout.split()[0]
        words = [conversation if word == "ID" else word for word in shlex.split(command, comments=True)]
        done = assistant(*words, *["-y"] * ("update_database" in words), stdin="Hello")
        assert done.returncode == 0, done


@pytest.mark.parametrize("page", ["everyday-tools.md", "extending.md", "workflows.md"])
def test_the_transcripts(assistant, server, home, folder, monkeypatch, page):
    """A titled block is a file, and the lines under a command are what it prints, with ... for a gap."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    text = (DOCS / page).read_text(encoding="utf-8")
    for name, content in re.findall(r'```\w+ title="(.+?)"\n(.*?)```', text, re.DOTALL):
        ((home if name == "config.toml" else folder) / name).write_text(content, encoding="utf-8")
    examples = re.findall(r"^\$ assistant (.*)\n([^$`]*)", text, re.MULTILINE)
    assert examples
    for command, printed in examples:
        done = assistant(*shlex.split(command))
        assert done.returncode == 0, done
        assert re.fullmatch(
            ".*".join(re.escape(part.strip()) for part in printed.split("...")), done.stdout.strip(), re.DOTALL
        ), done
