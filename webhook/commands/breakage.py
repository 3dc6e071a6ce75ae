"""Tells the files and builds that a change breaks from those that were broken before it."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from webhook.commands.pairing import pair_off
from webhook.engine.model import metadata_text
from webhook.repo.documents import ReadError
from webhook.repo.inventory import Entry
from webhook.repo.reader import Fault, Tree
from webhook.repo.sources import Trees

# What differs in an error once its file has moved or grown: the folders of paths, and the numbers of lines.
_PLACE = re.compile(r"(?<![^\s'\"])[^\s'\"]*/|(?:line |:)\d+")


class _Trouble(NamedTuple):
    """An error of a tree, or a fault of its deployer. `file` is its path in the new tree."""

    tree: Tree
    what: ReadError | Fault
    file: str

    @property
    def wording(self) -> str:
        return _PLACE.sub("", self.what.message)

    @property
    def in_its_place(self) -> object:
        return self.wording, self.tree.name, self.file


class Breakage:
    def __init__(self, trees: Trees, *, compares: bool) -> None:
        # For each tree, the errors and the faults of its deployer that it already had.
        self._old: dict[Tree, list[ReadError | Fault]] = defaultdict(list)
        before = _troubles(trees.old, trees.now)
        self._unusable = {each.what for each in before}
        if compares:
            unpaired = self._pair(_troubles(trees.inputs), before, {tree.name for tree in trees.inputs})
            self._unusable = {
                each.what for each in unpaired if isinstance(each.what, ReadError) and each.what.file in trees.exports
            }
            self._pair(_troubles([trees.facts]), _troubles(filter(None, [trees.old_facts]), trees.now), set())
        old = [(tree, each) for tree, found in self._old.items() for each in found]
        failures = [(tree, each) for tree, each in old if isinstance(each, ReadError) or each.is_certain]
        self.old_broken = len({tree if tree.build or isinstance(each, Fault) else each.file for tree, each in failures})
        self.old_warnings = len(old) - len(failures)
        broken = [tree for tree in trees.inputs if tree.is_deployed and tree.errors]
        # What can no longer be read may hold any object.
        self.hides_deletions = any(map(self.new_errors, broken))
        self._stuck = _written_in(broken) - _written_in(trees.old)
        self._unread = {each.file for each in _troubles(tree for tree in broken if not tree.build)}
        self._unread_before = {each.file for each in before if not each.tree.build}
        unbuilt = (tree for tree in trees.old if tree.errors or tree.faults or tree.unrendered)
        self._unbuilt_before = {tree.name for tree in unbuilt if tree.is_deployed and not tree.manifests}

    def new_errors(self, tree: Tree) -> list[ReadError]:
        return [each for each in tree.errors if each not in self._old[tree]]

    def errors_of_old(self, tree: Tree) -> list[ReadError]:
        """A change may mend a file, but an export that is cut off would pass for a cluster that holds less."""
        return [each for each in tree.errors if each in self._unusable]

    def new_faults(self, tree: Tree) -> list[Fault]:
        return [each for each in tree.faults if each not in self._old[tree]]

    def may_hold(self, gone: Entry) -> bool:
        """Whether an object that is not seen any more may be in a file or a build that is still broken."""
        is_stuck = any(kind == gone.ref.kind and name in gone.ref.name for kind, name in self._stuck)
        return is_stuck or (not gone.build and os.path.relpath(gone.manifest.file) in self._unread)

    def hid(self, entry: Entry) -> bool:
        """Whether the old tree may have held an object unseen, in a file or a build that could not be read."""
        if entry.build:
            return bool(self._unbuilt_before) and any(
                each.name in self._unbuilt_before for each in entry.tree.lineage()
            )
        return bool(self._unread_before) and os.path.relpath(entry.manifest.file) in self._unread_before

    def _pair(self, news: list[_Trouble], olds: list[_Trouble], staying: set[object]) -> list[_Trouble]:
        """First each in its place. What is left of a build or a file that is gone may then have moved.

        Gives the old ones that the change has mended.
        """
        # The deployed ones are taken first, since they excuse any other.
        is_deployed = attrgetter("tree.is_deployed")
        kept, news, olds = pair_off(news, sorted(olds, key=is_deployed), attrgetter("in_its_place"), _excuses)
        moved = [each for each in olds if each.tree.name not in staying or not os.path.lexists(each.file)]
        in_place = [each for each in olds if each not in moved]
        kept_elsewhere, _, mended = pair_off(news, sorted(moved, key=is_deployed), attrgetter("wording"), _excuses)
        for each in (*kept, *kept_elsewhere):
            self._old[each.tree].append(each.what)
        return in_place + mended


def _excuses(old: _Trouble, new: _Trouble) -> bool:
    """To deploy what was broken and not deployed is to break something."""
    return old.tree.is_deployed >= new.tree.is_deployed


def _troubles(trees: Iterable[Tree], now: Callable[[str], str] = str) -> list[_Trouble]:
    found = []
    for tree in trees:
        found += [_Trouble(tree, each, os.path.relpath(now(each.file) or os.curdir)) for each in tree.errors]
        # A deployer is known by its name, wherever it is written.
        found += [_Trouble(tree, each, os.curdir) for each in tree.faults]
    return found


def _written_in(trees: Sequence[Tree]) -> set[tuple[str, str]]:
    objects = (each.object for tree in trees for each in tree.unbuilt)
    return {(obj["kind"], name) for obj in objects if (name := metadata_text(obj, "name"))}
