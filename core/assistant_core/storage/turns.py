"""Tells other processes which conversations are in the middle of a turn.

The mark is a lock on one byte of an empty file, so it goes away with its process, however that ends.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path


class Turns:
    """Without such locks, as on Windows, no turn seems to be running, and revisions alone keep writers apart."""

    def __init__(self, store: Path | None) -> None:
        self._file: int | None = None
        if store and sys.platform != "win32":
            with suppress(OSError):
                self._file = os.open(f"{store}-turns", os.O_CREAT | os.O_RDWR, 0o600)

    def mark(self, conversation: str, is_running: bool) -> None:
        if self._file is not None:
            with suppress(OSError):
                _lock(self._file, conversation, os.F_TLOCK if is_running else os.F_ULOCK)

    def is_running_elsewhere(self, conversation: str) -> bool:
        try:
            if self._file is not None:
                _lock(self._file, conversation, os.F_TEST)
        except OSError as error:
            return isinstance(error, BlockingIOError | PermissionError)
        return False

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
        self._file = None


def _lock(file: int, conversation: str, command: int) -> None:
    os.lseek(file, int(conversation[:7], 16), os.SEEK_SET)  # an offset that every file system allows
    os.lockf(file, command, 1)
