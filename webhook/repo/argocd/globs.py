"""Argo CD has four dialects of globs."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice, takewhile
from pathlib import PurePosixPath

from webhook.repo import folders

_WILDCARD = re.compile(r"[*?\[]")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_MAX_CHOICES = 1000


def is_glob(text: str) -> bool:
    return bool(_WILDCARD.search(text))


def matches_folder(glob: str, path: str) -> bool:
    """For the git generator's `directories`: Go's `path.Match`, in which no wildcard takes a slash."""
    patterns, names = glob.replace("[^", "[!").split("/"), path.split("/")
    return len(patterns) == len(names) and all(map(fnmatchcase, names, patterns))


def matches_file(glob: str, path: str) -> bool:
    """For the git generator's `files`: `git ls-files`, in which `*` takes slashes and a folder stands for its files."""
    glob = os.path.normpath(glob)
    return fnmatchcase(path, glob) or glob == "." or path.startswith(f"{glob}/")


def matches_manifest(glob: str, path: str) -> bool:
    """For `include` and `exclude`: `*` takes slashes, and `{a,b}` is a choice."""
    return any(fnmatchcase(path, each) for each in islice(_choices(glob), _MAX_CHOICES))


def value_files(root: str, glob: str) -> list[str]:
    """For `valueFiles`: only `**` takes slashes."""
    matches = folders.path_matcher([f"/{glob}"])
    return [file for file in files_for(root, glob) if matches(file) and not matches(os.path.dirname(file))]


def files_for(root: str, glob: str) -> list[str]:
    """The files that a glob could match, relative to `root` and in order."""
    top = os.path.join(root, *takewhile(lambda name: not is_glob(name), PurePosixPath(glob.lstrip("/")).parts))
    if not folders.is_content_of(root, os.path.realpath(top)):
        return []
    found = [top] if os.path.isfile(top) else []
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if name.casefold() != ".git"]
        found += [os.path.join(folder, name) for name in names]
    inside = (file for file in found if os.path.isfile(file) and folders.is_content_of(root, os.path.realpath(file)))
    return sorted(os.path.relpath(file, root) for file in inside)


def _choices(glob: str) -> Iterator[str]:
    pending = [glob]
    while pending:
        if choice := _CHOICE.search(glob := pending.pop()):
            pending += [glob[: choice.start()] + each + glob[choice.end() :] for each in choice[1].split(",")]
        else:
            yield glob
