"""The sandbox's view of the disk: read-only, and under the same permissions as `read_file`."""

import asyncio
import os
from collections.abc import Iterator
from concurrent.futures import Future
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic_monty import NOT_HANDLED, MontyFileHandle, StatResult
from pydantic_monty.os_access import ScanEntry

from assistant_core import Context
from assistant_core.errors import AssistantError
from assistant_core.permissions.needs import Need
from assistant_core.permissions.policy import Refused
from assistant_core.text import decode
from assistant_tools.files.walking import may_read

LARGEST_MB = 100
MOST_ENTRIES = 200_000
READ_ONLY = "the sandbox cannot change files; print the result, and save it with write_file"
_QUESTIONS = {"exists": os.path.exists, "is_file": os.path.isfile, "is_dir": os.path.isdir}


class Files:
    """Answers the worker's requests, on the thread that drives it."""

    def __init__(self, context: Context) -> None:
        self._context, self._loop = context, asyncio.get_running_loop()
        self._question: Future[None] | None = None
        self._mask = context.agent.secrets.mask  # on the way in, since code could disguise a key on the way out
        self.were_read = False
        self.refusal: Refused | None = None

    def __call__(self, *, name: str, args: tuple[Any, ...], kwargs: dict[str, Any], **_: Any) -> Any:
        operation = name.removeprefix("Path.")
        if name in ("os.getenv", "os.environ"):
            return args[1] if args else {}
        if name == "os.urandom":
            return NOT_HANDLED
        given = str(args[0].path if isinstance(args[0], MontyFileHandle) else args[0])
        match operation:
            case "absolute" | "resolve":
                return PurePosixPath(given)
            case "is_symlink":
                return False  # links are followed before the sandbox sees them
            case "exists" | "is_file" | "is_dir":
                return _QUESTIONS[operation](self._cleared(given))
            case "open" if not set(args[1]) & set("wax+"):
                self._file(given)
                return MontyFileHandle(given, args[1])
            case "read_bytes":
                return self._mask(self._file(given).read_bytes().decode("latin-1")).encode("latin-1")
            case "read_text":
                return self._text(self._file(given))
            case "stat":
                status = self._cleared(given).stat()
                return StatResult.file_stat(status.st_size, status.st_mode, status.st_mtime)
            case "iterdir":
                return [PurePosixPath(given, entry.name) for entry in self._entries(self._cleared(given))]
            case "scan":
                return self._scan(self._cleared(given), kwargs["max_depth"])
        raise PermissionError(READ_ONLY)

    def withdraw_question(self) -> None:
        if self._question:
            self._question.cancel()

    def _cleared(self, given: str) -> Path:
        # The sandbox has put its working folder before a relative path, and before `~` too.
        path = self._context.path(f"{given}/".removeprefix(f"{virtual(self._context.agent.folder)}/"))
        need = Need("read", str(path))
        if not self._context.permits(need):
            self._question = asyncio.run_coroutine_threadsafe(self._context.require(need), self._loop)
            try:
                self._question.result()
            except Refused as refusal:
                self.refusal = refusal
                raise PermissionError(str(refusal)) from None
        self.were_read = True
        return path

    def _file(self, given: str) -> Path:
        path = self._cleared(given)
        if path.stat().st_size > LARGEST_MB * 1_000_000:
            raise OSError(f"{path.name} is over {LARGEST_MB} MB; use query_data or search_files")
        if not path.is_file():
            raise OSError(f"{path} is not an ordinary file")
        return path

    def _text(self, path: Path) -> str:
        try:
            text = decode(path.read_bytes(), path.name, self._context.settings.encodings).text
        except AssistantError as error:
            raise ValueError(f"{error} For a document use read_file, and for a workbook query_data.") from None
        return self._mask(text).replace("\r\n", "\n").replace("\r", "\n")

    def _entries(self, folder: Path) -> list[os.DirEntry[str]]:
        """Without what would ask, so that a loop over a folder's files is not stopped by its `.env`."""
        with os.scandir(folder) as entries:
            shown = (entry for entry in entries if may_read(self._context, entry))
            return sorted(shown, key=lambda entry: entry.name)

    def _scan(self, root: Path, depth: int | None) -> list[ScanEntry]:
        found = list(islice(self._walk(root, "", -1 if depth is None else depth), MOST_ENTRIES + 1))
        if len(found) > MOST_ENTRIES:
            raise OSError(f"{root} has over {MOST_ENTRIES:,} entries; look in a smaller folder")
        return [ScanEntry("", root.is_dir(), root.is_file(), False), *found]

    def _walk(self, folder: Path, prefix: str, depth: int) -> Iterator[ScanEntry]:
        root_or_readable = depth and (not prefix or os.access(folder, os.R_OK))
        for entry in self._entries(folder) if root_or_readable else ():
            yield ScanEntry(prefix + entry.name, entry.is_dir(), entry.is_file(), entry.is_symlink())
            if entry.is_dir(follow_symlinks=False):
                yield from self._walk(Path(entry), f"{prefix}{entry.name}/", depth - 1)


def virtual(folder: Path) -> str:
    """The sandbox has POSIX paths on every system."""
    return "/" + folder.as_posix().lstrip("/")
