"""The values that rules take and give."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from webhook.syntax.text import format_path

DOMAIN = "gatehouse.internal"
# Stands for a field that is not there, where None would be one that is null.
ABSENT = object()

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
    """Something wrong with an object. A rule gives the first six fields, and the engine fills in the rest.

    `message` says what is wrong and `remedy` what to do, both as lower-case clauses. Text that the user wrote goes
    into them only through `quote`, and is either the field at `path` or a part of `value`. The engine hides the
    whole value of a field that may hold a credential, so never quote a part of one. For example:

        Finding(("spec", "refreshInterval"), "1d", '"1d" is not a Go duration', 'write "24h"')

    `path` and `value` identify the finding across an update, so `value` must change whenever the fault does.
    """

    path: Path
    value: object
    message: str
    remedy: str
    # Worth saying, but never grounds for a denial, whatever the rule's mode.
    advisory: bool = False
    # Other fields that it rests on. A kustomization that changes one of them may mend the fault.
    grounds: tuple[Path, ...] = ()

    rule: str = ""
    denies: bool = False
    # It would deny, but a setting or an exception has put its rule in `warn`.
    softened: bool = False
    blocks_readiness: bool = False
    # Set when the rule could not decide, because an object that it needs is missing or because it crashed.
    error: Exception | None = None
    crashed: bool = False

    def __str__(self) -> str:
        field = f"{format_path(self.path)}: " if self.path else ""
        return f"[{self.rule}] {field}{self.message}; {self.remedy}"


class Edit(msgspec.Struct, frozen=True, gc=False):
    """Sets one field and creates the maps above it, or removes the field if `value` is None.

    `source` says where the value came from, as audit annotations and `gatehouse explain` show it.
    """

    path: tuple[str, ...]
    value: object
    source: str


class Change(msgspec.Struct, frozen=True, gc=False):
    """What a rule judges: a create, an update from `old` to `new`, or an object that is already `stored`.

    `old` is None for all but an update.
    """

    group: str
    version: str
    kind: str
    namespace: str
    new: Object
    old: Object | None
    user: str
    # The new object's annotations, which nearly every rule reads.
    annotations: Mapping[str, str]
    stored: bool = False
    # Where the object is written, if it comes from files: its own file, and the kustomization that built it.
    files: tuple[str, ...] = ()

    @classmethod
    def of(cls, new: Object, old: Object | None = None, *, namespace: str = "", user: str = "") -> "Change":
        """Describes a write from what the object says. `namespace` serves an object that names none."""
        group, version, kind = type_of(new)
        namespace = metadata_text(new, "namespace") or namespace
        return cls(group, version, kind, namespace, new, old, user, metadata_map(new, "annotations"))

    def as_stored(self, obj: Object) -> "Change":
        """The same object at rest, with the content `obj`."""
        return msgspec.structs.replace(self.with_object(obj), old=None, stored=True)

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


def value_at(obj: Any, path: Path) -> object:
    """`ABSENT` where the path leads nowhere."""
    try:
        for step in path:
            obj = obj[step]
    except (LookupError, TypeError):
        return ABSENT
    return obj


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
