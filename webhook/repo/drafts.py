"""Reads off a kustomization's files which objects it can make, so that `--since` can tell whether it must be built.

A draft is never judged. Where it is in doubt it says so, or else there is none.
"""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from hashlib import blake2b
from typing import Any, NamedTuple

import msgspec
import yaml

from webhook.engine.model import Object, metadata_map, metadata_text
from webhook.repo import externals
from webhook.repo.documents import Document
from webhook.repo.files import read_text
from webhook.repo.kustomizations import GENERATORS, MEMBERS, NAMES, PATCHES, Kustomization, Kustomizations, folded
from webhook.repo.manifests import Manifest
from webhook.repo.mirror import Bounds, Refused
from webhook.repo.reader import Parse, Tree, add_file
from webhook.repo.rewrites import patch_documents

ANY_KIND = ""
# With any other field, such as `replacements` or `helmCharts`, only a build can tell what comes out.
_FORESEEABLE = {
    *(*MEMBERS, *PATCHES, *GENERATORS, "apiversion", "kind", "metadata", "namespace", "nameprefix", "namesuffix"),
    *("labels", "commonlabels", "commonannotations", "images", "replicas", "generatoroptions", "sortoptions"),
}
_KEEP_THEIR_NAMES = ("Namespace", "CustomResourceDefinition", "APIService")
# A JSON patch of one of these makes another object of it.
_IDENTITY = re.compile(r"(/|/kind|/apiVersion|/metadata|/metadata/name)?")
_MAX_INCLUDES = 200


class Unforeseeable(Exception):
    """Only a program can tell what comes out, or what is wrong."""


@dataclass
class Draft:
    """`manifests` have the names, namespaces, labels and annotations that the build gives them, but no patch."""

    manifests: list[Manifest] = field(default_factory=list)
    # The kinds that a patch may change or delete, and every text that the patches may write into them.
    patched: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    moves_namespaces: bool = False
    # The kinds that a generator makes, whose names may get a hash.
    generated: set[str] = field(default_factory=set)
    # The same for two builds of the same inputs.
    digest: bytes = b""

    def patches(self, kind: str) -> bool:
        return kind in self.patched or ANY_KIND in self.patched


class _FileObject(NamedTuple):
    file: str
    object: Object


class Drafter:
    """Serves both trees of a change, so that a file which they share is parsed once."""

    def __init__(self, parse: Parse) -> None:
        self._parse = cache(partial(_objects_in, parse))

    def draft(self, top: Kustomization, known: Kustomizations, bounds: Bounds) -> Draft:
        reading = _Reading(self._parse, known, bounds)
        try:
            written = reading.objects(top, [])
        except Refused as refusal:
            raise Unforeseeable from refusal
        reading.draft.manifests = list(map(_as_built, written))
        reading.draft.digest = blake2b(ascii(reading.inputs).encode()).digest()
        return reading.draft


class _Reading:
    def __init__(self, parse: Callable[[str], list[Object]], known: Kustomizations, bounds: Bounds) -> None:
        self._parse, self._known, self._bounds = parse, known, bounds
        self.draft = Draft()
        # Each kustomization's fields and each file's text, in the order that they are met.
        self.inputs: list[object] = []
        self._includes = 0

    def objects(self, kustomization: Kustomization, given: list[_FileObject]) -> list[_FileObject]:
        """`given` are the objects that a component acts on, besides its own."""
        self._includes += 1
        if self._includes > _MAX_INCLUDES or not self._is_plain(kustomization):
            raise Unforeseeable
        self.inputs.append(kustomization.fields)
        for reference in (*kustomization.references(*PATCHES), *kustomization.inputs):
            self._read(self._bounds.admit(kustomization, reference.text))
        objects = list(given)
        for reference in kustomization.references("resources", "bases"):
            objects += self._member(kustomization, reference.text, [])
        objects += self._generated(kustomization)
        for reference in kustomization.references("components"):
            objects = self._member(kustomization, reference.text, objects)
        for entry, at in kustomization.entries(*PATCHES):
            self._note_patch(folded(entry), patch_documents(kustomization, entry, at)[0])
        return [_FileObject(file, _edited(obj, kustomization)) for file, obj in objects]

    def _is_plain(self, kustomization: Kustomization) -> bool:
        has_one_name = sum(os.path.isfile(f"{kustomization.folder}/{name}") for name in NAMES) < 2
        is_local = not externals.omissions(kustomization, self._known, ())
        return has_one_name and is_local and _FORESEEABLE.issuperset(kustomization.fields)

    def _member(self, kustomization: Kustomization, text: str, given: list[_FileObject]) -> list[_FileObject]:
        real = self._bounds.admit(kustomization, text)
        if inner := next((each for each in self._known.included_by(kustomization) if each.folder == real), None):
            return self.objects(inner, given)
        self.inputs.append(os.path.basename(real))
        file = self._known.shown(real)
        return [*given, *(_FileObject(file, obj) for obj in self._parse(self._read(real)))]

    def _read(self, real: str) -> str:
        text = self._known.texts.get(real) or (read_text(real) if os.path.isfile(real) else None)
        if not isinstance(text, str):
            raise Unforeseeable
        self.inputs.append(text)
        return text

    def _generated(self, kustomization: Kustomization) -> Iterator[_FileObject]:
        for entry, at in kustomization.entries(*GENERATORS):
            self.draft.generated.add(kind := GENERATORS[str(at[0])])
            metadata = {key: value for key, value in folded(entry).items() if key in ("name", "namespace")}
            yield _FileObject(kustomization.document.file, {"apiVersion": "v1", "kind": kind, "metadata": metadata})

    def _note_patch(self, entry: Object, documents: list[Document]) -> None:
        if not documents or entry.get("options"):
            raise Unforeseeable
        for patch in (each.value for each in documents):
            for operation in map(folded, patch if isinstance(patch, list) else ()):
                if "from" in operation or _IDENTITY.fullmatch(str(operation.get("path"))):
                    raise Unforeseeable
            # A target's kind may be a regular expression.
            kind = str((folded(entry.get("target")) or folded(patch)).get("kind", ANY_KIND))
            self.draft.patched.add(kind if kind.isalnum() else ANY_KIND)
            self.draft.words.update(_texts_in(patch))
            self.draft.moves_namespaces |= "namespace" in repr(patch).lower()


def _objects_in(parse: Parse, text: str) -> list[Object]:
    add_file(read := Tree(), "", text, named=True, parse=parse)
    if read.errors or not all(isinstance(each.object.get("metadata"), dict) for each in read.manifests):
        raise Unforeseeable
    return [each.object for each in read.manifests]


def _edited(obj: Object, kustomization: Kustomization) -> Object:
    fields, metadata = kustomization.fields, dict(obj["metadata"])
    if namespace := fields.get("namespace"):
        metadata["name" if obj["kind"] == "Namespace" else "namespace"] = namespace
    if obj["kind"] not in _KEEP_THEIR_NAMES:
        metadata["name"] = (
            f"{fields.get('nameprefix') or ''}{metadata_text(obj, 'name')}{fields.get('namesuffix') or ''}"
        )
    pairs = (folded(entry).get("pairs") for entry, _ in kustomization.entries("labels"))
    added = {"labels": [fields.get("commonlabels"), *pairs], "annotations": [fields.get("commonannotations")]}
    for name, maps in added.items():
        if entries := {key: value for each in maps if isinstance(each, dict) for key, value in each.items()}:
            metadata[name] = {**metadata_map(obj, name), **entries}
    return {**obj, "metadata": metadata}


def _as_built(written: _FileObject) -> Manifest:
    """Only the search for placeholders reads the text."""
    file, obj = written
    text = yaml.dump(obj, Dumper=yaml.CSafeDumper) if b"$" in msgspec.json.encode(obj) else ""
    return Manifest(obj, Document(file, 1, text, obj))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for member in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts_in(member)
