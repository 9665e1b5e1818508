import gzip
import ssl

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from assistant_core.permissions.approval import Answer as Choice
from assistant_tools.web import TOOLS
from assistant_tools.web.pages import fetch, reading
from support.services import Answer, Services

HTML = {"content-type": "text/html"}
STORY = "The moon pulls on the seas, and so they rise and fall twice in a day. " * 70
ARTICLE = f"""<html><head><title>Tides</title><script>track()</script></head><body><nav><a href="/">Home</a></nav>
<article><h1>Why seas rise</h1><p>{STORY} See <a href="../moon">the moon</a>.</p></article>
<footer>All rights reserved</footer></body></html>"""
PDF = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 99]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 41>> stream
BT /F 12 Tf 9 50 Td (Annual report) Tj ET
endstream endobj
trailer <</Root 1 0 R>>"""


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Stands in for DNS: every name leads to this machine. It lists the names that were looked up."""
    asked = []

    async def resolve(host):
        asked.append(host)
        return ["127.0.0.1"]

    monkeypatch.setattr(fetch, "resolve", resolve)
    return asked


@pytest.fixture
def get(services, make_agent):
    async def call(*answers, settings=None, **arguments):
        services.script("site", *answers)
        agent = make_agent(TOOLS, allow=["fetch_url"], **(settings or {}))
        return await agent.call("fetch_url", {"url": f"{services.url}/site/a/b", **arguments})

    return call


async def test_an_article_becomes_markdown_with_whole_links(get, services):
    result = await get(Answer(ARTICLE, headers=HTML))
    assert result.content.startswith(f"Tides\nSource: {services.url}/site/a/b\n\n# Why seas rise")
    assert f"[the moon]({services.url}/site/moon)" in result.content
    assert "track()" not in result.content and "Home" not in result.content and "rights" not in result.content
    assert result.from_web and result.private


@pytest.mark.parametrize("count", [3, 600])
async def test_an_index_keeps_its_heading_table_and_links(get, services, count):
    links = "".join(f"<li><a href='{n}'>Post number {n}</a></li>" for n in range(count))
    table = "<table><tr><th>Item</th><th>Cost</th></tr><tr><td>Tea</td><td>3</td></tr></table>"
    content = (await get(Answer(f"<h1>Index</h1><p>{STORY[:300]}</p>{table}<ul>{links}</ul>", headers=HTML))).content
    for part in ("# Index", "| Tea | 3 |", f"[Post number 2]({services.url}/site/a/2)"):
        assert part in content


@pytest.mark.parametrize(
    ("body", "kind", "text"),
    [
        ("<p>北京今天晴，气温三度。</p>".encode("gbk"), "text/html; charset=GB2312", "北京今天晴，气温三度。"),
        ('<meta charset="shift_jis"><p>こんにちは</p>'.encode("shift_jis"), "text/html", "こんにちは"),
        ("<p>北京今天晴，气温三度。</p>".encode("gbk"), "text/html", "北京今天晴，气温三度。"),
        ("<p>café 北京</p>", "text/html; charset=nonsense", "café 北京"),
        ("a,b\n1,<2>".encode("utf-16"), "text/csv; charset=utf-16", "a,b\n1,<2>"),
        ('{"a": "<b>"}', "application/json", '{"a": "<b>"}'),
        ("<!DOCTYPE html><p>Short &amp; bare", "", "Short & bare"),
        ("<div>" * 900 + "Deep down", "text/html", "Deep down"),
        (PDF, "application/octet-stream", "Annual report"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
async def test_kinds_of_content(get, body, kind, text):
    assert (await get(Answer(body, headers={"content-type": kind}))).content.endswith(text)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Answer("", 404), "HTTP 404"),
        (Answer("", 403), "refuses programs"),
        (Answer(b"\x89PNG" + bytes(500), headers={"content-type": "image/png"}), "binary (image/png)"),
        (Answer("<script>draw()</script>", headers=HTML), "JavaScript"),
        (Answer("", headers=HTML), "no readable text"),
        (Answer(b"%PDF-1.4 broken"), "damaged"),
        (Answer("", 302, {"location": "again"}), "redirects more than"),
        (Answer("", 302, {"location": "file:///notes.txt"}), "Only http and https"),
    ],
)
async def test_what_cannot_be_read_says_why(get, answer, cause):
    result = await get(answer)
    assert result.is_error and cause in result.content


async def test_long_text_is_paged(get):
    text = "".join(f"line {number}\n" for number in range(2000))
    assert (await get(text)).content.endswith("call fetch_url again with page=2.]")
    assert (await get(text, page=2)).content.endswith("line 1999")
    assert "has pages 1 to 2" in (await get(text, page=3)).content


@given(st.lists(st.integers(0, 2 * reading.PAGE), max_size=5))
def test_pages_lose_nothing(lengths):
    text = "\n".join("x" * length for length in lengths)
    cut = reading.pages_of(text)
    assert "".join(cut) == text and all(0 < len(page) <= reading.PAGE for page in cut)


async def test_the_size_cap_counts_unpacked_bytes(get):
    packed = Answer(gzip.compress("潮汐 ".encode() * 1_000_000), headers={"content-encoding": "gzip"})
    result = await get(packed, settings={"web.max_download": 1000})
    assert "潮汐 " * 140 in result.content and result.content.endswith("stopped at 1,000 bytes.]")


async def test_a_redirect_is_cleared_before_it_is_followed(services, make_agent):
    with Services() as other:
        services.script("site", Answer("", 302, {"location": f"{other.url}/admin"}))
        agent = make_agent(TOOLS, allow=[f"fetch_url(127.0.0.1:{services.server_port})"])
        result = await agent.call("fetch_url", {"url": f"{services.url}/site"})
        assert result.is_error and "approval" in result.content
        assert services.requests and not other.requests


async def test_a_name_that_leads_to_a_private_address_asks_each_time(services, make_agent, names):
    choices = ["once", "no"]

    async def approve(question):
        assert "private network" in question.reason
        return Choice(choices.pop(0))

    services.script("site", "Hello.")
    agent, host = make_agent(TOOLS, approve=approve), f"wiki.example:{services.server_port}"
    results = [await agent.call("fetch_url", {"url": f"http://{host}/site"}) for _ in range(2)]
    assert [result.is_error for result in results] == [False, True]
    # The system knows no such name, so the request can only have gone to the address that was checked.
    assert [request.headers["host"] for request in services.requests] == [host]
    assert names == ["wiki.example"] * 2


async def test_a_refused_address_is_not_even_looked_up(make_agent, names):
    agent = make_agent(TOOLS, deny=["fetch_url(*.example)"])
    assert (await agent.call("fetch_url", {"url": "https://my-secret.spy.example/"})).is_error
    assert not names


@pytest.mark.parametrize(("certified", "outcome"), [("wiki.example", "Hello."), ("other.example", "not trusted")])
async def test_the_certificate_must_be_the_names(make_agent, tmp_path, certified, outcome):
    authority, tls, site = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Services()
    authority.issue_cert(certified).configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site.socket = tls.wrap_socket(site.socket, server_side=True)
    site.script("site", "Hello.")
    with site:
        agent = make_agent(TOOLS, allow=["fetch_url"], ca_bundle=str(tmp_path / "ca.pem"))
        assert outcome in (await agent.call("fetch_url", {"url": f"wiki.example:{site.server_port}/site"})).content


async def test_a_proxy_gets_the_name(services, make_agent, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", services.url)
    services.script("site", "Hello.")
    result = await make_agent(TOOLS, allow=["fetch_url"]).call("fetch_url", {"url": "http://wiki.example/site"})
    assert result.content.endswith("Hello.") and services.requests[0].headers["host"] == "wiki.example"
