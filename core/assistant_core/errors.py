"""Failures that are told in plain words. Each message names the cause and the way out."""


class AssistantError(Exception):
    """A failure that the user should read, with no traceback."""

    exit_code = 1


class UsageError(AssistantError):
    """A wrong option, setting or input."""

    exit_code = 2


class NoModel(UsageError):
    """Nothing is configured, no local server runs, and the embedded model is not here yet."""


class ModelError(AssistantError):
    """The model or its server failed."""


class ContextOverflow(ModelError):
    """The request was too large; a smaller one may pass."""

    def __init__(self, message: str, limit: int | None = None) -> None:
        super().__init__(message)
        self.limit = limit  # the most tokens that a request may have, where the server said


class ToolsUnsupported(ModelError):
    """The server takes no tools for this model."""


class ToolError(AssistantError):
    """Raised by a tool. The message becomes the call's result, so it should tell the model how to do better."""
