"""Tells a table's records from the totals, remarks and repeated headers among them."""

import re
from collections.abc import Iterable, Iterator

from assistant_core import ToolError
from assistant_tools.data.tables.cells import Row, filled, kind_of, told
from assistant_tools.data.tables.columns import SPACES
from assistant_tools.data.tables.layout import Layout
from assistant_tools.data.tables.numbers import Numbers

Totals = dict[tuple[int, str], float]  # by column and decimal mark
MOST_CELLS_TO_ADD_UP = 200_000
_SUM = (
    r"(grand|sub)[- ]?totals?|totals|(opening|closing|beginning|ending) balance|zwischensumme|gesamtsumme"
    r"|(本[页月年期]|收入|支出)?[合总小累][ 　]*计|期[初末]余额"
)
_WORD = r"total|sum|summe|gesamt"
MAY_BE_A_SUM = rf"(?i)({_SUM}|{_WORD})([^\w一-龥].*)?|.* (sub)?total:?|.*([合总小]计|汇总)[:：]?"  # DuckDB reads it too
_may_be_a_sum = re.compile(MAY_BE_A_SUM).fullmatch
_is_surely_a_sum = re.compile(rf"(?i)({_SUM}|({_WORD})\s*[:：])\s*[:：]?").fullmatch
_is_plain_sum = re.compile(rf"(?i){_WORD}").fullmatch
_is_statistic = re.compile(
    r"(?i)(average|avg|mean|median|count|(min|max)(imum)?|net|(\w+ )?balance|saldo|平均值?|余额|结余|笔数)[:：]?"
).fullmatch


class Records:
    """A label alone settles little, since Total is also a company. A row's gaps and its arithmetic settle the rest."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.left_out: list[str] = []
        self._headings = filled(layout.header)
        self._dates = [at for at, kind in layout.typed.items() if kind == "date"]
        self._sums = _Sums([at for at, kind in layout.typed.items() if kind == "number"], len(layout.names))
        self._after = ""  # what has come since the last record: a "gap", or a "total" or remark

    def among(self, rows: Iterable[Row], source: str) -> Iterator[Row]:
        """From the rows that follow the header, each as wide as the table."""
        width, held = len(self.layout.names), None
        for number, row in enumerate(rows, self.layout.start + 1):
            if not "".join(row).strip(SPACES):
                self._after = self._after or "gap"
            elif self.is_aside(row):
                self.left_out.append(told(row))
                self._after = "total"
                self._sums.end_section()
            elif len(row) > width and filled(row[width:]):
                raise ToolError(
                    f"Row {number} of {source} has {len(row)} values, but the header has {width}: {told(row)}. "
                    "A value that holds the separator needs quotes around it."
                )
            else:
                if held:
                    yield held
                held, self._after = row if len(row) == width else [*row, *[""] * width][:width], ""
                self._sums.add(held)
        if held and self.closes(held):
            self.left_out.append(told(held))
        elif held:
            yield held

    def is_aside(self, row: Row) -> bool:
        """Whether a row is a total, a remark, a rule of dashes, or the header again."""
        typed, usual = self.layout.typed, self.layout.usual
        label = next(filter(None, row), "").strip(SPACES)
        if label[:1].isdigit() and len(row) > 1 and label not in self._headings[:1] and label[-1].isdigit():
            return False  # most rows start with a date or a number, and need no closer look
        cells = {at: text for at, cell in enumerate(row) if (text := cell.strip(SPACES))}
        first, label = next(iter(cells.items()), (0, ""))
        if list(cells.values()) == self._headings:
            return bool(typed) or usual > 1
        if usual > 1 and not "".join(cells.values()).strip("-=—"):
            return True
        is_misplaced = first in typed and kind_of(label) == "text"
        if len(cells) == 1:
            is_apart = usual > 2 or self._after == "total"
            return label.startswith("```") or (usual > 1 and (is_misplaced or (len(row) == 1 and is_apart)))
        is_sum = _may_be_a_sum(label)
        if not (is_sum or self._after) or any(kind_of(cells.get(at, "")) == "date" for at in self._dates):
            return False
        is_short = len(cells) < usual
        if not is_sum:
            is_below = self._after == "total" or (is_short and self._dates)
            return bool((is_misplaced and is_short) or (is_below and _is_statistic(label)))
        has_only_numbers = all(kind_of(text) in ("number", "") for at, text in cells.items() if at != first)
        if is_misplaced or (_is_surely_a_sum(label) and (has_only_numbers or self._dates)):
            return True
        if is_short and has_only_numbers and (_is_plain_sum(label) or self._after == "total"):
            return True
        return self._sums.are_in(row, unknown=bool(is_short and has_only_numbers and first))

    def closes(self, row: Row) -> bool:
        """Whether the last row is a total, though it would pass for a record further up."""
        label, *rest = filled(row) or [""]
        if any(kind_of(text) not in ("number", "") for text in rest):
            return False
        if _is_plain_sum(label):
            return bool(rest)
        if kind_of(label) != "number" or row[0] or len(rest) + 1 >= self.layout.usual:
            return False
        self._sums.take_back()
        return self._sums.are_in(row, unknown=len(rest) + 2 < self.layout.usual)

    def notes(self) -> list[str]:
        places = (("above the table", self.layout.above), ("as totals or remarks", self.left_out))
        return [
            f"Left out {place}: {'; '.join(rows[:3])}{f'; and {len(rows) - 3:,} more' if len(rows) > 3 else ''}."
            for place, rows in places
            if rows
        ]


class _Sums:
    """Running sums of the columns of numbers, worked out only when a row may be their total."""

    def __init__(self, columns: list[int], width: int) -> None:
        self._columns, self._most = columns, MOST_CELLS_TO_ADD_UP // width
        self._rows: list[Row] = []
        self._count = self._section = 0
        self._up_to: dict[int, Totals] = {0: _added([], columns)}  # by the number of rows

    def add(self, row: Row) -> None:
        self._count += 1
        if self._count <= self._most:
            self._rows.append(row)

    def take_back(self) -> None:
        self._count -= bool(self._count)

    def end_section(self) -> None:
        self._section = self._count

    def are_in(self, row: Row, unknown: bool) -> bool:
        """Whether a row holds the sum of two or more records: all of them, or those since the last total."""
        if not 0 < self._count <= self._most:
            return unknown
        own = _added([row], self._columns)
        for start in (self._section, 0):
            before, now = self._sum(start), self._sum(self._count)
            if self._count - start > 1 and any(n and abs(now[key] - before[key] - n) < 0.005 for key, n in own.items()):
                return True
        return False

    def _sum(self, count: int) -> Totals:
        if count not in self._up_to:
            known = next(known for known in reversed(self._up_to) if known < count)
            more = _added(self._rows[known:count], self._columns)
            self._up_to[count] = {key: total + more[key] for key, total in self._up_to[known].items()}
        return self._up_to[count]


def _added(rows: list[Row], columns: list[int]) -> Totals:
    sums = {}
    for at in columns:
        values = [row[at].strip(SPACES) for row in rows if at < len(row)]
        numbers = Numbers(set(values))
        for mark in ".,":
            parsed = numbers.parsed(mark)
            sums[at, mark] = sum(float(parsed.get(value, 0)) for value in values)
    return sums
