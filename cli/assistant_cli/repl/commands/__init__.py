"""The one table of slash commands. It feeds `/help`, completion and the manual."""

import os.path
import re
from difflib import get_close_matches

from assistant_cli.repl.commands import basics, conversations, extensions, permissions
from assistant_cli.repl.commands.command import Command
from assistant_core.errors import UsageError

COMMANDS = [*basics.COMMANDS, *conversations.COMMANDS, *permissions.COMMANDS, *extensions.COMMANDS]
BY_NAME = {name: command for command in COMMANDS for name in (command.name, *command.aliases)}
WITHOUT_A_SLASH = ("reset", "quit", "exit", "q", "help")


def find_command(line: str) -> tuple[Command, str] | None:
    """The command and its argument, or None for a message, which may well start with a path."""
    if line.lower() in WITHOUT_A_SLASH:
        return BY_NAME[line.lower()], ""
    found = re.fullmatch(r"/([a-z?-]*)(?:\s+(.*))?", line, re.IGNORECASE | re.DOTALL)
    if not found:
        return None
    name, argument = found[1].lower(), found[2] or ""
    if command := BY_NAME.get(name):
        if argument and not command.argument:  # `/undo 3` must not quietly do something else
            raise UsageError(f"/{name} takes nothing after it.")
        return command, argument
    nearest = get_close_matches(name, BY_NAME, n=1)
    if (os.path.exists(f"/{found[1]}") and (name or argument)) or (argument and not nearest):
        return None
    raise UsageError(
        f"There is no command /{name}. {f'Did you mean /{nearest[0]}?' if nearest else '/help lists them.'}"
    )
