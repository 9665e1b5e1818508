"""Finds the paths that a confined command must not read, and those that it must not change."""

import os
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from assistant_core import Context, ToolError
from assistant_core.permissions.commands import paths_in
from assistant_core.permissions.needs import Need
from assistant_core.permissions.places import Places, is_within, real, split_scope
from assistant_core.permissions.scopes import Scopes

MOST_ENTRIES = 300_000
# Large, and their keys and certificates are public ones that programs need.
_INSTALLED = {"site-packages", "node_modules", ".git", ".cache", "__pycache__"}
_RUNS_LATER = (".git/hooks", ".git/config", ".assistant", ".husky")


class Fences:
    def __init__(self, context: Context, command: str) -> None:
        agent = context.agent
        self._folder, self._scopes = str(agent.folder), Scopes(agent.folder)
        self._places = Places(agent.folder, agent.tools.files())
        self._deny = [rule for rule in agent.permissions.deny_rules(agent) if rule.kind in ("read", "write")]
        self.writable = [self._folder, *(real(path, agent.folder) for path in context.settings.sandbox.writable)]
        self.hidden: set[str] = set()
        self.read_only = {real(name, agent.folder) for name in _RUNS_LATER} | set(map(str, agent.tools.files()))

        roots = [split_scope(rule.scope, agent.folder)[0] for rule in self._deny]
        for path in (*self._places.secrets, "/etc/shadow", *paths_in(command, agent.folder), *_children(Path.home())):
            self._fence(path)
        self._walk([*self.writable, *roots])

        self.hidden = _outermost(path for path in self.hidden if os.path.exists(path) and not is_within(path, "/proc"))
        self.denied = {path for path in self.hidden if self._is_denied("read", path)}
        changeable = (path for path in self.read_only if any(is_within(path, root) for root in self.writable))
        self.read_only = _outermost(path for path in changeable if os.path.exists(path))

    def _fence(self, path: str) -> bool:
        """Note what is to be done about a path, and return whether it is hidden."""
        if self._places.is_secret(path) or self._is_denied("read", path):
            self.hidden.add(path)
            return True
        is_start_up_file = os.path.dirname(path) in self.writable and self._places.runs_later(path)
        if self._is_denied("write", path) or (is_start_up_file and os.path.isfile(path)):
            self.read_only.add(path)
        return False

    def _is_denied(self, kind: Literal["read", "write"], path: str) -> bool:
        return any(self._scopes.denies(rule, Need(kind, path)) for rule in self._deny)

    def _walk(self, roots: list[str]) -> None:
        """Shallow folders first, since that is where secrets usually are."""
        waiting = deque(root for root in dict.fromkeys(roots) if not self._fence(root))
        seen, count = set(waiting), 0
        while waiting and count < MOST_ENTRIES:
            with suppress(OSError), os.scandir(waiting.popleft()) as entries:
                for entry in entries:
                    count += 1
                    if entry.is_symlink() or self._fence(entry.path) or entry.name in _INSTALLED:
                        continue
                    if entry.is_dir() and entry.path not in seen:
                        waiting.append(entry.path)
        if waiting and self._deny:
            raise ToolError(
                f"Not run: over {MOST_ENTRIES:,} files would have to be checked against the deny rules. "
                "The user can work in a smaller folder, or make the rules narrower."
            )


def _children(folder: Path) -> list[str]:
    try:
        return [os.path.realpath(path) for path in folder.iterdir()]
    except OSError:
        return []


def _outermost(paths: Iterable[str]) -> set[str]:
    found = set(paths)
    return {path for path in found if found.isdisjoint(map(str, Path(path).parents))}
