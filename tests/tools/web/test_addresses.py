"""Classification alone: nothing here opens a connection or looks up a name."""

from ipaddress import IPv4Address
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant_core import ToolError
from assistant_tools.web.pages.addresses import is_local, need_for, web_address

LOCAL = """localhost LOCALHOST.
app.localhost printer nas.local db.internal 127.0.0.1 127.1 127.0.0.1. 2130706433 0x7f000001
0x7f.1 017700000001 0 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1
255.255.255.255 [::1] [::]
[::ffff:127.0.0.1] [::ffff:a00:1] [::127.0.0.1] [fe80::1] [fd00::1] [fec0::1] [64:ff9b::a00:1] [2002:7f00:1::]
example.com@127.0.0.1 example.com:80@localhost 127。0。0。1 ｌｏｃａｌｈｏｓｔ 0177.0.0.1 %31%32%37.0.0.1"""
PUBLIC = (
    "example.com 127.0.0.1.example.com localhost.example.com 127.0.0.1@example.com 8.8.8.8 [2606:4700::1] 例子.中国"
)


@pytest.mark.parametrize("host", LOCAL.split())
def test_a_private_address_in_any_spelling_is_local_or_refused(host):
    try:
        assert need_for(web_address(f"http://{host}:8000/")).local
    except ToolError:
        assert host in LOCAL.split()[-4:]


@pytest.mark.parametrize("host", PUBLIC.split())
def test_a_public_address_is_not_local(host):
    assert not need_for(web_address(f"http://{host}/")).local


@pytest.mark.parametrize(
    ("given", "url"),
    [
        (" example.com/a?b=1 ", "https://example.com/a?b=1"),
        ("localhost:8000/x", "http://localhost:8000/x"),
        ("http://127.1/", "http://127.0.0.1/"),
        ("<HTTPS://Example.com/北>", "https://example.com/%E5%8C%97"),
    ],
)
def test_addresses_get_one_spelling(given, url):
    assert str(web_address(given)) == url


@pytest.mark.parametrize(
    "given", ["", "file:///etc/passwd", "ftp://a.example", "javascript:x()", "http://", "http://a b/", "http://a:99999"]
)
def test_what_is_no_web_address_is_refused(given):
    with pytest.raises(ToolError, match="address"):
        web_address(given)


@given(st.integers(0, 2**32 - 1))
def test_every_spelling_of_a_number_is_classed_alike(number):
    dotted = IPv4Address(number)
    assert len({is_local(host) for host in (str(dotted), str(number), hex(number), f"::ffff:{dotted}")}) == 1


@given(st.text("a1.:/@\\#?[]%- 。\t", max_size=14))
def test_the_policy_sees_the_host_that_would_be_fetched(text):
    try:
        url = web_address(f"http://{text}")
    except ToolError:
        return
    assert urlsplit(need_for(url).target).hostname == url.raw_host.decode().lower()
