"""Links say, as data, which field of one kind names an object of another. Generic rules read them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from webhook.engine.model import Change, Path, Ref, Resource


class Link(NamedTuple):
    """The field at `path` holds a name, or a map with a `name` and perhaps a `namespace` and a `kind`."""

    user: Resource
    # Dotted, where `[]` stands for each item of a list: `spec.data[].storeRef`.
    path: str
    # What it names when it states no kind, and the kinds that it may state.
    target: Resource | None
    kinds: Mapping[str, Resource] = {}
    # A key of the map that says where else the target is, so that the name does not count.
    unless: str = ""
    # Set where a rule of the pack reports a missing target in its own words.
    has_own_rule: bool = False


class Use(NamedTuple):
    """One object names another at `path`. The target's namespace is empty where it has none, or may be any."""

    path: Path
    target: Ref
    link: Link


class Links:
    def __init__(self, links: Iterable[Link]) -> None:
        self._by_user: dict[tuple[str, str], list[Link]] = defaultdict(list)
        for link in links:
            self._by_user[link.user.group, link.user.kind].append(link)

    def uses(self, change: Change) -> Iterator[Use]:
        """A reference of the wrong shape names nothing. The rules and the schema have their say about it."""
        for link in self._by_user.get((change.group, change.kind), ()):
            for path, value in _values_at(change.new, link.path.replace("[]", ".[]").split("."), ()):
                if isinstance(value, dict) and not value.get(link.unless):
                    yield from _use(link, (*path, "name"), value, change)
                elif isinstance(value, str) and not link.unless:
                    yield from _use(link, path, {"name": value}, change)


def _use(link: Link, path: Path, reference: Mapping[str, object], change: Change) -> Iterator[Use]:
    kind, name = reference.get("kind"), reference.get("name")
    target = link.kinds.get(str(kind)) if kind and link.kinds else link.target
    if target and name and isinstance(name, str):
        namespace = str(reference.get("namespace") or change.namespace) if target.namespaced else ""
        yield Use(path, Ref(target.group, target.kind, namespace, name), link)


def _values_at(value: object, steps: list[str], path: Path) -> Iterator[tuple[Path, object]]:
    if not steps:
        yield path, value
    elif steps[0] == "[]" and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _values_at(item, steps[1:], (*path, index))
    elif isinstance(value, dict) and steps[0] in value:
        yield from _values_at(value[steps[0]], steps[1:], (*path, steps[0]))
