"""Draws the text, table, diff or checklist that a tool gives for the screen."""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style

from assistant_cli.terminal.lines import BOLD, CYAN, DIM, GREEN, RED, Line, clip, hang, styled, trimmed, wrap
from assistant_cli.terminal.tables import text_table
from assistant_core.tooling.result import Checklist, Detail, Diff, Table
from assistant_core.wording import counted

FOLDED_ROWS, FOLDED_CELL = 10, 60
FOLDED_DIFF = 16
STEPS = {"pending": ("☐ ", None), "doing": ("▸ ", BOLD), "done": ("☑ ", DIM)}


def text_lines(text: str, width: int, style: Style | None = None, most: int | None = None) -> list[Line]:
    """Wrapped, and folded to `most` lines if that is given."""
    text = text.strip("\n")
    shown = text if most is None else text[: (most + 1) * (width + 1)]  # the rest could never be seen
    lines = [trimmed(line) for line in wrap(styled(shown, style), width)]
    if most is None or (len(lines) <= most and shown == text):
        return lines
    hidden = text.count("\n") + 1 - most
    return [*lines[:most], more(hidden, "line") if hidden > 0 else more()]


def detail_lines(detail: Detail | str, width: int, whole: bool) -> list[Line]:
    match detail:
        case Table(columns, rows) if whole:
            return text_table(columns, rows, width)
        case Table(columns, rows):
            return _folded_table(columns, rows, width)
        case Diff(unified):
            return _diff(unified.rstrip("\n").split("\n"), width, whole)
        case Checklist(steps):
            marked = [(text, *STEPS[state]) for text, state in steps]
            return [
                line
                for text, mark, style in marked
                for line in hang(styled(mark, style), text_lines(text, width - 2, style))
            ]
        case _:
            return text_lines(detail, width)


def more(count: int = 0, unit: str = "") -> Line:
    return [Segment(f"… {counted(count, f'more {unit}')} (/last)" if count else "… (/last)", DIM)]


def _folded_table(columns: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> list[Line]:
    def short(cell: str) -> str:
        return " ".join(cell[:FOLDED_CELL].split()) + "…" * (len(cell) > FOLDED_CELL)

    lines = text_table(columns, [[short(cell) for cell in row] for row in rows[:FOLDED_ROWS]], width)
    if len(lines) > 2 * FOLDED_ROWS + 2:
        return [*lines[: 2 * FOLDED_ROWS], more()]
    return [*lines, more(len(rows) - FOLDED_ROWS, "row")] if len(rows) > FOLDED_ROWS else lines


def _diff(rows: list[str], width: int, whole: bool) -> list[Line]:
    header = next((at for at, row in enumerate(rows) if row.startswith("@@")), 0)
    lines = [
        styled(row, DIM if at < header else {"+": GREEN, "-": RED, "@": CYAN}.get(row[:1]))
        for at, row in enumerate(rows if whole else rows[:FOLDED_DIFF])
    ]
    if whole:
        return lines
    hidden = len(rows) - len(lines)
    return [clip(line, width) for line in lines] + ([more(hidden, "line")] if hidden else [])
