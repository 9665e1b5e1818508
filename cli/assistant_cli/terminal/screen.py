"""The terminal as a transcript that only grows, with a few lines under it that are drawn again and again."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from operator import attrgetter
from typing import TextIO

from rich.color import ColorSystem
from rich.segment import Segment

from assistant_cli.terminal.lines import Line, clip

# Between frames the cursor rests where the live lines begin. It moves with them when a resize wraps the text anew,
# so erasing never has to count rows. The step to the right is for tmux, which files a screen that is erased from its
# very corner away in the scrollback.
ERASE_LIVE = "\r\x1b[K\x1b[C\x1b[J\r"
HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"
NO_WRAP, WRAP = "\x1b[?7l", "\x1b[?7h"  # a terminal that takes an emoji for wider than we do must not gain a row
BEGIN_FRAME, END_FRAME = "\x1b[?2026h", "\x1b[?2026l"
MOST_LIVE_ROWS = 16


class Screen:
    def __init__(self, out: TextIO) -> None:
        self.out = out
        self.is_smart = out.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")
        self._has_colour = not os.environ.get("NO_COLOR")
        self._live: list[str] = []

    @property
    def size(self) -> os.terminal_size:
        with suppress(OSError):
            if all(size := os.get_terminal_size(self.out.fileno())):
                return size
        return os.terminal_size((80, 24))

    @property
    def width(self) -> int:
        return self.size.columns

    @property
    def live_rows(self) -> int:
        """Few enough to stay in the window even if it is made much narrower, which wraps each of them."""
        return max(1, min(MOST_LIVE_ROWS, self.size.lines // 3))

    def draw(self, finished: Sequence[Line], live: Sequence[Line] = ()) -> None:
        """Add lines to the transcript, and put `live` in place of the last live lines."""
        text = "".join(self.encode(line) + "\n" for line in finished)
        width = self.width
        rows = [self.encode(clip(_without_tabs(line), width)) for line in live[-self.live_rows :] if self.is_smart]
        if not text and rows == self._live:
            return
        if rows:
            text += HIDE_CURSOR + NO_WRAP + "\n".join(rows) + WRAP + "\r" + "\x1b[A" * (len(rows) - 1)
        if self._live:
            text = BEGIN_FRAME + ERASE_LIVE + text + ("" if rows else SHOW_CURSOR) + END_FRAME
        self._live = rows
        self.out.write(text)
        self.out.flush()

    def encode(self, line: Line) -> str:
        if not self.is_smart:
            return "".join(segment.text for segment in line)
        parts = []
        for style, run in groupby(line, attrgetter("style")):
            text = "".join(segment.text for segment in run)
            if style:
                text = (style if self._has_colour else style.without_color).render(
                    text, color_system=ColorSystem.STANDARD
                )
            parts.append(text)
        return "".join(parts)


def _without_tabs(line: Line) -> Line:
    return [Segment(text.replace("\t", "    "), style) for text, style, _ in line]
