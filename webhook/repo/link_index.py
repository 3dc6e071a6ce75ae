"""Who makes and who uses each thing, in all the files together. No look-up grows with the number of objects."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import chain, islice
from typing import Generic, TypeVar

import msgspec
from msgspec.structs import replace

from webhook.engine.engine import Engine
from webhook.engine.links import NAME_PATH, End, Made, Use, ref_to
from webhook.engine.model import Change, Ref, metadata_map
from webhook.engine.namespaces import NAME_LABEL
from webhook.engine.resources import NAMESPACE as NAMESPACE_RESOURCE
from webhook.repo.inventory import Entry, Inventory, Placing
from webhook.repo.kustomizations import GENERATORS_HASH, NAMES
from webhook.repo.reach import Reach
from webhook.repo.rewrites import NAMESPACE
from webhook.repo.snapshots import ABRIDGED, Roster
from webhook.repo.stand_ins import charts, generated
from webhook.repo.unlisted import unlisted
from webhook.syntax.near_names import NearNames, differ_by_a_word, is_slip
from webhook.syntax.placeholders import PLACEHOLDER

T = TypeVar("T", Use, Made)

# The most ends that one look-up gives.
MAX_ENDS = 64
_Kind = tuple[str, str]


class Held(msgspec.Struct, Generic[T], frozen=True, gc=False):
    """A use or a product, with the object that has it."""

    entry: Entry
    item: T


class _Shelf(Generic[T]):
    """By kind, name and namespace. An empty namespace is unknown, and so may be any."""

    def __init__(self, reach: Reach, ends: Iterable[Held[T]]) -> None:
        self._reach = reach
        self._by_target: dict[Ref, list[Held[T]]] = defaultdict(list)
        self._by_home: dict[Ref, dict[object, list[Held[T]]]] = {}
        self._namespaces = cache(self._namespaces_by_name)
        for end in ends:
            self._by_target[end.item.target].append(end)

    def __iter__(self) -> Iterator[Ref]:
        return iter(self._by_target)

    def at(self, target: Ref, viewer: Entry) -> Iterator[Held[T]]:
        """Where many clusters have one target, those of the viewer's own come first."""
        ends = self._by_target.get(target, ())
        if len(ends) <= MAX_ENDS:
            return iter(ends)
        if target not in self._by_home:
            self._by_home[target] = defaultdict(list)
            for end in ends:
                self._by_home[target][self._home(end.entry)].append(end)
        own = self._by_home[target].get(self._home(viewer), [])
        return chain(own, (end for end in ends if self._home(end.entry) != self._home(viewer)))

    def matching(self, target: Ref, viewer: Entry) -> Iterator[Held[T]]:
        group, kind, namespace, name = target
        yield from self.at(target, viewer)
        for each in [""] if namespace else self.namespaces_of(target):
            yield from self.at(Ref(group, kind, each, name), viewer)

    def namespaces_of(self, target: Ref) -> list[str]:
        return self._namespaces(target[:2]).get(target.name, [])[:MAX_ENDS]

    def _home(self, entry: Entry) -> object:
        return entry.tree.cluster, self._reach.homes(entry)

    def _namespaces_by_name(self, kind: _Kind) -> dict[str, list[str]]:
        namespaces = defaultdict(list)
        for target in self._by_kind.get(kind, ()):
            if target.namespace:
                namespaces[target.name].append(target.namespace)
        return namespaces

    @cached_property
    def _by_kind(self) -> dict[_Kind, list[Ref]]:
        targets = defaultdict(list)
        for target in self._by_target:
            targets[target[:2]].append(target)
        return targets


class LinkIndex:
    def __init__(self, engine: Engine, inventories: Sequence[Inventory], facts: Inventory, placing: Placing) -> None:
        self._engine, self._inventories, self._placing, self.facts = engine, inventories, placing, facts
        self.charts = [entry for each in inventories for entry in charts(each.tree, each.entries)]
        self.entries = [*(entry for each in inventories for entry in each.entries), *self.charts]
        self.reach = Reach(self.entries, (each.tree for each in inventories), facts.tree)
        self.links = engine.links()
        self.roster = Roster(each.value for each in dict.fromkeys(one.document for one in facts.tree.manifests))
        self._rendered = {each.tree.identity for each in inventories if each.tree.manifests}
        self._near_names = cache(lambda scope: NearNames(self._names.get(scope, ())))
        self._made = cache(self._find_made)
        self._almost = cache(self._find_almost)

    def uses(self, entry: Entry) -> list[Use]:
        """A chart that is rendered shows what it really uses, so its values need no guessing."""
        uses = [use for use in self.links.uses(self.change_of(entry)) if "${" not in "".join(use.target)]
        return [use for use in uses if not use.link.is_guess] if uses and self._is_rendered(entry) else uses

    def makes(self, entry: Entry) -> list[Made]:
        if self.links.makes_more_than_itself(entry.ref[:2]):
            return self._made(entry)
        itself = entry.ref._replace(namespace=_namespace(entry)) if entry.rewrites else entry.ref
        return [Made(NAME_PATH, _vague(itself))]

    def _find_made(self, entry: Entry) -> list[Made]:
        made = self.links.makes(self.change_of(entry))
        is_partial = ABRIDGED in metadata_map(entry.object, "annotations") or any(
            each.path[:1] != ("metadata",) for each in entry.rewrites
        )
        if self._is_rendered(entry):
            made = made[:1]
        if entry.build and entry.manifest.file.endswith(NAMES) and (end := GENERATORS_HASH.search(entry.ref.name)):
            made.append(
                replace(made[0], target=entry.ref._replace(name=entry.ref.name[: end.start()]), lacks_hash=True)
            )
        if not (is_partial or entry.placeholders):
            return made
        return [replace(each, target=_vague(each.target), keys=None if is_partial else each.keys) for each in made]

    def change_of(self, entry: Entry) -> Change:
        change, namespace = entry.written, _namespace(entry)
        return change if namespace == change.namespace else replace(change, namespace=namespace)

    def makers_of(self, target: Ref, viewer: Entry) -> list[Held[Made]]:
        makers = self._in_reach(self._makers.matching(target, viewer), viewer)
        return [
            each
            for each in makers
            if not each.item.selectors or self.selects(each.item, target.namespace, viewer) is not False
        ]

    def selects(self, made: Made, namespace: str, viewer: Entry) -> bool | None:
        """Whether its selectors pick the namespace. None if it has none, or the namespace's labels are unknown."""
        if not (made.selectors and namespace):
            return None
        definitions = [each.entry for each in self.makers_of(ref_to(NAMESPACE_RESOURCE, "", namespace), viewer)]
        if len(definitions) != 1 or definitions[0].rewrites or definitions[0].placeholders:
            return None
        labels = {**metadata_map(definitions[0].object, "labels"), NAME_LABEL: namespace}
        answers = [each.matches(labels) for each in made.selectors]
        return None if None in answers else any(answers)

    def users_of(self, target: Ref, viewer: Entry) -> list[Held[Use]]:
        return self._in_reach(self._users.matching(target, viewer), viewer)

    def all_users_of(self, target: Ref, viewer: Entry) -> Iterator[Held[Use]]:
        """In whichever cluster, and however many."""
        return self._users.matching(target, viewer)

    def makers_elsewhere(self, target: Ref, viewer: Entry) -> list[Held[Made]]:
        others = (target._replace(namespace=each) for each in self._makers.namespaces_of(target))
        return self._in_reach((end for each in others for end in self._makers.at(each, viewer)), viewer)

    def makers_near(self, target: Ref, viewer: Entry) -> list[Held[Made]]:
        """Those that may be in the same namespace, and whose names are almost the target's."""
        return [end for name in self._almost(target) for end in self.makers_of(target._replace(name=name), viewer)]

    def has_makers(self, kind: _Kind) -> bool:
        return (*kind, None) in self._names

    def beside(self, entry: Entry) -> list[Entry]:
        """The other objects of its build or folder, unless there are too many for them to be one app."""
        others = self._neighbourhoods.get(_neighbourhood(entry), [])
        return [each for each in others if each.manifest is not entry.manifest] if len(others) <= MAX_ENDS else []

    def may_be_made(self, target: Ref) -> bool:
        """Whether a name that still holds a placeholder may become this one."""
        patterns = self._patterns.get(target[:2], ())
        return len(patterns) > MAX_ENDS or any(
            fnmatchcase(target.name, pattern) and (not namespace or target.namespace in ("", namespace))
            for namespace, pattern in patterns
        )

    def unlisted_makers_of(self, target: Ref) -> list[Held[Made]]:
        """In whichever namespace, since the kustomization may be about to set that."""
        return self._unlisted_makers.get(target._replace(namespace=""), [])[:MAX_ENDS]

    def end(self, held: Held[T]) -> End:
        entry, item = held.entry, held.item
        shown = entry.ref._replace(name=self._engine.display_name(entry.object))
        end = End(shown, lambda: entry.manifest.place(item.path))
        return end._replace(use=item) if isinstance(item, Use) else end._replace(made=item)

    @cached_property
    def unlisted(self) -> dict[Entry, str]:
        return unlisted([each.tree for each in self._inventories], self._inventories, self._placing)

    def _find_almost(self, target: Ref) -> list[str]:
        scopes = ((*target[:2], each) for each in ((target.namespace, "") if target.namespace else (None,)))
        around = {name for scope in scopes for name in self._near_names(scope).around(target.name)}
        return sorted(name for name in around if is_slip(target.name, name) or differ_by_a_word(target.name, name))

    def _in_reach(self, ends: Iterable[Held[T]], viewer: Entry) -> list[Held[T]]:
        return [end for end in islice(ends, MAX_ENDS) if not self.reach.are_apart(viewer, end.entry)]

    def _is_rendered(self, entry: Entry) -> bool:
        return (entry.tree.cluster, entry.ref) in self._rendered

    @cached_property
    def _makers(self) -> _Shelf[Made]:
        given = {entry.ref for entry in self.entries} if self.facts.entries else ()
        facts = (each for each in self.facts.entries if each.ref not in given)
        generators = (entry for each in self._inventories for entry in generated(each.tree))
        entries = chain(self.entries, generators, facts)
        return _Shelf(self.reach, (Held(entry, made) for entry in entries for made in self.makes(entry)))

    @cached_property
    def _users(self) -> _Shelf[Use]:
        return _Shelf(self.reach, (Held(entry, use) for entry in self.entries for use in self.uses(entry)))

    @cached_property
    def _unlisted_makers(self) -> dict[Ref, list[Held[Made]]]:
        makers = defaultdict(list)
        for entry in self.unlisted:
            for made in self.makes(entry):
                makers[made.target._replace(namespace="")].append(Held(entry, made))
        return makers

    @cached_property
    def _names(self) -> dict[tuple[str, str, str | None], set[str]]:
        """By kind and namespace. Under None are the names in all namespaces."""
        names: dict[tuple[str, str, str | None], set[str]] = defaultdict(set)
        for group, kind, namespace, name in self._makers:
            names[group, kind, namespace].add(name)
            names[group, kind, None].add(name)
        return names

    @cached_property
    def _patterns(self) -> dict[_Kind, Collection[tuple[str, str]]]:
        patterns = defaultdict(set)
        for target in (each for each in self._makers if "${" in each.name):
            patterns[target[:2]].add((target.namespace, PLACEHOLDER.sub("*", target.name)))
        return dict(patterns)

    @cached_property
    def _neighbourhoods(self) -> dict[object, list[Entry]]:
        found = defaultdict(list)
        for entry in self.entries:
            found[_neighbourhood(entry)].append(entry)
        return found


def _neighbourhood(entry: Entry) -> object:
    return entry.tree, entry.manifest.file.rpartition("/")[0]


def _namespace(entry: Entry) -> str:
    """Without a build, the namespace is still known if all the kustomizations above the file set the same one."""
    if not entry.rewrites:
        return entry.ref.namespace
    stated = {each.value for each in entry.rewrites if each.path == NAMESPACE}
    return (stated.pop() or "") if len(stated) == 1 else entry.ref.namespace


def _vague(target: Ref) -> Ref:
    return target._replace(namespace="") if "${" in target.namespace else target
