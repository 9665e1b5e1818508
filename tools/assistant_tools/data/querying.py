"""Runs one query on whichever engine its source needs, or describes the source."""

import os
from contextlib import closing
from pathlib import Path
from typing import Protocol

from assistant_core import Context, Result, ToolError
from assistant_core.settings.sections.data import Data
from assistant_core.wording import counted
from assistant_tools.data import sources
from assistant_tools.data.databases.connection import connect
from assistant_tools.data.rows import Outline, QueryFailed, Rows, as_result
from assistant_tools.files.listing import fitted
from assistant_tools.files.opening import existing, shown
from assistant_tools.stopping import Stop

LONGEST_REMINDER = 3000


class Engine(Protocol):
    dialect: str

    def select(self, sql: str, most: int) -> Rows: ...
    def outlines(self, with_rows: bool) -> list[Outline]: ...
    def notes(self) -> list[str]: ...
    def close(self) -> None: ...


def query(context: Context, stop: Stop, sql: str, source: str, settings: Data) -> Result:
    found = sources.locate(context, source, sql)
    if not sql and not source:
        return _list_sources(context)
    notes: list[str] = []
    engine: Engine
    if isinstance(found, sources.Database):
        engine = connect(found, stop)
    else:
        files, notes = _files(context, found)
        engine = _open_files(context, stop, files, settings)
    with closing(engine):
        try:
            if not sql:
                return _describe(context, engine, notes)
            rows = engine.select(sql, settings.max_rows + 1)
        except QueryFailed as failure:
            stop.check()
            raise ToolError(f"{' '.join(str(failure).split())}\n{_reminder(engine, sql)}") from None
        return as_result(rows, notes + engine.notes(), settings.max_rows, context.settings.max_result)


def _files(context: Context, found: sources.Files) -> tuple[list[Path], list[str]]:
    files: list[Path] = []
    notes: list[str] = []
    for given, cleared in zip(found.given, found.paths, strict=True):
        if sources.is_pattern(given) or cleared.is_dir():
            pattern = os.path.basename(given) if sources.is_pattern(given) else "*"
            inside, skipped = sources.found_in(context, cleared, pattern)
            tables = [file for file in inside if file.suffix.lower() not in sources.SQLITE]
            files, notes = files + (tables or inside), notes + skipped
            continue
        try:
            existing(context, given)
        except ToolError as error:
            raise ToolError(f"{error} {sources.known_connections(context)}") from None
        files.append(context.agent.folder / Path(given).expanduser())  # a link gives its own name to the table
    if not files:
        raise ToolError(" ".join([f"No data file is in {found.given[0]}.", *notes, sources.known_connections(context)]))
    return list(dict.fromkeys(files)), notes


def _open_files(context: Context, stop: Stop, files: list[Path], settings: Data) -> Engine:
    if databases := [file for file in files if sources.is_sqlite(file)]:
        if len(files) > 1:
            raise ToolError(f"{databases[0].name} is a SQLite database, which has to be the only source.")
        return connect(sources.sqlite_file(files[0].resolve()), stop)
    from assistant_tools.data.tables.engine import FileEngine

    return FileEngine(files, settings, context.settings.encodings, stop)


def _describe(context: Context, engine: Engine, notes: list[str]) -> Result:
    outlines = engine.outlines(with_rows=True)
    notes = notes + engine.notes()
    heading = f"{counted(len(outlines), 'table')}, for {engine.dialect} SQL"
    text = fitted(context, heading, list(map(str, outlines)), len(outlines), [f"[{note}]" for note in notes])
    return Result(text, "\n".join([f"{heading}: {', '.join(outline.name for outline in outlines)}", *notes]))


def _reminder(engine: Engine, sql: str) -> str:
    """The tables and columns, so that the second try needs no call in between."""
    try:
        outlines = engine.outlines(with_rows=False)
    except (QueryFailed, ToolError):
        return ""
    outlines.sort(key=lambda outline: outline.name.strip('"`').lower() not in sql.lower())
    tables = "; ".join(outline.signature for outline in outlines)[:LONGEST_REMINDER]
    return "\n".join([f"Write {engine.dialect} SQL for these tables: {tables}", *engine.notes()])


def _list_sources(context: Context) -> Result:
    files, notes = sources.found_in(context, context.agent.folder, "*")
    lines = [f"{name} (connection)" for name in sources.connections(context)] + [shown(context, file) for file in files]
    if not lines:
        notes.append(f"No data file is in the working folder. {sources.known_connections(context)}")
    heading = counted(len(lines), "source")
    return Result(fitted(context, heading, lines, len(lines), notes), heading)
