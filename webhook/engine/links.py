"""Links say what each kind of object uses and what it makes. Generic rules read them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

import msgspec

from webhook.engine.fields import Field, Malformed
from webhook.engine.model import Change, Path, Ref, Resource
from webhook.syntax.selectors import Selector

NAME_PATH = ("metadata", "name")


class Link(NamedTuple):
    """The field at `path` holds a name, or a map with a `name` and perhaps a `namespace`, a `kind` and `optional`."""

    # None for a link that a `Finder` follows, which then has no `path` either.
    user: Resource | None
    # Dotted, where `[]` stands for each item of a list: `spec.data[].storeRef`.
    path: str
    # What it names when it states no kind, and the kinds that it may state.
    target: Resource | None
    kinds: Mapping[str, Resource] = {}
    # A key of the map that says where else the target is, so that the name does not count.
    unless: str = ""
    # Set where a rule of the pack reports a missing target in its own words.
    has_own_rule: bool = False
    # The dotted path, within the map, to each key that is read from the target. A Service's keys are its ports.
    key: str = ""
    # Set where a chart or an operator may make the target, so that not even `--complete` refuses its absence.
    advisory: bool = False
    # Set where the target may exist with no object that stands for it, so that its absence says nothing.
    may_be_outside: bool = False
    # Set where only the spelling of the field suggests the link, as in a chart's values.
    is_guess: bool = False


class Use(NamedTuple):
    """One object names another at `path`. The target's namespace is empty where it has none, or may be any."""

    path: Path
    target: Ref
    link: Link
    # The keys that it reads, each with the path at which it is written.
    keys: tuple[tuple[str, Path], ...] = ()
    # Whether the user works without the target.
    is_optional: bool = False


class Made(msgspec.Struct, frozen=True, gc=False):
    """What an object brings into being, as the field at `path` names it. An empty namespace may be any."""

    path: Path
    target: Ref
    # None where they are unknown.
    keys: frozenset[str] | None = None
    # Beyond `keys`, there may be any that starts with one of these.
    key_starts: tuple[str, ...] = ()
    # If there are any, it is made in the namespaces that one of them selects.
    selectors: tuple[Selector, ...] = ()
    # Whether it removes the keys that others put there.
    wipes: bool = False
    # Whether it only adds keys to something that another has to make.
    only_adds: bool = False
    # Whether the target stays when its maker is deleted.
    outlives: bool = False
    # Set where the object only may make it, as a chart may.
    is_guess: bool = False
    # Set where a rule of the pack reports two such makers of one target.
    has_own_rule: bool = False
    # Set for the name that a generator was given, to which kustomize has added a hash.
    lacks_hash: bool = False
    # The remedy that has it leave others' keys alone, if there is one.
    to_share: str = ""


class Finder(NamedTuple):
    """Gives the uses or the products of a kind, where no path can say them. It may raise `Malformed`."""

    # None stands for every kind that no pack knows.
    kind: Resource | None
    uses: Callable[[Change], Iterable[Use]] | None = None
    makes: Callable[[Change], Iterable[Made]] | None = None


class End(NamedTuple):
    """The other end of a link: an object that uses or makes something."""

    # Its name is hidden if that is a secret.
    ref: Ref
    # Gives the file and the line, if there are any. Finding those takes a second parse, so it is put off.
    place: Callable[[], str] = str
    use: Use | None = None
    made: Made | None = None


class Absent(NamedTuple):
    """It is certain that an object does not exist."""

    # A remedy, if there is an object that may have been meant.
    hint: str = ""


class Clue(Enum):
    """What shows that a link is broken."""

    ABSENT = auto()
    HASHED = auto()
    LACKS_KEY = auto()
    OTHER_KIND = auto()
    OTHER_NAME = auto()
    OTHER_NAMESPACE = auto()
    REMOVED = auto()
    UNLISTED = auto()


class BrokenLink(NamedTuple):
    # Where a key is lacking, this has only the keys that are.
    use: Use
    clue: Clue
    # The maker that the clue is about.
    other: End | None
    absent: Absent | None = None
    # The file that fails to list that maker.
    kustomization: str = ""


class Links:
    def __init__(self, table: Iterable[Link | Finder], known_kinds: Collection[tuple[str, str]] = ()) -> None:
        self._known_kinds = known_kinds
        self._links: dict[tuple[str, str], list[Link]] = defaultdict(list)
        self._finders: dict[tuple[str, str] | None, list[Finder]] = defaultdict(list)
        # By kind, the links under the first two steps of their paths, so that a field which is not set costs nothing.
        self._by_start: dict[tuple[str, str], dict[str, dict[str, list[Link]]]] = {}
        self._table = list(table)
        for each in self._table:
            if isinstance(each, Finder):
                self._finders[(each.kind.group, each.kind.kind) if each.kind else None].append(each)
            elif each.user:
                self._links[each.user.group, each.user.kind].append(each)
        self._making = {kind for kind, finders in self._finders.items() if any(each.makes for each in finders)}

    @property
    def targets(self) -> list[Resource]:
        """The kinds that are named and that a cluster holds. The table also lists a `Finder`'s links, for this."""
        links = [each for each in self._table if isinstance(each, Link) and not each.may_be_outside]
        named = (kind for link in links for kind in (link.target, *link.kinds.values()) if kind)
        return list({(kind.group, kind.kind): kind for kind in named}.values())

    def uses(self, change: Change) -> Iterator[Use]:
        """A reference of the wrong shape names nothing. The rules and the schema have their say about it."""
        kind = change.group, change.kind
        for link in self._links_that_may_apply(change) if kind in self._links else ():
            for field in fields_at(Field(change.new), link.path):
                yield from uses_at(field, link, change.namespace)
        for finder in self._finders_of(kind):
            if finder.uses:
                with suppress(Malformed):
                    yield from finder.uses(change)

    def makes(self, change: Change) -> list[Made]:
        """Every object makes itself, which comes first. An ExternalSecret, for one, also makes a Secret."""
        itself, others = Made(NAME_PATH, change.ref), []
        for finder in self._finders_of((change.group, change.kind)):
            with suppress(Malformed):
                for made in finder.makes(change) if finder.makes else ():
                    if made.target == itself.target:
                        itself = made
                    elif made.target.name:
                        others.append(made)
        return [itself, *others]

    def makes_more_than_itself(self, kind: tuple[str, str]) -> bool:
        """False where `makes` gives only the object's own name, whatever the object holds."""
        return kind in self._making

    def _finders_of(self, kind: tuple[str, str]) -> list[Finder]:
        is_known = kind in self._finders or kind in self._links or kind in self._known_kinds
        return self._finders.get(kind if is_known else None, [])

    def _links_that_may_apply(self, change: Change) -> Iterator[Link]:
        if (starts := self._by_start.get(kind := (change.group, change.kind))) is None:
            starts = {}
            for link in self._links[kind]:
                first, second, *_ = (*_steps(link.path), "")
                starts.setdefault(first, {}).setdefault(second, []).append(link)
            self._by_start[kind] = starts
        for first, by_second in starts.items():
            value = change.new.get(first)
            for second in value if isinstance(value, dict) else by_second:
                yield from by_second.get(second, ())


def uses_at(field: Field, link: Link, namespace: str, name_key: str = "name") -> Iterator[Use]:
    """The use that a name or a reference makes, if it is one. `namespace` serves a reference that states none."""
    if isinstance(field.value, dict):
        reference, path = field.value, (*field.path, name_key)
    else:
        reference, path = {} if link.unless else {name_key: field.value}, field.path
    kind, name = reference.get("kind"), reference.get(name_key)
    target = link.kinds.get(str(kind)) if kind and link.kinds else link.target
    if target and name and isinstance(name, str) and not reference.get(link.unless):
        namespace = str(reference.get("namespace") or namespace) if target.namespaced else ""
        read = (each for each in fields_at(field, link.key) if each.value) if link.key else ()
        keys = tuple((str(each.value), each.path) for each in read if isinstance(each.value, str | int))
        yield Use(path, ref_to(target, namespace, name), link, keys, reference.get("optional") is True)


def ref_to(resource: Resource, namespace: str, name: str) -> Ref:
    return Ref(resource.group, resource.kind, namespace, name)


def fields_at(field: Field, path: str) -> list[Field]:
    """What a dotted path leads to. A part of the wrong shape is passed over."""
    found = [field]
    for step in _steps(path):
        if step == "[]":
            found = [item for each in found if isinstance(each.value, list) for item in each.items()]
        else:
            found = [each[step] for each in found if isinstance(each.value, dict) and step in each.value]
    return found


@cache
def _steps(path: str) -> tuple[str, ...]:
    return tuple(path.replace("[]", ".[]").split("."))
