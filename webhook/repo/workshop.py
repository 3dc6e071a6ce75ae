"""Gives a renderer the repository and the programs, each within the bounds that every build has."""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path as FilePath
from typing import NamedTuple

from msgspec.structs import replace

from webhook.engine.model import Object, Path, Ref
from webhook.repo import confinement, folders
from webhook.repo.builds import Builder, files_of
from webhook.repo.documents import Document, ReadError
from webhook.repo.drafts import Drafter, Unforeseeable
from webhook.repo.helm import inflation
from webhook.repo.kustomizations import Kustomization, folded
from webhook.repo.manifests import Manifest
from webhook.repo.mirror import Bounds
from webhook.repo.reader import Fault, Tree, Unrendered, add_file
from webhook.repo.renderers.interface import ANOTHER_REPOSITORY, CannotRender, Failed, Mistake
from webhook.repo.repository import Repository
from webhook.syntax.placeholders import holds_placeholder
from webhook.syntax.text import quote

# Marks each object that is patched, so that it can be found again whatever the patches do to its name.
_POSITION = "gatehouse.internal/position"


class Site(NamedTuple):
    """What all the builds of one tree share."""

    repository: Repository
    builder: Builder
    bounds: Bounds
    variables: Mapping[str, str]
    is_excluded: Callable[[str], bool]
    drafter: Drafter | None

    def build(self, top: Kustomization, tree: Tree, written: Sequence[Kustomization] = ()) -> list[Manifest]:
        """As `Builder.build`, with the repository's own charts rendered. A draft may raise `Unforeseeable`."""
        if self.drafter and tree.may_be_drafted:
            known = self.builder.known
            draft = self.drafter.draft(top, known, self.bounds)
            tree.used |= files_of(known.closure([top]), known)
            tree.drafts.append(draft)
            return draft.manifests

        def inflate(kustomization: Kustomization, at: Path) -> list[Manifest] | None:
            holder = Manifest({"kind": "kustomization"}, kustomization.document)
            return inflation.render(
                kustomization, at, self.bounds, ConfinedWorkshop(self, holder, tree, lambda _: None)
            )

        return self.builder.build(top, self.bounds, tree, written, inflate)


class _AsWritten(Document):
    """A deployer that may have been built, as a document whose lines are those of the file that it came from."""

    def __init__(self, deployer: Manifest) -> None:
        super().__init__(deployer.file, 1, "", deployer.object)
        self._deployer = deployer

    def line_of(self, path: Path = ()) -> int:
        file, line = self._deployer.locate(path)
        return line if file == self.file else self._deployer.line_of()


@dataclass
class ConfinedWorkshop:
    """The methods are described in `Workshop`. What they use, leave out or warn of is noted in `tree`."""

    site: Site
    deployer: Manifest
    tree: Tree
    find: Callable[[Ref], Manifest | None]

    @property
    def root(self) -> str:
        return self.site.repository.root

    @property
    def variables(self) -> Mapping[str, str]:
        return self.site.variables

    @cached_property
    def scratch(self) -> FilePath:
        if self.site.drafter and self.tree.may_be_drafted:
            raise Unforeseeable
        return FilePath(tempfile.mkdtemp(dir=self.site.builder.tools.scratch))

    def is_ours(self, url: str) -> bool:
        return self.site.repository.is_named_by(url)

    def holds(self, path: str) -> bool:
        return self.site.repository.holds(path, self.site.builder.known.real)

    def shown(self, real: str) -> str:
        return self.site.builder.known.shown(real)

    def locate(self, text: str, at: Path, *, start: str = "", url: str = "") -> str:
        if holds_placeholder(text) or holds_placeholder(url):
            raise CannotRender("unknown variable")
        if url and not self.is_ours(url):
            raise CannotRender(ANOTHER_REPOSITORY)
        start = self.root if text.startswith("/") else start or self.root
        path = os.path.normpath(os.path.join(start, text.lstrip("/").replace("\0", "\ufffd")))
        real = self.site.builder.known.real(path)
        if not (folders.is_content_of(self.root, path) and folders.is_content_of(self.root, real)):
            raise Mistake(at, f"{quote(text)} is outside the repository, or in its .git", "move it inside")
        if self.site.is_excluded(os.path.relpath(path, self.root)):
            raise CannotRender("excluded")
        # Every repository has a top, so only a path below it can show that an unlikely URL is ours after all.
        if url and self.site.repository.seems_foreign(url) and (real == self.root or not os.path.exists(real)):
            raise CannotRender(ANOTHER_REPOSITORY)
        if os.path.exists(real):
            return real
        close = self.site.repository.closest_to(path)
        # With no remotes to go by, a path that is like none of ours is taken to be another repository's.
        if url and not self.site.repository.remotes and not close:
            raise CannotRender(ANOTHER_REPOSITORY)
        suggestion = close and os.path.relpath(os.path.join(self.root, close), start)
        remedy = f"did you mean {quote(suggestion)}?" if suggestion else "create it, or correct the path"
        raise Mistake(at, f"{quote(text)} does not exist in this repository", remedy)

    def read(self, real: str) -> list[Manifest]:
        self._admit(real)
        self.use(real)
        return _sound(self.site.builder.read_file(self.shown(real)))

    def parse(self, file: str, text: str) -> list[Manifest]:
        parsed = Tree()
        add_file(parsed, file, text, named=True, with_local_config=True)
        return _sound(parsed)

    def kustomize(self, folder: str, edits: Object, at: Path) -> list[Manifest]:
        builder = self.site.builder
        if not self.holds(folder):
            raise Mistake(at, f"{quote(self.shown(folder))} is no folder of this repository")
        if isinstance(own := builder.known.read(self.shown(folder)), ReadError):
            self.use(own.file)
            raise Failed(own)
        self.tree.folders.add(folder)
        edits = {field: value for field, value in folded(edits).items() if value}
        stated = Kustomization(_AsWritten(self.deployer), folder, edits, at or ("spec",))
        if own is None:
            return self.site.build(stated, self.tree)
        merged = Kustomization(own.document, folder, _merged(own.fields, edits)) if edits else own
        around = Kustomization(stated.document, folder, edits | {"resources": ["."]}, stated.at)
        return self.site.build(merged, self.tree, written=[around])

    def patch(self, manifests: Sequence[Manifest], edits: Object, at: Path) -> list[Manifest]:
        if not manifests:
            return []
        folder = tempfile.mkdtemp(dir=self.scratch)
        marked = (json.dumps(_marked(each.object, index)) for index, each in enumerate(manifests))
        FilePath(folder, "rendered.yaml").write_text("\n---\n".join(marked))
        fields = {field: value for field, value in folded(edits).items() if value} | {"resources": ["rendered.yaml"]}
        top = Kustomization(_AsWritten(self.deployer), folder, fields, at or ("spec",))
        patched = []
        for built in self.site.builder.build(top, Bounds([folder], outer_files=False), self.tree):
            metadata = built.object["metadata"]
            position = str((metadata.get("annotations") or {}).pop(_POSITION, ""))
            if not metadata.get("annotations"):
                metadata.pop("annotations", None)
            source = manifests[int(position)] if position in map(str, range(len(manifests))) else self.deployer
            patched.append(replace(built, origin=source))
        return patched

    def run(self, program: str, arguments: Sequence[str]) -> subprocess.CompletedProcess[bytes]:
        if not (found := confinement.find(program)):
            raise CannotRender(f"{program} is not installed")
        try:
            run = partial(confinement.run_offline, command := [found, *arguments], self.scratch)
            return self.site.builder.tools.outputs.of(self.scratch, command, run, lambda done: not done.returncode)
        except subprocess.TimeoutExpired as error:
            cause = f"{program} did not end in {error.timeout:.0f} seconds"
        except OSError as error:
            cause = f"cannot run {found}: {error.strerror}"
        raise Failed(ReadError(*self.deployer.locate(), cause))

    def use(self, real: str) -> None:
        self.tree.used.add(os.path.realpath(real))
        self.tree.used.update(os.path.join(folder, name) for folder, _, names in os.walk(real) for name in names)

    def leave_out(self, cause: str) -> None:
        self.tree.unrendered.append(Unrendered(*self.deployer.locate(), self.deployer.object["kind"], cause))

    def warn(self, at: Path, message: str, remedy: str = "") -> None:
        self.tree.faults.append(Fault(at, message, remedy, is_certain=False))

    def _admit(self, path: str) -> str:
        real = os.path.realpath(path)
        if not folders.is_content_of(self.root, real):
            message = "it leads outside the repository, or into its .git; move what it names inside"
            raise Failed(ReadError(self.shown(path), None, message))
        return real


def _sound(tree: Tree) -> list[Manifest]:
    if tree.errors:
        raise Failed(tree.errors[0])
    return list(tree.manifests)


def _marked(obj: Object, position: int) -> Object:
    metadata = obj.get("metadata")
    if not isinstance(metadata, dict) or not isinstance(annotations := metadata.get("annotations") or {}, dict):
        return obj
    return {**obj, "metadata": {**metadata, "annotations": {**annotations, _POSITION: str(position)}}}


def _merged(own: Object, edits: Object) -> Object:
    merged = dict(own)
    for field, value in edits.items():
        before = own.get(field)
        if isinstance(value, list) and isinstance(before, list):
            merged[field] = _by_name(before, value) if field in ("images", "replicas") else [*before, *value]
        else:
            merged[field] = before | value if isinstance(value, dict) and isinstance(before, dict) else value
    return merged


def _by_name(before: list[object], added: list[object]) -> list[object]:
    """An added entry takes the place of the first that has its name."""
    entries = list(before)
    for entry in added:
        names = [folded(each).get("name") for each in entries]
        index = names.index(name) if (name := folded(entry).get("name")) in names else len(entries)
        entries[index : index + 1] = [entry]
    return entries
