"""Takes the operator's finalizers off Namespaces.

It puts one on each Namespace that a ClusterExternalSecret reaches. Our fan-out runs only where no operator does, and
needs none. This goes by the Namespaces, since a finalizer can outlive the ClusterExternalSecret that it names.
"""

from collections.abc import Callable, Coroutine

import structlog

from webhook.controller.context import Context
from webhook.controller.loop import Loop, Result
from webhook.engine.model import Key
from webhook.engine.resources import NAMESPACE
from webhook.kube.client import ApiError
from webhook.packs.external_secrets.adapters import SYNCED_CLUSTER_EXTERNAL_SECRETS
from webhook.packs.external_secrets.sync import marks
from webhook.packs.external_secrets.sync.cluster_external_secrets import NAMESPACES

_PREFIX = "externalsecrets.external-secrets.io/ces-"

log = structlog.get_logger()


def jobs(context: Context) -> dict[str, Callable[[], Coroutine[None, None, None]]]:
    if not SYNCED_CLUSTER_EXTERNAL_SECRETS.is_on(context.settings):
        return {}
    return {"namespace finalizers": lambda: _Remover(context).run()}


class _Remover:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._cache = next(cache for cache in context.caches if cache.source is NAMESPACES)
        self._loop = Loop(self._remove)

    async def run(self) -> None:
        self._cache.listeners.append(self._look_at)
        try:
            for key in self._cache.store.values:
                self._look_at(key)
            await self._loop.run(workers=1)
        finally:
            self._cache.listeners.remove(self._look_at)

    def _look_at(self, key: Key, *_: object) -> None:
        namespace = self._cache.store.values.get(key)
        is_held = namespace and any(each.startswith(_PREFIX) for each in namespace.finalizers)
        if is_held and self._context.namespace in ("", key.name):
            self._loop.wake(key)

    async def _remove(self, key: Key) -> Result:
        client = self._context.client
        try:
            if namespace := await client.get(NAMESPACE, key, metadata_only=True):
                others = [each for each in marks.finalizers(namespace) if not each.startswith(_PREFIX)]
                await client.patch(NAMESPACE, namespace, {"metadata": {"finalizers": others}})
        except ApiError as error:
            if not error.is_conflict:
                log.warning("reconcile failed", kind=NAMESPACE.kind, name=key.name, error=str(error))
            return Result(failed=True)
        return Result()
