"""Halves the time that `import openai` takes.

Each package under `openai.types` imports every type in it, and we use none. Here a type is loaded when it is asked
for, from the module named after it; failing that, its package runs after all. The command installs this, and the
library never does.
"""

import re
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType


class _LazyPackageLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        run = super().exec_module

        def load(name: str) -> object:
            own_module = f"{module.__name__}.{re.sub(r'(?<=.)(?=[A-Z])', '_', name).lower()}"
            if name[0].isupper() and find_spec(own_module) and hasattr(found := import_module(own_module), name):
                return getattr(found, name)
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
