"""The controlling terminal, which is there for questions even when input and output are piped."""

import os
import sys
from contextlib import suppress
from typing import TextIO

from assistant_cli.streams import inert


def open_terminal() -> tuple[TextIO, TextIO] | None:
    """Its keyboard and its screen, or None when nobody is there."""
    keyboard, screen = ("CONIN$", "CONOUT$") if os.name == "nt" else ("/dev/tty", "/dev/tty")
    with suppress(OSError):
        return open(keyboard, encoding="utf-8", errors="replace"), open(screen, "w", encoding="utf-8", errors="replace")
    if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():  # a terminal, though not the controlling one
        return open(os.dup(0), encoding="utf-8"), open(os.dup(2), "w", encoding="utf-8")
    return None


def confirm(question: str, default: bool = False) -> bool | None:
    """A yes or no, or None when there is nobody to ask."""
    terminal = open_terminal()
    if terminal is None:
        return None
    with terminal[0] as keyboard, terminal[1] as screen:
        print(inert(question), "[Y/n] " if default else "[y/N] ", end="", file=screen, flush=True)
        line = keyboard.readline()
    if not line:
        return None
    return line.strip().lower() in ("y", "yes", "是", "好") if line.strip() else default
