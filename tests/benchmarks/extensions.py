"""What five MCP servers, or a file of 300 tools, add to a plain question: time, and the size of the request.

python tests/benchmarks/extensions.py
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.server import ModelServer

ROUNDS = 11
CASES = {
    "built-in tools": [],
    "five MCP servers": ["--mcp-config", "servers.json"],
    "30 more tools": ["--functions", "30/own.py"],
    "300 more tools": ["--functions", "300/own.py"],
}


def ask(options):
    """Wall and processor time, in milliseconds."""

    def clocks():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), usage.ru_utime + usage.ru_stime

    before = clocks()
    command = [sys.executable, "-P", "-m", "assistant_cli", "ask", "--no-stdin", "Hello", *options]
    subprocess.run(command, check=True, capture_output=True)
    return [(end - start) * 1000 for start, end in zip(before, clocks(), strict=True)]


def main():
    with tempfile.TemporaryDirectory() as folder, chdir(folder), ModelServer() as server:
        os.environ.update(ASSISTANT_HOME=f"{folder}/home", OPENAI_BASE_URL=server.url, MODEL_NAME="scripted")
        clocks = {f"c{n}": {"command": sys.executable, "args": ["-m", "mcp_server_time"]} for n in range(5)}
        Path("servers.json").write_text(json.dumps({"mcpServers": clocks}))
        for count in (30, 300):
            Path(str(count)).mkdir()
            code = (f"def job_{n}(name: str, size: int = {n}):\n    'Runs job {n}.'\n" for n in range(count))
            Path(f"{count}/own.py").write_text("".join(code))
        sizes = {}
        for name, options in CASES.items():  # this also fills the caches
            ask(options)
            sizes[name] = len(json.dumps(server.requests[-1]))
        rounds = [{name: ask(options) for name, options in CASES.items()} for _ in range(ROUNDS)]
    for name in CASES:
        wall, processor = map(median, zip(*(times[name] for times in rounds), strict=True))
        print(f"{name:18} {wall:5.0f} ms wall {processor:5.0f} ms processor {sizes[name]:7,} bytes sent")


if __name__ == "__main__":
    main()
