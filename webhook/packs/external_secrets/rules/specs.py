"""Reads an ExternalSecret's spec, with the defaults that a file has not been given yet."""

from collections.abc import Iterator

from webhook.engine.fields import Field
from webhook.engine.model import Change
from webhook.packs.external_secrets.resources import CLUSTER_EXTERNAL_SECRET, CLUSTER_PUSH_SECRET

_NESTED = {CLUSTER_EXTERNAL_SECRET.kind: "externalSecretSpec", CLUSTER_PUSH_SECRET.kind: "pushSecretSpec"}


def secret_spec(change: Change) -> Field:
    """The object's own spec or, for a cluster-wide kind, the spec that it copies into each namespace."""
    spec = Field(change.new)["spec"]
    return spec[_NESTED[change.kind]] if change.kind in _NESTED else spec


def creation_policy(spec: Field) -> str:
    return spec["target"]["creationPolicy"].text() or "Owner"


def deletion_policy(spec: Field) -> str:
    return spec["target"]["deletionPolicy"].text() or "Retain"


def target_kind(spec: Field) -> str:
    """For example `Secret`, `ConfigMap` or `Application.argoproj.io`."""
    manifest = spec["target"]["manifest"]
    group = manifest["apiVersion"].text().rpartition("/")[0]
    return (manifest["kind"].text() or "Secret") + (f".{group}" if group else "")


def store_references(spec: Field) -> Iterator[Field]:
    """The reference that each item reads through. An item that a generator fills reads through none."""
    for item in (*spec["data"].items(), *spec["dataFrom"].items()):
        source = item["sourceRef"]
        if source["storeRef"].present:
            yield source["storeRef"]
        elif not source["generatorRef"].present:
            yield spec["secretStoreRef"]
