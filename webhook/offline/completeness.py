"""With `--complete`: reports references to objects that are nowhere in the files or the facts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

import msgspec

from webhook.engine.engine import Engine
from webhook.engine.facts import Source, StoredFacts
from webhook.engine.model import Change, Finding
from webhook.loader.placeholders import holds_placeholder
from webhook.loader.rewrites import NAME
from webhook.offline.inventory import Entry
from webhook.offline.results import MISSING_REFERENCE
from webhook.packs.config_connector.catalog import Catalog
from webhook.packs.config_connector.links import links_in
from webhook.syntax.text import quote

T = TypeVar("T")


class _NotingFacts(StoredFacts):
    """Notes what the rules asked for in vain."""

    misses: list[tuple[Source[Any], str, str]]

    def get(self, source: Source[T], name: str, namespace: str = "") -> T | None:
        if (value := super().get(source, name, namespace)) is None:
            self.misses.append((source, namespace, name))
        return value


class Completeness:
    """`entries` are those of every build, since an app often refers to what another build holds."""

    def __init__(self, engine: Engine, catalog: Catalog, entries: Sequence[Entry]) -> None:
        self._engine, self._catalog = engine, catalog
        objects = (entry.object for entry in entries if entry.placed)
        self._facts = _NotingFacts(StoredFacts.of(engine.sources, objects, complete=True).stores.values())
        # By kind and name, the namespaces. An empty one may be any.
        self._held: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        # The kinds of which an object may have any name.
        self._open: set[str] = set()
        for entry in entries:
            _, kind, namespace, name = entry.identity
            self._held[kind][name].add("" if holds_placeholder(namespace) else namespace)
            if holds_placeholder(name) or entry.rewrite_of(NAME):
                self._open.add(kind)

    def findings(self, change: Change, reported: Sequence[Finding]) -> Iterator[Finding]:
        yield from self._of_rules(change, {(each.path, each.message) for each in reported})
        if self._catalog.get(change.group, change.kind):
            faulted = {each.path for each in reported}
            for link in links_in(change, self._catalog):
                if link.path not in faulted and self._is_absent(link.kinds, link.namespace, link.name):
                    where = f" in namespace {quote(link.namespace)}" if link.namespace else ""
                    message = f"there is no {link.noun} {quote(link.name)}{where}, so this object waits for ever"
                    remedy = self._suggestion(link.kinds, link.namespace, link.name) or "add it, or use `external`"
                    yield Finding(
                        link.path, (link.name, link.namespace), message, remedy, rule=MISSING_REFERENCE, denies=True
                    )

    def _of_rules(self, change: Change, reported: set[tuple[object, str]]) -> Iterator[Finding]:
        """What the rules say of an absent object. Of a present one they would miss the status."""
        self._facts.misses = []
        for finding in self._engine.validate(change, self._facts).findings:
            if finding.error or (finding.path, finding.message) in reported:
                continue
            needs = next((rule.needs for rule in self._engine.active_rules if rule.id == finding.rule), ())
            for source, namespace, name in self._facts.misses:
                if source in needs and (source.only_name or quote(name) in finding.message):
                    if self._is_absent([source.resource.kind], namespace, name):
                        hint = self._suggestion([source.resource.kind], namespace, name)
                        yield msgspec.structs.replace(finding, remedy=hint or finding.remedy)
                    break

    def _is_absent(self, kinds: Iterable[str], namespace: str, name: str) -> bool:
        for kind in self._held.keys() & kinds:
            namespaces = self._held[kind].get(name, set())
            if kind in self._open or (namespaces and (not namespace or namespaces & {"", namespace})):
                return False
        return True

    def _suggestion(self, kinds: Iterable[str], namespace: str, name: str) -> str:
        held = [self._held[kind] for kind in self._held.keys() & kinds]
        if elsewhere := sorted(each for names in held for each in names.get(name, ())):
            return f"there is one in namespace {quote(elsewhere[0])}"
        near = {each for names in held for each in names if not namespace or names[each] & {"", namespace}}
        close = get_close_matches(name[:253], sorted(near), n=1)
        return f"did you mean {quote(close[0])}?" if close else ""
