"""CSV and its relatives. A large tidy file is left to DuckDB; any other is first copied without its oddities."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from assistant_core import ToolError
from assistant_tools.data.tables.asides import MAY_BE_A_SUM, SURELY_A_SUM, Records, is_surely_a_sum
from assistant_tools.data.tables.cells import Row
from assistant_tools.data.tables.layout import HEAD_ROWS, Layout, find_layout
from assistant_tools.data.tables.numbers import is_number
from assistant_tools.data.tables.raw import Care, Raw, Scratch
from assistant_tools.data.tables.sql import literal
from assistant_tools.files.opening import encoding_of

SEPARATORS = "\t;|,"  # the first wins a tie, since a comma may be a decimal mark
ONE_COLUMN = "\x1f"
LARGE = 1 << 20
EDGE = 1 << 16  # how much of each end of a large file has to be tidy
HUGE = 250 << 20  # past this, only the start of each row is watched; all of it takes half as long again
LONGEST_ROW = 16 << 20
SUM_WORDS = ("otal", "OTAL", "umme", "UMME", "esamt", "alance", "ALANCE", "aldo", "ALDO", "计", "汇总", "余额")
# Where a whole file has only values such as 1.234, its separator is the remaining clue to the decimal mark.
LIKELY_MARKS = {",": {".": ".", ",": "."}, ";": {}}
POINT_IS_DECIMAL = {".": "."}
# Exports write ="0012" or `0012 to stop a spreadsheet from reformatting a value.
_SHIELDED = re.compile(r'="(.*)"|`([^`]*)').fullmatch
_HAS_SHIELDS = re.compile(r'[,;\t]"?(=""?|`)\d|^"?(=""?|`)\d', re.MULTILINE).search

csv.field_size_limit(LONGEST_ROW)


def read_delimited(path: Path, encodings: Sequence[str], scratch: Scratch, care: Care) -> Raw | None:
    encoding = encoding_of(path, encodings)
    try:
        with path.open(encoding=encoding, newline="") as file:
            lines = list(islice(file, 4 * HEAD_ROWS))
            declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0] if lines else "", re.IGNORECASE)
            separator = declared[1] if declared else _separator(lines)
            lines = ["\n", *lines[1:]] if declared else lines
            raw, rows = None, _rows(chain(lines, file), separator, path.name)
            if _HAS_SHIELDS("".join(lines)):
                rows = ([found[1] or found[2] or "" if (found := _SHIELDED(c)) else c for c in row] for row in rows)
            elif encoding == "utf_8_sig" and path.stat().st_size > LARGE and care < Care.BY_COPY:
                raw = _in_place(path, lines, separator, scratch, care)
            raw = raw or copy_rows(rows, path.name, scratch)
    except UnicodeDecodeError:
        raise ToolError(f"{path.name} starts as {encoding} but goes on otherwise. Save it as UTF-8.") from None
    if raw:
        raw.likely_marks = LIKELY_MARKS.get(separator, POINT_IS_DECIMAL)
        raw.notes += [f"Read as {encoding}."] * (not encoding.startswith("utf"))
    return raw


def copy_rows(rows: Iterator[Row], source: str, scratch: Scratch) -> Raw | None:
    """The table among some rows, by way of a clean file. None if they are all empty."""
    head = list(islice(rows, HEAD_ROWS))
    while not any(cell.strip() for row in head for cell in row):
        if not (head := list(islice(rows, HEAD_ROWS))):
            return None
    layout, copy = find_layout(head), scratch.new_file()
    records = Records(layout)
    with copy.open("w", encoding="utf_8", newline="") as file:
        kept = records.among(chain(head[layout.start :], rows), source)
        while batch := list(islice(kept, 10_000)):
            scratch.stop.check()
            csv.writer(file).writerows(batch)
    return Raw(_scan(copy, layout, r"delim = ',', new_line = '\r\n'"), layout.names, records.notes(), POINT_IS_DECIMAL)


def _in_place(path: Path, lines: list[str], separator: str, scratch: Scratch, care: Care) -> Raw | None:
    head = list(islice(_loosely(lines, separator), HEAD_ROWS))
    if not any(map(any, head)):
        return None
    layout = find_layout(head)
    records = Records(layout)
    with path.open("rb") as file:
        file.seek(-EDGE, io.SEEK_END)
        tail = list(_loosely(io.StringIO(file.read().decode(errors="replace"), newline=""), separator))[1:]
    edges = [row for row in [*head[layout.start :], *tail[-HEAD_ROWS:]] if row]
    is_tidy = all(len(row) == len(layout.names) and any(row) and not records.is_aside(row) for row in edges)
    has_breaks = any("\n" in cell for row in head[: layout.start] for cell in row)
    if not is_tidy or not edges or has_breaks or records.closes(edges[-1]) or f'{separator} "' in "".join(lines):
        return None
    scan = _scan(scratch.reachable(path), layout, f"delim = {literal(separator)}, skip = {layout.start}")
    watch = _watch(layout, care, all(row[0] for row in edges), path.stat().st_size > HUGE)
    return Raw(f"(FROM {scan} WHERE {watch})", layout.names, records.notes(), POINT_IS_DECIMAL, in_place=True)


def _watch(layout: Layout, care: Care, have_first_values: bool, is_huge: bool) -> str:
    """SQL that passes records, drops empty rows and stops at a row in doubt, as only the file's ends were looked at."""
    label, if_empty = f"coalesce({', '.join(f'c{at}' for at in range(len(layout.names)))})", "false"
    words = [f"c{at}" for at in range(len(layout.names)) if layout.typed.get(at) != "number"]
    is_unlabelled = "false"
    if care == Care.QUICK and have_first_values:  # one column is a third cheaper to watch than all
        label, if_empty = "c0", "error('A CSV row may be empty')"
    elif words and have_first_values:
        is_unlabelled = f"coalesce({', '.join(words)}) IS NULL AND {label} IS NOT NULL"
    has_word = " OR ".join(f"contains({label}, '{word}')" for word in SUM_WORDS)
    doubts = [is_unlabelled]
    if not is_huge and not any(map(is_surely_a_sum, layout.common)):  # a balance with a date before it
        texts = (f"c{at}" for at in range(1, len(layout.names)) if at not in layout.typed)
        sure = literal(f" *(?:{SURELY_A_SUM}) *".replace(" ", r"\pZ"))  # any kind of space
        doubts += [f"regexp_full_match({text}, {sure})" for text in texts]
    return f"""CASE
        WHEN {" OR ".join(doubts)} THEN error('A CSV row may be a total')
        WHEN {label} < ':' AND NOT suffix({label}, '计') THEN true
        WHEN {label} IS NULL THEN {if_empty}
        WHEN NOT ({has_word}) THEN true
        WHEN regexp_full_match(replace({label}, chr(160), ' '), {literal(MAY_BE_A_SUM)})
            THEN error('A CSV row may be a total')
        ELSE true END"""


def _scan(path: Path, layout: Layout, dialect: str) -> str:
    columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(len(layout.names)))
    return (
        f"read_csv({literal(path)}, columns = {{{columns}}}, {dialect}, "
        """auto_detect = false, header = false, quote = '"', escape = '"', hive_partitioning = false, """
        "compression = 'none')"
    )


def _rows(lines: Iterable[str], separator: str, source: str) -> Iterator[Row]:
    """Like `_loosely`, but a quote that is never closed is an error, rather than one cell with the rest in it."""
    end = "\x1e"
    rows = _loosely(chain(lines, ["\n", end]), separator)
    try:
        for number, row in enumerate(rows, 1):
            if row == [end]:
                return
            if row and row[-1].endswith(end):
                raise ToolError(
                    f"Row {number} of {source} opens a quote that is never closed: {row[-1].splitlines()[0][:40]!r}."
                )
            yield row
    except csv.Error as error:
        raise ToolError(f"{source} is not a table, or has a quote that is never closed: {error}.") from None


def _loosely(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str]) -> str:
    """The one that gives the most rows of one width."""

    def evenness(separator: str) -> int:
        rows = [row for row in islice(_loosely(lines, separator), HEAD_ROWS) if any(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0
        width = max(widths, key=lambda width: widths[width] * width)
        first = next(at for at, row in enumerate(rows) if len(row) > 1)
        # One column may have the separator in some of its values, or be all numbers with a decimal comma.
        is_chance = first > 0 and (2 * widths.total() <= len(rows) - first or is_number(separator.join(rows[first])))
        return 0 if is_chance else widths[width]

    best = max(SEPARATORS, key=evenness)
    return best if evenness(best) else ONE_COLUMN
