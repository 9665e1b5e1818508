"""The embedded model."""

from assistant_core.errors import UsageError
from assistant_core.models.protocol import Model
from assistant_core.permissions.secrets import Secrets
from assistant_core.settings.schema import Settings
from assistant_core.storage.store import Store


def open_embedded(weights: str, settings: Settings, store: Store, secrets: Secrets) -> Model:
    """`weights` is a repository or path, or empty for the default. Nothing loads before the first request."""
    raise UsageError("The embedded model is not built yet.")


def is_downloaded(settings: Settings) -> bool:
    """Whether default weights are on this machine. Quick, and makes no request."""
    return False


def offer(settings: Settings) -> str:
    """One sentence on what would be downloaded, how large it is and where it would go."""
    raise NotImplementedError
