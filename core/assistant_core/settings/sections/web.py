"""Weather, search, news and market services."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr

from assistant_core.settings.sections.section import Section, Variable


class Web(Section):
    timeout: PositiveFloat = Field(10, description="Seconds for one request to a service; a page gets three times that")
    retries: int = Field(2, ge=0, le=5, description="After a passing failure of a service")
    max_download: PositiveInt = Field(20_000_000, description="Bytes of one page or PDF")

    searxng_url: Annotated[str | None, Variable("SEARXNG_URL")] = Field(None, description="Your SearXNG instance")
    tavily_key: Annotated[SecretStr | None, Variable("TAVILY_API_KEY")] = Field(None, description="For Tavily")
    brave_key: Annotated[SecretStr | None, Variable("BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY")] = Field(
        None, description="For Brave Search"
    )
    bocha_key: Annotated[SecretStr | None, Variable("BOCHA_API_KEY")] = Field(None, description="For Bocha")
    keyless: bool = Field(True, description="Whether searches may go to keyless Tavily and ddgs")
    ddgs: bool = Field(True, description="Whether the keyless chain ends with ddgs")
    feeds: dict[str, str] = Field({}, description="News feeds of your own, by names such as en-sports or zh-world")
    news_search_url: str | None = Field(None, description="An RSS news search, with {query} in it")

    geocoding_url: str = Field("https://geocoding-api.open-meteo.com/v1", description="Open-Meteo's place names")
    forecast_url: str = Field("https://api.open-meteo.com/v1", description="Open-Meteo's forecasts")
    open_meteo_key: Annotated[SecretStr | None, Variable("OPEN_METEO_API_KEY")] = Field(
        None, description="For Open-Meteo's paid hosts"
    )
    tavily_url: str = Field("https://api.tavily.com", description="Tavily's API")
    brave_url: str = Field("https://api.search.brave.com/res/v1", description="Brave Search's API")
    bocha_url: str = Field("https://api.bochaai.com/v1", description="Bocha's API")
    bbc_url: str = Field("https://feeds.bbci.co.uk", description="English headlines")
    chinanews_url: str = Field("https://www.chinanews.com.cn/rss", description="Chinese headlines")
    kr36_url: str = Field("https://36kr.com", description="Chinese technology headlines")
    tencent_url: str = Field("https://qt.gtimg.cn", description="Tencent's quotes")
    tencent_search_url: str = Field("https://smartbox.gtimg.cn", description="Tencent's company names")
    yahoo_url: str = Field("https://query1.finance.yahoo.com", description="Yahoo's quotes")
    frankfurter_url: str = Field("https://api.frankfurter.dev/v2", description="Exchange rates")
