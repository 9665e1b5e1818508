"""Draws tool calls, running and finished, with the calls of their sub-agents under them."""

import time
from dataclasses import dataclass, field

from rich.segment import Segment

from assistant_cli.terminal.details import detail_lines, more, text_lines
from assistant_cli.terminal.lines import BOLD, CYAN, DIM, GREEN, RED, Line, clip, hang, styled, trimmed, width_of, wrap
from assistant_cli.views.view import call_text, duration
from assistant_core.events import Event, Nested, Text, ToolFinished, ToolStarted
from assistant_core.messages import ToolCall
from assistant_core.permissions.approval import Question
from assistant_core.tooling.result import Detail, Result

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
ARGUMENT_LINES, RESULT_LINES, ERROR_LINES = 3, 4, 8
FOLDED_STEPS = 8  # of a sub-agent's calls
LONGEST_TITLE = 2000  # characters of arguments that are laid out, unless all are asked for
INDENT = [Segment("  ")]


@dataclass
class Call:
    call: ToolCall
    result: Result | None = None
    seconds: float = 0
    started: float = field(default_factory=time.monotonic)
    steps: "Calls" = field(default_factory=lambda: Calls())  # what its sub-agent has done
    approved: str | Detail | None = None  # the preview that the user has just read
    said: str = ""  # the end of what its sub-agent is saying

    def __post_init__(self) -> None:
        self._title = _title(self.call, LONGEST_TITLE)

    def live(self, width: int) -> list[Line]:
        lines = [waiting(self._title, self.started, width)]
        under = self.steps.live(width - 2)
        if self.said and not under:
            under = [clip(styled(" ".join(self.said.split()), DIM), width - 2)]
        return lines + hang(INDENT, under)

    def heading(self, width: int, whole: bool = False) -> list[Line]:
        title = _title(self.call) if whole else self._title
        lines = [trimmed(line) for line in wrap(title, width - 2)]
        if not whole and (len(lines) > ARGUMENT_LINES or len(self._title[-1].text) >= LONGEST_TITLE):
            lines[ARGUMENT_LINES - 1 :] = [clip([*lines[:ARGUMENT_LINES][-1], Segment("…", DIM)], width - 2)]
        if self.seconds >= 0.05:
            took = [Segment(f"  {duration(self.seconds)}", DIM)]
            lines[-1:] = [lines[-1] + took] if width_of(lines[-1] + took) <= width - 2 else [lines[-1], took]
        colour = CYAN if self.result is None else RED if self.result.is_error else GREEN
        return hang([Segment("● ", colour)], lines)

    def lines(self, width: int, whole: bool = False) -> list[Line]:
        steps = self.steps.finished if whole else self.steps.finished[-FOLDED_STEPS:]
        hidden = len(self.steps.finished) - len(steps)
        under = [more(hidden, "call")] if hidden else []
        under += [line for step in steps for line in step.lines(width - 2, whole)]
        if result := self.result:
            text = (result.content if whole else result.summary or result.content) or "(nothing)"
            most = None if whole else ERROR_LINES if result.is_error else RESULT_LINES
            outcome = text_lines(text, width - 4, RED if result.is_error else None if whole else DIM, most)
            if result.detail and (whole or result.detail != self.approved):
                outcome += detail_lines(result.detail, width - 4, whole)
            under += hang([Segment("└ ", DIM)], outcome)
        return self.heading(width, whole) + hang(INDENT, under)


class Calls:
    def __init__(self) -> None:
        self.running: dict[str, Call] = {}
        self.finished: list[Call] = []

    def note(self, event: Event) -> Call | None:
        """Gives the call that this event has finished, unless it is one that is drawn under another."""
        match event:
            case ToolStarted(call):
                self.running[call.id] = Call(call)
            case ToolFinished(call, result, seconds):
                done = self.running.pop(call.id, None) or Call(call)
                done.result, done.seconds = result, seconds
                self.finished.append(done)
                return done
            case Nested(parent, inner) if parent in self.running:
                owner = self.running[parent]
                owner.said = (owner.said + inner.text)[-60:] if isinstance(inner, Text) else ""
                owner.steps.note(inner)
            case Nested(_, inner):
                return self.note(inner)
        return None

    def note_preview(self, question: Question) -> None:
        for call in self.running.values():
            call.steps.note_preview(question)
        if asking := self.running.get(question.call.id):
            asking.approved = question.preview

    def discount(self, seconds: float) -> None:
        """The time that the user took to answer is not the tools'."""
        for call in self.running.values():
            call.started = min(call.started + seconds, time.monotonic())
            call.steps.discount(seconds)

    def live(self, width: int) -> list[Line]:
        return [line for call in self.running.values() for line in call.live(width)]


def _title(call: ToolCall, most: int | None = None) -> Line:
    return [*styled(call.name, BOLD), *styled(call_text(call).removeprefix(call.name)[:most])]


def waiting(label: Line, since: float, width: int) -> Line:
    """A spinner, what it is for, and for how long."""
    now = time.monotonic()
    took = [Segment(f"  {duration(now - since)}", DIM)]
    return [Segment(SPINNER[int(now * 10) % len(SPINNER)] + " ", CYAN), *clip(label, width - 2 - width_of(took)), *took]
