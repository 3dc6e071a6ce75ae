"""Turns edits into a JSON Patch. That patch is the one meaning of an edit, for the API server and for us."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import jsonpatch
import msgspec

from webhook.engine.model import Edit, Object


def operations(obj: Object, edits: Iterable[Edit]) -> list[Object]:
    """One operation for each edit, after an `add` for each missing map above it, without which the request fails."""
    patch: list[Object] = []
    created: set[str] = set()
    for edit in edits:
        if edit.value is None:
            patch.append({"op": "remove", "path": _pointer(edit.path)})
            continue
        parent: Any = obj
        for depth, key in enumerate(edit.path[:-1], 1):
            parent = None if parent is None else parent.get(key)
            if parent is None and (pointer := _pointer(edit.path[:depth])) not in created:
                created.add(pointer)
                patch.append({"op": "add", "path": pointer, "value": {}})
        patch.append({"op": "add", "path": _pointer(edit.path), "value": edit.value})
    return patch


def apply(obj: Object, edits: Sequence[Edit]) -> Object:
    """The edited object. `obj` is left as it was."""
    if not edits:
        return obj
    # Copied through JSON. `deepcopy` would keep two fields that share a YAML anchor as one map, and edit both.
    copy, patch = msgspec.json.decode(msgspec.json.encode([obj, operations(obj, edits)]))
    # One by one, since `apply_patch` would parse each operation twice.
    for operation in patch:
        jsonpatch.JsonPatch.operations[operation["op"]](operation).apply(copy)
    edited: Object = copy
    return edited


@lru_cache(maxsize=256)
def _pointer(path: tuple[str, ...]) -> str:
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path)
