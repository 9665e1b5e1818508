"""The ways in which a run ends early that its caller treats specially."""

from assistant_core.errors import AssistantError


class CutShort(AssistantError):
    """A limit on rounds or cost stopped a prompt."""

    exit_code = 3


class DatabaseLost(AssistantError):
    """Threads of DBOS may still be trying to reach it, and they never give up."""
