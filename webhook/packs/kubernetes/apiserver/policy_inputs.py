"""The variables that a policy's expressions read."""

from typing import Any

from webhook.engine.model import Object, metadata_map, metadata_text
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.world import FactMissing
from webhook.packs.kubernetes.apiserver.built_ins import with_built_in_defaults
from webhook.packs.kubernetes.apiserver.cel.programs import Program
from webhook.packs.kubernetes.apiserver.cel.tokens import Tokens, bind
from webhook.packs.kubernetes.apiserver.contents import Contents
from webhook.packs.kubernetes.apiserver.matching import Request, is_namespaced, with_name_label
from webhook.packs.kubernetes.apiserver.policy_specs import Named, ParamKind, ParamRef
from webhook.packs.kubernetes.apiserver.wording import NotEvaluated
from webhook.repo.snapshots import ABRIDGED
from webhook.syntax.text import quote


class Misconfigured(Exception):
    """The binding does not fit the write. A cluster then denies it, even where the binding only warns."""


class Expression:
    """An expression of a policy, together with those of the policy's variables that it needs."""

    def __init__(self, written: str, variables: list[Named]) -> None:
        self.written = written
        self._parts = [Tokens(written)]
        text = self._parts[0].text
        # A variable may read only those before it.
        for variable in reversed(variables):
            if any(path[:1] == (variable.name,) for path in self.paths("variables")):
                self._parts.append(Tokens(variable.expression))
                text = bind(f"variables_{variable.name}", self._parts[-1].text, text)
        self.program = Program.of(text)

    def paths(self, variable: str) -> list[tuple[str | int, ...]]:
        return [path for tokens in self._parts for path in tokens.paths(variable)]


def request_variables(request: Request, version: str) -> dict[str, Any]:
    """Leaves out `namespaceObject` when it is not known, so that only an expression that reads it is stopped."""
    change, definition = request.change, request.definition
    if version != change.version and (definition is None or definition.converts_by_webhook):
        raise NotEvaluated(f"it judges version {quote(version)}, and only a cluster can convert the object to that")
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
    variables = {
        "object": _as_stored(change.new, request, version),
        "oldObject": change.old and _as_stored(change.old, request, version),
        "request": {key: value for key, value in attributes.items() if value != ""},
    }
    if request.namespace_object or not request.namespaced:
        variables["namespaceObject"] = request.namespace_object
    return variables


def parameters(contents: Contents, kind: ParamKind, ref: ParamRef, request: Request) -> list[Object]:
    definition = contents.definition(kind.group, kind.kind)
    held = contents.of_kind(kind.group, kind.kind)
    # Without a CRD, only the objects themselves can show that a custom kind has no namespaces.
    namespaced = is_namespaced(kind.kind, definition)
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


def _as_stored(obj: Object, request: Request, version: str) -> Object:
    if request.definition:
        obj = request.definition.stored(obj)
    elif request.is_namespace:
        obj = with_name_label(obj)
    else:
        obj = with_built_in_defaults(obj)
    if not isinstance(given := obj.get("metadata"), dict):
        return obj
    metadata = {**given, "labels": metadata_map(obj, "labels"), "annotations": metadata_map(obj, "annotations")}
    metadata["namespace"] = request.namespace or (request.namespaced and metadata_text(obj, "namespace"))
    api_version = f"{request.change.group}/{version}".removeprefix("/")
    return {**obj, "apiVersion": api_version, "metadata": {key: value for key, value in metadata.items() if value}}
