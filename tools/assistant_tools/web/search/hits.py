"""One search result or news item, and how a list of them is shown."""

import html
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from assistant_core import Result
from assistant_core.wording import counted
from assistant_tools.web.service import Source

LONGEST_SNIPPET = 400


class Hit(NamedTuple):
    title: str | None
    url: str
    snippet: str | None = None
    date: str | None = None
    source: str | None = None

    @property
    def site(self) -> str:
        with suppress(ValueError):
            return (urlsplit(self.url).hostname or "").removeprefix("www.")
        return ""


def listed(hits: Iterable[Hit], most: int, subject: str, source: Source, *, as_news: bool = False) -> Result:
    usable: dict[str, Hit] = {}
    for hit in hits:
        if re.fullmatch(r"https?://\S+", hit.url):
            usable.setdefault(hit.url, hit)
    shown = list(usable.values())[:most]
    if not shown:
        return Result(f"Nothing was found for {subject}. Try other or fewer words.\n{source}", "Nothing found")
    entries = []
    for number, hit in enumerate(shown, 1):
        facts = [_when(hit.date) or "undated", plain(hit.source) or hit.site] if as_news else [_when(hit.date)]
        lines = [
            f"{number}. {plain(hit.title) or hit.site}",
            " · ".join(filter(None, facts)),
            hit.url,
            plain(hit.snippet),
        ]
        entries.append("\n".join(filter(None, lines)))
    count = counted(len(shown), "result")
    summary = f"{count} from {source.name}: {plain(shown[0].title)}"
    return Result("\n\n".join([*entries, str(source)]), summary)


def plain(text: str | None) -> str:
    """One short line with no markup. Only common tags go, since a title may well hold vector<int>."""
    tags = r"</?(?:a|b|br|div|em|font|h\d|i|img|li|ol|p|span|strong|ul)\b[^<>]*>"
    line = " ".join(html.unescape(re.sub(tags, " ", str(text or "")[:5000])).split())
    return line if len(line) <= LONGEST_SNIPPET else line[: LONGEST_SNIPPET - 1] + "…"


def _when(written: str | None) -> str:
    """One spelling for the ISO and mail-style dates that services give; "2 days ago" stays as it is."""
    for read in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, TypeError, OverflowError):
            moment = read(written or "")
            return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if moment.tzinfo else f"{moment:%Y-%m-%d}"
    return plain(written)
