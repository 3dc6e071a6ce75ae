"""Takes our finalizer off an object whose stores are of another class, and the operator's off one that has none left.

That class may be another Gatehouse's, whose finalizer has the same name. The managed fields tell the two apart, except
where the finalizer was set by an earlier release or restored from a backup.
"""

from collections.abc import Awaitable, Callable, Collection

from webhook.controller.adapter import Outcome
from webhook.controller.context import Context
from webhook.controller.marks import DEFAULT_CLASS, is_ignored, is_kept
from webhook.engine.model import Key, Object
from webhook.engine.world import World
from webhook.kube.client import FIELD_MANAGER
from webhook.packs.external_secrets.adapters import (
    FINALIZER,
    OPERATORS_FINALIZER,
    OPERATORS_PUSH_FINALIZER,
    SYNCED_CLUSTER_STORES,
)
from webhook.packs.external_secrets.resources import (
    CLUSTER_SECRET_STORE,
    EXTERNAL_SECRET,
    PUSH_SECRET,
    SECRET_STORE,
    STORES,
)
from webhook.packs.external_secrets.sync import marks
from webhook.packs.external_secrets.sync.stores import classes_of, stores_named

# Where it is unknown whose finalizer holds a deleted object, another Gatehouse or an operator has this long to act.
_GRACE_SECONDS = 15
_OPERATORS_FINALIZERS = (OPERATORS_FINALIZER, OPERATORS_PUSH_FINALIZER)
_OPERATORS_CLASSES = {"", DEFAULT_CLASS}
_RESOURCES = {each.kind: each for each in (EXTERNAL_SECRET, PUSH_SECRET, *STORES)}


def holder_for(controller_class: str) -> str:
    """The API server takes a field manager of up to 128 characters."""
    return f"{FIELD_MANAGER}/{controller_class}"[:128]


class Handover:
    def __init__(self, context: Context, abandon: Callable[[Object, World], Awaitable[None]]) -> None:
        """`abandon` is called just before an object is let go."""
        self._context = context
        self._abandon = abandon
        # The uids of objects from which we removed a finalizer of unknown origin. If it comes back, another Gatehouse
        # wants it, so it is not removed twice.
        self._tried: set[str] = set()

    async def let_go(self, obj: Object, world: World) -> Outcome:
        client, own_class, resource = self._context.client, self._context.controller_class, _RESOURCES[obj["kind"]]
        classes = {each for each in classes_of(obj, world) if each is not None}
        if not classes and marks.is_deleted(obj):
            return await self._finish_orphan(obj, world)
        # An object whose store is missing for now may become ours again.
        if not classes or own_class in classes or FINALIZER not in marks.finalizers(obj):
            return Outcome()
        holders = _holders(await client.get(resource, Key.of(obj), metadata_only=True) or obj)
        if holders.intersection(map(holder_for, classes)):
            return Outcome()

        uid, is_ours = obj["metadata"]["uid"], holder_for(own_class) in holders or classes <= _OPERATORS_CLASSES
        if not (is_ours or marks.is_deleted(obj)) and uid in self._tried:
            return Outcome()
        may_need_a_clean_up = marks.is_deleted(obj) and not (is_ours or is_kept(obj) or is_ignored(obj))
        if may_need_a_clean_up and (wait := _GRACE_SECONDS - marks.seconds_deleted(obj)) > 0:
            return Outcome(again_after=wait)

        await self._release(obj, world, [FINALIZER])
        if not is_ours:
            self._tried.add(uid)
        return Outcome()

    async def _finish_orphan(self, obj: Object, world: World) -> Outcome:
        """Releases a deleted object whose stores are all gone.

        It then has no class, so no controller would remove its finalizer. The garbage collector does all the cleaning
        up that is left.
        """
        if (wait := _GRACE_SECONDS - marks.seconds_deleted(obj)) > 0:
            return Outcome(again_after=wait)
        if await self._are_all_gone(stores_named(obj), Key.of(obj).namespace):
            await self._release(obj, world, _OPERATORS_FINALIZERS)
        return Outcome()

    async def _release(self, obj: Object, world: World, finalizers: Collection[str]) -> None:
        await self._abandon(obj, world)
        others = [each for each in marks.finalizers(obj) if each not in finalizers]
        await self._context.client.patch(_RESOURCES[obj["kind"]], obj, {"metadata": {"finalizers": others}})

    async def _are_all_gone(self, stores: set[tuple[str, str]], namespace: str) -> bool:
        """Asks the API server, because a store may exist and not be cached.

        That is so for one that is too large, and for cluster stores while they are not reconciled.
        """
        known = {SECRET_STORE.kind: namespace}
        if SYNCED_CLUSTER_STORES.is_on(self._context.settings):
            known[CLUSTER_SECRET_STORE.kind] = ""
        for kind, name in stores:
            if kind not in known or await self._context.client.get(_RESOURCES[kind], Key(known[kind], name)):
                return False
        return bool(stores)


def _holders(obj: Object) -> set[str]:
    return {
        entry["manager"]
        for entry in obj["metadata"].get("managedFields", ())
        if f'v:"{FINALIZER}"' in entry.get("fieldsV1", {}).get("f:metadata", {}).get("f:finalizers", {})
    }
