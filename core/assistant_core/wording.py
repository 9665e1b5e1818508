"""Small pieces of the messages that people and models read."""

from collections.abc import Iterable
from difflib import get_close_matches


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or f'{one}s'}"


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence to add to a message, with the space before it."""
    spellings = {each.casefold(): each for each in known}
    wanted = name.casefold()
    nearest = get_close_matches(wanted, spellings, n=1) or [each for each in spellings if wanted in each]
    return f" Did you mean {spellings[nearest[0]]}?" if nearest else otherwise and f" {otherwise}"


def one_line(text: str, longest: int = 120) -> str:
    line = " ".join(text[: longest * 4].split())
    return line if len(line) <= longest and len(text) <= longest * 4 else f"{line[:longest]}…"
