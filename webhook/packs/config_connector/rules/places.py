"""Finds every place that an object puts its cloud resource in, or that it grants roles on."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from webhook.engine.fields import Field
from webhook.engine.model import Change, Path, value_at
from webhook.packs.config_connector import resource_names
from webhook.packs.config_connector.catalog import Catalog, Kind, ParentType, ProjectForm, Scope
from webhook.packs.config_connector.rules import keys, placement

RESOURCE_ID = ("spec", "resourceID")

_PARENT_KINDS: dict[str, ParentType] = {
    "Project": "project",
    "Folder": "folder",
    "Organization": "organization",
    "BillingAccount": "billingAccount",
}
_AFTER = {form: re.compile(rf"(?:^|/){form}/([^/]++)") for form in ("organizations", "metricsScopes")}


class Known(Enum):
    """What an object tells of a place, and so what `Place.name` holds."""

    BY_ID = auto()
    # It is the project of the object's namespace. There is no name.
    AS_THE_NAMESPACES = auto()
    # It is wherever an object of another namespace is. The name is that namespace's.
    BY_OTHER_NAMESPACE = auto()
    # The name is that of a resource whose owner only Google knows, or it is empty where the object names nothing.
    NOT_AT_ALL = auto()
    # The name is a path with `..` in it.
    BY_CLIMBING_PATH = auto()


class Place(NamedTuple):
    path: Path
    # Where the place is not known by its id, the lowest level that it can be at.
    type: ParentType
    name: str
    known: Known = Known.BY_ID


class Places:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._by_name = {kind.kind: kind for kind in catalog.kinds}

    def of(self, change: Change) -> list[Place]:
        """The places that the object names.

        A reference to an object of the same namespace adds none, since the fence is checked on that object.
        """
        kind = self._catalog[change]
        spec = Field(change.new)["spec"]
        places = [place for name, form in kind.project_in.items() for place in _project_in(change, kind, name, form)]
        says_where = bool(kind.project_in)
        for dotted, scope in kind.placed_by.items():
            path = ("spec", *dotted.split("."))
            field = _resource_id(change, kind) if path == RESOURCE_ID else Field(value_at(change.new, path), path)
            if field.value and isinstance(field.value, dict | str):
                places += self._in_field(change, kind, field, scope, kind.ref_kinds.get(dotted, ""))
                says_where = True
        # An id that Google generated adopts an existing resource, and may be a full path into another project. Any id
        # with ".." can lead elsewhere, since it goes into a URL.
        may_lead_elsewhere = kind.generated_id or resource_names.climbs(spec["resourceID"].text())
        if may_lead_elsewhere and "resourceID" not in kind.placed_by:
            places += _stated(spec["resourceID"])
        places += _annotated(change, kind, says_where)
        # A kind that inherits its parent is left to `kcc.parent` while it has none.
        if not (places or says_where or kind.containers or kind.parent_references):
            places.append(Place(("spec",), _level(kind), "", Known.NOT_AT_ALL))
        return places

    def _in_field(self, change: Change, kind: Kind, field: Field, scope: Scope, target: str) -> Iterator[Place]:
        is_reference = isinstance(field.value, dict)
        name = field["external"] if is_reference else field
        if is_reference and scope == "any":
            target = field["kind"].text() or target
            # A tag's parent has the kind Project by default, whatever resource its `external` names.
            if kind.engine == "iam" or "/" not in name.text():
                scope = _PARENT_KINDS.get(target, scope)
        holder = self._by_name.get(target)
        level = _level(kind, holder) if scope in ("own", "any") else scope
        if name.text():
            yield from _in_name(name, scope, level, holder)
        if not is_reference:
            return
        yield from _other_namespace(field, level, change)
        if name.text():
            return
        if kind.engine == "iam" and scope == "project" and not field["name"].text():
            yield Place(field.path, "project", "", Known.AS_THE_NAMESPACES)
        elif scope == "organization" and field["namespace"].text() in ("", change.namespace):
            # Organizations have no Kubernetes object, so there is none on which the fence was checked instead.
            yield Place(field.path, scope, "", Known.NOT_AT_ALL)


def may_differ(one: Change, other: Change, kind: Kind) -> bool:
    """Whether two versions of an object differ in a field that `Places.of` reads. Most updates do not."""
    spec, other_spec = Field(one.new)["spec"].mapping(), Field(other.new)["spec"].mapping()
    for path in (*kind.placed_by, *kind.project_in, "resourceID"):
        name = path.partition(".")[0]
        if spec.get(name) != other_spec.get(name):
            return True
    return any(one.annotations.get(key) != other.annotations.get(key) for key in keys.CONTAINERS.values())


def _level(*kinds: Kind | None) -> ParentType:
    return next((kind.above_projects for kind in kinds if kind and kind.above_projects), "project")


def _in_name(name: Field, scope: Scope, level: ParentType, holder: Kind | None) -> list[Place]:
    """`holder` is the kind of what is named, where that is known."""
    text = name.text()
    places = _stated(name, holder.short_names if holder else ())
    if scope not in ("own", "any"):
        if places and resource_names.is_path(text):
            return places
        return [Place(name.path, level, placement.bare_id(level, text) or text)]
    shows_its_owner = bool(places) and (level == "project" or resource_names.is_path(text))
    # Google finds a bucket by its name alone, whichever project is written before it.
    if (scope == "any" and not shows_its_owner) or (holder and holder.name_format == "bucket"):
        places.append(Place(name.path, level, text, Known.NOT_AT_ALL))
    return places


def _stated(name: Field, short_names: tuple[str, ...] = ()) -> list[Place]:
    if resource_names.climbs(name.text()):
        return [Place(name.path, "project", name.text(), Known.BY_CLIMBING_PATH)]
    return [Place(name.path, *owner) for owner in resource_names.owners(name.text(), short_names)]


def _other_namespace(reference: Field, level: ParentType, change: Change) -> Iterator[Place]:
    namespace = reference["namespace"]
    if namespace.text() not in ("", change.namespace):
        yield Place(namespace.path, level, namespace.text(), Known.BY_OTHER_NAMESPACE)


def _resource_id(change: Change, kind: Kind) -> Field:
    """The field that gives the cloud resource its id. It is empty in /mutate for an object with a generated name."""
    field = Field(change.new)["spec"]["resourceID"]
    return field if field.text() or kind.generated_id else Field(change.name, ("metadata", "name"))


def _project_in(change: Change, kind: Kind, name: str, form: ProjectForm) -> Iterator[Place]:
    field = Field(change.new)["spec"][name]
    if isinstance(field.value, dict):
        yield from _other_namespace(field, "project", change)
        if not (field := field["external"]).present:
            return
    elif name == "resourceID" and not field.text():
        # A reference to the project overrides the name. A generated name is not known yet in /mutate.
        if kind.inherits_project or not change.name:
            return
        field = Field(change.name, ("metadata", "name"))
    text = field.text()
    if form in _AFTER and not resource_names.climbs(text) and (projects := _AFTER[form].findall(text)):
        yield from (Place(field.path, "project", project) for project in projects)
    elif text and (form == "id" or (form != "projects" and "/" not in text)):
        yield Place(field.path, "project", placement.bare_id("project", text))
    else:
        yield from _in_name(field, "any", "project", None)


def _annotated(change: Change, kind: Kind, says_where: bool) -> Iterator[Place]:
    for type_ in ("project", "folder", "organization"):
        key = keys.CONTAINERS[type_]
        if (id_ := change.annotations.get(key)) and _annotation_counts(change, kind, type_, says_where):
            yield Place(keys.path(key), type_, placement.bare_id(type_, id_))


def _annotation_counts(change: Change, kind: Kind, type_: ParentType, says_where: bool) -> bool:
    if kind.containers and not kind.references:
        return type_ in kind.containers
    if type_ not in kind.containers:
        # The catalog does not say which `direct` controllers fall back on an annotation, so assume that each one does
        # wherever the annotation could apply.
        if kind.engine != "direct":
            return False
        if type_ != "project":
            return not says_where and (type_ in kind.placed_by.values() or type_ == kind.above_projects)
        if kind.above_projects:
            return False
    parent = placement.parent_of(change, kind)
    return parent is None or parent.path[0] != "spec" or not parent.id
