"""Which cloud resource an object stands for, and which other objects claim the same.

Of each object only its name and a few index terms are kept. A term joins a resource's id to its scope, which is usually
its project. An object in a file may still lack the project that it will inherit, and is then filed under its namespace.

Terms are only compared, so each is a digest. A snapshot stores them in place of members, roles and ids, so a change to
how a term is made needs a new version of the snapshot's format.
"""

from hashlib import blake2b

import msgspec

from webhook.engine.fields import Field
from webhook.engine.model import DOMAIN, Change, Key, Object, metadata_map, metadata_text
from webhook.engine.resources import NAMESPACE
from webhook.engine.world import MAX_FIRST, Source, World
from webhook.packs.config_connector.catalog import Catalog, Kind
from webhook.packs.config_connector.rules import keys, placement
from webhook.syntax.text import quote

# The kinds that are compared in a cluster. Each costs a watch, a grant and memory, so only those are listed that hold
# data or are often declared twice.
WATCHED = (
    "BigQueryDataset",
    "ComputeSharedVPCServiceProject",
    "DNSRecordSet",
    "IAMAuditConfig",
    "IAMPartialPolicy",
    "IAMPolicy",
    "IAMPolicyMember",
    "IAMServiceAccount",
    "Project",
    "PubSubTopic",
    "SQLDatabase",
    "SQLInstance",
    "SQLUser",
    "SecretManagerSecret",
    "StorageBucket",
)
# A snapshot keeps an object's terms in this top-level field. The API server drops such a field, so no tenant can forge
# it, as they could an annotation.
_DIGESTS = f"{DOMAIN}/digests"
_PROJECT = "project "
_NOT_YET_DEFAULTED = "?"
_USUAL_KEYS = ("apiVersion", "kind", "name", "namespace", "external")


class Claim(msgspec.Struct, frozen=True, gc=False):
    namespace: str
    name: str
    terms: tuple[str, ...]

    def __str__(self) -> str:
        return quote(f"{self.namespace}/{self.name}" if self.namespace else self.name)


class Claims:
    def __init__(self, catalog: Catalog, default_project: str) -> None:
        self._default_project = default_project
        self.sources = {
            (kind.group, kind.kind): _source(kind) for kind in catalog.kinds if kind.identity or kind.engine == "iam"
        }
        # The project that each namespace passes on. A cluster needs none of this, since what it stores is defaulted.
        self.projects = Source(
            resource=NAMESPACE,
            keep=self._project_of,
            index=lambda kept: kept[1:],
            metadata_only=True,
            only_in_files=True,
        )

    def rivals(self, change: Change, kind: Kind, world: World) -> list[Claim]:
        """Some other objects of the kind that stand for the same cloud resource."""
        return (found := self.claimants(change, kind, world)) and others(found, change)

    def claimants(self, change: Change, kind: Kind, world: World) -> list[Claim]:
        """Some objects of the kind that stand for the same cloud resource. The object itself may be among them."""
        if not (id_ := _id(change, kind)):
            return []
        source, scope = self.sources[change.group, change.kind], _scope(change, kind)
        found = world.first(source, _term(scope, id_), 2)
        project = scope.removeprefix(_PROJECT)
        if kind.inherits_project and project != scope and world.first(self.projects, project, 1):
            # Some namespace passes this project on, to files that may not have it yet. If few objects share the id,
            # look up the project of each. If many do, search the namespaces of this project instead.
            undecided = world.first(source, _term(_NOT_YET_DEFAULTED, id_), MAX_FIRST)
            if len(undecided) == MAX_FIRST:
                for namespace, _ in world.find(self.projects, project):
                    found += world.first(source, _term(_within(namespace), id_), 2)
            elif undecided:
                found += [
                    each for each in undecided if world.get(self.projects, each.namespace) == (each.namespace, project)
                ]
        return found

    def _project_of(self, namespace: Object) -> tuple[str, str]:
        name = metadata_text(namespace, "name")
        project = metadata_map(namespace, "annotations").get(keys.PROJECT_ID) or self._default_project or name
        return name, placement.bare_id("project", project)


def others(claims: list[Claim], change: Change) -> list[Claim]:
    return [claim for claim in claims if (claim.namespace, claim.name) != (change.namespace, change.name)]


def identity(change: Change, kind: Kind) -> str:
    """Equal for two defaulted objects that stand for one cloud resource, and empty where that cannot be told."""
    return (id_ := _id(change, kind)) and _term(f"{kind.kind} {_scope(change, kind)}", id_)


def iam_target(change: Change) -> str:
    """The term under which IAM objects with this one's `resourceRef` are filed."""
    reference = Field(change.new)["spec"]["resourceRef"]
    return _term("on", _reference(reference, change)) if reference["kind"].text() else ""


def _source(kind: Kind) -> Source[Claim]:
    def keep(obj: Object) -> Claim:
        if _DIGESTS in obj:
            return Claim(*Key.of(obj), tuple(each.text() for each in Field(obj)[_DIGESTS].items()))
        change, terms = Change.of(obj), []
        if kind.identity and (id_ := _id(change, kind)):
            terms.append(_term(scope := _scope(change, kind), id_))
            if kind.inherits_project and scope == _within(change.namespace):
                terms.append(_term(_NOT_YET_DEFAULTED, id_))
        if kind.engine == "iam":
            terms.append(iam_target(change))
        return Claim(*Key.of(obj), tuple(terms))

    return Source(
        resource=kind.resource,
        keep=keep,
        index=_terms,
        only_in_files=kind.kind not in WATCHED,
        digests=lambda obj: {_DIGESTS: list(keep(obj).terms)},
        stands_for=lambda obj: _id(Change.of(obj), kind),
    )


def _terms(claim: Claim) -> tuple[str, ...]:
    return claim.terms


def _term(scope: str, id_: str) -> str:
    return blake2b(f"{scope}\n{id_}".encode(errors="replace"), digest_size=16).hexdigest()


def _within(namespace: str) -> str:
    return f"namespace {namespace}"


def _scope(change: Change, kind: Kind) -> str:
    """The scope within which the id is unique, such as a project.

    For an object that names none, it is the namespace.
    """
    if kind.global_id or kind.engine == "iam":
        return ""
    if parent := placement.parent_of(change, kind):
        if parent.by_name:
            return f"object {_reference(Field(change.new)['spec'][f'{parent.type}Ref'], change)}"
        return f"{parent.type} {parent.id}"
    if kind.requires_project and (project := change.annotations.get(keys.PROJECT_ID)):
        return _PROJECT + project
    if kind.containers or kind.parent_references:
        return _within(change.namespace)
    # The kind has no parent of the usual sort, so a field of its identity has to say where it is.
    spec = Field(change.new)["spec"].mapping()
    located = any(spec.get(name) for name in kind.identity if name.endswith("Ref") or name in kind.project_in)
    return "" if located else _within(change.namespace)


def _id(change: Change, kind: Kind) -> str:
    """Empty where the object does not say which resource it is."""
    spec = change.new.get("spec")
    fields, parts = spec if isinstance(spec, dict) else {}, []
    for name in kind.identity:
        value = fields.get(name)
        if name == "resourceID" and not (value := value or ("" if kind.generated_id else change.name)):
            return ""
        if isinstance(value, str):
            # DNS names and members' addresses are the same in any case.
            parts.append(value.lower() if name in ("name", "member") else value)
        else:
            parts.append("" if value is None else _structure(Field(value, ("spec", name)), change))
    return "\n".join(parts) if any(parts) else ""


def _structure(field: Field, change: Change) -> str:
    name = str(field.path[-1])
    if name == "memberFrom":
        return repr(sorted((key, _reference(each, change)) for key, each in field.entries()))
    if name.endswith("Ref"):
        return _reference(field, change)
    return msgspec.json.encode(field.value, order="deterministic").decode()


def _reference(reference: Field, change: Change) -> str:
    """A text that is equal for two references to one target, whether or not they spell out the defaults."""
    fields = reference.mapping()
    type_ = (reference["kind"].text() or str(reference.path[-1])).removesuffix("Ref").lower()
    if external := reference["external"].text():
        target = [placement.bare_id(type_, external) if type_ in keys.CONTAINERS else external]
    else:
        target = [reference["namespace"].text() or change.namespace, reference["name"].text()]
    rest = {key: value for key, value in fields.items() if key not in _USUAL_KEYS}
    return msgspec.json.encode([type_, target, rest], order="deterministic").decode()
