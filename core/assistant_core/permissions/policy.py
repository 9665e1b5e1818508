"""Decides whether a call runs, asks or is refused."""

import asyncio
import shlex
import weakref
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from typing import TYPE_CHECKING

from assistant_core.errors import ToolError
from assistant_core.events import Notice
from assistant_core.permissions.approval import Approve, Question
from assistant_core.permissions.needs import Need
from assistant_core.permissions.rules import Rule
from assistant_core.settings.schema import Settings
from assistant_core.storage.store import Store
from assistant_core.tooling.result import Detail
from assistant_core.tooling.toolbox import READER

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent
    from assistant_core.permissions.review import Doubt, Review
    from assistant_core.tooling.context import Context
    from assistant_core.tooling.tool import Tool

Preview = Callable[[], Awaitable[str | Detail]]
NO_WAY_ROUND = "Do not try another way; tell the user."

_parse = cache(Rule.parse)


class Refused(ToolError):
    """A rule or the user said no."""

    def __init__(self, message: str, by: str = "user") -> None:
        super().__init__(message)
        self.by = by  # the deny rule, "user" or "no terminal"


class Permissions:
    """Shared by an agent and its sub-agents."""

    def __init__(self, settings: Settings, store: Store, approve: Approve | None = None, yes: bool = False) -> None:
        self.store, self.approve, self.yes = store, approve, yes
        self.typed: list[str] = []  # what the user typed outside any conversation, as on the command line
        self._reviews: dict[int, Review] = {}
        self._one_question_at_a_time = asyncio.Lock()
        for rule in (*settings.allow, *settings.deny):
            _parse(rule)
        for role in settings.roles.values():
            for rule in (*role.allow, *role.deny):
                _parse(rule)

    def allow_rules(self, agent: "Agent") -> list[Rule]:
        """The model picks a sub-agent's role, so only the top agent's role can allow anything."""
        if agent.parent:
            return self.allow_rules(agent.parent)
        return [_parse(rule) for rule in (*agent.settings.allow, *(agent.role.allow if agent.role else ()))]

    def deny_rules(self, agent: "Agent") -> list[Rule]:
        of_roles = (rule for role in agent.roles for rule in role.deny)
        return [_parse(rule) for rule in (*agent.settings.deny, *of_roles)]

    def hides(self, agent: "Agent", tool: "Tool") -> bool:
        """Whether a tool is wholly denied, by a rule or by one of the agent's roles."""
        for role in agent.roles:
            if role.tools is not None and not any(fnmatchcase(tool.name, name) for name in (*role.tools, READER)):
                return True
            if role.effects is not None and (tool.effect or "unknown") not in role.effects:
                return True
        return any(rule.covers_all_of(tool.name) for rule in self.deny_rules(agent))

    def permits(self, context: "Context", need: Need) -> bool:
        """Whether something found during a call may be touched unasked."""
        review = self._review(context)
        if review.denial([need]):
            return False
        # A blanket yes is to what a call asks for, and not to the secrets that a search happens upon.
        return all(
            review.allowed_in_scope(doubt) if doubt.sensitive else self.yes or review.allowed_by(doubt)
            for doubt in review.doubts_about(need)
        )

    def would_ask(self, context: "Context", needs: Sequence[Need]) -> bool:
        if self.yes or (context.tool.changes_nothing and not needs):
            return False
        review = self._review(context)
        return not review.denial(needs) and not all(map(review.allowed_by, review.doubts(needs)))

    async def clear(self, context: "Context", needs: Sequence[Need], preview: Preview | None = None) -> str:
        """Return who allowed the call, after asking if need be, or raise `Refused`."""
        if context.tool.changes_nothing and not needs:
            return "default"
        review = self._review(context)
        if denial := review.denial(needs):
            rule, need = denial
            raise Refused(f"The user's deny rule {rule} forbids this ({need.target}). {NO_WAY_ROUND}", by=str(rule))
        doubts = review.doubts(needs)
        if not self.yes and not all(map(review.allowed_by, doubts)):
            async with self._one_question_at_a_time:
                review.reload_grants()  # the question before this one may have been answered with "always"
                if unsettled := [doubt for doubt in doubts if not review.allowed_by(doubt)]:
                    await self._ask(context, unsettled, preview)
                    review.note_cleared(needs)
                    return "user"
        review.note_cleared(needs)
        return ", ".join(dict.fromkeys(review.allowed_by(doubt) or "-y" for doubt in doubts)) or "default"

    async def _ask(self, context: "Context", doubts: list["Doubt"], preview: Preview | None) -> None:
        from assistant_core.permissions.grants import remember

        review, secrets = self._review(context), context.agent.secrets
        rules = dict.fromkeys(map(review.rule_for, doubts))
        reason = secrets.mask(" ".join(dict.fromkeys(doubt.reason for doubt in doubts)))
        shown_rules = tuple(secrets.mask(str(rule)) for rule in rules)
        if self.approve is None:
            options = " ".join(f"--allow {shlex.quote(rule)}" for rule in shown_rules)
            problem = f"{context.tool.name} needs approval, and there is no terminal to ask on."
            context.emit(Notice(f"{problem} {reason} To permit it, add {options}"))
            message = f"Not done: this needs the user's approval, and nobody could be asked. {reason} {NO_WAY_ROUND}"
            raise Refused(message, by="no terminal")

        call = replace(context.call, arguments=secrets.mask_json(context.call.arguments))
        can_remember = all(map(review.can_remember, doubts)) and shown_rules == tuple(map(str, rules))
        shown = secrets.mask_detail(await preview()) if preview else None
        answer = await self.approve(Question(call, reason, shown_rules, can_remember, shown))
        if answer.choice not in ("once", "always"):
            advice = f"They said: {answer.reason}" if answer.reason else NO_WAY_ROUND
            raise Refused(f"Not done: the user declined this call. {advice}")
        if answer.choice == "always" and can_remember:
            for rule in rules:
                remember(self.store, rule, context.agent.folder)
            review.reload_grants()

    def _review(self, context: "Context") -> "Review":
        """The one review of a call, which lasts as long as the context that the call began with."""
        if (key := id(context.call)) not in self._reviews:
            from assistant_core.permissions.review import Review

            self._reviews[key] = Review(context.agent, context.tool)
            weakref.finalize(context, self._reviews.pop, key, None)
        return self._reviews[key]
