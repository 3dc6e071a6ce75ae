"""Says where a resource will be created, and what decided it."""

from collections.abc import Sequence
from typing import NamedTuple

from webhook.engine import patch
from webhook.engine.fields import Malformed
from webhook.engine.model import Change, Edit, Path
from webhook.packs.config_connector.catalog import Kind
from webhook.packs.config_connector.rules import keys, placement
from webhook.syntax.text import format_path


class Explanation(NamedTuple):
    """A source is empty exactly when its value is None."""

    parent: placement.Parent | None
    parent_source: str
    conflict_policy: str | None
    conflict_policy_source: str


def explain(change: Change, kind: Kind, edits: Sequence[Edit]) -> Explanation:
    """`change` is the write as it was sent, and `edits` are the engine's defaults for it."""
    final = change.with_object(patch.apply(change.new, edits))
    try:
        parent = placement.parent_of(final, kind)
    except Malformed:
        parent = None
    policy = final.annotations.get(keys.CONFLICT_POLICY) if kind.has_conflict_policy else None
    return Explanation(
        parent,
        "" if parent is None else _edited_from(parent.path, edits) or _own_source(parent),
        policy,
        "" if policy is None else _edited_from(keys.path(keys.CONFLICT_POLICY), edits) or placement.FROM_OBJECT,
    )


def _edited_from(path: Path, edits: Sequence[Edit]) -> str | None:
    return next((edit.source for edit in edits if path[: len(edit.path)] == edit.path), None)


def _own_source(parent: placement.Parent) -> str:
    return format_path(parent.path) if parent.path[0] == "spec" else f"{placement.FROM_OBJECT} {parent.type}-id"
