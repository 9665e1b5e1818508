"""A table as it comes from a file, before its values are understood."""

import shutil
import tempfile
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from assistant_tools.stopping import Stop


class Care(IntEnum):
    """How a large CSV file is read. A query starts with the quickest way, and takes the next if that one fails."""

    QUICK = 0
    WITHOUT_EMPTY_ROWS = 1
    BY_COPY = 2


@dataclass
class Raw:
    relation: str  # SQL that gives the rows
    names: list[str]
    notes: list[str] = field(default_factory=list)
    likely_marks: dict[str, str] = field(default_factory=dict)
    native: dict[int, str] = field(default_factory=dict)  # SQL for each column that has its type already
    in_place: bool = False  # only the ends of the file were looked at


class Scratch:
    """A private folder for copies of files, and for what a query spills."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop
        self._folder = tempfile.TemporaryDirectory(prefix="assistant-", ignore_cleanup_errors=True)
        self.path = Path(self._folder.name).resolve()
        self._count = 0

    def new_file(self) -> Path:
        self._count += 1
        return self.path / str(self._count)

    def reachable(self, path: Path) -> Path:
        """A path that DuckDB takes for this very file: it would take `a[1].csv` for a pattern that matches `a1.csv`."""
        real = path.resolve()
        return shutil.copyfile(real, self.new_file()) if set(str(real)) & set("*?[") else real

    def close(self) -> None:
        self._folder.cleanup()
