"""Pairs the fields of an updated object with those of the old one."""

from typing import Any

from webhook.engine.model import Object, Path
from webhook.packs.kubernetes.apiserver.schemas import Schema, canonical


class Update:
    """The members of a map are paired by name, and the items of a list by its keys. Other items have no pair."""

    def __init__(self, schema: Schema, new: Object, old: Object) -> None:
        self._root = (schema, new, old)
        self._old_items: dict[Path, dict[bytes, Any]] = {}

    def old_value(self, path: Path) -> Any:
        """None when the field is new, or has no pair."""
        depth, _, _, old = self._nearest_pair(path)
        return old if depth == len(path) else None

    def is_unchanged(self, path: Path) -> bool:
        """A fault that an update leaves as it was does not stop it. Kubernetes calls this ratcheting."""
        _, schema, new, old = self._nearest_pair(path)
        return canonical(in_key_order(new, schema, ("map",))) == canonical(in_key_order(old, schema, ("map",)))

    def _nearest_pair(self, path: Path) -> tuple[int, Schema, Any, Any]:
        schema: Schema
        new: Any
        old: Any
        schema, new, old = self._root
        for depth, step in enumerate(path):
            if isinstance(step, str):
                member, old_members, key = schema.member(step), old, step
            else:
                member, old_members = schema.items, self._items_by_key(path[:depth], schema, old)
                key = schema.item_key(new[step])  # type: ignore[assignment]
            if member is None or not isinstance(old_members, dict) or key not in old_members:
                return depth, schema, new, old
            schema, new, old = member, new[step], old_members[key]
        return len(path), schema, new, old

    def _items_by_key(self, path: Path, schema: Schema, old: Any) -> dict[bytes, Any]:
        if path not in self._old_items:
            has_keys = schema.list_type == "map" and isinstance(old, list)
            self._old_items[path] = {schema.item_key(item): item for item in reversed(old)} if has_keys else {}
        return self._old_items[path]


def in_key_order(value: Any, schema: Schema | None, list_types: tuple[str, ...]) -> Any:
    """A copy in which lists of these types are sorted, because their order means nothing."""
    if schema is not None and isinstance(value, dict):
        return {key: in_key_order(each, schema.member(key), list_types) for key, each in value.items()}
    if schema is not None and isinstance(value, list):
        items = [in_key_order(each, schema.items, list_types) for each in value]
        return sorted(items, key=schema.item_key) if schema.list_type in list_types else items
    return value
