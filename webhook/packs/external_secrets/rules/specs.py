"""Reads an ExternalSecret's spec, with the defaults that a file has not been given yet."""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change
from webhook.packs.external_secrets.resources import (
    CLUSTER_EXTERNAL_SECRET,
    CLUSTER_PUSH_SECRET,
    PUSH_SECRET,
    SECRET_STORE,
)

_NESTED = {CLUSTER_EXTERNAL_SECRET.kind: "externalSecretSpec", CLUSTER_PUSH_SECRET.kind: "pushSecretSpec"}


def secret_spec(change: Change) -> Field:
    """The object's own spec or, for a cluster-wide kind, the spec that it copies into each namespace."""
    spec = Field(change.new)["spec"]
    return spec[_NESTED[change.kind]] if change.kind in _NESTED else spec


def pushes(change: Change) -> bool:
    return change.kind in (PUSH_SECRET.kind, CLUSTER_PUSH_SECRET.kind)


def rewrites(change: Change) -> Iterator[Field]:
    """Each step that renames keys, of an ExternalSecret's `dataFrom` or a PushSecret's `dataTo`."""
    for item in secret_spec(change)["dataTo" if pushes(change) else "dataFrom"].items():
        yield from item["rewrite"].items()


def secret_keys(spec: Field) -> set[str] | None:
    """The keys that are fetched, or None where that is unknown. Only the provider knows those of `dataFrom`."""
    keys = {item["secretKey"].text() for item in spec["data"].items()}
    # The CRD takes no "$", so a key with one is a placeholder in a file.
    is_known = keys and not spec["dataFrom"].items() and not any("$" in key for key in keys)
    return keys if is_known else None


def creation_policy(spec: Field) -> str:
    return spec["target"]["creationPolicy"].text() or "Owner"


def deletion_policy(spec: Field) -> str:
    return spec["target"]["deletionPolicy"].text() or "Retain"


def target_kind(spec: Field) -> str:
    """For example `Secret`, `ConfigMap` or `Application.argoproj.io`."""
    manifest = spec["target"]["manifest"]
    group = manifest["apiVersion"].text().rpartition("/")[0]
    return (manifest["kind"].text() or "Secret") + (f".{group}" if group else "")


def store_named(reference: Field) -> tuple[str, str]:
    """The kind and the name."""
    return reference["kind"].text() or SECRET_STORE.kind, reference["name"].text()


def item_stores(spec: Field) -> Iterator[tuple[Field, Field]]:
    """Each item with the reference that it reads through. An item that a generator fills reads through none."""
    for item in (*spec["data"].items(), *spec["dataFrom"].items()):
        source = item["sourceRef"]
        if source["storeRef"].present:
            yield item, source["storeRef"]
        elif not source["generatorRef"].present:
            yield item, spec["secretStoreRef"]


def store_references(spec: Field) -> Iterator[Field]:
    return (reference for _, reference in item_stores(spec))
