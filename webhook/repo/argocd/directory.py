"""A source that is a folder of plain manifests."""

import os
from collections.abc import Iterator

from webhook.repo.argocd import globs
from webhook.repo.argocd.sources import ApplicationSource
from webhook.repo.documents import ReadError
from webhook.repo.files import read_text
from webhook.repo.manifests import Manifest
from webhook.repo.renderers.interface import Failed, Workshop

_SUFFIXES = (".yaml", ".yml", ".json", ".jsonnet")
_SKIP_MARK = "+argocd:skip-file-rendering"


def render(source: ApplicationSource, workshop: Workshop) -> list[Manifest]:
    manifests: list[Manifest] = []
    for file in _selected(source):
        if not workshop.holds(file):
            message = "it is a link to a file outside the repository, or in its .git; remove it"
            raise Failed(ReadError(workshop.shown(file), None, message))
        text = read_text(workshop.shown(file))
        if isinstance(text, ReadError):
            raise Failed(text)
        if _SKIP_MARK in text:
            continue
        if file.endswith(".jsonnet"):
            workshop.leave_out("Jsonnet")
        # Argo CD passes over a file that is no manifest, unless it has all three words.
        elif all(f"{key}:" in text or f'"{key}"' in text for key in ("apiVersion", "kind", "metadata")):
            manifests += workshop.read(os.path.realpath(file))
    return manifests


def _selected(source: ApplicationSource) -> Iterator[str]:
    """Hidden files and folders count too. No link to a folder is followed."""
    options = source.fields["directory"]
    include, exclude = options["include"].text(), options["exclude"].text()
    recurses = options["recurse"].flag()
    for folder, inner, names in os.walk(source.folder):
        inner[:] = sorted(name for name in inner if name.casefold() != ".git" and recurses)
        for file in (os.path.join(folder, name) for name in sorted(names)):
            path = os.path.relpath(file, source.folder)
            is_manifest = os.path.isfile(file) and (
                file.endswith(_SUFFIXES) or options["disableExtensionFilter"].flag()
            )
            if (
                is_manifest
                and globs.matches_manifest(include or "*", path)
                and not globs.matches_manifest(exclude, path)
            ):
                yield file
