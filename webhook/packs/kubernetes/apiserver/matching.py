"""Which writes a policy or a binding is about."""

from collections.abc import Mapping
from copy import copy
from functools import cached_property
from typing import Any

import msgspec

from webhook.engine.fields import Field
from webhook.engine.model import Change, Object, Path, metadata_map
from webhook.engine.namespaces import NAME_LABEL, NAMESPACES
from webhook.engine.world import FactMissing
from webhook.packs.kubernetes.apiserver.cel.reads import overlap
from webhook.packs.kubernetes.apiserver.definitions import Definition
from webhook.packs.kubernetes.apiserver.wording import NotEvaluated
from webhook.packs.kubernetes.kinds import BUILT_IN_KINDS
from webhook.syntax.selectors import Selector
from webhook.syntax.text import quote


class WriteRequest:
    """A write, with what the API server would know about it."""

    def __init__(self, change: Change, definition: Definition | None, namespaces: Mapping[str, Object]) -> None:
        self.change = change
        self.definition = definition
        self.operation = "CREATE" if change.old is None else "UPDATE"
        self.is_namespace = (change.group, change.kind) == ("", "Namespace")
        self.namespaced = is_namespaced(change.group, change.kind, definition)
        self.namespace = change.namespace if self.namespaced else ""
        # A request about a Namespace counts as one in that namespace.
        self.stated_namespace = change.name if self.is_namespace else self.namespace
        self.plurals = [definition.plural] if definition else _plurals(change.kind.lower())
        self._namespaces = namespaces
        # The fields that a MutatingAdmissionPolicy may still write, each with the policy's name.
        self.writers: Mapping[Path, str] = {}

    def after(self, writers: Mapping[Path, str]) -> "WriteRequest":
        request = copy(self)
        request.writers = writers
        return request

    def writer_of(self, *paths: Path) -> str | None:
        return next((name for each, name in self.writers.items() if any(overlap(each, path) for path in paths)), None)

    def label_writer(self, key: str) -> str | None:
        return self.writer_of(("metadata", "labels", key))

    def may_select(self, selector: Selector, obj: Object) -> bool:
        """A label that may still be written rules nothing out."""
        settled = tuple(each for each in selector.requirements if self.label_writer(each.key) is None)
        return selects(Selector(settled), with_name_label(obj) if self.is_namespace else obj)

    @cached_property
    def namespace_object(self) -> Object | None:
        """None when it is not known."""
        held = self._namespaces.get(self.namespace) if self.namespace else None
        return held and with_name_label(held)

    def namespace_matches(self, selector: Selector) -> bool:
        if not selector.requirements or not (self.namespaced or self.is_namespace):
            return True
        if self.is_namespace:
            return self.may_select(selector, self.change.new)
        if self.namespace_object:
            return selects(selector, self.namespace_object)
        # Every namespace has its name as a label, and that is all that most selectors ask about.
        by_name = Selector(tuple(each for each in selector.requirements if each.key == NAME_LABEL))
        if self.namespace and not by_name.matches({NAME_LABEL: self.namespace}):
            return False
        if self.namespace and by_name == selector:
            return True
        raise FactMissing(NAMESPACES, self.namespace)


class ResourceRule(msgspec.Struct, rename="camel"):
    api_groups: list[str] = []
    api_versions: list[str] = []
    operations: list[str] = []
    resources: list[str] = []
    resource_names: list[str] = []
    scope: str = "*"

    def covers(self, request: WriteRequest) -> bool:
        """In any version."""
        resources = (each.removesuffix("/*") for each in self.resources)
        return (
            _names(self.api_groups, request.change.group)
            and any(each == "*" or each in request.plurals for each in resources)
            and _names(self.operations, request.operation)
            and self.scope in ("*", "Namespaced" if request.namespaced else "Cluster")
            and (not self.resource_names or request.change.name in self.resource_names)
        )


class Match(msgspec.Struct, rename="camel", dict=True):
    resource_rules: list[ResourceRule] = []
    exclude_resource_rules: list[ResourceRule] = []
    namespace_selector: Any = None
    object_selector: Any = None
    match_policy: str = "Equivalent"

    def __post_init__(self) -> None:
        self.namespaces = Field(self.namespace_selector, ("namespaceSelector",)).selector()
        self.objects = Field(self.object_selector, ("objectSelector",)).selector()

    def version_for(self, request: WriteRequest) -> str | None:
        """The version in which the object is to be judged, or None if it is not to be. The namespace is left aside."""
        change = request.change
        if self._version_in(self.exclude_resource_rules, request):
            return None
        version = self._version_in(self.resource_rules, request) if self.resource_rules else change.version
        is_selected = version and any(
            request.may_select(self.objects, each) for each in (change.new, change.old) if each
        )
        return version if is_selected else None

    def _version_in(self, rules: list[ResourceRule], request: WriteRequest) -> str | None:
        versions = [version for rule in rules if rule.covers(request) for version in rule.api_versions]
        if _names(versions, request.change.version):
            return request.change.version
        if self.match_policy == "Exact":
            return None
        return next((each for each in versions if not request.definition or each in request.definition.served), None)


def version_for(request: WriteRequest, policy: Match, binding: Match) -> str | None:
    """The version in which a policy judges the object through this binding, or None if it does not."""
    version = policy.version_for(request)
    if not version or not binding.version_for(request):
        return None
    # One selector, so that a namespace which either of them rules out by name need not be known.
    selector = Selector(policy.namespaces.requirements + binding.namespaces.requirements)
    return version if request.namespace_matches(selector) else None


def is_namespaced(group: str, kind: str, definition: Definition | None) -> bool:
    return definition.namespaced if definition else BUILT_IN_KINDS.get((group, kind), not kind.startswith("Cluster"))


def selects(selector: Selector, obj: Object) -> bool:
    if (selected := selector.matches(metadata_map(obj, "labels"))) is None:
        keys = ", ".join(quote(each.key) for each in selector.requirements)
        raise NotEvaluated(f"its selector for {keys} is not valid")
    return selected


def with_name_label(namespace: Object) -> Object:
    metadata = namespace.get("metadata")
    if not isinstance(metadata, dict):
        return namespace
    labels = {**metadata_map(namespace, "labels"), NAME_LABEL: metadata.get("name")}
    return {**namespace, "metadata": {**metadata, "labels": labels}}


def _names(listed: list[str], name: str) -> bool:
    return name in listed or "*" in listed


def _plurals(name: str) -> list[str]:
    """What the resource may be called when no CRD says, with the likeliest first."""
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        return [f"{name[:-1]}ies", f"{name}s"]
    return [f"{name}es", name] if name.endswith(("s", "x", "ch", "sh")) else [f"{name}s"]
