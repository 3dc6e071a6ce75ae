"""Facts from the cluster."""

from typing import Any, TypeVar

from webhook.engine.model import Key, Object
from webhook.engine.world import MAX_FIRST, ReadNeeded, Source, Store, StoredWorld
from webhook.kube.client import Client

T = TypeVar("T")


class CachedWorld(StoredWorld):
    """What admission may believe of the watch caches.

    They lag, so a miss proves nothing: a namespace and its resources are often applied together. And one that has
    not heard from the API server for too long proves nothing at all, so it answers as if it held nothing.
    """

    def get(self, source: Source[T], name: str, namespace: str = "") -> T | None:
        store: Store[T] = self.stores[source]
        return store.values.get(Key(namespace, name)) if store.is_current() else None

    def find(self, source: Source[T], term: str) -> list[T]:
        store: Store[T] = self.stores[source]
        return found if (found := store.find(term)) and store.is_current() else []

    def first(self, source: Source[T], term: str, n: int) -> list[T]:
        store: Store[T] = self.stores[source]
        return found if (found := store.find(term, min(n, MAX_FIRST))) and store.is_current() else []

    def knows_all(self, source: Source[Any]) -> bool:
        return self.stores[source].is_current() and super().knows_all(source)

    def require(self, source: Source[T], name: str, *, live: bool = False) -> T:
        value = None if live else self.get(source, name)
        if value is None:
            raise ReadNeeded(source, name)
        return value


async def read_live(client: Client, source: Source[Any], name: str) -> Object | None:
    """A read without a resourceVersion is a consistent one: the API server asks etcd, and not a cache of its own."""
    return await client.get(source.resource, Key("", name), metadata_only=source.metadata_only)
