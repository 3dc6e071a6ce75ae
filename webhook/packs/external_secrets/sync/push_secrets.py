"""One pass over a PushSecret. Its status is the only record of what there will be to delete."""

import msgspec

from webhook.controller.adapter import Condition, Outcome
from webhook.controller.marks import KEEP
from webhook.engine.fields import Field
from webhook.engine.model import Key, Object, metadata_map
from webhook.engine.resources import SECRET
from webhook.engine.status import condition
from webhook.packs.external_secrets.supported.kinds import PushItem, PushRef, PushSecretSpec
from webhook.packs.external_secrets.sync.connections import Connections
from webhook.packs.external_secrets.sync.errors import Failure, at
from webhook.packs.external_secrets.sync.local import Local, data_of
from webhook.packs.external_secrets.sync.passes import Passes, synced_now, until_due
from webhook.packs.external_secrets.sync.rendering import Content, apply_template
from webhook.packs.external_secrets.sync.specs import read_spec, seconds
from webhook.packs.external_secrets.sync.stores import Store, push_stores, pushed, store_by_id
from webhook.syntax.text import quote

# By the id of the store and the name of the item, what the status holds of it.
_Record = dict[tuple[str, str], Object]

_SYNCED = Condition(True, "Synced", "PushSecret synced successfully")
_SOURCE_DELETED = Condition(False, "SourceDeleted", "source secret deleted; provider secrets cleaned up")
# It holds the whole Secret as it was applied, with the keys that are not to be pushed.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class PushSecrets(Passes):
    failure_reason = "Errored"

    async def sync(self, obj: Object, local: Local) -> Outcome:
        spec, namespace = read_spec(Field(obj)["spec"], PushSecretSpec), Key.of(obj).namespace
        interval, deletes, record = seconds(spec.refresh_interval), spec.deletion_policy == "Delete", _record(obj)
        ready = condition(obj, "Ready")
        if (wait := until_due(obj, interval=interval, on_change=True)) != 0 and ready["status"].text() == "True":
            return Outcome(again_after=wait)

        async with self.connector.connections(namespace, local) as connections:
            if (source := await _source(spec, namespace, local)) is None:
                if not (deletes and (record or ready["reason"].text() == _SOURCE_DELETED.reason)):
                    raise Failure(f"Secret {quote(spec.selector.secret.name)} does not exist")
                await self._delete(record, namespace, connections, local)
                return Outcome(_SOURCE_DELETED, self.ready(obj, _SOURCE_DELETED) | _as_status({}), interval or None)

            stores = [store for store in push_stores(obj, local.facts) if store]
            to_push, ours = await _plan(spec, stores, record, connections)
            if deletes and ours.keys() - record.keys():
                # The record goes first, so that a kill after a push leaves nothing that would never be deleted.
                return Outcome(status=_as_status(record | ours) | {"syncedResourceVersion": None}, again_after=0)
            for store, item in to_push:
                async with connections.to(store) as provider:
                    await provider.push(source, item.match)
            if deletes:
                stale = {name: item for name, item in record.items() if name not in ours}
                await self._delete(stale, namespace, connections, local)
                # A whole secret and one of its properties are two items, so deleting one can take the other with it.
                for store, item in to_push if stale else ():
                    async with connections.to(store) as provider:
                        await provider.push(source, item.match)
        return Outcome(
            status=self.ready(obj, _SYNCED) | synced_now(obj) | _as_status(ours), again_after=interval or None
        )

    async def release(self, obj: Object, local: Local) -> Outcome:
        namespace = Key.of(obj).namespace
        with at(f"what was pushed could not be deleted (to leave it, annotate this with {KEEP}=true)"):
            async with self.connector.connections(namespace, local) as connections:
                await self._delete(_record(obj), namespace, connections, local)
        return Outcome()

    async def _delete(self, items: _Record, namespace: str, connections: Connections, local: Local) -> None:
        for (store_id, _), item in items.items():
            store = store_by_id(store_id, namespace, local.facts)
            if store is None or store.controller != self.context.controller_class:
                raise Failure(f"{quote(store_id)} is gone, or is no longer of this class")
            async with connections.to(store) as provider:
                await provider.delete(read_spec(Field(item)["match"]["remoteRef"], PushRef))


async def _source(spec: PushSecretSpec, namespace: str, local: Local) -> Content | None:
    if (secret := await local.get(SECRET, Key(namespace, spec.selector.secret.name))) is None:
        return None
    annotations = {key: value for key, value in metadata_map(secret, "annotations").items() if key != _LAST_APPLIED}
    source = Content(data_of(secret), dict(metadata_map(secret, "labels")), annotations, secret["type"])
    if spec.template:
        made = await apply_template(spec.template, source.data, namespace, local)
        source = Content(
            source.data | made.data, source.labels | made.labels, source.annotations | made.annotations, made.type
        )
    for item in spec.data:
        if (key := item.match.secret_key) and key not in source.data:
            raise Failure(f"Secret {quote(spec.selector.secret.name)} has no key {quote(key)}")
    return source


async def _plan(
    spec: PushSecretSpec, stores: list[Store], record: _Record, connections: Connections
) -> tuple[list[tuple[Store, PushItem]], _Record]:
    """What to push, and the record after that. What another put there and we leave alone is never ours to delete."""
    to_push, ours = [], {}
    for store in stores:
        for item in spec.data:
            remote = item.match.remote_ref
            name = store.id, "/".join(filter(None, [remote.remote_key, remote.property]))
            async with connections.to(store) as provider:
                is_left = spec.update_policy == "IfNotExists" and await provider.exists(remote)
            if not is_left:
                to_push.append((store, item))
            if not is_left or name in record:
                ours[name] = msgspec.to_builtins(item)
    return to_push, ours


def _record(obj: Object) -> _Record:
    return {(store_id, name): item for store_id, items in pushed(obj).items() for name, item in items.items()}


def _as_status(record: _Record) -> Object:
    by_store: dict[str, Object] = {}
    for (store_id, name), item in record.items():
        by_store.setdefault(store_id, {})[name] = item
    return {"syncedPushSecrets": by_store or None}
