"""Takes most of the time out of importing the SDK, and wcwidth for prompt-toolkit.

These packages import everything in them, and we use one client or one function. Here such a package runs only when a
name is asked for that cannot be had without it. The command installs this; the library never does.
"""

import re
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

SDK = r"openai(\.lib|\.types.*)?"
# Where the names that we use are defined. If a release moves one, the whole package runs, which costs only time.
HOMES = {
    "openai.AsyncOpenAI": "openai._client",
    "openai.omit": "openai._types",
    "openai.OpenAIError": "openai._exceptions",
    "openai.APIStatusError": "openai._exceptions",
    "openai.APIConnectionError": "openai._exceptions",
    "wcwidth.wcwidth": "wcwidth._wcwidth",
}


class _LazyPackageLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        run, lock, has_begun = super().exec_module, threading.RLock(), False

        def load(name: str) -> object:
            nonlocal has_begun
            path = f"{module.__name__}.{name}"
            with suppress(ImportError, AttributeError):
                if path in HOMES:
                    return getattr(import_module(HOMES[path]), name)
                if name.startswith("_") and PathFinder.find_spec(path, module.__path__):
                    return import_module(path)
            with lock:  # a user's tools may use the SDK from several threads at once
                if not has_begun:
                    has_begun = True
                    assigned = {key: value for key, value in vars(module).items() if _is_setting(key, value)}
                    run(module)
                    vars(module).update(assigned)
            if name not in vars(module) and vars(module)["__getattr__"] is load:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return getattr(module, name)

        vars(module)["__getattr__"] = load


def _is_setting(name: str, value: object) -> bool:
    """Such as `openai.base_url = ...` in a user's tool, which running the package would reset."""
    return not (name.startswith("_") or isinstance(value, ModuleType))


class _Finder:
    def __init__(self, pattern: str) -> None:
        self._matches = re.compile(pattern).fullmatch

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not self._matches(name):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.submodule_search_locations:
            spec.loader = _LazyPackageLoader(name, spec.origin)
        return spec


def install(pattern: str = SDK) -> None:
    """For the packages whose names match."""
    sys.meta_path.insert(0, _Finder(pattern))
