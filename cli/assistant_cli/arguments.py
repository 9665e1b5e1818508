"""What the command line asks for, as far as that is known before Typer has loaded."""

import os

# Each name is a function or a group in the module of that name under `commands/`.
COMMANDS = ("chat", "ask", "tools", "history", "memory", "audit", "workflow", "models", "config", "trust", "doctor")
HELP = ("-h", "--help")
OWN_OPTIONS = (*HELP, "--version", "--install-completion", "--show-completion")


def with_default_command(arguments: list[str]) -> list[str]:
    """In a terminal, the chat is the default: `assistant -c` is `assistant chat -c`."""
    first = arguments[0] if arguments else "-"
    has_command = first in OWN_OPTIONS or any(word in COMMANDS for word in arguments)
    return ["chat", *arguments] if first.startswith("-") and not has_command and _is_interactive() else arguments


def opens_the_chat(arguments: list[str]) -> bool:
    return arguments[:1] == ["chat"] and set(arguments).isdisjoint(HELP) and _is_interactive()


def _is_interactive() -> bool:
    return os.isatty(0) and os.isatty(1) and "_ASSISTANT_COMPLETE" not in os.environ
