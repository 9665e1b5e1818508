"""Reads a file that the user attached."""

import base64
import re
from pathlib import Path

from assistant_core.errors import ToolError, UsageError
from assistant_core.messages import Attachment
from assistant_core.settings.schema import Settings
from assistant_core.text import decode
from assistant_tools.files.documents import LARGEST_MB, READERS
from assistant_tools.files.opening import explained

LARGEST_IMAGE_MB = 20
OTHER_IMAGES = (".heic", ".heif", ".avif", ".bmp", ".tif", ".tiff")
_IMAGE = re.compile(rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)", re.DOTALL)


def attach(path: Path, settings: Settings) -> Attachment:
    """A text file, document or image. Raises `UsageError` for one that cannot be read."""
    try:
        # A pipe is welcome here, as in `-a <(git diff)`, so the size is known only by reading.
        with explained("attach", path), path.expanduser().open("rb") as file:
            data = file.read((LARGEST_MB << 20) + 1)
    except ToolError as error:
        raise UsageError(str(error)) from None
    if len(data) > LARGEST_MB << 20:
        raise UsageError(f"{path} is over {LARGEST_MB} MB. Name it in the question instead, to have it read in parts.")
    if image := _IMAGE.match(data):
        if len(data) > LARGEST_IMAGE_MB << 20:
            raise UsageError(f"{path} is over {LARGEST_IMAGE_MB} MB, the limit for an image. Scale it down.")
        return Attachment(str(path), base64.b64encode(data).decode(), f"image/{image.lastgroup}")
    if path.suffix.lower() in OTHER_IMAGES:
        raise UsageError(f"Models take no {path.suffix} images. Save {path} as PNG, JPEG, GIF or WebP.")
    reader = READERS.get(".pdf" if data.startswith(b"%PDF-") else path.suffix.lower())
    try:
        return Attachment(str(path), reader(data) if reader else decode(data, str(path), settings.encodings).text)
    except ToolError as error:
        raise UsageError(f"Cannot attach {path}. {error}") from None
