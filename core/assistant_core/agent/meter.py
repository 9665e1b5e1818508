"""Counts tokens and money."""

from assistant_core.errors import UsageError
from assistant_core.messages import Usage
from assistant_core.models.prices import price
from assistant_core.storage.store import Store


class Meter:
    """Shared by an agent and its sub-agents, so that one limit covers them all."""

    def __init__(self, store: Store, max_cost: float | None = None) -> None:
        self._store, self._max_cost = store, max_cost
        self.requests: list[tuple[str, Usage]] = []  # the model and usage of each
        self._turn_start = 0

    def begin_turn(self, model: str) -> None:
        if self._max_cost is not None and price(model, Usage(), self._store) is None:
            raise UsageError(f"The price of {model} is not known, so a cost limit cannot be kept. Drop --max-cost.")
        self._turn_start = len(self.requests)

    def add(self, model: str, usage: Usage) -> None:
        self.requests.append((model, usage))

    @property
    def usage(self) -> Usage:
        """Of the latest turn."""
        return sum((usage for _, usage in self.requests[self._turn_start :]), Usage())

    @property
    def total_usage(self) -> Usage:
        return sum((usage for _, usage in self.requests), Usage())

    @property
    def cost(self) -> float | None:
        """Of the latest turn, in US dollars; None where a price is not known."""
        return self._cost_from(self._turn_start)

    @property
    def total_cost(self) -> float | None:
        return self._cost_from(0)

    def over_budget(self) -> str:
        if self._max_cost is None or (cost := self.cost or 0) <= self._max_cost:
            return ""
        return (
            f"Stopped at a cost of ${cost:.4f}, over the limit of ${self._max_cost:g}. Raise --max-cost to go further."
        )

    def _cost_from(self, start: int) -> float | None:
        prices = [price(model, usage, self._store) for model, usage in self.requests[start:]]
        return None if None in prices else sum(filter(None, prices))
