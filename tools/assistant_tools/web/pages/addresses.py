"""Tells which web addresses lead to this machine or a private network. Nothing here touches the network."""

import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2

from assistant_core import ToolError
from assistant_core.permissions.needs import Need

LOCAL_NAMES = (".localhost", ".localdomain", ".local", ".internal", ".intranet", ".lan", ".home", ".corp", ".home.arpa")
NAT64 = ip_network("64:ff9b::/96")
# Python calls these global, in some versions or all. The last is Azure's host, which only its own machines reach.
ALSO_PRIVATE = tuple(map(ip_network, ("192.0.0.0/24", "fec0::/10", "168.63.129.16/32")))


def web_address(given: str, base: httpx2.URL | None = None) -> httpx2.URL:
    """The one spelling that is both checked and fetched, so that no two parsers can disagree about the host."""
    text = given.strip().strip("<>")
    has_scheme = base is not None or re.match(r"[a-zA-Z][\w+-]*:(?!\d+(?:[/?#]|$))", text)
    try:
        url = base.join(text) if base else httpx2.URL(text if has_scheme else f"https://{text.removeprefix('//')}")
        host = url.raw_host.decode()
        if url.scheme not in ("http", "https"):
            raise ToolError(f"Only http and https addresses can be fetched, not {text[:200]!r}. Files have read_file.")
        if not re.fullmatch(r"[\w.:-]+", host) or not 0 < (80 if url.port is None else url.port) < 65536:
            raise ValueError(host)
    except (httpx2.InvalidURL, ValueError):
        raise ToolError(f"{text[:200]!r} is not a valid address. Write it like https://example.com/page.") from None
    if address := literal_address(host):
        url = url.copy_with(host=str(address))
    return url.copy_with(scheme="http") if not has_scheme and is_local(host) else url


def need_for(url: httpx2.URL) -> Need:
    return Need("fetch", str(url), local=is_local(url.raw_host.decode()))


def is_local(host: str) -> bool:
    """Going by its spelling alone."""
    if address := literal_address(host):
        return is_private(address)
    name = host.lower().rstrip(".")
    return "." not in name or name.endswith(LOCAL_NAMES)


def literal_address(host: str) -> IPv4Address | IPv6Address | None:
    """In any spelling that the system takes for one, such as 127.1, 0x7f000001 or 2130706433."""
    with suppress(ValueError):
        return ip_address(host)
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host.rstrip(".")))
    return None


def is_private(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_private(inner)
    is_special = address.is_multicast or address.is_reserved or any(address in block for block in ALSO_PRIVATE)
    return is_special or not address.is_global
