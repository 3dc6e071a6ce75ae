"""An ExternalSecret can ask of a healthy store what that store cannot do.

- Version v1 of Vault's KV engine has no metadata, so `find.tags` and `metadataPolicy: Fetch` fail on it. Any `find`
  fails on it unless the store has a `path`.
- An operator skips an ExternalSecret that names a store of another `spec.controller` than its own. One that names
  stores of two classes is skipped by all, with no status.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import CLUSTER_EXTERNAL_SECRET, EXTERNAL_SECRETS, SECRET_STORE
from webhook.packs.external_secrets.specs import item_stores, secret_spec, store_named
from webhook.packs.external_secrets.store_facts import SOURCES, StoreFacts, find_store
from webhook.syntax.text import quote


def _check(change: Change, world: World) -> Iterator[Finding]:
    first_class = ""
    for item, reference in item_stores(secret_spec(change)):
        kind, name = store_named(reference)
        differs_by_namespace = (change.kind, kind) == (CLUSTER_EXTERNAL_SECRET.kind, SECRET_STORE.kind)
        if differs_by_namespace or (store := find_store(kind, name, change.namespace, world)) is None:
            continue
        if store.is_vault_v1:
            yield from _beyond_vault_v1(item, store, f"{kind} {quote(name)}")
        first_class = first_class or store.controller
        if store.controller not in ("", first_class):
            message = f"no operator handles both the classes {quote(first_class)} and {quote(store.controller)}"
            yield Finding(reference.path, (kind, name), message, "use one ExternalSecret for each class of store")


def _beyond_vault_v1(item: Field, store: StoreFacts, title: str) -> Iterator[Finding]:
    message = f"{title} uses Vault's KV engine v1, which has no metadata"
    for policy in (item["remoteRef"]["metadataPolicy"], item["extract"]["metadataPolicy"]):
        if policy.text() == "Fetch":
            yield Finding(policy.path, title, message, "remove this, or use a store of version v2")
    if (tags := item["find"]["tags"]).present:
        yield Finding(tags.path, title, message, "find by name, or use a store of version v2")
    elif item["find"].present and not store.has_path:
        message = f"{title} has no path, without which the operator cannot list Vault's KV engine v1"
        yield Finding(item["find"].path, title, message, "set the store's path to the engine's mount")


RULE = Rule(
    id="eso.store-fit",
    summary="Warns when an ExternalSecret asks of its stores what they cannot do.",
    description=__doc__,
    resources=EXTERNAL_SECRETS,
    mode=Mode.WARN,
    needs=tuple(SOURCES.values()),
    check=_check,
)
