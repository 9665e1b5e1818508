"""Tool calling for a small model, in steps that each ask one easy thing: choose the tools, write their calls, answer.

It is for servers that hold a reply to a JSON Schema. Where one turns out not to, that reply is taken as it stands.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace

from assistant_core.errors import ModelError
from assistant_core.events import Drafting, Notice, Text, Working
from assistant_core.messages import Message, ToolCall, Usage
from assistant_core.models.leaked.formats import parse_calls
from assistant_core.models.leaked.recovery import with_leaked_calls
from assistant_core.models.prompted.answering import answering
from assistant_core.models.prompted.choosing import NONE, Example, choosing, example_from, label_in, parts_of
from assistant_core.models.prompted.exchanges import exchanges_in
from assistant_core.models.prompted.figures import corrections
from assistant_core.models.prompted.filling import EARLIER_EXCHANGES, OPENER, filling, first_token_of
from assistant_core.models.prompted.grounding import grounded, supports
from assistant_core.models.prompted.model import Prompted
from assistant_core.models.prompted.steps import Step, first_token_odds, own_instructions
from assistant_core.models.protocol import Model, Piece, Reply, Request, Stream, ToolSpec
from assistant_core.relay import relayed

FEW_TOOLS = 4  # so many can be shown in full if none is chosen
TRIES = 3  # at one tool, for one question
# Odds that the reply opens with a call. Above the first it is made; above the second, only if no argument is made up.
SURE, POSSIBLE = 0.99, 0.8
CLEAR = 0.45  # odds from which a part of a question gets a tool of its own

Plans = dict[str, dict[str, str]]


class Guided(Prompted):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._is_constrained = True
        self._plans: Plans = {}  # so that the later rounds of a turn need not ask again

    async def stream(self, request: Request) -> Stream:
        try:
            if self._is_constrained:
                pieces: Stream = relayed(lambda show: Round(self._model, request, self._plans, show).run())
            else:
                pieces = super().stream(request)
            async with aclosing(pieces):
                async for piece in pieces:
                    yield piece
        except Unconstrained as ignored:
            self._is_constrained = False
            async for piece in with_leaked_calls(ignored.replay(), request.tools):
                yield piece
        except ModelError as error:
            if "prefill" not in str(error) or not self._is_constrained:  # llama.cpp allows none to a thinking model
                raise
            self._is_constrained = False
            async with aclosing(super().stream(request)) as pieces:
                async for piece in pieces:
                    yield piece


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
        tools, outcomes = self._request.tools, self._current.outcomes
        if not tools:
            return []
        unused = self._tools.keys() - {call.name for call in self._current.calls}
        # A failed call is written again, and then handed to the tool that its advice names.
        if outcomes and (last := outcomes[-1]).result.is_error and last.call.name in self._tools:
            tries = sum(call.name == last.call.name and result.is_error for call, result in outcomes)
            advised = [name for name in re.findall(r"\w+_\w+", last.result.content) if name in unused][:1]
            names = [last.call.name, *advised] if tries == 1 else advised or [last.call.name]
            for name in names if tries < TRIES else ():
                if calls := await self._write([self._tools[name]]):
                    return calls
        # With no examples to sort by, whether a tool fits is best judged from its whole description.
        if len(tools) <= FEW_TOOLS and not any(tool.examples for tool in tools) and not outcomes:
            plan = await self._plan() if len(tools) > 1 else {}
            tools = [self._tools[name] for name in plan][:1] or tools  # shown several, the model tends to call them all
            odds = await self._odds_of_a_call(tools)
            if odds is not None:
                calls = await self._write(tools) if odds >= POSSIBLE else []
                return [call for call in calls if odds >= SURE or supports(self._said, call.arguments)]
        # One tool a round, so that each can build on the results of those before it.
        for name in await self._plan() if unused else ():
            if name in unused and (calls := await self._write([self._tools[name]])):
                return calls
        return []

    async def _plan(self) -> dict[str, str]:
        """The tools that the question needs, in order, each with its part of the question."""
        if self._key not in self._plans:
            earlier = [example_from(exchange) for exchange in self._exchanges[-2:-1]]
            question = self._current.question.content
            whole, _ = await self._sort(earlier, example_from(self._current)[0])
            plan: dict[str, str] = {}
            name, parts = whole, parts_of(question)
            for part in parts if whole != NONE and len(parts) > 1 else ():
                label, is_clear = await self._sort(earlier, part)
                name = label if is_clear and label != NONE else name
                plan[name] = f"{plan[name]}, and {part}" if name in plan else part
                earlier.append((part, name))
            self._plans.clear()
            self._plans[self._key] = plan if len(plan) > 1 else {} if whole == NONE else {whole: question}
        return self._plans[self._key]

    async def _sort(self, earlier: Sequence[Example], asked: str) -> tuple[str, bool]:
        """The tool for one request, and whether the model is clear about it."""
        step = choosing(self._request.tools, earlier, asked)
        reply = await self._ask(step)
        label = label_in(reply.message.content, step)
        if label not in (NONE, *self._tools) and not reply.cut_short:
            raise Unconstrained(reply)
        odds = first_token_odds(reply, label)
        return label if label in self._tools else NONE, odds is None or odds >= CLEAR

    async def _odds_of_a_call(self, tools: Sequence[ToolSpec]) -> float | None:
        reply = await self._ask(first_token_of(filling(tools, self._exchanges, self._instructions)))
        if not reply.cut_short:
            raise Unconstrained(reply)
        return first_token_odds(reply, OPENER)

    async def _write(self, tools: Sequence[ToolSpec]) -> list[ToolCall]:
        """The calls that have not been made yet."""
        part = self._plans.get(self._key, {}).get(tools[0].name, self._current.question.content)
        current = replace(self._current, question=replace(self._current.question, content=part))
        reply = await self._ask(filling(tools, [*self._exchanges[:-1], current], self._instructions))
        written, _ = parse_calls(reply.message.content, self._tools)
        if reply.cut_short and not written:
            self._show(Notice("The model's call ran on to the length limit, so it was not made."))
        elif not written and "[]" not in reply.message.content:
            raise Unconstrained(reply)
        calls = self._current.calls
        for call in (
            grounded(call, self._tools[call.name], self._said) for call in written if call.name in self._tools
        ):
            if not any((call.name, call.arguments) == (made.name, made.arguments) for made in calls):
                calls.append(call)
        return calls[len(self._current.calls) :]

    async def _answer(self) -> Reply:
        reply = await self._ask(answering(self._request, self._exchanges), aloud=True)
        answer = reply.message.content
        if not self._request.answer_schema and (lines := corrections(answer, self._current.outcomes, self._said)):
            note = "\n\n" + "\n".join(f"({line})" for line in lines)
            self._show(Text(note))
            reply = replace(reply, message=replace(reply.message, content=answer + note))
        return reply

    async def _ask(self, step: Step, aloud: bool = False) -> Reply:
        async with aclosing(self._model.stream(step)) as pieces:
            async for piece in pieces:
                if isinstance(piece, Reply):
                    reply = piece
                elif aloud or isinstance(piece, Notice | Working):
                    self._show(piece)
        self._usages.append(reply.usage)
        return reply


def _combined(steps: Sequence[Usage]) -> Usage:
    """As one request: the input is the largest step's, which is what has to fit the window."""
    total = sum(steps, Usage())
    read = total.input_tokens - total.cached_tokens
    largest = max(step.input_tokens for step in steps)
    return replace(total, input_tokens=largest, cached_tokens=max(largest - read, 0))
