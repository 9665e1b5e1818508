"""Headlines from publishers' feeds, and news searches by keyword."""

import asyncio
import io
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import parse_qs, quote, urlsplit

from assistant_core import Result, ToolError
from assistant_core.settings.schema import Settings
from assistant_core.tooling.invoke import invoke
from assistant_tools.web.search.engines import Query, providers
from assistant_tools.web.search.hits import Hit, listed
from assistant_tools.web.service import Provider, ServiceError, call, first_answer, is_chinese

SHOWN = 8
FRESH = timedelta(days=7)  # a dead feed goes on answering with its last items
# Each category's Chinese name, its path at the BBC and at China News Service, and its other spellings.
CATEGORIES = {
    "technology": ("科技", "news/technology", "", "tech 技术"),
    "sports": ("体育", "sport", "sports", "sport"),
    "politics": ("时政", "news/politics", "china", "political 政治 国内"),
    "entertainment": ("娱乐", "news/entertainment_and_arts", "culture", "culture arts 文娱 文化"),
    "world": ("国际", "news/world", "world", "international general top all headlines 世界"),
    "business": ("财经", "news/business", "finance", "finance economy 商业 经济"),
}


async def news(settings: Settings, keyword: str, category: str, language: str) -> Result:
    keyword = " ".join(keyword.split())
    in_chinese = language.lower().startswith(("zh", "ch", "cn", "中")) if language else is_chinese(keyword + category)
    if keyword.lower().endswith((" news", "新闻")) and (named := _category(keyword)):  # "sports news" is a category
        keyword, category = "", category or named
    if category and not _category(category):
        raise ToolError(f"There is no category {category!r}. Use {', '.join(CATEGORIES)}, or give it as the keyword.")
    category, language = _category(category), "zh" if in_chinese else "en"
    if keyword and category == "world":  # it narrows nothing, and models also write it as "all" or "general"
        category = ""
    topic = CATEGORIES[category or "world"][0] if in_chinese else category or "world"
    if keyword:
        query = Query(f"{keyword} {topic}" if category else keyword, SHOWN, news=True)
        chain = [*searchers(settings, query), _in_headlines(settings, keyword, category, language)]
    else:
        query = Query(f"{topic}新闻" if in_chinese else f"{topic} news", SHOWN, news=True)
        chain = [headlines(settings, category or "world", language), *searchers(settings, query)]
    hits, source = await first_answer(chain)
    return listed(hits, SHOWN, repr(query.text), source, as_news=True)


def headlines(settings: Settings, category: str, language: str) -> Provider[list[Hit]]:
    web, (_, bbc, chinanews, _), setting = settings.web, CATEGORIES[category], f"{language}-{category}"
    if url := web.feeds.get(setting):
        name = Hit("", url).site
    elif language == "en":
        name, url = "BBC News", f"{web.bbc_url.rstrip('/')}/{bbc}/rss.xml"
    elif chinanews:
        name, url = "中国新闻网", f"{web.chinanews_url.rstrip('/')}/{chinanews}.xml"
    else:
        name, url = "36氪", f"{web.kr36_url.rstrip('/')}/feed"

    async def ask() -> list[Hit]:
        oldest = (datetime.now(UTC) - FRESH).isoformat()
        if fresh := [hit for hit in await _feed(settings, url, name) if not hit.date or hit.date > oldest]:
            return fresh
        raise ServiceError(f"its feed has nothing from the last {FRESH.days} days")

    return Provider(name, f"Check the connection, or give {setting} another feed under [web.feeds].", ask)


def searchers(settings: Settings, query: Query) -> list[Provider[list[Hit]]]:
    chain = providers(settings, query)
    if template := settings.web.news_search_url:
        ask = partial(_feed, settings, template.replace("{query}", quote(query.text, safe="")))
        chain.insert(0, Provider(Hit("", template).site, "Check web.news_search_url.", ask))
    return chain


def _in_headlines(settings: Settings, keyword: str, category: str, language: str) -> Provider[list[Hit]]:
    """The last resort, and in mainland China perhaps the only one that needs no key."""

    async def ask() -> list[Hit]:
        feeds = [headlines(settings, name, language).answer() for name in ([category] if category else CATEGORIES)]
        answers = await asyncio.gather(*feeds, return_exceptions=True)
        hits = [hit for answer in answers if isinstance(answer, list) for hit in answer]
        words = keyword.casefold().split()
        if found := [hit for hit in hits if all(word in f"{hit.title} {hit.snippet}".casefold() for word in words)]:
            return sorted(found, key=lambda hit: hit.date or "", reverse=True)
        raise ServiceError("none of them mentions it" if hits else "no feed answered")

    return Provider("The latest headlines", "They are only a stand-in for a search.", ask)


async def _feed(settings: Settings, url: str, publisher: str = "") -> list[Hit]:
    """Newest first."""
    hits: list[Hit] = await invoke(_items, {"body": (await call(settings, url)).body, "publisher": publisher})
    return sorted(hits, key=lambda hit: hit.date or "", reverse=True)


def _items(body: bytes, publisher: str) -> list[Hit]:
    import feedparser

    feed = feedparser.parse(io.BytesIO(body))  # given bytes, it would try them as a file's name
    if not feed.get("version"):
        raise ServiceError("it sent something other than a feed, perhaps a block page")
    hits = []
    for entry in feed.entries:
        link, stamp = entry.get("link", ""), entry.get("published_parsed") or entry.get("updated_parsed")
        if "/apiclick.aspx" in link:  # Bing wraps the article's address
            link = parse_qs(urlsplit(link).query).get("url", [link])[0]
        date = datetime(*stamp[:5]).replace(tzinfo=UTC).isoformat() if stamp else None
        source = entry.get("source", {}).get("title") or entry.get("news_source") or publisher
        if urlsplit(link).path.strip("/") and not link.endswith("/index.shtml"):  # a section's own page is no news
            hits.append(Hit(entry.get("title"), link, entry.get("summary"), date, source))
    return hits


def _category(word: str) -> str:
    word = word.strip().lower().removesuffix(" news").removesuffix("新闻")
    spelt = (name for name, (chinese, _, _, others) in CATEGORIES.items() if word in (name, chinese, *others.split()))
    return next(spelt, "")
