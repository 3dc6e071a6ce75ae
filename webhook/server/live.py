"""Reads from the API server on behalf of requests.

A read that began after a request arrived shows all that was written before that request. So the requests that arrive
while one read of a namespace is under way never take its result, and share the next.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, TypeVar
from urllib.parse import parse_qs
from weakref import WeakValueDictionary

from webhook.engine.links import End, Made
from webhook.engine.model import Change, Object
from webhook.engine.resources import can_be_named
from webhook.engine.world import FactMissing, ReadNeeded, Source, World
from webhook.server.limits import (
    BACKLOG_PAUSE_SECONDS,
    LIVE_READ_SECONDS,
    LIVE_READS_AT_ONCE_PER_USER,
    MAX_LIVE_READS,
    MAX_LIVE_READS_PER_USER,
)
from webhook.server.metrics import AdmissionMetrics
from webhook.syntax.durations import parse_duration
from webhook.syntax.text import quote

T = TypeVar("T")

# Gives None for an object that does not exist, and raises if it cannot tell.
Reader = Callable[[Source[Any], str], Awaitable[Object | None]]
_Wanted = tuple[Source[Any], str]

# A read that takes longer may be on a dead connection, so the next one stops waiting for it.
_WAIT_FOR_THE_LAST_READ_SECONDS = 0.1


class ReadFailed(Exception):
    pass


class Overloaded(Exception):
    pass


class OverItsShare(Exception):
    """The user has begun so many reads that more would leave too few for others."""


class ConfirmedWorld(World):
    """The caches, and what has been read live for one request. With `always`, all that a rule requires is read live."""

    def __init__(self, cached: World, *, always: bool = False, confirmed: Mapping[_Wanted, Any] = {}) -> None:
        self._cached = cached
        self._always = always
        self._confirmed = confirmed

    def get(self, source: Source[T], name: str, namespace: str = "") -> T | None:
        if (source, name) not in self._confirmed:
            return self._cached.get(source, name, namespace)
        value: T | None = self._confirmed[source, name]
        return value

    def find(self, source: Source[T], term: str) -> list[T]:
        return self._cached.find(source, term)

    def first(self, source: Source[T], term: str, n: int) -> list[T]:
        return self._cached.first(source, term, n)

    def knows_all(self, source: Source[Any]) -> bool:
        return self._cached.knows_all(source)

    def left_behind(self, change: Change) -> Iterable[tuple[Made, list[End]]]:
        return self._cached.left_behind(change)

    def require(self, source: Source[T], name: str, *, live: bool = False) -> T:
        if (source, name) in self._confirmed:
            if (value := self.get(source, name)) is None:
                raise FactMissing(source, name)
            return value
        if self._always:
            raise ReadNeeded(source, name)
        return self._cached.require(source, name, live=live)


class LiveReads:
    def __init__(self, read: Reader, metrics: AdmissionMetrics) -> None:
        self._read = read
        self._outcomes = metrics.live_reads
        # The reads under way, each with the user who began it.
        self._tasks: dict[asyncio.Task[Any], str] = {}
        self._seats = WeakValueDictionary[str, asyncio.Semaphore]()
        # For each object, the read that has not begun yet, and the one that began last if it is still under way.
        self._next: dict[_Wanted, asyncio.Task[Any]] = {}
        self._last: dict[_Wanted, asyncio.Task[Any]] = {}

    def shares_a_read(self, source: Source[Any], name: str) -> bool:
        """Whether `confirm` would join a read that another request has asked for."""
        return (source, name) in self._next

    async def confirm(self, world: World, source: Source[Any], name: str, *, seconds: float, user: str = "") -> World:
        """`world`, with one object as it is right now."""
        value = None
        if can_be_named(source.resource, name):
            try:
                async with asyncio.timeout(seconds):
                    value = await asyncio.shield(self._next_read(source, name, user))
            except TimeoutError as error:
                value = error
        if isinstance(value, Exception):
            cause = "the API server did not answer in time" if isinstance(value, TimeoutError) else value
            raise ReadFailed(f"{source.resource.kind.lower()} {quote(name)} could not be read: {cause}")
        return ConfirmedWorld(world, confirmed={(source, name): value})

    def _next_read(self, source: Source[Any], name: str, user: str) -> asyncio.Task[Any]:
        if (task := self._next.get((source, name))) is None:
            if list(self._tasks.values()).count(user) >= MAX_LIVE_READS_PER_USER:
                raise OverItsShare
            if len(self._tasks) >= MAX_LIVE_READS:
                raise Overloaded
            task = self._next[source, name] = asyncio.create_task(self._at_its_turn(source, name, user))
            self._tasks[task] = user
            task.add_done_callback(self._tasks.pop)
        return task

    async def _at_its_turn(self, source: Source[Any], name: str, user: str) -> Any:
        if last := self._last.get((source, name)):
            await asyncio.wait([last], timeout=_WAIT_FOR_THE_LAST_READ_SECONDS)
        seats = self._seats.setdefault(user, asyncio.Semaphore(LIVE_READS_AT_ONCE_PER_USER))
        has_a_backlog = seats.locked()
        async with seats:
            if has_a_backlog:
                await asyncio.sleep(BACKLOG_PAUSE_SECONDS)
            this = self._last[source, name] = self._next.pop((source, name))
            try:
                return await self._value_of(source, name)
            finally:
                if self._last.get((source, name)) is this:
                    del self._last[source, name]

    async def _value_of(self, source: Source[Any], name: str) -> Any:
        """An error is returned and not raised, because every request that waited for it may have given up."""
        try:
            async with asyncio.timeout(LIVE_READ_SECONDS):
                obj = await self._read(source, name)
            value = None if obj is None else source.keep(obj)
        except Exception as error:
            self._outcomes.labels("failed").inc()
            return error
        self._outcomes.labels("missing" if obj is None else "found").inc()
        return value


def time_allowed(query_string: bytes) -> float:
    """The seconds that a call may wait, given the caller's `?timeout=`, which the API server rounds up to a second."""
    stated = parse_duration(parse_qs(query_string[:200].decode("latin-1")).get("timeout", [""])[0])
    if stated is None or stated <= 0:
        return LIVE_READ_SECONDS
    return min(LIVE_READ_SECONDS, max(stated - 1, stated / 2))
