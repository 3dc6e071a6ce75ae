"""Proxies as Go's programs choose them. The only proxy that is ever dialled is the test's own, on loopback."""

import asyncio
import base64
import contextlib
import ssl
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest

from tests.kube.stand_in import client_of, connected, serving, who_am_i, write_kubeconfig
from tests.support.tailscale_api import CLIENT_ID, CLIENT_SECRET, TailscaleApi
from webhook.controller.certificates import pki
from webhook.engine.errors import InputError
from webhook.kube.client import ApiError
from webhook.kube.outbound import proxy_for
from webhook.packs.tailscale.connector import tailnet

PROXY = "http://127.0.0.1:3128"


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("", "localhost 127.0.0.1 127.9.9.9:6443 [::1]", "10.96.0.1 api.test"),
        ("*", "10.96.0.1 api.test", ""),
        (".svc, 10.96.0.0/12", "10.96.0.1 10.111.255.255:6443 a.b.svc", "10.112.0.1 [fd00::1] svc"),
        ("10.96.0.7/12,fd00::/64", "10.96.0.1 [fd00::1]:443", "[fd01::1] api.test"),
        ("10.96.0.1,fd00::1,[fd00::2]:443", "10.96.0.1:6443 [fd00:0::1] [fd00::2]", "10.96.0.10 [fd00::2]:6443"),
        ("10.96.0.1:443,api.test:6443", "10.96.0.1 api.test:6443", "10.96.0.1:6443 api.test api.test:16443"),
        ("API.test", "api.test a.Api.test", "myapi.test api.test.other"),
        ("*.api.test", "a.api.test", "api.test"),
        (",10.0.0.0/33,:443,/,[", "", "10.0.0.1 api.test api.test."),
    ],
)
def test_no_proxy_exempts_addresses_networks_and_domains(monkeypatch, no_proxy, direct, proxied):
    monkeypatch.setenv("HTTPS_PROXY", PROXY)
    monkeypatch.setenv("NO_PROXY", no_proxy)
    expected = dict.fromkeys(direct.split()) | dict.fromkeys(proxied.split(), PROXY)
    assert {host: proxy_for(f"https://{host}") for host in expected} == expected


def test_the_variable_goes_by_the_scheme_and_upper_case_comes_first(monkeypatch):
    monkeypatch.setenv("https_proxy", "127.0.0.1:1")
    assert (proxy_for("https://api.test"), proxy_for("http://api.test")) == ("http://127.0.0.1:1", None)
    monkeypatch.setenv("HTTPS_PROXY", PROXY)
    monkeypatch.setenv("no_proxy", "other.test")
    assert (proxy_for("https://api.test"), proxy_for("https://other.test")) == (PROXY, None)


@pytest.mark.parametrize("proxy", ["socks5://me:hunter2@127.0.0.1:1080", "http://me:hunter2@127.0.0.1:port", "http://"])
def test_a_proxy_that_cannot_be_used_is_refused_without_being_shown(monkeypatch, proxy):
    monkeypatch.setenv("HTTPS_PROXY", proxy)
    with pytest.raises(InputError, match="HTTPS_PROXY is not valid") as refusal:
        proxy_for("https://api.test")
    assert "hunter2" not in str(refusal.value)


@contextlib.asynccontextmanager
async def proxy_to(url, *, refuse=False):
    """An HTTP proxy that leads to the server at `url` whatever it is asked for. Gives its address and what it heard."""
    heard = []

    async def relay(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def accept(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        heard.append(head.decode())
        if refuse:
            writer.write(b"HTTP/1.1 407 Who are you\r\n\r\n")
            writer.close()
            return
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
        if head.startswith(b"CONNECT"):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            server_writer.write(head.replace(b"http://api.test", b"", 1))
        await asyncio.gather(relay(reader, server_writer), relay(server_reader, writer))

    async with await asyncio.start_server(accept, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", heard


@pytest.fixture
def tls(tmp_path):
    now, day = datetime.now(UTC), timedelta(days=1)
    ca = pki.new_ca(now, day)
    leaf = pki.issue(ca, ["api.test", "127.0.0.1"], now, day)
    (tmp_path / "ca.crt").write_bytes(pki.to_pem([ca.certificate]))
    (tmp_path / "server.pem").write_bytes(pki.to_pem([leaf.certificate]) + leaf.key_pem)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    return context


async def call(folder, **cluster):
    kubeconfig = write_kubeconfig(folder / "config", cluster | {"certificate-authority": "ca.crt"}, {"token": "ours"})
    async with connected(kubeconfig) as client:
        assert await client.get_path("/") == {"authorization": "Bearer ours"}


def test_the_api_server_is_reached_through_the_proxy_that_applies(tmp_path, monkeypatch, tls):
    async def main():
        async with serving(who_am_i, tls) as url, proxy_to(url) as (usual, heard), proxy_to(url) as (own, own_heard):
            monkeypatch.setenv("HTTPS_PROXY", f"http://me:p%40ss@{usual}")
            await call(tmp_path, server=url)
            assert heard == []
            await call(tmp_path, server="https://api.test:6443")
            assert heard[0].startswith("CONNECT api.test:6443 ") and "ours" not in heard[0]
            assert f"Proxy-Authorization: Basic {base64.b64encode(b'me:p@ss').decode()}" in heard[0]
            monkeypatch.setenv("NO_PROXY", "*")
            await call(tmp_path, server=url, **{"proxy-url": f"http://{own}"})
            assert (len(heard), len(own_heard)) == (1, 1)

    asyncio.run(main())


def test_a_proxy_that_refuses_is_named_as_the_cause(tmp_path, tls):
    async def main():
        async with serving(who_am_i, tls) as url, proxy_to(url, refuse=True) as (proxy, _):
            await call(tmp_path, server=url, **{"proxy-url": f"http://{proxy}"})

    with pytest.raises(ApiError, match="the proxy answered 407"):
        asyncio.run(main())


@pytest.fixture
def netrc(tmp_path, monkeypatch):
    (tmp_path / ".netrc").write_text("default login anonymous password me@example.com\n")
    monkeypatch.setenv("NETRC", str(tmp_path / ".netrc"))


def test_netrc_is_not_read(tmp_path, netrc):
    async def main():
        async with client_of(who_am_i, tmp_path) as client:
            return await client.get_path("/")

    assert asyncio.run(main()) == {"authorization": "Bearer the-token"}


def test_tailscales_api_is_reached_by_the_same_rules(tmp_path, monkeypatch, netrc):
    (tmp_path / "id").write_text(CLIENT_ID)
    (tmp_path / "secret").write_text(CLIENT_SECRET)

    async def mint(url):
        return (await tailnet.TailscaleApi(url, tmp_path / "id", tmp_path / "secret").auth_key(["tag:k8s"])).id

    async def main(url):
        async with proxy_to(url) as (proxy, heard):
            monkeypatch.setenv("HTTP_PROXY", proxy)
            assert (await mint(url), heard) == ("k1CNTRL", [])
            assert (await mint("http://api.test"), len(heard)) == ("k2CNTRL", 2)

    with TailscaleApi() as api:
        asyncio.run(main(api.url))
