"""Times the installed command against a scripted server: `python tests/benchmarks/races.py [RUNS]`.

Each figure is the median of the runs after a first one, with every built-in tool registered and saving on.
"""

import os
import pty
import select
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.server import ModelServer, call, calls, reply, results_in

TOOL = '''
import asyncio
from assistant_core import tool

@tool(effect="read")
async def wait(key: int, seconds: float = 0) -> int:
    """Wait, and give the key back."""
    await asyncio.sleep(seconds)
    return key
'''
SECTION = (
    "## Tides\n\n" + "The **moon** pulls the `sea` 潮汐 twice a day. " * 12 + "\n\n" + "- high *water*\n" * 5
    + "\n```python\n" + "height = sin(hour / 2)  # metres\n" * 20
    + "```\n\n| port | m |\n|---|---|\n" + "| a | 1 |\n" * 5 + "\n"
)  # fmt: skip
MARKDOWN = (SECTION * 20)[:16_000]
READS_KEYS = b"\x1b[?2004h"


def fanout(body):
    steps = [step for n in range(8) for step in (0.25, call("wait", index=n, key=n, seconds=0.5))]
    return "Done." if results_in(body) else reply(*steps)


def chain(body):
    done = len(results_in(body))
    return "Done." if done == 40 else calls(("wait", {"key": done}))


def render(_body):
    return reply(*(step for at in range(0, len(MARKDOWN), 4) for step in (MARKDOWN[at : at + 4], 0.0005)))


def run(arguments, terminal=False, until=b""):
    """Wall seconds, processor seconds and peak megabytes."""
    ours, theirs = pty.openpty() if terminal else os.pipe()
    if terminal:
        termios.tcsetwinsize(theirs, (40, 100))
    started = time.monotonic()
    streams = {"stdin": theirs if terminal else subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
    process = subprocess.Popen([shutil.which("assistant"), *arguments], **streams, start_new_session=True)
    os.close(theirs)
    seen = b""
    while not (until and until in seen) and select.select([ours], [], [], 30)[0]:
        try:
            data = os.read(ours, 1 << 16)
        except OSError:
            break
        if not data:
            break
        seen += data
    if until:
        process.send_signal(signal.SIGKILL)
    _, status, usage = os.wait4(process.pid, 0)
    os.close(ours)
    if status and not until:
        sys.exit(f"assistant {arguments} failed: {seen[-500:].decode(errors='replace')}")
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(runs):
    ask = ["ask", "--functions", "wait.py", "--max-rounds", "50", "Go."]
    races = {
        "--help": ("", ["--help"], {}),
        "hello": ("Hello.", ask, {}),
        "prompt": ("", ["chat"], {"terminal": True, "until": READS_KEYS}),
        "chat is open": ("", ["chat"], {"terminal": True, "until": b"/help"}),
        "fanout": (fanout, ask, {}),
        "chain": (chain, ask, {}),
        "render": (render, ask, {"terminal": True}),
        "tools list": ("", ["tools", "list"], {}),
        "history list": ("", ["history", "list"], {}),
        "config": ("", ["config"], {}),
    }
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        os.chdir(folder)
        Path("wait.py").write_text(TOOL)
        os.environ.update(
            ASSISTANT_HOME=f"{folder}/home", OPENAI_BASE_URL=server.url, MODEL_NAME="scripted", TERM="xterm"
        )
        for name, (script, arguments, how) in races.items():
            server.play(script)
            wall, processor, peak = map(
                statistics.median, zip(*[run(arguments, **how) for _ in range(runs + 1)][1:], strict=True)
            )
            print(f"{name:13} {wall:6.3f} s wall  {processor:6.3f} s processor  {peak:4.0f} MB", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
