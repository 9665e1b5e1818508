"""Sorts the lines of an answer into blocks as they arrive.

A library's parser wants the whole document, so using one on a stream means parsing an open block again for each frame.
Here each line is read once. No decision depends on how much text has arrived, so neither does the screen.
"""

import re
from copy import copy
from typing import NamedTuple

from rich.segment import Segment

from assistant_cli.stdio.streams import inert
from assistant_cli.terminal.lines import BOLD, DIM, MAGENTA, Line, trimmed
from assistant_cli.terminal.markdown.code import Code
from assistant_cli.terminal.markdown.paragraph import Paragraph
from assistant_cli.terminal.markdown.table import Table, is_underline

LONG_LINE = 300  # a line that gets this long is prose, and need not be waited for
DEEPEST = 12  # lists and quotes in one another

_QUOTE = re.compile(r" {0,3}>(?!=|>> ) ?")  # and neither `>=` nor Python's prompt
_BEFORE_QUOTED = re.compile(r"[\s\d.)*+-]*> ?")
_ITEM = re.compile(r"(\s*)([-*+]|\d{1,9}[.)])([ \t]+)(\[[ xX]\] )?")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+")
_UNDERLINE = re.compile(r" {0,3}(={2,}|-{2,})\s*")  # makes a heading of the line above
_RULE = re.compile(r" {0,3}([-*_=])(?: *\1){2,}\s*")
_INDENTED = re.compile(r" {4}|\t")
_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


class Container(NamedTuple):
    """A list item or a quote."""

    goes_on: re.Pattern[str]  # how a line that belongs to it begins
    margin: str  # beside its next row
    later_margin: str


class MarkdownStream:
    def __init__(self) -> None:
        self._line = ""  # the unfinished one
        self._is_mid_line = False  # its start went to a paragraph already
        self._header = ""  # a line that the next one may turn into a table's header
        self._containers: tuple[Container, ...] = ()
        self._block: Paragraph | Code | Table | None = None
        self._has_begun = False
        self._gap: Line | None = None  # the blank row that is due before the next one
        self._width = 0
        self._rows: list[Line] = []

    def feed(self, text: str, width: int) -> list[Line]:
        """The rows that this text has made final."""
        self._width, self._rows = width, []
        *ends, rest = text.replace("\r", "").split("\n")
        for end in ends:
            self._extend(end)
            self._end_line()
        self._extend(rest)
        return self._rows

    def tail(self, width: int) -> list[Line]:
        """The other rows, as they would be if the answer ended here."""
        draft = copy(self)
        draft._block = copy(self._block)  # a block replaces its fields and never changes one in place
        draft._line = self._line[: LONG_LINE * 4]
        return draft.finish(width)

    def finish(self, width: int) -> list[Line]:
        self._width, self._rows = width, []
        if self._line:
            self._end_line()
        self._close()
        return self._rows

    def _extend(self, text: str) -> None:
        if self._is_mid_line:
            self._add(text)
            return
        self._line += text
        if len(self._line) > LONG_LINE and self._is_prose(self._line[:LONG_LINE]):
            line, self._line, self._is_mid_line = self._line, "", True
            self._release_header()
            self._start_prose(self._enter(line[:LONG_LINE]))
            self._add(line[LONG_LINE:])

    def _is_prose(self, start: str) -> bool:
        """Whether a line that starts so is neither code nor a table's row."""
        if isinstance(self._block, Code | Table) or start.lstrip(" >").startswith("|"):
            return False
        return bool(self._block or self._header or self._containers or not _INDENTED.match(start))

    def _end_line(self) -> None:
        line, self._line = self._line, ""
        if self._is_mid_line:
            self._is_mid_line = False
        elif isinstance(self._block, Code):
            self._go_on_with_code(self._block, line)
        else:
            self._sort(line)

    def _go_on_with_code(self, code: Code, line: str) -> None:
        """Only a quote's end cuts it short. A list's does not, since models indent code carelessly."""
        text = self._unquoted(line)
        if text is None:
            self._close()
            self._sort(line)
        elif code.ends_at(text):
            self._close()
        else:
            self._add(text)

    def _sort(self, line: str) -> None:
        depth, rest = self._follow(line)
        if self._header and is_underline(rest):
            header, self._header = self._header, ""
            self._open(Table(header, rest))
        elif not line.strip(" \t>"):
            self._close()
            self._gap = trimmed([Segment("".join(outer.later_margin for outer in self._containers[:depth]), DIM)])
        else:
            self._release_header()
            self._start(self._enter(line), line)

    def _start(self, text: str, line: str) -> None:
        """`text` is what is left of the line inside its containers."""
        if fence := _FENCE.match(text):
            self._close()
            if any(outer.margin != outer.later_margin for outer in self._containers):
                self._put([[]])  # code has no margin, so its item's number needs a row of its own
            column = (self._unquoted(line) or line).find(fence[1])
            self._open(code := Code(column, fence[1], fence[2].strip()))
            self._put(code.start(self._width))
        elif isinstance(self._block, Paragraph) and self._block.can_be_heading and _UNDERLINE.fullmatch(text):
            self._block.style = BOLD + MAGENTA
            self._close()
        elif _RULE.fullmatch(text):
            self._close()
            self._put([[Segment("─" * self._room, DIM)]])
        elif isinstance(self._block, Table) and "|" in text:
            self._add(text)
        elif not self._block and (indent := _INDENTED.match(text)):
            self._put([[Segment(inert(text[indent.end() :]))]], is_code=True)
        elif "|" in text and not _HEADING.match(text):
            self._header = text
        else:
            self._start_prose(text)

    def _start_prose(self, text: str) -> None:
        if heading := _HEADING.match(text):
            self._open(Paragraph(BOLD + MAGENTA if len(heading[1]) <= 2 else BOLD))
            self._gap = self._gap or []
            self._add(re.sub(r" #+ *$", "", text[heading.end() :]))
        elif isinstance(self._block, Paragraph) and not self._block.style:
            self._add("\n" + (text.lstrip(" \t") if self._containers else text))
        else:
            self._open(Paragraph())
            self._add(text.lstrip(" \t"))

    def _follow(self, line: str) -> tuple[int, str]:
        """How many of the open containers the line belongs to, and what is left of it."""
        for depth, container in enumerate(self._containers):
            if not (found := container.goes_on.match(line)):
                return depth, line
            line = line[found.end() :]
        return len(self._containers), line

    def _unquoted(self, line: str) -> str | None:
        """What follows the marks of the open quotes, or None if the line lacks one of them."""
        for container in self._containers:
            if container.goes_on is _QUOTE:
                if not (found := _BEFORE_QUOTED.match(line)):
                    return None
                line = line[found.end() :]
        return line

    def _enter(self, line: str) -> str:
        """Leave the containers that the line is not in, open those that it begins, and give the rest of it."""
        depth, line = self._follow(line)
        containers = list(self._containers[:depth])
        is_code = not (self._block or self._containers) and _INDENTED.match(line)
        while len(containers) < DEEPEST and not is_code and not _RULE.fullmatch(line):
            if found := _QUOTE.match(line):
                containers.append(Container(_QUOTE, "│ ", "│ "))
            elif found := _ITEM.match(line):
                containers.append(_item(found))
            else:
                break
            line = line[found.end() :]
        if len(containers) > depth or depth < len(self._containers):
            self._close()
            self._containers = (*self._containers[:depth], *containers[depth:])
        return line

    def _open(self, block: Paragraph | Code | Table) -> None:
        self._close()
        self._block = block

    def _add(self, text: str) -> None:
        if self._block:
            self._put(self._block.add(text, self._room))

    def _release_header(self) -> None:
        if header := self._header:
            self._header = ""
            self._start_prose(header)

    def _close(self) -> None:
        self._release_header()
        if self._block:
            self._put(self._block.finish(self._width if isinstance(self._block, Code) else self._room))
        self._block = None

    @property
    def _room(self) -> int:
        return max(self._width - sum(len(container.margin) for container in self._containers), self._width // 2)

    def _put(self, rows: list[Line], is_code: bool = False) -> None:
        for row in rows:
            if self._gap is not None and self._has_begun:
                self._rows.append(self._gap)
            self._has_begun, self._gap = True, None
            if self._containers and not (is_code or isinstance(self._block, Code)):
                margin = "".join(container.margin for container in self._containers)
                row = trimmed([Segment(margin[len(margin) + self._room - self._width :], DIM), *row])
                self._containers = tuple(Container(start, later, later) for start, _, later in self._containers)
            self._rows.append(row)


def _item(found: re.Match[str]) -> Container:
    indent, mark, gap, box = found.groups()
    margin = (f"{mark} " if mark[0].isdigit() else "" if box else "• ") + _BOXES.get(box, "")
    # Two spaces are enough to belong to an item, even under `1.`: models indent so.
    goes_on = re.compile(f" {{{len(indent) + 2},{len(indent + mark + gap[:4])}}}|{re.escape(indent)}\t")
    return Container(goes_on, margin, " " * len(margin))
