"""Says where a resource will be created, and what decided it."""

from contextlib import suppress

from webhook.engine import provenance
from webhook.engine.fields import Malformed
from webhook.engine.model import FROM_STORED, Change, Doubt, Op, Path, is_exported, value_at
from webhook.engine.settings import Settings
from webhook.engine.unknowns import overlap
from webhook.engine.verdict import MALFORMED, TOO_COSTLY, Severity, Verdict
from webhook.packs.config_connector.rules import authors, keys, placement
from webhook.packs.config_connector.settings import ConfigConnectorSettings
from webhook.packs.pack import Parent, Placement
from webhook.syntax.text import format_path

_POLICY_PATH = keys.path(keys.CONFLICT_POLICY)
# An object that one of these rules denies has no certain parent, so none is shown.
_UNSETTLING = {MALFORMED, TOO_COSTLY, "kcc.parent", "kcc.parent-change"}


def explain(settings: Settings, verdict: Verdict, before: Verdict | None) -> Placement | None:
    change = verdict.change
    if not (kind := settings[ConfigConnectorSettings].loaded_catalog.get(change.group, change.kind)):
        return None
    final = verdict.defaulted
    denials = [each for each in verdict.findings if each.severity is Severity.ERROR and change.op is not Op.DELETE]
    denied = {each.path for each in denials}
    rewritten = [each.path for each in change.unknown if each.doubt is Doubt.REWRITE]

    parent, policy = None, None
    if not parent_is_rewritten(change) and _UNSETTLING.isdisjoint(each.rule for each in denials):
        with suppress(Malformed):
            if (found := placement.parent_of(final, kind)) and found.path not in denied:
                parent = Parent(found.type, found.id, found.by_name, _source(verdict, before, found.path, _own(found)))
    if kind.has_conflict_policy and _POLICY_PATH not in denied and not any(overlap(p, _POLICY_PATH) for p in rewritten):
        policy = final.annotations.get(keys.CONFLICT_POLICY)
    policy_source = "" if policy is None else _source(verdict, before, _POLICY_PATH, placement.FROM_OBJECT)
    return Placement(parent, policy, policy_source)


def parent_is_rewritten(change: Change) -> bool:
    rewritten = (each.path for each in change.unknown if each.doubt is Doubt.REWRITE)
    return any(overlap(path, field) for path in rewritten for field in placement.PARENT_FIELDS)


def _source(verdict: Verdict, before: Verdict | None, path: Path, own: str) -> str:
    """Says where a field's value came from.

    The source that was recorded at creation is preferred, since "stored object" tells less.
    """
    sent, edits = verdict.change, verdict.edits
    is_kept = any(edit.source == FROM_STORED and path[: len(edit.path)] == edit.path for edit in edits)
    if is_kept and before and not is_exported(before.change.new):
        # No stored object was seen. The value is only what the old files would have given it.
        return f"old tree: {_source(before, None, path, own)}"
    fresh = [edit for edit in edits if edit.source != FROM_STORED]
    known = [*fresh, *provenance.recorded(sent.new if is_exported(sent.new) else verdict.defaulted.new), *edits]
    edited = next((edit.source for edit in known if path[: len(edit.path)] == edit.path), None)
    return edited or (own if _is_the_authors(sent, path) else FROM_STORED)


def _is_the_authors(change: Change, path: Path) -> bool:
    """Whether the manifest's author wrote this field, and not a webhook.

    In an export, only kubectl's last-applied annotation tells the two apart.
    """
    return not is_exported(change.new) or value_at(authors.last_applied(change), path) == value_at(change.new, path)


def _own(parent: placement.NamedParent) -> str:
    return format_path(parent.path) if parent.path[0] == "spec" else f"{placement.FROM_OBJECT} {parent.type}-id"
