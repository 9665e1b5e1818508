"""Guides a model for as long as its server holds a reply to a JSON Schema. One that it did not hold stands as it is."""

from contextlib import aclosing

from assistant_core.errors import ModelError
from assistant_core.models.guided.round import Plans, Round, Unconstrained
from assistant_core.models.leaked.recovery import with_leaked_calls
from assistant_core.models.prompted import Prompted
from assistant_core.models.protocol import Model, Request, Stream
from assistant_core.relay import relayed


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
