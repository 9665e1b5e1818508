"""How quick and how large the embedded model is, through the real command. POSIX only.

python tests/benchmarks/tool_use/speed.py [-m local:REPOSITORY]
"""

import argparse
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))
from support.terminal import Terminal

QUESTIONS = ["What is 8912 / 16?", "What time is it in Cairo?", "How many centimetres is 14 inches?"]
SMALL_TALK = ["Hello!", "Who wrote Hamlet?", "Thanks."]


def start(model, question, folder, **variables):
    command = [sys.executable, "-m", "assistant_cli", "ask", "--no-web", "-m", model, question]
    command += ["--output-format", "stream-json"]
    environment = os.environ | {"ASSISTANT_HOME": folder} | variables
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, cwd=folder, env=environment)


def timed(*arguments, **variables):
    started = time.perf_counter()
    with start(*arguments, **variables) as process:
        if b'"tool_result"' not in process.communicate()[0]:
            raise SystemExit("No tool was called.")
    return time.perf_counter() - started


def chat_turns(model, folder):
    """Seconds from Enter to the next prompt, for the questions and for the small talk, asked in turns."""
    seconds = []
    with Terminal("chat", "--no-web", "-m", model, env={"ASSISTANT_HOME": folder}, patience=600) as terminal:
        for line in ["Hi", *(line for pair in zip(QUESTIONS, SMALL_TALK, strict=True) for line in pair)]:
            terminal.enter(line)
            started = time.perf_counter()
            terminal.ready()
            seconds.append(time.perf_counter() - started)
    return seconds[1::2], seconds[2::2]  # the first turn loads the model


def interrupted(model, folder):
    with start(model, "Write a long story about a lighthouse.", folder) as process:
        next(line for line in process.stdout if b'"text"' in line)
        started = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.communicate()
    return time.perf_counter() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model", default="local")
    model = parser.parse_args().model
    with tempfile.TemporaryDirectory() as folder:
        for question in QUESTIONS[:2]:  # fills the prompt cache
            timed(model, question, folder)
        print(f"ask, median: {statistics.median(timed(model, question, folder) for question in QUESTIONS):.1f} s")
        with_tool, without = map(statistics.median, chat_turns(model, folder))
        print(f"a turn of the chat, median: {with_tool:.1f} s with a tool, {without:.1f} s without")
        cold = timed(model, QUESTIONS[0], folder, ASSISTANT_LOCAL_PROMPT_CACHE="false")
        print(f"ask, without the prompt cache: {cold:.1f} s")
        print(f"from Ctrl-C to exit: {interrupted(model, folder):.2f} s")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory: {peak / 1e9:.1f} GB")
