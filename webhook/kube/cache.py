"""Keeps a store in step with the API server.

The library's watch neither relists after a 410 nor notices a connection that went silent, and its informer retries a
refused watch hundreds of times a second. Hence this loop.

An event that arrives does not show that the store is current, since it may be the start of a backlog. Neither does a
watch that the API server accepts: after etcd was restored, it accepts one from a revision that it has not reached, and
sends nothing. So each watch begins by asking for the present revision.
"""

import asyncio
import pickle
import time
from collections.abc import Callable, Iterable
from contextlib import aclosing, suppress
from functools import partial
from typing import Generic, TypeVar

import structlog

from webhook.engine.fields import Malformed
from webhook.engine.model import Key, Object
from webhook.engine.resources import CRD, crd_name
from webhook.engine.world import WHOLE_KIND, Source, Store
from webhook.isolation.allowance import Allowance
from webhook.isolation.budget import Budget, OverBudget
from webhook.kube.client import ApiError, Client
from webhook.kube.pacing import backoff
from webhook.kube.users import UserIndex

T = TypeVar("T")

_FAILURES_TO_GO_WITHOUT = 3
# A healthy watch shows that it is alive once a watch timeout. This much later, the store counts as stale.
STALE_MARGIN_SECONDS = 5
# The most that is kept of one object, measured as a pickle. A larger one is left out, and rules are quiet about it.
MAX_KEPT_BYTES = 300 * 1024
MAX_KEPT_BYTES_PER_KIND = 16 * 1024 * 1024
# An object that takes longer to read would be too large to keep. It is not handed to a child process, since every
# later event would have to wait for that.
_CPU_SECONDS_TO_KEEP = 0.05
# A watch that was silent for this long before its end had no backlog.
_DRAINED_SECONDS = 0.25
_SHORT_WATCH_SECONDS = 2
# A new CRD takes a moment to be served.
_FAILURES_TO_BLAME_THE_VERSION = 8

log = structlog.get_logger()


class Cache(Generic[T]):
    def __init__(
        self,
        client: Client,
        source: Source[T],
        *,
        watch_timeout: float,
        namespace: str = "",
        labels: str = "",
        budget: Budget | None = None,
    ) -> None:
        """`budget` is for a source whose `keep` reads what tenants write, and so may be costly and keep much."""
        self.source = source
        self.store = Store(source, lambda: self.age <= watch_timeout + STALE_MARGIN_SECONDS)
        # Set once the kind has been listed, or found not to be available. It stays set through an outage.
        self.synced = asyncio.Event()
        # Called with the key and the kept values before and after, when they differ.
        self.listeners: list[Callable[[Key, T | None, T | None], None]] = []
        # If set before the cache runs, it is kept in step too.
        self.users: UserIndex | None = None
        self._client = client
        self._budget = budget
        self._allowance = Allowance(MAX_KEPT_BYTES_PER_KIND)
        self._namespace = namespace
        labels = labels or source.only_labelled
        self._by_name = {"fieldSelector": f"metadata.name={source.only_name}"} if source.only_name else {}
        self._query = self._by_name | ({"labelSelector": labels} if labels else {})
        self._watch_seconds = max(1, round(watch_timeout))
        self._version = ""
        self._confirmed_at = time.monotonic()

    @property
    def age(self) -> float:
        """Seconds since the last moment at which the store is known to have been current."""
        return time.monotonic() - self._confirmed_at

    async def run(self) -> None:
        self._version = ""
        failures = 0
        while True:
            started = time.monotonic()
            try:
                await self._follow()
                failed = False
            except ApiError as error:
                await self._recover(error, failures)
                failed = self._confirmed_at - started < _DRAINED_SECONDS
            # A watch that ends as soon as it starts counts as a failure, even with no error, or we would spin.
            failures = failures + 1 if failed or time.monotonic() - started < min(1, self._watch_seconds / 2) else 0
            if failures:
                await asyncio.sleep(backoff(failures, first=0.1, longest=5))

    async def _follow(self) -> None:
        asked_at, present = time.monotonic(), ""
        if self._version:
            present = await self._client.revision(self.source.resource, self._namespace, self._by_name)
            if _is_before(present, self._version):
                log.warning("listing again, since the cluster went back in time", kind=self.source.resource.kind)
                self._version, present = "", ""
        if not self._version:
            await self._list()
        await self._watch(present, asked_at)

    async def _list(self) -> None:
        started, vanished = time.monotonic(), {*self.store.values, *self.store.unreadable}
        resource, metadata_only = self.source.resource, self.source.metadata_only
        async for items, version in self._client.pages(
            resource, self._namespace, self._query, metadata_only=metadata_only
        ):
            listed_at = version
            vanished -= self._put_all(items)
        self._version, self._confirmed_at = listed_at, started
        self._finish(vanished, complete=True)

    def _finish(self, vanished: Iterable[Key], *, complete: bool) -> None:
        was_complete, self.store.complete = self.store.complete, complete
        for key in vanished:
            self._remove(key)
        for listener in self.listeners if complete != was_complete else ():
            listener(WHOLE_KIND, None, None)
        self.synced.set()

    async def _watch(self, present: str, asked_at: float) -> None:
        """`present` is the revision that the API server had at `asked_at`."""
        # A watch that ends in silence proves the store current. If the last proof is old, a short watch renews it soon.
        seconds = self._watch_seconds
        if self.age > STALE_MARGIN_SECONDS / 2:
            seconds = min(seconds, _SHORT_WATCH_SECONDS)
        started = last_change = time.monotonic()
        async for event, obj in self._client.watch(
            self.source.resource,
            self._namespace,
            {**self._query, "resourceVersion": self._version},
            seconds=seconds,
            metadata_only=self.source.metadata_only,
        ):
            if event == "DELETED":
                self._remove(Key.of(obj))
            elif event != "BOOKMARK":
                self._put(Key.of(obj), obj)
            if event != "BOOKMARK":
                last_change = time.monotonic()
            self._version = obj["metadata"]["resourceVersion"]
            del obj  # It may be large, and the next event may be long in coming.
            if present and not _is_before(self._version, present):
                self._confirmed_at = max(self._confirmed_at, asked_at)
        # A quiet kind may get no bookmark at all. But the API server had nothing more to send when it ended the watch.
        if (now := time.monotonic()) - last_change >= _DRAINED_SECONDS:
            self._confirmed_at = min(now, started + seconds)

    async def _recover(self, error: ApiError, failures: int) -> None:
        name = crd_name(self.source.resource)
        if error.status in (0, 404, 410) or error.status >= 500:
            # Whatever broke the watch may have been a restore, after which a revision means something else.
            self._version = ""
        if error.status == 404 and name:
            # Perhaps only our version is not served, so this does not show that there are no such objects.
            self._finish([*self.store.values, *self.store.unreadable], complete=False)
            await self._wait_for_crd(name, failures)
        elif error.status != 410:
            log.warning("watch failed", kind=self.source.resource.kind, error=str(error))
        if name and failures >= _FAILURES_TO_GO_WITHOUT:
            # An operator's broken conversion webhook must not keep us unready. Rules are quiet about what is unknown.
            self.synced.set()

    async def _wait_for_crd(self, name: str, failures: int) -> None:
        """Returns when the CRD exists, or after one watch period."""
        query = {"fieldSelector": f"metadata.name={name}"}
        try:
            async with aclosing(self._client.pages(CRD, "", query, metadata_only=True)) as pages:
                installed, query["resourceVersion"] = await anext(pages)
            self._confirmed_at = time.monotonic()
            if any(installed):
                if failures == _FAILURES_TO_BLAME_THE_VERSION:
                    resource = self.source.resource
                    log.warning("the CRD does not serve this version", kind=resource.kind, version=resource.version)
                return
            events = self._client.watch(CRD, "", query, seconds=self._watch_seconds, metadata_only=True)
            async with aclosing(events):
                async for event, _ in events:
                    if event != "BOOKMARK":
                        break
            self._confirmed_at = time.monotonic()
        except ApiError as error:
            log.warning("watch failed", kind=CRD.kind, error=str(error))

    def _put_all(self, objects: Iterable[Object]) -> set[Key]:
        """Gives their keys. Unlike a loop in the caller, it lets go of the last object before the next is decoded."""
        keys = set()
        for obj in objects:
            keys.add(key := Key.of(obj))
            self._put(key, obj)
        return keys

    def _put(self, key: Key, obj: Object) -> None:
        """Whatever goes wrong with one object, it alone is left out."""
        value, problem = None, ""
        try:
            if self._budget is None:
                value = self.source.keep(obj)
            else:
                value, size = self._budget.run(self._measured, obj, tries=2, seconds=_CPU_SECONDS_TO_KEEP)
                if size > MAX_KEPT_BYTES or not self._allowance.grants(key, size):
                    value, problem = None, "there is no room for it"
        except Malformed:
            pass
        except OverBudget:
            problem = "it takes too long to read"
        except Exception as error:
            problem = f"reading it failed with {type(error).__name__}"
        if value is None:
            self._allowance.release(key)
        if problem and key not in self.store.unreadable:
            kind = self.source.resource.kind
            log.warning("an object is left out of the cache", kind=kind, namespace=key.namespace, error=problem)
        self._change(key, partial(self.store.hold, value=value))
        if self.users and self._budget:
            terms: list[str] = []
            # An object that is costly or impossible to read is not known to use anything.
            with suppress(Exception, OverBudget):
                terms = self._budget.run(self.users.terms_of, obj, tries=2)
            self.users.file(key, terms)

    def _measured(self, obj: Object) -> tuple[T, int]:
        value = self.source.keep(obj)
        return value, len(pickle.dumps(value))

    def _remove(self, key: Key) -> None:
        self._allowance.release(key)
        self._change(key, self.store.remove)
        if self.users:
            self.users.file(key, [])

    def _change(self, key: Key, change: Callable[[Key], None]) -> None:
        before = self.store.values.get(key)
        change(key)
        if self.listeners and (after := self.store.values.get(key)) != before:
            for listener in self.listeners:
                listener(key, before, after)


def _is_before(version: str, other: str) -> bool:
    """An API server on etcd counts its resourceVersions. One that does not gives no order."""
    return version.isdecimal() and other.isdecimal() and int(version) < int(other)
