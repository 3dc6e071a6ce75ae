"""Keeps the access of a sync that is confined to a namespace, while that namespace is being deleted.

Kubernetes deletes the sync's Role and RoleBinding together with the objects that carry its finalizer, which could then
never come off. It waits five seconds before it begins, and in that time both get a finalizer of their own. They have
none before, because an uninstall would leave nobody to take it off.
"""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from http import HTTPStatus

import structlog

from webhook.controller.context import Context
from webhook.controller.loop import Loop, Result
from webhook.engine.model import DOMAIN, Key, Object, Resource
from webhook.engine.resources import NAMESPACE
from webhook.engine.world import Source
from webhook.kube.client import ApiError

_FINALIZER = f"{DOMAIN}/access"
_RBAC = "rbac.authorization.k8s.io"
_ACCESS = (Resource(_RBAC, "v1", "RoleBinding", "rolebindings"), Resource(_RBAC, "v1", "Role", "roles"))
_POLL_SECONDS = 1

log = structlog.get_logger()


class OwnAccess:
    def __init__(self, name: str, resources: Sequence[Resource], context: Context) -> None:
        """The Role and the RoleBinding called `name` are kept for as long as an object of these kinds is left."""
        self._key = Key(context.namespace, name)
        self._resources = [each for each in resources if each.namespaced]
        self._client = context.client
        source = Source(resource=NAMESPACE, keep=_is_deleted, only_name=context.namespace, metadata_only=True)
        self._namespace = context.cache(source)

    async def run(self) -> None:
        loop = Loop(self._reconcile)
        self._namespace.listeners[:] = [lambda *_: loop.wake(self._key)]
        loop.wake(self._key)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._namespace.run())
            tasks.create_task(loop.run(workers=1))

    async def _reconcile(self, key: Key) -> Result:
        if not self._namespace.store.values.get(Key("", key.namespace)):
            return Result()
        try:
            is_needed = any([await self._has_objects(each) for each in self._resources])
            for resource in _ACCESS:
                await self._set_held(resource, is_needed)
        except ApiError as error:
            log.warning("could not keep or release our access", namespace=key.namespace, error=str(error))
            return Result(failed=True, longest_back_off=_POLL_SECONDS)
        return Result(_POLL_SECONDS if is_needed else None)

    async def _has_objects(self, resource: Resource) -> bool:
        try:
            async with aclosing(self._client.pages(resource, self._key.namespace, metadata_only=True)) as pages:
                async for objects, _ in pages:
                    if any(objects):
                        return True
        except ApiError as error:
            # Once one half of the access is gone, the other is of no use and must not hold the namespace.
            if error.status not in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                raise
        return False

    async def _set_held(self, resource: Resource, hold: bool) -> None:
        if (stored := await self._client.get(resource, self._key, metadata_only=True)) is None:
            return
        present = stored["metadata"].get("finalizers", ())
        if hold != (_FINALIZER in present):
            finalizers = [*present, _FINALIZER] if hold else [each for each in present if each != _FINALIZER]
            await self._client.patch(resource, stored, {"metadata": {"finalizers": finalizers}})


def _is_deleted(namespace: Object) -> bool:
    return "deletionTimestamp" in namespace["metadata"]
