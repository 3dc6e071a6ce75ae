"""The list of projects and globs in a namespace's `allowed-projects` annotation."""

import re
from collections.abc import Callable
from functools import lru_cache

import re2

MAX_GLOBS = 100
_MAX_ENTRY_LENGTH = 253
_GLOB = re.compile(r"(?:[a-z0-9.:*?-]|\[!?[a-z0-9-]++\])++")
# A wildcard stops at a colon, or `team-*` would admit every project of a domain such as `team-x.example:`.
_AS_REGEX = str.maketrans({"*": "[^:/]*", "?": "[^:/]", ".": r"\.", "!": "^:/"})

_QUIET = re2.Options()
_QUIET.log_errors = False


def entries(annotation: str) -> list[str]:
    return [entry.removeprefix("projects/") for entry in annotation.replace(",", " ").split()]


def unusable(annotation: str) -> list[str]:
    """The entries that admit nothing: malformed ones, and globs past the limit."""
    listed = entries(annotation)
    globs = [entry for entry in listed if _is_glob(entry)]
    malformed = [entry for entry in listed if not _well_formed(entry)]
    return (
        malformed
        + [glob for glob in globs[:MAX_GLOBS] if _well_formed(glob) and not _compile(glob)]
        + globs[MAX_GLOBS:]
    )


@lru_cache(maxsize=256)
def matcher(annotation: str) -> Callable[[str], bool]:
    """Tells whether the annotation admits a project. RE2 keeps that linear in time, whatever the globs are."""
    listed = entries(annotation)
    if "*" in listed:
        return lambda _: True
    exact = frozenset(entry for entry in listed if not _is_glob(entry))
    globs = [entry for entry in listed if _is_glob(entry)][:MAX_GLOBS]
    patterns = [pattern for glob in globs if _well_formed(glob) and (pattern := _compile(glob))]
    return lambda project: (
        project in exact or (len(project) <= _MAX_ENTRY_LENGTH and any(matches(project) for matches in patterns))
    )


def _is_glob(entry: str) -> bool:
    return "*" in entry or "?" in entry or "[" in entry


def _well_formed(entry: str) -> bool:
    return len(entry) <= _MAX_ENTRY_LENGTH and _GLOB.fullmatch(entry) is not None


def _compile(glob: str) -> Callable[[str], object] | None:
    try:
        matches: Callable[[str], object] = re2.compile(glob.translate(_AS_REGEX), _QUIET).fullmatch
    except re2.error:
        return None
    return matches
