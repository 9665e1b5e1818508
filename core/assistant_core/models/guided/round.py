"""Takes a small model through the steps for one reply."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import NamedTuple

from assistant_core.events import Drafting, Notice, Text, Working
from assistant_core.messages import Message, ToolCall, Usage
from assistant_core.models.guided.checks.figures import corrections
from assistant_core.models.guided.checks.fitting import first_token_odds, hesitation, margin_of
from assistant_core.models.guided.checks.grounding import grounded, overlooks_a_name, supports
from assistant_core.models.guided.checks.mending import Mender
from assistant_core.models.guided.exchanges import exchanges_in
from assistant_core.models.guided.steps.answering import answering
from assistant_core.models.guided.steps.choosing import NONE, Example, choosing, example_from, label_in, parts_of
from assistant_core.models.guided.steps.filling import EARLIER_EXCHANGES, filling, with_an_argument
from assistant_core.models.guided.steps.step import Step, own_instructions
from assistant_core.models.leaked.formats import parse_calls
from assistant_core.models.protocol import Model, Piece, Reply, Request, Stream, ToolSpec

TRIES = 3  # at one tool, for one question
CLEAR = 0.45  # odds from which a part of a question gets a tool of its own


class Plan(NamedTuple):
    parts: dict[str, str]  # the tools that a question needs, in order, each with its part of the question
    margin: float
    main: str  # the tool for the question as a whole


Plans = dict[str, Plan]


class Unconstrained(Exception):
    """The server did not keep to a step's schema or length."""

    def __init__(self, reply: Reply) -> None:
        self._reply = reply

    async def replay(self) -> Stream:
        yield Text(self._reply.message.content)
        yield self._reply


class Round:
    """One reply to the agent: the calls to the next tool that the question needs, or else the answer."""

    def __init__(self, model: Model, request: Request, plans: Plans, show: Callable[[Piece], None]) -> None:
        self._model, self._request, self._plans, self._show = model, request, plans, show
        self._tools = {tool.name: tool for tool in request.tools}
        self._exchanges = exchanges_in(request.messages)
        self._current = self._exchanges[-1]
        self._instructions = own_instructions(request.system)
        recent = self._exchanges[-1 - EARLIER_EXCHANGES :]
        self._said = "\n".join([self._instructions, *(exchange.text for exchange in recent)])
        self._key = repr(([exchange.question for exchange in recent], list(self._tools)))
        self._usages: list[Usage] = []

    async def run(self) -> None:
        if calls := await self._next_calls():
            self._show(Drafting())
            reply = Reply(Message("assistant", calls=tuple(calls)), Usage(), self._model.name)
        else:
            reply = await self._answer()
        self._show(replace(reply, usage=_combined(self._usages)))

    async def _next_calls(self) -> list[ToolCall]:
        unused = self._tools.keys() - {call.name for call in self._current.calls}
        for name, afresh in self._retries(unused):
            written = await self._write(self._tools[name], afresh=afresh)
            if calls := [call for call in written if self._is_to_the_point(call)]:  # and not the error's own example
                return calls
        if not unused:
            return []
        # One tool a round, so that each can build on the results of those before it.
        plan = await self._plan()
        for tool in (self._tools[name] for name in plan.parts if name in unused):
            # A choice that rests on no examples needs the call to bear it out, the more so if made on a fragment.
            calls = await self._write(tool, math.inf if tool.examples else plan.margin)
            if not tool.examples and tool.name != plan.main:
                calls = [call for call in calls if supports(self._said, call.arguments)]
            if calls:
                return calls
        return []

    def _retries(self, unused: set[str]) -> list[tuple[str, bool]]:
        """A failed call is written again, afresh first if there is advice, and then handed to a tool that is named."""
        outcomes = self._current.outcomes
        if not (outcomes and (last := outcomes[-1]).result.is_error and last.call.name in self._tools):
            return []
        tries = sum(call.name == last.call.name and result.is_error for call, result in outcomes)
        if tries >= TRIES:
            return []
        again = [(last.call.name, False)]
        advised = [(name, False) for name in re.findall(r"\w+_\w+", last.result.content) if name in unused][:1]
        if tries > 1:
            return advised or again
        afresh = [(last.call.name, True)] if last.advice else []
        return afresh + again + advised

    def _is_to_the_point(self, call: ToolCall) -> bool:
        """Whether a call has no argument, or one that is like the question's words or an earlier call's."""
        asked = f"{self._current.question.text} {[[*made.arguments.values()] for made in self._current.calls]}"
        return not call.arguments or any(supports(asked, value) for value in call.arguments.values())

    async def _plan(self) -> Plan:
        if self._key not in self._plans:
            earlier = [example_from(exchange) for exchange in self._exchanges[-2:-1]]
            question = self._current.question.content
            whole, choice = await self._sort(earlier, example_from(self._current)[0])
            name, parts, shares = whole, parts_of(question), dict[str, str]()
            for part in parts if whole != NONE and len(parts) > 1 and len(self._tools) > 1 else ():
                label, reply = await self._sort(earlier, part)
                odds = first_token_odds(reply, [label])
                name = label if label != NONE and (odds is None or odds >= CLEAR) else name
                shares[name] = f"{shares[name]}, and {part}" if name in shares else part
                earlier.append((part, name))
            shares = shares if len(shares) > 1 else {} if whole == NONE else {whole: question}
            self._plans.clear()
            self._plans[self._key] = Plan(shares, margin_of(choice, self._tools), whole)
        return self._plans[self._key]

    async def _sort(self, earlier: Sequence[Example], asked: str) -> tuple[str, Reply]:
        """The tool for one request, and the reply that names it."""
        step = choosing(self._request.tools, earlier, asked)
        reply = await self._ask(step)
        label = label_in(reply.message.content, step)
        if label not in (NONE, *self._tools) and not reply.cut_short:
            raise Unconstrained(reply)
        return label if label in self._tools else NONE, reply

    async def _write(self, tool: ToolSpec, margin: float = math.inf, afresh: bool = False) -> list[ToolCall]:
        """The calls that have not been made yet, unless the model hesitates over them by more than the margin."""
        plan, question = self._plans.get(self._key), self._current.question
        part = plan.parts.get(tool.name, question.content) if plan else question.content
        current = replace(self._current, question=replace(question, content=part))
        step = filling(tool, [*self._exchanges[:-1], current], self._instructions, afresh)
        reply = await self._ask(step)
        written, _ = parse_calls(reply.message.content, self._tools)
        if reply.cut_short and not written:
            self._show(Notice("The model's call ran on to the length limit, so it was not made."))
        elif not written and "[]" not in reply.message.content:
            raise Unconstrained(reply)
        if hesitation(reply, is_made_up=not any(supports(self._said, call.arguments) for call in written)) > margin:
            return []
        if len(written) == 1 and tool.parameters["properties"] and overlooks_a_name(written[0], part):
            again = await self._ask(with_an_argument(step, tool))
            written = parse_calls(again.message.content, self._tools)[0] or written
        calls = self._current.calls
        for call in (grounded(call, tool, self._said) for call in written if call.name == tool.name):
            if not any((call.name, call.arguments) == (made.name, made.arguments) for made in calls):
                calls.append(call)
        return calls[len(self._current.calls) :]

    async def _answer(self) -> Reply:
        step, outcomes = answering(self._request, self._exchanges), self._current.outcomes
        if self._request.answer_schema or not outcomes:
            return await self._ask(step, self._show)
        mender = Mender(outcomes, self._said)

        def show_mended(piece: Piece) -> None:
            if not isinstance(piece, Text):
                self._show(piece)
            elif text := mender.feed(piece.text):
                self._show(Text(text))

        reply = await self._ask(step, show_mended)
        rest = mender.feed("", is_last=True)
        lines = corrections(mender.text, outcomes, self._said)
        note = "\n" * bool(lines) + "".join(f"\n({line})" for line in lines)
        if rest or note:
            self._show(Text(rest + note))
        return replace(reply, message=replace(reply.message, content=mender.text + note))

    async def _ask(self, step: Step, show: Callable[[Piece], None] | None = None) -> Reply:
        """Without `show`, only notices and progress reach the user."""
        async with aclosing(self._model.stream(step)) as pieces:
            async for piece in pieces:
                if isinstance(piece, Reply):
                    reply = piece
                elif show or isinstance(piece, Notice | Working):
                    (show or self._show)(piece)
        self._usages.append(reply.usage)
        return reply


def _combined(steps: Sequence[Usage]) -> Usage:
    """As one request: the input is the largest step's, which is what has to fit the window."""
    total = sum(steps, Usage())
    read = total.input_tokens - total.cached_tokens
    largest = max(step.input_tokens for step in steps)
    return replace(total, input_tokens=largest, cached_tokens=max(largest - read, 0))
