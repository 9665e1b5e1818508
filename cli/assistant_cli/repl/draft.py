"""The prompt that takes the first message while the rest of the program, the user's tools and the history load.

It runs on a thread of its own and knows nothing of the agent. When it ends it wipes itself off the screen, and the
chat's editor gets every key as it was typed, so nothing is lost and nothing is sent twice.
"""

import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from prompt_toolkit import PromptSession
from prompt_toolkit.input.typeahead import clear_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.renderer import CPR_Support
from prompt_toolkit.utils import is_dumb_terminal

from assistant_cli.terminal.keyboard import Keyboard, find_keyboard

PROMPT = ("bold ansicyan", "› ")
PLACEHOLDER = ("dim", "Starting…\n\n\n")  # as tall as the greeting, so that the prompt stays where it is
MAY_READ_KEYS = ("builtins.input", "os.system", "subprocess.Popen")  # audit events
TERMINALS = ("/dev/tty", "CONIN$")


class Draft:
    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._drawn, self._ended = threading.Event(), threading.Event()

    @contextmanager
    def shown(self) -> Iterator[None]:
        try:
            if not is_dumb_terminal() and (keyboard := find_keyboard()):
                signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the terminal is put back
                self._thread = threading.Thread(target=asyncio.run, args=[self._edit(keyboard)], daemon=True)
                self._thread.start()
                self._drawn.wait()  # importing beside it would only slow it down
                self._give_way()
            yield
        finally:
            self.end()

    def end(self) -> None:
        """Once this returns, the terminal is as the draft found it."""
        self._ended.set()
        if self._thread and self._thread is not threading.current_thread():
            self._thread.join()

    def _give_way(self) -> None:
        """To whatever else wants the terminal: a warning, a question, or a tool file that asks for a password."""

        def write(original: Callable[[str], int], text: str) -> int:
            self.end()
            return original(text)

        def watch(event: str, details: tuple[Any, ...]) -> None:
            if event in MAY_READ_KEYS or (event == "open" and details[0] in TERMINALS):
                self.end()

        for stream in filter(None, (sys.stdout, sys.stderr)):
            vars(stream)["write"] = partial(write, stream.write)
        sys.addaudithook(watch)

    async def _edit(self, keyboard: Keyboard) -> None:
        try:
            with keyboard.held():
                keyboard.keep_early_keys()
                keys = await self._read()
                clear_typeahead(keyboard.input)
                store_typeahead(keyboard.input, keys)
        finally:
            self._drawn.set()

    async def _read(self) -> list[KeyPress]:
        """Every key until the end, or until Ctrl-C or Ctrl-D. Enter shows as a new line, and waits its turn."""
        session: PromptSession[str] = PromptSession(
            [PLACEHOLDER, PROMPT],
            multiline=True,
            prompt_continuation="  ",
            erase_when_done=True,
            reserve_space_for_menu=0,
            include_default_pygments_style=False,
        )
        app, feed = session.app, session.app.key_processor.feed_multiple
        keys: list[KeyPress] = []

        def record(key_presses: list[KeyPress], first: bool = False) -> None:
            keys.extend(key_presses)
            feed(key_presses, first)

        async def until_ended() -> None:
            ended = asyncio.get_running_loop().run_in_executor(None, self._ended.wait)
            self._drawn.set()  # only now: that was this thread's last import, and an interrupted one can keep the lock
            await ended
            if not app.is_done:
                app.exit(result="")

        def begin() -> None:
            app.create_background_task(until_ended())

        app.key_processor.feed_multiple = record  # type: ignore[method-assign]
        app.renderer.cpr_support = CPR_Support.NOT_SUPPORTED  # or leaving would wait for the terminal's answer
        with suppress(KeyboardInterrupt, EOFError, OSError):
            await session.prompt_async(pre_run=begin, set_exception_handler=False)
        return keys


draft = Draft()
