import ddgs
import pytest
from ddgs.exceptions import DDGSException

from support.services import NOTHING, Answer, feed

KEY = "key-of-the-user"
CAPPED = {"error": {"code": "cap", "message": "Keyless cap reached", "retry_after_seconds": 60}}


@pytest.fixture(params=["searxng", "tavily", "brave", "bocha"])
def own(request, services):
    name = request.param
    return name, {"searxng_url": f"{services.url}/searxng/"} if name == "searxng" else {f"{name}_key": KEY}


@pytest.fixture
def scraped(monkeypatch):
    """What ddgs finds. Its addresses are fixed, so it cannot be pointed at a loopback server."""
    found = []

    def search(self, query, **options):
        if not found:
            raise DDGSException("No results found.")
        return found

    monkeypatch.setattr(
        ddgs, "DDGS", type("DDGS", (), {"__init__": lambda *_, **__: None, "text": search, "news": search})
    )
    return found


async def test_with_no_key_tavily_is_asked_in_keyless_mode(run, services):
    result = await run("search_web", query="tides & c++", max_results=2)
    assert result.content.startswith("1. tides & c++ 1\n2027-01-02 08:00 UTC\nhttps://news.example/1\nAbout tides")
    assert "3. " not in result.content and result.content.endswith("Source: Tavily (keyless).")
    (request,) = services.requests
    assert request.headers["x-tavily-access-mode"] == "keyless" and "authorization" not in request.headers


@pytest.mark.parametrize(("tool", "argument"), [("search_web", "query"), ("search_news", "keyword")])
async def test_the_users_provider_alone_is_asked_even_if_it_finds_nothing(run, services, own, tool, argument):
    name, web = own
    assert "潮汐 1\n2027-01-02 08:00 UTC" in (await run(tool, web, **{argument: "潮汐"})).content
    empty = await run(tool, web, **{argument: NOTHING})
    assert empty.content.startswith("Nothing was found") and not empty.is_error
    assert {request.service for request in services.requests} == {name}
    assert (KEY in str(services.requests[0].headers)) == (name != "searxng")


@pytest.mark.parametrize("answer", [Answer("", 429), Answer({"detail": {"error": "x"}}, 401), "<html>Robot?", CAPPED])
async def test_a_failing_provider_falls_to_the_next_which_gets_no_key(run, services, own, scraped, answer):
    name, web = own
    scraped.append({"title": "Tides", "href": "https://sea.example/", "body": "Why seas rise."})
    services.script(name, answer)
    result = await run("search_web", web | {"ddgs": True}, query="tides")
    assert not result.is_error and f"{name} failed" in result.content.lower()
    assert not any(KEY in str(request) for request in services.requests if request.service != name)


async def test_a_key_does_not_follow_a_redirect(run, services):
    services.script("brave", Answer("", 302, {"location": f"{services.url}/elsewhere"}))
    await run("search_web", {"brave_key": KEY}, query="tides")
    assert not services.asked("elsewhere")


async def test_when_all_fail_each_cause_is_given(run, services, scraped):
    services.script("searxng", {"results": [], "unresponsive_engines": [["google", "timeout"]]})
    services.script("tavily", Answer(CAPPED, 429))
    result = await run("search_web", {"searxng_url": f"{services.url}/searxng", "ddgs": True}, query="tides")
    assert result.is_error and len(services.asked("tavily")) == 1
    for cause in ("engines did not answer (google)", "Keyless cap reached", "blocked or found nothing"):
        assert cause in result.content


async def test_with_keyless_off_no_query_leaves(run, services):
    result = await run("search_web", {"keyless": False}, query="tides")
    assert result.is_error and "TAVILY_API_KEY" in result.content and not services.requests


@pytest.mark.parametrize("category", ["technology", "sports", "politics", "entertainment", "world", "business"])
@pytest.mark.parametrize(("language", "title"), [("en", "Comet seen"), ("zh", "彗星来了")])
async def test_headlines_have_date_source_and_link_and_are_fresh(run, category, language, title):
    content = (await run("search_news", category=category, language=language)).content
    headline, facts, link, snippet, *_ = content.splitlines()
    assert headline.startswith(f"1. {title}") and link.startswith("https://paper.example/") and snippet == "More on it."
    assert facts.split(" UTC · ")[1] in ("BBC News", "中国新闻网", "36氪")
    assert "Old story" not in content


@pytest.mark.parametrize("arguments", [{"category": "体育"}, {"keyword": "体育新闻"}])
async def test_chinese_words_choose_the_chinese_feed(run, arguments):
    assert "彗星来了（sports）" in (await run("search_news", **arguments)).content


@pytest.mark.parametrize(
    "answer", ["<html>Blocked</html>", feed(("Dead", "https://a.example/1", 999)), Answer("", 500)]
)
async def test_a_blocked_or_dead_feed_falls_to_a_search(run, services, answer):
    services.script("bbc", answer)
    content = (await run("search_news", category="Sport")).content
    assert content.startswith("1. sports news 1") and "BBC News failed" in content


async def test_with_no_search_to_be_had_the_headlines_are_searched(run, services):
    services.script("tavily", Answer(CAPPED, 429))
    assert "彗星来了" in (await run("search_news", keyword="彗星")).content
    assert (await run("search_news", keyword="volcano")).is_error


async def test_the_users_own_feeds_and_rss_search(run, services):
    wrapped = "https://bing.example/news/apiclick.aspx?a=1&amp;url=https%3A%2F%2Fpaper.example%2Fstory"
    services.script("mine", feed(("Chip plant opens", wrapped, 1)))
    web = {"feeds": {"en-world": f"{services.url}/mine"}, "news_search_url": f"{services.url}/mine?q={{query}}&f=rss"}
    for arguments in ({}, {"keyword": "chips&x=1"}):
        assert "\nhttps://paper.example/story\n" in (await run("search_news", web, **arguments)).content
    assert services.requests[-1].query == {"q": "chips&x=1", "f": "rss"}


async def test_a_catch_all_category_adds_nothing_to_a_keyword(run, services):
    await run("search_news", keyword="chips", category="all")
    assert services.asked("tavily")[0].query["query"] == "chips"
