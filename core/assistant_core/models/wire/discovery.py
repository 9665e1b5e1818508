"""Asks a server which models it has, how large a window it has loaded, and whether tools reach the model."""

import asyncio
from typing import Any, NamedTuple
from urllib.parse import quote

from assistant_core.messages import Json
from assistant_core.models.wire.connection import Connection
from assistant_core.models.wire.failures import Failure, Unreachable
from assistant_core.models.wire.fields import as_object, as_objects

PROBE_SECONDS = 2
WINDOW_FIELDS = ("max_model_len", "context_window", "max_context_length", "context_length")


class Facts(NamedTuple):
    window: int | None = None
    drops_tools: bool = False  # llama.cpp accepts tools for a template that has none, and silently drops them
    constrains: bool = False  # it holds a reply to a JSON Schema
    drops_keywords: bool = False  # Ollama leaves defaults and bounds out of schemas


def model_entries(listing: Any) -> list[Json]:
    entries = as_objects(listing.get("data") if isinstance(listing, dict) else listing)
    return [entry for entry in entries if isinstance(entry.get("id"), str)]


async def discover(connection: Connection, model: str, self_hosted: bool) -> Facts:
    """Raises `Unreachable`. Any other failure only leaves a fact unknown."""

    async def probe(path: str) -> Any:
        try:
            return await connection.get(path, PROBE_SECONDS)
        except Unreachable:
            raise
        except Failure:
            return None

    entries = model_entries(await probe("/models"))
    listed = next((entry for entry in entries if entry["id"] == model), entries[0] if len(entries) == 1 else {})
    window = _first_size([as_object(listed.get("meta")).get("n_ctx"), *map(listed.get, WINDOW_FIELDS)])
    if not self_hosted or (listed.get("max_model_len") and "meta" not in listed):
        return Facts(window)

    root = connection.url.removesuffix("/v1")
    paths = ("/props", "/api/ps", "/api/v1/models", "/api/v0/models")
    llama, ollama, studio, old_studio = map(as_object, await asyncio.gather(*(probe(root + path) for path in paths)))
    if llama.get("role") == "router" or as_object(llama.get("default_generation_settings")).get("n_ctx") == 0:
        llama = as_object(await probe(f"{root}/props?model={quote(model)}")) or llama
    loaded = [as_object(llama.get("default_generation_settings")).get("n_ctx")]
    loaded += [entry.get("context_length") for entry in _named(ollama.get("models"), model)]
    loaded += [entry.get("loaded_context_length") for entry in _named(old_studio.get("data"), model)]
    for entry in _named(studio.get("models"), model):
        loaded += [
            as_object(one.get("config")).get("context_length") for one in as_objects(entry.get("loaded_instances"))
        ]
    drops_tools = as_object(llama.get("chat_template_caps")).get("supports_tools") is False
    is_llama, is_ollama = "default_generation_settings" in llama, "models" in ollama
    return Facts(_first_size(loaded) or window, drops_tools, is_llama or is_ollama, is_ollama)


def _named(entries: Any, model: str) -> list[Json]:
    names = (model, f"{model}:latest")
    return [
        entry for entry in as_objects(entries) if any(entry.get(key) in names for key in ("id", "key", "name", "model"))
    ]


def _first_size(values: list[Any]) -> int | None:
    return next((value for value in values if isinstance(value, int) and value > 0), None)
