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
        self.usage = Usage()  # of the latest turn
        self.total_usage = Usage()
        self._turn_start = 0
        self._running = [(0.0, 0)]  # dollars, and requests of unknown price, before each request

    def begin_turn(self) -> None:
        self._turn_start, self.usage = len(self.requests), Usage()

    def check_price(self, model: str) -> None:
        if self._max_cost is not None and price(model, Usage(), self._store) is None:
            raise UsageError(f"The price of {model} is not known, so a cost limit cannot be kept. Drop --max-cost.")

    def add(self, model: str, usage: Usage) -> None:
        self.requests.append((model, usage))
        self.usage += usage
        self.total_usage += usage

    @property
    def cost(self) -> float | None:
        """Of the latest turn, in US dollars; None where a price is not known."""
        return self._cost_from(self._turn_start)

    @property
    def total_cost(self) -> float | None:
        return self._cost_from(0)

    def over_budget(self) -> str:
        if self._max_cost is None:
            return ""
        if (cost := self.cost) is None:
            return "Stopped, because a model of unknown price answered and the cost limit cannot be kept."
        if cost <= self._max_cost:
            return ""
        return f"Stopped at ${cost:.4f}, over the limit of ${self._max_cost:g}. Raise --max-cost to go further."

    def _cost_from(self, start: int) -> float | None:
        # Prices are looked up only when someone asks, since the table is slow to load.
        for model, usage in self.requests[len(self._running) - 1 :]:
            (dollars, unpriced), listed = self._running[-1], price(model, usage, self._store)
            self._running.append((dollars + (listed or 0), unpriced + (listed is None)))
        (dollars_before, unpriced_before), (dollars, unpriced) = self._running[start], self._running[-1]
        return dollars - dollars_before if unpriced == unpriced_before else None
