"""For pipes: the answer alone on standard output, and tool activity on standard error."""

import asyncio
from contextlib import suppress
from typing import TextIO

from assistant_cli.stdio.streams import warn, write
from assistant_cli.views.view import call_text, duration
from assistant_core.events import Done, Drafting, Event, Nested, Notice, Text, ToolFinished, ToolStarted, Working
from assistant_core.wording import one_line

# "Let me look that up" before a call is not the answer, and a pipe cannot take text back. So the start of each reply
# is held until it is too long for such a remark, or the model falls silent.
REMARK_CHARACTERS = 300
SILENCE_SECONDS = 1
WIDEST = 300


class Activity:
    """Calls, results and notices as lines on standard error."""

    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self._tenths: dict[str, int] = {}

    def __call__(self, event: Event, indent: str = "") -> None:
        match event:
            case Notice(message):
                warn(indent + message)
            case Nested(_, inner):
                self(inner, indent + "  ")
            case ToolFinished(call, result, seconds) if not self.quiet:
                took = f"  {duration(seconds)}" if seconds >= 0.05 else ""
                outcome = ("error: " if result.is_error else "") + one_line(result.summary or result.content, WIDEST)
                warn(f"{indent}● {one_line(call_text(call), WIDEST)}{took}\n{indent}  └ {outcome}")
            case Working(label, done, total) if not self.quiet:
                tenths = done * 10 // total if total else 10
                if self._tenths.get(label) != tenths:
                    self._tenths[label] = tenths
                    warn(f"{indent}{label}: {tenths * 10}%")


class PlainView:
    def __init__(self, out: TextIO, quiet: bool, streams: bool = True) -> None:
        self._out, self._activity, self._streams = out, Activity(quiet), streams
        self._held: list[str] = []
        self._is_answer = False
        self._line_is_open = False
        self._silence: asyncio.TimerHandle | None = None

    def __call__(self, event: Event) -> None:
        match event:
            case Text(text):
                self._held.append(text)
                if self._streams and (self._is_answer or sum(map(len, self._held)) > REMARK_CHARACTERS):
                    self._release()
                elif self._streams:
                    self._stop_waiting()
                    self._silence = asyncio.get_running_loop().call_later(SILENCE_SECONDS, self._release_quietly)
            case Drafting() | ToolStarted():
                self._stop_waiting()
                if (remark := "".join(self._held).strip()) and not self._activity.quiet:
                    warn(remark)
                self._end_line()
                self._held, self._is_answer = [], False
            case Done(answer):
                self._held = self._held if self._is_answer else [answer]
                self.close()
            case _:
                self._activity(event)

    def close(self, error: str = "") -> None:
        self._release()
        self._end_line()

    def _release(self) -> None:
        self._stop_waiting()
        text, self._held, self._is_answer = "".join(self._held), [], True
        if text:
            self._line_is_open = not text.endswith("\n")
            write(self._out, text)

    def _release_quietly(self) -> None:
        with suppress(BrokenPipeError):  # the next write meets it again, where it can end the turn
            self._release()

    def _stop_waiting(self) -> None:
        if self._silence:
            self._silence.cancel()

    def _end_line(self) -> None:
        if self._line_is_open:
            self._line_is_open = False
            write(self._out, "\n")
