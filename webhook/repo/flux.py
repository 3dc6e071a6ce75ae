"""Reads a Flux Kustomization as the kustomization that Flux wraps around its `path`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from webhook.engine.model import type_of
from webhook.repo import folders
from webhook.repo.files import read_text
from webhook.repo.kustomizations import Kustomization, Kustomizations, folded
from webhook.repo.manifests import Manifest, has_signs_of_a_manifest

GROUP = "kustomize.toolkit.fluxcd.io"
# Flux's fields, and kustomize's for the same.
_FIELDS = {"targetnamespace": "namespace"} | {
    field: field for field in ("components", "patches", "images", "nameprefix", "namesuffix")
}


def is_kustomization(manifest: Manifest) -> bool:
    return bool(manifest.object["kind"] == "Kustomization" and type_of(manifest.object)[0] == GROUP)


def kustomizations_among(manifests: Iterable[Manifest], known: Kustomizations) -> Iterator[Kustomization]:
    """Those whose `path` is a folder of the repository that they are in."""
    for manifest in manifests:
        if not is_kustomization(manifest):
            continue
        spec = folded(manifest.object.get("spec"))
        if folder := _folder(manifest.file, spec.get("path")):
            common = folded(spec.get("commonmetadata"))
            fields = {ours: spec.get(theirs) for theirs, ours in _FIELDS.items()} | {
                "resources": ["."] if known.at(folder) else _generated_resources(folder, known),
                "commonannotations": common.get("annotations"),
                "labels": common.get("labels") and [{"pairs": common["labels"]}],
            }
            stated = {field: value for field, value in fields.items() if value}
            yield Kustomization(manifest.document, folder, stated, (*manifest.path, "spec"))


def shapes_the_build(path: tuple[str | int, ...]) -> bool:
    """Whether a field of a Flux Kustomization is one that is read here."""
    fields = {*_FIELDS, "path", "postbuild", "commonmetadata"}
    if path[:3] == ("spec", "postBuild", "substituteFrom"):
        return False
    return path in ((), ("spec",)) or (path[0] == "spec" and str(path[1]).casefold() in fields)


def variables_of(kustomization: Kustomization) -> dict[str, str]:
    values = folded(folded(kustomization.written).get("postbuild")).get("substitute")
    return {name: str(value) for name, value in values.items()} if isinstance(values, dict) else {}


def _folder(file: str, path: object) -> str | None:
    # The top of a repository is what a Kustomization for any other repository names, too.
    if not isinstance(path, str) or not path.strip("./") or "\0" in path or ".." in Path(path).parts:
        return None
    tops = [top] if (top := folders.repository_of(file)) else Path(os.path.realpath(file)).parents
    return next(filter(os.path.isdir, (os.path.realpath(top / path.lstrip("/")) for top in tops)), None)


def _generated_resources(folder: str, known: Kustomizations) -> list[str]:
    """For a folder with no kustomization Flux takes every manifest, and every folder that has one as a whole."""
    resources: list[str] = []

    def taken_whole(path: str) -> bool:
        if whole := bool(os.path.isdir(path) and known.at(os.path.realpath(path))):
            resources.append(path)
        return whole

    for file in folders.walk(folder, taken_whole, set()):
        is_yaml = isinstance(file, str) and file.endswith((".yaml", ".yml"))
        if is_yaml and isinstance(text := read_text(str(file)), str) and has_signs_of_a_manifest(text):
            resources.append(str(file))
    return [f"./{os.path.relpath(each, folder)}" for each in resources]
