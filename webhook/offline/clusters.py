"""The cluster that some files or one build are applied to: the objects that rules, schemas and policies read."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from webhook.engine.engine import Engine
from webhook.engine.facts import StoredFacts
from webhook.engine.fields import Malformed
from webhook.engine.namespaces import NAMESPACES
from webhook.engine.resources import CRD, NAMESPACE
from webhook.loader.rewrites import Rewrite
from webhook.offline.apiserver import ApiServer
from webhook.offline.inventory import Entry, Identity, Inventory

NAMESPACE_KIND = (NAMESPACE.group, NAMESPACE.kind)
_CRD_KIND = (CRD.group, CRD.kind)


class Withholding(Enum):
    MALFORMED = "is malformed"
    DEFINED_TWICE = "has two definitions"
    REWRITTEN = "is changed by a kustomization"


class Withheld(NamedTuple):
    """An object on which nothing may rest, and the place that shows why."""

    entry: Entry
    reason: Withholding
    place: str


class Cluster:
    def __init__(self, engine: Engine, entries: Mapping[Identity, Entry], *, complete: bool = False) -> None:
        self.entries = entries
        self._complete = complete
        self._secret_fields = engine.secret_fields
        kinds = {NAMESPACE_KIND, *((source.resource.group, source.resource.kind) for source in engine.sources)}
        read = {identity: entry for identity, entry in entries.items() if identity[:2] in kinds}
        self.withheld = {identity: held for identity, entry in read.items() if (held := _withheld(entry, engine))}
        usable = (entry.object for identity, entry in read.items() if identity not in self.withheld)
        self.facts = StoredFacts.of(engine.sources, usable, complete=False)

    @cached_property
    def api_server(self) -> ApiServer:
        usable = (each for key, each in self.entries.items() if key not in self.withheld or key[:2] == _CRD_KIND)
        return ApiServer((entry.object for entry in usable), self._secret_fields, complete=self._complete)


def with_borrowed(inventories: Sequence[Inventory], facts: Mapping[Identity, Entry]) -> dict[Identity, Entry]:
    """The facts, and the Namespaces and CRDs on which all builds that define them agree."""
    definitions: dict[Identity, list[Entry]] = defaultdict(list)
    for inventory in inventories if len(inventories) > 1 else ():
        for identity, entry in inventory.by_identity.items():
            if identity[:2] in (NAMESPACE_KIND, _CRD_KIND):
                definitions[identity] += [entry, *entry.rivals]
    shared = dict(facts)
    for identity, (first, *others) in definitions.items():
        if not (rivals := _disagreeing(first, others)):
            shared[identity] = first
        elif identity[:2] == NAMESPACE_KIND:
            shared.setdefault(identity, dataclasses.replace(first, rivals=rivals))
    return shared


def _withheld(entry: Entry, engine: Engine) -> Withheld | None:
    if malformed := engine.undecodable(entry.object):
        return Withheld(entry, Withholding.MALFORMED, entry.manifest.place(malformed[0].path))
    if entry.rivals and (rivals := _disagreeing(entry, entry.rivals)):
        return Withheld(entry, Withholding.DEFINED_TWICE, rivals[0].manifest.place())
    if entry.identity[:2] == NAMESPACE_KIND:
        for rewrite in filter(
            _changes_what_is_inherited, (each for e in (entry, *entry.rivals) for each in e.rewrites)
        ):
            return Withheld(entry, Withholding.REWRITTEN, "{}:{}".format(*rewrite.locate()))
    return None


def _disagreeing(first: Entry, others: Iterable[Entry]) -> list[Entry]:
    """Namespaces may differ in what no rule reads, such as an annotation for Argo CD."""

    def essence(entry: Entry) -> object:
        try:
            return NAMESPACES.keep(entry.object) if first.identity[:2] == NAMESPACE_KIND else entry.object.get("spec")
        except Malformed:
            return entry

    return [each for each in others if essence(each) != essence(first)]


def _changes_what_is_inherited(rewrite: Rewrite) -> bool:
    match rewrite.path:
        case ("metadata", "annotations", str(key)):
            return bool(NAMESPACES.keep({"metadata": {"annotations": {key: ""}}}).annotations)
        case path:
            return path == ("metadata", "annotations")[: len(path)]
