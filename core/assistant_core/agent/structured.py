"""Answers that have to match a JSON Schema."""

import json
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from assistant_core.agent.loop import run_rounds
from assistant_core.errors import ModelError, UsageError
from assistant_core.events import Emit, Event, Notice, Text
from assistant_core.messages import Json, Message
from assistant_core.models.protocol import Reply

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent

RETRIES = 2


class AnswerSchema:
    def __init__(self, schema: Json) -> None:
        from jsonschema import Draft202012Validator, SchemaError
        from jsonschema.validators import validator_for
        from referencing import Registry

        kind = validator_for(schema, Draft202012Validator)
        try:
            kind.check_schema(schema)
        except SchemaError as error:
            raise UsageError(f"That is not a valid JSON Schema: at {error.json_path}, {error.message}.") from None
        self._schema, self._validator = schema, kind(schema, registry=Registry())
        written = json.dumps(schema, ensure_ascii=False)
        self._instruction = f"Give your final answer as JSON alone, matching this JSON Schema: {written}"

    async def answer(self, agent: "Agent", emit: Emit) -> Reply:
        """Let the model use its tools freely, then hold it to the schema. Only a valid answer is passed on."""

        def all_but_text(event: Event) -> None:
            if not isinstance(event, Text):
                emit(event)

        # Many servers call no tool while the reply is constrained, so the constraint waits for a retry.
        constrained = not agent.tools.offered(agent)
        system = f"{agent.system}\n\n{self._instruction}"
        for attempt in range(RETRIES + 1):
            reply = await run_rounds(agent, system, all_but_text, self._schema if constrained else None)
            text = re.sub(r"\A```\w*\s|```\Z", "", reply.message.content.strip()).strip()
            if not (fault := self._fault(text)):
                emit(Text(text))
                return replace(reply, message=replace(reply.message, content=text))
            if reply.cut_short:
                return replace(reply, message=Message("assistant"))
            if attempt < RETRIES:
                emit(Notice(f"The answer does not match the schema ({fault}). Asking again."))
                agent.conversation.add(Message("user", f"That answer is not valid: {fault}. {self._instruction}"))
                constrained = True
        raise ModelError(f"The answer did not match the schema in {RETRIES + 1} tries: {fault}.")

    def _fault(self, text: str) -> str:
        from pydantic_core import from_json
        from referencing.exceptions import Unresolvable

        try:
            value = from_json(text, allow_inf_nan=False)
            faults = (f"{error.json_path}: {error.message}" for error in self._validator.iter_errors(value))
            return "; ".join(faults)[:500]
        except ValueError as error:
            return f"it is not JSON, {error}"
        except Unresolvable as error:
            raise UsageError(f"The schema refers to {error.ref}, which is not in it. Put it under $defs.") from None
