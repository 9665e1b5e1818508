"""A table file as plain values, for workflows."""

import json
from contextlib import closing
from pathlib import Path

from assistant_core.errors import UsageError
from assistant_core.messages import Json
from assistant_core.settings.schema import Settings
from assistant_tools.data.rows import QueryFailed
from assistant_tools.data.tables.engine import FileEngine
from assistant_tools.stopping import Stop

MOST_RECORDS = 1_000_000


def read_records(path: Path, settings: Settings) -> list[Json]:
    """The rows of a file's one table, read as `query_data` reads them, with dates as ISO text."""
    with closing(FileEngine([path.absolute()], settings.data, settings.encodings, Stop(None))) as engine:
        try:
            names = [outline.name for outline in engine.outlines(with_rows=False)]
            if len(names) > 1:
                raise UsageError(f"{path} has several tables: {', '.join(names)}. Save the one you mean by itself.")
            rows = engine.select(f'SELECT to_json("each row") FROM {names[0]} AS "each row"', MOST_RECORDS + 1).values
        except QueryFailed as failure:
            raise UsageError(f"Cannot read {path}: {failure}") from None
    if len(rows) > MOST_RECORDS:
        raise UsageError(f"{path} has over {MOST_RECORDS:,} rows. Split it.")
    return [json.loads(str(row[0])) for row in rows]
