"""One row of the table of slash commands."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from assistant_cli.repl.chat import Chat


@dataclass(frozen=True)
class Command:
    name: str
    help: str
    run: Callable[["Chat", str], Awaitable[None]]  # gets the rest of the line; may raise `AssistantError`
    argument: str = ""  # as `/help` shows it, such as "[NAME]"
    aliases: tuple[str, ...] = ()
    choices: Callable[["Chat"], Awaitable[Iterable[str]]] | None = None  # completions for the argument
