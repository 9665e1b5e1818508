"""Reads the fields of a reply, any of which may be missing or of the wrong type."""

from typing import Any

from assistant_core.messages import Json, Usage

CACHE_FIELDS = ("prompt_cache_hit_tokens", "cached_tokens", "cache_n")


def usage_from(counts: Json) -> Usage | None:
    details = as_object(counts.get("prompt_tokens_details") or counts.get("input_tokens_details"))
    read = _count(counts.get("prompt_tokens") or counts.get("input_tokens"))
    written = _count(counts.get("completion_tokens") or counts.get("output_tokens"))
    cached = _count(details.get("cached_tokens") or next(filter(None, map(counts.get, CACHE_FIELDS)), 0))
    # Hidden thinking can show only in the total.
    return Usage(read, max(written, _count(counts.get("total_tokens")) - read), cached) if read or written else None


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _count(value: Any) -> int:
    return value if isinstance(value, int) else 0
