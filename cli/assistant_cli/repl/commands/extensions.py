"""Slash commands for roles and workflows."""

from typing import TYPE_CHECKING

from assistant_cli.repl.commands.command import Command
from assistant_core.settings.roles import all_roles, role_named
from assistant_core.wording import counted

if TYPE_CHECKING:
    from assistant_cli.repl.chat import Chat

NO_ROLE = "none"


async def role(chat: "Chat", name: str) -> None:
    agent = chat.agent
    if not name:
        now = agent.role.name if agent.role else NO_ROLE
        roles = {name: role.description for name, role in all_roles(agent.settings.roles).items()}
        described = roles | {NO_ROLE: "Every tool, and the usual instructions"}
        chat.table(("", "Role", ""), [("●" if name == now else "", name, text) for name, text in described.items()])
        return
    agent.role = None if name == NO_ROLE else role_named(name, agent.settings.roles)
    chat.say(f"{f'Role: {agent.role.name}' if agent.role else 'No role'}, with {len(agent.tools.usable(agent))} tools.")


async def _role_names(chat: "Chat") -> list[str]:
    return [*all_roles(chat.agent.settings.roles), NO_ROLE]


async def save_workflow(chat: "Chat", name: str) -> None:
    from assistant_core.workflows.saved import save_last_turn

    path, steps = save_last_turn(name, chat.agent.conversation.messages, chat.agent.secrets)
    chat.say(f"Saved {counted(steps, 'step')} in {path}\nRun it with: assistant workflow run {name}")


COMMANDS = [
    Command("role", "Show the roles, or take one.", role, "[NAME]", choices=_role_names),
    Command("save-workflow", "Save the last turn's calls as a workflow.", save_workflow, "NAME"),
]
