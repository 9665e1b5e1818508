"""The embedded model."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import aclosing
from importlib.util import find_spec
from pathlib import Path

from pydantic import SecretStr

from assistant_core.errors import UsageError
from assistant_core.events import Notice, Working
from assistant_core.models.calling import ToolCalling
from assistant_core.models.embedded import weights
from assistant_core.models.embedded.engine import Engine
from assistant_core.models.embedded.hub import Report, Source, hub_cache
from assistant_core.models.protocol import Model, Piece, Request, Stream
from assistant_core.models.wire.connection import Connection
from assistant_core.permissions.secrets import Secrets
from assistant_core.relay import relayed
from assistant_core.settings.providers import EMBEDDED, Provider
from assistant_core.settings.schema import Settings
from assistant_core.tooling.invoke import invoke

WINDOW = 8192
NO_ENGINE = (
    "The embedded model's engine, xllamacpp, is not installed; it is built for Linux (x86-64, ARM64), macOS and "
    "Windows (x86-64). Run a server such as Ollama or llama-server instead, and set OPENAI_BASE_URL."
)


def open_embedded(name: str, settings: Settings, secrets: Secrets) -> Model:
    """`name` is a repository or path, or empty for the default. Nothing loads before the first request."""
    _require_engine()
    return Embedded(weights.parse(name) if name else None, settings, secrets)


def is_downloaded() -> bool:
    """Whether default weights are on this machine. Quick, and makes no request."""
    return weights.default_here() is not None


def offer() -> str:
    """One sentence on what would be downloaded, how large it is and where it would go."""
    _require_engine()
    best, lesser = weights.DEFAULTS
    return (
        f"The embedded model runs on this machine, after one download to {hub_cache()}: {best.title} "
        f"({best.gigabytes} GB) or, if the hub does not serve that, {lesser.title} ({lesser.gigabytes} GB)."
    )


def _require_engine() -> None:
    if not find_spec("xllamacpp"):
        raise UsageError(NO_ENGINE)


class Embedded:
    def __init__(self, wanted: Path | Source | None, settings: Settings, secrets: Secrets) -> None:
        self._wanted, self._settings, self._secrets = wanted, settings, secrets
        self._window = settings.context_window or WINDOW
        self._named = wanted or weights.default_here()
        self._engine: Engine | None = None
        self._model: Model | None = None
        self._turn = asyncio.Lock()  # sub-agents share the slots, so they take turns

    @property
    def name(self) -> str:
        named = self._named
        return EMBEDDED if not named else f"{EMBEDDED}:{named.name if isinstance(named, Path) else named.title}"

    async def stream(self, request: Request) -> Stream:
        async with self._turn:
            if not self._model:
                async with aclosing(relayed(self._start)) as reports:
                    async for report in reports:
                        yield report
            assert self._model
            async with aclosing(self._model.stream(request)) as pieces:
                async for piece in pieces:
                    yield piece

    async def window(self) -> int | None:
        return self._window

    async def models(self) -> list[str]:
        return [f"{EMBEDDED}:{source.repository}" for source in weights.DEFAULTS]

    async def aclose(self) -> None:
        if self._model:
            await self._model.aclose()
        self._model = self._engine = None

    async def _start(self, show: Callable[[Piece], None]) -> None:
        """Fetches and loads the weights in a thread, which stops at its next report once nobody waits for it."""
        loop, abandoned = asyncio.get_running_loop(), threading.Event()

        def report(piece: Notice | Working) -> None:
            if abandoned.is_set():
                raise InterruptedError
            loop.call_soon_threadsafe(show, piece)

        try:
            self._engine = await invoke(self._load, {"report": report})
        finally:
            abandoned.set()
        self._named = self._wanted or weights.default_here()
        self._model = await self._connect(self._engine)

    def _load(self, report: Report) -> Engine:
        local = self._settings.local
        return Engine(weights.obtain(self._wanted, local.quantization, report), self._window, local)

    async def _connect(self, engine: Engine) -> Model:
        from assistant_core.models.embedded.slots import SlottedModel
        from assistant_core.models.guided.model import Guided

        # The engine may close a connection just after a streamed reply, under the next request.
        headers = {"Connection": SecretStr("close")}
        provider = Provider(base_url=f"{engine.url}/v1", api_key=SecretStr(engine.key), headers=headers)
        connection = Connection(provider, self._settings, self._secrets)
        server = SlottedModel(connection, self.name, engine)
        abilities = (await connection.get(f"{engine.url}/props"))["chat_template_caps"]
        wanted = self._settings.tool_calling or ("native" if abilities["supports_tools"] else "prompted")
        return ToolCalling(server) if wanted == "native" else Guided(server)
