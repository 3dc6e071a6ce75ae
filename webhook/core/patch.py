"""Turns edits into JSON Patch operations or into an edited object, with no deep copy and no diff."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from webhook.core.model import Edit, Object


def operations(obj: Object, edits: Iterable[Edit]) -> list[Object]:
    """One `add` for each edit, after one for each missing map above it: an `add` below nothing fails the request."""
    patch: list[Object] = []
    created: set[str] = set()
    for edit in edits:
        parent: Any = obj
        for depth, key in enumerate(edit.path[:-1], 1):
            parent = None if parent is None else parent.get(key)
            if parent is None and (pointer := _pointer(edit.path[:depth])) not in created:
                created.add(pointer)
                patch.append({"op": "add", "path": pointer, "value": {}})
        patch.append({"op": "add", "path": _pointer(edit.path), "value": edit.value})
    return patch


def apply(obj: Object, edits: Iterable[Edit]) -> Object:
    """The edited object. It shares every map that no edit touches with `obj`, which is left as it was."""
    for edit in edits:
        obj = _with_value(obj, edit.path, edit.value)
    return obj


def _with_value(obj: Object, path: tuple[str, ...], value: object) -> Object:
    key, rest = path[0], path[1:]
    return {**obj, key: _with_value(obj.get(key) or {}, rest, value) if rest else value}


@lru_cache(maxsize=256)
def _pointer(path: tuple[str, ...]) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
