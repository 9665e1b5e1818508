"""Compares texts by meaning, through an endpoint's `/embeddings`."""

import asyncio
import math
from collections.abc import Sequence
from contextlib import aclosing
from operator import mul
from typing import TYPE_CHECKING

from assistant_core.errors import ModelError
from assistant_core.models.choose import find_server
from assistant_core.models.wire.connection import Connection
from assistant_core.models.wire.failures import Failure
from assistant_core.storage.memories import Memories, Memory

if TYPE_CHECKING:
    from assistant_core.agent.agent import Agent

BATCH = 10  # the most that every provider takes at once
PATIENCE_SECONDS = 15


async def similarities(agent: "Agent", memories: Memories, query: str) -> dict[Memory, float]:
    """The cosine similarity of each memory to the query. A memory is embedded once, when it is first compared."""
    name = agent.settings.memory.embedding_model or ""
    found = find_server(name, agent.settings)
    if found is None:
        raise ModelError(f"There is no server for the embedding model {name}. Write it as PROVIDER:NAME.")
    _, provider, model = found
    async with aclosing(Connection(provider, agent.settings, agent.secrets)) as connection:
        key = f"{connection.url} {model}"
        vectors = memories.vectors(key)
        if not vectors:
            return {}
        [wanted] = await _embed(connection, model, [query])
        missing = [memory for memory, vector in vectors.items() if len(vector) != len(wanted)]
        for start in range(0, len(missing), BATCH):
            batch = missing[start : start + BATCH]
            made = dict(zip(batch, await _embed(connection, model, [memory.text for memory in batch]), strict=True))
            memories.keep_vectors(key, made)
            vectors |= made
    return {memory: sum(map(mul, wanted, vector)) for memory, vector in vectors.items()}


async def _embed(connection: Connection, model: str | None, texts: list[str]) -> list[Sequence[float]]:
    """Vectors of length one."""
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            body = {"model": model, "input": [*map(connection.secrets.mask, texts)]}
            items = (await connection.post("/embeddings", body))["data"]
        vectors = [item["embedding"] for item in sorted(items, key=lambda item: item.get("index") or 0)]
        lengths = [math.hypot(*vector) for vector, _ in zip(vectors, texts, strict=True)]
        return [[value / length for value in vector] for vector, length in zip(vectors, lengths, strict=True)]
    except Failure as failure:
        cause = connection.secrets.mask(failure.message)
    except TimeoutError:
        cause = f"no answer in {PATIENCE_SECONDS} s"
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError):
        cause = "the answer holds no vectors"
    raise ModelError(f"{connection.url}/embeddings failed for {model}: {cause}. Check memory.embedding_model.")
