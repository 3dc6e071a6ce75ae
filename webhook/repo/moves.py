"""Recognises the files that a change has moved, also if it has edited them."""

import os
from collections.abc import Iterable, Iterator

from webhook.engine.model import metadata_text
from webhook.repo.files import read_text
from webhook.repo.kustomizations import NAMES, Kustomizations
from webhook.repo.reader import read_file


def moved_files(before: str, after: str, old: Iterable[str], new: Iterable[str]) -> set[str]:
    """Those of `new` that have arrived in the folder `after`, and have a mark of one of `old` that has left.

    All paths are relative to the folders `before` and `after`.
    """
    left = {mark for marks in _marks(before, old, lacking_in=after).values() for mark in marks}
    arrived = _marks(after, new, lacking_in=before) if left else {}
    return {path for path, marks in arrived.items() if not left.isdisjoint(marks)}


def _marks(folder: str, paths: Iterable[str], lacking_in: str) -> dict[str, set[object]]:
    only_here = (path for path in paths if not os.path.lexists(os.path.join(lacking_in, path)))
    files = {path: file for path in only_here if os.path.isfile(file := os.path.join(folder, path))}
    known = Kustomizations(absolute=True)
    return {path: {read_text(file), *_objects(file, known)} for path, file in files.items()}


def _objects(file: str, known: Kustomizations) -> Iterator[object]:
    """Those that a file defines, or that the files of a kustomization do. Teams often share names, but no namespace."""
    folder, name = os.path.split(file)
    own = known.at(folder)
    namespace = str(own.fields.get("namespace") or "") if own else ""
    is_kustomization = name in NAMES
    if is_kustomization and namespace:
        # An overlay may have no object of its own.
        yield os.path.basename(folder), namespace
    members = [each for each in own.members if os.path.dirname(each) == folder] if own and is_kustomization else [file]
    for manifest in (each for member in filter(os.path.isfile, members) for each in read_file(member).manifests):
        obj = manifest.object
        yield is_kustomization, obj["kind"], namespace or metadata_text(obj, "namespace"), metadata_text(obj, "name")
