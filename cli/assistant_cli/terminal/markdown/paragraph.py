"""Running text, laid out a piece at a time so that a paragraph of any length costs the same for each word."""

import re

from rich.style import Style

from assistant_cli.terminal.lines import Line, trimmed, wrap
from assistant_cli.terminal.markdown.inline import inline

SHORTEST_PIECE, LONGEST_PIECE = 120, 1000  # characters
_MARK = re.compile(r"\\\S|`+|~~|[\[\]]|(?<!\s)\*+|\*+(?![\s*])|\b_+|_+\b|[ \n，。；]")


class Paragraph:
    def __init__(self, style: Style | None = None) -> None:
        self.style = style
        self._source = ""  # not parsed yet
        self._row: Line = []  # parsed, and not full yet
        self._is_begun = False

    @property
    def can_be_heading(self) -> bool:
        """Whether it is one short line of plain text, of which nothing has been laid out yet."""
        return not (self.style or self._is_begun or "\n" in self._source)

    def add(self, text: str, width: int) -> list[Line]:
        source, start, rows = self._source + text, 0, []
        while length := _first_piece(source[start : start + LONGEST_PIECE]):
            *full, self._row = self._wrapped(source[start : start + length], width)
            rows += full
            start, self._is_begun = start + length, True
        self._source = source[start:]
        return rows

    def finish(self, width: int) -> list[Line]:
        return [trimmed(row) for row in self._wrapped(self._source, width)]

    def _wrapped(self, piece: str, width: int) -> list[Line]:
        return wrap(self._row + inline(piece, self.style), width, whole_addresses=True)


def _first_piece(source: str) -> int:
    """The length of a start that no markup reaches out of, or 0. Later text never changes the answer."""
    unclosed: list[str] = []
    for found in _MARK.finditer(source):
        mark = found[0].replace("]", "[")
        if mark in " \n，。；":
            if not unclosed and (mark == "\n" or found.end() >= SHORTEST_PIECE):
                return found.end()
        elif unclosed and unclosed[-1][0] == "`" and mark != unclosed[-1]:
            continue
        elif mark in unclosed:
            del unclosed[unclosed.index(mark) :]
        elif mark[0] != "\\":
            unclosed.append(mark)
    return (source.rfind(" ") + 1 or len(source)) if len(source) == LONGEST_PIECE else 0
