"""Finds the files of a folder, and knows those that only look like manifests."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from webhook.loader.documents import ReadError

_SUFFIXES = (".yaml", ".yml", ".json")
# What macOS and Emacs leave beside a file.
_LITTER = ("._", ".#")
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


class Skipped(NamedTuple):
    file: str
    reason: str


def walk(folder: str, excluded: Callable[[str], bool]) -> Iterator[str | Skipped | ReadError]:
    """In order of name. Hidden folders are left out, and as in kubectl no link to a folder is followed."""
    try:
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
    except OSError as error:
        yield ReadError(folder, None, f"cannot read it: {error.strerror}")
        return
    for entry in entries:
        path = entry.path.removeprefix(f".{os.sep}")
        wanted = entry.name.lower().endswith(_SUFFIXES) or entry.name in KUSTOMIZATIONS
        if entry.name.startswith(_LITTER) or excluded(path):
            continue
        if entry.is_file(follow_symlinks=False):
            if wanted:
                yield path
        elif os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it never raises
            if not entry.name.startswith("."):
                yield from [Skipped(path, "link to a folder")] if entry.is_symlink() else walk(path, excluded)
        elif wanted:
            # Opening a pipe would wait for ever. A broken link is opened, and so reported.
            special = os.path.exists(path) and not os.path.isfile(path)  # noqa: PTH110, PTH113
            yield Skipped(path, "special file") if special else path


def is_helm_template(file: str, text: str) -> bool:
    return "{{" in text and any(
        folder.name == "templates" and (folder.parent / "Chart.yaml").exists()
        for folder in Path(file).resolve().parents
    )


def patches_of(file: str, kustomization: object) -> Iterator[str]:
    """The files that a kustomization applies as patches. They have a kind and a name, but are only fragments."""
    for field in ("patches", "patchesStrategicMerge"):
        entries = kustomization.get(field) if isinstance(kustomization, dict) else None
        for entry in entries if isinstance(entries, list) else ():
            patch = entry.get("path") if isinstance(entry, dict) else entry
            if isinstance(patch, str):
                yield os.path.normpath(Path(file).parent / patch)
