"""What a project's folder may bring along, once the user trusts it."""

from pathlib import Path

from assistant_core.events import Emit, Notice
from assistant_core.settings.trust import trust_of

PROJECT_FOLDER = ".assistant"

Stamp = tuple[int, int, int] | None


def stamp(path: Path) -> Stamp:
    """Changes whenever the file does. None if it is not there."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


class ProjectPath:
    """A file or folder of the project's that would run code."""

    def __init__(self, folder: Path, name: str) -> None:
        self.path, self._folder, self._told = folder / name, folder, False

    def if_trusted(self, emit: Emit) -> list[Path]:
        if stamp(self.path) is None:
            return []
        if trust_of(self._folder):
            return [self.path]
        if not self._told:
            self._told = True
            emit(Notice(f"Ignored {self.path}: this folder is not trusted. `assistant trust` changes that."))
        return []
