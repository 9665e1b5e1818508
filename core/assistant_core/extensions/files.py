"""Tools from Python files, loaded again whenever a file changes."""

import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import cache_from_source, module_from_spec
from pathlib import Path
from types import ModuleType

from assistant_core.errors import UsageError
from assistant_core.events import Emit, Notice
from assistant_core.extensions.collect import sound, tools_in
from assistant_core.extensions.project import PROJECT_FOLDER, ProjectPath, Stamp, stamp
from assistant_core.settings.folders import config_folder
from assistant_core.tooling.invoke import invoke
from assistant_core.tooling.tool import Tool
from assistant_core.tooling.toolbox import Group


class ToolFiles:
    """The settings folder's `tools/`, then a trusted project's, then the files that the user named."""

    def __init__(self, folder: Path, named: Sequence[Path] = ()) -> None:
        self._named = [(folder / path.expanduser()).resolve() for path in named]
        if missing := next((path for path in self._named if not path.is_file()), None):
            raise UsageError(f"There is no file {missing}. --functions takes a Python file.")
        self._own = (config_folder() / "tools").resolve()
        self._project = ProjectPath(folder, f"{PROJECT_FOLDER}/tools")
        self._loaded: dict[Path, tuple[Stamp, list[Tool]]] = {}
        self._helpers: dict[str, tuple[Path, Stamp]] = {}  # modules that a tool file imported from beside it

    async def groups(self, emit: Emit) -> list[Group]:
        if any(stamp(path) != before for path, before in self._helpers.values()):
            self._forget()
        earlier, loaded = self._loaded, {}
        for path in self._paths(emit):
            now = stamp(path)
            unchanged = path in earlier and earlier[path][0] == now
            loaded[path] = earlier[path] if unchanged else (now, await self._load(path, emit))
        self._loaded = loaded
        return [(path.stem, tools) for path, (_, tools) in loaded.items()]

    def files(self) -> list[Path]:
        return [*self._loaded, *(path for path, _ in self._helpers.values())]

    async def aclose(self) -> None:
        self._forget()

    def _paths(self, emit: Emit) -> list[Path]:
        project = [] if self._project.path == self._own else self._project.if_trusted(emit)
        found = [path for folder in (self._own, *project) for path in _python_files(folder)]
        return list(dict.fromkeys([*found, *self._named]))

    async def _load(self, path: Path, emit: Emit) -> list[Tool]:
        known = set(sys.modules)
        try:
            tools = tools_in(await invoke(_run, {"path": path}))
        except (Exception, SystemExit) as error:
            emit(Notice(f"Left out the tools in {path}{_describe(error, path)}"))
            self._watch_helpers(path, _files_to_blame(error, path.parent))
            return []
        finally:
            new = (sys.modules[name] for name in sys.modules.keys() - known)
            self._watch_helpers(path, (getattr(module, "__file__", None) or "" for module in new))
        if not tools:
            emit(Notice(f"{path} has no tools. A tool is a function whose name does not start with _."))
        return sound(tools, str(path), emit)

    def _watch_helpers(self, path: Path, imported: Iterator[str]) -> None:
        for helper in map(Path, imported):
            if helper.parent == path.parent and helper != path:
                self._helpers[helper.stem] = helper, stamp(helper)

    def _forget(self) -> None:
        for name, (path, before) in self._helpers.items():
            sys.modules.pop(name, None)
            if stamp(path) != before:  # bytecode misses a change within the same second
                with suppress(OSError):
                    os.unlink(cache_from_source(str(path)))
        self._loaded, self._helpers = {}, {}


def _python_files(folder: Path) -> list[Path]:
    if not os.path.isdir(folder):
        return []
    return sorted(path for path in folder.glob("*.py") if not path.name.startswith(("_", ".")))


def _run(path: Path) -> ModuleType:
    """Run a file under a name of its own, so that `json.py` hides nothing, and with no bytecode that could go stale."""
    name = f"assistant_user_{path.stem}_{os.urandom(4).hex()}"
    module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, str(path))))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and type hints look it up here
    sys.path.append(str(path.parent))
    invalidate_caches()
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    finally:
        sys.path.remove(str(path.parent))
    return module


def _files_to_blame(error: BaseException, folder: Path) -> Iterator[str]:
    yield from (frame.filename for frame in traceback.extract_tb(error.__traceback__))
    if isinstance(error, SyntaxError):
        yield error.filename or ""
    if isinstance(error, ModuleNotFoundError):
        yield str(folder / f"{error.name}.py")


def _describe(error: BaseException, path: Path) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    message = str(error)
    if isinstance(error, SyntaxError) and not lines:
        lines, message = [error.lineno], error.msg
        if "null bytes" in message or "utf-8" in message.lower():
            message += ". Save the file as UTF-8"
    return f"{f', line {lines[-1]}' if lines and lines[-1] else ''}: {type(error).__name__}: {message}"
