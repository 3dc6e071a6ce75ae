"""The values that rules take and give."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

DOMAIN = "gatehouse.internal"

# Objects stay plain mappings so that unknown fields survive. Any part of one may have the wrong type.
Object = dict[str, Any]
Path = tuple[str | int, ...]


class Key(NamedTuple):
    """Names one object of a known kind. Cluster-scoped objects have an empty namespace."""

    namespace: str
    name: str

    @classmethod
    def of(cls, obj: Object) -> "Key":
        return cls(metadata_text(obj, "namespace"), metadata_text(obj, "name"))


class Resource(NamedTuple):
    """A kind, and where the API server serves it. Rules apply to every version; reads use `version`."""

    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool = True

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version


class Finding(msgspec.Struct, frozen=True):
    """Something wrong with an object.

    `path` and `value` identify it across an update, so `value` must change whenever the fault does. `message` says
    what is wrong and `remedy` what to do, both as lower-case clauses, with the user's text passed through `quote`.
    """

    path: Path
    value: object
    message: str
    remedy: str
    # Worth saying, but never grounds for a denial, whatever the rule's mode.
    advisory: bool = False


class Edit(msgspec.Struct, frozen=True):
    """Sets one field, creating the maps above it. `source` says where the value came from."""

    path: tuple[str, ...]
    value: object
    source: str


class Change(msgspec.Struct, frozen=True):
    """One write. `old` is None for a create, and is `new` itself when a stored object is assessed."""

    group: str
    version: str
    kind: str
    namespace: str
    new: Object
    old: Object | None
    user: str
    # The new object's annotations, which nearly every rule reads.
    annotations: Mapping[str, str]

    @classmethod
    def of(cls, new: Object, old: Object | None = None, *, namespace: str = "", user: str = "") -> "Change":
        """Describes a write from what the object says. `namespace` serves an object that names none."""
        group, version, kind = type_of(new)
        namespace = metadata_text(new, "namespace") or namespace
        return cls(group, version, kind, namespace, new, old, user, metadata_map(new, "annotations"))

    def with_object(self, new: Object) -> "Change":
        return msgspec.structs.replace(self, new=new, annotations=metadata_map(new, "annotations"))

    @property
    def name(self) -> str:
        """Empty when a mutating hook sees an object that uses `generateName`."""
        return metadata_text(self.new, "name")

    @property
    def deleting(self) -> bool:
        return bool(metadata_text(self.old or self.new, "deletionTimestamp"))


def type_of(obj: Object) -> tuple[str, str, str]:
    """The group, version and kind that an object states. What it does not state is empty."""
    api_version, kind = obj.get("apiVersion"), obj.get("kind")
    group, _, version = api_version.rpartition("/") if isinstance(api_version, str) else ("", "", "")
    return group, version, kind if isinstance(kind, str) else ""


def metadata_text(obj: Object, field: str) -> str:
    metadata = obj.get("metadata")
    value = metadata.get(field) if isinstance(metadata, dict) else None
    return value if isinstance(value, str) else ""


def metadata_map(obj: Object, field: str) -> Mapping[str, str]:
    """An object's labels or annotations. A null value is an empty string, as it is to the API server."""
    metadata = obj.get("metadata")
    entries = metadata.get(field) if isinstance(metadata, dict) else None
    if not isinstance(entries, dict):
        return {}
    if holds_only_text(entries):
        return entries
    return {key: value or "" for key, value in entries.items() if value is None or isinstance(value, str)}


def holds_only_text(entries: dict[str, Any]) -> bool:
    return set(map(type, entries.values())) <= {str}
