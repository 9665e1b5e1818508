"""Web search: the user's own providers first, then those that need no key."""

import asyncio
from dataclasses import dataclass
from functools import partial

from pydantic import SecretStr

from assistant_core import Result, ToolError
from assistant_core.settings.schema import Settings
from assistant_core.tooling.invoke import invoke
from assistant_tools.web.search.hits import Hit, listed
from assistant_tools.web.service import Provider, ServiceError, call, first_answer, is_chinese

MOST_RESULTS = 20
LONGEST_QUERY = 400
OWN_PROVIDER = "Set TAVILY_API_KEY, BRAVE_API_KEY, BOCHA_API_KEY or SEARXNG_URL for a provider of your own."


@dataclass(frozen=True)
class Query:
    text: str
    count: int
    news: bool = False

    def __post_init__(self) -> None:
        if not 0 < len(self.text) <= LONGEST_QUERY:
            raise ToolError(f"Give a few words to search for, in at most {LONGEST_QUERY} characters.")


async def search(settings: Settings, text: str, count: int) -> Result:
    query = Query(" ".join(text.split()), min(max(count, 1), MOST_RESULTS))
    if not (chain := providers(settings, query)):
        raise ToolError(f"There is no search provider, since web.keyless is off. {OWN_PROVIDER}")
    hits, source = await first_answer(chain)
    return listed(hits, query.count, repr(query.text), source)


def providers(settings: Settings, query: Query) -> list[Provider[list[Hit]]]:
    web = settings.web
    known = [
        (web.searxng_url, "SearXNG", "Check SEARXNG_URL; a 403 means that its search.formats lacks json.", _searxng),
        (web.tavily_key, "Tavily", "Check TAVILY_API_KEY and its quota.", _tavily),
        (web.brave_key, "Brave", "Check BRAVE_API_KEY and its quota.", _brave),
        (web.bocha_key, "Bocha", "Check BOCHA_API_KEY and its balance.", _bocha),
        (web.keyless and not web.tavily_key, "Tavily (keyless)", OWN_PROVIDER, _tavily),
        (web.keyless and web.ddgs, "ddgs", OWN_PROVIDER, _ddgs),
    ]
    return [Provider(name, fix, partial(ask, settings, query)) for is_set, name, fix, ask in known if is_set]


async def _searxng(settings: Settings, query: Query) -> list[Hit]:
    params = {"q": query.text, "format": "json", "categories": "news" if query.news else "general"}
    base = (settings.web.searxng_url or "").rstrip("/").removesuffix("/search")
    found = (await call(settings, base, "/search", params=params)).json()
    if not found["results"] and found.get("unresponsive_engines"):
        raise ServiceError(f"its engines did not answer ({', '.join(e[0] for e in found['unresponsive_engines'])})")
    return [Hit(r.get("title"), r["url"], r.get("content"), r.get("publishedDate")) for r in found["results"]]


async def _tavily(settings: Settings, query: Query) -> list[Hit]:
    key = settings.web.tavily_key
    headers = _bearer(key) if key else {"x-tavily-access-mode": "keyless"}
    body = {"query": query.text, "max_results": query.count, "topic": "news" if query.news else "general"}
    reply = await call(settings, settings.web.tavily_url, "/search", headers=headers, json=body)
    if "error" in (found := reply.json()):  # the keyless cap
        raise ServiceError(reply.complaint)
    return [Hit(r.get("title"), r["url"], r.get("content"), r.get("published_date")) for r in found["results"]]


async def _brave(settings: Settings, query: Query) -> list[Hit]:
    params = {"q": query.text, "count": query.count} | ({} if query.news else {"text_decorations": "false"})
    if is_chinese(query.text):
        params["search_lang"] = "zh-hans"
    path = "/news/search" if query.news else "/web/search"
    headers = {"x-subscription-token": _plain(settings.web.brave_key), "accept": "application/json"}
    reply = await call(settings, settings.web.brave_url, path, headers=headers, params=params)
    if "error" in (found := reply.json()):
        raise ServiceError(reply.complaint)
    results = (found if query.news else found.get("web", {})).get("results", [])
    return [Hit(r.get("title"), r["url"], r.get("description"), r.get("page_age") or r.get("age")) for r in results]


async def _bocha(settings: Settings, query: Query) -> list[Hit]:
    body = {"query": query.text, "count": query.count, "freshness": "oneWeek" if query.news else "noLimit"}
    headers = _bearer(settings.web.bocha_key)
    reply = await call(settings, settings.web.bocha_url, "/web-search", headers=headers, json=body)
    if not (data := reply.json().get("data")):
        raise ServiceError(reply.complaint)
    results = (data.get("webPages") or {}).get("value") or []
    return [Hit(r.get("name"), r["url"], r.get("snippet"), r.get("datePublished"), r.get("siteName")) for r in results]


async def _ddgs(settings: Settings, query: Query) -> list[Hit]:
    def ask() -> list[Hit]:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException

        engine = DDGS(timeout=max(1, int(settings.web.timeout / 2)), verify=settings.ca_bundle or True)
        options = {"region": "cn-zh" if is_chinese(query.text) else "us-en", "max_results": query.count}
        try:
            if query.news:  # not Bing, whose "3 hours ago" the library reads as three days
                found = engine.news(query.text, backend="duckduckgo,yahoo", **options)
            else:  # left to itself, it asks two encyclopedias first
                found = engine.text(query.text, backend="duckduckgo,yahoo,startpage", **options)
        except DDGSException as error:
            unsure = "it was blocked or found nothing, and cannot tell which"
            raise ServiceError(unsure if "No results" in str(error) else str(error)[:200]) from None
        return [Hit(r.get("title"), r.get("href") or r["url"], *map(r.get, ("body", "date", "source"))) for r in found]

    try:
        hits: list[Hit] = await asyncio.wait_for(invoke(ask, {}), 2 * settings.web.timeout)
    except TimeoutError:
        raise ServiceError(f"no answer within {2 * settings.web.timeout:g} s") from None
    return hits


def _bearer(key: SecretStr | None) -> dict[str, str]:
    return {"authorization": f"Bearer {_plain(key)}"}


def _plain(key: SecretStr | None) -> str:
    return key.get_secret_value() if key else ""
