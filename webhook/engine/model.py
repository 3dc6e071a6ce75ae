"""The values that rules take and give."""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

import msgspec

DOMAIN = "gatehouse.internal"
# kubectl repeats the whole object in this annotation.
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# The source of a default that an update keeps from the object as it was.
FROM_STORED = "stored object"
# Stands for a field that is not there, where None would be one that is null.
ABSENT = object()
# The remedy for whatever a kustomization leaves unknown.
BUILD_IT = "pass -k with its folder to judge what kustomize builds"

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


class Ref(NamedTuple):
    """Names one object of any kind. The version is no part of it, since every version shows the same object."""

    group: str
    kind: str
    namespace: str
    name: str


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
    """Something wrong with an object. What follows from it is for the engine to say, in a `Judged`.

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
    # Set when the rule could not decide: an object that it needs is missing, it cannot know, or it crashed.
    error: Exception | None = None
    crashed: bool = False
    # If set, the finding is dropped when another rule has one for the same field that is at least as severe.
    gives_way: bool = False
    # Advisory, even in a rule that is enforced by default, until a setting or an exception names it with `enforce`.
    denies_on_request: bool = False
    # Set where the rule knows that the field holds no credential, whatever the field is called.
    is_public: bool = False


class Edit(msgspec.Struct, frozen=True, gc=False):
    """Sets one field and creates the maps above it, or removes the field if `value` is None.

    `source` says where the value came from, as audit annotations and `gatehouse explain` show it.
    """

    path: tuple[str, ...]
    value: object
    source: str


class Op(StrEnum):
    CREATE = auto()
    UPDATE = auto()
    DELETE = auto()
    # No write at all: the object is judged as it lies in the cluster.
    STORED = auto()


class Cover(Enum):
    """Which protecting labels count for an object that is deleted."""

    # Nothing may refuse this delete: the object is abandoned, a grant, or meant to go.
    FREE = auto()
    NO_LABEL = auto()
    # The delete of a Namespace does not look for objects of this kind.
    OWN_LABEL_UNTIL_ITS_NAMESPACE_GOES = auto()
    OWN_LABEL = auto()
    OWN_OR_NAMESPACE_LABEL = auto()


class Doubt(Enum):
    """Why the value that the cluster will get for a field is not known."""

    PLACEHOLDER = auto()
    # A kustomization that was not built sets it.
    REWRITE = auto()
    # Its default depends on a field that a kustomization sets.
    DERIVED = auto()
    # The rule that gives its default failed for the new object.
    UNFILLED = auto()
    # That rule failed for the old object.
    UNFILLED_BEFORE = auto()


class Unknown(NamedTuple):
    """An empty `path` stands for any field."""

    path: Path
    doubt: Doubt
    # For a rewrite, gives the file and line that make it. Finding those takes a second parse, so it is put off.
    place: Callable[[], str] = str
    # Whether the rewrite sets just one scalar, and so cannot affect a finding about the map around it.
    is_plain: bool = False


class Change(msgspec.Struct, frozen=True, gc=False):
    """What a rule judges. A review, a stored object, a file and the difference of two trees are all changes.

    `old` is None for all but an update. For a delete, `new` is the object that goes.
    """

    op: Op
    group: str
    version: str
    kind: str
    namespace: str
    new: Object
    old: Object | None
    user: str
    # Those of the new object, which nearly every judgement reads.
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    # Where the object is written, if it comes from files: its own file, and the kustomization that built it.
    files: tuple[str, ...] = ()
    unknown: tuple[Unknown, ...] = ()
    # The places of later documents that define the same object differently.
    other_definitions: tuple[str, ...] = ()
    # For a delete: the object goes only because its Namespace does.
    goes_with_namespace: bool = False
    # For a delete, and a write of an object with the protecting label. The engine sets it, from what all packs declare.
    cover: Cover = Cover.OWN_LABEL
    # For a delete: a tool forces an update by deleting the object, and then creates it again.
    is_replaced: bool = False
    # For a delete: what deployed the object is gone and takes it along, although another then creates it again.
    goes_with_deployer: bool = False
    # Whether an update may keep the faults of the old object. `check` itself decides which of them are old.
    ratchets: bool = True

    @classmethod
    def of(cls, new: Object, old: Object | None = None, *, namespace: str = "", user: str = "") -> "Change":
        """Describes a write from what the object says. `namespace` serves an object that names none."""
        group, version, kind = type_of(new)
        namespace = metadata_text(new, "namespace") or namespace
        op = Op.CREATE if old is None else Op.UPDATE
        return cls(op, group, version, kind, namespace, new, old, user, *labels_and_annotations(new))

    @classmethod
    def at_rest(cls, stored: Object) -> "Change":
        return msgspec.structs.replace(cls.of(stored), op=Op.STORED)

    def as_stored(self, obj: Object) -> "Change":
        """The same object at rest, with the content `obj`."""
        return msgspec.structs.replace(self.with_object(obj), old=None, op=Op.STORED)

    def with_object(self, new: Object) -> "Change":
        labels, annotations = labels_and_annotations(new)
        return msgspec.structs.replace(self, new=new, labels=labels, annotations=annotations)

    def with_unknown(self, more: Iterable[Unknown]) -> "Change":
        return msgspec.structs.replace(self, unknown=(*self.unknown, *more))

    @property
    def ref(self) -> Ref:
        return Ref(self.group, self.kind, self.namespace, self.name)

    @property
    def stored(self) -> bool:
        return self.op is Op.STORED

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


def is_exported(obj: Object) -> bool:
    """Whether it has a field that only an API server sets."""
    return any(metadata_text(obj, field) for field in ("uid", "resourceVersion", "creationTimestamp"))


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
    if {str}.issuperset(map(type, entries.values())):
        return entries
    return {key: value or "" for key, value in entries.items() if value is None or isinstance(value, str)}


def labels_and_annotations(obj: Object) -> tuple[Mapping[str, str], Mapping[str, str]]:
    return metadata_map(obj, "labels"), metadata_map(obj, "annotations")
