"""Runs `assistant` in the background, for workflows whose processes get killed."""

import subprocess
import sys
import time
from contextlib import contextmanager


@contextmanager
def background(*arguments, **options):
    command = [sys.executable, "-P", "-m", "assistant_cli", *map(str, arguments)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def worker(*arguments):
    with background("workflow", "worker", *arguments) as process:
        assert "Waiting for rows" in (line := process.stderr.readline()), line + process.stderr.read()
        yield process


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
