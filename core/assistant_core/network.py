"""One way to reach any server: through the user's proxy and certificates, except on this machine."""

import ipaddress
import ssl
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from assistant_core.errors import UsageError

if TYPE_CHECKING:
    import httpx2


def is_loopback(url: str) -> bool:
    try:
        parts = urlsplit(url)
        if "\\" in parts.netloc:  # parsers disagree on where such a host ends
            return False
        return parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


def http_client(url: str, ca_bundle: str | None = None, **options: Any) -> "httpx2.AsyncClient":
    """A client for requests to the host of `url`."""
    import httpx2

    try:
        if is_loopback(url) and url.startswith("http:"):
            verify: ssl.SSLContext | bool = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # loading certificates takes time
        else:
            verify = ssl.create_default_context(cafile=ca_bundle) if ca_bundle else True
    except OSError as error:
        raise UsageError(f"Cannot read the certificates in {ca_bundle}: {error.strerror}. Check ca_bundle.") from None
    try:
        return httpx2.AsyncClient(verify=verify, proxy=proxy_for(url), trust_env=False, **options)
    except (ValueError, httpx2.InvalidURL):
        advice = "Write it as http://HOST:PORT or socks5://HOST:PORT."
        raise UsageError(f"HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY cannot be read. {advice}") from None


def proxy_for(url: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or is_loopback(url) or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    scheme, _, address = proxy.rpartition("://")
    return f"{'socks5' if scheme == 'socks' else scheme or 'http'}://{address}"  # desktops write `socks://`
