"""DuckDB, locked in with the files of one call."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import duckdb

from assistant_core import ToolError
from assistant_core.errors import UsageError
from assistant_core.messages import Json
from assistant_core.settings.sections.data import Data
from assistant_tools.data.databases.connection import READ_ONLY
from assistant_tools.data.rows import Outline, QueryFailed, Rows
from assistant_tools.data.sources import JSON
from assistant_tools.data.tables import structured
from assistant_tools.data.tables.columns import DOUBT, MISFIT
from assistant_tools.data.tables.delimited import copy_rows, read_delimited
from assistant_tools.data.tables.raw import Care, Raw, Scratch
from assistant_tools.data.tables.sql import literal, quoted
from assistant_tools.data.tables.table import Table
from assistant_tools.files.documents import UNCALCULATED, WORKBOOKS, has_uncalculated, sheets
from assistant_tools.files.opening import explained, read_whole
from assistant_tools.stopping import Stop

T = TypeVar("T")
# Other table functions change settings, write logs, or read a file past all the care taken here.
TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree", "pragma_table_info"}
DATES_ARE_NOT_TEXT = " Dates are not text: write strftime(day, '%Y-%m') = strftime(current_date, '%Y-%m')."
MOST_FILES = 100
MOST_SPILLED = "20GB"


class FileEngine:
    dialect = "DuckDB"

    def __init__(self, files: list[Path], settings: Data, encodings: Sequence[str], stop: Stop) -> None:
        if len(files) > MOST_FILES:
            raise ToolError(f"That is {len(files):,} files, and one call takes {MOST_FILES}. Name the ones you need.")
        self._files, self._settings, self._encodings = files, settings, encodings
        self._scratch = Scratch(stop)
        self._connection = _locked_in(files, self._scratch.path, settings.memory_mb)
        stop.interrupt = self._connection.interrupt
        self._tables: list[Table] = []
        self._unread = list(files)
        self._problems: list[str] = []
        self._care = Care.QUICK
        self._sql = "*"

    def select(self, sql: str, most: int) -> Rows:
        self._sql = sql
        self._check(sql)
        return self._persevering(lambda: self._fetch(sql, most))

    def outlines(self, with_rows: bool) -> list[Outline]:
        self._sql = "*"
        return self._persevering(lambda: [self._outline(table, with_rows) for table in self._tables])

    def notes(self) -> list[str]:
        tables = [table for table in self._named_tables() if table.is_prepared]
        is_one = len(tables) == 1
        return self._problems + [n if is_one else f"{t.names[0]}: {n}" for t in tables for n in t.notes(self._sql)]

    def close(self) -> None:
        self._connection.close()
        self._scratch.close()

    def _check(self, sql: str) -> None:
        try:
            statements = self._connection.extract_statements(sql)
        except duckdb.Error as error:
            raise QueryFailed(str(error)) from None
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise ToolError(READ_ONLY + " A PIVOT needs its values listed with IN." * ("PIVOT" in sql.upper()))
        [(tree,)] = self._connection.execute(f"SELECT json_serialize_sql({literal(statements[0].query)})").fetchall()
        if json.loads(tree, object_hook=_refuse_table_functions)["error"]:
            raise QueryFailed("Only a SELECT, DESCRIBE or SUMMARIZE runs on files.")

    def _persevering(self, work: Callable[[], T]) -> T:
        """Starts over whenever a file turns out to be less regular than its sample."""
        while True:
            self._scratch.stop.check()
            try:
                self._load()
                self._prepare()
                return work()
            except duckdb.Error as error:
                message = str(error)
            if misfit := MISFIT.search(message):
                table, at, value = self._tables[int(misfit[1])], int(misfit[2]), misfit[3]
                if table.raw.in_place and value == table.raw.names[at]:  # several exports, joined end to end
                    self._start_over(Care.BY_COPY)
                elif not table.learn(at, value):
                    raise ToolError(f"{table.raw.names[at]} has the value {value[:60]!r}, which cannot be read.")
            elif DOUBT in message:
                raise ToolError(message.partition(DOUBT)[2])
            elif "CSV" in message and self._care < Care.BY_COPY:
                self._start_over(Care(self._care + 1))
            else:
                cause = re.split(r"\s+(?:LINE \d|Candidate functions)", message)[0][:1000]
                raise QueryFailed(cause + DATES_ARE_NOT_TEXT * bool(re.search(r"\((DATE|TIMESTAMP)|strftime\(", cause)))

    def _start_over(self, care: Care) -> None:
        self._care, self._tables, self._unread, self._problems = care, [], list(self._files), []

    def _load(self) -> None:
        """Read the files that the query may mean. Only by opening it can one tell what a workbook's sheets are."""
        named = [file for file in self._unread if self._mentions(_spellings(file.stem))]
        others = [file for file in self._unread if file.suffix.lower() in WORKBOOKS + JSON]
        is_clear = self._sql != "*" and (named or self._tables)
        for file in dict.fromkeys(named + others if is_clear else self._unread):
            self._unread.remove(file)
            try:
                with explained("read", file.name):
                    self._add(file, dict(self._parts(file)))
            except (ToolError, UsageError) as error:
                if len(self._files) == 1 or file in named:
                    raise ToolError(str(error)) from None
                self._problems += [str(error)] * (self._sql == "*")

    def _parts(self, file: Path) -> Iterator[tuple[str, Raw]]:
        """Each table in a file, with the name that the file gives it."""
        suffix = file.suffix.lower()
        if suffix in WORKBOOKS:
            data = read_whole(file)
            notes = [UNCALCULATED] * has_uncalculated(data)
            for name, rows in sheets(data):
                if raw := copy_rows(rows, f"{file.name}, sheet {name}", self._scratch):
                    yield name, replace(raw, notes=raw.notes + notes)
        elif suffix in JSON:
            for name, part in structured.json_parts(file, self._encodings, self._scratch).items():
                yield name, structured.read_json(part, self._connection)
        elif suffix == ".parquet":
            yield "", structured.read_parquet(self._scratch.reachable(file), self._connection)
        elif raw := read_delimited(file, self._encodings, self._scratch, self._care):
            yield "", raw

    def _add(self, file: Path, parts: dict[str, Raw]) -> None:
        if not parts:
            raise ToolError(f"{file.name} is empty.")
        own = [*_spellings(file.stem), file.name]
        own += [name for name in re.findall(r"""['"]([^'"]+)['"]""", self._sql) if _is_path_of(name, file)]
        main = _main_part(file, parts)
        for part, raw in parts.items():
            wanted = own * (part == main) + _spellings(part)
            wanted.append(_spellings(f"{file.stem}_{part or file.suffix[1:]}")[0])
            taken = {name.lower() for table in self._tables for name in table.names}
            distinct = {name.lower(): name for name in reversed(wanted)}  # SQL ignores letter case
            names = [distinct[key] for key in dict.fromkeys(map(str.lower, wanted)) if key and key not in taken]
            number = len(self._tables)
            names = names or [f"{own[0]}_{number + 1}"]
            self._tables.append(Table(number, names, raw, self._connection, self._settings))

    def _prepare(self) -> None:
        """The tables that the query names. One that names none, such as SHOW TABLES, is about them all."""
        for table in self._named_tables() or self._tables:
            if not table.is_prepared:
                table.prepare(self._sql)

    def _named_tables(self) -> list[Table]:
        return [table for table in self._tables if self._sql == "*" or self._mentions(table.names)]

    def _mentions(self, names: Sequence[str]) -> bool:
        return any(re.search(rf"(?i)(?<![^\W_]){re.escape(name)}(?![^\W_])", self._sql) for name in names)

    def _fetch(self, sql: str, most: int) -> Rows:
        self._connection.execute("BEGIN TRANSACTION READ ONLY")
        try:
            relation = self._connection.sql(sql)
            # DuckDB spells its own values best: zoned times, intervals, nested lists.
            shown = (f"#{at}" + "::VARCHAR" * (kind.id != "double") for at, kind in enumerate(relation.types, 1))
            return Rows(relation.columns, relation.limit(most).project(", ".join(shown)).fetchall())
        finally:
            self._connection.execute("ROLLBACK")

    def _outline(self, table: Table, with_rows: bool) -> Outline:
        view = self._connection.sql(f"FROM {quoted(table.names[0])}")
        kinds = ("(empty)" if kind.id == "null" else kind for kind in view.types)
        columns = [f"{self._spelled(name)} {kind}" for name, kind in zip(view.columns, kinds, strict=True)]
        if not with_rows:
            return Outline(self._spelled(table.names[0]), columns)
        first_rows = self._fetch(table.first_rows(3), 3).values
        return Outline(self._spelled(table.names[0]), columns, table.count(), first_rows)

    def _spelled(self, name: str) -> str:
        return name if name.isidentifier() and name.lower() not in self._keywords else quoted(name)

    @cached_property
    def _keywords(self) -> set[str]:
        query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category != 'unreserved'"
        return {word for (word,) in self._connection.execute(query).fetchall()}


def _locked_in(files: list[Path], scratch: Path, memory_mb: int) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    connection.execute(f"""
        SET memory_limit = '{memory_mb}MB';
        SET temp_directory = {literal(scratch / "spilled")};
        SET max_temp_directory_size = '{MOST_SPILLED}';
        SET enable_progress_bar = false;
        SET disabled_optimizers = 'common_subexpressions'; -- it would put every cell through the thorough tries
        SET allowed_paths = [{", ".join(literal(file.resolve()) for file in files)}];
        SET allowed_directories = [{literal(scratch)}];
        SET python_enable_replacements = false;
        SET enable_external_access = false;
        SET lock_configuration = true;
    """)
    return connection


def _refuse_table_functions(node: Json) -> Json:
    if node.get("type") == "TABLE_FUNCTION" and (name := node["function"]["function_name"]) not in TABLE_FUNCTIONS:
        raise QueryFailed(f"{name}() is not available. Give the files as the source, and select from their tables.")
    return node


def _spellings(name: str) -> list[str]:
    """A name that needs no quotes if there is one, and the name as it is."""
    return [re.sub(r"\W+", "_", name).strip("_") or name, name]


def _main_part(file: Path, parts: dict[str, Raw]) -> str | None:
    """The table that the file's own name stands for, unless that would be a guess. One column is a sheet of notes."""
    namesakes = [part for part in parts if _spellings(part.lower())[0] == _spellings(file.stem.lower())[0]]
    candidates = namesakes or [part for part, raw in parts.items() if len(raw.names) > 1] or list(parts)
    return candidates[0] if len(candidates) == 1 else None


def _is_path_of(name: str, file: Path) -> bool:
    """Whether `FROM 'data/bank.csv'` means this file."""
    return Path(name).name == file.name and (file.match(name) or file == Path(name).expanduser())
