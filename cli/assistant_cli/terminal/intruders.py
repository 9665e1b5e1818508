"""Keeps two things out of the live lines: the echo of keys, and whatever tools print."""

import codecs
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TextIO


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
        self._file = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115  a child may write to it in any turn
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._read = 0
        self._unfinished = ""

    @contextmanager
    def collecting(self) -> Iterator[None]:
        originals = {number: os.dup(number) for number in (1, 2) if os.isatty(number)}
        for number in originals:
            os.dup2(self._file.fileno(), number)
        try:
            yield
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            for number, original in originals.items():
                os.dup2(original, number)
                os.close(original)

    def take(self, everything: bool = False) -> list[str]:
        """The lines that are new since the last call."""
        self._file.seek(self._read)
        data = self._file.readall()
        self._read += len(data)
        *lines, self._unfinished = (self._unfinished + self._decoder.decode(data)).split("\n")
        if everything and self._unfinished:
            lines, self._unfinished = [*lines, self._unfinished], ""
        return [line.rstrip("\r").rpartition("\r")[2] for line in lines]  # of a progress bar, its last state
