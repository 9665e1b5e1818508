"""What a cell looks like, before its column is understood."""

from collections.abc import Sequence

from assistant_tools.data.tables.columns import MISSING, SPACES
from assistant_tools.data.tables.dates import is_date
from assistant_tools.data.tables.numbers import is_number, is_plain

Row = Sequence[str]


def kind_of(text: str) -> str:
    """One of date, number and text, or nothing for a missing value."""
    if text.lower() in MISSING:
        return ""
    if len(text) > 50 or not any(map(str.isdigit, text)):
        return "text"
    if is_plain(text):
        return "number"
    return "date" if is_date(text) else "number" if is_number(text) else "text"


def filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip(SPACES))]


def told(row: Row) -> str:
    return repr(", ".join(filled(row))[:100])
