"""Runs the real command in a pseudo-terminal, and reads its screen and scrollback through an emulator.

with Terminal("chat") as terminal:
    terminal.enter("Hello")
    terminal.expect("the answer")
"""

import fcntl
import os
import pty
import select
import shlex
import signal
import struct
import subprocess
import sys
import termios
import time

import pyte

ASSISTANT = [sys.executable, "-P", "-m", "assistant_cli"]
COMMAND = shlex.join(ASSISTANT)  # for use in a `shell` line
ENTER, TAB, ESCAPE, UP, DOWN = "\r", "\t", "\x1b", "\x1b[A", "\x1b[B"
CTRL_C, CTRL_D, CTRL_G, CTRL_J, CTRL_R = "\x03", "\x04", "\x07", "\n", "\x12"
STARTING = "Starting…"  # above the prompt, until the chat is open
# Makes the terminal the controlling one, as a login does, and then becomes the command.
LOGIN = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


class Emulator(pyte.Screen):
    """A screen that keeps the rows that scroll off its top."""

    def __init__(self, columns=80, rows=24):
        super().__init__(columns, rows)
        self.scrollback = []
        self.feed = pyte.ByteStream(self).feed

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrollback.append(self.buffer[0])
        super().index()

    def select_graphic_rendition(self, *codes, **flags):
        """pyte has no dim text, so it is kept as `blink`, which the product never uses."""
        has_palette = 38 in codes or 48 in codes
        super().select_graphic_rendition(*(5 if code == 2 and not has_palette else code for code in codes), **flags)

    @property
    def cells(self):
        """Every row so far, as its characters with their attributes."""
        rows = [*self.scrollback, *(self.buffer[y] for y in range(self.lines))]
        return [[row[x] for x in range(max(row, default=-1) + 1)] for row in rows]

    @property
    def text(self):
        return "\n".join("".join(cell.data for cell in row).rstrip() for row in self.cells).rstrip()

    def style_of(self, text):
        """The attributes of the first character of `text`, where it was last drawn."""
        for row in reversed(self.cells):
            row = [cell for cell in row if cell.data]
            if (at := "".join(cell.data[0] for cell in row).find(text)) >= 0:
                return row[at]
        raise AssertionError(f"{text!r} is not in:\n{self.text}")


class Terminal:
    def __init__(self, *arguments, shell=None, columns=80, rows=24, env=None, patience=60):
        """Runs `assistant` with these arguments, or else a `shell` line."""
        self.screen, self.raw, self._patience = Emulator(columns, rows), b"", patience
        self.screen.write_process_input = self.send
        self.fd, theirs = pty.openpty()
        self._set_size(columns, rows)
        command = ["sh", "-c", shell] if shell else [*ASSISTANT, *map(str, arguments)]
        self.process = subprocess.Popen(
            [sys.executable, "-IS", "-c", LOGIN, *command],
            stdin=theirs,
            env={**os.environ, "TERM": "xterm-256color", "PYTHONUTF8": "1", **(env or {})},
        )
        os.close(theirs)

    @property
    def text(self):
        """The scrollback and the screen."""
        return self.screen.text

    def send(self, keys):
        os.write(self.fd, keys.encode())

    def enter(self, line):
        """Wait for an empty prompt, then type a line and press Enter."""
        self.ready()
        self.send(line)
        self.until(lambda: not self._is_ready(), "the typed line")
        self.send(ENTER)

    def ready(self):
        self.until(self._is_ready, "an empty prompt")

    def expect(self, text, times=1):
        self.until(lambda: self.text.count(text) >= times, repr(text))

    def until(self, condition, what="the condition"):
        deadline = time.monotonic() + self._patience
        while not condition():
            is_open = self._read()
            assert (is_open and time.monotonic() < deadline) or condition(), f"Waited for {what}:\n{self.text}"

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self._set_size(columns, rows)

    def wait(self):
        """The exit code, once all output is read."""
        deadline = time.monotonic() + self._patience
        while self._read():
            assert time.monotonic() < deadline, f"It did not end:\n{self.text}"
        assert "Traceback" not in self.text, self.text
        return self.process.wait(self._patience)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGKILL)  # the rest of its session is hung up on
        os.close(self.fd)
        self.process.wait()

    def _is_ready(self):
        cursor = self.screen.cursor
        row = self.screen.buffer[cursor.y]
        is_empty = cursor.x == 2 and "".join(cell.data for cell in row.values()).strip() == "›"
        return is_empty and not cursor.hidden and STARTING not in self.text

    def _read(self):
        if not select.select([self.fd], [], [], 0.05)[0]:
            return True
        try:
            data = os.read(self.fd, 1 << 16)
        except OSError:  # how Linux says that the other side has closed
            return False
        self.raw += data
        self.screen.feed(data)
        return bool(data)

    def _set_size(self, columns, rows):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
