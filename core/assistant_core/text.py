"""Turns bytes into text, the same way for files, pipes and settings."""

from collections.abc import Sequence
from typing import NamedTuple

from assistant_core.errors import UsageError

# Left to choose among all encodings, the detector takes GBK for Big5.
USUAL_ENCODINGS = ("utf_8", "utf_16", "gb18030", "cp1252")


class Decoded(NamedTuple):
    text: str
    encoding: str
    bom: bool


def decode(data: bytes, name: str, encodings: Sequence[str] = USUAL_ENCODINGS) -> Decoded:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=list(encodings)).best()
    if match is None:
        raise UsageError(f"{name} is not text in any of {', '.join(encodings)}. Save it as UTF-8.")
    return Decoded(str(match), match.encoding, match.bom)
