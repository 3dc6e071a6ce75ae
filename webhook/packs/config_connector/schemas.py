"""Reads what the catalog needs from the schema of a kind's `spec`, much of it from the fields' descriptions."""

import re
from collections.abc import Iterator, Mapping

from webhook.engine.fields import Field
from webhook.engine.model import value_at
from webhook.packs.config_connector.catalog import Area, Kind, ProjectForm, Scope

_IN_SECONDS = re.compile(r"""(?:terminated by|end(?:s|ing) with) ['"`]s['"`]""")
_LIST_OPENING = re.compile(
    r"(?i:\b(?:possible|valid|accepted|acceptable|allowed|supported) values(?: are:?|:)|\bmust be one of:?)"
    r"|\b(?:One|Can be one) of:?|\b[Cc]an be either"
)
_VALUE = re.compile(r"""["'`]([\w./-]*+)["'`]|\b([A-Z][A-Z0-9_]*+)\b""")
# Nothing but values up to the end of the sentence. A list with prose in it may be a list of examples.
_LIST = re.compile(rf" ?\[?((?:(?:{_VALUE.pattern}),? ?(?:or |and )?)++)(?:\]|\.(?: |$)|$)")
# What stands before bullets that are all of a field's values, and not examples or conditions.
_BEFORE_BULLETS = re.compile(
    r"(?:\b(?:possible|valid|accepted|supported)(?: \w+){0,2} (?:values|modes|codecs)(?: are)?:"
    r"|\bfollowing (?:values|modes|profiles)(?: are supported)?:|\bThere are \w+ options:"
    r"|\bvalue must be (?:one of )?the (?:followings?|values below)[:.][^*]*?) (?P<marker>[*-]) ",
    re.IGNORECASE,
)
_BULLETED = re.compile(r"""["'`]?([\w-]++)["'`]?(?:[:.](?!\S)| \(| ?- |\s*\n|\s*$)""")
_AREAS: dict[str, Area] = {
    **dict.fromkeys(("zone", "zones", "gceZone", "secondaryZone", "replicaZones", "nodeLocations"), "zone"),
    **dict.fromkeys(("region", "sourceRegions", "allowedPersistenceRegions"), "region"),
}
_PLACES = ("location", "region", "zone", "parent", "project")
_PROSE = ("displayName", "description")
# The ways in which a reference's `external` and `name` mention the kind that they stand for.
_KIND_MENTION = re.compile(r"(?:externally managed|(?:field|name) of an?|Name of an?) [`']?([A-Z]\w+)")
_PARENT_REFERENCES: dict[str, Scope] = {
    "projectRef": "project",
    "folderRef": "folder",
    "organizationRef": "organization",
}


def fixed_paths(schema: Field, prefix: str = "") -> Iterator[str]:
    for name, field in schema["properties"].entries():
        path = prefix + name
        is_list = field["items"].present
        inner = field["items"] if is_list else field
        # A map that is marked immutable may still have fields that can change. Only a reference is fixed as a whole.
        whole = name.endswith(("Ref", "Refs")) or not inner["properties"].present
        enforced = any(rule["rule"].text() == "self == oldSelf" for rule in field["x-kubernetes-validations"].items())
        if enforced or (_marked_fixed(field) and whole):
            yield path
            continue
        if _marked_fixed(field) and is_list:
            yield f"{path}[]"
        yield from fixed_paths(inner, f"{path}[]." if is_list else f"{path}.")


def object_references(spec: Field) -> Iterator[str]:
    for path, _, schema in fields_of(spec):
        keys = schema["properties"].mapping().keys()
        # A Secret's reference and an IAM `memberFrom` have no `external`.
        only_by_name = path.endswith("Ref") and keys <= {"name", "namespace", "key", "type"}
        if "name" in keys and ("external" in keys or only_by_name):
            yield path


def durations(spec: Field) -> Iterator[str]:
    return (path for path, text, schema in fields_of(spec) if _is_text(schema) and _IN_SECONDS.search(text))


def listed_values(spec: Field) -> Iterator[tuple[str, tuple[str, ...]]]:
    for path, text, schema in fields_of(spec):
        if not _is_text(schema) or schema["enum"].present:
            continue
        openings = list(_LIST_OPENING.finditer(text))
        lists = [_LIST.match(text, opening.end()) for opening in openings]
        # A description with several lists may mean each for one case only, so all must be readable. The list that
        # Google's generators append is complete by itself.
        if lists and (all(lists) or (lists[-1] and openings[-1][0] == "Possible values:")):
            found = (quoted or bare for each in lists if each for quoted, bare in _VALUE.findall(each[1]))
            yield path, tuple(dict.fromkeys(filter(None, found)))
        elif bulleted := _bulleted_values(text, schema["description"].text()):
            yield path, bulleted


def _bulleted_values(text: str, as_written: str) -> tuple[str, ...]:
    """Empty unless every bullet starts with a single word that stands apart."""
    if not (opening := _BEFORE_BULLETS.search(text)):
        return ()
    marker = re.escape(opening["marker"])
    # Where the bullets have lines of their own, a marker within a line is only a dash.
    bullets = re.split(rf"\n *{marker} +", as_written)[1:] or re.split(f" {marker} ", text[opening.end() :])
    values = [value[1] for bullet in bullets if (value := _BULLETED.match(bullet))]
    return tuple(values) if len(values) == len(bullets) > 1 else ()


def areas(spec: Field) -> Iterator[tuple[str, Area]]:
    for path, _, schema in fields_of(spec):
        if _is_text(schema) and (area := _AREAS.get(path.rpartition(".")[2])):
            yield path, area


def maps_of_blocks(spec: Field) -> Iterator[str]:
    for path, _, schema in fields_of(spec):
        if "[]" not in path and value_at(schema.value, ("additionalProperties", "type")) in ("object", "array"):
            yield path


def has_generated_id(spec: Field) -> bool:
    return "service-generated" in description(spec["properties"]["resourceID"]).lower()


def identity(spec: Field, kind: Kind) -> Iterator[str]:
    """Every field that may be part of the resource's full name.

    A field too many can only hide a duplicate, and never reports a false one.
    """
    fields = spec["properties"].mapping()
    if "resourceID" not in fields:
        return
    required = [name.text() for name in spec["required"].items()]
    parents = [f"{type_}Ref" for type_ in kind.parent_references]
    for name, field in spec["properties"].entries():
        settled = name in required or _marked_fixed(field) or name.endswith(("ID", "Id"))
        if (
            name in _PLACES
            or (name.endswith("Ref") and name not in parents)
            or (_is_text(field) and settled and name not in _PROSE)
        ):
            yield name


def project_fields(spec: Field, kind: Kind) -> Iterator[tuple[str, ProjectForm]]:
    placed = kind.containers or kind.parent_references
    required = [name.text() for name in spec["required"].items()]
    for name, field in spec["properties"].entries():
        text = description(field)
        if not _is_text(field):
            continue
        if name == "project" or (name == "resourceID" and re.search(r"The project(?:Id)? of the resource", text)):
            yield name, "id"
        elif not placed and "projects/" in text and (name == "parent" or (name in required and _marked_fixed(field))):
            yield name, "projects"


def referenced_kinds(spec: Field, kinds: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each reference whose descriptions mention one of `kinds`, which are keyed by their names in lower case."""
    for path, _, schema in fields_of(spec):
        keys = schema["properties"]
        if keys["name"].present and (keys["external"].present or path.endswith("Ref")):
            mentions = _KIND_MENTION.findall(f"{description(keys['external'])} {description(keys['name'])}")
            found = {kinds[each.lower()] for each in mentions if each.lower() in kinds}
            # Where `kind` may be stated, a mention is only an example, except that Project is the default.
            if len(found) == 1 and (found == {"Project"} or not keys["kind"].present):
                yield path, found.pop()


def placing_fields(spec: Field, kind: Kind, group_of: Mapping[str, str]) -> dict[str, Scope]:
    """The references that place the resource, as far as the schema leaves no doubt. `group_of` is keyed by kind."""
    fields = spec["properties"]
    required = [name.text() for name in spec["required"].items()]
    found = {name: scope for name, scope in _PARENT_REFERENCES.items() if fields[name].present}
    if fields["parent"]["properties"]["projectRef"].present:
        found["parent.projectRef"] = "project"
    # An optional billing account that is not a parent only pays for the resource, and does not place it.
    if "billingAccount" in kind.references or "billingAccountRef" in required:
        found["billingAccountRef"] = "billingAccount"
    has_place = bool(found or kind.containers or kind.project_in)

    if kind.engine == "iam":
        found["resourceRef"] = "any"
    elif fields["parentRef"].present:
        found["parentRef"] = "own" if has_place else "any"
    elif not has_place:
        # With no project of its own, it can only be inside something of its own service that it refers to.
        relatives = [name for name in fields.mapping() if group_of.get(kind.ref_kinds.get(name, "")) == kind.group]
        needed = [name for name in relatives if name in required]
        # A child is often named after its parent, as a GKEHubMembershipBinding is after its GKEHubMembership.
        namesakes = [name for name in needed if kind.kind.startswith(kind.ref_kinds[name])]
        if len(holders := namesakes or needed or relatives) == 1:
            found[holders[0]] = "any"
    return found


def fields_of(schema: Field, prefix: str = "") -> Iterator[tuple[str, str, Field]]:
    """The path, the description and the schema of each field at any depth. For a list, the schema of its items."""
    for name, field in schema["properties"].entries():
        is_list = field["items"].present
        inner = field["items"] if is_list else field
        yield prefix + name, description(field), inner
        yield from fields_of(inner, f"{prefix}{name}[]." if is_list else f"{prefix}{name}.")


def description(field: Field) -> str:
    return " ".join(field["description"].text().split())


def _marked_fixed(field: Field) -> bool:
    return field["description"].text().startswith("Immutable")


def _is_text(schema: Field) -> bool:
    return schema["type"].text() == "string"
