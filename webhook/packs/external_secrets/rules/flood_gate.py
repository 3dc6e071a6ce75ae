"""The operator syncs nothing through a store that it cannot use, and can take seven minutes to notice a recovery.

Each store that an item reads through, by `secretStoreRef` or by its own `sourceRef.storeRef`, must:

- exist as the `kind` that is named, which is `SecretStore` by default;
- have a `Ready` condition that is True;
- if it is a ClusterSecretStore with `spec.conditions`, admit the namespace by name, regular expression or selector.

For a ClusterExternalSecret only ClusterSecretStores are looked up; the rest is checked on the ExternalSecrets that it
makes. Among files, a store that is not there or has no status is not reported, since the cluster may have it.

`--enable-flood-gate=false` turns this rule off, whatever `--mode` says.
"""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.rule import Mode, Rule
from webhook.engine.world import World
from webhook.packs.external_secrets.resources import (
    CLUSTER_EXTERNAL_SECRET,
    CLUSTER_SECRET_STORE,
    EXTERNAL_SECRET,
    SECRET_STORE,
)
from webhook.packs.external_secrets.specs import secret_spec, store_named, store_references
from webhook.packs.external_secrets.store_facts import SOURCES, find_store
from webhook.syntax.text import quote


def _check(change: Change, world: World) -> Iterator[Finding]:
    namespace = change.namespace if change.kind == EXTERNAL_SECRET.kind else ""
    first_uses: dict[tuple[str, str], Field] = {}
    for reference in store_references(secret_spec(change)):
        first_uses.setdefault(store_named(reference), reference)
    for (kind, name), reference in first_uses.items():
        if name and (kind == CLUSTER_SECRET_STORE.kind or (kind == SECRET_STORE.kind and namespace)):
            for fault, remedy in _obstacles(kind, name, namespace, world):
                message = f"{kind} {quote(name)} {fault}, so nothing is synced"
                yield Finding(reference.path, (kind, name, fault), message, remedy)


def _obstacles(kind: str, name: str, namespace: str, world: World) -> Iterator[tuple[str, str]]:
    store, certain = find_store(kind, name, namespace, world), world.knows_all(SOURCES[kind])
    if store is None:
        if absent := world.absence(SOURCES[kind], name, namespace if kind == SECRET_STORE.kind else ""):
            fault, remedy = _absence(kind, name, namespace, world)
            yield fault, absent.hint or remedy
        return
    if not store.ready and certain:
        yield "has no Ready condition", "wait for it, or check that an operator handles its spec.controller"
    elif store.ready not in ("", "True"):
        yield "is not Ready", "fix what its Ready condition and its Events report"
    if store.audience and namespace and store.audience.admits(namespace, world) is False:
        yield f"is closed to namespace {quote(namespace)}", "add the namespace to its spec.conditions"


def _absence(kind: str, name: str, namespace: str, world: World) -> tuple[str, str]:
    fault = f"does not exist in namespace {quote(namespace)}" if kind == SECRET_STORE.kind else "does not exist"
    (other_kind,) = SOURCES.keys() - {kind}
    if find_store(other_kind, name, namespace, world):
        return fault, f"set kind: {other_kind} to use the {other_kind} of that name"
    return fault, "create it, or correct the name"


RULE = Rule(
    id="eso.flood-gate",
    summary="Warns when a store is missing, of the other kind, not Ready, or closed to the namespace.",
    description=__doc__,
    resources=(EXTERNAL_SECRET, CLUSTER_EXTERNAL_SECRET),
    mode=Mode.WARN,
    needs=(*SOURCES.values(), NAMESPACES),
    check=_check,
)
