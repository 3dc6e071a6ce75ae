"""What a cache believes of its own age, and what one object can do to it. tests/cluster has a real restore."""

import asyncio
import contextlib
import json
import time

import pytest
from aiohttp import web

from tests.kube.stand_in import THINGS, client_of
from webhook.engine.model import Key
from webhook.engine.world import Source
from webhook.isolation.budget import Budget
from webhook.kube.cache import MAX_KEPT_BYTES_PER_KIND, Cache


def thing(name, version, spec="", namespace="shop"):
    return {"metadata": {"namespace": namespace, "name": name, "resourceVersion": str(version)}, "spec": spec}


class Server:
    """Its watches send what a test puts into `events`, and end in good order on None."""

    def __init__(self, *things, revision=10):
        self.things, self.revision, self.events, self.watches = things, revision, asyncio.Queue(), 0

    async def answer(self, request):
        if "watch" not in request.query:
            return web.json_response({"metadata": {"resourceVersion": str(self.revision)}, "items": self.things})
        self.watches += 1
        response = web.StreamResponse()
        await response.prepare(request)
        while event := await self.events.get():
            if event == "reset":
                request.transport.abort()
                break
            await response.write(json.dumps({"type": "MODIFIED", "object": event}).encode() + b"\n")
        return response


@contextlib.asynccontextmanager
async def cache_of(server, folder, keep=lambda obj: obj["spec"], **options):
    async with client_of(server.answer, folder) as client:
        cache = Cache(client, Source(resource=THINGS, keep=keep), watch_timeout=30, **options)
        running = asyncio.create_task(cache.run())
        await until(lambda: server.watches)
        try:
            yield cache
        finally:
            running.cancel()


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


def test_the_events_of_a_backlog_do_not_make_a_cache_young_until_it_has_caught_up(tmp_path):
    async def scenario():
        server = Server()
        async with cache_of(server, tmp_path) as cache:

            async def deliver(version):
                server.events.put_nowait(thing("a", version, spec=version))
                await until(lambda: cache.store.values.get(Key("shop", "a")) == version)
                return time.monotonic() - cache.age

            # From here on the cluster is at 20, and the watch ends before it has sent that.
            moved_on, server.revision = time.monotonic(), 20
            server.events.put_nowait(thing("a", 11))
            server.events.put_nowait(None)
            await until(lambda: server.watches == 2)
            return moved_on, await deliver(12), await deliver(20)

    moved_on, while_behind, caught_up = asyncio.run(scenario())
    assert while_behind < moved_on < caught_up


@pytest.mark.parametrize(
    ("end", "revision"), [(None, 5), ("reset", 50)], ids=["unnoticed", "with the revision past ours again"]
)
def test_after_a_restore_the_kind_is_listed_again(tmp_path, end, revision):
    async def scenario():
        server = Server(thing("kept", 3, "new"), thing("lost", 9))
        async with cache_of(server, tmp_path) as cache:
            server.things, server.revision = [thing("kept", 2, "old")], revision
            server.events.put_nowait(end)
            await until(lambda: server.watches == 2)
            return cache.store.values

    assert asyncio.run(scenario()) == {Key("shop", "kept"): "old"}


def test_an_object_that_cannot_be_read_or_takes_too_long_is_left_out_alone(tmp_path):
    def keep(obj):
        while obj["spec"] == "endless":
            pass
        return {"fine": "fine"}[obj["spec"]]

    async def scenario():
        server = Server(*(thing(spec, 1, spec) for spec in ("crashes", "endless", "fine")))
        async with cache_of(server, tmp_path, keep, budget=Budget()) as cache:
            return cache.store

    store = asyncio.run(scenario())
    assert (list(store.values), len(store.unreadable)) == ([Key("shop", "fine")], 2)


def test_the_sum_of_what_rules_keep_is_bounded_and_one_namespace_cannot_crowd_out_another(tmp_path):
    async def scenario():
        noisy = (thing(str(number), 1, "x" * 200_000, "noisy") for number in range(100))
        async with cache_of(Server(*noisy, thing("a", 1, "x" * 200_000)), tmp_path, budget=Budget()) as cache:
            return cache.store

    store = asyncio.run(scenario())
    assert sum(map(len, store.values.values())) < MAX_KEPT_BYTES_PER_KIND and Key("shop", "a") in store.values
