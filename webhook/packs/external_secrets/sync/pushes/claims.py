"""Tells whether a PushSecret still wants a remote secret: of any class and policy, and whether it has pushed or not.

A deletion cannot be undone, so the stores are read from the API server and not from a cache.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from webhook.engine.fields import Malformed
from webhook.engine.model import Key, Object, Resource
from webhook.engine.world import StoredWorld
from webhook.kube.client import ApiError
from webhook.packs.external_secrets.adapters import SYNCED_CLUSTER_STORES
from webhook.packs.external_secrets.resources import CLUSTER_SECRET_STORE, SECRET_STORE
from webhook.packs.external_secrets.supported.kinds import PushRef
from webhook.packs.external_secrets.sync.connections import Connections
from webhook.packs.external_secrets.sync.errors import Failure, LeftInStore
from webhook.packs.external_secrets.sync.local import Local
from webhook.packs.external_secrets.sync.places import RemotePlace, could_be_one
from webhook.packs.external_secrets.sync.pushes.records import PushEntry, record_of
from webhook.packs.external_secrets.sync.stores import STORES, SyncedStore, push_stores

# The time for all calls to other PushSecrets' stores together, so that a slow one does not hold up this deletion.
_ASKING_SECONDS = 5
# For a provider, all of the operator's providers that can reach the same server.
_KINDRED = {"vault": {"vault", "openBao"}}


class _PushClaim(NamedTuple):
    namespace: str
    remote: PushRef
    # None if it does not exist, or not yet.
    store: SyncedStore | None
    # What the owner has recorded of this key.
    record: Sequence[PushEntry]


class PushClaims:
    def __init__(self, claims: Sequence[_PushClaim], connections: Connections) -> None:
        self._claims = claims
        self._dialer, self._local = connections.dialer, connections.local
        self._seconds_left: float = _ASKING_SECONDS

    @classmethod
    async def read(cls, claimants: Sequence[tuple[Object, set[PushRef]]], connections: Connections) -> "PushClaims":
        stores = await _stores_for({Key.of(obj).namespace for obj, _ in claimants}, connections.local)
        return cls([claim for obj, remotes in claimants for claim in _claims_of(obj, remotes, stores)], connections)

    async def properties_wanted(self, entry: PushEntry, store: SyncedStore, place: RemotePlace) -> set[str]:
        """The properties of the secret at `place` that PushSecrets still want.

        "" stands for the whole secret. Raises `LeftInStore` if that cannot be told.
        """
        wanted, is_in_doubt = set(), False
        for claim in self._claims:
            if not could_be_one(claim.remote.remote_key, entry.remote.remote_key):
                continue
            if (is_same := await self._is_on(claim, store, place)) is None:
                is_in_doubt = True
            elif is_same:
                wanted.add(claim.remote.property)
            if wanted & {"", entry.remote.property}:
                return wanted
        if is_in_doubt:
            # It is not named, since it may be another tenant's.
            raise LeftInStore("a PushSecret has a like key, and it is unknown where the store of that one leads")
        return wanted

    async def _is_on(self, claim: _PushClaim, store: SyncedStore, place: RemotePlace) -> bool | None:
        if claim.store and not _have_kindred_providers(store, claim.store):
            return False
        notes = [
            entry.note
            for entry in claim.record
            if entry.note and (claim.store is None or entry.note.store_revision == claim.store.revision)
        ]
        answers = {place.is_same(note.place) for note in notes}
        if True in answers or answers == {False}:
            return True in answers
        # The credentials of another class's store are not ours to use.
        if claim.store and claim.store.controller == store.controller and self._seconds_left > 0:
            with suppress(Failure, ApiError, TimeoutError):
                return place.is_same(await self._ask(claim.store, claim))
        return None

    async def _ask(self, store: SyncedStore, claim: _PushClaim) -> RemotePlace:
        started = time.monotonic()
        try:
            async with (
                asyncio.timeout(self._seconds_left),
                self._dialer.connections(claim.namespace, self._local) as connections,
                connections.to(store) as provider,
            ):
                return await provider.locate(claim.remote.remote_key)
        finally:
            self._seconds_left -= time.monotonic() - started


async def _listed(resource: Resource, local: Local) -> AsyncIterator[Object]:
    async for objects, _ in local.context.client.pages(resource, local.context.namespace):
        for obj in objects:
            yield obj


async def _stores_for(namespaces: set[str], local: Local) -> StoredWorld:
    stores = []
    if namespaces:
        stores += [obj async for obj in _listed(SECRET_STORE, local) if Key.of(obj).namespace in namespaces]
    if namespaces and SYNCED_CLUSTER_STORES.is_on(local.context.settings):
        stores += [obj async for obj in _listed(CLUSTER_SECRET_STORE, local)]
    return StoredWorld.of(STORES.values(), stores, complete=True)


def _claims_of(obj: Object, remotes: set[PushRef], stores: StoredWorld) -> Iterator[_PushClaim]:
    with suppress(Malformed):
        namespace, record = Key.of(obj).namespace, record_of(obj)
        for store in push_stores(obj, stores):
            there = [each for each in record if store is None or each.store_id == store.id]
            for remote in remotes:
                yield _PushClaim(namespace, remote, store, [each for each in there if each.remote == remote])


def _have_kindred_providers(ours: SyncedStore, other: SyncedStore) -> bool:
    def providers(store: SyncedStore) -> set[str]:
        named = msgspec.json.decode(store.spec_json).get("provider")
        return set(named) if isinstance(named, dict) else set()

    return any(_KINDRED.get(name, {name}) & providers(other) for name in providers(ours))
