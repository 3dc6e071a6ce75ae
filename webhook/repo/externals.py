"""Takes out of a kustomization whatever would make kustomize fetch or run something that was not asked for."""

import json
import os
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from webhook.engine.model import Object, Path, metadata_text
from webhook.repo.documents import Document, ReadError, read_documents
from webhook.repo.files import documents_of
from webhook.repo.kustomizations import (
    MEMBERS,
    PLUGINS,
    Kustomization,
    Kustomizations,
    Reference,
    inputs_in,
)
from webhook.repo.rewrites import patch_documents

CHARTS = ("helmcharts", "helmchartinflationgenerator")
# Below these keys a URL is only a value, such as an annotation's. Below any other, known or not, it may be fetched.
_DATA_FIELDS = {
    *("metadata", "annotations", "commonannotations", "labels", "commonlabels", "generatoroptions", "options"),
    *("literals", "patch", "jsonop", "target", "targets", "source", "sourcevalue", "value"),
    *("images", "imagetags", "imagetag", "repo", "chartrepourl", "valuesinline", "valueslocal"),
}


class External(StrEnum):
    REMOTE = "remote"
    HELM = "helm"
    PLUGINS = "plugins"
    OUTER_FILES = "outer-files"


class Omission(NamedTuple):
    """`at` starts with the field and, in a list, the index that is left out."""

    what: External
    at: Path


def omissions(kustomization: Kustomization, known: Kustomizations, allowed: Collection[External]) -> list[Omission]:
    entries = [
        Reference(entry, at) for entry, at in kustomization.entries(*MEMBERS, *PLUGINS) if isinstance(entry, str)
    ]
    found = [Omission(External.REMOTE, each.at) for each in entries if each.is_remote]
    found += [Omission(External.REMOTE, at[:2]) for at in _urls_in(kustomization.fields)]
    found += [Omission(External.HELM, at) for _, at in kustomization.entries(*CHARTS)]
    for text, at in (each for each in entries if each.at[0] in PLUGINS and not each.is_remote):
        found += [Omission(what, at) for what in _needs(text, kustomization, known)]
    return list(dict.fromkeys(each for each in found if each.what not in allowed))


def _urls_in(value: object, at: Path = ()) -> Iterator[Path]:
    if isinstance(value, dict):
        for key, member in value.items():
            if key.casefold() not in _DATA_FIELDS:
                yield from _urls_in(member, (*at, key.casefold()))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _urls_in(item, (*at, index))
    elif isinstance(value, str):
        # A generator's file may be written KEY=URL.
        parts = value.split("=") if "files" in at else [value]
        if any(Reference(part, at).is_url for part in parts):
            yield at


def plugin_inputs(kustomization: Kustomization, known: Kustomizations) -> Iterator[Reference]:
    for entry, _ in kustomization.entries(*PLUGINS):
        for source in sources_of(entry, kustomization, known) if isinstance(entry, str) else ():
            for configuration in configurations_in(source):
                yield from inputs_in(configuration)


def _needs(entry: str, kustomization: Kustomization, known: Kustomizations) -> Iterator[External]:
    # A folder of configurations that patches them could turn a built-in plugin into any other.
    folder = known.at(kustomization.resolve(Reference(entry, ())))
    if folder and not all(map(_only_lists_paths, known.closure([folder]))):
        yield External.PLUGINS
    for source in sources_of(entry, kustomization, known):
        if Reference(source, ()).is_remote:
            yield External.REMOTE
        for configuration in configurations_in(source):
            if configuration.get("apiVersion") != "builtin":
                yield External.PLUGINS
                continue
            if configuration.get("kind") == "HelmChartInflationGenerator":
                yield External.HELM
            if any(_urls_in(configuration)):
                yield External.REMOTE


def _only_lists_paths(kustomization: Kustomization) -> bool:
    are_paths = all(isinstance(entry, str) and "\n" not in entry for entry, _ in kustomization.entries("resources"))
    return are_paths and kustomization.fields.keys() <= {"apiversion", "kind", "resources"}


def is_inline(entry: str) -> bool:
    return "\n" in entry or entry.lstrip().startswith("{")


def sources_of(entry: str, kustomization: Kustomization, known: Kustomizations) -> Iterator[str]:
    """Where a plugin's configurations are, in the order that they act: the entry itself, real paths or URLs."""
    if is_inline(entry):
        yield entry
        return
    pending, seen = [(kustomization, Reference(entry, ()))], set()
    while pending:
        owner, reference = pending.pop()
        if reference.is_remote:
            yield reference.text
        elif (folder := known.at(real := owner.resolve(reference))) and folder not in seen:
            seen.add(folder)
            pending += reversed([(folder, each) for each in folder.references("resources")])
        elif not folder:
            yield real


def configurations_in(source: str) -> list[Object]:
    """A document that cannot be read gives an empty configuration, which counts as a plugin that is not built in."""
    if is_inline(source):
        documents: Iterable[Document | ReadError] = read_documents("", source)
    else:
        documents = documents_of(source) if os.path.isabs(source) and os.path.isfile(source) else ()
    return [each.value if isinstance(each, Document) and isinstance(each.value, dict) else {} for each in documents]


def without(kustomization: Kustomization, omitted: Collection[Omission]) -> Object:
    fields, places = dict(kustomization.fields), {each.at for each in omitted}
    for field in {str(at[0]) for at in places}:
        kept = [entry for entry, at in kustomization.entries(field) if at not in places]
        fields[field] = kept or None
    return fields


def with_lenient_patches(kustomization: Kustomization, fields: Object) -> Object:
    """kustomize fails on a patch whose object was left out, but not on a patch with a `target` that matches nothing."""
    patches: list[object] = []
    for entry, at in kustomization.entries("patchesstrategicmerge", "patches"):
        if entry not in (fields.get(str(at[0])) or ()):
            continue
        values = [each.value for each in patch_documents(kustomization, entry, at)[0]]
        if (isinstance(entry, dict) and entry.get("target")) or not values or not all(map(_names_its_object, values)):
            patches.append(entry if isinstance(entry, dict) else {"path": entry})
            continue
        for patch in values:
            target = {field: metadata_text(patch, field) for field in ("name", "namespace")} | {"kind": patch["kind"]}
            patches.append({**_options(entry), "patch": json.dumps(patch), "target": target})
    return {**fields, "patchesstrategicmerge": None, "patches": patches}


def _names_its_object(patch: object) -> bool:
    return isinstance(patch, dict) and "kind" in patch and bool(metadata_text(patch, "name"))


def _options(entry: object) -> Object:
    return {"options": entry["options"]} if isinstance(entry, dict) and "options" in entry else {}
