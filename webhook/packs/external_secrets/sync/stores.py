"""What is kept of the stores, and which objects are ours by the class of theirs."""

from collections.abc import Iterator, Mapping

import msgspec

from webhook.engine.fields import Field
from webhook.engine.model import Key, Object, metadata_map
from webhook.engine.world import Source, World
from webhook.packs.external_secrets import store_facts
from webhook.packs.external_secrets.adapters import FINALIZER, OPERATORS_PUSH_FINALIZER
from webhook.packs.external_secrets.resources import CLUSTER_SECRET_STORE, PUSH_SECRET, SECRET_STORE
from webhook.packs.external_secrets.specs import store_named, store_references
from webhook.packs.external_secrets.sync.marks import finalizers, is_deleted
from webhook.syntax.text import quote


class SyncedStore(msgspec.Struct, frozen=True, gc=False):
    kind: str
    key: Key
    # Changes with the spec, and when the store is made anew.
    revision: str
    controller: str
    labels: Mapping[str, str]
    is_ready: bool
    audience: store_facts.Audience | None
    spec_json: bytes

    @classmethod
    def of(cls, obj: Object) -> "SyncedStore":
        seen, spec = store_facts.CLUSTER_SECRET_STORES.keep(obj), Field(obj)["spec"]
        return cls(
            kind=obj["kind"],
            key=Key.of(obj),
            revision=f"{obj['metadata']['uid']}/{obj['metadata']['generation']}",
            controller=spec["controller"].text(),
            labels=metadata_map(obj, "labels"),
            is_ready=seen.ready == "True",
            audience=seen.audience if obj["kind"] == CLUSTER_SECRET_STORE.kind else None,
            spec_json=msgspec.json.encode(spec.mapping()),
        )

    @property
    def id(self) -> str:
        """As the status of a PushSecret names it."""
        return f"{self.kind}/{self.key.name}"

    def __str__(self) -> str:
        return f"{self.kind} {quote(self.key.name)}"


def _indexed(store: SyncedStore) -> list[str]:
    return [store.key.namespace]


STORES = {
    each.kind: Source(resource=each, keep=SyncedStore.of, index=_indexed)
    for each in (SECRET_STORE, CLUSTER_SECRET_STORE)
}


def _scope(kind: str, namespace: str) -> str:
    return namespace if kind == SECRET_STORE.kind else ""


def find_store(kind: str, name: str, namespace: str, world: World) -> SyncedStore | None:
    """`namespace` is that of the object which names the store."""
    return world.get(STORES[kind], name, _scope(kind, namespace)) if kind in STORES else None


def push_stores(push_secret: Object, world: World) -> Iterator[SyncedStore | None]:
    """None for each store that is named and does not exist."""
    namespace = Key.of(push_secret).namespace
    for reference in Field(push_secret)["spec"]["secretStoreRefs"].items():
        kind, name = store_named(reference)
        if reference["labelSelector"].present and kind in STORES:
            selector = reference["labelSelector"].selector()
            candidates = world.find(STORES[kind], _scope(kind, namespace))
            yield from (store for store in candidates if selector.matches(store.labels))
        else:
            yield find_store(kind, name, namespace, world)


def stores_named(obj: Object) -> set[tuple[str, str]]:
    """The kind and name of each store that an ExternalSecret or a PushSecret names, or has pushed to."""
    spec = Field(obj)["spec"]
    is_push = obj["kind"] == PUSH_SECRET.kind
    references = spec["secretStoreRefs"].items() if is_push else [spec["secretStoreRef"], *store_references(spec)]
    recorded = {each.partition("/")[::2] for each in pushed(obj)}
    return recorded | {store_named(each) for each in references if each["name"].text()}


def _stores_used(obj: Object, world: World) -> list[SyncedStore | None]:
    """The stores that an ExternalSecret or a PushSecret uses, with None for each that is named and does not exist."""
    namespace = Key.of(obj).namespace
    if obj["kind"] != PUSH_SECRET.kind:
        return [find_store(kind, name, namespace, world) for kind, name in stores_named(obj)]
    # A deleted PushSecret belongs to the controller of the stores that it pushed to, whatever its spec names by now.
    recorded = [store_by_id(each, namespace, world) for each in pushed(obj)] if is_deleted(obj) else []
    return recorded if any(recorded) else list(push_stores(obj, world))


def classes_of(obj: Object, world: World) -> set[str | None]:
    """The class of a store, or those of the stores that an object uses. One that does not exist has None."""
    if obj["kind"] in STORES:
        return {Field(obj)["spec"]["controller"].text()}
    return {store.controller if store else None for store in _stores_used(obj, world)}


def takes(obj: Object, world: World, controller_class: str) -> bool:
    classes = classes_of(obj, world)
    if not is_deleted(obj):
        # While a store does not exist, its objects may yet be another controller's.
        return classes == {controller_class}
    # Our finalizer must come off even when the stores have gone first.
    return controller_class in classes or (classes <= {None} and FINALIZER in finalizers(obj))


def upstream(obj: Object, world: World) -> frozenset[Key]:
    return frozenset(store.key for store in _stores_used(obj, world) if store)


def store_by_id(store_id: str, namespace: str, world: World) -> SyncedStore | None:
    kind, _, name = store_id.partition("/")
    return find_store(kind, name, namespace, world)


def pushed(push_secret: Object) -> dict[str, Object]:
    """By the id of each store, the items that went there."""
    return Field(push_secret)["status"]["syncedPushSecrets"].mapping()


def _stores_needed(push_secret: Object) -> tuple[str, ...]:
    is_held = {FINALIZER, OPERATORS_PUSH_FINALIZER}.intersection(finalizers(push_secret))
    if not (is_held and Field(push_secret)["spec"]["deletionPolicy"].value == "Delete"):
        return ()
    namespace = Key.of(push_secret).namespace
    return tuple(f"{_scope(each.partition('/')[0], namespace)}/{each}" for each in pushed(push_secret))


PENDING_DELETIONS = Source(resource=PUSH_SECRET, keep=_stores_needed, index=lambda terms: terms)


def is_needed_for_a_deletion(obj: Object, world: World) -> bool:
    """Whether a PushSecret will still have to delete something through this store."""
    key = Key.of(obj)
    return bool(world.first(PENDING_DELETIONS, f"{key.namespace}/{obj['kind']}/{key.name}", 1))
