"""Tells a table's records from the totals, remarks and repeated headers among them."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from assistant_core import ToolError
from assistant_tools.data.tables.cells import Row, filled, kind_of, told
from assistant_tools.data.tables.columns import SPACES
from assistant_tools.data.tables.layout import Layout
from assistant_tools.data.tables.sums import Sums

_SUM = (
    r"(grand|sub)[- ]?totals?|totals|(opening|closing|beginning|starting|ending|previous) balance"
    r"|balance (brought|carried) forward|zwischensumme|gesamtsumme|(anfangs|end)saldo"
    r"|(本[页月年期]|收入|支出)?[合总小累][ 　]*计|期[初末]余额"
)
_WORD = r"total|sum|summe|gesamt"
MAY_BE_A_SUM = rf"(?i)({_SUM}|{_WORD})([^\w一-龥].*)?|.* (sub)?total:?|.*([合总小]计|汇总)[:：]?"
SURELY_A_SUM = rf"(?i)({_SUM}|({_WORD})\s*[:：])\s*[:：]?"  # DuckDB reads these two as well
_has_sum_word = re.compile("total|sum|gesamt|balance|saldo|计|汇总|余额").search
_may_be_a_sum = re.compile(MAY_BE_A_SUM).fullmatch
is_surely_a_sum = re.compile(SURELY_A_SUM).fullmatch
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
        self._numbers = [at for at, kind in layout.typed.items() if kind == "number"]
        self._sums = Sums(self._numbers, len(layout.names))
        self._records_have_labels = True
        self._after = ""  # what has come since the last record: a "gap", or a "total" or remark

    def among(self, rows: Iterable[Row], source: str) -> Iterator[Row]:
        """From the rows that follow the header, each as wide as the table."""
        records = self._without_asides(rows, source)
        head = list(islice(records, 1))
        if head and _may_be_a_sum(filled(head[0])[0]):
            head += islice(records, self._sums.most_rows)
            if self._opens(head):
                self.left_out.insert(0, told(head.pop(0)))
        return chain(head, records)

    def _opens(self, head: list[Row]) -> bool:
        """Whether the first record is the total of those below it."""
        sums = Sums(self._numbers, len(self.layout.names))
        for row in head[1:]:
            sums.add(row)
        label, *others = (filled(row)[0] for row in head)
        is_likely = bool(_is_plain_sum(label) and others) and label not in others
        return sums.are_in(head[0], unknown=is_likely, share=0 if is_likely else 0.5, fewest=2)

    def _without_asides(self, rows: Iterable[Row], source: str) -> Iterator[Row]:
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
        label, has_sum_word = next(filter(None, row), "").strip(SPACES), _has_sum_word("".join(row).lower())
        # Most rows need no closer look: they start with a date or a number, or with a name and go on.
        is_usual = len(row) > 1 and row[0] and not has_sum_word and label not in self._headings[:1]
        if is_usual and (label[:1].isdigit() or (label[:1].isalpha() and row[1].strip(SPACES) and not self._after)):
            return False
        cells = {at: text for at, cell in enumerate(row) if (text := cell.strip(SPACES))}
        if list(cells.values()) == self._headings:
            return bool(typed) or usual > 1
        if usual > 1 and not "".join(cells.values()).strip("-=—"):
            return True
        if has_sum_word and len(cells) > 1 and self._is_total(row, cells):
            return True
        if self._records_have_labels and self._is_only_numbers(row):
            if self._sums.are_in(row, unknown=False, fewest=2):
                return True
            self._records_have_labels = False  # so a later one that adds up does so by chance
        return (len(cells) == 1 or bool(self._after)) and self._is_remark(row, cells)

    def _is_total(self, row: Row, cells: dict[int, str]) -> bool:
        labels = {at: plain for at, text in cells.items() if _may_be_a_sum(plain := " ".join(text.split()))}
        if not labels:
            return False
        at, label = next(iter(labels.items()))
        if at != min(cells) or self._is_dated(cells):
            is_sure = is_surely_a_sum(label) and label not in self.layout.common
            return bool(is_sure) or self._sums.are_in(row, unknown=False)
        has_only_numbers = all(kind_of(text) in ("number", "") for other, text in cells.items() if other != at)
        is_bare = has_only_numbers and len(cells) < self.layout.usual
        if at in self.layout.typed or (is_surely_a_sum(label) and (has_only_numbers or self._dates)):
            return True
        if _is_plain_sum(label):
            return is_bare or self._sums.are_in(row, unknown=False, share=0)
        return (is_bare and self._after == "total") or self._sums.are_in(row, unknown=is_bare and at > 0)

    def _is_remark(self, row: Row, cells: dict[int, str]) -> bool:
        """A lone cell, or a line of a footer."""
        usual, (first, label) = self.layout.usual, next(iter(cells.items()), (0, ""))
        is_misplaced = first in self.layout.typed and kind_of(label) == "text"
        if len(cells) == 1:
            is_apart = len(row) == 1 and (usual > 2 or self._after == "total")
            return label.startswith("```") or (usual > 1 and (is_misplaced or is_apart))
        is_short = len(cells) < usual
        is_below = self._after == "total" or (is_short and self._dates)
        return not self._is_dated(cells) and bool((is_misplaced and is_short) or (is_below and _is_statistic(label)))

    def _is_only_numbers(self, row: Row) -> bool:
        """As in a total with no label."""
        if row[0] or len(values := filled(row)) >= self.layout.usual:
            return False
        return all(kind_of(text) in ("number", "") for text in values)

    def _is_dated(self, cells: dict[int, str]) -> bool:
        return any(kind_of(cells.get(at, "")) == "date" for at in self._dates)

    def closes(self, row: Row) -> bool:
        """Whether the last row is a total, though it would pass for a record further up."""
        label, *rest = filled(row) or [""]
        if _is_plain_sum(label):
            return bool(rest) and all(kind_of(text) in ("number", "") for text in rest)
        return not self._sums.are_known and self._is_only_numbers(row) and len(rest) + 2 < self.layout.usual

    def notes(self) -> list[str]:
        places = (("above the table", self.layout.above), ("as totals or remarks", self.left_out))
        return [
            f"Left out {place}: {'; '.join(rows[:3])}{f'; and {len(rows) - 3:,} more' if len(rows) > 3 else ''}."
            for place, rows in places
            if rows
        ]
