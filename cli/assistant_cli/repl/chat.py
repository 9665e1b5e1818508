"""What a slash command can see and do."""

from collections.abc import Sequence

from rich.console import Console

from assistant_cli.question import Question
from assistant_core import Agent
from assistant_core.events import Event


class Chat:
    agent: Agent
    console: Console

    def say(self, text: str) -> None:
        """Print a line or more of plain text, made inert."""

    def table(self, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        """Print plain text cells, made inert."""

    def show(self, event: Event) -> None:
        """Draw an event outside a turn, as when replaying a resumed conversation."""

    async def pick(self, title: str, choices: Sequence[tuple[str, str]]) -> str | None:
        """Let the user choose among (value, label) pairs. None if they back out."""

    async def turn(self, question: Question) -> None:
        """Ask the model and show the turn."""
