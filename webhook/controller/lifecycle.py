"""The provisioning lifecycle: the finalizer, ownership, and when a pack's provisioner is called."""

import hashlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from webhook.controller.adapter import Condition, Outcome, Provisioner, Provisioning, ProvisioningFailed
from webhook.controller.children import ORIGIN_LABEL, Children, Settled
from webhook.controller.dependencies import Dependencies, Read
from webhook.controller.marks import FINALIZER, is_ignored, is_kept
from webhook.engine.facts import Source
from webhook.engine.model import Key, Object, Resource, metadata_map
from webhook.engine.secret_names import Secrecy
from webhook.kube.cache import Cache
from webhook.kube.client import ApiError, Client

_PROVISIONER_OFF = Condition(
    False, "ProvisionerOff", f"the provisioner is off: turn it on to clean up, or remove the finalizer {FINALIZER}"
)


class StepFailed(Exception):
    """A step ended in `cause`, and the object's condition is to say so."""

    def __init__(self, reason: str, cause: ApiError | ProvisioningFailed) -> None:
        super().__init__(str(cause))
        self.condition = Condition(False, reason, str(cause))
        self.retry_after = cause.retry_after if isinstance(cause, ProvisioningFailed) else 0


class _Seen(NamedTuple):
    """Of a child or a referenced object only metadata is watched, so that no Secret's content is ever cached."""

    origin: str
    version: str

    @classmethod
    def of(cls, obj: Object) -> "_Seen":
        return cls(metadata_map(obj, "labels").get(ORIGIN_LABEL, ""), obj["metadata"]["resourceVersion"])


class Lifecycle:
    """Without a `provisioner`, which is when it is switched off, it only lets go of objects that need no clean-up."""

    def __init__(
        self, resource: Resource, provisioning: Provisioning, provisioner: Provisioner | None, client: Client
    ) -> None:
        self._resource = resource
        self._provisioning = provisioning
        self._provisioner = provisioner
        self._client = client
        self._settled: Settled = {}
        self._dependencies = Dependencies()
        self._child_sources = [
            Source(resource=each, keep=_Seen.of, index=lambda seen: [seen.origin], metadata_only=True)
            for each in provisioning.children
        ]
        self._references = {
            Source(resource=each, keep=_Seen.of, metadata_only=True): keys
            for each, keys in provisioning.references.items()
        }

    def watches(self, cache_for: Callable[..., Cache[Any]], wake: Callable[[Key], None]) -> list[Cache[Any]]:
        """Caches that wake a parent when one of its children or references changes. The caller runs them."""
        if self._provisioner is None:
            return []
        where = {"namespace": self._provisioner.namespace} if self._provisioner.namespace else {}
        caches = [cache_for(source, labels=ORIGIN_LABEL, **where) for source in self._child_sources]
        caches += map(cache_for, self._references)
        for cache in caches:
            cache.listeners.append(partial(self._dependencies.wake_readers, wake, cache.store))
        return caches

    async def provision(self, obj: Object, secrecy: Secrecy) -> Outcome | None:
        """None when the object has just been given the finalizer. That write brings it back here."""
        if self._provisioner is None:
            return Outcome()
        finalizers = obj["metadata"].get("finalizers", [])
        if FINALIZER not in finalizers:
            # Before anything is created, so that nothing can leak.
            await self._set_finalizers(obj, [*finalizers, FINALIZER])
            return None
        children = self._children(obj, secrecy, self._provisioner)
        return await _step(self._provisioner.provision(obj, children), self._provisioning.failure_reason)

    async def finalize(self, obj: Object, secrecy: Secrecy) -> Outcome:
        """Cleans up after an object that is being deleted, and then lets it go."""
        finalizers = obj["metadata"].get("finalizers", [])
        if FINALIZER not in finalizers:
            return Outcome()
        # An object that is ignored must still be able to go.
        if not is_kept(obj) and not is_ignored(obj):
            if self._provisioner is None:
                return Outcome(_PROVISIONER_OFF)
            children = self._children(obj, secrecy, self._provisioner)
            outcome = await _step(self._provisioner.clean_up(obj, children), self._provisioning.cleanup_failure_reason)
            if outcome.again_after is not None:
                return outcome
        await self._set_finalizers(obj, [finalizer for finalizer in finalizers if finalizer != FINALIZER])
        return Outcome()

    def forget(self, key: Key) -> None:
        self._dependencies.record(key, set())
        self._settled.pop(key, None)

    def _children(self, parent: Object, secrecy: Secrecy, provisioner: Provisioner) -> Children:
        key, origin = Key.of(parent), self._origin(parent, secrecy)
        reads: set[Read] = {(source, origin) for source in self._child_sources}
        reads |= {(source, each) for source, keys in self._references.items() for each in keys(parent)}
        self._dependencies.record(key, reads)
        return Children(
            self._client,
            parent,
            origin=origin,
            namespace=provisioner.namespace or key.namespace,
            secrecy=secrecy,
            settled=self._settled.setdefault(key, {}),
        )

    def _origin(self, parent: Object, secrecy: Secrecy) -> str:
        if secrecy:
            # Even a digest would let a short name be guessed.
            return str(parent["metadata"]["uid"])
        if self._provisioning.origin:
            return self._provisioning.origin(parent)
        # It follows from the name, so that a parent which is made anew finds the children that were kept.
        named = "/".join([self._resource.group, self._resource.kind, *Key.of(parent)])
        return hashlib.sha256(named.encode()).hexdigest()[:32]

    async def _set_finalizers(self, obj: Object, finalizers: list[str]) -> None:
        await self._client.patch(self._resource, obj, {"metadata": {"finalizers": finalizers}})


async def _step(step: Awaitable[Outcome], failure_reason: str) -> Outcome:
    try:
        return await step
    except (ApiError, ProvisioningFailed) as error:
        if isinstance(error, ApiError) and error.is_conflict:
            # Someone else wrote first. That is no failure to report, and the next try reads their version.
            raise
        raise StepFailed(failure_reason, error) from error
