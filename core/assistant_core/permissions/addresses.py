"""Web addresses: how a rule's scope matches them, and whether a text holds one."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from assistant_core.errors import ToolError
from assistant_core.permissions.rules import HOST

# In Chinese, words touch an address on both sides, so only ASCII counts as more of it.
_START = r"(?:https?://|(?<![\w.@/:%=?&#~+-]))"
_END = r"""/?(?:#|(?=[.,;:!?)'*_]*(?:[\s"<>\]`\\|]|[^\x00-\x7f]|$)))"""


class Address:
    def __init__(self, url: str) -> None:
        try:
            self._parts = urlsplit(url if "://" in url else f"https://{url}")
            self.port = self._parts.port or (80 if self._parts.scheme == "http" else 443)
        except ValueError:
            raise ToolError(f"{url!r} is not a valid address.") from None
        if not self._parts.hostname or not re.fullmatch(r"[\w.:-]+", self._parts.hostname) or "\\" in url.split("?")[0]:
            raise ToolError(f"{url!r} is not a valid address.")
        self.host = _plain_host(self._parts.hostname)

    def matches(self, scope: str, *, broadly: bool) -> bool:
        """Read broadly, as a deny rule is, a host includes those under it."""
        wanted = re.fullmatch(HOST, scope)
        if not wanted or (wanted["port"] and int(wanted["port"]) != self.port):
            return False
        host = _plain_host(wanted["host"].strip("[]"))
        return fnmatchcase(self.host, host) or (broadly and fnmatchcase(self.host, f"*.{host}"))

    def scope(self, *, with_port: bool) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if with_port else host

    def is_in(self, text: str) -> bool:
        """Whether a text has this very address. Only differences that can carry no message are overlooked."""
        parts = self._parts
        hosts = {parts.netloc}
        with suppress(UnicodeError):
            hosts.add(parts.netloc.encode().decode("idna"))
        rest = f"{parts.path}?{parts.query}" if parts.query else parts.path.removesuffix("/")
        pattern = f"{_START}(?i:{'|'.join(map(re.escape, hosts))}){re.escape(_readable(rest))}{_END}"
        return bool(re.search(pattern, _readable(text), re.ASCII))

    def echoes(self, text: str) -> bool:
        """Whether this address could have been made of a text by changing its case, punctuation or encoding."""
        return _letters(self._parts.netloc + self._parts.path + self._parts.query) in _letters(text)


def _plain_host(host: str) -> str:
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    return host.lower().rstrip(".")


def _readable(text: str) -> str:
    return re.sub(r"(?:%[89a-fA-F][\da-fA-F])+", lambda match: unquote(match[0], errors="surrogateescape"), text)


def _letters(text: str) -> str:
    from unicodedata import normalize

    return re.sub(r"[\W_]", "", normalize("NFKC", unquote(text)).casefold())
