"""Takes out of a kustomization whatever would make kustomize fetch or run something that was not asked for."""

import json
import os
from collections.abc import Collection, Iterator
from enum import StrEnum
from typing import NamedTuple

from webhook.engine.model import Object, Path, metadata_text
from webhook.loader.documents import Document, read_documents
from webhook.loader.files import documents_of
from webhook.loader.kustomizations import (
    MEMBERS,
    PATCHES,
    PLUGINS,
    Kustomization,
    Kustomizations,
    Reference,
    inputs_in,
)
from webhook.loader.rewrites import patch_documents

_CHARTS = ("helmcharts", "helmchartinflationgenerator")


class External(StrEnum):
    REMOTE = "remote"
    HELM = "helm"
    PLUGINS = "plugins"


class Omission(NamedTuple):
    """`at` starts with the field and, in a list, the index that is left out."""

    what: External
    at: Path


def omissions(kustomization: Kustomization, known: Kustomizations, allowed: Collection[External]) -> list[Omission]:
    references = [*kustomization.references(*MEMBERS, *PLUGINS, *PATCHES), *kustomization.inputs()]
    found = [Omission(External.REMOTE, each.at[:2]) for each in references if each.is_remote]
    found += [Omission(External.HELM, at) for _, at in kustomization.entries(*_CHARTS)]
    for entry, at in kustomization.entries(*PLUGINS):
        if isinstance(entry, str) and not Reference(entry, at).is_remote:
            found += [Omission(what, at) for what in _needs(entry, kustomization, known)]
    return list(dict.fromkeys(each for each in found if each.what not in allowed))


def plugin_inputs(kustomization: Kustomization, known: Kustomizations) -> Iterator[Reference]:
    for entry, _ in kustomization.entries(*PLUGINS):
        for config in _configs(entry, kustomization, known) if isinstance(entry, str) else ():
            yield from inputs_in(config)


def _needs(entry: str, kustomization: Kustomization, known: Kustomizations) -> Iterator[External]:
    for config in _configs(entry, kustomization, known):
        if config.get("apiVersion") != "builtin":
            yield External.PLUGINS
        elif config.get("kind") == "HelmChartInflationGenerator":
            yield External.HELM
        elif any(each.is_remote for each in inputs_in(config)):
            yield External.REMOTE


def _configs(entry: str, kustomization: Kustomization, known: Kustomizations) -> Iterator[Object]:
    """The plugins' configurations that an entry holds or names. An empty one stands for what only a build can tell."""
    files = [kustomization.resolve(Reference(entry, ()))]
    if folder := known.at(files[0]):
        closure = known.closure([folder])
        files = [file for each in closure for file in each.members]
        if any(each.fields.keys() - {"apiversion", "kind", "resources"} for each in closure):
            yield {}
    named = (document for file in filter(os.path.isfile, files) for document in documents_of(file))
    for document in read_documents("", entry) if "\n" in entry or entry.lstrip().startswith("{") else named:
        yield document.value if isinstance(document, Document) and isinstance(document.value, dict) else {}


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
