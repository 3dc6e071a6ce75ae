"""Builds each top-level kustomization below some paths, and reads what comes out."""

import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from webhook.engine.errors import InputError
from webhook.engine.model import metadata_map, metadata_text
from webhook.loader import externals, flux, folders, origins
from webhook.loader.documents import Document, ReadError, read_documents
from webhook.loader.externals import External, Omission
from webhook.loader.files import as_text, read_text
from webhook.loader.folders import Filter, Skipped
from webhook.loader.kustomizations import (
    MEMBERS,
    NAMES,
    PATCHES,
    PLUGINS,
    Kustomization,
    Kustomizations,
    folded,
    fragments,
)
from webhook.loader.kustomize import BuildFailed, Kustomize
from webhook.loader.manifests import Manifest
from webhook.loader.mirror import Mirror
from webhook.loader.reader import Tree, add_file
from webhook.loader.rewrites import Rewrites
from webhook.syntax.text import quote

_OMITTED = {
    External.REMOTE: ("remote base", "fetched"),
    External.HELM: ("Helm chart", "rendered"),
    External.PLUGINS: ("plugin", "run"),
}


class BuildOptions(NamedTuple):
    allowed: Collection[External] = ()
    # Whether a remote base or a plugin that is left out is only counted, as a Helm chart always is.
    local_only: bool = False


class Builds(NamedTuple):
    trees: list[Tree]
    # What concerns no one build: errors, and what was left out.
    rest: Tree
    # The real paths of the files that went into a build, and the files below the paths that did not.
    used: set[str]
    unused: list[str]


def build_all(paths: Sequence[str], leave_out: Filter, options: BuildOptions) -> Builds:
    files, skipped, errors = folders.list_files(paths, leave_out)
    known, rest = Kustomizations(), Tree(errors=errors, skipped=skipped)
    found = [known.read(str(Path(file).parent)) for file in files if Path(file).name in NAMES]
    rest.errors += [each for each in found if isinstance(each, ReadError)]
    plain = [each for each in found if isinstance(each, Kustomization)]
    tops = _top_level([*_flux_kustomizations(paths, files, plain, known), *plain], known)
    closure = known.closure(tops)
    used = {file for each in closure for file in [os.path.realpath(each.document.file)] if not each.at}
    used.update(file for each in closure for file in _referred_to(each, known))
    unused = [file for file in files if os.path.realpath(file) not in used]
    if not tops:
        return Builds([], rest, used, unused)
    kustomize = Kustomize(options.allowed)
    with tempfile.TemporaryDirectory(prefix="gatehouse-") as scratch:
        try:
            builder = _Builder(known, closure, Mirror(Path(scratch).resolve(), closure, used), paths)
            builder.prepare(options, rest)
        except OSError as error:
            raise InputError(f"cannot prepare the builds: {error.filename}: {error.strerror}") from error
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            outputs = pool.map(partial(builder.output, kustomize), tops)
            return Builds(list(map(builder.read, tops, outputs)), rest, used, unused)


def _flux_kustomizations(
    paths: Sequence[str], files: Collection[str], plain: list[Kustomization], known: Kustomizations
) -> Iterator[Kustomization]:
    """Those for a folder below the paths. One whose spec is patched is left aside, since it is not as written."""
    tree, roles, roots = Tree(), fragments(known.closure(plain)), [os.path.realpath(path) for path in paths]
    for file in files:
        if isinstance(text := read_text(file), str) and flux.GROUP in text and os.path.realpath(file) not in roles:
            add_file(tree, file, text, named=False)
    rewrites = Rewrites(known, plain) if tree.manifests else None
    as_written = (
        manifest
        for manifest in tree.manifests
        if rewrites
        and not any(flux.shapes_the_build(each.path) for each in rewrites.of(manifest.file, manifest.object))
    )
    for kustomization in flux.kustomizations_among(as_written, known):
        if any(Path(kustomization.folder).is_relative_to(root) for root in roots):
            yield kustomization


def _top_level(candidates: list[Kustomization], known: Kustomizations) -> list[Kustomization]:
    included = {each for candidate in known.closure(candidates) for each in known.included_by(candidate)}
    tops = [each for each in dict.fromkeys(candidates) if each not in included and not each.is_component]
    # Kustomizations that include each other have no top. One of them is built, so that kustomize reports the cycle.
    reached = set(known.closure([*tops, *(each for each in candidates if each.is_component)]))
    for candidate in candidates:
        if candidate not in reached:
            tops.append(candidate)
            reached.update(known.closure([candidate]))
    return tops


def _referred_to(kustomization: Kustomization, known: Kustomizations) -> list[str]:
    others = [*kustomization.references(*PATCHES, *PLUGINS), *kustomization.inputs()]
    return [*kustomization.members, *kustomization.local([*others, *externals.plugin_inputs(kustomization, known)])]


def _written_for(kustomization: Kustomization) -> list[str]:
    return [*kustomization.members, *kustomization.local(kustomization.references(*PATCHES))]


class _Builder:
    def __init__(
        self, known: Kustomizations, closure: list[Kustomization], mirror: Mirror, paths: Sequence[str]
    ) -> None:
        self._known, self._closure, self._mirror = known, closure, mirror
        self._roots = [os.path.realpath(path) for path in (*paths, ".")]
        self._read_file = cache(_read_file)
        self._faults = {each: fault for each in closure if (fault := self._fault(each))}
        self._blocked = {top: fault for top in closure if (fault := self._first_fault(top))}

    def prepare(self, options: BuildOptions, rest: Tree) -> None:
        """Writes each kustomization into the mirror, without what may not be fetched or run."""
        known, closure = self._known, self._closure
        omitted = {each: externals.omissions(each, known, options.allowed) for each in closure}
        for kustomization in closure:
            fields = externals.without(kustomization, omitted[kustomization])
            if any(omitted[each] for each in known.closure([kustomization])):
                fields = externals.with_lenient_patches(kustomization, fields)
            self._mirror.write(kustomization, fields)
            for omission in omitted[kustomization]:
                _report(kustomization, omission, options, rest)

    def output(self, kustomize: Kustomize, top: Kustomization) -> bytes | ReadError | BuildFailed:
        if top in self._blocked:
            return self._blocked[top]
        try:
            return kustomize.build(self._mirror.folder_of(top))
        except BuildFailed as error:
            return error

    def read(self, top: Kustomization, output: bytes | ReadError | BuildFailed) -> Tree:
        file = top.document.file
        name = f"{file}#{metadata_text(top.document.value, 'name')}" if top.at else str(Path(file).parent)
        tree = Tree(build=name, variables=flux.variables_of(top) if top.at else {})
        if isinstance(output, BuildFailed):
            files = [file for each in self._known.closure([top]) for file in _written_for(each)]
            sources = [self._read_file(self._known.shown(file)) for file in filter(os.path.isfile, files)]
            tree.errors.append(self._explained(output, top))
            tree.unbuilt = [manifest for source in sources for manifest in source.manifests]
            return tree
        text = output if isinstance(output, ReadError) else as_text(file, output)
        if isinstance(text, ReadError):
            tree.errors.append(text)
            return tree
        add_file(tree, file, text, named=True)
        tree.errors = [top.error((), f"in what kustomize builds from this: {each.message}") for each in tree.errors]
        rewrites = cache(partial(Rewrites, self._known, [top]))
        for index, manifest in enumerate(tree.manifests):
            source = self._take_origin(top, manifest)
            origin = origins.BuiltFrom(source, manifest.object, self._read_file, rewrites)
            tree.manifests[index] = replace(manifest, origin=origin)
        tree.files = {manifest.file for manifest in tree.manifests}
        return tree

    def _explained(self, failure: BuildFailed, top: Kustomization) -> ReadError:
        """At the innermost place that is at fault, so that overlays of one broken base share one error."""
        culprit = self._known.at(self._mirror.original(top, failure.folder)) if failure.folder else None
        culprit = culprit or top
        member = next((each for each in culprit.references(*MEMBERS) if each.text == failure.member), None)
        if member and not member.is_remote:
            if not os.path.lexists(file := culprit.resolve(member)):
                return culprit.error(member.at, f"kustomize cannot build this: {quote(member.text)} does not exist")
            if os.path.isfile(file) and (errors := self._read_file(self._known.shown(file)).errors):
                return errors[0]
        cause = self._mirror.unmirrored(str(failure), self._known.shown(self._mirror.top))
        at = member.at if member and not culprit.at else ()
        return culprit.error(at, f"kustomize cannot build this: {cause}")

    def _take_origin(self, top: Kustomization, manifest: Manifest) -> str:
        """The file that kustomize names in its annotation, which is removed."""
        if not (note := metadata_map(manifest.object, "annotations").get(origins.ANNOTATION)):
            return top.document.file
        metadata = manifest.object["metadata"]
        del metadata["annotations"][origins.ANNOTATION]
        if not metadata["annotations"]:
            del metadata["annotations"]
        origin = next((folded(each.value) for each in read_documents("", note) if isinstance(each, Document)), {})
        path = origin.get("path") or origin.get("configuredin")
        file = self._mirror.original(top, path) if isinstance(path, str) and "repo" not in origin else ""
        return self._known.shown(file) if os.path.isfile(file) else top.document.file

    def _first_fault(self, top: Kustomization) -> ReadError | None:
        return next(filter(None, map(self._faults.get, self._known.closure([top]))), None) if self._faults else None

    def _fault(self, kustomization: Kustomization) -> ReadError | None:
        """Why kustomize is not even started."""
        repository = folders.outermost_repository_of(kustomization.folder)
        bounds = [repository] if repository else [kustomization.folder, *self._roots]
        for file in _referred_to(kustomization, self._known):
            # Without a repository a base may be anywhere, as kustomize has it.
            if (repository or os.path.isfile(file)) and not any(map(Path(file).is_relative_to, bounds)):
                return kustomization.error((), "it refers to a file outside the repository; move that file inside")
            # kustomize might read what we cannot, and then fetch what it names.
            if os.path.isdir(file) and isinstance(broken := self._known.read(self._known.shown(file)), ReadError):
                return broken
        return None


def _report(kustomization: Kustomization, omission: Omission, options: BuildOptions, rest: Tree) -> None:
    noun, verb = _OMITTED[omission.what]
    if options.local_only or omission.what is External.HELM:
        rest.skipped.append(Skipped(kustomization.document.file, noun))
    else:
        remedy = f"pass --kustomize-allow {omission.what}, or --local-only to check the rest without it"
        rest.errors.append(kustomization.error(omission.at, f"this {noun} was not {verb}; {remedy}"))


def _read_file(file: str) -> Tree:
    tree = Tree()
    if isinstance(text := read_text(file), str):
        add_file(tree, file, text, named=True)
    return tree
