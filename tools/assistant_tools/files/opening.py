"""Opens a file for any tool: as bytes, or as text whatever its encoding or format."""

import codecs
import io
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import TextIO

from assistant_core import Context, ToolError
from assistant_core.permissions.needs import Need
from assistant_core.text import decode
from assistant_tools.files import documents

SAMPLE_BYTES = 4 << 20
UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_INSIDE_A_CHARACTER = bytes(range(0x30, 0x100))  # no lower byte is ever part of a longer character


@contextmanager
def explained(action: str, name: object) -> Iterator[None]:
    """Tells a failure of the file system in plain words."""
    try:
        yield
    except OSError as error:
        raise ToolError(f"Cannot {action} {name}: {error.strerror or error}.") from None


def existing(context: Context, given: str) -> Path:
    """The real path of something that is there. For a near miss, the error names what was probably meant."""
    path = context.path(given)
    if os.path.exists(path):
        return path
    names = os.listdir(path.parent) if os.access(path.parent, os.R_OK) and path.parent.is_dir() else []
    by_lower = {name.lower(): path.with_name(name) for name in names}
    near = [by_lower[name] for name in get_close_matches(path.name.lower(), by_lower, cutoff=0.7)]
    meant = [shown(context, file) for file in near if context.permits(Need("read", str(file.resolve())))]
    advice = f"Did you mean {' or '.join(meant)}?" if meant else "list_files shows what is there."
    raise ToolError(f"{given} does not exist. {advice}")


def shown(context: Context, path: Path | str) -> str:
    """A path as the user would write it: from the working folder, if it is in there."""
    return str(path).removeprefix(f"{context.agent.folder}{os.sep}")


def size_of(path: Path) -> int:
    """Refuses folders, and pipes and devices, which may never end."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{path.name} is {'a folder' if path.is_dir() else 'a pipe or device'}, not a file.")
    return status.st_size


def read_whole(path: Path, largest_mb: int = documents.LARGEST_MB) -> bytes:
    if size_of(path) > largest_mb << 20:
        raise ToolError(f"{path.name} is over {largest_mb} MB, the limit for this. Use a smaller part of it.")
    return path.read_bytes()


def open_text(path: Path, encodings: Sequence[str]) -> TextIO:
    """A stream whose lines all end in a line feed. Plain text is never held whole in memory."""
    if reader := documents.READERS.get(path.suffix.lower()):
        return io.StringIO(reader(read_whole(path)), newline=None)
    return open(path, encoding=encoding_of(path, encodings), errors="replace")


def encoding_of(path: Path, encodings: Sequence[str]) -> str:
    """The codec that reads a file, going by its first megabytes."""
    is_long = size_of(path) > SAMPLE_BYTES
    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES)
    if is_long and not sample.startswith(UTF_16_MARKS):
        sample = sample.rstrip(_INSIDE_A_CHARACTER)
    encoding = decode(sample, path.name, encodings).encoding
    return "utf_8_sig" if encoding == "utf_8" else encoding


def encodings_for(context: Context, named: str) -> Sequence[str]:
    """The encoding that a call names, or else the usual ones."""
    try:
        name = codecs.lookup(named).name.removesuffix("-sig") if named else ""
    except LookupError:
        raise ToolError(f"There is no encoding named {named!r}. Try utf-8, gb18030, big5 or cp1252.") from None
    return [name] if name else context.settings.encodings


def size_text(size: float) -> str:
    for unit in ("B", "KB", "MB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.1f} GB"
