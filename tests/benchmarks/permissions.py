"""What the permission check adds to each file of a search, and confinement to each command."""

import asyncio
import os
import tempfile
import time
from pathlib import Path

from assistant_core import Agent, Context
from assistant_core.events import ignore
from assistant_core.messages import ToolCall
from assistant_core.permissions.needs import Need
from assistant_core.settings.load import load_settings
from assistant_tools.actions import TOOLS, run_python

FILES = 50_000
RUNS = 10


async def main(folder):
    paths = [f"{folder}/package{n % 500}/module{n % 7}/file{n}.py" for n in range(FILES)]
    for deny in ([], ["read_file(private/**)", "read_file(*.log)"]):
        agent = Agent(tools=TOOLS, folder=folder, settings=load_settings({"deny": deny}, folder))
        context = Context(agent, run_python, ToolCall("run_python", {}), ignore)
        start = time.process_time()
        assert all(context.permits(Need("read", path)) for path in paths)
        print(f"permits, {len(deny)} deny rules: {(time.process_time() - start) / FILES * 1e6:.1f} µs a file")

    calls = [("run_python", {"code": "1"}, True), *(("run_shell", {"command": "true"}, on) for on in (True, False))]
    for name, arguments, confine in calls:
        settings = load_settings({"allow": ["*"], "sandbox.confine": confine}, folder)
        agent = Agent(tools=TOOLS, folder=folder, settings=settings)
        times = []
        for _ in range(RUNS):
            start = time.perf_counter()
            assert not (await agent.call(name, arguments)).is_error
            times.append(time.perf_counter() - start)
        print(f"{name}, {'confined' if confine else 'unconfined'}: {sorted(times)[RUNS // 2] * 1000:.0f} ms (median)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as work:
        os.environ["ASSISTANT_HOME"] = home
        asyncio.run(main(Path(work).resolve()))
