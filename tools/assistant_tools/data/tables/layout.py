"""Finds the table among a file's rows: past titles and export details, and without totals and remarks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from assistant_core import ToolError
from assistant_tools.data.tables.columns import MISSING, SPACES
from assistant_tools.data.tables.dates import is_date
from assistant_tools.data.tables.numbers import UNIT, add_up_to, is_number

Row = Sequence[str]
HEAD_ROWS = 100
MOST_TO_ADD_UP = 20_000
_SUM = (
    r"(grand|sub)[- ]?totals?|totals|(opening|closing|beginning|ending) balance|zwischensumme|gesamtsumme"
    r"|(本[页月年期])?[合总小累][ 　]*计|期[初末]余额"
)
_SURELY_A_SUM = re.compile(rf"({_SUM}|(total|sum)\s*[:：])\s*[:：]?", re.IGNORECASE).fullmatch
_MAYBE_A_SUM = re.compile(
    rf"({_SUM}|total|sum|summe|gesamt)\b.{{0,30}}|.{{1,30}} (sub)?total|.{{1,15}}(小计|汇总)", re.I
).fullmatch
_PLAIN_SUM = re.compile(r"total|sum|summe|gesamt", re.IGNORECASE).fullmatch
_UNIT = re.compile(rf"[(\[（].{{0,12}}[)\]）]|(in )?({UNIT})|-|units?", re.IGNORECASE).fullmatch
_YEAR = re.compile(r"(19|20)\d\d").fullmatch


@dataclass
class Layout:
    names: list[str]
    start: int  # the first row of data
    typed: set[int]  # the columns that hold numbers or dates
    usual: int  # how many cells of a row are filled, as a rule
    header: list[str]
    above: list[str]  # the text of the rows before the data that are not the header
    left_out: list[str] = field(default_factory=list)

    def data(self, rows: Iterable[Row], source: str) -> Iterator[Row]:
        """The records among the rows from `start` on, each as wide as the table."""
        width, held = len(self.names), None
        before: list[Row] = []
        for number, row in enumerate(rows, self.start + 1):
            if not "".join(row).strip(SPACES):
                continue
            if held is not None:
                yield held
                before += [held] * (number < MOST_TO_ADD_UP)
                held = None
            if self.is_aside(row):
                self.left_out.append(_told(row))
                continue
            if len(row) > width and "".join(row[width:]).strip(SPACES):
                raise ToolError(
                    f"Row {number} of {source} has {len(row)} values, but the header has {width}: {_told(row)}. "
                    "A value that holds the separator needs quotes around it."
                )
            held = row if len(row) == width else [*row, *[""] * width][:width]
        if held is not None and self.closes(held, before if number < MOST_TO_ADD_UP else None):
            self.left_out.append(_told(held))
        elif held is not None:
            yield held

    def is_aside(self, row: Row) -> bool:
        """Whether a row is a total, a remark, a rule of dashes, or the header again."""
        label = next(filter(None, row), "").strip(SPACES)
        if label[:1].isdigit() and len(row) > 1 and label != next(filter(None, self.header), ""):
            return False  # most rows start with a date or a number, and need no closer look
        cells = {at: text for at, cell in enumerate(row) if (text := cell.strip(SPACES))}
        first = min(cells, default=0)
        if list(cells.values()) == list(filter(None, self.header)):
            return bool(self.typed) or self.usual > 1
        if self.usual > 1 and not "".join(cells.values()).strip("-=—"):
            return True
        is_misplaced = first in self.typed and _kind(label) == "text"
        if len(cells) == 1:
            return label.startswith("```") or (self.usual > 1 and (is_misplaced or (len(row) == 1 and self.usual > 2)))
        if not _MAYBE_A_SUM(label) or any(
            _kind(text) not in ("number", "") for at, text in cells.items() if at != first
        ):
            return False
        return bool(_SURELY_A_SUM(label) or is_misplaced or (len(cells) < self.usual and (first or _PLAIN_SUM(label))))

    def closes(self, row: Row, before: Sequence[Row] | None) -> bool:
        """Whether the last row is a total. `before` is the other records, unless there are too many to add up."""
        label, *rest = _filled(row) or [""]
        if any(_kind(text) not in ("number", "") for text in rest):
            return False
        if _PLAIN_SUM(label):  # further up, a full row that starts with Total is a company of that name
            return bool(rest)
        if _kind(label) != "number" or row[0] or len(rest) + 1 >= self.usual:
            return False
        if before is None:
            return len(rest) + 2 < self.usual
        sums = ((at, total) for at, cell in enumerate(row) if (total := cell.strip(SPACES)))
        return len(before) > 1 and all(add_up_to([r[at].strip(SPACES) for r in before], total) for at, total in sums)

    def notes(self) -> list[str]:
        places = (("above the table", self.above), ("as totals or remarks", self.left_out))
        return [
            f"Left out {place}: {'; '.join(rows[:3])}{f'; and {len(rows) - 3:,} more' if len(rows) > 3 else ''}."
            for place, rows in places
            if rows
        ]


def find_layout(head: Sequence[Row]) -> Layout:
    """From the first `HEAD_ROWS` rows, of which some must have text."""
    rows = [[cell.strip(SPACES) for cell in row] for row in head]
    kinds = [[_kind(cell) for cell in row] for row in rows]
    sizes = [len(_filled(row)) for row in rows]
    tally = Counter(filter(None, sizes))
    usual = max(tally, key=lambda size: tally[size] * size * size)
    typed = _typed_columns([row for row, size in zip(kinds, sizes, strict=True) if size >= usual][1:] or kinds)

    at = _header_at(rows, kinds, usual, typed)
    if at is None:
        start = next(at for at, size in enumerate(sizes) if size and 2 * size > usual)
        header, width = [], max(map(len, rows[start:]))
    else:
        start, header, width = at + 1, rows[at], len(rows[at])
    above = [_told(row) for row in rows[: start if at is None else at] if any(row)]
    if header and start < len(rows) and _are_units(rows[start], typed):
        above.append(_told(rows[start]))
        start += 1
    return Layout(_names(header, rows[at - 1] if at else [], width), start, set(typed), usual, header, above)


def _header_at(rows: list[list[str]], kinds: list[list[str]], usual: int, typed: dict[int, str]) -> int | None:
    """The fullest row of words before the first record."""
    best, best_rank = None, (0, False)
    for at, row in enumerate(rows):
        filled = _filled(row)
        agreeing = [kinds[at][i] == kind for i, kind in typed.items() if i < len(row) and kinds[at][i]]
        is_record = 2 * sum(agreeing) > len(agreeing) and (
            best is not None or not _are_headings(row, rows[at + 1 :], typed)
        )
        if is_record and len(filled) <= 2 and _ends_in_a_gap(rows, kinds, at):
            continue  # a detail of the export, such as "Account, 123"
        if is_record and (best is not None or len(filled) >= usual):
            return best
        rank = (len(set(filled)), at > 0 and not any(rows[at - 1]))
        is_wide = len(filled) + (row[:1] == [""]) >= min(usual, max(2, usual - 1))
        if filled and is_wide and not is_record and rank > best_rank and not filled[0].startswith("```"):
            best, best_rank = at, rank
            if not typed and len(filled) >= usual:
                return at
    return best


def _ends_in_a_gap(rows: list[list[str]], kinds: list[list[str]], at: int) -> bool:
    """Whether an empty row follows within a few short ones, and after it a header and its records."""
    for gap in range(at, min(at + 10, len(rows) - 2)):
        if len(_filled(rows[gap])) > 2:
            return False
        if not any(rows[gap]) and kinds[gap + 1].count("text") > 1:
            return set(kinds[gap + 1]) <= {"text", ""} and rows[gap + 1] not in rows[:gap]
    return False


def _are_headings(row: Row, below: Sequence[Row], typed: dict[int, str]) -> bool:
    """Whether a row's numbers head columns of something else: years, or 1, 2, 3."""
    places = [at for at in typed if at < len(row) and _kind(row[at]) in ("number", "date")]
    if (
        len(places) > 2
        and row[0][:1].isalpha()
        and [row[at] for at in places] == [str(n + 1) for n in range(len(places))]
    ):
        return True
    under = [other[at] for other in below[:5] for at in places if at < len(other)]
    return all(_YEAR(row[at]) for at in places) and bool(under) and not any(map(_YEAR, under))


def _are_units(row: Row, typed: dict[int, str]) -> bool:
    cells = [row[at] for at in typed if at < len(row) and row[at] not in MISSING]
    return any(map(_UNIT, cells)) and all(_kind(cell) in ("text", "") for cell in row)


def _typed_columns(kinds: list[list[str]]) -> dict[int, str]:
    columns: dict[int, Counter[str]] = {}
    for row in kinds:
        for at, kind in enumerate(row):
            columns.setdefault(at, Counter()).update([kind] if kind else [])
    commonest = {at: max(("number", "date", "text"), key=tally.__getitem__) for at, tally in columns.items() if tally}
    return {at: kind for at, kind in commonest.items() if kind != "text"}


def _names(header: Row, groups: Row, width: int) -> list[str]:
    """A name for every column, and none twice. A cell merged down over two header rows has its name in the upper."""
    names: dict[str, str] = {}
    for at in range(width):
        own, upper = (" ".join(row[at].split()) if at < len(row) else "" for row in (header, groups))
        name = stem = own or (upper if len(_filled(groups)) > 1 else "") or f"column{at + 1}"
        for copy in range(2, width + 2):
            if name.lower() not in names:
                break
            name = f"{stem}_{copy}"
        names[name.lower()] = name
    return list(names.values())


def _kind(text: str) -> str:
    if text.lower() in MISSING:
        return ""
    if len(text) > 40 or not any(map(str.isdigit, text)):
        return "text"
    return "date" if is_date(text) else "number" if is_number(text) else "text"


def _filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip(SPACES))]


def _told(row: Row) -> str:
    return repr(", ".join(_filled(row))[:100])
