"""What is known of how much a model can take."""

from dataclasses import dataclass

from assistant_core.messages import Usage
from assistant_core.models.protocol import Model
from assistant_core.settings.schema import Settings

ASSUMED_WINDOW = 128_000  # for sizing attachments and pages until the real one is known
LONGEST_REPLY = 16_000
WORST_GUESS = 2.5
TOO_SHORT_TO_TELL = 500  # in a smaller request, the chat template outweighs the text


@dataclass
class Gauge:
    model: str = ""
    window: int | None = None
    max_tokens: int | None = None
    overhead: int = 0  # the system prompt and the schemas of the latest request
    scale: float = 1  # real tokens for each estimated one
    ceiling: int | None = None  # learned from refused requests

    @property
    def limit(self) -> int | None:
        """How many estimated tokens a request may have and still leave room for the reply."""
        limits = [self.ceiling, self._within(self.window) if self.window else None]
        return min(filter(None, limits), default=None)

    @property
    def room(self) -> int:
        """How many of those are left for messages."""
        limit = self.limit or self._within(ASSUMED_WINDOW)
        return max(limit - self.overhead, limit // 8)

    async def follow(self, model: Model, settings: Settings) -> None:
        """Take up the model's window, and forget what was learned of any other model."""
        self.window, self.max_tokens = await model.window(), settings.max_tokens
        if model.name != self.model:
            self.model, self.scale, self.ceiling = model.name, 1, None

    def note_usage(self, estimate: int, usage: Usage) -> None:
        """Only ever towards caution: a low count may come from a server that silently dropped the rest."""
        if estimate > TOO_SHORT_TO_TELL and not usage.estimated:
            self.scale = min(max(usage.input_tokens / estimate, self.scale), WORST_GUESS)

    def note_overflow(self, estimate: int, stated: int | None) -> None:
        """A request of this size was refused. Where the server's own limit would have let it pass, the guess is off."""
        allowed = self._within(stated) if stated else None
        self.ceiling = min(allowed, estimate * 3 // 4) if allowed else estimate * 3 // 5

    def _within(self, window: int) -> int:
        reply = min(self.max_tokens, window // 2) if self.max_tokens else min(window // 5, LONGEST_REPLY)
        return int((window - reply) / self.scale)
