"""Finds what is under a folder, leaving out whatever may not be read unasked."""

import os
import re
from collections import deque
from collections.abc import Iterator
from fnmatch import translate
from pathlib import Path

from assistant_core import Context
from assistant_core.permissions.needs import Need
from assistant_tools.files.opening import shown

GENERATED = {".git", ".hg", ".svn", ".venv", "venv", "node_modules", "__pycache__", ".tox"}
GENERATED |= {".mypy_cache", ".pytest_cache", ".ruff_cache"}
NAMED_IN_A_NOTE = 5


class Walk:
    """Entries in order of depth and then of name. Links to folders are listed, but not followed."""

    def __init__(self, context: Context, root: Path, pattern: str = "", deep: bool = True) -> None:
        self.context, self.root, self.deep = context, root, deep
        self._pattern = _compile(pattern) if pattern else None
        self._by_path = "/" in pattern
        self._protected = 0
        self._skipped: dict[str, list[str]] = {}

    def __iter__(self) -> Iterator[os.DirEntry[str]]:
        folders = deque([str(self.root)])
        while folders:
            for entry in self._entries(folders.popleft()):
                enters = self.deep and entry.is_dir(follow_symlinks=False)
                wanted = self._matches(entry)
                if not (enters or wanted) or not self._permitted(entry):
                    continue
                if enters and entry.name in GENERATED:
                    self.skip(entry.path, "generated; give one as the path to look inside")
                elif enters:
                    folders.append(entry.path)
                if wanted:
                    yield entry

    def skip(self, path: str, why: str) -> None:
        self._skipped.setdefault(why, []).append(path)

    def notes(self) -> list[str]:
        """What was left out. Protected files go unnamed, since a name can be a secret too."""
        notes = [f"[Skipped {self._protected} protected: secret, denied or linked from outside.]"] * bool(
            self._protected
        )
        for why, paths in self._skipped.items():
            names = ", ".join(shown(self.context, path)[-80:] for path in paths[:NAMED_IN_A_NOTE])
            more = f" and {len(paths) - NAMED_IN_A_NOTE:,} more" if len(paths) > NAMED_IN_A_NOTE else ""
            notes.append(f"[Skipped {names}{more}: {why}.]")
        return notes

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            return sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            self.skip(folder, "unreadable")
            return []

    def _matches(self, entry: os.DirEntry[str]) -> bool:
        if self._pattern is None:
            return True
        name = entry.path[len(str(self.root)) :].replace(os.sep, "/").lstrip("/") if self._by_path else entry.name
        return bool(self._pattern.match(name))

    def _permitted(self, entry: os.DirEntry[str]) -> bool:
        permitted = may_read(self.context, entry)
        self._protected += not permitted
        return permitted


def may_read(context: Context, entry: os.DirEntry[str]) -> bool:
    """Whether an entry of a folder, which was listed by its real path, may be read unasked."""
    return context.permits(Need("read", os.path.realpath(entry) if entry.is_symlink() else entry.path))


def _compile(pattern: str) -> re.Pattern[str]:
    """A glob in any letter case, with `**/` and `{a,b}`. A plain word matches any name that holds it."""
    pattern = pattern.removeprefix("./")
    if not re.search(r"[*?\[{]", pattern):
        pattern = f"*{pattern}*"
    choice = re.fullmatch(r"(.*)\{(.*)\}(.*)", pattern)
    globs = [choice[1] + part.strip() + choice[3] for part in choice[2].split(",")] if choice else [pattern]
    globs += [glob.replace("**/", "") for glob in globs]
    return re.compile("|".join(map(translate, globs)), re.IGNORECASE)
