"""Runs a command's work, and turns the way it ended into a message and an exit code."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from assistant_cli.stdio.streams import warn
from assistant_core.errors import AssistantError

CUT_SHORT = 3
INTERRUPTED = 130


@contextmanager
def reported() -> Iterator[None]:
    try:
        yield
    except AssistantError as error:
        warn(f"Error: {error}")
        sys.exit(error.exit_code)
    except (KeyboardInterrupt, asyncio.CancelledError):
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(0)
    except OSError as error:  # such as a full disk behind standard output, or a working folder that is gone
        warn(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
        sys.exit(1)
    except Exception as error:
        if "--debug" in sys.argv:
            raise
        warn(f"Error: {type(error).__name__}: {error}. This is a bug; --debug shows where.")
        sys.exit(1)


def run(work: Coroutine[Any, Any, int | None]) -> NoReturn:
    """Run async work, whose value is the exit code."""

    async def main() -> int | None:
        task = asyncio.current_task()
        with suppress(NotImplementedError, AttributeError):  # Windows has neither
            for number in (signal.SIGTERM, signal.SIGHUP):  # so that child processes are stopped too
                asyncio.get_running_loop().add_signal_handler(number, task.cancel if task else sys.exit)
        return await work

    gc.set_threshold(200_000, 10, 10)  # the first request still has the SDK to import
    gc.enable()
    with reported():
        sys.exit(asyncio.run(main()))
