"""What a slash command can see and do."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TextIO

from assistant_cli.session.approval import approver
from assistant_cli.session.question import Question
from assistant_cli.terminal.keyboard import Keyboard
from assistant_core import Agent

if TYPE_CHECKING:
    from assistant_cli.terminal.view import TerminalView


class Chat:
    def __init__(self, agent: Agent, out: TextIO, keyboard: Keyboard | None = None, quiet: bool = False) -> None:
        self.agent, self.out, self.keyboard, self.quiet = agent, out, keyboard, quiet
        self.is_over = False
        self.was_cut_short = False  # by a limit, in any turn
        self.models: dict[str, list[str]] = {}  # for completion: the models to be had beside each one used

    @cached_property
    def view(self) -> "TerminalView":
        """Made at first use, so that the first prompt does not wait for Rich."""
        from assistant_cli.terminal.view import TerminalView

        view = TerminalView(self.out, self.agent, self.quiet, lambda: self.keyboard.typed if self.keyboard else "")
        self.agent.permissions.approve = approver(view) if self.keyboard else None
        return view

    def say(self, text: str) -> None:
        """Print a line or more of plain text, made inert."""
        self.view.say(text)

    def table(self, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        """Print plain text cells, made inert."""
        from assistant_cli.terminal.tables import text_table

        self.view.print(text_table(columns, rows, self.view.screen.width))

    def replay(self) -> None:
        """Draw the conversation's last turn again."""
        from assistant_cli.repl.replay import replay

        replay(self.agent.conversation.last_turn, self.view)

    async def pick(self, title: str, choices: Sequence[tuple[str, str]]) -> str | None:
        """Let the user choose among (value, label) pairs. None if they back out."""
        from assistant_cli.repl.picker import pick

        if self.keyboard is None or not self.view.screen.is_smart:
            self.table([title, ""], choices)
            return None
        with self.view.paused():
            return await pick(title, choices)

    async def turn(self, question: Question) -> None:
        """Ask the model and show the turn."""
        from assistant_cli.views.plain import PlainView

        self.view.calls.finished.clear()
        view = self.view if self.out.isatty() else PlainView(self.out, self.quiet)
        try:
            done = await self.agent.run(
                question.prompt, attachments=question.attachments, typed=question.typed, emit=view
            )
            self.was_cut_short |= bool(done.cut_short)
        finally:
            view.close()
