"""Builds one kustomization in a scratch copy, and reads what comes out."""

import os
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from webhook.engine.errors import InputError
from webhook.engine.model import Object
from webhook.engine.model import Path as FieldPath
from webhook.repo import externals, origins
from webhook.repo.documents import Document, ReadError, read_documents
from webhook.repo.externals import External, Omission
from webhook.repo.files import as_text
from webhook.repo.folders import Skipped
from webhook.repo.kustomizations import (
    MEMBERS,
    NAMES,
    PATCHES,
    PLUGINS,
    Kustomization,
    Kustomizations,
    folded,
    with_files,
)
from webhook.repo.kustomize import BuildFailed, Kustomize
from webhook.repo.manifests import Manifest, is_local_config
from webhook.repo.mirror import Bounds, Mirror, Refused, UnreadableBase
from webhook.repo.outputs import Outputs
from webhook.repo.reader import Tree, Unrendered, add_file, read_file
from webhook.repo.renderers.interface import CannotRender, Failed
from webhook.repo.rewrites import Rewrites
from webhook.syntax.text import quote

_OMITTED = {
    External.REMOTE: ("remote base", "fetched"),
    External.HELM: ("Helm chart", "rendered"),
    External.PLUGINS: ("plugin", "run"),
}
# kustomize's words for a patch, a replacement, a variable or a generator that finds nothing to act on.
_LACKS_AN_OBJECT = re.compile(
    "no matches for|failed to find unique target|no resource matches|nothing selected by|cannot merge or replace"
    "|cannot be mapped to a field|does not match a config|kustomization.yaml is empty"
)


# Renders one entry of a kustomization's `helmCharts`, or gives None if that cannot be done here.
Inflate = Callable[[Kustomization, FieldPath], list[Manifest] | None]


class _Inflated(NamedTuple):
    kustomization: Kustomization
    manifest: Manifest


class BuildTools:
    """What the builds of both trees share."""

    def __init__(self, scratch: Path, outputs: Outputs, allowed: Collection[External], *, local_only: bool) -> None:
        """With `local_only`, a remote base or a plugin that is left out is only counted, as a Helm chart always is."""
        self.scratch, self.outputs, self.allowed, self.local_only = scratch, outputs, allowed, local_only
        self._kustomize = cache(partial(Kustomize, scratch, allowed))
        self._starting = threading.Lock()

    def kustomize(self, folder: Path) -> bytes:
        """The program is found and tried on first use. A change that affects no build never needs it."""
        with self._starting:
            kustomize = self._kustomize()
        return kustomize.build(folder)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="gatehouse-") as scratch:
            yield Path(scratch).resolve()
    except OSError as error:
        cause = ": ".join(str(part) for part in (error.filename, error.strerror) if part)
        remedy = "set TMPDIR to a folder that can be written and has room"
        raise InputError(f"-k cannot make its temporary copy: {cause}; {remedy}") from error


class Builder:
    """Several threads may build at once, since each build has a copy of its own."""

    def __init__(self, known: Kustomizations, tools: BuildTools) -> None:
        self.known, self.tools = known, tools
        self.read_file = cache(read_file)

    def build(
        self,
        top: Kustomization,
        bounds: Bounds,
        tree: Tree,
        written: Sequence[Kustomization] = (),
        inflate: Inflate = lambda *_: None,
    ) -> list[Manifest]:
        """Notes in `tree` which files it used and what it left out. Raises `Failed` or `CannotRender`.

        If `top` is merged from several kustomizations, `written` are those, so that findings can point into them.
        """
        closure = self.known.closure([top])
        used = files_of(closure, self.known)
        tree.used |= used
        omitted = {each: externals.omissions(each, self.known, self.tools.allowed) for each in closure}
        charts: dict[Kustomization, dict[Omission, list[Manifest]]] = {each: {} for each in closure}
        for kustomization, omissions in omitted.items():
            for omission in list(omissions):
                is_chart = omission.what is External.HELM
                if is_chart and (objects := inflate(kustomization, omission.at)) is not None:
                    charts[kustomization][omission] = objects
                    omissions.remove(omission)
                else:
                    self._report(kustomization, omission, tree)
        common = os.path.commonpath([*(each.folder for each in closure), *map(os.path.dirname, used), *bounds.named])
        scratch = Path(tempfile.mkdtemp(dir=self.tools.scratch))
        mirror = Mirror(scratch / self.tools.outputs.random_name, Path(common), self.known, bounds, self.tools.allowed)
        inflated: dict[str, _Inflated] = {}
        try:
            for kustomization in closure:
                # In a cycle, a merged kustomization includes the one that it replaces.
                if kustomization is top or kustomization.folder != top.folder:
                    inflated |= self._write(kustomization, omitted, charts[kustomization], mirror, bounds)
            run = partial(self.tools.kustomize, folder := mirror.folder_of(top))
            if External.PLUGINS in self.tools.allowed:
                mirror.link_the_rest(closure)
                output = run()
            else:
                output = self.tools.outputs.of(scratch, [str(folder)], run, bool)
            return self._read(top, output, mirror, tree, written or [top], inflated)
        except BuildFailed as failure:
            left_out = [omission for omissions in omitted.values() for omission in omissions]
            if left_out and _LACKS_AN_OBJECT.search(str(failure)):
                raise CannotRender(f"needs its {_OMITTED[left_out[0].what][0]}") from failure
            files = filter(os.path.isfile, (file for each in closure for file in _written_for(each)))
            sources = [self.read_file(self.known.shown(file)) for file in files]
            tree.unbuilt += [
                manifest for source in sources for manifest in source.manifests if not is_local_config(manifest.object)
            ]
            raise Failed(self._explained(failure, top, mirror)) from failure
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _write(
        self,
        kustomization: Kustomization,
        omitted: dict[Kustomization, list[Omission]],
        charts: dict[Omission, list[Manifest]],
        mirror: Mirror,
        bounds: Bounds,
    ) -> dict[str, _Inflated]:
        """Writes a kustomization into the copy, without what may not be fetched or run.

        The objects of its charts stand in for them, and are returned by their paths in the copy.
        """
        fields = externals.without(kustomization, [*omitted[kustomization], *charts])
        added = {mirror.add_object(kustomization, each.object): each for chart in charts.values() for each in chart}
        try:
            if not kustomization.at:
                names = [name for name in NAMES if os.path.isfile(kustomization.joined(name))]
                if len(names) > 1:
                    raise Refused(f"kustomize refuses a folder with both {names[0]} and {names[1]}; keep one")
                bounds.admit(kustomization, Path(kustomization.document.file).name)
            if any(omitted.values()) and any(omitted[each] for each in self.known.closure([kustomization])):
                # We are about to read the patches ourselves, so they must be checked first.
                with_files(fields, lambda text, _: bounds.admit(kustomization, text))
                fields = externals.with_lenient_patches(kustomization, fields)
            mirror.write(kustomization, fields, list(added))
        except Refused as refusal:
            raise Failed(kustomization.error((), str(refusal))) from refusal
        except UnreadableBase as base:
            raise Failed(base.error) from base
        return {path: _Inflated(kustomization, each) for path, each in added.items()}

    def _read(
        self,
        top: Kustomization,
        output: bytes,
        mirror: Mirror,
        tree: Tree,
        written: Sequence[Kustomization],
        inflated: dict[str, _Inflated],
    ) -> list[Manifest]:
        built = Tree()
        if isinstance(text := as_text(top.document.file, output), ReadError):
            raise Failed(text)
        add_file(built, top.document.file, text, named=True)
        tree.errors += [top.error((), f"in what kustomize builds from this: {each.message}") for each in built.errors]
        tree.local_objects += built.local_objects
        rewrites = cache(partial(Rewrites, self.known, written))

        def origin_of(obj: Object) -> origins.BuiltFrom:
            path = _noted_path(origins.take_note(obj))
            if chart := inflated.get("/".join(path.split("/")[-2:])):
                source = Tree(manifests=[chart.manifest])
                return origins.BuiltFrom(
                    chart.manifest.file, obj, lambda _: source, rewrites, chart.kustomization.folder
                )
            real = mirror.original(top, path) if path else ""
            file = self.known.shown(real) if os.path.isfile(real) else top.document.file
            return origins.BuiltFrom(file, obj, self.read_file, rewrites)

        return [replace(each, origin=origin_of(each.object)) for each in built.manifests]

    def _explained(self, failure: BuildFailed, top: Kustomization, mirror: Mirror) -> ReadError:
        """The error is put at the innermost place that is at fault, so that overlays of one broken base share it."""
        folder = failure.folder and mirror.original(top, failure.folder)
        culprit = (self.known.at(folder) if folder else None) or top
        entry = mirror.unmirrored(failure.member)
        member = next((each for each in culprit.references(*MEMBERS) if each.text == entry), None)
        cause = f"kustomize cannot build this: {mirror.unmirrored(str(failure))}"
        # kustomize names no file for some faults in YAML, such as an unquoted `{{`. Our reader finds them too.
        suspects = [file for each in self.known.closure([top]) for file in each.members] if "yaml: " in cause else []
        if member and not member.is_remote:
            if not os.path.lexists(file := culprit.resolve(member)):
                return culprit.error(member.at, f"kustomize cannot build this: {quote(member.text)} does not exist")
            suspects = [file]
        for file in filter(os.path.isfile, suspects):
            for error in self.read_file(self.known.shown(file)).errors:
                return error._replace(message=f"{error.message} ({cause})")
        return culprit.error(member.at if member and not culprit.at else (), cause)

    def _report(self, kustomization: Kustomization, omission: Omission, tree: Tree) -> None:
        noun, verb = _OMITTED[omission.what]
        remedy = f"pass --kustomize-allow {omission.what}, or --local-only to check the rest without it"
        error = kustomization.error(omission.at, f"this {noun} was not {verb}; {remedy}")
        if self.tools.local_only or omission.what is External.HELM:
            tree.skipped.append(Skipped(error.file, noun))
            tree.unrendered.append(Unrendered(error.file, error.line, "kustomization", noun))
        else:
            tree.errors.append(error)


def files_of(kustomizations: Collection[Kustomization], known: Kustomizations) -> set[str]:
    """The real paths of these kustomizations, and of all that they name."""
    files = {each.real_file for each in kustomizations if not each.at}
    for each in kustomizations:
        others = [*each.references(*PATCHES, *PLUGINS), *each.inputs, *externals.plugin_inputs(each, known)]
        files.update(each.members, each.local(others))
    return files


def _noted_path(note: str) -> str:
    """The file that kustomize names in its note on an object's origin. Empty for one of another repository."""
    origin = next((folded(each.value) for each in read_documents("", note) if isinstance(each, Document)), {})
    path = origin.get("path") or origin.get("configuredin")
    return path if isinstance(path, str) and "repo" not in origin else ""


def _written_for(kustomization: Kustomization) -> list[str]:
    return [*kustomization.members, *kustomization.local(kustomization.references(*PATCHES))]
