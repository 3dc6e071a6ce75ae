"""Indexes objects by what they make and use, whether they are built or only drafted.

Objects meet at targets. Each makes itself and perhaps more, and uses what it names, its Namespace and the CRDs of its
group. Two that may stand for one thing elsewhere, such as a cloud resource, both make a target for that.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import product, starmap
from typing import Any, NamedTuple

from msgspec.structs import replace

from webhook.engine.engine import Engine
from webhook.engine.fields import Malformed
from webhook.engine.links import Made
from webhook.engine.model import Ref
from webhook.engine.resources import CRD, NAMESPACE, SECRET, defined_kind
from webhook.engine.world import Source
from webhook.repo.drafts import Draft
from webhook.repo.inventory import Entry
from webhook.repo.targets import ANY, DEFINED, STOOD_FOR, UNIVERSAL, LooseTarget, TargetIndex


class _Ends(NamedTuple):
    """The targets of one object."""

    makes: dict[LooseTarget, Made]
    names: list[LooseTarget]
    # The Namespaces that it inherits from or selects among.
    homes: list[LooseTarget]
    looked_up: list[LooseTarget]


class Meetings:
    def __init__(self, engine: Engine) -> None:
        self._links = engine.links()
        self._inquiring = [rule for rule in engine.active_rules if rule.looks_up]
        self._sources: dict[str, list[Source[Any]]] = defaultdict(list)
        for source in {*engine.sources, *engine.sources_in_files}:
            self._sources[source.resource.kind].append(source)
        self.ends = cache(self._find_ends)
        self.makers, self.users = TargetIndex(), TargetIndex()
        # The objects that may not make what they seem to, such as those of a draft that a patch may change or delete.
        self.unsure: set[Entry] = set()

    def add(self, entry: Entry) -> None:
        ends = self.ends(entry)
        self.makers.add(ends.makes, entry)
        self.users.add([*ends.names, *ends.homes, *ends.looked_up, LooseTarget(DEFINED, "", entry.ref.group)], entry)
        if any(each.name == ANY for each in ends.homes):
            # It may not select the namespace of a user.
            self.unsure.add(entry)
        for draft in entry.tree.drafts:
            if draft.patches(entry.ref.kind):
                self._add_patched(entry, draft)
            if draft.patches(entry.ref.kind) or entry.ref.kind in draft.generated:
                self.unsure.add(entry)

    def _add_patched(self, entry: Entry, draft: Draft) -> None:
        """A patch may put any of its texts into a name or a namespace, and may change the kind of a reference."""
        ends, itself = self.ends(entry), LooseTarget.of(entry.ref)
        written = [each for each in (*ends.makes, *ends.names) if each.kind not in UNIVERSAL]
        texts = [LooseTarget.of(Ref("", "", word, word)) for word in draft.words]
        names = {each.name for each in (*written, *texts)}
        namespaces = {itself.namespace, *filter(None, (each.namespace for each in written))}
        namespaces.update(each.namespace for each in texts if draft.moves_namespaces)
        kinds = {each.kind for each in ends.makes if each.kind not in (itself.kind, *UNIVERSAL)}
        kinds |= {SECRET.kind} if self._links.makes_more_than_itself(entry.ref[:2]) else set()
        self.makers.add(starmap(LooseTarget, product(kinds, namespaces, names)), entry)
        self.makers.add((each._replace(name=ANY) for each in self.stands_for(entry)), entry)
        if itself.kind not in (NAMESPACE.kind, CRD.kind):
            self.users.add(starmap(LooseTarget, product([ANY], namespaces, names)), entry)
        if itself.namespace:
            self.makers.add((itself._replace(namespace=each) for each in namespaces), entry)
            self.users.add((LooseTarget(NAMESPACE.kind, "", each or ANY) for each in namespaces), entry)

    def as_others_see(self, entry: Entry) -> Iterator[tuple[LooseTarget, object]]:
        """Each target that the object makes, with what matters of it elsewhere, such as a Secret's keys."""
        kept = []
        for source in self._sources[entry.ref.kind]:
            with suppress(Malformed):
                kept.append(source.keep(entry.object))
        seen = entry.manifest.content() if entry.ref.kind in (NAMESPACE.kind, CRD.kind) else repr(kept)
        for target, made in self.ends(entry).makes.items():
            yield target, (replace(made, path=()), made.target[:2] == entry.ref[:2] and seen)

    def stands_for(self, entry: Entry) -> Iterator[LooseTarget]:
        for stands_for in filter(None, (each.stands_for for each in self._sources[entry.ref.kind])):
            with suppress(Malformed):
                # The kind takes the place of the namespace, since only objects of one kind are compared.
                yield LooseTarget.of(Ref("", STOOD_FOR, entry.ref.kind, stands_for(entry.object)))

    def _find_ends(self, entry: Entry) -> _Ends:
        change, ref = entry.written, entry.ref
        itself, *others = self._links.makes(change)
        makes = {LooseTarget.of(each.target): each for each in others} | {LooseTarget.of(ref): itself}
        makes |= dict.fromkeys(self.stands_for(entry), itself)
        if ref.kind == CRD.kind and (defined := defined_kind(entry.object)):
            makes |= {LooseTarget(DEFINED, "", name): itself for name in (defined[0], f"{defined[1]}.{defined[0]}")}
        # What makes a Secret in every namespace may select among them.
        selects = any(each.selectors for each in others)
        homes = [LooseTarget.of(Ref("", NAMESPACE.kind, "", ref.namespace or ANY))] if ref.namespace or selects else []
        looked_up = (
            each
            for rule in self._inquiring
            if rule.looks_up and rule.takes(ref.group)
            for each in rule.looks_up(change)
        )
        return _Ends(
            makes,
            [LooseTarget.of(each.target) for each in self._links.uses(change)],
            homes,
            list(map(LooseTarget.of, looked_up)),
        )
