"""What the rules know about each kind, and the file that holds it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from webhook.engine.errors import InputError
from webhook.engine.model import Change, Resource
from webhook.loader.encoding import read_text

FORMAT = 1
GROUP_SUFFIX = ".cnrm.cloud.google.com"
SHIPPED = Path(__file__).with_name("catalog.json")

Container = Literal["project", "folder", "organization"]
ParentType = Literal["project", "folder", "organization", "billingAccount"]
_Name = Annotated[str, msgspec.Meta(max_length=253, pattern=r"\A[a-z0-9][a-z0-9.-]*\Z")]


class KindFacts(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """What a CRD does not say. The defaults describe a `direct` kind, which every new kind is."""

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


class Kind(KindFacts, frozen=True, kw_only=True):
    plural: _Name
    # The served versions, the stored one first.
    versions: Annotated[tuple[_Name, ...], msgspec.Meta(min_length=1)]
    # A `direct` kind without `references` whose schema requires `spec.projectRef`.
    requires_project: bool = False
    # Dotted paths below `spec` that cannot change. `[]` stands for each item of a list, or at the end for its length.
    fixed: tuple[str, ...] = ()

    @property
    def resource(self) -> Resource:
        return Resource(self.group, self.versions[0], self.kind, self.plural)

    @property
    def parent_references(self) -> tuple[ParentType, ...]:
        return ("project",) if self.requires_project else self.references

    @property
    def has_conflict_policy(self) -> bool:
        return self.engine in ("terraform", "dcl")


class _Header(msgspec.Struct):
    format: int


class _File(_Header):
    kinds: Annotated[list[Kind], msgspec.Meta(min_length=1)]


class Catalog:
    def __init__(self, kinds: Iterable[Kind]) -> None:
        self._by_type = {(kind.group, kind.kind): kind for kind in kinds}
        self.kinds = [self._by_type[key] for key in sorted(self._by_type)]
        self.resources = [kind.resource for kind in self.kinds]

    @classmethod
    def load(cls, path: Path | None = None) -> "Catalog":
        """Reads a catalog file, by default the one shipped in the package."""
        path = path or SHIPPED
        try:
            content = read_text(path)
            if (found := msgspec.json.decode(content, type=_Header).format) != FORMAT:
                raise InputError(f"catalog {path} has format {found}, and this Gatehouse reads format {FORMAT}")
            return cls(msgspec.json.decode(content, type=_File).kinds)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path} is not a catalog as `gatehouse catalog` writes it: {error}") from error

    def dump(self) -> str:
        """JSON with one kind a line, so that a diff names the kinds that changed."""
        lines = ",\n".join(msgspec.json.encode(kind).decode() for kind in self.kinds)
        return f'{{"format": {FORMAT}, "kinds": [\n{lines}\n]}}\n'

    def get(self, group: str, kind: str) -> Kind | None:
        return self._by_type.get((group, kind))

    def __getitem__(self, change: Change) -> Kind:
        return self._by_type[change.group, change.kind]
