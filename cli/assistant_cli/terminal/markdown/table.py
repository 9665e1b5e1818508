"""A table, laid out a batch of rows at a time. A column grows when a later batch needs it to."""

import re

from assistant_cli.terminal.lines import Line
from assistant_cli.terminal.markdown.inline import inline
from assistant_cli.terminal.tables import Align, Row, measure, table

BATCH = 30
_DIVIDER = re.compile(r"(?<!\\)\|")
_CODE = re.compile(r"`[^`]+`")
_DASHES = re.compile(r":?-+:?")


class Table:
    def __init__(self, header: str, underline: str) -> None:
        self._header = [inline(cell) for cell in _cells(header)]
        self._aligns: list[Align] = [
            "left" if cell[-1] != ":" else "center" if cell[0] == ":" else "right" for cell in _cells(underline)
        ]
        self._rows: tuple[Row, ...] = ()
        self._widths: list[int] = []

    def add(self, text: str, width: int) -> list[Line]:
        if len(_cells(text)) > len(self._header):  # models forget to escape a bar inside code
            text = _CODE.sub(lambda code: _DIVIDER.sub(r"\\|", code[0]), text)
        self._rows += ([inline(cell) for cell in _cells(text)],)
        return self.finish(width) if len(self._rows) == BATCH else []

    def finish(self, width: int) -> list[Line]:
        rows, self._rows, is_first = self._rows, (), not self._widths
        self._widths = measure([self._header, *rows], self._widths)
        return table(self._header, rows, self._widths, width, self._aligns, is_first) if rows or is_first else []


def is_underline(line: str) -> bool:
    """Whether this is the line of dashes that makes the one above it a table's header."""
    return "|" in line and all(map(_DASHES.fullmatch, _cells(line)))


def _cells(line: str) -> list[str]:
    cells = _DIVIDER.split(line.strip().removeprefix("|"))
    return [cell.strip().replace("\\|", "|") for cell in (cells if cells[-1] else cells[:-1] or cells)]
