"""Tool calling for a small model, in steps that each ask one easy thing: choose the tools, write their calls, answer.

It is for servers that hold a reply to a JSON Schema. Where one turns out not to, that reply is taken as it stands.
"""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import aclosing
from dataclasses import replace

from assistant_core.errors import ModelError
from assistant_core.events import Drafting, Notice, Text, Working
from assistant_core.messages import Message, ToolCall, Usage
from assistant_core.models.leaked.formats import parse_calls
from assistant_core.models.leaked.recovery import with_leaked_calls
from assistant_core.models.prompted.answering import answering
from assistant_core.models.prompted.choosing import NONE, choosing, chosen_in
from assistant_core.models.prompted.exchanges import exchanges_in
from assistant_core.models.prompted.figures import corrections
from assistant_core.models.prompted.filling import EARLIER_EXCHANGES, OPENER, filling, first_token_of
from assistant_core.models.prompted.grounding import grounded, quotes, supports
from assistant_core.models.prompted.model import Prompted
from assistant_core.models.prompted.steps import Step, own_instructions
from assistant_core.models.protocol import Model, Piece, Reply, Request, Stream, ToolSpec
from assistant_core.relay import relayed

FEW_TOOLS = 4  # so many can be shown in full, with no choosing first
TRIES = 3  # at one tool, for one question
# Odds that the reply opens with a call. Above the first it is made; above the second, only if no argument is made up.
SURE, POSSIBLE = 0.975, 0.85


class Guided(Prompted):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._is_constrained = True
        self._last_choice: dict[str, list[str]] = {}  # so that the later rounds of a turn need not ask again

    async def stream(self, request: Request) -> Stream:
        try:
            if self._is_constrained:
                pieces = relayed(lambda show: Round(self._model, request, self._last_choice, show).run())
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

    def __init__(
        self, model: Model, request: Request, last_choice: dict[str, list[str]], show: Callable[[Piece], None]
    ) -> None:
        self._model, self._request, self._last_choice, self._show = model, request, last_choice, show
        self._tools = {tool.name: tool for tool in request.tools}
        self._exchanges = exchanges_in(request.messages)
        self._current = self._exchanges[-1]
        self._instructions = own_instructions(request.system)
        recent = self._exchanges[-1 - EARLIER_EXCHANGES :]
        self._said = "\n".join([self._instructions, *(exchange.text for exchange in recent)])
        self._usage = Usage()

    async def run(self) -> None:
        if calls := await self._next_calls():
            self._show(Drafting())
            reply = Reply(Message("assistant", calls=tuple(calls)), self._usage, self._model.name)
        else:
            reply = await self._answer()
        self._show(replace(reply, usage=self._usage))

    async def _next_calls(self) -> list[ToolCall]:
        tools, outcomes = self._request.tools, self._current.outcomes
        if not tools:
            return []
        if outcomes and (last := outcomes[-1]).result.is_error and last.call.name in self._tools:
            tries = sum(call.name == last.call.name and result.is_error for call, result in outcomes)
            if tries < TRIES and (calls := await self._write([self._tools[last.call.name]])):
                return calls
        # With no examples to sort by, a few tools are best judged by their whole descriptions.
        if len(tools) <= FEW_TOOLS and not any(tool.examples for tool in tools) and not outcomes:
            odds = await self._odds_of_a_call(tools)
            if odds is not None:
                calls = await self._write(tools) if odds >= POSSIBLE else []
                return [call for call in calls if odds >= SURE or supports(self._said, call.arguments)]
        unused = self._tools.keys() - {call.name for call in self._current.calls}
        chosen = [self._tools[name] for name in await self._choose()] if unused else []
        if not (due := unused & {tool.name for tool in chosen}):
            return []
        calls = await self._write(chosen, due)
        # A call to a further tool may have to build on a result, so it waits unless it only quotes the question.
        return [call for call in calls if call.name == calls[0].name or quotes(self._said, call.arguments)]

    async def _choose(self) -> list[str]:
        step = choosing(self._request.tools, self._exchanges)
        key = repr((step.system, step.messages))
        if key not in self._last_choice:
            reply = await self._ask(step)
            labels = chosen_in(reply.message.content, step)
            if not reply.cut_short and labels[0] not in (NONE, *self._tools):
                raise Unconstrained(reply)
            self._last_choice.clear()
            self._last_choice[key] = [label for label in labels if label in self._tools]
        return self._last_choice[key]

    async def _odds_of_a_call(self, tools: Sequence[ToolSpec]) -> float | None:
        reply = await self._ask(first_token_of(filling(tools, self._exchanges, self._instructions)))
        if not reply.cut_short:
            raise Unconstrained(reply)
        if not reply.logprobs or reply.message.reasoning:
            return None
        likely = reply.logprobs[0].get("top_logprobs") or []
        return sum(
            math.exp(token["logprob"]) for token in likely if token["token"] and OPENER.startswith(token["token"])
        )

    async def _write(self, tools: Sequence[ToolSpec], due: Collection[str] = ()) -> list[ToolCall]:
        """The calls that have not been made yet."""
        reply = await self._ask(filling(tools, self._exchanges, self._instructions, due))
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
        self._usage += reply.usage
        return reply
