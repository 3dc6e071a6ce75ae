"""Reads a Flux Kustomization as the edits that Flux makes to the kustomization at its `path`."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from webhook.engine.model import Object, type_of
from webhook.repo import folders
from webhook.repo.files import read_text
from webhook.repo.kustomizations import NAMES, Kustomization, Kustomizations, folded, has_kustomization
from webhook.repo.manifests import Manifest

GROUP = "kustomize.toolkit.fluxcd.io"
SOURCE_GROUP = "source.toolkit.fluxcd.io"
# The source that `flux bootstrap` and the Flux Operator make for the repository itself.
OWN_SOURCE = "flux-system"
# Flux's fields, and kustomize's for the same.
_FIELDS = {"targetnamespace": "namespace"} | {
    field: field for field in ("components", "patches", "images", "nameprefix", "namesuffix")
}
# The YAML files that Flux leaves out of a source without being told to.
_IGNORED = (
    *(".git/", ".github/", ".circleci/", ".travis.yml", ".gitlab-ci.yml", "appveyor.yml", ".drone.yml"),
    *("cloudbuild.yaml", "codeship-services.yml", "codeship-steps.yml", ".goreleaser.yml", ".sops.yaml", ".flux.yaml"),
)


def is_kustomization(manifest: Manifest) -> bool:
    return bool(manifest.object["kind"] == "Kustomization" and type_of(manifest.object)[0] == GROUP)


def edits_of(obj: Object) -> Object:
    spec = folded(obj.get("spec"))
    return {ours: spec[theirs] for theirs, ours in _FIELDS.items() if spec.get(theirs)}


def kustomizations_among(manifests: Iterable[Manifest], known: Kustomizations) -> Iterator[Kustomization]:
    """For files that are not built: each Flux Kustomization of this repository, as one that includes its folder."""
    for manifest in filter(is_kustomization, manifests):
        spec = folded(manifest.object.get("spec"))
        if folder := _folder(manifest.file, spec.get("path")):
            common = folded(spec.get("commonmetadata"))
            root = str(folders.repository_of(folder) or folder)
            fields = edits_of(manifest.object) | {
                "resources": ["."] if known.at(folder) else resources_in(folder, root),
                "commonannotations": common.get("annotations"),
                "labels": [{"pairs": common.get("labels")}],
            }
            yield Kustomization(manifest.document, folder, fields, (*manifest.path, "spec"))


def _folder(file: str, path: object) -> str | None:
    # A path such as "./" exists in every repository, so it does not show that this one is meant.
    if not isinstance(path, str) or not path.strip("./") or "\0" in path or ".." in Path(path).parts:
        return None
    tops = [top] if (top := folders.repository_of(file)) else Path(os.path.realpath(file)).parents
    return next(filter(os.path.isdir, (os.path.realpath(top / path.lstrip("/")) for top in tops)), None)


def resources_in(folder: str, root: str, ignore: str = "") -> list[str]:
    """For a folder with no kustomization, Flux takes every YAML file, and every folder that has one as a whole.

    It leaves out what a `.sourceignore` at or below `root` names, and what the source's own `ignore` does.
    """
    patterns = list(_IGNORED)
    for above in reversed(Path(folder).parents):
        patterns += _ignored_in(str(above), root) if above.is_relative_to(root) else []
    resources = []
    for current, subfolders, names in os.walk(folder):
        patterns += _ignored_in(current, root)
        is_ignored: Callable[[str], bool] = folders.path_matcher([*patterns, *ignore.splitlines()])
        here = os.path.relpath(current, root)
        whole = [name for name in subfolders if has_kustomization(os.path.join(current, name))]
        subfolders[:] = sorted(name for name in subfolders if name not in whole and name != ".git")
        found = {name: name for name in names if name.endswith((".yaml", ".yml"))}
        found |= {name: f"{name}/{NAMES[0]}" for name in whole}
        kept = (name for name, file in found.items() if not is_ignored(os.path.normpath(os.path.join(here, file))))
        resources += [Path(current, name).relative_to(folder) for name in kept]
    return [f"./{each}" for each in sorted(resources)]


def _ignored_in(folder: str, root: str) -> list[str]:
    """The patterns of a folder's `.sourceignore`, rewritten to start at `root`."""
    file = os.path.join(folder, ".sourceignore")
    text = read_text(file) if os.path.isfile(file) and not os.path.islink(file) else ""
    lines = [line for line in text.splitlines() if line.strip() and line[0] != "#"] if isinstance(text, str) else []
    prefix = "" if folder == root else f"/{os.path.relpath(folder, root)}"

    def from_root(line: str) -> str:
        sign, pattern = ("!", line[1:]) if line[0] == "!" else ("", line)
        return f"{sign}{prefix}/{'' if '/' in pattern.rstrip('/') else '**/'}{pattern.lstrip('/')}"

    return list(map(from_root, lines))
