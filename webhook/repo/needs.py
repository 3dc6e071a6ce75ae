"""Chooses the builds that `--since` renders: those that a change affects, and those that judging them needs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from webhook.engine.engine import Engine
from webhook.engine.resources import CHART_RELEASE, CRD, NAMESPACE, SECRET
from webhook.repo.inventory import Entry, Inventory, Placing
from webhook.repo.meetings import Meetings
from webhook.repo.reach import Reach
from webhook.repo.reader import Tree
from webhook.repo.stand_ins import charts
from webhook.repo.targets import ANY, DEFINED, UNIVERSAL, LooseTarget, TargetIndex, twin_kinds
from webhook.repo.unlisted import unlisted


class _Meeting(NamedTuple):
    """An object, and a target at which it may meet others."""

    entry: Entry
    target: LooseTarget


class Needs:
    """`render` builds some trees that are only drafts so far, in place."""

    def __init__(
        self, engine: Engine, placing: Placing, render: Callable[[set[Tree]], None], *, complete: bool
    ) -> None:
        self._engine, self._placing, self._render = engine, placing, render
        self._meetings = Meetings(engine)
        self._makers, self._users, self._ends = self._meetings.makers, self._meetings.users, self._meetings.ends
        self._is_complete = complete
        self._inventories: dict[tuple[Tree, bool], Inventory] = {}
        self._with_charts = cache(lambda held: [*held.entries, *charts(held.tree, held.entries)])
        # By their name, the new tree and the old.
        self._twins: dict[object, list[Tree]] = defaultdict(list)
        self._was_made: set[LooseTarget] = set()
        self._reach = Reach([], [], None)

    def meet(self, new: Sequence[Tree], old: Sequence[Tree]) -> set[Tree]:
        """Renders what is needed, in both trees. Gives the new trees that cannot be judged, and need not be."""
        for tree in (*new, *old):
            self._twins[tree.name].append(tree)
        self._need(twins[0] for twins in self._twins.values() if not _are_the_same_drafts(twins))
        if not any(tree.drafts for tree in new):
            return set()
        entries = [entry for tree in new for entry in self._entries(tree)]
        self._reach = Reach(entries, new, None)
        for entry in entries:
            self._meetings.add(entry)
        after, before = (
            [each for tree in side if not tree.drafts for each in self._entries(tree)] for side in (new, old)
        )
        arrived, left = _only_in(after, before), _only_in(before, after)
        affected = {entry.tree for entry in (*arrived, *left)} | self._affected(arrived, left)
        affected |= self._lost_with_namespaces(arrived, left, new) | self._in_want_of_unlisted(new, old)
        for tree in self._need(affected).intersection(new):
            for entry in self._entries(tree):
                self._meetings.add(entry)
        self._need({each for tree in affected for each in self._support(tree)})
        self._need(self._witnesses(entries))
        names = {tree.name for tree in affected}
        others = (tree for tree in new if tree.name not in names)
        return {tree for tree in others if tree.drafts or any(each.drafts for each in self._support(tree))}

    def _need(self, trees: Iterable[Tree]) -> set[Tree]:
        """Gives those that had yet to be rendered."""
        self._render(drafts := {twin for tree in trees for twin in self._twins[tree.name] if twin.drafts})
        return drafts

    def _entries(self, tree: Tree) -> list[Entry]:
        return self._with_charts(self._inventory(tree))

    def _inventory(self, tree: Tree) -> Inventory:
        if (key := (tree, bool(tree.drafts))) not in self._inventories:
            self._inventories[key] = Inventory(tree, self._placing)
        return self._inventories[key]

    def _trees_at(self, index: TargetIndex, meetings: Iterable[_Meeting]) -> set[Tree]:
        # The objects of one build all reach the same others.
        distinct = {(entry.tree if entry.build else entry, target): entry for entry, target in meetings}
        return {
            other.tree
            for (_, target), entry in distinct.items()
            for other in index.at(target)
            if self._is_complete or target.kind in UNIVERSAL or not self._reach.are_apart(entry, other)
        }

    def _affected(self, arrived: list[Entry], left: list[Entry]) -> set[Tree]:
        """The trees whose objects may be told something else than before, though they have not changed."""

        def changed(ends_of: Callable[[Entry], Iterable[tuple[LooseTarget, object]]]) -> list[_Meeting]:
            after, before = (
                {(_place(entry), *end): _Meeting(entry, end[0]) for entry in side for end in ends_of(entry)}
                for side in (arrived, left)
            )
            return [after.get(key) or before[key] for key in after.keys() ^ before.keys()]

        remade = changed(self._meetings.as_others_see)
        named = changed(lambda entry: dict.fromkeys(self._ends(entry).names).items())
        self._was_made = {target for entry in left for target in self._ends(entry).makes}
        # What a Namespace passes on may decide which cloud resource an object stands for.
        inhabitants = (entry for _, each in remade if each.kind == NAMESPACE.kind for entry in self._users.at(each))
        shared = [_Meeting(entry, target) for entry in inhabitants for target in self._meetings.stands_for(entry)]
        # Whether two objects clash over a Secret depends on more than what each makes.
        made = (_Meeting(entry, target) for entry in (*arrived, *left) for target in self._ends(entry).makes)
        shared += (each for each in made if each.target.kind == SECRET.kind)
        affected = self._trees_at(self._users, remade) | self._trees_at(self._makers, [*remade, *named, *shared])
        return affected | self._in_want_of({each.target for each in (*remade, *named)})

    def _in_want_of(self, targets: Iterable[LooseTarget]) -> set[Tree]:
        """The trees with a use that nothing makes, and to which one of these is a clue."""
        found = set()
        for target in (each for each in targets if each.kind not in UNIVERSAL):
            kinds = self._users.kinds if target.kind == CHART_RELEASE.kind else [*twin_kinds(target), ANY]
            for used in self._users.around(target, kinds):
                if target.may_be_meant_by(used, by_any_name=False):
                    naming = (each for each in self._users.exactly_at(used) if used not in self._ends(each).looked_up)
                    found |= {each.tree for each in naming if not self._is_made_for(each, used)}
        return found

    def _in_want_of_unlisted(self, new: Sequence[Tree], old: Sequence[Tree]) -> set[Tree]:
        """An object may need what a changed file makes, although the kustomization beside it does not list it."""
        after, before = (
            unlisted(side, (self._inventory(tree) for tree in side if tree.kustomizations), self._placing)
            for side in (new, old)
        )
        changed = [*_only_in(after, before), *_only_in(before, after)]
        made = [_Meeting(entry, target) for entry in changed for target in self._ends(entry).makes]
        users = self._trees_at(self._users, made) | self._in_want_of({each.target for each in made})
        return users | {entry.tree for entry in changed}

    def _lost_with_namespaces(self, arrived: list[Entry], left: list[Entry], new: Sequence[Tree]) -> set[Tree]:
        """A deployer that goes with its Namespace takes its objects along, which may be Namespaces in their turn."""
        staying = set(map(_place, arrived))
        gone = {each.ref.name for each in left if each.ref.kind == NAMESPACE.kind and _place(each) not in staying}
        return set(new) if any(tree.identity and tree.identity[1].namespace in gone for tree in new) else set()

    def _support(self, tree: Tree) -> set[Tree]:
        """The trees that hold what the objects of this one, before or after the change, are judged against."""
        found: set[Tree] = set()
        wanted: list[_Meeting] = []
        lacking: dict[LooseTarget, Entry] = {}
        entries = [each for twin in self._twins[tree.name] for each in self._entries(twin)]
        for entry in entries:
            ends = self._ends(entry)
            secrets = (each for each in ends.makes if each.kind == SECRET.kind)
            wanted += (_Meeting(entry, each) for each in (*ends.names, *ends.looked_up, *secrets))
            # The removal of a target is reported as that, and needs no clue.
            unmade = (each for each in ends.names if self._is_complete or each not in self._was_made)
            lacking |= {each: entry for each in unmade if not self._is_made_for(entry, each)}
            if any(hook.has_secret_name for hook in self._engine.plans.hooks.get(entry.ref[:2], ())):
                # A name that is a secret in one document is hidden in all.
                found.update(each.tree for each in self._makers.at(LooseTarget.of(entry.ref._replace(namespace=""))))
        clues = [_Meeting(entry, clue) for used, entry in lacking.items() for clue in self._clues_to(used)]
        if any(each.kind == SECRET.kind for each in lacking):
            # Any Secret of its own build is a clue too, if nothing else uses that.
            clues += (each for each in wanted if each.target in self._ends(each.entry).makes)
        for home in {home for entry in entries for home in self._ends(entry).homes}:
            found |= self._lenders(tree, home)
        for group, kind in {entry.ref[:2] for entry in entries}:
            # The other CRDs of its group show whether a kind without one is misspelt.
            own, siblings = (LooseTarget(DEFINED, "", name) for name in (f"{kind}.{group}", group))
            found |= self._lenders(tree, own) or self._lenders(tree, siblings)
        return found | self._trees_at(self._makers, [*wanted, *clues]) | self._trees_at(self._users, clues)

    def _lenders(self, tree: Tree, target: LooseTarget) -> set[Tree]:
        """A build takes a Namespace or a CRD from itself, or else from its own cluster, or else from any."""
        makers = list(self._makers.at(target))
        sure = {each.tree for each in makers if each not in self._meetings.unsure and target.name != ANY}
        if any(each.name == tree.name for each in sure):
            return {tree}
        near = {each.tree for each in makers if (each.tree.entry, each.tree.cluster) == (tree.entry, tree.cluster)}
        return near if near & sure else {each.tree for each in makers}

    def _clues_to(self, used: LooseTarget) -> list[LooseTarget]:
        made = self._makers.around(used, [*twin_kinds(used), CHART_RELEASE.kind])
        return [each for each in made if each.may_be_meant_by(used, by_any_name=self._is_complete)]

    def _witnesses(self, entries: list[Entry]) -> Iterator[Tree]:
        """Entry points that share an object or a file are taken for different clusters, so one such has to be seen."""
        rendered = {tree.entry for twins in self._twins.values() for tree in twins if not tree.drafts}
        holders: dict[object, dict[str, Tree]] = defaultdict(dict)
        for entry in entries:
            if entry.tree.entry in rendered and entry.ref.kind not in (NAMESPACE.kind, CRD.kind):
                holders[entry.ref][entry.tree.entry] = holders[entry.manifest.file][entry.tree.entry] = entry.tree
        by_entry_points: dict[frozenset[str], list[list[Tree]]] = defaultdict(list)
        for trees in (each for each in holders.values() if len(each) > 1):
            by_entry_points[frozenset(trees)].append(list(trees.values()))
        for choices in by_entry_points.values():
            yield from min(choices, key=lambda trees: sum(bool(tree.drafts) for tree in trees))

    def _is_made_for(self, user: Entry, target: LooseTarget) -> bool:
        """Whether that is certain."""
        makers = (*self._makers.exactly_at(target), *self._makers.exactly_at(target._replace(namespace="")))
        return any(each not in self._meetings.unsure and not self._reach.are_apart(user, each) for each in makers)


def _place(entry: Entry) -> object:
    return entry.tree.name, entry.tree.cluster, entry.tree.is_deployed, entry.ref


def _only_in(entries: Iterable[Entry], others: Iterable[Entry]) -> list[Entry]:
    held = {(_place(each), each.manifest.content()) for each in others}
    return [each for each in entries if (_place(each), each.manifest.content()) not in held]


def _are_the_same_drafts(twins: Sequence[Tree]) -> bool:
    def inputs(tree: Tree) -> object:
        objects = [each and each.content() for each in (tree.deployer, *tree.consulted, *tree.manifests)]
        return [each.digest for each in tree.drafts], objects, tree.is_deployed, tree.cluster, tree.namespace

    return len(twins) == 2 and all(each.drafts for each in twins) and inputs(twins[0]) == inputs(twins[1])
