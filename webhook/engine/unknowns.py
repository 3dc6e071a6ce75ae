"""Decides what becomes of a finding that rests on a field whose value in the cluster is not known.

Only a change that comes from files has such fields.
"""

from collections.abc import Iterable, Sequence

from webhook.engine.model import Change, Doubt, Edit, Finding, Op, Path, Unknown
from webhook.engine.rule import Rule, Stage
from webhook.syntax.placeholders import holds_placeholder_within


def derived(unknown: Sequence[Unknown], rules: Iterable[Rule]) -> list[Unknown]:
    """A rule that chooses among some fields cannot know its choice while a kustomization may set any of them."""
    return [
        Unknown(path, Doubt.DERIVED)
        for rule in rules
        if any(each.doubt is Doubt.REWRITE and overlap(each.path, path) for each in unknown for path in rule.fills)
        for path in rule.fills
    ]


def inherited(edits: Iterable[Edit]) -> list[Unknown]:
    """A default that was copied from a placeholder in the Namespace is a placeholder too."""
    return [Unknown(edit.path, Doubt.PLACEHOLDER) for edit in edits if holds_placeholder_within(edit.value)]


def is_derived(path: Path, change: Change) -> bool:
    return any(each.doubt is Doubt.DERIVED and _is_within(path, each.path) for each in change.unknown)


def is_moot(finding: Finding, rule: Rule, change: Change) -> bool:
    """Whether the finding says nothing of the object that the cluster will get."""
    if finding.crashed:
        return False
    doubts = {each.doubt for each in change.unknown if _is_about(each, finding, rule)}
    # A default that could not be given has been reported. The schema must not report the empty field again.
    if rule.stage is Stage.API_SERVER and doubts & {Doubt.DERIVED, Doubt.UNFILLED, Doubt.UNFILLED_BEFORE}:
        return True
    only_compares = rule.ops == {Op.UPDATE}
    if not finding.error and (Doubt.DERIVED in doubts or (only_compares and Doubt.UNFILLED_BEFORE in doubts)):
        return True
    return _rests_on_a_placeholder(finding, rule, change)


def rewrite_behind(finding: Finding, change: Change) -> Unknown | None:
    """A kustomization's change to the field, to a part of it, or to another that the finding rests on."""
    rewrites = (each for each in change.unknown if each.doubt is Doubt.REWRITE)
    paths = (finding.path, *finding.grounds)
    touching = (each for each in rewrites for path in paths if each.path == path or _may_reach(each, path))
    return next(touching, None)


def overlap(path: Path, other: Path) -> bool:
    return _is_within(path, other) or _is_within(other, path)


def _may_reach(rewrite: Unknown, path: Path) -> bool:
    return not rewrite.is_plain and overlap(rewrite.path, path)


def _is_about(unknown: Unknown, finding: Finding, rule: Rule) -> bool:
    return unknown.path in rule.fills or any(
        _is_within(each, unknown.path) for each in (finding.path, *finding.grounds)
    )


def _rests_on_a_placeholder(finding: Finding, rule: Rule, change: Change) -> bool:
    paths = {each.path for each in change.unknown if each.doubt is Doubt.PLACEHOLDER}
    if not paths:
        # No tool fills in this object, so its own placeholders are literal. One from its Namespace is not.
        return holds_placeholder_within(finding.value) and not holds_placeholder_within(change.new)
    # A finding of the API server has all that it read in `value`, so only that counts. Its complaint about a field
    # that the schema lacks stands even if the field holds a placeholder.
    is_the_field = finding.path in paths and rule.stage is not Stage.API_SERVER
    return is_the_field or holds_placeholder_within([finding.value, finding.path])


def _is_within(path: Path, outer: Path) -> bool:
    return path[: len(outer)] == outer
