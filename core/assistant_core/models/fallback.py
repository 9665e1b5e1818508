"""A second model that answers when the first cannot."""

from contextlib import aclosing

from assistant_core.errors import ContextOverflow, ModelError
from assistant_core.events import Retrying, Text
from assistant_core.models.protocol import Model, Request, Stream


class WithFallback:
    def __init__(self, first: Model, second: Model) -> None:
        self._first, self._second = first, second
        self._first_is_down = False

    @property
    def name(self) -> str:
        return self._first.name

    async def stream(self, request: Request) -> Stream:
        if request.messages[-1].role == "user":  # the first model gets another chance with each question
            self._first_is_down = False
        if not self._first_is_down:
            has_spoken = False
            try:
                async with aclosing(self._first.stream(request)) as pieces:
                    async for piece in pieces:
                        has_spoken = has_spoken or isinstance(piece, Text)
                        yield piece
                return
            except ModelError as error:
                if has_spoken or isinstance(error, ContextOverflow):
                    raise
                self._first_is_down = True
                yield Retrying(f"{error} Falling back to {self._second.name}.")
        async with aclosing(self._second.stream(request)) as pieces:
            async for piece in pieces:
                yield piece

    async def window(self) -> int | None:
        return await (self._second if self._first_is_down else self._first).window()

    async def models(self) -> list[str]:
        return await self._first.models()

    async def aclose(self) -> None:
        await self._first.aclose()
        await self._second.aclose()
