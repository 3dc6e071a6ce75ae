"""Records on an object, in one annotation, each default that it got and where the value came from."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import msgspec

from webhook.engine import patch
from webhook.engine.model import DOMAIN, Change, Edit, Object, metadata_map, value_at

ANNOTATION = f"{DOMAIN}/provenance"
_PATH = ("metadata", "annotations", ANNOTATION)


class _Default(msgspec.Struct):
    path: tuple[str, ...]
    value: Any
    source: str = msgspec.field(name="from")


class _Record(msgspec.Struct):
    version: Literal[1]
    defaults: list[_Default]


def recorded(obj: Object) -> list[Edit]:
    """The recorded defaults that the object still has. An annotation that cannot be read records none."""
    try:
        record = msgspec.json.decode(metadata_map(obj, "annotations").get(ANNOTATION, ""), type=_Record)
    except (ValueError, RecursionError):
        return []
    by_path = {each.path: Edit(each.path, each.value, each.source) for each in record.defaults}
    return [edit for edit in by_path.values() if edit.path and _holds(obj, edit)]


def record(change: Change, edits: Sequence[Edit], defaults_for: Callable[[Change], Sequence[Edit]]) -> list[Edit]:
    """The edit that makes the annotation true once `edits` are applied, if it takes one."""
    made = [edit for edit in edits if edit.value is not None]
    if change.old is None:
        earlier = _confirmed(change, defaults_for)
    else:
        # Only the stored record counts, and a default that restores a stored value is no news. So a replace keeps the
        # record, an author cannot change it, and applying the same manifest again changes nothing.
        final = patch.apply(change.new, edits)
        earlier = [edit for edit in recorded(change.old) if _holds(final, edit)]
        made = [edit for edit in made if not _holds(change.old, edit)]
    by_path = {edit.path: _Default(edit.path, edit.value, edit.source) for edit in (*earlier, *made)}
    defaults = [by_path[path] for path in sorted(by_path)]
    text = msgspec.json.encode(_Record(1, defaults)).decode() if defaults else None
    return [] if text == change.annotations.get(ANNOTATION) else [Edit(_PATH, text, "the record of defaults")]


def _confirmed(change: Change, defaults_for: Callable[[Change], Sequence[Edit]]) -> list[Edit]:
    """A new object has a record when the API server calls us a second time, but also when one was copied or made up.

    An entry is kept only if the object would get that very default without the field.
    """
    claimed = recorded(change.new)
    paths = {edit.path for edit in claimed}
    # A field cannot be removed after the map that holds it.
    removals = [Edit(path, None, "") for path in sorted(paths, key=len, reverse=True)]
    due = defaults_for(change.with_object(patch.apply(change.new, removals))) if claimed else ()
    return [edit for edit in due if edit in claimed]


def _holds(obj: Object, edit: Edit) -> bool:
    return edit.value is not None and value_at(obj, edit.path) == edit.value
