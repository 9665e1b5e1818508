"""Weather, search, news, pages and markets. None needs a key."""

from typing import Annotated

from pydantic import Field

from assistant_core import Context, Result, Tool, tool
from assistant_core.permissions.needs import Need

MINUTE = 60
# The model is shown these choices, but other spellings, such as F or 科技, are understood too.
Unit = Annotated[str, Field(json_schema_extra={"enum": ["celsius", "fahrenheit"]})]
Language = Annotated[str, Field(json_schema_extra={"enum": ["en", "zh"]})]
Category = Annotated[
    str, Field(json_schema_extra={"enum": ["technology", "sports", "politics", "entertainment", "world", "business"]})
]


@tool(
    effect="network",
    cache=10 * MINUTE,
    rate=(60, MINUTE),
    examples=[
        ("Will it rain in Oslo tomorrow?", {"location": "Oslo"}),
        ("上海天气怎么样？", {"location": "上海"}),
        ("How hot is Miami now, in Fahrenheit?", {"location": "Miami", "unit": "fahrenheit"}),
    ],
)
async def get_weather(context: Context, location: str, unit: Unit | None = None, days: int = 3) -> Result:
    """Weather now and the daily forecast, for a place such as "Paris, Texas"."""
    from assistant_tools.web.weather.forecast import report

    return await report(context.settings, location, unit or "celsius", days)


@tool(
    effect="network",
    cache=15 * MINUTE,
    rate=(30, MINUTE),
    examples=[
        ("Look up who designed the Sydney Opera House.", {"query": "Sydney Opera House architect"}),
        ("Search online for cheap flights to Malta", {"query": "cheap flights to Malta"}),
        ("Who won last night's match in Turin?", {"query": "Turin match last night winner"}),
    ],
)
async def search_web(context: Context, query: str, max_results: int = 5) -> Result:
    """Search the web."""
    from assistant_tools.web.search.engines import search

    return await search(context.settings, query, max_results)


@tool(
    effect="network",
    cache=5 * MINUTE,
    rate=(30, MINUTE),
    examples=[
        ("Any news about electric cars?", {"keyword": "electric cars"}),
        ("今天有什么体育新闻？", {"category": "sports", "language": "zh"}),
        ("Top world headlines, please", {"category": "world"}),
    ],
)
async def search_news(
    context: Context, keyword: str | None = None, category: Category | None = None, language: Language | None = None
) -> Result:
    """Recent news by keyword, or a category's headlines."""
    from assistant_tools.web.search.news import news

    return await news(context.settings, keyword or "", category or "", language or "")


def _fetching(url: str) -> list[Need]:
    from assistant_tools.web.pages.addresses import need_for, web_address

    return [need_for(web_address(url))]


@tool(
    effect="network",
    needs=_fetching,
    cache=5 * MINUTE,
    rate=(60, MINUTE),
    examples=[
        ("How many rooms are listed at http://10.0.0.5:8080/inn?", {"url": "http://10.0.0.5:8080/inn"}),
        ("Summarise https://example.com/report", {"url": "https://example.com/report"}),
        ("What does http://shop.example/faq say about returns?", {"url": "http://shop.example/faq"}),
    ],
)
async def fetch_url(context: Context, url: str, page: int = 1) -> Result:
    """Read a web page or online PDF as Markdown."""
    from assistant_tools.web.pages.fetch import fetch

    return await fetch(context, url, page)


@tool(
    effect="network",
    cache=MINUTE / 2,
    rate=(60, MINUTE),
    examples=[("What is Microsoft trading at?", {"symbol": "MSFT"}), ("茅台股价多少？", {"symbol": "茅台"})],
)
async def get_stock_quote(context: Context, symbol: str) -> Result:
    """A share's latest price, by company name or symbol: AAPL, 0700.HK, 600519."""
    from assistant_tools.web.markets.stocks import quote

    return await quote(context.settings, symbol)


@tool(
    effect="network",
    cache=60 * MINUTE,
    rate=(60, MINUTE),
    examples=[
        ("How much is 250 euros in yen?", {"amount": 250, "from_currency": "EUR", "to_currency": "JPY"}),
        ("Convert 40 Swiss francs to dollars", {"amount": 40, "from_currency": "CHF", "to_currency": "USD"}),
    ],
)
async def convert_currency(
    context: Context, from_currency: str, to_currency: str, amount: float = 1, date: str | None = None
) -> Result:
    """Convert money at the latest rate, or that of a past date."""
    from assistant_tools.web.markets.currency import convert

    return await convert(context.settings, amount, from_currency, to_currency, date or "")


TOOLS: list[Tool] = [get_weather, search_web, search_news, fetch_url, get_stock_quote, convert_currency]
