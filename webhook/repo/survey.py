"""Finds the kustomizations and deployers below the paths of a command, and which of them may be entry points."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from webhook.engine.model import metadata_text, type_of, value_at
from webhook.repo import flux, folders
from webhook.repo.builds import files_of
from webhook.repo.deployments import renderer_of
from webhook.repo.documents import Document, ReadError
from webhook.repo.files import read_text, real_path
from webhook.repo.folders import Filter
from webhook.repo.kustomizations import NAMES, Kustomization, Kustomizations, fragments
from webhook.repo.manifests import Manifest
from webhook.repo.reader import Parse, Tree, add_file, read_file
from webhook.repo.renderers.fields import list_at, text_at
from webhook.repo.renderers.registry import RENDERERS
from webhook.repo.repository import Repository, remotes_of, root_of
from webhook.syntax.placeholders import holds_placeholder


class Candidate(NamedTuple):
    """A kustomization, or else some files of one folder. `files` are real paths: its own, and not all that it uses."""

    folder: str
    files: tuple[str, ...]
    kustomization: Kustomization | None = None


class Survey:
    """What the files below some folders say as they are written, before anything is built."""

    def __init__(self, paths: Sequence[str], leave_out: Filter, facts: Collection[str], parse: Parse) -> None:
        """`facts` are files that describe a cluster. They are not deployed, whatever they lie beside."""
        self.named = [os.path.realpath(path) for path in paths]
        self.start = os.path.commonpath(self.named)
        self.leave_out, self._parse = leave_out, parse
        self.files, skipped, errors = folders.list_files(list(filter(os.path.isdir, paths)), leave_out)
        self.known = Kustomizations(absolute=any(map(os.path.isabs, paths)), read=parse)
        self.real = {file: real_path(file, self.known.real) for file in self.files}
        self.rest = Tree(errors=errors, skipped=skipped)
        found = [
            self.known.read(folder or os.curdir) for folder, name in map(os.path.split, self.files) if name in NAMES
        ]
        self.broken = [each for each in found if isinstance(each, ReadError)]
        self._kustomizations = [each for each in found if isinstance(each, Kustomization)]
        self._facts = {os.path.realpath(each) for each in facts}
        self.deployers: dict[str, list[Manifest]] = defaultdict(list)
        self.sources: list[Manifest] = []
        self._scan()

    def repository(self) -> Repository:
        root = root_of(self.named, (path for file in self.deployers for path in self.paths_in(file)))
        remotes = remotes_of(root)
        return Repository(root, remotes, () if remotes else self._likely_urls(root))

    def _likely_urls(self, root: str) -> set[str]:
        """The URL that Flux was bootstrapped from, and each that an Application gives with a folder of ours."""
        own = (each.object for each in self.sources if metadata_text(each.object, "name") == flux.OWN_SOURCE)
        urls = {text_at(obj, "spec", "url") for obj in own}
        for obj in (each.object for found in self.deployers.values() for each in found):
            for source in (value_at(obj, ("spec", "source")), *list_at(obj, "spec", "sources")):
                path = text_at(source, "path")
                if path.strip("./") and os.path.isdir(os.path.join(root, path.lstrip("/"))):
                    urls.add(text_at(source, "repoURL"))
        return {url for url in urls if url and not holds_placeholder(url)}

    def read(self, real: str) -> Tree:
        return read_file(self.known.shown(real), named=False, parse=self._parse)

    def paths_in(self, file: str) -> list[str]:
        objects = (each.object for each in self.deployers.get(file, ()))
        return [path for obj in objects if (renderer := renderer_of(obj)) for path in renderer.paths(obj)]

    def candidates(self) -> list[Candidate]:
        tops = _top_level(self._kustomizations, self.known)
        listed = files_of(self.known.closure(self._kustomizations), self.known) | self._facts
        loose: dict[str, list[str]] = defaultdict(list)
        for real in self.real.values():
            if real not in listed:
                loose[os.path.dirname(real)].append(real)
        return [
            *(Candidate(each.folder, (each.real_file,), each) for each in tops),
            *(Candidate(folder, tuple(files)) for folder, files in loose.items() if self.deployers.keys() & files),
        ]

    def candidate_at(self, real: str) -> Candidate:
        beside = os.path.join(os.path.dirname(real), "Chart.yaml")
        if os.path.isfile(real) and os.path.isfile(beside) and Path(real).name not in (*NAMES, "Chart.yaml"):
            return Candidate(os.path.dirname(real), (real, beside))
        if os.path.isfile(real) and Path(real).name not in (*NAMES, "Chart.yaml"):
            return Candidate(os.path.dirname(real), (real,))
        folder = os.path.dirname(real) if os.path.isfile(real) else real
        if own := self.known.at(folder):
            return Candidate(folder, (os.path.realpath(own.document.file),), own)
        if os.path.isfile(chart := os.path.join(folder, "Chart.yaml")):
            return Candidate(folder, (chart,))
        members = [os.path.realpath(os.path.join(folder, each)) for each in flux.resources_in(folder, folder)]
        document = Document(self.known.shown(folder), 1, "", {})
        stated = Kustomization(
            document, folder, {"resources": [os.path.relpath(each, folder) for each in members]}, ("spec",)
        )
        # A build applies the bounds to a link, so only files that are really in the folder are read directly.
        is_plain = all(os.path.isfile(each) and Path(each).is_relative_to(folder) for each in members)
        return Candidate(folder, tuple(members), None if is_plain else stated)

    def _scan(self) -> None:
        groups = {f"{group}/" for group in (flux.SOURCE_GROUP, *(each.group for each in RENDERERS))}
        roles = fragments(self.known.closure(self._kustomizations))
        for file, real in self.real.items():
            if real in roles or real in self._facts or not isinstance(text := read_text(file), str):
                continue
            if "apiVersion" in text:
                self.known.texts[real] = text
            if not any(group in text for group in groups) or folders.is_helm_template(file, text):
                continue
            add_file(tree := Tree(), file, text, named=False, parse=self._parse)
            for manifest in tree.manifests:
                if renderer_of(manifest.object):
                    self.deployers[real].append(manifest)
                elif type_of(manifest.object)[0] == flux.SOURCE_GROUP:
                    self.sources.append(manifest)


def _top_level(kustomizations: list[Kustomization], known: Kustomizations) -> list[Kustomization]:
    included = {each for outer in known.closure(kustomizations) for each in known.included_by(outer)}
    tops = [each for each in dict.fromkeys(kustomizations) if each not in included and not each.is_component]
    # Kustomizations that include each other have no top. One of them is built, so that kustomize reports the cycle.
    reached = set(known.closure([*tops, *(each for each in kustomizations if each.is_component)]))
    for kustomization in kustomizations:
        if kustomization not in reached:
            tops.append(kustomization)
            reached.update(known.closure([kustomization]))
    return tops
