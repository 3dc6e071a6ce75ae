"""What all reconcilers share."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from webhook.controller.metrics import ControllerMetrics
from webhook.controller.reports import Reports
from webhook.engine.engine import Engine
from webhook.engine.settings import Settings
from webhook.engine.world import Source, World
from webhook.isolation.lanes import Lanes
from webhook.kube.cache import Cache
from webhook.kube.client import Client

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Context:
    settings: Settings
    engine: Engine
    # Answered from `caches` alone.
    world: World
    caches: Sequence[Cache[Any]]
    # Rate-limited, and refuses to call once the Lease is lost.
    client: Client
    watch_client: Client
    lanes: Lanes
    metrics: ControllerMetrics
    # Where Gatehouse itself runs.
    system_namespace: str
    # If set, namespaced kinds are reconciled only here.
    namespace: str
    controller_class: str
    workers: int
    requeue_interval: float
    watch_timeout: float
    take_over: bool
    # None unless OpenReports objects are kept.
    reports: Reports | None = None
    # Held while a large object is in memory.
    large_object: asyncio.Lock = field(default_factory=asyncio.Lock)
    _shared: dict[type, Any] = field(default_factory=dict)

    def shared(self, type_: type[T]) -> T:
        """The one instance of a pack's own class that all its reconcilers see."""
        instance: T = self._shared.setdefault(type_, type_())
        return instance

    def cache(self, source: Source[T], *, namespace: str = "", labels: str = "") -> Cache[T]:
        """A new cache for the caller to run. Without a `namespace`, it watches what this instance reconciles."""
        namespace = namespace or self.namespace
        return Cache(self.watch_client, source, watch_timeout=self.watch_timeout, namespace=namespace, labels=labels)

    async def rounds(self) -> AsyncIterator[None]:
        """Yields at once, and then when every object is due again: after the interval, or as an exception lapses."""
        exceptions = self.engine.exceptions
        while True:
            # Taken first, since the exception may lapse during the round.
            lapse = exceptions.next_lapse()
            yield
            await asyncio.sleep(min(self.requeue_interval, max(0, lapse - exceptions.clock())))
