"""Weighs what one call needs against the rules, the remembered answers and the defaults."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from assistant_core.permissions import commands, grants
from assistant_core.permissions.addresses import Address
from assistant_core.permissions.needs import Need
from assistant_core.permissions.places import Places, is_within, real
from assistant_core.permissions.provenance import Provenance
from assistant_core.permissions.rules import Rule
from assistant_core.permissions.scopes import Scopes, rule_for

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent
    from assistant_core.tooling.tool import Tool


class Doubt(NamedTuple):
    """Why something does not run by default."""

    reason: str
    need: Need | None = None  # none when it is about the tool as a whole
    sensitive: bool = False  # no answer is remembered for it, and a scope covers it only by naming it


class Review:
    def __init__(self, agent: "Agent", tool: "Tool") -> None:
        self._agent, self._tool, self._folder = agent, tool, str(agent.folder)
        self._allow, self._deny = agent.permissions.allow_rules(agent), agent.permissions.deny_rules(agent)
        self._scopes = Scopes(agent.folder)
        self._provenance = Provenance(agent)
        self._cleared: set[Need] = set()  # earlier in this call
        self._has_begun = False

    def denial(self, needs: Sequence[Need]) -> tuple[Rule, Need] | None:
        if not self._deny:
            return None
        touched = (each for need in needs for each in (need, *self._named_by(need)))
        return next(((rule, need) for need in touched for rule in self._deny if self._scopes.denies(rule, need)), None)

    def doubts(self, needs: Sequence[Need]) -> list[Doubt]:
        """Those of a whole call. Its tool is in doubt too if it changes something without saying what."""
        found = [doubt for need in needs for doubt in self.doubts_about(need)]
        if not (self._tool.changes_nothing or self._has_begun) and all(n.kind in ("read", "fetch") for n in needs):
            effects = {"write": "It changes something.", "irreversible": "What it does cannot be undone."}
            found.append(Doubt(effects.get(self._tool.effect or "", "Its effect is unknown.")))
        return found

    def doubts_about(self, need: Need) -> Iterator[Doubt]:
        if need not in self._cleared and (doubt := self._by_default(need)):
            yield doubt
            # Allowing `cat` or `cp` opens no file that would ask through another tool.
            for named in self._named_by(need):
                if named.kind == "write" and self.places.runs_later(named.target):
                    yield Doubt(f"It names {named.target}, which can make code run later.", named, sensitive=True)
                elif named.kind == "read" and _is_file_or_folder(named.target) and (more := self._reading(named)):
                    yield more

    def allowed_by(self, doubt: Doubt) -> str | None:
        """The rule that settles a doubt, or "remembered"."""
        of_tool = (rule for rule in self._allow if rule.covers_all_of(self._tool.name))
        if rule := next(of_tool, None) or self.allowed_in_scope(doubt):
            return str(rule)
        is_granted = not doubt.sensitive and any(self._grants(rule, doubt.need) for rule in self._granted)
        return "remembered" if is_granted else None

    def allowed_in_scope(self, doubt: Doubt) -> Rule | None:
        covering = (rule for rule in self._allow if doubt.need and self._scopes.allows(rule, doubt.need))
        return next((rule for rule in covering if not doubt.sensitive or self._names(rule)), None)

    def rule_for(self, doubt: Doubt) -> Rule:
        if doubt.need is None or doubt.need.kind == "memory":
            return Rule(self._tool.name)
        return rule_for(doubt.need, exact=doubt.sensitive)

    def can_remember(self, doubt: Doubt) -> bool:
        need = doubt.need
        return not doubt.sensitive and not (need and need.kind == "shell" and not commands.is_safe_prefix(need.target))

    def note_cleared(self, needs: Sequence[Need]) -> None:
        self._cleared.update(needs)
        self._has_begun = True

    def reload_grants(self) -> None:
        vars(self).pop("_granted", None)

    @cached_property
    def places(self) -> Places:
        return Places(self._agent.folder, self._agent.tools.files())

    @cached_property
    def _granted(self) -> list[Rule]:
        return grants.in_force(self._agent.store, self._agent.folder)

    def _by_default(self, need: Need) -> Doubt | None:
        match need.kind:
            case "read":
                return self._reading(need)
            case "fetch":
                return self._fetching(need)
            case "write" if self.places.runs_later(need.target):
                reason = f"It writes {self._shown(need)}, which holds settings or can make code run later."
                return Doubt(reason, need, sensitive=True)
            case "write":
                return Doubt(f"It writes {self._shown(need)}.", need)
            case "shell":
                return Doubt("It runs a shell command.", need)
            case "mail":
                return Doubt(f"It sends mail to {need.target}.", need)
            case "database":
                is_sensitive = os.path.isabs(need.target) and self.places.runs_later(need.target)
                return Doubt(f"It changes rows in {self._shown(need)}.", need, is_sensitive)
            case "memory" if self._provenance.holds_strangers_words:
                reason = "It saves a memory, and this conversation holds text from the web, a pipe or an attachment."
                return Doubt(reason, need, sensitive=True)
        return None

    def _reading(self, need: Need) -> Doubt | None:
        path = need.target
        if self.places.is_secret(path):
            if any(map(self.places.is_secret, self._cleared_around(path))):
                return None
            return Doubt(f"It reads {self._shown(need)}, which may hold secrets.", need, sensitive=True)
        if is_within(path, self._folder) or not os.path.isabs(path):  # the latter is a connection that the user set up
            return None
        if self._cleared_around(path) or self._provenance.user_named(path):
            return None
        return Doubt(f"It reads {path}, which is outside the working folder.", need)

    def _cleared_around(self, path: str) -> list[str]:
        """A yes to searching a folder is a yes to what is in it."""
        return [need.target for need in self._cleared if need.kind == "read" and is_within(path, need.target)]

    def _fetching(self, need: Need) -> Doubt | None:
        address, provenance = Address(need.target), self._provenance
        if provenance.user_typed(address):
            return None
        if need.local:
            place = address.scope(with_port=True)
            return Doubt(f"{place} is on this machine or a private network, and you did not type this address.", need)
        is_redirect = any(earlier.kind == "fetch" for earlier in self._cleared)
        if is_redirect or not provenance.holds_private_data or provenance.web_returned(address):
            return None
        return Doubt(f"The model composed this address, which could carry your private data to {address.host}.", need)

    def _named_by(self, need: Need) -> Iterator[Need]:
        """What a command may touch, going by its words."""
        if need.kind == "shell":
            only_looks = commands.only_looks(need.target)
            for path in commands.paths_in(need.target, self._agent.folder):
                yield Need("read", path)
                if not only_looks:
                    yield Need("write", path)
            yield from (Need("fetch", url) for url in commands.addresses_in(need.target))

    def _names(self, rule: Rule) -> bool:
        """Whether a scope is itself about sensitive files, as `.env` and `~/.ssh/**` are and `**` is not."""
        unescaped = re.sub(r"\[([*?\[])\]", r"\1", rule.scope)
        return self.places.runs_later(real(unescaped, self._agent.folder))

    def _grants(self, rule: Rule, need: Need | None) -> bool:
        if need is None:
            return rule.covers_all_of(self._tool.name)
        if need.local:  # an answer about a public host does not follow that name into a private network
            return rule == rule_for(need)
        return self._scopes.allows(rule, need)

    def _shown(self, need: Need) -> str:
        return need.target.removeprefix(self._folder + os.sep)


def _is_file_or_folder(path: str) -> bool:
    """Not so for `/dev/null`, nor for a word that only looks like a path."""
    return os.path.isfile(path) or os.path.isdir(path)
