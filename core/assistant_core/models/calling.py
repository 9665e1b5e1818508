"""Gets tool calls out of a server's model: natively where the server can, and by prompt where it cannot."""

from contextlib import aclosing, suppress

from assistant_core.errors import ToolsUnsupported
from assistant_core.models.leaked.recovery import with_leaked_calls
from assistant_core.models.protocol import Model, Request, Stream, ToolSpec, Wrapper
from assistant_core.models.wire.server import ServerModel


class ToolCalling(Wrapper):
    def __init__(self, server: ServerModel, prompted: bool = False) -> None:
        super().__init__(server)
        self.server = server
        self._is_native = not prompted
        self._prompted: Model | None = None

    async def stream(self, request: Request) -> Stream:
        if self._is_native:
            pieces, tools = self.server.stream(request), request.tools or _called_before(request)
            with suppress(ToolsUnsupported):
                async with aclosing(with_leaked_calls(pieces, tools) if tools else pieces) as pieces:
                    async for piece in pieces:
                        yield piece
                return
            self._is_native = False
        self._prompted = self._prompted or await self._wrap()
        async with aclosing(self._prompted.stream(request)) as pieces:
            async for piece in pieces:
                yield piece

    async def _wrap(self) -> Model:
        from assistant_core.models.guided.model import Guided
        from assistant_core.models.prompted import Prompted

        return Guided(self.server) if (await self.server.facts()).constrains else Prompted(self.server)


def _called_before(request: Request) -> list[ToolSpec]:
    """A model whose tools have been withdrawn tends to go on calling them, in markup that the server leaves alone."""
    names = {call.name for message in request.messages for call in message.calls}
    return [ToolSpec(name, "", {"properties": {}}) for name in names]
