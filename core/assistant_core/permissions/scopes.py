"""Whether a rule's scope covers what a call needs, and which scope to suggest for it."""

import glob
import os
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from assistant_core.permissions import commands
from assistant_core.permissions.addresses import Address
from assistant_core.permissions.needs import Need
from assistant_core.permissions.places import is_within, path_pattern, slashed
from assistant_core.permissions.rules import SCOPED, Rule

# A change shows what a file holds, so what may not be read may not be changed either.
ALSO_DENIES = {"read": ("write", "database"), "write": ("database",)}


class Scopes:
    def __init__(self, folder: Path) -> None:
        self._pattern = cache(lambda scope, broadly: path_pattern(scope, folder, broadly=broadly))

    def allows(self, rule: Rule, need: Need) -> bool:
        return rule.kind == need.kind and self._matches(rule, need, broadly=False)

    def denies(self, rule: Rule, need: Need) -> bool:
        binds = rule.kind == need.kind or (need.kind in ALSO_DENIES.get(rule.kind, ()) and os.path.isabs(need.target))
        return binds and self._matches(rule, need, broadly=True)

    def _matches(self, rule: Rule, need: Need, *, broadly: bool) -> bool:
        if need.kind == "shell":
            return (commands.forbids if broadly else commands.admits)(rule.scope, need.target)
        if need.kind == "fetch":
            return Address(need.target).matches(rule.scope, broadly=broadly)
        if need.kind == "mail" or not os.path.isabs(need.target) or (need.kind, rule.scope) == ("database", "*"):
            return fnmatchcase(need.target.lower(), rule.scope.lower())
        return bool(self._pattern(rule.scope, broadly).fullmatch(slashed(need.target)))


def rule_for(need: Need, *, exact: bool = False) -> Rule:
    """The rule for a need and its like: the folder, the host, the recipient or the command's prefix."""
    target = need.target
    if need.kind == "shell":
        scope = commands.prefix_of(target)
    elif need.kind == "fetch":
        scope = Address(target).scope(with_port=need.local)
    elif need.kind in ("read", "write") and not exact:
        folder = target if os.path.isdir(target) else os.path.dirname(target)
        is_too_wide = folder != target and is_within(os.path.realpath(Path.home()), folder)
        scope = glob.escape(target) if is_too_wide else os.path.join(glob.escape(folder), "**")
    else:
        scope = glob.escape(target)
    return Rule(SCOPED[need.kind][0], scope, need.kind)
