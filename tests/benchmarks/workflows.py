"""Times a for_each step on PostgreSQL with one and three workers, and on SQLite with none.

    python tests/benchmarks/workflows.py [--rows 1000 10000] [--wait 0 0.1]

Each row is one tool call that waits for `--wait` seconds, as it would for a model's reply. With no wait, the figure is
the engine's own cost. The default cases take several minutes.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from contextlib import ExitStack, chdir
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.databases import postgresql
from support.workers import background, worker

TOOL = """
import asyncio
from assistant_core import tool

@tool(effect="read")
async def square(n: int, wait: float):
    await asyncio.sleep(wait)
    return n * n
"""
WORKFLOW = """
inputs: [rows, wait]
steps:
  - {for_each: "${inputs.rows}", tool: square, with: {n: "${item}", wait: "${inputs.wait}"}}
"""


def measure(rows, wait, workers):
    Path("rows.json").write_text(json.dumps(list(range(rows))))
    command = ["workflow", "run", "w.yaml", "rows=@rows.json", f"wait={wait}", "--functions", "tool.py", "-q"]
    with ExitStack() as stack:
        for _ in range(workers):
            stack.enter_context(worker("--functions", "tool.py"))
        started = time.perf_counter()
        with background(*command, *["--workers-only"] * bool(workers)) as run:
            output, errors = run.communicate()
        seconds = time.perf_counter() - started
    assert run.returncode == 0, errors
    assert [int(row["result"]) for row in json.loads(output)] == [n * n for n in range(rows)]
    where = f"PostgreSQL, {workers} worker{'s' * (workers > 1)}" if workers else "SQLite"
    print(f"{where:22} {rows:>7,} rows  wait {wait:<4} {seconds:7.1f} s  {rows / seconds:6.0f} rows/s", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--wait", type=float, nargs="+", default=[0, 0.1])
    options = parser.parse_args()
    cases = [(rows, wait) for wait in options.wait for rows in options.rows]
    with tempfile.TemporaryDirectory() as folder, chdir(folder), postgresql() as url:
        os.environ["ASSISTANT_HOME"] = f"{folder}/home"
        os.environ.pop("ASSISTANT_WORKFLOWS_DATABASE_URL", None)
        Path("tool.py").write_text(TOOL)
        Path("w.yaml").write_text(WORKFLOW)
        for rows in options.rows:
            measure(rows, 0, workers=0)
        os.environ["ASSISTANT_WORKFLOWS_DATABASE_URL"] = url
        for rows, wait in cases:
            for workers in (1, 3):
                measure(rows, wait, workers)


if __name__ == "__main__":
    main()
