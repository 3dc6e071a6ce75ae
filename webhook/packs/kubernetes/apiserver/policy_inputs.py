"""The variables that a policy's expressions read, and what of them is not known."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from webhook.engine.model import ABSENT, Object, Path, metadata_map, metadata_text, type_of, value_at
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.world import FactMissing
from webhook.packs.kubernetes.apiserver.built_ins import UNKNOWN, decoded, has_known_defaults
from webhook.packs.kubernetes.apiserver.cel.programs import ExpressionFailed, Program
from webhook.packs.kubernetes.apiserver.cel.reads import EACH, Read, overlap, reached
from webhook.packs.kubernetes.apiserver.contents import Contents
from webhook.packs.kubernetes.apiserver.matching import WriteRequest, is_namespaced, with_name_label
from webhook.packs.kubernetes.apiserver.policy_specs import ParamKind, ParamRef
from webhook.packs.kubernetes.apiserver.wording import NotEvaluated
from webhook.packs.kubernetes.kinds import BUILT_IN_KINDS
from webhook.repo.snapshots import ABRIDGED
from webhook.syntax.text import format_path, quote

_SET_BY_THE_SERVER = ("uid", "creationTimestamp", "generation", "resourceVersion", "managedFields")
_IDENTITY = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))
_OBJECTS = ("object", "oldObject", "params", "namespaceObject")
_OF_THE_SENDER: dict[Path, str] = {
    ("request", "userInfo"): "who sends the request",
    ("request", "options"): "how the request is sent",
    ("authorizer",): "what the sender may do",
}


class Misconfigured(Exception):
    """The binding does not fit the write. A cluster then denies it, even where the binding only warns."""


@dataclass
class PolicyInputs:
    contents: Contents
    values: dict[str, Any]
    # The fields whose values are not known, each with the reason. A path starts with its variable.
    doubts: dict[Path, Exception]
    # The variables that hold an object of a built-in kind whose defaults we lack, or of a custom kind without its CRD.
    unlisted: frozenset[str] = frozenset()
    undefined: frozenset[str] = frozenset()

    @classmethod
    def of(cls, request: WriteRequest, version: str, contents: Contents) -> "PolicyInputs":
        change, definition = request.change, request.definition
        if version != change.version and (definition is None or definition.converts_by_webhook):
            raise NotEvaluated(f"it judges version {quote(version)}, and only a cluster can convert the object to that")
        doubts: dict[Path, Exception] = {
            path: NotEvaluated(f"it depends on {what}") for path, what in _OF_THE_SENDER.items()
        }
        if request.namespaced and not request.namespace_object:
            doubts["namespaceObject",] = FactMissing(NAMESPACES, request.namespace)
        inputs = cls(contents, {"request": _attributes(request, version), "params": None}, doubts)
        inputs = inputs.with_object("object", _as_sent(change.new, request, version), is_stored=False)
        inputs = inputs.with_object("oldObject", change.old and _as_sent(change.old, request, version))
        inputs = inputs.with_object("namespaceObject", request.namespace_object)
        writers = dict(request.writers)
        if (change.group, change.kind) == ("", "Pod") and contents.of_kind("", "LimitRange"):
            lists = (("spec", name) for name in ("containers", "initContainers"))
            writers |= {
                (*path, EACH, "resources"): "a LimitRange" for path in lists if value_at(change.new, path) is not ABSENT
            }
        for pattern, writer in writers.items():
            for path, _ in reached(inputs.values["object"], pattern):
                inputs.doubts["object", *path] = NotEvaluated(f"{writer} may change {format_path(path) or 'any field'}")
        return inputs

    def with_object(self, name: str, obj: Object | None, *, is_stored: bool = True) -> "PolicyInputs":
        inputs = replace(self, values=self.values | {name: obj}, doubts=dict(self.doubts))
        if not obj:
            return inputs
        group, _, kind = type_of(obj)
        if (group, kind) in BUILT_IN_KINDS:
            obj = decoded(obj)
            obj["status"] = obj.get("status", UNKNOWN) if is_stored else UNKNOWN
            inputs.unlisted |= set() if has_known_defaults(obj) else {name}
        elif not self.contents.definition(group, kind):
            inputs.undefined |= {name}
        if isinstance(metadata := obj.get("metadata"), dict):
            unknown = dict.fromkeys(_SET_BY_THE_SERVER, UNKNOWN)
            metadata = unknown | metadata if is_stored else metadata | unknown
            obj = obj | {"metadata": {"name": UNKNOWN} | metadata}
        inputs.values[name] = inputs._without_unknown(obj, (name,))
        return inputs

    def outcome(self, program: Program) -> bool | Exception:
        try:
            return program.holds(self.values, self.doubt)
        except (NotEvaluated, FactMissing) as error:
            return error
        except ExpressionFailed as failure:
            reads = (read for read in program.reads.all if read.path[0] in self.undefined)
            return next((_filled_in(path) for read in reads for path in self._missing(read.path)), failure)

    def doubt(self, read: Read) -> Exception | None:
        path = read.path
        for doubted, reason in self.doubts.items():
            if (read.whole or len(path) >= len(doubted)) and overlap(path, doubted):
                # Whatever else is written, the object stays the one that the request names.
                is_fixed = path[1:] in _IDENTITY or (path[1:] in ((), ("metadata",)) and not read.whole)
                if not (is_fixed and doubted in (("object",), ("object", "metadata"))):
                    return reason
        if path[0] in self.unlisted and path[1:2] != ("metadata",):
            paths = list(self._missing(path))
            # Any map may get more keys, which shows when it is compared, counted or looped over.
            if read.whole:
                paths += (each for each, value in reached(self.values, path) if _holds_a_map(value))
            elif path[-1] == EACH:
                paths += (each for each, value in reached(self.values, path[:-1]) if isinstance(value, dict))
            return _filled_in(paths[0]) if paths else None
        return None

    def masked(self) -> dict[str, Any]:
        """The values without their credentials."""
        return self.values | {name: self.contents.masked(self.values[name]) for name in _OBJECTS if self.values[name]}

    def _missing(self, path: Path) -> Iterable[Path]:
        if path[1:2] == ("metadata",):
            return ()
        return (each for each, value in reached(self.values, path) if value is ABSENT)

    def _without_unknown(self, value: Any, path: Path) -> Any:
        if isinstance(value, list):
            return [self._without_unknown(item, (*path, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        self.doubts |= {(*path, key): _filled_in((*path, key)) for key, each in value.items() if each is UNKNOWN}
        return {key: self._without_unknown(each, (*path, key)) for key, each in value.items() if each is not UNKNOWN}


def parameters(contents: Contents, kind: ParamKind, ref: ParamRef, request: WriteRequest) -> list[Object]:
    definition = contents.definition(kind.group, kind.kind)
    held = contents.of_kind(kind.group, kind.kind)
    # Without a CRD, only the objects themselves can show that a custom kind has no namespaces.
    namespaced = is_namespaced(kind.group, kind.kind, definition)
    if definition is None and kind.group and not ref.namespace and not any(key.namespace for key in held):
        namespaced = False
    if definition and ref.namespace and not namespaced:
        raise Misconfigured(f"its binding names a namespace for the parameters, and a {kind.kind} has none")
    namespace = ref.namespace or request.stated_namespace
    if namespaced and not namespace:
        if request.namespaced:
            raise FactMissing(NAMESPACES, "")
        raise Misconfigured("its binding names no namespace for the parameters, and this object has none")
    found = [obj for key, obj in held.items() if (not namespaced or key.namespace == namespace) and ref.selects(obj)]
    if any(ABRIDGED in metadata_map(obj, "annotations") for obj in found):
        raise NotEvaluated(f"a snapshot holds only a part of its parameter, since a {kind.kind} may hold a secret")
    return [definition.stored(obj) if definition else obj for obj in found]


def _holds_a_map(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(each, dict) for each in value))


def _filled_in(path: Path) -> NotEvaluated:
    return NotEvaluated(f"it reads {format_path(path)}, and a cluster may fill that in or change it")


def _attributes(request: WriteRequest, version: str) -> Object:
    change = request.change
    kind = {"group": change.group, "version": change.version, "kind": change.kind}
    resource = {"group": change.group, "version": change.version, "resource": request.plurals[0]}
    attributes = {
        "kind": kind | {"version": version},
        "resource": resource | {"version": version},
        "requestKind": kind,
        "requestResource": resource,
        "name": change.name,
        "namespace": request.stated_namespace,
        "operation": request.operation,
        "dryRun": False,
    }
    return {key: value for key, value in attributes.items() if value != ""}


def _as_sent(obj: Object, request: WriteRequest, version: str) -> Object:
    """In the request's namespace and the policy's version."""
    obj = request.definition.stored(obj) if request.definition else obj
    obj = with_name_label(obj) if request.is_namespace else obj
    if not isinstance(given := obj.get("metadata"), dict):
        return obj
    metadata = {**given, "labels": metadata_map(obj, "labels"), "annotations": metadata_map(obj, "annotations")}
    metadata["namespace"] = request.namespace or (request.namespaced and metadata_text(obj, "namespace"))
    api_version = f"{request.change.group}/{version}".removeprefix("/")
    return {**obj, "apiVersion": api_version, "metadata": {key: value for key, value in metadata.items() if value}}
