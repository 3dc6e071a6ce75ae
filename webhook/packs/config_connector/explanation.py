"""Says where a resource will be created, and what decided it."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple, get_args

from webhook.engine import patch, provenance
from webhook.engine.fields import Malformed
from webhook.engine.model import Change, Edit, Finding, Object, Path, metadata_text, value_at
from webhook.packs.config_connector.catalog import Kind, ParentType
from webhook.packs.config_connector.rules import keys, placement
from webhook.syntax.text import format_path

POLICY_PATH = keys.path(keys.CONFLICT_POLICY)
_REFERENCES = [f"{type_}Ref" for type_ in get_args(ParentType)]
_PARENT_FIELDS = [*map(keys.path, keys.CONTAINERS.values()), *(("spec", field) for field in _REFERENCES)]
_NAMES_A_REFERENCE = re.compile("|".join(_REFERENCES))
_SET_BY_THE_API_SERVER = ("uid", "resourceVersion", "creationTimestamp")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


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

    # What was recorded at creation says more than that a value came back from the stored object.
    fresh = [edit for edit in edits if edit.source != placement.FROM_STORED]
    known = [*fresh, *provenance.recorded(change.new if is_exported(change.new) else final.new), *edits]

    def source(path: Path, own: str) -> str:
        edited = next((edit.source for edit in known if path[: len(edit.path)] == edit.path), None)
        return edited or (own if _is_the_authors(change, path) else placement.FROM_STORED)

    return Explanation(
        parent,
        "" if parent is None else source(parent.path, _own_source(parent)),
        policy,
        "" if policy is None else source(POLICY_PATH, placement.FROM_OBJECT),
    )


def is_exported(obj: Object) -> bool:
    return any(metadata_text(obj, field) for field in _SET_BY_THE_API_SERVER)


def names_the_parent(path: Path) -> bool:
    return any(path[: len(field)] == field for field in _PARENT_FIELDS)


def may_change_the_parent(path: Path) -> bool:
    """Whether setting this field could."""
    return names_the_parent(path) or any(field[: len(path)] == path for field in _PARENT_FIELDS)


def is_about_the_parent(finding: Finding) -> bool:
    """A schema reports a choice of references on the spec as a whole."""
    if finding.path == ("spec",):
        return finding.rule == "kcc.parent" or bool(_NAMES_A_REFERENCE.search(finding.message + finding.remedy))
    return finding.rule == "kcc.parent" or names_the_parent(finding.path)


def _is_the_authors(change: Change, path: Path) -> bool:
    """An export also holds what webhooks added. Only kubectl's record of the manifest tells the two apart."""
    if not is_exported(change.new):
        return True
    try:
        applied = json.loads(change.annotations.get(_LAST_APPLIED, "{}"))
    except (ValueError, RecursionError):
        return False
    return value_at(applied, path) == value_at(change.new, path)


def _own_source(parent: placement.Parent) -> str:
    return format_path(parent.path) if parent.path[0] == "spec" else f"{placement.FROM_OBJECT} {parent.type}-id"
