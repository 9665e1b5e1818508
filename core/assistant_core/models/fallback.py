"""A second model that answers when the first cannot."""

from contextlib import aclosing

from assistant_core.errors import ContextOverflow, ModelError
from assistant_core.events import Retrying, Text
from assistant_core.models.protocol import Model, Request, Stream, Wrapper


class WithFallback(Wrapper):
    def __init__(self, first: Model, second: Model) -> None:
        super().__init__(first)
        self._second = second
        self._first_is_down = False

    async def stream(self, request: Request) -> Stream:
        if request.messages[-1].role == "user":  # the first model gets another chance with each question
            self._first_is_down = False
        if not self._first_is_down:
            has_spoken = False
            try:
                async with aclosing(self._model.stream(request)) as pieces:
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
        return await (self._second if self._first_is_down else self._model).window()

    async def aclose(self) -> None:
        await self._model.aclose()
        await self._second.aclose()
