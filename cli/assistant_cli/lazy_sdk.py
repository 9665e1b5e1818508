"""Halves the time that `import openai` takes.

Each package under `openai.types` imports every type in it, and we use none. Here such a package runs only when one of
its names is first asked for. The command installs this; the library never does.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


class _LazyPackageLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        run = super().exec_module

        def load(name: str) -> object:
            del module.__dict__["__getattr__"]
            run(module)
            return getattr(module, name)

        module.__dict__["__getattr__"] = load


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith("openai.types"):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.submodule_search_locations:
            spec.loader = _LazyPackageLoader(name, spec.origin)
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder)
