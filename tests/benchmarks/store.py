"""Start-up, `-c` and search with 1,000 and 100,000 stored messages; the cost of saving; 25 MB of piped log.

python tests/benchmarks/store.py [RUNS]
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import accumulate
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from assistant_core.conversation.conversation import Conversation
from assistant_core.conversation.summary import as_message
from assistant_core.messages import Message, ToolCall
from assistant_core.storage.store import Store
from support.server import ModelServer

SIZES = (1000, 100_000)
WORDS = [
    "the",
    "file",
    "error",
    "python",
    "c++",
    "北京",
    "天气",
    "怎么样",
    *(f"word{number}" for number in range(5000)),
]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))  # Zipf's law
COMMANDS = {
    "start-up": ["ask", "--no-stdin", "Hello"],
    "-c": ["ask", "--no-stdin", "-c", "--no-save", "Hello"],  # unsaved, so that each run continues the same one
    "list": ["history", "list"],
    "search, common word": ["history", "search", "error"],
    "search, rare word": ["history", "search", "word4321"],
    "search, Chinese": ["history", "search", "天气"],
    "search, c++": ["history", "search", "c++"],
    "search, no match": ["history", "search", "气北天"],
}
# The command's peak memory, measured from a small parent: a child's count starts at its parent's size.
PEAK = (
    "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
)
ASSISTANT = [sys.executable, "-P", "-m", "assistant_cli"]


def fill(home, size, length):
    """Conversations of this length, each summarised every 500 messages, as a window would force."""
    chance = random.Random(1)
    with closing(Store(home / "assistant.db")) as store, store.database.writing():
        for _ in range(size // length):
            conversation = Conversation(store)
            for at in range(length):
                if at % 500 == 480:
                    conversation.shorten_to([as_message("A summary.")])
                text = " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=40))
                conversation.add(Message("assistant", text) if at % 2 else Message("user", text, typed=True))


def environment(home, server):
    return {"ASSISTANT_HOME": str(home), "OPENAI_BASE_URL": server.url, "MODEL_NAME": "scripted"}


def timed(arguments, home, server):
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*ASSISTANT, *arguments], cwd=home, env=environment(home, server), **quiet) as process:
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - started, used.ru_utime + used.ru_stime


def compare(label, arguments, homes, server, runs):
    samples = [[timed(arguments, home, server) for home in homes] for _ in range(runs)]
    figures = []
    for kind, name in enumerate(("wall", "processor")):
        small, large = (1000 * statistics.median(run[at][kind] for run in samples) for at in (0, 1))
        figures.append(f"{name} {small:4.0f} → {large:4.0f} ms ({large / small:.2f}×)")
    print(f"{label:28}", *figures, sep="  ", flush=True)


def saving_cost(home, rounds=1000):
    with closing(Store(home / "assistant.db")) as store:
        conversation, started = Conversation(store), time.process_time()
        for number in range(rounds):
            call = ToolCall("calculate", {"expression": f"{number} + 1"})
            conversation.add(Message("assistant", calls=(call,)))
            store.audit(conversation, call, allowed_by="default", outcome="ok", seconds=0)
            conversation.add(Message("tool", str(number + 1), call_id=call.id))
    print(f"saving one round: {(time.process_time() - started) / rounds * 1000:.2f} ms of processor time")


def piped_log(home, server):
    line = "2026-05-01 12:00:00 INFO 请求 served in 12 ms from the cache\n".encode()
    command = [sys.executable, "-c", PEAK, *ASSISTANT, "ask", "Any errors?"]
    log = line * (25_000_000 // len(line))
    done = subprocess.run(command, input=log, cwd=home, env=environment(home, server), capture_output=True)
    answer, peak = done.stdout.split()
    assert answer == b"Hello.", done.stderr
    print(f"25 MB piped in: {int(peak) / (1e6 if sys.platform == 'darwin' else 1e3):.0f} MB at the peak")


def main(runs=7):
    with tempfile.TemporaryDirectory() as temporary, ModelServer() as server:
        many, single = ([Path(temporary, f"{shape}{size}") for size in SIZES] for shape in ("many", "single"))
        for size, with_many, with_one in zip(SIZES, many, single, strict=True):
            fill(with_many, size, 20)
            fill(with_one, size, size)
        print(f"{SIZES[0]:,} → {SIZES[1]:,} messages, median of {runs} runs of the whole command")
        for label, arguments in COMMANDS.items():
            compare(label, arguments, many, server, runs)
        compare("-c, all in one conversation", COMMANDS["-c"], single, server, runs)
        saving_cost(many[1])
        piped_log(many[0], server)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
