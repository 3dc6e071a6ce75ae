"""Decides which files a kustomization may use."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from webhook.repo import folders
from webhook.repo.kustomizations import NAMES, Kustomization, Reference
from webhook.syntax.text import quote


class Refused(Exception):
    """Says why a kustomization is not built."""


class Bounds:
    def __init__(self, paths: Sequence[str], *, outer_files: bool) -> None:
        """`outer_files` lets a kustomization use files outside its own folder, which kustomize by default refuses."""
        self._named = [os.path.realpath(path) for path in paths]
        self._outer_files = outer_files
        self._repository_of = cache(folders.enclosing_repository_of)

    def admit(self, kustomization: Kustomization, text: str) -> str:
        """As `locate`, for what kustomize itself loads."""
        real = self.locate(kustomization, text)
        if not self._outer_files and os.path.isfile(real) and not Path(real).is_relative_to(kustomization.folder):
            raise Refused(
                f"{quote(text)} is outside this kustomization's folder, which kustomize refuses; move it inside, "
                "or pass --kustomize-allow outer-files if you deploy with Flux or with LoadRestrictionsNone"
            )
        return real

    def locate(self, kustomization: Kustomization, text: str) -> str:
        """The real path of what a text names, whether or not that exists. Raises `Refused`."""
        real = kustomization.resolve(Reference(text, ()))
        # A patch that is written in place stands where a path may stand.
        is_content = "\n" in text and not os.path.exists(real)
        if not is_content and not self._is_inside(kustomization, text, real):
            raise Refused(f"{quote(text)} is outside the repository, or in its .git; move it inside")
        return real

    def _is_inside(self, kustomization: Kustomization, text: str, real: str) -> bool:
        if repository := self._repository_of(kustomization.folder):
            return folders.is_content_of(repository, real)
        # With no repository nothing says where the tree ends, so `../base` is taken as written. A link is not.
        is_base = not os.path.isabs(text) and kustomization.joined(text) == real and _has_kustomization(real)
        return is_base or any(folders.is_content_of(top, real) for top in (kustomization.folder, *self._named))


def _has_kustomization(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in NAMES)
