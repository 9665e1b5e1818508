import json
import re
import sys
from pathlib import Path

import pytest

from support.server import calls, results_in

ROOT = Path(__file__).parents[2]


def test_the_worked_example(assistant, server):
    server.play(calls(("receive_delivery", {"sku": "A", "count": 3}), ("stock_level", {"sku": "A"})), "Three.")
    assistant("ask", "Three of A came", "--functions", ROOT / "examples/warehouse.py", "--allow", "receive_delivery")
    assert results_in(server.requests[1]) == ["There are now 3 of A.", "3"]


def test_neither_printing_nor_a_broken_file_spoils_the_answer(assistant, server):
    Path("loud.py").write_text("import os\nprint('loading')\ndef loud():\n    print('a')\n    os.system('echo b')")
    Path("broken.py").write_text("\ndef broken(")
    server.play(calls(("loud", {})), "Done.")
    done = assistant("ask", "Go", "--functions", "loud.py", "--functions", "broken.py", "-y", "-T", "lou*")
    assert (done.returncode, done.stdout) == (0, "Done.\n")
    assert done.stderr.count("broken.py, line 2") == 1
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["loud"]


@pytest.mark.parametrize(
    ("option", "told"), [(("-T", "calculat"), "Did you mean calculate?"), (("--role", "chef"), "read-only, researcher")]
)
def test_an_unknown_name_is_a_usage_error(assistant, option, told):
    done = assistant("tools", "list", *option)
    assert (done.returncode, told in done.stderr) == (2, True)


def test_a_known_server_costs_a_plain_question_no_import(assistant, server, monkeypatch):
    clock = {"command": sys.executable, "args": ["-m", "mcp_server_time"]}
    Path("m.json").write_text(json.dumps({"mcpServers": {"clock": clock}}))
    assistant("tools", "list", "--mcp-config", "m.json")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = assistant("ask", "Hello", "--mcp-config", "m.json")
    assert "clock__convert_time" in json.dumps(server.requests[0])
    assert not re.search(r"\| +(mcp|dbos|yaml|jsonschema)$", done.stderr, re.MULTILINE)
