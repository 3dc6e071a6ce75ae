"""Knows which fields of an object the kustomizations above it would change, and where they say so.

It errs towards "would change". Without a build those fields are unknown; after one, a finding on them points here.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from webhook.engine.model import Object, Path, metadata_text
from webhook.repo.documents import Document, read_documents
from webhook.repo.files import documents_of
from webhook.repo.kustomizations import PATCHES, Kustomization, Kustomizations, Reference, folded
from webhook.syntax import regexes

NAME = ("metadata", "name")
NAMESPACE = ("metadata", "namespace")
_IDENTIFYING = {("apiVersion",), ("kind",), NAME, NAMESPACE}
# A step of a replacement's field path: `spec`, `0`, `[name=app]` or `[example.com/key]`.
_STEP = re.compile(r"\[[^\]]*\]|(?:\\\.|[^.\[])+")


class Rewrite(NamedTuple):
    """One field that a kustomization sets. An empty `path` stands for any field."""

    path: Path
    document: Document
    at: Path
    # The new value, where it is plain text.
    value: str | None = None
    # For a patch that is written inside a kustomization: how many lines of that file come before it.
    offset: int = 0
    # Regular expressions for the objects that it applies to.
    kind: str = ""
    name: str = ""
    # A kind that it leaves alone.
    spares: str = ""

    def covers(self, path: Path) -> bool:
        return path[: len(self.path)] == self.path

    def locate(self, path: Path = ()) -> tuple[str, int]:
        return self.document.file, self.offset + self.document.line_of((*self.at, *path[len(self.path) :]))

    def place(self) -> str:
        return "{}:{}".format(*self.locate())

    def applies_to(self, obj: Object) -> bool:
        # The target may name the object with a prefix or a suffix that an inner kustomization has given it.
        name = metadata_text(obj, "name")
        named = name in self.name or _matches(self.name, name)
        return obj["kind"] != self.spares and _matches(self.kind, obj["kind"]) and named


class Rewrites:
    def __init__(self, known: Kustomizations, tops: Iterable[Kustomization]) -> None:
        self._by_file: dict[str, list[Rewrite]] = defaultdict(list)
        for kustomization in known.closure(tops):
            # A component changes every object of the kustomization that lists it, and not only its own.
            components = filter(None, map(known.at, kustomization.local(kustomization.references("components"))))
            acting = [kustomization, *(each for each in known.closure(components) if each.is_component)]
            if rewrites := [rewrite for each in acting for rewrite in _rewrites(each)]:
                for file in {file for each in known.closure([kustomization]) for file in (*each.members, each.folder)}:
                    self._by_file[file] += rewrites

    def of(self, file: str, obj: Object) -> list[Rewrite]:
        """The rewrites that apply to an object of a file. The one that acts last comes first."""
        candidates = self._by_file.get(os.path.realpath(file), ()) if self._by_file else ()
        return [each for each in candidates if each.applies_to(obj)]


def _matches(pattern: str, text: str) -> bool:
    return not pattern or pattern == text or regexes.search(f"^(?:{pattern})$", text) is not False


def _rewrites(kustomization: Kustomization) -> Iterator[Rewrite]:
    def rewrite(path: Path, at: Path, value: object = None) -> Rewrite:
        text = value if isinstance(value, str) else None
        return Rewrite(path, kustomization.document, kustomization.as_written(at), text)

    fields = kustomization.fields
    for entry, at in kustomization.entries("replacements"):
        for target, path in _replaced(kustomization, entry):
            yield _aimed(rewrite(path, at), target)
    if namespace := fields.get("namespace"):
        at = ("targetnamespace" if kustomization.at else "namespace",)
        yield rewrite(NAMESPACE, at, namespace)
        yield rewrite(NAME, at, namespace)._replace(kind="Namespace")
    for field in ("nameprefix", "namesuffix"):
        if fields.get(field):
            yield rewrite(NAME, (field,))._replace(spares="Namespace")
    maps: list[tuple[str, object, Path]] = [
        ("annotations", fields.get("commonannotations"), ("commonannotations",)),
        ("labels", fields.get("commonlabels"), ("commonlabels",)),
        *(("labels", folded(entry).get("pairs"), (*at, "pairs")) for entry, at in kustomization.entries("labels")),
    ]
    for field, entries, at in maps:
        for key, value in entries.items() if isinstance(entries, dict) else ():
            yield rewrite(("metadata", field, key), (*at, key), value)
    for entry, at in reversed(list(kustomization.entries(*PATCHES))):
        yield from _patched(kustomization, entry, at)
    for _, at in kustomization.entries("transformers"):
        yield rewrite((), at)


def _aimed(rewrite: Rewrite, target: Object) -> Rewrite:
    return rewrite._replace(kind=str(target.get("kind") or ""), name=str(target.get("name") or ""))


def _patched(kustomization: Kustomization, entry: object, at: Path) -> Iterator[Rewrite]:
    documents, offset = patch_documents(kustomization, entry, at)
    for document in documents:
        patch, target = document.value, folded(folded(entry).get("target"))
        if isinstance(patch, dict):
            target = target or {"kind": patch.get("kind"), "name": metadata_text(patch, "name")}
            for path in _leaves(patch, ()):
                if path not in _IDENTIFYING:
                    yield _aimed(Rewrite(path, document, path, None, offset), target)
        for index, operation in enumerate(patch if isinstance(patch, list) else ()):
            if isinstance(pointer := folded(operation).get("path"), str):
                steps = (step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])
                yield _aimed(Rewrite(_as_path(steps), document, (index, "value"), None, offset), target)


def patch_documents(kustomization: Kustomization, entry: object, at: Path) -> tuple[list[Document], int]:
    """What an entry of a list of patches holds or names, and the lines above it if it is written in place."""
    inline = folded(entry).get("patch") if isinstance(entry, dict) else entry if "\n" in str(entry) else None
    if not isinstance(inline, str):
        return _named_documents(kustomization, folded(entry).get("path", entry)), 0
    line = kustomization.document.line_of((*kustomization.as_written(at), "patch"))
    documents = read_documents(kustomization.document.file, inline)
    return [each for each in documents if isinstance(each, Document)], line - ("\n" not in inline)


def _named_documents(kustomization: Kustomization, text: object) -> list[Document]:
    files = kustomization.local([Reference(text, ())]) if isinstance(text, str) else []
    return [
        document
        for file in filter(os.path.isfile, files)
        for document in documents_of(file if os.path.isabs(kustomization.document.file) else os.path.relpath(file))
        if isinstance(document, Document)
    ]


def _leaves(patch: Object, path: Path) -> Iterator[Path]:
    for key, value in patch.items():
        if key == "$patch":
            yield path
        elif isinstance(value, dict):
            yield from _leaves(value, (*path, key))
        else:
            yield (*path, key)


def _replaced(kustomization: Kustomization, entry: object) -> Iterator[tuple[Object, Path]]:
    values = [document.value for document in _named_documents(kustomization, folded(entry).get("path"))] or [entry]
    for replacement in (each for value in values for each in _listed(value)):
        for target in map(folded, _listed(folded(replacement).get("targets"))):
            for field_path in _listed(target.get("fieldpaths") or "metadata.name"):
                steps = (step.strip("[]").replace("\\.", ".") for step in _STEP.findall(str(field_path)))
                yield folded(target.get("select")), _as_path(steps)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _as_path(steps: Iterable[str]) -> Path:
    """The path is cut short at a step such as `[name=app]`, since only a build can tell which item that picks."""
    path: list[str | int] = []
    for step in steps:
        if step in ("-", "*") or "=" in step:
            break
        path.append(int(step) if step.isascii() and step.isdigit() and len(step) < 10 else step)
    return tuple(path)
