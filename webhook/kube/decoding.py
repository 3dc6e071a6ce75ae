"""Decodes what the API server sends, a little at a time. Admission shares the event loop and the memory."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import msgspec

from webhook.engine.model import Object
from webhook.syntax.nesting import cut_below_the_limit, may_nest_too_deeply, nests_too_deeply

Json = bytes | bytearray | msgspec.Raw

# How much JSON is worked on before other tasks get a turn.
SLICE_BYTES = 128 * 1024
# Maps and lists are most of the cost of decoding. An object with more of them than this is decoded member by member.
_MAX_CONTAINERS_AT_ONCE = 50_000
# Each level that is taken apart reads the text once more.
_MAX_LEVELS_APART = 8
# An admission call needs several turns of the loop, so after a large object one turn is not enough.
_PAUSE_SECONDS = 0.005
_pausing = WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock]()

_OBJECT = msgspec.json.Decoder(Object)
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw] | list[msgspec.Raw] | str)

_IN_STRING = rb'(?:[^"\\]++|\\.)*+'
_NO_BRACKET = rb'[^"\[\]{}]++|"' + _IN_STRING + rb'"'


def _balanced(levels: int) -> bytes:
    nested = rb"|[\[{]" + _balanced(levels - 1) + rb"[\]}]" if levels else b""
    return rb"(?:" + _NO_BRACKET + nested + rb")*+"


_TO_END_OF_STRING = re.compile(_IN_STRING, re.DOTALL)
_TO_NEXT_BRACKET = re.compile(_balanced(0), re.DOTALL)
# Inside an item, whole maps and lists are passed in one step. Only deeper ones are counted bracket by bracket.
_TO_UNPAIRED_BRACKET = re.compile(_balanced(6), re.DOTALL)


class _ListMetadata(msgspec.Struct):
    version: str = msgspec.field(name="resourceVersion", default="")
    next_page: str = msgspec.field(name="continue", default="")


class _ListPage(msgspec.Struct):
    metadata: _ListMetadata
    items: list[msgspec.Raw] | None = None


class Page(NamedTuple):
    items: Sequence[Json]
    version: str = ""
    next_page: str = ""


class ListSplitter:
    """Cuts the items out of a list as its bytes arrive, which msgspec cannot do. It does not recurse."""

    def __init__(self) -> None:
        self._head = b""
        self._pending = bytearray()
        self._at = 0
        self._depth = 0
        self._in_string = False
        self._in_items = False

    async def feed(self, data: bytes | bytearray) -> list[Json]:
        """The items that `data` completes."""
        items: list[Json] = []
        for start in range(0, len(data), SLICE_BYTES):
            self._pending += data[start : start + SLICE_BYTES]
            items += self._completed()
            await asyncio.sleep(0)
        return items

    def finish(self, items: Sequence[Json]) -> Page:
        """Fails unless the list was whole. For custom resources, its metadata comes after the items."""
        metadata = msgspec.json.decode(self._head + self._pending, type=_ListPage).metadata
        return Page(items, metadata.version, metadata.next_page)

    def _completed(self) -> Iterator[bytes]:
        while mark := self._next_mark():
            if mark == b'"':
                self._in_string = not self._in_string
            elif mark in b"[{":
                self._depth += 1
                if self._depth == 2:
                    # The items are the only array at the top of a list.
                    self._in_items = mark == b"["
                    self._head += self._take()
            else:
                self._depth -= 1
                if self._depth == 2 and self._in_items:
                    yield self._take().lstrip(b", \t\r\n")

    def _next_mark(self) -> bytes:
        """Moves past the next quote or bracket that matters, and returns it. Empty when more bytes are needed."""
        outside_strings = _TO_UNPAIRED_BRACKET if self._depth > 2 else _TO_NEXT_BRACKET
        passed = (_TO_END_OF_STRING if self._in_string else outside_strings).match(self._pending, self._at)
        assert passed is not None
        self._at = passed.end()
        mark = bytes(self._pending[self._at : self._at + 1])
        if mark in (b"", b"\\"):
            return b""
        self._at += 1
        return mark

    def _take(self) -> bytes:
        taken = bytes(self._pending[: self._at])
        del self._pending[: self._at]
        self._at = 0
        return taken


async def whole_page(body: bytes | bytearray) -> Page:
    try:
        listed = msgspec.json.decode(body, type=_ListPage)
    except RecursionError:
        splitter = ListSplitter()
        return splitter.finish(await splitter.feed(body))
    return Page(listed.items or (), listed.metadata.version, listed.metadata.next_page)


def slices(items: Sequence[Json]) -> Iterator[list[Json]]:
    """Runs of small items, and each large item alone. There is at least one, even if it is empty."""
    run: list[Json] = []
    size = 0
    for item in items:
        size += len(item)
        if run and size > SLICE_BYTES:
            yield run
            run, size = [], len(item)
        run.append(item)
    yield run


async def objects(run: Sequence[Json]) -> Iterator[Object]:
    """Small ones are decoded as they are asked for, because they then take several times the memory of their JSON."""
    await asyncio.sleep(0)
    return iter([await decode(run[0])]) if len(run) == 1 else map(_decode, run)


async def decode(text: Json) -> Object:
    """One object. Around a large one, other tasks get a turn."""
    if len(text) <= SLICE_BYTES:
        return _decode(text)
    await _pause()
    try:
        obj: Object = msgspec.convert(await _in_pieces(text, _MAX_LEVELS_APART), Object)
        await _pause()
        too_deep = may_nest_too_deeply(bytes(text)) and nests_too_deeply(obj)
    except RecursionError:
        too_deep = True
    if too_deep:
        # Cutting is Python's own work, so unlike decoding it can be interrupted.
        obj = await asyncio.to_thread(_cut, text)
    await _pause()
    return obj


async def lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytearray]:
    """aiohttp's own reader refuses long lines."""
    pending = bytearray()
    async for chunk in chunks:
        pending += chunk
        if b"\n" in chunk:
            *complete, pending = pending.split(b"\n")
            for line in filter(None, complete):
                yield line
            # Reading what has already arrived gives nobody else a turn.
            await asyncio.sleep(0)


def _decode(text: Json) -> Object:
    try:
        obj = _OBJECT.decode(text)
    except RecursionError:
        return _cut(text)
    return _cut(text) if may_nest_too_deeply(bytes(text)) and nests_too_deeply(obj) else obj


async def _in_pieces(text: Json, levels: int) -> Any:
    if not levels or sum(map(bytes(text).count, (b"{", b"["))) <= _MAX_CONTAINERS_AT_ONCE:
        return msgspec.json.decode(text)
    if isinstance(members := _MEMBERS.decode(text), str):
        return members
    values: list[Any] = []
    for run in slices(members if isinstance(members, list) else list(members.values())):
        await _pause()
        values += [await _in_pieces(run[0], levels - 1)] if len(run) == 1 else map(msgspec.json.decode, run)
    return values if isinstance(members, list) else dict(zip(members, values, strict=True))


def _cut(text: Json) -> Object:
    """The API server stores far deeper objects than Python can decode, copy or encode again."""
    return _OBJECT.decode(cut_below_the_limit(bytes(text)))


async def _pause() -> None:
    """Pauses follow one another. If they overlapped, one reader's long step would fill the pause of the next."""
    async with _pausing.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        # The first turn brings uvloop's clock up to date. Without it the pause would count as over already.
        await asyncio.sleep(0)
        await asyncio.sleep(_PAUSE_SECONDS)
