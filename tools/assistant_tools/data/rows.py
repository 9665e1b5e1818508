"""What a query gives, and how it is told."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from assistant_core import Result
from assistant_core.tooling.result import Table
from assistant_core.wording import counted

ROOM_FOR_REMARKS = 250


class QueryFailed(Exception):
    """The engine's own words on what is wrong with a statement."""


@dataclass(frozen=True)
class Rows:
    columns: Sequence[str]
    values: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Outline:
    """A table, for someone about to write SQL for it."""

    name: str  # as SQL has to spell it
    columns: Sequence[str]  # each with its type
    size: int | None = None
    first_rows: Sequence[Sequence[object]] = field(default_factory=list)

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(self.columns)})"

    def __str__(self) -> str:
        size = "" if self.size is None else f": {counted(self.size, 'row')}"
        examples = (_line([_cut(cell_text(cell), 60) for cell in row]) for row in self.first_rows)
        return "\n  ".join([f"Table {self.signature}{size}", *examples])


def as_result(rows: Rows, notes: Sequence[str], most_rows: int, most_characters: int) -> Result:
    """CSV under its header. `rows` has one more than `most_rows` if the query gave more."""
    footer = [f"[{note}]" for note in notes]
    header = _line(rows.columns)
    room = max(100, most_characters - len(header) - len("\n".join(footer)) - ROOM_FOR_REMARKS)
    longest = max(20, room // (len(rows.columns) + 1))
    kept: list[list[str]] = []
    for row in rows.values[:most_rows]:
        cells = [_cut(cell_text(cell), longest) for cell in row]
        if (room := room - len(_line(cells)) - 1) < 0 and kept:
            break
        kept.append(cells)
    summary = counted(len(kept), "row")
    if len(kept) < len(rows.values):
        summary = f"The first {summary}"
        footer.insert(0, f"[{summary} only; there are more. Aggregate or filter in SQL, or page with OFFSET.]")
    elif not kept:
        footer.insert(0, "[No rows.]")
    content = "\n".join([header, *map(_line, kept), *footer])
    return Result(content, "\n".join([summary, *notes]), Table(list(rows.columns), kept) if kept else None)


def cell_text(cell: object) -> str:
    match cell:
        case None:
            return "NULL"
        case float():
            return f"{cell:.15g}"  # further digits are binary noise
        case Decimal():
            return f"{cell:f}"
        case bytes():
            return f"0x{cell.hex()}" if len(cell) <= 32 else f"({len(cell):,} bytes)"
        case dict() | list():
            return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}… ({len(text):,} characters)"


def _line(cells: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue().removesuffix("\r\n")
