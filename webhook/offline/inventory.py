"""Puts manifests where a cluster would: each in its namespace, and one to a name."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from webhook.engine.engine import Engine
from webhook.engine.model import Object, metadata_text, type_of
from webhook.loader.manifests import Manifest
from webhook.syntax.text import quote


class Identity(NamedTuple):
    """The version is no part of it: every version shows the same object."""

    group: str
    kind: str
    namespace: str
    name: str


@dataclass(slots=True)
class Entry:
    manifest: Manifest
    identity: Identity
    # Later documents that define the same object differently.
    rivals: list["Entry"] = field(default_factory=list)
    # Set on each of those.
    rival_of: "Entry | None" = None


class Inventory:
    """`namespace` goes to objects that name none. `entries` holds every distinct document, in the order written."""

    def __init__(self, engine: Engine, manifests: Iterable[Manifest], namespace: str) -> None:
        resources = [*(plan.resource for plan in engine.plans.values()), *(each.resource for each in engine.sources)]
        self._namespaced = {(resource.group, resource.kind): resource.namespaced for resource in resources}
        self._namespace = namespace
        self.entries: list[Entry] = []
        self.by_identity: dict[Identity, Entry] = {}
        self._contents: set[tuple[Identity, bytes]] = set()
        for manifest in manifests:
            self._add(manifest)

    def _add(self, manifest: Manifest) -> None:
        group, _, kind = type_of(manifest.object)
        namespaced = self._namespaced.get((group, kind))
        namespace = "" if namespaced is False else metadata_text(manifest.object, "namespace") or self._namespace
        # Only a cluster knows whether another kind has namespaces, so such an object is left as it is.
        if namespaced is not None:
            manifest = Manifest(_in_namespace(manifest.object, namespace), manifest.document, manifest.path)
        entry = Entry(manifest, Identity(group, kind, namespace, _name(manifest.object)))
        if entry.identity.name and (first := self.by_identity.setdefault(entry.identity, entry)) is not entry:
            if not first.rivals:
                self._contents.add((first.identity, first.manifest.content()))
            if (content := (entry.identity, manifest.content())) in self._contents:
                return
            self._contents.add(content)
            first.rivals.append(entry)
            entry.rival_of = first
        self.entries.append(entry)


def _name(obj: Object) -> str:
    """An unquoted number is malformed as a name, but it is plain which object is meant."""
    metadata = obj.get("metadata")
    name = metadata.get("name") if isinstance(metadata, dict) else None
    return name if isinstance(name, str) else quote(name) if isinstance(name, int | float) else ""


def _in_namespace(obj: Object, namespace: str) -> Object:
    """As the API server does, clears the namespace of a cluster-scoped object. Malformed metadata stays malformed."""
    metadata = {} if obj.get("metadata") is None else obj["metadata"]
    if not isinstance(metadata, dict) or not isinstance(stated := metadata.get("namespace"), str | None):
        return obj
    if (stated or "") == namespace:
        return obj
    if namespace:
        return {**obj, "metadata": {**metadata, "namespace": namespace}}
    return {**obj, "metadata": {key: value for key, value in metadata.items() if key != "namespace"}}
