"""The keyboard while no prompt reads it: keys are kept for the next prompt, and never answer a question."""

import asyncio
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import TextIO

from prompt_toolkit.application import create_app_session, get_app_or_none
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import create_output
from prompt_toolkit.output.plain_text import PlainTextOutput
from prompt_toolkit.utils import is_dumb_terminal

from assistant_cli.stdio import tty
from assistant_cli.stdio.streams import write

ESCAPE_SECONDS = 0.2  # an escape that nothing follows for this long is the Esc key
PAUSE_SECONDS = 1  # of silence, after which the user is taken to have stopped typing


class Keyboard:
    def __init__(self, keys: TextIO, screen: TextIO) -> None:
        self.screen = screen
        self.input = create_input(keys)
        self.input.read_keys = partial(_with_pastes, self.input.read_keys)  # type: ignore[method-assign]
        self.output = PlainTextOutput(screen) if is_dumb_terminal() else create_output(screen)
        self._kept: list[KeyPress] = []
        self._last_key = 0.0
        self._is_listening = False

    @contextmanager
    def held(self) -> Iterator[None]:
        """Every prompt inside uses this terminal, and no key is echoed or changed between two of them."""
        with create_app_session(self.input, self.output), self.input.raw_mode():
            yield

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Keep what is typed."""
        was_listening, self._is_listening = self._is_listening, True
        self._keep(get_typeahead(self.input))
        self._mark_pastes(True)
        try:
            with self.input.attach(self._read):
                yield
        finally:
            self._is_listening = was_listening
            self._mark_pastes(was_listening)
            self._keep(get_typeahead(self.input))  # what a prompt read beyond its own line

    @contextmanager
    def lent(self) -> Iterator[None]:
        """For another program, which may take Ctrl-C for itself."""
        handler = signal.signal(signal.SIGINT, lambda *_: None)
        self._mark_pastes(False)
        try:
            with self.input.detach(), self.input.cooked_mode():
                yield
        finally:
            signal.signal(signal.SIGINT, handler)

    def _mark_pastes(self, wanted: bool) -> None:
        (self.output.enable_bracketed_paste if wanted else self.output.disable_bracketed_paste)()
        self.output.flush()

    def tell(self, line: str) -> None:
        """For the person at the keyboard, wherever the answers go."""
        write(self.screen, line + "\n")

    def interrupt(self) -> None:
        self._kept = [key for key in self._kept if key.key != Keys.Enter]  # what was queued is not sent after all
        signal.raise_signal(signal.SIGINT)  # as the terminal would, but sparing the servers that we started

    async def settle(self) -> None:
        """Wait for a pause in the typing, so that the next key is one meant for what is shown next."""
        self._read()
        while (left := self._last_key + PAUSE_SECONDS - time.monotonic()) > 0:
            await asyncio.sleep(left)
            self._read()

    def keep_early_keys(self) -> None:
        """Those typed while the program started, when the terminal still turned Enter into a line feed."""
        keys = self.input.read_keys()
        if keys and keys[-1].key == Keys.ControlJ:
            keys[-1] = KeyPress(Keys.Enter, "\r")
        store_typeahead(self.input, keys)

    def hand_over(self) -> list[KeyPress]:
        """The kept keys, for the next prompt."""
        keys, self._kept = self._kept + get_typeahead(self.input), []
        return keys

    @property
    def typed(self) -> str:
        """The kept keys as one line of text, near enough."""
        text = ""
        for key in self._kept:
            if key.key == Keys.Backspace:
                text = text[:-1]
            elif key.key in (Keys.Enter, Keys.ControlJ, Keys.BracketedPaste) or not isinstance(key.key, Keys):
                text += key.data.replace("\r", "\n").replace("\n", " ⏎ ")
        return text

    def _read(self) -> None:
        self._keep(self.input.read_keys())
        if self.input.closed:
            self.interrupt()
        asyncio.get_running_loop().call_later(ESCAPE_SECONDS, self._stop_at_escape)

    def _stop_at_escape(self) -> None:
        if self._is_listening and get_app_or_none() is None and self.input.flush_keys():
            self.interrupt()

    def _keep(self, keys: list[KeyPress]) -> None:
        for key in keys:
            if key.key == Keys.ControlC:
                self.interrupt()
            elif key.key not in (Keys.CPRResponse, Keys.ControlZ):
                self._kept.append(key)
                self._last_key = time.monotonic()


def _with_pastes(read: Callable[[], list[KeyPress]]) -> list[KeyPress]:
    """Not every terminal marks a paste. Nobody types several lines in one instant, so those are taken for one."""
    keys: list[KeyPress] = []
    while more := read():
        keys += more
    is_text = all(key.key in (Keys.Enter, Keys.ControlJ, Keys.Tab) or not isinstance(key.key, Keys) for key in keys)
    text = "".join(key.data for key in keys).rstrip("\r\n")
    if is_text and "\r" in text.lstrip("\r"):
        return [KeyPress(Keys.BracketedPaste, text), *keys[len(text) :][:1]]
    return keys


@cache
def find_keyboard() -> Keyboard | None:
    """The one keyboard of this process, or None when nobody is there."""
    terminal = tty.open_terminal()
    if terminal is None:
        return None
    keys, screen = terminal
    return Keyboard(sys.stdin if sys.stdin and sys.stdin.isatty() else keys, screen)
