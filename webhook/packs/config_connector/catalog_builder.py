"""Builds a catalog from Config Connector's CRDs."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from webhook.engine.errors import InputError
from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Object, metadata_text
from webhook.loader.encoding import read_text
from webhook.packs.config_connector.catalog import GROUP_SUFFIX, Catalog, Kind, KindFacts
from webhook.syntax.text import format_path, quote

# These configure Config Connector itself and stand for no cloud resource.
_OWN_GROUPS = ("core" + GROUP_SUFFIX, "customize.core" + GROUP_SUFFIX)


def build_catalog(objects: Iterable[Object], facts: Iterable[KindFacts]) -> Catalog:
    """Objects other than Config Connector's CRDs are passed over. Of two facts about one kind the later counts."""
    facts_by_type = {(each.group, each.kind): each for each in facts}
    kinds = []
    for crd in objects:
        if crd.get("kind") != "CustomResourceDefinition":
            continue
        try:
            spec = Field(crd)["spec"]
            group, name = spec["group"].text(), spec["names"]["kind"].text()
            if group.endswith(GROUP_SUFFIX) and group not in _OWN_GROUPS:
                kinds.append(_kind(spec, facts_by_type.get((group, name)) or KindFacts(group=group, kind=name)))
        except Malformed as error:
            field = format_path(error.finding.path)
            raise InputError(f"CRD {quote(metadata_text(crd, 'name'))}: {field} {error}") from error
        except msgspec.ValidationError as error:
            raise InputError(f"CRD {quote(metadata_text(crd, 'name'))} has unusable names: {error}") from error
    if not kinds:
        raise InputError(f"the input holds no CustomResourceDefinition of a *{GROUP_SUFFIX} group")
    return Catalog(kinds)


def read_kind_facts(path: Path) -> list[KindFacts]:
    """Reads one JSON object a line."""
    facts = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            facts += [msgspec.json.decode(line, type=KindFacts)] if line.strip() else []
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path}:{number}: {error}") from error
    return facts


def _kind(spec: Field, facts: KindFacts) -> Kind:
    served = [version for version in spec["versions"].items() if version["served"].flag()]
    if not served:
        raise Malformed(spec["versions"].finding("serves no version", "serve one"))
    served.sort(key=lambda version: not version["storage"].flag())
    schemas = [version["schema"]["openAPIV3Schema"]["properties"]["spec"] for version in served]
    required = all("projectRef" in [name.text() for name in schema["required"].items()] for schema in schemas)
    fields = {name: getattr(facts, name) for name in KindFacts.__struct_fields__}
    kind = Kind(
        **fields,
        plural=spec["names"]["plural"].text(),
        versions=tuple(version["name"].text() for version in served),
        requires_project=required and facts.engine == "direct" and not facts.references and not facts.containers,
        fixed=tuple(sorted(_fixed_paths(schemas[0], ""))),
    )
    # Only decoding checks the constraints, and what is written must load again.
    return msgspec.json.decode(msgspec.json.encode(kind), type=Kind)


def _fixed_paths(schema: Field, prefix: str) -> Iterator[str]:
    for name, field in schema["properties"].entries():
        path = prefix + name
        marked = field["description"].text().startswith("Immutable")
        enforced = any(rule["rule"].text() == "self == oldSelf" for rule in field["x-kubernetes-validations"].items())
        is_list = field["items"].present
        inner = field["items"] if is_list else field
        # A mark on a map does not always hold for what is in it, so only a reference is fixed as a whole.
        whole = name.endswith(("Ref", "Refs")) or not inner["properties"].present
        if enforced or (marked and whole):
            yield path
            continue
        if marked and is_list:
            yield f"{path}[]"
        yield from _fixed_paths(inner, f"{path}[]." if is_list else f"{path}.")
