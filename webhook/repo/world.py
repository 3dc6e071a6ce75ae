"""The cluster that some files or one build are applied to: the objects that rules, schemas and policies read."""

import copy
import dataclasses
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from webhook.engine.engine import Engine
from webhook.engine.fields import Malformed
from webhook.engine.links import Absent, BrokenLink, End, Made
from webhook.engine.model import Change, Ref
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.resources import CRD, NAMESPACE
from webhook.engine.world import FactMissing, Gap, Holdings, Source, StoredWorld, Why, stores_of
from webhook.repo.census import Census
from webhook.repo.evidence import Evidence
from webhook.repo.inventory import Entry, Inventory
from webhook.repo.reader import Tree
from webhook.repo.rewrites import Rewrite

T = TypeVar("T")

NAMESPACE_KIND = (NAMESPACE.group, NAMESPACE.kind)
_CRD_KIND = (CRD.group, CRD.kind)


class Withheld(NamedTuple):
    """An object that rules must not read, such as a Namespace with two definitions, and the place that shows why."""

    entry: Entry
    why: Why
    place: str


class FileWorld(StoredWorld):
    """With a `census`, the files are all that there is. Without one, what they lack is unknown."""

    def __init__(
        self,
        engine: Engine,
        entries: Collection[Entry],
        census: Census | None = None,
        sources: Sequence[Source[Any]] = (),
    ) -> None:
        sources = sources or engine.sources
        kinds = {NAMESPACE_KIND, *((source.resource.group, source.resource.kind) for source in sources)}
        read = [entry for entry in entries if entry.ref[:2] in kinds]
        self.withheld = {entry.ref: held for entry in read if (held := _withheld(entry, engine))}
        super().__init__(
            stores_of(sources, (each.object for each in read if each.ref not in self.withheld), complete=False)
        )
        self._engine, self._entries, self._census = engine, entries, census
        self._derived: dict[object, Any] = {}
        self._evidence: Evidence | None = None

    def get(self, source: Source[T], name: str, namespace: str = "") -> T | None:
        """What a build lacks, such as a store or a ProxyClass, another may send to the same cluster."""
        value = super().get(source, name, namespace)
        if value is not None or not self._evidence or (source.resource.namespaced and not namespace):
            return value
        # Namespaces are lent by `Borrowed`, which knows why one is withheld.
        if (ref := _ref(source, name, namespace))[:2] != NAMESPACE_KIND and ref not in self.withheld:
            with suppress(Malformed):
                kept = [source.keep(each.object) for each in self._evidence.in_other_builds(ref)]
                return kept[0] if kept and kept.count(kept[0]) == len(kept) else None
        return None

    def withheld_for(self, missing: FactMissing) -> Withheld | None:
        return self.withheld.get(_ref(missing.source, missing.name))

    def absence(self, source: Source[Any], name: str, namespace: str = "") -> Absent | None:
        ref = _ref(source, name, namespace)
        absent = self._census.absence(ref) if self._census else None
        return self._evidence.with_place(ref, absent) if absent and self._evidence else absent

    def gap(self, missing: FactMissing) -> Gap:
        held = self.withheld_for(missing)
        return Gap(missing, held.why, held.place) if held else Gap(missing, Why.NOT_GIVEN)

    def around(self, evidence: Evidence) -> "FileWorld":
        """The same world as one object sees it. Which others it may meet depends on where it is written."""
        seen = copy.copy(self)
        seen._evidence = evidence
        return seen

    def with_namespace(self, entry: Entry) -> "FileWorld":
        """The same world with no Namespace but this one, where several clusters may each have one of its name."""
        seen = copy.copy(self)
        [store] = stores_of([NAMESPACES], [] if _withheld(entry, self._engine) else [entry.object], complete=False)
        seen.stores = self.stores | {NAMESPACES: store}
        return seen

    def broken_links(self) -> Sequence[BrokenLink]:
        return self._evidence.broken_links if self._evidence else ()

    def left_behind(self, change: Change) -> Iterable[tuple[Made, list[End]]]:
        return self._evidence.left_behind(change) if self._evidence else ()

    def rivals(self) -> Iterable[tuple[Made, End]]:
        return self._evidence.rivals() if self._evidence else ()

    def users_of(self, target: Ref) -> Sequence[End]:
        return self._evidence.users_of(target) if self._evidence else ()

    def makers_of(self, target: Ref) -> Sequence[End]:
        return self._evidence.makers_of(target) if self._evidence else ()

    def derived(self, make: Callable[[Holdings], T]) -> T:
        if make not in self._derived:
            usable = (
                each.object for each in self._entries if each.ref not in self.withheld or each.ref[:2] == _CRD_KIND
            )
            engine, complete = self._engine, self._census is not None
            self._derived[make] = make(Holdings(usable, complete, engine.secret_fields, engine.plans.kinds))
        made: T = self._derived[make]
        return made


def _ref(source: Source[Any], name: str, namespace: str = "") -> Ref:
    return Ref(source.resource.group, source.resource.kind, namespace, name)


class Borrowed:
    """What a build may take from others: first from those of its own cluster, and last from those not deployed."""

    def __init__(
        self, inventories: Sequence[Inventory], facts: Mapping[Ref, Entry], usable: Callable[[Entry], bool] = bool
    ) -> None:
        def shared(lenders: Iterable[Inventory], facts: Mapping[Ref, Entry]) -> dict[Ref, Entry]:
            found = _with_borrowed(list(lenders) if len(inventories) > 1 else [], facts)
            return {ref: entry for ref, entry in found.items() if usable(entry)}

        clusters: dict[tuple[str, str], list[Inventory]] = defaultdict(list)
        for each in inventories:
            clusters[each.tree.entry, each.tree.cluster].append(each)
        self.by_all = shared((each for each in inventories if not each.tree.is_deployed), {})
        self.by_all |= shared((each for each in inventories if each.tree.is_deployed), facts)
        self._by_cluster = {key: shared(group, {}) for key, group in clusters.items() if len(group) > 1}

    def by(self, tree: Tree) -> dict[Ref, Entry]:
        near = self._by_cluster.get((tree.entry, tree.cluster), {})
        return self.by_all | {ref: entry for ref, entry in near.items() if not entry.rivals}


def _with_borrowed(inventories: Sequence[Inventory], facts: Mapping[Ref, Entry]) -> dict[Ref, Entry]:
    """The facts, and the Namespaces and CRDs on which all builds that define them agree."""
    definitions: dict[Ref, list[Entry]] = defaultdict(list)
    for inventory in inventories:
        for ref, entry in inventory.by_ref.items():
            if ref[:2] in (NAMESPACE_KIND, _CRD_KIND):
                definitions[ref] += [entry, *entry.rivals]
    shared = dict(facts)
    for ref, (first, *others) in definitions.items():
        if not (rivals := _disagreeing(first, others)):
            shared[ref] = first
        elif ref[:2] == NAMESPACE_KIND:
            shared.setdefault(ref, dataclasses.replace(first, rivals=rivals))
    return shared


def _withheld(entry: Entry, engine: Engine) -> Withheld | None:
    if malformed := engine.undecodable(entry.written):
        return Withheld(entry, Why.MALFORMED, entry.manifest.place(malformed[0].path))
    if entry.rivals and (rivals := _disagreeing(entry, entry.rivals)):
        return Withheld(entry, Why.DEFINED_TWICE, rivals[0].manifest.place())
    if entry.ref[:2] == NAMESPACE_KIND:
        for rewrite in filter(
            _changes_what_is_inherited, (each for e in (entry, *entry.rivals) for each in e.rewrites)
        ):
            return Withheld(entry, Why.REWRITTEN, rewrite.place())
    return None


def _disagreeing(first: Entry, others: Iterable[Entry]) -> list[Entry]:
    """Namespaces may differ in what no rule reads, such as an annotation for Argo CD."""

    def essence(entry: Entry) -> object:
        try:
            return NAMESPACES.keep(entry.object) if first.ref[:2] == NAMESPACE_KIND else entry.object.get("spec")
        except Malformed:
            return entry

    return [each for each in others if essence(each) != essence(first)]


def _changes_what_is_inherited(rewrite: Rewrite) -> bool:
    match rewrite.path:
        case ("metadata", "annotations", str(key)):
            return bool(NAMESPACES.keep({"metadata": {"annotations": {key: ""}}}).annotations)
        case path:
            return path == ("metadata", "annotations")[: len(path)]
