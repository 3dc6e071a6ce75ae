"""Facts from the cluster."""

from typing import Any, TypeVar

from webhook.engine.facts import ReadNeeded, Source, StoredFacts
from webhook.engine.model import Key, Object
from webhook.kube.client import Client

T = TypeVar("T")


class CachedFacts(StoredFacts):
    """Watch caches lag, so a miss proves nothing: a namespace and its resources are often applied together."""

    def require(self, source: Source[T], name: str, *, live: bool = False) -> T:
        value = None if live else self.get(source, name)
        if value is None:
            raise ReadNeeded(source, name)
        return value


async def read_live(client: Client, source: Source[Any], name: str) -> Object | None:
    """A consistent read. Callers never share one: one already under way may predate the write that matters."""
    return await client.get(source.resource, Key("", name), metadata_only=source.metadata_only)
