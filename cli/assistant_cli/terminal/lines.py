"""Styled lines, and how they are fitted to a width."""

import re
from collections.abc import Iterable

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style

from assistant_cli.stdio.streams import inert

Line = list[Segment]

# Only the terminal's own palette, and neither its black, white nor yellow: these suit dark and light backgrounds alike.
BOLD, DIM, ITALIC = Style(bold=True), Style(dim=True), Style(italic=True)
RED, GREEN, BLUE, MAGENTA, CYAN = (Style(color=name) for name in ("red", "green", "blue", "magenta", "cyan"))

LONGEST_ADDRESS = 2000

# Chinese and Japanese may break after any character, though not before a closing mark or after an opening one.
_WIDE = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uff60"
_OPENING, _CLOSING = "（「『《【“", "，。、；：？！）」』》】”"
_WORD = re.compile(f"\n| +|[{_OPENING}]?(?:[{_WIDE}]|[^ \n{_WIDE}]+)[{_CLOSING}]{{0,2}}")
_ENDS_IN_A_BREAK = re.compile(f"[ {_WIDE}]")


def styled(text: str, style: Style | None = None) -> Line:
    """Any text, made safe to show."""
    return [Segment(inert(text).expandtabs(4), style)]


def width_of(line: Line) -> int:
    return sum(cell_len(segment.text) for segment in line)


def clip(line: Line, width: int) -> Line:
    if width_of(line) <= width:
        return line
    return [*Segment.adjust_line_length(line, max(width - 1, 0), pad=False), Segment("…", DIM)]


def wrap(text: Line, width: int, whole_addresses: bool = False) -> list[Line]:
    """Break at newlines and between words. A word that is wider than a line is cut.

    With `whole_addresses`, a web address is left for the terminal to wrap, so that it can be clicked and copied.
    """
    width = max(width, 2)
    if width_of(text) <= width and not any("\n" in segment.text for segment in text):
        return [text]
    lines: list[Line] = [[]]
    used = 0
    for word in _words(text):
        size = width_of(word)
        if word[0].text == "\n":
            lines.append([])
            used = 0
        elif used + size <= width:
            lines[-1] += word
            used += size
        elif word[0].text[0] == " ":
            lines[-1].append(Segment(" "))  # never drawn, but text that is added later stays a word of its own
            used = width + 1
        else:
            is_address = whole_addresses and size < LONGEST_ADDRESS and any("://" in part.text for part in word)
            parts = [word] if is_address else _cut(word, width)
            lines[-1:] = [lines[-1], *parts] if used else parts
            used = width_of(lines[-1])
    return [*map(trimmed, lines[:-1]), lines[-1]]


def trimmed(line: Line) -> Line:
    """Without the spaces at its end."""
    line = list(line)
    while line and not line[-1].text.strip(" "):
        line.pop()
    return [*line[:-1], Segment(line[-1].text.rstrip(" "), line[-1].style)] if line else line


def hang(first: Line, lines: Iterable[Line]) -> list[Line]:
    """Put a marker before the first line, and indent the others to match."""
    indent = [Segment(" " * width_of(first))]
    return [trimmed([*(indent if number else first), *line]) for number, line in enumerate(lines)]


def _words(text: Line) -> list[Line]:
    """Words, runs of spaces, and newlines. A word may change its style on the way."""
    words: list[Line] = []
    is_open = False
    for content, style, _ in text:
        parts = _WORD.findall(content)
        if is_open and parts and parts[0][0] not in " \n":
            words[-1].append(Segment(parts.pop(0), style))
        words += [[Segment(part, style)] for part in parts]
        if content:
            is_open = content[-1] != "\n" and not _ENDS_IN_A_BREAK.match(content[-1])
    return words


def _cut(word: Line, width: int) -> list[Line]:
    if width_of(word) <= width:
        return [word]
    lines: list[Line] = [[]]
    for content, style, _ in word:
        for part in chop_cells(content, width):
            if width_of(lines[-1]) + cell_len(part) > width:
                lines.append([])
            lines[-1].append(Segment(part, style))
    return lines
