"""The two sides of a change: what each holds, and which old object each new one was."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from webhook.commands.lines import Lines
from webhook.engine.engine import Engine
from webhook.engine.model import Doubt, Ref, is_exported
from webhook.engine.resources import CRD, NAMESPACE
from webhook.engine.rule import Stage
from webhook.engine.verdict import Verdict
from webhook.engine.world import StoredWorld
from webhook.repo.census import Census
from webhook.repo.evidence import Evidence
from webhook.repo.history import History
from webhook.repo.inventory import Entry, Inventory, Placing, placing_for
from webhook.repo.link_index import LinkIndex
from webhook.repo.reader import Tree
from webhook.repo.sources import Trees
from webhook.repo.world import NAMESPACE_KIND, Borrowed, FileWorld

DEFAULTS = frozenset({Stage.DEFAULT})


class Options(NamedTuple):
    namespace: str = ""
    variables: Mapping[str, str] = {}
    # Whether the objects are to be printed. Each must then be admitted, however old its fault is. And they may still
    # go through Flux or envsubst, which may have a value for `${NAME:=x}`.
    for_printing: bool = False
    complete: bool = False
    strict: bool = False


class _Side:
    """The new trees or the old, with their facts."""

    def __init__(
        self, engine: Engine, inventories: Sequence[Inventory], facts: Inventory, placing: Placing, *, complete: bool
    ) -> None:
        self._engine, self._facts = engine, facts
        self.inventories = {each.tree: each for each in inventories}
        self.entries = [entry for each in inventories for entry in each.entries]
        self.borrowed = Borrowed(inventories, facts.by_ref)
        self._clusters: dict[tuple[str, str], list[Inventory]] = defaultdict(list)
        for each in inventories:
            self._clusters[each.tree.entry, each.tree.cluster].append(each)
        self._of_cluster = cache(self._compared_across)
        # What could not be read may hold any object, so nothing is called absent.
        is_whole = not any(tree.errors for tree in (facts.tree, *self.inventories) if tree.is_deployed)
        self.links = LinkIndex(engine, inventories, facts, placing)
        self.census = Census([*facts.entries, *self.entries], self.links.roster) if complete and is_whole else None

    def world(self, tree: Tree, lent: Mapping[Ref, Entry] = {}) -> FileWorld:
        held = {**lent, **self.borrowed.by(tree), **self.inventories[tree].by_ref}
        world = FileWorld(self._engine, held.values(), self.census)
        if tree.build and tree.is_deployed and len(self._clusters[key := (tree.entry, tree.cluster)]) > 1:
            world.stores |= self._of_cluster(key).stores
        return world

    def _compared_across(self, cluster: tuple[str, str]) -> StoredWorld:
        """Two objects may stand for one cloud resource though different builds send them to a cluster."""
        entries = (entry for each in (self._facts, *self._clusters[cluster]) for entry in each.by_ref.values())
        sources = [source for source in self._engine.sources if source.stands_for]
        return StoredWorld.of(sources, (each.object for each in entries), complete=False)


class Sides:
    def __init__(self, engine: Engine, trees: Trees, options: Options) -> None:
        self._engine, self.trees, self.options = engine, trees, options
        placing = placing_for(
            engine,
            [trees.facts, *trees.inputs],
            options.namespace,
            options.variables,
            variable_defaults=not options.for_printing,
        )
        self._placing = placing
        self.inputs, self._old_inputs = (
            [Inventory(tree, placing) for tree in each] for each in (trees.inputs, trees.old)
        )
        self.facts = Inventory(trees.facts, placing)
        self.old_facts = Inventory(trees.old_facts, placing) if trees.old_facts else self.facts
        self.new = _Side(engine, self.inputs, self.facts, placing, complete=options.complete)
        self._old_entries = [entry for each in self._old_inputs for entry in each.entries]
        self.lines = Lines(engine, chain(self.new.entries, self.facts.entries, self._old_entries))
        stored = list(filter(self._can_be_stored, self._old_entries))
        # Only builds of the old tree can show that something was dropped. Against an export, every object counts.
        was_built = any(tree.build for tree in trees.old)
        self.deployed = [each for each in self.new.entries if each.tree.is_deployed or not was_built]
        self.deployed_before = [each for each in stored if each.tree.is_deployed]
        self.history = History(self.deployed, self.deployed_before)
        if parked := [each for each in self.new.entries if was_built and not each.tree.is_deployed]:
            # These are in no cluster, but a fault that they already had is still not this change's.
            self.history.earlier |= History(parked, [each for each in stored if not each.tree.is_deployed]).earlier
        self._may_be_partial = not (was_built or trees.base)
        self.world_before = cache(self._world_before)

    @cached_property
    def old(self) -> _Side:
        complete = self.options.complete and bool(self._old_entries)
        return _Side(self._engine, self._old_inputs, self.old_facts, self._placing, complete=complete)

    def evidence(self, entry: Entry) -> Evidence:
        before = self.old.links if self._old_entries else None
        return Evidence(entry, self.new.links, self.new.census, before, self.history.earlier)

    def as_stored(self, old: Entry) -> Verdict:
        """With the defaults that it got when it was created. An export already has them."""
        stages = frozenset() if is_exported(old.object) else DEFAULTS
        change = old.change()
        change = replace(change, unknown=tuple(each for each in change.unknown if each.doubt is Doubt.PLACEHOLDER))
        return self._engine.judge(change, self.old_worlds[old.tree], stages)

    def namesakes(self, entry: Entry, was_unknown: bool) -> list[Entry]:
        """Old objects that no update replaces, and whose faults this one may still have.

        Those are malformed or have no name, or it is not known that both of the two are deployed.
        """
        olds = self._old_by_name.get((entry.ref.kind, entry.ref.name), [])
        if was_unknown or not entry.tree.is_deployed:
            return olds
        alike = (each for each in olds if each.ref == entry.ref and each.tree.is_deployed)
        return [each for each in alike if not (each.ref.name and self._can_be_stored(each))]

    @cached_property
    def _old_by_name(self) -> dict[tuple[str, str], list[Entry]]:
        found = defaultdict(list)
        for entry in self._old_entries:
            found[entry.ref.kind, entry.ref.name].append(entry)
        return found

    def _can_be_stored(self, entry: Entry) -> bool:
        return not self._engine.undecodable(entry.written)

    def _shared_by_new(self) -> dict[Ref, Entry]:
        return self.new.borrowed.by_all | (self.inputs[0].by_ref if len(self.inputs) == 1 else {})

    def _world_before(self, tree: Tree) -> FileWorld:
        """Plain files that `--old` names may be only the objects, without the Namespaces and CRDs that they had."""
        shared = self._shared_by_new() if self._may_be_partial else {}
        return self.old.world(
            tree, {ref: each for ref, each in shared.items() if ref.kind in (NAMESPACE.kind, CRD.kind)}
        )

    @cached_property
    def old_worlds(self) -> dict[Tree, FileWorld]:
        """What the old objects got their defaults from. A Namespace that the old tree lacks is taken from the new."""

        def sound(entries: Mapping[Ref, Entry]) -> dict[Ref, Entry]:
            return {ref: each for ref, each in entries.items() if self._can_be_stored(each)}

        old, facts = self._old_inputs, self.old_facts
        namespaces = {ref: entry for ref, entry in self._shared_by_new().items() if ref[:2] == NAMESPACE_KIND}
        if facts is not self.facts:
            namespaces |= sound({ref: entry for ref, entry in facts.by_ref.items() if ref[:2] == NAMESPACE_KIND})
        borrowed = Borrowed(old, {}, self._can_be_stored)
        worlds = ((each.tree, namespaces | borrowed.by(each.tree) | sound(each.by_ref)) for each in old if each.entries)
        return {tree: FileWorld(self._engine, entries.values()) for tree, entries in worlds}
