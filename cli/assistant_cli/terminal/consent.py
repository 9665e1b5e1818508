"""Shows a call that needs approval in full, and reads the answer."""

import asyncio
import re

from prompt_toolkit import PromptSession
from prompt_toolkit.input.typeahead import clear_typeahead

from assistant_cli.stdio.tty import YES
from assistant_cli.terminal.calls import INDENT, Call
from assistant_cli.terminal.details import detail_lines, text_lines
from assistant_cli.terminal.keyboard import Keyboard
from assistant_cli.terminal.lines import BOLD, Line, hang, styled, wrap
from assistant_cli.terminal.screen import Screen
from assistant_core.permissions.approval import Answer, Question

ONCE = (*YES, "o", "once")
ALWAYS = ("a", "always", "总是")
_NO = re.compile(r"(?:no?\b|不[行要]?\b|否\b|(?=不)|$)[\s,.:;，。：-]*(.*)", re.IGNORECASE | re.DOTALL)


class _Interrupted(Exception):
    """Ctrl-C. A `KeyboardInterrupt` would take the event loop with it."""


async def ask_consent(question: Question, keyboard: Keyboard) -> Answer:
    screen = Screen(keyboard.screen)
    with keyboard.held(), keyboard.listening():
        await keyboard.settle()
        screen.draw(_description(question, screen.width))
        session: PromptSession[str] = PromptSession([("bold", "Allow? › ")], interrupt_exception=_Interrupted)
        while True:
            screen.draw(_choices(question, screen.width))
            try:
                answer = read_answer(await session.prompt_async(handle_sigint=False), question.can_remember)
            except EOFError:
                answer = Answer("no")
            except _Interrupted:
                keyboard.interrupt()
                await asyncio.sleep(1)  # the turn is cancelled meanwhile
                answer = Answer("no")
            if answer:
                return answer
            clear_typeahead(keyboard.input)  # the rest of whatever that was must not answer either


def read_answer(line: str, can_remember: bool) -> Answer | None:
    """None for anything unclear, such as the end of a sentence that was meant for the chat."""
    word = line.strip().lower()
    if word in ONCE:
        return Answer("once")
    if word in ALWAYS and can_remember:
        return Answer("always")
    refusal = _NO.match(line.strip())
    return Answer("no", refusal[1]) if refusal else None


def _description(question: Question, width: int) -> list[Line]:
    lines = Call(question.call).heading(width, whole=not question.preview)
    if question.preview:
        lines += hang(INDENT, detail_lines(question.preview, width - 2, whole=True))
    return [[], *lines, [], *text_lines(question.reason, width, BOLD)]


def _choices(question: Question, width: int) -> list[Line]:
    choices = [("y", "yes, once"), ("n", "no; add a reason to tell the model why")]
    if question.can_remember:
        choices.insert(1, ("a", f"always, for {', '.join(question.rules)}"))
    return [line for key, text in choices for line in hang(styled(f"  {key}  ", BOLD), wrap(styled(text), width - 5))]
