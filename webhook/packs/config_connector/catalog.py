"""What the rules know about each kind, and the file that holds it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from webhook.engine.errors import InputError
from webhook.engine.model import Change, Resource
from webhook.repo.encoding import read_text

FORMAT = 1
# Grows when kinds gain fields. Readers pass over fields that they do not know, so the format stays.
REVISION = 3
GROUP_SUFFIX = ".cnrm.cloud.google.com"
# The form of an `external` that takes no path.
BARE_NAME = "NAME"
SHIPPED = Path(__file__).with_name("catalog.json")

Container = Literal["project", "folder", "organization"]
ParentType = Literal["project", "folder", "organization", "billingAccount"]
# The lowest level first.
ABOVE_PROJECTS: tuple[ParentType, ...] = ("folder", "organization", "billingAccount")
# What a kind's IAM can do. `refused` and `absent` have none, but Config Connector's webhook admits the latter.
# From `bindings` on, each level includes those before it.
Iam = Literal["unknown", "refused", "absent", "bindings", "policyConditions", "conditions", "auditConfigs"]
Location = Literal["global", "regional", "zonal"]
Area = Literal["zone", "region"]
NameFormat = Literal["", "bucket", "compute", "customRole", "dataset", "project", "serviceAccount"]
# How a field names a project: as its whole value, or in a path after this collection.
ProjectForm = Literal["id", "projects", "organizations", "metricsScopes"]
# Where a field puts the resource when its value names no project, folder, organization or billing account. It is either
# the bare id of one of those, or the name of something in the object's `own` project, or of something in `any`.
Scope = Literal["project", "folder", "organization", "billingAccount", "own", "any"]
_ShortName = Annotated[str, msgspec.Meta(max_length=40, pattern=r"\A\{project\}(?:[/:.]\*)+\Z")]
_Name = Annotated[str, msgspec.Meta(max_length=253, pattern=r"\A[a-z0-9][a-z0-9.-]*\Z")]


def manages_cloud_resources(group: str) -> bool:
    """Also true of a group that is newer than the catalog. The `core` groups hold Config Connector's own settings."""
    return group.endswith(GROUP_SUFFIX) and not f".{group}".endswith(f".core{GROUP_SUFFIX}")


class KindFacts(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """What a CRD does not say. The defaults describe a `direct` kind, which every new kind is.

    Fields are dotted paths below `spec`. `[]` stands for each item of a list, or at the end for its length.
    """

    kind: str
    group: _Name
    engine: Literal["terraform", "dcl", "direct", "iam"] = "direct"
    # The container annotations that the kind reads on the object.
    containers: tuple[Container, ...] = ()
    # The `spec.<type>Ref` fields that are its parent.
    references: tuple[ParentType, ...] = ()
    # Whether the conflict policy `resource` works.
    leasing: bool = False
    # Whether `state-into-spec: merge` works, in v1beta1.
    state_merge: bool = False

    # Set where the direct controller runs unasked, although the webhook still treats the kind as its `engine` says.
    direct_by_default: bool = False
    iam: Iam = "unknown"
    # Whether an IAM reference to the kind is resolved by `name` alone.
    iam_needs_name: bool = False
    # Which labels go to Google: those of `metadata`, or `spec.labels` in their place where it is set.
    labels: Literal["", "metadata", "spec"] = ""
    name_format: NameFormat = ""
    # Whether the id is unique across all projects.
    global_id: bool = False
    # Fields that the webhook refuses to change although the CRD does not mark them.
    also_fixed: tuple[str, ...] = ()
    # Fields that the CRD marks although the webhook lets them change.
    not_fixed: tuple[str, ...] = ()
    # Fields that are fixed only where `spec.location` is global, a region or a zone.
    fixed_where: dict[Location, tuple[str, ...]] = {}
    # Maps and lists that cannot be added or removed, whatever may change in them.
    fixed_blocks: tuple[str, ...] = ()
    # Fields whose description lists the wrong values, or not all.
    mislisted: tuple[str, ...] = ()
    # Fields that take more than their name, their description or the service mapping says.
    lenient: tuple[str, ...] = ()
    # Whether the Terraform controller drops the cloud's block when the spec has one that conflicts with it.
    switches_blocks: bool = False

    # The forms of its name that start with the bare project, such as `{project}/*/*`.
    short_names: tuple[_ShortName, ...] = ()

    # For the facts from here on, the catalog builder reads from the CRD whatever is not stated.
    # The fields that, with the parent, tell one cloud resource from another.
    identity: tuple[str, ...] = ()
    # The fields that hold a number of seconds, such as `3.5s`.
    durations: tuple[str, ...] = ()
    # The fields other than `projectRef` that name the resource's project. Of a reference, its `external` does.
    project_in: dict[str, ProjectForm] = {}
    # The other fields that say where the resource is: its parent, or the resource that it is inside of.
    placed_by: dict[str, Scope] = {}
    # For a kind that is never in a project: the lowest level that it can be at, such as a folder.
    above_projects: ParentType | None = None
    # The kind that each reference names. A `kind` in the reference overrides it. A kind without a CRD is left out.
    ref_kinds: dict[str, str] = {}
    # The values that a field's description lists, where the schema does not enforce them.
    values: dict[str, tuple[str, ...]] = {}
    # By the path of a block, which is "" for `spec`: the groups of its fields of which only one may be set.
    exclusive: dict[str, tuple[tuple[str, ...], ...]] = {}
    # The fields that take only a zone, or only a region.
    areas: dict[str, Area] = {}
    # The form that a reference's `external` must have under the Terraform controller: `NAME`, or a path.
    externals: dict[str, str] = {}


class Kind(KindFacts, frozen=True, kw_only=True):
    plural: _Name
    # The served versions, the stored one first.
    versions: Annotated[tuple[_Name, ...], msgspec.Meta(min_length=1)]
    # A `direct` kind without `references` whose schema requires `spec.projectRef`.
    requires_project: bool = False
    # The fields that the CRD marks as unable to change.
    fixed: tuple[str, ...] = ()
    # Whether Google makes the id, so that the object's name does not stand in for `spec.resourceID`.
    generated_id: bool = False
    # The references whose `name` is that of a Kubernetes object.
    object_refs: tuple[str, ...] = ()
    # The deprecated fields, each with the field beside it that takes its place, or "".
    deprecated: dict[str, str] = {}
    # The fields of the spec that only Google sets.
    output_only: tuple[str, ...] = ()
    # The maps whose keys are the user's own and whose values are blocks. Only for Terraform and DCL kinds.
    maps_of_blocks: tuple[str, ...] = ()

    @property
    def resource(self) -> Resource:
        return Resource(self.group, self.versions[0], self.kind, self.plural)

    @property
    def parent_references(self) -> tuple[ParentType, ...]:
        return ("project",) if self.requires_project else self.references

    @property
    def has_conflict_policy(self) -> bool:
        return self.engine in ("terraform", "dcl")

    @property
    def inherits_project(self) -> bool:
        return "project" in self.containers or "project" in self.parent_references


# The fields that the first revision had.
FIRST_FIELDS = frozenset(
    {"kind", "group", "engine", "containers", "references", "leasing", "state_merge"}
    | {"plural", "versions", "requires_project", "fixed"}
)
_THIRD_FIELDS = frozenset(
    {"short_names", "placed_by", "above_projects", "ref_kinds", "lenient", "switches_blocks"}
    | {"exclusive", "areas", "externals", "deprecated", "output_only", "maps_of_blocks"}
)
# The fields that place a resource by convention. They serve where neither the file nor the shipped catalog says.
_USUALLY_PLACED_BY: dict[str, Scope] = {
    "folderRef": "folder",
    "organizationRef": "organization",
    "parent": "any",
    "parent.projectRef": "project",
    "parentRef": "any",
    "project": "project",
    "projectRef": "project",
}


class _CatalogHeader(msgspec.Struct):
    format: int


class _CatalogFile(_CatalogHeader):
    kinds: Annotated[list[Kind], msgspec.Meta(min_length=1)]
    revision: int = 1


class Catalog:
    def __init__(self, kinds: Iterable[Kind]) -> None:
        self._by_type = {(kind.group, kind.kind): kind for kind in kinds}
        self.kinds = [self._by_type[key] for key in sorted(self._by_type)]
        self.resources = [kind.resource for kind in self.kinds]

    @classmethod
    def load(cls, path: Path | None = None) -> "Catalog":
        """Reads a catalog file, by default the shipped one. An earlier revision takes what it lacks from that."""
        path = path or SHIPPED
        try:
            content = read_text(path)
            if (found := msgspec.json.decode(content, type=_CatalogHeader).format) != FORMAT:
                raise InputError(f"catalog {path} has format {found}, and this Gatehouse reads format {FORMAT}")
            file = msgspec.json.decode(content, type=_CatalogFile)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path} is not a catalog as `gatehouse catalog` writes it: {error}") from error
        if file.revision >= REVISION:
            return cls(file.kinds)
        shipped = cls.load()
        return cls(shipped._completed(kind, file.revision) for kind in file.kinds)

    def _completed(self, kind: Kind, revision: int) -> Kind:
        if known := self.get(kind.group, kind.kind):
            lacking = _THIRD_FIELDS if revision == 2 else set(Kind.__struct_fields__) - FIRST_FIELDS
            kind = msgspec.structs.replace(kind, **{name: getattr(known, name) for name in lacking})
            # Earlier releases did not read values that are listed as bullets.
            kind = msgspec.structs.replace(kind, values=known.values | kind.values)
        # The file may describe a newer release, in which a known kind has gained a `projectRef`.
        usual = {"projectRef": _USUALLY_PLACED_BY["projectRef"]} if known else _USUALLY_PLACED_BY
        placed_by = {path: scope for path, scope in (usual | kind.placed_by).items() if path not in kind.project_in}
        return msgspec.structs.replace(kind, placed_by=placed_by)

    def dump(self) -> str:
        """JSON with one kind a line, so that a diff names the kinds that changed."""
        lines = ",\n".join(msgspec.json.encode(kind).decode() for kind in self.kinds)
        return f'{{"format": {FORMAT}, "revision": {REVISION}, "kinds": [\n{lines}\n]}}\n'

    def get(self, group: str, kind: str) -> Kind | None:
        return self._by_type.get((group, kind))

    def __getitem__(self, change: Change) -> Kind:
        return self._by_type[change.group, change.kind]
