"""What a call's `source` stands for: some files, or one database."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from assistant_core import Context, ToolError
from assistant_core.permissions.needs import Need
from assistant_tools.files.documents import WORKBOOKS
from assistant_tools.files.opening import explained, size_of

JSON = (".json", ".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".parquet", *JSON, *WORKBOOKS)
SQLITE = (".db", ".sqlite", ".sqlite3")
DIALECTS = {"postgres": "PostgreSQL", "postgresql": "PostgreSQL", "mysql": "MySQL", "mariadb": "MySQL"}


@dataclass(frozen=True)
class Files:
    given: list[str]  # files, folders, and patterns such as `*.csv`
    paths: list[Path]  # what has to be cleared for each


@dataclass(frozen=True)
class Database:
    name: str  # of the connection, or the real path of a SQLite file
    dialect: str
    address: str  # a URL, or the real path of a SQLite file


def connections(context: Context) -> dict[str, str]:
    data = context.settings.data
    urls = ({"default": data.url} if data.url else {}) | data.connections
    return {name: url.get_secret_value() for name, url in urls.items()}


def locate(context: Context, source: str, sql: str = "") -> Files | Database:
    """Opens nothing, since it runs before the call is cleared. With no source, it goes by the SQL."""
    source, urls = source.strip(), connections(context)
    names = {"database_url": "default"} | {name.lower(): name for name in urls}
    if (name := names.get(source.lower())) in urls:
        return _connection(context, str(name), urls[str(name)])
    if source.startswith("sqlite:///"):
        source = source.removeprefix("sqlite:///")
    if "://" in source:
        raise ToolError(f"A source is a file or a connection's name, never an address. {known_connections(context)}")
    if source:
        is_one = os.path.exists(context.path(source))
        given = [source] if is_one else [part.strip(" '\"[]") for part in re.split("[,，]", source)]
    else:
        given = [name for name in re.findall(r"""(?i)\b(?:from|join)\s+['"`]([^'"`]+)""", sql) if _is_table(name)]
    if not given and sql and len(urls) == 1:
        return _connection(context, *urls.popitem())
    given = list(filter(None, given)) or ["."]
    return Files(given, [context.path(os.path.dirname(name) if is_pattern(name) else name) for name in given])


def locate_database(context: Context, source: str) -> Database:
    urls = connections(context)
    found = locate(context, source or (next(iter(urls)) if len(urls) == 1 else ""))
    if isinstance(found, Database):
        return found
    if len(found.paths) == 1 and found.paths[0].is_file() and not _is_table(found.given[0]):
        return sqlite_file(found.paths[0])
    raise ToolError(
        "The source must be a SQLite file that exists, or a connection's name; edit_file changes CSV and JSON. "
        + known_connections(context)
    )


def sqlite_file(path: Path) -> Database:
    return Database(str(path), "SQLite", str(path))


def is_sqlite(path: Path) -> bool:
    with explained("read", path.name):
        if not size_of(path):
            return path.suffix.lower() in SQLITE
        with path.open("rb") as file:
            return file.read(16) == b"SQLite format 3\0"


def is_pattern(name: str) -> bool:
    return "*" in os.path.basename(name)


def found_in(context: Context, folder: Path, pattern: str) -> tuple[list[Path], list[str]]:
    """The data files directly in a folder that may be read, and a note on any that may not."""
    files = [file for file in sorted(folder.glob(pattern)) if file.suffix.lower() in TABLES + SQLITE]
    files = [file for file in files if file.is_file() and not file.name.startswith(("~$", "._"))]  # lock files
    permitted = [file for file in files if context.permits(Need("read", str(file.resolve())))]
    skipped = len(files) - len(permitted)
    return permitted, [f"Skipped {skipped} protected: secret, denied or linked from outside."] * bool(skipped)


def known_connections(context: Context) -> str:
    if names := ", ".join(connections(context)):
        return f"Connections: {names}."
    return "There are no connections; the user can set DATABASE_URL, or name some under [data.connections]."


def _connection(context: Context, name: str, url: str) -> Database:
    scheme, _, rest = url.partition("://")
    scheme = scheme.lower().partition("+")[0]  # SQLAlchemy's URLs name a driver too
    if scheme == "sqlite":
        return Database(name, "SQLite", str(context.path(unquote(rest.partition("?")[0].removeprefix("/")))))
    if scheme not in DIALECTS:
        raise ToolError(f"The URL of the connection {name} must start with postgresql://, mysql:// or sqlite:///.")
    if re.match(r"[^@/#?]*[@/#?].*@", re.split(r"\?\w+=", rest)[0]):  # a driver's error would quote half the password
        raise ToolError(f"In the URL of the connection {name}, write the password's @ / # ? as %40 %2F %23 %3F.")
    return Database(name, DIALECTS[scheme], f"{scheme}://{rest}")


def _is_table(name: str) -> bool:
    return name.lower().endswith(TABLES)
