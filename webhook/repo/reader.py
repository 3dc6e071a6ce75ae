"""Reads manifests from files, folders and standard input, as kubectl would."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from webhook.engine.engine import Engine
from webhook.engine.errors import InputError
from webhook.engine.model import Change, Key, Object, Ref, type_of
from webhook.repo import flux, folders, limits
from webhook.repo.documents import Document, ReadError, read_documents
from webhook.repo.files import STDIN, documents_of, read_text, shown
from webhook.repo.folders import Filter, Skipped
from webhook.repo.kustomizations import NAMES, Kustomization, Kustomizations, fragments
from webhook.repo.manifests import (
    Manifest,
    Relabelled,
    has_signs_of_a_manifest,
    is_local_config,
    is_meant_as_manifest,
    is_too_slight_to_tell,
    manifests_in,
)
from webhook.repo.rewrites import Rewrites
from webhook.syntax.text import format_path

if TYPE_CHECKING:
    from webhook.repo.drafts import Draft
    from webhook.repo.renderers.interface import Delivery

# Draws a progress bar. It is given the files or builds that are to come, and hands them back one by one.
Progress = Callable[[Sequence[str]], Iterable[str]]
# Is given the name of a file and its text.
Parse = Callable[[str, str], list[Document | ReadError]]

IN_NO_BUILD = "in no build"
_NO_MANIFEST = "no manifest"


class Unrendered(NamedTuple):
    """Something whose objects cannot be known here, such as a HelmRelease with a remote chart."""

    file: str
    line: int | None
    kind: str
    cause: str


class Fault(NamedTuple):
    """A field of a deployer that makes its tool fail, or may."""

    path: tuple[str | int, ...]
    message: str
    remedy: str
    is_certain: bool


@dataclass(eq=False)
class Tree:
    """What some paths or one build hold, in the order it was written. `files` are those that were not skipped."""

    manifests: list[Manifest] = field(default_factory=list)
    errors: list[ReadError] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    files: set[str] = field(default_factory=set)
    # Files that should hold a document, and hold none.
    empty: list[str] = field(default_factory=list)
    # How many objects were left out as `config.kubernetes.io/local-config`.
    local_objects: int = 0
    # For files that are read as they are: what kustomizations would change in them.
    rewrites: Rewrites | None = None
    kustomizations: Sequence[Kustomization] = ()
    # For a tree that was read from a copy of a commit: gives a path as the working tree names it.
    now: Callable[[str], str] | None = None
    # The name of the build, which is empty for files that are read as they are. All that follows is about builds.
    build: str = ""
    # The entry point that leads to it, relative to the folder that was named.
    entry: str = ""
    is_deployed: bool = True
    # False where there is no output of its own to count as a build.
    is_rendered: bool = True
    # Where its objects go. The cluster is empty for the one that the entry point is applied to.
    cluster: str = ""
    namespace: str = ""
    # The object that has a tool apply it, the build which holds that object, and how the tool prunes.
    deployer: Manifest | None = None
    parent: "Tree | None" = None
    delivery: "Delivery | None" = None
    # The deployer's own cluster and name, by which it is recognised in another tree.
    identity: tuple[str, Ref] | None = None
    faults: list[Fault] = field(default_factory=list)
    unrendered: list[Unrendered] = field(default_factory=list)
    # The real paths of the files that went into it, and of the folders that its deployer had kustomize build.
    used: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    # For a build that failed: the objects that were to go into it, which its error may name.
    unbuilt: list[Manifest] = field(default_factory=list)
    # Under `--since`, its manifests are only those of `drafts` until it is known to be needed. If it never is, it is
    # left with none. `consulted` are the objects that its deployer asked for, such as a ConfigMap of variables.
    may_be_drafted: bool = True
    drafts: list["Draft"] = field(default_factory=list)
    consulted: list[Manifest | None] = field(default_factory=list)
    # The change has no bearing on it, and what judging it would take has not been rendered.
    is_unaffected: bool = False

    @property
    def name(self) -> object:
        """What it is recognised by in the other tree of a change."""
        return self.entry, self.identity

    def labelled(self, manifest: Manifest) -> Manifest:
        return replace(manifest, origin=Relabelled(self.now, manifest)) if self.now else manifest

    def lineage(self) -> list["Tree"]:
        """The builds that lead from an entry point to this one, which comes last."""
        return [*(self.parent.lineage() if self.parent else ()), self]


def read_objects(paths: Sequence[str]) -> list[Object]:
    return [manifest.object for manifest in _manifests_or_fail(read_tree(paths))]


def read_facts(paths: Sequence[str], engine: Engine) -> list[Object]:
    """Objects that can stand for a cluster: an API server could hold each of them, and all of them at once."""
    manifests = _manifests_or_fail(as_facts(read_tree(paths), paths))
    seen: dict[tuple[str, str, Key], Manifest] = {}
    for manifest in manifests:
        for finding in engine.undecodable(Change.of(manifest.object)):
            message = f"{format_path(finding.path)}: {finding.message}; {finding.remedy}"
            raise InputError(str(ReadError(manifest.file, manifest.line_of(finding.path), message)))
        (group, _, kind), key = type_of(manifest.object), Key.of(manifest.object)
        first = seen.setdefault((group, kind, key), manifest)
        if key.name and first is not manifest and first.content() != manifest.content():
            raise InputError(f"{manifest.place()}: this {kind} is defined differently at {first.place()}; keep one")
    return [manifest.object for manifest in manifests]


def as_facts(tree: Tree, paths: Sequence[str]) -> Tree:
    """Adds an error for an empty or cut-off export. Taken as facts, it would switch checks off unnoticed."""
    lacking = list(tree.empty)
    for path in paths:
        if not any(Path(file).is_relative_to(path) for file in tree.files):
            unused = (file for file, reason in tree.skipped if reason == _NO_MANIFEST)
            lacking += islice((file for file in unused if Path(file).is_relative_to(path)), 1)
    remedy = "if a command wrote it, run that again"
    tree.errors += [ReadError(file, None, f"it holds no object; {remedy}") for file in dict.fromkeys(lacking)]
    for manifest in tree.manifests:
        # The first lines of a List read as one object. The cut may even fall within its kind.
        if not manifest.path and "List".startswith(manifest.object["kind"]):
            tree.errors.append(ReadError(manifest.file, manifest.line_of(), f"this List is cut off; {remedy}"))
    return tree


def read_mapping(path: Path) -> dict[str, Any]:
    """The one map that a settings file holds."""
    documents: list[Document] = []
    for document in documents_of(str(path)):
        if isinstance(document, ReadError):
            raise InputError(str(document))
        if documents or not isinstance(document.value, dict):
            raise InputError(f"{path}:{document.line_of()}: expected one map of settings")
        documents.append(document)
    return documents[0].value if documents else {}


def read_tree(
    paths: Sequence[str],
    *,
    leave_out: Filter = Filter(),  # noqa: B008 - it is immutable
    progress: Progress = iter,
    built: Collection[str] = (),
) -> Tree:
    """Reads on past every error. A file that is named has to hold manifests; one that is only found may not.

    `built` are the real paths of files that went into a build, and are not read again.
    """
    files, skipped, errors = folders.list_files(paths, leave_out)
    tree, known = Tree(errors=errors, skipped=skipped), Kustomizations()
    kustomizations = known.closure(_kustomizations_around(paths, files, known))
    roles = fragments(kustomizations)
    for file in progress(list(files)):
        real = os.path.realpath(file) if (roles or built) and not files[file] else ""
        if real in built:
            continue
        if real in roles:
            tree.skipped.append(Skipped(file, roles[real]))
        elif isinstance(text := read_text(file), ReadError):
            tree.errors.append(text)
            tree.files.add(file)
        elif not files[file] and folders.is_helm_template(file, text):
            tree.skipped.append(Skipped(file, "Helm template"))
        else:
            add_file(tree, shown(file), text, named=files[file] or _is_broken_kustomization(file, known))
    if STDIN in files:
        from webhook.repo.helm.piped import traced

        tree.manifests = list(traced(tree.manifests))
    if kustomizations := [*flux.kustomizations_among(tree.manifests, known), *kustomizations]:
        tree.rewrites, tree.kustomizations = Rewrites(known, kustomizations), kustomizations
    return tree


def parse(file: str, text: str) -> list[Document | ReadError]:
    return list(_within_limits(read_documents(file, text), file))


def parse_once() -> Parse:
    """As `parse`, for two trees that have most texts in common. They share the values, so none may be altered."""
    by_text = cache(partial(parse, ""))
    return lambda file, text: [
        each.in_file(file) if isinstance(each, Document) else each._replace(file=file) for each in by_text(text)
    ]


def add_file(
    tree: Tree, file: str, text: str, *, named: bool, with_local_config: bool = False, parse: Parse = parse
) -> None:
    """Only kustomize and kpt leave out `local-config` objects. Helm and Argo CD's plain folders apply them."""
    # A large file of other data is not worth parsing.
    may_hold_objects = named or "kind" in text or "apiVersion" in text or is_too_slight_to_tell(text)
    documents = parse(file, text) if may_hold_objects else []
    # An empty YAML file that is only found may be a chart's values, but JSON is never empty on purpose.
    if not documents and (named or (file.endswith(".json") and not text.strip())):
        tree.empty.append(file)
    if not named and not _holds_manifests(documents, text):
        tree.skipped.append(Skipped(file, _NO_MANIFEST))
        return
    results = (
        result for each in documents for result in ([each] if isinstance(each, ReadError) else manifests_in(each))
    )
    kept, local = len(tree.errors) + len(tree.manifests), tree.local_objects
    for result in _within_limits(results, file):
        if isinstance(result, ReadError):
            tree.errors.append(result)
        elif not with_local_config and is_local_config(result.object):
            tree.local_objects += 1
        else:
            tree.manifests.append(result)
    if tree.local_objects > local and len(tree.errors) + len(tree.manifests) == kept:
        tree.skipped.append(Skipped(file, "local-config"))
    else:
        tree.files.add(file)


def read_file(file: str, *, named: bool = True, parse: Parse = parse) -> Tree:
    """A file that is named keeps its `local-config` objects, since a build may use them."""
    if isinstance(text := read_text(file), ReadError):
        return Tree(errors=[text])
    add_file(tree := Tree(), file, text, named=named, with_local_config=named, parse=parse)
    return tree


def _holds_manifests(documents: list[Document | ReadError], text: str) -> bool:
    if any(isinstance(each, Document) and is_meant_as_manifest(each.value) for each in documents):
        return True
    is_broken = any(isinstance(each, ReadError) for each in documents)
    return is_broken and (has_signs_of_a_manifest(text) or is_too_slight_to_tell(text))


def _within_limits(results: Iterable[Any], file: str) -> Iterator[Any]:
    errors = 0
    for index, result in enumerate(results):
        if isinstance(result, ReadError) and (errors := errors + 1) > limits.MAX_ERRORS_PER_FILE:
            yield result._replace(message="too many errors; the rest of the file was not read")
            return
        if index == limits.MAX_OBJECTS_PER_FILE:
            yield ReadError(file, None, f"it holds more than {index:,} objects, and the rest was not read; split it")
            return
        yield result


def _manifests_or_fail(tree: Tree) -> list[Manifest]:
    if tree.errors:
        raise InputError(str(tree.errors[0]))
    return tree.manifests


def _kustomizations_around(paths: Sequence[str], files: Iterable[str], known: Kustomizations) -> list[Kustomization]:
    """Those among the files, and those in the folders above the paths."""
    found = [known.read(str(Path(file).parent)) for file in files if file.endswith(NAMES)]
    above = {Path(path).parent if os.path.isfile(path) else Path(path): path for path in paths if path != STDIN}
    found += [known.at(str(folder)) for path in above.values() for folder in folders.folders_above(path)]
    return list(dict.fromkeys(each for each in found if isinstance(each, Kustomization)))


def _is_broken_kustomization(file: str, known: Kustomizations) -> bool:
    """A kustomization that cannot be read is an error, even though it does not look like a manifest."""
    return (
        file.endswith(NAMES) and Path(file).name in NAMES and isinstance(known.read(str(Path(file).parent)), ReadError)
    )
