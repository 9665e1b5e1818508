"""One table of a file, as a view that gives every column its type."""

from duckdb import DuckDBPyConnection

from assistant_core.settings.sections.data import Data
from assistant_tools.data.tables.columns import MISSING, Column, Habits, Reading
from assistant_tools.data.tables.raw import Raw
from assistant_tools.data.tables.sql import literal, quoted

SAMPLE_ROWS = 1000
SAMPLE_CELLS = 30_000  # a wide table has fewer rows in its sample


class Table:
    def __init__(self, number: int, names: list[str], raw: Raw, connection: DuckDBPyConnection, settings: Data) -> None:
        """The first name is the table's own; it answers to the others too."""
        self.names, self.raw, self._connection, self._settings = names, raw, connection, settings
        self._from = f"{raw.relation} AS raw({', '.join(f'c{at}' for at in range(len(raw.names)))})"
        self.columns = {at: Column(name, number, at) for at, name in enumerate(raw.names) if at not in raw.native}
        self.is_prepared = self._is_sampled = False
        self._readings: dict[int, Reading] = {}

    def prepare(self, sql: str) -> None:
        """Create the view, after looking further wherever the sample is not enough for this query."""
        self._sample()
        for at, column in self.columns.items():
            is_used = column.name.lower() in sql.lower() or (self._readings[at].doubt and "*" in sql.replace("(*)", ""))
            if self._is_sampled and is_used:
                if not column.present:
                    self._look_for(column, f"lower({column.cell}) NOT IN ({', '.join(map(literal, MISSING))})")
                if doubt := self._readings[at].doubt:
                    self._look_for(column, f"regexp_matches({column.raw}, {literal(doubt)})")
        self._create_view()
        own, *others = self.names
        for other in (name for name in others if name.lower() in sql.lower()):
            self._connection.execute(f"CREATE OR REPLACE VIEW {quoted(other)} AS FROM {quoted(own)}")
        self.is_prepared = True

    def learn(self, at: int, value: str) -> bool:
        """Allow for a value that did not fit. Returns whether that changed anything."""
        before = self._readings[at]
        self.columns[at].learn([value])
        for column in self.columns.values():  # all at once, since each misfit costs a new start
            column.is_plain = False
        self._read_columns()
        self._create_view()
        return self._readings[at] != before

    def notes(self, sql: str) -> list[str]:
        """On the file, and on those of its columns that a query uses."""
        uses_all = "*" in sql.replace("(*)", "")
        used = [at for at, column in self.columns.items() if uses_all or column.name.lower() in sql.lower()]
        return [*self.raw.notes, *filter(None, (self._readings[at].note for at in used))]

    def count(self) -> int:
        return int(self._fetch(f"SELECT count(*) FROM {self._from}")[0][0] or 0)

    def first_rows(self, count: int) -> str:
        """SQL for them. A column that is in doubt shows as it is written."""
        shown = self._selected() | {at: f"c{at}" for at, reading in self._readings.items() if reading.doubt}
        return f"SELECT {', '.join(shown.values())} FROM {self._from} LIMIT {count}"

    def _sample(self) -> None:
        listed = ", ".join(column.raw for column in self.columns.values())
        size = max(20, min(SAMPLE_ROWS, SAMPLE_CELLS // len(self.raw.names)))
        sample = self._fetch(f"SELECT {listed} FROM {self._from} LIMIT {size}") if listed else []
        self._is_sampled = len(sample) == size
        for place, column in enumerate(self.columns.values()):
            column.learn(row[place] for row in sample)
        self._read_columns()

    def _read_columns(self) -> None:
        """What one column shows of the file's habits holds for the others."""
        orders = {column.dates.day_first for column in self.columns.values()} - {None}
        marks = {column.numbers.mark for column in self.columns.values() if column.is_numeric} - {None}
        day_first, decimal_comma = self._settings.day_first, self._settings.decimal_comma
        habits = Habits(
            orders.pop() if len(orders) == 1 else day_first,
            marks.pop() if len(marks) == 1 else {True: ",", False: ".", None: None}[decimal_comma],
            self.raw.likely_marks,
        )
        self._readings = {at: column.reading(habits) for at, column in self.columns.items()}

    def _look_for(self, column: Column, condition: str) -> None:
        column.learn(row[0] for row in self._fetch(f"SELECT {column.raw} FROM {self._from} WHERE {condition} LIMIT 50"))
        self._read_columns()

    def _selected(self) -> dict[int, str]:
        """A column with neither a name nor values is only a separator at the end of each line."""
        spare = {
            at
            for at, column in self.columns.items()
            if column.name == f"column{at + 1}" and not column.present and not self._is_sampled
        }
        kept = [at for at in range(len(self.raw.names)) if at not in spare] or [0]
        return {at: self.raw.native.get(at) or self._readings[at].sql for at in kept}

    def _create_view(self) -> None:
        listed = ", ".join(f"{sql} AS {quoted(self.raw.names[at])}" for at, sql in self._selected().items())
        self._connection.execute(f"CREATE OR REPLACE VIEW {quoted(self.names[0])} AS SELECT {listed} FROM {self._from}")

    def _fetch(self, sql: str) -> list[tuple[str | None, ...]]:
        return self._connection.execute(sql).fetchall()
