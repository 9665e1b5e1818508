"""Downloads a page, with every hop cleared before anything is sent to it."""

import socket
from dataclasses import replace
from ipaddress import ip_address

import httpx2

from assistant_core import Context, Result, ToolError
from assistant_core.network import http_client, proxy_for
from assistant_core.settings.schema import Settings
from assistant_core.tooling.invoke import invoke
from assistant_tools.web.pages.addresses import is_private, literal_address, need_for, web_address
from assistant_tools.web.pages.reading import pages_of, readable
from assistant_tools.web.service import Reply, ServiceError, send

MOST_REDIRECTS = 10
MOST_ADDRESSES = 4
REDIRECTS = (301, 302, 303, 307, 308)
ACCEPT = "text/markdown, text/html;q=0.9, */*;q=0.8"


async def fetch(context: Context, given: str, page: int) -> Result:
    url, reply, is_local = await _download(context, web_address(given))
    url = url.copy_with(userinfo=b"")
    title, text = await invoke(readable, {"reply": reply, "url": str(url), "encodings": context.settings.encodings})
    pages = pages_of(text)
    if not 1 <= page <= len(pages):
        raise ToolError(f"There is no page {page}: {url} has pages 1 to {len(pages)}.")
    part = f"page {page} of {len(pages)}" if len(pages) > 1 else ""
    lines = [title, f"Source: {url}" + (part and f" ({part})"), "", pages[page - 1]]
    if page < len(pages):
        lines.append(f"\n[For more, call fetch_url again with page={page + 1}.]")
    elif reply.is_cut:
        lines.append(f"\n[The rest is missing: the download stopped at {len(reply.body):,} bytes.]")
    summary = ", ".join(filter(None, [title or url.host, part, f"{len(pages[page - 1]):,} characters"]))
    return Result("\n".join(lines).strip(), summary, private=is_local)


async def _download(context: Context, url: httpx2.URL) -> tuple[httpx2.URL, Reply, bool]:
    """The last address, its reply, and whether any hop was private."""
    was_local = False
    for _ in range(MOST_REDIRECTS + 1):
        # Looking a name up already sends it out, so the address is cleared by its spelling first.
        need = need_for(url)
        await context.require(need)
        addresses = await resolve(url.raw_host.decode())
        if is_local := need.local or any(is_private(ip_address(address)) for address in addresses):
            await context.require(replace(need, local=True))
        was_local |= is_local
        try:
            reply = await _get(url, addresses, context.settings)
        except ServiceError as error:
            raise ToolError(f"Could not fetch {url}: {error}.") from None
        if reply.status in REDIRECTS and "location" in reply.headers:
            url = web_address(reply.headers["location"], base=url)
        elif reply.status >= 300:
            advice = "The site refuses programs or wants a login." if reply.status in (401, 403) else ""
            raise ToolError(f"Could not fetch {url}: HTTP {reply.status}. {advice or 'Try another source.'}")
        else:
            return url, reply, was_local
    raise ToolError(f"Could not fetch {url}: it redirects more than {MOST_REDIRECTS} times.")


async def resolve(host: str) -> list[str]:
    """Empty for a name that is unknown here; a proxy may know it all the same."""
    if literal_address(host):
        return [host]
    try:
        found = await invoke(socket.getaddrinfo, {"host": host, "port": None, "type": socket.SOCK_STREAM})
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(entry[4][0] for entry in found))


async def _get(url: httpx2.URL, addresses: list[str], settings: Settings) -> Reply:
    """Connects to the addresses that were checked, so that the name cannot lead elsewhere by now."""
    headers, seconds = {"accept": ACCEPT, "host": url.netloc.decode()}, 3 * settings.web.timeout
    async with http_client(str(url), settings.ca_bundle, headers=headers) as client:
        if proxy_for(str(url)):  # the proxy looks the name up itself
            return await send(client, [url], settings, seconds)
        if not addresses:
            raise ServiceError("no such host is known, or there is no network")
        pinned = [url.copy_with(host=address) for address in addresses[:MOST_ADDRESSES]]
        return await send(client, pinned, settings, seconds, extensions={"sni_hostname": url.raw_host.decode()})
