"""`/permissions`: the rules in force, and taking back an answer of "always"."""

from typing import TYPE_CHECKING

from assistant_cli.repl.commands.command import Command
from assistant_core.errors import UsageError
from assistant_core.permissions import grants

if TYPE_CHECKING:
    from assistant_cli.repl.chat import Chat


async def permissions(chat: "Chat", argument: str) -> None:
    action, _, which = argument.strip().partition(" ")
    if not action:
        _list(chat)
    elif action.lower() == "revoke":
        await _revoke(chat, which.strip())
    else:
        raise UsageError("Use /permissions, or /permissions revoke with a number, a rule or all.")


def _list(chat: "Chat") -> None:
    agent = chat.agent
    remembered = grants.remembered(agent.store)
    rows = [
        (str(number), "allow", rule, f"your answer, in {', '.join(folders)}" if folders else "your answer")
        for number, (rule, folders) in enumerate(remembered.items(), 1)
    ]
    for source, rules in (("settings or --allow", agent.settings), ("the role", agent.role)):
        if rules:
            rows += [("", "allow", rule, source) for rule in rules.allow]
            rows += [("", "deny", rule, source.removesuffix(" or --allow")) for rule in rules.deny]
    if rows:
        chat.table(("#", "Effect", "Rule", "From"), rows)
    else:
        chat.say("No rules and no remembered answers.")
    if agent.permissions.yes:
        chat.say("-y is on: whatever no rule denies runs unasked.")
    if remembered:
        chat.say("/permissions revoke NUMBER takes an answer back.")


async def _revoke(chat: "Chat", which: str) -> None:
    rules = list(grants.remembered(chat.agent.store))
    if not rules:
        raise UsageError("No answer is remembered. Rules from the settings are changed in config.toml.")
    which = which or await chat.pick("Revoke which answer?", [(rule, rule) for rule in rules]) or ""
    chosen = [rule for number, rule in enumerate(rules, 1) if which in (rule, str(number), "all")]
    if which and not chosen:
        raise UsageError(f"No remembered answer is {which}. /permissions lists them.")
    for rule in chosen:
        grants.revoke(chat.agent.store, rule)
        chat.say(f"Revoked {rule}.")


async def _choices(chat: "Chat") -> list[str]:
    return [f"revoke {rule}" for rule in ("all", *grants.remembered(chat.agent.store))]


COMMANDS = [
    Command("permissions", "List the rules, or revoke a remembered answer.", permissions, "[revoke]", choices=_choices)
]
