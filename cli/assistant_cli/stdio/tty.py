"""The controlling terminal, which is there for questions even when input and output are piped."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from assistant_cli.stdio.streams import inert

YES = ("y", "yes", "ok", "是", "好", "可以")
NO = ("n", "no", "不", "否")


def open_terminal() -> tuple[TextIO, TextIO] | None:
    """Its keyboard and its screen, or None when nobody is there."""
    keyboard, screen = ("CONIN$", "CONOUT$") if os.name == "nt" else (_device(),) * 2
    with suppress(OSError):
        return open(keyboard, encoding="utf-8", errors="replace"), open(screen, "w", encoding="utf-8", errors="replace")
    if os.isatty(0) and os.isatty(2):  # after `su`, the device is another user's but these still work
        return open(os.dup(0), encoding="utf-8"), open(os.dup(2), "w", encoding="utf-8")
    return None


def _device() -> str:
    """The terminal by its own name where that is known, since macOS cannot poll `/dev/tty`."""
    with suppress(OSError):
        os.close(os.open("/dev/tty", os.O_RDONLY))
        return next((os.ttyname(number) for number in (0, 1, 2) if os.isatty(number)), "/dev/tty")
    return "/dev/tty"


@contextmanager
def _interruptible() -> Iterator[None]:
    """The event loop's own handler would put Ctrl-C off until the line has been entered."""
    is_main = threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler) if is_main else None
    try:
        yield
    finally:
        if is_main:
            signal.signal(signal.SIGINT, handler)


def confirm(question: str, default: bool = False) -> bool | None:
    """A yes or no, or None when there is nobody to ask."""
    terminal = open_terminal()
    if terminal is None:
        return None
    with terminal[0] as keyboard, terminal[1] as screen, _interruptible():
        answers = {"": default} | dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
        while True:  # the end of a message that was being typed is no answer
            print(inert(question), "[Y/n] " if default else "[y/N] ", end="", file=screen, flush=True)
            if not (line := keyboard.readline()):
                return None
            if (word := line.strip().lower()) in answers:
                return answers[word]
            question = "Please answer y or n."
