"""Keeps the processed start of prompts on disk, so that a run reads only what is new.

What is saved is read by itself, before any conversation is put after it. So no file holds a word of one.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from assistant_core.events import Working
from assistant_core.models.embedded.engine import Engine, grammar_for
from assistant_core.models.guided.steps.step import CONVERSATION, CUT, Lane, Step, own_instructions
from assistant_core.models.protocol import Request, Stream
from assistant_core.models.wire import chat
from assistant_core.models.wire.connection import Connection
from assistant_core.models.wire.dialect import Dialect
from assistant_core.models.wire.failures import Failure
from assistant_core.models.wire.server import ServerModel
from assistant_core.storage.store import Store

MOST_BYTES = 1_500_000_000
LONG_PROMPT = 300  # tokens from which the reading is shown


class SlottedModel(ServerModel):
    """Gives each lane of requests a slot of the engine, and puts the right opening into it first."""

    def __init__(self, connection: Connection, name: str, engine: Engine) -> None:
        super().__init__(connection, name, Store())
        self._engine = engine
        self._in_slot: dict[int, Sequence[Request]] = {}

    async def stream(self, request: Request) -> Stream:
        step = request if isinstance(request, Step) else _as_step(request)
        if step.openings and self._in_slot.get(step.lane) != step.openings and self._settings.local.prompt_cache:
            self._in_slot.pop(step.lane, None)
            with suppress(Failure, OSError):  # a full disk, say, costs only time
                async with aclosing(self._open(step)) as reports:
                    async for report in reports:
                        yield report
        self._in_slot[step.lane] = step.openings

        # With progress to send, the engine notices at once that nobody listens any more.
        options = {"id_slot": step.lane, "return_progress": True, **step.options}
        if step.answer_schema and step.opener:
            options["grammar"] = grammar_for(step.answer_schema, step.opener)
            step = replace(step, answer_schema=None)
        async with aclosing(super().stream(replace(step, options=options))) as pieces:
            async for piece in pieces:
                yield piece

    async def _open(self, step: Step) -> Stream:
        """Restore the longest opening that is on disk, and read and save the longer ones."""
        folder, missing = self._engine.prompts, list[tuple[str, str]]()
        for opening in reversed(step.openings):
            prompt = await self._rendered(opening)
            key = hashlib.sha256(f"{self._engine.identity} {prompt}".encode(errors="replace")).hexdigest()[:24]
            if await self._restore(step.lane, key):
                break
            missing.insert(0, (prompt, key))

        for prompt, key in missing:
            reading = {"prompt": prompt, "id_slot": step.lane, "n_predict": 0, "stream": True, "return_progress": True}
            async with aclosing(self.connection.events(f"{self._engine.url}/completion", reading)) as events:
                async for event in events:
                    if (progress := event.get("prompt_progress")) and progress["total"] >= LONG_PROMPT:
                        yield Working("Warming up (first use only)", progress["processed"], progress["total"])
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            partial = folder / f"{os.getpid()}.partial"
            try:
                saved = await self._slot("save", step.lane, partial)
                if saved["n_written"]:
                    partial.replace(folder / f"{key}-{saved['n_written']}.slot")
            finally:
                partial.unlink(missing_ok=True)
            _prune(folder)

    async def _restore(self, lane: Lane, key: str) -> bool:
        """A file's name has its size, because the engine ends the whole process over one that is cut short."""
        for file in self._engine.prompts.glob(f"{key}-*"):
            with suppress(Failure, FileNotFoundError):
                if file.name == f"{key}-{file.stat().st_size}.slot":
                    os.utime(file)
                    await self._slot("restore", lane, file)
                    return True
        return False

    async def _rendered(self, opening: Request) -> str:
        dialect = Dialect("", "", set(), self._settings, {tool.name for tool in opening.tools})
        body = chat.body(opening, dialect) | {"stream": False}
        prompt: str = (await self.connection.post(f"{self._engine.url}/apply-template", body))["prompt"]
        return prompt.partition(CUT)[0].rstrip()  # white space may become one token with what follows it

    async def _slot(self, action: str, lane: Lane, file: Path) -> Any:
        return await self.connection.post(f"{self._engine.url}/slots/{lane:d}?action={action}", {"filename": file.name})


def _as_step(request: Request) -> Step:
    """A request with native tools opens with their schemas and the standing instructions."""
    if not request.tools:
        return Step(**vars(request))
    own = own_instructions(request.system)
    system = request.system.removesuffix(own) + CUT if own else request.system
    return Step(**vars(request), lane=Lane.CALL, openings=(Request(system, [CONVERSATION], request.tools),))


def _prune(folder: Path) -> None:
    """Keep the files that were used last, and the newest whatever its size."""
    kept = 0
    for file in sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime, reverse=True):
        size = file.stat().st_size
        if kept and kept + size > MOST_BYTES:
            file.unlink()
        kept += size
