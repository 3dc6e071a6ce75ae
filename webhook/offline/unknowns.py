"""Tells a finding that rests on a value which the cluster will never get."""

from webhook.engine.model import Finding, Path, value_at
from webhook.loader.placeholders import holds_placeholder, is_within
from webhook.loader.rewrites import NAMESPACE, Rewrite
from webhook.offline.apiserver import POLICY, SCHEMA
from webhook.offline.inventory import Entry


def rests_on_placeholder(finding: Finding, entry: Entry) -> bool:
    """The value may also be inherited, from a Namespace that holds the placeholder."""
    if not entry.may_hold_placeholders:
        # Then a placeholder that the object itself holds is meant literally.
        return is_within(finding.value) and not is_within(entry.object)
    if is_within([finding.value, finding.path]):
        return True
    # These two give all that they read as the value. An unknown field is unknown whatever it holds.
    if finding.rule in (SCHEMA, POLICY):
        return False
    written = value_at(entry.object, finding.path)
    return holds_placeholder(finding.message) or (isinstance(written, str) and holds_placeholder(written))


def rewrite_behind(finding: Finding, entry: Entry) -> Rewrite | None:
    """A kustomization's change to the field, to a part of it, or to another that the finding rests on."""
    paths = (finding.path, *finding.grounds)
    return next((each for each in entry.rewrites for path in paths if _touches(each, path)), None)


def _touches(rewrite: Rewrite, path: Path) -> bool:
    if rewrite.path == NAMESPACE or (rewrite.value is not None and rewrite.path != path):
        return rewrite.path == path
    return rewrite.covers(path) or rewrite.path[: len(path)] == path
