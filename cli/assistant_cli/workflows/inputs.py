"""Reads a workflow's inputs from the command line."""

from pathlib import Path
from typing import Any

from assistant_core.errors import UsageError
from assistant_core.messages import Json
from assistant_core.settings.schema import Settings
from assistant_core.settings.sources import read_text

TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods", ".parquet")


def read_inputs(words: list[str], settings: Settings) -> tuple[Json, bool]:
    """The inputs, and whether any came from a file."""
    inputs, from_file = {}, False
    for word in words:
        name, equals, value = word.partition("=")
        if not equals:
            raise UsageError(f"{word!r} is not an input. Write NAME=VALUE or NAME=@FILE.")
        if value.startswith("@") and not value.startswith("@@"):
            inputs[name], from_file = _read(Path(value[1:]).expanduser(), settings), True
        else:
            inputs[name] = value.removeprefix("@").encode(errors="replace").decode()
    return inputs, from_file


def _read(path: Path, settings: Settings) -> Any:
    if not path.exists():
        raise UsageError(f"There is no file {path}. For a value that starts with @, write @@.")
    if path.suffix.lower() not in TABLES:
        return read_text(path)
    from assistant_tools.data.records import read_records

    return read_records(path.resolve(), settings)
