"""Reads from the API server on behalf of one request."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import parse_qs

from webhook.engine.facts import FactMissing, Facts, Source
from webhook.engine.model import Object
from webhook.engine.resources import can_be_named
from webhook.server.limits import LIVE_READ_SECONDS, MAX_LIVE_READS
from webhook.server.metrics import AdmissionMetrics
from webhook.syntax.durations import parse_duration
from webhook.syntax.text import quote

T = TypeVar("T")

# Gives None for an object that does not exist, and raises if it cannot tell.
Reader = Callable[[Source[Any], str], Awaitable[Object | None]]


class ReadFailed(Exception):
    pass


class Overloaded(Exception):
    pass


class LiveReads:
    def __init__(self, read: Reader, metrics: AdmissionMetrics) -> None:
        self._read = read
        self._outcomes = metrics.live_reads
        self._under_way = 0

    async def confirm(self, facts: Facts, source: Source[Any], name: str, *, seconds: float) -> Facts:
        """`facts`, with one object as it is right now."""
        if not can_be_named(source.resource, name):
            return _Confirmed(facts, source, name, None)
        if self._under_way >= MAX_LIVE_READS:
            raise Overloaded
        self._under_way += 1
        try:
            async with asyncio.timeout(seconds):
                obj = await self._read(source, name)
            value = None if obj is None else source.keep(obj)
        except Exception as error:
            self._outcomes.labels("failed").inc()
            cause = "the API server did not answer in time" if isinstance(error, TimeoutError) else error
            raise ReadFailed(f"{source.resource.kind.lower()} {quote(name)} could not be read: {cause}") from error
        finally:
            self._under_way -= 1
        self._outcomes.labels("missing" if obj is None else "found").inc()
        return _Confirmed(facts, source, name, value)


def time_allowed(query_string: bytes) -> float:
    """The seconds that reads may take, given the caller's `?timeout=`, which the API server rounds up to a second."""
    stated = parse_duration(parse_qs(query_string[:200].decode("latin-1")).get("timeout", [""])[0])
    if stated is None or stated <= 0:
        return LIVE_READ_SECONDS
    return min(LIVE_READ_SECONDS, max(stated - 1, stated / 2))


class _Confirmed:
    def __init__(self, facts: Facts, source: Source[Any], name: str, value: Any) -> None:
        self._facts = facts
        self._confirmed = (source, name)
        self._value = value

    def get(self, source: Source[T], name: str, namespace: str = "") -> T | None:
        return self._value if (source, name) == self._confirmed else self._facts.get(source, name, namespace)

    def find(self, source: Source[T], term: str) -> list[T]:
        return self._facts.find(source, term)

    def first(self, source: Source[T], term: str, n: int) -> list[T]:
        return self._facts.first(source, term, n)

    def knows_all(self, source: Source[Any]) -> bool:
        return self._facts.knows_all(source)

    def require(self, source: Source[T], name: str, *, live: bool = False) -> T:
        if (source, name) != self._confirmed:
            return self._facts.require(source, name, live=live)
        if (value := self.get(source, name)) is None:
            raise FactMissing(source, name)
        return value
