"""Reads where an object says that its cloud resource lives."""

import re
from collections.abc import Iterator, Mapping
from typing import get_args

import msgspec

from webhook.engine.fields import Field
from webhook.engine.model import Change, Finding, Object, Path
from webhook.packs.config_connector.catalog import Kind, ParentType
from webhook.packs.config_connector.resource_names import PROJECT
from webhook.packs.config_connector.rules import keys
from webhook.syntax.text import quote

# Where a default came from, as audit annotations and `gatehouse explain` say it.
FROM_OBJECT = "object annotation"
FROM_NAMESPACE = "namespace annotation"
FROM_CLUSTER = "cluster default"
FROM_NAMESPACE_NAME = "namespace name"
BUILT_IN = "built-in default"

PARENT_FIELDS: tuple[Path, ...] = (
    *map(keys.path, keys.CONTAINERS.values()),
    *(("spec", f"{type_}Ref") for type_ in get_args(ParentType)),
)

_MAX_ID_LENGTH = 253
_NUMBER = re.compile("[0-9]+")
_PLACEHOLDER = re.compile(r"[$<{%\[]")


class NamedParent(msgspec.Struct, frozen=True, gc=False):
    """A project, folder, organization or billing account, and the field that names it."""

    type: str
    # Without a prefix such as `projects/`. For a reference to another object, that object's name.
    id: str
    path: Path
    by_name: bool = False

    def __str__(self) -> str:
        return f"the {self.type} of the object {quote(self.id)}" if self.by_name else f"{self.type} {quote(self.id)}"


def references_in(obj: Object, kind: Kind) -> list[str]:
    """Which of the kind's parent references the object has."""
    if not kind.parent_references:
        return []
    spec = Field(obj)["spec"].mapping()
    return [type_ for type_ in kind.parent_references if spec.get(f"{type_}Ref") is not None]


def containers_in(annotations: Mapping[str, str], types: tuple[str, ...]) -> list[str]:
    """Which of `types` have their annotation here, even if it is empty."""
    return [type_ for type_ in types if keys.CONTAINERS.get(type_) in annotations]


def parent_of(change: Change, kind: Kind) -> NamedParent | None:
    """The parent that Config Connector will use. None where the object has none, or more than one."""
    if references := references_in(change.new, kind):
        return referenced(references[0], change.new) if len(references) == 1 else None
    if kind.containers:
        parent = None
        for type_ in kind.containers:
            if id_ := change.annotations.get(key := keys.CONTAINERS[type_]):
                if parent:
                    return None
                parent = NamedParent(type_, id_, keys.path(key))
        return parent
    # Kinds that get no default may still name their project.
    return referenced("project", change.new) if Field(change.new)["spec"]["projectRef"].present else None


def referenced(type_: str, obj: Object) -> NamedParent:
    reference = Field(obj)["spec"][f"{type_}Ref"]
    external = reference["external"]
    if not external.present and (name := reference["name"].text()):
        return NamedParent(type_, name, (*reference.path, "name"), by_name=True)
    return NamedParent(type_, bare_id(type_, external.text()), external.path)


def bare_id(type_: str, external: str) -> str:
    # IAMAccessBoundaryPolicy wants the full name, escaped.
    name = external.replace("%2F", "/").removeprefix("//").removeprefix("cloudresourcemanager.googleapis.com/")
    return name.removeprefix(f"{type_}s/")


def placeholder(text: str, path: Path) -> Finding:
    return Finding(path, text, f"{quote(text)} looks like an unexpanded placeholder", "put the real id here")


def is_id(type_: str, id_: str) -> bool:
    return len(id_) <= _MAX_ID_LENGTH and (PROJECT if type_ == "project" else _NUMBER).fullmatch(id_) is not None


def misshapen_id(type_: str, id_: str, path: Path) -> Iterator[Finding]:
    """An id that Google Cloud cannot have issued."""
    if is_id(type_, id_):
        return
    if _PLACEHOLDER.search(id_):
        yield placeholder(id_, path)
    elif type_ == "project":
        remedy = "use its number, or its id of 6 to 30 lower-case letters, digits and hyphens"
        yield Finding(path, id_, f"{quote(id_)} cannot name a project", remedy)
    elif type_ != "billingAccount":
        yield Finding(path, id_, f"{quote(id_)} is not a number", f"use the {type_}'s numeric id")
