"""Cuts objects down to what `check` needs of them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

from webhook.engine.fields import Malformed
from webhook.engine.model import Object
from webhook.engine.world import Source
from webhook.repo.snapshots import annotations_of, identity_of, merged

_PROSE = ("description", "example", "externalDocs", "title")
# Each try reads the whole object again, so their number must not grow with a list or a map.
_MANY = 32


def read_by(sources: list[Source[Any]], obj: Object) -> Object | None:
    """The least of an object from which the sources keep the same as from all of it. None if they cannot read it.

    So a field that no rule reads, such as a store's credential, is left out without anyone having to name it.
    """
    obj = {**obj, "metadata": {**obj["metadata"], "managedFields": None, "annotations": annotations_of(obj)}}

    def kept(of: Object) -> list[object] | None:
        try:
            return [source.keep(of) for source in sources]
        except Malformed:
            return None

    if (wanted := kept(obj)) is None:
        return None
    least = deepcopy(obj)
    # Keys are tried in order. With the digests last, the fields that they stand for go first, and the digests stay.
    for source in sources:
        least |= source.digests(obj)
    _cut_maps([least], lambda: kept(least) == wanted)
    return merged(least, identity_of(obj))


def _cut_maps(maps: list[Object], is_enough: Callable[[], bool]) -> None:
    """Takes each key out of all the maps at once, and puts it back only if it is missed."""
    holders: dict[str, list[Object]] = defaultdict(list)
    for each in maps:
        for key in each:
            holders[key].append(each)
    order = {id(each): list(each) for each in maps}
    missed = 0
    for key, holding in holders.items():
        members = [each.pop(key) for each in holding]
        if is_enough():
            continue
        for each, member in zip(holding, members, strict=True):
            each[key] = member
            # What is kept may depend on the order of the keys.
            each.update([(name, each.pop(name)) for name in order[id(each)] if name in each])
        _cut_members([(each, key) for each in holding], is_enough)
        # A map with this many keys that matter is read whole, as a selector's labels are, so trying on is useless.
        if (missed := missed + 1) == _MANY:
            return


def _cut_lists(lists: list[list[Any]], is_enough: Callable[[], bool]) -> None:
    """Tries items singly only where they are few. The rest are cut together, however many they are."""
    for each in lists if sum(map(len, lists)) < _MANY else ():
        for index in reversed(range(len(each))):
            item = each.pop(index)
            if not is_enough():
                each.insert(index, item)
    if slots := [(each, index) for each in lists for index in range(len(each))]:
        _cut_members(slots, is_enough)


def _cut_members(slots: Sequence[tuple[Any, str | int]], is_enough: Callable[[], bool]) -> None:
    """`slots` are the places of one field, each as a map or a list and the key or index in it."""
    if texts := [(parent, key, parent[key]) for parent, key in slots if isinstance(parent[key], str)]:
        # A rule may only ask whether the field is there, and then its text can go.
        for parent, key, _ in texts:
            parent[key] = ""
        if not is_enough():
            for parent, key, text in texts:
                parent[key] = text
    members = [parent[key] for parent, key in slots]
    _cut_maps([each for each in members if isinstance(each, dict)], is_enough)
    _cut_lists([each for each in members if isinstance(each, list)], is_enough)


def crd_without_prose(crd: Object) -> Object:
    spec = crd["spec"]
    kept = {
        "group": spec["group"],
        "names": {"kind": spec["names"]["kind"], "plural": spec["names"]["plural"]},
        "scope": spec["scope"],
        "versions": [_version(each) for each in spec["versions"]],
    }
    if spec.get("conversion", {}).get("strategy") == "Webhook":
        kept["conversion"] = {"strategy": "Webhook"}
    return {**identity_of(crd), "spec": kept}


def _version(version: Object) -> Object:
    kept: Object = {
        field: version[field] for field in ("name", "served", "deprecated", "subresources") if field in version
    }
    if version["served"] and "schema" in version:
        kept["schema"] = {"openAPIV3Schema": _without_prose(version["schema"]["openAPIV3Schema"])}
    return kept


def _without_prose(schema: Any) -> Any:
    """A field or a default that happens to be called `description` stays."""
    if not isinstance(schema, dict):
        return schema
    kept = {keyword: value for keyword, value in schema.items() if keyword not in _PROSE}
    if "properties" in kept:
        kept["properties"] = {name: _without_prose(each) for name, each in kept["properties"].items()}
    for keyword in kept.keys() & {"items", "additionalProperties"}:
        kept[keyword] = _without_prose(kept[keyword])
    return kept
