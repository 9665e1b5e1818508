"""Asks the user whether a call may run."""

import asyncio
from contextlib import nullcontext

from assistant_cli.stdio import tty
from assistant_cli.views.view import View
from assistant_core.permissions.approval import Answer, Approve, Question


def approver(view: View | None = None) -> Approve | None:
    """None when there is no terminal to ask on."""
    if not (terminal := tty.open_terminal()):
        return None
    for stream in terminal:
        stream.close()
    one_at_a_time = asyncio.Lock()  # sub-agents run side by side

    async def approve(question: Question) -> Answer:
        from assistant_cli.terminal.consent import ask_consent
        from assistant_cli.terminal.keyboard import find_keyboard
        from assistant_cli.terminal.view import TerminalView

        if isinstance(view, TerminalView):
            view.calls.note_preview(question)
        async with one_at_a_time:
            with view.paused() if isinstance(view, TerminalView) else nullcontext():
                keyboard = find_keyboard()
                return await ask_consent(question, keyboard) if keyboard else Answer("no")

    return approve
