"""A checkout: where its top is, which URLs name it, and which paths are in it."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from webhook.repo import folders, git

# The scheme, the user and the port differ from one spelling of a repository's URL to the next.
_URL = re.compile(r"(?:[a-z+]+://)?(?:[^/@]*@)?(?P<host>[^/:]*)(?::\d+(?=/))?[:/]*(?P<path>.*?)(?:\.git)?/*", re.DOTALL)


class Repository(NamedTuple):
    # The real path at which a deployer's paths start.
    root: str
    remotes: Collection[str]
    # Where there are no remotes, the URLs that the files suggest for it.
    likely_urls: Collection[str] = ()

    def is_named_by(self, url: str) -> bool:
        return not self.remotes or _address(url) in map(_address, self.remotes)

    def seems_foreign(self, url: str) -> bool:
        return bool(self.likely_urls) and _address(url) not in map(_address, self.likely_urls)

    def holds(self, path: str, real: Callable[[str], str] = os.path.realpath) -> bool:
        return os.path.exists(path) and folders.is_content_of(self.root, real(path))

    def closest_to(self, missing: str) -> str:
        """An existing path that is spelt almost like one that is missing, from the top. Empty if there is none."""
        found = Path(self.root)
        for part in Path(missing).relative_to(self.root).parts:
            names = os.listdir(found) if self.holds(str(found)) and found.is_dir() and os.access(found, os.R_OK) else []
            if not (close := get_close_matches(part[:255], names, n=1)):
                return ""
            found /= close[0]
        return str(found.relative_to(self.root)) if self.holds(str(found)) else ""


def _address(url: str) -> str:
    match = _URL.fullmatch(url.strip().casefold())
    host, path = (match["host"], match["path"]) if match else ("", url)
    # Hosts serve SSH under a second name, and Azure DevOps and Bitbucket Server under another path.
    path = re.sub(r"^(?:v3|scm)/|_git/", "", path)
    host = re.sub(r"^(?:ssh|altssh|www)\.", "", host)
    # Someone with two accounts gives the host an alias in SSH's configuration, such as `github.com-work`.
    host = re.sub(r"(\.(?:com|org))[-_][^.]*$", r"\1", host)
    return f"{host}/{path}"


def root_of(named: Sequence[str], written: Iterable[str]) -> str:
    """The top of the git repository, unless more of the `written` paths exist from a folder nearer to the named ones.

    That is so for an old tree that was copied into the checkout, and where there is no git.
    """
    start = Path(os.path.commonpath(named))
    top = folders.repository_of(str(start))
    # Without git nothing says where the tree ends, so a folder above counts only if a path leads back in from it.
    candidates = [top] if top else []
    candidates += [each for each in (start, *start.parents) if not top or each.is_relative_to(top)]
    paths = {path.strip("/") for path in written if path.strip("./") and ".." not in Path(path).parts}

    def found_from(folder: Path) -> int:
        is_ours = bool(top) or folder.is_relative_to(Path.cwd())
        reached = (folder / path for path in paths)
        return sum(os.path.exists(each) and (is_ours or each.is_relative_to(start)) for each in reached)

    return str(max(candidates, key=found_from))


def remotes_of(root: str) -> list[str]:
    """The URLs as they are written, and as git rewrites them by `insteadOf`."""
    if not os.path.lexists(Path(root, ".git")):
        return []
    urls = []
    for command in (["remote", "-v"], ["config", "--get-regexp", r"^remote\..*\.url$"]):
        try:
            listed = git.ask(root, *command).stdout
        except OSError:
            return []
        urls += [words[1] for line in listed.splitlines() if len(words := line.split()) > 1]
    return urls
