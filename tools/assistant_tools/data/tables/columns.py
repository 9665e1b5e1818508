"""Decides from a sample what a column holds, and writes the SQL that reads it and checks every other value."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from assistant_tools.data.tables import dates, numbers
from assistant_tools.data.tables.sql import literal

SPACES = " \t\r\n\0\u00a0\u3000"
MISSING = ("", "-", "--", "—", "–", "$-", "$ -", "/", "n/a", "#n/a", "na", "nan", "null", "none", "\\n")
MISFIT = re.compile(r"Misfit in (\d+)\.(\d+): (.*)", re.DOTALL)
DOUBT = "In doubt: "
MOST_LABELS = 50
FEW_LABELS = 5  # DuckDB turns a longer IN list into a join


class Habits(NamedTuple):
    """How to take a value that its own column leaves in doubt."""

    day_first: bool | None
    mark: str | None  # the decimal mark
    likely_marks: dict[str, str]  # failing that, by whether the doubtful value has a point or a comma


class Reading(NamedTuple):
    sql: str
    note: str = ""
    doubt: str = ""  # a pattern for a value that would settle how the column is written


@dataclass
class Column:
    name: str
    table: int
    index: int
    values: dict[str, None] = field(default_factory=dict)  # the distinct ones of the sample, in order
    is_plain: bool = True  # as far as is known, all are spelled as a program would

    def learn(self, values: Iterable[str | None]) -> None:
        written = dict.fromkeys(filter(None, values))
        self.is_plain = self.is_plain and all(numbers.is_plain(value) or dates.is_iso(value) for value in written)
        self.values |= dict.fromkeys(value.strip(SPACES) for value in written)
        present = [value for value in self.values if value.lower() not in MISSING]
        self.present, self.numbers, self.dates = present, numbers.Numbers(present), dates.Dates(self.name, present)

    @property
    def raw(self) -> str:
        return f"c{self.index}"

    @property
    def cell(self) -> str:
        return f"trim({self.raw}, {literal(SPACES.replace(chr(0), ''))} || chr(0))"

    def reading(self, habits: Habits) -> Reading:
        if not self.present:
            has_words = any(map(str.isalpha, self.values))  # NA may be Namibia
            return self._text() if has_words else Reading(self._checked(["NULL"]))
        if all(value.lower() in ("true", "false") for value in self.present):
            return Reading(
                self._checked([f"CASE lower({self.cell}) WHEN 'true' THEN true WHEN 'false' THEN false END"])
            )
        if dates.are_serials(self.name, self.present):
            return Reading(
                self._checked([dates.from_serial(self.cell)]), f"{self.name} holds day numbers, read as dates."
            )
        if self._mostly(self.dates.fitting.values()):
            return self._as_dates(habits)
        if self.is_numeric:
            return self._as_numbers(habits)
        unread = self._odd(self.dates.fitting[True]) if dates.is_named(self.name) else []
        if odd := next(filter(dates.HAS_A_YEAR, unread), ""):
            note = f"{self.name} is text, as {odd[:40]!r} is no known spelling of a date: < and > go by the alphabet."
            return Reading(self._text().sql, note)
        return self._text()

    @property
    def is_numeric(self) -> bool:
        start = self.present[:20]  # enough to rule out most columns of words
        is_possible = any(map(numbers.is_number, start)) and not any(map(numbers.is_code, self.present))
        return is_possible and self._mostly(self.numbers.fitting.values())

    def _mostly(self, ways: Iterable[dict[str, str]]) -> bool:
        return any(2 * len(fitting) >= len(self.present) for fitting in ways)

    def _as_dates(self, habits: Habits) -> Reading:
        day_first = habits.day_first if self.dates.day_first is None else self.dates.day_first
        doubtful = self.dates.doubtful if self.dates.day_first is None else None
        if day_first is None and doubtful:
            problem = f"{doubtful!r} in {self.name} may have the day or the month first"
            return self._in_doubt("DATE", problem, "day_first", dates.TELLS_THE_ORDER)
        kind, tries = self.dates.conversions(self.raw, self.cell, bool(day_first))
        if odd := self._odd(self.dates.fitting[bool(day_first)]):
            return self._mixed(f"coalesce({', '.join(tries)})::VARCHAR", odd, "date", kind)
        note = f"{self.name} was read with the {'day' if day_first else 'month'} first." if doubtful else ""
        return Reading(self._checked(tries), note, dates.TELLS_THE_ORDER if doubtful else "")

    def _as_numbers(self, habits: Habits) -> Reading:
        doubtful = None if self.numbers.mark else self.numbers.doubtful
        likely = habits.likely_marks.get("," if "," in doubtful else ".") if doubtful else "."
        if not (mark := self.numbers.mark or (doubtful and habits.mark) or likely):
            problem = f"{doubtful!r} in {self.name} may have a decimal mark or a thousands separator"
            return self._in_doubt("DOUBLE", problem, "decimal_comma", numbers.TELLS_THE_MARK)
        if len(units := self.numbers.units) > 1:
            return Reading(
                self._text().sql, f"{self.name} is text, as it mixes units: {', '.join(units)}. Add each apart."
            )
        if odd := self._odd(self.numbers.fitting[mark]):
            return self._mixed(self.numbers.as_text(self.cell, mark), odd, "number", "DECIMAL(38, 6)")
        tries = self.numbers.conversions(self.raw, self.cell, mark)
        return Reading(self._checked(tries), f"{self.name} is in {units[0]}." if units else "")

    def _odd(self, fitting: dict[str, str]) -> list[str]:
        return [value for value in self.present if value not in fitting]

    def _checked(self, tries: list[str]) -> str:
        """A value that the sample did not prepare for stops the query, which then learns from it and starts over."""
        is_missing = f"{self.raw} IS NULL"
        if self.is_plain and len(tries) > 1:
            tries = tries[:-1]  # the thorough one, which takes DuckDB milliseconds a column just to plan
        else:
            is_missing += f" OR lower({self.cell}) IN ({', '.join(map(literal, MISSING))})"
        misfit = f"error('Misfit in {self.table}.{self.index}: ' || {self.raw})"
        return f"coalesce({', '.join(tries)}, CASE WHEN {is_missing} THEN NULL ELSE {misfit} END)"

    def _mixed(self, converted: str, odd: list[str], noun: str, kind: str) -> Reading:
        """Text, so that no sum or range quietly leaves the odd values out."""
        examples = ", ".join(repr(value[:40]) for value in odd[:3])
        note = (
            f"{self.name} is text, as not every value is a {noun}: {examples}. "
            f"TRY_CAST it AS {kind} to go without those, and tell the user so."
        )
        return Reading(f"coalesce({converted}, nullif({self.cell}, ''))", note)

    def _in_doubt(self, kind: str, problem: str, option: str, telling: str) -> Reading:
        advice = f"{problem}. Call again with {option} true or false; ask the user if nothing shows which."
        return Reading(
            f"CASE WHEN {self.raw} IS NOT NULL THEN error({literal(DOUBT + advice)}) END::{kind}", advice, telling
        )

    def _text(self) -> Reading:
        tidy = f"nullif(nfc_normalize(replace({self.cell}, chr(160), ' ')), '')"
        raw = self.raw
        is_tidy = f"{raw} >= '!' AND {raw}[-1] >= '!' AND strlen({raw}) = length({raw})"  # ASCII, and trimmed
        is_tidy += f" OR regexp_full_match({raw}, '[!-~一-龥]+')"
        # Looking for a few known labels is cheaper than looking at each value's characters.
        known = [literal(value) for value in self.present if value.isascii()] if len(self.present) <= FEW_LABELS else []
        shortcut = f"WHEN {raw} IN ({', '.join(known)}) THEN {raw} " if known else ""
        return Reading(f"CASE {shortcut}WHEN {is_tidy} THEN {raw} ELSE {tidy} END", self._respellings())

    def _respellings(self) -> str:
        """Labels such as Food and FOOD, which a filter or a grouping would keep apart."""
        seen: dict[str, str] = {}
        for value in self.present if len(self.present) <= MOST_LABELS else ():
            value = unicodedata.normalize("NFC", value).replace("\u00a0", " ")
            if (other := seen.setdefault(unicodedata.normalize("NFKC", value).casefold().rstrip("."), value)) != value:
                return f"{self.name} has both {other[:40]!r} and {value[:40]!r}, which count as different values."
        return ""
