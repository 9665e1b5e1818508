"""What genai-prices knows of a model: its price and its window."""

from typing import TYPE_CHECKING

from assistant_core.messages import Usage
from assistant_core.settings.providers import is_embedded
from assistant_core.storage.store import Store

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

DAY = 24 * 60 * 60


def price(model: str, usage: Usage, store: Store) -> float | None:
    """In US dollars. The embedded model is free."""
    if is_embedded(model):
        return 0
    listed = _look_up(model, usage, store)
    return float(listed.total_price) if listed else None


def listed_window(model: str, store: Store) -> int | None:
    listed = _look_up(model, Usage(), store)
    return listed.model.context_window if listed else None


def _look_up(model: str, usage: Usage, store: Store) -> "PriceCalculation | None":
    if store.get("unlisted", model):  # the table takes a tenth of a second to load
        return None
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=min(usage.cached_tokens, usage.input_tokens),
    )
    provider, _, bare_name = model.partition(":")
    for name, provider_id in [(bare_name, provider), (bare_name, None)] if bare_name else [(model, None)]:
        try:
            return genai_prices.calc_price(counts, name, provider_id=provider_id)
        except LookupError:
            continue
    store.put("unlisted", model, True, seconds=DAY)
    return None
