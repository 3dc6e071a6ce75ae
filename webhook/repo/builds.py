"""Builds each top-level kustomization below some paths, and reads what comes out."""

import os
import tempfile
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from webhook.engine.errors import InputError
from webhook.engine.model import Object, metadata_map, metadata_text
from webhook.repo import externals, flux, folders, origins
from webhook.repo.bounds import Bounds, Refused
from webhook.repo.documents import Document, ReadError, read_documents
from webhook.repo.externals import External, Omission
from webhook.repo.files import as_text, read_text
from webhook.repo.folders import Filter, Skipped
from webhook.repo.kustomizations import (
    MEMBERS,
    NAMES,
    PATCHES,
    PLUGINS,
    Kustomization,
    Kustomizations,
    folded,
    fragments,
    with_files,
)
from webhook.repo.kustomize import BuildFailed, Kustomize
from webhook.repo.manifests import Manifest
from webhook.repo.mirror import Mirror, UnreadableBase
from webhook.repo.reader import Tree, add_file
from webhook.repo.rewrites import Rewrites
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
    flux_objects = _flux_objects(files, plain, known)
    tops = _top_level([*_flux_kustomizations(paths, flux_objects, plain, known), *plain], known)
    closure = known.closure(tops)
    used = {file for each in closure for file in [os.path.realpath(each.document.file)] if not each.at}
    used.update(file for each in closure for file in _referred_to(each, known))
    unused = [file for file in files if os.path.realpath(file) not in used]
    if not tops:
        return Builds([], rest, used, unused)
    # Flux lifts kustomize's load restriction. Which folders it builds is not always written down, so all count.
    is_flux = any(map(flux.is_kustomization, flux_objects))
    bounds = Bounds(paths, outer_files=is_flux or External.OUTER_FILES in options.allowed)
    top = Path(os.path.commonpath([*(each.folder for each in closure), *map(os.path.dirname, used)]))
    with ExitStack() as stack:
        try:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gatehouse-"))).resolve()
            kustomize = Kustomize(scratch, options.allowed)
            builder = _Builder(known, bounds, Mirror(scratch, top, known, bounds, options.allowed))
            builder.prepare(closure, options, rest)
        except OSError as error:
            cause = ": ".join(str(part) for part in (error.filename, error.strerror) if part)
            remedy = "set TMPDIR to a folder that can be written and has room"
            raise InputError(f"-k cannot make its temporary copy: {cause}; {remedy}") from error
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            outputs = pool.map(partial(builder.output, kustomize), tops)
            return Builds(list(map(builder.read, tops, outputs)), rest, used, unused)


def _flux_objects(files: Collection[str], plain: list[Kustomization], known: Kustomizations) -> list[Manifest]:
    """The objects of every file that mentions Flux's API group."""
    tree, roles = Tree(), fragments(known.closure(plain))
    for file in files:
        if isinstance(text := read_text(file), str) and flux.GROUP in text and os.path.realpath(file) not in roles:
            add_file(tree, file, text, named=False)
    return tree.manifests


def _flux_kustomizations(
    paths: Sequence[str], manifests: list[Manifest], plain: list[Kustomization], known: Kustomizations
) -> Iterator[Kustomization]:
    """Those for a folder below the paths. One whose spec is patched is left aside, since it is not as written."""
    roots = [os.path.realpath(path) for path in paths]
    rewrites = Rewrites(known, plain) if manifests else None
    as_written = (
        manifest
        for manifest in manifests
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
    def __init__(self, known: Kustomizations, bounds: Bounds, mirror: Mirror) -> None:
        self._known, self._bounds, self._mirror = known, bounds, mirror
        self._read_file = cache(_read_file)
        # Why kustomize is not even started on a build.
        self._blocked: dict[Kustomization, ReadError] = {}

    def prepare(self, closure: list[Kustomization], options: BuildOptions, rest: Tree) -> None:
        """Writes each kustomization into the mirror, without what may not be fetched or run."""
        known, faults = self._known, {}
        omitted = {each: externals.omissions(each, known, options.allowed) for each in closure}
        for kustomization in closure:
            is_partial = any(omitted[each] for each in known.closure([kustomization]))
            try:
                self._write(kustomization, externals.without(kustomization, omitted[kustomization]), is_partial)
            except Refused as refusal:
                faults[kustomization] = kustomization.error((), str(refusal))
            except UnreadableBase as base:
                faults[kustomization] = base.error
            for omission in omitted[kustomization]:
                _report(kustomization, omission, options, rest)
        for top in closure if faults else ():
            if fault := next(filter(None, map(faults.get, known.closure([top]))), None):
                self._blocked[top] = fault
        if External.PLUGINS in options.allowed:
            self._mirror.link_the_rest(closure)

    def _write(self, kustomization: Kustomization, fields: Object, is_partial: bool) -> None:
        if not kustomization.at:
            names = [name for name in NAMES if os.path.isfile(kustomization.joined(name))]
            if len(names) > 1:
                raise Refused(f"kustomize refuses a folder with both {names[0]} and {names[1]}; keep one")
            self._bounds.admit(kustomization, Path(kustomization.document.file).name)
        if is_partial:
            # The patches are about to be read by us, and not by kustomize.
            with_files(fields, lambda text, _: self._bounds.admit(kustomization, text))
            fields = externals.with_lenient_patches(kustomization, fields)
        self._mirror.write(kustomization, fields)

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
        folder = failure.folder and self._mirror.original(top, failure.folder)
        culprit = (self._known.at(folder) if folder else None) or top
        entry = self._mirror.unmirrored(failure.member)
        member = next((each for each in culprit.references(*MEMBERS) if each.text == entry), None)
        if member and not member.is_remote:
            if not os.path.lexists(file := culprit.resolve(member)):
                return culprit.error(member.at, f"kustomize cannot build this: {quote(member.text)} does not exist")
            if os.path.isfile(file) and (errors := self._read_file(self._known.shown(file)).errors):
                return errors[0]
        cause = self._mirror.unmirrored(str(failure))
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
