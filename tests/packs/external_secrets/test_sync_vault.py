"""Answers that a real Vault cannot be made to give on demand."""

import asyncio
import os
from types import SimpleNamespace

import pytest
from aiohttp import web

from tools.processes import free_port
from webhook.packs.external_secrets.supported.kinds import Find, FindName, RemoteRef
from webhook.packs.external_secrets.supported.providers import RetrySettings, VaultSettings
from webhook.packs.external_secrets.sync.errors import Failure, NoSuchSecret
from webhook.packs.external_secrets.sync.providers import vault
from webhook.packs.external_secrets.sync.providers.http import Tls, server_at

SECRET, NOT_FOUND = (200, {"data": {"data": {"a": "1"}, "metadata": {}}}), (404, {"errors": []})
FIND_ALL = Find(name=FindName(".*"))


def asked(action, answers, retries=None):
    """What the action gives or raises, and how many of the answers were not asked for."""
    port, answers = free_port(), list(answers)

    async def handle(request):
        status, body = (403, {}) if "/sys/" in request.path else answers.pop(0)
        return web.json_response(body, status=status)

    async def run():
        runner = web.ServerRunner(web.Server(handle))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        settings = VaultSettings(f"http://127.0.0.1:{port}", "secret")
        try:
            async with vault.connect(
                settings, retries, SimpleNamespace(authority=lambda _: asyncio.sleep(0, b""))
            ) as provider:
                return await action(provider)
        except Failure as failure:
            return failure
        finally:
            await runner.cleanup()

    return asyncio.run(run()), len(answers)


def read(provider):
    return provider.read(RemoteRef("db", "a"))


@pytest.mark.parametrize("status", [412, 429, 500, 502, 503])
def test_an_answer_that_may_pass_is_retried(status):
    assert asked(read, [(status, {}), (status, {}), SECRET], RetrySettings(2, "1ms")) == (b"1", 0)


@pytest.mark.parametrize(
    ("status", "retries", "calls"),
    [
        (429, RetrySettings(3, "1ms"), 4),
        (429, RetrySettings(retry_interval="1ms"), 1),
        (429, RetrySettings(3, "1h"), 1),
        *((status, None, 1) for status in (400, 403, 501)),
    ],
)
def test_retries_stay_within_the_settings(status, retries, calls):
    failure, unasked = asked(read, [(status, {})] * 9, retries)
    assert f"answered {status}" in str(failure) and 9 - unasked == calls


@pytest.mark.parametrize("data", [{}, {"keys": None}, {"keys": []}])
def test_a_list_without_keys_is_an_error_and_no_absence(data):
    failure, _ = asked(lambda provider: provider.find(FIND_ALL), [(200, {"data": data})])
    assert isinstance(failure, Failure) and not isinstance(failure, NoSuchSecret)


def test_a_folder_that_went_during_a_find_does_not_make_the_rest_absent():
    answers = [(200, {"data": {"keys": ["db", "gone/"]}}), NOT_FOUND, SECRET]
    assert asked(lambda provider: provider.find(FIND_ALL), answers) == ({"db": b'{"a":"1"}'}, 0)


def test_a_client_certificate_is_read_where_the_system_has_no_files_in_memory(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)

    async def connect():
        async with server_at("https://127.0.0.1", Tls(b"", b"no certificate", b"no key")):
            pass

    with pytest.raises(Failure, match="not a pair in PEM"):
        asyncio.run(connect())
