"""Reads a file that the user attached."""

from pathlib import Path

from assistant_core.messages import Attachment
from assistant_core.settings.schema import Settings
from assistant_core.text import decode


def attach(path: Path, settings: Settings) -> Attachment:
    """A text file, document or image. Raises `UsageError` for one that cannot be read."""
    return Attachment(str(path), decode(path.read_bytes(), str(path), settings.encodings).text)
