import asyncio
import time

import pytest
from aiohttp import web

from tests.kube.stand_in import THINGS, client_of
from webhook.kube.client import ApiError

ANSWER = {"type": "ADDED", "object": {}, "metadata": {"resourceVersion": "7"}}


class Busy:
    def __init__(self, status, retry_after, times):
        self.status, self.times = status, times
        self.headers = {"Retry-After": retry_after} if retry_after else {}
        self.asked_at = []

    async def answer(self, _):
        self.asked_at.append(time.monotonic())
        if len(self.asked_at) > self.times:
            return web.Response(body=web.json_response(ANSWER).body + b"\n")
        return web.json_response({"message": "not now"}, status=self.status, headers=self.headers)

    def run(self, folder, call, **options):
        async def main():
            async with client_of(self.answer, folder, **options) as client:
                return await call(client)

        return asyncio.run(main())


async def create(client):
    return await client.create(THINGS, {"metadata": {"name": "a"}})


async def list_all(client):
    return [page async for page in client.pages(THINGS)]


async def watch(client):
    return [event async for event in client.watch(THINGS, "", {}, seconds=60)]


@pytest.mark.parametrize("call", [create, list_all, watch])
def test_a_429_is_sent_again_no_sooner_than_it_asks(tmp_path, call):
    server = Busy(429, "1", times=1)
    assert server.run(tmp_path, call)
    first, second = server.asked_at
    assert second - first >= 0.99


@pytest.mark.parametrize(
    ("status", "retry_after", "calls"),
    [(429, "0", 11), (503, "0", 11), (429, "", 1), (429, "soon", 1), (429, "-1", 1), (403, "0", 1), (504, "0", 1)],
)
def test_what_is_sent_again_and_how_often(tmp_path, status, retry_after, calls):
    server = Busy(status, retry_after, times=99)
    with pytest.raises(ApiError, match=f"{status} not now"):
        server.run(tmp_path, create)
    assert len(server.asked_at) == calls


def test_a_wait_beyond_the_timeout_ends_in_the_refusal(tmp_path):
    server = Busy(429, "3600", times=1)
    with pytest.raises(ApiError, match="429 not now"):
        server.run(tmp_path, create, timeout=1)
    assert len(server.asked_at) == 1


def test_a_leader_that_lost_its_lease_meanwhile_does_not_write_again(tmp_path):
    async def gate():
        if server.asked_at:
            raise ApiError(0, "no longer leads")

    server = Busy(429, "0", times=1)
    with pytest.raises(ApiError, match="no longer leads"):
        server.run(tmp_path, create, gate=gate)
    assert len(server.asked_at) == 1
