"""Proxies and certificates. The remote name is never resolved: only the test's own proxy is told of it."""

import asyncio
import ssl

import pytest
import trustme

from assistant_core.errors import ModelError, UsageError
from support.server import ModelServer


@pytest.fixture
async def proxy(server):
    """Speaks HTTP and SOCKS5, notes what it was asked for, and always connects to the test's model server."""
    asked = []

    async def copy(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def serve(reader, writer):
        upstream_reader, upstream_writer = await asyncio.open_connection("127.0.0.1", server.server_port)
        opening = await reader.read(65536)
        if opening[0] == 5:
            writer.write(b"\x05\x00")
            opening = await reader.read(65536)
            writer.write(b"\x05\x00\x00\x01" + bytes(6))
        else:
            upstream_writer.write(opening)
        asked.append(opening)
        await asyncio.gather(copy(reader, upstream_writer), copy(upstream_reader, writer), return_exceptions=True)

    listener = await asyncio.start_server(serve, "127.0.0.1")
    yield f"127.0.0.1:{listener.sockets[0].getsockname()[1]}", asked
    listener.close()


@pytest.mark.parametrize(
    ("variable", "scheme"), [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5"), ("all_proxy", "socks")]
)
async def test_a_proxy_is_used_except_for_loopback(proxy, make_agent, monkeypatch, variable, scheme):
    address, asked = proxy
    monkeypatch.setenv(variable, f"{scheme}://{address}")
    assert (await make_agent().run("Go.")).answer == "Hello."
    assert not asked
    assert (await make_agent(base_url="http://model.invalid/v1").run("Go.")).answer == "Hello."
    assert b"model.invalid" in asked[0]


async def test_a_proxy_that_cannot_be_read_is_named(make_agent, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "gopher://127.0.0.1:1")
    with pytest.raises(UsageError, match="ALL_PROXY"):
        await make_agent(base_url="http://model.invalid/v1", model="m").run("Go.")


async def test_a_custom_certificate_authority(make_agent, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = ModelServer("Secure.")
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    settings = {"base_url": secure.url.replace("http:", "https:"), "model": "m"}
    with secure:
        with pytest.raises(ModelError, match="Cannot trust .* SSL_CERT_FILE"):
            await make_agent(**settings).run("Go.")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert (await make_agent(**settings).run("Go.")).answer == "Secure."
