"""JSON and Parquet, which bring their own columns."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from assistant_core import ToolError
from assistant_core.text import decode
from assistant_tools.data.tables.raw import Raw, Scratch
from assistant_tools.data.tables.sql import literal, quoted
from assistant_tools.files.opening import encoding_of, read_whole

LARGE = 20 << 20  # past this, a file goes to DuckDB as it is
# DuckDB's guesses at dates and its binary fractions would both be wrong at times, so these are read as text.
REREAD = ("VARCHAR", "DOUBLE", "DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE", "JSON", '"NULL"')


def json_parts(path: Path, encodings: Sequence[str], scratch: Scratch) -> dict[str, Path]:
    """Files of records by name: one for each list of records in an outer object, or else just one."""
    if path.stat().st_size > LARGE and encoding_of(path, encodings) == "utf_8_sig":
        return {"": scratch.reachable(path)}
    text = decode(read_whole(path), path.name, encodings).text
    if not text.strip():
        raise ToolError(f"{path.name} is empty.")
    values = _parse(text, path.name)
    outer = values[0] if len(values) == 1 else values
    lists = _lists_in(outer) if isinstance(outer, dict) else {"": outer if isinstance(outer, list) else [outer]}
    parts = {}
    for name, records in (lists or {"": [outer]}).items():
        parts[name] = scratch.new_file()
        parts[name].write_bytes(json.dumps(_with_one_spelling(records), ensure_ascii=False).encode(errors="replace"))
    return parts


def read_json(path: Path, connection: DuckDBPyConnection) -> Raw:
    size = path.stat().st_size
    sample = -1 if size <= LARGE else 200_000  # a key that first shows up after the sample is an error, not lost
    options = f"{literal(path)}, hive_partitioning = false, maximum_object_size = {min(size + 1024, LARGE)}"
    found = _types(connection, f"read_json({options}, sample_size = {sample}, map_inference_threshold = -1)")
    if list(found) == ["json"]:  # a list of bare values
        return Raw(f"read_json({options}, records = false, columns = {{value: 'VARCHAR'}})", ["value"])
    columns = ", ".join(f"{literal(n)}: {literal('VARCHAR' if kind in REREAD else kind)}" for n, kind in found.items())
    native = {at: f"c{at}" for at, kind in enumerate(found.values()) if kind not in REREAD}
    return Raw(f"read_json({options}, columns = {{{columns}}})", list(found), [], {".": "."}, native)


def read_parquet(path: Path, connection: DuckDBPyConnection) -> Raw:
    """Types stay as they are, except that amounts kept as binary fractions become decimals in a small file."""
    relation = f"read_parquet({literal(path)}, hive_partitioning = false)"
    found = _types(connection, relation)
    native = {at: f"c{at}" for at in range(len(found))}
    for at, (name, kind) in enumerate(found.items()):
        if kind == "DOUBLE" and path.stat().st_size <= LARGE:
            is_amount = f"bool_and(round({quoted(name)}, 2) = {quoted(name)} AND abs({quoted(name)}) < 1e10)"
            if connection.execute(f"SELECT {is_amount} FROM {relation}").fetchall()[0][0]:
                native[at] = f"c{at}::DECIMAL(18, 2)"
    return Raw(relation, list(found), native=native)


def _types(connection: DuckDBPyConnection, relation: str) -> dict[str, str]:
    return {name: kind for name, kind, *_ in connection.execute(f"DESCRIBE FROM {relation}").fetchall()}


def _parse(text: str, name: str) -> list[Any]:
    """One value, or one a line."""
    decoder, values, at = json.JSONDecoder(strict=False), [], 0
    try:
        while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
            value, at = decoder.raw_decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        near = text[error.pos : error.pos + 30]
        raise ToolError(f"{name} is not valid JSON at line {error.lineno}, near {near!r}: {error.msg}.") from None
    except RecursionError:
        raise ToolError(f"{name} is nested too deeply to be a table.") from None
    return values


def _with_one_spelling(records: list[Any]) -> list[Any]:
    """SQL cannot tell the key Amount from amount. They are one column, or two where a record has both."""
    if not all(isinstance(record, dict) for record in records):
        return records
    keys = dict.fromkeys(key for record in records for key in record)
    first = {key.lower(): key for key in reversed(keys)}
    names = {key: first[key.lower()] for key in keys}
    if len(first) == len(keys):
        return records
    if any(len({key.lower() for key in record}) < len(record) for record in records):
        names = {key: key if names[key] == key else f"{key}_{at + 1}" for at, key in enumerate(keys)}
    return [{names[key]: value for key, value in record.items()} for record in records]


def _lists_in(outer: dict[str, Any], depth: int = 3) -> dict[str, list[Any]]:
    found = {}
    for name, value in outer.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            found[name] = value
        elif isinstance(value, dict) and depth > 1:
            found |= {f"{name}_{inner}": records for inner, records in _lists_in(value, depth - 1).items()}
    return found
