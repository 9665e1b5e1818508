"""Numbers as people write them: 1,234.50, 1.234,50, (12.00), 12-, ¥12, 12 kg.

Each pattern here means the same to Python, which judges a sample, and to DuckDB, which reads every row.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from assistant_tools.data.tables.sql import literal

CURRENCY = r"(?:US|HK|NT|[ACRS])?\$|[€£¥￥₹₩₽₺₪฿]|元|円|zł|Kč|kr\.?|RMB|USD|EUR|GBP|CNY|JPY|HKD|CHF|CAD|AUD|INR|SEK|PLN"
MEASURE = r"%|[kmµ]?g|[kcm]?m|m[lL]|[lL]|k?Wh?|[KMGT]B|lbs?|oz|mi|ms|min|h|pcs|°[CF]|℃|公斤|千克|斤|公里|米|个|件"
UNIT = rf"{CURRENCY}|{MEASURE}"

_WIDE, _NARROW = "０１２３４５６７８９．，＋－−–（）", "0123456789.,+---()"
_TO_NARROW = str.maketrans(_WIDE, _NARROW)
_UNIT = re.compile(rf"^[-+(]?\s*({CURRENCY})|[\d)]\s*({UNIT})[-)]?$")
_TIDYING = (
    ("(\\d)[ \u00a0\u202f\u2009'’](\\d{3})", r"\1\2"),
    ("(\\d)[ \u00a0\u202f\u2009'’](\\d{3})", r"\1\2"),  # again, for the groups that overlapped
    ("^([-+(]?)[ \u00a0\u202f]+", r"\1"),
    ("[ \u00a0\u202f]+([-)]?)$", r"\1"),
    (r"^\(([\d.,]+)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
)
_SHAPES = {
    ".": r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?",
    ",": r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d{1,3})?",
}
_FITS = {mark: re.compile(shape, re.ASCII).fullmatch for mark, shape in _SHAPES.items()}
is_plain = re.compile(r"-?\d+(?:\.\d+)?", re.ASCII).fullmatch
_CODE = re.compile(r"0\d+|\+\d{9,}|\d{19,}|\d{3}( \d{3,4}){2,}(?<=\d{4})").fullmatch  # account and telephone numbers
TELLS_THE_MARK = r"[.,](\d{1,2}|\d{4,})(\D|$)|[.,]\d+[.,]"
MOST_PLACES = 10


def is_number(text: str) -> bool:
    return bool(is_plain(text)) or any(Numbers([text]).fitting.values())


def is_code(text: str) -> bool:
    return bool(_CODE(text))


@dataclass
class Numbers:
    """A column's values, taken as numbers."""

    values: Collection[str]

    @cached_property
    def units(self) -> list[str]:
        found = (_UNIT.search(value.translate(_TO_NARROW)) for value in self.values if not is_plain(value))
        return sorted({match[1] or match[2] for match in found if match})

    @cached_property
    def _tidied(self) -> tuple[dict[str, str], list[tuple[str, str]]]:
        """Each value without its trimmings, and the replacements that it took."""
        tidy = {value: value.translate(_TO_NARROW) for value in self.values if not is_plain(value)}
        steps = []
        removals = [(re.escape(unit), "") for unit in sorted(self.units, key=len, reverse=True)]
        for pattern, replacement in [*removals, *_TIDYING]:
            expression = re.compile(pattern, re.ASCII)
            if (after := {value: expression.sub(replacement, text) for value, text in tidy.items()}) != tidy:
                tidy = after
                steps.append((pattern, replacement))
        return {value: tidy.get(value, value) for value in self.values}, steps

    @cached_property
    def fitting(self) -> dict[str, dict[str, str]]:
        """For each decimal mark, the values that are numbers by it."""
        tidy = self._tidied[0]
        return {mark: {value: text for value, text in tidy.items() if fits(text)} for mark, fits in _FITS.items()}

    @property
    def mark(self) -> str | None:
        """The decimal mark, if the values show it."""
        points, commas = len(self.fitting["."]), len(self.fitting[","])
        return None if points == commas else "." if points > commas else ","

    @property
    def doubtful(self) -> str | None:
        """A value such as 1,234, which the other mark would make a thousand times larger or smaller."""
        return next((value for value, text in self.fitting["."].items() if "," in text or "." in text), None)

    def parsed(self, mark: str) -> dict[str, Decimal]:
        grouping = "," if mark == "." else "."
        return {
            value: Decimal(text.replace(grouping, "").replace(",", ".")) for value, text in self.fitting[mark].items()
        }

    def as_text(self, cell: str, mark: str) -> str:
        """SQL for a cell as a plain number in text, or NULL."""
        if any(value.translate(_TO_NARROW) != value for value in self.values):
            cell = f"translate({cell}, '{_WIDE}', '{_NARROW}')"
        for pattern, replacement in self._tidied[1]:
            cell = f"regexp_replace({cell}, {literal(pattern)}, {literal(replacement)}, 'g')"
        plain = f"replace({cell}, ',', '')" if mark == "." else f"replace(replace({cell}, '.', ''), ',', '.')"
        return f"CASE WHEN regexp_full_match({cell}, '{_SHAPES[mark]}') THEN {plain} END"

    def conversions(self, raw: str, cell: str, mark: str) -> list[str]:
        """SQL for each try, from the quickest to the most thorough. Each gives the exact value or NULL."""
        numbers = self.parsed(mark).values()
        places = max(0, *(-int(number.as_tuple().exponent) for number in numbers))
        digits = max(number.adjusted() + 1 for number in numbers)
        text = self.as_text(cell, mark)
        if places > MOST_PLACES or digits + places > 30:
            return [f"TRY_CAST({text} AS DOUBLE)"]
        width = 18 if digits + places <= (12 if places else 18) else 38  # room to multiply two amounts
        kind = "BIGINT" if (width, places) == (18, 0) else f"DECIMAL({width}, {places})"
        shape = rf"-?(?:0|[1-9]\d{{0,{width - places - 1}}})" + (rf"(?:\{mark}\d{{1,{places}}})?" if places else "")
        pointed = raw if mark == "." else f"replace({raw}, ',', '.')"
        cast = f"TRY_CAST({text} AS {kind})"
        quickest = f"CASE WHEN {raw} LIKE '%{mark}{'_' * places}' THEN TRY_CAST({pointed} AS {kind}) END"
        return [
            *[quickest] * (places in (1, 2)),
            f"CASE WHEN regexp_full_match({raw}, '{shape}') THEN CAST({pointed} AS {kind}) END",
            # A cast rounds what has more places, and drops the zeros that lead a code.
            f"CASE WHEN TRY_CAST({cast}::VARCHAR AS DOUBLE) = TRY_CAST({text} AS DOUBLE)"
            rf" AND NOT regexp_full_match({cell}, '0\d+') THEN {cast} END",
        ]
