"""The stored objects of one reconciled kind."""

from collections.abc import Callable

from webhook.controller.context import Context
from webhook.engine.facts import WHOLE_KIND, Source
from webhook.engine.model import Key, Object, Resource
from webhook.kube.cache import Cache


class Objects:
    """A watch cache that also knows our own status writes, so that they neither wake us nor are made twice."""

    def __init__(self, resource: Resource, context: Context, changed: Callable[[Key, bool], None]) -> None:
        """`changed` is given an object's key, and whether only its status changed."""
        self._resource = resource
        self._client = context.client
        self._changed = changed
        source = Source(resource=resource, keep=_without_ballast)
        self.cache = Cache(
            context.watch_client, source, watch_timeout=context.watch_timeout, namespace=context.namespace
        )
        self.cache.listeners.append(self._seen)
        self._cached = self.cache.store.values
        # What our status writes returned, until the watch catches up with them.
        self._written: dict[Key, Object] = {}

    def all_keys(self) -> list[Key]:
        return list(self._cached)

    async def get(self, key: Key) -> Object | None:
        return self._written.get(key) or self._cached.get(key)

    async def update_status(self, obj: Object) -> None:
        cached = self._cached.get(key := Key.of(obj))
        written = await self._client.update_status(self._resource, obj)
        # If the watch has delivered something meanwhile, that is at least as new.
        if self._cached.get(key) is cached:
            self._written[key] = written

    def _seen(self, key: Key, before: Object | None, obj: Object | None) -> None:
        written = self._written.pop(key, None)
        is_echo = obj and written and obj["metadata"]["resourceVersion"] == written["metadata"]["resourceVersion"]
        if key != WHOLE_KIND and not is_echo:
            self._changed(key, bool(obj and before and _without_status(obj) == _without_status(before)))


def _without_status(obj: Object) -> Object:
    return {**obj, "status": None, "metadata": {**obj["metadata"], "resourceVersion": None, "managedFields": None}}


def _without_ballast(obj: Object) -> Object:
    """Drops kubectl's copy of the object, and the managed fields that say nothing of who wrote the status."""
    metadata = obj["metadata"]
    metadata.get("annotations", {}).pop("kubectl.kubernetes.io/last-applied-configuration", None)
    metadata["managedFields"] = [
        each for each in metadata.get("managedFields", ()) if "f:status" in each.get("fieldsV1", {})
    ]
    return obj
