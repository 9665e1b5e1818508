"""Finds the table among a file's rows, past titles and export details."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from assistant_tools.data.tables.cells import Row, filled, kind_of, told
from assistant_tools.data.tables.columns import MISSING, SPACES
from assistant_tools.data.tables.dates import is_named
from assistant_tools.data.tables.numbers import UNIT

HEAD_ROWS = 100
_UNIT = re.compile(rf"[(\[（].{{0,12}}[)\]）]|(in )?({UNIT})|-|units?", re.IGNORECASE).fullmatch
_YEAR = re.compile(r"(19|20)\d\d").fullmatch


@dataclass
class Layout:
    names: list[str]
    start: int  # the first row of data
    typed: dict[int, str]  # the columns that hold numbers or dates, and which
    usual: int  # how many cells of a row are filled, as a rule
    header: list[str]
    above: list[str]  # the text of the rows before the data that are not the header
    common: set[str]  # values that many of the first rows have


def find_layout(head: Sequence[Row]) -> Layout:
    """From the first `HEAD_ROWS` rows, of which some must have text."""
    rows = [[cell.strip(SPACES) for cell in row] for row in head]
    kinds = [[kind_of(cell) for cell in row] for row in rows]
    sizes = [len(filled(row)) for row in rows]
    tally = Counter(filter(None, sizes))
    usual = max(tally, key=lambda size: tally[size] * size * size)
    typed = _typed_columns([row for row, size in zip(kinds, sizes, strict=True) if size >= usual][1:] or kinds)

    at = _header_at(rows, kinds, usual, typed)
    if at is None:
        start = next(at for at, size in enumerate(sizes) if size and 2 * size > usual)
        header, width = [], max(map(len, rows[start:]))
    else:
        start, header, width = at + 1, rows[at], len(rows[at])
    above = [told(row) for row in rows[: start if at is None else at] if any(row)]
    if header and start < len(rows) and _are_units(rows[start], typed):
        above.append(told(rows[start]))
        start += 1
    uses = Counter(cell for row in rows[start:] for cell in set(row))
    common = {cell for cell, count in uses.items() if count >= max(3, len(rows[start:]) / 5)}
    return Layout(_names(header, rows[at - 1] if at else [], width), start, typed, usual, header, above, common)


def _header_at(rows: list[list[str]], kinds: list[list[str]], usual: int, typed: dict[int, str]) -> int | None:
    """The fullest row of words before the first record."""
    best, best_rank = None, (0, False, False)
    for at, row in enumerate(rows):
        words = filled(row)
        agreeing = [kinds[at][i] == kind for i, kind in typed.items() if i < len(row) and kinds[at][i]]
        is_record = 2 * sum(agreeing) > len(agreeing) and (
            best is not None or not _are_headings(row, rows[at + 1 :], typed)
        )
        if is_record and len(words) <= 2 and _ends_in_a_gap(rows, kinds, at):
            continue  # a detail of the export, such as "Account, 123"
        if is_record and (best is not None or len(words) >= usual):
            return best
        names_a_date = any(kind == "date" and is_named(row[i]) for i, kind in typed.items() if i < len(row))
        rank = (len(set(words)), names_a_date, at > 0 and not any(rows[at - 1]))
        is_wide = len(words) + (row[:1] == [""]) >= min(usual, max(2, usual - 1))
        if words and is_wide and not is_record and rank > best_rank and not words[0].startswith("```"):
            best, best_rank = at, rank
            if not typed and len(words) >= usual:
                return at
    return best


def _ends_in_a_gap(rows: list[list[str]], kinds: list[list[str]], at: int) -> bool:
    """Whether an empty row follows within a few short ones, and after it a header and its records."""
    for gap in range(at, min(at + 10, len(rows) - 2)):
        if len(filled(rows[gap])) > 2:
            return False
        if not any(rows[gap]) and kinds[gap + 1].count("text") > 1:
            return set(kinds[gap + 1]) <= {"text", ""} and rows[gap + 1] not in rows[:gap]
    return False


def _are_headings(row: Row, below: Sequence[Row], typed: dict[int, str]) -> bool:
    """Whether a row's numbers head columns of something else: years, or 1, 2, 3."""
    places = [at for at in typed if at < len(row) and kind_of(row[at]) in ("number", "date")]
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
    return any(map(_UNIT, cells)) and all(kind_of(cell) in ("text", "") for cell in row)


def _typed_columns(kinds: list[list[str]]) -> dict[int, str]:
    columns = {at: Counter(filter(None, column)) for at, column in enumerate(zip_longest(*kinds))}
    commonest = {at: max(("number", "date", "text"), key=tally.__getitem__) for at, tally in columns.items() if tally}
    return {at: kind for at, kind in commonest.items() if kind != "text"}


def _names(header: Row, groups: Row, width: int) -> list[str]:
    """A name for every column, and none twice. The row above the header may name a column, or a group of them."""
    names: dict[str, str] = {}
    uses, group = Counter(header), ""
    for at in range(width):
        own, upper = (" ".join(row[at].split()) if at < len(row) else "" for row in (header, groups))
        group = upper or group
        if own and uses[header[at]] > 1 and len(filled(groups)) > 1:
            own = f"{group} {own}".strip()
        name = stem = own or (upper if len(filled(groups)) > 1 else "") or f"column{at + 1}"
        for copy in range(2, width + 2):
            if name.lower() not in names:
                break
            name = f"{stem}_{copy}"
        names[name.lower()] = name
    return list(names.values())
