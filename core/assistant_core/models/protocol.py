"""What the agent asks of any model."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from assistant_core.events import Drafting, Notice, Reasoning, Text, Working
from assistant_core.messages import Json, Message, ToolCall, Usage, estimate_tokens

Example = tuple[str, Json]  # a question, and the arguments that answer it


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json
    examples: Sequence[Example] = ()


@dataclass(frozen=True)
class Request:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    answer_schema: Json | None = None  # constrains the reply, where the server can
    options: Json = field(default_factory=dict)  # further keys for the request's body; any that is refused is dropped

    def estimate_tokens(self) -> int:
        schemas = [(tool.name, tool.description, tool.parameters) for tool in self.tools]
        return estimate_tokens(f"{self.system}{schemas}") + sum(message.estimate_tokens() for message in self.messages)


@dataclass(frozen=True)
class Reply:
    message: Message
    usage: Usage
    model: str = ""  # which one answered, for the price
    cut_short: str = ""  # why it ended early, if it did
    logprobs: Sequence[Json] = ()  # one entry a token, when the options asked for them


# A `ToolCall` comes as soon as it is complete, and again in the `Reply`, which is always last.
Piece = Text | Reasoning | Drafting | Notice | Working | ToolCall | Reply
Stream = AsyncGenerator[Piece, None]


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def stream(self, request: Request) -> Stream:
        """Raises `ContextOverflow` for a request that is too large, and `ModelError` for other failures."""

    async def window(self) -> int | None:
        """How many tokens a request may have, if that can be found out. The first call may ask the server."""

    async def models(self) -> list[str]:
        """The names of the models that are to be had in the same place."""

    async def aclose(self) -> None: ...


class Wrapper:
    """The base of a model that changes how another one streams, and is otherwise that one."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @property
    def name(self) -> str:
        return self._model.name

    async def window(self) -> int | None:
        return await self._model.window()

    async def models(self) -> list[str]:
        return await self._model.models()

    async def aclose(self) -> None:
        await self._model.aclose()


async def complete(model: Model, request: Request) -> Reply:
    """The whole reply, for side requests that nobody watches."""
    return [piece async for piece in model.stream(request) if isinstance(piece, Reply)][-1]
