"""Judges the deletion of each object that a change drops or replaces."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from webhook.commands.breakage import Breakage
from webhook.commands.sides import Sides
from webhook.engine.engine import Engine
from webhook.engine.model import Op
from webhook.engine.rule import IN_FILES
from webhook.engine.verdict import Judged, Verdict
from webhook.repo.census import Census
from webhook.repo.inventory import Entry
from webhook.repo.pruning import Pruning, lost_with_namespaces
from webhook.repo.traces import trace_of
from webhook.repo.world import NAMESPACE_KIND, FileWorld
from webhook.reports.results import ObjectOutcome, Removal
from webhook.syntax.text import printable


class Removals:
    def __init__(self, engine: Engine, sides: Sides, breakage: Breakage, pruning: Pruning) -> None:
        self._engine, self._sides, self._lines = engine, sides, sides.lines
        self._breakage, self.pruning = breakage, pruning

    def outcomes(self, now: Callable[[str], str]) -> Iterator[ObjectOutcome]:
        if self._breakage.hides_deletions or not self._sides.history.gone:
            return
        gone = [each for each in self._sides.history.gone if not self._breakage.may_hold(each)]
        pruned = dict.fromkeys(filter(self.pruning.deletes, gone))
        # Among plain files, a Namespace that the facts still hold is kept elsewhere.
        lost = [each for each in pruned if each.build or each.ref not in self._sides.facts.by_ref]
        pairs = ((new, old) for new, olds in self._sides.history.earlier.items() for old in olds)
        moved = {old for new, old in pairs if new.tree.identity != old.tree.identity}
        swept = lost_with_namespaces(lost, self._sides.deployed_before, moved)
        removals = {each: Removal.ORPHANED for each in gone if not self.pruning.may_hide(each)}
        removals |= {each: Removal.WITH_NAMESPACE if inside else Removal.PRUNED for each, inside in swept.items()}
        for entry, removal in (removals | dict.fromkeys(pruned, Removal.PRUNED)).items():
            stored = self._sides.as_stored(entry)
            findings = () if removal is Removal.ORPHANED else self.of_deleting(entry, stored, removal)
            verdict = Verdict(replace(stored.change, op=Op.DELETE), stored.edits, findings, stored.by_rule)
            subject, trace = self._lines.subject(entry), printable(trace_of(entry, now)) if findings else ""
            lines = [replace(each, trace=trace) for each in self._lines.of(entry, findings)]
            yield ObjectOutcome(entry.manifest, subject, verdict, lines, tree=entry.tree, removal=removal)

    def of_deleting(self, entry: Entry, stored: Verdict, removal: Removal | None, **why: bool) -> Sequence[Judged]:
        """`removal` is None for an object that is replaced."""
        reasons = {"goes_with_namespace": removal is Removal.WITH_NAMESPACE, "is_replaced": removal is None}
        change = replace(stored.defaulted, op=Op.DELETE, unknown=(), **reasons, **why)
        world = self.staying if removal is None else self.staying.around(self._sides.evidence(entry))
        if home := self._homes.get((entry.tree.entry, entry.tree.cluster, entry.ref.namespace)):
            world = world.with_namespace(home)
        return self._engine.judge(change, world, IN_FILES).findings

    @cached_property
    def staying(self) -> FileWorld:
        """A deletion is judged against all that stays. The facts are no part of that, since they still hold it."""
        namespaces = self._namespaces(self._sides.new.borrowed.by_all.values())
        census, sources = Census(self._sides.deployed), self._engine.sources_in_files
        return FileWorld(self._engine, [*namespaces, *self._sides.deployed], census, sources)

    @cached_property
    def _homes(self) -> dict[tuple[str, str, str], Entry]:
        """Each cluster's Namespaces by name, as they are when objects in them are deleted."""
        namespaces = self._namespaces(self._sides.deployed)
        return {(each.tree.entry, each.tree.cluster, each.ref.name): each for each in namespaces}

    def _namespaces(self, staying: Iterable[Entry]) -> list[Entry]:
        """With those that go, since an exception's selector may need one that goes together with its objects."""
        return [each for each in (*self._sides.history.gone, *staying) if each.ref[:2] == NAMESPACE_KIND]
