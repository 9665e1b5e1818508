"""Keeps two things out of the live lines: the echo of keys, and whatever tools print."""

import io
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, TextIO


@contextmanager
def no_echo(terminal: TextIO) -> Iterator[None]:
    """The keys stay in the terminal's queue, for whoever reads it next."""
    with ExitStack() as stack:
        if sys.platform != "win32" and terminal.isatty() and not _is_in_background(terminal):
            import termios

            def set_mode(mode: "termios._AttrReturn") -> None:
                with suppress(termios.error):  # the terminal has gone
                    termios.tcsetattr(terminal, termios.TCSANOW, mode)

            mode = termios.tcgetattr(terminal)
            stack.callback(set_mode, list(mode))
            mode[3] &= ~termios.ECHO
            set_mode(mode)
        yield


def _is_in_background(terminal: TextIO) -> bool:
    try:
        return os.tcgetpgrp(terminal.fileno()) != os.getpgrp()
    except OSError:  # not the controlling terminal, so it has no such notion
        return False


class StrayOutput:
    """Collects what this process and its children write to the terminal. A file, unlike a pipe, never blocks them."""

    def __init__(self) -> None:
        self._writer: int | None = None  # kept open, since a child may write to it in any later turn
        self._reader: BinaryIO = io.BytesIO()
        self._unfinished = b""
        with suppress(OSError):  # with no temporary folder, tools print where they like
            self._writer, path = tempfile.mkstemp()
            self._reader = open(path, "rb", buffering=0)  # noqa: SIM115
            os.unlink(path)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        with ExitStack() as stack:
            for number, stream in enumerate((sys.stdout, sys.stderr), 1):
                if self._writer and os.isatty(number):
                    original = os.dup(number)
                    stack.callback(os.close, original)
                    stack.callback(os.dup2, original, number)
                    stack.callback(stream.flush)
                    os.dup2(self._writer, number)
            yield

    def take(self, everything: bool = False) -> list[str]:
        """The lines that are new since the last call. Of a progress bar, only its last state."""
        *lines, self._unfinished = (self._unfinished + self._reader.read()).split(b"\n")
        if everything and self._unfinished:
            lines, self._unfinished = [*lines, self._unfinished], b""
        return [line.rstrip(b"\r").rpartition(b"\r")[2].decode(errors="replace") for line in lines]
