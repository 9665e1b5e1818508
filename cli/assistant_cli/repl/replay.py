"""Draws the last turn again: in short for a resumed conversation, and whole for `/last`."""

from collections.abc import Iterator, Sequence

from assistant_cli.terminal.calls import Call
from assistant_cli.terminal.details import text_lines
from assistant_cli.terminal.lines import BOLD, CYAN, DIM, Line, clip, hang, styled
from assistant_cli.terminal.markdown.stream import MarkdownStream
from assistant_cli.terminal.view import TerminalView
from assistant_core.events import Text
from assistant_core.messages import Message
from assistant_core.tooling.result import Result

PROMPT = styled("› ", BOLD + CYAN)
MOST_CALLS = 5
MOST_LINES, MOST_CHARACTERS = 20, 2000


def calls_of(turn: Sequence[Message], at: int) -> Iterator[Call]:
    """The calls that one message made, with their results."""
    results = {message.call_id: message for message in reversed(turn[at + 1 : at + 1 + len(turn[at].calls)])}
    for call in turn[at].calls:
        answer = results.get(call.id)
        yield Call(call, Result(answer.content, is_error=answer.is_error) if answer else None)


def replay(turn: Sequence[Message], view: TerminalView) -> None:
    if not turn:
        return
    question = " ".join(turn[0].content[:MOST_CHARACTERS].split())
    view.print([clip(PROMPT + styled(question), view.screen.width)])
    calls = [call for at in range(len(turn)) for call in calls_of(turn, at)]
    view.start_apart()
    view.print([line for call in calls[-MOST_CALLS:] for line in call.lines(view.screen.width)])
    answer = turn[-1].content.strip() if turn[-1].role == "assistant" else ""
    start = "\n".join(answer[:MOST_CHARACTERS].split("\n")[:MOST_LINES])
    view(Text(start))
    if start != answer:
        view.say("… /last shows the rest.")
    view.close()


def whole_turn(turn: Sequence[Message], view: TerminalView) -> list[Line]:
    width = view.screen.width
    parts = []
    for at, message in enumerate(turn):
        if message.role == "user":
            parts.append(hang(PROMPT, text_lines(message.content, width - 2)))
        if message.reasoning:
            parts.append(text_lines(message.reasoning, width, DIM))
        if message.role == "assistant" and message.content:
            answer = MarkdownStream()
            parts.append(answer.feed(message.content, width) + answer.finish(width))
        for stored in calls_of(turn, at):  # a call that was seen running has its details and its sub-agent's calls too
            seen = (call for call in view.calls.finished if call.call.id == stored.call.id and call.call == stored.call)
            parts.append(next(seen, stored).lines(width, whole=True))
    return [line for part in parts for line in [[], *part]][1:]
