"""Lists and watches stay small in memory and share the event loop, whatever is stored."""

import asyncio
import json
import tracemalloc
from itertools import pairwise

import msgspec
import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from tests.kube.stand_in import THINGS, client_of
from webhook.kube.client import ApiError
from webhook.kube.decoding import ListSplitter, decode

MIB = 1024 * 1024


def thing(number, size):
    return b'{"metadata":{"name":"%d"},"spec":"%s"}' % (number, b"x" * size)


class Stored:
    """Lists things of these sizes as the API server lists custom resources: with the metadata last."""

    def __init__(self, sizes, *, honours_limit=True, gzip=False):
        self.sizes, self.honours_limit, self.gzip = sizes, honours_limit, gzip
        self.limits = []

    async def answer(self, request):
        self.limits.append(int(request.query["limit"]))
        start, total = int(request.query.get("continue", 0)), len(self.sizes)
        end = min(start + self.limits[-1], total) if self.honours_limit else total
        response = web.StreamResponse()
        if self.gzip:
            response.enable_compression(web.ContentCoding.gzip)
        await response.prepare(request)
        await response.write(b'{"items":[')
        for number in range(start, end):
            await response.write(b"," * (number > start) + thing(number, self.sizes[number]))
        metadata = {"continue": str(end) if end < total else "", "resourceVersion": "7"}
        await response.write(b'],"metadata":%s}' % json.dumps(metadata).encode())
        return response


def listed(handler, folder, **options):
    """The names, the last resourceVersion, and the most memory that the client and the server held together."""

    async def main():
        async with client_of(handler, folder, **options) as client:
            names, versions = [], []
            tracemalloc.start()
            try:
                async for items, version in client.pages(THINGS):
                    names += [int(item["metadata"]["name"]) for item in items]
                    versions.append(version)
                return names, versions[-1], tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()

    return asyncio.run(main())


@pytest.mark.parametrize("server", [{}, {"honours_limit": False}, {"honours_limit": False, "gzip": True}], ids=str)
def test_a_list_is_never_held_whole_even_when_small_objects_come_first(tmp_path, server):
    sizes = [10] * 700 + [MIB] * 80 + [10] * 700
    names, version, peak = listed(Stored(sizes, **server).answer, tmp_path)
    assert (names, version) == (list(range(len(sizes))), "7")
    assert peak < 24 * MIB


def test_small_objects_come_in_full_pages_before_and_after_large_ones(tmp_path):
    stored = Stored([10] * 1000 + [MIB] * 8 + [10] * 3000)
    listed(stored.answer, tmp_path)
    assert stored.limits[:4] == [32, 128, 500, 500] and stored.limits[-2:] == [500, 500] and len(stored.limits) < 20


def test_a_page_that_the_server_takes_too_long_to_prepare_is_asked_for_with_fewer_objects(tmp_path):
    stored, given_up = Stored([10] * 300), asyncio.Event()

    async def answer(request):
        if int(request.query["limit"]) == 500:
            await given_up.wait()
        elif int(request.query["limit"]) == 31:
            given_up.set()
        return await stored.answer(request)

    assert listed(answer, tmp_path, timeout=1)[:2] == (list(range(300)), "7")
    assert given_up.is_set()


@pytest.mark.parametrize("sizes", [[], [6 * MIB], [10, 6 * MIB, 6 * MIB, 10]], ids=str)
def test_no_objects_and_objects_larger_than_a_page_are_listed(tmp_path, sizes):
    assert listed(Stored(sizes).answer, tmp_path)[:2] == (list(range(len(sizes))), "7")


def test_an_object_too_deep_to_decode_does_not_stop_the_list(tmp_path):
    async def answer(_):
        deep = b'{"metadata":{"name":"0"},"spec":%s}' % (b"[" * 9000 + b"]" * 9000)
        return web.Response(body=b'{"metadata":{"resourceVersion":"7"},"items":[%s,%s]}' % (deep, thing(1, 1)))

    assert listed(answer, tmp_path)[:2] == ([0, 1], "7")


@pytest.mark.parametrize("count", [1, 8])
def test_a_list_that_is_cut_short_is_an_error_and_not_a_shorter_list(tmp_path, count):
    async def answer(_):
        things = b",".join(thing(number, MIB) for number in range(count))
        return web.Response(body=b'{"metadata":{"resourceVersion":"7"},"items":[' + things)

    with pytest.raises(ApiError, match="cannot be read"):
        listed(answer, tmp_path)


def test_only_silence_times_a_list_out(tmp_path):
    def dripping(pause):
        async def answer(request):
            response = web.StreamResponse()
            await response.prepare(request)
            await response.write(b'{"metadata":{"resourceVersion":"7"},"items":[')
            for _ in range(30):
                await asyncio.sleep(pause)
                await response.write(b" ")
            await response.write(b"]}")
            return response

        return answer

    assert listed(dripping(0.05), tmp_path, timeout=1)[1] == "7"
    with pytest.raises(ApiError, match=r"did not answer within 0\.1 s"):
        listed(dripping(60), tmp_path, timeout=0.1)


def test_other_tasks_run_between_large_objects(tmp_path):
    async def answer(request):
        things = [thing(number, 200_000) for number in range(10)]
        if "watch" in request.query:
            return web.Response(body=b"".join(b'{"type":"ADDED","object":%s}\n' % each for each in things))
        return web.Response(body=b'{"metadata":{"resourceVersion":"7"},"items":[%s]}' % b",".join(things))

    async def main():
        turns, seen_at = 0, []

        async def count_turns():
            nonlocal turns
            while True:
                turns += 1
                await asyncio.sleep(0)

        counting = asyncio.create_task(count_turns())
        async with client_of(answer, tmp_path) as client:
            seen_at += [turns async for items, _ in client.pages(THINGS) for _ in items]
            seen_at += [turns async for _ in client.watch(THINGS, "", {}, seconds=60)]
        counting.cancel()
        return seen_at

    assert len(set(asyncio.run(main()))) == 20


def test_other_tasks_run_between_the_large_objects_of_different_readers():
    async def main():
        decoded_at, turns = [], 0

        async def read(number):
            await decode(thing(number, 200_000))
            decoded_at.append(turns)

        readers = asyncio.gather(*map(read, range(10)))
        while not readers.done():
            turns += 1
            await asyncio.sleep(0)
        return decoded_at

    decoded_at = asyncio.run(main())
    assert all(later - earlier > 2 for earlier, later in pairwise(decoded_at))


MANY_MAPS = [{"find": {}}] * 60_000


def test_other_tasks_run_while_one_object_of_many_maps_is_decoded():
    async def main():
        tracemalloc.start()
        decoding, held = asyncio.create_task(decode(text)), []
        while not decoding.done():
            held.append(tracemalloc.get_traced_memory()[0])
            await asyncio.sleep(0.001)
        tracemalloc.stop()
        return held

    text = json.dumps({"spec": {"dataFrom": MANY_MAPS}}).encode()
    held = asyncio.run(main())
    assert max(later - earlier for earlier, later in pairwise(held)) < max(held) / 2


@pytest.mark.parametrize(
    "spec",
    [MANY_MAPS, "{[" * 100_000, {f"é{number}": [1.5, None] for number in range(60_000)}, [1, [], MANY_MAPS, "a"]],
    ids=["a list", "brackets in text", "a map", "beside small values"],
)
@pytest.mark.parametrize("depth", [0, 20])
def test_an_object_that_is_decoded_in_pieces_comes_out_whole(spec, depth):
    for _ in range(depth):
        spec = {"below": spec}
    obj = {"kind": "Thing", "spec": spec, "status": {}}
    assert json.dumps(asyncio.run(decode(json.dumps(obj, indent=0).encode()))) == json.dumps(obj)


@pytest.mark.parametrize("answer", [[], MANY_MAPS, "x" * 200_000], ids=["small", "a large list", "a large text"])
def test_an_answer_that_is_no_object_is_refused(answer):
    with pytest.raises(msgspec.DecodeError, match="Expected `object`"):
        asyncio.run(decode(json.dumps(answer).encode()))


TEXTS = st.text('[]{}",:\\ é\n', max_size=6)
VALUES = st.recursive(TEXTS | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=12)


@given(st.lists(VALUES, max_size=4), st.integers(0, 9), st.integers(1, 60), st.booleans(), st.sampled_from([None, 1]))
def test_items_are_found_wherever_the_bytes_are_divided(values, depth, step, metadata_last, indent):
    for _ in range(depth):
        values = [[value, {}] for value in values]
    items = [{"items": value} for value in values]
    whole = {"metadata": {"resourceVersion": "7", "continue": '"[{', "more": {"a": [{}]}}, "items": items}
    text = json.dumps(whole, sort_keys=metadata_last, indent=indent, ensure_ascii=False).encode()

    async def split():
        splitter = ListSplitter()
        parts = [text[start : start + step] for start in range(0, len(text), step)]
        return splitter.finish([item for part in parts for item in await splitter.feed(part)])

    page = asyncio.run(split())
    assert ([json.loads(item) for item in page.items], page.version, page.next_page) == (items, "7", '"[{')
