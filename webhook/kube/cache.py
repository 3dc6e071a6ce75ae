"""Keeps a store in step with the API server.

The library's watch neither relists after a 410 nor notices a connection that went silent, and its informer retries a
refused watch hundreds of times a second. Hence this loop.
"""

import asyncio
import pickle
import time
from collections.abc import Callable, Iterable
from contextlib import aclosing
from functools import partial
from typing import Generic, TypeVar

import structlog

from webhook.engine.facts import WHOLE_KIND, Source, Store
from webhook.engine.fields import Malformed
from webhook.engine.model import Key, Object
from webhook.engine.resources import CRD, crd_name
from webhook.isolation.child import ChildFailed, TooCostly
from webhook.isolation.lanes import Lanes
from webhook.kube.client import ApiError, Client
from webhook.kube.pacing import backoff

T = TypeVar("T")

# The API server no longer has our resourceVersion, or after a restore does not have it yet.
_MUST_RELIST = (410, 504)
_FAILURES_TO_GO_WITHOUT = 3
# A healthy watch shows that it is alive once a watch timeout. This much later, the store counts as stale.
STALE_MARGIN_SECONDS = 5
# Of one object, pickled. Rules are quiet about an object of which they would keep more.
MAX_KEPT_BYTES = 300 * 1024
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
        lanes: Lanes | None = None,
    ) -> None:
        """`lanes` are for a source whose `keep` reads what tenants write, and so may be costly."""
        self.source = source
        self.store = Store(source, lambda: self.age <= watch_timeout + STALE_MARGIN_SECONDS)
        # Set once the kind has been listed, or found not to be available. It stays set through an outage.
        self.synced = asyncio.Event()
        # Called with the key and the kept values before and after, when they differ.
        self.listeners: list[Callable[[Key, T | None, T | None], None]] = []
        self._client = client
        self._lanes = lanes
        self._namespace = namespace
        labels = labels or source.only_labelled
        self._query = {"labelSelector": labels} if labels else {}
        if source.only_name:
            self._query["fieldSelector"] = f"metadata.name={source.only_name}"
        self._watch_seconds = max(1, round(watch_timeout))
        self._version = ""
        self._confirmed_at = time.monotonic()

    @property
    def age(self) -> float:
        """Seconds since the API server last showed that the store is current."""
        return time.monotonic() - self._confirmed_at

    async def run(self) -> None:
        self._version = ""
        failures = 0
        while True:
            started = time.monotonic()
            try:
                if not self._version:
                    await self._list()
                await self._watch()
            except ApiError as error:
                await self._recover(error, failures)
            # A watch that ends as soon as it starts counts as a failure, even with no error, or we would spin.
            healthy = self._confirmed_at - started > min(1, self._watch_seconds / 2)
            failures = 0 if healthy else failures + 1
            if failures:
                await asyncio.sleep(backoff(failures, first=0.1, longest=5))

    async def _list(self) -> None:
        vanished = {*self.store.values, *self.store.unreadable}
        resource, metadata_only = self.source.resource, self.source.metadata_only
        async for items, version in self._client.pages(
            resource, self._namespace, self._query, metadata_only=metadata_only
        ):
            listed_at = version
            for item in items:
                vanished.discard(key := Key.of(item))
                await self._put(key, item)
        self._version, self._confirmed_at = listed_at, time.monotonic()
        self._finish(vanished, complete=True)

    def _finish(self, vanished: Iterable[Key], *, complete: bool) -> None:
        was_complete, self.store.complete = self.store.complete, complete
        for key in vanished:
            self._change(key, self.store.remove)
        for listener in self.listeners if complete != was_complete else ():
            listener(WHOLE_KIND, None, None)
        self.synced.set()

    async def _watch(self) -> None:
        async for event, obj in self._client.watch(
            self.source.resource,
            self._namespace,
            {**self._query, "resourceVersion": self._version},
            seconds=self._watch_seconds,
            metadata_only=self.source.metadata_only,
        ):
            received = time.monotonic()
            if event == "DELETED":
                self._change(Key.of(obj), self.store.remove)
            elif event != "BOOKMARK":
                await self._put(Key.of(obj), obj)
            self._version, self._confirmed_at = obj["metadata"]["resourceVersion"], received
        # A quiet kind may get no bookmark at all, so a watch that ends in good order counts as proof of life.
        self._confirmed_at = time.monotonic()

    async def _recover(self, error: ApiError, failures: int) -> None:
        name = crd_name(self.source.resource)
        if error.status in _MUST_RELIST:
            self._version = ""
        elif error.status == 404 and name:
            # Perhaps only our version is not served, so this does not show that there are no such objects.
            self._version = ""
            self._finish([*self.store.values, *self.store.unreadable], complete=False)
            await self._wait_for_crd(name, failures)
        else:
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

    async def _put(self, key: Key, obj: Object) -> None:
        if self._lanes is None:
            return self._change(key, partial(self.store.put, obj=obj))
        try:
            value = await self._lanes.in_the_background(partial(self._keep, obj))
        except (TooCostly, ChildFailed) as error:
            log.warning(
                "an object is left out of the cache",
                kind=self.source.resource.kind,
                namespace=key.namespace,
                error=str(error),
            )
            value = None
        return self._change(key, partial(self.store.hold, value=value))

    def _keep(self, obj: Object) -> T | None:
        try:
            value = self.source.keep(obj)
        except Malformed:
            return None
        return value if len(pickle.dumps(value)) <= MAX_KEPT_BYTES else None

    def _change(self, key: Key, change: Callable[[Key], None]) -> None:
        before = self.store.values.get(key)
        change(key)
        if self.listeners and (after := self.store.values.get(key)) != before:
            for listener in self.listeners:
                listener(key, before, after)
