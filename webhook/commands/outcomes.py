"""Judges each object of the new trees, as an update where it has an earlier self."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from webhook.commands.breakage import Breakage
from webhook.commands.costs import judge_within_limits
from webhook.commands.old_faults import OldFaults
from webhook.commands.removals import Removals
from webhook.commands.sides import DEFAULTS, Sides
from webhook.engine.engine import Engine
from webhook.engine.model import Change, Doubt, is_exported, value_at
from webhook.engine.rule import IN_FILES, Stage
from webhook.engine.unknowns import overlap
from webhook.engine.verdict import Severity, Verdict
from webhook.engine.world import FactMissing, Why
from webhook.isolation.budget import Watch
from webhook.repo.evidence import Evidence
from webhook.repo.inventory import Entry, Inventory
from webhook.repo.pruning import is_replaced
from webhook.repo.world import NAMESPACE_KIND, FileWorld
from webhook.reports.results import ObjectOutcome, ObjectUpdate, ReportLine

_DEFINITIONS = frozenset({Stage.DEFINITIONS})


class _EarlierSelf(NamedTuple):
    entry: Entry
    # With the defaults that it got when it was created.
    stored: Verdict
    # False where the old tree defines it twice and the objects are to be printed, which must not rest on a guess.
    is_certain: bool


class Outcomes:
    def __init__(
        self, engine: Engine, sides: Sides, breakage: Breakage, removals: Removals, old_faults: OldFaults
    ) -> None:
        self._engine, self._sides, self._lines, self._base = engine, sides, sides.lines, sides.trees.base
        self._breakage, self._removals, self._old_faults = breakage, removals, old_faults
        self._compares_faults = not sides.options.for_printing
        self._malformed_facts: dict[Entry, None] = {}

    def of(self, inventory: Inventory, watch: Watch) -> Iterator[ObjectOutcome]:
        if not inventory.entries or inventory.tree.is_unaffected:
            return
        world = self._sides.new.world(inventory.tree)
        for ref, withheld in world.withheld.items():
            if withheld.why is Why.MALFORMED and withheld.entry is self._sides.facts.by_ref.get(ref):
                self._malformed_facts[withheld.entry] = None
        for entry in inventory.entries:
            yield self._outcome(entry, world, watch)

    def faults_in_facts(self) -> Iterator[ReportLine]:
        for entry in self._malformed_facts:
            lines = self._malformed(entry)
            if self._sides.old_facts is not self._sides.facts and (old := self._sides.old_facts.by_ref.get(entry.ref)):
                lines = self._old_faults.without(self._malformed(old), lines)
            yield from (replace(line, severity=Severity.UNEVALUATED) for line in lines)

    def _outcome(self, entry: Entry, world: FileWorld, watch: Watch) -> ObjectOutcome:
        olds = self._sides.history.earlier.get(entry, [])
        earlier = self._earlier_self(entry, olds) if olds else None
        change, obstacles, old_is_known = entry.change(), [], True
        if earlier and earlier.is_certain:
            change, old_is_known = self._over(entry, earlier.stored), not earlier.stored.lacks
            obstacles = self._obstacles(entry, earlier.entry, earlier.stored, world)
        elif olds and self._compares(olds[0]):
            obstacles = self._defined_twice(olds[0], olds[1:], self._sides.old_worlds[olds[0].tree])
        verdict, lines = self._judged(entry, change, world.around(self._sides.evidence(entry)), watch)
        was_unknown = not olds and self._breakage.hid(entry)
        if lines and self._compares_faults:
            if earlier:
                lines = self._introduced(entry, lines, earlier.entry, earlier.stored, world, watch)
            elif namesakes := self._sides.namesakes(entry, was_unknown):
                lines = self._introduced(entry, lines, _likeliest(entry, namesakes), None, world, watch)
        lines = obstacles + lines
        update = self._update(entry, verdict, earlier, world) if earlier else None
        if update and update.recreated:
            found = self._removals.of_deleting(entry, update.before, None, goes_with_deployer=update.goes_with_deployer)
            lines += self._lines.of(entry, found)
        if not entry.tree.is_deployed:
            lines = [each for each in lines if _stands_undeployed(each)]
        lacks_namespace = verdict.lacks is not None or not old_is_known
        subject, is_deployed = self._lines.subject(entry), entry.tree.is_deployed
        return ObjectOutcome(
            entry.manifest,
            subject,
            verdict,
            tuple(lines),
            lacks_namespace,
            entry.build,
            is_deployed,
            entry.tree,
            update,
            was_unknown=was_unknown,
        )

    def _earlier_self(self, entry: Entry, olds: Sequence[Entry]) -> _EarlierSelf:
        old = _likeliest(entry, olds)
        return _EarlierSelf(old, self._sides.as_stored(old), is_certain=len(olds) == 1 or self._compares_faults)

    def _update(self, entry: Entry, verdict: Verdict, earlier: _EarlierSelf, world: FileWorld) -> ObjectUpdate:
        old, before = earlier.entry, earlier.stored
        goes = self._removals.pruning.deletes_with_deployer(old)
        if old.object == entry.object and not goes:
            return ObjectUpdate(before, is_changed=False)
        change, unknown = verdict.defaulted, [each.path for each in (*verdict.change.unknown, *before.change.unknown)]
        fixed = [path for rule_set in self._engine.rule_sets for path in rule_set.fixed_changes(change)]
        fixed = [path for path in fixed if not any(overlap(path, each) for each in unknown)]
        if earlier.is_certain and entry.tree.is_deployed and (goes or is_replaced(old, entry, bool(fixed))):
            return ObjectUpdate(before, True, fixed, self._engine.judge(entry.change(), world, DEFAULTS), goes)
        return ObjectUpdate(before, True, fixed)

    def _obstacles(self, entry: Entry, old: Entry, stored: Verdict, world: FileWorld) -> list[ReportLine]:
        """Why the old object's defaults are unknown. That only matters once the change touches one of those fields."""
        if not (errors := [each for each in stored.findings if each.error]):
            return []
        lines = self._lines_of(entry, replace(stored, findings=errors), self._sides.old_worlds[old.tree])
        paths = (each.path for each in stored.unfilled)
        if not self._compares_faults or any(value_at(old.object, at) != value_at(entry.object, at) for at in paths):
            return list(map(self._shown, lines))
        if entry.tree.is_deployed and stored.lacks and world.get(stored.lacks.source, stored.lacks.name) is None:
            self._old_faults.note(lines)
        return []

    def _over(self, entry: Entry, stored: Verdict) -> Change:
        unfilled = [each._replace(doubt=Doubt.UNFILLED_BEFORE) for each in stored.unfilled if stored.lacks]
        return replace(entry.change(stored.defaulted.new).with_unknown(unfilled), ratchets=not self._compares_faults)

    def _judged(self, entry: Entry, change: Change, world: FileWorld, watch: Watch) -> tuple[Verdict, list[ReportLine]]:
        lines = []
        if entry.rivals and any(map(self._compares, (entry, *entry.rivals))):
            lines += self._defined_twice(entry, entry.rivals, world)
        verdict = judge_within_limits(self._engine, change, world, IN_FILES, watch)
        if verdict.findings or verdict.lacks:
            lines += self._lines_of(entry, verdict, world)
        return verdict, lines

    def _introduced(
        self, entry: Entry, lines: list[ReportLine], old: Entry, stored: Verdict | None, world: FileWorld, watch: Watch
    ) -> list[ReportLine]:
        """Leaves out what the old object would be told, among the old objects, if it were applied again."""
        change = self._over(old, stored) if stored else old.change()
        # The first of several definitions is the one that has the others as rivals.
        first = self._sides.old.inventories[old.tree].by_ref.get(old.ref, old)
        old = dataclasses.replace(old, rivals=first.rivals if len(first.rivals) >= len(entry.rivals) else [])
        # An export holds only some of what its cluster does.
        if is_exported(old.object):
            world = world.around(Evidence(old, self._sides.new.links, self._sides.new.census))
        else:
            world = self._sides.world_before(old.tree).around(
                Evidence(old, self._sides.old.links, self._sides.old.census)
            )
        _, before = self._judged(old, change, world, watch)
        lines = [each for each in lines if entry.tree.is_deployed or _stands_undeployed(each)]
        return self._old_faults.without(before, lines, is_exact=bool(self._engine.secrecy(entry.object)))

    def _shown(self, line: ReportLine) -> ReportLine:
        """A line about the old tree may name the kustomizations there."""
        if not self._base:
            return line
        return replace(line, message=self._base.in_text(line.message), remedy=self._base.in_text(line.remedy))

    def _malformed(self, entry: Entry) -> list[ReportLine]:
        return self._lines.of(entry, self._engine.undecodable(entry.change()))

    def _lines_of(self, entry: Entry, verdict: Verdict, world: FileWorld) -> list[ReportLine]:
        """Where the Namespace is at fault, it has a line of its own, which stands for those of its objects."""
        held = verdict.lacks and world.withheld_for(verdict.lacks)
        if not held:
            return self._lines.of(entry, verdict.findings)
        own = self._lines.of(entry, [each for each in verdict.findings if not isinstance(each.error, FactMissing)])
        if held.why is Why.DEFINED_TWICE and (twice := self._defined_twice(held.entry, held.entry.rivals, world)):
            return own + twice
        inherited = self._lines.of(entry, [each for each in verdict.findings if isinstance(each.error, FactMissing)])
        return own + [replace(line, secondary=held.why is Why.MALFORMED) for line in inherited]

    def _compares(self, entry: Entry) -> bool:
        """Whether a second definition matters. For a Namespace, that shows only when an object needs it."""
        return entry.ref[:2] != NAMESPACE_KIND and self._engine.plans.of(entry.change(), IN_FILES).by_rule

    def _defined_twice(self, entry: Entry, rivals: Sequence[Entry], world: FileWorld) -> list[ReportLine]:
        # Only the first place is named, and finding a place takes a second parse.
        places = (rivals[0].manifest.place(), *(each.manifest.file for each in rivals[1:]))
        verdict = self._engine.judge(replace(entry.change(), other_definitions=places, unknown=()), world, _DEFINITIONS)
        return [replace(line, cause=f"{line.place} {line.subject}") for line in self._lines.of(entry, verdict.findings)]


def _likeliest(entry: Entry, olds: Sequence[Entry]) -> Entry:
    """That the old tree defines an object twice is no fault of the change."""
    return max(
        olds,
        key=lambda old: (
            old.object == entry.object,
            old.tree.name == entry.tree.name,
            old.ref == entry.ref,
            _annotations(old) == _annotations(entry),
        ),
    )


def _annotations(entry: Entry) -> object:
    return value_at(entry.object, ("metadata", "annotations"))


def _stands_undeployed(line: ReportLine) -> bool:
    """An object that nothing deploys lacks what a deployer would give it, such as a namespace. That is no fault."""
    return line.severity is not Severity.UNEVALUATED
