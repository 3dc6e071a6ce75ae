"""The provisioning lifecycle: the finalizer, ownership, and when a pack's provisioner is called."""

import hashlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from webhook.controller.adapter import (
    Condition,
    HandsOver,
    Outcome,
    Provisioner,
    Provisioning,
    ProvisioningFailed,
    StatusAuthor,
)
from webhook.controller.children import ORIGIN_LABEL, Children, Settled
from webhook.controller.dependencies import Dependencies, Read
from webhook.controller.marks import is_ignored, is_kept
from webhook.engine.model import Key, Object, Resource, metadata_map
from webhook.engine.secret_names import Secrecy
from webhook.engine.world import Source, World
from webhook.kube.cache import Cache
from webhook.kube.client import FIELD_MANAGER, ApiError, Client


class StepFailed(Exception):
    """A step ended in `cause`, and the object's condition is to say so."""

    def __init__(self, reason: str, cause: ApiError | ProvisioningFailed) -> None:
        super().__init__(str(cause))
        failure = cause if isinstance(cause, ProvisioningFailed) else ProvisioningFailed(str(cause))
        self.condition = Condition(False, failure.reason or reason, str(cause))
        self.status = failure.status_fields
        self.retry_after = failure.retry_after
        self.retry_within = failure.retry_within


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
        namespace = self._provisioner.namespace
        caches = [cache_for(source, namespace=namespace, labels=ORIGIN_LABEL) for source in self._child_sources]
        caches += map(cache_for, self._references)
        for cache in caches:
            cache.listeners.append(partial(self._dependencies.wake_readers, wake, cache.store))
        return caches

    async def adopt(self, obj: Object) -> bool:
        """Puts our finalizer beside an inherited one, and says whether that took a write.

        Our finalizer shows that we must clean up after the object, even if whatever made it ours, such as its
        store, is deleted first.
        """
        if is_new := self._is_inherited(obj) and not self._is_held(obj):
            await self._set_held(obj, True)
        return is_new

    async def hand_over(self, obj: Object, world: World) -> Outcome:
        if (self._is_held(obj) or self._is_inherited(obj)) and isinstance(self._provisioner, HandsOver):
            return await self._provisioner.hand_over(obj, world)
        return Outcome()

    async def provision(self, obj: Object, secrecy: Secrecy, world: World) -> Outcome | None:
        """None when the object has just been given the finalizer, or lost it. That write brings it back here."""
        if self._provisioner is None:
            return Outcome()
        hold = bool(self._provisioning.finalizer) and self._provisioning.needs_clean_up(obj, world)
        if hold != self._is_held(obj) and not self._is_inherited(obj):
            # The finalizer goes on before anything is created, so that nothing can be left behind.
            await self._set_held(obj, hold)
            return None
        children = self._children(obj, secrecy, world, self._provisioner)
        return await _step(self._provisioner.provision(obj, children), self._provisioning.failure_reason)

    async def finalize(self, obj: Object, secrecy: Secrecy, world: World) -> Outcome:
        """Cleans up after an object that is being deleted, and then lets it go."""
        if not (self._is_held(obj) or self._is_inherited(obj)):
            return Outcome()
        # An object that is ignored must still be able to go.
        if self._provisioning.needs_clean_up(obj, world) and not is_kept(obj) and not is_ignored(obj):
            if self._provisioner is None:
                remedy = f"turn it on to clean up, or remove the finalizer {self._provisioning.finalizer}"
                return Outcome(Condition(False, "ProvisionerOff", f"the provisioner is off: {remedy}"))
            children = self._children(obj, secrecy, world, self._provisioner)
            outcome = await _step(self._provisioner.clean_up(obj, children), self._provisioning.cleanup_failure_reason)
            if outcome.again_after is not None:
                return outcome
        await self._set_held(obj, False)
        return Outcome()

    def status_for(self, obj: Object, failure: Condition | None) -> Object | None:
        if failure and isinstance(self._provisioner, StatusAuthor):
            return self._provisioner.status_for(obj, failure)
        return None

    def forget(self, key: Key) -> None:
        self._dependencies.record(key, set())
        self._settled.pop(key, None)

    def _children(self, parent: Object, secrecy: Secrecy, world: World, provisioner: Provisioner) -> Children:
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
            world=world,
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

    def _is_held(self, obj: Object) -> bool:
        return self._provisioning.finalizer in obj["metadata"].get("finalizers", ())

    def _is_inherited(self, obj: Object) -> bool:
        return self._provisioning.inherited_finalizer in obj["metadata"].get("finalizers", ())

    async def _set_held(self, obj: Object, hold: bool) -> None:
        ours, present = self._provisioning.finalizer, obj["metadata"].get("finalizers", ())
        others = [each for each in present if each not in (ours, self._provisioning.inherited_finalizer)]
        patch = {"metadata": {"finalizers": [*present, ours] if hold else others}}
        manager = self._provisioner.holder if isinstance(self._provisioner, HandsOver) else FIELD_MANAGER
        await self._client.patch(self._resource, obj, patch, manager=manager)


async def _step(step: Awaitable[Outcome], failure_reason: str) -> Outcome:
    try:
        return await step
    except (ApiError, ProvisioningFailed) as error:
        if isinstance(error, ApiError) and error.is_conflict:
            # Someone else wrote first. That is no failure to report, and the next try reads their version.
            raise
        raise StepFailed(failure_reason, error) from error
