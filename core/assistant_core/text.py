"""Turns bytes into text, the same way for files, pipes and settings."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from assistant_core.errors import UsageError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# Left to choose among all encodings, the detector takes GBK for Big5.
USUAL_ENCODINGS = ("utf_8", "utf_16", "gb18030", "cp1252")
_ASCII = bytes(range(128)).decode()


class Decoded(NamedTuple):
    text: str
    encoding: str
    bom: bool


def decode(data: bytes, name: str, encodings: Sequence[str] = USUAL_ENCODINGS) -> Decoded:
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data,
        cp_isolation=list(encodings),
        threshold=math.inf,  # "£5" and coloured logs look messy, but are text
        language_threshold=math.inf,  # or else an English log with some Chinese in it would be taken for Western
        preemptive_behaviour=False,  # a text that mentions a charset need not be in it
        steps=16,
        chunk_size=4096,
    )
    match = min(matches, key=_rank, default=None)
    if match is None or is_binary(str(match)):
        raise UsageError(f"{name} is binary, or text in none of {', '.join(encodings)}. Save text as UTF-8.")
    return Decoded(str(match), match.encoding, match.bom)


def _rank(match: "CharsetMatch") -> tuple[bool, int, float]:
    """Lowest for the likeliest. The library's score cannot tell a few Western accents from a few Chinese characters,
    but accents mostly stand alone, and Chinese read as Western comes in pairs such as ÖÐÎÄ."""
    doubt = 0
    if match.encoding == "cp1252":
        runs = re.findall("[¡-×][¡-þ]|[à-÷][À-Þ]|[^\0-\x7f]", str(match).lstrip(_ASCII)[:65_536])
        doubt = 1 if 4 * sum(len(run) == 2 for run in runs) > len(runs) else -1
    return match.encoding != "utf_8" and not match.bom, doubt, match.chaos


def is_binary(text: str) -> bool:
    """A stray NUL does turn up in exports; more than one character in a hundred does not."""
    start = text[:8192]
    return start.count("\0") > max(len(start) // 100, len(start) > 16)
