"""Gets tool calls out of a server's model: natively where the server can, and by prompt where it cannot."""

from contextlib import aclosing

from assistant_core.errors import ToolsUnsupported
from assistant_core.models.leaked.recovery import with_leaked_calls
from assistant_core.models.protocol import Model, Request, Stream
from assistant_core.models.wire.server import ServerModel


class ToolCalling:
    def __init__(self, server: ServerModel, prompted: bool = False) -> None:
        self.server = server
        self._prompted = self._wrap() if prompted else None

    @property
    def name(self) -> str:
        return self.server.name

    async def stream(self, request: Request) -> Stream:
        pieces = self._prompted.stream(request) if self._prompted else self.server.stream(request)
        if request.tools and not self._prompted:
            pieces = with_leaked_calls(pieces, request.tools)
        try:
            async with aclosing(pieces):
                async for piece in pieces:
                    yield piece
        except ToolsUnsupported:
            self._prompted = self._wrap()
            async with aclosing(self._prompted.stream(request)) as pieces:
                async for piece in pieces:
                    yield piece

    async def window(self) -> int | None:
        return await self.server.window()

    async def models(self) -> list[str]:
        return await self.server.models()

    async def aclose(self) -> None:
        await self.server.aclose()

    def _wrap(self) -> Model:
        from assistant_core.models.prompted.model import Prompted

        return Prompted(self.server)
