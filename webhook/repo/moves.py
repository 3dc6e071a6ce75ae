"""Recognises the files that a change has moved without editing them."""

import os
from collections.abc import Iterable

from webhook.repo.files import read_text


def moved_files(before: str, after: str, old: Iterable[str], new: Iterable[str]) -> set[str]:
    """Those of `new` that have arrived in the folder `after`, with the text of one of `old` that has left.

    All paths are relative to the folders `before` and `after`.
    """
    left = set(_texts(before, old, lacking_in=after).values())
    arrived = _texts(after, new, lacking_in=before) if left else {}
    return {path for path, text in arrived.items() if text in left}


def _texts(folder: str, paths: Iterable[str], lacking_in: str) -> dict[str, str]:
    only_here = (path for path in paths if not os.path.lexists(os.path.join(lacking_in, path)))
    files = {path: file for path in only_here if os.path.isfile(file := os.path.join(folder, path))}
    return {path: text for path, file in files.items() if isinstance(text := read_text(file), str)}
