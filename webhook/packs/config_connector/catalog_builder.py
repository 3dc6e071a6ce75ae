"""Builds a catalog from Config Connector's CRDs, and from its service mappings where they are given."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from webhook.engine.errors import InputError
from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Object, metadata_text, value_at
from webhook.packs.config_connector import descriptions, schemas
from webhook.packs.config_connector.catalog import (
    ABOVE_PROJECTS,
    FIRST_FIELDS,
    GROUP_SUFFIX,
    Catalog,
    Kind,
    KindFacts,
    manages_cloud_resources,
)
from webhook.packs.config_connector.service_mappings import ServiceMappings
from webhook.repo.encoding import read_text
from webhook.syntax.text import format_path, quote


def build_catalog(objects: Sequence[Object], facts: Iterable[KindFacts]) -> Catalog:
    """Any other kind of object is ignored. If `facts` has a kind twice, the later entry counts."""
    facts_by_type = {(each.group, each.kind): each for each in _with_mappings(facts, objects)}
    crds = [each for each in objects if each.get("kind") == "CustomResourceDefinition"]
    # A reference may name a kind whose CRD comes later in the input, or is not in it.
    group_of = {
        name: group for group, name in (*facts_by_type, *map(_defined_type, crds)) if group.endswith(GROUP_SUFFIX)
    }
    kinds = []
    for crd in crds:
        try:
            spec = Field(crd)["spec"]
            group, name = spec["group"].text(), spec["names"]["kind"].text()
            if manages_cloud_resources(group):
                stated = facts_by_type.get((group, name)) or KindFacts(group=group, kind=name)
                kinds.append(_kind(spec, stated, group_of))
        except Malformed as error:
            field = format_path(error.finding.path)
            raise InputError(f"CRD {quote(metadata_text(crd, 'name'))}: {field} {error}") from error
        except msgspec.ValidationError as error:
            raise InputError(f"CRD {quote(metadata_text(crd, 'name'))} has unusable names: {error}") from error
    if not kinds:
        raise InputError(f"the input holds no CustomResourceDefinition of a *{GROUP_SUFFIX} group")
    return Catalog(kinds)


def read_kind_facts(path: Path, known: Catalog) -> list[KindFacts]:
    """Reads one JSON object a line.

    A line may have been written for the first revision, so the later facts that it leaves out stay as `known` has them.
    """
    facts = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            facts += [_stated(line, known)] if line.strip() else []
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path}:{number}: {error}") from error
    return facts


def _stated(line: str, known: Catalog) -> KindFacts:
    facts = msgspec.json.decode(line, type=KindFacts)
    if (kind := known.get(facts.group, facts.kind)) is None:
        return facts
    stated = msgspec.json.decode(line)
    lacking = (each.name for each in msgspec.structs.fields(KindFacts) if each.encode_name not in stated)
    return msgspec.structs.replace(facts, **{name: getattr(kind, name) for name in lacking if name not in FIRST_FIELDS})


def _with_mappings(facts: Iterable[KindFacts], objects: Sequence[Object]) -> list[KindFacts]:
    """Adds what the service mappings among the objects say of Terraform kinds. What is stated prevails."""
    try:
        mappings = ServiceMappings(objects)
        return [
            msgspec.structs.replace(
                each,
                areas=mappings.areas(each.kind) | each.areas,
                externals=dict(mappings.externals(each.kind)) | each.externals,
            )
            if each.engine == "terraform"
            else each
            for each in facts
        ]
    except Malformed as error:
        raise InputError(f"a ServiceMapping's {format_path(error.finding.path)} {error}") from error


def _defined_type(crd: Object) -> tuple[str, str]:
    return str(value_at(crd, ("spec", "group"))), str(value_at(crd, ("spec", "names", "kind")))


def _kind(spec: Field, facts: KindFacts, group_of: Mapping[str, str]) -> Kind:
    served = [version for version in spec["versions"].items() if version["served"].flag()]
    if not served:
        raise Malformed(spec["versions"].finding("serves no version", "serve one"))
    served.sort(key=lambda version: not version["storage"].flag())
    specs = [version["schema"]["openAPIV3Schema"]["properties"]["spec"] for version in served]
    required = all("projectRef" in [name.text() for name in schema["required"].items()] for schema in specs)
    fields = {name: getattr(facts, name) for name in KindFacts.__struct_fields__}
    stored = specs[0]
    kind = Kind(
        **fields,
        plural=spec["names"]["plural"].text(),
        versions=tuple(version["name"].text() for version in served),
        requires_project=required and facts.engine == "direct" and not facts.references and not facts.containers,
        fixed=tuple(sorted(schemas.fixed_paths(stored))),
        generated_id=schemas.has_generated_id(stored),
        object_refs=tuple(sorted(schemas.object_references(stored))),
    )
    # A fact about a field that this release of the CRD does not have is dropped.
    named = {name: form for name, form in facts.project_in.items() if name in stored["properties"].mapping()}
    kind = msgspec.structs.replace(
        kind,
        identity=facts.identity or tuple(sorted(schemas.identity(stored, kind))),
        durations=tuple(sorted({*facts.durations, *schemas.durations(stored)})),
        project_in=dict(sorted((dict(schemas.project_fields(stored, kind)) | named).items())),
    )
    paths = {path for path, _, _ in schemas.fields_of(stored)}
    kind = _with_field_facts(_with_references(kind, stored, paths, group_of), stored, paths)
    # Only decoding checks the constraints, and what is written must load again.
    return msgspec.json.decode(msgspec.json.encode(kind), type=Kind)


def _with_field_facts(kind: Kind, spec: Field, paths: set[str]) -> Kind:
    """Adds what the schema says of the use of single fields to what is stated, for the fields that it has."""
    checked = paths - set(kind.lenient)
    # A service mapping does not tell which steps of a path are lists.
    with_lists = {path.replace("[]", ""): path for path in checked}
    externals = {with_lists.get(path.replace("[]", ""), ""): form for path, form in kind.externals.items()}
    areas = dict(schemas.areas(spec)) | kind.areas
    return msgspec.structs.replace(
        kind,
        values={
            path: tuple(dict.fromkeys([*listed, *kind.values.get(path, ())]))
            for path, listed in sorted(schemas.listed_values(spec))
            if path not in kind.mislisted
        },
        exclusive=dict(sorted(_exclusive(kind, spec))),
        areas={path: areas[path] for path in sorted(areas.keys() & checked)},
        externals={path: externals[path] for path in sorted(externals.keys() & checked)},
        deprecated={path: successor for path, successor in sorted(descriptions.deprecated(spec)) if path in checked},
        output_only=tuple(sorted(checked.intersection(descriptions.output_only(spec)))),
        maps_of_blocks=tuple(sorted(schemas.maps_of_blocks(spec))) if kind.has_conflict_policy else (),
    )


def _exclusive(kind: Kind, spec: Field) -> Iterator[tuple[str, descriptions.Groups]]:
    # Two parents are refused by `kcc.parent`.
    parents = {f"{type_}Ref" for type_ in kind.references}
    for block, described in descriptions.exclusive(spec):
        groups = described | set(map(frozenset, kind.exclusive.get(block, ())))
        groups = {group for group in groups if block or not group <= parents}
        if groups and block not in kind.lenient:
            yield block, descriptions.fewest(groups)


def _with_references(kind: Kind, spec: Field, paths: set[str], group_of: Mapping[str, str]) -> Kind:
    """Adds what the schema shows to what is stated about the kind's references. What is stated prevails."""
    ref_kinds = dict(schemas.referenced_kinds(spec, {name.lower(): name for name in group_of})) | kind.ref_kinds
    kind = msgspec.structs.replace(kind, ref_kinds={path: ref_kinds[path] for path in sorted(ref_kinds.keys() & paths)})

    scopes = schemas.placing_fields(spec, kind, group_of) | kind.placed_by
    placed_by = {path: scopes[path] for path in sorted((scopes.keys() & paths) - kind.project_in.keys())}
    parents = {*placed_by.values(), *kind.containers}
    levels = [level for level in ABOVE_PROJECTS if level in parents]
    lowest = levels[0] if levels and len(levels) == len(parents) and not kind.project_in else None
    return msgspec.structs.replace(kind, placed_by=placed_by, above_projects=kind.above_projects or lowest)
