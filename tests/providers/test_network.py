"""Certificates and proxies."""

import asyncio
import shutil
import ssl
import subprocess

import pytest

from axtui.providers import transport
from axtui.providers.base import ProviderError, Reply
from tests.providers.kit import ask, cut, said, user
from tests.support.model_server import Hold, ModelServer, Say


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
    names = "subjectAltName=IP:127.0.0.1,DNS:models.invalid"
    subprocess.run([*command.split(), names], cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"


@pytest.fixture
def secure(certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))
    with ModelServer(tls=context) as server:
        yield server


async def test_tls_streams_are_cut_paced_and_kept(secure, connect, monkeypatch):
    monkeypatch.setattr(transport, "PACE_AFTER", -1)
    secure.script(Say("so", Hold()), Say(*"a" * 2000))
    provider, writes = connect(url=secure.url), []
    await cut(provider, [user("go")], "so")
    await ask(provider, reply=Reply(lambda block, text: writes.append(text)))
    await ask(provider)
    assert "".join(writes) == "a" * 2000
    assert len(writes) < 200
    assert secure.requests[1].connection == secure.requests[2].connection


async def test_an_unknown_certificate_is_refused(secure, connect, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(ProviderError, match=r"not trusted.*SSL_CERT_FILE"):
        await ask(connect(url=secure.url))
    assert secure.requests == []


async def test_https_goes_through_the_proxy_in_a_tunnel(secure, connect, monkeypatch):
    asked, ended = [], asyncio.Event()

    async def copy(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        asked.append(await reader.readuntil(b"\r\n\r\n"))
        back, onward = await asyncio.open_connection("127.0.0.1", int(secure.url.split(":")[2][:-3]))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy(reader, onward), copy(back, writer), return_exceptions=True)
        ended.set()

    async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:pw@127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        provider = connect(url="https://models.invalid/v1")
        assert said(await ask(provider)) == [("Text", "ok")]
        await provider.aclose()
        await ended.wait()
    assert asked[0].startswith(b"CONNECT models.invalid:443")
    assert b"Basic bWU6cHc=" in asked[0]


async def test_a_local_server_is_reached_past_the_proxy(server, connect, monkeypatch):
    with ModelServer() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        await ask(connect())
        await ask(connect(url="http://models.invalid/v1"))
        assert len(server.requests) == 1
        assert [request.headers["host"] for request in proxy.requests] == ["models.invalid"]


async def test_a_proxy_of_an_unknown_kind_is_explained(connect, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "ftp://me:hunter2@127.0.0.1")
    with pytest.raises(ProviderError, match="ALL_PROXY") as raised:
        await ask(connect(url="http://models.invalid/v1"))
    assert "hunter2" not in str(raised.value)
