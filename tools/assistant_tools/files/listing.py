"""What is in a folder."""

import os
from datetime import datetime
from pathlib import Path

from assistant_core import Context, Result
from assistant_core.wording import counted
from assistant_tools.files.opening import existing, shown, size_text
from assistant_tools.files.walking import Walk

MOST_ENTRIES = 500


def list_folder(context: Context, path: str, pattern: str) -> Result:
    root = existing(context, path)
    if not root.is_dir():
        return Result(_line(context, root))
    walk = Walk(context, root, pattern, deep=bool(pattern))
    lines: list[str] = []
    files = folders = 0
    for entry in walk:
        is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
        files, folders = files + (not is_folder), folders + is_folder
        if len(lines) < MOST_ENTRIES:
            lines.append(_line(context, Path(entry)))
    summary = f"{counted(files, 'file')} and {counted(folders, 'folder')}"
    heading = f"{summary} in {root}{f' match {pattern}' if pattern else ''}"
    return Result(fitted(context, heading, lines, files + folders, walk.notes()), summary)


def fitted(context: Context, heading: str, lines: list[str], total: int, notes: list[str]) -> str:
    """As many of the lines as fit in one result, and word of the rest."""
    room = context.settings.max_result - len(heading) - len("\n".join(notes)) - 100
    kept = [line for line in lines if (room := room - len(line) - 1) >= 0]
    rest = [f"[{total - len(kept):,} more not shown. Narrow the path or the pattern.]"] * (total > len(kept))
    text = "\n".join([heading + (":" if kept else "."), *kept, *rest, *notes])
    return text.encode(errors="replace").decode()  # a file's name can hold bytes that are not text


def _line(context: Context, path: Path) -> str:
    name = shown(context, path).replace("\n", "\\n")
    try:
        status = path.stat()
    except OSError:
        return f"{name}  (broken link)"
    if path.is_dir():
        return f"{name}/"
    return f"{name}  {size_text(status.st_size)}  {datetime.fromtimestamp(status.st_mtime):%Y-%m-%d %H:%M}"
