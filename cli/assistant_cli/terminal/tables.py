"""Lays rows out in columns, for tables in answers, in results and from commands."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal

from rich.segment import Segment

from assistant_cli.terminal.lines import BOLD, DIM, Line, styled, trimmed, width_of, wrap

Row = Sequence[Line]
Align = Literal["left", "center", "right"]

GAP = "  "
NARROWEST = 6  # when columns would be squeezed below this, each row is written as a record instead


def text_table(columns: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> list[Line]:
    header, *body = ([styled(str(cell)) for cell in row] for row in [columns, *rows])
    return table(header, body, measure([header, *body]), width)


def measure(rows: Sequence[Row], at_least: Sequence[int] = ()) -> list[int]:
    """The width that each column would like."""
    sizes = [[max(map(width_of, Segment.split_lines(cell)), default=0) for cell in row] for row in rows]
    return [max(column) for column in zip_longest(at_least, *sizes, fillvalue=0)]


def table(
    header: Row, rows: Sequence[Row], wanted: list[int], width: int, aligns: Sequence[Align] = (), headed: bool = True
) -> list[Line]:
    header = [list(Segment.apply_style(cell, BOLD)) for cell in header]
    widths = _share(wanted, width - len(GAP) * (len(wanted) - 1))
    if any(given < min(size, NARROWEST) for given, size in zip(widths, wanted, strict=True)):
        records = [line for row in rows or [[]] for line in [[], *_record(header, row, width)]]
        return records[1:] if headed else records
    lines = []
    if headed and any(map(width_of, header)):
        lines = [*_row(header, widths, aligns), [Segment(GAP.join("─" * size for size in widths), DIM)]]
    return lines + [line for row in rows for line in _row(row, widths, aligns)]


def _share(wanted: list[int], room: int) -> list[int]:
    """Narrow columns get all that they want, and the wide ones share the rest evenly."""
    widths = list(wanted)
    for served, at in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        widths[at] = min(wanted[at], room // (len(wanted) - served))
        room -= widths[at]
    return widths


def _row(cells: Row, widths: list[int], aligns: Sequence[Align]) -> list[Line]:
    wrapped = [wrap(cell, size) for cell, size in zip(cells, widths, strict=False)]
    lines = []
    for parts in zip_longest(*wrapped, fillvalue=Line()):
        line: Line = []
        for at, part in enumerate(map(trimmed, parts)):
            spare = widths[at] - width_of(part)
            before = {"left": 0, "center": spare // 2, "right": spare}[aligns[at] if at < len(aligns) else "left"]
            line += [Segment(" " * before), *part, Segment(" " * (spare - before) + GAP)]
        lines.append(trimmed(line))
    return lines


def _record(header: Row, row: Row, width: int) -> list[Line]:
    fields = zip_longest(header, row, fillvalue=Line())
    return [trimmed(line) for name, value in fields for line in wrap([*name, Segment(": "), *value], width)]
