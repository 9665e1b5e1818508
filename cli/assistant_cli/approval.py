"""Asks the user whether a call may run."""

from assistant_cli import tty
from assistant_cli.views.view import View, call_text
from assistant_core.permissions.approval import Answer, Approve, Question


def approver(view: View | None = None) -> Approve | None:
    """None when there is no terminal to ask on."""
    if tty.open_terminal() is None:
        return None

    async def approve(question: Question) -> Answer:
        return Answer("once" if tty.confirm(f"{call_text(question.call)}: {question.reason} Allow?") else "no")

    return approve
