"""Turns a download into Markdown, and cuts it into pages."""

import codecs
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from assistant_core import ToolError
from assistant_core.errors import UsageError
from assistant_core.text import decode
from assistant_tools.web.service import Reply

PAGE = 12_000
SHORT = 4_000
LONG = 200_000  # past this, the extractor goes without its second opinion, which takes quadratic time
MAIN_SHARE = 0.4
LONGEST_HTML = 3_000_000  # characters; extraction takes seconds by then
_CHARSET = re.compile(rb"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_WIDER = {"gb2312": "gb18030", "gbk": "gb18030", "iso8859-1": "cp1252", "ascii": "cp1252"}  # as browsers read them


def readable(reply: Reply, url: str, encodings: Sequence[str]) -> tuple[str, str]:
    """The title, if there is one, and the text."""
    kind = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
    if reply.body.lstrip().startswith(b"%PDF-"):
        from assistant_tools.files.documents import pdf_text

        if reply.is_cut:
            raise ToolError(f"The PDF is over {len(reply.body):,} bytes. The user can raise web.max_download.")
        return "", pdf_text(reply.body)
    is_html = "html" in kind or (not kind and bool(re.match(rb"\W*<(!doctype )?html", reply.body[:200].lower())))
    try:
        text = _text(reply, is_html or "xml" in kind, encodings)
    except UsageError:
        raise ToolError(f"{url} is binary ({kind or 'of no stated type'}), not a page, text or PDF.") from None
    title, text = _from_html(text, url) if is_html and text.strip() else ("", text)
    if not text.strip():
        cause = " It may need JavaScript, which is not run." if is_html else ""
        raise ToolError(f"{url} has no readable text.{cause} Try another source.")
    return title, text


def pages_of(text: str) -> list[str]:
    """Cut at a line's end where there is one near."""
    pages, start = [], 0
    while start < len(text):
        end = start + PAGE
        if end < len(text):
            end = text.rfind("\n", start + PAGE // 2, end) + 1 or end
        pages.append(text[start:end])
        start = end
    return pages


def _text(reply: Reply, is_markup: bool, encodings: Sequence[str]) -> str:
    """In the character set that the server or the page declares; with none, it is read as a file is."""
    body = reply.body
    if reply.is_cut:  # these bytes are never part of a longer character
        body = body[: max(map(body.rfind, b'\n ,">')) + 1 or None]
    declared = _CHARSET.search(reply.headers.get("content-type", "").encode() + b" " + body[: 2048 * is_markup])
    if declared and b"\0" not in body[:2048]:
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(declared[1].decode()).name
            return body.decode(_WIDER.get(name, name), "replace").removeprefix("\ufeff")
    return decode(body, "The page", encodings).text


@lru_cache(maxsize=2)  # the next page of the same text is likely to be asked for
def _from_html(html: str, url: str) -> tuple[str, str]:
    from lxml import etree
    from lxml.html import HTMLParser, document_fromstring

    parser = HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    try:
        tree = document_fromstring(html[:LONGEST_HTML].encode(), parser)
    except etree.ParserError:
        return "", ""
    title = " ".join((tree.findtext(".//title") or "").split())[:200]
    etree.strip_elements(tree, "script", "style", "template", "title", "nav", "svg", "img", with_tail=False)
    tree.make_links_absolute(url, handle_failures="discard")
    try:
        text = _article(tree, url) or _whole(tree)
    except RecursionError:  # hundreds of tags that were never closed
        text = "\n".join(filter(None, map(str.strip, tree.itertext())))
    return title, text + ("\n\n[The rest is missing: the page is too long.]" if len(html) > LONGEST_HTML else "")


def _article(tree: Any, url: str) -> str:
    """The main text of a long page. Extraction drops lists of links and small tables, which may be all that a
    short page or an index has to say, so those get none."""
    length = len(" ".join(tree.text_content().split()))
    if length < SHORT:
        return ""
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")  # for trafilatura's downloader, which is not used
    import trafilatura

    text = trafilatura.extract(
        tree, url=url, output_format="markdown", include_comments=False, include_links=True, fast=length > LONG
    )
    return text if text and len(text) > length * MAIN_SHARE else ""


def _whole(tree: Any) -> str:
    from lxml.html import tostring
    from markdownify import markdownify

    html = tostring(tree, encoding="unicode")
    return markdownify(html, heading_style="atx", escape_underscores=False, escape_asterisks=False).strip()
