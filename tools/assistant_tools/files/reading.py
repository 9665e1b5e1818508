"""One page of a file, in the same little memory however large the file is."""

from functools import partial
from typing import TextIO

from assistant_core import Context, Result, ToolError
from assistant_core.errors import UsageError
from assistant_core.wording import counted
from assistant_tools.files.listing import list_folder
from assistant_tools.files.opening import encodings_for, existing, explained, open_text, size_text

BLOCK = 1 << 18
ROOM_FOR_NOTES = 300


def read_page(context: Context, path: str, line: int, limit: int | None, column: int, encoding: str) -> Result:
    file = existing(context, path)
    if file.is_dir():
        return list_folder(context, path, "")
    room = context.settings.max_result - ROOM_FOR_NOTES
    try:
        with explained("read", path), open_text(file, encodings_for(context, encoding)) as stream:
            line = max(1, line if line >= 0 else _count_lines(stream) + line + 1)
            text = _text_from(stream, line, column, room + 1)
    except UsageError as error:
        advice = "Use query_data for a database or Parquet file. The user can attach an image with -a."
        raise ToolError(f"{error} {advice}") from None
    if not text:
        return Result(f"{path} is empty.")

    page = _whole_lines(text, room, limit)
    last = line + page.count("\n", 0, -1)
    span = f"Lines {line}-{last} of {size_text(file.stat().st_size)}"
    notes = []
    if page != text:
        onward = f"line={last + 1}" if page.endswith("\n") else f"line={line}, column={column + len(page)}"
        notes.append(f"{span}. For more, call read_file with {onward}.")
    elif line > 1 or column > 1:
        notes.append(f"{span}, to the end.")
    if stream.encoding not in (None, "utf_8_sig"):
        notes.append(f"Read as {stream.encoding}.")
    if "\ufffd" in page:
        notes.append("\ufffd marks bytes that could not be read; another encoding may fit.")
    return Result(f"{page}\n[{' '.join(notes)}]" if notes else page, span if notes else counted(last, "line"))


def _count_lines(stream: TextIO) -> int:
    count, block = 0, "\n"
    for block in iter(partial(stream.read, BLOCK), ""):
        count += block.count("\n")
    stream.seek(0)
    return count + (not block.endswith("\n"))


def _text_from(stream: TextIO, line: int, column: int, length: int) -> str:
    """So many characters from a place on."""
    text, reached = stream.read(BLOCK), 1
    while text and reached + (breaks := text.count("\n")) < line:
        reached += breaks
        text = stream.read(BLOCK)
    text = text.split("\n", line - reached)[-1]
    to_skip = column - 1
    while len(text) <= to_skip and (block := stream.read(BLOCK)):
        to_skip, text = to_skip - len(text), block
    text = text[to_skip : to_skip + length]
    text += stream.read(length - len(text))
    if not text and (line > 1 or column > 1):
        stream.seek(0)
        raise ToolError(f"That is past the end: the file has {counted(_count_lines(stream), 'line')}.")
    return text


def _whole_lines(text: str, room: int, limit: int | None) -> str:
    """The lines that fit, or else the start of one that is longer than a page."""
    if len(text) > room:
        text = text[: text.rfind("\n", 0, room) + 1 or room]
    if limit and text.count("\n") >= limit:
        text = "\n".join(text.split("\n")[:limit]) + "\n"
    return text
