"""A turn in a terminal. Events only change the state here; a timer draws it, so a fast model costs no more frames."""

import asyncio
import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TextIO

from assistant_cli.terminal.calls import Calls, waiting
from assistant_cli.terminal.details import text_lines
from assistant_cli.terminal.footer import footer, progress_bar
from assistant_cli.terminal.intruders import StrayOutput, no_echo
from assistant_cli.terminal.lines import DIM, MAGENTA, RED, Line, hang, styled
from assistant_cli.terminal.markdown.stream import MarkdownStream
from assistant_cli.terminal.screen import Screen
from assistant_cli.views.view import View, duration
from assistant_core import Agent
from assistant_core.events import Done, Drafting, Event, Nested, Notice, Reasoning, Text, ToolStarted, Working

FRAME_SECONDS = 1 / 12
THOUGHT_LINES, THOUGHT_CHARACTERS = 3, 2000


def terminal_view(out: TextIO, agent: Agent, quiet: bool) -> View:
    view = TerminalView(out, agent, quiet)
    view.begin()
    return view


class TerminalView:
    def __init__(self, out: TextIO, agent: Agent, quiet: bool, typed: Callable[[], str] = str) -> None:
        """`typed` gives what the user has typed ahead."""
        self.screen, self.calls = Screen(out), Calls()
        self._agent, self._quiet, self._typed = agent, quiet, typed
        self._stray = StrayOutput()
        self._finished: list[Line] = []  # for the next frame
        self._section = ""  # what kind of thing was printed last; a blank line goes between two kinds
        self._answer: MarkdownStream | None = None
        self._unread: list[str] = []
        self._has_answered = False
        self._thought, self._thinking_since = "", 0.0
        self._jobs: dict[str, Working] = {}
        self._began = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._takeover: ExitStack | None = None
        self._is_paused = False

    def __call__(self, event: Event) -> None:
        if isinstance(event, Text) and self._answer:  # nearly every event, so it goes first
            self._unread.append(event.text)
            return
        self.begin()
        self._take_terminal()
        match event:
            case Text(text):
                self._unread.append(text)
                if text.strip():
                    self._end_thought()
                    self._answer, self._has_answered = MarkdownStream(), True
            case Reasoning(text) if not self._quiet:
                self._thinking_since = self._thinking_since or time.monotonic()
                self._thought = (self._thought + text)[-THOUGHT_CHARACTERS:]
            case Drafting() | ToolStarted():
                self._end_reply()
                self._has_answered = False
            case Done(answer):
                if not self._has_answered:
                    self(Text(answer))
                self._end_reply()
                if not self._quiet:
                    self._draw()  # the answer need not wait for the prices to load
                    self._add_text("footer", footer(self._agent, time.monotonic() - self._began))
            case _:
                self._announce(event)
        if (call := self.calls.note(event)) and not self._quiet:
            self._add("calls", call.lines(self.screen.width))

    def begin(self) -> None:
        """Show that something is under way, until `close`."""
        if self._timer is None:
            self._began = time.monotonic()
            self._timer = asyncio.get_running_loop().call_later(FRAME_SECONDS, self._tick)

    def close(self, error: str = "") -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._has_answered = None, False
        self._end_reply()
        self._jobs.clear()
        self.calls.running.clear()
        self._release_terminal()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave the terminal to someone else. What happens meanwhile is drawn afterwards."""
        self._release_terminal()
        self._is_paused, since = True, time.monotonic()
        try:
            yield
        finally:
            self._is_paused = False
            self.calls.discount(time.monotonic() - since)
            self.start_apart()
            if self._timer:
                self._take_terminal()

    def start_apart(self) -> None:
        """Something else has written to the screen, so leave a blank line."""
        self._section = "other"

    def print(self, lines: list[Line]) -> None:
        self._end_reply()
        self._add("output", lines)
        self._draw()

    def say(self, text: str) -> None:
        self.print(text_lines(text, self.screen.width))

    def fail(self, message: str) -> None:
        self.print(text_lines(f"Error: {message}", self.screen.width, RED))

    def _announce(self, event: Event) -> None:
        match event:
            case Nested(_, inner):
                self._announce(inner)
            case Notice(message):
                self._end_reply()
                self._add("notice", hang(styled("! ", MAGENTA), text_lines(message, self.screen.width - 2)))
            case Working(label, done, total) if done >= total:
                self._jobs.pop(label, None)
            case Working(label) if not self._quiet:
                if label not in self._jobs and not self.screen.is_smart:
                    self._add_text("notice", f"{label}…")
                self._jobs[label] = event

    def _end_thought(self) -> None:
        if self._thought.strip():
            self._add_text("thought", f"Thought for {duration(time.monotonic() - self._thinking_since)}")
        self._thought, self._thinking_since = "", 0

    def _end_reply(self) -> None:
        if self._answer:
            self._read_answer()
            self._add("answer", self._answer.finish(self.screen.width))
        self._answer, self._unread = None, []
        self._end_thought()

    def _read_answer(self) -> None:
        if self._answer and self._unread:
            text, self._unread = "".join(self._unread), []
            self._add("answer", self._answer.feed(text, self.screen.width))

    def _add_text(self, section: str, text: str) -> None:
        self._add(section, text_lines(text, self.screen.width, DIM))

    def _add(self, section: str, lines: list[Line]) -> None:
        if lines:
            self._finished += self._apart(section, lines)
            self._section = section

    def _apart(self, section: str, lines: list[Line]) -> list[Line]:
        return [[], *lines] if lines and lines[0] and self._section not in ("", section) else lines

    def _tick(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(FRAME_SECONDS, self._tick)
        self._take_terminal()
        self._draw()

    def _draw(self) -> None:
        if self._is_paused:
            return
        self._read_answer()
        self._add("calls", [styled(line, DIM) for line in self._stray.take(everything=self._takeover is None)])
        finished, self._finished = self._finished, []
        with suppress(OSError):  # the terminal has gone, and its hang-up is about to end the turn
            self.screen.draw(finished, self._live() if self._takeover and self.screen.is_smart else [])

    def _live(self) -> list[Line]:
        width, rows = self.screen.width, self.screen.live_rows
        lines = self._apart("answer", self._answer.tail(width)) if self._answer else []
        busy = [] if self._quiet else self.calls.live(width)
        if len(busy) >= rows > 2:
            busy[rows - 2 :] = [styled(f"… {len(self.calls.running)} calls are running", DIM)]
        busy += [progress_bar(job, width) for job in self._jobs.values()]
        if self._thought:
            thought = text_lines(" ".join(self._thought[-width * THOUGHT_LINES :].split()), width - 2, DIM)
            busy += [waiting(styled("Thinking", DIM), self._thinking_since, width)]
            busy += hang(styled("  "), thought[-THOUGHT_LINES:])
        if not (busy or self._answer or self._quiet):
            busy = [waiting([], self._began, width)]
        if typed := self._typed():
            busy += [[], styled(f"› {typed[-(width // 2 - 2) :] if len(typed) > width - 3 else typed}", DIM)]
        return lines + (busy if lines else self._apart("calls", busy))

    def _take_terminal(self) -> None:
        if self._takeover is None and not self._is_paused and self.screen.is_smart:
            self._takeover = stack = ExitStack()
            stack.enter_context(no_echo(self.screen.out))
            stack.enter_context(self._stray.collecting())
            with suppress(AttributeError, NotImplementedError):  # Windows has no Ctrl-Z
                loop = asyncio.get_running_loop()
                loop.add_signal_handler(signal.SIGTSTP, self._suspend)
                stack.callback(loop.remove_signal_handler, signal.SIGTSTP)

    def _release_terminal(self) -> None:
        if self._takeover:
            self._takeover.close()
        self._takeover = None
        self._draw()

    def _suspend(self) -> None:
        with self.paused():
            os.kill(os.getpid(), signal.SIGTSTP)
