"""The list in a namespace's `allowed-projects` annotation: ids and globs of projects, and of what lies above them."""

import re

from webhook.packs.config_connector.catalog import ParentType
from webhook.packs.config_connector.resource_names import COLLECTIONS
from webhook.syntax import regexes

MAX_GLOBS = 100
_MAX_LENGTH = 100
_ID_CHARACTERS = {"project": "a-z0-9.:-", "folder": "0-9", "organization": "0-9", "billingAccount": "a-z0-9-"}
_PATTERNS = {type_: re.compile(rf"(?:[*?{each}]|\[!?[a-z0-9-]++\])++") for type_, each in _ID_CHARACTERS.items()}
_WILDCARD = re.compile(r"[*?\[]")
# A wildcard stops at a colon, or `team-*` would admit every project of a domain such as `team-x.example:`.
_AS_REGEX = str.maketrans({"*": "[^:/]*", "?": "[^:/]", ".": r"\.", "!": "^:/"})


class AllowList:
    """An entry is for projects unless it starts with another collection, so no glob reaches above them by itself."""

    def __init__(self, annotation: str) -> None:
        self.entries = annotation.replace(",", " ").split()
        self._passed_over: list[str] = []
        self._ids: set[tuple[ParentType, str]] = set()
        self._globs: list[tuple[ParentType, str]] = []
        for entry in self.entries:
            type_, pattern = _parsed(entry)
            if len(pattern) > _MAX_LENGTH or not _PATTERNS[type_].fullmatch(pattern):
                self._passed_over.append(entry)
            elif pattern == "*" or not _WILDCARD.search(pattern):
                self._ids.add((type_, pattern))
            elif len(self._globs) < MAX_GLOBS:
                self._globs.append((type_, pattern))
            else:
                self._passed_over.append(entry)

    def unusable(self) -> list[str]:
        """The entries that admit nothing: malformed ones, and globs past the limit."""
        broken = (glob for _, glob in self._globs if _matches(glob, "") is None)
        return [*self._passed_over, *broken]

    def admits(self, type_: ParentType, id_: str) -> bool:
        id_ = _comparable(type_, id_)
        if self.admits_all(type_) or (type_, id_) in self._ids:
            return True
        return len(id_) <= _MAX_LENGTH and any(_matches(glob, id_) for each, glob in self._globs if each == type_)

    def admits_all(self, type_: ParentType) -> bool:
        return (type_, "*") in self._ids

    def names_any(self, *types: ParentType) -> bool:
        return any(type_ in types for type_, _ in (*self._ids, *self._globs))


def _parsed(entry: str) -> tuple[ParentType, str]:
    collection, slash, pattern = entry.partition("/")
    if slash and (type_ := COLLECTIONS.get(collection)):
        return type_, _comparable(type_, pattern)
    return "project", entry


def _comparable(type_: ParentType, id_: str) -> str:
    # A billing account's id is hexadecimal, and has to be in lower case where it is an object's name.
    return id_.lower() if type_ == "billingAccount" else id_


def _matches(glob: str, id_: str) -> bool | None:
    return regexes.search(f"^{glob.translate(_AS_REGEX)}$", id_)
