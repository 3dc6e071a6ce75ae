"""The list of projects and globs in a namespace's `allowed-projects` annotation."""

import re

from webhook.syntax import regexes

MAX_GLOBS = 100
_MAX_LENGTH = 100
_ENTRY = re.compile(r"(?:[a-z0-9.:*?-]|\[!?[a-z0-9-]++\])++")
_WILDCARD = re.compile(r"[*?\[]")
# A wildcard stops at a colon, or `team-*` would admit every project of a domain such as `team-x.example:`.
_AS_REGEX = str.maketrans({"*": "[^:/]*", "?": "[^:/]", ".": r"\.", "!": "^:/"})


def entries(annotation: str) -> list[str]:
    return [entry.removeprefix("projects/") for entry in annotation.replace(",", " ").split()]


def unusable(annotation: str) -> list[str]:
    """The entries that admit nothing: malformed ones, and globs past the limit."""
    listed = entries(annotation)
    globs = _globs(listed)
    malformed = [entry for entry in listed if not _well_formed(entry)]
    return malformed + [glob for glob in globs[:MAX_GLOBS] if _matches(glob, "") is None] + globs[MAX_GLOBS:]


def admits(annotation: str, project: str) -> bool:
    listed = entries(annotation)
    if "*" in listed or (project in listed and not _WILDCARD.search(project)):
        return True
    return len(project) <= _MAX_LENGTH and any(_matches(glob, project) for glob in _globs(listed)[:MAX_GLOBS])


def admits_all(annotation: str) -> bool:
    return "*" in entries(annotation)


def _globs(listed: list[str]) -> list[str]:
    return [entry for entry in listed if _WILDCARD.search(entry) and _well_formed(entry)]


def _well_formed(entry: str) -> bool:
    return len(entry) <= _MAX_LENGTH and _ENTRY.fullmatch(entry) is not None


def _matches(glob: str, project: str) -> bool | None:
    return regexes.search(f"^{glob.translate(_AS_REGEX)}$", project)
