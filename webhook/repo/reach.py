"""Which objects go to the same cluster. Builds of different clusters, and overlays that are alternatives, do not."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from webhook.engine.resources import CRD, NAMESPACE
from webhook.repo.inventory import Entry
from webhook.repo.kustomizations import NAMES, Kustomization
from webhook.repo.reader import Tree

_HOLDS_ALTERNATIVES = {"clusters", "overlays", "environments", "envs"}
_STAGE = re.compile(r"(?<![a-z])(prod|production|staging|stage|dev|development|test|qa|uat)(?![a-z])")


class Reach:
    """An object's homes are the entry points that lead to it.

    For a file that is read as it is, those are the outermost kustomizations that include it, or else its folder.
    """

    def __init__(self, entries: Sequence[Entry], trees: Iterable[Tree], facts: Tree | None) -> None:
        self._entries, self._facts = entries, facts
        self._listed_by: dict[str, list[str]] = defaultdict(list)
        self.kustomizations: dict[str, Kustomization] = {}
        for tree in trees:
            for each in (each for each in tree.kustomizations if not each.at):
                paths = [each.folder, *each.members]
                folder, *members = map(os.path.abspath, map(tree.now, paths)) if tree.now else paths
                self.kustomizations[folder] = each
                for member in members:
                    self._listed_by[member].append(folder)
        self._real = cache(os.path.realpath)
        self._homes_of_file = cache(self._find_homes)
        self._homes_of_folder = cache(lambda folder: frozenset([self._real(folder)]))
        self._are_alternatives = cache(self._compare)

    def homes(self, entry: Entry) -> frozenset[str]:
        return frozenset([entry.tree.entry]) if entry.tree.build else self._homes_of_file(entry.manifest.file)

    def is_listed(self, entry: Entry) -> bool:
        """What a kustomization holds itself, such as a generator, counts as listed."""
        if entry.tree.build or not self.kustomizations:
            return bool(entry.tree.build)
        return self._real(entry.manifest.file) in self._listed_by or entry.manifest.file.endswith(NAMES)

    def are_apart(self, one: Entry, other: Entry) -> bool:
        """Facts, and files beside builds, do not say where they go."""
        if one.tree is other.tree and (one.tree.build or one.manifest.file == other.manifest.file):
            return False
        if self._facts in (one.tree, other.tree) or bool(one.tree.build) != bool(other.tree.build):
            return False
        if (one.tree.cluster, one.tree.is_deployed) != (other.tree.cluster, other.tree.is_deployed):
            return True
        return self._are_alternatives(self.homes(one), self.homes(other))

    def are_together(self, one: Entry, other: Entry) -> bool:
        """Two entry points may be apps of one cluster, or two clusters. They are neither together nor apart."""
        if self.are_apart(one, other):
            return False
        is_loose = not (self.is_listed(one) and self.is_listed(other))
        return is_loose or not self.homes(one).isdisjoint(self.homes(other))

    def are_beside(self, one: Entry, other: Entry) -> bool:
        """In one build, or in one folder."""
        if one.tree is not other.tree or self.are_apart(one, other):
            return False
        return bool(one.tree.build) or os.path.dirname(one.manifest.file) == os.path.dirname(other.manifest.file)

    def _find_homes(self, file: str) -> frozenset[str]:
        if not self._listed_by:
            # Resolving a path takes a system call for each step, and folders are far fewer than files.
            return self._homes_of_folder(os.path.dirname(file))
        real = self._real(file)
        found = list(self._listed_by.get(real, [os.path.dirname(real)]))
        for folder in found:
            found += [each for each in self._listed_by.get(folder, ()) if each not in found]
        return frozenset([folder for folder in found if folder not in self._listed_by] or found)

    def _compare(self, homes: frozenset[str], others: frozenset[str]) -> bool:
        return homes.isdisjoint(others) and all(
            _are_named_as_alternatives(home, other) or not self._contents[home].isdisjoint(self._contents[other])
            for home in homes
            for other in others
        )

    @cached_property
    def _contents(self) -> dict[str, set[object]]:
        """Two entry points that share a file or define one object are alternatives. Apps may share a Namespace."""
        contents: dict[str, set[object]] = defaultdict(set)
        for entry in self._entries:
            if entry.ref.kind not in (NAMESPACE.kind, CRD.kind) and self.is_listed(entry):
                for home in self.homes(entry):
                    contents[home].add(entry.manifest.file)
                    contents[home].update([entry.ref] * entry.placed)
        return contents


def _are_named_as_alternatives(home: str, other: str) -> bool:
    """As `clusters/east` and `clusters/west` are, or `prod/shop` and `staging/shop`."""
    steps, others = home.split("/"), other.split("/")
    shared = next((at for at, (one, two) in enumerate(zip(steps, others, strict=False)) if one != two), None)
    if shared is None:
        return False
    stages, other_stages = (set(_STAGE.findall("/".join(each[shared:]))) for each in (steps, others))
    are_stages = bool(stages and other_stages and stages.isdisjoint(other_stages))
    return are_stages or not _HOLDS_ALTERNATIVES.isdisjoint(steps[:shared][-1:])
