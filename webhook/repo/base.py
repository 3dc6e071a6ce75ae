"""A temporary copy of a repository as it was where the working tree left a ref, written from git's objects."""

import os
import re
import shutil
import stat
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from webhook.engine.errors import InputError
from webhook.repo import folders, git, limits
from webhook.repo.reader import Tree
from webhook.syntax.text import quote

_LINK, _SUBMODULE, _PROGRAM = "120000", "160000", "100755"
# One file of `git ls-files -t --stage --debug -z`.
_INDEXED = re.compile(
    r"(?P<tag>.) \d+ (?P<id>\w+) \d\t(?P<path>[^\0]*)\0"
    r".*\n  mtime: (?P<seconds>\d+):.*\n.*\n.*\n  size: (?P<size>\d+).*\n"
)
_DEEPEN = "run `git fetch --unshallow`, or set `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab"


class _Blob(NamedTuple):
    mode: str
    id: str
    path: str


class Base:
    """The copy lasts as long as this object, since the line of a finding is only looked up when it is reported."""

    def __init__(self, ref: str, paths: Sequence[str]) -> None:
        self.ref, self._top = ref, _top_of(paths)
        self._is_absolute = any(map(os.path.isabs, paths))
        commit = _merge_base(self._top, ref)
        try:
            scratch = os.path.realpath(tempfile.mkdtemp(prefix="gatehouse-"))
            weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
            # It keeps its name, which a chart's release and kustomize's ValueAddTransformer may take.
            self._copy = os.path.join(scratch, Path(self._top).name)
            self._write(self._top, commit)
        except OSError as error:
            remedy = "set TMPDIR to a folder that can be written and has room"
            raise InputError(f"--since cannot make its temporary copy: {error.strerror}; {remedy}") from error

    def then(self, path: str) -> str:
        """Where a path of the working tree is in the copy. Empty for one outside the repository."""
        real = Path(os.path.realpath(path))
        return str(self._copy / real.relative_to(self._top)) if real.is_relative_to(self._top) else ""

    def now(self, path: str) -> str:
        """A path of the copy, as reports name it in the working tree."""
        if not f"{path}/".startswith(f"{self._copy}/"):
            return path
        real = self._top + path.removeprefix(self._copy)
        return real if self._is_absolute else os.path.relpath(real)

    def in_text(self, text: str) -> str:
        """For a message that may name files of the copy."""
        return re.sub(rf"{re.escape(self._copy)}[^\s:'\"]*", lambda path: self.now(path[0]), text)

    def relabel(self, trees: Iterable[Tree]) -> None:
        """Makes trees that were read from the copy name their places as the working tree does."""
        for tree in trees:
            tree.now, tree.build = self.now, self.now(tree.build)
            tree.manifests = list(map(tree.labelled, tree.manifests))
            tree.deployer = tree.deployer and tree.labelled(tree.deployer)
            tree.faults = [each._replace(message=self.in_text(each.message)) for each in tree.faults]
            tree.errors = [
                each._replace(file=self.now(each.file), message=self.in_text(each.message)) for each in tree.errors
            ]

    def _write(self, top: str, commit: str) -> None:
        copy = Path(self._copy + top.removeprefix(self._top))
        # A build may use what lies below a `.git`, and no more.
        (copy / ".git").mkdir(parents=True)
        index = {each["path"]: each for each in _INDEXED.finditer(_answer(top, "ls-files", "-tsz", "--debug"))}
        # What a sparse checkout leaves out has not been deleted.
        left_out = {path for path, each in index.items() if each["tag"] == "S" and not os.path.lexists(f"{top}/{path}")}
        listed = [each for each in _listing(top, commit) if each.path not in left_out]
        for folder in {os.path.dirname(each.path) for each in listed}:
            (copy / folder).mkdir(parents=True, exist_ok=True)
        links = {}
        for blob, content in _contents(top, [each for each in listed if each.mode != _SUBMODULE]):
            file = os.path.join(top, blob.path)
            if blob.mode == _LINK and not _is_plain_file(file, content):
                links[blob.path] = os.fsdecode(content.replace(b"\0", b""))
            else:
                (copy / blob.path).write_bytes(_as_checked_out(blob, content, file, index.get(blob.path)))
                if blob.mode == _PROGRAM:
                    (copy / blob.path).chmod(0o700)
        for submodule in (each for each in listed if each.mode == _SUBMODULE):
            (copy / submodule.path).mkdir(exist_ok=True)
            if os.path.lexists(os.path.join(top, submodule.path, ".git")):
                self._write(os.path.join(top, submodule.path), submodule.id)
        # Links come last, so that nothing is written through one.
        for path, target in links.items():
            is_ours = target.startswith(f"{self._top}/")
            with suppress(FileExistsError):
                (copy / path).symlink_to(self._copy + target.removeprefix(self._top) if is_ours else target)


def _top_of(paths: Sequence[str]) -> str:
    tops = {path: folders.repository_of(path) for path in paths}
    for path, top in tops.items():
        if top is None:
            raise InputError(f"--since: {path} is in no git repository; name the earlier tree with --old instead")
    outermost = min(map(str, tops.values()), key=len)
    if not all(top and top.is_relative_to(outermost) for top in tops.values()):
        raise InputError("--since: the paths are in different git repositories; check each by itself")
    return outermost


def _merge_base(top: str, ref: str) -> str:
    try:
        commit, merging = _commit(top, ref), _resolved(top, "MERGE_HEAD")
    except OSError as error:
        remedy = "install it, or name the earlier tree with --old instead"
        raise InputError(f"--since cannot run git: {error.strerror}; {remedy}") from error
    # In the middle of a merge, the working tree already holds the other side's commits.
    heads = filter(None, ["HEAD", merging])
    if commit and (found := git.ask(top, "merge-base", commit, *heads).stdout.strip()):
        return found
    raise InputError(f"--since: {_why_no_base(top, ref, is_commit=bool(commit))}")


def _why_no_base(top: str, ref: str, *, is_commit: bool) -> str:
    is_shallow = _answer(top, "rev-parse", "--is-shallow-repository").strip() == "true"
    if not is_commit:
        fetch = "git fetch origin BRANCH:refs/remotes/origin/BRANCH"
        remedy = f"correct it, or fetch it with `{fetch}`"
        if is_shallow:
            remedy = f"if it is spelt right, {_DEEPEN}. In a clone of one branch, also run `{fetch}`"
        return f"this {'shallow ' * is_shallow}clone has no commit {quote(ref)}; {remedy}"
    if not _resolved(top, "HEAD"):
        return "this branch has no commit yet; leave out --since to check everything"
    if is_shallow:
        return f"this shallow clone lacks the commit at which it left {quote(ref)}; {_DEEPEN}"
    return f"{quote(ref)} shares no history with HEAD; name the branch that this one is for"


def _commit(top: str, ref: str) -> str:
    """Empty if there is none. No ref starts with a dash, and git would take it for an option."""
    if not ref or ref.startswith(("-", "^")):
        return ""
    # In two steps, since a suffix would become a part of the text in `:/text`.
    return (named := _resolved(top, ref)) and _resolved(top, f"{named}^{{commit}}")


def _resolved(top: str, name: str) -> str:
    return git.ask(top, "rev-parse", "--verify", "--quiet", name).stdout.strip()


def _answer(top: str, *arguments: str) -> str:
    if (done := git.ask(top, *arguments)).returncode:
        cause = done.stderr.strip().partition("\n")[0].removeprefix("fatal: ")
        raise InputError(f"--since: git cannot read the repository at {top}: {cause}; mend it, or clone it again")
    return done.stdout


def _incomplete(top: str, what: str) -> InputError:
    remedy = "clone it without --depth and --filter, or check out that commit once so that git fetches it"
    return InputError(f"--since: the clone at {top} lacks {what}; {remedy}")


def _listing(top: str, commit: str) -> Iterator[_Blob]:
    if (listed := git.ask(top, "ls-tree", "-r", "-z", commit)).returncode:
        raise _incomplete(top, f"the files of the commit {commit}")
    for line in filter(None, listed.stdout.split("\0")):
        about, _, path = line.partition("\t")
        mode, _, name = about.split()
        # git would check out no such path either.
        if {"", os.curdir, os.pardir, ".git"}.isdisjoint(path.casefold().split("/")):
            yield _Blob(mode, name, path)


def _contents(top: str, blobs: Sequence[_Blob]) -> Iterator[tuple[_Blob, bytes]]:
    """Of a file that is too large to be read, just enough to be so in the copy too."""
    with tempfile.TemporaryFile() as wanted:
        wanted.write("".join(f"{each.id}\n" for each in blobs).encode())
        wanted.seek(0)
        process = git.start(top, "cat-file", "--batch", "--buffer", stdin=wanted.fileno())
    with process:
        assert process.stdout
        for blob in blobs:
            if len(header := process.stdout.readline().split()) != 3:
                raise _incomplete(top, f"{quote(blob.path)} as it was at the merge base")
            content = process.stdout.read(min(int(header[2]), limits.MAX_FILE_BYTES + 1))
            rest = int(header[2]) - len(content) + len("\n")
            while skipped := process.stdout.read(min(rest, limits.MIB)):
                rest -= len(skipped)
            yield blob, content


def _as_checked_out(blob: _Blob, content: bytes, file: str, indexed: re.Match[str] | None) -> bytes:
    """A checkout may convert line ends, or run a filter such as git-crypt or LFS. That is no change of the file."""
    with suppress(OSError):
        status = os.lstat(file)
        if stat.S_ISREG(status.st_mode) and len(content) != status.st_size <= limits.MAX_FILE_BYTES:
            present, now = Path(file).read_bytes(), (blob.id, str(status.st_size), str(int(status.st_mtime)))
            if present.replace(b"\r\n", b"\n") == content or (
                indexed and indexed.group("id", "size", "seconds") == now
            ):
                return present
    return content


def _is_plain_file(file: str, content: bytes) -> bool:
    """Where a system has no links, git checks one out as a file that holds its target."""
    with suppress(OSError):
        return (
            os.lstat(file).st_size == len(content) and not os.path.islink(file) and Path(file).read_bytes() == content
        )
    return False
