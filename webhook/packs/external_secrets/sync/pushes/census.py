"""Lists the PushSecrets and the remote keys that they want.

A deletion cannot be undone, so this reads the API server and not a cache. Objects that are deleted together share one
list, since a list for each of thousands would take hours.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from webhook.controller.context import Context
from webhook.controller.marks import is_ignored, is_kept
from webhook.engine.fields import Field, Malformed, condition
from webhook.engine.model import Object
from webhook.packs.external_secrets.resources import PUSH_SECRET
from webhook.packs.external_secrets.supported.kinds import PushRef
from webhook.packs.external_secrets.sync import marks
from webhook.packs.external_secrets.sync.places import could_be_one, last_step
from webhook.packs.external_secrets.sync.pushes.records import match_of, record_of
from webhook.packs.external_secrets.sync.stores import pushed

SOURCE_DELETED = "SourceDeleted"
# A list is shared for this long, or for as long as it took to make if that is longer.
_SHARED_SECONDS = 1


class _Claimant(NamedTuple):
    remotes: set[PushRef]
    # The PushSecret is kept as JSON, since a decoded object takes many times the memory.
    json: bytes


class PushListing:
    def __init__(self) -> None:
        # By uid, the resourceVersion of each object that is being deleted.
        self._deleted: dict[str, str] = {}
        # By the last step of each wanted key, and then by uid.
        self._claimants: defaultdict[str, dict[str, _Claimant]] = defaultdict(dict)

    def add(self, obj: Object) -> None:
        metadata = obj["metadata"]
        if marks.is_deleted(obj):
            self._deleted[metadata["uid"]] = metadata["resourceVersion"]
        if remotes := _wanted_by(obj):
            named = {field: metadata[field] for field in ("namespace", "name")}
            claimant = _Claimant(remotes, msgspec.json.encode(obj | {"metadata": named}))
            for remote in remotes:
                self._claimants[last_step(remote.remote_key)][metadata["uid"]] = claimant

    def shows_deletion_of(self, obj: Object) -> bool:
        """Whether the list was made after this object was deleted.

        It then has every PushSecret that was created before.
        """
        return self._deleted.get(obj["metadata"]["uid"]) == str(obj["metadata"]["resourceVersion"])

    def claimants(self, keys: set[str], *, except_uid: str) -> Iterator[tuple[Object, set[PushRef]]]:
        """Each PushSecret that wants what could be one of these keys, with those of its items."""
        steps = set(map(last_step, keys))
        # A key without a step could be any other.
        searched = list(self._claimants) if "" in steps else [*steps, ""]
        found = {uid: each for step in searched for uid, each in self._claimants.get(step, {}).items()}
        for uid, claimant in found.items():
            remotes = {each for each in claimant.remotes if any(could_be_one(each.remote_key, key) for key in keys)}
            if remotes and uid != except_uid:
                yield msgspec.json.decode(claimant.json), remotes


class PushCensus:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._listing_lock = asyncio.Lock()
        self._shared = PushListing()
        self._shared_until = 0.0
        self._pushes = 0

    def note_a_push(self) -> None:
        """Discards the shared list and any under way, which may lack the PushSecret that is about to push."""
        self._pushes += 1
        self._shared = PushListing()

    async def listing_for(self, obj: Object) -> PushListing:
        if not marks.is_deleted(obj):
            return await self._list()
        async with self._listing_lock:
            if time.monotonic() < self._shared_until and self._shared.shows_deletion_of(obj):
                return self._shared
            started, pushes = time.monotonic(), self._pushes
            listing = await self._list()
            if pushes == self._pushes:
                now = time.monotonic()
                self._shared, self._shared_until = listing, now + max(_SHARED_SECONDS, now - started)
            return listing

    async def _list(self) -> PushListing:
        listing = PushListing()
        async for objects, _ in self._context.client.pages(PUSH_SECRET, self._context.namespace):
            for obj in objects:
                listing.add(obj)
        return listing


def _wanted_by(obj: Object) -> set[PushRef]:
    spec = Field(obj)["spec"]
    try:
        has_no_source = condition(obj, "Ready")["reason"].text() == SOURCE_DELETED and not pushed(obj)
        is_over = marks.is_deleted(obj) or has_no_source
        if is_over and spec["deletionPolicy"].text() == "Delete" and not (is_kept(obj) or is_ignored(obj)):
            return set()
        remotes = {match_of(item).remote_ref for item in spec["data"].items()}
        # The keys that `dataTo` makes show only in the status.
        return remotes | {entry.remote for entry in record_of(obj)} if spec["dataTo"].present else remotes
    except Malformed:
        return set()
