"""Running sums of a table's columns of numbers, worked out only when a row may be their total."""

from assistant_tools.data.tables.cells import Row
from assistant_tools.data.tables.columns import SPACES
from assistant_tools.data.tables.numbers import Numbers

Totals = dict[tuple[int, str], float]  # by column and decimal mark
MOST_CELLS_HELD = 200_000  # past so many with no total among them, the sums are given up


class Sums:
    def __init__(self, columns: list[int], width: int) -> None:
        self._columns, self.most_rows = columns, MOST_CELLS_HELD // width
        self._held: list[Row] = []  # not added up yet
        self._count = self._count_at_section = 0
        self._totals = self._totals_at_section = self._added([])

    def add(self, row: Row) -> None:
        self._count += 1
        if len(self._held) < self.most_rows:
            self._held.append(row)

    @property
    def are_known(self) -> bool:
        return self._count > 0 and len(self._held) < self.most_rows

    def end_section(self) -> None:
        if self.are_known:
            self._count_at_section, self._totals_at_section = self._count, self._catch_up()

    def are_in(self, row: Row, unknown: bool, share: float = 0.5, fewest: int = 1) -> bool:
        """Whether over a `share` of a row's numbers are sums of records: of all, or of those since the last total."""
        if not self.are_known:
            return unknown
        own, now = {key: number for key, number in self._added([row]).items() if number}, self._catch_up()
        for start, before in ((self._count_at_section, self._totals_at_section), (0, self._added([]))):
            agreeing = {at for (at, mark), n in own.items() if abs(now[at, mark] - before[at, mark] - n) < 0.005}
            if self._count - start >= fewest and len(agreeing) > share * len({at for at, _ in own}):
                return True
        return False

    def _catch_up(self) -> Totals:
        more, self._held = self._added(self._held), []
        self._totals = {key: total + more[key] for key, total in self._totals.items()}
        return self._totals

    def _added(self, rows: list[Row]) -> Totals:
        sums = {}
        for at in self._columns:
            values = [row[at].strip(SPACES) for row in rows if at < len(row)]
            numbers = Numbers(set(values))
            for mark in ".,":
                parsed = numbers.parsed(mark)
                sums[at, mark] = sum(float(parsed.get(value, 0)) for value in values)
        return sums
