"""Pairs each object with its earlier self, and finds the objects that are gone."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import permutations
from pathlib import Path

from webhook.engine.model import Ref
from webhook.engine.resources import CRD, NAMESPACE
from webhook.repo.inventory import Entry
from webhook.syntax.placeholders import PLACEHOLDER


class History:
    """Several builds or apps may each hold an object of one name. Those are paired by where they are written."""

    def __init__(self, new: Sequence[Entry], old: Sequence[Entry]) -> None:
        # An object has more than one earlier self where it cannot be told which is the right one.
        self.earlier: dict[Entry, list[Entry]] = {}
        self.gone: list[Entry] = []
        # An old tree that was not built, such as an export, does not say which cluster it is.
        by_cluster = any(each.build for each in old)
        before = _by_ref(old, by_cluster)
        after = _by_ref(new, by_cluster) if before else {}
        self._apart = _different_clusters(after.values())
        for ref, olds in before.items():
            self._pair(after.get(ref, []), olds)
        # An object whose namespace or name is unknown on one side may be the same one.
        unpaired: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
        for entry in new if self.gone else ():
            if entry not in self.earlier:
                unpaired[_without_namespace(entry)].append(entry)
        self.gone = [
            entry
            for entry in self.gone
            if not any(_is_vague(entry) or _is_vague(each) for each in unpaired.get(_without_namespace(entry), ()))
        ]
        self._keep_those_of_unknown_name([each for group in unpaired.values() for each in group])

    def _keep_those_of_unknown_name(self, arrived: list[Entry]) -> None:
        nameless = [each for each in arrived if "${" in each.ref.name]
        self.gone = [
            old
            for old in self.gone
            if not any(_may_be(old, new) for new in (arrived if "${" in old.ref.name else nameless))
        ]

    def _pair(self, news: list[Entry], olds: list[Entry]) -> None:
        left = [old for old in olds if news and all((old.tree.entry, new.tree.entry) in self._apart for new in news)]
        self.gone += {each.tree.entry: each for each in left}.values()
        olds = [each for each in olds if each not in left]
        one_cluster = all(each.placed and not each.build for each in olds)
        if len(olds) == 1 and (one_cluster or len(news) == 1) and news:
            self.earlier |= dict.fromkeys(news, olds)
            return
        still_there = bool(news)
        # All that one entry point sends to one cluster is one set of objects, whichever of its builds holds them.
        entries = {each.tree.entry for each in news if each.tree.entry}
        homes = {each: _home(each) for each in (*news, *olds)} if news else {}
        for depth in range(max(map(len, homes.values()), default=0), 0, -1):
            candidates: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
            for entry in olds:
                candidates[homes[entry][-depth:]].append(entry)
            self.earlier |= {each: found for each in news if len(found := candidates[homes[each][-depth:]]) == 1}
            taken = {self.earlier[each][0] for each in news if each in self.earlier}
            news, olds = [each for each in news if each not in self.earlier], [e for e in olds if e not in taken]
        if news and olds:
            self.earlier |= dict.fromkeys(news, olds)
        elif not one_cluster:
            self.gone += {each.tree.entry or each: each for each in olds if each.tree.entry not in entries}.values()
        elif not still_there:
            self.gone += olds[:1]


def _by_ref(entries: Iterable[Entry], by_cluster: bool) -> dict[tuple[str, Ref], list[Entry]]:
    groups: dict[tuple[str, Ref], list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.ref.name:
            groups[entry.tree.cluster if by_cluster else "", entry.ref].append(entry)
    return groups


def _different_clusters(namesakes: Iterable[list[Entry]]) -> set[tuple[str, str]]:
    """The pairs of entry points that define one object. Apps of one cluster may share only a Namespace or a CRD."""
    sharing = {
        frozenset(each.tree.entry for each in group)
        for group in namesakes
        if group[0].ref.kind not in (NAMESPACE.kind, CRD.kind)
    }
    return {pair for entries in sharing for pair in permutations(entries, 2)}


def _home(entry: Entry) -> tuple[str, ...]:
    """The path of its file or its entry point, and then the names of the deployers that lead to it."""
    first, *others = entry.tree.lineage()
    deployers = (each.identity[1].name for each in others if each.identity)
    return *Path(os.path.abspath(first.build or entry.manifest.file)).parts, *deployers


def _without_namespace(entry: Entry) -> tuple[str, ...]:
    return entry.ref.group, entry.ref.kind, entry.ref.name


def _may_be(old: Entry, new: Entry) -> bool:
    """Whether the two are one object, for some value of the placeholders in the name of one."""
    if (old.tree.entry, old.tree.cluster, old.ref[:2]) != (new.tree.entry, new.tree.cluster, new.ref[:2]):
        return False
    if old.ref.namespace != new.ref.namespace and not (_is_vague(old) or _is_vague(new)):
        return False
    vague, known = (old.ref.name, new.ref.name) if "${" in old.ref.name else (new.ref.name, old.ref.name)
    return "${" not in known and fnmatchcase(known, PLACEHOLDER.sub("*", vague))


def _is_vague(entry: Entry) -> bool:
    return not entry.ref.namespace or "${" in entry.ref.namespace
